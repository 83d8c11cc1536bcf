//! One job's turn in a pass, and the bookkeeping between turns that both passes share.

use alloc::collections::VecDeque;

use super::QueueEntry;
use super::start_failure::StartFailure;
use crate::controller::Controller;
use crate::model::ids::{JobId, JobLabel, PartitionId, QosId, ReservationId};
use crate::model::job::Job;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::pass::{PassNote, PassObstacle};
use crate::model::time::Instant;
use crate::model::trace::{Note, Stage, Trace};

#[derive(Clone, Debug)]
pub struct JobTurn {
    /// For a start, the record that runs.
    pub job: JobId,
    pub label: JobLabel,
    pub partition: PartitionId,
    pub outcome: TurnOutcome,
}

#[derive(Clone, Debug)]
pub enum TurnOutcome {
    Started(JobId),
    /// Backfill keeps nodes for it.
    Planned {
        start: Instant,
    },
    /// Backfill found it a start, but keeps no nodes for it.
    Expected {
        start: Instant,
    },
    /// It was tried on the nodes. The trace has the details.
    Failed,
    /// Its own state, its limits or its reservation stop it. The trace has the details.
    Ineligible,
    Waits(PassObstacle),
    /// The pass ended before its turn.
    NotReached(PassObstacle),
}

impl TurnOutcome {
    /// In a pass over one job. With `--prefer`, several QOS or a `MAGNETIC` reservation it has
    /// further turns, which may only meet what an earlier one left.
    pub fn is_behind_itself(&self) -> bool {
        let (Self::Waits(obstacle) | Self::NotReached(obstacle)) = self else {
            return false;
        };
        matches!(
            obstacle,
            PassObstacle::PartitionClosed { .. }
                | PassObstacle::ReservationClosed { .. }
                | PassObstacle::TaskAhead { .. }
                | PassObstacle::LicencesAhead { .. }
        )
    }

    pub(super) fn note(&self, trace: &mut Trace) {
        if !trace.is_on() {
            return;
        }
        trace.enter(Stage::Outcome);
        match self {
            Self::Started(job) => trace.note(|| Note::Pass(PassNote::Started { job: *job })),
            Self::Waits(obstacle) | Self::NotReached(obstacle) => blocked(trace, obstacle.clone()),
            _ => {}
        }
    }
}

pub(super) fn blocked(trace: &mut Trace, obstacle: impl Into<Obstacle>) {
    trace.note(|| Note::Blocked(obstacle.into()));
}

#[derive(Clone, Debug, Default)]
pub(super) struct PassProgress {
    /// Why the pass tries no more jobs.
    pub stop: Option<PassObstacle>,
    /// The present entry gets another turn, for the next task of its array.
    pub repeats: bool,
    /// Turns that belong to no entry: the parts of a heterogeneous job, started together.
    pub extra_turns: VecDeque<JobTurn>,
    /// The array task that was last tried, unless it started or got a plan.
    failed_task: Option<(JobId, TaskTrial)>,
}

/// Tasks that agree on all this would fare alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TaskTrial {
    array: JobId,
    partition: PartitionId,
    qos: Option<QosId>,
    reservation: Option<ReservationId>,
    preferred: bool,
}

impl PassProgress {
    /// `decide` gives `None` for an entry that has nothing to add, such as that of a job which
    /// has started in another partition.
    pub fn visit(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        task: Option<JobLabel>,
        decide: impl FnOnce(&mut Controller, &mut Self) -> Option<TurnOutcome>,
    ) -> Option<JobTurn> {
        let job = &controller.jobs[entry.job];
        let label = task.unwrap_or_else(|| job.label());
        let outcome = match &self.stop {
            Some(stop) => job
                .is_pending()
                .then(|| TurnOutcome::NotReached(stop.clone())),
            None => {
                let outcome = decide(controller, self);
                if !self.repeats {
                    self.leave(controller, entry.job);
                }
                outcome
            }
        }?;
        let job = match outcome {
            TurnOutcome::Started(started) => started,
            _ => entry.job,
        };
        Some(JobTurn {
            job,
            label,
            partition: entry.partition,
            outcome,
        })
    }

    fn leave(&self, controller: &mut Controller, id: JobId) {
        let jobs = &mut controller.jobs;
        if !jobs[id].is_pending() {
            return;
        }
        if jobs[id].reservation_magnetic {
            jobs[id].reservation = None;
            jobs[id].reservation_magnetic = false;
        }
        // Tasks that were passed over show the reason of the one that was tried.
        if let Some((failed, trial)) = self.failed_task
            && self.stop.is_none()
            && array_of(&jobs[id]) == Some(trial.array)
            && jobs[id].reason != *jobs[failed].reason
        {
            let reason = jobs[failed].reason.code();
            jobs[id].reason.set(reason);
        }
    }

    /// Lets an array task be tried, unless one like it has just failed or its throttle is full.
    /// `qos` is the one by which the pass tells tasks apart, if any.
    pub fn admit_task(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        qos: Option<QosId>,
        trace: &mut Trace,
    ) -> Result<(), TurnOutcome> {
        let job = &controller.jobs[entry.job];
        let Some(array) = array_of(job) else {
            return Ok(());
        };
        let trial = TaskTrial {
            array,
            partition: entry.partition,
            qos,
            reservation: job.reservation,
            preferred: entry.preferred,
        };
        if let Some((by, _)) = self.failed_task.filter(|(_, failed)| *failed == trial) {
            return Err(TurnOutcome::Waits(PassObstacle::TaskAhead { by }));
        }
        self.failed_task = Some((entry.job, trial));
        require(controller.array_may_start(entry.job, trace))
    }

    /// Ends the pass before the present job is tried.
    pub fn end_with(&mut self, obstacle: PassObstacle) -> TurnOutcome {
        self.stop = Some(obstacle.clone());
        TurnOutcome::NotReached(obstacle)
    }

    /// A job has started or got a plan, so every array gets another chance.
    pub fn succeed(&mut self) {
        self.failed_task = None;
    }
}

/// For a check that notes its own obstacle.
pub(super) fn require(passes: bool) -> Result<(), TurnOutcome> {
    passes.then_some(()).ok_or(TurnOutcome::Ineligible)
}

impl From<PassObstacle> for TurnOutcome {
    fn from(obstacle: PassObstacle) -> Self {
        Self::Waits(obstacle)
    }
}

impl From<StartFailure> for TurnOutcome {
    fn from(_: StartFailure) -> Self {
        Self::Failed
    }
}

fn array_of(job: &Job) -> Option<JobId> {
    job.array.as_ref().map(|array| array.id)
}
