//! The words of a set of bits, which take no allocation on a cluster of modest size.

use alloc::vec::Vec;
use core::iter::zip;
use core::ops::{Deref, DerefMut};

const INLINE: usize = 4;

/// Those beyond its length count as zero.
pub(super) enum Words {
    Few([u64; INLINE]),
    Many(Vec<u64>),
}

impl Words {
    /// Makes it at least so long.
    #[inline]
    pub fn grow(&mut self, length: usize) {
        if length > self.len() {
            let mut words = Vec::with_capacity(length);
            words.extend_from_slice(self);
            words.resize(length, 0);
            *self = Self::Many(words);
        }
    }

    /// The union of `combine` over the words that both have.
    #[inline]
    pub fn any_bits(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> u64 {
        let add = |all, (mine, theirs): (&u64, &u64)| all | combine(*mine, *theirs);
        match (self, other) {
            // A known length needs no loop.
            (Self::Few(mine), Self::Few(theirs)) => zip(mine, theirs).fold(0, add),
            _ => zip(&**self, &**other).fold(0, add),
        }
    }

    /// Sets each word that both have to what `combine` makes of the two.
    #[inline]
    pub fn merge(&mut self, other: &Self, combine: impl Fn(u64, u64) -> u64) {
        let set = |(mine, theirs): (&mut u64, &u64)| *mine = combine(*mine, *theirs);
        match (self, other) {
            (Self::Few(mine), Self::Few(theirs)) => zip(mine, theirs).for_each(set),
            (mine, _) => zip(&mut **mine, &**other).for_each(set),
        }
    }
}

impl Default for Words {
    #[inline]
    fn default() -> Self {
        Self::Few([0; INLINE])
    }
}

impl Clone for Words {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Few(words) => Self::Few(*words),
            Self::Many(words) => Self::Many(words.clone()),
        }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        match (self, source) {
            (Self::Many(mine), Self::Many(theirs)) => mine.clone_from(theirs),
            (mine, _) => *mine = source.clone(),
        }
    }
}

impl Deref for Words {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        match self {
            Self::Few(words) => words,
            Self::Many(words) => words,
        }
    }
}

impl DerefMut for Words {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        match self {
            Self::Few(words) => words,
            Self::Many(words) => words,
        }
    }
}
