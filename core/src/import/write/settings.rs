//! The general settings: from `scontrol show config`, or from what the other output betrays.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Writer, setting, word};
use crate::import::evidence::{Evidence, Record};
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::model::scenario::Standing;
use crate::syntax::conf::SHOW_CONFIG;
use crate::syntax::values::{is_any, items};

/// What `scontrol show config` prints for a setting that was left alone.
const DEFAULTS: &str = "AllowSpecResourcesUsage=no DefMemPerNode=UNLIMITED DisableRootJobs=no EnforcePartLimits=NO \
    FairShareDampeningFactor=1 FirstJobId=1 JobRequeue=1 KillWait=30 MaxArraySize=1001 MaxJobCount=10000 \
    MaxMemPerNode=UNLIMITED MessageTimeout=10 OverTimeLimit=0 PreemptMode=OFF PreemptExemptTime=00:00:00 \
    PriorityCalcPeriod=00:05:00 PriorityFavorSmall=no PriorityWeightAge=0 PriorityWeightAssoc=0 \
    PriorityWeightFairshare=0 PriorityWeightJobSize=0 PriorityWeightPartition=0 PriorityWeightQOS=0 \
    CompleteWait=0 ResumeRate=300 ResumeTimeout=60 ReturnToService=0 SchedulerTimeSlice=30 SuspendRate=60 \
    SuspendTime=INFINITE SuspendTime=NONE SuspendTimeout=30 MinJobAge=300 ResvOverRun=0 TopologyPlugin=topology/flat";

/// Whether `defaults`, a list of `Key=value`, has this one.
pub fn is_default(defaults: &str, key: &str, value: &str) -> bool {
    defaults
        .split_whitespace()
        .filter_map(|pair| pair.split_once('='))
        .any(|pair| pair.0 == key && is_any(value, &[pair.1]))
}

/// Some releases give every job `InvalidAccount` unless there is a database, so a site where none
/// shows that reason is taken to have one.
fn implies_database(evidence: &Evidence, given: &Config) -> bool {
    let mut jobs = evidence.jobs.records();
    given.rules.no_database_invalidates_account
        && !evidence.whole_configuration
        && evidence.settings.get("AccountingStorageType").is_none()
        && !jobs.any(|job| job.text("Reason") == "InvalidAccount")
}

impl Writer<'_> {
    pub(super) fn settings(&mut self, evidence: &Evidence, given: &Config) {
        let mut shown = evidence.settings.clone();
        let described = evidence.shows_settings();
        if !described && evidence.nodes.len() + evidence.jobs.len() > 0 {
            self.infer(evidence, given, &mut shown);
        }
        if implies_database(evidence, given) {
            shown.set("AccountingStorageType", "accounting_storage/slurmdbd");
        }
        let licences: Vec<String> = evidence
            .licences
            .iter()
            .filter_map(|(name, licence)| {
                Some(format!("{}:{}", word(name), licence.number("Total")?))
            })
            .collect();
        shown.set("Licenses", &licences.join(","));
        if licences.is_empty() && !described {
            self.licences_of_jobs(evidence, &mut shown);
        }
        for entry in &self.catalog.scope("slurm.conf").entries {
            let value = shown
                .get(entry.name)
                .filter(|_| entry.standing != Standing::Irrelevant)
                .filter(|value| !is_default(DEFAULTS, entry.name, value));
            if let Some(value) = value.filter(|_| given.origins.of(entry.name).is_none()) {
                self.add(
                    "slurm.conf",
                    shown.line,
                    setting(entry.name, value).trim_start(),
                );
            }
        }
        if !self.sections.contains_key("topology.conf")
            && !self.sections.contains_key("topology.yaml")
        {
            self.topology(evidence);
        }
    }

    fn infer(&mut self, evidence: &Evidence, given: &Config, shown: &mut Record) {
        let (nodes, jobs) = (evidence.nodes.records(), evidence.jobs.records());
        let busy = || {
            nodes
                .clone()
                .filter(|node| node.number("CPUAlloc") > Some(0))
        };
        let counts_memory = busy().any(|node| node.number("AllocMem") > Some(0))
            || (busy().count() == 0
                && nodes
                    .clone()
                    .all(|node| node.number("RealMemory") > Some(1))
                && jobs.clone().any(|job| job.get("MinCPUsNode").is_some()));
        let by_thread = busy().any(|node| {
            node.number("ThreadsPerCore") == Some(2)
                && node.number("CPUAlloc").is_some_and(|count| count % 2 == 1)
        });
        let unit = format!(
            "CR_{}{}",
            if by_thread { "CPU" } else { "Core" },
            if counts_memory { "_Memory" } else { "" }
        );
        // The weights are not known, and only this way do jobs keep the priorities that they show.
        let mut guesses = Vec::from([
            ("SelectTypeParameters", unit),
            ("PriorityType", "priority/basic".into()),
        ]);
        if given.rules.linear_by_default {
            guesses.insert(0, ("SelectType", "select/cons_tres".into()));
        }
        if !evidence.associations.is_empty() || !evidence.qos.is_empty() {
            guesses.push(("AccountingStorageEnforce", "associations,limits,qos".into()));
        }
        if let Some(part) = evidence.topology.records().next() {
            guesses.push((
                "TopologyPlugin",
                format!(
                    "topology/{}",
                    if part.get("SwitchName").is_some() {
                        "tree"
                    } else {
                        "block"
                    }
                ),
            ));
        }
        guesses.retain(|(name, _)| shown.get(name).is_none() && given.origins.of(name).is_none());
        let listed: Vec<String> = guesses
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        guesses
            .iter()
            .for_each(|(name, value)| shown.set(name, value));
        let text = match listed.join(", ") {
            listed if listed.is_empty() => {
                "Settings that are not shown have Slurm's defaults.".into()
            }
            listed => {
                format!("slurm.conf has {listed}, and Slurm's defaults for what is not shown.")
            }
        };
        self.assume(Fact::Settings, &text, Some(SHOW_CONFIG));
    }

    fn licences_of_jobs(&mut self, evidence: &Evidence, shown: &mut Record) {
        let asked = evidence
            .jobs
            .records()
            .flat_map(|job| job.text("Licenses").split([',', '|', ';']));
        let names: BTreeSet<&str> = asked
            .filter_map(|item| item.split([':', '*']).next())
            .filter(|name| !name.is_empty())
            .collect();
        if !names.is_empty() {
            shown.set(
                "Licenses",
                &names
                    .iter()
                    .map(|name| format!("{name}:1000000"))
                    .collect::<Vec<_>>()
                    .join(","),
            );
            self.assume(
                Fact::Licences,
                "There are enough of all licences.",
                Some("scontrol show licenses"),
            );
        }
    }

    fn topology(&mut self, evidence: &Evidence) {
        for (name, part) in evidence.topology.iter() {
            let Some(kind) = ["SwitchName", "BlockName"]
                .into_iter()
                .find(|kind| part.get(kind).is_some())
            else {
                continue;
            };
            let below = if part.get("Switches").is_some() {
                "Switches"
            } else {
                "Nodes"
            };
            self.add(
                "topology.conf",
                part.line,
                format!("{kind}={}{}", word(name), setting(below, part.text(below))),
            );
        }
        let sizes: BTreeSet<u64> = evidence
            .topology
            .records()
            .filter_map(|block| block.number("BlockSize"))
            .collect();
        if !sizes.is_empty() {
            let sizes: Vec<String> = sizes.iter().map(|size| format!("{size}")).collect();
            self.add(
                "topology.conf",
                0,
                format!("BlockSizes={}", sizes.join(",")),
            );
        }
    }

    /// Part of a configuration may well lack the line that makes its nodes' GRES count.
    pub(super) fn gres_types(&mut self, evidence: &Evidence) {
        if evidence.whole_configuration {
            return;
        }
        let mut names: Vec<String> = Vec::new();
        for (key, value) in self.pairs_mentioning(&["gres"]) {
            if is_any(&key, &["GresTypes"]) {
                return;
            }
            for name in items(&value)
                .filter(|_| is_any(&key, &["Gres"]))
                .filter_map(|item| item.split(':').next())
            {
                if names.len() < 64 && !names.iter().any(|known| known == name) {
                    names.push(name.into());
                }
            }
        }
        if !names.is_empty() {
            let line = (
                self.first_line,
                setting("GresTypes", &names.join(",")).trim_start().into(),
            );
            self.sections
                .entry("slurm.conf".into())
                .or_default()
                .insert(0, line);
        }
    }
}
