//! A shortcut: the first attempt at the best fit, which takes like neighbours together.

use alloc::vec::Vec;

use super::best_fit::Run;
use super::budget::{Budget, smallest_share};
use super::chooser::Chooser;
use crate::model::ids::NodeId;
use crate::select::fit::NodeFit;
use crate::select::request::SelectRequest;

/// Whether nothing but its CPUs and its weight tells one node from another for this job.
pub(super) fn suits(ask: &SelectRequest) -> bool {
    ask.gres.is_empty() && ask.required.is_none() && !ask.request.contiguous
}

impl Chooser<'_> {
    /// The fits that the job keeps, or `None` if the attempt fails.
    pub fn best_fit_in_bulk(&mut self, fits: &[NodeFit]) -> Option<Vec<NodeFit>> {
        self.budget = Budget::new(self.ask, self.range);
        let mut runs = self.runs_of(fits);
        let mut taken = Vec::with_capacity(fits.len() + 1);
        while !self.is_finished()
            && let Some(best) = self.best_run(&runs)
        {
            let run = runs.remove(best);
            let run = &fits[run.first..=run.last];
            let completing = run
                .iter()
                .filter(|fit| i64::from(fit.cpus) >= self.budget.cpus);
            match completing
                .min_by_key(|fit| fit.cpus)
                .filter(|_| self.budget.nodes <= 1)
            {
                Some(tightest) => self.take_up_to(1, tightest, &mut taken),
                None => run
                    .iter()
                    .for_each(|fit| self.take_up_to(fit.count, fit, &mut taken)),
            }
        }
        taken.sort_unstable_by_key(|fit| fit.node);
        (self.nodes_suffice(0) && self.budget.has_resources(self.ask)).then_some(taken)
    }

    /// Their `first` and `last` are places among the fits.
    fn runs_of(&self, fits: &[NodeFit]) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::with_capacity(fits.len());
        for (place, fit) in fits.iter().enumerate() {
            if self.budget.appraise(self.ask, &mut fit.clone(), true) == Ok(0) {
                continue;
            }
            let goes_on = |run: &Run| {
                run.weight == Some(fit.weight) && fits[run.last].nodes().end == fit.node.index()
            };
            if !runs.last().is_some_and(goes_on) {
                runs.push(Run {
                    first: place,
                    ..self.new_run(Some(fit.weight))
                });
            }
            if let Some(run) = runs.last_mut() {
                run.last = place;
                run.pool.nodes += i64::from(fit.count);
                run.pool.cpus += i64::from(fit.count) * i64::from(fit.cpus);
            }
        }
        runs
    }

    fn take_up_to(&mut self, count: u32, fit: &NodeFit, taken: &mut Vec<NodeFit>) {
        let (ask, budget) = (self.ask, &mut self.budget);
        let (smallest, earlier) = (smallest_share(ask, fit.node), taken.len());
        let takes_more = |budget: &Budget| {
            let is_complete = budget.nodes <= 0 && budget.cpus <= 0;
            budget.room > i64::from(i64::from(fit.cpus) < budget.cpus) && !is_complete
        };
        let mut done = 0;
        while done < count && takes_more(budget) {
            let trimmed = budget.trim(ask, fit, fit.cpus, smallest);
            let (cpus, mut nodes) = (trimmed.unwrap_or(fit.cpus), 1);
            if cpus == 0 {
                return;
            }
            // If it takes this node and a later one untrimmed, so it does all between.
            while trimmed.is_none()
                && done + 2 * nodes <= count
                && let later = budget.after(2 * nodes - 1, cpus)
                && takes_more(&later)
                && later.trim(ask, fit, cpus, smallest).is_none()
            {
                nodes *= 2;
            }
            budget.spend(nodes, cpus);
            match taken[earlier..].last_mut() {
                Some(last) if last.cpus == cpus => last.count += nodes,
                _ => taken.push(NodeFit {
                    node: NodeId(fit.node.0 + done),
                    count: nodes,
                    cpus,
                    ..fit.clone()
                }),
            }
            done += nodes;
        }
    }
}
