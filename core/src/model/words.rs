//! The words of a set of bits, which take no allocation on a cluster of modest size.

use alloc::vec::Vec;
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
