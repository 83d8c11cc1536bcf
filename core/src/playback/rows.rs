//! The jobs after a pass, in the form of a recording of real Slurm.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{Display, Write};

use crate::controller::{Controller, EventKind};
use crate::model::allocation::{Allocation, NodeShare};
use crate::model::arrange::Arrange;
use crate::model::config::{Config, Node};
use crate::model::hostlist;
use crate::model::ids::{JobLabel, PartitionId};
use crate::model::job::{Job, JobState, JobTable, Revision};
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::report::cpu_ids;
use crate::select::SharingPolicy;

/// Remembers what it has written, so that a row holds only what changed.
#[derive(Default)]
pub struct Recorder {
    /// Those that had not finished at the last row.
    open: BTreeMap<JobLabel, Observation>,
    finished: BTreeMap<JobLabel, Observation>,
    /// Those of the open ones that time alone can change.
    timed: Vec<JobLabel>,
    jobs_seen: Revision,
    /// When each finished one is forgotten, or else when to look at it again.
    purges: BTreeSet<(Instant, JobLabel)>,
    events_seen: usize,
}

#[derive(Default, PartialEq)]
struct Observation {
    /// With whether a hold shows in its state, or it is configuring or completing.
    state: Option<(JobState, [bool; 3])>,
    reason: Option<(Reason, Option<Rc<str>>)>,
    priority: Option<u32>,
    partition: Option<PartitionId>,
    start: Option<Instant>,
    end: Option<Instant>,
    planned: Option<NodeSet>,
    allocation: Option<Rc<Allocation>>,
}

impl Recorder {
    /// One line of JSON, without its end.
    pub fn row(&mut self, line: u32, controller: &Controller) -> String {
        let jobs = &controller.jobs;
        let events = controller.events.since(self.events_seen);
        // Tasks that get records of their own while they wait have only their array's submission.
        let touched = events.flat_map(|event| {
            let is_new = matches!(event.kind, EventKind::Submitted);
            jobs.array_records(event.job)
                .take(if is_new { usize::MAX } else { 1 })
        });
        let mut labels = self.take_outdated(jobs);
        // A job that is new, or back from its end, has an event. So has the rest of an array.
        labels.extend(touched.flat_map(Job::labels));
        while self
            .purges
            .first()
            .is_some_and(|(due, _)| *due <= controller.now)
        {
            labels.extend(self.purges.pop_first().map(|(_, label)| label));
        }
        labels.sort_unstable();
        labels.dedup();
        self.events_seen = controller.events.count();

        let mut changes = Object::default();
        for label in labels {
            let Some(job) = jobs.find_known(label, controller.now) else {
                let before = (self.open.remove(&label)).or_else(|| self.finished.remove(&label));
                before.inspect(|_| changes.add(label, "null"));
                continue;
            };
            let seen = self.open.entry(label);
            let seen = seen.or_insert_with(|| self.finished.remove(&label).unwrap_or_default());
            let now = Observation::of(job, controller.now);
            if now != *seen {
                changes.add(label, now.changes_since(seen, job, &controller.config));
                *seen = now;
            }
            if job.state().is_finished() && !job.completing {
                self.finished.extend(self.open.remove_entry(&label));
                let due = jobs.forgotten_at(job).or(jobs.purge.earliest());
                self.purges.extend(due.map(|due| (due, label)));
            } else if seen.is_timed() {
                self.timed.push(label);
            }
        }
        let mut row = Object::default();
        row.add("line", line);
        row.add("time", controller.now.0);
        row.add("jobs", changes.close());
        row.close()
    }

    /// The open ones that may have changed since the last row.
    fn take_outdated(&mut self, jobs: &JobTable) -> Vec<JobLabel> {
        let mut labels = core::mem::take(&mut self.timed);
        for id in jobs.changed_since(core::mem::replace(&mut self.jobs_seen, jobs.revision())) {
            let job = jobs.get(id);
            let label = job.map_or(JobLabel::Plain(id), Job::label);
            labels.extend(self.open.contains_key(&label).then_some(label));
            if job.is_none_or(|job| job.array.is_some()) {
                // Any task may have left the rest of its array, which has the array's id.
                let tasks = JobLabel::ArrayTask(id, 0)..=JobLabel::ArrayTask(id, u32::MAX);
                labels.extend(self.open.range(tasks).map(|(label, _)| *label));
            }
        }
        labels
    }
}

impl Observation {
    /// An expected start is never shown in the past, and an endless job gets an end after a year.
    fn is_timed(&self) -> bool {
        match self.reason {
            Some(_) => self.start.is_some(),
            None => self.end.is_none() || self.allocation.is_none(),
        }
    }

    fn of(job: &Job, now: Instant) -> Self {
        let held_apart = job.has_reservation_hold() || job.has_requeue_hold();
        let (waits, runs) = (
            job.is_pending() && !held_apart && !job.completing,
            job.state().holds_nodes(),
        );
        Self {
            state: Some((
                job.state(),
                [held_apart, job.is_configuring(), job.completing],
            )),
            reason: waits.then(|| (job.reason.code(), job.reason.detail().cloned())),
            priority: waits.then_some(job.priority.value),
            partition: runs.then_some(job.partition),
            start: job.shown_start(now).filter(|_| waits || runs),
            end: job.shown_end(now).filter(|_| !waits),
            planned: (job.planned_nodes().cloned()).filter(|nodes| waits && !nodes.is_empty()),
            allocation: job.allocation().cloned().filter(|_| runs),
        }
    }

    fn changes_since(&self, before: &Self, job: &Job, config: &Config) -> String {
        let mut fields = Object::default();
        macro_rules! field {
            ($key:literal, $field:ident, $value:expr) => {
                match &self.$field {
                    same if *same == before.$field => {}
                    Some(value) => fields.add($key, $value(value)),
                    None => fields.add($key, "null"),
                }
            };
        }
        field!("state", state, |_| quoted(&job.state_text()));
        field!("reason", reason, |_| quoted(
            &job.reason_text().replace(' ', "_")
        ));
        field!("priority", priority, u32::clone);
        field!("partition", partition, |id: &_| quoted(
            &config.partition(*id).name
        ));
        field!("start", start, |start: &Instant| start.0);
        field!("end", end, |end: &Instant| end.0);
        field!("planned", planned, |nodes| sorted_names(nodes, config));
        field!("alloc", allocation, |allocation| shares(
            allocation, job, config
        ));
        fields.close()
    }
}

/// A JSON object as it is written. Building a `Value` for each would take most of a long replay.
struct Object(String);

impl Default for Object {
    fn default() -> Self {
        Self(String::with_capacity(128))
    }
}

impl Object {
    /// `key` needs no escapes.
    fn add(&mut self, key: impl Display, json: impl Display) {
        self.0.push(if self.0.is_empty() { '{' } else { ',' });
        write!(self.0, "\"{key}\":{json}").ok();
    }

    fn add_quoted(&mut self, key: &str, json: &str) {
        let opening = if self.0.is_empty() { "{" } else { "," };
        self.0.extend([opening, key, ":", json]);
    }

    fn close(self) -> String {
        if self.0.is_empty() {
            "{}".into()
        } else {
            self.0 + "}"
        }
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

fn sorted_names(nodes: &NodeSet, config: &Config) -> String {
    let mut names: Vec<&str> = nodes.iter().map(|id| &*config.node(id).name).collect();
    names.arrange_by(|a, b| hostlist::order(a, b));
    serde_json::to_string(&names).unwrap_or_default()
}

fn shares(allocation: &Rc<Allocation>, job: &Job, config: &Config) -> String {
    // Under `select/linear`, Slurm lists none of the GRES that come with whole nodes, but for their kinds of device.
    let unlisted = config.select.linear
        && SharingPolicy::granted(config, config.partition(job.partition), &job.request)
            .whole_nodes;
    let runs = || allocation.shares.runs();
    let holds_gres = runs().any(|(_, share)| !share.gres.is_empty());
    // `scontrol` stops after the last node on which the job has a core.
    let shown = runs().rfind(|(_, share)| !share.cores.is_clear());
    let shown = shown.map_or(0, |(nodes, _)| nodes.end);
    let mut listed = Object::default();
    for (run, first) in runs().take_while(|(nodes, _)| nodes.start < shown) {
        for nodes in
            config.nodes[run.start as usize..run.end as usize].chunk_by(Node::is_built_like)
        {
            let held = share(first, &nodes[0], holds_gres, unlisted);
            for node in nodes {
                listed.add_quoted(&quoted(&node.name), &held);
            }
        }
    }
    listed.close()
}

fn share(share: &NodeShare, node: &Node, holds_gres: bool, unlisted: bool) -> String {
    let held: Vec<String> = share
        .gres
        .iter()
        .filter_map(|gres| match unlisted {
            false => Some(gres.describe(&node.gres)),
            true => (!gres.by_device.is_empty()).then(|| alloc::format!("{}:0(IDX:)", gres.kind)),
        })
        .collect();
    let gres: String = if holds_gres && held.is_empty() {
        "(null)".into()
    } else {
        held.join(",")
    };
    let mut fields = Object::default();
    fields.add("cpus", quoted(&cpu_ids(share, &node.shape)));
    fields.add("mem", share.memory);
    fields.add("gres", quoted(&gres));
    fields.close()
}
