//! Settings with which Slurm runs, but probably not as their author meant.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::vec::Vec;

use super::faults::{Faults, code};
use super::jobs::{first_line, in_partitions};
use super::site::Site;
use crate::explain::words;
use crate::model::command::AccountField;
use crate::model::config::{Config, PreemptBy};
use crate::model::diagnostic::Severity;
use crate::model::scenario::Scenario;
use crate::model::span::Span;
use crate::model::time::TimeLimit;
use crate::syntax::source;

/// The lists in which Slurm passes over a flag that it can't use.
const OPEN_LISTS: [&str; 5] = [
    "SchedulerParameters",
    "PreemptParameters",
    "DependencyParameters",
    "PriorityFlags",
    "TopologyParam",
];

pub fn check(scenario: &Scenario, faults: &mut Faults) {
    let config = &*scenario.config;
    partitions(config, faults);
    window(config, faults);
    priority(config, faults);
    let mut fields = scenario
        .account_commands()
        .flat_map(|command| &command.fields);
    let limit = fields.find(|field| {
        matches!(
            field.value,
            AccountField::Limit(..) | AccountField::TresLimit(..)
        )
    });
    if let Some(limit) = limit.filter(|_| !config.accounting.enforce_limits) {
        (faults.not_as_meant(
            limit.span,
            "Accounts or QOS have limits, but nothing enforces them.",
        ))
        .fix("Set `AccountingStorageEnforce=limits,qos`.");
    }
}

fn partitions(config: &Config, faults: &mut Faults) {
    let mut nodes = config.all_nodes();
    nodes -= &in_partitions(config);
    if let Some(span) = first_line(config, &nodes) {
        let (names, is) = (
            code(&config.hostlist(&nodes)),
            words::agree(nodes.len(), "is", "are"),
        );
        (faults.not_as_meant(
            span,
            format!("{names} {is} in no partition, so no job runs there."),
        ))
        .fix("Add to a partition's `Nodes` each node that is meant for jobs.");
    }
    if let Some(first) = config
        .partitions
        .first()
        .filter(|_| config.default_partition.is_none())
    {
        (faults.not_as_meant(
            first.span,
            "No partition is the default, so every job must name one.",
        ))
        .fix("Add `Default=YES` to one.");
    }
    for partition in &config.partitions {
        if let Some(name) = partition
            .alternate
            .as_ref()
            .filter(|name| config.partition_named(name).is_none())
        {
            let span = partition.origins.of("Alternate").unwrap_or(partition.span);
            faults.not_as_meant(
                span,
                format!("`Alternate` names {}, which is no partition.", code(name)),
            );
        }
    }
    let tiers: BTreeSet<u32> = config
        .partitions
        .iter()
        .map(|one| one.priority_tier)
        .collect();
    if config.preemption.by == PreemptBy::PartitionTier
        && tiers.len() == 1
        && !config.preemption.mode.priority
        && let Some(span) = config.origins.of("PreemptType")
    {
        (faults.not_as_meant(
            span,
            "All partitions have the same `PriorityTier`, so no job preempts another.",
        ))
        .fix("Raise `PriorityTier` on the partitions whose jobs may displace others.");
    }
}

fn window(config: &Config, faults: &mut Faults) {
    let limits = config
        .partitions
        .iter()
        .filter_map(|partition| match partition.max_time {
            TimeLimit::Of(length) => Some((length, partition)),
            TimeLimit::Unlimited => None,
        });
    let backfill = &config.scheduler.backfill;
    if let Some((longest, partition)) = limits.max_by_key(|(length, _)| *length)
        && config.scheduler.backfill_enabled
        && backfill.window < longest
    {
        let span = config
            .origins
            .of("bf_window")
            .or(partition.origins.of("MaxTime"));
        let message = format!(
            "Backfill looks {} ahead (`bf_window`), and jobs in {} may run for {}. It keeps no nodes for a job that starts later than that, so large jobs can be passed again and again.",
            words::duration(backfill.window),
            code(&partition.name),
            words::duration(longest),
        );
        let minutes = longest.whole_minutes().min(43_200);
        let resolution = match minutes / 24 {
            seconds if seconds > 2 * backfill.resolution.0 => format!(",bf_resolution={seconds}"),
            _ => "".into(),
        };
        if minutes > backfill.window.whole_minutes() {
            (faults.not_as_meant(span.unwrap_or(partition.span), message)).fix(format!(
                "Set `bf_window={minutes}{resolution}` in `SchedulerParameters`."
            ));
        }
    }
}

fn priority(config: &Config, faults: &mut Faults) {
    let weights = &config.priority.weights;
    let all = [
        weights.age,
        weights.association,
        weights.fair_share,
        weights.job_size,
        weights.partition,
        weights.qos,
    ];
    if config.priority.multifactor
        && all == [0; 6]
        && weights.tres.is_empty()
        && config.origins.of("PrioritySiteFactorPlugin").is_none()
        && let Some(span) = config
            .origins
            .of("PriorityDecayHalfLife")
            .filter(|span| span.end > 0)
    {
        (faults.not_as_meant(span, "`PriorityDecayHalfLife` is set, but every `PriorityWeight…` is 0, so all jobs have the same priority."))
            .fix("Set `PriorityWeightFairshare`, and the other weights that should count.");
    }
}

/// Adds what the scenario's reader says that Slurm ignores or repairs, where no check has spoken.
pub fn ignored(site: &Site, scenario: &Scenario, text: &str, faults: &mut Faults) {
    // The reader doesn't know this old way to name the database.
    if site.general.get("DefaultStorageType").is_some() {
        return;
    }
    let lines: Vec<&str> = source::lines(text).map(|line| line.text).collect();
    // Jobs are not configuration, and gres.conf has checks of its own.
    let skipped: BTreeSet<u32> = (site.sections.names())
        .filter(|name| {
            matches!(*name, "commands" | "state" | "playground" | "gres.conf")
                || is_script(site, name)
        })
        .flat_map(|name| site.sections.lines(name))
        .filter(|line| !line.text.contains("sacctmgr"))
        .map(|line| line.number)
        .collect();
    let lists = OPEN_LISTS.map(|name| site.general.get(name).map(|entry| entry.span.line));
    let mut taken = BTreeMap::<u32, Vec<Span>>::new();
    for fault in faults
        .0
        .iter()
        .filter(|fault| fault.since <= Some(site.config.release))
    {
        taken.entry(fault.span.line).or_default().push(fault.span);
    }
    for found in &scenario.diagnostics {
        let span = found.span;
        let is_about_slurm = match found.severity {
            Severity::Warning => !scenario
                .assumptions
                .iter()
                .any(|one| one.text == found.message),
            Severity::Error => lists.contains(&Some(span.line)),
            _ => false,
        };
        let mut others = taken.get(&span.line).into_iter().flatten();
        let line = lines.get((span.line as usize).wrapping_sub(1));
        let written = line.and_then(|line| line.get(span.start as usize..span.end as usize));
        if let Some(written) = written.filter(|written| !written.is_empty())
            && is_about_slurm
            && !skipped.contains(&span.line)
            && !others.any(|other| other.start < span.end && span.start < other.end)
        {
            let message = match found.message.starts_with('`') {
                true => found.message.clone(),
                false => format!("{}: {}", code(written), found.message),
            };
            faults.not_as_meant(span, message).fix = found.hint.clone();
        }
    }
}

fn is_script(site: &Site, section: &str) -> bool {
    let mut lines = site.sections.lines(section).iter();
    lines.any(|line| line.text.starts_with("#!") || line.text.starts_with("#SBATCH"))
}
