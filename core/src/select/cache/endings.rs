//! The order in which started jobs are expected to end.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::cell::OnceCell;

use crate::model::config::Config;
use crate::model::hash::HashMap;
use crate::model::ids::{JobId, NodeId};
use crate::model::job::{Job, Revision};
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::select::occupancy::{Occupancy, RunningJob, Slot};
use crate::select::query::JobInPartition;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    pub job: JobId,
    pub slot: Slot,
    pub at: Instant,
    /// Its node, if it has one only and keeps no others from being used.
    pub only_node: Option<NodeId>,
    /// Its place in the order.
    pub moment: Moment,
}

/// A point in that order: a time, and among jobs that end together, a rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(Instant, u32);

impl Moment {
    /// No job has ended yet.
    pub const PRESENT: Self = Self(Instant(i64::MIN), 0);

    pub fn time(self) -> Instant {
        self.0
    }
}

/// A shortcut: that order, kept from one question to the next.
#[derive(Clone, Default)]
pub struct Endings {
    pub all: Vec<Ending>,
    /// For each of those, the bits of the partitions that it has a node of.
    partitions: Vec<u64>,
    moments: HashMap<JobId, Moment>,
    seen: Revision,
    /// By partition, the places of the jobs that have one of its nodes.
    by_partition: Vec<OnceCell<Vec<usize>>>,
    /// Some job offers to share.
    pub has_sharers: bool,
    /// Some job keeps others out of its blocks.
    pub has_whole_blocks: bool,
}

impl Endings {
    pub fn of(all: Vec<Ending>, occupancy: &Occupancy) -> Self {
        let mut endings = Self {
            all,
            ..Self::default()
        };
        endings.survey(occupancy);
        endings
    }

    /// Gives the times of the ends that have come or gone, unless all had to be found afresh.
    pub(super) fn catch_up(
        &mut self,
        query: &JobInPartition,
        occupancy: &Occupancy,
    ) -> Option<Vec<Instant>> {
        let seen = core::mem::replace(&mut self.seen, query.jobs.revision());
        let changed = query.jobs.changed_since(seen);
        let (mut fresh, mut moved) = (Vec::new(), Vec::new());
        for id in changed {
            let started = query.jobs.get(id).filter(|job| job.state().holds_nodes());
            let new = started.and_then(|job| ending(query, occupancy, job));
            let place = self.moments.remove(&id).map(|moment| self.place_of(moment));
            let old = place.map(|place| {
                self.partitions.remove(place);
                self.all.remove(place)
            });
            if old != new {
                moved.extend(old.iter().chain(&new).map(|ending| ending.at));
            }
            fresh.extend(new);
        }
        let partitions = |ending: &Ending| {
            let nodes = &occupancy.in_slot(ending.slot).allocation.nodes;
            let all = query.config.partitions.iter().enumerate();
            let own = all.filter(|(_, partition)| partition.nodes.overlaps(nodes));
            own.fold(0, |bits, (index, _)| bits | bit(index))
        };
        // A rebuild gives jobs other slots, and a soft limit moves with the time.
        let has_moved = |ending: &Ending| !occupancy.has_in_slot(ending.job, ending.slot);
        let is_afresh = fresh.len() > MOST_INSERTED
            || self.all.iter().any(has_moved)
            || query.config.scheduler.time_min_as_soft_limit;
        if is_afresh {
            self.all = endings(query, occupancy);
            self.partitions = self.all.iter().map(partitions).collect();
            self.moments = self.all.iter().map(|one| (one.job, one.moment)).collect();
        } else {
            for ending in fresh {
                let place = self.place_of(ending.moment);
                self.all.insert(place, ending);
                self.partitions.insert(place, partitions(&ending));
                self.moments.insert(ending.job, ending.moment);
            }
        }
        #[cfg(test)]
        assert_eq!(self.all, endings(query, occupancy));
        self.by_partition.clear();
        (self.by_partition).resize(query.config.partitions.len(), OnceCell::new());
        self.survey(occupancy);
        (!is_afresh).then_some(moved)
    }

    /// Whether some job bears on a test of nodes that it doesn't have.
    pub fn reach_other_nodes(&self) -> bool {
        self.has_sharers || self.has_whole_blocks
    }

    fn place_of(&self, moment: Moment) -> usize {
        self.all.partition_point(|other| other.moment < moment)
    }

    fn survey(&mut self, occupancy: &Occupancy) {
        (self.has_sharers, self.has_whole_blocks) = (false, false);
        for ending in &self.all {
            let sharing = occupancy.in_slot(ending.slot).sharing;
            self.has_sharers |= sharing.offers_to_share();
            self.has_whole_blocks |= sharing.whole_blocks;
        }
    }

    /// The places of at least those jobs that are in the way on these nodes.
    pub fn near(&self, query: &JobInPartition, nodes: &NodeSet) -> Cow<'_, [usize]> {
        let members = &query.settings().nodes;
        let places = 0..self.all.len();
        let Some(known) = (self.by_partition.get(query.partition.index()))
            .filter(|_| !self.has_whole_blocks && nodes.is_subset(members))
        else {
            return places.collect();
        };
        let own = bit(query.partition.index());
        let near = || places.filter(|place| self.partitions[*place] & own != 0);
        known.get_or_init(|| near().collect()).into()
    }
}

/// Partitions beyond the 64th share bits with earlier ones.
fn bit(partition: usize) -> u64 {
    1 << (partition % u64::BITS as usize)
}

/// More are sorted afresh.
const MOST_INSERTED: usize = 64;

pub fn endings(query: &JobInPartition, occupancy: &Occupancy) -> Vec<Ending> {
    let started = query.jobs.started();
    let mut endings: Vec<_> = started
        .filter_map(|job| ending(query, occupancy, job))
        .collect();
    endings.sort_unstable_by_key(|ending| ending.moment);
    endings
}

fn ending(query: &JobInPartition, occupancy: &Occupancy, job: &Job) -> Option<Ending> {
    let slot = occupancy.slot(job.id)?;
    let RunningJob {
        allocation,
        sharing,
        ..
    } = occupancy.in_slot(slot);
    let is_small = allocation.shares.len() == 1 && !sharing.whole_blocks;
    let end = |now| match job.times.end {
        Some(limit) if !query.config.rules.forecast_uses_soft_limit => limit,
        _ => expected_end(query.config, job, now),
    };
    Some(Ending {
        job: job.id,
        slot,
        only_node: allocation.nodes.first().filter(|_| is_small),
        at: end(Some(query.now)),
        moment: Moment(end(None), job.rank),
    })
}

/// Under `time_min_as_soft_limit` a job is expected to end at its `--time-min`, or if `now` is past
/// that, halfway to its limit.
pub fn expected_end(config: &Config, job: &Job, now: Option<Instant>) -> Instant {
    let limit = job.times.end.unwrap_or(Instant(i64::MAX));
    let soft = job
        .times
        .start
        .zip(job.spec.time_min)
        .filter(|_| config.scheduler.time_min_as_soft_limit);
    match (soft.map(|(start, least)| start + least), now) {
        (Some(soft), Some(now)) if soft < now => now + Duration((limit - now).0 / 2),
        (Some(soft), _) => soft,
        (None, _) => limit,
    }
}

/// When a job that is past its limit is expected to end after all.
pub fn overdue_end(config: &Config, job: &Job, now: Instant) -> Instant {
    let own = config.partition(job.partition).over_time_limit;
    let end = match own.unwrap_or(config.jobs.over_time_limit) {
        TimeLimit::Of(overtime) => job.times.end.unwrap_or(now) + overtime + config.jobs.kill_wait,
        TimeLimit::Unlimited => now + job.spec.time_limit.unwrap_or_default().or_year(),
    };
    end.max(now + Duration(1))
}
