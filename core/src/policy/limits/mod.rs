//! The limits of associations and QOS, at each moment that Slurm checks them.

use super::accounts::Accounting;
use crate::model::allocation::Allocation;
use crate::model::config::Config;
use crate::model::ids::{JobId, QosId};
use crate::model::job::{Job, JobTable};
use crate::model::obstacle::limit::LimitObstacle;
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::model::time::{Instant, TimeLimit};
use crate::model::trace::Trace;

/// A limit that stops a job. Its gauge goes to the trace.
#[derive(Clone, Debug)]
pub struct Breach {
    pub reason: Reason,
    /// The QOS whose limit it is, for a breach after selection.
    pub blocking_qos: Option<QosId>,
}

/// What the job would hold.
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    /// The CPUs of the job's latest selection, or else its minimum.
    pub cpus: u32,
    pub node_count: u32,
    /// Where selection got as far as choosing cores and memory.
    pub allocation: Option<&'a Allocation>,
}

/// Each check passes where limits are not enforced, and looks at the job in `job.partition`.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub config: &'a Config,
    pub accounting: &'a Accounting,
    pub jobs: &'a JobTable,
}

impl Limits<'_> {
    /// For a measured job that stands for `count` new ones. Gives the time limit that a job without
    /// one takes from its limits, if any does.
    pub fn at_submission(self, job: &Job, count: u32, trace: &mut Trace) -> Result<Option<TimeLimit>, Breach> { todo!() }

    /// For a measured job as an update would leave it.
    pub fn at_update(self, job: &Job, trace: &mut Trace) -> Result<(), Breach> { todo!() }

    pub fn before_selection(self, job: &Job, trace: &mut Trace) -> Result<(), Breach> { todo!() }

    pub fn after_selection(self, job: &Job, selection: Selection, trace: &mut Trace) -> Result<(), Breach> { todo!() }

    /// The most nodes that the job may have, or a breach if that is fewer than `min_nodes`.
    pub fn max_nodes(self, job: &Job, min_nodes: u32, trace: &mut Trace) -> Result<Option<u32>, Breach> { todo!() }

    /// The nodes that already count against the job's node limits, which selection prefers.
    pub fn counted_nodes(self, job: &Job) -> Option<NodeSet> { todo!() }

    /// `MinPrioThreshold`.
    pub fn min_priority_to_reserve(self, job: &Job) -> Option<u32> { todo!() }

    /// `None` unless the job's QOS enforces a `UsageThreshold`. Slurm's reason is `QOSUsageThreshold`.
    pub fn usage_threshold(self, job: &Job) -> Option<Result<(), LimitObstacle>> { todo!() }

    /// Whether a running job has used up a limit on minutes, and must end as `TIMEOUT`.
    pub fn is_spent(self, job: &Job, now: Instant) -> bool { todo!() }

    /// Whether `is_spent` can ever be true, so that the periodic checks must run.
    pub fn can_end_jobs(self) -> bool { todo!() }
}

/// Counts a pending job as if it ran. For the parts of a heterogeneous job, on a clone.
pub fn assume_started(accounting: &mut Accounting, config: &Config, job: &Job, selection: Selection, now: Instant) { todo!() }

/// Starts the age of each of these jobs, unless it runs already or a limit forbids it.
pub fn accrue(accounting: &Accounting, config: &Config, jobs: &mut JobTable, ids: &[JobId], now: Instant) { todo!() }

/// Resets the age of a job that is held, or made to wait for a time or for another job.
pub fn stop_accruing(config: &Config, job: &mut Job) { todo!() }
