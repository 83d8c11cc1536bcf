//! The rules that take nodes one by one, by weight and then in an order of their own.

use alloc::vec::Vec;

use super::budget::Budget;
use super::chooser::{Chooser, Outcome};
use crate::model::ids::NodeId;
use crate::model::obstacle::choice::ChoiceRule;
use crate::model::release::LlnMetric;
use crate::model::sets::NodeSet;

impl Chooser<'_> {
    /// `pack_serial_at_end`.
    pub fn last_first(&mut self) -> Outcome {
        self.in_order(ChoiceRule::SerialAtEnd, |chooser, group| {
            chooser.take_until_finished(group.into_iter().rev())
        })
    }

    /// `bf_busy_nodes`. Slurm goes on to the idle nodes even if the busy ones were enough, and
    /// so plans one node too many.
    pub fn busy_first(&mut self, idle: &NodeSet) -> Outcome {
        self.in_order(ChoiceRule::BusyFirst, |chooser, group| {
            let (idle, busy): (Vec<_>, Vec<_>) = group.into_iter().partition(|&n| idle.contains(n));
            chooser.take_until_finished(busy) | chooser.take_until_finished(idle)
        })
    }

    pub fn least_loaded(&mut self) -> Outcome {
        self.in_order(ChoiceRule::LeastLoaded, |chooser, mut group| {
            let mut last_free = None;
            while let Some((at, offered)) = chooser.emptiest(&group, last_free) {
                let node = group.remove(at);
                if chooser.take_with(node, offered) {
                    last_free = Some(chooser.fit(node).max_cpus);
                    if chooser.is_finished() {
                        return true;
                    }
                }
            }
            false
        })
    }

    /// `take_group` returns whether the job is finished.
    fn in_order(
        &mut self,
        rule: ChoiceRule,
        mut take_group: impl FnMut(&mut Self, Vec<NodeId>) -> bool,
    ) -> Outcome {
        self.rule = rule;
        self.cap_nodes_at_tasks();
        if self.begin_flat()? {
            return Ok(());
        }
        for mut group in self.by_weight() {
            group.retain(|&node| !self.chosen.contains(node));
            if self.budget.room == 0 || take_group(self, group) {
                break;
            }
        }
        self.end_flat(self.budget.min_nodes <= 0)
    }

    pub fn cap_nodes_at_tasks(&mut self) {
        self.range.max = self.range.max.min(self.ask.tasks.unwrap_or(u32::MAX));
        self.budget = Budget::new(self.ask, self.range);
    }

    fn take_until_finished(&mut self, nodes: impl IntoIterator<Item = NodeId>) -> bool {
        (nodes.into_iter()).any(|node| self.appraise_and_take(node) && self.is_finished())
    }

    /// The place in `group` of the least loaded node, and the CPUs to count for it. The search ends
    /// early at a node with as many free CPUs as the last one taken.
    fn emptiest(&mut self, group: &[NodeId], last_free: Option<u32>) -> Option<(usize, u32)> {
        let metric = self.ask.config.rules.lln_metric;
        let mut best: Option<(usize, (u64, u64))> = None;
        let mut last_offer = 0;
        for (at, &node) in group.iter().enumerate() {
            last_offer = self.appraise(node);
            let (free, of) = self.emptiness(node, metric);
            let emptier = best.is_none_or(|(_, (most, most_of))| free * most_of > most * of);
            if last_offer > 0 && emptier {
                best = Some((at, (free, of)));
                if metric != LlnMetric::UsableCpus && Some(self.fit(node).max_cpus) == last_free {
                    break;
                }
            }
        }
        let (at, _) = best?;
        // Slurm counts for the winner the CPUs of whichever node it looked at last.
        let stale = metric == LlnMetric::FreeShare;
        Some((
            at,
            if stale {
                last_offer
            } else {
                self.offered(group[at])
            },
        ))
    }

    /// As a fraction.
    fn emptiness(&self, node: NodeId, metric: LlnMetric) -> (u64, u64) {
        let fit = self.fit(node);
        match metric {
            LlnMetric::UsableCpus => (fit.cpus.into(), 1),
            LlnMetric::FreeCpus => (fit.max_cpus.into(), 1),
            LlnMetric::FreeShare => (
                fit.max_cpus.into(),
                self.ask.config.node(node).shape.cpus.into(),
            ),
        }
    }
}
