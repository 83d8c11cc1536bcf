//! The order in which started jobs are expected to end.

use alloc::vec::Vec;

use crate::model::config::Config;
use crate::model::ids::NodeId;
use crate::model::job::Job;
use crate::model::time::{Duration, Instant};
use crate::select::occupancy::{Occupancy, RunningJob, Slot};
use crate::select::query::JobInPartition;

#[derive(Clone, Copy)]
pub struct Ending {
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
}

pub fn endings(query: &JobInPartition, occupancy: &Occupancy) -> Vec<Ending> {
    let end = |job: &Job, now| match job.times.end {
        Some(limit) if !query.config.rules.forecast_uses_soft_limit => limit,
        _ => expected_end(query.config, job, now),
    };
    let ending = |job: &Job| {
        let slot = occupancy.slot(job.id)?;
        let RunningJob {
            allocation,
            sharing,
            ..
        } = occupancy.in_slot(slot);
        let is_small = allocation.shares.len() == 1 && !sharing.whole_blocks;
        Some(Ending {
            slot,
            only_node: allocation.nodes.first().filter(|_| is_small),
            at: end(job, Some(query.now)),
            moment: Moment(end(job, None), job.rank),
        })
    };
    let mut endings: Vec<Ending> = query.jobs.started().filter_map(ending).collect();
    endings.sort_unstable_by_key(|ending| ending.moment);
    endings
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
