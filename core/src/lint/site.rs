//! What the checks look at: the files as Slurm reads them, and the cluster that they describe.

use alloc::string::String;
use alloc::vec::Vec;

use super::conf::{ConfFile, ConfReader};
use super::entry::{DESCRIBING, Entries};
use super::faults::Faults;
use crate::import::KEPT;
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::model::span::Span;
use crate::syntax::assumption;
use crate::syntax::catalog::releases::ReleaseTable;
use crate::syntax::source::{self, Line, Sections};
use crate::view::Grade;

pub struct Site<'a> {
    pub config: &'a Config,
    pub table: &'a ReleaseTable,
    pub sections: &'a Sections<'a>,
    pub general: Entries,
    /// The lines that describe something by name, as they are written.
    pub described: Vec<Entries>,
    /// Each `Include` whose file was not given.
    pub missing: Vec<(Span, String)>,
    /// What `slurm.conf` doesn't say here, it doesn't say at all.
    pub is_whole: bool,
    pub has_database: bool,
}

impl<'a> Site<'a> {
    pub fn read(
        sections: &'a Sections<'a>,
        config: &'a Config,
        table: &'a ReleaseTable,
        faults: &mut Faults,
    ) -> Self {
        let mut site = Self {
            config,
            table,
            sections,
            general: Entries::default(),
            described: Vec::new(),
            missing: Vec::new(),
            is_whole: false,
            has_database: false,
        };
        let file = site.file("slurm.conf", Grade::WontStart, faults);
        for line in file.lines {
            match DESCRIBING.contains(&line.head().name.as_str()) {
                true => site.described.push(line),
                false => site.general.0.extend(line.0),
            }
        }
        let assumed = sections.lines("playground").iter();
        let mut assumed = assumed.filter_map(|line| assumption::read(line.text));
        // A paste adds settings and nodes that no section shows.
        let is_new = |line: &Line| {
            let text = source::trim(line.text);
            !text.is_empty() && !text.starts_with(KEPT.trim_end())
        };
        site.is_whole = !file.has_gaps
            && !assumed.any(|one| matches!(one.fact, Fact::Settings | Fact::Anything))
            && !sections.lines("paste").iter().any(is_new);
        site.missing = file.missing;
        let mut commands = ["state", "commands"]
            .into_iter()
            .flat_map(|name| sections.lines(name));
        site.has_database = site.general.mentions("AccountingStorageType", "slurmdbd")
            || site.general.mentions("DefaultStorageType", "slurmdbd")
            || commands.any(|line| line.text.contains("sacctmgr"));
        site
    }

    pub fn file(&self, name: &'a str, grade: Grade, faults: &mut Faults) -> ConfFile {
        let mut reader = ConfReader {
            sections: self.sections,
            table: self.table,
            release: self.config.release,
            faults,
        };
        reader.read(name, grade)
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.sections.names().any(|known| known == name)
    }

    /// Where what is missing is reported.
    pub fn top(&self) -> Span {
        let first = self.sections.lines("slurm.conf").first();
        Span {
            line: first.map_or(0, |line| line.number),
            ..Span::default()
        }
    }

    pub fn lines(&self, kind: &str) -> impl Iterator<Item = &Entries> {
        (self.described.iter()).filter(move |line| line.head().name == kind)
    }

    /// The lines of one kind, each with what the `DEFAULT` lines above it give it.
    pub fn with_defaults(&self, kind: &str) -> impl Iterator<Item = Entries> {
        let mut defaults = Entries::default();
        self.lines(kind).filter_map(move |line| {
            let (head, own) = line.0.split_at(1);
            if !line.head().value.eq_ignore_ascii_case("DEFAULT") {
                return Some(Entries([head, &defaults.0, own].concat()));
            }
            for entry in own {
                defaults.0.retain(|old| old.name != entry.name);
                defaults.0.push(entry.clone());
            }
            None
        })
    }
}
