//! What accounts and partitions allow a job in its turn. A check that fails sets the job's reason.
//!
//! Acts on `assoc_limit_stop`, `assoc_limit_continue`, `bf_min_prio_reserve` and
//! `bf_min_age_reserve`, and on a partition's `AllowQos`, `AllowAccounts`, `AllowGroups`,
//! `MinNodes` and `MaxNodes`.

use alloc::format;
use alloc::string::String;

use super::selection::TriedJob;
use super::start_failure::StartFailure;
use super::turn::blocked;
use crate::controller::Controller;
use crate::model::command::QosFlag;
use crate::model::config::{Access, Config};
use crate::model::ids::{JobId, PartitionId, UserId};
use crate::model::job::Job;
use crate::model::obstacle::pass::{PassObstacle, PlanBar};
use crate::model::reason::{Reason, SlurmError};
use crate::model::release::LimitStop;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::model::trace::Trace;
use crate::policy::limits::{Breach, SelectedResources};
use crate::select::NodeRange;

/// Slurm's own cap on a node count.
const MOST_NODES: u32 = 500_000;

/// As far as the release can tell.
pub fn is_limit(config: &Config, reason: &Reason) -> bool {
    let knows_all = config.rules.knows_every_limit_reason;
    match reason {
        Reason::Limit(name) => {
            knows_all || name.ends_with("Limit") || name.starts_with("QOSMinCpu")
        }
        Reason::QOSUsageThreshold => knows_all,
        _ => false,
    }
}

/// Whether a rule of the release, as the configuration sets it, makes others wait for a job that
/// is over a limit.
pub fn stops_at_limit(config: &Config, rule: LimitStop) -> bool {
    match rule {
        LimitStop::Never => false,
        LimitStop::Always => true,
        LimitStop::UnlessContinue => !config.scheduler.assoc_limit_continue,
        LimitStop::WithStop => config.scheduler.assoc_limit_stop,
    }
}

/// The limits that don't depend on the nodes chosen.
pub fn within_limits(
    controller: &mut Controller,
    TriedJob { id, time_limit, .. }: TriedJob,
    trace: &mut Trace,
) -> Result<(), StartFailure> {
    let verdict = controller
        .limits()
        .before_selection(&controller.jobs[id], time_limit, trace);
    record(controller, id, verdict)
}

pub fn selection_within_limits(
    controller: &mut Controller,
    TriedJob { id, time_limit, .. }: TriedJob,
    selection: SelectedResources,
    trace: &mut Trace,
) -> Result<(), StartFailure> {
    let foreseen = controller.passes.forecasts.remove(&id);
    let selection = SelectedResources {
        foreseen: foreseen.as_ref(),
        ..selection
    };
    let verdict =
        controller
            .limits()
            .after_selection(&controller.jobs[id], time_limit, selection, trace);
    record(controller, id, verdict)
}

/// Limits on nodes go by the job's last forecast, at the next check that has no allocation.
pub fn foresee(controller: &mut Controller, id: JobId, nodes: &NodeSet) {
    let config = &controller.config;
    let counts = config.rules.node_limits_follow_forecast && !config.select.linear;
    if counts && config.accounting.enforce_limits {
        controller.passes.forecasts.insert(id, nodes.clone());
    }
}

/// What the job would hold on so many nodes, going by its latest selection.
pub fn estimated(job: &Job, node_count: u32) -> SelectedResources<'static> {
    let cpus = if job.estimate.cpus > 0 {
        job.estimate.cpus
    } else {
        job.request.min_cpus
    };
    SelectedResources {
        cpus,
        node_count,
        ..SelectedResources::least(job)
    }
}

/// Passing a check of limits clears the reason that any such check gave.
pub fn record(
    controller: &mut Controller,
    id: JobId,
    verdict: Result<(), Breach>,
) -> Result<(), StartFailure> {
    if let Err(breach) = verdict {
        return Err(breached(controller, id, breach));
    }
    if controller.config.accounting.enforce_limits
        && is_limit(&controller.config, &controller.jobs[id].reason)
    {
        controller.jobs[id].reason.set(Reason::None);
    }
    Ok(())
}

fn breached(controller: &mut Controller, id: JobId, breach: Breach) -> StartFailure {
    let of_group = matches!(&breach.reason, Reason::Limit(name) if name.starts_with("QOSGrp"));
    if !controller.jobs[id].reason.is_just(&breach.reason) {
        controller.jobs[id].reason.set(breach.reason);
    }
    StartFailure {
        exhausted_qos: breach.set_by_qos.filter(|_| of_group),
        ..SlurmError::AccountingPolicy.into()
    }
}

/// Whether the job's association may still use its QOS.
pub fn keeps_qos(controller: &mut Controller, id: JobId, trace: &mut Trace) -> bool {
    let job = &controller.jobs[id];
    let granted =
        controller
            .accounting
            .grants_qos(&controller.config, job.spec.association, job.qos);
    match granted {
        Err(obstacle) if !job.spec.waived.qos => {
            blocked(trace, obstacle);
            controller.jobs[id].reason.set(Reason::InvalidQOS);
            return false;
        }
        _ if job.reason == Reason::InvalidQOS => controller.jobs[id].reason.set(Reason::None),
        _ => {}
    }
    true
}

/// The partition's lists of QOS, accounts and groups.
pub fn may_use_partition(
    controller: &mut Controller,
    id: JobId,
    trace: &mut Trace,
) -> Result<(), StartFailure> {
    partition_admits_qos(controller, id, trace)?;
    let job = &controller.jobs[id];
    let of_account = controller.accounting.partition_admits_account(
        &controller.config,
        job.partition,
        job.spec.association,
    );
    if let Err(obstacle) = of_account {
        blocked(trace, obstacle);
    } else if let Err(obstacle) = group_admits(controller, job.partition, job.user) {
        blocked(trace, obstacle);
        let partition = controller.config.partition(job.partition);
        let (uid, name) = (controller.users[job.user.index()].uid, &partition.name);
        let groups = partition.groups.as_deref().unwrap_or_default().join(",");
        let detail = format!(
            "uid {uid} not in group permitted to use this partition ({name}). groups allowed: {groups}"
        );
        controller.jobs[id]
            .reason
            .set_with_detail(Reason::AccountNotAllowed, detail);
    } else {
        return Ok(());
    }
    Err(SlurmError::PartitionConfiguration.into())
}

/// Slurm stops at a limit, but these would still keep the job out once that is met.
pub fn note_partition_bars(controller: &mut Controller, id: JobId, trace: &mut Trace) {
    if trace.is_on() {
        let before = controller.jobs[id].clone();
        if may_use_partition(controller, id, trace).is_err() {
            controller.jobs[id] = before;
        }
    }
}

pub fn partition_admits_qos(
    controller: &mut Controller,
    id: JobId,
    trace: &mut Trace,
) -> Result<(), StartFailure> {
    let Controller {
        accounting,
        config,
        jobs,
        ..
    } = controller;
    let Err(obstacle) = accounting.partition_admits_qos(config, jobs[id].partition, jobs[id].qos)
    else {
        return Ok(());
    };
    blocked(trace, obstacle);
    let job = &mut jobs[id];
    let partition = config.partition(job.partition);
    let qos = job.qos.map_or("", |qos| &accounting.qos(qos).name);
    let rule = match &partition.qos_access {
        Access::Allow(names) => format!("allows {} not", names.join(",")),
        Access::Deny(names) => format!("denies {} including", names.join(",")),
        Access::All => "allows".into(),
    };
    let detail = format!(
        "Job's QOS not permitted to use this partition ({} {rule} {qos})",
        partition.name
    );
    job.reason.set_with_detail(Reason::QOSNotAllowed, detail);
    Err(SlurmError::PartitionConfiguration.into())
}

/// `AllowGroups`. A user is taken to be in any group whose members are not known.
pub fn group_admits(
    controller: &Controller,
    partition: PartitionId,
    user: UserId,
) -> Result<(), PassObstacle> {
    let user = &controller.users[user.index()];
    let groups = controller.config.partition(partition).groups.as_ref();
    let is_member = |group: &String| controller.config.groups.has(group, &user.name) != Some(false);
    if user.uid == 0 || groups.is_none_or(|groups| groups.iter().any(is_member)) {
        return Ok(());
    }
    Err(PassObstacle::GroupBarred { partition })
}

/// How many nodes the job may get in its present partition, and how many to aim for.
pub fn node_range(
    controller: &mut Controller,
    id: JobId,
    trace: &mut Trace,
) -> Result<NodeRange, StartFailure> {
    let job = &controller.jobs[id];
    let (request, partition) = (&job.request, controller.config.partition(job.partition));
    let lifted = |flag| controller.accounting.has_flag(job.qos, flag);
    let floor = if lifted(QosFlag::PartitionMinNodes) {
        0
    } else {
        partition.min_nodes
    };
    let min = request.min_nodes.max(floor);
    let ceiling = partition
        .max_nodes
        .filter(|_| request.max_nodes.is_none() || !lifted(QosFlag::PartitionMaxNodes));
    let required = request
        .required_nodes
        .as_ref()
        .map_or(0, |nodes| nodes.len() as u32);
    if let Some(max) = request.max_nodes.filter(|max| required > *max) {
        blocked(trace, PassObstacle::NoNodeCount { min: required, max });
        return Err(SlurmError::NodeConfiguration.into());
    }
    let allowed = match controller.limits().max_nodes(job, min, trace) {
        Ok(allowed) => allowed,
        Err(breach) => return Err(breached(controller, id, breach)),
    };
    let max = [request.max_nodes, ceiling, allowed]
        .into_iter()
        .flatten()
        .fold(MOST_NODES, u32::min);
    if max < min {
        blocked(trace, PassObstacle::NoNodeCount { min, max });
        return Err(SlurmError::PartitionConfiguration.into());
    }
    let frugal = request.use_min_nodes || request.max_nodes_implied || job.spec.waived.nodes;
    let wanted = if request.max_nodes.is_none() || frugal {
        min
    } else {
        max
    };
    Ok(NodeRange { min, wanted, max })
}

/// Why no nodes are kept for a job of too low a priority, or one that has not waited long enough.
pub fn too_slight_to_reserve(controller: &Controller, id: JobId) -> Option<PlanBar> {
    let (job, settings) = (&controller.jobs[id], &controller.config.scheduler.backfill);
    let threshold = controller
        .limits()
        .min_priority_to_reserve(job)
        .or(settings.min_prio_reserve);
    if let Some(needed) = threshold.filter(|needed| job.priority.value < *needed) {
        return Some(PlanBar::Priority {
            needed,
            has: job.priority.value,
        });
    }
    let has = job
        .times
        .eligible
        .map_or(Duration::ZERO, |since| controller.now - since);
    let needed = settings.min_age_reserve.filter(|needed| has < *needed)?;
    Some(PlanBar::Age { needed, has })
}

/// In whole minutes; `None` without a deadline, or in its last minute.
pub fn time_to_deadline(job: &Job, now: Instant) -> Option<Duration> {
    let minutes = (job.spec.deadline? - now).whole_minutes();
    (minutes > 0).then_some(Duration::minutes(minutes))
}

/// The main pass then gives `InvalidAccount`, which the next pass of either kind takes back.
pub fn doubts_every_account(config: &Config) -> bool {
    config.rules.no_database_invalidates_account && !config.accounting.database
}
