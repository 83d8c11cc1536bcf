//! Never, or not yet: what a forecast says of a waiting job.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::diagnosis::{Route, diagnose, summary};
use super::sentences::Scene;
use super::words;
use crate::controller::{Controller, EventKind};
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::{Job, JobState};
use crate::model::reason::Reason;
use crate::model::time::{Duration, Instant};
use crate::playback::{Fate, Forecast};
use crate::view::Answer;

/// `answer.never` comes in as what the obstacles say, and a forecast that is complete overrules it.
pub fn foretell(
    answer: &mut Answer,
    scene: &Scene,
    forecast: &Forecast,
    label: JobLabel,
    fate: Fate,
) {
    let expected = scene
        .jobs
        .find(label)
        .filter(|job| job.is_pending())
        .and_then(|job| job.start);
    let expected = expected
        .filter(|start| *start > scene.now && *start < scene.now + Duration(Duration::YEAR.0 / 2));
    (answer.never, answer.outlook) = match fate {
        Fate::Starts(start) => (false, starts(scene, forecast, label, start, expected)),
        Fate::Ends(state, time) => (
            true,
            format!(
                "Never: Slurm will end it at {} as {state}.",
                scene.clock(time)
            ),
        ),
        Fate::Never => stalemate(forecast.controller(), label, &answer.summary),
        Fate::Unknown if answer.never => (true, NOT_BY_WAITING.into()),
        Fate::Unknown => (
            false,
            match expected {
                Some(start) => format!(
                    "Not yet: going by time limits, Slurm expects it to start at {}.",
                    scene.clock(start)
                ),
                None => "Not yet, and Slurm has no estimate of when.".into(),
            },
        ),
    };
    answer.start = match fate {
        Fate::Starts(start) => Some(start.0),
        _ => None,
    };
}

const NOT_BY_WAITING: &str = "Never: waiting will not help.";

/// What is left in the way once all else has happened, and whether that is for good.
fn stalemate(end: &Controller, label: JobLabel, said: &str) -> (bool, String) {
    let Some(job) = end.jobs.find(label) else {
        return (true, NOT_BY_WAITING.into());
    };
    let (routes, scene) = (diagnose(end, job, true), Scene::of(end, job));
    let causes = routes
        .iter()
        .filter(|route| !route.is_closed())
        .flat_map(Route::all_causes);
    let in_the_way: BTreeSet<JobId> = causes.flat_map(|cause| cause.jobs.clone()).collect();
    let endless: Vec<JobId> = end
        .jobs
        .started()
        .map(|job| job.id)
        .filter(|id| in_the_way.contains(id))
        .collect();
    match summary(&routes, &scene) {
        _ if !endless.is_empty() => {
            let (jobs, has) = (
                scene.name_jobs(&endless),
                words::agree(endless.len(), "has", "have"),
            );
            (
                false,
                format!("Not yet, and no end is in sight: {jobs} {has} no time limit."),
            )
        }
        last if said.contains(&last) => (true, NOT_BY_WAITING.into()),
        last => (
            true,
            format!("Never: it still waits when nothing more can change. {last}"),
        ),
    }
}

fn starts(
    scene: &Scene,
    forecast: &Forecast,
    label: JobLabel,
    start: Instant,
    expected: Option<Instant>,
) -> String {
    let then = forecast.controller();
    let Some(job) = then.jobs.find(label) else {
        return String::new();
    };
    let nodes = job.allocation.as_ref().map_or(String::new(), |allocation| {
        scene.name_nodes(&allocation.nodes)
    });
    if start == scene.now {
        let by_backfill = forecast
            .script
            .lines
            .last()
            .is_some_and(|line| line == "backfill");
        return format!(
            "The next {} pass starts it on {nodes}.",
            if by_backfill { "backfill" } else { "main" }
        );
    }
    let event = trigger(then, job, start, scene);
    let estimate = expected.filter(|expected| (*expected - start).0.abs() > Duration::MINUTE.0);
    let estimate = estimate.map_or(String::new(), |expected| {
        format!(
            " Slurm, which knows only time limits, expects {}.",
            scene.clock(expected)
        )
    });
    format!(
        "Not yet: it starts on {nodes} at {}, in {}, {event}.{estimate}",
        scene.clock(start),
        words::duration(start - scene.now)
    )
}

/// What happened within a round of passes before the start.
fn trigger(then: &Controller, job: &Job, start: Instant, scene: &Scene) -> String {
    let scheduler = &then.config.scheduler;
    let round = scheduler
        .interval
        .max(scheduler.backfill.interval)
        .unwrap_or(Duration::MINUTE);
    let is_recent = |moment: Instant| ((start - round).max(scene.now)..=start).contains(&moment);
    let left = then.events.since(0).filter(|event| {
        is_recent(event.time) && matches!(event.kind, EventKind::Ended(_) | EventKind::Requeued)
    });
    let left: Vec<&Job> = left.filter_map(|event| then.jobs.get(event.job)).collect();
    let shares_nodes = |other: &&Job| {
        other
            .allocation
            .as_ref()
            .zip(job.allocation.as_ref())
            .is_some_and(|(a, b)| a.nodes.overlaps(&b.nodes))
    };
    let telling: Vec<&Job> = if left.iter().any(shares_nodes) {
        left.into_iter().filter(shares_nodes).collect()
    } else {
        left
    };
    let ids: Vec<JobId> = telling.iter().map(|job| job.id).collect();
    let edge = then.reservations.iter().find(|reservation| {
        is_recent(reservation.start) && job.reservation == Some(reservation.id)
    });
    if let Some(reservation) = edge {
        format!("when reservation {} begins", reservation.name)
    } else if job
        .parts()
        .filter_map(|part| then.jobs.get(part)?.eligible)
        .any(|eligible| eligible > scene.now && is_recent(eligible))
        && ids.is_empty()
    {
        "as soon as it is eligible".into()
    } else if !ids.is_empty() {
        let (one, many) = if telling.iter().all(|job| job.state == JobState::Timeout) {
            ("reaches its time limit", "reach their time limits")
        } else {
            ("ends", "end")
        };
        format!(
            "when {} {}",
            Scene::of(then, job).name_jobs(&ids),
            words::agree(ids.len(), one, many)
        )
    } else if let Some(reservation) = then
        .reservations
        .iter()
        .find(|reservation| is_recent(reservation.end))
    {
        format!("when reservation {} ends", reservation.name)
    } else if job.request.switches.is_some() {
        "when its wait for fewer switches runs out".into()
    } else if scene
        .jobs
        .get(job.id)
        .is_some_and(|job| matches!(job.reason, Reason::Limit(_)))
    {
        "once enough of the limit is free".into()
    } else {
        "once the queue's order or backfill's plans have changed".into()
    }
}
