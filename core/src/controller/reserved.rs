//! Where jobs and reservations meet: joining one, keeping it whole, and losing it.

use alloc::format;
use alloc::vec::Vec;

use super::Controller;
use crate::model::command::ReservationFlag;
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::reason::{Reason, SlurmError};
use crate::model::trace::Trace;
use crate::policy::reservations::{Denial, Reservation};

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

    /// A `REPLACE` reservation gets new nodes for those that a job takes.
    pub(super) fn replace_reserved_nodes(&mut self, id: JobId) {
        let reservation = self.jobs[id]
            .reservation
            .and_then(|id| self.reservations.get(id));
        if reservation.is_some_and(|reservation| reservation.has(ReservationFlag::Replace)) {
            let (reservations, site) = self.reservations_mut();
            reservations.repair(site);
        }
    }

    /// Replaces the nodes that reservations have lost since this was last done.
    pub fn repair_reservations(&mut self) {
        if core::mem::take(&mut self.clock.repair_due) {
            let (reservations, site) = self.reservations_mut();
            reservations.repair(site);
        }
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
