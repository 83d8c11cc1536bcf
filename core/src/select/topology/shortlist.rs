//! What the tree and block rules share: weight outranks topology, which only chooses among the
//! nodes of the last weight that the job needs.

use alloc::vec::Vec;

use super::chooser::Chooser;
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;

pub(super) struct Shortlist {
    /// The nodes of the lowest weights that together hold the job.
    pub nodes: NodeSet,
    /// Those of all but the last of these weights, which the job takes wherever they lie.
    pub lighter: NodeSet,
    pub suffices: bool,
}

impl Chooser<'_> {
    /// `groups` are the candidates by weight. Those that turn out to be of no use are dropped.
    pub fn shortlist(&mut self, groups: &mut [Vec<NodeId>], within: &NodeSet) -> Shortlist {
        let (mut nodes, mut lighter) = (
            NodeSet::with_room(self.ask.config.nodes.len()),
            NodeSet::default(),
        );
        let (mut pool, mut last) = (self.empty_pool(), None);
        for group in groups {
            lighter.clone_from(&nodes);
            group.retain(|&node| {
                if self.chosen.contains(node) || !within.contains(node) {
                    return true;
                }
                let usable = self.appraise_next(node, &mut last) > 0;
                if usable {
                    nodes.insert(node);
                    self.add_to(&mut pool, node);
                }
                usable
            });
            if pool.nodes >= self.budget.nodes && self.covers_resources(&pool) {
                break;
            }
        }
        let suffices = self.suffices(&pool);
        Shortlist {
            nodes,
            lighter,
            suffices,
        }
    }

    pub fn take_lighter(&mut self, shortlist: &Shortlist) {
        for node in shortlist.lighter.iter() {
            if self.budget.room != 0 {
                self.take(node);
            }
        }
    }

    /// The lowest weight among these candidates, and their CPUs.
    pub fn weigh(&self, nodes: &NodeSet) -> (Option<u64>, i64) {
        let fits = || nodes.iter().map(|node| self.fit(node));
        let cpus = fits().map(|fit| i64::from(fit.cpus)).sum();
        (fits().map(|fit| fit.weight).min(), cpus)
    }
}

/// Ranks a switch or block with `count` nodes for a job that needs `wanted`. Higher is better: the
/// smallest that holds the job, or else the largest.
pub(super) fn snugness(count: i64, wanted: i64) -> (bool, i64) {
    if count >= wanted {
        (true, -count)
    } else {
        (false, count)
    }
}
