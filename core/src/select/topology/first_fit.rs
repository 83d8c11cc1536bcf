//! The test for a job of at most one node, which takes the first node that passes.

use super::budget::Budget;
use crate::model::obstacle::gres::GresObstacle;
use crate::model::trace::{Note, Trace};
use crate::select::fit::NodeFit;
use crate::select::gres::Tally;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

/// One round over the nodes. The first round keeps jobs on the sockets of their GRES.
pub struct FirstFit<'a> {
    ask: &'a SelectRequest<'a>,
    first_round: bool,
    /// Slurm keeps counting the GRES of the nodes that failed.
    tally: Tally,
}

impl<'a> FirstFit<'a> {
    pub fn new(ask: &'a SelectRequest<'a>, first_round: bool) -> Self {
        Self {
            ask,
            first_round,
            tally: Tally::new(&ask.gres),
        }
    }

    /// If the node passes, `fit` is left with the CPUs and cores that the job keeps.
    pub fn takes(&mut self, fit: &mut NodeFit, trace: &mut Trace) -> bool {
        let ask = self.ask;
        let mut budget = Budget::new(ask, NodeRange::exactly(1));
        core::mem::swap(&mut budget.tally, &mut self.tally);
        let passed = self.test(&mut budget, fit);
        self.tally = budget.tally;
        match passed {
            Ok(true) => fit.clip_cores(&ask.config.node(fit.node).shape),
            Err(ref obstacle) if !self.first_round => {
                trace.note(|| Note::NodeRefused(fit.node, obstacle.clone().into()));
            }
            _ => {}
        }
        passed == Ok(true)
    }

    fn test(&self, budget: &mut Budget, fit: &mut NodeFit) -> Result<bool, GresObstacle> {
        let ask = self.ask;
        let offered = budget.appraise(ask, fit, self.first_round)?;
        let cpus = budget.claim(ask, fit, offered);
        if let Some((request, _)) = budget.tally.unmet(&ask.gres, &Tally::default()) {
            return Err(fit.offer.gres.lacks_for_job(&ask.gres, fit.node, request));
        }
        Ok(cpus > 0 && cpus >= ask.min_cpus)
    }
}
