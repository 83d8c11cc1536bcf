//! What the rest of placement asks of the topology.

use crate::model::config::{Config, Topology};

use crate::model::sets::NodeSet;

/// Adds the other nodes of each block that `nodes` touch, for `--exclusive=topo`.
pub fn whole_blocks(config: &Config, nodes: &mut NodeSet) {
    if let Topology::Blocks { blocks, .. } = &config.topology {
        for block in blocks {
            if block.nodes.overlaps(nodes) {
                *nodes |= &block.nodes;
            }
        }
    }
}
