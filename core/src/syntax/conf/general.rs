//! The settings of `slurm.conf` that stand outside node and partition lines.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{last, parameters};
use crate::model::config::{
    Config, EnforcePartLimits, JobConfig, MemoryRequest, PreemptAction, PreemptBy, PreemptConfig,
    PriorityConfig, SelectConfig, UsageReset,
};
use crate::model::scenario::Standing;
use crate::model::time::Duration;
use crate::syntax::limits;
use crate::syntax::reader::{Field, Reader};
use crate::syntax::values::*;

pub fn read(reader: &mut Reader, settings: &[Field], config: &mut Config) {
    // No controller starts with `select/linear` and a unit smaller than a node, so it isn't meant.
    let unit = last(settings, "SelectTypeParameters").map(|field| field.value.to_lowercase());
    let shares_nodes = unit.is_some_and(|unit| {
        ["cr_core", "cr_cpu", "cr_socket"]
            .iter()
            .any(|name| unit.contains(name))
    });
    config.select.linear = config.rules.linear_by_default && !shares_nodes;
    config.priority.multifactor = !config.rules.basic_priority_by_default;
    for field in settings {
        if let Some(earlier) = config
            .origins
            .of(field.name)
            .filter(|_| counts(reader, field))
        {
            let message = format!(
                "`{}` is set again here, which replaces line {}.",
                field.name, earlier.line
            );
            reader.warn(field.span, message);
        }
        config.origins.set(field.name, field.span);
        let outcome = cluster(field, config)
            .and_then(|()| select(field, &mut config.select))
            .and_then(|()| jobs(field, &mut config.jobs))
            .and_then(|()| priority(field, &mut config.priority))
            .and_then(|()| preemption(field, &mut config.preemption));
        reader.check(field, outcome);
    }
    if let Some(field) = last(settings, "MinJobAge").filter(|field| field.value == "0") {
        let message =
            "Slurm takes this for 2 seconds, though its manual says that 0 keeps every job.";
        reader.warn(field.span, message);
    }
    // The setting for a node outranks the one for a CPU, wherever it stands.
    for name in ["DefMemPerNode", "MaxMemPerNode"] {
        if let Some(field) = last(settings, name) {
            select(field, &mut config.select).ok();
        }
    }
    config.select.parameters.memory = !config.select.linear;
    parameters::read(reader, settings, config);
    check_preemption(reader, config);
    if config
        .gres_types
        .iter()
        .any(|name| name == "mps" || name == "shard")
        && !config.gres_types.iter().any(|name| name == "gpu")
    {
        config.gres_types.push("gpu".into());
    }
}

fn counts(reader: &Reader, field: &Field) -> bool {
    let entry = reader.catalog.scope("slurm.conf").named(field.name);
    entry.is_some_and(|entry| matches!(entry.standing, Standing::Used | Standing::Unverified))
}

/// A plugin's name, with or without its folder.
pub fn plugin(value: &str) -> &str {
    value.rsplit('/').next().unwrap_or(value)
}

/// Zero and `UNLIMITED` leave a default or limit of memory unset.
pub fn memory_setting(field: &Field) -> Parsed<Option<MemoryRequest>> {
    let kind = if field.name.ends_with("CPU") {
        MemoryRequest::PerCpu
    } else {
        MemoryRequest::PerNode
    };
    let size = if is_unlimited(&field.value) {
        0
    } else {
        megabytes(&field.value)?
    };
    Ok((size > 0).then_some(kind(size)))
}

fn cluster(field: &Field, config: &mut Config) -> Parsed<()> {
    let value = field.value.as_str();
    match field.name {
        "AccountingStorageType" => {
            config.accounting.database = is_any(plugin(value), &["slurmdbd", "mysql"])
        }
        "AccountingStorageTRES" => {
            config.accounting.extra_tres = names(&value.to_ascii_lowercase())
        }
        "GresTypes" => config.gres_types = names(value),
        "CompleteWait" => config.scheduler.complete_wait = seconds(value)?,
        "SchedulerTimeSlice" => config.scheduler.time_slice = seconds(value)?.max(Duration(5)),
        "Licenses" => config.licences = licences(value)?,
        "SchedulerType" => {
            config.scheduler.backfill_enabled =
                choice(plugin(value), &[("backfill", true), ("builtin", false)])?;
        }
        _ => {}
    }
    Ok(())
}

fn licences(text: &str) -> Parsed<Vec<(String, u32)>> {
    let mut found: Vec<(String, u32)> = Vec::new();
    for item in text.split(';').flat_map(items) {
        let (name, total) = item.split_once([':', '*', '=']).unwrap_or((item, "1"));
        let total = count::<u32>(total)?;
        if found.len() == limits::LICENCES {
            return Err(format!(
                "the limit is {} kinds of licence",
                limits::LICENCES
            ));
        }
        match found.iter_mut().find(|(known, _)| known == name) {
            Some((_, sum)) => *sum = sum.saturating_add(total),
            None => found.push((name.into(), total)),
        }
    }
    Ok(found)
}

fn select(field: &Field, select: &mut SelectConfig) -> Parsed<()> {
    let value = field.value.as_str();
    match field.name {
        "SelectType" => {
            select.linear = choice(
                plugin(value),
                &[("cons_tres", false), ("cons_res", false), ("linear", true)],
            )?;
        }
        "DefMemPerCPU" | "DefMemPerNode" => select.defaults.memory = memory_setting(field)?,
        "MaxMemPerCPU" | "MaxMemPerNode" => select.max_memory = memory_setting(field)?,
        "DefCpuPerGPU" => select.defaults.cpus_per_gpu = Some(number::<u16>(value)?.into()),
        "DefMemPerGPU" => select.defaults.memory_per_gpu = Some(megabytes(value)?),
        "AllowSpecResourcesUsage" => select.allow_system_cores = boolean(value)?,
        _ => {}
    }
    Ok(())
}

fn jobs(field: &Field, jobs: &mut JobConfig) -> Parsed<()> {
    use EnforcePartLimits::{All, Any, No};
    let value = field.value.as_str();
    match field.name {
        "EnforcePartLimits" => {
            let plain = boolean(value).map(|on| if on { Any } else { No });
            jobs.enforce_partition_limits =
                plain.or_else(|_| choice(value, &[("NO", No), ("ANY", Any), ("ALL", All)]))?;
        }
        "FirstJobId" => match number(value)? {
            id @ 1..0x400_0000 => jobs.first_id = id,
            _ => return expected("an id from 1 to 67108863", value),
        },
        "JobRequeue" => jobs.requeue = number::<u32>(value)? > 0,
        "MessageTimeout" => jobs.message_timeout = seconds(value)?,
        "KillWait" => jobs.kill_wait = seconds(value)?,
        "MinJobAge" => jobs.min_age = Duration(number::<u32>(value)?.max(2).into()),
        "MaxArraySize" => jobs.max_array_size = count::<u32>(value)?.min(4_000_001),
        "MaxJobCount" => jobs.max_count = count(value)?,
        "MaxTasksPerNode" => jobs.max_tasks_per_node = count(value)?,
        "OverTimeLimit" => jobs.over_time_limit = time_limit(value)?,
        "ResvOverRun" => jobs.reservation_overrun = time_limit(value)?,
        _ => {}
    }
    Ok(())
}

fn priority(field: &Field, priority: &mut PriorityConfig) -> Parsed<()> {
    use UsageReset::*;
    let (value, weights) = (field.value.as_str(), &mut priority.weights);
    match field.name {
        "PriorityType" => {
            priority.multifactor =
                choice(plugin(value), &[("multifactor", true), ("basic", false)])?
        }
        "PriorityCalcPeriod" => priority.calc_period = minutes(value)?.max(Duration::MINUTE),
        "PriorityDecayHalfLife" => priority.decay_half_life = minutes(value)?,
        "PriorityMaxAge" => priority.max_age = minutes(value)?,
        "PriorityFavorSmall" => priority.favor_small = boolean(value)?,
        "FairShareDampeningFactor" => priority.dampening = number::<u32>(value)?.max(1),
        "PriorityUsageResetPeriod" => {
            let periods = [
                ("NONE", Never),
                ("NOW", Never),
                ("DAILY", Daily),
                ("WEEKLY", Weekly),
                ("MONTHLY", Monthly),
                ("QUARTERLY", Quarterly),
                ("YEARLY", Yearly),
            ];
            priority.usage_reset = choice(value, &periods)?;
        }
        "PriorityWeightAge" => weights.age = count(value)?,
        "PriorityWeightAssoc" => weights.association = count(value)?,
        "PriorityWeightFairshare" => weights.fair_share = count(value)?,
        "PriorityWeightJobSize" => weights.job_size = count(value)?,
        "PriorityWeightPartition" => weights.partition = count(value)?,
        "PriorityWeightQOS" => weights.qos = count(value)?,
        "PriorityWeightTRES" => weights.tres = resource_weights(value)?,
        _ => {}
    }
    Ok(())
}

fn preemption(field: &Field, preemption: &mut PreemptConfig) -> Parsed<()> {
    use PreemptBy::{Nothing, PartitionTier, Qos};
    let value = field.value.as_str();
    match field.name {
        "PreemptType" => {
            preemption.by = choice(
                plugin(value),
                &[
                    ("none", Nothing),
                    ("partition_prio", PartitionTier),
                    ("qos", Qos),
                ],
            )?;
        }
        "PreemptMode" => preemption.mode = preempt_mode(value)?,
        "PreemptExemptTime" if is_unlimited(value) => preemption.exempt_time = Duration::ZERO,
        "PreemptExemptTime" => preemption.exempt_time = duration(value)?,
        _ => {}
    }
    Ok(())
}

fn check_preemption(reader: &mut Reader, config: &Config) {
    let PreemptConfig { by, mode, .. } = config.preemption;
    let fault = if (by == PreemptBy::Nothing) != (mode.action == PreemptAction::Off) {
        "Slurm won't start unless `PreemptType` and `PreemptMode` are both set or both off."
    } else if mode.action == PreemptAction::Suspend && !mode.gang {
        "Slurm won't start with `PreemptMode=SUSPEND` unless `GANG` is there too."
    } else {
        return;
    };
    let span = config
        .origins
        .of("PreemptMode")
        .or(config.origins.of("PreemptType"));
    reader.warn(span.unwrap_or_default(), fault);
}
