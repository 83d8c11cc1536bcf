//! Finds the output of Slurm's commands in a paste, and passes over the prose around it.

mod assoc_mgr;
mod dump;
pub mod files;
mod json;
pub mod json_fields;
mod messages;
mod records;
mod rows;
mod swf;
mod tables;
mod tidy;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub use self::rows::job_state;
use super::evidence::{Evidence, Witness};
use super::message::Submission;
use crate::model::scenario::Standing;
use crate::syntax::catalog::{Catalog, abbreviates};
use crate::syntax::commands::{script, words};
use crate::syntax::conf::records::{included, without_comment};
use crate::syntax::limits;
use crate::syntax::source::{Line, Statement, header, is_blank, trim};
use crate::syntax::values::{is_any, items};
use crate::syntax::when::instant;

const PROGRAMS: [&str; 11] = [
    "sbatch", "srun", "salloc", "scancel", "scontrol", "sacctmgr", "squeue", "sinfo", "sprio",
    "sshare", "sacct",
];

const NO_RESERVATIONS: &str = "No reservations in the system";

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
        let texts = tidy::tidied(lines);
        let lines: Vec<Line> = lines
            .iter()
            .zip(&texts)
            .map(|(line, text)| Line {
                text: tidy::unquoted(text),
                ..*line
            })
            .collect();
        let (mut rest, mut understood) = (lines.as_slice(), false);
        while !rest.is_empty() && self.evidence.excess.is_none() {
            let taken = self.block(rest);
            understood |= taken.is_some();
            let text = trim(rest[0].text);
            if taken.is_none() && !text.is_empty() && !is_fence(text) && typed(text).is_none() {
                self.evidence
                    .passed_over
                    .push((rest[0].number, text.into()));
            }
            rest = &rest[taken.unwrap_or(1).clamp(1, rest.len())..];
            self.evidence.check_limits();
        }
        understood
    }

    /// Reads what begins at the first line, and says how many lines that took.
    fn block(&mut self, lines: &[Line]) -> Option<usize> {
        let (line, evidence) = (lines[0], &mut self.evidence);
        let text = trim(line.text);
        if let Some(moment) = text.strip_prefix("Configuration data as of ") {
            evidence.local_now = evidence.local_now.max(instant(moment).ok());
        }
        evidence.none_reserved |= text == NO_RESERVATIONS;
        if [
            NO_RESERVATIONS,
            "No jobs in the system",
            "No licenses configured in Slurm.",
        ]
        .contains(&text)
        {
            return Some(1);
        }
        json::read(evidence, lines)
            .or_else(|| swf::read(evidence, line))
            .or_else(|| assoc_mgr::read(evidence, lines))
            .or_else(|| records::read(evidence, lines))
            .or_else(|| dump::read(evidence, lines))
            .or_else(|| tables::read(evidence, lines))
            .or_else(|| self.script(lines))
            .or_else(|| self.command(lines))
            .or_else(|| self.setting(line))
            .or_else(|| self.configuration(lines))
            .or_else(|| self.release(text))
            .or_else(|| messages::log(&mut self.evidence, line))
            .or_else(|| messages::program(&mut self.evidence, line))
            .or_else(|| typed(text).is_none().then(|| self.prose(line))?)
    }

    fn script(&mut self, lines: &[Line]) -> Option<usize> {
        let first = trim(lines[0].text);
        if !first.starts_with("#!") && script::directive(first).is_none() {
            return None;
        }
        let ends = |line: &Line| {
            let text = trim(line.text);
            text.starts_with("#!")
                || is_fence(text)
                || messages::is_output(text)
                || typed(text).is_some()
                || records::begins(text).is_some()
                || tables::is_header(text)
        };
        let length = 1 + lines[1..].iter().take_while(|line| !ends(line)).count();
        // Mail and chat indent a script as a whole.
        let indent = &lines[0].text
            [..lines[0].text.len() - lines[0].text.trim_start_matches(is_blank).len()];
        let mut body: Vec<Line> = lines[..length]
            .iter()
            .map(|line| Line {
                text: line.text.strip_prefix(indent).unwrap_or(line.text),
                ..*line
            })
            .collect();
        if !first.starts_with("#!") {
            body.insert(
                0,
                Line {
                    text: "#!/bin/sh",
                    ..lines[0]
                },
            );
        }
        self.add_script(&format!("job{}.sh", self.evidence.scripts.len() + 1), &body);
        Some(length)
    }

    fn add_script(&mut self, name: &str, lines: &[Line]) {
        self.evidence
            .scripts
            .push((lines.first().map_or(0, |line| line.number), name.into()));
        self.add_file(name, lines);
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

    /// An `sbatch` or `sacctmgr` line as typed, or a line of a script for `sacctmgr`.
    fn command(&mut self, lines: &[Line]) -> Option<usize> {
        let text = trim(lines[0].text);
        let command = typed(text).unwrap_or(text);
        if command.starts_with('#')
            || !(messages::SUBMITTERS.contains(&command.split(is_blank).next()?)
                || command.contains('=')
                || command.starts_with("sacctmgr "))
        {
            return None;
        }
        let length = continued(lines);
        let later = lines[1..length].iter().map(|line| line.text);
        let joined: Vec<&str> = [command]
            .into_iter()
            .chain(later)
            .map(|text| trim(text).trim_end_matches('\\'))
            .collect();
        let joined = joined.join(" ");
        let words = words::split(
            &Statement::single(Line {
                text: &joined,
                ..lines[0]
            }),
            0,
            words::Dialect::Shell,
        )
        .ok()?;
        let written = |words: &[words::Word]| {
            words
                .iter()
                .map(|word| words::quote(&word.text))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let first = &words.first()?.text;
        if let Some(program) = messages::SUBMITTERS.into_iter().find(|name| name == first) {
            let arguments = &words[1..];
            let options =
                crate::syntax::commands::getopt::options(self.catalog.scope("sbatch"), arguments);
            let count = options.map_or(arguments.len(), |(_, rest)| arguments.len() - rest.len());
            (count > 0 || text != command).then(|| {
                self.evidence.submissions.push(Submission {
                    line: lines[0].number,
                    program,
                    options: written(&arguments[..count]),
                    operands: arguments[count..]
                        .iter()
                        .map(|word| word.text.clone())
                        .collect(),
                    user: prompt_user(&text[..text.len() - command.len()]).map(String::from),
                    job: None,
                })
            })?;
            return Some(length);
        }
        let start = words
            .iter()
            .position(|word| word.text != "sacctmgr" && !word.text.starts_with('-'))?;
        let [verb, entity, ..] = &words[start..] else {
            return None;
        };
        let changes = is_any(&verb.text, &["add", "create", "modify", "update"]);
        let known = ["accounts", "users", "qos", "cluster"]
            .iter()
            .any(|name| abbreviates(&entity.text, name, 3));
        (changes && known).then(|| {
            self.evidence
                .account_commands
                .push((lines[0].number, written(&words[start..])))
        })?;
        Some(length)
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
                settings.set(key, value.trim_end_matches(" sec").trim_end_matches(" min"));
            }
        }
        Some(1)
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

fn is_fence(text: &str) -> bool {
    text.starts_with("```") || text.starts_with("~~~")
}

/// Who is at a prompt such as `[alice@head ~]$ `.
fn prompt_user(prompt: &str) -> Option<&str> {
    let name = prompt.split(['@', '$']).next()?.rsplit(['[', ' ']).next()?;
    let plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let is_shown = prompt.contains('@') || trim(prompt).strip_suffix('$') == Some(name);
    (is_shown && !name.is_empty() && name.chars().all(plain) && !name.starts_with("bash-"))
        .then_some(name)
}

/// The Slurm command after a shell's prompt.
fn typed(line: &str) -> Option<&str> {
    let command = trim(line[line.find(['$', '#', '%', '❯'])?..].split_once(' ')?.1);
    let command = command.strip_prefix("sudo ").unwrap_or(command);
    let program = command.split(is_blank).next()?;
    // In a script, `# sbatch job.sh` is a comment.
    (PROGRAMS.contains(&program) && !line.starts_with("# sbatch")).then_some(command)
}

/// How many lines backslashes join to the first, that one included.
fn continued(lines: &[Line]) -> usize {
    let joined = lines
        .iter()
        .take_while(|line| trim(without_comment(line.text)).ends_with('\\'));
    (joined.count() + 1).min(lines.len())
}
