//! What the rest of placement asks of the topology.

use crate::model::config::{Config, Topology};
use crate::model::ids::PartitionId;
use crate::model::sets::NodeSet;

/// Adds the other nodes of each block or leaf switch that `nodes` touch in a partition's topology, for
/// `--exclusive=topo`.
pub fn whole_blocks(config: &Config, partition: PartitionId, nodes: &mut NodeSet) {
    let widen = |unit: &NodeSet| {
        if unit.overlaps(nodes) {
            *nodes |= unit;
        }
    };
    match config.topology_of(config.partition(partition)) {
        Topology::Blocks { blocks, .. } => blocks.iter().map(|block| &block.nodes).for_each(widen),
        Topology::Tree { switches, .. } if config.rules.exclusive_topo_takes_leaves => {
            let leaves = switches.iter().filter(|switch| switch.level == 0);
            leaves.map(|leaf| &leaf.nodes).for_each(widen)
        }
        _ => {}
    }
}
