//! The answer for a job that has started: why here?

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::gist::Gist;
use super::node_breakdown::NodeBreakdown;
use super::past::last_event;
use super::sentences::{Cause, Scene, narrate};
use super::turn_trace::TurnTrace;
use super::{remarks, summary, suspended, words};
use crate::controller::{Controller, EventKind};
use crate::model::assumption::Fact;

use crate::model::job::{Job, JobState};
use crate::model::scenario::Scenario;
use crate::model::trace::{Stage, Trace};
use crate::playback::History;
use crate::view::Answer;

pub fn answer(history: &mut History, controller: &Controller, job: &Job) -> Answer {
    if job.state() == JobState::Suspended {
        return suspended::answer(history, controller, job);
    }
    let mut answer = placement(history, controller, job);
    let scene = Scene::of(controller, job);
    if let Some(cause) = remarks::unenforced_limit(controller, job, &scene) {
        answer.question = format!("Why did no limit stop job {}?", job.label());
        answer.summary = Gist::of_cause(&cause, &scene).summary;
        answer.chain.insert(0, cause.finding(&scene));
    }
    answer
}

fn placement(history: &mut History, controller: &Controller, job: &Job) -> Answer {
    let scene = Scene::of(controller, job);
    let nodes = job.allocation().map_or(String::new(), |allocation| {
        scene.name_nodes(&allocation.nodes)
    });
    let does = if job.state().is_finished() {
        "did"
    } else {
        "does"
    };
    let answer = Answer {
        question: format!("Why {does} job {} run on {nodes}?", job.label()),
        reason: job.state().to_string(),
        summary: format!(
            "It was on {nodes} when the scenario began, so Slurm's choice cannot be retraced."
        ),
        outlook: course(history.scenario(), controller, job, &scene),
        start: job.times.start.map(|start| start.0),
        ..Answer::default()
    };
    let start = last_event(controller, job.id, |kind| {
        matches!(kind, EventKind::Started { .. })
    });
    let Some(mut player) = start.and_then(|index| history.before_event(index)) else {
        return answer;
    };
    let mut trace = Trace::on();
    player.tick(&mut trace);
    let digest = TurnTrace::of(&trace.into_nested());
    let then = Scene::of(player.controller(), &player.controller().jobs[job.id]);
    let survey = NodeBreakdown::new(&digest, &then);
    let choice = decisions(&digest.only(|stage| stage == Stage::Choice), &then);
    let steps = decisions(&digest.only(|stage| stage >= Stage::Choice), &then);
    let turns = player
        .simulation
        .pass()
        .map_or(&[][..], |pass| pass.turns());
    let remarks = remarks::of(&then.jobs[job.id], turns, &then);
    let told = |cause: &Cause| words::sentence(&cause.clause);
    let own = choice.iter().chain(&steps).next();
    let own = own.and_then(|cause| summary::pair(&told(cause), ""));
    let own = own.unwrap_or_else(|| format!("It gets {nodes}, for the reasons below."));
    Answer {
        summary: summary::compose(&[own], &Vec::from_iter(remarks.iter().map(told))),
        blockers: survey
            .groups
            .iter()
            .map(|group| group.blocker(&then))
            .collect(),
        funnel: survey.funnel,
        chain: steps
            .iter()
            .chain(&remarks)
            .map(|cause| cause.finding(&then))
            .collect(),
        ..answer
    }
}

/// What the notes say was decided, without repeats.
pub fn decisions(digest: &TurnTrace, scene: &Scene) -> Vec<Cause> {
    let mut causes: Vec<Cause> = digest
        .notes()
        .filter_map(|note| narrate(note, scene))
        .collect();
    causes.dedup();
    causes
}

fn course(scenario: &Scenario, controller: &Controller, job: &Job, scene: &Scene) -> String {
    let (start, end) = (
        job.times.start.unwrap_or(scene.now),
        job.times.end.unwrap_or(scene.now),
    );
    let wait = match start - job.times.submitted {
        wait if wait.0 > 0 => format!(" after a wait of {}", words::duration(wait)),
        _ => String::new(),
    };
    let preemptor = controller
        .events
        .since(0)
        .filter_map(|event| match event.kind {
            EventKind::Preempted { by } if event.job == job.id && event.time >= start => Some(by),
            _ => None,
        });
    let for_another = preemptor.last().map_or(String::new(), |by| {
        format!(" to make room for job {}", scene.label(by))
    });
    let end = words::clock_since(end, start, scene.now);
    let since = match job.state() {
        JobState::Running if scenario.assumes_of_job(Fact::TimeLimit, job) => {
            "its time limit is not shown".into()
        }
        JobState::Running
            if job
                .spec
                .time_limit
                .is_none_or(|limit| limit.finite().is_none()) =>
        {
            "has no time limit".into()
        }
        JobState::Running => format!("may run until {end}"),
        state => format!("ended at {end} as {state}{for_another}"),
    };
    format!("It started at {}{wait}, and {since}.", scene.clock(start))
}
