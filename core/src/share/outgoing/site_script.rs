//! The site's `job_submit.lua`, which leaves only by choice. Otherwise its results leave in its place.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::sections::Kept;
use super::{Filter, Omission};
use crate::import;
use crate::model::command::Action;
use crate::model::site_script::{MAIN_FILE, ScriptRun, option_of};
use crate::model::trace::Trace;
use crate::playback::{Player, Tick};
use crate::syntax::conf::site_script::{RESULTS, file_names, split_results, write_results};
use crate::syntax::source::{Line, Sections};

/// The script's calls, by the line of the command that made them.
pub type Results = BTreeMap<u32, Vec<ScriptRun>>;

pub fn has_site_script(text: &str) -> bool {
    text.contains(MAIN_FILE) && !Sections::of(text).lines(MAIN_FILE).is_empty()
}

/// Plays the scenario, if it has a script or results of one.
pub fn results(text: &str) -> Results {
    let mut results = Results::new();
    if !text.contains(RESULTS) && !has_site_script(text) {
        return results;
    }
    let mut player = Player::new(Rc::new(import::read(text)));
    let calls = Action::reaches_site_script;
    let count = player
        .scenario
        .commands
        .iter()
        .rposition(|command| calls(&command.action));
    while count.is_some_and(|last| player.begun <= last) {
        let tick = player.tick(&mut Trace::off());
        player.simulation.finish_pass();
        if let (Some(Tick::Applied(_)), Some(command)) = (
            tick,
            player.command().filter(|command| calls(&command.action)),
        ) {
            let runs = player.controller().site_script.runs.iter();
            results
                .entry(command.span.line)
                .or_default()
                .extend(runs.map(|run| ScriptRun::clone(run)));
        }
    }
    results.retain(|_, runs| !runs.is_empty());
    results
}

impl Filter {
    /// Gives the names of the script's sections.
    pub(super) fn site_script<'a>(
        &mut self,
        sections: &Sections<'a>,
        kept: &mut Kept,
    ) -> Vec<&'a str> {
        if sections.lines(MAIN_FILE).is_empty() {
            return Vec::new();
        }
        let names = file_names(sections);
        if !self.keeps_site_script {
            self.omit(Omission::SiteScript);
            return names;
        }
        for &line in names.iter().flat_map(|name| sections.lines(name)) {
            kept.put(line, Some(self.script_line(line)));
        }
        names
    }

    /// Only texts and comments can hold a name. A variable may happen to share one.
    fn script_line(&self, line: Line) -> String {
        let (code, comment) = line
            .text
            .split_at(line.text.find("--").unwrap_or(line.text.len()));
        let parts = code.split_inclusive(['"', '\'']).enumerate();
        let renamed = |(index, part): (usize, &str)| match index % 2 {
            0 => part.into(),
            _ => self.names.every_name_in(part),
        };
        parts
            .map(renamed)
            .chain([self.names.every_name_in(comment)])
            .collect()
    }

    /// A script that goes along may still decide otherwise, for what the copy leaves out or renames.
    /// From its first such call on, the results are written too.
    pub(super) fn write_results(&mut self, expected: &Results, lines: &mut [Option<String>]) {
        for line in lines.iter_mut().flatten().filter(|_| !expected.is_empty()) {
            line.truncate(split_results(line).0.len());
        }
        let comments: Vec<(u32, String)> = (expected.iter())
            .map(|(line, runs)| (*line, self.comment_for(runs)))
            .collect();
        let copy = || {
            lines
                .iter()
                .flat_map(|line| [line.as_deref().unwrap_or_default(), "\n"])
                .collect::<String>()
        };
        let own = match self.keeps_site_script && !expected.is_empty() {
            true => results(&copy()),
            false => Default::default(),
        };
        let is_same = |(line, comment): &(u32, String)| match own.get(line) {
            Some(runs) => write_results(runs) == *comment,
            None => expected[line].iter().all(ScriptRun::does_nothing),
        };
        for written in comments.iter().skip_while(|written| is_same(written)) {
            let is_needless = own.is_empty() && is_same(written);
            if let Some(Some(line)) = lines
                .get_mut(written.0 as usize - 1)
                .filter(|_| !is_needless)
            {
                line.push_str(&written.1);
            }
        }
    }

    fn comment_for(&mut self, runs: &[ScriptRun]) -> String {
        let mut runs = Vec::from(runs);
        for change in runs.iter_mut().flat_map(|run| &mut run.changes) {
            if let (Some(option), Some(text)) = (option_of(&change.field), change.new.as_str()) {
                change.new = self.names.value(option.name(), text).into();
            }
        }
        write_results(&runs)
    }
}
