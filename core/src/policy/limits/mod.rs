//! The limits of associations and QOS, at each moment that Slurm checks them.
//!
//! A check is a list of limits. `bounds` finds those that bind a job, and `reading` measures the
//! job against each.
//!
//! They count under `AccountingStorageEnforce=limits` or `safe`, and give reasons such as
//! `QOSMaxJobsPerUserLimit` and `AssocGrpCpuLimit`, which `names` spells.

mod accrual;
mod bounds;
mod names;
mod reading;
mod submission;

use alloc::rc::Rc;
use alloc::vec::Vec;

pub use super::accounts::SelectedResources;
pub use accrual::{Accrual, Accruing, loses_age, stop_accruing};
use bounds::{Bound, Checklist};
use reading::{LimitDemand, LimitReading, is_waived};

use super::accounts::resources::NODE;
use super::accounts::{Accounting, LimitScope, ROOT, limit_minutes};
use super::priority::fair_share;
use crate::model::command::Limit::*;
use crate::model::command::QosFlag;
use crate::model::config::Config;
use crate::model::ids::QosId;
use crate::model::job::{Job, JobTable, SetBy};
use crate::model::obstacle::limit::{LimitObstacle, LimitUsage};
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::model::time::{Instant, TimeLimit};
use crate::model::trace::Trace;

static BEFORE_SELECTION: Checklist = Checklist {
    qos: &[GrpJobs, GrpWall, MaxJobsPerAccount, MaxJobsPerUser, MaxWall],
    association: &[GrpJobs, GrpWall, MaxJobsPerUser, MaxWall],
    second_qos_scales: true,
};

static AFTER_SELECTION: Checklist = Checklist {
    qos: &[
        GrpTresMins,
        GrpTres,
        GrpTresRunMins,
        MaxTresMinsPerJob,
        MaxTresPerJob,
        MaxTresPerNode,
        MinTresPerJob,
        MaxTresPerAccount,
        MaxTresPerUser,
        MaxTresRunMinsPerAccount,
        MaxTresRunMinsPerUser,
    ],
    association: &[
        GrpTresMins,
        GrpTres,
        GrpTresRunMins,
        MaxTresMinsPerJob,
        MaxTresPerJob,
        MaxTresPerNode,
    ],
    second_qos_scales: true,
};

static ON_NODES: Checklist = Checklist {
    qos: &[MaxTresPerAccount, MaxTresPerJob, MaxTresPerUser, GrpTres],
    association: &[GrpTres, MaxTresPerJob],
    second_qos_scales: false,
};

static WHILE_RUNNING: Checklist = Checklist {
    qos: &[GrpTresMins, GrpWall, MaxTresMinsPerJob],
    association: &[GrpTresMins, GrpWall, MaxTresMinsPerJob],
    second_qos_scales: true,
};

static ON_RESERVING: Checklist = Checklist {
    qos: &[MinPrioThreshold],
    association: &[MinPrioThreshold],
    second_qos_scales: true,
};

/// A limit that stops a job. Its gauge goes to the trace.
#[derive(Clone, Debug)]
pub struct Breach {
    pub reason: Reason,
    /// The QOS whose limit it is.
    pub set_by_qos: Option<QosId>,
}

/// Each check passes where limits are not enforced, and looks at the job in `job.partition`.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub config: &'a Config,
    pub accounting: &'a Accounting,
    pub jobs: &'a JobTable,
}

impl Limits<'_> {
    /// Whether anyone has a limit that is on the list.
    fn may_bind(self, list: &Checklist) -> bool {
        self.config.accounting.enforce_limits && {
            let in_force = self.accounting.digest().limits;
            in_force.has_any(list.qos) || in_force.has_any(list.association)
        }
    }

    fn bounds(
        self,
        list: &'static Checklist,
        job: &Job,
    ) -> impl Iterator<Item = Bound> + Clone + use<> {
        let known = self.may_bind(list).then(|| {
            let qos = (self.accounting).qos_order(self.config, job.qos, job.partition);
            list.known_bounds(self.accounting, job, qos)
        });
        let places = 0..known.as_ref().map_or(0, |bounds| bounds.len());
        places.filter_map(move |place| Some(known.as_ref()?[place]))
    }

    /// `time_limit` is the one that the job is tried with.
    pub fn before_selection(
        self,
        job: &Job,
        time_limit: Option<TimeLimit>,
        trace: &mut Trace,
    ) -> Result<(), Breach> {
        self.enforce(job, self.readings_before(job, time_limit), trace)
    }

    pub fn after_selection(
        self,
        job: &Job,
        time_limit: Option<TimeLimit>,
        selection: SelectedResources,
        trace: &mut Trace,
    ) -> Result<(), Breach> {
        self.enforce(job, self.readings_after(job, time_limit, selection), trace)
    }

    /// At submission, the last part of a heterogeneous job is measured with the parts before it,
    /// as if nothing else ran or had run.
    pub fn het_fits(self, parts: &[&Job], trace: &mut Trace) -> Result<(), Breach> {
        let Some((last, earlier)) = parts.split_last() else {
            return Ok(());
        };
        let mut accounting = self.accounting.clone();
        accounting.ledger = Rc::default();
        for part in earlier {
            accounting.charge(self.config, part, SelectedResources::least(part));
        }
        let alone = Limits {
            accounting: &accounting,
            ..self
        };
        let cpus = Some(last.estimate.cpus)
            .filter(|cpus| *cpus > 0)
            .unwrap_or(last.request.min_cpus);
        alone.before_selection(last, last.spec.time_limit, trace)?;
        alone.after_selection(
            last,
            last.spec.time_limit,
            SelectedResources {
                cpus,
                ..SelectedResources::least(last)
            },
            trace,
        )
    }

    /// Every limit on starting the job at its smallest, whether it breaks it or not.
    pub fn gauges(self, job: &Job) -> Vec<LimitUsage> {
        let limit = job.spec.time_limit;
        (self.readings_before(job, limit))
            .chain(self.readings_after(job, limit, SelectedResources::least(job)))
            .map(|(bound, reading)| self.gauge(job, &bound, reading))
            .collect()
    }

    fn enforce(
        self,
        job: &Job,
        mut readings: impl Iterator<Item = (Bound, LimitReading)>,
        trace: &mut Trace,
    ) -> Result<(), Breach> {
        readings.try_for_each(|(bound, reading)| self.judge(job, &bound, reading, trace))
    }

    fn readings_before(
        self,
        job: &Job,
        time_limit: Option<TimeLimit>,
    ) -> impl Iterator<Item = (Bound, LimitReading)> {
        let bounds = self.bounds(&BEFORE_SELECTION, job);
        let read = move |bound: Bound| {
            // A job without a time limit of its own takes what is allowed.
            let minutes = match time_limit.map(limit_minutes) {
                Some(own) if job.spec.time_limit_set_by != SetBy::Policy => own,
                given => given.unwrap_or(u64::MAX).min(bound.value),
            };
            let minutes = self.scaled(job, minutes);
            (
                bound,
                self.read(
                    &bound,
                    &LimitDemand {
                        job,
                        amounts: &[],
                        minutes,
                        nodes: None,
                    },
                ),
            )
        };
        bounds.filter(move |bound| !is_waived(job, bound)).map(read)
    }

    fn readings_after<'j>(
        self,
        job: &'j Job,
        time_limit: Option<TimeLimit>,
        selection: SelectedResources<'j>,
    ) -> impl Iterator<Item = (Bound, LimitReading)> {
        let mut amounts: Option<Vec<u64>> = None;
        // Slurm doesn't fall back on `MaxTime` here, so such a job asks for endless minutes.
        let limit = time_limit.or(self.config.partition(job.partition).default_time);
        let minutes = self.scaled(job, limit_minutes(limit.unwrap_or(TimeLimit::Unlimited)));
        let chosen = selection.allocation.map(|allocation| &allocation.nodes);
        let nodes = chosen
            .or(job.request.required_nodes.as_ref())
            .or(selection.foreseen);
        let bounds = self.bounds(&AFTER_SELECTION, job);
        let bounds = bounds.filter(move |bound| !is_waived(job, bound));
        bounds.map(move |bound| {
            let resources = &self.accounting.resources;
            let demand = LimitDemand {
                job,
                amounts: amounts
                    .get_or_insert_with(|| resources.of_job(self.config, job, selection)),
                minutes,
                nodes,
            };
            (bound, self.read(&bound, &demand))
        })
    }

    /// `UsageFactorSafe` weighs the minutes that a job asks for, and not only those it has used.
    fn scaled(self, job: &Job, minutes: u64) -> u64 {
        if self.accounting.has_flag(job.qos, QosFlag::UsageFactorSafe) {
            (minutes as f64 * self.accounting.usage_factor(job)) as u64
        } else {
            minutes
        }
    }

    fn node_bounds(self, job: &Job) -> Vec<Bound> {
        let bounds = self.bounds(&ON_NODES, job);
        bounds.filter(|bound| bound.resource == NODE).collect()
    }

    /// The most nodes that the job may have, or a breach if that is fewer than `min_nodes`.
    pub fn max_nodes(
        self,
        job: &Job,
        min_nodes: u32,
        trace: &mut Trace,
    ) -> Result<Option<u32>, Breach> {
        let bounds = self.node_bounds(job);
        let qos_caps_job = bounds
            .iter()
            .any(|bound| bound.source.is_none() && bound.limit != GrpTres);
        let mut lowest: Option<&Bound> = None;
        // The first account whose group limit bites ends the search, though one above may be lower.
        let mut last_scope = None;
        for bound in &bounds {
            let is_passed_over = last_scope.is_some_and(|scope| scope != bound.scope)
                || bound.source.is_some() && bound.limit == MaxTresPerJob && qos_caps_job;
            if !is_passed_over && lowest.is_none_or(|lowest| bound.value < lowest.value) {
                lowest = Some(bound);
                if bound.source.is_some() && bound.limit == GrpTres {
                    last_scope = Some(bound.scope);
                }
            }
        }
        let Some(bound) = lowest else {
            return Ok(None);
        };
        self.judge(job, bound, LimitReading::alone(min_nodes.into()), trace)?;
        Ok(Some(bound.value.try_into().unwrap_or(u32::MAX)))
    }

    /// The nodes that already count against the job's node limits, which selection prefers.
    pub fn counted_nodes(self, job: &Job) -> Option<NodeSet> {
        let mut counted: Option<NodeSet> = None;
        let mut has_group = false;
        for bound in self.node_bounds(job) {
            let was_used = self.accounting.ledger.tallies.get(bound.scope).is_some();
            if was_used && bound.limit != MaxTresPerJob && !(has_group && bound.limit == GrpTres) {
                has_group |= bound.limit == GrpTres;
                *counted.get_or_insert_default() |= &self.accounting.ledger.nodes_in(bound.scope);
            }
        }
        counted
    }

    /// `MinPrioThreshold`.
    pub fn min_priority_to_reserve(self, job: &Job) -> Option<u32> {
        let bound = self
            .bounds(&ON_RESERVING, job)
            .find(|bound| bound.value > 0)?;
        Some(bound.value.try_into().unwrap_or(u32::MAX))
    }

    /// `None` unless the job's QOS enforces a `UsageThreshold`. Slurm's reason is `QOSUsageThreshold`.
    pub fn usage_threshold(self, job: &Job) -> Option<Result<(), LimitObstacle>> {
        let qos = self.accounting.qos(job.qos?);
        let threshold = qos
            .usage_threshold
            .filter(|_| qos.has(QosFlag::EnforceUsageThreshold))?;
        // Slurm compares the weighted factor, where the job has one.
        let fair_share = match job.priority.factors.fair_share {
            0.0 => {
                fair_share::threshold_factor(self.accounting, self.config, job.spec.association?)
            }
            weighted => weighted,
        };
        if fair_share >= threshold {
            return Some(Ok(()));
        }
        let (qos, span) = (qos.name.clone(), qos.span);
        Some(Err(LimitObstacle::UsageThreshold {
            qos,
            threshold,
            fair_share,
            span,
        }))
    }

    /// Whether a running job has used up a limit on minutes, and must end as `TIMEOUT`.
    pub fn is_spent(self, job: &Job, now: Instant) -> bool {
        let charge = self.accounting.ledger.charges.get(&job.id);
        let Some(charge) = charge.filter(|_| !self.config.accounting.enforce_safe) else {
            return false;
        };
        let minutes = job.run_time(now).whole_minutes().max(0) as u64;
        self.bounds(&WHILE_RUNNING, job).any(|bound| {
            let held = charge.held[bound.resource];
            match bound.limit {
                _ if bound.scope == LimitScope::Association(ROOT) => false,
                GrpWall => self.spent(&bound) >= bound.value,
                _ if held == 0 => false,
                GrpTresMins => self.spent(&bound) >= bound.value,
                _ if bound.source.is_some() && bound.resource == NODE => false,
                _ => minutes.saturating_mul(held) >= bound.value,
            }
        })
    }

    /// Whether `is_spent` can become true of a job that runs now, so that the periodic checks must run.
    pub fn can_end_jobs(self) -> bool {
        !self.config.accounting.enforce_safe
            && self.may_bind(&WHILE_RUNNING)
            && self
                .jobs
                .started()
                .any(|job| self.bounds(&WHILE_RUNNING, job).next().is_some())
    }
}
