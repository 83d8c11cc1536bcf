//! What one node can give one job.

use core::ops::Range;

use super::gres::NodeOffer;
use crate::model::config::{Megabytes, NodeShape};
use crate::model::ids::NodeId;
use crate::model::sets::CoreSet;

/// The choice of nodes lowers `cpus` and trims `cores` to what the job takes.
#[derive(Clone, Debug, Default)]
pub struct NodeFit {
    pub node: NodeId,
    /// Lower is preferred. The lowest byte favours nodes whose GPUs are near their free cores.
    pub weight: u64,
    /// The CPUs that the job could use here.
    pub cpus: u32,
    /// The free CPUs, whatever the job could use of them.
    pub max_cpus: u32,
    /// The CPUs in the smallest piece that can be allocated.
    pub min_cpus: u32,
    pub cores: CoreSet,
    pub gres: NodeOffer,
    /// The GPUs that the job could use here.
    pub gpus: u64,
}

/// The node's memory, less what is kept for the system.
pub fn job_memory(shape: &NodeShape) -> Megabytes {
    shape.memory.saturating_sub(shape.system_memory)
}

/// The cores of one socket.
pub fn socket_cores(shape: &NodeShape, socket: u32) -> Range<usize> {
    let size = shape.cores_per_socket as usize;
    socket as usize * size..(socket as usize + 1) * size
}

/// How many of `cores` lie on one socket.
pub fn cores_on_socket(cores: &CoreSet, shape: &NodeShape, socket: u32) -> u32 {
    cores.count_ones(socket_cores(shape, socket)) as u32
}
