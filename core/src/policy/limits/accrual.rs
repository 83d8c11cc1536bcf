//! From when a waiting job's age counts towards its priority, and the limits on that.

use alloc::collections::BTreeMap;

use super::Limits;
use super::bounds::{Bound, Checklist};
use crate::model::command::Limit::*;
use crate::model::config::Config;
use crate::model::ids::QosId;
use crate::model::job::{Job, JobTable};
use crate::model::time::Instant;
use crate::policy::accounts::{Accounting, LimitScope};

const ON_ACCRUAL: Checklist = Checklist {
    qos: &[GrpJobsAccrue, MaxJobsAccruePerAccount, MaxJobsAccruePerUser],
    association: &[GrpJobsAccrue, MaxJobsAccruePerUser],
    second_qos_scales: true,
};

pub enum Accrual {
    Since(Instant),
    /// A limit lets so many of its tasks begin now, each in a record of its own.
    Tasks(u32),
}

/// The waiting jobs that accrue age, counted once a limit needs them.
#[derive(Default)]
pub struct Accruing(Option<BTreeMap<LimitScope, u64>>);

impl Accruing {
    /// Whether a job that has no age yet may begin to have one.
    pub fn admit(&mut self, limits: Limits, job: &Job, now: Instant) -> Option<Accrual> {
        let Limits {
            config,
            accounting,
            jobs,
        } = limits;
        if config.priority.flags.accrue_always {
            return Some(Accrual::Since(job.times.submitted));
        } else if !config.accounting.enforce_limits {
            return job.times.eligible.map(Accrual::Since);
        } else if job.times.eligible > Some(now)
            || job.priority.value == 0
            || !job.spec.dependencies.terms.is_empty()
        {
            return None;
        }
        let eligible = job.times.eligible?;
        let (accrual, tasks) = match tightest(accounting, job) {
            None => (Accrual::Since(eligible), job.weight()),
            Some(bound) => {
                let counts = self.0.get_or_insert_with(|| count_all(accounting, jobs));
                let room = bound
                    .value
                    .saturating_sub(counts.get(&bound.scope).copied().unwrap_or(0));
                let tasks = room.min(job.weight().into()) as u32;
                (Accrual::Tasks(tasks), tasks)
            }
        };
        self.0
            .iter_mut()
            .for_each(|counts| count(counts, accounting, job, tasks));
        Some(accrual)
    }
}

/// Resets the age of a job that is held, or made to wait for a time or for another job.
pub fn stop_accruing(config: &Config, job: &mut Job) {
    if loses_age(config, job) {
        job.times.accruing_since = None;
    }
}

pub fn loses_age(config: &Config, job: &Job) -> bool {
    config.accounting.enforce_limits
        && !config.priority.flags.accrue_always
        && job.is_pending()
        && job.times.accruing_since.is_some()
}

/// A partition's QOS has no say in accrual.
fn own_qos(job: &Job) -> Option<QosId> {
    job.spec.qos_choices.first().copied().or(job.qos)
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

fn count_all(accounting: &Accounting, jobs: &JobTable) -> BTreeMap<LimitScope, u64> {
    let mut counts = BTreeMap::new();
    for job in jobs
        .pending()
        .filter(|job| job.times.accruing_since.is_some())
    {
        count(&mut counts, accounting, job, job.weight());
    }
    counts
}

fn count(counts: &mut BTreeMap<LimitScope, u64>, accounting: &Accounting, job: &Job, tasks: u32) {
    for scope in accounting.scopes(job, own_qos(job).into_iter()) {
        *counts.entry(scope).or_default() += u64::from(tasks);
    }
}
