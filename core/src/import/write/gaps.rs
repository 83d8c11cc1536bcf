//! Makes up the nodes and partitions that the evidence mentions but doesn't describe.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::Writer;
use crate::import::evidence::{Evidence, Record};
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::model::hostlist;
use crate::syntax::limits;
use crate::syntax::values::{brief, items};

const USUAL_CPUS: u64 = 32;
const USUAL_MEMORY_PER_CPU: u64 = 4000;

impl Writer<'_> {
    pub(super) fn fill_gaps(&mut self, evidence: &mut Evidence, given: &Config) {
        for (_, job) in evidence.jobs.iter_mut() {
            if job.get("JobState").is_none() && job.get("Reason").is_some() {
                job.set("JobState", "PENDING");
            }
        }
        // `sprio` alone tells too little of a job.
        evidence.jobs.retain(|job| job.get("JobState").is_some());
        if !evidence.whole_configuration {
            self.listed_nodes(evidence, given);
        }
        if given.nodes.is_empty() && evidence.nodes.is_empty() && !evidence.trace.jobs.is_empty() {
            self.machine_for_trace(evidence);
            self.is_machine_made_up = true;
        }
        self.hardware(evidence, given);
        if given.partitions.is_empty()
            && evidence.partitions.is_empty()
            && !(evidence.nodes.is_empty() && given.nodes.is_empty())
        {
            self.partitions_of_nodes(evidence);
        } else if given.partitions.is_empty() {
            self.default_partition(evidence);
        }
    }

    /// Older JSON and some tables don't say which it is.
    fn default_partition(&mut self, evidence: &mut Evidence) {
        let stated = evidence
            .partitions
            .records()
            .any(|partition| partition.get("Default").is_some());
        if let Some((_, first)) = evidence.partitions.iter_mut().next().filter(|_| !stated) {
            first.set("Default", "YES");
            self.assume(
                Fact::DefaultPartition,
                "The first partition is the default.",
                Some("scontrol -o show partition"),
            );
        }
    }

    /// The nodes that only a partition's record names.
    fn listed_nodes(&mut self, evidence: &mut Evidence, given: &Config) {
        if !evidence.nodes.is_empty() || !given.nodes.is_empty() {
            return;
        }
        let lists: Vec<(u32, String)> = evidence
            .partitions
            .records()
            .map(|partition| (partition.line, partition.text("Nodes").into()))
            .collect();
        for (line, list) in lists {
            for name in evidence
                .names(&list)
                .into_iter()
                .filter(|name| name != "ALL")
            {
                evidence.nodes.entry(&name, line);
            }
        }
    }

    fn machine_for_trace(&mut self, evidence: &mut Evidence) {
        let jobs = &evidence.trace.jobs;
        let per_node = |count: u64, nodes: Option<u64>| nodes.map(|nodes| count.div_ceil(nodes));
        let peak = evidence.trace.peak(|job| job.held_cpus.unwrap_or(job.cpus));
        let all_cpus = jobs
            .iter()
            .map(|job| job.cpus)
            .fold(evidence.trace.cpus.unwrap_or(peak).max(1), u64::max);
        let least = all_cpus.div_ceil(limits::NODES as u64 / 10);
        let cpus = jobs
            .iter()
            .filter_map(|job| per_node(job.held_cpus.unwrap_or(job.cpus), job.nodes))
            .fold(least, u64::max)
            .min(limits::CPUS_PER_NODE.into());
        let gpus = jobs
            .iter()
            .filter_map(|job| per_node(job.gpus()?, job.nodes.or(Some(1))))
            .max()
            .unwrap_or(0);
        let for_gpus = evidence
            .trace
            .peak(|job| job.gpus().unwrap_or(0))
            .div_ceil(gpus.max(1));
        let count = jobs
            .iter()
            .filter_map(|job| job.nodes)
            .chain([for_gpus])
            .fold(all_cpus.div_ceil(cpus), u64::max);
        let mut node = Record::default()
            .with("CPUTot", &cpus.to_string())
            .with("RealMemory", "1")
            .with("AllocMem", "0");
        node.set(
            "Gres",
            &if gpus > 0 {
                format!("gpu:{gpus}")
            } else {
                String::new()
            },
        );
        for name in evidence.names(&format!("n[1-{count}]")) {
            evidence.nodes.update(&name, node.clone());
        }
        let text = format!(
            "The cluster has {count} node{} of {cpus} CPU{}, as the trace's header or its busiest moment suggests.",
            if count == 1 { "" } else { "s" },
            if cpus == 1 { "" } else { "s" }
        );
        self.assume(Fact::NodeCpus, &text, Some("scontrol -o show node"));
    }

    fn hardware(&mut self, evidence: &mut Evidence, given: &Config) {
        let asked = |job: &Record| {
            Some(
                job.number("NumCPUs")?
                    .div_ceil(super::request::node_range(job).0.max(1)),
            )
        };
        let usual = evidence
            .jobs
            .records()
            .filter_map(asked)
            .fold(USUAL_CPUS, u64::max)
            .min(limits::CPUS_PER_NODE.into());
        let (mut no_cpus, mut no_memory, mut least) = (Vec::new(), Vec::new(), Vec::new());
        for (name, node) in evidence
            .nodes
            .iter_mut()
            .filter(|(name, _)| !given.node_ids.contains_key(*name))
        {
            let sizes = [(Fact::NodeCpus, "CPUTot"), (Fact::NodeMemory, "RealMemory")];
            let cut = sizes.into_iter().filter(|(_, key)| node.is_cut(key));
            least.extend(cut.map(|(fact, _)| (fact, name)));
            let cpus = node
                .number("CPUTot")
                .or(node.number("CPUs"))
                .filter(|count| *count > 0);
            node.set("CPUTot", &cpus.unwrap_or(usual).to_string());
            no_cpus.extend(cpus.is_none().then_some(name));
            if node.number("RealMemory").is_none() {
                node.set(
                    "RealMemory",
                    &(cpus.unwrap_or(usual).saturating_mul(USUAL_MEMORY_PER_CPU)).to_string(),
                );
                no_memory.push(name);
            }
        }
        for (fact, name) in least {
            let text = "Nodes whose size ends in `+` have no more than is shown.";
            self.assume_of(fact, name, text, Some("scontrol -o show node"));
        }
        for (fact, names, what) in [
            (Fact::NodeCpus, no_cpus, format!("{usual} CPUs")),
            (
                Fact::NodeMemory,
                no_memory,
                format!("{USUAL_MEMORY_PER_CPU} MB for each CPU"),
            ),
        ] {
            let list = brief(&hostlist::compress(names.iter().copied()));
            let text = format!("The nodes {list} have {what}.");
            for name in names {
                self.assume_of(fact, name, &text, Some("scontrol -o show node"));
            }
        }
    }

    fn partitions_of_nodes(&mut self, evidence: &mut Evidence) {
        for (name, node) in evidence.nodes.iter() {
            for partition in items(node.text("Partitions")) {
                evidence
                    .partitions
                    .entry(partition, node.line)
                    .extend("Nodes", name);
            }
        }
        let queued = evidence.jobs.records().flat_map(|job| {
            items(job.text("Partition")).map(|name| (name, super::jobs::may_be_cut(job, name)))
        });
        let past = evidence.trace.jobs.iter();
        let past = past.filter_map(|job| job.partition.as_deref());
        let named: BTreeSet<(&str, bool)> = queued
            .chain(past.flat_map(items).map(|name| (name, true)))
            .collect();
        let is_bare = evidence.partitions.is_empty() && named.is_empty();
        for (name, may_be_cut) in named.into_iter().chain(is_bare.then_some(("main", false))) {
            let is_meant = |known: &str| known == name || (may_be_cut && known.starts_with(name));
            if !evidence.partitions.iter().any(|(known, _)| is_meant(known)) {
                evidence.partitions.entry(name, 0).set("Nodes", "ALL");
            }
        }
        if let Some((_, first)) = evidence.partitions.iter_mut().next() {
            first.set("Default", "YES");
        }
        self.assume(
            Fact::PartitionLimits,
            "The partitions have no limits, and the first is the default.",
            Some("scontrol -o show partition"),
        );
    }
}
