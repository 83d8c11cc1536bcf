//! The answer for a job that is suspended: by whom, and until when?

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::gist::Gist;
use super::past::last_event;
use super::sentences::{Cause, Scene};
use super::words;
use crate::controller::{Controller, EventKind};
use crate::model::config::OverSubscribe;
use crate::model::job::{Job, JobState};
use crate::model::trace::Trace;
use crate::playback::{Effort, Forecast, History};
use crate::view::{Answer, Blocker, RemedyKind, UntriedFix};

/// For playing on until the job resumes.
const GLANCE: Effort = 20_000;

pub fn answer(history: &mut History, controller: &Controller, job: &Job) -> Answer {
    let (scene, label) = (Scene::of(controller, job), job.label());
    // Only `scontrol suspend` takes the priority from a job that has started.
    let is_by_hand = job.priority.value == 0;
    let (cause, outlook) = match is_by_hand {
        true => (
            by_hand(history, controller, job),
            "It stays suspended until an administrator resumes it.".into(),
        ),
        false => (by_others(job, &scene), resumption(controller, job, &scene)),
    };
    let resume = UntriedFix {
        summary: "Resume the job.".into(),
        kind: RemedyKind::Administrator,
        lines: [format!("scontrol resume {label}")].into(),
    };
    Answer {
        question: format!("Why is job {label} suspended?"),
        reason: job.state().to_string(),
        summary: Gist::of_cause(&cause, &scene).summary,
        outlook,
        start: job.times.start.map(|start| start.0),
        blockers: [Blocker {
            findings: [cause.finding(&scene)].into(),
            ..Blocker::default()
        }]
        .into(),
        untried: if is_by_hand {
            Some(resume)
        } else {
            without_turns(job, &scene)
        }
        .into_iter()
        .collect(),
        ..Answer::default()
    }
}

/// Where the job's partition lets its own jobs share cores.
fn without_turns(job: &Job, scene: &Scene) -> Option<UntriedFix> {
    let partition = scene.config.partition(job.partition);
    let name = &partition.name;
    matches!(partition.oversubscribe, OverSubscribe::Force(2..)).then(|| UntriedFix {
        summary: format!("Let later jobs in {name} wait for free cores, instead of taking turns."),
        kind: RemedyKind::Administrator,
        lines: [format!(
            "scontrol update PartitionName={name} OverSubscribe=FORCE:1"
        )]
        .into(),
    })
}

fn by_hand(history: &mut History, controller: &Controller, job: &Job) -> Cause {
    let event = last_event(controller, job.id, |kind| {
        matches!(kind, EventKind::Suspended)
    });
    let span = event
        .and_then(|index| history.before_event(index))
        .and_then(|mut player| {
            player.tick(&mut Trace::off());
            Some(player.command()?.span)
        });
    Cause::new("an administrator suspended it with `scontrol suspend`").at(span)
}

/// The running jobs that have its cores.
fn by_others(job: &Job, scene: &Scene) -> Cause {
    let shares_nodes = |other: &&Job| {
        let both = other.allocation().zip(job.allocation());
        other.state() == JobState::Running
            && both.is_some_and(|(theirs, ours)| theirs.nodes.overlaps(&ours.nodes))
    };
    let tier = |job: &Job| scene.config.partition(job.partition).priority_tier;
    let (higher, peers): (Vec<&Job>, Vec<&Job>) = scene
        .jobs
        .started()
        .filter(shares_nodes)
        .partition(|other| tier(other) > tier(job));
    let ids = Vec::from_iter(
        if higher.is_empty() { &peers } else { &higher }
            .iter()
            .map(|other| other.id),
    );
    let (jobs, has) = (
        scene.name_jobs(&ids),
        words::agree(ids.len(), "has", "have"),
    );
    let clause = match higher.first() {
        Some(other) => format!(
            "{jobs} {has} its cores: partition {} has PriorityTier={}, against {} for {}, and preempts by suspending",
            scene.config.partition(other.partition).name,
            tier(other),
            tier(job),
            scene.config.partition(job.partition).name
        ),
        None if ids.is_empty() => "gang scheduling suspended it for jobs that no longer run".into(),
        None => format!(
            "{jobs} {has} its cores for now: with gang scheduling, jobs that share cores take turns every {}",
            words::duration(scene.config.scheduler.time_slice)
        ),
    };
    let memory = "it keeps its memory meanwhile, and its time limit doesn't run";
    Cause::new(clause)
        .rule("gang#the-row")
        .named_jobs(ids)
        .at(scene.setting("PreemptMode"))
        .because(Some(Cause::new(memory)))
}

fn resumption(controller: &Controller, job: &Job, scene: &Scene) -> String {
    let mut forecast = Forecast::new(controller.clone());
    let is_suspended = |job: &Job| job.state() == JobState::Suspended;
    forecast.play_until(GLANCE, |then| {
        !then.jobs.get(job.id).is_some_and(is_suspended)
    });
    let mut events = forecast
        .controller()
        .events
        .since(controller.events.count());
    let next = events
        .find(|event| event.job == job.id && !matches!(event.kind, EventKind::Preempted { .. }));
    let then = forecast.controller();
    // A long series of turns is not logged.
    let unlogged =
        (then.jobs[job.id].state() == JobState::Running).then_some((&EventKind::Resumed, then.now));
    match next.map(|event| (&event.kind, event.time)).or(unlogged) {
        Some((EventKind::Resumed | EventKind::TakesTurns, time)) => format!(
            "It resumes at {}, in {}.",
            scene.clock(time),
            words::duration(time - scene.now)
        ),
        Some((EventKind::Ended(state), time)) => {
            format!(
                "It does not resume: it ends at {} as {state}.",
                scene.clock(time)
            )
        }
        _ => "It resumes once its cores are free again.".into(),
    }
}
