//! `PartitionName` lines from the partitions' records.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::settings::is_default;
use super::{Writer, setting, word};
use crate::import::evidence::{Evidence, Record};
use crate::model::arrange::Arrange;
use crate::model::assumption::{Extent, Fact};
use crate::model::config::{Config, PreemptBy};
use crate::model::hostlist;
use crate::model::scenario::Standing;
use crate::syntax::values::{brief, items, preempt_mode};

/// What `scontrol show partition` prints for a setting that was left alone.
const DEFAULTS: &str = "AllocNodes=ALL AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL Default=NO DisableRootJobs=NO Exclusive=NO \
    ExclusiveUser=NO ExclusiveTopo=NO GraceTime=0 Hidden=NO MaxNodes=UNLIMITED MaxTime=UNLIMITED MaxTime=infinite \
    MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED MaxCPUsPerSocket=UNLIMITED PriorityJobFactor=1 PriorityTier=1 \
    PowerDownOnIdle=NO ResumeTimeout=GLOBAL SuspendTime=GLOBAL SuspendTimeout=GLOBAL \
    RootOnly=NO ReqResv=NO OverSubscribe=NO State=UP DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED";

impl Writer<'_> {
    pub(super) fn partitions(&mut self, evidence: &mut Evidence, given: &Config) {
        let config = self.config();
        let new: Vec<(String, Record)> = evidence
            .partitions
            .iter()
            .filter(|(name, _)| given.partition_named(name).is_none())
            .map(|(name, record)| (word(name), record.clone()))
            .collect();
        let mut absent = Vec::new();
        for (name, partition) in new {
            let mut names = evidence.names(partition.text("Nodes"));
            absent.extend(names.extract_if(.., |name| {
                name != "ALL" && !config.node_ids.contains_key(name)
            }));
            let mut text = format!("PartitionName={name}");
            text.extend((!names.is_empty()).then(|| setting("Nodes", &sorted_list(names))));
            for entry in self
                .catalog
                .scope("PartitionName")
                .entries
                .iter()
                .filter(|entry| entry.standing != Standing::Irrelevant)
            {
                let value = entry.spellings().find_map(|key| partition.get(key));
                let value = value.and_then(|value| worth_writing(entry.name, value, &config));
                text.extend(value.map(|value| setting(entry.name, &value)));
            }
            self.add("slurm.conf", partition.line, text);
            let is_whole = partition
                .any(&["AllowGroups", "PriorityTier", "MinNodes"])
                .is_some();
            if !is_whole
                && !self
                    .assumptions
                    .iter()
                    .any(|one| one.fact == Fact::PartitionLimits && one.extent == Extent::ALL)
            {
                let text = "Partitions that only a table lists are open to all, and have no limits but those in its columns.";
                self.assume_of(
                    Fact::PartitionLimits,
                    &name,
                    text,
                    Some("scontrol -o show partition"),
                );
            }
        }
        if !absent.is_empty() {
            let text = format!(
                "The nodes {} play no part, as only their names are known.",
                brief(&sorted_list(absent))
            );
            self.assume(Fact::MissingNodes, &text, Some("scontrol -o show node"));
        }
    }
}

fn sorted_list(mut names: Vec<String>) -> String {
    names.arrange_by(|a, b| hostlist::order(a, b));
    names.dedup();
    hostlist::compress(names.iter().map(String::as_str))
}

fn worth_writing(key: &str, value: &str, config: &Config) -> Option<String> {
    match key {
        "Nodes" => None,
        // Where a partition has no mode of its own, `scontrol` shows the cluster's.
        "PreemptMode" => {
            let own = preempt_mode(value).ok()?.action != config.preemption.mode.action;
            (own && config.preemption.by == PreemptBy::PartitionTier).then(|| value.into())
        }
        "SelectTypeParameters" if !value.starts_with("CR_") => {
            Some(format!("CR_{}", items(value).collect::<Vec<_>>().join("_")))
        }
        _ => (!is_default(DEFAULTS, key, value)).then(|| value.into()),
    }
}
