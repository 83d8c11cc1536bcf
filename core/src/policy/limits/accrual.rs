//! From when a waiting job's age counts towards its priority, and the limits on that.

use alloc::collections::BTreeMap;

use super::bounds::{Bound, Checklist};
use crate::model::command::Limit::*;
use crate::model::config::Config;
use crate::model::ids::{JobId, QosId};
use crate::model::job::{Job, JobTable};
use crate::model::time::Instant;
use crate::policy::accounts::{Accounting, Scope};

const ON_ACCRUAL: Checklist = Checklist {
    qos: &[GrpJobsAccrue, MaxJobsAccruePerAccount, MaxJobsAccruePerUser],
    association: &[GrpJobsAccrue, MaxJobsAccruePerUser],
};

/// Starts the age of each of these jobs, unless it runs already or a limit forbids it.
pub fn accrue(
    accounting: &Accounting,
    config: &Config,
    jobs: &mut JobTable,
    ids: &[JobId],
    now: Instant,
) {
    let mut counts = None;
    for &id in ids {
        let job = &jobs[id];
        if job.accruing_since.is_some() {
            continue;
        }
        let is_due = job.eligible.is_some_and(|eligible| eligible <= now);
        let since = if config.priority.flags.accrue_always {
            Some(job.submitted)
        } else if !config.accounting.enforce_limits {
            job.eligible
        } else if !is_due
            || job.priority == 0
            || !job.dependencies.terms.is_empty()
            || !job.is_pending()
        {
            None
        } else if let Some(bound) = tightest(accounting, job) {
            let counts = counts.get_or_insert_with(|| count_all(accounting, jobs));
            (counts.get(&bound.scope).copied().unwrap_or(0) < bound.value).then_some(now)
        } else {
            job.eligible
        };
        if since.is_some() {
            counts
                .iter_mut()
                .for_each(|counts| count(counts, accounting, job));
            jobs[id].accruing_since = since;
        }
    }
}

/// Resets the age of a job that is held, or made to wait for a time or for another job.
pub fn stop_accruing(config: &Config, job: &mut Job) {
    if config.accounting.enforce_limits && !config.priority.flags.accrue_always && job.is_pending()
    {
        job.accruing_since = None;
    }
}

/// A partition's QOS has no say in accrual.
fn own_qos(job: &Job) -> Option<QosId> {
    job.qos_choices.first().copied().or(job.qos)
}

/// Only one limit applies: the lowest of the job's QOS, or else of the nearest association with any.
fn tightest(accounting: &Accounting, job: &Job) -> Option<Bound> {
    let bounds = ON_ACCRUAL.bounds(accounting, job, [own_qos(job), None]);
    let first = *bounds.first()?;
    let peers = bounds.into_iter().filter(|bound| match first.source {
        None => bound.source.is_none(),
        Some(_) => bound.scope == first.scope,
    });
    peers.min_by_key(|bound| bound.value)
}

fn count_all(accounting: &Accounting, jobs: &JobTable) -> BTreeMap<Scope, u64> {
    let mut counts = BTreeMap::new();
    for job in jobs.pending().filter(|job| job.accruing_since.is_some()) {
        count(&mut counts, accounting, job);
    }
    counts
}

fn count(counts: &mut BTreeMap<Scope, u64>, accounting: &Accounting, job: &Job) {
    for scope in accounting.scopes(job, own_qos(job).into_iter()) {
        *counts.entry(scope).or_default() += u64::from(job.weight());
    }
}
