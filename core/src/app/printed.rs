//! The calls that play a whole scenario and give text back.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::Serialize;
use serde_json::json;

use super::progress::{self, Watcher};
use super::reading;
use crate::model::command::Action;
use crate::model::diagnostic;
use crate::model::span::Span;
use crate::model::time::Instant;
use crate::model::trace::Trace;
use crate::playback::{History, HistoryStepKind, Player, Recorder, Rewrite, RunEnd, Tick};
use crate::report;
use crate::view::Diagnostic;

/// A command's output, with what there is to say about its input.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Printed {
    pub text: String,
    pub diagnostics: Vec<Diagnostic>,
    /// Nothing was played, as the scenario goes past a limit. The diagnostics name it.
    #[serde(skip)]
    pub past_limit: bool,
}

/// As [`crate::api::replay`], with progress.
pub fn replay(scenario: &str, watcher: Watcher) -> Printed {
    let mut player = Player::new(Rc::new(crate::import::read(scenario)));
    let (mut recorder, mut text) = (Recorder::default(), String::new());
    let mut found = player.scenario.diagnostics.clone();
    while let Some(tick) = player.tick(&mut Trace::off()) {
        progress::report(&player, watcher);
        // Nobody looks at single turns here.
        player.simulation.finish_pass();
        let Some(command) = player.command().filter(|_| !player.simulation.is_busy()) else {
            continue;
        };
        if let Tick::RunEnded(end) = tick {
            found.extend(unsettled(end, command.span, player.controller().now));
        }
        if command.action.reaches_site_script() {
            let controller = player.controller();
            let runs = controller.site_script.runs.iter();
            for fault in runs.flat_map(|run| run.diagnostics(&controller.config)) {
                found.extend((!found.contains(&fault)).then_some(fault));
            }
        }
        let line = command.span.line;
        let row = match (tick, &command.action) {
            (Tick::Applied(Err(refusal)), _) => json!({"line": line, "error": refusal.message}),
            (_, Action::Report(asked)) => {
                match report::print(player.controller(), command.user, asked) {
                    Ok(output) => json!({"line": line, "output": output}),
                    Err(error) => json!({"line": line, "error": error}),
                }
            }
            (Tick::Applied(_), _) => continue,
            _ => {
                text.extend([recorder.row(line, player.controller()), "\n".into()]);
                continue;
            }
        };
        text.extend([row.to_string(), "\n".into()]);
    }
    let diagnostics = reading::diagnostics(scenario, &found);
    Printed {
        text,
        diagnostics,
        past_limit: player.scenario.past_limit,
    }
}

/// As [`crate::api::expand`], with progress.
pub fn expand(scenario: &str, watcher: Watcher) -> Printed {
    let mut history = History::new(Rc::new(crate::import::read(scenario)));
    progress::play_through(&mut history, u32::MAX, watcher);
    let mut found = history.scenario().diagnostics.clone();
    for beats in history.lines(history.beats().len()) {
        let (span, last) = (history.command_of(&beats[0]).span, &beats[beats.len() - 1]);
        if let Some(first) = beats.iter().find(|beat| beat.cut_short) {
            let message = format!(
                "the main pass at {} stopped at default_queue_depth, but `schedule` takes the whole queue",
                first.now
            );
            found.push(
                diagnostic::Diagnostic::warning(span, message)
                    .with_hint("The expanded scenario may play differently."),
            );
        }
        if let HistoryStepKind::RunEnded(end) = last.kind {
            found.extend(unsettled(end, span, last.now));
        }
    }
    let text = Rewrite::expanding(&history, history.beats().len()).apply(scenario, &[]);
    Printed {
        text,
        diagnostics: reading::diagnostics(scenario, &found),
        past_limit: history.scenario().past_limit,
    }
}

fn unsettled(end: RunEnd, span: Span, now: Instant) -> Option<diagnostic::Diagnostic> {
    let message =
        || format!("this run never settles: it used up its event budget, and was stopped at {now}");
    (end == RunEnd::OverBudget).then(|| diagnostic::Diagnostic::warning(span, message()))
}

#[cfg(test)]
mod tests {
    use crate::api::replay;

    #[test]
    fn every_report_prints_on_a_cluster_without_accounts() {
        let cluster = "-- slurm.conf --\nNodeName=n1\nPartitionName=p Nodes=ALL Default=YES\n";
        for (report, heading) in [
            ("sshare -a", "RawShares"),
            ("sprio", "PRIORITY"),
            ("sacct", "storage is disabled"),
            ("squeue", "NODELIST"),
            ("sinfo", "TIMELIMIT"),
            ("scontrol show job", "JobId=1"),
        ] {
            let printed = replay(&[cluster, "-- commands --\nsbatch -t 1\n", report].concat());
            assert!(printed.text.contains(heading), "{report}: {printed:?}");
        }
    }
}
