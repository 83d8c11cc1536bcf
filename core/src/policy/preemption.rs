//! Who may preempt whom, in which order, and how.
//!
//! Acts on `PreemptType`, `PreemptMode`, `PreemptExemptTime`, `GraceTime`, `min_exempt_priority`
//! and `youngest_first`, once called `preempt_youngest_first`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::accounts::Accounting;
use super::licences;
use super::reservations::Reservations;
use crate::model::arrange::Arrange;
use crate::model::config::{Config, PreemptAction, PreemptBy, PreemptMode};
use crate::model::ids::{PartitionId, QosId};
use crate::model::job::{Job, JobTable};
use crate::model::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct PreemptPolicy<'a> {
    pub config: &'a Config,
    pub accounting: &'a Accounting,
    pub jobs: &'a JobTable,
    pub reservations: &'a Reservations,
    pub now: Instant,
}

/// What decides whether a job may preempt another, or be preempted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claimant {
    partition: PartitionId,
    qos: Option<QosId>,
    priority: u32,
}

impl<'a> PreemptPolicy<'a> {
    pub fn is_enabled(self) -> bool {
        let settings = &self.config.preemption;
        settings.by != PreemptBy::Nothing && settings.mode != PreemptMode::default()
    }

    /// The started jobs that `job` may preempt in its present partition, first choice first.
    /// The leader of a heterogeneous job stands for all its parts.
    pub fn candidates(self, job: &Job) -> Vec<&'a Job> {
        if !self.outranks_any(job) {
            return Vec::new();
        }
        let nodes = &self.config.partition(job.partition).nodes;
        let in_the_way = |part: &Job| {
            let allocation = part.allocation();
            allocation.is_some_and(|held| held.nodes.overlaps(nodes))
                || job
                    .licences
                    .asked
                    .iter()
                    .any(|want| licences::holds(part, want.0))
        };
        let leaders = self.jobs.started().filter(|other| !other.is_follower());
        let mut candidates: Vec<&Job> = leaders
            .filter(|other| self.yields(other, job))
            .filter(|other| self.parts(other).skip(1).all(|part| self.yields(part, job)))
            .filter(|other| self.parts(other).any(in_the_way))
            .collect();
        if self.config.preemption.youngest_first {
            candidates.arrange_by_key(|other| Reverse(other.times.start));
        } else {
            candidates.arrange_by_key(|other| self.worth(other));
        }
        candidates
    }

    /// Whether any job could yield to this one.
    pub fn outranks_any(self, job: &Job) -> bool {
        let Config {
            partitions,
            preemption,
            ..
        } = self.config;
        if !self.is_enabled() {
            return false;
        } else if job.reservation.is_some() {
            // It may take back nodes that its reservation has lent.
            return true;
        } else if preemption.by != PreemptBy::Qos {
            let tier = self.config.partition(job.partition).priority_tier;
            return partitions.iter().any(|other| other.priority_tier < tier);
        }
        job.qos
            .map(|id| self.accounting.qos(id))
            .is_some_and(|qos| {
                let within = qos.preempt_mode.is_some_and(|mode| mode.within);
                !qos.preempts.is_empty() || within || preemption.mode.within
            })
    }

    /// What is done to the job if it is preempted. The gentlest of its parts' modes holds for all.
    pub fn action(self, victim: &Job) -> PreemptAction {
        let gentle = [PreemptAction::Suspend, PreemptAction::Requeue];
        let of_a_part = |action: &PreemptAction| {
            victim.het.is_some()
                && self
                    .parts(victim)
                    .any(|part| self.own_action(part) == *action)
        };
        let shared = gentle.into_iter().find(of_a_part);
        shared.unwrap_or_else(|| self.own_action(victim))
    }

    pub fn grace(self, victim: &Job, by: &Job) -> Duration {
        if let Some(notice) = self.notice_of_borrower(victim, by) {
            return notice;
        }
        match (self.config.preemption.by, victim.qos) {
            (PreemptBy::PartitionTier, _) => self.config.partition(victim.partition).grace_time,
            (PreemptBy::Qos, Some(qos)) => self.accounting.qos(qos).grace_time,
            _ => Duration::ZERO,
        }
    }

    /// Until when `PreemptExemptTime` protects a started job.
    pub fn exempt_until(self, job: &Job) -> Instant {
        let mut governing = self.accounting.governing_qos(self.config, job);
        let of_qos = governing.find_map(|qos| self.accounting.qos(qos).preempt_exempt_time);
        job.times.start.unwrap_or(self.now) + of_qos.unwrap_or(self.config.preemption.exempt_time)
    }

    pub fn is_exempt(self, job: &Job) -> bool {
        self.now < self.exempt_until(job)
    }

    /// The started jobs, unless `PreemptExemptTime` protects none.
    pub fn protected(self) -> impl Iterator<Item = &'a Job> {
        let protects = |time: Option<Duration>| time > Some(Duration::ZERO);
        let mut qos = self.accounting.directory.qos.iter();
        let matters = self.is_enabled()
            && (protects(Some(self.config.preemption.exempt_time))
                || qos.any(|qos| protects(qos.preempt_exempt_time)));
        matters.then(|| self.jobs.started()).into_iter().flatten()
    }

    /// A waiting job in one of its partitions, with its priority there.
    pub fn claimant(self, job: &Job, partition: PartitionId, priority: u32) -> Claimant {
        match self.config.preemption.by {
            PreemptBy::Qos => Claimant {
                partition: PartitionId::default(),
                ..job.into()
            },
            _ => Claimant {
                partition,
                qos: None,
                priority,
            },
        }
    }

    /// Whether [`Self::goes_before`] can overrule a queue's order, in which reservations and then
    /// tiers come first.
    pub fn may_reorder_queue(self, has_reservations: bool) -> bool {
        self.is_enabled() && (has_reservations || self.config.preemption.by == PreemptBy::Qos)
    }

    /// Whether none of these goes before an earlier one.
    pub fn agrees_with(self, queue: impl Iterator<Item = Claimant>) -> bool {
        let are_peers = |a: &Claimant, b: &Claimant| (a.partition, a.qos) == (b.partition, b.qos);
        // Of each partition or QOS so far, the job that is the easiest to outrank.
        let mut weakest: Vec<Claimant> = Vec::new();
        let mut previous: Option<(Claimant, usize)> = None;
        for next in queue {
            let behind_peer = previous
                .filter(|(previous, _)| are_peers(previous, &next))
                .filter(|(previous, _)| previous.priority >= next.priority);
            if behind_peer.is_none() && weakest.iter().any(|other| self.goes_before(next, *other)) {
                return false;
            }
            let known = behind_peer.map(|(_, place)| place);
            let known = known.or_else(|| weakest.iter().position(|other| are_peers(other, &next)));
            let place = known.unwrap_or_else(|| {
                weakest.push(next);
                weakest.len() - 1
            });
            weakest[place].priority = weakest[place].priority.min(next.priority);
            previous = Some((next, place));
        }
        true
    }

    /// Whether one waiting job goes before another in the queue because it could preempt it.
    pub fn goes_before(self, first: Claimant, second: Claimant) -> bool {
        if self.config.preemption.by == PreemptBy::Qos {
            return self.qos_outranks(first, second);
        }
        let nodes = |claimant: Claimant| &self.config.partition(claimant.partition).nodes;
        self.tier_outranks(first, second) && nodes(first).overlaps(nodes(second))
    }

    fn parts(self, job: &Job) -> impl Iterator<Item = &'a Job> + use<'a> {
        job.parts().filter_map(move |part| self.jobs.get(part))
    }

    /// The notice that a job asked for, if it runs on nodes that the reservation of `by` has lent.
    fn notice_of_borrower(self, victim: &Job, by: &Job) -> Option<Duration> {
        let notice = victim.spec.options.reservation_notice?;
        let lender = self.reservations.get(by.reservation?)?;
        (lender.lends() && victim.allocation()?.nodes.overlaps(&lender.nodes)).then_some(notice)
    }

    fn yields(self, victim: &Job, to: &Job) -> bool {
        let settings = &self.config.preemption;
        let outranked = if settings.by == PreemptBy::Qos {
            self.qos_outranks(to.into(), victim.into())
        } else {
            let own_mode = self.config.partition(victim.partition).preempt_mode;
            own_mode != Some(PreemptMode::default()) && self.tier_outranks(to.into(), victim.into())
        };
        (outranked || self.notice_of_borrower(victim, to).is_some())
            && victim.state().holds_nodes()
            && settings
                .min_exempt_priority
                .is_none_or(|least| victim.priority.value <= least)
            && !self.is_exempt(victim)
    }

    fn tier_outranks(self, first: Claimant, second: Claimant) -> bool {
        let partition = self.config.partition(first.partition);
        let by_priority = self.config.preemption.mode.priority
            || partition.preempt_mode.is_some_and(|mode| mode.priority);
        partition.priority_tier > self.config.partition(second.partition).priority_tier
            && (!by_priority || first.priority >= second.priority)
    }

    fn qos_outranks(self, first: Claimant, second: Claimant) -> bool {
        let (Some(own), Some(other)) = (first.qos, second.qos) else {
            return false;
        };
        let qos = self.accounting.qos(own);
        let modes = [
            self.config.preemption.mode,
            qos.preempt_mode.unwrap_or_default(),
        ];
        let is_higher = first.priority > second.priority;
        if own == other {
            is_higher && modes.iter().any(|mode| mode.within)
        } else {
            qos.preempts.contains(&other) && (is_higher || !modes.iter().any(|mode| mode.priority))
        }
    }

    fn own_action(self, job: &Job) -> PreemptAction {
        let own = match self.config.preemption.by {
            PreemptBy::Nothing => return PreemptAction::Off,
            PreemptBy::PartitionTier => self.config.partition(job.partition).preempt_mode,
            PreemptBy::Qos => job
                .qos
                .and_then(|qos| self.accounting.qos(qos).preempt_mode),
        };
        match own.unwrap_or(self.config.preemption.mode).action {
            PreemptAction::Requeue => PreemptAction::Requeue,
            _ if job.spec.options.reservation_notice.is_some() => PreemptAction::Cancel,
            action => action,
        }
    }

    /// The lowest tier or QOS goes first, and within it the job with the fewest nodes.
    fn worth(self, job: &Job) -> (u32, usize) {
        let rank = match self.config.preemption.by {
            PreemptBy::Qos => job.qos.map_or(0, |qos| self.accounting.qos(qos).priority),
            _ => self.config.partition(job.partition).priority_tier,
        };
        let nodes = job.allocation().map_or(0, |held| held.shares.len());
        (rank.min(u16::MAX.into()), nodes)
    }
}

impl From<&Job> for Claimant {
    fn from(job: &Job) -> Self {
        Self {
            partition: job.partition,
            qos: job.qos,
            priority: job.priority.value,
        }
    }
}
