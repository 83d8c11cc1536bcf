//! What counts as a resource, and how much of it a job gets by default.

use super::Megabytes;

#[derive(Clone, Debug, Default)]
pub struct SelectConfig {
    /// `select/linear`, which gives out whole nodes; otherwise `select/cons_tres`.
    pub linear: bool,
    pub parameters: SelectParameters,
    pub defaults: ResourceDefaults,
    /// `MaxMemPerCPU` or `MaxMemPerNode`.
    pub max_memory: Option<MemoryRequest>,
    /// `AllowSpecResourcesUsage`.
    pub allow_system_cores: bool,
    /// `spec_cores_first`.
    pub system_cores_first: bool,
}

/// `SelectTypeParameters`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SelectParameters {
    pub unit: ConsumableUnit,
    pub memory: bool,
    pub one_task_per_core: bool,
    pub block_by_default: bool,
    pub least_loaded: bool,
    pub pack_nodes: bool,
    /// `LL_SHARED_GRES`.
    pub least_loaded_shared_gres: bool,
    /// `MULTIPLE_SHARING_GRES_PJ`.
    pub shares_from_many_devices: bool,
    /// `ENFORCE_BINDING_GRES`.
    pub enforce_binding: bool,
    /// `ONE_TASK_PER_SHARING_GRES`.
    pub one_task_per_shared_device: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ConsumableUnit {
    Cpu,
    #[default]
    Core,
    Socket,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ResourceDefaults {
    /// `DefMemPerCPU` or `DefMemPerNode`.
    pub memory: Option<MemoryRequest>,
    pub cpus_per_gpu: Option<u32>,
    pub memory_per_gpu: Option<Megabytes>,
}

/// Zero asks for all of a node's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemoryRequest {
    PerNode(Megabytes),
    PerCpu(Megabytes),
}
