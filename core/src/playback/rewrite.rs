//! A scenario's text with some lines replaced, and perhaps its future cut off.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use super::{BeatKind, History, Script};
use crate::model::command::Action;
use crate::model::scenario::Scenario;
use crate::syntax::source;

#[derive(Clone, Debug, Default)]
pub struct Rewrite {
    /// The lines that stand in for a line.
    pub replaced: BTreeMap<u32, Vec<String>>,
    /// The commands from this line on are left out.
    pub cut: Option<u32>,
}

impl Rewrite {
    /// Spells each `run` of the first `beats` out as `advance` lines and passes, and cuts off the
    /// commands that follow them.
    pub fn expanding(history: &History, beats: usize) -> Self {
        let (scenario, played) = (history.scenario(), &history.beats()[..beats]);
        let mut rewrite = Self::default();
        let mut now = scenario.start.now;
        for beats in played.chunk_by(|a, b| a.command == b.command) {
            let command = history.command_of(&beats[0]);
            let mut script = Script::starting_at(now);
            for beat in beats {
                now = beat.now;
                match beat.kind {
                    BeatKind::Pass(call) => script.pass(call, now),
                    _ => script.advance_to(now),
                }
            }
            if matches!(command.action, Action::Run(_)) {
                rewrite.replaced.insert(command.span.line, script.lines);
            }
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
            match self.replaced.get(&number) {
                _ if in_commands
                    && header.is_none()
                    && self.cut.is_some_and(|cut| number >= cut) => {}
                Some(others) => lines.extend(others.iter().map(String::as_str)),
                None => lines.push(line),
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
        lines.into_iter().flat_map(|line| [line, "\n"]).collect()
    }
}
