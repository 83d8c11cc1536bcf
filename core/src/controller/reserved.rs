//! Where jobs and reservations meet: joining one, keeping it whole, and losing it.

use alloc::format;
use alloc::vec::Vec;

use super::Controller;
use crate::model::command::ReservationFlag;
use crate::model::ids::{JobId, PartitionId, ReservationId};
use crate::model::job::Job;
use crate::model::reason::{Reason, SlurmError};
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;
use crate::policy::reservations::{Denial, Reservation, Site};

impl Controller {
    pub(super) fn join_reservations(
        &mut self,
        job: &mut Job,
        names: &str,
        trace: &mut Trace,
    ) -> Result<(), SlurmError> {
        let mut choices = Vec::new();
        if !names.is_empty() {
            let (reservations, site) = self.reservations_mut();
            choices =
                reservations
                    .admit(site, job, names, trace)
                    .map_err(|denial| match denial {
                        Denial::Invalid => SlurmError::InvalidReservation,
                        Denial::Access => SlurmError::ReservationAccess,
                    })?;
        }
        (job.reservation, job.reservation_magnetic) = (choices.first().copied(), false);
        job.spec.reservation_choices = if choices.len() > 1 {
            choices
        } else {
            Vec::new()
        };
        Ok(())
    }

    /// A `REPLACE` reservation gets new nodes for those that a job takes, from the `open` ones if a
    /// pass keeps others.
    pub(super) fn replace_reserved_nodes(&mut self, id: JobId, open: Option<&NodeSet>) {
        if let Some(own) = self.jobs[id].reservation {
            let (reservations, site) = self.reservations_mut();
            let available = open.unwrap_or(site.available);
            reservations.replace_used_nodes(Site { available, ..site }, own);
        }
    }

    /// Replaces the nodes that reservations have lost since this was last done.
    pub fn repair_reservations(&mut self) {
        if core::mem::take(&mut self.clock.repair_due) {
            let (reservations, site) = self.reservations_mut();
            reservations.repair(site);
            self.bind_started_jobs(|job| {
                job.reservation
                    .or(job.spec.reservation_choices.first().copied())
            });
        }
    }

    /// A pass makes Slurm forget which of several reservations a started job is in.
    pub(super) fn forget_chosen_reservations(&mut self) {
        self.bind_started_jobs(|_| None);
    }

    fn bind_started_jobs(&mut self, to: fn(&Job) -> Option<ReservationId>) {
        if self.reservations.iter().nth(1).is_none() {
            return;
        }
        let changes =
            |job: &&Job| !job.spec.reservation_choices.is_empty() && job.reservation != to(job);
        let ids: Vec<JobId> = self
            .jobs
            .started()
            .filter(changes)
            .map(|job| job.id)
            .collect();
        for id in ids {
            self.jobs[id].reservation = to(&self.jobs[id]);
            self.touch();
        }
    }

    /// Where a job that names no partition is tried in one of its several reservations, if not in
    /// the partition that it was last tried in.
    pub(super) fn partition_of_choice(
        &self,
        job: &Job,
        choice: ReservationId,
    ) -> Option<PartitionId> {
        let follows =
            job.spec.options.partitions.is_empty() && !job.spec.reservation_choices.is_empty();
        self.reservations.get(choice).filter(|_| follows)?.partition
    }

    /// Holds the jobs that waited for a reservation which no longer exists.
    pub(super) fn forget_reservation(&mut self, gone: &Reservation) {
        let ids: Vec<JobId> = self.jobs.unfinished().map(|job| job.id).collect();
        for id in ids {
            let job = &mut self.jobs[id];
            let for_maintenance = job
                .reason
                .detail()
                .is_some_and(|text| text.ends_with("maintenance"));
            if gone.has(ReservationFlag::Maint)
                && job.reason == Reason::ReqNodeNotAvail
                && for_maintenance
            {
                job.reason.set(Reason::None);
            }
            if job.reservation != Some(gone.id) && !job.spec.reservation_choices.contains(&gone.id)
            {
                continue;
            }
            job.spec
                .reservation_choices
                .retain(|choice| *choice != gone.id);
            job.reservation = job.spec.reservation_choices.first().copied();
            if job.spec.reservation_choices.len() == 1 {
                job.spec.reservation_choices.clear();
            }
            let stranded =
                job.is_pending() && job.reservation.is_none() && job.reason != Reason::JobHeldAdmin;
            if stranded && !gone.has(ReservationFlag::NoHoldJobsAfterEnd) {
                let detail = format!("Reservation {} was deleted", gone.name);
                job.reason
                    .set_with_detail(Reason::ReservationDeleted, detail);
                job.priority.value = 0;
                job.while_pending(|pending| pending.reservation_hold = true);
            }
        }
    }
}
