//! A shortcut: a job that has entered a queue once is not checked again, if only a command could
//! change the outcome. Most waiting jobs are of that kind.

use super::Controller;
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::reason::Reason;

impl Controller {
    /// Call it when the job has been found eligible, and within its partition's limits.
    pub(super) fn vet(&mut self, id: JobId) {
        if self.is_timeless(&self.jobs[id]) {
            self.jobs.vet(id);
        }
    }

    /// Whether the checks would pass again, and leave the job as it is. A pass may have held it.
    #[inline]
    pub(super) fn stays_vetted(&self, job: &Job) -> bool {
        self.jobs.is_vetted(job) && job.priority.value > 0 && is_routine(&job.reason)
    }

    fn is_timeless(&self, job: &Job) -> bool {
        let has_one_way = job.spec.partitions.len() == 1
            && job.spec.qos_choices.is_empty()
            && job.request.prefer.is_none()
            && job.reservation.is_none()
            && job.spec.reservation_choices.is_empty()
            && self.reservations.iter().next().is_none();
        let stands_alone =
            job.array.is_none() && job.het.is_none() && job.spec.dependencies.terms.is_empty();
        let watches_no_clock = job.spec.deadline.is_none()
            && job.spec.time_min.is_none()
            && job.request.switches.is_none()
            && job.times.accruing_since.is_some()
            && job.times.eligible.is_some()
            && self.config.scheduler.backfill.min_age_reserve.is_none()
            && !self.preemption().is_enabled()
            && self.limits().usage_threshold(job).is_none();
        has_one_way && stands_alone && watches_no_clock && is_routine(&job.reason)
    }
}

/// No check on the way into a queue minds or clears it.
#[inline]
fn is_routine(reason: &Reason) -> bool {
    matches!(
        reason,
        Reason::None | Reason::Priority | Reason::Resources | Reason::Limit(_)
    )
}
