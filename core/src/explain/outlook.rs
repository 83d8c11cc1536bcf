//! Never, or not yet: what a forecast says of a waiting job.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::certainty::moment;
use super::chain::{self, Chain};
use super::diagnosis::diagnose;
use super::inquiry::Inquiry;
use super::partitions::summary;
use super::sentences::Scene;
use super::{ended, words};
use crate::controller::sched::PassKind;
use crate::controller::{Controller, EventKind};
use crate::model::assumption::Fact;
use crate::model::ids::JobId;
use crate::model::job::{Job, JobState};
use crate::model::option::JobOption;
use crate::model::reason::Reason;
use crate::model::scenario::Scenario;
use crate::model::time::{Duration, Instant};
use crate::playback::{Forecast, ForecastEnd, PassCall};
use crate::view::{Answer, Certainty};

pub const NOT_BY_WAITING: &str = "Never: waiting will not help.";

#[derive(Clone)]
pub struct StartEstimate {
    never: bool,
    sentence: String,
    start: Option<Instant>,
}

impl StartEstimate {
    /// A paste doesn't show when its jobs really end, so nothing that hangs on that is claimed.
    pub fn new(
        scenario: &Scenario,
        inquiry: &Inquiry,
        forecast: &Forecast,
        fate: ForecastEnd,
    ) -> Self {
        let played = Self::as_played(inquiry, forecast, fate);
        if !moment::lacks_run_times(scenario) {
            return played;
        }
        let is_stuck = inquiry.is_closed() || inquiry.chain.dead_end.is_some();
        let proviso = match played.start {
            Some(start)
                if start > inquiry.controller.now && scenario.assumes(Fact::Reservations) =>
            {
                "That is if every job runs to its time limit, no other comes, and no reservation is ahead."
            }
            Some(start) if start > inquiry.controller.now => {
                "That is if every job runs to its time limit, and no other comes."
            }
            Some(_) if scenario.assumes(Fact::Reservations) => {
                "That is if no reservation is ahead, which the paste doesn't show."
            }
            Some(_) => return played,
            None if !played.never || is_stuck => return played,
            None => {
                let sentence = unforeseen(inquiry);
                return Self {
                    never: false,
                    sentence,
                    start: None,
                };
            }
        };
        Self {
            sentence: words::paragraph([played.sentence, proviso.into()]),
            start: None,
            ..played
        }
    }

    /// Where the forecast has not reached the job's fate, the obstacles decide.
    fn as_played(inquiry: &Inquiry, forecast: &Forecast, fate: ForecastEnd) -> Self {
        let (now, then) = (inquiry.controller.now, forecast.controller());
        let expected = estimate(inquiry);
        let clock = |moment| words::clock(moment, now);
        let (never, sentence) = match (fate, then.jobs.find(inquiry.label)) {
            (ForecastEnd::Starts(start), Some(job)) => {
                let differs = |expected: &Instant| (*expected - start).0.abs() > Duration::MINUTE.0;
                let estimate = expected.filter(differs).map(|expected| {
                    format!(
                        "Slurm's own estimate, from time limits alone, is {}.",
                        clock(expected)
                    )
                });
                let own = starts(inquiry, forecast, job, start);
                (false, words::paragraph([own].into_iter().chain(estimate)))
            }
            (ForecastEnd::Ends(state, time), job) => {
                let why = job.map_or(String::new(), |job| {
                    let scene = Scene {
                        now,
                        ..Scene::of(then, job)
                    };
                    format!(", because {}", ended::by_slurm(job, &scene).clause)
                });
                (
                    true,
                    format!(
                        "Never: Slurm will end it at {} as {state}{why}.",
                        clock(time)
                    ),
                )
            }
            _ if inquiry.is_closed() => (true, NOT_BY_WAITING.into()),
            (ForecastEnd::Never, Some(job)) => stalemate(inquiry, then, job),
            _ => (
                false,
                unknown(
                    expected.map(clock),
                    (then.now > now).then(|| clock(then.now)),
                ),
            ),
        };
        let slips = (never && expected.is_some())
            .then(|| "The start that backfill has planned for it will not hold.".into());
        let sentence = words::paragraph([sentence].into_iter().chain(slips));
        let start = match fate {
            ForecastEnd::Starts(start) => Some(start),
            _ => None,
        };
        Self {
            never,
            sentence,
            start,
        }
    }

    /// An answer that rests on assumptions, or on Slurm's word alone, keeps the outlook that it has.
    pub fn fill(&self, answer: &mut Answer) {
        if answer.certainty != Certainty::Known
            || (!answer.outlook.is_empty() && answer.blockers.is_empty() && answer.chain.is_empty())
        {
            return;
        }
        (answer.never, answer.start) = (self.never, self.start.map(|start| start.0));
        answer.outlook.clone_from(&self.sentence);
    }
}

/// Slurm takes a job without a limit to run for a year, so such an estimate says nothing.
fn estimate(inquiry: &Inquiry) -> Option<Instant> {
    let now = inquiry.controller.now;
    let soon = now + Duration(1)..now + Duration(Duration::YEAR.0 / 2);
    inquiry.expected.filter(|start| soon.contains(start))
}

/// For a job whose future no replay can tell.
pub fn unforeseen(inquiry: &Inquiry) -> String {
    match estimate(inquiry) {
        Some(start) => format!(
            "Slurm's own estimate of its start, from time limits alone, is {}.",
            words::clock(start, inquiry.controller.now)
        ),
        None => "When it starts can't be told from what is shown.".into(),
    }
}

fn unknown(expected: Option<String>, played_to: Option<String>) -> String {
    let bound = played_to.map_or(String::new(), |time| format!(", and not before {time}"));
    match expected {
        Some(start) => {
            format!("Not yet{bound}. Slurm's own estimate, from time limits alone, is {start}.")
        }
        None => format!("Not yet{bound}. Slurm has no estimate of when."),
    }
}

/// What is left in the way once all else has happened, and whether that is for good.
fn stalemate(inquiry: &Inquiry, end: &Controller, job: &Job) -> (bool, String) {
    let scene = Scene {
        now: inquiry.controller.now,
        ..Scene::of(end, job)
    };
    let (suspended, endless): (Vec<JobId>, Vec<JobId>) = (endless(end, job).into_iter())
        .partition(|id| end.jobs[*id].state() == JobState::Suspended);
    if endless.is_empty() && !suspended.is_empty() {
        let (jobs, stays) = (
            scene.name_jobs(&suspended),
            words::agree(suspended.len(), "stays", "stay"),
        );
        return (
            false,
            format!(
                "Not yet: {jobs} {stays} suspended, until an administrator runs scontrol resume."
            ),
        );
    }
    if !endless.is_empty() {
        let (jobs, has) = (
            scene.name_jobs(&endless),
            words::agree(endless.len(), "has", "have"),
        );
        return (
            false,
            format!("Not yet, and no end is in sight: {jobs} {has} no time limit."),
        );
    }
    let routes = diagnose(end, job, true);
    let last = words::paragraph(
        [summary(&routes, &scene)].into_iter().chain(
            routes
                .first()
                .and_then(|route| Chain::new(end, job, route).dead_end)
                .map(|cause| cause.sentence(&scene)),
        ),
    );
    let further = inquiry.further_causes().map(|cause| cause.sentence(&scene));
    let said = words::paragraph(
        [summary(&inquiry.routes, &scene)]
            .into_iter()
            .chain(further),
    );
    let sentence = match inquiry.chain.dead_end.is_some() || said.contains(&last) {
        true => NOT_BY_WAITING.into(),
        false => format!("Never: when all else has run, it still waits, as follows. {last}"),
    };
    (true, sentence)
}

/// The running jobs that this one waits for, directly or through other waiting jobs.
fn endless(end: &Controller, job: &Job) -> Vec<JobId> {
    /// Each takes a trial on the nodes.
    const MOST_ASKED: usize = 20;
    let mut seen: Vec<JobId> = job.parts().collect();
    for place in 0.. {
        let mut waiting = seen
            .iter()
            .filter_map(|id| end.jobs.get(*id))
            .filter(|job| job.is_pending());
        let Some(next) = waiting.nth(place).filter(|_| place < MOST_ASKED) else {
            break;
        };
        let routes = diagnose(end, next, true);
        let open = routes.iter().filter(|route| !route.is_closed());
        for route in open {
            let others = chain::in_the_way(route, end).into_iter();
            for other in others.chain(chain::ahead(route, end)) {
                if !seen.contains(&other.id) {
                    seen.push(other.id);
                }
            }
        }
    }
    let started = end.jobs.started().map(|job| job.id);
    started.filter(|id| seen.contains(id)).collect()
}

fn starts(inquiry: &Inquiry, forecast: &Forecast, job: &Job, start: Instant) -> String {
    let scene = &Scene {
        now: inquiry.controller.now,
        ..Scene::of(forecast.controller(), job)
    };
    let nodes = job.allocation().map_or(String::new(), |allocation| {
        scene.name_nodes(&allocation.nodes)
    });
    if let Some(sentence) = after_boots(inquiry, forecast.controller(), job, scene) {
        return sentence;
    }
    match inquiry.under_way {
        Some(PassKind::Main) => return format!("This main pass starts it on {nodes}."),
        Some(PassKind::Backfill) => return format!("This backfill pass starts it on {nodes}."),
        None => {}
    }
    if start == scene.now {
        let pass = match forecast.last_pass() {
            Some(PassCall::Backfill) => "backfill",
            _ => "main",
        };
        let which = if inquiry.starter.is_some() {
            "The next"
        } else {
            "A further"
        };
        return format!("{which} {pass} pass starts it on {nodes}.");
    }
    let event = trigger(inquiry, forecast.controller(), job, scene);
    format!(
        "Not yet: it starts on {nodes} at {}, in {}{}.",
        scene.clock(start),
        words::duration(start - scene.now),
        event.map_or(String::new(), |event| format!(", {event}"))
    )
}

/// For a job that is `CONFIGURING` before it runs.
fn after_boots(inquiry: &Inquiry, then: &Controller, job: &Job, scene: &Scene) -> Option<String> {
    let own = || {
        then.events
            .since(inquiry.controller.events.count())
            .filter(|event| event.job == job.id)
    };
    let given = own()
        .filter(|event| matches!(event.kind, EventKind::Started { .. }))
        .last()?
        .time;
    let (start, nodes) = (
        job.times.start.filter(|start| *start > given)?,
        &job.allocation()?.nodes,
    );
    let assumed = nodes
        .iter()
        .map(|node| scene.config.node(node))
        .find(|node| node.hardware.boot_time.is_none());
    let proviso = assumed.map_or(String::new(), |node| {
        format!(
            ", if a boot takes {}",
            words::duration(node.boot_time().or_year())
        )
    });
    let when = if given == scene.now {
        "in the next pass".into()
    } else {
        format!("at {}", scene.clock(given))
    };
    Some(format!(
        "Not yet: it gets {} {when}, and is CONFIGURING until {}{proviso}.",
        scene.name_nodes(nodes),
        scene.clock(start)
    ))
}

/// What happened within a round of passes before the start.
fn trigger(inquiry: &Inquiry, then: &Controller, job: &Job, scene: &Scene) -> Option<String> {
    let scheduler = &then.config.scheduler;
    let round = scheduler.interval.max(scheduler.backfill.interval);
    let since = (then.now - round.unwrap_or(Duration::MINUTE)).max(scene.now);
    let is_recent = |moment: Instant| (since..=then.now).contains(&moment);
    let recent = |is_wanted: fn(&EventKind) -> bool| -> Vec<&Job> {
        let events = then.events.since(inquiry.controller.events.count());
        let events = events.filter(|event| is_recent(event.time) && is_wanted(&event.kind));
        let jobs = events.filter_map(|event| then.jobs.get(event.job));
        jobs.filter(|other| !job.parts().any(|part| part == other.id))
            .collect()
    };
    let mut reservations = then.reservations.iter();
    if let Some(own) =
        reservations.find(|own| is_recent(own.start) && job.reservation == Some(own.id))
    {
        return Some(format!("when reservation {} begins", own.name));
    }
    let left = recent(|kind| matches!(kind, EventKind::Ended(_) | EventKind::Requeued));
    let as_asked = inquiry.controller.jobs.find(inquiry.label)?;
    let mut eligible = job
        .parts()
        .filter_map(|part| then.jobs.get(part)?.times.eligible);
    if eligible.any(|eligible| eligible > scene.now && is_recent(eligible)) {
        let was_requeued = job.parts().any(|part| then.jobs[part].history.restarts > 0);
        let parts = || {
            as_asked
                .parts()
                .filter_map(|part| inquiry.controller.jobs.get(part))
        };
        match () {
            () if was_requeued && left.is_empty() => {
                return Some("once its delay after a requeue is over".into());
            }
            () if parts().any(|part| part.times.eligible.is_some_and(is_recent)) => {
                return Some("at its begin time".into());
            }
            () if left.is_empty()
                && parts().any(|part| !part.spec.dependencies.terms.is_empty()) =>
            {
                return Some("as soon as its dependency is met".into());
            }
            () => {}
        }
    }
    let causes = || inquiry.routes.iter().flat_map(|route| &route.causes);
    let waits_for_switches = scene
        .option(JobOption::Switches)
        .filter(|at| causes().any(|cause| cause.spans.contains(at)));
    let reservations = inquiry.controller.reservations.iter();
    let over = reservations
        .chain(then.reservations.iter())
        .find(|other| is_recent(other.end));
    let started = recent(|kind| matches!(kind, EventKind::Started { .. }));
    Some(if !left.is_empty() {
        departure(
            left,
            job,
            |other| causes().any(|cause| cause.jobs.contains(&other.id)),
            scene,
        )
    } else if let Some(reservation) = over {
        format!("when reservation {} ends", reservation.name)
    } else if waits_for_switches.is_some() {
        "when its wait for fewer switches runs out".into()
    } else if matches!(*as_asked.reason, Reason::Limit(_)) {
        "once enough of the limit is free".into()
    } else {
        let ids: Vec<JobId> = started.iter().map(|job| job.id).collect();
        let has = words::agree(ids.len(), "has", "have");
        (!ids.is_empty()).then(|| format!("once {} {has} started", scene.name_jobs(&ids)))?
    })
}

/// Of the jobs that have just left, names those that were blamed, or else those on the same nodes.
fn departure(
    mut left: Vec<&Job>,
    job: &Job,
    is_blamed: impl Fn(&Job) -> bool,
    scene: &Scene,
) -> String {
    let shares_nodes = |other: &Job| {
        let both = other.allocation().zip(job.allocation());
        both.is_some_and(|(theirs, ours)| theirs.nodes.overlaps(&ours.nodes))
    };
    if left.iter().any(|other| is_blamed(other)) {
        left.retain(|other| is_blamed(other));
    } else if left.iter().any(|other| shares_nodes(other)) {
        left.retain(|other| shares_nodes(other));
    }
    let all_are = |state| left.iter().all(|job| job.state() == state);
    let (one, many) = match () {
        () if all_are(JobState::Timeout) => ("reaches its time limit", "reach their time limits"),
        () if all_are(JobState::Pending) => ("has been requeued", "have been requeued"),
        () => ("ends", "end"),
    };
    let ids: Vec<JobId> = left.iter().map(|job| job.id).collect();
    format!(
        "when {} {}",
        scene.name_jobs(&ids),
        words::agree(ids.len(), one, many)
    )
}
