//! A cluster as its configuration files describe it.

mod groups;
mod node;
mod partition;
mod policy;
mod power;
mod scheduler;
mod select;
mod topology;

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

pub use groups::*;
pub use node::*;
pub use partition::*;
pub use policy::*;
pub use power::*;
pub use scheduler::*;
pub use select::*;
pub use topology::*;

use super::hostlist;
use super::ids::{NodeId, PartitionId};
use super::release::{Release, Rules};
use super::sets::NodeSet;
use super::site_script::SiteScript;
use super::span::Origins;
use crate::model::arrange::Arrange;

/// Memory, as Slurm counts it.
pub type Megabytes = u64;

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub release: Release,
    pub rules: Rules,
    /// In the order of Slurm's node table.
    pub nodes: Vec<Node>,
    /// The nodes whose group is not that of the node before. See [`Self::mark_shapes`].
    pub new_shapes: NodeSet,
    pub node_ids: BTreeMap<String, NodeId>,
    /// For each feature that is available anywhere, the nodes on which it is active.
    pub features: BTreeMap<String, NodeSet>,
    /// `NodeSet=` lines, by name.
    pub node_sets: BTreeMap<String, NodeSet>,
    pub partitions: Vec<Partition>,
    pub default_partition: Option<PartitionId>,
    pub groups: Groups,
    /// Where the commands are typed. `None` is a host that every partition allows.
    pub submit_host: Option<String>,
    pub site_script: SiteScript,
    pub gres_types: Vec<String>,
    /// The default one.
    pub topology: Topology,
    /// Those of `topology.yaml`, by name.
    pub topologies: BTreeMap<String, Topology>,
    pub select: SelectConfig,
    pub scheduler: SchedulerConfig,
    pub jobs: JobConfig,
    pub priority: PriorityConfig,
    pub accounting: AccountingConfig,
    pub preemption: PreemptConfig,
    pub power: PowerConfig,
    /// The `hardware` section gives some node an `EpilogTime`.
    pub has_epilog_times: bool,
    /// `node_reg_mem_percent`.
    pub least_memory_percent: Option<f64>,
    pub licences: Vec<(String, u32)>,
    /// By index into those: how many are held by something other than the scenario's jobs.
    pub licences_elsewhere: BTreeMap<usize, u32>,
    /// Of the settings outside node and partition lines, flags such as `bf_window` included.
    pub origins: Origins,
}

impl Config {
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn partition(&self, id: PartitionId) -> &Partition {
        &self.partitions[id.index()]
    }

    pub fn topology_of(&self, partition: &Partition) -> &Topology {
        let own = partition
            .topology
            .as_ref()
            .and_then(|name| self.topologies.get(name));
        own.unwrap_or(&self.topology)
    }

    pub fn partition_named(&self, name: &str) -> Option<PartitionId> {
        let index = self
            .partitions
            .iter()
            .position(|partition| partition.name == name);
        index.map(PartitionId::new)
    }

    /// Call it whenever nodes have got their shapes.
    pub fn mark_shapes(&mut self) {
        let pairs = self.nodes.windows(2).zip(1..);
        let unlike = pairs.filter(|(pair, _)| pair[0].shape.group != pair[1].shape.group);
        self.new_shapes = unlike.map(|(_, node)| NodeId(node)).collect();
    }

    /// False where a priority round can change nothing, so that the clock need not stop for it.
    pub fn rounds_matter(&self) -> bool {
        let weights = &self.priority.weights;
        let weighs_jobs = weights.job_size > 0 || weights.partition > 0 || !weights.tres.is_empty();
        self.priority.multifactor && (self.accounting.database || weighs_jobs)
    }

    pub fn active_features(&self, node: NodeId) -> impl Iterator<Item = &String> {
        let is_active = move |name: &&String| {
            self.features
                .get(*name)
                .is_some_and(|nodes| nodes.contains(node))
        };
        self.node(node).shape.features.iter().filter(is_active)
    }

    /// Leaves just these features active on the nodes.
    pub fn activate_features(&mut self, nodes: &NodeSet, active: &[String]) {
        self.features
            .values_mut()
            .for_each(|having| *having -= nodes);
        for feature in active {
            *self.features.entry(feature.clone()).or_default() |= nodes;
        }
    }

    pub fn all_nodes(&self) -> NodeSet {
        NodeSet::all(self.nodes.len())
    }

    /// The nodes' names as a sorted hostlist.
    pub fn hostlist(&self, nodes: &NodeSet) -> String {
        let mut names: Vec<&str> = nodes.iter().map(|id| self.node(id).name.as_str()).collect();
        names.arrange_by(|a, b| hostlist::order(a, b));
        hostlist::compress(names)
    }
}
