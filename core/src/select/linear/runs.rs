//! Which whole nodes a job takes: from as few runs of neighbours as possible.

use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::model::ids::NodeId;
use crate::model::obstacle::placement::{PlacementNote, PlacementObstacle, WholeNodeRule};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Stage, Trace};
use crate::select::candidates::{has_required, task_capacity};
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

pub fn choose(
    ask: &SelectRequest,
    range: NodeRange,
    usable: &NodeSet,
    trace: &mut Trace,
) -> Option<NodeSet> {
    trace.note(|| Note::Placement(PlacementNote::Fitting(usable.clone())));
    trace.enter(Stage::Choice);
    let (asked, fitting) = (range.min, usable.len() as u32);
    if fitting < asked {
        trace.note(|| Note::Blocked(PlacementObstacle::TooFewNodes { asked, fitting }.into()));
        return None;
    }
    if !has_required(ask.required.as_ref(), usable, trace) {
        return None;
    }
    let mut basket = Basket {
        ask,
        chosen: NodeSet::default(),
        nodes_wanted: range.wanted.max(range.min).into(),
        nodes_optional: range.wanted.saturating_sub(range.min).into(),
        nodes_allowed: range.max,
        cpus_wanted: ask.min_cpus.into(),
    };
    let runs = basket.take_required(usable);
    let sizes = || usable.iter().map(|node| i64::from(cpus_on(ask, node)));
    let smallest = sizes().min().unwrap_or(0);
    let rule = if sizes().any(|size| size != smallest)
        && basket.cpus_wanted > smallest * basket.nodes_wanted
    {
        basket.take_largest(usable);
        WholeNodeRule::LargestFirst
    } else {
        basket.take_runs(runs);
        WholeNodeRule::Neighbours
    };
    if basket.cpus_wanted > 0 || !basket.would_do(0) {
        let (asked, contiguous) = (ask.min_cpus, ask.request.contiguous);
        let offered = || {
            basket
                .chosen
                .iter()
                .map(|node| cpus_on(ask, node))
                .fold(0, u32::saturating_add)
        };
        trace.note(|| {
            Note::Blocked(
                PlacementObstacle::WholeNodeCpus {
                    asked,
                    offered: offered(),
                    contiguous,
                }
                .into(),
            )
        });
        return None;
    }
    trace.note(|| Note::Placement(PlacementNote::WholeNodes(basket.chosen.clone(), rule)));
    Some(basket.chosen)
}

fn cpus_on(ask: &SelectRequest, node: NodeId) -> u32 {
    let request = ask.request;
    let for_tasks = request
        .tasks_per_node
        .map(|tasks| tasks.saturating_mul(request.cpus_per_task));
    task_capacity(request, &ask.config.node(node).shape).min(for_tasks.unwrap_or(u32::MAX))
}

/// Usable neighbours. The counts leave out the required ones, which are taken first.
#[derive(Clone, Copy, Default)]
struct Run {
    first: u32,
    last: u32,
    nodes: i64,
    cpus: i64,
    first_required: Option<u32>,
}

struct Basket<'s, 'a> {
    ask: &'s SelectRequest<'a>,
    chosen: NodeSet,
    nodes_wanted: i64,
    /// How many of the wanted nodes the job can do without.
    nodes_optional: i64,
    nodes_allowed: u32,
    cpus_wanted: i64,
}

impl Basket<'_, '_> {
    fn take(&mut self, node: NodeId, cpus: u32) {
        self.chosen.insert(node);
        self.nodes_wanted -= 1;
        self.nodes_allowed -= 1;
        self.cpus_wanted -= i64::from(cpus);
    }

    fn wants_more(&self) -> bool {
        self.nodes_allowed > 0 && (self.nodes_wanted > 0 || self.cpus_wanted > 0)
    }

    fn would_do(&self, more_nodes: i64) -> bool {
        more_nodes >= self.nodes_wanted - self.nodes_optional
    }

    fn is_met_by(&self, run: &Run) -> bool {
        run.cpus >= self.cpus_wanted && self.would_do(run.nodes)
    }

    /// Returns the runs that have other nodes to offer.
    fn take_required(&mut self, usable: &NodeSet) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for node in usable.iter() {
            let mut run = runs
                .pop_if(|run| run.last + 1 == node.0)
                .unwrap_or_default();
            if run.nodes == 0 {
                run.first = node.0;
            }
            run.last = node.0;
            let cpus = cpus_on(self.ask, node);
            if self.nodes_allowed > 0 && self.ask.required.iter().any(|nodes| nodes.contains(node))
            {
                run.first_required.get_or_insert(node.0);
                self.take(node, cpus);
            } else {
                run.nodes += 1;
                run.cpus += i64::from(cpus);
            }
            runs.push(run);
        }
        runs.retain(|run| run.nodes > 0);
        runs
    }

    /// Among equals the last comes first.
    fn take_largest(&mut self, usable: &NodeSet) {
        let left = usable - &self.chosen;
        let mut left: Vec<_> = left
            .iter()
            .map(|node| (cpus_on(self.ask, node), node))
            .collect();
        left.sort_by_key(|sized| Reverse(*sized));
        for (cpus, node) in left {
            if self.wants_more() {
                self.take(node, cpus);
            }
        }
    }

    fn take_runs(&mut self, mut runs: Vec<Run>) {
        let contiguous = self.ask.request.contiguous;
        if contiguous && self.ask.required.is_some() {
            runs.retain(|run| run.first_required.is_some());
            if runs.len() > 1 {
                return;
            }
        }
        while let Some(best) = self.best_of(&runs).filter(|_| self.wants_more()) {
            let run = runs.remove(best);
            if contiguous && !self.is_met_by(&run) {
                return;
            }
            // Upward from the first required node, then downward.
            let start = run.first_required.unwrap_or(run.first);
            for node in (start..=run.last)
                .chain((run.first..start).rev())
                .map(NodeId)
            {
                if self.wants_more() && !self.chosen.contains(node) {
                    self.take(node, cpus_on(self.ask, node));
                }
            }
            if contiguous {
                // Slurm takes the run to have sufficed even where the node limit cut it short.
                (self.nodes_wanted, self.cpus_wanted) = (0, 0);
            }
        }
    }

    /// The smallest run that is enough, else the largest. One with required nodes displaces any
    /// earlier one without, but can itself be displaced.
    fn best_of(&self, runs: &[Run]) -> Option<usize> {
        let better = |run: &Run, best: &Run| {
            (run.first_required.is_some() && best.first_required.is_none())
                || if self.is_met_by(run) {
                    !self.is_met_by(best) || run.cpus < best.cpus
                } else {
                    run.cpus > best.cpus
                }
        };
        (0..runs.len()).reduce(|best, place| {
            if better(&runs[place], &runs[best]) {
                place
            } else {
                best
            }
        })
    }
}
