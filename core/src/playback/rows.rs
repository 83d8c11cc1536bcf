//! The jobs after a pass, in the form of a recording of real Slurm.

use alloc::collections::BTreeSet;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::json_object::Object;
use crate::controller::{Controller, EventKind};
use crate::model::allocation::{Allocation, NodeShare};
use crate::model::arrange::Arrange;
use crate::model::config::{Config, Node};
use crate::model::hash::HashMap;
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
    seen: HashMap<JobLabel, Observation>,
    /// Those of them that are tasks of an array, and had not finished at the last row.
    open_tasks: BTreeSet<JobLabel>,
    /// From when time alone can change an unfinished one.
    timed: HashMap<JobLabel, Instant>,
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
        let mut labels = self.take_outdated(jobs, controller.now);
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

        (self.seen).reserve(labels.len().saturating_sub(self.seen.len()));
        let mut text = String::new();
        let mut row = Object::new(&mut text);
        row.number("line", line);
        row.number("time", controller.now.0);
        let mut changes = row.object("jobs");
        for label in labels {
            self.observe(label, controller, &mut changes);
        }
        changes.close();
        row.close();
        text
    }

    fn observe(&mut self, label: JobLabel, controller: &Controller, changes: &mut Object) {
        let jobs = &controller.jobs;
        let Some(job) = jobs.find_known(label, controller.now) else {
            if self.seen.remove(&label).is_some() {
                changes.job(label).push_str("null");
            }
            self.open_tasks.remove(&label);
            return;
        };
        let now = Observation::of(job, controller.now);
        let seen = self.seen.entry(label).or_default();
        if now != *seen {
            let fields = Object::new(changes.job(label));
            now.write_changes(seen, job, &controller.config, fields);
            *seen = now;
        }
        if let JobLabel::ArrayTask(..) = label {
            match seen.is_open() {
                true => self.open_tasks.insert(label),
                false => self.open_tasks.remove(&label),
            };
        }
        if !seen.is_open() {
            let due = jobs.forgotten_at(job).or(jobs.purge.earliest());
            self.purges.extend(due.map(|due| (due, label)));
        } else if let Some(from) = seen.timed_from() {
            self.timed.insert(label, from);
        }
    }

    /// The unfinished ones that may have changed since the last row.
    fn take_outdated(&mut self, jobs: &JobTable, now: Instant) -> Vec<JobLabel> {
        let due = self.timed.extract_if(|_, from| *from <= now);
        let mut labels: Vec<_> = due.map(|(label, _)| label).collect();
        for id in jobs.changed_since(core::mem::replace(&mut self.jobs_seen, jobs.revision())) {
            let job = jobs.get(id);
            let label = job.map_or(JobLabel::Plain(id), Job::label);
            let is_open = self.seen.get(&label).is_some_and(Observation::is_open);
            labels.extend(is_open.then_some(label));
            if job.is_none_or(|job| job.array.is_some()) {
                // Any task may have left the rest of its array, which has the array's id.
                let tasks = JobLabel::ArrayTask(id, 0)..=JobLabel::ArrayTask(id, u32::MAX);
                labels.extend(self.open_tasks.range(tasks));
            }
        }
        labels
    }
}

impl Observation {
    fn is_open(&self) -> bool {
        (self.state).is_some_and(|(state, [.., completing])| !state.is_finished() || completing)
    }

    /// An expected start is never shown in the past, and an endless job gets an end after a year.
    fn timed_from(&self) -> Option<Instant> {
        match self.reason {
            Some(_) => self.start,
            None => (self.end.is_none() || self.allocation.is_none()).then_some(Instant(i64::MIN)),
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

    fn write_changes(&self, before: &Self, job: &Job, config: &Config, mut fields: Object) {
        macro_rules! field {
            ($key:literal, $field:ident, $write:ident, $value:expr) => {
                match &self.$field {
                    same if *same == before.$field => {}
                    Some(value) => fields.$write($key, $value(value)),
                    None => fields.json($key, "null"),
                }
            };
        }
        field!("state", state, text, |_| job.state_text());
        field!("reason", reason, text, |_| job
            .reason_text()
            .replace(' ', "_"));
        field!("priority", priority, number, u32::clone);
        field!("partition", partition, text, |id: &_| &config
            .partition(*id)
            .name);
        field!("start", start, number, |start: &Instant| start.0);
        field!("end", end, number, |end: &Instant| end.0);
        field!("planned", planned, json, |nodes| sorted_names(
            nodes, config
        ));
        field!("alloc", allocation, json, |held| shares(held, job, config));
        fields.close();
    }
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
    let mut text = String::new();
    let mut listed = Object::new(&mut text);
    for (run, first) in runs().take_while(|(nodes, _)| nodes.start < shown) {
        for nodes in
            config.nodes[run.start as usize..run.end as usize].chunk_by(Node::is_built_like)
        {
            let held = share(first, &nodes[0], holds_gres, unlisted);
            for node in nodes {
                listed.named(&node.name).push_str(&held);
            }
        }
    }
    listed.close();
    text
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
    let mut text = String::with_capacity(64);
    let mut fields = Object::new(&mut text);
    fields.text("cpus", cpu_ids(share, &node.shape));
    fields.number("mem", share.memory);
    fields.text("gres", gres);
    fields.close();
    text
}
