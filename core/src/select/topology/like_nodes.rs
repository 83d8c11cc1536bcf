//! A shortcut: the first attempt of best fit, without taking runs of like nodes apart.

use alloc::vec::Vec;

use super::allowance::Allowance;
use super::best_fit::{passes_over, seeks_last_node};
use super::need::JobNeed;
use super::neighbours::NodeRuns;
use super::worth;
use crate::model::arrange::Arrange;
use crate::model::ids::NodeId;
use crate::select::fit::{NodeFit, node_count};
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

/// What the job gets. `None` if the attempt fails, or the job is not plain enough to tell.
pub(super) fn best_fit(
    request: &SelectRequest,
    range: NodeRange,
    fits: &[NodeFit],
) -> Option<Vec<NodeFit>> {
    let is_plain =
        request.gres.is_empty() && request.required.is_none() && !request.job_request.contiguous;
    if !is_plain || node_count(fits) < range.min {
        return None;
    }
    let need = JobNeed::without_gres(request, range);
    let mut runs = NodeRuns::new(&need, false);
    for fit in fits
        .iter()
        .filter(|fit| worth::without_gres(request, fit) > 0)
    {
        runs.add(fit.nodes(), fit.weight)
            .add(fit.count as usize, fit.cpus);
    }
    let mut job = Taker {
        request,
        allowance: Allowance::new(request, &need),
        need,
        taken: Vec::new(),
    };
    while !job.need.is_finished()
        && let Some(run) = runs.next_for(&job.need)
    {
        let place = |node| fits.partition_point(|fit| fit.node.index() < node);
        job.take_run(&fits[place(run.nodes.start)..place(run.nodes.end)]);
    }
    job.taken.arrange_by_key(|fit| fit.node);
    job.need.is_held().then_some(job.taken)
}

struct Taker<'p, 'a> {
    request: &'p SelectRequest<'a>,
    need: JobNeed<'a>,
    allowance: Allowance,
    taken: Vec<NodeFit>,
}

impl Taker<'_, '_> {
    fn take_run(&mut self, run: &[NodeFit]) {
        let supplying = run
            .iter()
            .filter(|fit| i64::from(fit.cpus) >= self.need.cpus);
        if seeks_last_node(&self.need)
            && let Some(fit) = supplying.min_by_key(|fit| fit.cpus)
        {
            return self.take(fit, fit.node.index());
        }
        for fit in run {
            for node in fit.nodes() {
                if self.need.is_finished() || passes_over(&self.need, fit.cpus) {
                    break;
                }
                self.take(fit, node);
            }
        }
    }

    /// Takes one of the nodes that `fit` stands for.
    fn take(&mut self, fit: &NodeFit, node: usize) {
        let cut = self.allowance.cut(self.request, &self.need, fit, fit.cpus);
        let cpus = cut.unwrap_or(fit.cpus);
        if cpus == 0 {
            return;
        }
        self.allowance.spend(&mut self.need, cpus);
        match self.taken.last_mut() {
            Some(last)
                if last.node >= fit.node && (last.nodes().end, last.cpus) == (node, cpus) =>
            {
                last.count += 1;
            }
            _ => self.taken.push(NodeFit {
                node: NodeId::new(node),
                count: 1,
                cpus,
                ..fit.clone()
            }),
        }
    }
}
