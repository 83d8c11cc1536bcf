//! The configuration files as Slurm reads them, which forgives far less than a scenario's reader.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::entry::{DESCRIBING, Entries, Entry};
use super::faults::{Faults, MOST_FAULTS, code};
use super::{names, values};
use crate::model::release::Release;
use crate::model::span::Span;
use crate::syntax::catalog::releases::{ReleaseTable, Support, ValueForm};
use crate::syntax::conf::records::{included, without_comment};
use crate::syntax::limits;
use crate::syntax::source::{self, Sections, Statement, is_blank};
use crate::syntax::values::is_any;
use crate::view::Grade;

/// What may begin a line of `topology.conf`, and what may follow it.
const TOPOLOGY_LINES: [(&str, &[&str]); 3] = [
    ("SwitchName", &["Nodes", "Switches", "LinkSpeed"]),
    ("BlockName", &["Nodes"]),
    ("BlockSizes", &[]),
];

/// The lines of one file and those that it includes, as far as they could be read.
#[derive(Default)]
pub struct ConfFile {
    pub lines: Vec<Entries>,
    /// Each `Include` whose file was not given.
    pub missing: Vec<(Span, String)>,
    /// Some of it is unknown, as a file is missing or a line can't be read.
    pub has_gaps: bool,
}

pub struct ConfReader<'a> {
    pub sections: &'a Sections<'a>,
    pub table: &'a ReleaseTable,
    pub release: Release,
    pub faults: &'a mut Faults,
}

impl<'a> ConfReader<'a> {
    /// A line that can't be read is a fault of this grade.
    pub fn read(&mut self, name: &'a str, grade: Grade) -> ConfFile {
        let mut reading = FileReading {
            main: name,
            grade,
            seen: BTreeSet::from([name]),
            file: ConfFile::default(),
        };
        self.section(name, 0, &mut reading);
        reading.file
    }

    fn section(&mut self, name: &str, depth: usize, reading: &mut FileReading<'a>) {
        let lines = self.sections.lines(name);
        for line in lines {
            let content = without_comment(line.text).trim_ascii();
            if !content.is_empty() && content.chars().all(is_blank) && !self.is_full() {
                self.stray(content, None, line.whole(), reading.grade);
            }
        }
        for statement in source::statements(lines, without_comment) {
            if self.is_full() || reading.file.lines.len() > limits::CONFIGURATION_LINES {
                reading.file.has_gaps = true;
                return;
            } else if let Some(path) = included(&statement.text) {
                self.include(&statement, path, depth + 1, reading);
            } else {
                let before = self.faults.0.len();
                let line = self.line(&statement, reading);
                // The rest of slurm.conf is worth checking beside a faulty setting.
                let is_spoilt = self.faults.0.len() > before && reading.main != "slurm.conf";
                reading.file.has_gaps |= line.is_none() || is_spoilt;
                reading.file.lines.extend(line);
            }
        }
    }

    fn is_full(&self) -> bool {
        self.faults.0.len() > MOST_FAULTS
    }

    fn include(
        &mut self,
        statement: &Statement,
        path: &str,
        depth: usize,
        reading: &mut FileReading<'a>,
    ) {
        let span = statement.first_line().whole();
        let malformed = if statement.text.starts_with(is_blank) {
            Some("`Include` is read only at the very start of a line.")
        } else if path.contains(is_blank) {
            Some("`Include` takes one file, and nothing after it.")
        } else if path.contains('*') && reading.main == "slurm.conf" {
            Some("`Include` takes no pattern with `*`.")
        } else {
            None
        };
        if let Some(message) = malformed {
            (self.faults.add(reading.grade, span, message))
                .fix("Give each file a line `Include FILE`, without indentation.");
        }
        match self.sections.file(path) {
            Some((name, _)) if depth <= limits::INCLUDE_DEPTH && reading.seen.insert(name) => {
                self.section(name, depth, reading);
            }
            Some(_) => {}
            None => {
                reading.file.has_gaps = true;
                let missing = malformed.is_none().then(|| (span, path.into()));
                reading.file.missing.extend(missing);
            }
        }
    }

    fn line(&mut self, statement: &Statement, reading: &FileReading) -> Option<Entries> {
        let last = without_comment(statement.last_line().text).trim_ascii_end();
        // To Slurm, a no-break space at the end is part of the value.
        let text = [
            &statement.text,
            &last[last.trim_end_matches(is_blank).len()..],
        ]
        .concat();
        let (mut line, mut rest) = (Entries::default(), text.trim_ascii_start());
        while !rest.is_empty() && !self.is_full() {
            let start = text.len() - rest.len();
            let Some((key, value, after)) = pair(rest) else {
                let word = rest.split_ascii_whitespace().next().unwrap_or(rest);
                let span = statement.span(start..start + word.len());
                self.stray(word, line.0.last(), span, reading.grade);
                break;
            };
            let entry = Entry {
                name: key.into(),
                value: value.into(),
                span: statement.span(start..text.len() - after.len()),
            };
            match self.known(entry, line.0.first(), line.0.last(), reading) {
                Some(entry) => line.0.push(entry),
                None if line.0.is_empty() => return None,
                None => {}
            }
            rest = after.trim_ascii_start();
        }
        (!line.0.is_empty()).then_some(line)
    }

    /// Reports a word that is no `Key=value`.
    fn stray(&mut self, word: &str, before: Option<&Entry>, span: Span, grade: Grade) {
        let mut message = format!("{} is not of the form `Key=value`.", code(word));
        let fix = if word.starts_with('\u{feff}') {
            message = "The file begins with a byte-order mark, which Slurm can't read.".into();
            "Save it as UTF-8 without one.".into()
        } else if word.contains(is_blank) {
            "Type a plain space in place of the character that can't be seen.".into()
        } else if word.ends_with('=') {
            message = format!("{} has no value.", code(word));
            "Give it one, or leave it out.".into()
        } else if word.starts_with([';', '/']) && before.is_none() {
            "Begin a comment with `#`.".into()
        } else if let Some(before) = before {
            format!(
                "A space ends the value of `{}`. Remove it, or put the whole value in double quotes.",
                before.name
            )
        } else {
            "Write `=` between a setting and its value, or begin a comment with `#`.".into()
        };
        self.faults.add(grade, span, message).fix(fix);
    }

    /// The entry under the manual's name, if Slurm takes its key at this place.
    fn known(
        &mut self,
        entry: Entry,
        head: Option<&Entry>,
        before: Option<&Entry>,
        reading: &FileReading,
    ) -> Option<Entry> {
        let (grade, head) = (reading.grade, head.map(|head| head.name.as_str()));
        let scope = match (reading.main, head) {
            ("topology.conf", _) => return self.of_topology(entry, head, grade),
            ("gres.conf", None) if is_any(&entry.name, &["NodeName"]) => "slurm.conf",
            ("gres.conf", None) if !is_any(&entry.name, &["Name", "AutoDetect"]) => {
                let message = format!(
                    "A line of gres.conf begins with `NodeName`, `Name` or `AutoDetect`, not {}.",
                    code(&entry.name)
                );
                self.faults.add(grade, entry.span, message);
                return None;
            }
            ("gres.conf", Some("AutoDetect")) => return self.second(entry, before?, grade, false),
            ("gres.conf", _) => "gres.conf",
            (_, None) => "slurm.conf",
            (_, Some(head)) if DESCRIBING.contains(&head) => head,
            (_, Some(_)) => return self.second(entry, before?, grade, true),
        };
        let row = names::key(self.table, self.release, scope, &entry, grade, self.faults)?;
        let entry = Entry {
            name: row.name.into(),
            ..entry
        };
        if row.support(self.release) == Support::Acts && !entry.is_withheld() {
            values::form(&entry, row.form, grade, self.faults);
        }
        Some(entry)
    }

    /// Reports what follows a setting that must be alone on its line.
    fn second(
        &mut self,
        entry: Entry,
        before: &Entry,
        grade: Grade,
        is_general: bool,
    ) -> Option<Entry> {
        let message = format!(
            "{} follows `{}`, which must be alone on its line.",
            entry.code(),
            before.name
        );
        let fix = match before.value.ends_with(',') {
            true => "Remove the space after the comma, or the indentation of the continued line.",
            false => "Give each setting a line of its own.",
        };
        self.faults.add(grade, entry.span, message).fix(fix);
        // It counts for the other checks, as it will once it has been moved.
        let row = self.table.find("slurm.conf", &entry.name);
        let name = row.filter(|_| is_general)?.name.into();
        Some(Entry { name, ..entry })
    }

    fn of_topology(&mut self, entry: Entry, head: Option<&str>, grade: Grade) -> Option<Entry> {
        let heads = TOPOLOGY_LINES.map(|(head, _)| head);
        let line = TOPOLOGY_LINES.iter().find(|line| Some(line.0) == head);
        let keys = line.map_or(&heads[..], |line| line.1);
        let Some(name) = keys.iter().find(|key| is_any(&entry.name, &[key])) else {
            let message = format!("topology.conf takes no {} here.", code(&entry.name));
            let fault = self.faults.add(grade, entry.span, message);
            fault.fix = (!keys.is_empty()).then(|| format!("Use {}.", values::one_of(keys)));
            return None;
        };
        let entry = Entry {
            name: String::from(*name),
            ..entry
        };
        if *name == "LinkSpeed" {
            values::form(&entry, ValueForm::Number(32), grade, self.faults);
        }
        Some(entry)
    }
}

struct FileReading<'a> {
    main: &'a str,
    grade: Grade,
    seen: BTreeSet<&'a str>,
    file: ConfFile,
}

/// The key and value that begin `text`, and what follows them. Only ASCII has blanks.
fn pair(text: &str) -> Option<(&str, &str, &str)> {
    let is_space = |c: char| c.is_ascii_whitespace();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.".contains(c));
    let (key, rest) = (&text[..text.len() - rest.len()], rest.trim_ascii_start());
    let rest = rest.strip_prefix(['+', '-', '*', '/']).unwrap_or(rest);
    let rest = rest.strip_prefix('=')?.trim_ascii_start();
    let quoted = (rest.strip_prefix('"'))
        .and_then(|inside| inside.split_once('"'))
        .filter(|(_, after)| after.is_empty() || after.starts_with(is_space));
    let (value, after) =
        quoted.unwrap_or_else(|| rest.split_at(rest.find(is_space).unwrap_or(rest.len())));
    (!key.is_empty() && !rest.is_empty()).then_some((key, value, after))
}
