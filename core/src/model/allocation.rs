//! What a running job holds.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use super::config::Megabytes;
use super::gres::GresAllocation;
use super::ids::NodeId;
use super::sets::{CoreSet, NodeSet};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    pub nodes: NodeSet,
    pub shares: NodeShares,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeShare {
    pub node: NodeId,
    pub cores: CoreSet,
    /// The CPUs that the job is charged for.
    pub cpus: u32,
    pub memory: Megabytes,
    pub gres: Vec<GresAllocation>,
}

/// A share for each node, in node order. Neighbours with like shares are stored once, since a
/// long history of wide jobs would not fit in memory otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeShares {
    /// The first share of each run, and the run's length.
    runs: Rc<Vec<(NodeShare, u32)>>,
}

impl Allocation {
    pub fn cpus(&self) -> u32 {
        let runs = self.shares.runs.iter();
        runs.map(|(share, count)| share.cpus * count).sum()
    }
}

impl NodeShares {
    pub fn len(&self) -> usize {
        self.runs.iter().map(|(_, count)| *count as usize).sum()
    }

    /// The nodes of each run, with the share of the first.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = (Range<u32>, &NodeShare)> {
        let runs = self.runs.iter();
        runs.map(|(share, count)| (share.node.0..share.node.0 + count, share))
    }

    /// Each node, with the share of the first node of its run.
    pub fn by_node(&self) -> impl Iterator<Item = (NodeId, &NodeShare)> {
        self.runs()
            .flat_map(|(nodes, share)| nodes.map(move |node| (NodeId(node), share)))
    }

    /// This node's share, which may name an earlier node.
    pub fn of(&self, node: NodeId) -> Option<&NodeShare> {
        let place = self.runs.partition_point(|(first, _)| first.node <= node);
        let (share, count) = &self.runs[place.checked_sub(1)?];
        (node.0 < share.node.0 + count).then_some(share)
    }

    /// The share of each node in turn, which may name an earlier node.
    pub fn each(&self) -> impl Iterator<Item = &NodeShare> {
        self.by_node().map(|(_, share)| share)
    }

    /// The sum of `amount` over all nodes.
    pub fn total(&self, amount: impl Fn(&NodeShare) -> u64) -> u64 {
        let runs = self.runs.iter();
        let amounts = runs.map(|(share, count)| amount(share).saturating_mul((*count).into()));
        amounts.fold(0, u64::saturating_add)
    }

    /// Adds so many nodes, from the share's own on.
    pub fn push(&mut self, share: NodeShare, nodes: u32) {
        let runs = Rc::make_mut(&mut self.runs);
        match runs.last_mut() {
            Some((first, count))
                if first.node.0 + *count == share.node.0
                    && (first.cpus, first.memory) == (share.cpus, share.memory)
                    && (&first.cores, &first.gres) == (&share.cores, &share.gres) =>
            {
                *count += nodes
            }
            _ => runs.push((share, nodes)),
        }
    }

    pub fn keep_on(&mut self, nodes: &NodeSet) {
        let kept = self.by_node().filter(|(node, _)| nodes.contains(*node));
        *self = kept.map(|(node, share)| share.on(node)).collect();
    }
}

impl NodeShare {
    /// The same share of another node.
    pub fn on(&self, node: NodeId) -> Self {
        Self {
            node,
            ..self.clone()
        }
    }
}

impl FromIterator<NodeShare> for NodeShares {
    fn from_iter<I: IntoIterator<Item = NodeShare>>(shares: I) -> Self {
        let mut all = Self::default();
        shares.into_iter().for_each(|share| all.push(share, 1));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_read_back_as_they_were_given() {
        let share = |(node, cpus)| NodeShare {
            node: NodeId(node),
            cpus,
            ..NodeShare::default()
        };
        let given = [(0, 4), (1, 4), (2, 2), (4, 2), (5, 2)].map(share);
        let shares: NodeShares = given.iter().cloned().collect();
        assert_eq!((shares.len(), shares.runs().count()), (5, 3));
        assert!(
            shares
                .by_node()
                .map(|(node, share)| share.on(node))
                .eq(given)
        );
    }
}
