//! What is wrong with a request, or keeps a job from being considered.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::config::{Megabytes, MemoryRequest};
use crate::model::ids::{JobId, PartitionId};
use crate::model::job::Dependency;
use crate::model::option::JobOption;
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::model::site_script::ScriptRun;
use crate::model::time::{Duration, Instant, TimeLimit};

#[derive(Clone, Debug, PartialEq)]
pub enum LifeObstacle {
    Request(RequestFault),
    Partition(PartitionId, PartitionFault),
    /// Its priority is zero, or its reason is one that only an update clears.
    Held(Reason),
    /// It was requeued, and has not let go of its nodes yet.
    Completing,
    /// The terms that are still open, each with the jobs that it waits for.
    Dependency {
        open: Vec<(Dependency, Vec<JobId>)>,
        any: bool,
    },
    DependencyFailed(Vec<Dependency>),
    ArrayThrottle {
        array: JobId,
        limit: u32,
    },
    BeginTime(Instant),
    /// A requeued job sits out a delay.
    RequeueDelay(Instant),
    Deadline {
        deadline: Instant,
        earliest: Instant,
        needs: Duration,
    },
}

impl LifeObstacle {
    pub fn waiting_can_help(&self) -> bool {
        match self {
            Self::Partition(_, PartitionFault::MaxTime { can_shorten, .. }) => *can_shorten,
            Self::Request(_)
            | Self::Partition(..)
            | Self::Held(_)
            | Self::DependencyFailed(_)
            | Self::Deadline { .. } => false,
            Self::Completing
            | Self::Dependency { .. }
            | Self::ArrayThrottle { .. }
            | Self::BeginTime(_)
            | Self::RequeueDelay(_) => true,
        }
    }
}

/// What makes a submission unacceptable wherever it would run.
#[derive(Clone, Debug, PartialEq)]
pub enum RequestFault {
    /// `sbatch` itself printed this.
    Client(String),
    /// The site's `job_submit.lua` refused it.
    SiteScript(Rc<ScriptRun>),
    NegativeNice(i32),
    /// `--reboot`, from someone who is no administrator.
    Reboot,
    UnknownNodes {
        option: JobOption,
        names: String,
    },
    RequiredAndExcluded(NodeSet),
    NodeRange {
        min: u32,
        max: u32,
    },
    NoNodes,
    /// `--signal=R` under `PreemptMode=OFF`.
    SignalNeedsPreemption,
    /// `--requeue=expedite` without `enable_expedited_requeue`.
    ExpeditingDisabled,
    /// `--resv-ports` without `--stepmgr` or `enable_stepmgr`.
    PortsNeedStepManager,
    /// `--clusters` without an accounting database.
    ClustersNeedDatabase,
    FewerTasksThanNodes {
        tasks: u32,
        nodes: u32,
    },
    UnknownPartition(String),
    NoDefaultPartition,
    TimeMinOverLimit {
        min: TimeLimit,
        limit: TimeLimit,
    },
    /// The option's text is not in a form that Slurm reads.
    Unreadable {
        option: JobOption,
    },
    /// One is unknown, or asked for more often than the cluster has it.
    Licences(String),
    ArrayIndex {
        index: u32,
        tasks: u32,
        size: u32,
    },
    ArrayTasks {
        tasks: u32,
        limit: u32,
    },
    UnknownDependency(JobId),
    /// It needs to know how this job ended.
    ForgottenDependency(JobId),
    CircularDependency,
    HetWithoutBackfill,
    HetArray,
    /// Asked for by the part at this offset.
    HetLicences(usize),
    TooManyJobs {
        limit: u32,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum PartitionFault {
    /// Drained or inactive, and so is every alternate.
    TakesNoJobs,
    /// Down or inactive.
    StartsNoJobs,
    NeedsReservation,
    RootOnly,
    NoRoot,
    /// Its `AllocNodes` lacks the host on which the job was submitted.
    SubmitHost,
    Cpus {
        asked: u32,
        total: u64,
    },
    /// Its nodes have enough CPUs, but `MaxCPUsPerNode` keeps some back.
    CappedCpus {
        asked: u32,
        per_node: u32,
        nodes: u32,
    },
    Nodes {
        asked: u32,
        total: u32,
    },
    NodesOutside(NodeSet),
    MinNodes {
        asked: u32,
        min: u32,
    },
    /// `implied` where the task count stands in for a node count.
    MaxNodes {
        asked: u32,
        max: u32,
        implied: bool,
    },
    MaxTime {
        asked: TimeLimit,
        max: TimeLimit,
        /// Its `--time-min` is within `max`, so backfill may still start it.
        can_shorten: bool,
    },
    TimeRequired,
    /// The user's association differs between this and another of the job's partitions.
    OtherAssociation,
    /// `asked` is for one node.
    MaxMemory {
        asked: Megabytes,
        limit: MemoryRequest,
    },
}

impl From<RequestFault> for LifeObstacle {
    fn from(fault: RequestFault) -> Self {
        Self::Request(fault)
    }
}
