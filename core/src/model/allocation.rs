//! What a running job holds.

use alloc::vec::Vec;

use super::config::Megabytes;
use super::gres::GresAllocation;
use super::ids::NodeId;
use super::sets::{CoreSet, NodeSet};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    pub nodes: NodeSet,
    /// One for each node, in node order.
    pub shares: Vec<NodeShare>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeShare {
    pub node: NodeId,
    pub cores: CoreSet,
    /// The CPUs that the job is charged for.
    pub cpus: u32,
    pub memory: Megabytes,
    pub gres: Vec<GresAllocation>,
}

impl Allocation {
    pub fn cpus(&self) -> u32 {
        self.shares.iter().map(|share| share.cpus).sum()
    }
}
