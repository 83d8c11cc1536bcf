//! What a partition demands of a job, both at submission and before every pass.
//!
//! Acts on `MaxTime`, `MinNodes`, `MaxNodes`, `AllocNodes`, `ReqResv`, `Alternate` and `State`.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::Controller;
use super::sched::attempt::group_admits;
use crate::model::arrange::Arrange;
use crate::model::command::QosFlag;
use crate::model::config::{Config, EnforcePartLimits, Partition, PartitionState};
use crate::model::ids::{JobId, PartitionId, QosId, UserId};
use crate::model::job::{Job, SetBy};
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::life::{LifeObstacle, PartitionFault, RequestFault};
use crate::model::reason::{Reason, SlurmError};
use crate::model::request::{JobRequest, StatedSize};
use crate::model::sets::NodeSet;
use crate::model::time::TimeLimit;
use crate::model::trace::{Note, Trace};

#[derive(Clone, Copy, Debug)]
pub struct PartitionSize {
    pub nodes: u32,
    pub cpus: u64,
    /// In CPUs.
    pub largest_node: u32,
}

pub fn measure_partitions(config: &Config) -> Rc<[PartitionSize]> {
    let measure = |partition: &Partition| {
        let cpus = || {
            partition
                .nodes
                .iter()
                .map(|node| config.node(node).shape.cpus)
        };
        PartitionSize {
            nodes: partition.nodes.len() as u32,
            cpus: cpus().map(u64::from).sum(),
            largest_node: cpus().max().unwrap_or(0),
        }
    };
    config.partitions.iter().map(measure).collect()
}

/// A rule that a request breaks, with the error that Slurm gives if it enforces the rule.
#[derive(Clone, Debug)]
pub struct Violation {
    pub error: SlurmError,
    pub obstacle: Box<Obstacle>,
}

impl Violation {
    pub fn new(error: SlurmError, obstacle: impl Into<Obstacle>) -> Self {
        Self {
            error,
            obstacle: Box::new(obstacle.into()),
        }
    }

    pub fn of_request(error: SlurmError, fault: RequestFault) -> Self {
        Self::new(error, LifeObstacle::Request(fault))
    }

    pub fn of_partition(error: SlurmError, partition: PartitionId, fault: PartitionFault) -> Self {
        Self::new(error, LifeObstacle::Partition(partition, fault))
    }

    pub fn noted(self, trace: &mut Trace) -> SlurmError {
        trace.note(|| Note::Blocked(*self.obstacle));
        self.error
    }
}

/// The figures that are held against a partition, which differ between submission and later.
#[derive(Clone, Copy)]
pub struct PartitionDemand<'a> {
    pub job: &'a Job,
    pub by: UserId,
    pub qos: &'a [QosId],
    pub time_limit: Option<TimeLimit>,
    pub has_reservation: bool,
    pub required_nodes: Option<&'a NodeSet>,
}

pub const fn takes_jobs(partition: &Partition) -> bool {
    matches!(partition.state, PartitionState::Up | PartitionState::Down)
}

pub const fn starts_jobs(partition: &Partition) -> bool {
    matches!(partition.state, PartitionState::Up | PartitionState::Drain)
}

impl Controller {
    /// The partitions of these names, or their alternates, with the one named first. They are
    /// ordered by tier.
    pub(super) fn open_partitions(
        &self,
        names: &[String],
    ) -> Result<(PartitionId, Vec<PartitionId>), Violation> {
        let mut named = Vec::new();
        for name in names {
            let unknown = RequestFault::UnknownPartition(name.clone());
            let partition = self.config.partition_named(name);
            let partition =
                partition.ok_or(Violation::of_request(SlurmError::InvalidPartition, unknown))?;
            if !named.contains(&partition) {
                named.push(partition);
            }
        }
        let first = named.first().copied();
        self.order_by_tier(&mut named);
        let mut failure = Violation::of_request(
            SlurmError::NoDefaultPartition,
            RequestFault::NoDefaultPartition,
        );
        let mut open = Vec::new();
        for partition in &named {
            match self.open_alternate(*partition) {
                Ok(partition) => open.push(partition),
                Err(violation) => failure = violation,
            }
        }
        let first = first.filter(|_| open == named).or(open.first().copied());
        Ok((first.ok_or(failure)?, open))
    }

    pub(super) fn order_by_tier(&self, partitions: &mut [PartitionId]) {
        partitions
            .arrange_by_key(|id| core::cmp::Reverse(self.config.partition(*id).priority_tier));
    }

    fn open_alternate(&self, named: PartitionId) -> Result<PartitionId, Violation> {
        let closed = |error| Violation::of_partition(error, named, PartitionFault::TakesNoJobs);
        let mut id = named;
        for _ in &self.config.partitions {
            let partition = self.config.partition(id);
            if takes_jobs(partition) {
                return Ok(id);
            }
            let Some(alternate) = &partition.alternate else {
                break;
            };
            id = self
                .config
                .partition_named(alternate)
                .ok_or(closed(SlurmError::InvalidPartition))?;
        }
        Err(closed(SlurmError::PartitionClosed))
    }

    pub(super) fn check_partition(
        &self,
        id: PartitionId,
        demand: PartitionDemand,
    ) -> Result<(), Violation> {
        let breaks = |(error, fault)| Violation::of_partition(error, id, fault);
        let (config, job) = (&*self.config, demand.job);
        let enforced = config.jobs.enforce_partition_limits != EnforcePartLimits::No;
        self.check_entry(id, demand).map_err(breaks)?;
        let only = demand.qos.is_empty().then_some(job.qos);
        for qos in only.into_iter().chain(demand.qos.iter().copied().map(Some)) {
            if starts_jobs(config.partition(id)) {
                self.check_bounds(id, demand, qos).map_err(breaks)?;
            }
            if enforced {
                let admitted = self.accounting.partition_admits_qos(config, id, qos);
                admitted.map_err(|obstacle| Violation::new(SlurmError::InvalidQos, obstacle))?;
            }
        }
        if enforced {
            let admitted = group_admits(self, id, job.user);
            admitted.map_err(|obstacle| Violation::new(SlurmError::GroupNotPermitted, obstacle))?;
            let admitted =
                self.accounting
                    .partition_admits_account(config, id, job.spec.association);
            admitted.map_err(|obstacle| Violation::new(SlurmError::InvalidAccount, obstacle))?;
        }
        Ok(())
    }

    /// Who may use the partition, and whether it is large enough.
    fn check_entry(
        &self,
        id: PartitionId,
        demand: PartitionDemand,
    ) -> Result<(), (SlurmError, PartitionFault)> {
        let (partition, size) = (self.config.partition(id), self.partition_sizes[id.index()]);
        let (cpus, nodes) = (
            demand.job.spec.stated.min_cpus,
            demand.job.request.min_nodes,
        );
        let measured = starts_jobs(partition);
        let too_few = |cap: &u32| u64::from(cpus) > u64::from(*cap) * u64::from(size.nodes);
        let outside = demand
            .required_nodes
            .filter(|nodes| !nodes.is_subset(&partition.nodes));
        Err(
            if partition.requires_reservation && !demand.has_reservation {
                (SlurmError::AccessDenied, PartitionFault::NeedsReservation)
            } else if partition.root_only && demand.by != UserId::ROOT {
                (SlurmError::AccessDenied, PartitionFault::RootOnly)
            } else if partition.disable_root_jobs && demand.job.user == UserId::ROOT {
                (SlurmError::InvalidUser, PartitionFault::NoRoot)
            } else if !self.takes_jobs_from_submit_host(partition) {
                (SlurmError::AccessDenied, PartitionFault::SubmitHost)
            } else if measured && u64::from(cpus) > size.cpus {
                (
                    SlurmError::TooManyCpus,
                    PartitionFault::Cpus {
                        asked: cpus,
                        total: size.cpus,
                    },
                )
            } else if let Some(per_node) = partition
                .max_cpus_per_node
                .filter(|cap| measured && too_few(cap))
            {
                (
                    SlurmError::TooManyCpus,
                    PartitionFault::CappedCpus {
                        asked: cpus,
                        per_node,
                        nodes: size.nodes,
                    },
                )
            } else if measured && nodes > size.nodes {
                (
                    SlurmError::InvalidNodeCount,
                    PartitionFault::Nodes {
                        asked: nodes,
                        total: size.nodes,
                    },
                )
            } else if let Some(required) = outside {
                (
                    SlurmError::NodesOutsidePartition,
                    PartitionFault::NodesOutside(required - &partition.nodes),
                )
            } else {
                return Ok(());
            },
        )
    }

    fn takes_jobs_from_submit_host(&self, partition: &Partition) -> bool {
        let known = (partition.alloc_nodes.as_ref()).zip(self.config.submit_host.as_ref());
        known.is_none_or(|(hosts, host)| hosts.contains(host))
    }

    /// The bounds that a QOS can lift.
    fn check_bounds(
        &self,
        id: PartitionId,
        demand: PartitionDemand,
        qos: Option<QosId>,
    ) -> Result<(), (SlurmError, PartitionFault)> {
        let (partition, request) = (self.config.partition(id), &demand.job.request);
        let binds = |flag| !self.accounting.has_flag(qos, flag);
        let (asked, min) = (request.min_nodes, partition.min_nodes);
        if asked < min && binds(QosFlag::PartitionMinNodes) {
            return Err((
                SlurmError::InvalidNodeCount,
                PartitionFault::MinNodes { asked, min },
            ));
        }
        if let Some((asked, max)) = request.max_nodes.zip(partition.max_nodes)
            && asked > max
            && binds(QosFlag::PartitionMaxNodes)
        {
            let implied = request.max_nodes_implied;
            return Err((
                SlurmError::InvalidNodeCount,
                PartitionFault::MaxNodes {
                    asked,
                    max,
                    implied,
                },
            ));
        }
        let max = partition.max_time;
        let is_queued = self.jobs.get(demand.job.id).is_some();
        let can_shorten = is_queued
            && self.config.scheduler.backfill_enabled
            && (demand.job.spec.time_min).is_some_and(|least| TimeLimit::Of(least) <= max);
        match demand.time_limit {
            Some(asked) if asked > max && binds(QosFlag::PartitionTimeLimit) => Err((
                SlurmError::InvalidTimeLimit,
                PartitionFault::MaxTime {
                    asked,
                    max,
                    can_shorten,
                },
            )),
            _ => Ok(()),
        }
    }

    /// What keeps the job out of its present partition, if anything. Sets no reason, but adjusts
    /// its CPUs and memory to that partition's limits.
    pub fn partition_limits(
        &mut self,
        id: JobId,
        use_time_min: bool,
        trace: &mut Trace,
    ) -> Option<Reason> {
        if self.stays_vetted(&self.jobs[id]) {
            return None;
        }
        match self.size_in_partition(&self.jobs[id], use_time_min) {
            Ok(size) => {
                let stated = self.jobs[id].spec.stated;
                if let Some(size) = size.filter(|size| !has_size(&self.jobs[id].request, size)) {
                    give_size(Rc::make_mut(&mut self.jobs[id].request), &size, &stated);
                }
                None
            }
            Err((reason, obstacle)) => {
                trace.note(|| Note::Blocked(*obstacle));
                Some(reason)
            }
        }
    }

    /// `None` where Slurm lets the job pass without looking at its memory.
    fn size_in_partition(
        &self,
        job: &Job,
        use_time_min: bool,
    ) -> Result<Option<StatedSize>, (Reason, Box<Obstacle>)> {
        let stopped = |reason, fault| {
            Err((
                reason,
                Box::new(LifeObstacle::Partition(job.partition, fault).into()),
            ))
        };
        let time_min = job
            .spec
            .time_min
            .filter(|_| use_time_min)
            .map(TimeLimit::Of);
        let demand = PartitionDemand {
            job,
            by: job.user,
            qos: &[],
            time_limit: time_min.or(job.spec.time_limit),
            has_reservation: job.reservation.is_some() || !job.spec.reservation_choices.is_empty(),
            required_nodes: None,
        };
        if let Err(Violation { error, obstacle }) = self.check_partition(job.partition, demand) {
            return match error {
                SlurmError::InvalidTimeLimit if job.spec.time_limit_set_by == SetBy::Admin => {
                    Ok(None)
                }
                SlurmError::InvalidTimeLimit => Err((Reason::PartitionTimeLimit, obstacle)),
                SlurmError::InvalidNodeCount => Err((Reason::PartitionNodeLimit, obstacle)),
                _ => Err((Reason::PartitionConfig, obstacle)),
            };
        }
        match self.config.partition(job.partition).state {
            PartitionState::Down => {
                return stopped(Reason::PartitionDown, PartitionFault::StartsNoJobs);
            }
            PartitionState::Inactive => {
                return stopped(Reason::PartitionInactive, PartitionFault::StartsNoJobs);
            }
            PartitionState::Up | PartitionState::Drain => {}
        }
        if let Some(verdict) = self.limits().usage_threshold(job) {
            return verdict
                .map(|()| None)
                .map_err(|obstacle| (Reason::QOSUsageThreshold, Box::new(obstacle.into())));
        }
        let mut size = job.spec.stated;
        if !job.request.memory_stated {
            size.memory = self.default_memory(job.partition);
        }
        match self.fit_memory_limit(job.partition, &job.request, size) {
            Ok(size) => Ok(Some(size)),
            Err(fault) => stopped(Reason::MaxMemPerLimit, fault),
        }
    }
}

fn has_size(request: &JobRequest, size: &StatedSize) -> bool {
    (request.memory, request.cpus_per_task) == (size.memory, size.cpus_per_task.unwrap_or(1))
        && (request.min_cpus, request.max_cpus) == (size.min_cpus, size.max_cpus)
        && request.min_cpus_per_node == size.min_cpus_per_node
}

pub fn give_size(request: &mut JobRequest, size: &StatedSize, stated: &StatedSize) {
    request.memory = size.memory;
    request.cpus_per_task = size.cpus_per_task.unwrap_or(1);
    request.cpus_per_task_stated = stated.cpus_per_task.is_some();
    request.min_cpus = size.min_cpus;
    request.max_cpus = size.max_cpus;
    request.min_cpus_per_node = size.min_cpus_per_node;
    request.min_cpus_per_node_raised = size.min_cpus_per_node > stated.min_cpus_per_node;
}
