//! Warnings where Slurm would silently ignore a setting, since that is a puzzle of its own.

use alloc::format;
use alloc::vec::Vec;

use super::conf::SHOW_CONFIG;
use super::reader::Reader;
use crate::model::command::AccountField;
use crate::model::config::{
    Access, AccountingConfig, Config, OverSubscribe, PreemptAction, PreemptBy, Topology,
};
use crate::model::option::JobOption;
use crate::model::scenario::Scenario;
use crate::model::span::Span;
use crate::model::time::Duration;

const NOT_BY_TIER: &str = "`PreemptType` is not `preempt/partition_prio`";
const FIRST_COME: &str = "`priority/basic` goes by the order of submission alone";

/// Slurm enforces nothing without a database to look in.
pub fn drop_enforcement(reader: &mut Reader, config: &mut Config) {
    if !config.accounting.database && config.accounting.enforce_associations {
        let why = "`AccountingStorageType` is not `accounting_storage/slurmdbd`";
        ignored(reader, config.origins.of("AccountingStorageEnforce"), why);
        config.accounting = AccountingConfig {
            extra_tres: core::mem::take(&mut config.accounting.extra_tres),
            ..AccountingConfig::default()
        };
    }
}

pub fn warn(reader: &mut Reader, scenario: &Scenario) {
    // What Slurm would do with settings that an import made up says nothing about the cluster.
    if reader
        .assumptions
        .iter()
        .any(|assumption| assumption.command.as_deref() == Some(SHOW_CONFIG))
    {
        return;
    }
    let config = &scenario.config;
    priority(reader, config);
    partitions(reader, config);
    accounts(reader, scenario);
    jobs(reader, scenario);
    let accounting = &config.accounting;
    let weights = &config.priority.weights;
    let weighs_accounts =
        config.priority.multifactor && (weights.fair_share | weights.qos | weights.association) > 0;
    if !accounting.enforce_associations
        && !weighs_accounts
        && config.preemption.by != PreemptBy::Qos
        && let Some(span) = config.origins.of("AccountingStorageType")
    {
        reader.set_aside(span);
    }
}

fn ignored(reader: &mut Reader, span: Option<Span>, why: &str) {
    if let Some(span) = span {
        reader.warn(span, format!("Slurm ignores this, as {why}."));
    }
}

fn priority(reader: &mut Reader, config: &Config) {
    let weights = &config.priority.weights;
    let set = [
        ("PriorityWeightAge", weights.age, true),
        ("PriorityWeightJobSize", weights.job_size, false),
        ("PriorityWeightPartition", weights.partition, false),
        ("PriorityWeightTRES", weights.tres.len() as u32, false),
        ("PriorityWeightAssoc", weights.association, true),
        ("PriorityWeightFairshare", weights.fair_share, true),
        ("PriorityWeightQOS", weights.qos, true),
    ];
    for (name, _, needs_database) in set.into_iter().filter(|(_, weight, _)| *weight > 0) {
        if !config.priority.multifactor {
            ignored(reader, config.origins.of(name), FIRST_COME);
        } else if needs_database && !config.accounting.database {
            ignored(
                reader,
                config.origins.of(name),
                "there is no accounting database",
            );
        }
    }
    if !config.priority.multifactor {
        for name in ["PriorityFlags", "PriorityFavorSmall", "PriorityMaxAge"] {
            ignored(reader, config.origins.of(name), FIRST_COME);
        }
    }
    if !config.scheduler.backfill_enabled {
        let flags = reader.catalog.scope("SchedulerParameters").entries.iter();
        for flag in flags.filter(|flag| flag.name.starts_with("bf_")) {
            ignored(
                reader,
                config.origins.of(flag.name),
                "`sched/builtin` has no backfill",
            );
        }
    }
}

fn partitions(reader: &mut Reader, config: &Config) {
    let weighs_partitions = config.priority.multifactor && config.priority.weights.partition > 0;
    for partition in &config.partitions {
        let origin = |name| partition.origins.of(name);
        if !weighs_partitions && partition.priority_job_factor != 1 {
            ignored(
                reader,
                origin("PriorityJobFactor"),
                "`PriorityWeightPartition` gives it no weight",
            );
        }
        let preemptible = partition
            .preempt_mode
            .is_some_and(|mode| mode.action != PreemptAction::Off);
        if preemptible && config.preemption.by != PreemptBy::PartitionTier {
            ignored(reader, origin("PreemptMode"), NOT_BY_TIER);
        }
        if !config.accounting.enforce_limits {
            ignored(
                reader,
                origin("QOS"),
                "`AccountingStorageEnforce` lacks `limits`",
            );
        }
        if partition.grace_time > Duration::ZERO && config.preemption.by != PreemptBy::PartitionTier
        {
            ignored(reader, origin("GraceTime"), NOT_BY_TIER);
        }
        if !config.accounting.enforce_associations && partition.accounts != Access::All {
            let span = origin("AllowAccounts").or(origin("DenyAccounts"));
            ignored(
                reader,
                span,
                "`AccountingStorageEnforce` lacks `associations`",
            );
        }
    }
}

fn accounts(reader: &mut Reader, scenario: &Scenario) {
    let config = &scenario.config;
    let weighs = |weight: u32| config.priority.multifactor && weight > 0;
    let fields = scenario
        .account_commands()
        .flat_map(|command| &command.fields);
    let mut said = Vec::new();
    for field in fields {
        let why = match &field.value {
            AccountField::Limit(..) | AccountField::TresLimit(..)
                if !config.accounting.enforce_limits =>
            {
                "`AccountingStorageEnforce` lacks `limits`"
            }
            AccountField::Preempt(_)
            | AccountField::PreemptMode(Some(_))
            | AccountField::GraceTime(Some(_))
                if config.preemption.by != PreemptBy::Qos =>
            {
                "`PreemptType` is not `preempt/qos`"
            }
            AccountField::Priority(Some(1..))
                if !weighs(config.priority.weights.qos | config.priority.weights.association)
                    && config.preemption.by != PreemptBy::Qos =>
            {
                "neither `PriorityWeightQOS` nor `PriorityWeightAssoc` gives it weight"
            }
            AccountField::Shares(_) if !weighs(config.priority.weights.fair_share) => {
                "`PriorityWeightFairshare` gives shares no weight"
            }
            _ => continue,
        };
        // A dump would say the same on thousands of lines.
        if !said.contains(&why) {
            said.push(why);
            ignored(reader, Some(field.span), why);
        }
    }
}

fn jobs(reader: &mut Reader, scenario: &Scenario) {
    let config = &scenario.config;
    let shares = config.partitions.iter().any(|partition| {
        matches!(
            partition.oversubscribe,
            OverSubscribe::Yes(_) | OverSubscribe::Force(_)
        )
    });
    let untracked = "Memory is not counted here, as `SelectTypeParameters` has no `_Memory`. This only rules out nodes with less in all.";
    let rules = [
        (
            !shares,
            JobOption::Oversubscribe,
            "Slurm ignores this, as no partition has `OverSubscribe=YES`.",
        ),
        (
            !config.accounting.database,
            JobOption::Qos,
            "Slurm ignores this, as there is no accounting database.",
        ),
        (
            !(config.topologies.values().chain([&config.topology]))
                .any(|own| matches!(own, Topology::Tree { .. })),
            JobOption::Switches,
            "Slurm ignores this, as `TopologyPlugin` is not `topology/tree`.",
        ),
        (
            !config.scheduler.backfill_enabled,
            JobOption::TimeMin,
            "Only backfill shortens a job, and `sched/builtin` has none.",
        ),
        (!config.select.parameters.memory, JobOption::Mem, untracked),
        (
            !config.select.parameters.memory,
            JobOption::MemPerCpu,
            untracked,
        ),
        (
            !config.select.parameters.memory,
            JobOption::MemPerGpu,
            untracked,
        ),
    ];
    for (_, option, message) in rules.into_iter().filter(|(applies, ..)| *applies) {
        // Once is enough to learn it from.
        if let Some(span) = scenario
            .jobs()
            .find_map(|(_, options)| options.origins.of(option))
        {
            reader.warn(span, message);
        }
    }
}
