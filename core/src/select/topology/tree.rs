//! `topology/tree`: stay within one tree, on few leaf switches that are near each other.

use alloc::collections::VecDeque;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::ChoiceError;
use super::chooser::{Chooser, Next, Outcome, Setback};
use crate::model::config::Switch;
use crate::model::ids::NodeId;
use crate::model::obstacle::choice::{ChoiceObstacle, ChoiceRule, Scope};
use crate::model::sets::NodeSet;
use crate::model::trace::Note;

/// What is left under each switch while leaves are being picked.
struct Branches<'a> {
    switches: &'a [Switch],
    /// Shortlisted nodes.
    nodes: Vec<i64>,
    /// Of all candidates, and never lowered.
    cpus: &'a [i64],
    /// Summed over the switches in use. `None` where there is no path.
    distance: Vec<Option<u32>>,
    neighbours: Vec<Vec<usize>>,
}

impl Chooser<'_> {
    pub fn fewest_switches(&mut self, switches: &[Switch]) -> Outcome {
        self.rule = ChoiceRule::FewestSwitches;
        self.take_required(ChoiceError::REQUIRED_BUSY)?;
        let below = |switch: &Switch| self.weigh(&(&switch.nodes & &self.candidates));
        let (weights, cpus): (Vec<_>, Vec<_>) = switches.iter().map(below).unzip();
        let top = self.top_switch(switches, &weights, &cpus)?;
        let tree = &switches[top].nodes & &self.candidates;
        let mut settled = self.required_suffice(self.once_impossible(ChoiceError::NODE_LIMIT))?;
        let (start, named) = (self.budget.clone(), self.chosen.clone());
        let mut groups = self.by_weight();
        loop {
            if !settled {
                self.fill_tree(switches, &tree, &mut groups, &cpus)?;
            }
            let in_use =
                |switch: &&Switch| switch.level == 0 && switch.nodes.overlaps(&self.chosen);
            let needed = switches.iter().filter(in_use).count() as u32;
            let most = self
                .ask
                .request
                .switches
                .filter(|&most| most > 0 && most < needed);
            let Some(most) = most.filter(|_| !self.ask.switch_wait_over) else {
                return Ok(());
            };
            settled |= self.range.wanted <= self.range.min;
            if settled {
                self.within_switches = false;
                self.trace
                    .note(|| Note::Blocked(ChoiceObstacle::Switches { most, needed }.into()));
                return Ok(());
            }
            // A job with a range of nodes gives up one, to get onto fewer switches.
            self.clip_cores();
            self.range.wanted = (self.range.wanted - 1).min(self.candidates.len() as u32);
            self.budget
                .restart(&start, i64::from(self.range.wanted) - named.len() as i64);
            self.chosen.clone_from(&named);
        }
    }

    /// The highest switch above the named nodes, or else the last of the highest that hold the job
    /// and have nodes as light as any before them.
    fn top_switch(
        &mut self,
        switches: &[Switch],
        weights: &[Option<u64>],
        cpus: &[i64],
    ) -> Result<usize, Setback> {
        let mut top: Option<usize> = None;
        if let Some(named) = &self.ask.required {
            let above = (0..switches.len()).filter(|&at| switches[at].nodes.overlaps(named));
            top = above.rev().max_by_key(|&at| switches[at].level);
            return match top.filter(|&top| named.is_subset(&switches[top].nodes)) {
                Some(top) => Ok(top),
                None => self.fail(ChoiceError::Impossible, Next::Smallest, |_| {
                    ChoiceObstacle::RequiredApart(Scope::Tree)
                }),
            };
        }
        let count = |switch: &Switch| switch.nodes.overlap_len(&self.candidates) as i64;
        for (at, switch) in switches.iter().enumerate() {
            let holds = self.nodes_suffice(count(switch)) && cpus[at] >= self.budget.cpus;
            let beats =
                |top: usize| switch.level >= switches[top].level && weights[at] <= weights[top];
            if holds && weights[at].is_some() && top.is_none_or(beats) {
                top = Some(at);
            }
        }
        top.map(Ok).unwrap_or_else(|| {
            let fullest = (0..switches.len()).max_by_key(|&at| cpus[at]);
            let nodes = fullest
                .map(|at| switches[at].nodes.clone())
                .unwrap_or_default();
            let error = self.once_impossible(ChoiceError::UNIT_SHORT);
            self.tree_falls_short(error, Next::GiveUp, &nodes)
        })
    }

    fn fill_tree(
        &mut self,
        switches: &[Switch],
        tree: &NodeSet,
        groups: &mut [Vec<NodeId>],
        cpus: &[i64],
    ) -> Outcome {
        let shortlist = self.shortlist(groups, tree);
        if !shortlist.suffices {
            return self.tree_falls_short(ChoiceError::UNIT_SHORT, Next::AllOf(tree.clone()), tree);
        }
        self.take_lighter(&shortlist);
        let open = &shortlist.nodes | &self.chosen;
        let mut branches = Branches::new(switches, &open, cpus);
        let in_use: Vec<bool> = switches
            .iter()
            .map(|s| s.nodes.overlaps(&self.chosen))
            .collect();
        let leaves = || (0..switches.len()).filter(|&at| switches[at].level == 0);
        let mut taken = 0;
        for leaf in leaves().filter(|&leaf| in_use[leaf]) {
            // Slurm deducts from each leaf the nodes taken from the earlier ones as well.
            taken += self.take_leaf(&switches[leaf], &open);
            branches.deduct(leaf, taken);
        }
        (0..switches.len())
            .filter(|&at| in_use[at])
            .for_each(|at| branches.add_distances(at));
        while !self.is_finished() {
            let others = leaves().filter(|&leaf| !in_use[leaf]);
            let Some(leaf) = branches.best_leaf(others, self.budget.nodes, self.budget.cpus) else {
                break;
            };
            branches.add_distances(leaf);
            if self.take_leaf(&switches[leaf], &open) == 0 {
                break;
            }
            branches.deduct(leaf, branches.nodes[leaf]);
        }
        let error = match self.budget.room {
            0 if !self.is_complete() => ChoiceError::NODE_LIMIT,
            _ if self.is_viable() => return Ok(()),
            _ => ChoiceError::UNIT_SHORT,
        };
        self.tree_falls_short(error, Next::SmallestOf(self.chosen.clone()), tree)
    }

    /// Returns how many nodes it took.
    fn take_leaf(&mut self, leaf: &Switch, open: &NodeSet) -> i64 {
        let nodes = leaf.nodes.iter().filter(|&node| open.contains(node));
        nodes
            .filter(|&node| !self.is_finished() && self.take(node))
            .count() as i64
    }

    /// The tree is to blame only if some candidates lie outside it.
    fn tree_falls_short<T>(
        &mut self,
        error: ChoiceError,
        next: Next,
        tree: &NodeSet,
    ) -> Result<T, Setback> {
        let scope = if self.candidates.is_subset(tree) {
            Scope::Anywhere
        } else {
            Scope::Tree
        };
        self.fall_short(error, next, scope, tree)
    }
}

impl<'a> Branches<'a> {
    fn new(switches: &'a [Switch], open: &NodeSet, cpus: &'a [i64]) -> Self {
        let mut neighbours: Vec<Vec<usize>> = switches.iter().map(|s| s.children.clone()).collect();
        for (at, switch) in switches.iter().enumerate() {
            switch
                .children
                .iter()
                .for_each(|&child| neighbours[child].push(at));
        }
        Self {
            switches,
            nodes: switches
                .iter()
                .map(|s| s.nodes.overlap_len(open) as i64)
                .collect(),
            cpus,
            distance: vec![Some(0); switches.len()],
            neighbours,
        }
    }

    fn deduct(&mut self, leaf: usize, count: i64) {
        for at in core::iter::successors(Some(leaf), |&at| self.switches[at].parent) {
            self.nodes[at] = (self.nodes[at] - count).max(0);
        }
    }

    fn add_distances(&mut self, from: usize) {
        let mut hops = vec![None; self.switches.len()];
        hops[from] = Some(0);
        let mut frontier = VecDeque::from([(from, 0)]);
        while let Some((at, so_far)) = frontier.pop_front() {
            for &next in &self.neighbours[at] {
                if hops[next].is_none() {
                    hops[next] = Some(so_far + 1);
                    frontier.push_back((next, so_far + 1));
                }
            }
        }
        for (sum, hops) in self.distance.iter_mut().zip(hops) {
            *sum = sum.zip(hops).map(|(sum, hops)| sum + hops);
        }
    }

    /// A leaf wins if it is nearer and holds the rest of the job, or as near and a better fit.
    fn best_leaf(
        &self,
        leaves: impl Iterator<Item = usize>,
        nodes: i64,
        cpus: i64,
    ) -> Option<usize> {
        let usable = leaves.filter(|&leaf| self.nodes[leaf] > 0 && self.distance[leaf].is_some());
        usable.reduce(|best, leaf| {
            let (order, holds) = self.compare(leaf, best, nodes, cpus);
            let wins = match self.distance[leaf].cmp(&self.distance[best]) {
                Ordering::Less => holds,
                Ordering::Equal => order.is_gt(),
                Ordering::Greater => false,
            };
            if wins { leaf } else { best }
        })
    }

    /// Climbs from both switches until one holds the job or they meet. Returns whether `one` is
    /// the better fit at that height, and whether it holds the job there.
    fn compare(&self, mut one: usize, mut other: usize, nodes: i64, cpus: i64) -> (Ordering, bool) {
        let holds = |at: usize| self.nodes[at] >= nodes && self.cpus[at] >= cpus;
        while let (Some(above), Some(above_other)) =
            (self.switches[one].parent, self.switches[other].parent)
            && above != above_other
            && !holds(one)
            && !holds(other)
        {
            (one, other) = (above, above_other);
        }
        let rank = |at: usize| {
            let size = if holds(at) {
                -self.nodes[at]
            } else {
                self.nodes[at]
            };
            (holds(at), size, -i64::from(self.switches[at].level))
        };
        (rank(one).cmp(&rank(other)), holds(one))
    }
}
