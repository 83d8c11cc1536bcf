//! A shortcut: once `bf_max_job_user` or one of its kin has turned a job away, the like jobs right
//! behind it are turned away too. Behind a user who has flooded the queue, that is most of them.

use crate::model::job::{Job, JobSpec};
use crate::model::reason::Reason;

/// Whether backfill's checks up to its quotas see the same in both jobs, which stand alone, and
/// leave `next` as it is. Every field is named, so that a new one has to be weighed.
pub fn are_checked_alike(first: &Job, next: &Job) -> bool {
    fn checked(job: &Job) -> impl PartialEq {
        let JobSpec {
            association,
            time_limit,
            time_limit_set_by,
            waived,
            // The vetting has seen to these, or only the search for room reads them.
            name: _,
            span: _,
            options: _,
            script_runs: _,
            stated: _,
            body: _,
            dependencies: _,
            partitions: _,
            account: _,
            qos_choices: _,
            reservation_choices: _,
            requested_tres: _,
            time_min: _,
            deadline: _,
            may_requeue: _,
        } = job.spec;
        let limit = (time_limit, time_limit_set_by, waived);
        (job.user, job.partition, job.qos, association, limit)
    }
    checked(first) == checked(next) && !matches!(*next.reason, Reason::Limit(_))
}
