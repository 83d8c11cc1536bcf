//! What a node lacks for a job.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem::discriminant;

use crate::model::allocation::Allocation;
use crate::model::config::Megabytes;
use crate::model::ids::{JobId, NodeId};
use crate::model::sets::NodeSet;
use crate::model::time::Instant;

#[derive(Clone, Debug, PartialEq)]
pub enum PlacementObstacle {
    /// `--constraint` or `--prefer` cannot be read.
    BadConstraint {
        text: String,
        flaw: ConstraintFlaw,
    },

    // What a node's line in the configuration rules out.
    OutsidePartition,
    Excluded,
    /// The node has a feature that the job asks for, but not as an active one.
    InactiveFeature {
        feature: String,
    },
    Features {
        constraint: String,
    },
    TooSmall {
        what: Hardware,
        asked: u64,
        total: u64,
    },

    /// With `nextstate=RESUME`, in older releases.
    DueToReboot,
    // What other jobs do to a node as a whole.
    /// `is_endless` if an epilog there never ends.
    Completing {
        is_endless: bool,
    },
    Occupied {
        clash: Clash,
        jobs: Vec<JobId>,
    },

    // What is left of a node. `total` leaves out what is kept for the system.
    Memory {
        asked: Megabytes,
        free: Megabytes,
        total: Megabytes,
        jobs: Vec<JobId>,
    },
    /// `total` is what this job could use of the idle node.
    Cpus {
        asked: u32,
        free: u32,
        total: u32,
        jobs: Vec<JobId>,
    },
    /// The same where it would have enough with the cores that are `restricted` to jobs with GPUs.
    RestrictedCores {
        asked: u32,
        free: u32,
        total: u32,
        restricted: u32,
        jobs: Vec<JobId>,
    },
    /// Too few sockets have `cores` free cores.
    Sockets {
        asked: u32,
        cores: u32,
        free: u32,
        total: u32,
        jobs: Vec<JobId>,
    },
    /// The socket of a device that the job needs has no core for it.
    DeviceSocket {
        socket: u32,
        jobs: Vec<JobId>,
    },
    /// Under `select/linear`, every core must be near the job's devices.
    FarCores {
        near: u32,
        total: u32,
    },
    /// `MaxCPUsPerNode`, of which the partition's jobs use `used`.
    PartitionCpus {
        asked: u32,
        used: u32,
        limit: u32,
        jobs: Vec<JobId>,
    },

    // What stops the job on all nodes together.
    TooFewNodes {
        asked: u32,
        fitting: u32,
    },
    /// Nodes of `--nodelist` that the job cannot have.
    RequiredNodes {
        nodes: NodeSet,
    },
    /// `--nodelist` and the feature counts come to more nodes than the job may have.
    TooManyRequired {
        required: u32,
        most: u32,
    },
    /// The choice came to more nodes than the job may have, which older releases refuse.
    SurplusNodes {
        chosen: u32,
        most: u32,
    },
    /// Too few nodes were found for one `feature*count`.
    FeatureCount {
        feature: String,
        asked: u32,
    },
    /// The chosen nodes take fewer tasks than the job has.
    Tasks {
        asked: u32,
        placed: u32,
    },
    /// Under `select/linear`, the usable nodes don't add up to the job's CPUs.
    WholeNodeCpus {
        asked: u32,
        offered: u32,
        contiguous: bool,
    },
    /// With its CPUs rounded up to whole cores, the job needs more memory than a chosen node has.
    RoundedMemory {
        node: NodeId,
        asked: Megabytes,
        free: Megabytes,
    },
    /// The sockets that `--ntasks-per-socket` leaves have too few cores for the node's tasks.
    CoresRunOut {
        node: NodeId,
        cpus: u32,
    },
}

impl PlacementObstacle {
    pub(super) fn is_of_same_check(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Features { constraint: one }, Self::Features { constraint }) => {
                one == constraint
            }
            (Self::InactiveFeature { feature: one }, Self::InactiveFeature { feature }) => {
                one == feature
            }
            (Self::Occupied { clash: one, .. }, Self::Occupied { clash, .. }) => one == clash,
            (
                Self::TooSmall {
                    what: one,
                    asked: size,
                    ..
                },
                Self::TooSmall { what, asked, .. },
            ) => (one, size) == (what, asked),
            (
                Self::Sockets {
                    asked: one,
                    cores: each,
                    ..
                },
                Self::Sockets { asked, cores, .. },
            ) => (one, each) == (asked, cores),
            _ => discriminant(self) == discriminant(other),
        }
    }

    pub fn waiting_can_help(&self) -> bool {
        match self {
            Self::BadConstraint { .. }
            | Self::OutsidePartition
            | Self::Excluded
            | Self::InactiveFeature { .. }
            | Self::Features { .. }
            | Self::TooSmall { .. }
            | Self::TooManyRequired { .. } => false,
            Self::Memory { asked, total, .. } => asked <= total,
            Self::Cpus { asked, total, .. } | Self::RestrictedCores { asked, total, .. } => {
                asked <= total
            }
            Self::PartitionCpus { asked, limit, .. } => asked <= limit,
            Self::Completing { is_endless } => !is_endless,
            Self::SurplusNodes { .. }
            | Self::DueToReboot
            | Self::Occupied { .. }
            | Self::Sockets { .. }
            | Self::DeviceSocket { .. }
            | Self::FarCores { .. }
            | Self::TooFewNodes { .. }
            | Self::RequiredNodes { .. }
            | Self::FeatureCount { .. }
            | Self::Tasks { .. }
            | Self::WholeNodeCpus { .. }
            | Self::RoundedMemory { .. }
            | Self::CoresRunOut { .. } => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConstraintFlaw {
    UnknownFeature(String),
    /// An operator, bracket or name where none can stand, or one left open.
    Syntax,
    /// `*` with no positive number, inside parentheses, or outside brackets beside other features.
    MisplacedCount,
    /// Within brackets, `&` needs a count on each feature and `|` allows none.
    BracketCounts,
}

/// A fixed property of a node that a job can ask a minimum of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hardware {
    Cpus,
    Memory,
    TmpDisk,
    Sockets,
    CoresPerSocket,
    ThreadsPerCore,
    /// Against `--ntasks-per-socket`.
    CpusPerSocket,
    /// Against `--core-spec`, which must leave one.
    Cores,
}

/// Why a job may not join the jobs on a node, whatever is free there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clash {
    /// They have the whole node.
    TheirsIsWhole,
    /// This job wants the whole node.
    MineIsWhole,
    /// They keep other users off the node.
    TheirsIsPrivate,
    /// This job keeps other users off its nodes.
    MineIsPrivate,
    /// This job shares cores and they don't.
    TheyDontShare,
    /// They share cores in another partition, and this job doesn't share.
    TheyShareElsewhere,
    /// They share cores and this job doesn't, and another partition that shares has had a job.
    TheyShare,
    /// They keep other jobs out of their topology block.
    TheirBlock,
    /// This job wants its topology blocks to itself.
    MyBlock,
    /// Under `select/linear`, as many jobs run there as `OverSubscribe` allows.
    Crowded,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PlacementNote {
    /// The nodes whose configuration suits the job.
    Suitable(NodeSet),
    /// Those of them that come last, for being powered down or still booting.
    NotOn {
        off: NodeSet,
        booting: NodeSet,
    },
    /// The notes that follow belong to this attempt, and replace those of the one before.
    Attempt(Attempt),
    UnfedCpus(UnfedCpus),
    /// The nodes that could each take a part of the job.
    Fitting(NodeSet),
    /// Under `select/linear`, the nodes taken and by which rule.
    WholeNodes(NodeSet, WholeNodeRule),
    /// The tasks on each node, and the cores that they get.
    Cores {
        allocation: Allocation,
        tasks: Vec<u32>,
        rule: CoreRule,
    },
    /// The job fits once these jobs are preempted.
    Displaces(Vec<JobId>),
    /// The job fits at `start`, once these jobs have left its nodes.
    Foreseen {
        start: Instant,
        after: Vec<JobId>,
    },
}

/// A node's `free` memory is enough for only `fed` of the `cpus` that it offers the job.
#[derive(Clone, Debug, PartialEq)]
pub struct UnfedCpus {
    pub node: NodeId,
    pub per_cpu: Megabytes,
    pub free: Megabytes,
    pub cpus: u32,
    pub fed: u32,
}

/// What is taken to be in the way while the nodes are tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    /// Nothing: could the job ever run?
    Ever,
    /// Other jobs' memory and devices, but not their cores.
    AnyCores,
    /// Every core in use.
    IdleCores,
    /// The cores of jobs that this one may not suspend.
    Unsuspendable,
    /// The cores of partitions of this tier, and of as many lower ones as can be spared.
    OverLowerTiers,
    /// The cores of one row of the partition, counted from 0.
    Row(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreRule {
    WholeNodes,
    /// On as few sockets as possible.
    Packed,
    /// From each socket in turn.
    Dealt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WholeNodeRule {
    /// The smallest run of neighbours that is enough, else the largest runs.
    Neighbours,
    /// The nodes differ and the smallest would not do.
    LargestFirst,
    /// The nodes of a running job of the same size.
    Alongside(JobId),
}
