//! A set of one node's cores, which takes no allocation on nodes of ordinary size.

use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::ops::{Bound, RangeBounds};
use core::{fmt, iter, mem};

const WORD: usize = u128::BITS as usize;

/// Cores of one node, numbered socket by socket. Grows as needed.
#[derive(Clone, Default, Eq, PartialOrd, Ord)]
pub struct CoreSet {
    low: u128,
    /// Never ends in a zero, so that equal sets have equal words.
    high: Vec<u128>,
}

impl CoreSet {
    /// The first `count` cores.
    pub fn all(count: usize) -> Self {
        let mut set = Self::default();
        set.insert_range(0..count);
        set
    }

    pub fn contains(&self, core: usize) -> bool {
        self.word(core / WORD) >> (core % WORD) & 1 == 1
    }

    pub fn insert(&mut self, core: usize) {
        *self.word_mut(core / WORD) |= 1 << (core % WORD);
    }

    pub fn remove(&mut self, core: usize) {
        self.remove_range(core..=core);
    }

    pub fn insert_range(&mut self, cores: core::ops::Range<usize>) {
        if !cores.is_empty() {
            for index in cores.start / WORD..cores.end.div_ceil(WORD) {
                *self.word_mut(index) |= mask(index, &cores);
            }
        }
    }

    pub fn remove_range(&mut self, cores: impl RangeBounds<usize>) {
        self.narrow(|index, word| word & !mask(index, &cores));
    }

    pub fn is_clear(&self) -> bool {
        self.low == 0 && self.high.is_empty()
    }

    /// How many of these cores are in the set; `..` counts all.
    #[inline]
    pub fn count_ones(&self, cores: impl RangeBounds<usize>) -> usize {
        let within = |index, word: u128| (word & mask(index, &cores)).count_ones() as usize;
        let high = (1..)
            .zip(&self.high)
            .map(|(index, word)| within(index, *word));
        within(0, self.low) + high.sum::<usize>()
    }

    /// The cores, lowest first.
    pub fn ones(&self) -> impl Iterator<Item = usize> + '_ {
        self.words().enumerate().flat_map(|(index, mut word)| {
            iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
                word &= word - 1;
                Some(index * WORD + bit)
            })
        })
    }

    /// Keeps only the lowest `count` of these cores, and all outside them.
    pub fn keep_lowest(&mut self, cores: core::ops::Range<usize>, count: usize) {
        let mut left = count;
        self.narrow(|index, word| {
            let mut surplus = word & mask(index, &cores);
            if let Some(rest) = left.checked_sub(surplus.count_ones() as usize) {
                left = rest;
                return word;
            }
            (0..mem::take(&mut left)).for_each(|_| surplus &= surplus - 1);
            word & !surplus
        });
    }

    pub fn union_with(&mut self, other: &Self) {
        self.low |= other.low;
        for (index, word) in (1..).zip(&other.high) {
            *self.word_mut(index) |= word;
        }
    }

    pub fn difference_with(&mut self, other: &Self) {
        self.narrow(|index, word| word & !other.word(index));
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.words().zip(other.words()).all(|(a, b)| a & b == 0)
    }

    fn words(&self) -> impl Iterator<Item = u128> + '_ {
        iter::once(self.low).chain(self.high.iter().copied())
    }

    fn word(&self, index: usize) -> u128 {
        match index.checked_sub(1) {
            None => self.low,
            Some(high) => self.high.get(high).copied().unwrap_or(0),
        }
    }

    fn word_mut(&mut self, index: usize) -> &mut u128 {
        if index > self.high.len() {
            self.high.resize(index, 0);
        }
        match index.checked_sub(1) {
            None => &mut self.low,
            Some(high) => &mut self.high[high],
        }
    }

    #[inline]
    fn narrow(&mut self, mut kept: impl FnMut(usize, u128) -> u128) {
        self.low = kept(0, self.low);
        for (index, word) in self.high.iter_mut().enumerate() {
            *word = kept(index + 1, *word);
        }
        while self.high.pop_if(|word| *word == 0).is_some() {}
    }
}

/// The bits of one word that stand for these cores.
#[inline]
fn mask(word: usize, cores: &impl RangeBounds<usize>) -> u128 {
    let below = |core: usize| match core.saturating_sub(word * WORD) {
        bits if bits >= WORD => u128::MAX,
        bits => (1 << bits) - 1,
    };
    let before = match cores.start_bound() {
        Bound::Included(core) => below(*core),
        Bound::Excluded(core) => below(core.saturating_add(1)),
        Bound::Unbounded => 0,
    };
    let through = match cores.end_bound() {
        Bound::Included(core) => below(core.saturating_add(1)),
        Bound::Excluded(core) => below(*core),
        Bound::Unbounded => u128::MAX,
    };
    through & !before
}

/// Word by word, since the C library's comparison of two empty vectors is slow.
impl PartialEq for CoreSet {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.low == other.low && self.high.iter().eq(&other.high)
    }
}

impl Hash for CoreSet {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.words().for_each(|word| hasher.write_u128(word));
    }
}

impl fmt::Debug for CoreSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.ones()).finish()
    }
}

impl Extend<usize> for CoreSet {
    fn extend<I: IntoIterator<Item = usize>>(&mut self, cores: I) {
        cores.into_iter().for_each(|core| self.insert(core));
    }
}

impl FromIterator<usize> for CoreSet {
    fn from_iter<I: IntoIterator<Item = usize>>(cores: I) -> Self {
        let mut set = Self::default();
        set.extend(cores);
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_cross_the_inline_word() {
        let mut cores = CoreSet::all(300);
        cores.remove_range(100..290);
        assert_eq!(cores.count_ones(..), 110);
        assert_eq!(cores.count_ones(95..295), 10);
        cores.keep_lowest(95..295, 6);
        assert_eq!(cores.ones().nth(100), Some(290));
        assert_eq!(cores.ones().nth(101), Some(295));
    }

    #[test]
    fn the_lowest_may_all_lie_in_the_inline_word() {
        let mut cores = CoreSet::all(300);
        cores.keep_lowest(4..300, 2);
        assert_eq!(cores, CoreSet::all(6));
    }

    #[test]
    fn a_set_that_shrinks_equals_one_that_was_always_small() {
        let mut cores = CoreSet::all(300);
        cores.difference_with(&(8..300).collect());
        assert_eq!(cores, CoreSet::all(8));
    }
}
