//! Sets of nodes and of one node's cores, as bits.

use core::fmt;
use core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use fixedbitset::FixedBitSet;

pub use super::cores::CoreSet;
use super::ids::NodeId;

/// Grows as needed, so `NodeSet::default()` is the empty set of any cluster.
#[derive(Clone, Default)]
pub struct NodeSet(FixedBitSet);

impl NodeSet {
    /// The first `count` nodes.
    pub fn all(count: usize) -> Self {
        let mut bits = FixedBitSet::with_capacity(count);
        bits.insert_range(..);
        Self(bits)
    }

    pub fn insert(&mut self, node: NodeId) {
        self.0.grow_and_insert(node.index());
    }

    pub fn remove(&mut self, node: NodeId) {
        if self.contains(node) {
            self.0.remove(node.index());
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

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

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    pub fn overlap_len(&self, other: &Self) -> usize {
        self.0.intersection_count(&other.0)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(NodeId) -> bool) {
        for (block, bits) in self.0.as_mut_slice().iter_mut().enumerate() {
            let mut unseen = *bits;
            while unseen != 0 {
                let bit = unseen.trailing_zeros() as usize;
                unseen &= unseen - 1;
                if !keep(NodeId::new(block * usize::BITS as usize + bit)) {
                    *bits &= !(1 << bit);
                }
            }
        }
    }
}

impl PartialEq for NodeSet {
    fn eq(&self, other: &Self) -> bool {
        self.is_subset(other) && other.is_subset(self)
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
