//! The answer for a job that left the queue without starting.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::gist::Clause;
use super::inquiry::Inquiry;
use super::partitions::lay_out;
use super::past::last_event;
use super::sentences::{Cause, Scene};
use super::summary;
use crate::controller::{Controller, EventKind};
use crate::model::command::Action;
use crate::model::job::{Job, JobState};
use crate::model::option::JobOption;
use crate::model::trace::Trace;
use crate::playback::{History, Player};
use crate::view::{Answer, Blocker};

pub fn answer(history: &mut History, controller: &Controller, job: &Job) -> Answer {
    let scene = Scene::of(controller, job);
    let end = last_event(controller, job.id, |kind| {
        matches!(kind, EventKind::Ended(_))
    });
    let before = end.and_then(|index| history.before_event(index));
    let command = before.clone().and_then(|mut player| {
        player.tick(&mut Trace::off());
        player.command().cloned()
    });
    let waited = before.and_then(|player| waited_for(history, &player, job));
    let cause = match command {
        None => Cause::new("it had left the queue before the scenario began").at(job.spec.span),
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
    let (clauses, mut answer) = waited.unwrap_or_default();
    // A job that is ended for its dependency or deadline has been told of it already.
    let is_told = |line: &u32| {
        cause.spans.iter().any(|span| span.line == *line) && job.cancelled_by().is_none()
    };
    let mut findings = answer.blockers.iter().flat_map(|blocker| &blocker.findings);
    let repeats =
        answer.funnel.is_empty() && findings.all(|finding| finding.lines.iter().any(is_told));
    let additions: Vec<String> = clauses
        .iter()
        .filter(|_| !repeats)
        .map(|clause| format!("What it had waited for: {clause}."))
        .collect();
    let own = Blocker {
        findings: [cause.finding(&scene)].into(),
        ..Blocker::default()
    };
    answer.blockers.insert(0, own);
    Answer {
        question: format!("Why did job {} never start?", job.label()),
        reason: job.state().to_string(),
        summary: summary::compose(&[cause.sentence(&scene)], &additions),
        never: true,
        outlook: format!(
            "Never: it left the queue at {}.",
            scene.clock(job.times.end.unwrap_or(scene.now))
        ),
        ..answer
    }
}

/// What stood in the job's way just before its end: as clauses, and laid out.
fn waited_for(history: &mut History, before: &Player, job: &Job) -> Option<(Vec<Clause>, Answer)> {
    let label = job.label();
    before
        .controller()
        .jobs
        .find(label)
        .filter(|job| job.is_pending())?;
    let inquiry = Inquiry::new(history, &before.simulation, label);
    let route = inquiry
        .routes
        .first()
        .filter(|_| inquiry.starter.is_none())?;
    let scene = Scene::of(&inquiry.controller, inquiry.controller.jobs.find(label)?);
    Some((route.clauses.clone(), lay_out(&inquiry.routes, &scene)))
}

pub fn by_slurm(job: &Job, scene: &Scene) -> Cause {
    match job.spec.deadline {
        Some(deadline) if job.state() == JobState::Deadline => Cause::new(format!(
            "it could no longer finish by its deadline, {}",
            scene.clock(deadline)
        ))
        .rule("eligibility#deadlines")
        .at(scene.option(JobOption::Deadline)),
        _ if job.state() == JobState::NodeFail => {
            Cause::new("it loses a node, and may not be requeued")
                .rule("nodes#a-job-loses-a-node")
                .at(scene.option(JobOption::NoRequeue))
        }
        _ if !job.spec.dependencies.terms.is_empty() => Cause::new(format!(
            "its dependency {} can never be met, and Slurm was told to cancel such a job",
            job.spec.dependencies
        ))
        .rule("eligibility#dependencies")
        .at(scene
            .option(JobOption::KillOnInvalidDep)
            .or(scene.setting("kill_invalid_depend")))
        .at(scene.option(JobOption::Dependency)),
        _ if job.het.is_some() => Cause::new("another part of its heterogeneous job was ended")
            .rule("backfill#heterogeneous-jobs")
            .at(job.spec.span),
        _ => Cause::new(format!(
            "Slurm ended it while its reason was {}",
            job.reason_text()
        ))
        .at(job.spec.span),
    }
}
