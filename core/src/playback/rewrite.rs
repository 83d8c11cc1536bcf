//! A scenario's text with some lines replaced, and perhaps its future cut off.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::slice;

use super::{CommandScript, History, HistoryStepKind, sbatch_line};
use crate::model::command::Action;
use crate::model::scenario::Scenario;
use crate::syntax::conf::site_script::write_results;
use crate::syntax::source;

#[derive(Clone, Debug, Default)]
pub struct Rewrite {
    /// The lines that stand in for a line.
    pub replaced: BTreeMap<u32, Vec<String>>,
    /// The commands from this line on are left out, unless they are replaced.
    pub cut: Option<u32>,
}

impl Rewrite {
    /// Spells each `run` and `workload` of the first `beats` out as plain commands, and cuts off the
    /// commands that follow them.
    pub fn expanding(history: &History, beats: usize) -> Self {
        let (scenario, played) = (history.scenario(), &history.beats()[..beats]);
        let mut rewrite = Self::default();
        let mut now = scenario.start.now;
        for beats in history.lines(beats) {
            let first = history.command_of(&beats[0]);
            let is_spelt_out = beats[0].number.is_none() && !matches!(first.action, Action::Run(_));
            let mut script = CommandScript::starting_at(now);
            now = beats[beats.len() - 1].now;
            if is_spelt_out {
                continue;
            }
            let written = scenario.config.site_script.written.get(&first.span.line);
            let mut results = written.into_iter().flatten();
            for beat in beats {
                let command = history.command_of(beat);
                script.advance_to(beat.now);
                match (&beat.kind, &command.action) {
                    (HistoryStepKind::Pass(call), _) => script.pass(*call, beat.now),
                    (_, Action::Submit(submission)) => {
                        let parts: Vec<_> = submission
                            .parts
                            .iter()
                            .map(|part| part.given.clone())
                            .collect();
                        let user = &scenario.users[command.user.index()].name;
                        let result = results
                            .next()
                            .map(|run| write_results(slice::from_ref(run)));
                        let line = sbatch_line(user, &parts, submission.body);
                        script.lines.push(line + &result.unwrap_or_default());
                    }
                    _ => {}
                }
            }
            rewrite.replaced.insert(first.span.line, script.lines);
        }
        let next = played.last().map_or(0, |beat| beat.command + 1);
        rewrite.cut = scenario.commands.get(next).map(|command| command.span.line);
        rewrite
    }

    /// Real Slurm knows no `expect`, and a fix may well change what it says.
    pub fn without_expectations(mut self, scenario: &Scenario) -> Self {
        self.replaced.extend(
            scenario
                .expectations
                .iter()
                .map(|expected| (expected.span.line, Vec::new())),
        );
        self
    }

    /// The new text, with `added` as its last commands.
    pub fn apply(&self, text: &str, added: &[String]) -> String {
        let mut in_commands = false;
        let mut lines: Vec<&str> = Vec::new();
        let mut last_command = None;
        for (number, line) in (1..).zip(text.lines()) {
            let header = source::header(line);
            in_commands = header.map_or(in_commands, |name| name == "commands");
            let is_cut =
                in_commands && header.is_none() && self.cut.is_some_and(|cut| number >= cut);
            match self.replaced.get(&number) {
                Some(others) => lines.extend(others.iter().map(String::as_str)),
                None => lines.extend((!is_cut).then_some(line)),
            }
            if in_commands {
                last_command = Some(lines.len());
            }
        }
        let header = (last_command.is_none() && !added.is_empty()).then_some("-- commands --");
        let place = last_command.unwrap_or(lines.len());
        lines.splice(
            place..place,
            header.into_iter().chain(added.iter().map(String::as_str)),
        );
        let body: String = lines.into_iter().flat_map(|line| [line, "\n"]).collect();
        [header.map_or("", |_| source::missing_heading(text)), &body].concat()
    }
}
