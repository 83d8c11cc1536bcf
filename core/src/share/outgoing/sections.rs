//! Goes through the sections that the engine reads, and the files that they lead to.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::names::Kind;
use super::{Filter, Omission};
use crate::judge::lesson;
use crate::model::assumption::{Assumption, Extent, ExtentKind, Fact};
use crate::syntax::assumption;
use crate::syntax::commands::words;
use crate::syntax::conf::{groups, records};
use crate::syntax::source::{self, KNOWN_SECTIONS, Line, Sections, Statement, file_name, trim};

/// What a section is read as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SectionRole {
    /// The settings of the section with this name, or of a file that it includes.
    Settings(&'static str),
    Script,
}

/// The sections that lines have named so far.
pub struct Files<'a> {
    sections: &'a Sections<'a>,
    /// The name that each has in the copy.
    reached: BTreeMap<&'a str, String>,
    /// How many of them have each file name.
    namesakes: BTreeMap<String, usize>,
    unread: Vec<(&'a str, SectionRole)>,
}

impl Files<'_> {
    /// For a line whose files are not among the sections.
    pub fn without_any<T>(rewrite: impl FnOnce(&mut Files) -> T) -> T {
        rewrite(&mut Files {
            sections: &Sections::default(),
            reached: BTreeMap::new(),
            namesakes: BTreeMap::new(),
            unread: Vec::new(),
        })
    }
}

/// What is kept of each line.
pub struct Kept(Vec<Option<String>>);

impl Kept {
    pub fn put(&mut self, line: Line, text: Option<String>) {
        self.0[line.number as usize - 1] = text;
    }
}

/// A statement as one line, so that its words' spans count in its text.
pub fn joined<'a>(statement: &'a Statement) -> Statement<'a> {
    Statement::single(Line {
        text: &statement.text,
        ..statement.first_line()
    })
}

impl Filter {
    pub(super) fn lines(&mut self, text: &str) -> Vec<Option<String>> {
        let mut kept = self.scenario(text);
        self.lesson(text, &mut kept);
        kept.0
    }

    pub(super) fn scenario_lines(&mut self, text: &str) -> Vec<Option<String>> {
        self.scenario(text).0
    }

    fn scenario(&mut self, text: &str) -> Kept {
        let sections = Sections::of(text);
        let mut kept = Kept(vec![None; source::lines(text).count()]);
        let known = KNOWN_SECTIONS.into_iter();
        let mut files = Files {
            sections: &sections,
            reached: known.clone().map(|name| (name, name.into())).collect(),
            namesakes: BTreeMap::new(),
            unread: known
                .map(|name| (name, SectionRole::Settings(name)))
                .collect(),
        };
        self.names.is_lesson |= sections.names().any(lesson::is_its_section);
        for &line in sections.lines("") {
            kept.put(line, Some(self.names.prose(line.text)));
        }
        while let Some((name, role)) = files.unread.pop() {
            let lines = sections.lines(name);
            for &line in lines.iter().filter(|line| trim(line.text).is_empty()) {
                kept.put(line, Some(String::new()));
            }
            match role {
                SectionRole::Settings("paste") => self.paste(lines, &mut kept),
                SectionRole::Settings("topology.yaml") => self.topologies(lines, &mut kept),
                SectionRole::Script => self.script(lines, &mut files, &mut kept),
                SectionRole::Settings(name @ ("commands" | "state")) => {
                    self.commands(name, lines, &mut files, &mut kept)
                }
                SectionRole::Settings(scope) => self.settings(scope, lines, &mut files, &mut kept),
            }
        }
        if let Some((name, lines)) = sections
            .file(groups::SECTION)
            .filter(|(name, _)| !files.reached.contains_key(name))
        {
            files.reached.insert(name, name.into());
            self.groups(lines, &mut kept);
        }
        let of_site = self.site_script(&sections, &mut kept);
        for line in source::lines(text) {
            match source::header(line.text).map(|name| (name, files.reached.get(name))) {
                Some((name, None)) if of_site.contains(&name) => kept.put(
                    line,
                    self.keeps_site_script.then(|| format!("-- {name} --")),
                ),
                Some((_, Some(name))) => kept.put(line, Some(format!("-- {name} --"))),
                Some((name, None)) if !lesson::is_its_section(name) => {
                    self.omit(Omission::UnusedFiles)
                }
                _ => {}
            }
        }
        kept
    }

    /// What the copy calls the file at `path`. A script's name is also its jobs' name.
    pub(super) fn file(&mut self, path: &str, role: SectionRole, files: &mut Files) -> String {
        let name = file_name(path);
        if name != path {
            self.omit(Omission::PathsAndAddresses);
        }
        let found = files.sections.file(path).map(|(section, _)| section);
        if let Some(known) = found.and_then(|section| files.reached.get(section)) {
            return known.clone();
        }
        let kind = if role == SectionRole::Script {
            Kind::Job
        } else {
            Kind::File
        };
        let name = self.names.of(kind, name);
        let Some(section) = found else {
            return name;
        };
        let namesakes = files.namesakes.entry(name.clone()).or_default();
        *namesakes += 1;
        let name = if *namesakes > 1 {
            format!("{namesakes}/{name}")
        } else {
            name
        };
        files.reached.insert(section, name.clone());
        files.unread.push((section, role));
        name
    }

    fn settings(
        &mut self,
        scope: &'static str,
        lines: &[Line],
        files: &mut Files,
        kept: &mut Kept,
    ) {
        for &line in lines {
            match assumption::read(line.text).filter(|_| scope == "playground") {
                Some(assumed) => kept.put(line, Some(self.assumption(assumed))),
                None if records::without_comment(line.text) != line.text => {
                    self.omit(Omission::Comments)
                }
                None => {}
            }
        }
        for statement in source::statements(lines, records::without_comment) {
            let text = match records::included(&statement.text) {
                Some(path) => Some(format!(
                    "Include {}",
                    self.file(path, SectionRole::Settings(scope), files)
                )),
                None => self.record(scope, &joined(&statement)),
            };
            kept.put(statement.first_line(), text);
        }
    }

    fn commands(
        &mut self,
        section: &'static str,
        lines: &[Line],
        files: &mut Files,
        kept: &mut Kept,
    ) {
        for &line in lines.iter().filter(|line| trim(line.text).starts_with('#')) {
            if section == "commands" {
                kept.put(line, self.comment(line));
            } else {
                self.omit(Omission::Comments);
            }
        }
        for statement in source::statements(lines, words::without_comment) {
            let first_word = trim(&statement.text).split(source::is_blank).next();
            let text = if section == "state" && first_word.is_some_and(|word| word.contains('=')) {
                self.record(section, &joined(&statement))
            } else {
                self.command(&joined(&statement), section == "commands", files)
            };
            kept.put(statement.first_line(), text);
        }
    }

    /// A submission that was commented out is not written for the reader, and is treated as any other.
    fn comment(&mut self, line: Line) -> Option<String> {
        let text = trim(line.text).trim_start_matches('#');
        let mut words = text
            .split_whitespace()
            .skip_while(|word| word.ends_with('$'));
        let is_argument = |word: &str| word.starts_with('-') || word.contains(['/', '.']);
        if !matches!(words.next(), Some("sbatch" | "srun" | "salloc"))
            || !words.next().is_some_and(is_argument)
        {
            return Some(self.names.prose(line.text));
        }
        let statement = Statement::single(Line { text, ..line });
        let command = Files::without_any(|files| self.command(&statement, true, files))?;
        Some(format!("#{command}"))
    }

    /// Its text has the names that it mentions, and what was passed over, in quotes.
    fn assumption(&mut self, mut assumed: Assumption) -> String {
        let quotes_unread = matches!(
            assumed.fact,
            Fact::Unread | Fact::Anything | Fact::JobOptions | Fact::NodeState | Fact::Reservations
        );
        if self.names.renames || quotes_unread {
            let outside: Vec<&str> = assumed.text.split('"').step_by(2).collect();
            assumed.text = outside.join("\"…\"");
        }
        let kind = match assumed.fact.about() {
            ExtentKind::Nodes => Some(Kind::Host),
            ExtentKind::Partitions => Some(Kind::Partition),
            _ => None,
        };
        if let (Some(kind), Extent::Only(names) | Extent::Except(names)) =
            (kind, &mut assumed.extent)
        {
            *names = names.iter().map(|name| self.names.of(kind, name)).collect();
        }
        assumption::write(&assumed)
    }
}
