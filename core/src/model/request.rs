//! What a job asks of the nodes, once `sbatch` and the controller have filled in the gaps.

use alloc::vec::Vec;

use super::command::{Distribution, Sharing};
use super::config::{Megabytes, MemoryRequest};
use super::constraint::Constraint;
use super::gres::GresRequest;
use super::sets::NodeSet;
use super::time::Duration;

/// Holds no names, times or spans, so that equal requests give equal fits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JobRequest {
    pub min_nodes: u32,
    pub max_nodes: Option<u32>,
    /// `max_nodes` is only the task count, so the job wants its fewest nodes rather than its most.
    pub max_nodes_implied: bool,
    pub use_min_nodes: bool,
    pub tasks: Option<u32>,
    /// `sbatch` sent a task count; otherwise the controller derived `tasks`.
    pub tasks_stated: bool,
    pub cpus_per_task: u32,
    pub cpus_per_task_stated: bool,
    /// On all nodes together.
    pub min_cpus: u32,
    pub max_cpus: Option<u32>,
    pub min_cpus_per_node: u32,
    /// A limit on memory per CPU raised `min_cpus_per_node`.
    pub min_cpus_per_node_raised: bool,
    /// It stands in for a reservation, and so is offered more cores than its tasks need.
    pub is_reservation: bool,
    /// With an arbitrary distribution, the tasks of each required node in node order.
    pub arbitrary_tasks: Vec<u32>,
    /// The only node counts that will do, rising. Empty if any in the range will.
    pub node_counts: Vec<u32>,
    pub tasks_per_node: Option<u32>,
    pub tasks_per_socket: Option<u32>,
    pub tasks_per_core: Option<u32>,
    pub tasks_per_gpu: Option<u32>,
    pub sockets_per_node: Option<u32>,
    pub cores_per_socket: Option<u32>,
    pub threads_per_core: Option<u32>,
    pub core_spec: Option<u32>,
    pub overcommit: bool,
    pub distribution: Distribution,
    /// `None` where there is no default either, which acts as a default of all the memory.
    pub memory: Option<MemoryRequest>,
    /// The user asked for memory; otherwise it is a default.
    pub memory_stated: bool,
    pub tmp_disk: Megabytes,
    pub sharing: Sharing,
    pub required_nodes: Option<NodeSet>,
    pub excluded_nodes: Option<NodeSet>,
    pub contiguous: bool,
    pub spread: bool,
    pub constraint: Option<Constraint>,
    pub prefer: Option<Constraint>,
    pub switches: Option<u32>,
    pub switch_wait: Duration,
    pub segment: Option<u32>,
    pub gres: Vec<GresRequest>,
    pub enforce_binding: bool,
    pub one_task_per_sharing: bool,
}

impl JobRequest {
    /// Whether the same free nodes may suit it later though they don't now. No shortcut keeps an
    /// answer for such a job, and every field is named so that a new one has to be weighed.
    pub fn depends_on_time(&self) -> bool {
        let Self {
            switches,
            switch_wait: _,
            min_nodes: _,
            max_nodes: _,
            max_nodes_implied: _,
            use_min_nodes: _,
            tasks: _,
            tasks_stated: _,
            cpus_per_task: _,
            cpus_per_task_stated: _,
            min_cpus: _,
            max_cpus: _,
            min_cpus_per_node: _,
            min_cpus_per_node_raised: _,
            is_reservation: _,
            arbitrary_tasks: _,
            node_counts: _,
            tasks_per_node: _,
            tasks_per_socket: _,
            tasks_per_core: _,
            tasks_per_gpu: _,
            sockets_per_node: _,
            cores_per_socket: _,
            threads_per_core: _,
            core_spec: _,
            overcommit: _,
            distribution: _,
            memory: _,
            memory_stated: _,
            tmp_disk: _,
            sharing: _,
            required_nodes: _,
            excluded_nodes: _,
            contiguous: _,
            spread: _,
            constraint: _,
            prefer: _,
            segment: _,
            gres: _,
            enforce_binding: _,
            one_task_per_sharing: _,
        } = self;
        switches.is_some()
    }
}

/// The parts of a request that a partition's memory limit can change, as they were before it did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatedSize {
    pub min_cpus: u32,
    pub max_cpus: Option<u32>,
    pub min_cpus_per_node: u32,
    pub cpus_per_task: Option<u32>,
    pub memory: Option<MemoryRequest>,
}
