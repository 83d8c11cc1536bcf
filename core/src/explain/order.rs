//! Why one job comes before another in the queue, and how a later one came to overtake it.

use alloc::format;
use alloc::string::String;

use super::sentences::{Cause, Lever, Scene, describe};
use super::started::last_event;
use super::steps::TracedTurn;
use super::words;
use crate::controller::passes::Outcome;
use crate::controller::{Controller, EventKind};
use crate::model::job::Job;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::pass::PassObstacle;
use crate::playback::History;
use crate::policy::priority::Scales;

/// The weighted parts of a job's priority.
pub fn factors(controller: &Controller, job: &Job) -> [(&'static str, f64); 10] {
    let (accounting, config) = (&controller.accounting, &controller.config);
    let is_computed = config.priority.multifactor && !job.priority_fixed;
    let points = is_computed
        .then(|| Scales::new(accounting, config).breakdown(accounting, job, job.partition, job.qos))
        .unwrap_or_default();
    [
        ("age", points.common.age),
        ("association", points.common.association),
        ("fair share", points.common.fair_share),
        ("size", points.common.job_size),
        ("partition", points.partition),
        ("QOS", points.qos),
        ("resources", points.resources.iter().sum()),
        ("site factor", points.site.into()),
        ("nice value", -f64::from(job.nice)),
        (
            "set by hand",
            if job.priority_fixed {
                job.priority.into()
            } else {
                0.0
            },
        ),
    ]
}

/// `None` where `ahead` simply came first.
pub fn precedence(controller: &Controller, ahead: &Job, job: &Job) -> Option<Cause> {
    let (config, label) = (&controller.config, ahead.label());
    let best = |job: &Job| {
        job.partitions
            .iter()
            .map(|id| config.partition(*id))
            .max_by_key(|partition| partition.priority_tier)
    };
    let (theirs, ours) = (best(ahead)?, best(job)?);
    let came = if came_later(ahead, job) {
        "was submitted later, but goes first"
    } else {
        "goes first"
    };
    let cause = |why: String| Cause::new(format!("job {label} {came}: {why}")).jobs([ahead.id]);
    if ahead.reservation.is_some() && job.reservation.is_none() {
        return Some(cause("it has a reservation".into()).at(ahead.span));
    }
    if theirs.priority_tier > ours.priority_tier {
        let why = format!(
            "its partition {} has PriorityTier={}, against {}",
            theirs.name, theirs.priority_tier, ours.priority_tier
        );
        return Some(cause(why).at(theirs.span));
    }
    let leads = factors(controller, ahead)
        .into_iter()
        .zip(factors(controller, job))
        .map(|((name, theirs), (_, ours))| (name, theirs - ours));
    let (factor, _) = leads
        .filter(|(_, lead)| *lead >= 1.0 && ahead.priority > job.priority)
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    let why = if ahead.priority_fixed {
        "as an administrator set it".into()
    } else {
        format!("mostly for its {factor}")
    };
    Some(
        cause(format!(
            "its priority is {} against {}, {why}",
            ahead.priority, job.priority
        ))
        .at(ahead.span),
    )
}

/// How `other` could start from behind `job` in the queue, unless `job` had a plan that it kept to.
pub fn overtaking(
    history: &mut History,
    controller: &Controller,
    other: &Job,
    job: &Job,
) -> Option<Cause> {
    let start = last_event(controller, other.id, |kind| {
        matches!(kind, EventKind::Started { .. })
    })?;
    let player = history.before_event(start)?;
    let turns = player.simulation.pass()?.turns();
    let place = turns.iter().rposition(|turn| turn.job == job.id)?;
    if matches!(
        turns[place].outcome,
        Outcome::Planned { .. } | Outcome::Started(_)
    ) {
        return None;
    }
    let traced = TracedTurn::play(history.seek(player.ticks - (turns.len() - place) as u64))?;
    let then = Scene {
        now: controller.now,
        ..traced.scene()
    };
    let cause = traced
        .digest
        .blocks()
        .into_iter()
        .rev()
        .find_map(|obstacle| match obstacle {
            Obstacle::Pass(PassObstacle::NoRoomInWindow { .. }) => {
                let window = words::duration(controller.config.scheduler.backfill.window);
                Some(Cause {
                    clause: format!(
                        "it had no room within bf_window, the {window} that backfill plans ahead"
                    ),
                    ..describe(obstacle, &then)
                })
            }
            Obstacle::Pass(PassObstacle::NoPlan(_) | PassObstacle::Capped { .. }) => {
                Some(describe(obstacle, &then))
            }
            Obstacle::Pass(PassObstacle::Licences { .. })
                if !controller.config.scheduler.backfill.licenses =>
            {
                Some(
                    Cause::new("without bf_licenses, no licences are kept for a job that waits")
                        .lever(Lever::Setting {
                            at: None,
                            name: "SchedulerParameters",
                            value: "bf_licenses".into(),
                        }),
                )
            }
            _ => None,
        })?;
    let clause = format!(
        "job {} overtook it at {}, as nothing was kept for it: {}",
        other.label(),
        then.clock(player.controller().now),
        cause.clause
    );
    Some(
        Cause {
            clause,
            jobs: [other.id].into(),
            lasting: false,
            ..cause
        }
        .at(other.span),
    )
}

pub fn came_later(other: &Job, job: &Job) -> bool {
    let arrival = |job: &Job| {
        (
            job.submitted,
            job.array.as_ref().map_or(job.id, |array| array.id),
        )
    };
    arrival(other) > arrival(job)
}
