//! The default rule: take nodes from runs of consecutive nodes. The lightest run comes first, and
//! among equals the smallest that holds the job, or else the largest.

use alloc::vec::Vec;

use super::ChoiceError;
use super::chooser::{Chooser, Next, Outcome, Pool};
use crate::model::ids::NodeId;
use crate::model::obstacle::choice::{ChoiceRule, Scope};
use crate::model::sets::NodeSet;

/// Neighbours in the node table that all fit the job, and have one weight unless it is contiguous.
pub(super) struct Run {
    pub first: usize,
    pub last: usize,
    /// Without the nodes that the job names.
    pub pool: Pool,
    pub weight: Option<u64>,
    pub first_required: Option<usize>,
}

impl Run {
    fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (self.first..=self.last).map(NodeId::new)
    }
}

impl Chooser<'_> {
    pub fn best_fit(&mut self) -> Outcome {
        let contiguous = self.ask.request.contiguous;
        self.rule = if contiguous {
            ChoiceRule::Contiguous
        } else {
            ChoiceRule::BestFit
        };
        if self.begin_flat()? {
            return Ok(());
        }
        let mut runs = self.runs();
        if contiguous && self.ask.required.is_some() {
            runs.retain(|run| run.first_required.is_some());
            if runs.len() > 1 {
                runs.clear();
            }
        }
        while !self.is_finished() {
            let best = self.best_run(&runs);
            let Some(at) = best.filter(|&at| !contiguous || self.suffices(&runs[at].pool)) else {
                break;
            };
            let run = runs.remove(at);
            match run.first_required {
                Some(anchor) => self.take_around(&run, anchor),
                None => self.take_from(&run),
            }
        }
        let enough_nodes = self.nodes_suffice(0);
        if contiguous && !(enough_nodes && self.budget.has_resources(self.ask)) {
            let longest = runs
                .iter()
                .max_by_key(|run| (run.pool.nodes, run.pool.cpus));
            let mut nodes: NodeSet = longest.into_iter().flat_map(Run::nodes).collect();
            nodes |= &self.chosen;
            return self.fall_short(
                ChoiceError::Short,
                Next::Smallest,
                Scope::Consecutive,
                &nodes,
            );
        }
        self.end_flat(enough_nodes)
    }

    fn runs(&mut self) -> Vec<Run> {
        let mut runs = Vec::new();
        let mut run = self.new_run(None);
        let (mut previous, mut last) = (None, None);
        for node in self.candidates.clone().iter() {
            let required = self.is_required(node);
            if !required && self.appraise_next(node, &mut last) == 0 {
                continue;
            }
            let (at, weight) = (node.index(), self.fit(node).weight);
            let gap = previous
                .replace(at)
                .is_some_and(|previous| previous + 1 < at);
            let other_weight = run.weight.is_some_and(|own| own != weight);
            if gap || (other_weight && !self.ask.request.contiguous) {
                // After a change of weight, Slurm forgets named nodes at the head of the new run.
                let next = self.new_run((!gap).then_some(0));
                runs.push(core::mem::replace(&mut run, next));
            }
            if run.pool.nodes == 0 {
                run.first = at;
            }
            run.last = at;
            if required {
                run.first_required.get_or_insert(at);
            } else {
                self.add_to(&mut run.pool, node);
                run.weight = Some(weight);
            }
        }
        runs.push(run);
        runs.retain(|run| run.pool.nodes > 0);
        runs
    }

    pub fn new_run(&self, weight: Option<u64>) -> Run {
        Run {
            first: 0,
            last: 0,
            pool: self.empty_pool(),
            weight,
            first_required: None,
        }
    }

    /// Each run is compared with the best so far, and wins on any one count.
    pub fn best_run(&self, runs: &[Run]) -> Option<usize> {
        let mut best: Option<(usize, bool)> = None;
        for (at, run) in runs.iter().enumerate() {
            let holds = self.suffices(&run.pool);
            let wins = best.is_none_or(|(best, best_holds)| {
                let best = &runs[best];
                let by_size = match holds {
                    true => !best_holds || run.pool.cpus < best.pool.cpus,
                    false => run.pool.cpus > best.pool.cpus,
                };
                (run.first_required.is_some() && best.first_required.is_none())
                    || run.weight < best.weight
                    || (run.weight == best.weight && by_size)
                    || (self.ask.request.contiguous && holds && !best_holds)
            });
            if wins {
                best = Some((at, holds));
            }
        }
        best.map(|(at, _)| at)
    }

    /// Works up from the first named node, and then down from it.
    fn take_around(&mut self, run: &Run, anchor: usize) {
        for at in (anchor..=run.last).chain((run.first..anchor).rev()) {
            if self.is_finished() {
                break;
            }
            self.take(NodeId::new(at));
        }
    }

    fn take_from(&mut self, run: &Run) {
        if let Some(node) = self.tightest_node(run) {
            self.take(node);
            return;
        }
        for node in run.nodes() {
            if self.is_finished() {
                break;
            }
            if self.budget.room != 1 || i64::from(self.offered(node)) >= self.budget.cpus {
                self.take(node);
            }
        }
    }

    /// When one more node will do, the smallest that completes the job.
    fn tightest_node(&self, run: &Run) -> Option<NodeId> {
        let completes = |&node: &NodeId| {
            i64::from(self.offered(node)) >= self.budget.cpus && {
                let mut alone = self.empty_pool();
                self.add_to(&mut alone, node);
                self.covers_resources(&alone)
            }
        };
        let nodes = (self.budget.nodes <= 1).then(|| run.nodes())?;
        nodes
            .filter(completes)
            .min_by_key(|&node| self.offered(node))
    }
}
