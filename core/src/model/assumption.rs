//! What a scenario had to make up, and about which jobs, nodes or partitions.

use alloc::collections::BTreeSet;
use alloc::string::String;

pub const SHOW_RESERVATIONS: &str = "scontrol -o show reservation";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumption {
    pub text: String,
    /// The command whose output would settle it, if there is one.
    pub command: Option<String>,
    pub fact: Fact,
    pub extent: Extent,
}

/// What the names in an `Extent` are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtentKind {
    Cluster,
    /// The `JobId=` of the `state` section.
    Jobs,
    Nodes,
    Partitions,
}

macro_rules! facts {
    ($($(#[$doc:meta])* $fact:ident: $about:ident,)*) => {
        /// What was not shown. Scenarios are stored with these names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Fact {
            $($(#[$doc])* $fact,)*
        }

        impl Fact {
            pub fn named(name: &str) -> Option<Self> {
                [$(Self::$fact,)*].into_iter().find(|fact| fact.name() == name)
            }

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$fact => stringify!($fact),)*
                }
            }

            pub const fn about(self) -> ExtentKind {
                match self {
                    $(Self::$fact => ExtentKind::$about,)*
                }
            }
        }
    };
}

facts! {
    /// The line doesn't say, so it may be anything.
    Anything: Cluster,
    Release: Cluster,
    /// The general settings of `slurm.conf`.
    Settings: Cluster,
    Topology: Cluster,
    Licences: Cluster,
    Reservations: Cluster,
    /// The limits of QOS.
    Qos: Cluster,
    /// The limits of users and accounts, and what they may use.
    Associations: Cluster,
    AccountTree: Cluster,
    Usage: Cluster,
    /// Part of the input plays no part.
    Unread: Cluster,
    /// What a trace of past jobs lacks.
    Trace: Cluster,
    /// There are nodes that the scenario lacks.
    MissingNodes: Cluster,
    /// There are jobs that the scenario lacks, or has only stand-ins for.
    MissingJobs: Cluster,
    /// Which cores, memory and devices the running jobs hold.
    Holdings: Cluster,
    /// When the running jobs really end.
    RunTimes: Cluster,
    /// Which cores a node's GPUs are close to.
    Affinity: Cluster,
    DefaultPartition: Cluster,
    NodeCpus: Nodes,
    NodeMemory: Nodes,
    /// Whether it is in service, and what is busy there.
    NodeState: Nodes,
    /// Its limits, its defaults, and who may use it.
    PartitionLimits: Partitions,
    /// Who is in its `AllowGroups`.
    Groups: Partitions,
    /// Whether jobs are submitted on a host in its `AllocNodes`.
    SubmitHost: Partitions,
    /// The options that a table has no column for.
    JobOptions: Jobs,
    /// How many CPUs and nodes it asks for.
    JobSize: Jobs,
    JobMemory: Jobs,
    TimeLimit: Jobs,
    Exclusive: Jobs,
    /// Which jobs it depends on, or what has become of them.
    Dependency: Jobs,
    /// A hold stands in for a begin time.
    Hold: Jobs,
    /// An array's tasks or throttle, which were cut short.
    ArrayTasks: Jobs,
}

/// Which jobs, nodes or partitions an assumption is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    Only(BTreeSet<String>),
    Except(BTreeSet<String>),
}

impl Extent {
    pub const ALL: Self = Self::Except(BTreeSet::new());

    pub fn covers(&self, name: &str) -> bool {
        match self {
            Self::Only(names) => names.contains(name),
            Self::Except(names) => !names.contains(name),
        }
    }
}

impl Assumption {
    pub(super) fn leaves_open(&self, fact: Fact) -> bool {
        self.fact == fact || self.fact == Fact::Anything
    }
}
