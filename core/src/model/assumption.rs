//! What a scenario had to make up, and about which jobs, nodes or partitions.

use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};

use super::config::{Access, Partition};
use super::job::Job;
use super::scenario::{Scenario, StartJob};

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
pub enum About {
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

            pub const fn about(self) -> About {
                match self {
                    $(Self::$fact => About::$about,)*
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
    fn leaves_open(&self, fact: Fact) -> bool {
        self.fact == fact || self.fact == Fact::Anything
    }
}

impl Scenario {
    /// Of the cluster, or of any one job, node or partition.
    pub fn assumes(&self, fact: Fact) -> bool {
        self.assumptions.iter().any(|one| one.leaves_open(fact))
    }

    /// Of the node or partition with this name.
    pub fn assumes_of(&self, fact: Fact, name: &str) -> bool {
        let mut all = self.assumptions.iter();
        all.any(|one| one.leaves_open(fact) && one.extent.covers(name))
    }

    /// Nothing is assumed of a job that a command submits.
    pub fn assumes_of_job(&self, fact: Fact, job: &Job) -> bool {
        self.start_job(job).is_some_and(|start| {
            let is_size = matches!(fact, Fact::JobSize | Fact::JobOptions);
            (is_size && start.is_guessed) || self.assumes_of(fact, &start.id.to_string())
        })
    }

    /// The job's entry in the `state` section, or that of the array which it was split from.
    pub fn start_job(&self, job: &Job) -> Option<&StartJob> {
        let jobs = &self.start.jobs;
        let ids = [Some(job.id), job.array.as_ref().map(|array| array.id)];
        let mut found = (ids.into_iter().flatten())
            .filter_map(|id| jobs.binary_search_by_key(&id, |start| start.id).ok());
        found.find_map(|index| Some(&jobs[index]).filter(|start| start.span == job.span))
    }

    /// Whether what was shown settles if the job's owner may use the partition, so that a replay
    /// of a submission there can be believed.
    pub fn shows_access(&self, job: &Job, partition: &Partition) -> bool {
        let name = &partition.name;
        let is_used = self.start.jobs.iter().any(|other| {
            other.user == job.user
                && other.options.account == job.options.account
                && other.options.partitions == core::slice::from_ref(name)
        });
        let is_open = partition.accounts == Access::All && partition.qos_access == Access::All;
        let knows_owner =
            !self.assumes(Fact::Associations) && !self.assumes_of_job(Fact::JobOptions, job);
        is_used
            || (!self.assumes_of(Fact::PartitionLimits, name)
                && !self.assumes_of(Fact::Groups, name)
                && (is_open || knows_owner))
    }
}
