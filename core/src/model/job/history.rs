//! What has happened to a job. Slurm keeps all of this across changes of state.

use alloc::rc::Rc;

use crate::model::command::RecordedJob;
use crate::model::time::Instant;

#[derive(Clone, Copy, Debug, Default)]
pub struct JobTimes {
    pub submitted: Instant,
    /// From when it may start; `None` while it is held or depends on another.
    pub eligible: Option<Instant>,
    /// `eligible` is the end of the delay after a requeue, not a time that anyone asked for.
    pub delayed: bool,
    /// From when its age counts towards its priority.
    pub accruing_since: Option<Instant>,
    /// When it started, or while it waits, when it is expected to.
    pub start: Option<Instant>,
    /// When it ended, or while it runs, when its limit is up.
    pub end: Option<Instant>,
    /// When it stopped completing.
    pub completed: Option<Instant>,
}

/// The nodes and CPUs that it was last selected, even in a test; zero before that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SizeEstimate {
    pub nodes: u32,
    pub cpus: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct JobPreemption {
    /// When it last had others preempted for it.
    pub preempting_since: Option<Instant>,
    /// When it was chosen as a victim.
    pub preempted_at: Option<Instant>,
    /// It is a victim in its grace time, so that any exit counts as preemption.
    pub in_grace: bool,
}

/// What its runs leave behind, even once it is requeued.
#[derive(Clone, Debug, Default)]
pub struct JobHistory {
    pub restarts: u32,
    pub exit_code: u32,
    /// What it last held, if it was requeued with no node left to leave. Its priority goes by that instead.
    pub former_tres: Option<Rc<[u64]>>,
}

/// What only a job from a `-- state --` section or a history has.
#[derive(Clone, Debug, Default)]
pub struct ImportedJob {
    /// The `recorded` lines of its submission, by task.
    pub recorded: Option<Rc<[RecordedJob]>>,
    /// An import made it up, for what its nodes reported busy beyond the listed jobs.
    pub stand_in: bool,
}
