//! The commands and jobs of a scenario that has been played.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::model::command::{Action, RecordedJob, Submitter};
use crate::model::job::Job;
use crate::model::option::JobOption;
use crate::playback::{History, HistoryStep, HistoryStepKind};
use crate::report;
use crate::view::{CommandEntry, CommandKind, JobName, JobRecord, Outline};

/// With more commands than this, the middle is left out.
const MOST_ENTRIES: usize = 600;
const LONGEST_TEXT: usize = 400;

pub fn outline(text: &str, history: &mut History) -> Outline {
    let lines: Vec<&str> = text.lines().collect();
    let commands = history.lines(history.beats().len());
    let mut ends: Vec<(HistoryStep, u32)> = commands
        .map(|beats| {
            (
                beats[beats.len() - 1].clone(),
                beats
                    .iter()
                    .filter_map(|beat| beat.number)
                    .max()
                    .unwrap_or(0),
            )
        })
        .collect();
    let refused = ends
        .iter()
        .rev()
        .find(|(beat, _)| matches!(history.command_of(beat).action, Action::Submit(_)))
        .filter(|(beat, _)| is_refused_submission(history, beat))
        .map(|(beat, _)| history.command_of(beat).span.line);
    let total = ends.len() as u32;
    if ends.len() > MOST_ENTRIES {
        ends.drain(MOST_ENTRIES / 2..ends.len() - MOST_ENTRIES / 2);
    }
    let commands = ends
        .iter()
        .map(|(beat, passes)| entry(&lines, history, beat, *passes))
        .collect();
    Outline {
        commands,
        total,
        suggested_job: suggested_job(history.head().controller(), refused),
    }
}

/// The job that a line submitted, if it got an id.
pub fn job_of_line(history: &History, line: u32) -> Option<JobName> {
    let line_of = |beat: &HistoryStep| history.command_of(beat).span.line;
    let beats = history.beats();
    let beat = beats.get(beats.partition_point(|beat| line_of(beat) < line))?;
    match beat.kind {
        HistoryStepKind::Applied(Ok(Some(id))) if line_of(beat) == line => Some(
            history
                .head()
                .controller()
                .jobs
                .get(id)?
                .label()
                .to_string(),
        ),
        _ => None,
    }
}

pub fn is_refused_submission(history: &History, beat: &HistoryStep) -> bool {
    matches!(beat.kind, HistoryStepKind::Applied(Err(_)))
        && matches!(history.command_of(beat).action, Action::Submit(_))
}

fn entry(lines: &[&str], history: &mut History, beat: &HistoryStep, passes: u32) -> CommandEntry {
    let output = output(history, beat);
    let command = history.command_of(beat);
    let line = command.span.line;
    let text = lines
        .get(line.saturating_sub(1) as usize)
        .map_or("", |text| text.trim());
    let kind = match command.action {
        _ if passes > 0 => CommandKind::Run,
        Action::Submit(_) => CommandKind::Submit,
        Action::Refused(_) if text.contains("sbatch") => CommandKind::Submit,
        Action::Report(_) => CommandKind::Report,
        Action::Schedule => CommandKind::MainPass,
        Action::Backfill => CommandKind::Backfill,
        Action::Advance(_) => CommandKind::Advance,
        Action::Run(_) => CommandKind::Run,
        _ => CommandKind::Change,
    };
    let job = match beat.kind {
        HistoryStepKind::Applied(Ok(id)) => id.map(|id| id.to_string()),
        HistoryStepKind::Applied(Err(_)) if kind == CommandKind::Submit => {
            Some(format!("line:{line}"))
        }
        _ => None,
    };
    let refused = matches!(beat.kind, HistoryStepKind::Applied(Err(_)));
    CommandEntry {
        line,
        kind,
        text: text.chars().take(LONGEST_TEXT).collect(),
        job,
        output,
        refused,
    }
}

/// What Slurm printed.
pub fn output(history: &mut History, beat: &HistoryStep) -> Option<String> {
    match &beat.kind {
        HistoryStepKind::Applied(Err(refusal)) => Some(refusal.message.clone()),
        HistoryStepKind::Applied(Ok(Some(id))) => {
            let program = match &history.scenario().commands[beat.command].action {
                Action::Submit(job) => job.program,
                _ => Submitter::Sbatch,
            };
            let (name, mut printed) = (program.name(), String::new());
            if history.scenario().config.site_script.runs() {
                let player = history.seek(beat.ticks.end);
                let said = player.controller().site_script.messages();
                printed.extend(said.map(|line| format!("{name}: {line}\n")));
            }
            Some(match program {
                Submitter::Sbatch => format!("{printed}Submitted batch job {id}"),
                _ => format!("{printed}{name}: job {id} queued and waiting for resources"),
            })
        }
        HistoryStepKind::Applied(Ok(None)) => {
            let scenario = history.scenario().clone();
            let command = &scenario.commands[beat.command];
            let Action::Report(asked) = &command.action else {
                return None;
            };
            let player = history.seek(beat.ticks.end);
            Some(
                report::print(player.controller(), command.user, asked)
                    .unwrap_or_else(|error| error),
            )
        }
        _ => None,
    }
}

/// The last submission if it was refused, else the last of those that wait, else the last to start.
fn suggested_job(controller: &Controller, refused_line: Option<u32>) -> Option<JobName> {
    let waiting = controller
        .jobs
        .pending()
        .max_by_key(|job| (job.spec.span.line, !job.is_follower()));
    let name = |job: &Job| job.label().to_string();
    match refused_line.filter(|line| waiting.is_none_or(|job| job.spec.span.line < *line)) {
        Some(line) => Some(format!("line:{line}")),
        None => waiting
            .or_else(|| controller.jobs.started().max_by_key(|job| job.times.start))
            .map(name),
    }
}

pub fn records(controller: &Controller) -> Vec<JobRecord> {
    let record =
        |job: &Job| {
            let allocation = job.allocation().filter(|_| !job.is_pending());
            JobRecord {
                job: job.label().to_string(),
                name: job.spec.name.to_string(),
                user: controller.users[job.user.index()].name.clone(),
                account: job.spec.account.as_deref().unwrap_or_default().into(),
                partition: controller.config.partition(job.partition).name.clone(),
                state: job.state_text(),
                submit: job.times.submitted.0,
                start: allocation.and(job.times.start).map(|start| start.0),
                end: job
                    .times
                    .end
                    .filter(|_| job.state().is_finished())
                    .map(|end| end.0),
                nodes: allocation.map_or(String::new(), |allocation| {
                    controller.config.hostlist(&allocation.nodes)
                }),
                node_count: allocation.map_or(job.request.min_nodes, |allocation| {
                    allocation.shares.len() as u32
                }),
                cpus: allocation
                    .map_or(job.request.min_cpus, |allocation| allocation.cpus())
                    .into(),
                qos: job.qos.map_or(String::new(), |id| {
                    controller.accounting.qos(id).name.to_string()
                }),
                dependency: job.spec.options.dependency.clone().unwrap_or_default(),
                exclusive: job.spec.options.given.iter().any(|given| {
                    given.name == JobOption::Exclusive.name() && given.value.is_none()
                }),
                recorded_start: (job.imported.recorded.as_deref())
                    .and_then(|lines| RecordedJob::find(lines, job.array_task())?.start)
                    .map(|start| start.0),
            }
        };
    controller.jobs.all().map(record).collect()
}
