//! What `scancel` and `scontrol` ask of jobs, nodes and partitions.

use alloc::string::String;
use alloc::vec::Vec;

use super::{JobOptions, When};
use crate::model::config::PartitionChange;
use crate::model::ids::{JobId, JobLabel, UserId};
use crate::model::node_state::NextState;
use crate::model::sets::NodeSet;
use crate::model::time::Duration;

/// Jobs as a command names them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobTarget {
    /// A plain id stands for a whole array or heterogeneous job.
    Label(JobLabel),
    /// `7_[2-5]`.
    Tasks(JobId, Vec<u32>),
    /// `Name=x`.
    Named(String),
}

/// A job is cancelled if it passes every filter that is given.
#[derive(Clone, Debug, Default)]
pub struct Cancellation {
    pub jobs: Vec<JobTarget>,
    pub user: Option<UserId>,
    pub account: Option<String>,
    pub name: Option<String>,
    pub partition: Option<String>,
    pub qos: Option<String>,
    pub reservation: Option<String>,
    pub nodes: Option<NodeSet>,
    /// `PENDING`, `RUNNING` or `SUSPENDED`.
    pub state: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobVerb {
    Hold,
    /// `uhold`: a hold that the job's owner may release.
    UserHold,
    Release,
    Requeue,
    RequeueHold,
    Suspend,
    Resume,
    Top,
}

#[derive(Clone, Debug, Default)]
pub struct JobUpdate {
    pub jobs: Vec<JobTarget>,
    /// The fields that have an `sbatch` option, with their origins under that option. An
    /// empty text clears its field.
    pub options: JobOptions,
    /// `TimeLimit+=` and `TimeLimit-=`.
    pub time_limit_change: Option<Duration>,
    pub end_time: Option<When>,
    /// `NumCPUs`: the least, and the most.
    pub cpus: Option<(u32, Option<u32>)>,
}

#[derive(Clone, Debug, Default)]
pub struct NodeUpdate {
    pub nodes: NodeSet,
    pub state: Option<NodeChange>,
    pub reason: Option<String>,
    pub weight: Option<u32>,
    pub features: Option<Vec<String>>,
    pub active_features: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeChange {
    Down,
    Drain,
    Fail,
    Future,
    Idle,
    Resume,
    Undrain,
    PowerDown,
    PowerDownAsap,
    PowerDownForce,
    PowerUp,
    /// `scontrol reboot`.
    Reboot(RebootRequest),
    CancelReboot,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RebootRequest {
    pub asap: bool,
    pub force: bool,
    pub next_state: Option<NextState>,
}

#[derive(Clone, Debug)]
pub enum PartitionCommand {
    /// The changes apply to `Partition::named`.
    Create(String, Vec<PartitionChange>),
    Update(String, Vec<PartitionChange>),
    Delete(String),
}
