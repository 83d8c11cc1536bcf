//! The order in which a pass takes its queue: reservations, then `PriorityTier`, then priority.
//!
//! `bf_hetjob_prio` and `bf_hetjob_immediate` move the parts of heterogeneous jobs.

use alloc::vec::Vec;
use core::cmp::{Ordering, Reverse};

use super::PassKind;
use super::entries::QueueEntry;
use super::selection::first_id;
use crate::controller::Controller;
use crate::model::config::{Config, HetPriority};
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::reason::Reason;
use crate::model::time::Instant;
use crate::policy::preemption::{Claimant, PreemptPolicy};

/// Higher goes first, field by field.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    reserved: bool,
    tier: u32,
    priority: u32,
}

#[derive(Clone, Copy)]
struct Ranked {
    entry: QueueEntry,
    claim: Claimant,
    expediting: bool,
    own: Standing,
    /// With `bf_hetjob_prio`, its heterogeneous job and how that stands against other jobs.
    group: Option<(JobId, Standing)>,
    /// Submission time, job or array, and task. The rest of an array comes after its split tasks.
    arrival: (Instant, JobId, u32),
    reservation_start: Option<Instant>,
}

/// An entry's place in a queue where no job could preempt one ahead of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SortKey {
    expediting: Reverse<bool>,
    standing: Reverse<Standing>,
    arrival: (Instant, JobId, u32),
    is_fallback: bool,
    /// The job's place in the list of jobs, and the entry's among those of the job.
    listed: (u32, u32),
    /// Otherwise its place also depends on the entries that it is compared with.
    pub suffices: bool,
}

impl SortKey {
    #[inline]
    pub fn new(controller: &Controller, job: &Job, entry: QueueEntry, way: u32) -> Self {
        // Every field is named, so that a new one has to be weighed.
        let Ranked {
            expediting,
            own,
            group,
            arrival,
            reservation_start,
            entry: _,
            claim: _,
        } = rank(controller, PassKind::Backfill, job, entry);
        Self {
            expediting: Reverse(expediting),
            standing: Reverse(own),
            arrival,
            is_fallback: !entry.preferred,
            listed: (job.rank, way),
            suffices: group.is_none() && reservation_start.is_none(),
        }
    }

    pub fn is_reserved(&self) -> bool {
        self.standing.0.reserved
    }
}

/// `queue` is in the order of the list of jobs.
pub(super) fn sort(controller: &Controller, kind: PassKind, queue: &mut [QueueEntry]) {
    let mut ranked: Vec<Ranked> = queue
        .iter()
        .map(|entry| rank(controller, kind, &controller.jobs[entry.job], *entry))
        .collect();
    let preemption = Some(controller.preemption()).filter(|rules| rules.is_enabled());
    merge_sort(&mut ranked, &mut Vec::new(), &|a, b| {
        compare(preemption, a, b)
    });
    for (place, ranked) in queue.iter_mut().zip(ranked) {
        *place = ranked.entry;
    }
}

#[inline(always)]
fn rank(controller: &Controller, kind: PassKind, job: &Job, entry: QueueEntry) -> Ranked {
    let several = job.spec.partitions.len() > 1;
    let array = first_id(job);
    let reservation = entry
        .reservation
        .and_then(|id| controller.reservations.get(id));
    let settings = &controller.config.scheduler.backfill;
    let blend = settings
        .hetjob_prio
        .or(settings.hetjob_immediate.then_some(HetPriority::Min));
    // Only backfill works out a group's standing, and it leaves no part without a reason.
    let known = kind == PassKind::Backfill || job.reason != Reason::None;
    let group = job.het.zip(blend).filter(|_| known);
    let ranked = Ranked {
        entry,
        claim: (controller.preemption()).claimant(job, entry.partition, entry.priority),
        expediting: job
            .phase
            .pending()
            .is_some_and(|pending| pending.expediting),
        own: Standing {
            reserved: job.reservation.or(entry.reservation).is_some(),
            tier: controller.config.partition(entry.partition).priority_tier,
            priority: if several {
                entry.priority
            } else {
                job.priority.value
            },
        },
        group: group.map(|(het, blend)| (het.leader, group_standing(controller, job, blend))),
        arrival: (
            job.times.submitted,
            array,
            job.array_task().unwrap_or(u32::MAX),
        ),
        reservation_start: reservation.map(|reservation| reservation.start),
    };
    match goes_by_list(&controller.config) {
        false => ranked,
        true => Ranked {
            own: Standing::default(),
            arrival: (Instant(0), JobId(0), job.rank),
            reservation_start: None,
            ..ranked
        },
    }
}

/// Whether the queue is just the list of jobs, whatever their priorities.
fn goes_by_list(config: &Config) -> bool {
    let tiers = || config.partitions.windows(2);
    config.rules.builtin_goes_by_list
        && !config.scheduler.backfill_enabled
        && !config.priority.multifactor
        && tiers().all(|pair| pair[0].priority_tier == pair[1].priority_tier)
}

fn group_standing(controller: &Controller, job: &Job, blend: HetPriority) -> Standing {
    let parts = || job.parts().filter_map(|part| controller.jobs.get(part));
    let tiers = parts()
        .flat_map(|part| &part.spec.partitions)
        .map(|partition| controller.config.partition(*partition).priority_tier);
    let priorities = || {
        parts().flat_map(|part| match part.priority.by_partition.as_slice() {
            [] => core::slice::from_ref(&part.priority.value),
            several => several,
        })
    };
    let is_held = priorities().any(|priority| *priority == 0);
    Standing {
        reserved: parts().any(|part| part.reservation.is_some()),
        tier: blended(tiers, blend),
        priority: if is_held {
            0
        } else {
            blended(priorities().copied(), blend)
        },
    }
}

/// An average is taken in 32 bits, and so can wrap.
fn blended(values: impl Iterator<Item = u32>, blend: HetPriority) -> u32 {
    let blended = match blend {
        HetPriority::Min => values.min(),
        HetPriority::Max => values.max(),
        HetPriority::Average => {
            let add = |(sum, count): (u32, u32), value| (sum.wrapping_add(value), count + 1);
            let (sum, count) = values.fold((0, 0), add);
            sum.checked_div(count)
        }
    };
    blended.unwrap_or(0)
}

fn compare(preemption: Option<PreemptPolicy>, a: &Ranked, b: &Ranked) -> Ordering {
    if a.expediting != b.expediting {
        return b.expediting.cmp(&a.expediting);
    }
    if let Some(preemption) = preemption {
        if preemption.goes_before(a.claim, b.claim) {
            return Ordering::Less;
        }
        if preemption.goes_before(b.claim, a.claim) {
            return Ordering::Greater;
        }
    }
    let key = |this: &Ranked, other: &Ranked| {
        let standing = match this.group {
            Some((leader, group)) if other.group.is_none_or(|other| other.0 != leader) => group,
            _ => this.own,
        };
        let reservation_start = other.reservation_start.and(this.reservation_start);
        (
            Reverse(standing),
            this.arrival,
            reservation_start,
            !this.entry.preferred,
        )
    };
    key(a, b).cmp(&key(b, a))
}

/// "Could preempt" is not transitive, so the result depends on the algorithm. This is the top-down
/// merge that Slurm gets from the C library; the standard sort may panic on such an order.
fn merge_sort<T: Copy>(
    items: &mut [T],
    scratch: &mut Vec<T>,
    compare: &impl Fn(&T, &T) -> Ordering,
) {
    if items.len() < 2 {
        return;
    }
    let middle = items.len() / 2;
    merge_sort(&mut items[..middle], scratch, compare);
    merge_sort(&mut items[middle..], scratch, compare);
    scratch.clear();
    scratch.extend_from_slice(&items[..middle]);
    let (mut left, mut right) = (0, middle);
    while let Some(first) = scratch.get(left) {
        let place = left + right - middle;
        if items
            .get(right)
            .is_some_and(|second| compare(first, second).is_gt())
        {
            items[place] = items[right];
            right += 1;
        } else {
            items[place] = *first;
            left += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_merge_is_a_stable_sort() {
        let mut items: Vec<(u32, u32)> = (0..50).map(|place| (place * 37 % 7, place)).collect();
        let mut expected = items.clone();
        expected.sort_by_key(|item| item.0);
        merge_sort(&mut items, &mut Vec::new(), &|a, b| a.0.cmp(&b.0));
        assert_eq!(items, expected);
    }
}
