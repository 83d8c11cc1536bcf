//! The sharing decision: on what terms a job has its nodes, given its partition and its options.

use crate::model::command::Sharing;
use crate::model::config::{Config, OverSubscribe, Partition, PreemptBy};
use crate::model::request::JobRequest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharingPolicy {
    /// The job gets every core and device of its nodes.
    pub whole_nodes: bool,
    /// Other users' jobs stay off its nodes.
    pub private: bool,
    /// Other jobs stay out of its topology blocks.
    pub whole_blocks: bool,
    pub company: NodeSharing,
    policy: OverSubscribe,
}

/// Whether a job lets others onto its nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeSharing {
    Refused,
    Tolerated,
    /// Even onto its cores, where the partition has rows for that.
    Welcome,
}

/// How a job's cores count against other jobs under `select/cons_tres`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreSharing {
    /// The partition is `OverSubscribe=EXCLUSIVE`.
    Node,
    OwnCores,
    SharedCores,
}

impl SharingPolicy {
    /// As the job asked, which is how backfill plans it.
    pub fn asked(partition: &Partition, request: &JobRequest) -> Self {
        let policy = partition.oversubscribe;
        Self {
            whole_nodes: request.sharing == Sharing::Exclusive
                || request.core_spec.is_some()
                || policy == OverSubscribe::Exclusive,
            private: request.sharing == Sharing::ExclusiveUser || partition.exclusive_user,
            whole_blocks: request.sharing == Sharing::ExclusiveTopo || partition.exclusive_topo,
            company: match request.sharing {
                Sharing::Exclusive => NodeSharing::Refused,
                Sharing::Oversubscribe => NodeSharing::Welcome,
                _ => NodeSharing::Tolerated,
            },
            policy,
        }
    }

    /// As the job starts, once the partition and the select plugin have had their say.
    pub fn granted(config: &Config, partition: &Partition, request: &JobRequest) -> Self {
        let asked = Self::asked(partition, request);
        let linear = config.select.linear;
        let forced = matches!(asked.policy, OverSubscribe::Force(2..));
        let company = match asked.policy {
            _ if forced => NodeSharing::Welcome,
            OverSubscribe::Exclusive => NodeSharing::Refused,
            OverSubscribe::No | OverSubscribe::Yes(..2) if linear => NodeSharing::Refused,
            _ if linear && asked.company == NodeSharing::Welcome => NodeSharing::Welcome,
            _ if linear || asked.whole_nodes => NodeSharing::Refused,
            _ => asked.company,
        };
        Self {
            company,
            whole_nodes: asked.whole_nodes || (linear && !forced),
            ..asked
        }
    }

    pub(super) fn with_company(self, company: NodeSharing) -> Self {
        Self { company, ..self }
    }

    pub fn claim(self) -> CoreSharing {
        match self.policy {
            OverSubscribe::Exclusive => CoreSharing::Node,
            OverSubscribe::Force(_) => CoreSharing::SharedCores,
            OverSubscribe::Yes(2..) if self.company == NodeSharing::Welcome => {
                CoreSharing::SharedCores
            }
            _ => CoreSharing::OwnCores,
        }
    }

    /// The job asked to share, or was made to, whether or not its partition has rows for it.
    pub(super) fn offers_to_share(self) -> bool {
        self.company == NodeSharing::Welcome || matches!(self.policy, OverSubscribe::Force(_))
    }

    /// Slurm marks the system's cores as taken only for a job that is exclusive in no other way.
    pub(super) fn covers_system_cores(self) -> bool {
        self.whole_nodes && !self.private && !self.whole_blocks
    }
}

/// How many jobs of the partition may use one core, or one node under `select/linear`.
pub fn share_count(partition: &Partition) -> u32 {
    match partition.oversubscribe {
        OverSubscribe::Exclusive => 0,
        OverSubscribe::No => 1,
        OverSubscribe::Yes(count) | OverSubscribe::Force(count) => count,
    }
}

/// Preemption by QOS adds a spare row, for jobs that suspend others.
pub fn row_count(config: &Config, partition: &Partition) -> u32 {
    let spare = u32::from(config.preemption.by == PreemptBy::Qos);
    share_count(partition).saturating_add(spare).max(1)
}
