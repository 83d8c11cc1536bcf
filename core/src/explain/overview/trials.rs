//! A shortcut: every job gets an untraced turn, and jobs that fare alike share one traced turn.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::trial::PartitionTrial;
use crate::controller::Controller;
use crate::controller::sched::TurnOutcome;
use crate::controller::sched::rehearsal::Rehearsal;
use crate::explain::sentences::Scene;
use crate::model::command::{ReservationFlag, Sharing};
use crate::model::ids::{AssociationId, JobId, PartitionId, QosId, UserId};
use crate::model::job::Job;
use crate::model::reason::Reason;
use crate::model::request::JobRequest;
use crate::model::time::TimeLimit;
use crate::model::trace::Trace;

pub struct Trials {
    pub all: Vec<PartitionTrial>,
    /// The turns leave it as good as it was.
    controller: Controller,
    /// Some nodes are open to some users only.
    owners_matter: bool,
    known: BTreeMap<Likeness, Vec<(Rc<JobRequest>, Reason, usize)>>,
}

/// With its request and its reason, what decides a job's trial.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    partition: PartitionId,
    qos: Option<QosId>,
    fits: bool,
    /// Keeps the list of requests short.
    size: (u32, u32),
    owner: Option<(UserId, Option<AssociationId>)>,
    time_limit: Option<Option<TimeLimit>>,
}

impl Trials {
    pub fn new(controller: &Controller) -> Self {
        let mut partitions = controller.config.partitions.iter();
        let mut jobs = controller.jobs.unfinished();
        let mut reservations = controller.reservations.iter();
        Self {
            all: Vec::new(),
            controller: controller.clone(),
            owners_matter: partitions.any(|partition| partition.exclusive_user)
                || jobs.any(|job| job.request.sharing == Sharing::ExclusiveUser)
                || reservations.any(|held| held.has(ReservationFlag::Magnetic)),
            known: BTreeMap::new(),
        }
    }

    /// The place in `all` of the job's trial.
    pub fn of(&mut self, job: &Job, partition: PartitionId) -> usize {
        if !self.controller.jobs[job.id].is_pending() {
            self.controller.jobs.insert_at_rank(job.clone());
        }
        let is_ordinary = job.spec.options.reservation.is_none()
            && job.spec.deadline.is_none()
            && job.spec.qos_choices.is_empty()
            && job.licences.asked.is_empty()
            && !job.request.depends_on_time();
        let quick = is_ordinary
            .then(|| Rehearsal::new(&mut self.controller, job.id, partition, Trace::off));
        let reached_nodes = |quick: &Rehearsal| match quick.outcome {
            Some(TurnOutcome::Failed) => {
                matches!(
                    quick.reason,
                    Reason::Resources | Reason::ReqNodeNotAvail | Reason::Limit(_)
                )
            }
            _ => quick.fits(),
        };
        let Some(quick) = quick.filter(reached_nodes) else {
            return self.add(job.id, partition);
        };
        let fits = quick.fits();
        let reason = if fits { Reason::None } else { quick.reason };
        let is_limited = matches!(reason, Reason::Limit(_));
        let has_reservations = self.controller.reservations.iter().next().is_some();
        let likeness = Likeness {
            partition,
            qos: job.qos,
            fits,
            size: (job.request.min_nodes, job.request.min_cpus),
            owner: (is_limited || self.owners_matter).then_some((job.user, job.spec.association)),
            time_limit: (is_limited || has_reservations).then_some(job.spec.time_limit),
        };
        let mut alike = self.known.get(&likeness).into_iter().flatten();
        if let Some((.., place)) = alike.find(|known| known.0 == job.request && known.1 == reason) {
            return *place;
        }
        let place = self.add(job.id, partition);
        let alike = self.known.entry(likeness).or_default();
        alike.push((job.request.clone(), reason, place));
        place
    }

    fn add(&mut self, id: JobId, partition: PartitionId) -> usize {
        self.all.push(traced(&mut self.controller, id, partition));
        self.all.len() - 1
    }
}

/// The plain path.
pub fn traced(controller: &mut Controller, id: JobId, partition: PartitionId) -> PartitionTrial {
    let rehearsal = Rehearsal::new(controller, id, partition, Trace::on);
    let scene = Scene {
        partition: Some(partition),
        ..Scene::of(controller, &controller.jobs[id])
    };
    PartitionTrial::new(&rehearsal, partition, &scene)
}
