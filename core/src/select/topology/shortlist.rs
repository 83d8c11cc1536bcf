//! "Weight outranks topology" in `topology.md`: the nodes of a unit that a job chooses among.

use super::need::JobNeed;
use super::picker::NodePicker;
use crate::model::sets::NodeSet;

pub(super) struct Shortlist {
    pub nodes: NodeSet,
    /// Those of all weights before the last that was looked at.
    pub lighter: NodeSet,
}

impl Shortlist {
    /// Weighs the nodes of `unit`, by the weights of all `nodes`. `None` if it doesn't hold the job.
    pub fn draw(picker: &mut NodePicker, nodes: &NodeSet, unit: &NodeSet) -> Option<Self> {
        let (mut listed, mut lighter) = (NodeSet::default(), NodeSet::default());
        let mut worth = picker.need.no_nodes();
        for class in picker.by_weight(nodes) {
            lighter.clone_from(&listed);
            for node in class {
                if unit.contains(node) && !picker.taken.contains(node) && picker.weigh(node) > 0 {
                    listed.insert(node);
                    picker.add_worth(node, &mut worth);
                }
            }
            if worth.nodes >= picker.need.aim && picker.need.is_supplied_by(&worth) {
                break;
            }
        }
        picker.need.is_held_by(&worth).then_some(Self {
            nodes: listed,
            lighter,
        })
    }

    /// The lighter nodes are taken wherever they lie.
    pub fn take_lighter(&self, picker: &mut NodePicker) {
        picker.take_until(self.lighter.iter(), JobNeed::has_no_room);
    }

    /// Takes the shortlisted nodes of one leaf or block until the job is `done`, and counts them.
    pub fn fill<'a>(
        &self,
        picker: &mut NodePicker<'_, 'a>,
        members: &NodeSet,
        done: impl Fn(&JobNeed<'a>) -> bool,
    ) -> usize {
        picker.take_until(members.iter_within(&self.nodes), done)
    }
}
