//! A job, and the table of all jobs.

mod dependency;
mod epilogs;
mod history;
mod index;
mod pages;
mod phase;
mod priority;
mod purge;
mod reason;
mod spec;
mod state;
mod table;

use alloc::collections::BTreeSet;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

pub use dependency::*;
pub use epilogs::*;
pub use history::*;
pub use index::*;
pub use pages::Revision;
pub use phase::*;
pub use priority::*;
pub use purge::*;
pub use reason::*;
pub use spec::*;
pub use state::*;
pub use table::*;

use super::allocation::Allocation;
use super::config::Config;
use super::ids::{JobId, JobLabel, PartitionId, QosId, ReservationId, UserId};
use super::request::JobRequest;
use super::sets::NodeSet;
use super::time::{Duration, Instant, TimeLimit};

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub id: JobId,
    /// Its place in the controller's list of jobs, which breaks ties. The table sets it.
    pub rank: u32,
    pub user: UserId,
    pub array: Option<ArrayPart>,
    pub het: Option<HetPart>,
    pub spec: JobSpec,
    /// As adjusted to the memory limits of the partition that it was last checked against.
    pub request: Rc<JobRequest>,
    pub licences: JobLicences,

    /// The one it runs in, or was last tried in. So too for `qos` and `reservation`.
    pub partition: PartitionId,
    pub qos: Option<QosId>,
    pub reservation: Option<ReservationId>,
    /// `reservation` is a magnetic one that drew it in, and that it never asked for.
    pub reservation_magnetic: bool,

    /// It goes from one to another only through [`JobTable::change_phase`].
    pub phase: JobPhase,
    /// It was ended or requeued, and has not let go of its nodes yet.
    pub completing: bool,
    pub reason: JobReason,
    pub priority: JobPriority,
    pub times: JobTimes,
    pub estimate: SizeEstimate,
    pub preemption: JobPreemption,
    pub history: JobHistory,
    pub imported: ImportedJob,
}

/// The index that Slurm shows for the rest of an array once each of its tasks has been cancelled.
pub const NO_TASK: u32 = u32::MAX - 1;

/// Which tasks of an array a job record stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayPart {
    pub id: JobId,
    pub tasks: ArrayTasks,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArrayTasks {
    One(u32),
    /// Those that have no record of their own yet. Their record keeps the array's id.
    Rest(Rc<BTreeSet<u32>>),
}

/// The parts of a heterogeneous job have consecutive ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HetPart {
    pub leader: JobId,
    pub offset: u32,
    pub count: u32,
}

impl Job {
    /// It holds its nodes, and waits for some of them to boot.
    pub fn is_configuring(&self) -> bool {
        matches!(&self.phase, JobPhase::Running(run) | JobPhase::Suspended(run) if run.configuring)
    }

    #[inline]
    pub fn state(&self) -> JobState {
        self.phase.state()
    }

    #[inline]
    pub fn is_pending(&self) -> bool {
        self.phase.pending().is_some()
    }

    /// Kept after its end, until it is requeued.
    #[inline]
    pub fn allocation(&self) -> Option<&Rc<Allocation>> {
        Some(&self.phase.run()?.allocation)
    }

    pub fn suspension(&self) -> Suspension {
        self.phase
            .run()
            .map(|run| run.suspension)
            .unwrap_or_default()
    }

    #[inline]
    pub fn planned_nodes(&self) -> Option<&NodeSet> {
        self.phase.planned_nodes()
    }

    pub fn has_reservation_hold(&self) -> bool {
        self.phase
            .pending()
            .is_some_and(|pending| pending.reservation_hold)
    }

    pub fn has_requeue_hold(&self) -> bool {
        let pending = self.phase.pending();
        pending.is_some_and(|pending| pending.requeue_hold) && self.priority.value == 0
    }

    #[inline]
    pub fn is_preempting(&self) -> bool {
        self.phase
            .pending()
            .is_some_and(|pending| pending.preempting)
    }

    pub fn cancelled_by(&self) -> Option<UserId> {
        match &self.phase {
            JobPhase::Ended(ended) => ended.cancelled_by,
            _ => None,
        }
    }

    /// Changes what only a pending job has, and leaves any other job as it is.
    pub fn while_pending(&mut self, change: impl FnOnce(&mut PendingJob)) {
        if let JobPhase::Pending(pending) = &mut self.phase {
            change(pending);
        }
    }

    /// As `squeue` prints it.
    pub fn reason_text(&self) -> String {
        match self.reason.detail() {
            Some(detail) => detail.to_string(),
            None => self.reason.to_string(),
        }
    }

    /// As `squeue` prints it.
    pub fn state_text(&self) -> String {
        if self.has_reservation_hold() {
            "RESV_DEL_HOLD".into()
        } else if self.completing {
            "COMPLETING".into()
        } else if self.has_requeue_hold() {
            "REQUEUE_HOLD".into()
        } else if self.is_configuring() {
            "CONFIGURING".into()
        } else {
            self.state().to_string()
        }
    }

    /// `StartTime` as Slurm shows it: never in the past for a pending job, and its begin time
    /// while nothing better is known.
    pub fn shown_start(&self, now: Instant) -> Option<Instant> {
        if !self.is_pending() {
            return self.times.start;
        }
        self.times
            .start
            .map(|start| start.max(now))
            .or(self.times.eligible.filter(|begin| *begin > now))
    }

    /// `EndTime` as Slurm shows it.
    pub fn shown_end(&self, now: Instant) -> Option<Instant> {
        if !self.is_pending() {
            return self
                .times
                .end
                .filter(|end| *end <= now || self.spec.time_limit != Some(TimeLimit::Unlimited));
        }
        Some(self.shown_start(now)? + self.spec.time_limit?.finite()?)
    }

    /// The one it runs or ran in; while it waits, all that it may run in.
    pub fn partition_names(&self, config: &Config) -> String {
        let ids = if self.is_pending() {
            &self.spec.partitions[..]
        } else {
            &[self.partition]
        };
        let names: Vec<&str> = ids.iter().map(|id| &*config.partition(*id).name).collect();
        names.join(",")
    }

    /// Suspended time doesn't count.
    pub fn run_time(&self, now: Instant) -> Duration {
        let since = self
            .suspension()
            .changed
            .or(self.times.start)
            .unwrap_or(now);
        let until = match self.state() {
            JobState::Pending => return Duration::ZERO,
            JobState::Suspended => since,
            JobState::Running => now,
            _ => self.times.end.unwrap_or(now),
        };
        self.suspension().run_before + (until - since).max(Duration::ZERO)
    }

    pub fn array_task(&self) -> Option<u32> {
        match self.array.as_ref()?.tasks {
            ArrayTasks::One(task) => Some(task),
            ArrayTasks::Rest(_) => None,
        }
    }

    /// The tasks that this record stands for together, if it is the rest of an array.
    pub fn array_rest(&self) -> Option<&BTreeSet<u32>> {
        match &self.array.as_ref()?.tasks {
            ArrayTasks::One(_) => None,
            ArrayTasks::Rest(tasks) => Some(tasks),
        }
    }

    /// How many jobs this record counts as.
    pub fn weight(&self) -> u32 {
        self.array_rest().map_or(1, |tasks| tasks.len() as u32)
    }

    /// The rest of an array goes by its first task, which is the next to start.
    pub fn label(&self) -> JobLabel {
        let is_part = self.array.is_some() || self.het.is_some();
        let first = is_part.then(|| self.labels().next()).flatten();
        first.unwrap_or(JobLabel::Plain(self.id))
    }

    /// One label, or one for each task of the rest of an array.
    pub fn labels(&self) -> impl Iterator<Item = JobLabel> + '_ {
        let array = self.array.as_ref().map_or(self.id, |array| array.id);
        let single = match (&self.array, self.het) {
            (Some(_), _) => self
                .array_task()
                .map(|task| JobLabel::ArrayTask(array, task)),
            (None, Some(het)) => Some(JobLabel::HetPart(het.leader, het.offset)),
            (None, None) => Some(JobLabel::Plain(self.id)),
        };
        let rest = self.array_rest().into_iter().flatten();
        single
            .into_iter()
            .chain(rest.map(move |task| JobLabel::ArrayTask(array, *task)))
    }

    /// All parts of its heterogeneous job, or just itself.
    pub fn parts(&self) -> impl Iterator<Item = JobId> + Clone + use<> {
        let (first, count) = self.het.map_or((self.id, 1), |het| (het.leader, het.count));
        (0..count).map(move |offset| JobId(first.0.saturating_add(offset)))
    }

    /// It is a part of a heterogeneous job other than the first.
    pub fn is_follower(&self) -> bool {
        self.het.is_some_and(|het| het.offset > 0)
    }
}
