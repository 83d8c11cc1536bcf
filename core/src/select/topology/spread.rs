//! `--spread-job`: as many nodes as the job may have, with its tasks dealt evenly over them.

use alloc::vec;
use alloc::vec::Vec;

use super::chooser::{Chooser, Outcome};
use crate::model::ids::NodeId;
use crate::model::obstacle::choice::ChoiceRule;
use crate::model::sets::NodeSet;

impl Chooser<'_> {
    pub fn spread(&mut self) -> Outcome {
        self.rule = ChoiceRule::Spread;
        let mut room_before = i64::from(self.range.max);
        self.cap_nodes_at_tasks();
        let start = self.budget.clone();
        for node in self.candidates.clone().iter() {
            self.appraise(node);
        }
        // The CPUs dealt to each fit.
        let mut dealt = vec![0; self.fits.len()];
        let ask = self.ask;
        for node in ask.required.iter().flat_map(NodeSet::iter) {
            self.seat_first_task(node, &mut dealt);
        }
        let groups = self.by_weight();
        loop {
            if self.budget.room != 0 {
                self.seat_on_more_nodes(&groups, &mut dealt);
            }
            self.deal_tasks(&mut dealt);
            let room = self.budget.room;
            if self.budget.has_resources(ask) || room == 0 || room == room_before {
                break;
            }
            room_before = room;
            self.budget.nodes += i64::from(self.budget.nodes == 0);
        }
        self.budget = start;
        for node in core::mem::take(&mut self.chosen).iter() {
            self.take_with(
                node,
                dealt[self.slot(node)].max(ask.request.min_cpus_per_node),
            );
        }
        self.end_flat(self.budget.min_nodes <= 0)
    }

    /// Slurm takes at least one node of every weight, even once the job has all that it may.
    fn seat_on_more_nodes(&mut self, groups: &[Vec<NodeId>], dealt: &mut [u32]) {
        for group in groups {
            for &node in group {
                if self.offered(node) > 0 && !self.chosen.contains(node) {
                    self.seat_first_task(node, dealt);
                    if self.budget.room == 0 || self.budget.nodes <= 0 {
                        break;
                    }
                }
            }
        }
    }

    fn seat_first_task(&mut self, node: NodeId, dealt: &mut [u32]) {
        dealt[self.slot(node)] = self.ask.cpus_per_task;
        self.budget.spend(1, self.ask.cpus_per_task);
        self.chosen.insert(node);
    }

    fn deal_tasks(&mut self, dealt: &mut [u32]) {
        let mut open: Vec<NodeId> = self.chosen.iter().collect();
        while self.budget.cpus > 0 && !open.is_empty() {
            open.retain(|&node| dealt[self.slot(node)] < self.offered(node));
            for &node in &open {
                if self.budget.cpus > 0 {
                    dealt[self.slot(node)] += self.ask.cpus_per_task;
                    self.budget.cpus -= i64::from(self.ask.cpus_per_task);
                }
            }
        }
    }
}
