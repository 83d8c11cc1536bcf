//! The jobs after a pass, in the form of a recording of real Slurm.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::{Map, Value, json};

use crate::controller::Controller;
use crate::model::allocation::Allocation;
use crate::model::config::Config;
use crate::model::hostlist;
use crate::model::ids::{JobLabel, PartitionId};
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;

/// Remembers what it has written, so that a row holds only what changed.
#[derive(Default)]
pub struct Recorder {
    written: BTreeMap<JobLabel, Observation>,
    /// Those that had not finished at the last row.
    open: BTreeSet<JobLabel>,
    events_seen: usize,
}

#[derive(Default, PartialEq)]
struct Observation {
    state: Option<String>,
    reason: Option<String>,
    priority: Option<u32>,
    partition: Option<PartitionId>,
    start: Option<Instant>,
    end: Option<Instant>,
    planned: Option<NodeSet>,
    allocation: Option<Rc<Allocation>>,
}

impl Recorder {
    pub fn row(&mut self, line: u32, controller: &Controller) -> Value {
        let jobs = &controller.jobs;
        let open: BTreeSet<JobLabel> = jobs.unfinished().flat_map(Job::labels).collect();
        let mut labels = core::mem::replace(&mut self.open, open.clone());
        let touched = controller
            .events
            .since(self.events_seen)
            .filter_map(|event| jobs.get(event.job));
        labels.extend(touched.flat_map(Job::labels).chain(open));
        self.events_seen = controller.events.count();

        let mut changes = Map::new();
        for label in labels {
            let before = self.written.remove(&label);
            let Some(now) = jobs
                .find(label)
                .map(|job| Observation::of(job, controller.now))
            else {
                changes.extend(before.map(|_| (label.to_string(), Value::Null)));
                continue;
            };
            let before = before.unwrap_or_default();
            if now != before {
                changes.insert(
                    label.to_string(),
                    now.changes_since(&before, &controller.config),
                );
            }
            self.written.insert(label, now);
        }
        json!({"line": line, "time": controller.now.0, "jobs": changes})
    }
}

impl Observation {
    fn of(job: &Job, now: Instant) -> Self {
        let orphaned = job.is_pending() && job.reservation_hold;
        let (waits, runs) = (job.is_pending() && !orphaned, job.state.holds_nodes());
        Self {
            state: Some(job.state_text()),
            reason: waits.then(|| job.reason_text().replace(' ', "_")),
            priority: waits.then_some(job.priority),
            partition: runs.then_some(job.partition),
            start: job.shown_start(now).filter(|_| waits || runs),
            end: job.shown_end(now).filter(|_| !waits),
            planned: job
                .planned_nodes
                .clone()
                .filter(|nodes| waits && !nodes.is_empty()),
            allocation: job.allocation.clone().filter(|_| runs),
        }
    }

    fn changes_since(&self, before: &Self, config: &Config) -> Value {
        let mut fields = Map::new();
        macro_rules! field {
            ($key:literal, $field:ident, $value:expr) => {
                if self.$field != before.$field {
                    fields.insert($key.into(), json!(self.$field.as_ref().map($value)));
                }
            };
        }
        field!("state", state, String::as_str);
        field!("reason", reason, String::as_str);
        field!("priority", priority, u32::clone);
        field!("partition", partition, |id| &config.partition(*id).name);
        field!("start", start, |start| start.0);
        field!("end", end, |end| end.0);
        field!("planned", planned, |nodes| sorted_names(nodes, config));
        field!("alloc", allocation, |allocation| shares(allocation, config));
        fields.into()
    }
}

fn sorted_names<'a>(nodes: &NodeSet, config: &'a Config) -> Vec<&'a str> {
    let mut names: Vec<&str> = nodes
        .iter()
        .map(|id| config.node(id).name.as_str())
        .collect();
    names.sort_by(|a, b| hostlist::order(a, b));
    names
}

fn shares(allocation: &Allocation, config: &Config) -> Map<String, Value> {
    let holds_gres = allocation.shares.iter().any(|share| !share.gres.is_empty());
    // `scontrol` stops after the last node on which the job has a core.
    let shown = allocation
        .shares
        .iter()
        .rposition(|share| !share.cores.is_clear())
        .map_or(0, |last| last + 1);
    let rows = allocation.shares[..shown].iter().map(|share| {
        let node = config.node(share.node);
        let threads = node.shape.threads_per_core.max(1) as usize;
        let cpus = hostlist::ranges(
            share
                .cores
                .ones()
                .flat_map(|core| core * threads..(core + 1) * threads),
        );
        let held: Vec<String> = share
            .gres
            .iter()
            .map(|gres| gres.describe(&node.gres))
            .collect();
        let gres = if holds_gres && held.is_empty() {
            "(null)".into()
        } else {
            held.join(",")
        };
        (
            node.name.clone(),
            json!({"cpus": cpus, "mem": share.memory, "gres": gres}),
        )
    });
    rows.collect()
}
