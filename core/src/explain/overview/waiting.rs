//! One waiting job's cause, from its trials and from what the next passes did with it.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::cause::WaitCause;
use super::passes::NextPasses;
use super::trials::{self, Trials};
use crate::controller::Controller;
use crate::controller::sched::{PassKind, TurnOutcome};
use crate::model::arrange::Arrange;
use crate::model::ids::{JobId, JobLabel, PartitionId};
use crate::model::job::Job;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::life::LifeObstacle;
use crate::model::obstacle::pass::PassObstacle;

pub struct WaitingJob {
    /// Its record at the moment of the question.
    pub id: JobId,
    pub label: JobLabel,
    pub cause: WaitCause,
    /// No passing of time can help it.
    pub is_closed: bool,
    /// One for each of its partitions, the most promising first. None if the next passes start it.
    pub trials: Vec<usize>,
    /// The job that it depends on or is queued behind. Of a chain of dependencies, the first.
    pub waits_for: Option<JobId>,
}

/// What the last passes held against each job in each partition.
pub struct PassObstacles([BTreeMap<(JobId, PartitionId), PassObstacle>; 2]);

impl PassObstacles {
    pub fn new(controller: &Controller) -> Self {
        Self([PassKind::Main, PassKind::Backfill].map(|kind| {
            let turns = controller.passes.turns(kind).iter();
            let obstacles = turns.filter_map(|turn| match &turn.outcome {
                TurnOutcome::Waits(obstacle) | TurnOutcome::NotReached(obstacle) => {
                    Some(((turn.job, turn.partition), obstacle.clone()))
                }
                _ => None,
            });
            obstacles.collect()
        }))
    }

    /// The main pass's, then backfill's.
    pub fn against(&self, job: JobId, partition: PartitionId) -> [Option<&PassObstacle>; 2] {
        self.0.each_ref().map(|of| of.get(&(job, partition)))
    }
}

impl WaitingJob {
    pub fn new(
        asked: &Job,
        passes: &NextPasses,
        obstacles: &PassObstacles,
        trials: &mut Trials,
    ) -> Self {
        let label = asked.label();
        let mut waiting = Self {
            id: asked.id,
            label,
            cause: WaitCause::NextPass,
            is_closed: false,
            trials: Vec::new(),
            waits_for: None,
        };
        let (then, starter) = passes.last_wait(label);
        let Some(job) = then.jobs.find(label).filter(|_| starter.is_none()) else {
            return waiting;
        };
        for partition in &job.spec.partitions {
            waiting.trials.push(if core::ptr::eq(then, passes.then()) {
                trials.of(job, *partition)
            } else {
                // A pass ends it, so it is tried as things stood before.
                trials
                    .all
                    .push(trials::traced(&mut then.clone(), job.id, *partition));
                trials.all.len() - 1
            });
        }
        let all = &trials.all;
        waiting
            .trials
            .arrange_by_key(|place| (!all[*place].fits, all[*place].is_closed));
        let Some(best) = waiting.trials.first().map(|place| &all[*place]) else {
            return waiting;
        };
        (waiting.cause, waiting.is_closed) = (best.cause.clone(), best.is_closed);
        if best.fits {
            let [main, backfill] = obstacles.against(job.id, best.partition);
            waiting.queue_behind(main, backfill, || {
                then.passes.kept_from(job.id, &best.nodes.passing)
            });
            if job.is_preempting() {
                waiting.cause = WaitCause::Preempting;
            }
        }
        waiting
    }

    /// The nodes would take it, so the cause lies with the jobs ahead or with the passes.
    fn queue_behind(
        &mut self,
        main: Option<&PassObstacle>,
        backfill: Option<&PassObstacle>,
        kept: impl FnOnce() -> Option<PassObstacle>,
    ) {
        use PassObstacle as O;
        let ahead = |obstacle: &PassObstacle| match *obstacle {
            O::PartitionClosed { by }
            | O::ReservationClosed { by }
            | O::ClosedTwice { by, .. }
            | O::LicencesAhead { by }
            | O::KeptFor { job: by } => Some(by),
            _ => None,
        };
        match (main, backfill) {
            (Some(O::Preempting { .. }), _) => self.cause = WaitCause::Preempting,
            (_, Some(O::Capped { cap, .. })) | (Some(O::Capped { cap, .. }), None) => {
                self.cause = WaitCause::Depth {
                    setting: cap.setting(),
                }
            }
            _ => {}
        }
        let by_main = main.and_then(ahead).or_else(|| ahead(&kept()?));
        self.waits_for = by_main.filter(|other| *other != self.id);
    }
}

/// A part of a heterogeneous job that fits waits for the first part that doesn't.
pub fn join_parts(jobs: &mut [WaitingJob], asked: &Controller, trials: &Trials) {
    let places = places(jobs);
    let is_blocked = |job: &WaitingJob| {
        job.trials
            .first()
            .is_some_and(|best| !trials.all[*best].fits)
    };
    for place in 0..jobs.len() {
        let parts = asked.jobs[jobs[place].id].parts();
        let mut parts = parts.filter_map(|part| Some(&jobs[*places.get(&part)?]));
        let blocked = parts.find(|part| is_blocked(part));
        if let Some(part) = blocked.filter(|_| !is_blocked(&jobs[place])) {
            (jobs[place].cause, jobs[place].is_closed) = (part.cause.clone(), part.is_closed);
            jobs[place].waits_for = None;
        }
    }
}

/// Leads each dependency back to its first job, and finds those that hang on one that cannot start.
pub fn follow_dependencies(jobs: &mut [WaitingJob], trials: &Trials) {
    let places = places(jobs);
    // A job depends on older ones, unless it was updated.
    for place in places.values().copied() {
        let best = jobs[place].trials.first().map(|best| &trials.all[*best]);
        let Some(Obstacle::Life(LifeObstacle::Dependency { open, any })) =
            best.and_then(|trial| trial.obstacle.as_ref())
        else {
            continue;
        };
        let waiting = |id: &JobId| places.get(id).map(|place| &jobs[*place]);
        let is_stuck = |id: &&JobId| waiting(id).is_some_and(|other| other.is_closed);
        let stuck = Vec::from_iter(open.iter().filter_map(|(_, ids)| ids.iter().find(is_stuck)));
        let is_dead_end = !stuck.is_empty() && (!any || stuck.len() == open.len());
        let parent = (stuck.first().copied().filter(|_| is_dead_end))
            .or(open.iter().flat_map(|(_, ids)| ids).next());
        let chained = parent
            .and_then(waiting)
            .filter(|other| matches!(other.cause, WaitCause::Dependency | WaitCause::DeadEnd));
        let root = chained
            .and_then(|other| other.waits_for)
            .or(parent.copied());
        let job = &mut jobs[place];
        job.waits_for = root;
        if is_dead_end {
            (job.cause, job.is_closed) = (WaitCause::DeadEnd, true);
        }
    }
}

fn places(jobs: &[WaitingJob]) -> BTreeMap<JobId, usize> {
    (jobs.iter().map(|job| job.id)).zip(0..).collect()
}
