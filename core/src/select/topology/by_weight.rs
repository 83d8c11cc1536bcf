//! "Taking nodes by weight" in `choosing-nodes.md`: orders among the nodes of one weight.
//!
//! Acts on `pack_serial_at_end` and `bf_busy_nodes`. Least loaded nodes are in `lln`.

use alloc::vec::Vec;

use super::picker::NodePicker;
use super::setback::{Placed, Setback};
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;

pub(super) fn serial_at_end(picker: &mut NodePicker) -> Result<Placed, Setback> {
    each_weight(picker, |picker, nodes| {
        take_in_turn(picker, nodes.into_iter().rev())
    })
}

/// What `--spread-job` comes to in older releases.
pub(super) fn in_order(picker: &mut NodePicker) -> Result<Placed, Setback> {
    each_weight(picker, |picker, nodes| {
        take_in_turn(picker, nodes.into_iter())
    })
}

pub(super) fn busy_first(picker: &mut NodePicker, idle: &NodeSet) -> Result<Placed, Setback> {
    each_weight(picker, |picker, nodes| {
        // The idle nodes get their turn even if the busy ones finished the job.
        for are_idle in [false, true] {
            let turn = nodes
                .iter()
                .filter(|node| idle.contains(**node) == are_idle);
            take_in_turn(picker, turn.copied());
        }
    })
}

pub(super) fn each_weight(
    picker: &mut NodePicker,
    take_from: impl Fn(&mut NodePicker, Vec<NodeId>),
) -> Result<Placed, Setback> {
    for nodes in picker.by_weight(&(&picker.nodes - &picker.taken)) {
        if picker.need.is_finished() {
            break;
        }
        take_from(picker, nodes);
    }
    picker.placed_if(picker.need.is_viable())
}

/// Stops only once a node that it took has finished the job.
fn take_in_turn(picker: &mut NodePicker, nodes: impl Iterator<Item = NodeId>) {
    for node in nodes {
        if picker.weigh_and_take(node) && picker.need.is_finished() {
            break;
        }
    }
}
