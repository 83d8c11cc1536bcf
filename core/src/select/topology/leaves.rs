//! "Leaves" in `topology.md`: the order in which a job fills the leaf switches of its tree.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::cmp::{Ordering, Reverse};
use core::iter::successors;

use super::need::JobNeed;
use super::picker::{JointOffer, NodePicker};
use super::shortlist::Shortlist;
use crate::model::config::Switch;
use crate::model::release::Rules;
use crate::model::sets::NodeSet;

/// Switches go by their places in `topology.conf`, and each list has an item for each.
pub(super) struct Leaves<'s> {
    switches: &'s [Switch],
    offers: &'s [JointOffer],
    shortlist: &'s Shortlist,
    sizes: Vec<usize>,
    in_use: Vec<bool>,
    shrinks_the_tree: bool,
    overfills_used: bool,
}

impl<'s> Leaves<'s> {
    pub fn new(
        switches: &'s [Switch],
        offers: &'s [JointOffer],
        shortlist: &'s Shortlist,
        taken: &NodeSet,
        rules: &Rules,
    ) -> Self {
        let counted = &shortlist.nodes | taken;
        let members = || switches.iter().map(|switch| &switch.nodes);
        Self {
            switches,
            offers,
            shortlist,
            shrinks_the_tree: rules.leaves_shrink_the_tree,
            overfills_used: rules.used_leaves_ignore_most_nodes,
            sizes: members().map(|nodes| nodes.overlap_len(&counted)).collect(),
            in_use: members().map(|nodes| nodes.overlaps(taken)).collect(),
        }
    }

    pub fn fill(mut self, picker: &mut NodePicker) {
        let all = 0..self.switches.len();
        let leaves = all
            .clone()
            .filter(|switch| self.switches[*switch].level == 0);
        let (used, further): (Vec<_>, Vec<_>) = leaves.partition(|leaf| self.in_use[*leaf]);
        // Each leaf is charged for the earlier ones too.
        let mut so_far = 0;
        for leaf in used {
            so_far += self.take_from(leaf, picker);
            if self.shrinks_the_tree {
                self.shrink(leaf, so_far);
            }
        }
        let mut distances = Distances::new(self.switches);
        let mut to_add: Vec<usize> = all.filter(|switch| self.in_use[*switch]).collect();
        while !picker.need.is_finished() {
            to_add
                .drain(..)
                .for_each(|switch| distances.add_hops_to(switch));
            match self.best(&further, &distances, &picker.need) {
                Some(leaf) if self.take_from(leaf, picker) > 0 => {
                    self.shrink(leaf, self.sizes[leaf]);
                    to_add.push(leaf);
                }
                _ => break,
            }
        }
    }

    fn take_from(&self, leaf: usize, picker: &mut NodePicker) -> usize {
        let done = match self.overfills_used && self.in_use[leaf] {
            true => JobNeed::is_complete,
            false => JobNeed::is_finished,
        };
        (self.shortlist).fill(picker, &self.switches[leaf].nodes, done)
    }

    fn shrink(&mut self, leaf: usize, by: usize) {
        let reach = if self.shrinks_the_tree { usize::MAX } else { 1 };
        for switch in path_up(self.switches, leaf).take(reach) {
            self.sizes[switch] = self.sizes[switch].saturating_sub(by);
        }
    }

    fn best(&self, leaves: &[usize], distances: &Distances, need: &JobNeed) -> Option<usize> {
        let not_empty = leaves.iter().filter(|leaf| self.sizes[**leaf] > 0);
        let reachable = not_empty.filter_map(|leaf| Some((*leaf, distances.sums[*leaf]?)));
        let best = reachable.reduce(|best, next| {
            let (mine, theirs) = self.compared_at(next.0, best.0, need);
            let comparison = self.rank(mine, need).cmp(&self.rank(theirs, need));
            let wins = match next.1.cmp(&best.1) {
                Ordering::Equal => comparison.is_gt(),
                Ordering::Less if self.shrinks_the_tree => self.suffices(mine, need),
                Ordering::Less => comparison.is_ge(),
                Ordering::Greater => false,
            };
            if wins { next } else { best }
        });
        best.map(|(leaf, _)| leaf)
    }

    /// The two switches that stand for two leaves.
    fn compared_at(&self, one: usize, other: usize, need: &JobNeed) -> (usize, usize) {
        let pairs = path_up(self.switches, one).zip(path_up(self.switches, other));
        let mut pair = (one, other);
        for higher in pairs.take_while(|(mine, theirs)| mine != theirs) {
            pair = higher;
            if self.suffices(pair.0, need) || self.suffices(pair.1, need) {
                break;
            }
        }
        pair
    }

    fn suffices(&self, switch: usize, need: &JobNeed) -> bool {
        let is_judged = self.shrinks_the_tree || need.cpus >= 0;
        is_judged && self.sizes[switch] as i64 >= need.aim && self.offers[switch].cpus >= need.cpus
    }

    /// The greater wins.
    fn rank(&self, switch: usize, need: &JobNeed) -> (bool, i64, Reverse<u32>) {
        let (suffices, size) = (self.suffices(switch, need), self.sizes[switch] as i64);
        let snugness = if suffices { -size } else { size };
        (suffices, snugness, Reverse(self.switches[switch].level))
    }
}

/// The switch and those above it.
fn path_up(switches: &[Switch], from: usize) -> impl Iterator<Item = usize> {
    successors(Some(from), |switch| switches[*switch].parent).take(switches.len())
}

/// How far each switch is from those that the job uses.
struct Distances<'s> {
    switches: &'s [Switch],
    /// The switches directly above each, of which there can be several. Empty until needed.
    above: Vec<Vec<usize>>,
    /// `None` where one of them is out of reach.
    sums: Vec<Option<u64>>,
}

impl<'s> Distances<'s> {
    fn new(switches: &'s [Switch]) -> Self {
        Self {
            switches,
            above: Vec::new(),
            sums: alloc::vec![Some(0); switches.len()],
        }
    }

    fn add_hops_to(&mut self, target: usize) {
        if self.above.is_empty() {
            self.above.resize(self.switches.len(), Vec::new());
            for (place, switch) in self.switches.iter().enumerate() {
                (switch.children.iter()).for_each(|child| self.above[*child].push(place));
            }
        }
        let mut hops = alloc::vec![None; self.switches.len()];
        let mut queue = VecDeque::from([(target, 0)]);
        while let Some((switch, count)) = queue.pop_front() {
            if hops[switch].is_none() {
                hops[switch] = Some(count);
                let linked = self.switches[switch]
                    .children
                    .iter()
                    .chain(&self.above[switch]);
                queue.extend(linked.map(|next| (*next, count + 1)));
            }
        }
        for (sum, hops) in self.sums.iter_mut().zip(hops) {
            *sum = sum.zip(hops).map(|(sum, hops)| sum + hops);
        }
    }
}
