//! A job's state, with the data that only a job in that state has.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::state::JobState;
use crate::model::allocation::Allocation;
use crate::model::ids::PartitionId;
use crate::model::ids::UserId;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub enum JobPhase {
    Pending(PendingJob),
    Running(JobRun),
    Suspended(JobRun),
    Ended(EndedJob),
}

#[derive(Clone, Debug, Default)]
pub struct PendingJob {
    /// `SchedNodeList`.
    pub planned_nodes: Option<NodeSet>,
    /// `RESV_DEL_HOLD`: its reservation was deleted, which shows in its state until it starts.
    pub reservation_hold: bool,
    /// `REQUEUE_HOLD`: it failed under `--requeue=expedite`, which shows in its state while it is held.
    pub requeue_hold: bool,
    /// It had others preempted for it in the present pass.
    pub preempting: bool,
    /// The order of its partitions before a change of tier, which reports go on showing.
    pub listed_partitions: Option<Vec<PartitionId>>,
    /// It lost a node under `--requeue=expedite`, and comes before all other jobs.
    pub expediting: bool,
    /// The run that it was requeued from, until it has finished completing.
    pub last_run: Option<JobRun>,
    /// The table's edition in which it was vetted.
    pub(super) vetted_in: Option<u64>,
}

/// One stay on the nodes, from a start to an end or a requeue.
#[derive(Clone, Debug)]
pub struct JobRun {
    pub allocation: Rc<Allocation>,
    pub suspension: Suspension,
    /// Some of its nodes are still booting.
    pub configuring: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Suspension {
    /// When it was last suspended or resumed.
    pub changed: Option<Instant>,
    /// How long it had run by its last suspension.
    pub run_before: Duration,
    /// How long it has spent in suspensions that are over.
    pub total: Duration,
    /// How many of those there were.
    pub count: u32,
}

#[derive(Clone, Debug)]
pub struct EndedJob {
    state: JobState,
    pub cancelled_by: Option<UserId>,
    /// Slurm goes on showing it, and a requeue takes it up again.
    before: BeforeEnd,
}

#[derive(Clone, Debug)]
enum BeforeEnd {
    Waited(PendingJob),
    Ran(JobRun),
}

impl Default for JobPhase {
    fn default() -> Self {
        Self::Pending(PendingJob::default())
    }
}

impl JobPhase {
    #[inline]
    pub fn state(&self) -> JobState {
        match self {
            Self::Pending(_) => JobState::Pending,
            Self::Running(_) => JobState::Running,
            Self::Suspended(_) => JobState::Suspended,
            Self::Ended(ended) => ended.state,
        }
    }

    /// The present run, or else the one that it ended in or is still completing.
    #[inline]
    pub fn run(&self) -> Option<&JobRun> {
        match self {
            Self::Running(run) | Self::Suspended(run) => Some(run),
            Self::Pending(pending) => pending.last_run.as_ref(),
            Self::Ended(ended) => match &ended.before {
                BeforeEnd::Ran(run) => Some(run),
                BeforeEnd::Waited(pending) => pending.last_run.as_ref(),
            },
        }
    }

    /// Of a running or suspended job.
    pub fn run_mut(&mut self) -> Option<&mut JobRun> {
        match self {
            Self::Running(run) | Self::Suspended(run) => Some(run),
            Self::Pending(_) | Self::Ended(_) => None,
        }
    }

    #[inline]
    pub fn pending(&self) -> Option<&PendingJob> {
        match self {
            Self::Pending(pending) => Some(pending),
            _ => None,
        }
    }

    /// A job that ended while it waited still shows its plan.
    #[inline]
    pub fn planned_nodes(&self) -> Option<&NodeSet> {
        match self {
            Self::Pending(pending)
            | Self::Ended(EndedJob {
                before: BeforeEnd::Waited(pending),
                ..
            }) => pending.planned_nodes.as_ref(),
            _ => None,
        }
    }

    /// A suspended job that is resized stays suspended.
    pub fn with_run(self, run: JobRun) -> Self {
        match self {
            Self::Suspended(_) => Self::Suspended(run),
            _ => Self::Running(run),
        }
    }

    pub fn suspended(self, now: Instant, run_before: Duration) -> Self {
        let Self::Running(mut run) = self else {
            return self;
        };
        (run.suspension.changed, run.suspension.run_before) = (Some(now), run_before);
        Self::Suspended(run)
    }

    pub fn resumed(self, now: Instant) -> Self {
        let Self::Suspended(mut run) = self else {
            return self;
        };
        run.suspension.total += now - run.suspension.changed.replace(now).unwrap_or(now);
        run.suspension.count = run.suspension.count.saturating_add(1);
        Self::Running(run)
    }

    pub fn ended(self, state: JobState) -> Self {
        debug_assert!(state.is_finished());
        Self::Ended(EndedJob {
            state,
            cancelled_by: None,
            before: self.into_past(),
        })
    }

    pub fn requeued(self) -> Self {
        Self::Pending(match self.into_past() {
            BeforeEnd::Waited(pending) => pending,
            BeforeEnd::Ran(run) => PendingJob {
                last_run: Some(run),
                ..PendingJob::default()
            },
        })
    }

    fn into_past(self) -> BeforeEnd {
        match self {
            Self::Pending(pending) => BeforeEnd::Waited(pending),
            Self::Running(run) | Self::Suspended(run) => BeforeEnd::Ran(run),
            Self::Ended(ended) => ended.before,
        }
    }
}
