//! Turns the evidence into the sections of a scenario, and lists what had to be made up.

mod access;
mod accounts;
mod assumptions;
mod gaps;
mod history;
mod holdings;
mod jobs;
mod node_states;
mod nodes;
mod partitions;
mod release;
mod request;
mod reservations;
mod settings;
mod submissions;
mod unmodelled;
mod usage;
mod waiting;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

pub use self::submissions::paired;
use super::evidence::{Evidence, Sourced};
use super::gather::{GATHER_COMMAND, HISTORY_COMMAND};
use crate::model::assumption::{Assumption, Fact};
use crate::model::config::Config;
use crate::model::span::Span;
use crate::syntax::catalog::Catalog;
use crate::syntax::conf::records::{pairs, without_comment};
use crate::syntax::limits;
use crate::syntax::source::{Line, Sections, is_blank, statements};
use crate::syntax::values::brief;

pub struct Writer<'a> {
    catalog: &'a Catalog,
    /// The sections that the scenario has besides.
    written: &'a Sections<'a>,
    pub sections: BTreeMap<String, Vec<Sourced>>,
    /// Where the paste begins, for lines that come from no one part of it.
    pub first_line: u32,
    assumptions: Vec<Assumption>,
    /// Only a history suggests what the nodes are.
    is_machine_made_up: bool,
}

impl<'a> Writer<'a> {
    pub fn write(
        catalog: &'a Catalog,
        evidence: &mut Evidence,
        written: &'a Sections<'a>,
        first_line: u32,
    ) -> Result<Self, String> {
        let configured = !evidence
            .sections
            .keys()
            .all(|name| evidence.scripts.iter().any(|(_, script)| script == name));
        let sections = core::mem::take(&mut evidence.sections);
        let mut writer = Self {
            catalog,
            written,
            sections,
            first_line,
            assumptions: Vec::new(),
            is_machine_made_up: false,
        };
        within_limits(evidence)?;
        let is_history = evidence.is_history();
        if is_history {
            evidence.jobs.retain(|_| false);
            evidence.trace.settle();
        }
        writer.playground(evidence);
        writer.left_out(evidence);
        let given = writer.config();
        writer.fill_gaps(evidence, &given);
        within_limits(evidence)?;
        if given.nodes.is_empty() && evidence.nodes.is_empty() && !configured {
            return Err(lacking(evidence));
        }
        writer.settings(evidence, &given);
        writer.nodes(evidence, &given);
        writer.partitions(evidence, &given);
        writer.gres_types(evidence);
        let config = writer.config();
        if is_history {
            history::rewind(evidence, &config);
        }
        let now = jobs::now(evidence);
        writer.clock(evidence, now);
        writer.access(&config);
        writer.accounts(evidence, &config);
        writer.node_states(evidence, &config);
        writer.reservations(evidence, &config, now);
        writer.licences_elsewhere(evidence, &config);
        if !is_history {
            writer.jobs(evidence, &config, now);
        }
        writer.unmodelled(evidence);
        writer.history(evidence, &config);
        writer.submissions(evidence);
        writer.write_assumptions(&config);
        within_limits(evidence).map(|()| writer)
    }

    pub fn add(&mut self, section: &str, line: u32, text: impl Into<String>) {
        self.sections
            .entry(section.into())
            .or_default()
            .push((line.max(self.first_line), text.into()));
    }

    /// Adds the sections to `target` under the numbers of the lines that they came from.
    pub fn merge_into<'t>(&'t self, target: &mut Sections<'t>) {
        for (name, lines) in &self.sections {
            target.prepend(
                name,
                lines.iter().map(|(number, text)| Line {
                    number: *number,
                    text,
                    derived: true,
                }),
            );
        }
    }

    /// The cluster as the sections so far describe it.
    fn config(&self) -> Rc<Config> {
        let mut sections = self.written.clone();
        self.merge_into(&mut sections);
        crate::syntax::parse_config(&sections).into()
    }

    /// The keys and values of the lines so far that have one of these words, in any letter case.
    fn pairs_mentioning(&self, words: &[&str]) -> Vec<(String, String)> {
        let words: Vec<String> = words.iter().map(|word| word.to_ascii_lowercase()).collect();
        let mentions = |(_, text): &&Sourced| {
            let text = text.to_ascii_lowercase();
            words.iter().any(|word| text.contains(word))
        };
        let lines: Vec<Line> = (self.sections.values().flatten().filter(mentions))
            .map(|(number, text)| Line {
                number: *number,
                text,
                derived: true,
            })
            .collect();
        let found = statements(&lines, without_comment).flat_map(|statement| pairs(&statement).0);
        found.map(|pair| (pair.key, pair.value)).collect()
    }

    fn left_out(&mut self, evidence: &Evidence) {
        let files = [
            (
                &evidence.unused,
                "Files that nothing includes play no part",
                None,
            ),
            (
                &evidence.unread,
                "Files that are not understood, such as tables without a header, play no part",
                Some(GATHER_COMMAND),
            ),
            (
                &evidence.repeated,
                "Of several files with one name, the last counts",
                None,
            ),
        ];
        for (names, text, command) in files.into_iter().filter(|(names, ..)| !names.is_empty()) {
            self.assume(
                Fact::Unread,
                &format!("{text}: {}.", brief(&names.join(", "))),
                command,
            );
        }
        if evidence.garbled {
            self.assume(
                Fact::Unread,
                "JSON that is cut short, or a table that has lost its columns, plays no part.",
                Some(GATHER_COMMAND),
            );
        }
    }
}

fn within_limits(evidence: &Evidence) -> Result<(), String> {
    evidence.excess.map_or(Ok(()), |(limit, what)| {
        Err(limits::exceeded(Span::default(), limit, what).message)
    })
}

/// Why evidence without any node makes no scenario, and what to do about it.
fn lacking(evidence: &Evidence) -> String {
    if let Some((line, time)) = &evidence.trace.odd_time {
        return format!(
            "Line {line} has the time `{time}`, and only the form 2024-03-04T09:00:00 is read. Run this in its place: {HISTORY_COMMAND}"
        );
    }
    if evidence.trace.skipped > 0 || evidence.trace.dated {
        return format!(
            "No job here has both its size and its run time. Run this in its place: {HISTORY_COMMAND}"
        );
    }
    let found = evidence.contents();
    if found.is_empty() {
        format!(
            "Nothing here describes a cluster in a form that is understood. A table needs its header, and JSON must be whole. Run this on the cluster and paste its output: {GATHER_COMMAND}\nFor past jobs, run: {HISTORY_COMMAND}"
        )
    } else {
        format!(
            "This has {}, but no nodes. Add slurm.conf, or run this on the cluster and paste its output: {GATHER_COMMAND}",
            found.join(" and ")
        )
    }
}

/// A name as one word that means nothing to a shell or a configuration file.
fn word(name: &str) -> String {
    name.replace(|c: char| is_blank(c) || "#'\"\\=$".contains(c), "_")
}

/// `Key=value` for a line of configuration or state.
fn setting(key: &str, value: &str) -> String {
    let value = value.replace(['"', '\\'], "").replace('#', "\\#");
    if value.contains(|c: char| is_blank(c) || !c.is_ascii()) {
        format!(" {key}=\"{value}\"")
    } else {
        format!(" {key}={value}")
    }
}
