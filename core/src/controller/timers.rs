//! Moments at which something falls due.

use alloc::collections::{BTreeMap, BTreeSet};

use crate::model::time::{Duration, Instant};

/// At most one moment for each job or node.
#[derive(Clone, Debug, Default)]
pub struct Timers<Key> {
    by_time: BTreeSet<(Instant, Key)>,
    by_key: BTreeMap<Key, Instant>,
}

impl<Key: Copy + Ord> Timers<Key> {
    pub fn set(&mut self, key: Key, time: Option<Instant>) {
        if let Some(old) = self.by_key.remove(&key) {
            self.by_time.remove(&(old, key));
        }
        self.by_key.extend(time.map(|time| (key, time)));
        self.by_time.extend(time.map(|time| (time, key)));
    }

    pub fn get(&self, key: Key) -> Option<Instant> {
        self.by_key.get(&key).copied()
    }

    /// The earliest first.
    pub fn iter(&self) -> impl Iterator<Item = (Instant, Key)> {
        self.by_time.iter().copied()
    }

    pub fn next(&self) -> Option<Instant> {
        self.iter().next().map(|(time, _)| time)
    }

    pub fn due(&self, now: Instant) -> impl Iterator<Item = Key> {
        self.iter()
            .take_while(move |(time, _)| *time <= now)
            .map(|(_, key)| key)
    }
}

/// The first multiple of `period` at or after `moment`.
pub fn round_up(moment: Instant, period: Duration) -> Instant {
    moment + Duration(moment.0.wrapping_neg().rem_euclid(period.0))
}
