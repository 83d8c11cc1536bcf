//! The weighted factors of `priority/multifactor`, and their sum.
//!
//! Acts on `PriorityWeightAge`, `PriorityWeightAssoc`, `PriorityWeightFairshare`,
//! `PriorityWeightJobSize`, `PriorityWeightPartition`, `PriorityWeightQOS`, `PriorityWeightTRES`,
//! `PriorityMaxAge`, `PriorityFavorSmall` and `PriorityFlags` such as `NO_NORMAL_ALL`.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::OnceCell;

use crate::model::config::Config;
use crate::model::ids::{PartitionId, QosId};
use crate::model::job::{Factors, Job};
use crate::model::reason::Reason;
use crate::model::time::Instant;
use crate::policy::accounts::resources::{CPU, NODE, weight_of};
use crate::policy::accounts::{Accounting, ROOT, SelectedResources, limit_minutes};

/// A job's priority in one partition under one QOS, factor by factor.
#[derive(Clone, Debug, Default)]
pub struct Breakdown {
    pub common: Factors,
    pub partition: f64,
    pub qos: f64,
    /// The sum of [`Scales::resources`].
    pub resources: f64,
    pub site: i32,
    pub nice: i32,
}

impl Breakdown {
    /// Sums are in Slurm's order, since rounding can decide between two jobs.
    pub fn sum(&self) -> f64 {
        self.adjusted(self.common_sum() + self.partition).max(1.0)
    }

    pub fn total(&self) -> u32 {
        whole(self.sum())
    }

    /// For a job with a choice of partitions or QOS.
    fn total_among_choices(&self) -> u32 {
        whole(self.partition + self.adjusted(self.common_sum()))
    }

    fn common_sum(&self) -> f64 {
        let common = self.common;
        common.age + common.association + common.fair_share + common.job_size
    }

    fn adjusted(&self, sum: f64) -> f64 {
        sum + self.qos + self.resources + f64::from(self.site) - f64::from(self.nice)
    }
}

fn whole(priority: f64) -> u32 {
    (priority as u32).max(1)
}

/// What the factors are measured against: the largest of each kind, and each partition's size.
pub struct Scales<'a> {
    config: &'a Config,
    association: u32,
    partition: u32,
    qos: u32,
    /// By partition, once a job has needed it.
    totals: Vec<OnceCell<Vec<u64>>>,
    /// For each tracked resource; empty without `PriorityWeightTRES`.
    weights: Vec<f64>,
}

impl<'a> Scales<'a> {
    pub fn new(accounting: &Accounting, config: &'a Config) -> Self {
        let directory = &accounting.directory;
        let weighs_associations =
            config.priority.weights.association > 0 && config.accounting.database;
        let associations = weighs_associations
            .then(|| directory.subtree(ROOT))
            .into_iter()
            .flatten();
        let associations = associations.filter_map(|(id, _)| directory.association(id).priority);
        let partitions = config
            .partitions
            .iter()
            .map(|partition| partition.priority_job_factor);
        let qos = directory
            .qos_ids
            .values()
            .map(|id| accounting.qos(*id).priority);
        let weights = &config.priority.weights.tres;
        let names = accounting.resources.names.iter();
        Self {
            weights: Vec::from_iter(
                names
                    .take_while(|_| !weights.is_empty())
                    .map(|name| weight_of(weights, name)),
            ),
            config,
            association: associations.max().unwrap_or(0),
            partition: partitions.max().unwrap_or(0),
            qos: qos.max().unwrap_or(0),
            totals: vec![OnceCell::new(); config.partitions.len()],
        }
    }

    /// `fair_share` is the unweighted factor.
    pub(super) fn common(
        &self,
        accounting: &Accounting,
        job: &Job,
        fair_share: f64,
        now: Instant,
    ) -> Factors {
        let settings = &self.config.priority;
        let weights = &settings.weights;
        // Without a database Slurm ignores the weight of age, as it does that of fair share.
        let since = job
            .times
            .accruing_since
            .filter(|_| self.config.accounting.database);
        let age = since.map_or(0.0, |since| match (now - since).0.max(0) {
            waited if waited < settings.max_age.0 => waited as f64 / settings.max_age.0 as f64,
            _ => 1.0,
        });
        let priority = job
            .spec
            .association
            .and_then(|id| accounting.directory.priority(id));
        let association = scaled(
            priority.unwrap_or(0),
            self.association,
            settings.flags.no_normal_assoc,
        );
        Factors {
            age: age * f64::from(weights.age),
            association: association * f64::from(weights.association),
            fair_share: fair_share * f64::from(weights.fair_share),
            job_size: job_size(accounting, self.config, job) * f64::from(weights.job_size),
        }
    }

    /// With the common factors as they were last worked out.
    pub fn breakdown(
        &self,
        accounting: &Accounting,
        job: &Job,
        partition: PartitionId,
        qos: Option<QosId>,
    ) -> Breakdown {
        let settings = &self.config.priority;
        let factor = self.config.partition(partition).priority_job_factor;
        // Among several QOS, one without a priority takes that of the job's present one.
        let mut priorities = [qos, job.qos]
            .into_iter()
            .flatten()
            .filter(|_| job.reason != Reason::InvalidQOS)
            .map(|id| accounting.qos(id).priority);
        let priority = priorities.find(|priority| *priority > 0).unwrap_or(0);
        Breakdown {
            common: job.priority.factors,
            partition: scaled(factor, self.partition, settings.flags.no_normal_part)
                * f64::from(settings.weights.partition),
            qos: scaled(priority, self.qos, settings.flags.no_normal_qos)
                * f64::from(settings.weights.qos),
            resources: self.resources(accounting, job, partition).sum(),
            site: job.priority.site_factor,
            nice: job.priority.nice,
        }
    }

    /// One priority for each pair of the job's partitions and QOS, or none if it has no choice.
    pub(super) fn choices(&self, accounting: &Accounting, job: &Job) -> Vec<u32> {
        if job.spec.partitions.len() < 2 && job.spec.qos_choices.is_empty() {
            return Vec::new();
        }
        let total = |(partition, qos)| {
            self.breakdown(accounting, job, partition, qos)
                .total_among_choices()
        };
        choices(job).map(total).collect()
    }

    /// The points for each tracked resource; none without `PriorityWeightTRES`.
    pub fn resources<'b>(
        &'b self,
        accounting: &'b Accounting,
        job: &'b Job,
        partition: PartitionId,
    ) -> impl Iterator<Item = f64> + 'b {
        let (config, resources) = (self.config, &accounting.resources);
        let allocation = job.allocation().filter(|_| !self.weights.is_empty());
        let held =
            allocation.map(|held| resources.of_job(config, job, SelectedResources::of(held)));
        let asked = (job.history.former_tres.as_deref()).unwrap_or(&job.spec.requested_tres);
        let amounts = held.map_or(Cow::Borrowed(asked), Cow::Owned);
        let is_normalised = !self.weights.is_empty() && !config.priority.flags.no_normal_tres;
        let totals = is_normalised.then(|| {
            self.totals[partition.index()]
                .get_or_init(|| resources.of_partition(config, config.partition(partition)))
        });
        (0..amounts.len().min(self.weights.len())).map(move |resource| {
            let amount = amounts[resource] as f64;
            let factor = match totals.map(|totals| totals[resource]) {
                None => amount,
                Some(0) => 0.0,
                Some(total) => amount / total as f64,
            };
            factor * self.weights[resource]
        })
    }
}

/// Each of the job's partitions with each of its QOS, in the order of `priority.by_partition`.
pub fn choices(job: &Job) -> impl Iterator<Item = (PartitionId, Option<QosId>)> {
    job.spec.partitions.iter().flat_map(|partition| {
        let only = job.spec.qos_choices.is_empty().then_some(job.qos);
        let qos = job.spec.qos_choices.iter().copied().map(Some).chain(only);
        qos.map(|qos| (*partition, qos))
    })
}

fn scaled(value: u32, largest: u32, raw: bool) -> f64 {
    match largest {
        _ if raw => value.into(),
        0 => 0.0,
        _ => f64::from(value) / f64::from(largest),
    }
}

fn job_size(accounting: &Accounting, config: &Config, job: &Job) -> f64 {
    let [all_cpus, all_nodes] = [CPU, NODE].map(|resource| accounting.totals[resource] as f64);
    if all_cpus == 0.0 {
        return 0.0;
    }
    let request = &job.request;
    let cpus = f64::from(match job.estimate.cpus {
        0 => request.max_cpus.unwrap_or(request.min_cpus),
        selected => selected,
    });
    let nodes = f64::from(request.min_nodes);
    let settings = &config.priority;
    let size = if settings.flags.small_relative_to_time {
        let limit = job
            .spec
            .time_limit
            .unwrap_or(config.partition(job.partition).max_time);
        let size =
            cpus.max(nodes * all_cpus / all_nodes) / limit_minutes(limit).max(1) as f64 / all_cpus;
        if settings.favor_small {
            1.0 - size
        } else {
            size
        }
    } else if !settings.favor_small {
        (nodes / all_nodes + cpus / all_cpus) / 2.0
    } else if cpus > all_cpus {
        // Slurm's unsigned subtraction wraps round, and makes this the smallest job of all.
        1.0
    } else {
        ((all_nodes - nodes).max(0.0) / all_nodes + (all_cpus - cpus) / all_cpus) / 2.0
    };
    size.clamp(0.0, 1.0)
}
