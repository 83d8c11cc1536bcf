//! The defaults and rules that change between two releases, as far as they touch this site.

use alloc::format;

use super::faults::{Faults, series};
use super::site::Site;
use crate::model::config::{Config, OverSubscribe, PreemptBy, Topology};
use crate::model::release::{Release, Rules};
use crate::model::span::Span;
use crate::model::time::Duration;

/// A setting, the release that changed its default, the old default, and what comes of the new one.
const DEFAULTS: [(&str, Release, &str, &str); 4] = [
    (
        "SelectType",
        Release(23, 11, 0),
        "select/linear",
        "`select/cons_tres`, so jobs get cores and no longer whole nodes",
    ),
    (
        "PriorityType",
        Release(23, 11, 0),
        "priority/basic",
        "`priority/multifactor`, so the `PriorityWeight…` settings order the queue",
    ),
    (
        "TreeWidth",
        Release(23, 11, 0),
        "50",
        "16, so messages to many nodes take more hops",
    ),
    (
        "SelectTypeParameters",
        Release(24, 5, 0),
        "CR_Core",
        "`CR_Core_Memory`, so memory is counted",
    ),
];

struct RuleChange {
    differs: fn(&Rules, &Rules) -> bool,
    /// The setting through which it touches the site.
    touches: fn(&Config) -> Option<Span>,
    /// What holds after the upgrade.
    outcome: &'static str,
}

const RULE_CHANGES: &[RuleChange] = &[
    RuleChange {
        differs: |old, new| !old.one_node_path && new.one_node_path,
        touches: |config| {
            let mut flags = ["pack_serial_at_end", "bf_busy_nodes"].into_iter();
            least_loaded(config).or_else(|| flags.find_map(|flag| config.origins.of(flag)))
        },
        outcome: "a job of one node takes the first node that fits, ahead of `LLN`, `pack_serial_at_end` and `bf_busy_nodes`",
    },
    RuleChange {
        differs: |old, new| old.lln_metric != new.lln_metric,
        touches: least_loaded,
        outcome: "the least loaded node is found by another measure: free CPUs from 20.11, and their share from 22.05",
    },
    RuleChange {
        differs: |old, new| !old.task_count_caps_nodes && new.task_count_caps_nodes,
        touches: |config| {
            let mut partitions = config.partitions.iter();
            partitions
                .find(|one| one.max_nodes.is_some())?
                .origins
                .of("MaxNodes")
        },
        outcome: "a job with `-n` and no `-N` counts as up to that many nodes against `MaxNodes`",
    },
    RuleChange {
        differs: |old, new| !old.checks_tasks_against_nodes && new.checks_tasks_against_nodes,
        touches: |config| {
            config
                .partitions
                .iter()
                .find(|one| one.min_nodes > 1)?
                .origins
                .of("MinNodes")
        },
        outcome: "a job with fewer tasks than `MinNodes` is refused",
    },
    RuleChange {
        differs: |old, new| !old.preempt_after_all_features && new.preempt_after_all_features,
        touches: |config| preemption(config).filter(|_| !config.features.is_empty()),
        outcome: "a job with `--constraint='[a|b]'` preempts others only for the last alternative",
    },
    RuleChange {
        differs: |old, new| !old.exempt_time_guards_cores && new.exempt_time_guards_cores,
        touches: |config| {
            let is_set =
                config.preemption.exempt_time > Duration::ZERO && config.preemption.mode.gang;
            config.origins.of("PreemptExemptTime").filter(|_| is_set)
        },
        outcome: "`PreemptExemptTime` also protects a job against suspension",
    },
    RuleChange {
        differs: |old, new| {
            !old.exclusive_partition_needs_idle_cores && new.exclusive_partition_needs_idle_cores
        },
        touches: |config| {
            preemption(config).filter(|_| !config.preemption.mode.gang)?;
            let mut partitions = config.partitions.iter();
            Some(
                partitions
                    .find(|one| one.oversubscribe == OverSubscribe::Exclusive)?
                    .span,
            )
        },
        outcome: "a job of an exclusive partition is never laid over cores that are in use",
    },
    RuleChange {
        differs: |old, new| !old.names_topology_failures && new.names_topology_failures,
        touches: |config| {
            config
                .origins
                .of("TopologyPlugin")
                .filter(|_| !matches!(config.topology, Topology::Flat))
        },
        outcome: "a job that the topology has no room for waits with a reason of its own",
    },
    RuleChange {
        differs: |old, new| !old.ignores_oversized_segment && new.ignores_oversized_segment,
        touches: |config| {
            config
                .origins
                .of("TopologyPlugin")
                .filter(|_| matches!(config.topology, Topology::Blocks { .. }))
        },
        outcome: "a `--segment` that is larger than the job is ignored, and no longer refused",
    },
    RuleChange {
        differs: |old, new| !old.counted_gres_skips_cores && new.counted_gres_skips_cores,
        touches: |config| {
            let mut stocks = config.nodes.iter().flat_map(|node| node.gres.iter());
            config
                .origins
                .of("GresTypes")
                .filter(|_| stocks.any(|stock| stock.count_only))
        },
        outcome: "a GRES that is only counted has no say in which cores a job gets",
    },
    RuleChange {
        differs: |old, new| old.rebuild_charges_no_consume && !new.rebuild_charges_no_consume,
        touches: no_consume,
        outcome: "a reconfigure no longer uses up a `no_consume` GRES",
    },
    RuleChange {
        differs: |old, new| !old.rebuild_charges_no_consume && new.rebuild_charges_no_consume,
        touches: no_consume,
        outcome: "a reconfigure uses up a typed `no_consume` GRES for good, a fault that 21.08.6 mends",
    },
    RuleChange {
        differs: |old, new| old.limit_closes_partition != new.limit_closes_partition,
        touches: limits,
        outcome: "there is another rule for whether a job over a limit holds up those behind it; from 16.05 it does so only with `assoc_limit_stop`",
    },
    RuleChange {
        differs: |old, new| !old.plans_respect_limits && new.plans_respect_limits,
        touches: limits,
        outcome: "backfill keeps no nodes for a job that its limits would hold back",
    },
];

fn least_loaded(config: &Config) -> Option<Span> {
    let partition = config.partitions.iter().find(|one| one.least_loaded);
    config
        .origins
        .of("CR_LLN")
        .or_else(|| partition?.origins.of("LLN"))
}

fn preemption(config: &Config) -> Option<Span> {
    config
        .origins
        .of("PreemptType")
        .filter(|_| config.preemption.by != PreemptBy::Nothing)
}

fn no_consume(config: &Config) -> Option<Span> {
    let mut shapes = config.nodes.iter().map(|node| &node.shape);
    let shape = shapes.find(|shape| {
        shape
            .gres
            .iter()
            .any(|gres| gres.no_consume && gres.model.is_some())
    })?;
    shape.origins.of("Gres")
}

fn limits(config: &Config) -> Option<Span> {
    config
        .origins
        .of("AccountingStorageEnforce")
        .filter(|_| config.accounting.enforce_limits)
}

pub fn defaults(site: &Site, from: Release, faults: &mut Faults) {
    for (name, since, old, new) in DEFAULTS {
        let matters = match name {
            "TreeWidth" => site.config.nodes.len() > 16,
            // Whoever had the old default of `SelectType` hears of that.
            "SelectTypeParameters" => {
                !site.config.select.linear
                    && (site.general.get("SelectType").is_some() || from >= DEFAULTS[0].1)
            }
            _ => true,
        };
        if from < since && matters && site.general.get(name).is_none() {
            let message = format!(
                "`{name}` is not set, and Slurm {} changed its default to {new}.",
                series(since)
            );
            (faults.not_as_meant(site.top(), message).since(since))
                .fix(format!("To keep things as they are, add `{name}={old}`."));
        }
    }
}

pub fn rules(config: &Config, from: Release, faults: &mut Faults) {
    let (old, new) = (from.rules(), config.release.rules());
    for change in RULE_CHANGES
        .iter()
        .filter(|change| (change.differs)(&old, &new))
    {
        if let Some(span) = (change.touches)(config) {
            let message = format!("In Slurm {}, {}.", config.release, change.outcome);
            faults.not_as_meant(span, message).since(config.release);
        }
    }
}
