//! The runs of "Best fit" in `choosing-nodes.md`, which `select/linear` uses too: how neighbours
//! form them, and which is taken next. Acts on `--contiguous`.

use alloc::vec::Vec;
use core::ops::Range;

use super::need::{JobNeed, JointWorth};
use crate::model::ids::NodeId;
use crate::select::node_rank::NodeRank;

pub struct NodeRun {
    pub nodes: Range<usize>,
    /// Its first required node.
    anchor: Option<usize>,
    /// `None` while it has only required nodes.
    weight: Option<NodeRank>,
    /// Of those that are not required.
    pub worth: JointWorth,
}

impl NodeRun {
    pub fn is_anchored(&self) -> bool {
        self.anchor.is_some()
    }

    /// Upward from the anchor, or else from the start, and then downward.
    pub fn in_order(&self) -> impl Iterator<Item = NodeId> + use<> {
        let Range { start, end } = self.nodes;
        let from = self.anchor.unwrap_or(start);
        (from..end).chain((start..from).rev()).map(NodeId::new)
    }

    /// This is no ordering: the best of several depends on the order in which they are compared.
    fn replaces(&self, best: &Self, holds: [bool; 2], contiguous: bool) -> bool {
        let [holds, best_holds] = holds;
        let is_snugger = if holds {
            !best_holds || self.worth.cpus < best.worth.cpus
        } else {
            self.worth.cpus > best.worth.cpus
        };
        (self.is_anchored() && !best.is_anchored())
            || self.weight < best.weight
            || (self.weight == best.weight && is_snugger)
            || (contiguous && holds && !best_holds)
    }
}

/// Built up in node order. A node that is left out is a gap.
pub struct NodeRuns {
    runs: Vec<NodeRun>,
    contiguous: bool,
    no_nodes: JointWorth,
    /// The node after the latest required ones that belong to no run.
    strays_end: Option<usize>,
}

impl NodeRuns {
    pub fn new(need: &JobNeed, contiguous: bool) -> Self {
        Self {
            runs: Vec::new(),
            contiguous,
            no_nodes: need.no_nodes(),
            strays_end: None,
        }
    }

    /// Adds neighbours of one weight. The caller adds what they are worth to the result.
    pub fn add(&mut self, nodes: Range<usize>, weight: NodeRank) -> &mut JointWorth {
        let goes_on = self.goes_on(nodes.start, weight) == Some(true);
        let run = self.extend(nodes, goes_on);
        run.weight = Some(weight);
        &mut run.worth
    }

    pub fn add_required(&mut self, node: NodeId, weight: NodeRank) {
        let node = node.index();
        let goes_on = self.goes_on(node, weight);
        if goes_on == Some(false) || self.strays_end == Some(node) {
            self.strays_end = Some(node + 1);
        } else {
            let run = self.extend(node..node + 1, goes_on.is_some());
            run.anchor.get_or_insert(node);
        }
    }

    /// Whether the last run admits this weight, or `None` after a gap.
    fn goes_on(&self, node: usize, weight: NodeRank) -> Option<bool> {
        let last = self.runs.last().filter(|last| last.nodes.end == node)?;
        Some(self.contiguous || last.weight.is_none_or(|its| its == weight))
    }

    fn extend(&mut self, nodes: Range<usize>, goes_on: bool) -> &mut NodeRun {
        if !goes_on {
            self.runs.push(NodeRun {
                nodes: nodes.clone(),
                anchor: None,
                weight: None,
                worth: self.no_nodes.clone(),
            });
        }
        let last = self.runs.len() - 1;
        self.runs[last].nodes.end = nodes.end;
        &mut self.runs[last]
    }

    /// Leaves only the runs that the job may take. Call it once all nodes are added.
    pub fn close(&mut self, has_required: bool) {
        self.runs.retain(|run| run.weight.is_some());
        if self.contiguous && has_required {
            self.runs.retain(NodeRun::is_anchored);
            if self.runs.len() > 1 {
                self.runs.clear();
            }
        }
    }

    /// Removes the run that a job in this `need` takes next.
    pub fn next_for(&mut self, need: &JobNeed) -> Option<NodeRun> {
        let judged = self.runs.iter().enumerate();
        let judged = judged.map(|(place, run)| (place, run, need.is_held_by(&run.worth)));
        let (place, _, holds) = judged.reduce(|best, next| {
            let replaces = next.1.replaces(best.1, [next.2, best.2], self.contiguous);
            if replaces { next } else { best }
        })?;
        (holds || !self.contiguous).then(|| self.runs.remove(place))
    }
}
