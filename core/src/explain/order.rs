//! Why one job comes before another in the queue, and how a later one came to overtake it.

use alloc::format;
use alloc::string::String;

use super::sentences::{Cause, FixHint, Scene, describe};
use super::turn_trace::TurnTrace;

use super::words;
use crate::controller::Controller;
use crate::controller::sched::TurnOutcome;
use crate::model::config::PreemptBy;
use crate::model::job::Job;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::time::{Duration, Instant};
use crate::model::trace::Trace;
use crate::playback::{Simulation, Tick};
use crate::policy::priority::Scales;

/// The weighted parts of a job's priority.
pub fn factors(controller: &Controller, job: &Job) -> [(&'static str, f64); 10] {
    let (accounting, config) = (&controller.accounting, &controller.config);
    let is_computed = config.priority.multifactor && !job.priority.fixed;
    let points = match is_computed {
        true => Scales::new(accounting, config).breakdown(accounting, job, job.partition, job.qos),
        false => Default::default(),
    };
    [
        ("age", points.common.age),
        ("association", points.common.association),
        ("fair share", points.common.fair_share),
        ("size", points.common.job_size),
        ("partition", points.partition),
        ("QOS", points.qos),
        ("resources", points.resources),
        ("site factor", points.site.into()),
        ("nice value", -f64::from(job.priority.nice)),
        (
            "set by hand",
            if job.priority.fixed {
                job.priority.value.into()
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
        job.spec
            .partitions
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
    let cause = |why: String| {
        Cause::new(format!("job {label} {came}: {why}"))
            .rule("priority#the-order-of-the-queue")
            .named_jobs([ahead.id])
    };
    if ahead.reservation.is_some() && job.reservation.is_none() {
        return Some(cause("it has a reservation".into()).at(ahead.spec.span));
    }
    if theirs.priority_tier > ours.priority_tier {
        let why = format!(
            "its partition {} has PriorityTier={}, against {}",
            theirs.name, theirs.priority_tier, ours.priority_tier
        );
        return Some(cause(why).at(theirs.span));
    }
    let factor = main_lead(controller, ahead, job)?;
    let why = if ahead.priority.fixed {
        "as an administrator set it".into()
    } else {
        format!("mostly for its {factor}")
    };
    Some(
        cause(format!(
            "its priority is {} against {}, {why}",
            ahead.priority.value, job.priority.value
        ))
        .at(ahead.spec.span),
    )
}

/// The factor that does most to give `ahead` the higher priority.
fn main_lead(controller: &Controller, ahead: &Job, job: &Job) -> Option<&'static str> {
    let leads = factors(controller, ahead)
        .into_iter()
        .zip(factors(controller, job))
        .map(|((name, theirs), (_, ours))| (name, theirs - ours));
    let (factor, _) = leads
        .filter(|(_, lead)| *lead >= 1.0 && ahead.priority.value > job.priority.value)
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(factor)
}

/// For a job that has passed older ones to lead its partition's queue, and still finds no room.
pub fn lead(controller: &Controller, job: &Job) -> Option<Cause> {
    let rivals = || {
        let others = controller.jobs.pending().filter(|other| other.id != job.id);
        others.filter(|other| {
            other.priority.value > 0 && other.spec.partitions.contains(&job.partition)
        })
    };
    let passed = rivals().find(|other| came_later(job, other))?;
    let factor = main_lead(controller, job, passed).filter(|_| !job.priority.fixed)?;
    let is_first = rivals().all(|other| other.priority.value < job.priority.value);
    (is_first && controller.config.preemption.by == PreemptBy::default()).then(|| {
        Cause::new(format!(
            "its {factor} puts it first in the queue, but priority only orders waiting jobs and ends none that runs"
        )).rule("priority#the-order-of-the-queue")
    })
}

/// How `other` starts in this pass from behind `job`, unless `job` has a plan that it keeps to.
pub fn overtaking(mut pass: Simulation, other: &Job, job: &Job, now: Instant) -> Option<Cause> {
    let (mut scout, mut own_turn) = (pass.clone(), None);
    for place in 0.. {
        match scout.resume(&mut Trace::off())? {
            Tick::Turn(turn)
                if turn.job == other.id && matches!(turn.outcome, TurnOutcome::Started(_)) =>
            {
                break;
            }
            Tick::Turn(turn) if turn.job == job.id => own_turn = Some((place, turn)),
            Tick::Turn(_) => {}
            _ => return None,
        }
    }
    let (place, turn) = own_turn?;
    if matches!(
        turn.outcome,
        TurnOutcome::Planned { .. } | TurnOutcome::Started(_)
    ) {
        return None;
    }
    for _ in 0..place {
        pass.resume(&mut Trace::off());
    }
    let mut trace = Trace::on();
    pass.resume(&mut trace);
    let (controller, digest) = (&pass.controller, TurnTrace::of(&trace.into_nested()));
    let then = Scene {
        now,
        partition: Some(turn.partition),
        ..Scene::of(controller, &controller.jobs[job.id])
    };
    let cause = digest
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
                        .rule("main-pass#licences")
                        .lever(FixHint::Setting {
                            at: None,
                            name: "SchedulerParameters",
                            value: "bf_licenses".into(),
                        }),
                )
            }
            _ => None,
        })?;
    let overtakes = match controller.now == now {
        true => "overtakes it".into(),
        false => format!("overtook it at {}", then.clock(controller.now)),
    };
    let clause = format!(
        "job {} {overtakes}, as nothing was kept for it: {}",
        other.label(),
        cause.clause
    );
    Some(
        Cause {
            clause,
            jobs: [other.id].into(),
            names_jobs: true,
            lasting: false,
            background: unlimited(&then),
            ..cause
        }
        .at(other.spec.span),
    )
}

/// Says so where a running job gives backfill no end to plan by.
fn unlimited(scene: &Scene) -> String {
    let nodes = scene.partition.map(|id| &scene.config.partition(id).nodes);
    let is_in_the_way = |job: &&Job| {
        let theirs = job.allocation().map(|allocation| &allocation.nodes);
        let is_unlimited = job
            .spec
            .time_limit
            .is_none_or(|limit| limit.or_year() >= Duration::YEAR);
        is_unlimited
            && !job.imported.stand_in
            && theirs
                .zip(nodes)
                .is_some_and(|(theirs, nodes)| theirs.overlaps(nodes))
    };
    let job = scene.jobs.started().find(is_in_the_way);
    job.map_or(String::new(), |job| {
        format!(
            "Job {} has no time limit, so backfill takes it to run for a year.",
            job.label()
        )
    })
}

pub fn came_later(other: &Job, job: &Job) -> bool {
    let arrival = |job: &Job| {
        (
            job.times.submitted,
            job.array.as_ref().map_or(job.id, |array| array.id),
        )
    };
    arrival(other) > arrival(job)
}
