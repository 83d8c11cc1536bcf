//! Partitions: sets of nodes with their own limits and defaults.

use alloc::string::String;
use alloc::vec::Vec;

use super::{MemoryRequest, PreemptMode, ResourceDefaults, SelectParameters};
use crate::model::sets::NodeSet;
use crate::model::span::{Origins, Span};
use crate::model::time::{Duration, TimeLimit};

#[derive(Clone, Debug, Default)]
pub struct Partition {
    pub name: String,
    pub nodes: NodeSet,
    pub state: PartitionState,
    pub max_time: TimeLimit,
    pub default_time: Option<TimeLimit>,
    pub over_time_limit: Option<TimeLimit>,
    pub min_nodes: u32,
    pub max_nodes: Option<u32>,
    pub max_cpus_per_node: Option<u32>,
    pub max_cpus_per_socket: Option<u32>,
    pub defaults: ResourceDefaults,
    /// `MaxMemPerCPU` or `MaxMemPerNode`.
    pub max_memory: Option<MemoryRequest>,
    pub oversubscribe: OverSubscribe,
    pub exclusive_user: bool,
    pub exclusive_topo: bool,
    pub least_loaded: bool,
    pub select_parameters: Option<SelectParameters>,
    pub priority_tier: u32,
    pub priority_job_factor: u32,
    pub preempt_mode: Option<PreemptMode>,
    pub grace_time: Duration,
    pub qos: Option<String>,
    pub accounts: Access,
    pub qos_access: Access,
    /// `AllowGroups`; `None` allows all.
    pub groups: Option<Vec<String>>,
    pub root_only: bool,
    pub disable_root_jobs: bool,
    pub requires_reservation: bool,
    pub hidden: bool,
    pub alternate: Option<String>,
    /// `TRESBillingWeights`, by resource name; memory's weight is per megabyte.
    pub billing_weights: Vec<(String, f64)>,
    pub span: Span,
    pub origins: Origins,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PartitionState {
    #[default]
    Up,
    /// Takes jobs, starts none.
    Down,
    /// Starts jobs, takes none.
    Drain,
    Inactive,
}

/// The numbers are how many jobs may share one resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OverSubscribe {
    #[default]
    No,
    Exclusive,
    Yes(u32),
    Force(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    All,
    Allow(Vec<String>),
    Deny(Vec<String>),
}
