//! Keeps two heterogeneous jobs from each being planned ahead of the other in some partition.

use alloc::collections::BTreeMap;
use core::cmp::Reverse;

use crate::model::ids::{JobId, PartitionId};
use crate::model::job::Job;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::time::Instant;

#[derive(Clone, Debug, Default)]
pub struct Crossings {
    /// For each partition, by the jobs' leaders.
    times: BTreeMap<PartitionId, BTreeMap<JobId, Time>>,
    rooms: u64,
}

/// A job's latest room in a partition. Of two equal ones, the first to be reached is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Time {
    start: Instant,
    reached: Reverse<u64>,
}

impl Crossings {
    /// Counts a part's room in its present partition, even if it then fails for crossing.
    pub fn enter(&mut self, job: &Job, start: Instant) -> Result<(), PassObstacle> {
        let Some(leader) = job.het.map(|het| het.leader) else {
            return Ok(());
        };
        self.rooms += 1;
        let reached = Reverse(self.rooms);
        let room = Time { start, reached };
        let here = self.times.entry(job.partition).or_default();
        let mine = *(here.entry(leader))
            .and_modify(|time| *time = room.max(*time))
            .or_insert(room);

        let is_ahead_elsewhere = |other: &JobId| {
            self.times.iter().any(|(partition, there)| {
                *partition != job.partition
                    && there.contains_key(&leader)
                    && there.get(other).is_some_and(|its| its.start < mine.start)
            })
        };
        let behind = (self.times[&job.partition].iter()).filter(|(_, time)| **time > mine);
        let crossed = behind.filter(|(other, _)| is_ahead_elsewhere(other));
        match crossed.max_by_key(|(_, time)| **time) {
            Some((&with, _)) => Err(PassObstacle::Deadlock { with }),
            None => Ok(()),
        }
    }
}
