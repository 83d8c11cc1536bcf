//! What the rest of placement asks of the topology.

use crate::model::config::{Config, Topology};
use crate::model::ids::PartitionId;
use crate::model::sets::NodeSet;

/// Adds the other nodes of each block that `nodes` touch in a partition's topology, for `--exclusive=topo`.
pub fn whole_blocks(config: &Config, partition: PartitionId, nodes: &mut NodeSet) {
    if let Topology::Blocks { blocks, .. } = config.topology_of(config.partition(partition)) {
        for block in blocks {
            if block.nodes.overlaps(nodes) {
                *nodes |= &block.nodes;
            }
        }
    }
}
