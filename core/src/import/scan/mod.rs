//! Finds the output of Slurm's commands in a paste, and passes over the prose around it.

mod assoc_mgr;
pub mod clocks;
mod commands;
mod dump;
pub mod files;
mod flattened;
mod json;
pub mod json_fields;
mod messages;
mod prompts;
mod quotes;
mod records;
mod rows;
mod sacct;
mod site_script;
mod swf;
mod tables;
mod tidy;
mod wrapped;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use self::prompts::typed;
pub use self::rows::job_state;
use super::evidence::{Evidence, Witness};
use crate::model::scenario::Standing;
use crate::syntax::catalog::Catalog;
use crate::syntax::conf::groups::{self, GroupLine};
use crate::syntax::conf::records::{included, without_comment};
use crate::syntax::limits;
use crate::syntax::source::{Line, header, is_blank, trim};
use crate::syntax::values::{is_any, items};
use crate::syntax::when::instant;

const PROGRAMS: [&str; 11] = [
    "sbatch", "srun", "salloc", "scancel", "scontrol", "sacctmgr", "squeue", "sinfo", "sprio",
    "sshare", "sacct",
];

/// In words.
const LONGEST_COMMAND: usize = 16;

pub const NO_RESERVATIONS: &str = "No reservations in the system";

const NOTHING_TO_SHOW: [&str; 3] = [
    NO_RESERVATIONS,
    "No jobs in the system",
    "No licenses configured in Slurm.",
];

pub struct Scanner<'a> {
    pub catalog: &'a Catalog,
    pub evidence: Evidence,
}

impl Scanner<'_> {
    /// Says whether anything in it was understood.
    pub fn paste(&mut self, lines: &[Line]) -> bool {
        if lists_too_many_jobs(lines) {
            self.evidence.excess = Some((limits::JOBS, "jobs"));
            return true;
        }
        let pieces = tidy::tidied(self.catalog, lines);
        let lines: Vec<Line> = (pieces.iter())
            .map(|(number, text)| Line {
                number: *number,
                text,
                derived: true,
            })
            .collect();
        let (messages, strays) = (
            self.evidence.messages.len(),
            self.evidence.passed_over.len(),
        );
        let (mut rest, mut understood) = (lines.as_slice(), false);
        let mut unapplied = Vec::new();
        while !rest.is_empty() && self.evidence.excess.is_none() {
            let text = trim(rest[0].text);
            let command = typed(text);
            if let Some(command) = command {
                self.evidence.asked_about = prompts::subject(command);
                self.evidence.open_submission = false;
                self.evidence.commands.insert(command.into());
            }
            let is_filler = is_filler(text) || is_fence(text);
            let taken = (!is_filler).then(|| self.block(rest)).flatten();
            understood |= taken.is_some();
            if command.is_none() && !is_filler && clocks::heading(text).is_none() {
                self.evidence.asked_about = None;
            }
            // Output that has lost its line breaks may be stuck to the command.
            let is_command = command.is_some_and(|command| {
                command.split(' ').count() < LONGEST_COMMAND || command.contains([';', '%'])
            });
            if taken.is_none() && is_command && command.is_some_and(prompts::changes_cluster) {
                unapplied.push((rest[0].number, text.into()));
            } else if taken.is_none() && !is_filler && !is_command {
                self.evidence
                    .passed_over
                    .push((rest[0].number, text.into()));
            }
            rest = &rest[taken.unwrap_or(1).clamp(1, rest.len())..];
            self.evidence.check_limits();
        }
        self.evidence.asked_about = None;
        understood |= quotes::gather(&mut self.evidence, messages, strays);
        // Only now, as a state that a command names is not one that Slurm reported.
        self.evidence.passed_over.extend(unapplied);
        understood
    }

    /// Reads what begins at the first line, and says how many lines that took.
    fn block(&mut self, lines: &[Line]) -> Option<usize> {
        let (line, evidence) = (lines[0], &mut self.evidence);
        let text = trim(line.text);
        let moment = text.strip_prefix("Configuration data as of ");
        let heads_table = || {
            lines[1..]
                .iter()
                .take(2)
                .any(|next| tables::is_header(trim(next.text)))
        };
        if let Some(moment) = moment
            .and_then(|moment| instant(moment).ok())
            .or(clocks::heading(text).filter(|_| heads_table()))
        {
            evidence.local_now = evidence.local_now.max(Some(moment));
            return Some(1);
        }
        evidence.none_reserved |= text == NO_RESERVATIONS;
        if NOTHING_TO_SHOW.contains(&text) {
            return Some(1);
        }
        quotes::read(evidence, line)
            .or_else(|| json::read(evidence, lines))
            .or_else(|| swf::read(evidence, line))
            .or_else(|| topologies(evidence, lines))
            .or_else(|| assoc_mgr::read(evidence, lines))
            .or_else(|| group(evidence, line))
            .or_else(|| records::read(self.catalog, evidence, lines))
            .or_else(|| dump::read(evidence, lines))
            .or_else(|| tables::read(evidence, lines))
            .or_else(|| self.script(lines))
            .or_else(|| self.command(lines))
            .or_else(|| self.setting(line))
            .or_else(|| self.configuration(lines))
            .or_else(|| self.about_daemons(lines))
            .or_else(|| self.release(text))
            .or_else(|| messages::log(&mut self.evidence, line))
            .or_else(|| messages::program(&mut self.evidence, lines))
            .or_else(|| typed(text).is_none().then(|| self.prose(line))?)
    }

    /// A later file of the same name replaces the earlier.
    fn add_file(&mut self, name: &str, lines: &[Line]) {
        // Left as it is, such a line would end the section.
        let safe = |text| {
            if header(text).is_some() {
                format!("# {text}")
            } else {
                String::from(text)
            }
        };
        let lines = lines
            .iter()
            .map(|line| (line.number, safe(line.text.trim_start_matches('\u{feff}'))));
        self.evidence.sections.insert(name.into(), lines.collect());
    }

    /// A line of `scontrol show config`, which has a space on both sides of its `=`.
    fn setting(&mut self, line: Line) -> Option<usize> {
        let (key, value) = without_comment(line.text)
            .split_once('=')
            .filter(|(key, _)| key.ends_with(is_blank))?;
        let (key, value) = (trim(key), trim(value));
        let scope = self.catalog.scope("slurm.conf");
        let pairs: Vec<(&str, &str)> = match key.to_ascii_uppercase().as_str() {
            "NODENAME" | "PARTITIONNAME" | "NODESET" | "DOWNNODES" => return None,
            "SLURM_VERSION" => {
                self.evidence.witness(Witness::Controller, value);
                return Some(1);
            }
            "JOBDEFAULTS" => items(value)
                .filter_map(|item| item.split_once('='))
                .collect(),
            "NEXT_JOB_ID" => [(key, value)].into(),
            _ => [(scope.named(key)?.name, value)].into(),
        };
        let settings = &mut self.evidence.settings;
        if settings.line == 0 {
            settings.line = line.number;
        }
        for (key, value) in pairs {
            if scope
                .named(key)
                .is_none_or(|entry| entry.standing != Standing::Irrelevant)
                // These say whose rows count, and what the output leaves out.
                || ["ClusterName", "PrivateData"].contains(&key)
            {
                // A number is printed with its unit, such as `sec` or `nodes/min`.
                let number = value.split_once(' ').map(|(number, _)| number);
                let number = number.filter(|number| number.parse::<u64>().is_ok());
                settings.set(key, number.unwrap_or(value));
            }
        }
        Some(1)
    }

    /// The rest of `scontrol show config`, which has no bearing on scheduling.
    fn about_daemons(&self, lines: &[Line]) -> Option<usize> {
        let text = trim(lines[0].text);
        let key = |text: &'_ str| {
            text.split_once(" =")
                .map(|(key, _)| String::from(trim(key)))
                .filter(|key| !key.contains(' '))
        };
        let is_fact = key(text).is_some_and(|key| {
            !key.contains(char::is_lowercase) || key.starts_with("SlurmctldHost[")
        });
        let of_plugin = lines[1..]
            .iter()
            .take_while(|line| key(line.text).is_some());
        match text {
            _ if self.evidence.settings.line == 0 => None,
            _ if text.ends_with(" Configuration:") => Some(1 + of_plugin.count()),
            _ => (is_fact || (text.starts_with("Slurmctld(") && text.ends_with(" is UP")))
                .then_some(1),
        }
    }

    /// A line out of a configuration file.
    fn configuration(&mut self, lines: &[Line]) -> Option<usize> {
        let section = self
            .home(lines[0].text)
            .filter(|_| included(lines[0].text).is_none())?;
        let length = continued(lines);
        for line in &lines[..length] {
            self.evidence
                .add_line(section, line.number, trim(line.text));
        }
        Some(length)
    }

    /// The file in which such a line belongs.
    fn home(&self, line: &str) -> Option<&'static str> {
        let text = trim(without_comment(line));
        if included(text).is_some() {
            return Some("slurm.conf");
        }
        let key = trim(text.split_once('=')?.0);
        let names_gres = text.split(is_blank).any(|word| {
            word.split_once('=')
                .is_some_and(|(key, _)| is_any(key, &["Name", "AutoDetect"]))
        });
        if names_gres && self.catalog.scope("gres.conf").named(key).is_some() {
            Some("gres.conf")
        } else if is_any(key, &["SwitchName", "BlockName", "BlockSizes"]) {
            Some("topology.conf")
        } else {
            self.catalog
                .scope("slurm.conf")
                .named(key)
                .map(|_| "slurm.conf")
        }
    }
}

/// A line of `getent group`, or the output of `id`.
fn group(evidence: &mut Evidence, line: Line) -> Option<usize> {
    GroupLine::read(line.text)?;
    evidence.add_line(groups::SECTION, line.number, trim(line.text));
    Some(1)
}

/// Items of `topology.yaml`, as `scontrol show topoconf` prints them too.
fn topologies(evidence: &mut Evidence, lines: &[Line]) -> Option<usize> {
    let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
    let begins = |line: &Line| trim(line.text).starts_with("- topology:");
    let margin = Some(indent(&lines[0])).filter(|_| begins(&lines[0]))?;
    let belongs = |line: &&Line| {
        begins(line) || indent(line) > margin || trim(without_comment(line.text)).is_empty()
    };
    let count = lines.iter().take_while(belongs).count();
    for line in &lines[..count] {
        evidence.add_line("topology.yaml", line.number, line.text);
    }
    Some(count)
}

/// Goes by the look of the rows of one table or trace, as reading them all would take seconds.
fn lists_too_many_jobs(lines: &[Line]) -> bool {
    let mut rows = 0;
    lines.iter().any(|line| {
        let text = line.text.trim_ascii_start();
        match text
            .bytes()
            .position(|byte| !byte.is_ascii_digit() && byte != b'_')
        {
            Some(0) => rows = 0,
            // A job's steps are no jobs.
            Some(end) if text.as_bytes()[end] != b'.' => rows += 1,
            _ => {}
        }
        rows > limits::JOBS
    })
}

/// A blank line, or the dots that stand for lines left out.
fn is_filler(text: &str) -> bool {
    let dots = text.trim_matches(['[', ']', '(', ')']);
    text.is_empty() || dots == "..." || dots == "…"
}

fn is_fence(text: &str) -> bool {
    text.starts_with("```") || text.starts_with("~~~")
}

/// How many lines backslashes join to the first, that one included.
fn continued(lines: &[Line]) -> usize {
    let joined = lines
        .iter()
        .take_while(|line| trim(without_comment(line.text)).ends_with('\\'));
    (joined.count() + 1).min(lines.len())
}
