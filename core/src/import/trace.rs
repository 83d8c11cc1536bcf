//! Past jobs, from `sacct` or a trace, which are to be submitted afresh.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::arrange::Arrange;
use crate::model::time::TimeLimit;

/// No scheduler is slower than this to start a job for which there is room.
const LONGEST_DELAY: i64 = 300;

/// One job, one part of a heterogeneous job, or tasks of an array. Times are in seconds.
#[derive(Clone, Debug, Default)]
pub struct TracedJob {
    pub line: u32,
    /// Of the job, its array, or its heterogeneous job.
    pub id: Option<u32>,
    /// One index, or the ranges of those that have not started.
    pub tasks: Option<String>,
    pub het_offset: Option<u32>,
    pub submitted: i64,
    pub eligible: Option<i64>,
    /// It was held, or waited for another job, to the end.
    pub never_eligible: bool,
    /// Its first start.
    pub start: Option<i64>,
    pub end: Option<i64>,
    /// `None` if it never started, or is still running.
    pub run_seconds: Option<i64>,
    /// In the words of [`super::job_state`].
    pub state: Option<&'static str>,
    pub limit: Option<TimeLimit>,
    pub cpus: u64,
    /// As many as it held, or else asked for.
    pub nodes: Option<u64>,
    /// The fewest that it asked for.
    pub least_nodes: Option<u64>,
    /// In megabytes, over all its nodes.
    pub memory: Option<u64>,
    pub held_cpus: Option<u64>,
    pub held_memory: Option<u64>,
    pub held_gpus: Option<u64>,
    pub billing: Option<u64>,
    pub is_exclusive: bool,
    /// Such as `gres/gpu:a100` and `license/solver`, over all its nodes.
    pub resources: Vec<(String, u64)>,
    pub user: String,
    pub name: Option<String>,
    pub account: Option<String>,
    pub partition: Option<String>,
    pub qos: Option<String>,
    pub constraint: Option<String>,
    pub node_list: Option<String>,
    pub submit_line: Option<String>,
}

impl TracedJob {
    pub fn has_run(&self) -> bool {
        self.start.is_some() || self.run_seconds.is_some()
    }

    pub fn gpus(&self) -> Option<u64> {
        let mut resources = self.resources.iter();
        resources.find_map(|(name, count)| (name == "gres/gpu").then_some(*count))
    }

    /// When it let go of its nodes, if it has.
    pub fn finish(&self) -> Option<i64> {
        let by_run_time = || Some(self.start? + self.run_seconds?);
        self.end.or_else(by_run_time)
    }
}

#[derive(Clone, Debug, Default)]
pub struct WorkloadTrace {
    pub jobs: Vec<TracedJob>,
    /// The pending rows of `sacct`, which count as the present queue unless a history is replayed.
    pub pending: Vec<TracedJob>,
    /// Jobs whose size or times are not recorded.
    pub skipped: usize,
    /// The first time that could not be read, with its line.
    pub odd_time: Option<(u32, String)>,
    /// Its times count from the scenario's clock, not from the trace's own start.
    pub dated: bool,
    /// The number of the last job of an SWF trace, and whether only parts of its run were listed.
    pub last: Option<(String, bool)>,
    /// The machine's CPUs, if the trace says.
    pub cpus: Option<u64>,
}

impl WorkloadTrace {
    /// Whether it is a site's history, and not a few rows beside a question about the queue.
    pub fn outweighs_queue(&self, unfinished: usize) -> bool {
        let ran = self.jobs.iter().filter(|job| job.has_run());
        let users: BTreeSet<&str> = ran.clone().map(|job| &*job.user).collect();
        let ran = ran.count();
        ran >= 5 && (unfinished == 0 || (users.len() > 1 && ran > unfinished.min(20)))
    }

    /// Takes in the pending rows, makes one job of the runs of a requeued one, and sorts by submission.
    pub fn settle(&mut self) {
        self.jobs.append(&mut self.pending);
        self.jobs.arrange_by_key(|job| job.submitted);
        let origin = self.jobs.first().filter(|_| !self.dated);
        let origin = origin.map_or(0, |first| first.submitted);
        let (mut places, mut owners) = (BTreeMap::new(), BTreeMap::new());
        for mut job in core::mem::take(&mut self.jobs) {
            job.submitted -= origin;
            job.start = job.start.map(|start| start - origin);
            // Ids begin again, and some traces repeat them.
            let is_taken = |id| match owners.get(&id) {
                Some(owner) => !self.dated || *owner != job.user,
                None => false,
            };
            job.id = job.id.filter(|id| !is_taken(*id));
            let Some(id) = job.id else {
                self.jobs.push(job);
                continue;
            };
            owners.entry(id).or_insert_with(|| job.user.clone());
            let key = (id, job.tasks.clone(), job.het_offset);
            match *places.entry(key).or_insert(self.jobs.len()) {
                place if place < self.jobs.len() => add_run(&mut self.jobs[place], job),
                _ => self.jobs.push(job),
            }
        }
    }

    /// The moment from which the history lists every job that mattered. `sacct` leaves out those
    /// that ended before its window, so a job that waited, and started before any listed one had
    /// ended, was waiting for some of them.
    pub fn opening(&self) -> Option<i64> {
        let first_submission = self.jobs.iter().map(|job| job.submitted).min();
        let ran = self.jobs.iter().filter(|job| job.has_run());
        let first_end = ran.clone().filter_map(TracedJob::finish).min();
        let unexplained = ran.filter_map(|job| {
            let start = job.start.filter(|start| Some(*start) < first_end)?;
            (start - job.eligible.unwrap_or(job.submitted) > LONGEST_DELAY).then_some(start)
        });
        let unexplained = unexplained.max().filter(|_| self.dated);
        unexplained.or(first_submission)
    }

    /// The most that the jobs really held at one time.
    pub fn peak(&self, amount: impl Fn(&TracedJob) -> u64) -> u64 {
        let changes = self.jobs.iter().filter_map(|job| {
            let (start, amount) = (job.start?, i128::from(amount(job)));
            Some([(start, amount), (start + job.run_seconds?, -amount)])
        });
        let mut changes: Vec<(i64, i128)> = changes.flatten().collect();
        changes.arrange();
        let levels = changes.iter().scan(0, |level, (_, change)| {
            *level += change;
            Some(*level)
        });
        u64::try_from(levels.max().unwrap_or(0)).unwrap_or(0)
    }
}

/// A replay decides for itself who is preempted, so the job needs its first start and its longest run.
fn add_run(first: &mut TracedJob, later: TracedJob) {
    first.start = first.start.or(later.start);
    first.run_seconds = match later.state {
        Some("PENDING" | "RUNNING") => None,
        _ => first.run_seconds.max(later.run_seconds),
    };
    (first.state, first.end) = (later.state, later.end);
}
