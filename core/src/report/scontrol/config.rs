//! The settings that the engine uses, with the values that it takes them to have.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::cluster::{job_defaults, memory_setting};
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::config::{Config, PreemptBy, Topology, UsageReset};
use crate::model::time::{Duration, TimeLimit};
use crate::report::text::{self, NULL, chosen, list_or, or};

type Settings = Vec<(&'static str, String)>;

pub fn print(controller: &Controller) -> String {
    let config = &controller.config;
    let groups = [
        accounting(controller),
        jobs(config),
        priority(config),
        selection(config),
    ];
    let named = groups
        .into_iter()
        .flatten()
        .map(|(name, value)| (String::from(name), value));
    let memory = [
        memory_setting("Def", config.select.defaults.memory),
        memory_setting("Max", config.select.max_memory),
    ];
    let mut settings: Vec<_> = named.chain(memory).collect();
    settings.arrange_by_key(|(name, _)| name.to_ascii_lowercase());
    let lines = settings
        .iter()
        .map(|(name, value)| format!("{name:23} = {value}\n"));
    format!(
        "Configuration data as of {}\n{}",
        controller.now,
        lines.collect::<String>()
    )
}

fn accounting(controller: &Controller) -> Settings {
    let settings = &controller.config.accounting;
    let enforced = [
        (settings.enforce_associations, "associations"),
        (settings.enforce_limits, "limits"),
        (settings.enforce_qos, "qos"),
        (settings.enforce_safe, "safe"),
    ];
    Vec::from([
        (
            "AccountingStorageEnforce",
            list_or(chosen(enforced), "none"),
        ),
        (
            "AccountingStorageTRES",
            controller.accounting.resources.names.join(","),
        ),
        (
            "AccountingStorageType",
            or(
                settings.database.then_some("accounting_storage/slurmdbd"),
                NULL,
            ),
        ),
    ])
}

fn jobs(config: &Config) -> Settings {
    let (jobs, preemption) = (&config.jobs, &config.preemption);
    let minutes = |limit: TimeLimit| {
        or(
            limit
                .finite()
                .map(|limit| format!("{} min", limit.whole_minutes())),
            "UNLIMITED",
        )
    };
    let preempt_type = match preemption.by {
        PreemptBy::Nothing => NULL,
        PreemptBy::PartitionTier => "preempt/partition_prio",
        PreemptBy::Qos => "preempt/qos",
    };
    Vec::from([
        (
            "EnforcePartLimits",
            format!("{:?}", jobs.enforce_partition_limits).to_ascii_uppercase(),
        ),
        ("FirstJobId", jobs.first_id.to_string()),
        ("JobRequeue", u8::from(jobs.requeue).to_string()),
        (
            "Licenses",
            list_or(
                config
                    .licences
                    .iter()
                    .map(|(name, count)| format!("{name}:{count}")),
                NULL,
            ),
        ),
        ("MaxArraySize", jobs.max_array_size.to_string()),
        ("MaxJobCount", jobs.max_count.to_string()),
        ("MaxTasksPerNode", jobs.max_tasks_per_node.to_string()),
        ("OverTimeLimit", minutes(jobs.over_time_limit)),
        ("PreemptExemptTime", preemption.exempt_time.to_string()),
        ("PreemptMode", text::preempt_mode(preemption.mode)),
        ("PreemptType", preempt_type.into()),
        ("ResvOverRun", minutes(jobs.reservation_overrun)),
        (
            "SchedulerParameters",
            or(config.scheduler.parameters.as_ref(), NULL),
        ),
        (
            "SchedulerType",
            if config.scheduler.backfill_enabled {
                "sched/backfill"
            } else {
                "sched/builtin"
            }
            .into(),
        ),
        ("SLURM_VERSION", config.release.to_string()),
    ])
}

fn priority(config: &Config) -> Settings {
    let settings = &config.priority;
    if !settings.multifactor {
        return Vec::from([("PriorityType", "priority/basic".into())]);
    }
    let (flags, weights) = (settings.flags, &settings.weights);
    let flags = [
        (flags.accrue_always, "ACCRUE_ALWAYS"),
        (flags.small_relative_to_time, "SMALL_RELATIVE_TO_TIME"),
        (flags.calculate_running, "CALCULATE_RUNNING"),
        (flags.depth_oblivious, "DEPTH_OBLIVIOUS"),
        (flags.no_fair_tree, "NO_FAIR_TREE"),
        (flags.incr_only, "INCR_ONLY"),
        (flags.max_tres, "MAX_TRES"),
        (flags.max_tres_gres, "MAX_TRES_GRES"),
        (flags.no_normal_assoc, "NO_NORMAL_ASSOC"),
        (flags.no_normal_part, "NO_NORMAL_PART"),
        (flags.no_normal_qos, "NO_NORMAL_QOS"),
        (flags.no_normal_tres, "NO_NORMAL_TRES"),
    ];
    let reset =
        (settings.usage_reset != UsageReset::Never).then(|| format!("{:?}", settings.usage_reset));
    let times = [
        settings.calc_period,
        settings.decay_half_life,
        settings.max_age,
    ];
    let [period, half_life, max_age] = times.map(|time: Duration| time.to_string());
    Vec::from([
        ("FairShareDampeningFactor", settings.dampening.to_string()),
        ("PriorityCalcPeriod", period),
        ("PriorityDecayHalfLife", half_life),
        (
            "PriorityFavorSmall",
            text::yes_no(settings.favor_small).to_ascii_lowercase(),
        ),
        ("PriorityFlags", list_or(chosen(flags), "")),
        ("PriorityMaxAge", max_age),
        ("PriorityType", "priority/multifactor".into()),
        (
            "PriorityUsageResetPeriod",
            or(reset, "NONE").to_ascii_uppercase(),
        ),
        ("PriorityWeightAge", weights.age.to_string()),
        ("PriorityWeightAssoc", weights.association.to_string()),
        ("PriorityWeightFairShare", weights.fair_share.to_string()),
        ("PriorityWeightJobSize", weights.job_size.to_string()),
        ("PriorityWeightPartition", weights.partition.to_string()),
        ("PriorityWeightQOS", weights.qos.to_string()),
        (
            "PriorityWeightTRES",
            text::resource_weights(&weights.tres, false),
        ),
    ])
}

fn selection(config: &Config) -> Settings {
    let (select, parameters) = (&config.select, config.select.parameters);
    let unit = (!select.linear).then(|| format!("{:?}", parameters.unit).to_ascii_uppercase());
    let counted = unit
        .as_deref()
        .into_iter()
        .chain(parameters.memory.then_some("MEMORY"));
    let counted = format!("CR_{}", text::join(counted, "_"));
    let words = [
        (counted != "CR_", counted.as_str()),
        (parameters.one_task_per_core, "CR_ONE_TASK_PER_CORE"),
        (parameters.block_by_default, "CR_CORE_DEFAULT_DIST_BLOCK"),
        (parameters.least_loaded, "CR_LLN"),
        (parameters.pack_nodes, "CR_PACK_NODES"),
        (parameters.least_loaded_shared_gres, "LL_SHARED_GRES"),
        (
            parameters.shares_from_many_devices,
            "MULTIPLE_SHARING_GRES_PJ",
        ),
        (parameters.enforce_binding, "ENFORCE_BINDING_GRES"),
        (
            parameters.one_task_per_shared_device,
            "ONE_TASK_PER_SHARING_GRES",
        ),
    ];
    let topology = match config.topology {
        Topology::Flat => "topology/flat",
        Topology::Tree { .. } => "topology/tree",
        Topology::Blocks { .. } => "topology/block",
    };
    Vec::from([
        ("GresTypes", list_or(&config.gres_types, NULL)),
        ("JobDefaults", job_defaults(select.defaults)),
        (
            "SelectType",
            if select.linear {
                "select/linear"
            } else {
                "select/cons_tres"
            }
            .into(),
        ),
        ("SelectTypeParameters", list_or(chosen(words), "NONE")),
        ("TopologyPlugin", topology.into()),
    ])
}
