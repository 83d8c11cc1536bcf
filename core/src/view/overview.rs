//! The whole queue at a glance.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{Certainty, JobName};

/// The waiting jobs by cause, what holds up the most, and what stands idle.
///
/// The tasks of an array that share a row in `squeue` count as one job, which goes by its first task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// Such as "83 jobs wait, and 310 run."
    pub summary: String,
    pub waiting: u32,
    /// The largest first, and a hundred at most. Each waiting job is in one.
    pub groups: Vec<CauseGroup>,
    /// Those that hold up the most come first.
    pub holdups: Vec<Holdup>,
    /// The stranded lots, then the others, each with the largest first.
    pub idle: Vec<IdleLot>,
    /// The commands whose output would settle what is not known.
    pub next: Vec<String>,
}

/// Jobs that wait for one cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CauseGroup {
    /// Such as "41 jobs wait for GPUs in gpu".
    pub cause: String,
    pub kind: CauseKind,
    pub certainty: Certainty,
    /// Waiting will not help.
    pub never: bool,
    pub jobs: Vec<JobName>,
    /// How many they are with each task of an array counted.
    pub tasks: u32,
    /// A hostlist of the nodes on which they lack something. May be empty.
    pub nodes: String,
    /// One of the jobs, and what stands in its way.
    pub example: JobName,
    pub summary: String,
}

/// What a group of jobs waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    /// Only the next pass.
    Pass,
    Cpus,
    Memory,
    /// GPUs, or another generic resource.
    Gres,
    /// Whole nodes, or enough of the right ones.
    Nodes,
    /// Nodes that are down or drained.
    OutOfService,
    /// The jobs ahead.
    Queue,
    /// A pass that gets as far as them.
    Depth,
    Preemption,
    Limit,
    Licences,
    Reservation,
    Dependency,
    ArrayThrottle,
    BeginTime,
    Held,
    /// The partition's state or limits.
    Partition,
    /// An account, QOS or group that is not let in.
    Access,
    Other,
}

/// A job, a limit or some nodes that hold jobs up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holdup {
    pub kind: HoldupKind,
    /// The job's id, the limit's name or a hostlist.
    pub name: String,
    pub sentence: String,
    pub certainty: Certainty,
    /// Those that it holds up.
    pub jobs: Vec<JobName>,
    /// A hostlist of the nodes that it has or is. May be empty.
    pub nodes: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldupKind {
    Job,
    Limit,
    Nodes,
}

/// CPUs or GPUs that stand idle for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IdleLot {
    /// Such as "751 CPUs stand idle for lack of memory".
    pub cause: String,
    pub kind: IdleKind,
    pub certainty: Certainty,
    /// Jobs wait for these nodes, and none of them can use what is left there.
    pub stranded: bool,
    /// `CPUs` or `GPUs`.
    pub unit: String,
    pub count: u64,
    /// A hostlist.
    pub nodes: String,
    /// The waiting jobs that this reason keeps from them.
    pub jobs: Vec<JobName>,
}

/// Why CPUs or GPUs stand idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IdleKind {
    /// The node lacks memory to go with them.
    Memory,
    /// It has too few free CPUs for any waiting job.
    Cpus,
    /// The waiting jobs need GPUs, or the like, of which it has too few free.
    Gres,
    /// A job has or wants the whole node.
    Sharing,
    /// The waiting jobs ask for other nodes.
    Unsuitable,
    Reserved,
    OutOfService,
    /// The jobs that could use them are behind others, or lack further nodes.
    Queue,
    /// The jobs for these nodes wait for something else, such as a limit.
    HeldBack,
    /// No job waits for them.
    NoDemand,
    /// The node is in no partition that starts jobs.
    NoPartition,
    /// Jobs wait, and what they ask for is not shown.
    NotShown,
}
