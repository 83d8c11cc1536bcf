//! Changes a job's time limit or width, as dragging its bar does.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::entries::set_options;
use super::references::follow_jobs;
use super::text::replace;
use crate::app::shape::{self, Measure};
use crate::explain::words;
use crate::model::ids::JobLabel;
use crate::model::option::JobOption;
use crate::model::time::Duration;
use crate::playback::{History, HistoryStepKind};
use crate::syntax::commands::words::without_comment;
use crate::syntax::conf::records;
use crate::syntax::source::{Sections, statements};
use crate::view::Reshape;

/// Up to each of these limits a key changes it by so much, in minutes.
const STEPS: [(i64, i64); 4] = [(10, 1), (60, 5), (360, 15), (2880, 60)];
const LONGEST_STEP: i64 = 360;

fn stepped(limit: Duration, is_up: bool) -> Duration {
    let minutes = limit.whole_minutes() - i64::from(!is_up);
    let step = STEPS.iter().find(|(below, _)| minutes < *below);
    let step = step.map_or(LONGEST_STEP, |(_, step)| *step);
    Duration::minutes((minutes / step + i64::from(is_up)) * step)
}

fn history(text: &str) -> History {
    History::new(crate::import::read(text).into())
}

/// The text with the job's own line changed, and a sentence that says what the job now asks for.
pub fn reshape(text: &str, job: &str, change: Reshape) -> Result<(String, String), String> {
    let missing = || format!("there is no job {job}");
    let (label, mut before) = (JobLabel::parse(job).ok_or_else(missing)?, history(text));
    while before.head().controller().jobs.find(label).is_none() && before.extend() {}
    let controller = before.head().controller();
    let own = controller.jobs.find(label).ok_or_else(missing)?;
    let shape = shape::of(controller, own).ok_or(format!(
        "job {job} has several parts, so change them in the text"
    ))?;
    let (measure, line) = (Measure::of(own), own.spec.span.line);
    let sections = Sections::of(text);
    let is_listed = before.scenario().start_job(own).is_some();
    let lines = sections.lines(if is_listed { "state" } else { "commands" });
    let mut from_its_line =
        statements(lines, without_comment).skip_while(|found| found.last_line().number < line);
    let mut changes = Vec::new();
    // In the `state` section, the job's `sbatch` follows a line that may say when it ends.
    if let Some(record) = is_listed.then(|| from_its_line.next()).flatten() {
        let pairs = records::pairs(&record).0.into_iter();
        let ends = pairs
            .filter(|pair| pair.key.eq_ignore_ascii_case("EndTime") && own.state().holds_nodes());
        changes.extend(ends.map(|pair| (pair.span, String::new())));
    }
    let limit = shape.limit.map(Duration);
    let no_limit = || format!("job {job} has no time limit, so give it one in the text");
    let (options, asked) = match change {
        Reshape::Limit(_) | Reshape::Longer(_) => {
            let limit = match change {
                Reshape::Limit(seconds) => Duration::minutes(Duration(seconds).whole_minutes()),
                _ => stepped(limit.ok_or_else(no_limit)?, change == Reshape::Longer(true)),
            };
            let limit = limit.clamp(Duration::minutes(1), Duration::YEAR);
            (
                Vec::from([(JobOption::Time, limit.to_string())]),
                words::duration(limit),
            )
        }
        _ if is_listed && !own.is_pending() => {
            return Err(format!(
                "job {job} holds its nodes when the scenario begins, so only its time limit can change"
            ));
        }
        Reshape::Width(_) | Reshape::Wider(_) => {
            let width = match change {
                Reshape::Width(width) => width,
                Reshape::Wider(true) => shape.width + 1,
                _ => shape.width - 1,
            };
            let width = width.max(1);
            let mut options = Vec::from([(measure.option(), width.to_string())]);
            // Each node keeps its share of the tasks.
            if let Some(tasks) = own.spec.options.tasks.filter(|_| measure == Measure::Nodes) {
                let tasks = (u64::from(tasks) * u64::from(width)).div_ceil(shape.width.into());
                options.push((JobOption::Ntasks, tasks.to_string()));
            }
            (options, words::count(width, &shape.unit))
        }
    };
    let own_line = from_its_line
        .next()
        .and_then(|statement| set_options(statement, &options));
    changes.extend(own_line.ok_or(format!(
        "job {job} has no `sbatch` line of its own to change"
    ))?);
    let new = replace(text, changes);
    let mut after = history(&new);
    after.extend_through(line);
    let last = after
        .beats()
        .last()
        .filter(|beat| after.command_of(beat).span.line == line);
    if let Some(HistoryStepKind::Applied(Err(refusal))) = last.map(|beat| &beat.kind) {
        let error = refusal.message.lines().last().unwrap_or_default();
        let error = error.rsplit(": ").next().unwrap_or(error);
        return Err(format!(
            "with {asked}, Slurm would refuse job {job}: {error}"
        ));
    }
    Ok((
        follow_jobs(text, new, None),
        format!("Job {job} now asks for {asked}."),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLUSTER: &str = "-- slurm.conf --\nSelectTypeParameters=CR_Core\nNodeName=n[1-4] CPUs=8\nPartitionName=p Nodes=ALL Default=YES\n";

    fn reshaped(lines: &str, change: Reshape) -> Result<String, String> {
        let text = reshape(&format!("{CLUSTER}{lines}"), "1", change)?.0;
        Ok(text[CLUSTER.len()..].into())
    }

    #[test]
    fn only_the_option_that_is_dragged_changes() {
        for (old, change, new) in [
            (
                "-N2 -t 30 # mine",
                Reshape::Limit(5400),
                "-N2 --time=01:30:00 # mine",
            ),
            ("-t 60", Reshape::Longer(true), "--time=01:15:00"),
            ("-t 60", Reshape::Longer(false), "--time=00:55:00"),
            ("-t 1", Reshape::Longer(false), "--time=00:01:00"),
            ("-N2 -n8", Reshape::Width(3), "--nodes=3 --ntasks=12"),
            ("-n4 -c2", Reshape::Wider(true), "--ntasks=5 -c2"),
            ("-c2", Reshape::Wider(false), "--cpus-per-task=1"),
            ("--exclusive", Reshape::Wider(true), "--exclusive --nodes=2"),
        ] {
            let line = |options| format!("-- commands --\nbob$ sbatch {options}\nschedule\n");
            assert_eq!(reshaped(&line(old), change), Ok(line(new)));
        }
    }

    #[test]
    fn the_line_outranks_the_script() {
        let text = "-- commands --\nsbatch a.sh\n-- a.sh --\n#!/bin/sh\n#SBATCH -t 20\n";
        let new = reshaped(text, Reshape::Longer(true)).unwrap();
        assert!(new.contains("sbatch --time=00:25:00 a.sh\n"), "{new}");
    }

    #[test]
    fn a_job_that_runs_from_the_start_ends_at_its_new_limit() {
        let text = "-- state --\nJobId=1 EndTime=2035-01-01T01:00:00\n  sbatch -t 60\n  Nodes=n1\n";
        let new = "-- state --\nJobId=1\n  sbatch --time=02:00:00\n  Nodes=n1\n";
        assert_eq!(reshaped(text, Reshape::Limit(7200)).as_deref(), Ok(new));
        assert!(
            reshaped(text, Reshape::Wider(true))
                .unwrap_err()
                .contains("only its time limit")
        );
    }

    #[test]
    fn what_cannot_be_changed_is_said() {
        for (line, change, words) in [
            (
                "sbatch -c8",
                Reshape::Wider(true),
                "with 9 CPUs, Slurm would refuse job 1",
            ),
            ("sbatch", Reshape::Longer(true), "no time limit"),
            ("sbatch -N1 : -N1", Reshape::Wider(true), "several parts"),
            ("workload Jobs=2", Reshape::Longer(true), "no `sbatch` line"),
        ] {
            let fault = reshaped(&format!("-- commands --\n{line}\n"), change).unwrap_err();
            assert!(fault.contains(words), "{fault}");
        }
    }
}
