//! The cluster as it was when a history begins: who was running, and what had been used.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::request::Site;
use super::{body, sbatch_line};
use crate::import::evidence::{Evidence, Record};
use crate::import::trace::TracedJob;
use crate::import::write::{Writer, holdings};
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::model::time::Instant;

/// Billing weights and the timing of decay leave an error of about this share of what is taken off.
const USAGE_ERROR: f64 = 0.05;

/// Output about the present was made at the history's end, and this takes it back to the beginning.
pub fn rewind(evidence: &mut Evidence, config: &Config) {
    let lists: BTreeSet<String> = (evidence.trace.jobs.iter())
        .filter_map(|job| job.node_list.clone())
        .collect();
    // A node that ran a job was in service.
    let mut names = BTreeSet::new();
    for list in &lists {
        names.extend(crate::model::hostlist::expand(list, config.nodes.len()).unwrap_or_default());
    }
    for (_, node) in (evidence.nodes.iter_mut()).filter(|(name, _)| names.contains(*name)) {
        ["State", "StateFlags", "Reason"]
            .into_iter()
            .for_each(|key| node.remove(key));
    }
    evidence.licences.retain(|_| false);
    rewind_usage(evidence, config);
}

fn rewind_usage(evidence: &mut Evidence, config: &Config) {
    let trace = &evidence.trace;
    let moments = trace
        .jobs
        .iter()
        .flat_map(|job| [Some(job.submitted), job.finish()]);
    let (Some(opening), Some(now)) = (trace.opening(), moments.max().flatten()) else {
        return;
    };
    let half_life = config.priority.decay_half_life.0;
    let left_after = |seconds: i64| match half_life {
        0 => 1.0,
        _ => libm::exp2(-(seconds as f64) / half_life as f64),
    };
    let mut charged = BTreeMap::<(String, &str), f64>::new();
    for job in &trace.jobs {
        let Some(start) = job.start else { continue };
        let (from, to) = (start.max(opening), job.finish().unwrap_or(now).max(opening));
        let billed = job.billing.or(job.held_cpus).unwrap_or(job.cpus) as f64;
        let usage = billed * (to - from).max(0) as f64 * left_after(now - (from + to) / 2);
        let account = job
            .account
            .as_deref()
            .unwrap_or_default()
            .to_ascii_lowercase();
        *charged.entry((account.clone(), &job.user)).or_default() += usage;
        let parent = |name: &String| {
            let record = evidence.associations.get(&format!("{name}||"));
            let parent = record.and_then(|record| record.get("Parent"));
            (name != "root").then(|| parent.unwrap_or("root").to_ascii_lowercase())
        };
        // The bound is for a tree that runs in a circle.
        for name in core::iter::successors(Some(account), parent).take(32) {
            *charged.entry((name, "")).or_default() += usage;
        }
    }
    for (_, record) in evidence.associations.iter_mut() {
        let (account, user) = (
            record.text("Account").to_ascii_lowercase(),
            record.text("User"),
        );
        let since = charged.get(&(account, user)).copied().unwrap_or(0.0);
        let Some(total) = record.number("RawUsage").map(|total| total as f64) else {
            continue;
        };
        let before = Some(total - since).filter(|before| *before > USAGE_ERROR * since);
        let before = before.unwrap_or(0.0) / left_after(now - opening).max(USAGE_ERROR);
        record.set("RawUsage", &format!("{before:.0}"));
    }
    for records in [&mut evidence.associations, &mut evidence.qos] {
        for (_, record) in records.iter_mut() {
            ["GrpTRESRaw", "GrpWallRaw"]
                .into_iter()
                .for_each(|key| record.remove(key));
        }
    }
}

impl Writer<'_> {
    /// Writes the jobs into the `state` section, and gives back those whose nodes are not known.
    pub(super) fn running_at_opening<'j>(
        &mut self,
        site: &Site,
        jobs: &[&'j TracedJob],
    ) -> Vec<&'j TracedJob> {
        let (mut placed, mut others) = (Vec::new(), Vec::new());
        for &job in jobs {
            match job.node_list.as_deref().and_then(|list| site.nodes(list)) {
                Some(nodes) if !nodes.is_empty() => placed.push((job, held(job), nodes)),
                _ => others.push(job),
            }
        }
        let records: Vec<_> = (placed.iter())
            .map(|(_, record, nodes)| (record, nodes.clone()))
            .collect();
        let shares = holdings::work_out(&Evidence::default(), site.config, &records).of_jobs;
        // Above the parts of the last heterogeneous job, which have no ids of their own here.
        let mut spare = site
            .ids
            .last()
            .map_or(0, |id| id + crate::syntax::limits::HET_PARTS as u32);
        for ((job, ..), held) in placed.iter().zip(&shares) {
            let fields = match (job.id, &job.tasks, job.het_offset) {
                (Some(id), None, None) => id.to_string(),
                (Some(id), None, Some(offset)) => {
                    format!(
                        "{} HetJobId={id} HetJobOffset={offset}",
                        id.saturating_add(offset)
                    )
                }
                (array, task, _) => {
                    spare += 1;
                    let label = array.zip(task.as_ref());
                    let label =
                        label.map(|(id, task)| format!(" ArrayJobId={id} ArrayTaskId={task}"));
                    format!("{spare}{}", label.unwrap_or_default())
                }
            };
            let [submitted, start] = [job.submitted, job.start.unwrap_or_default()].map(Instant);
            let head = format!("JobId={fields} SubmitTime={submitted} StartTime={start}");
            self.add("state", job.line, head);
            let line = sbatch_line(job, &site.options(job), body(job));
            self.add("state", job.line, format!("  {line}"));
            self.holdings(site.config, job.line, held);
        }
        if !others.is_empty() {
            let text = "Jobs that were running when the history begins, on nodes that are not shown, start again for the time that they had left.";
            self.assume(
                Fact::Trace,
                text,
                Some(crate::import::gather::HISTORY_COMMAND),
            );
        }
        others
    }
}

fn held(job: &TracedJob) -> Record {
    let amounts = [
        ("cpu", job.held_cpus.or(Some(job.cpus))),
        ("mem", job.held_memory.or(job.memory)),
        ("gres/gpu", job.held_gpus.or(job.gpus())),
    ];
    let mut record = Record::default();
    for (name, amount) in amounts {
        record.extend("AllocTRES", &format!("{name}={}", amount.unwrap_or(0)));
    }
    record
}
