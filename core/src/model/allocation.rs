//! What a running job holds.

use alloc::vec::Vec;
use core::cell::OnceCell;
use core::fmt;
use core::ops::{Deref, Range};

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
/// long history of wide jobs would not fit in memory otherwise. Reading it as a slice spells it out.
#[derive(Clone, Default)]
pub struct NodeShares {
    /// The first share of each run, and the run's length.
    runs: Vec<(NodeShare, u32)>,
    spelt_out: OnceCell<Vec<NodeShare>>,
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

    pub fn push(&mut self, share: NodeShare) {
        self.spelt_out.take();
        match self.runs.last_mut() {
            Some((first, count))
                if first.node.0 + *count == share.node.0
                    && (first.cpus, first.memory) == (share.cpus, share.memory)
                    && (&first.cores, &first.gres) == (&share.cores, &share.gres) =>
            {
                *count += 1
            }
            _ => self.runs.push((share, 1)),
        }
    }

    /// Adds a node with the same share as the last.
    #[inline]
    pub fn repeat_on(&mut self, node: NodeId) {
        self.spelt_out.take();
        match self.runs.last_mut() {
            Some((first, count)) if first.node.0 + *count == node.0 => *count += 1,
            Some((first, _)) => {
                let share = first.on(node);
                self.runs.push((share, 1));
            }
            None => {}
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&NodeShare) -> bool) {
        *self = self.iter().filter(|share| keep(share)).cloned().collect();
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

impl Deref for NodeShares {
    type Target = [NodeShare];

    fn deref(&self) -> &[NodeShare] {
        let spell_out = || self.by_node().map(|(node, share)| share.on(node)).collect();
        self.spelt_out.get_or_init(spell_out)
    }
}

impl<'a> IntoIterator for &'a NodeShares {
    type Item = &'a NodeShare;
    type IntoIter = core::slice::Iter<'a, NodeShare>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl FromIterator<NodeShare> for NodeShares {
    fn from_iter<I: IntoIterator<Item = NodeShare>>(shares: I) -> Self {
        let mut all = Self::default();
        shares.into_iter().for_each(|share| all.push(share));
        all
    }
}

impl From<[NodeShare; 1]> for NodeShares {
    fn from(shares: [NodeShare; 1]) -> Self {
        shares.into_iter().collect()
    }
}

impl PartialEq for NodeShares {
    fn eq(&self, other: &Self) -> bool {
        self.runs == other.runs
    }
}

impl Eq for NodeShares {}

impl fmt::Debug for NodeShares {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.runs.fmt(f)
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
        assert_eq!(shares[..], given);
    }
}
