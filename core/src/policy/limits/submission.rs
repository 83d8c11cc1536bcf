//! The limits that refuse a job outright, and those that give it a time limit.
//!
//! Limits on the number of submitted jobs always refuse. The others do so only under a QOS with
//! `DenyOnLimit`, and then measure the job by itself.

use super::bounds::{Bound, Checklist};
use super::reading::{LimitDemand, LimitReading, is_waived};
use super::{Breach, Limits};
use crate::model::command::Limit::*;
use crate::model::command::QosFlag;
use crate::model::ids::PartitionId;
use crate::model::job::{Job, SetBy};
use crate::model::time::{Duration, TimeLimit};
use crate::model::trace::Trace;
use crate::policy::accounts::limit_minutes;

const AT_SUBMISSION: Checklist = Checklist {
    qos: &[
        MaxTresPerAccount,
        MaxTresPerUser,
        GrpTres,
        GrpSubmitJobs,
        MaxTresMinsPerJob,
        GrpTresMins,
        GrpTresRunMins,
        MaxTresRunMinsPerAccount,
        MaxTresRunMinsPerUser,
        MaxWall,
        GrpWall,
        MaxTresPerJob,
        MaxTresPerNode,
        MaxSubmitJobsPerAccount,
        MaxSubmitJobsPerUser,
        MinTresPerJob,
    ],
    association: &[
        GrpTres,
        GrpSubmitJobs,
        GrpTresMins,
        GrpTresRunMins,
        GrpWall,
        MaxTresPerJob,
        MaxTresPerNode,
        MaxSubmitJobsPerUser,
        MaxTresMinsPerJob,
        MaxWall,
    ],
    second_qos_scales: true,
};

const AT_UPDATE: Checklist = Checklist {
    association: &[GrpTres, MaxTresPerJob, MaxTresPerNode],
    ..AT_SUBMISSION
};

/// One job's way through the limits of its partitions.
struct Admission<'a> {
    limits: Limits<'a>,
    job: &'a Job,
    /// The new jobs that it stands for.
    count: u32,
    /// In a review Slurm has lost the job's user, whom a QOS counts by.
    is_review: bool,
    /// The time limit that limits have given it so far, if it has none of its own.
    given: Option<u64>,
}

impl Limits<'_> {
    /// For a measured job that stands for `count` new ones. Gives the time limit that a job without
    /// one takes from its limits, if any does.
    pub fn at_submission(
        self,
        job: &Job,
        count: u32,
        trace: &mut Trace,
    ) -> Result<Option<TimeLimit>, Breach> {
        Admission::new(self, job, count).run(&AT_SUBMISSION, trace)
    }

    /// The same for a job that is already queued.
    pub fn at_review(self, job: &Job, count: u32) -> Result<Option<TimeLimit>, Breach> {
        let admission = Admission {
            is_review: true,
            ..Admission::new(self, job, count)
        };
        admission.run(&AT_SUBMISSION, &mut Trace::off())
    }

    /// For a measured job as an update would leave it.
    pub fn at_update(self, job: &Job, trace: &mut Trace) -> Result<(), Breach> {
        Admission::new(self, job, 0)
            .run(&AT_UPDATE, trace)
            .map(drop)
    }
}

impl<'a> Admission<'a> {
    fn new(limits: Limits<'a>, job: &'a Job, count: u32) -> Self {
        Self {
            limits,
            job,
            count,
            is_review: false,
            given: None,
        }
    }

    fn run(mut self, list: &Checklist, trace: &mut Trace) -> Result<Option<TimeLimit>, Breach> {
        if !self.limits.config.accounting.enforce_limits {
            return Ok(None);
        }
        for partition in &self.job.spec.partitions {
            self.check(list, *partition, trace)?;
        }
        let limit = |minutes: u64| match u32::try_from(minutes) {
            Ok(minutes) if minutes < u32::MAX => TimeLimit::Of(Duration::minutes(minutes.into())),
            _ => TimeLimit::Unlimited,
        };
        Ok(self.given.map(limit))
    }

    fn check(
        &mut self,
        list: &Checklist,
        partition: PartitionId,
        trace: &mut Trace,
    ) -> Result<(), Breach> {
        let (
            Limits {
                config, accounting, ..
            },
            job,
        ) = (self.limits, self.job);
        let qos = accounting.qos_order(config, job.qos, partition);
        let strict = qos == [None; 2]
            || qos
                .iter()
                .any(|id| accounting.has_flag(*id, QosFlag::DenyOnLimit));
        let demand = LimitDemand {
            job,
            amounts: &job.spec.requested_tres,
            minutes: 0,
            nodes: None,
        };
        let bounds = list.bounds(accounting, job, qos);
        for (place, bound) in bounds
            .iter()
            .enumerate()
            .filter(|(_, bound)| !is_waived(job, bound))
        {
            let reading = if bound.limit.is_of_submissions() {
                let most = u64::from(self.limits.jobs.unfinished_count()) + u64::from(self.count);
                let is_by_user = bound.limit == MaxSubmitJobsPerUser && bound.source.is_none();
                if most <= bound.value || (self.is_review && is_by_user) {
                    continue;
                }
                let others = self.limits.submitted(bound.scope, job);
                LimitReading {
                    used: others.map(|claim| claim.amount).sum(),
                    asked: self.count.into(),
                }
            } else if bound.limit.is_of_minutes() {
                // Of the accounts that set the same limit on time, only the nearest counts here.
                let same =
                    |other: &Bound| (other.limit, other.resource) == (bound.limit, bound.resource);
                if bounds[..place].iter().any(same) {
                    continue;
                }
                let rate = if bound.limit.is_by_resource() {
                    demand.amount(bound)
                } else {
                    1
                };
                LimitReading::alone(
                    self.minutes_under(bound, rate, strict, partition)
                        .saturating_mul(rate),
                )
            } else {
                LimitReading::alone(demand.amount(bound))
            };
            if strict || bound.limit.is_of_submissions() {
                self.limits.judge(job, bound, reading, trace)?;
            }
        }
        Ok(())
    }

    /// The job's time limit, once this bound has had its say. It spends `rate` for each minute.
    fn minutes_under(
        &mut self,
        bound: &Bound,
        rate: u64,
        strict: bool,
        partition: PartitionId,
    ) -> u64 {
        let job = self.job;
        if job.spec.time_limit_set_by == SetBy::Admin
            || rate == 0
            || !strict && bound.limit.is_by_resource()
        {
            return 0;
        }
        if let Some(own) = job
            .spec
            .time_limit
            .filter(|_| job.spec.time_limit_set_by == SetBy::User)
        {
            return limit_minutes(own);
        }
        let allowed = bound.value / rate;
        let minutes = match self.given {
            None if allowed == 0 => limit_minutes(self.limits.config.partition(partition).max_time),
            None => allowed,
            Some(given) if strict || bound.source.is_none() => given.min(allowed),
            Some(given) => given,
        };
        *self.given.insert(minutes)
    }
}
