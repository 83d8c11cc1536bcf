//! The lists that show only their beginning until the viewer asks for more.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum List {
    Priorities,
    Accounts,
    Preemptions,
    WaitsByUser,
    MovedJobs,
    ChangedLines,
}

/// A list stands here once for each time that more of it was asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lengths(Vec<List>);

impl Lengths {
    const GROWTH: usize = 5;

    pub fn lengthen(&mut self, list: List) {
        self.0.push(list);
    }

    /// How many of its items to show.
    pub fn of(&self, list: List) -> usize {
        let first = match list {
            List::Priorities | List::ChangedLines => 8,
            List::WaitsByUser => 12,
            List::Preemptions => 20,
            List::MovedJobs => 100,
            List::Accounts => 200,
        };
        let times = self.0.iter().filter(|asked| **asked == list);
        times.fold(first, |length, _| length.saturating_mul(Self::GROWTH))
    }
}
