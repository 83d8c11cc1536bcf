//! The answer for a job that waits.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::diagnosis::{Route, diagnose, summary};
use super::inquiry::Inquiry;
use super::outlook;
use super::sentences::Scene;
use crate::controller::{Controller, EventKind};
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::Job;
use crate::model::reason::Reason;
use crate::playback::{Fate, Forecast, History, PassCall, Player};
use crate::view::{Answer, Blocker};

/// The outlook looks this many nodes times ticks ahead. The search for fixes looks further.
const GLANCE: usize = 100_000;

pub fn answer(history: &mut History, player: &Player, as_asked: &Job, label: JobLabel) -> Answer {
    let inquiry = Inquiry::new(history, &player.simulation, label);
    let controller = &inquiry.controller;
    let job = controller.jobs.find(label).unwrap_or(as_asked);
    let scene = Scene::of(controller, job);
    let mut answer = Answer {
        question: format!("Why does job {label} wait?"),
        reason: as_asked.reason_text(),
        chain: inquiry
            .chain(job)
            .iter()
            .map(|cause| cause.finding(&scene))
            .collect(),
        ..lay_out(&inquiry.routes, &scene)
    };
    match inquiry.starter {
        Some(PassCall::Main) => {
            answer.summary = unopposed(as_asked, player.simulation.pass().is_some())
        }
        starter if job.het.is_some() => {
            answer.summary = of_all_parts(controller, job, starter.is_none())
        }
        _ => {}
    }
    if let Some(cause) = &inquiry.queue_jumping {
        answer.summary = format!("{} {}", answer.summary, cause.sentence(&scene));
    }
    let mut simulation = player.simulation.clone();
    simulation.finish_pass();
    let budget = GLANCE / controller.config.nodes.len().max(1);
    let is_cheap = inquiry.starter.is_some() || controller.jobs.pending().len() * 2 < budget;
    let mut forecast = Forecast::new(simulation.controller);
    let fate = if is_cheap {
        forecast.follow(label, None, budget as u32)
    } else {
        Fate::Unknown
    };
    outlook::foretell(&mut answer, &scene, &forecast, label, fate);
    answer
}

/// The summary, funnel and blockers of a job's routes.
pub fn lay_out(routes: &[Route], scene: &Scene) -> Answer {
    let mut blockers: Vec<Blocker> = Vec::new();
    for route in routes {
        let findings = route
            .causes
            .iter()
            .map(|cause| cause.finding(scene))
            .collect();
        let own = (!route.causes.is_empty()).then(|| Blocker {
            findings,
            ..Blocker::default()
        });
        for blocker in own
            .into_iter()
            .chain(route.survey.groups.iter().map(|group| group.blocker(scene)))
        {
            if !blockers.contains(&blocker) {
                blockers.push(blocker);
            }
        }
    }
    Answer {
        summary: summary(routes, scene),
        never: !routes.is_empty() && routes.iter().all(Route::is_closed),
        funnel: routes
            .first()
            .map(|route| route.survey.funnel.clone())
            .unwrap_or_default(),
        blockers,
        ..Answer::default()
    }
}

/// Speaks of the first part that has an obstacle of its own.
fn of_all_parts(controller: &Controller, job: &Job, backfilled: bool) -> String {
    const RULE: &str = "Only backfill starts a heterogeneous job, and only with all parts at once.";
    let others = job
        .parts()
        .filter(|part| *part != job.id)
        .filter_map(|part| controller.jobs.get(part));
    let blocked = [job]
        .into_iter()
        .chain(others)
        .filter(|part| part.is_pending())
        .find_map(|part| {
            let routes = diagnose(controller, part, backfilled);
            let is_blocked = routes.iter().all(|route| !route.waits_for_partner);
            is_blocked.then(|| {
                format!(
                    "Part {}: {}",
                    part.label(),
                    summary(&routes, &Scene::of(controller, part))
                )
            })
        });
    let victims = controller.events.since(0).filter(|event| matches!(event.kind, EventKind::Preempted { by } if job.parts().any(|part| part == by)));
    let victims: Vec<JobId> = victims.map(|event| event.job).collect();
    let scene = Scene::of(controller, job);
    let own = blocked.or_else(|| {
        (backfilled && victims.is_empty())
            .then(|| summary(&diagnose(controller, job, true), &scene))
    });
    let preempting = (!victims.is_empty()).then(|| {
        format!(
            "Each pass preempts for one part at most; so far it has displaced {}.",
            scene.name_jobs(&victims)
        )
    });
    [own, Some(RULE.into()), preempting]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

fn unopposed(job: &Job, is_in_pass: bool) -> String {
    match job.reason {
        _ if is_in_pass => "It only waits for a turn: nothing else stands in its way.".into(),
        Reason::None => "Slurm starts jobs only in passes, and none has tried this one yet. Nothing else stands in its way.".into(),
        _ => format!("The reason {} is left over from an earlier pass. Nothing stands in its way any more.", job.reason),
    }
}
