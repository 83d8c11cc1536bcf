//! What backfill knows of the job whose turn it is.

use super::time_min::PlanLengths;
use crate::controller::Controller;
use crate::controller::sched::QueueEntry;
use crate::controller::sched::selection::TriedJob;
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::Job;
use crate::model::obstacle::pass::PlanBar;
use crate::model::time::{Instant, TimeLimit};
use crate::select::NodeRange;

/// What holds for all the tasks that one queue entry stands for, as of its first turn.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub entry: QueueEntry,
    /// Why the job may start now or not at all.
    pub bar: Option<PlanBar>,
    /// Its QOS has the flag `NoReserve`.
    pub no_reserve: bool,
    /// The start that an earlier entry gave the job.
    pub earlier_start: Option<Instant>,
    pub own_limit: Option<TimeLimit>,
    /// Where the search begins.
    pub first_try: Instant,
    pub tasks: EarlierTasks,
}

/// What the turns of an array's tasks leave to the next on the same entry.
#[derive(Clone, Copy, Debug, Default)]
pub struct EarlierTasks {
    pub plans: u32,
    /// The earliest shown after a plan. `None` if the entry only continues a streak.
    pub start: Option<Instant>,
    /// When one of them last preempted.
    pub preempted_at: Option<Instant>,
}

/// One job, or one task of an array, that was not turned away.
#[derive(Clone, Copy, Debug)]
pub struct BackfillCandidate<'a> {
    pub visit: &'a Visit,
    /// With its own limit.
    pub job: TriedJob,
    pub nodes: NodeRange,
    pub lengths: PlanLengths,
    /// False where it only tries a magnetic reservation, which uses up no quota and keeps no nodes.
    pub counts: bool,
}

impl Visit {
    pub fn label(&self, job: &Job) -> Option<JobLabel> {
        job.labels().nth(self.tasks.plans as usize)
    }
}

impl BackfillCandidate<'_> {
    pub fn id(&self) -> JobId {
        self.job.id
    }

    /// The job as it is tested with this limit in place of its own.
    pub fn with_limit(&self, time_limit: Option<TimeLimit>) -> TriedJob {
        TriedJob {
            time_limit,
            ..self.job
        }
    }

    /// Shows this start, or the earlier one of a job that still waits if that comes first.
    pub fn show_soonest(&self, controller: &mut Controller, start: Instant) {
        let waits = controller.jobs[self.id()].is_pending();
        let earlier = self.visit.earlier_start.filter(|_| waits);
        let soonest = earlier.map_or(start, |earlier| earlier.min(start));
        show_start(controller, self.id(), Some(soonest));
    }
}

/// Sets `StartTime`. A job that shows it already is left alone, since a write may copy the record.
pub fn show_start(controller: &mut Controller, id: JobId, start: Option<Instant>) {
    if controller.jobs[id].times.start != start {
        controller.jobs[id].times.start = start;
    }
}
