//! A new job's first reason, from a test against the queue and against the nodes.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::Rejection;
use crate::controller::Controller;
use crate::controller::sched::attempt::{self, is_limit};
use crate::model::command::ReservationFlag;
use crate::model::config::EnforcePartLimits;
use crate::model::ids::{JobId, PartitionId, QosId, ReservationId};
use crate::model::job::Job;
use crate::model::reason::{Reason, SlurmError};
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;
use crate::policy::reservations::Reservation;
use crate::select::Features;

type Outcome = Result<(), Rejection>;

impl Controller {
    /// Whether some eligible job comes before this one on nodes that both may use.
    pub(super) fn is_outranked(&mut self, id: JobId) -> bool {
        let mut from = 0;
        loop {
            let job = &self.jobs[id];
            // Whether another job is independent is asked even if it is behind, as that sets its reason.
            let matters = |other: &&Job| {
                other.id != id
                    && self.is_in_line(other)
                    && (!self.stays_vetted(other) || self.outranks(other, job))
            };
            let Some(other) = self.jobs.pending_from(from).find(matters) else {
                return false;
            };
            from = other.rank + 1;
            let other = other.id;
            if self.is_independent(other, &mut Trace::off())
                && self.outranks(&self.jobs[other], &self.jobs[id])
            {
                return true;
            }
        }
    }

    fn is_in_line(&self, job: &Job) -> bool {
        let aged = |age| {
            job.times
                .eligible
                .is_some_and(|since| self.now - since >= age)
        };
        let set_aside = match *job.reason {
            Reason::Limit(_) => is_limit(&self.config, &job.reason),
            Reason::ReqNodeNotAvail
            | Reason::InvalidAccount
            | Reason::InvalidQOS
            | Reason::MaxPoweredUpNodes => true,
            _ => false,
        };
        !set_aside
            && !job.reason.is_of_partition()
            && self
                .config
                .scheduler
                .backfill
                .min_age_reserve
                .is_none_or(aged)
    }

    /// `None` for jobs of two reservations.
    fn outranks_by_priority(&self, rival: &Job, job: &Job) -> Option<bool> {
        let is_higher = rival.priority.value > job.priority.value;
        let is_lent = (self.reservation_of(rival.id)).is_some_and(|theirs| theirs.lends_to(job));
        match (rival.reservation, job.reservation) {
            (theirs, own) if theirs == own || is_lent => Some(is_higher),
            (Some(_), Some(_)) => None,
            _ => Some(false),
        }
    }

    fn outranks(&self, rival: &Job, job: &Job) -> bool {
        if self.config.rules.outranked_across_partitions
            && let Some(outranks) = self.outranks_by_priority(rival, job)
        {
            return outranks;
        }
        let own = |job: &Job| {
            let ids = job.reservation.iter().chain(&job.spec.reservation_choices);
            Vec::from_iter(ids.filter_map(|id| self.reservations.get(*id)))
        };
        let (theirs, mine) = (own(rival), own(job));
        let roams = |all: &[&Reservation]| {
            let is_loose = |own: &&Reservation| {
                own.has(ReservationFlag::Flex) || own.has(ReservationFlag::AnyNodes)
            };
            all.is_empty() || all.iter().any(is_loose)
        };
        let is_shared = |their: &&Reservation| {
            mine.iter().any(|own| own.id == their.id) || (mine.is_empty() && their.lends_to(job))
        };
        let meet = (roams(&theirs) && roams(&mine)) || theirs.iter().any(is_shared);
        let tier = |id: Option<&PartitionId>| id.map(|id| self.config.partition(*id).priority_tier);
        let standing = |job: &Job, tier| {
            (
                job.reservation.is_some() || !job.spec.reservation_choices.is_empty(),
                tier,
                job.priority.value,
                Reverse((job.times.submitted, job.id)),
            )
        };
        let nodes = |job: &Job| {
            let partitions = job
                .spec
                .partitions
                .iter()
                .map(|id| &self.config.partition(*id).nodes);
            partitions.fold(NodeSet::default(), |all, nodes| &all | nodes)
        };
        meet && standing(rival, tier(rival.spec.partitions.first()))
            > standing(job, tier(job.spec.partitions.last()))
            && nodes(rival).overlaps(&nodes(job))
    }

    /// Tests the job in each of its partitions, QOS and reservations, until one settles the matter.
    pub(in crate::controller) fn try_on_nodes(&mut self, id: JobId, trace: &mut Trace) -> Outcome {
        use SlurmError as Error;
        let enforcement = self.config.jobs.enforce_partition_limits;
        let all = enforcement == EnforcePartLimits::All;
        let mut latest: Outcome = Err(Error::PartitionConfiguration.into());
        let (mut best, mut limit) = (None, None);
        for (partition, qos, reservation) in settings(&self.jobs[id]) {
            let own =
                reservation.and_then(|choice| self.partition_of_choice(&self.jobs[id], choice));
            let job = &mut self.jobs[id];
            (job.partition, job.qos, job.reservation) =
                (own.unwrap_or(partition), qos, reservation);
            let has_more = job
                .spec
                .reservation_choices
                .last()
                .is_some_and(|last| Some(*last) != reservation);
            limit = self.partition_limits(id, false, trace);
            match (&limit, enforcement) {
                (Some(_), EnforcePartLimits::Any) => continue,
                (Some(Reason::PartitionDown), EnforcePartLimits::All) => {
                    best = Some(Err(Error::PartitionDown.into()))
                }
                (Some(_), EnforcePartLimits::All) => {
                    return Err(Error::PartitionConfiguration.into());
                }
                _ => {}
            }
            if self.is_tested_despite(id, limit.as_ref()) {
                latest = self.test_on_nodes(id, trace);
                if latest.is_ok() && limit == Some(Reason::PartitionDown) {
                    latest = Err(Error::PartitionDown.into());
                }
            }
            match latest.as_ref().map_err(|rejection| rejection.error) {
                Err(Error::PartitionConfiguration) if all => return latest,
                Err(Error::ReservationNotUsable) if has_more => best = Some(latest.clone()),
                Err(Error::ReservationBusy) if has_more => {}
                Err(Error::NodesBusy | Error::ReservationBusy) if best.is_none() => break,
                Err(Error::NodesBusy | Error::ReservationBusy | Error::PartitionConfiguration) => {}
                Err(
                    Error::NodeConfiguration
                    | Error::TopologyConfiguration
                    | Error::TopologyBusy(_),
                ) => {}
                _ if all => best = Some(latest.clone()),
                _ => return latest,
            }
        }
        let down = limit.filter(|limit| *limit == Reason::PartitionDown);
        best.or(down.map(|_| Err(Error::PartitionDown.into())))
            .unwrap_or(latest)
    }

    fn is_tested_despite(&self, id: JobId, limit: Option<&Reason>) -> bool {
        let (rules, spec) = (&self.config.rules, &self.jobs[id].spec);
        let has_one_way = spec.partitions.len() == 1 && spec.reservation_choices.is_empty();
        match limit {
            None | Some(Reason::PartitionDown) => true,
            _ if has_one_way && rules.spares_sole_partition_the_test => false,
            Some(Reason::PartitionConfig) => false,
            Some(Reason::PartitionNodeLimit) => rules.tests_nodes_over_node_limit,
            Some(_) => true,
        }
    }

    fn test_on_nodes(&mut self, id: JobId, trace: &mut Trace) -> Outcome {
        let (request, rules) = (&self.jobs[id].request, &self.config.jobs);
        let features = if request.prefer.is_some() && !rules.ignore_prefer_validation {
            Features::Preferred
        } else if rules.ignore_constraint_validation {
            Features::Ignored
        } else {
            Features::Required
        };
        attempt::test(self, id, features, trace).map_err(|failure| Rejection {
            preface: failure.message.map(Into::into),
            error: failure.error,
        })
    }
}

fn settings(job: &Job) -> Vec<(PartitionId, Option<QosId>, Option<ReservationId>)> {
    fn each<T: Copy>(choices: &[T], only: Option<T>) -> impl Iterator<Item = Option<T>> {
        choices
            .iter()
            .copied()
            .map(Some)
            .chain(choices.is_empty().then_some(only))
    }
    let mut settings = Vec::new();
    for partition in &job.spec.partitions {
        for qos in each(&job.spec.qos_choices, job.qos) {
            let reservations = each(&job.spec.reservation_choices, job.reservation);
            settings.extend(reservations.map(|reservation| (*partition, qos, reservation)));
        }
    }
    settings
}

/// The reason that a failed test leaves, if the job stays in the queue despite it.
pub fn tolerated(
    error: SlurmError,
    enforcement: EnforcePartLimits,
    present: &Reason,
) -> Option<Reason> {
    use SlurmError as Error;
    Some(match error {
        Error::NodesBusy => Reason::Resources,
        Error::ReservationBusy | Error::ReservationNotUsable => Reason::Reservation,
        Error::NodeNotAvailable => Reason::ReqNodeNotAvail,
        Error::PartitionDown => Reason::PartitionDown,
        Error::PartitionConfiguration if enforcement == EnforcePartLimits::No => {
            Reason::PartitionConfig
        }
        Error::JobHeld | Error::AccountingPolicy | Error::LicencesBusy | Error::TopologyBusy(_) => {
            present.clone()
        }
        _ => return None,
    })
}
