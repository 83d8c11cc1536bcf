//! Lines of `Key=value`, and the value of any setting or option.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::Kind;
use super::{Filter, Omission, WITHHELD};
use crate::model::command::CommandOption;
use crate::model::scenario::Standing;
use crate::model::span::Span;
use crate::syntax::catalog::{CatalogEntry, CatalogScope};
use crate::syntax::conf::records;
use crate::syntax::reader::{Pair, turns_off};
use crate::syntax::source::{Statement, file_name, is_blank, trim};
use crate::syntax::values::{is_any, items, outside_brackets};

/// They begin a line whose other keys are their own.
const HEADS: [&str; 6] = [
    "NodeName",
    "PartitionName",
    "NodeSet",
    "DownNodes",
    "FrontendName",
    "PowerAction",
];

pub fn written<'a>(statement: &'a Statement, span: Span) -> &'a str {
    &statement.text[span.start as usize..span.end as usize]
}

/// The line with these words. One that has them already keeps its spacing.
pub fn line_of(text: &str, words: &[String]) -> String {
    let line = words.join(" ");
    if text.split_whitespace().eq(line.split_whitespace()) {
        return text.trim_end_matches(is_blank).into();
    }
    let indent = text.len() - text.trim_start_matches(' ').len();
    format!("{}{line}", &text[..indent])
}

/// An unknown key says nothing if it is only a slip, which the reader may want to see.
pub fn is_slip(scope: &CatalogScope, key: &str) -> bool {
    scope.nearest(key).is_some()
}

impl Filter {
    pub(super) fn record(&mut self, section: &str, statement: &Statement) -> Option<String> {
        let (pairs, faults) = records::pairs(statement);
        if let Some(fault) = faults.first() {
            self.omit(Omission::UnreadLines);
            pairs.first().filter(|pair| pair.span < fault.span)?;
        }
        let catalog = self.catalog;
        let file = catalog.find(section)?;
        let is_head = |pair: &Pair| section == "slurm.conf" && is_any(&pair.key, &HEADS);
        let head = pairs.first().filter(|pair| is_head(pair));
        let rest = match head.and_then(|head| file.named(&head.key)) {
            Some(head) if head.standing == Standing::Irrelevant => {
                self.omit(Omission::Settings);
                return None;
            }
            Some(head) => catalog.find(head.name)?,
            None => file,
        };
        let is_job = is_any(&pairs.first()?.key, &["JobId"]);
        let mut kept = Vec::new();
        for (place, pair) in pairs.iter().enumerate() {
            let scope = if place == 0 { file } else { rest };
            let is_stray = is_any(&pair.key, &["Include"]) || (head.is_none() && is_head(pair));
            let value = match scope.named(&pair.key).filter(|_| !is_stray) {
                Some(entry) if entry.name == "Reason" && is_job => {
                    Some(self.names.job_reason(&pair.value))
                }
                Some(entry) => self.value(scope, entry, &pair.value),
                None => {
                    self.omit(Omission::UnreadLines);
                    (!is_stray && is_slip(scope, &pair.key)).then(|| WITHHELD.into())
                }
            };
            kept.extend(value.map(|value| {
                if value == pair.value {
                    return written(statement, pair.span).into();
                }
                let quote = if value.is_empty() || value.contains(is_blank) {
                    "\""
                } else {
                    ""
                };
                let (sign, value) = (String::from_iter(pair.sign), value.replace('#', "\\#"));
                format!("{}{sign}={quote}{value}{quote}", pair.key)
            }));
        }
        (!kept.is_empty()).then(|| line_of(&statement.text, &kept))
    }

    /// `None` if the setting goes altogether.
    pub(super) fn value(
        &mut self,
        scope: &CatalogScope,
        entry: &CatalogEntry,
        value: &str,
    ) -> Option<String> {
        let kept = match entry.standing {
            Standing::Irrelevant => None,
            // Of these the engine notes only that they are set.
            Standing::NotModelled if turns_off(value) => Some(file_name(value).into()),
            Standing::NotModelled => {
                let is_bare = value.len() <= 4 && value.bytes().all(|byte| byte.is_ascii_digit());
                let is_read = entry.name == CommandOption::Signal.name()
                    && is_any(value, &["KILL", "SIGKILL"]);
                Some(if is_bare || is_read { value } else { WITHHELD }.into())
            }
            Standing::Used | Standing::Unverified => {
                return Some(self.read_value(scope, entry, value));
            }
        };
        if kept.as_deref() != Some(value) {
            self.omit(Omission::Settings);
        }
        kept
    }

    fn read_value(&mut self, scope: &CatalogScope, entry: &CatalogEntry, value: &str) -> String {
        let catalog = self.catalog;
        let flags = match entry.name {
            "Flags" if scope.name == "gres.conf" => catalog.find("gres.conf Flags"),
            name if HEADS.contains(&name) => None,
            name => catalog.find(name),
        };
        if let Some(flags) = flags {
            return self.flags(flags, value);
        }
        let option = CommandOption::named(entry.name);
        let kept = match (scope.name, entry.name) {
            _ if option == Some(CommandOption::Wrap) => return self.body(value),
            ("gres.conf", "File" | "MultipleFiles") => devices(value),
            (_, "Reason") => self.names.node_reason(value),
            // Only that there is one counts.
            (_, "SuspendProgram" | "ResumeProgram" | "RebootProgram")
                if !value.is_empty() && !turns_off(value) =>
            {
                "/bin/true".into()
            }
            (_, "SuspendExcNodes") => {
                let list = |item: &str| {
                    let (nodes, kept) = item.split_at(item.find(':').unwrap_or(item.len()));
                    self.names.hostlist(Kind::Host, nodes) + kept
                };
                outside_brackets(value)
                    .map(list)
                    .collect::<Vec<_>>()
                    .join(",")
            }
            ("topology.conf", "Switches") => self.names.hostlist(Kind::Switch, value),
            ("sinfo", _) if option == Some(CommandOption::Nodes) => {
                self.names.hostlist(Kind::Host, value)
            }
            ("scontrol update job", "Name") => self.names.of(Kind::Job, value),
            ("scancel", _) if option == Some(CommandOption::Name) => {
                self.names.of(Kind::Job, value)
            }
            (_, name) => self.names.value(name, value),
        };
        if kept != value && !self.names.renames {
            self.omit(Omission::PathsAndAddresses);
        }
        kept
    }

    fn flags(&mut self, scope: &CatalogScope, list: &str) -> String {
        let mut kept: Vec<String> = Vec::new();
        for item in items(list) {
            let (key, value) = item.split_once('=').unwrap_or((item, ""));
            let value = match scope.named(key) {
                Some(_) if value.is_empty() => Some(String::new()),
                Some(entry) => self.value(scope, entry, value),
                None => {
                    self.omit(Omission::UnreadLines);
                    is_slip(scope, key).then(String::new)
                }
            };
            kept.extend(value.map(|value| {
                if value.is_empty() {
                    key.into()
                } else {
                    format!("{key}={value}")
                }
            }));
        }
        if items(list).eq(kept.iter().map(String::as_str)) {
            list.into()
        } else {
            kept.join(",")
        }
    }
}

/// Only the number and the order of device files count.
fn devices(list: &str) -> String {
    if outside_brackets(list).all(|path| trim(path).starts_with("/dev/")) {
        return list.into();
    }
    let paths = outside_brackets(list).map(|path| format!("/dev/{}", file_name(path)));
    paths.collect::<Vec<_>>().join(",")
}
