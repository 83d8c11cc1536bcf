//! Sets of nodes and of one node's cores, as bits.

use core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Range, Sub, SubAssign};
use core::{fmt, iter};

pub use super::cores::CoreSet;
use super::ids::NodeId;
use super::words::Words;

const WORD: usize = u64::BITS as usize;

/// Grows as needed, so `NodeSet::default()` is the empty set of any cluster.
#[derive(Default)]
pub struct NodeSet(Words);

impl Clone for NodeSet {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

impl NodeSet {
    /// An empty set that need not grow for the first `count` nodes.
    #[inline]
    pub fn with_room(count: usize) -> Self {
        let mut set = Self::default();
        set.0.grow(count.div_ceil(WORD));
        set
    }

    /// The first `count` nodes.
    pub fn all(count: usize) -> Self {
        let mut set = Self::with_room(count);
        for (index, word) in set.0.iter_mut().enumerate() {
            let lacking = ((index + 1) * WORD).saturating_sub(count);
            *word = u64::MAX.unbounded_shr(lacking as u32);
        }
        set
    }

    #[inline]
    pub fn insert(&mut self, node: NodeId) {
        self.0.grow(node.index() / WORD + 1);
        self.0[node.index() / WORD] |= 1 << (node.index() % WORD);
    }

    #[inline]
    pub fn remove(&mut self, node: NodeId) {
        if let Some(word) = self.0.get_mut(node.index() / WORD) {
            *word &= !(1 << (node.index() % WORD));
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

    #[inline]
    pub fn set_run(&mut self, run: Range<usize>, are_members: bool) {
        match run.len() {
            0 => {}
            1 => self.set(NodeId::new(run.start), are_members),
            _ => self.set_long_run(run, are_members),
        }
    }

    fn set_long_run(&mut self, run: Range<usize>, are_members: bool) {
        let (first, last) = (run.start / WORD, (run.end - 1) / WORD);
        self.0.grow(last + 1);
        for (index, word) in (first..).zip(&mut self.0[first..=last]) {
            let from = if index == first { run.start % WORD } else { 0 };
            let spare = if index == last {
                run.end.wrapping_neg() % WORD
            } else {
                0
            };
            let bits = (u64::MAX << from) & (u64::MAX >> spare);
            *word = if are_members {
                *word | bits
            } else {
                *word & !bits
            };
        }
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    #[inline]
    pub fn contains(&self, node: NodeId) -> bool {
        self.word(node.index() / WORD) >> (node.index() % WORD) & 1 == 1
    }

    #[inline]
    fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn len(&self) -> usize {
        let words = self.0.iter().filter(|word| **word != 0);
        words.map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.overlaps(self)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = NodeId> + '_ {
        let words = self.0.iter().enumerate();
        words.flat_map(|(index, word)| Ones(*word).map(move |bit| NodeId::new(index * WORD + bit)))
    }

    /// Those that are in `other` too.
    pub fn iter_within<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = NodeId> + 'a {
        let words = iter::zip(&*self.0, &*other.0).map(|(mine, theirs)| mine & theirs);
        (words.enumerate())
            .flat_map(|(index, word)| Ones(word).map(move |bit| NodeId::new(index * WORD + bit)))
    }

    /// Its node, if it has just one.
    #[inline]
    pub fn only(&self) -> Option<NodeId> {
        let mut nodes = self.iter();
        nodes.next().filter(|_| nodes.next().is_none())
    }

    pub fn first(&self) -> Option<NodeId> {
        first_one(0, self.0.len(), |word| self.0[word]).map(NodeId::new)
    }

    #[inline]
    pub fn is_subset(&self, other: &Self) -> bool {
        let common = self.0.len().min(other.0.len());
        self.0.any_bits(&other.0, |mine, theirs| mine & !theirs) == 0 && are_zero(&self.0[common..])
    }

    /// Whether the nodes that are in both of `inner` are in `outer` too.
    #[inline]
    pub fn common_within(inner: [&Self; 2], outer: &Self) -> bool {
        if let [Words::Few(one), Words::Few(other), Words::Few(outer)] =
            [&inner[0].0, &inner[1].0, &outer.0]
        {
            return (0..one.len()).fold(0, |all, at| all | one[at] & other[at] & !outer[at]) == 0;
        }
        let common = iter::zip(&*inner[0].0, &*inner[1].0).map(|(one, other)| one & other);
        match outer.0.len() >= inner[0].0.len().min(inner[1].0.len()) {
            true => (common.zip(&*outer.0)).fold(0, |all, (word, outer)| all | word & !outer) == 0,
            false => (common.enumerate()).all(|(index, word)| word & !outer.word(index) == 0),
        }
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.any_bits(&other.0, |mine, theirs| mine & theirs) != 0
    }

    #[inline]
    pub fn overlap_len(&self, other: &Self) -> usize {
        let common = iter::zip(&*self.0, &*other.0).map(|(mine, theirs)| mine & theirs);
        let common = common.filter(|word| *word != 0);
        common.map(|word| word.count_ones() as usize).sum()
    }

    /// The runs of consecutive nodes in the set. A node in `breaks` always begins one.
    #[inline]
    pub fn runs<'a>(&'a self, breaks: &'a Self) -> impl Iterator<Item = Range<usize>> + 'a {
        let (nodes, breaks) = (&*self.0, &*breaks.0);
        self.spans(move |word| !nodes[word] | breaks.get(word).unwrap_or(&0))
    }

    /// The same, but a run goes on over nodes that are not in the set, perhaps beyond the last.
    pub fn runs_with_gaps<'a>(
        &'a self,
        breaks: &'a Self,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        self.spans(|word| breaks.word(word))
    }

    #[inline]
    fn spans(&self, stops: impl Fn(usize) -> u64) -> impl Iterator<Item = Range<usize>> {
        let (nodes, mut end) = (&*self.0, 0);
        iter::from_fn(move || {
            let start = first_one(end, nodes.len(), |word| nodes[word])?;
            end = first_one(start + 1, nodes.len(), &stops).unwrap_or(nodes.len() * WORD);
            Some(start..end)
        })
    }

    pub fn retain(&mut self, mut keep: impl FnMut(NodeId) -> bool) {
        for (index, word) in self.0.iter_mut().enumerate() {
            for bit in Ones(*word).filter(|bit| !keep(NodeId::new(index * WORD + bit))) {
                *word &= !(1 << bit);
            }
        }
    }
}

/// The places of the bits that are set.
struct Ones(u64);

impl Iterator for Ones {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let bit = (self.0 != 0).then(|| self.0.trailing_zeros())?;
        self.0 &= self.0 - 1;
        Some(bit as usize)
    }
}

impl DoubleEndedIterator for Ones {
    fn next_back(&mut self) -> Option<usize> {
        let bit = self.0.checked_ilog2()?;
        self.0 ^= 1 << bit;
        Some(bit as usize)
    }
}

#[inline]
fn are_zero(words: &[u64]) -> bool {
    words.iter().fold(0, |all, word| all | word) == 0
}

/// The lowest bit, from `from` on, that is set in so many words.
#[inline]
fn first_one(from: usize, words: usize, word: impl Fn(usize) -> u64) -> Option<usize> {
    let mut wanted = u64::MAX << (from % WORD);
    (from / WORD..words).find_map(|index| {
        let bits = word(index) & core::mem::replace(&mut wanted, u64::MAX);
        (bits != 0).then(|| index * WORD + bits.trailing_zeros() as usize)
    })
}

impl PartialEq for NodeSet {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let common = self.0.len().min(other.0.len());
        self.0.any_bits(&other.0, |mine, theirs| mine ^ theirs) == 0
            && are_zero(&self.0[common..])
            && are_zero(&other.0[common..])
    }
}

impl Eq for NodeSet {}

impl fmt::Debug for NodeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let indices = self.iter().map(NodeId::index);
        f.debug_set().entries(indices).finish()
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

impl BitAndAssign<&Self> for NodeSet {
    #[inline]
    fn bitand_assign(&mut self, other: &Self) {
        self.0.merge(&other.0, |mine, theirs| mine & theirs);
        if self.0.len() > other.0.len() {
            self.0[other.0.len()..].fill(0);
        }
    }
}

impl BitOrAssign<&Self> for NodeSet {
    #[inline]
    fn bitor_assign(&mut self, other: &Self) {
        self.0.grow(other.0.len());
        self.0.merge(&other.0, |mine, theirs| mine | theirs);
    }
}

impl SubAssign<&Self> for NodeSet {
    #[inline]
    fn sub_assign(&mut self, other: &Self) {
        self.0.merge(&other.0, |mine, theirs| mine & !theirs);
    }
}

macro_rules! set_operator {
    ($operator:ident::$method:ident, $assign:ident) => {
        impl $operator for &NodeSet {
            type Output = NodeSet;

            #[inline]
            fn $method(self, other: &NodeSet) -> NodeSet {
                let mut result = self.clone();
                result.$assign(other);
                result
            }
        }
    };
}

set_operator!(BitAnd::bitand, bitand_assign);
set_operator!(BitOr::bitor, bitor_assign);
set_operator!(Sub::sub, sub_assign);

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn runs_end_at_gaps_breaks_and_the_last_word() {
        let nodes: NodeSet = (3..70).chain(100..256).map(NodeId::new).collect();
        let breaks: NodeSet = [3, 4, 64, 90].into_iter().map(NodeId::new).collect();
        let runs: Vec<_> = nodes.runs(&breaks).collect();
        assert_eq!(runs, [3..4, 4..64, 64..70, 100..256]);
        let runs: Vec<_> = nodes.runs_with_gaps(&breaks).collect();
        assert_eq!(runs, [3..4, 4..64, 64..90, 100..256]);
    }

    fn both_ways() -> impl Strategy<Value = (NodeSet, BTreeSet<usize>)> {
        prop::collection::vec((0..400_usize, 0..140_usize, any::<bool>()), 0..4).prop_map(|runs| {
            let (mut bits, mut tree) = (NodeSet::default(), BTreeSet::new());
            for (start, length, are_members) in runs {
                let run = start..start + length;
                bits.set_run(run.clone(), are_members);
                tree.retain(|node| !run.contains(node));
                tree.extend(run.filter(|_| are_members));
            }
            (bits, tree)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn sets_of_unlike_lengths_behave_as_trees_do((a, x) in both_ways(), (b, y) in both_ways(), (c, z) in both_ways()) {
            for (bits, tree) in [(&a & &b, &x & &y), (&a | &b, &x | &y), (&a - &b, &x - &y)] {
                prop_assert!(bits.iter().rev().map(NodeId::index).eq(tree.iter().rev().copied()));
                prop_assert_eq!((bits.len(), bits.first().map(NodeId::index)), (tree.len(), tree.first().copied()));
                prop_assert_eq!((bits == a, bits.is_subset(&b), bits.overlaps(&c)), (tree == x, tree.is_subset(&y), !tree.is_disjoint(&z)));
            }
            prop_assert_eq!(NodeSet::common_within([&a, &b], &c), (&x & &y).is_subset(&z));
        }
    }
}
