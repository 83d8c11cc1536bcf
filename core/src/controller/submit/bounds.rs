//! A request against all of its partitions together, as far as `EnforcePartLimits` has it checked.

use alloc::rc::Rc;
use core::cmp::Reverse;

use crate::controller::Controller;
use crate::controller::partitions::{PartitionDemand, Violation};
use crate::model::command::QosFlag;
use crate::model::config::{EnforcePartLimits, Partition};
use crate::model::ids::{PartitionId, UserId};
use crate::model::job::Job;
use crate::model::obstacle::life::{LifeObstacle, PartitionFault, RequestFault};
use crate::model::reason::SlurmError;
use crate::model::time::{Duration, TimeLimit};

impl Controller {
    fn enforcement(&self) -> EnforcePartLimits {
        self.config.jobs.enforce_partition_limits
    }

    /// Also raises the job's node count to its partitions' minimum, and fills in `DefaultTime`.
    pub(in crate::controller) fn check_partitions(
        &self,
        job: &mut Job,
        by: UserId,
        has_reservation: bool,
    ) -> Result<(), Violation> {
        let demand = PartitionDemand {
            job,
            by,
            qos: &job.spec.qos_choices,
            time_limit: job.spec.time_limit,
            has_reservation,
            required_nodes: job.request.required_nodes.as_ref(),
        };
        let (mut passed, mut failure) = (false, None);
        // Slurm takes its bounds only from the partitions before the first that bars the user.
        let mut seen = job.spec.partitions.clone();
        for (place, partition) in job.spec.partitions.iter().enumerate() {
            match self.check_partition(*partition, demand) {
                Ok(()) => passed = true,
                Err(violation) => {
                    let barred = matches!(
                        violation.error,
                        SlurmError::AccessDenied | SlurmError::InvalidUser
                    );
                    let alone = job.spec.partitions.len() == 1;
                    match self.enforcement() {
                        EnforcePartLimits::No if !barred => {}
                        EnforcePartLimits::No if !alone => seen.truncate(place),
                        EnforcePartLimits::Any if !barred => failure = Some(violation),
                        EnforcePartLimits::Any
                            if passed && self.config.rules.barred_after_open_is_closed =>
                        {
                            let error = SlurmError::PartitionClosed;
                            return Err(Violation { error, ..violation });
                        }
                        _ => return Err(violation),
                    }
                }
            }
        }
        failure.filter(|_| !passed).map_or(Ok(()), Err)?;
        self.check_node_bounds(job, &seen)?;
        self.check_time_bounds(job, &seen)?;
        self.check_deadline(job)
    }

    /// The partition where `bound` is highest.
    fn most_lenient<T: Ord>(
        &self,
        ids: &[PartitionId],
        bound: impl Fn(&Partition) -> T,
    ) -> Option<(PartitionId, T)> {
        let all = ids
            .iter()
            .map(|id| (*id, bound(self.config.partition(*id))));
        all.max_by(|a, b| a.1.cmp(&b.1))
    }

    /// For a job that is not checked, but loaded.
    pub(in crate::controller) fn raise_to_min_nodes(&self, job: &mut Job) {
        self.check_node_bounds(job, &job.spec.partitions.clone())
            .ok();
    }

    fn check_node_bounds(&self, job: &mut Job, seen: &[PartitionId]) -> Result<(), Violation> {
        let enforced = self.enforcement() != EnforcePartLimits::No;
        let binds = |flag| !self.accounting.has_flag(job.qos, flag);
        let (widest, max) = self
            .most_lenient(seen, |partition| partition.max_nodes.unwrap_or(u32::MAX))
            .unwrap_or((job.partition, 1));
        let asked = job.request.min_nodes;
        if enforced && asked > max && binds(QosFlag::PartitionMaxNodes) {
            let fault = PartitionFault::MaxNodes {
                asked,
                max,
                implied: false,
            };
            return Err(Violation::of_partition(
                SlurmError::InvalidNodeCount,
                widest,
                fault,
            ));
        }
        if !binds(QosFlag::PartitionMinNodes) && self.config.rules.min_nodes_flag_spares_submission
        {
            return Ok(());
        }
        let enforced = enforced && binds(QosFlag::PartitionMinNodes);
        let (narrowest, Reverse(min)) = self
            .most_lenient(seen, |partition| Reverse(partition.min_nodes))
            .unwrap_or((job.partition, Reverse(u32::MAX)));
        let short = |error, asked| {
            Violation::of_partition(error, narrowest, PartitionFault::MinNodes { asked, min })
        };
        match job.request.max_nodes.filter(|most| *most < min) {
            Some(most) if enforced => return Err(short(SlurmError::InvalidNodeCount, most)),
            None if asked < min => Rc::make_mut(&mut job.request).min_nodes = min,
            _ => {}
        }
        let checked = enforced && self.config.rules.checks_tasks_against_nodes;
        let tasks = job.request.tasks.filter(|tasks| checked && *tasks < min);
        tasks.map_or(Ok(()), |tasks| {
            Err(short(SlurmError::InvalidTaskCount, tasks))
        })
    }

    fn check_time_bounds(&self, job: &mut Job, seen: &[PartitionId]) -> Result<(), Violation> {
        let default = self.config.partition(job.partition).default_time;
        if job.spec.time_limit.is_none() && default == Some(TimeLimit::Of(Duration::ZERO)) {
            let fault = PartitionFault::TimeRequired;
            return Err(Violation::of_partition(
                SlurmError::InvalidTimeLimit,
                job.partition,
                fault,
            ));
        }
        job.spec.time_limit = job.spec.time_limit.or(default);
        if self
            .accounting
            .has_flag(job.qos, QosFlag::PartitionTimeLimit)
        {
            return Ok(());
        }
        let (longest, max) = self
            .most_lenient(seen, |partition| partition.max_time)
            .unwrap_or((job.partition, TimeLimit::Of(Duration::ZERO)));
        let over = |error, asked| {
            let fault = PartitionFault::MaxTime {
                asked,
                max,
                can_shorten: false,
            };
            Violation::of_partition(error, longest, fault)
        };
        Err(
            match (job.spec.time_min.map(TimeLimit::Of), job.spec.time_limit) {
                (Some(min), _) if min > max => over(SlurmError::InvalidTimeMin, min),
                (Some(min), Some(limit)) if min > limit => Violation::of_request(
                    SlurmError::InvalidTimeMin,
                    RequestFault::TimeMinOverLimit { min, limit },
                ),
                (None, Some(limit))
                    if limit > max && self.enforcement() != EnforcePartLimits::No =>
                {
                    over(SlurmError::InvalidTimeLimit, limit)
                }
                _ => return Ok(()),
            },
        )
    }

    fn check_deadline(&self, job: &Job) -> Result<(), Violation> {
        let earliest = job
            .times
            .eligible
            .map_or(self.now, |begin| begin.max(self.now));
        let needs = job
            .spec
            .time_min
            .or(job.spec.time_limit.map(TimeLimit::or_year))
            .unwrap_or_default();
        let Some(deadline) = job
            .spec
            .deadline
            .filter(|deadline| *deadline < earliest + needs)
        else {
            return Ok(());
        };
        let by_minimum = job.spec.time_min.is_some() && deadline >= earliest;
        let error = if by_minimum {
            SlurmError::InvalidTimeMin
        } else {
            SlurmError::InvalidTimeLimit
        };
        Err(Violation::new(
            error,
            LifeObstacle::Deadline {
                deadline,
                earliest,
                needs,
            },
        ))
    }

    pub(super) fn check_memory(&self, job: &Job) -> Result<(), Violation> {
        let faults = job.spec.partitions.iter().filter_map(|partition| {
            let fault = self
                .fit_memory_limit(*partition, &job.request, job.spec.stated)
                .err()?;
            Some(Violation::of_partition(
                SlurmError::InvalidMemory,
                *partition,
                fault,
            ))
        });
        let tolerated = match self.enforcement() {
            _ if !job.request.memory_stated => return Ok(()),
            EnforcePartLimits::No => return Ok(()),
            EnforcePartLimits::Any => job.spec.partitions.len().saturating_sub(1),
            EnforcePartLimits::All => 0,
        };
        { faults }.nth(tolerated).map_or(Ok(()), Err)
    }
}
