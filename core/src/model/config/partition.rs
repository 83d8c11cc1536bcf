//! Partitions: sets of nodes with their own limits and defaults.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::{
    Megabytes, MemoryRequest, PartitionPower, PreemptMode, ResourceDefaults, SelectParameters,
};
use crate::model::command::ListEdit;
use crate::model::ids::NodeId;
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
    pub power: PartitionPower,
    pub qos: Option<String>,
    pub accounts: Access,
    pub qos_access: Access,
    /// `AllowGroups`; `None` allows all.
    pub groups: Option<Vec<String>>,
    /// The hosts from which it takes jobs; `None` allows all.
    pub alloc_nodes: Option<Rc<[String]>>,
    pub root_only: bool,
    pub disable_root_jobs: bool,
    pub requires_reservation: bool,
    pub hidden: bool,
    pub alternate: Option<String>,
    /// One of those in `topology.yaml`.
    pub topology: Option<String>,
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

/// One setting of a partition, from its line or from `scontrol`.
#[derive(Clone, Debug)]
pub struct PartitionChange {
    /// Its name in the catalog.
    pub name: &'static str,
    pub span: Span,
    pub setting: PartitionSetting,
}

#[derive(Clone, Debug)]
pub enum PartitionSetting {
    Nodes(ListEdit<NodeId>),
    /// This one belongs to the configuration, so `Partition::apply` passes over it.
    Default(bool),
    State(PartitionState),
    MaxTime(TimeLimit),
    DefaultTime(Option<TimeLimit>),
    OverTimeLimit(Option<TimeLimit>),
    MinNodes(u32),
    MaxNodes(Option<u32>),
    MaxCpusPerNode(Option<u32>),
    MaxCpusPerSocket(Option<u32>),
    DefaultMemory(Option<MemoryRequest>),
    MaxMemory(Option<MemoryRequest>),
    CpusPerGpu(Option<u32>),
    MemoryPerGpu(Option<Megabytes>),
    OverSubscribe(OverSubscribe),
    ExclusiveUser(bool),
    ExclusiveTopo(bool),
    LeastLoaded(bool),
    SelectParameters(SelectParameters),
    PriorityTier(u32),
    PriorityJobFactor(u32),
    PreemptMode(PreemptMode),
    GraceTime(Duration),
    SuspendTime(TimeLimit),
    SuspendTimeout(TimeLimit),
    ResumeTimeout(TimeLimit),
    PowerDownOnIdle(bool),
    Qos(Option<String>),
    Accounts(Access),
    QosAccess(Access),
    Groups(Option<Vec<String>>),
    AllocNodes(Option<Rc<[String]>>),
    RootOnly(bool),
    DisableRootJobs(bool),
    RequiresReservation(bool),
    Hidden(bool),
    Alternate(Option<String>),
    Topology(Option<String>),
    BillingWeights(Vec<(String, f64)>),
}

impl Partition {
    /// A partition with Slurm's defaults and no nodes.
    pub fn named(name: &str, span: Span) -> Self {
        Self {
            name: name.into(),
            priority_tier: 1,
            priority_job_factor: 1,
            span,
            ..Self::default()
        }
    }

    pub fn apply(&mut self, change: &PartitionChange) {
        use PartitionSetting as Set;
        self.origins.set(change.name, change.span);
        match change.setting.clone() {
            Set::Nodes(edit) => {
                if let Some(nodes) = edit.set {
                    self.nodes = nodes.into_iter().collect();
                }
                self.nodes.extend(edit.add);
                self.nodes -= &edit.remove.into_iter().collect();
            }
            Set::Default(_) => {}
            Set::State(state) => self.state = state,
            Set::MaxTime(limit) => self.max_time = limit,
            Set::DefaultTime(limit) => self.default_time = limit,
            Set::OverTimeLimit(limit) => self.over_time_limit = limit,
            Set::MinNodes(count) => self.min_nodes = count,
            Set::MaxNodes(count) => self.max_nodes = count,
            Set::MaxCpusPerNode(count) => self.max_cpus_per_node = count,
            Set::MaxCpusPerSocket(count) => self.max_cpus_per_socket = count,
            Set::DefaultMemory(memory) => self.defaults.memory = memory,
            Set::MaxMemory(memory) => self.max_memory = memory,
            Set::CpusPerGpu(count) => self.defaults.cpus_per_gpu = count,
            Set::MemoryPerGpu(memory) => self.defaults.memory_per_gpu = memory,
            Set::OverSubscribe(sharing) => self.oversubscribe = sharing,
            Set::ExclusiveUser(on) => self.exclusive_user = on,
            Set::ExclusiveTopo(on) => self.exclusive_topo = on,
            Set::LeastLoaded(on) => self.least_loaded = on,
            Set::SelectParameters(parameters) => self.select_parameters = Some(parameters),
            Set::PriorityTier(tier) => self.priority_tier = tier,
            Set::PriorityJobFactor(factor) => self.priority_job_factor = factor,
            Set::PreemptMode(mode) => self.preempt_mode = Some(mode),
            Set::GraceTime(time) => self.grace_time = time,
            Set::SuspendTime(time) => self.power.suspend_time = Some(time),
            Set::SuspendTimeout(time) => self.power.suspend_timeout = Some(time),
            Set::ResumeTimeout(time) => self.power.resume_timeout = Some(time),
            Set::PowerDownOnIdle(on) => self.power.down_on_idle = on,
            Set::Qos(name) => self.qos = name,
            Set::Accounts(access) => self.accounts.change(access),
            Set::QosAccess(access) => self.qos_access.change(access),
            Set::Groups(groups) => self.groups = groups,
            Set::AllocNodes(hosts) => self.alloc_nodes = hosts,
            Set::RootOnly(on) => self.root_only = on,
            Set::DisableRootJobs(on) => self.disable_root_jobs = on,
            Set::RequiresReservation(on) => self.requires_reservation = on,
            Set::Hidden(on) => self.hidden = on,
            Set::Alternate(name) => self.alternate = name,
            Set::Topology(name) => self.topology = name,
            Set::BillingWeights(weights) => self.billing_weights = weights,
        }
    }
}

impl Access {
    /// The only ones allowed, where there is such a list.
    pub fn allowed(&self) -> &[String] {
        match self {
            Self::Allow(names) => names,
            _ => &[],
        }
    }

    /// A list of those allowed outranks one of those denied, and `ALL` clears only the former.
    fn change(&mut self, to: Self) {
        match (&*self, to) {
            (Self::Allow(_), Self::Deny(_)) | (Self::Deny(_), Self::All) => {}
            (_, Self::Deny(names)) if names.is_empty() => *self = Self::All,
            (_, to) => *self = to,
        }
    }
}
