//! The copy of a scenario that is shared. `docs/sharing.md` says what it holds.
//!
//! No list of secrets can be complete, so the copy is built from what the catalog says the engine
//! reads, and from what the author wrote for the reader. All else stays behind.

mod commands;
mod foreign;
mod groups;
mod layout;
mod lesson;
mod names;
mod options;
mod paste;
mod prose;
mod records;
mod script;
mod sections;
mod site_script;
#[cfg(test)]
mod tests;
mod topology;
mod vocabulary;

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use self::layout::{CopyLayout, Spacing};
use self::names::Pseudonyms;
pub use self::names::{Kind, are_pseudonyms};
pub use self::site_script::has_site_script;
use super::link::{Link, LinkError};
use crate::model::scenario::Scenario;
use crate::syntax::catalog::Catalog;
use crate::syntax::{self, limits};
use crate::view::{Address, Term};

/// Stands for a value that stays behind, where the line would mean something else without one.
pub const WITHHELD: &str = "withheld";

/// A kind of thing that stayed behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Omission {
    ScriptBodies,
    ScriptArguments,
    Settings,
    PathsAndAddresses,
    Comments,
    UnreadLines,
    UnusedFiles,
    PastedText,
    OtherGroups,
    SiteScript,
}

impl Omission {
    pub const fn words(self) -> &'static str {
        match self {
            Self::ScriptBodies => "what scripts do besides `sleep` and `exit`",
            Self::ScriptArguments => "scripts' arguments",
            Self::Settings => "settings and options that don't bear on the schedule",
            Self::PathsAndAddresses => "paths and mail addresses",
            Self::Comments => "comments in configuration files and scripts",
            Self::UnreadLines => "what could not be read",
            Self::UnusedFiles => "files that nothing uses",
            Self::PastedText => "the paste's own text",
            Self::SiteScript => {
                "the site's `job_submit.lua`, whose results stand at the ends of the commands"
            }
            Self::OtherGroups => "groups and members that the scenario doesn't name",
        }
    }
}

impl Link {
    /// What follows the `#`. It holds only what the engine reads, and what was written for the reader.
    pub fn to_fragment(&self) -> Result<String, LinkError> {
        limits::check_size(&self.scenario).or(Err(LinkError::TooLarge))?;
        Outgoing::of(self, false).fragment()
    }

    /// The same with the site's `job_submit.lua` in full, where the other has only its results.
    pub fn to_fragment_with_site_script(&self) -> Result<String, LinkError> {
        limits::check_size(&self.scenario).or(Err(LinkError::TooLarge))?;
        Outgoing::with_site_script(self, false).fragment()
    }
}

/// Exactly what leaves when a link is shared.
#[derive(Clone, Debug)]
pub struct Outgoing {
    link: Link,
    left_out: BTreeSet<Omission>,
}

impl Outgoing {
    /// With `rename`, the scenario and the pinned run get the same new names.
    pub fn of(link: &Link, rename: bool) -> Self {
        Self::through(Filter::new(rename), link)
    }

    /// The same with the site's `job_submit.lua`, and the files that it reads, in full.
    pub fn with_site_script(link: &Link, rename: bool) -> Self {
        let mut filter = Filter::new(rename);
        filter.keeps_site_script = true;
        Self::through(filter, link)
    }

    fn through(mut filter: Filter, link: &Link) -> Self {
        let texts = Vec::from_iter([&link.scenario].into_iter().chain(&link.pinned));
        let mut copies = filter.copies(&texts, Spacing::CommandsKeepTheirLines);
        let own = copies.remove(0);
        let step = link
            .step
            .as_ref()
            .map(|step| match step.parse::<Address>() {
                Ok(mut at) => {
                    at.line = own.line_for(at.line);
                    at.partition =
                        (at.partition).map(|name| filter.names.of(Kind::Partition, &name));
                    at.to_string()
                }
                Err(_) => step.clone(),
            });
        let job = link.job.as_ref().map(|job| match job.split_once(':') {
            Some(("node", name)) => format!("node:{}", filter.names.of(Kind::Host, name)),
            Some(("line", line)) => {
                (line.parse()).map_or(job.clone(), |line| format!("line:{}", own.line_for(line)))
            }
            _ => job.clone(),
        });
        let terms = link.filter.iter().filter_map(|term| Term::parse(term));
        let link = Link {
            filter: terms
                .map(|term| filter.names.term(&term).written())
                .collect(),
            step,
            job,
            view: link.view.clone(),
            projector: link.projector.clone(),
            pinned: copies.pop().map(|pinned| pinned.text),
            scenario: own.text,
        };
        let left_out = filter.left_out;
        Self { link, left_out }
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    pub fn left_out(&self) -> impl Iterator<Item = Omission> + '_ {
        self.left_out.iter().copied()
    }

    /// What follows the `#`.
    pub fn fragment(&self) -> Result<String, LinkError> {
        self.link.encode()
    }
}

/// The scenario as it is shared, with other names for its users, accounts, hosts, jobs, partitions,
/// QOS, reservations and licences. The schedule stays the same, and each command keeps its line.
pub fn rename(scenario: &str) -> String {
    Outgoing::of(&Link::new(scenario, None, None), true)
        .link
        .scenario
}

/// The same copy without gaps, for a scenario whose line numbers nobody has seen yet.
/// Under its own names it is not meant to leave, and keeps the site's script.
pub fn essentials(scenario: &str, rename: bool) -> String {
    let mut filter = Filter::new(rename);
    filter.keeps_site_script = !rename;
    filter.copies(&[scenario], Spacing::Close).remove(0).text
}

/// As [`essentials`] with other names, but for the nodes, partitions, QOS and licences that scripts name.
pub fn rename_people(scenario: &str) -> String {
    let mut filter = Filter::new(true);
    filter.names.keeps_cluster = true;
    filter.copies(&[scenario], Spacing::Close).remove(0).text
}

struct Filter {
    catalog: &'static Catalog,
    /// An empty scenario, to try an option in.
    blank: Scenario,
    names: Pseudonyms,
    keeps_site_script: bool,
    left_out: BTreeSet<Omission>,
}

impl Filter {
    fn new(rename: bool) -> Self {
        Self {
            catalog: Catalog::load(),
            blank: syntax::parse(""),
            names: Pseudonyms::new(rename),
            keeps_site_script: false,
            left_out: BTreeSet::new(),
        }
    }

    fn copies(&mut self, texts: &[impl AsRef<str>], spacing: Spacing) -> Vec<CopyLayout> {
        // Nothing is read of a text past the limit.
        let texts = texts.iter().map(AsRef::as_ref);
        let texts = texts.map(|text| limits::check_size(text).map_or("", |()| text));
        let sources: Vec<_> = texts.map(|text| self.condensed(text)).collect();
        let results = Vec::from_iter(
            sources
                .iter()
                .map(|source| site_script::results(&source.text)),
        );
        let round = |filter: &mut Self| {
            let copy = |(source, results): (&layout::CopySource, _)| {
                let mut lines = filter.lines(&source.text);
                filter.write_results(results, &mut lines);
                source.lay_out(lines, spacing)
            };
            sources.iter().zip(&results).map(copy).collect()
        };
        // The first round finds the names, whose replacements must sort as they do.
        let copies = round(self);
        if self.names.assign() {
            round(self)
        } else {
            copies
        }
    }

    fn omit(&mut self, what: Omission) {
        self.left_out.insert(what);
    }
}
