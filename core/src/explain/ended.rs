//! The answer for a job that left the queue without starting.

use alloc::format;
use alloc::string::ToString;

use super::sentences::{Cause, Scene};
use super::started::last_event;
use crate::controller::{Controller, EventKind};
use crate::model::command::Action;
use crate::model::job::{Job, JobState};
use crate::model::trace::Trace;
use crate::playback::History;
use crate::view::{Answer, Blocker};

pub fn answer(history: &mut History, controller: &Controller, job: &Job) -> Answer {
    let scene = Scene::of(controller, job);
    let end = last_event(controller, job.id, |kind| {
        matches!(kind, EventKind::Ended(_))
    });
    let command = end
        .and_then(|index| history.before_event(index))
        .and_then(|mut player| {
            player.tick(&mut Trace::off());
            player.command().cloned()
        });
    let cause = match command {
        None => Cause::new("it had ended before the scenario began").at(job.span),
        Some(command)
            if !matches!(
                command.action,
                Action::Schedule | Action::Backfill | Action::Advance(_) | Action::Run(_)
            ) =>
        {
            let user = &controller.users[command.user.index()].name;
            Cause::new(format!(
                "the command of {user} on line {} ended it",
                command.span.line
            ))
            .at(command.span)
        }
        Some(_) => by_slurm(job, &scene),
    };
    Answer {
        question: format!("Why did job {} never start?", job.label()),
        reason: job.state.to_string(),
        summary: cause.sentence(&scene),
        never: true,
        outlook: format!(
            "Never: it left the queue at {}.",
            scene.clock(job.end.unwrap_or(scene.now))
        ),
        blockers: [Blocker {
            findings: [cause.finding(&scene)].into(),
            ..Blocker::default()
        }]
        .into(),
        ..Answer::default()
    }
}

pub fn by_slurm(job: &Job, scene: &Scene) -> Cause {
    match job.deadline {
        Some(deadline) if job.state == JobState::Deadline => Cause::new(format!(
            "it could no longer finish by its deadline, {}",
            scene.clock(deadline)
        ))
        .at(scene.option("--deadline")),
        _ if !job.dependencies.terms.is_empty() => Cause::new(format!(
            "its dependency {} can never be met, and Slurm was told to cancel such a job",
            job.dependencies
        ))
        .at(scene
            .option("--kill-on-invalid-dep")
            .or(scene.setting("kill_invalid_depend")))
        .at(scene.option("--dependency")),
        _ if job.het.is_some() => {
            Cause::new("another part of its heterogeneous job was ended").at(job.span)
        }
        _ => Cause::new(format!(
            "it could not start while its reason was {}",
            job.reason_text()
        ))
        .at(job.span),
    }
}
