//! A shortcut: a job that has entered a queue once is not checked again, if only a command could
//! change the outcome. Most waiting jobs are of that kind.

use super::Controller;
use crate::model::command::ReservationFlag;
use crate::model::ids::JobId;
use crate::model::job::{Job, JobSpec, JobTimes};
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

    /// Every field is named, so that a new one has to be weighed.
    fn is_timeless(&self, job: &Job) -> bool {
        let Job {
            array,
            het,
            spec,
            request,
            reservation,
            reason,
            times,
            // Only a command or a change of state changes these, and either undoes the vetting.
            id: _,
            rank: _,
            user: _,
            partition: _,
            qos: _,
            phase: _,
            completing: _,
            history: _,
            imported: _,
            // `stays_vetted` looks at it each time.
            priority: _,
            // `watches_no_clock` looks at it.
            preemption: _,
            // No check on the way into a queue reads these.
            licences: _,
            reservation_magnetic: _,
            estimate: _,
        } = job;
        let JobSpec {
            partitions,
            qos_choices,
            reservation_choices,
            dependencies,
            time_min,
            // `watches_no_clock` looks at it.
            deadline: _,
            // Only a command changes these, or what they are checked against.
            name: _,
            span: _,
            options: _,
            script_runs: _,
            stated: _,
            body: _,
            account: _,
            association: _,
            requested_tres: _,
            time_limit: _,
            time_limit_set_by: _,
            waived: _,
            may_requeue: _,
        } = spec;
        let JobTimes {
            eligible,
            accruing_since,
            submitted: _,
            delayed: _,
            start: _,
            end: _,
            completed: _,
        } = times;
        let has_one_way = partitions.len() == 1
            && qos_choices.is_empty()
            && request.prefer.is_none()
            && reservation.is_none()
            && reservation_choices.is_empty()
            && !(self.reservations.iter()).any(|other| other.has(ReservationFlag::Magnetic));
        let has_no_throttle = array.as_ref().is_none_or(|part| {
            let throttle = self.jobs.array(part.id).and_then(|array| array.throttle);
            throttle.is_none() && job.array_task().is_some()
        });
        let stands_alone = has_no_throttle && het.is_none() && dependencies.terms.is_empty();
        let is_ageing = accruing_since.is_some() && eligible.is_some();
        has_one_way
            && stands_alone
            && is_ageing
            && time_min.is_none()
            && self.watches_no_clock(job)
            && self.limits().usage_threshold(job).is_none()
            && is_routine(reason)
    }

    /// No wait of the job's can run out.
    pub(super) fn watches_no_clock(&self, job: &Job) -> bool {
        job.spec.deadline.is_none()
            && !job.request.depends_on_time()
            && job.preemption.preempting_since.is_none()
            && self.config.scheduler.backfill.min_age_reserve.is_none()
    }
}

/// No check on the way into a queue minds or clears it.
#[inline]
fn is_routine(reason: &Reason) -> bool {
    matches!(
        reason,
        Reason::None
            | Reason::Priority
            | Reason::Resources
            | Reason::ReqNodeNotAvail
            | Reason::Limit(_)
    )
}
