//! The answer for a job that waits.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::diagnosis::diagnose;
use super::gist::Clause;
use super::inquiry::Inquiry;
use super::outlook::StartEstimate;
use super::partitions::{self, lay_out};
use super::sentences::Scene;
use super::{certainty, present, summary, words};
use crate::controller::{Controller, Event, EventKind};
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::reason::Reason;
use crate::playback::{Effort, Forecast, ForecastEnd, History, PassCall, Player};
use crate::view::{Answer, Finding};

/// How far the outlook looks ahead. The search for fixes looks further.
const GLANCE: Effort = 20_000;

/// `said` is the reason that a paste shows for this moment.
pub fn answer(
    history: &mut History,
    player: &Player,
    as_asked: &Job,
    label: JobLabel,
    said: Option<&str>,
) -> Answer {
    let inquiry = Inquiry::new(history, &player.simulation, label);
    let controller = &inquiry.controller;
    let job = controller.jobs.find(label).unwrap_or(as_asked);
    let scene = Scene::of(controller, job);
    let mut answer = Answer {
        question: question(as_asked, label),
        reason: as_asked.reason_text(),
        ..lay_out(&inquiry.routes, &scene)
    };
    let links = inquiry.premise.iter().chain(&inquiry.queue_jumping);
    for finding in links
        .chain(&inquiry.chain.links)
        .map(|cause| cause.finding(&scene))
    {
        if !answer.chain.contains(&finding) {
            answer.chain.push(finding);
        }
    }
    let mut clauses: &[Clause] = &[];
    let own = match inquiry.starter {
        Some(PassCall::Main) => unopposed(as_asked, player.simulation.pass().is_some()),
        starter if job.het.is_some() => {
            let blocked = blocked_part(controller, job, starter.is_none());
            let summary = blocked.map(|part| {
                (answer.funnel, answer.blockers) = (part.funnel, part.blockers);
                part.summary
            });
            of_all_parts(controller, job, summary, starter.is_none())
        }
        _ => {
            if let [route] = inquiry.routes.as_slice() {
                clauses = &route.clauses;
            }
            answer.summary
        }
    };
    let past = requeued(player.controller(), as_asked, &scene);
    answer.summary = with_other_jobs(&inquiry, (&own, clauses), past.as_ref(), &scene);
    // A paste's own reason is judged against the passes that follow it.
    if said.is_none() && job.het.is_none() {
        present::restate(&mut answer, &inquiry, player.controller(), as_asked);
    }

    answer.chain.splice(
        ..0,
        past.map(|sentence| Finding {
            sentence,
            ..Finding::default()
        }),
    );

    let mut simulation = player.simulation.clone();
    simulation.finish_pass();
    let mut forecast = Forecast::new(simulation.controller);
    let may_boot = !forecast.controller().power.is_empty() || job.spec.options.reboot;
    let at_once = inquiry.starter.filter(|_| !may_boot);
    let budget = match at_once {
        Some(_) => Effort::MAX,
        None if inquiry.starter.is_some() => GLANCE + 2 * forecast.effort_of_backfill(),
        // It would get little further than the passes that have just been played.
        None if 2 * forecast.effort_of_backfill() > GLANCE => 0,
        None => GLANCE,
    };
    let fate = forecast.follow(label, at_once.map(|_| scene.now), budget);
    StartEstimate::new(
        &player.scenario,
        &inquiry,
        &forecast,
        fate.unwrap_or(ForecastEnd::Unknown),
    )
    .fill(&mut answer);
    certainty::of_waiting(player, &inquiry, as_asked, said, &mut answer);
    answer
}

/// The tasks that share a record wait alike, and `squeue` gives them one row.
fn question(job: &Job, label: JobLabel) -> String {
    match job
        .array_rest()
        .filter(|tasks| tasks.len() > 1 && label == job.label())
    {
        Some(tasks) => format!(
            "Why does array {} wait, from task {} on?",
            job.id,
            tasks.first().unwrap_or(&0)
        ),
        None => format!("Why does job {label} wait?"),
    }
}

/// What stops the first part that has an obstacle of its own, beginning with this one. A part that
/// has no room comes before one whose room is kept for others.
fn blocked_part(controller: &Controller, job: &Job, backfilled: bool) -> Option<Answer> {
    let others = job
        .parts()
        .filter(|part| *part != job.id)
        .filter_map(|part| controller.jobs.get(part));
    let parts = [job].into_iter().chain(others);
    let (part, routes) = (parts.filter(|part| part.is_pending()))
        .map(|part| (part, diagnose(controller, part, backfilled)))
        .filter(|(_, routes)| routes.iter().all(|route| !route.waits_for_partner))
        .min_by_key(|(_, routes)| routes.iter().any(|route| route.fits.is_some()))?;
    let mut answer = lay_out(&routes, &Scene::of(controller, part));
    answer.summary = summary::introduced(&format!("Part {}: ", part.label()), &answer.summary);
    Some(answer)
}

fn of_all_parts(
    controller: &Controller,
    job: &Job,
    blocked: Option<String>,
    backfilled: bool,
) -> String {
    const RULE: &str = "Only backfill starts a heterogeneous job, and only with all parts at once.";
    let is_own = |by| job.parts().any(|part| part == by);
    let mut events = controller.events.since(0);
    let has_preempted =
        events.any(|event| matches!(event.kind, EventKind::Preempted { by } if is_own(by)));
    let own = blocked.or_else(|| {
        (backfilled && !has_preempted).then(|| {
            partitions::summary(
                &diagnose(controller, job, true),
                &Scene::of(controller, job),
            )
        })
    });
    let preempting = has_preempted.then(|| {
        "A pass preempts for one part at a time, and gives up until those jobs are gone, so it takes several passes.".into()
    });
    match own.filter(|own| !own.is_empty()) {
        Some(own) => summary::pair(&own, RULE).unwrap_or(own),
        None => words::paragraph([RULE.into()].into_iter().chain(preempting)),
    }
}

/// Where the job has run before, and was preempted or lost a node.
fn requeued(controller: &Controller, job: &Job, scene: &Scene) -> Option<String> {
    let own = controller
        .events
        .since(0)
        .filter(|event| job.history.restarts > 0 && event.job == job.id);
    let is_telling = |event: &&Event| {
        matches!(
            event.kind,
            EventKind::Started { .. } | EventKind::Preempted { .. } | EventKind::LostNode { .. }
        )
    };
    let last = own.filter(is_telling).last()?;
    let what = match last.kind {
        EventKind::Preempted { by } => format!("Job {} preempted it", scene.label(by)),
        EventKind::LostNode { node, .. } => format!("It lost {}", scene.config.node(node).name),
        _ => return None,
    };
    Some(format!(
        "{what} at {}, and it went back to the queue.",
        scene.clock(last.time)
    ))
}

fn unopposed(job: &Job, is_in_pass: bool) -> String {
    match *job.reason {
        _ if is_in_pass => "It only waits for a turn: nothing else stands in its way.".into(),
        Reason::None => "Slurm starts jobs only in passes, and none has tried this one yet. Nothing else stands in its way.".into(),
        _ => format!("The reason {} is left over from an earlier pass. Nothing stands in its way any more.", job.reason),
    }
}

/// `own` sums up the job's own obstacle, and `clauses` are its shorter wordings.
/// What other jobs did to it, as in `past`, comes second.
fn with_other_jobs(
    inquiry: &Inquiry,
    (own, clauses): (&str, &[Clause]),
    past: Option<&String>,
    scene: &Scene,
) -> String {
    let chain = &inquiry.chain;
    if let Some(held_up) = &chain.held_up {
        return summary::compose(&chain.dead_end_briefs, core::slice::from_ref(held_up));
    }
    let mut additions = Vec::from_iter(chain.dead_end_briefs.iter().cloned());
    additions.extend(past.cloned());
    let causes = inquiry
        .queue_jumping
        .iter()
        .chain(&chain.lead)
        .chain(&inquiry.premise);
    additions.extend(causes.flat_map(|cause| summary::wordings(&cause.told(scene), cause)));

    let with_clause = |second: &String| {
        clauses
            .iter()
            .find_map(|clause| summary::pair(&words::sentence(&clause.text), second))
    };
    additions
        .iter()
        .find_map(with_clause)
        .unwrap_or_else(|| summary::followed_by(own, &additions))
}
