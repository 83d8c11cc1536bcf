//! What a node's GPUs and other generic resources lack, and what is wrong with a request for them.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;

use crate::model::config::Megabytes;
use crate::model::gres::{GPU, GresKind};

#[derive(Clone, Debug, PartialEq)]
pub enum GresObstacle {
    Refused(GresRefusal),
    /// The node has too few, or too few free.
    Count(Shortage),
    /// There would be enough, but a GPU is either given whole or shared out, never both.
    Rival(Shortage),
    /// There are enough shares, but not on one GPU.
    OneDevice(Shortage),
    /// Another GPU of the node is already shared out, and only one may be.
    OneSharing(Shortage),
    /// No socket has as many as the job wants on each.
    PerSocket(Shortage),
    /// Binding is enforced, and too few are on sockets that have enough free cores.
    Binding(Shortage),
    /// Enough are free, but the free CPUs or memory go with only some of them.
    Unsupported(Shortage),
    /// Counts the CPUs that must come with the GRES.
    Cpus(Shortage),
    /// Binding is enforced. Counts the CPUs on the sockets of the devices that the job would get.
    NearCpus(Shortage),
    /// The GRES and the cores near it can't carry the tasks that the node would have to run.
    Tasks {
        kind: GresKind,
        tasks: u64,
    },
    Memory {
        kind: GresKind,
        asked: Megabytes,
        free: Megabytes,
        total: Megabytes,
    },
    /// A rebuild charged a running job for a GRES that is never consumed, and nothing refunds it.
    StaleCounter {
        kind: GresKind,
    },
    /// The nodes were chosen, but their devices don't match the chosen cores and tasks.
    Unassigned {
        kind: GresKind,
        asked: u64,
        found: u64,
    },
}

impl GresObstacle {
    pub(super) fn is_of_same_check(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Count(one) | Self::Rival(one), Self::Count(other) | Self::Rival(other))
            | (Self::OneDevice(one), Self::OneDevice(other))
            | (Self::OneSharing(one), Self::OneSharing(other))
            | (Self::PerSocket(one), Self::PerSocket(other))
            | (Self::Binding(one), Self::Binding(other))
            | (Self::Unsupported(one), Self::Unsupported(other)) => {
                (&one.kind, one.asked) == (&other.kind, other.asked)
            }
            (Self::Cpus(one), Self::Cpus(other)) | (Self::NearCpus(one), Self::NearCpus(other)) => {
                one.kind == other.kind
            }
            (Self::Tasks { kind: one, .. }, Self::Tasks { kind, .. })
            | (Self::Memory { kind: one, .. }, Self::Memory { kind, .. }) => one == kind,
            _ => self == other,
        }
    }

    pub fn waiting_can_help(&self) -> bool {
        match self {
            Self::Refused(_) | Self::StaleCounter { .. } => false,
            Self::Count(shortage)
            | Self::Rival(shortage)
            | Self::OneDevice(shortage)
            | Self::OneSharing(shortage)
            | Self::PerSocket(shortage)
            | Self::Binding(shortage)
            | Self::Unsupported(shortage)
            | Self::Cpus(shortage)
            | Self::NearCpus(shortage) => shortage.waiting_can_help(),
            Self::Memory { asked, total, .. } => asked <= total,
            Self::Tasks { .. } | Self::Unassigned { .. } => true,
        }
    }
}

/// `free` and `total` count what would satisfy the condition, now and on an idle node.
#[derive(Clone, Debug, PartialEq)]
pub struct Shortage {
    pub kind: GresKind,
    pub asked: u64,
    pub free: u64,
    pub total: u64,
}

impl Shortage {
    pub fn waiting_can_help(&self) -> bool {
        self.asked <= self.total
    }
}

/// Why `sbatch` or the controller turns down a job's GRES options.
#[derive(Clone, Debug, PartialEq)]
pub enum GresRefusal {
    Malformed(String),
    /// The name is not in `GresTypes`.
    Unknown(String),
    /// `select/linear` takes only counts per node.
    Unsupported,
    WithAndWithoutType(Rc<str>),
    GpusAndShares,
    /// `one-task-per-sharing` without `MULTIPLE_SHARING_GRES_PJ`.
    OneDevicePerJob,
    /// The first quantity was given without the second.
    Needs(Rc<str>, Quantity, Quantity),
    /// Both were given.
    CpusTwice,
    Conflict(Conflict),
}

/// Two numbers of one request that don't stand in the relation that Slurm demands.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    pub name: Rc<str>,
    pub left: (Quantity, u64),
    pub relation: Relation,
    pub right: (Quantity, u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    AtMost,
    Divides,
    /// The GRES options work out to the left number, but the job states the right one.
    Equals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    PerJob,
    PerNode,
    PerSocket,
    PerTask,
    Nodes,
    SocketsPerNode,
    Tasks,
    TasksPerNode,
    TasksPerSocket,
    TasksPerGpu,
    CpusPerTask,
    CpusPerGpu,
    MemoryPerGpu,
}

impl GresRefusal {
    /// Slurm's words for the error.
    pub fn message(&self) -> &'static str {
        match self {
            Self::Malformed(_) => "Invalid Trackable RESource (TRES) specification",
            Self::Unsupported => {
                "Requested GRES option unsupported by configured SelectType plugin"
            }
            Self::WithAndWithoutType(_) => {
                "Invalid GRES specification (with and without type identification)"
            }
            _ => "Invalid generic resource (gres) specification",
        }
    }

    /// What `sbatch` prints before that, for the mistakes that users make most.
    pub fn complaint(&self) -> Option<String> {
        const FAILED: &str = "Failed to validate job spec";
        Some(match self {
            Self::CpusTwice => "--cpus-per-gpu is mutually exclusive with --cpus-per-task".into(),
            Self::Needs(name, Quantity::PerSocket, _) => {
                format!("--{name}s-per-socket option requires --sockets-per-node specification")
            }
            Self::Needs(name, Quantity::PerTask, _) if &**name == GPU => format!(
                "{FAILED}. --gpus-per-task or --tres-per-task used without either --gpus or \
                 -n/--ntasks is not allowed."
            ),
            Self::Needs(_, Quantity::PerTask, _) => {
                format!("{FAILED}. --tres-per-task used without -n/--ntasks is not allowed.")
            }
            Self::Conflict(Conflict {
                name,
                left: (Quantity::Nodes, _),
                relation: Relation::AtMost,
                ..
            }) => format!("{FAILED}, --{name}s < -N"),
            _ => return None,
        })
    }
}
