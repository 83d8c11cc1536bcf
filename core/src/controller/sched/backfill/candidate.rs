//! What backfill knows of the job whose turn it is.

use crate::controller::sched::QueueEntry;
use crate::controller::sched::selection::TriedJob;
use crate::model::config::{Config, PreemptMode};
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::Job;
use crate::model::obstacle::pass::PlanBar;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::select::NodeRange;

/// What holds for all the tasks that one queue entry stands for.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub entry: QueueEntry,
    /// Why the job may start now or not at all.
    pub now_only: Option<PlanBar>,
    /// Its QOS has the flag `NoReserve`.
    pub never_reserves: bool,
    /// The start that an earlier entry gave the job.
    pub other_start: Option<Instant>,
    pub own_limit: Option<TimeLimit>,
    /// The start of the other parts of its heterogeneous job.
    pub not_before: Instant,
    /// Where the search begins.
    pub first_try: Instant,
    /// How many tasks got a plan, and the earliest of their starts.
    pub tasks_planned: u32,
    pub array_start: Option<Instant>,
}

/// How long a job is taken to run.
#[derive(Clone, Copy, Debug)]
pub struct PlanLengths {
    /// The room that it needs on the map.
    pub least: Duration,
    /// What its limit may grow to once it has started.
    pub most: Duration,
}

/// One job, or one task of an array, for the length of its turn.
#[derive(Clone, Copy, Debug)]
pub struct BackfillCandidate {
    pub visit: Visit,
    /// With the limit that it is tested with.
    pub tried: TriedJob,
    pub nodes: NodeRange,
    pub lengths: PlanLengths,
    /// False where it only tries a magnetic reservation, which uses up no quota and gets no plan.
    pub counts: bool,
    /// Some start was found for it, if only one that it may not have.
    pub found_room: bool,
    /// It got as far as an attempt to start it, or to give it a plan.
    pub went_ahead: bool,
}

impl Visit {
    pub fn label(&self, job: &Job) -> Option<JobLabel> {
        job.labels().nth(self.tasks_planned as usize)
    }

    /// Such a job is tried as if it took a minute, since it can be preempted later.
    pub fn is_fleeting(&self, config: &Config) -> bool {
        self.never_reserves && config.preemption.mode != PreemptMode::default()
    }
}

impl BackfillCandidate {
    pub fn job(&self) -> JobId {
        self.tried.id
    }
}
