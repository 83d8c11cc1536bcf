//! Past jobs as submissions, with the time between them and what really became of each.

mod associations;
mod opening;
mod request;
mod submit_line;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

pub use self::opening::rewind;
use self::request::Site;
use super::request::SbatchOptions;
use super::{Writer, word};
use crate::import::evidence::Evidence;
use crate::import::gather::HISTORY_COMMAND;
use crate::import::trace::TracedJob;
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::command::CommandOption;
use crate::model::config::Config;
use crate::model::hostlist;
use crate::model::option::JobOption;
use crate::model::time::{Duration, Instant};
use crate::syntax::limits;
use crate::syntax::values::indexes;

/// The most that `MaxArraySize` can be.
const LARGEST_ARRAY: u32 = 4_000_001;

/// The rows that one `sbatch` made: a job, an array's tasks, or a heterogeneous job's parts.
struct PastSubmission<'a> {
    rows: Vec<&'a TracedJob>,
    /// By index, each with its row.
    tasks: BTreeMap<u32, &'a TracedJob>,
}

/// The commands of one moment, with cancellations after submissions.
type Agenda = BTreeMap<(i64, bool), Vec<(u32, String)>>;

impl Writer<'_> {
    pub(super) fn history(&mut self, evidence: &mut Evidence, config: &Config) {
        let Some(opening) = evidence.trace.opening() else {
            return;
        };
        if !evidence.jobs.is_empty() {
            let text = "The jobs that `sacct` lists play no part, as the present queue is known.";
            return self.assume(Fact::Trace, text, None);
        }
        let has_database = self.admit_history(evidence, config);
        let site = Site::of(
            self.catalog,
            config,
            evidence,
            has_database,
            self.is_machine_made_up,
        );
        let jobs = &evidence.trace.jobs;
        let is_cut = jobs.iter().any(|job| job.submitted < opening);
        let is_running = |job: &&TracedJob| is_cut && job.start.is_some_and(|at| at <= opening);
        let (running, later): (Vec<_>, Vec<_>) = jobs.iter().partition(is_running);
        let mut agenda = Agenda::new();
        for job in self.running_at_opening(&site, &running) {
            let line = site.rest_of_run(job, opening);
            agenda
                .entry((opening, false))
                .or_default()
                .push((job.line, line));
        }
        let Some(submissions) = submissions(&later) else {
            evidence.excess = Some((limits::JOBS, "jobs"));
            return;
        };
        self.make_room(config, &submissions);
        for submission in &submissions {
            submission.schedule(&site, opening, &mut agenda);
        }
        let mut clock = opening;
        for ((moment, _), lines) in agenda {
            if moment > clock {
                let gap = Duration((moment - clock).min(i32::MAX.into()));
                self.add("commands", lines[0].0, format!("run {gap}"));
                clock = moment;
            }
            for (line, text) in lines {
                self.add("commands", line, text);
            }
        }
        self.gaps_of_history(evidence, &site);
    }

    /// These jobs were accepted once.
    fn make_room(&mut self, config: &Config, submissions: &[PastSubmission]) {
        let count: usize = (submissions.iter())
            .map(|one| one.tasks.len().max(one.rows.len()))
            .sum();
        if count > config.jobs.max_count as usize {
            self.add("slurm.conf", 0, format!("MaxJobCount={count}"));
        }
        let indexes = submissions.iter().filter_map(|one| one.tasks.keys().last());
        if let Some(last) = indexes
            .max()
            .filter(|last| **last >= config.jobs.max_array_size)
        {
            self.add("slurm.conf", 0, format!("MaxArraySize={}", last + 1));
        }
    }

    fn gaps_of_history(&mut self, evidence: &Evidence, site: &Site) {
        let (jobs, skipped) = (&evidence.trace.jobs, evidence.trace.skipped);
        if jobs.iter().any(|job| job.limit.is_none()) {
            let text = "Jobs without a time limit in the trace get their partition's default.";
            self.assume(Fact::Trace, text, None);
        }
        if evidence.trace.dated && jobs.iter().all(|job| job.submit_line.is_none()) {
            let text = "Past jobs had no options but those that the columns show.";
            self.assume(Fact::Trace, text, Some(HISTORY_COMMAND));
        } else if jobs.iter().any(|job| !site.knows_all_options(job)) && evidence.trace.dated {
            let text = "Past jobs' scripts asked for no more than the columns show. One that became eligible late has that as its begin time.";
            self.assume(Fact::Trace, text, None);
        }
        if skipped > 0 {
            let text = format!(
                "Jobs whose size or run time is not recorded play no part: {skipped} in all."
            );
            self.assume(Fact::Trace, &text, None);
        }
    }
}

/// In the order of their first rows. `None` if their tasks are more than a scenario may have.
fn submissions<'a>(rows: &[&'a TracedJob]) -> Option<Vec<PastSubmission<'a>>> {
    let (mut all, mut places) = (Vec::<PastSubmission>::new(), BTreeMap::new());
    let mut room = limits::JOBS;
    for &row in rows {
        let is_part = row.tasks.is_some() || row.het_offset.is_some();
        let shared = row.id.filter(|_| is_part);
        let place = shared.map_or(all.len(), |id| *places.entry(id).or_insert(all.len()));
        if place == all.len() {
            let (rows, tasks) = Default::default();
            all.push(PastSubmission { rows, tasks });
        }
        all[place].rows.push(row);
        let ranges = row
            .tasks
            .as_deref()
            .and_then(|tasks| tasks.split('%').next());
        let tasks = ranges.and_then(|ranges| indexes(ranges, LARGEST_ARRAY).ok());
        for task in tasks.unwrap_or_default() {
            room = room.checked_sub(1)?;
            all[place].tasks.entry(task).or_insert(row);
        }
    }
    all.arrange_by_key(|one| (one.rows[0].submitted, one.rows[0].id));
    Some(all)
}

impl PastSubmission<'_> {
    fn schedule(&self, site: &Site, opening: i64, agenda: &mut Agenda) {
        let first = self.rows[0];
        let moment = first.submitted.max(opening);
        let lines = agenda.entry((moment, false)).or_default();
        let waiting_since = match first.submitted < opening {
            true => format!(" SubmitTime={}", Instant(first.submitted)),
            false => String::new(),
        };
        if let Some(id) = first.id {
            let of_job = self.tasks.is_empty().then(|| (first, format!("{id}")));
            let of_tasks = self.tasks.iter().map(|(task, row)| {
                let (seconds, status) = body(row);
                let mut fields = format!("{id}_{task}");
                fields.extend(seconds.map(|seconds| format!(" RunTime={}", Duration(seconds))));
                fields.extend((status > 0).then(|| format!(" ExitCode={status}")));
                (*row, fields)
            });
            for (row, mut fields) in of_job.into_iter().chain(of_tasks) {
                fields.extend(
                    row.start
                        .map(|start| format!(" StartTime={}", Instant(start))),
                );
                lines.push((row.line, format!("recorded JobId={fields}{waiting_since}")));
            }
        }
        lines.push((first.line, self.sbatch_line(site, moment)));
        for (end, target) in self.cancellations() {
            let lines = agenda.entry((end.max(moment), true)).or_default();
            lines.push((first.line, format!("scancel {target}")));
        }
    }

    fn sbatch_line(&self, site: &Site, moment: i64) -> String {
        // A task that ran shows more than those that wait.
        let shown = self.rows.iter().find(|row| row.has_run());
        let shown = *shown.unwrap_or(&self.rows[0]);
        let mut parts = Vec::from([shown]);
        if shown.het_offset.is_some() {
            parts.clone_from(&self.rows);
            parts.arrange_by_key(|part| part.het_offset);
        }
        let eligible = self.rows.iter().filter_map(|row| row.eligible).min();
        let mut options = site.options(parts[0]);
        site.waiting(shown, eligible.filter(|at| *at > moment), &mut options);
        if !self.tasks.is_empty() {
            let mut tasks = hostlist::ranges(self.tasks.keys().map(|task| *task as usize));
            let throttle = self
                .rows
                .iter()
                .find_map(|row| throttle(row.tasks.as_deref()?));
            let throttle = throttle.or_else(|| site.typed_throttle(shown));
            tasks.extend(throttle.map(|most| format!("%{most}")));
            options.add(JobOption::Array, Some(tasks));
        }
        for part in &parts[1..] {
            options.0 += &format!(" :{}", site.options(part).0);
        }
        let body = if self.tasks.is_empty() || shown.id.is_none() {
            body(parts[0])
        } else {
            (None, 0)
        };
        sbatch_line(shown, &options, body)
    }

    /// Those that ended without having started, by the moment and as `scancel` names them.
    fn cancellations(&self) -> Vec<(i64, String)> {
        let ended = |row: &TracedJob| row.end.filter(|_| !row.has_run());
        let Some(id) = self.rows[0].id else {
            return Vec::new();
        };
        let mut tasks = BTreeMap::<i64, BTreeSet<usize>>::new();
        for (task, row) in &self.tasks {
            if let Some(end) = ended(row) {
                tasks.entry(end).or_default().insert(*task as usize);
            }
        }
        let of_job = ended(self.rows[0]).filter(|_| self.tasks.is_empty());
        let of_tasks = (tasks.into_iter())
            .map(|(end, tasks)| (end, format!("{id}_[{}]", hostlist::ranges(tasks))));
        of_tasks
            .chain(of_job.map(|end| (end, id.to_string())))
            .collect()
    }
}

/// The 2 of `5-10%2`.
fn throttle(tasks: &str) -> Option<u32> {
    tasks.split_once('%')?.1.parse().ok()
}

/// For how long it runs, and its exit status, which dependencies go by.
fn body(job: &TracedJob) -> (Option<i64>, u32) {
    // One that was ended at its limit would have gone on.
    let overrun = i64::from(job.state == Some("TIMEOUT"));
    let has_failed =
        job.run_seconds.is_some() && job.state.is_some_and(|state| state != "COMPLETED");
    (
        job.run_seconds.map(|seconds| seconds + overrun),
        has_failed.into(),
    )
}

fn sbatch_line(
    job: &TracedJob,
    options: &SbatchOptions,
    (seconds, status): (Option<i64>, u32),
) -> String {
    let mut line = format!("{}$ sbatch{}", word(&job.user), options.0);
    let exit = if status > 0 { "; exit 1" } else { "" };
    line.extend(seconds.map(|seconds| format!(" {} 'sleep {seconds}{exit}'", CommandOption::Wrap)));
    line
}

impl Site<'_> {
    /// A job that was running when the history begins, on nodes that are not shown, starts again
    /// for the time that it had left. Its wait is not counted.
    fn rest_of_run(&self, job: &TracedJob, opening: i64) -> String {
        let (seconds, status) = body(job);
        let passed = opening - job.start.unwrap_or(opening);
        let left = seconds.map(|seconds| (seconds - passed).max(0));
        sbatch_line(job, &self.options(job), (left, status))
    }
}
