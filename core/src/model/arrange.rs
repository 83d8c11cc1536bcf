//! Stable sorting through one copy of the algorithm.
//!
//! `slice::sort` is compiled anew for each place that calls it, which would be a sixth of the
//! browser's download.

use alloc::vec::Vec;
use core::cmp::Ordering;

pub trait Arrange<T> {
    fn arrange_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn arrange_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.arrange_by(|one, other| key(one).cmp(&key(other)));
    }

    fn arrange(&mut self)
    where
        T: Ord,
    {
        self.arrange_by(T::cmp);
    }
}

impl<T> Arrange<T> for [T] {
    fn arrange_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let swaps = swaps(self.len(), &mut |one, other| {
            compare(&self[one], &self[other])
        });
        for (place, with) in swaps.into_iter().enumerate() {
            self.swap(place, with);
        }
    }
}

/// For each place in turn, where the item that belongs there is by then. Empty if all are in order.
#[inline(never)]
fn swaps(len: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..len).all(|place| compare(place - 1, place).is_le()) {
        return Vec::new();
    }
    let mut sources = Vec::from_iter(0..len);
    sources.sort_by(|one, other| compare(*one, *other));
    for place in 0..len {
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn equal_keys_keep_their_order(keys in prop::collection::vec(0..9u8, 0..80)) {
            let mut items: Vec<(u8, usize)> = keys.into_iter().zip(0..).collect();
            let mut expected = items.clone();
            expected.sort_unstable();
            items.arrange_by_key(|(key, _)| *key);
            prop_assert_eq!(items, expected);
        }
    }
}
