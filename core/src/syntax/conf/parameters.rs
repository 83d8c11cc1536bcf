//! The settings whose values are lists of flags, such as `SchedulerParameters`.

use alloc::format;
use core::ops::RangeInclusive;

use super::last;
use crate::model::config::{
    AccountingConfig, BackfillConfig, Config, ConsumableUnit, HetPriority, PriorityFlags,
    SelectParameters,
};
use crate::model::release::Release;
use crate::model::time::Duration;
use crate::syntax::reader::{Field, Reader};
use crate::syntax::values::{Parsed, choice, expected, number, split_digits};

const LISTS: [&str; 6] = [
    "SelectTypeParameters",
    "SchedulerParameters",
    "DependencyParameters",
    "PreemptParameters",
    "PriorityFlags",
    "AccountingStorageEnforce",
];

pub fn read(reader: &mut Reader, settings: &[Field], config: &mut Config) {
    for list in LISTS.iter().filter_map(|name| last(settings, name)) {
        let flags = reader.flags(list.name, list);
        if list.name == "SelectTypeParameters" {
            config.select.parameters = select_parameters(&flags);
        }
        // Of a flag given twice, Slurm finds the first.
        for flag in flags.iter().rev() {
            if (list.name, flag.name) == ("SchedulerParameters", "kill_invalid_depend")
                && config.release >= Release(20, 2, 0)
            {
                reader.warn(
                    flag.span,
                    "Slurm ignores this here. Since 20.02 it belongs in `DependencyParameters`.",
                );
                continue;
            }
            config.origins.set(flag.name, flag.span);
            priority_flag(flag.name, &mut config.priority.flags);
            enforcement(flag.name, &mut config.accounting);
            let outcome = scheduler(flag, config)
                .and_then(|()| backfill(flag, &mut config.scheduler.backfill));
            reader.check(flag, outcome);
        }
    }
    config.scheduler.parameters =
        last(settings, "SchedulerParameters").map(|list| list.value.clone());
    let backfill = &mut config.scheduler.backfill;
    backfill.running_job_reserve |= backfill.licenses;
    if backfill.hetjob_immediate {
        backfill.hetjob_prio.get_or_insert(HetPriority::Min);
    }
    if backfill.max_job_assoc.is_some() && backfill.max_job_user.take().is_some() {
        let span = config.origins.of("bf_max_job_user").unwrap_or_default();
        reader.warn(
            span,
            "Slurm ignores `bf_max_job_user` where `bf_max_job_assoc` is set.",
        );
    }
}

pub fn select_parameters(flags: &[Field]) -> SelectParameters {
    let mut parameters = SelectParameters::default();
    for flag in flags {
        parameters.memory |= flag.name.ends_with("_Memory");
        match flag.name.trim_end_matches("_Memory") {
            "CR_CPU" => parameters.unit = ConsumableUnit::Cpu,
            "CR_Socket" => parameters.unit = ConsumableUnit::Socket,
            "CR_CORE_DEFAULT_DIST_BLOCK" => parameters.block_by_default = true,
            "CR_LLN" => parameters.least_loaded = true,
            "CR_ONE_TASK_PER_CORE" => parameters.one_task_per_core = true,
            "CR_Pack_Nodes" => parameters.pack_nodes = true,
            "ENFORCE_BINDING_GRES" => parameters.enforce_binding = true,
            "LL_SHARED_GRES" => parameters.least_loaded_shared_gres = true,
            "MULTIPLE_SHARING_GRES_PJ" => parameters.shares_from_many_devices = true,
            "ONE_TASK_PER_SHARING_GRES" => parameters.one_task_per_shared_device = true,
            _ => {}
        }
    }
    parameters
}

fn priority_flag(name: &str, flags: &mut PriorityFlags) {
    let every_factor = name == "NO_NORMAL_ALL";
    flags.accrue_always |= name == "ACCRUE_ALWAYS";
    flags.calculate_running |= name == "CALCULATE_RUNNING";
    flags.depth_oblivious |= name == "DEPTH_OBLIVIOUS";
    flags.no_fair_tree |= name == "NO_FAIR_TREE" || flags.depth_oblivious;
    flags.incr_only |= name == "INCR_ONLY";
    flags.max_tres_gres |= name == "MAX_TRES_GRES";
    flags.max_tres = (flags.max_tres || name == "MAX_TRES") && !flags.max_tres_gres;
    flags.no_normal_assoc |= every_factor || name == "NO_NORMAL_ASSOC";
    flags.no_normal_part |= every_factor || name == "NO_NORMAL_PART";
    flags.no_normal_qos |= every_factor || name == "NO_NORMAL_QOS";
    flags.no_normal_tres |= every_factor || name == "NO_NORMAL_TRES";
    flags.small_relative_to_time |= name == "SMALL_RELATIVE_TO_TIME";
}

fn enforcement(name: &str, accounting: &mut AccountingConfig) {
    accounting.enforce_safe |= matches!(name, "safe" | "all");
    accounting.enforce_qos |= matches!(name, "qos" | "all");
    accounting.enforce_limits |= name == "limits" || accounting.enforce_safe;
    accounting.enforce_associations |= matches!(name, "associations" | "wckeys")
        || accounting.enforce_limits
        || accounting.enforce_qos;
}

/// Slurm reads as far as the digits go, and keeps its default for a number out of range.
fn within(flag: &Field, range: RangeInclusive<u32>) -> Parsed<u32> {
    match number(split_digits(&flag.value).0) {
        Ok(value) if range.contains(&value) => Ok(value),
        _ => expected(
            &format!("a number from {} to {}", range.start(), range.end()),
            &flag.value,
        ),
    }
}

fn seconds(flag: &Field, range: RangeInclusive<u32>) -> Parsed<Duration> {
    within(flag, range).map(|count| Duration(count.into()))
}

/// Zero means no limit.
fn cap(flag: &Field, most: u32) -> Parsed<Option<u32>> {
    within(flag, 0..=most).map(|count| (count > 0).then_some(count))
}

const ANY: u32 = i32::MAX as u32;

fn scheduler(flag: &Field, config: &mut Config) -> Parsed<()> {
    let Config {
        scheduler,
        jobs,
        preemption,
        select,
        ..
    } = config;
    match flag.name.trim_start_matches("preempt_") {
        "allow_zero_lic" => scheduler.allow_zero_lic = true,
        "assoc_limit_stop" => scheduler.assoc_limit_stop = true,
        "assoc_limit_continue" => scheduler.assoc_limit_continue = true,
        "batch_sched_delay" => scheduler.batch_delay = seconds(flag, 0..=ANY)?,
        "sched_min_interval" => {
            let microseconds = i64::from(within(flag, 0..=ANY)?);
            scheduler.min_interval = Duration((microseconds + 500_000) / 1_000_000);
        }
        "default_queue_depth" => scheduler.default_queue_depth = within(flag, 0..=ANY)?,
        "defer" | "defer_batch" => scheduler.defer = true,
        "max_switch_wait" => scheduler.max_switch_wait = seconds(flag, 0..=ANY)?,
        "pack_serial_at_end" => scheduler.pack_serial_at_end = true,
        "reduce_completing_frag" => scheduler.reduce_completing_frag = true,
        "partition_job_depth" => scheduler.partition_job_depth = cap(flag, ANY)?,
        "sched_interval" if flag.value == "-1" => scheduler.interval = None,
        "sched_interval" => scheduler.interval = Some(seconds(flag, 0..=ANY)?.max(Duration(1))),
        "sched_max_job_start" => scheduler.max_starts = cap(flag, ANY)?,
        "time_min_as_soft_limit" => scheduler.time_min_as_soft_limit = true,
        "spec_cores_first" => select.system_cores_first = true,
        "disable_job_shrink" => jobs.disable_job_shrink = true,
        "max_depend_depth" => jobs.max_depend_depth = within(flag, 0..=ANY)?,
        "enable_user_top" => jobs.enable_user_top = true,
        "ignore_constraint_validation" => jobs.ignore_constraint_validation = true,
        "ignore_prefer_validation" => jobs.ignore_prefer_validation = true,
        "kill_invalid_depend" => jobs.kill_invalid_depend = true,
        "max_array_tasks" => jobs.max_array_tasks = cap(flag, ANY)?,
        "requeue_delay" => jobs.requeue_delay = Some(seconds(flag, 0..=ANY)?),
        "min_exempt_priority" => preemption.min_exempt_priority = Some(within(flag, 0..=u32::MAX)?),
        "reclaim_licenses" => preemption.reclaim_licenses = true,
        "reorder_count" => preemption.reorder_count = Some(within(flag, 0..=ANY)?),
        "strict_order" => preemption.strict_order = true,
        "youngest_first" => preemption.youngest_first = true,
        _ => {}
    }
    Ok(())
}

fn backfill(flag: &Field, backfill: &mut BackfillConfig) -> Parsed<()> {
    use HetPriority::{Average, Max, Min};
    const MONTH: u32 = 30 * 86_400;
    let unless_zero = |time: Duration| (time > Duration::ZERO).then_some(time);
    match flag.name {
        "bf_interval" if flag.value == "-1" => backfill.interval = None,
        "bf_interval" => backfill.interval = Some(seconds(flag, 1..=10_800)?),
        "bf_window" => backfill.window = Duration::minutes(within(flag, 1..=MONTH / 60)?.into()),
        "bf_window_linear" => backfill.window_linear = unless_zero(seconds(flag, 0..=ANY)?),
        "bf_resolution" => backfill.resolution = seconds(flag, 1..=3600)?,
        "bf_max_job_test" => backfill.max_job_test = within(flag, 1..=1_000_000)?,
        "bf_max_job_start" => backfill.max_job_start = cap(flag, 10_000)?,
        "bf_max_job_user" => backfill.max_job_user = cap(flag, ANY)?,
        "bf_max_job_part" => backfill.max_job_part = cap(flag, ANY)?,
        "bf_max_job_user_part" => backfill.max_job_user_part = cap(flag, ANY)?,
        "bf_max_job_assoc" => backfill.max_job_assoc = cap(flag, ANY)?,
        "bf_max_job_array_resv" => backfill.max_job_array_resv = within(flag, 0..=1000)?,
        "bf_job_part_count_reserve" => backfill.job_part_count_reserve = cap(flag, 100_000)?,
        "bf_min_age_reserve" => backfill.min_age_reserve = unless_zero(seconds(flag, 0..=MONTH)?),
        "bf_min_prio_reserve" => backfill.min_prio_reserve = cap(flag, u32::MAX)?,
        "bf_node_space_size" => backfill.node_space_size = Some(within(flag, 2..=2_000_000)?),
        "bf_one_resv_per_job" => backfill.one_resv_per_job = true,
        "bf_running_job_reserve" => backfill.running_job_reserve = true,
        "bf_busy_nodes" => backfill.busy_nodes = true,
        "bf_allow_magnetic_slot" => backfill.allow_magnetic_slot = true,
        "bf_licenses" => backfill.licenses = true,
        "bf_hetjob_immediate" => backfill.hetjob_immediate = true,
        "bf_hetjob_prio" => {
            backfill.hetjob_prio = Some(choice(
                &flag.value,
                &[("min", Min), ("avg", Average), ("max", Max)],
            )?);
        }
        _ => {}
    }
    Ok(())
}
