//! A job, and the table of all jobs.

mod dependency;
mod factors;
mod table;

use alloc::collections::BTreeSet;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

pub use dependency::*;
pub use factors::*;
pub use table::*;

use super::allocation::Allocation;
use super::command::{JobBody, JobOptions};
use super::config::Config;
use super::ids::{AssociationId, JobId, JobLabel, PartitionId, QosId, ReservationId, UserId};
use super::reason::Reason;
use super::request::{JobRequest, StatedSize};
use super::sets::NodeSet;
use super::span::Span;
use super::time::{Duration, Instant, TimeLimit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JobState {
    #[default]
    Pending,
    Running,
    Suspended,
    Completed,
    Cancelled,
    Failed,
    Timeout,
    NodeFail,
    Preempted,
    Deadline,
}

impl JobState {
    /// From what Slurm prints. States that are not modelled count as the nearest one.
    pub fn named(name: &str) -> Self {
        match name {
            "RUNNING" | "CONFIGURING" | "RESIZING" | "SIGNALING" | "STAGE_OUT" => Self::Running,
            "SUSPENDED" | "STOPPED" => Self::Suspended,
            "COMPLETED" | "COMPLETING" => Self::Completed,
            "CANCELLED" | "REVOKED" => Self::Cancelled,
            "FAILED" | "OUT_OF_MEMORY" | "BOOT_FAIL" => Self::Failed,
            "TIMEOUT" => Self::Timeout,
            "NODE_FAIL" => Self::NodeFail,
            "PREEMPTED" => Self::Preempted,
            "DEADLINE" => Self::Deadline,
            _ => Self::Pending,
        }
    }

    pub const fn holds_nodes(self) -> bool {
        matches!(self, Self::Running | Self::Suspended)
    }

    pub const fn is_finished(self) -> bool {
        !matches!(self, Self::Pending | Self::Running | Self::Suspended)
    }
}

impl fmt::Display for JobState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pending => "PENDING",
            Self::Running => "RUNNING",
            Self::Suspended => "SUSPENDED",
            Self::Completed => "COMPLETED",
            Self::Cancelled => "CANCELLED",
            Self::Failed => "FAILED",
            Self::Timeout => "TIMEOUT",
            Self::NodeFail => "NODE_FAIL",
            Self::Preempted => "PREEMPTED",
            Self::Deadline => "DEADLINE",
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub id: JobId,
    /// Its place in the controller's list of jobs, which breaks ties. The table sets it.
    pub rank: u32,
    pub name: Rc<str>,
    pub user: UserId,
    /// Its `sbatch` line.
    pub span: Span,
    /// As typed and as updated since, with the place of each option.
    pub options: Rc<JobOptions>,
    /// As adjusted to the memory limits of the partition that it was last checked against.
    pub request: Rc<JobRequest>,
    pub stated: StatedSize,
    pub body: JobBody,
    pub array: Option<ArrayPart>,
    pub het: Option<HetPart>,
    pub dependencies: Dependencies,
    /// Those it may run in, highest tier first.
    pub partitions: Vec<PartitionId>,
    /// The one it runs in, or was last tried in.
    pub partition: PartitionId,
    pub account: Option<Rc<str>>,
    pub association: Option<AssociationId>,
    /// The one it runs under, or was last tried under.
    pub qos: Option<QosId>,
    /// Empty unless it named several.
    pub qos_choices: Vec<QosId>,
    /// The one it runs in, or was last tried in.
    pub reservation: Option<ReservationId>,
    /// Empty unless it named several.
    pub reservation_choices: Vec<ReservationId>,
    /// `reservation` is a magnetic one that drew it in, and that it never asked for.
    pub reservation_magnetic: bool,
    /// Indexes into the configured licences, with counts.
    pub licences: Vec<(usize, u32)>,
    /// One of `licences` is enough.
    pub any_licence: bool,
    /// Which one it got when it last started, if one was enough.
    pub chosen_licence: Option<usize>,

    pub state: JobState,
    /// The table's edition in which it was vetted. The table sets it.
    pub vetted_in: Option<u64>,
    /// It was ended during the present pass, and has not let go of its nodes yet.
    pub completing: bool,
    /// An import made it up, for what its nodes reported busy beyond the listed jobs.
    pub stand_in: bool,
    /// `CONFIGURING` or `COMPLETING`, with the moment at which Slurm said so. Here neither takes time.
    pub transition: Option<(&'static str, Instant)>,
    pub reason: Reason,
    /// What Slurm prints in place of `reason`, if anything.
    pub reason_detail: Option<Rc<str>>,
    /// Zero holds the job.
    pub priority: u32,
    /// One for each of `partitions`, where they differ.
    pub partition_priorities: Vec<u32>,
    /// Set by hand or by a hold, so that priority rounds leave it alone.
    pub priority_fixed: bool,
    pub nice: i32,
    pub site_factor: i32,
    /// As of the last time that its priority was worked out.
    pub factors: Factors,
    /// What it asks of each resource that accounting tracks.
    pub requested_tres: Rc<[u64]>,
    /// What it last held, if it was requeued after its end. Its priority goes by that instead.
    pub former_tres: Option<Rc<[u64]>>,
    /// `None` until a partition or a limit supplies it.
    pub time_limit: Option<TimeLimit>,
    pub time_limit_set_by: SetBy,
    pub time_min: Option<Duration>,
    pub deadline: Option<Instant>,
    pub waived: Waivers,
    pub may_requeue: bool,
    pub restarts: u32,
    /// Its reservation was deleted while it waited, which shows in its state until it starts.
    pub reservation_hold: bool,
    pub exit_code: u32,
    pub cancelled_by: Option<UserId>,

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
    pub suspension: Suspension,

    /// The nodes and CPUs that it was last selected, even in a test; zero before that.
    pub node_estimate: u32,
    pub cpu_estimate: u32,
    pub planned_nodes: Option<NodeSet>,
    /// Kept after its end, until it is requeued.
    pub allocation: Option<Rc<Allocation>>,
    /// When it last had others preempted for it.
    pub preempting_since: Option<Instant>,
    /// It had others preempted for it in the present pass.
    pub preempting: bool,
    /// When it was chosen as a victim.
    pub preempted_at: Option<Instant>,
    /// It is a victim in its grace time, so that any exit counts as preemption.
    pub in_grace: bool,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SetBy {
    #[default]
    User,
    /// A partition or an accounting limit filled it in, and will again after a requeue.
    Policy,
    Admin,
}

/// What an administrator set, and accounting limits therefore no longer check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Waivers {
    pub cpus: bool,
    pub nodes: bool,
    pub memory: bool,
    pub qos: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Suspension {
    /// When it was last suspended or resumed.
    pub changed: Option<Instant>,
    /// How long it had run by its last suspension.
    pub run_before: Duration,
    /// How long it has spent in suspensions that are over.
    pub total: Duration,
}

impl Job {
    /// Slurm's word for it, if the scenario begins now with the job between two states.
    pub fn transition_at(&self, now: Instant) -> Option<&'static str> {
        let (word, moment) = self.transition?;
        (moment == now && self.state == JobState::named(word)).then_some(word)
    }

    pub fn is_pending(&self) -> bool {
        self.state == JobState::Pending
    }

    pub fn set_reason(&mut self, reason: Reason) {
        self.reason = reason;
        self.reason_detail = None;
    }

    /// As `squeue` prints it.
    pub fn reason_text(&self) -> String {
        match &self.reason_detail {
            Some(detail) => detail.to_string(),
            None => self.reason.to_string(),
        }
    }

    /// As `squeue` prints it.
    pub fn state_text(&self) -> String {
        if self.reservation_hold && self.is_pending() {
            "RESV_DEL_HOLD".into()
        } else {
            self.state.to_string()
        }
    }

    /// `StartTime` as Slurm shows it: never in the past for a pending job, and its begin time
    /// while nothing better is known.
    pub fn shown_start(&self, now: Instant) -> Option<Instant> {
        if !self.is_pending() {
            return self.start;
        }
        self.start
            .map(|start| start.max(now))
            .or(self.eligible.filter(|begin| *begin > now))
    }

    /// `EndTime` as Slurm shows it.
    pub fn shown_end(&self, now: Instant) -> Option<Instant> {
        if !self.is_pending() {
            return self
                .end
                .filter(|end| *end <= now || self.time_limit != Some(TimeLimit::Unlimited));
        }
        Some(self.shown_start(now)? + self.time_limit?.finite()?)
    }

    /// The one it runs or ran in; while it waits, all that it may run in.
    pub fn partition_names(&self, config: &Config) -> String {
        let ids = if self.is_pending() {
            &self.partitions[..]
        } else {
            &[self.partition]
        };
        let names: Vec<&str> = ids.iter().map(|id| &*config.partition(*id).name).collect();
        names.join(",")
    }

    /// Suspended time doesn't count.
    pub fn run_time(&self, now: Instant) -> Duration {
        let since = self.suspension.changed.or(self.start).unwrap_or(now);
        let until = match self.state {
            JobState::Pending => return Duration::ZERO,
            JobState::Suspended => since,
            JobState::Running => now,
            _ => self.end.unwrap_or(now),
        };
        self.suspension.run_before + (until - since).max(Duration::ZERO)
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
