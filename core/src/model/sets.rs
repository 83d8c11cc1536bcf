//! Sets of nodes and of one node's cores, as bits.

use core::fmt;
use core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Range, Sub, SubAssign};

use fixedbitset::FixedBitSet;

pub use super::cores::CoreSet;
use super::ids::NodeId;

const WORD: usize = usize::BITS as usize;

/// Grows as needed, so `NodeSet::default()` is the empty set of any cluster.
#[derive(Default)]
pub struct NodeSet(FixedBitSet);

impl NodeSet {
    /// An empty set that need not grow for the first `count` nodes.
    pub fn with_room(count: usize) -> Self {
        Self(FixedBitSet::with_capacity(count))
    }

    /// The first `count` nodes.
    pub fn all(count: usize) -> Self {
        let mut bits = FixedBitSet::with_capacity(count);
        bits.insert_range(..);
        Self(bits)
    }

    #[inline]
    pub fn insert(&mut self, node: NodeId) {
        self.0.grow_and_insert(node.index());
    }

    pub fn remove(&mut self, node: NodeId) {
        if self.contains(node) {
            self.0.remove(node.index());
        }
    }

    #[inline]
    pub fn set(&mut self, node: NodeId, is_member: bool) {
        if is_member {
            self.insert(node);
        } else {
            self.remove(node);
        }
    }

    pub fn set_run(&mut self, run: Range<usize>, are_members: bool) {
        self.0.grow(run.end);
        self.0.set_range(run, are_members);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn contains(&self, node: NodeId) -> bool {
        self.0.contains(node.index())
    }

    pub fn len(&self) -> usize {
        self.0.count_ones(..)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = NodeId> + '_ {
        self.0.ones().map(NodeId::new)
    }

    pub fn first(&self) -> Option<NodeId> {
        self.0.minimum().map(NodeId::new)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0)
    }

    /// Whether the nodes that are in both of `inner` are in both of `outer` too.
    pub fn common_within(inner: [&Self; 2], outer: [&Self; 2]) -> bool {
        let word = |set: &Self, index: usize| set.0.as_slice().get(index).copied().unwrap_or(0);
        let common = |[one, other]: [&Self; 2], index| word(one, index) & word(other, index);
        (0..inner[0].0.as_slice().len())
            .all(|index| common(inner, index) & !common(outer, index) == 0)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    pub fn overlap_len(&self, other: &Self) -> usize {
        self.0.intersection_count(&other.0)
    }

    /// The runs of consecutive nodes in the set. A node in `breaks` always begins one.
    pub fn runs<'a>(&'a self, breaks: &'a Self) -> impl Iterator<Item = Range<usize>> + 'a {
        let (nodes, breaks) = (self.0.as_slice(), breaks.0.as_slice());
        let mut end = 0;
        core::iter::from_fn(move || {
            let start = first_one(end, nodes.len(), |word| nodes[word])?;
            let stops = |word: usize| !nodes[word] | breaks.get(word).unwrap_or(&0);
            end = first_one(start + 1, nodes.len(), stops).unwrap_or(nodes.len() * WORD);
            Some(start..end)
        })
    }

    pub fn retain(&mut self, mut keep: impl FnMut(NodeId) -> bool) {
        for (block, bits) in self.0.as_mut_slice().iter_mut().enumerate() {
            let mut unseen = *bits;
            while unseen != 0 {
                let bit = unseen.trailing_zeros() as usize;
                unseen &= unseen - 1;
                if !keep(NodeId::new(block * WORD + bit)) {
                    *bits &= !(1 << bit);
                }
            }
        }
    }
}

/// The lowest bit, from `from` on, that is set in so many words.
fn first_one(from: usize, words: usize, word: impl Fn(usize) -> usize) -> Option<usize> {
    let mut wanted = usize::MAX << (from % WORD);
    (from / WORD..words).find_map(|index| {
        let bits = word(index) & core::mem::replace(&mut wanted, usize::MAX);
        (bits != 0).then(|| index * WORD + bits.trailing_zeros() as usize)
    })
}

impl Clone for NodeSet {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

impl PartialEq for NodeSet {
    fn eq(&self, other: &Self) -> bool {
        let (mine, theirs) = (self.0.as_slice(), other.0.as_slice());
        let common = mine.len().min(theirs.len());
        let rest = mine[common..].iter().chain(&theirs[common..]);
        mine.iter().zip(theirs).all(|(a, b)| a == b) && rest.fold(0, |all, word| all | word) == 0
    }
}

impl Eq for NodeSet {}

impl fmt::Debug for NodeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.ones()).finish()
    }
}

impl Extend<NodeId> for NodeSet {
    fn extend<I: IntoIterator<Item = NodeId>>(&mut self, nodes: I) {
        nodes.into_iter().for_each(|node| self.insert(node));
    }
}

impl FromIterator<NodeId> for NodeSet {
    fn from_iter<I: IntoIterator<Item = NodeId>>(nodes: I) -> Self {
        let mut set = Self::default();
        set.extend(nodes);
        set
    }
}

macro_rules! set_operator {
    ($operator:ident::$method:ident, $assigning:ident::$assign:ident, $with:ident) => {
        impl $assigning<&NodeSet> for NodeSet {
            fn $assign(&mut self, other: &NodeSet) {
                self.0.$with(&other.0);
            }
        }

        impl $operator for &NodeSet {
            type Output = NodeSet;

            fn $method(self, other: &NodeSet) -> NodeSet {
                let mut result = self.clone();
                result.$assign(other);
                result
            }
        }
    };
}

set_operator!(BitAnd::bitand, BitAndAssign::bitand_assign, intersect_with);
set_operator!(BitOr::bitor, BitOrAssign::bitor_assign, union_with);
set_operator!(Sub::sub, SubAssign::sub_assign, difference_with);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_end_at_gaps_breaks_and_the_last_word() {
        let nodes: NodeSet = (3..70).chain(100..128).map(NodeId::new).collect();
        let breaks: NodeSet = [3, 4, 64, 90].into_iter().map(NodeId::new).collect();
        let runs: Vec<_> = nodes.runs(&breaks).collect();
        assert_eq!(runs, [3..4, 4..64, 64..70, 100..128]);
    }
}
