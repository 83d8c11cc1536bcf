//! Completion and hover help, from the table of settings.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use crate::model::scenario::Standing;
use crate::syntax::catalog::{Argument, Catalog, Entry, Scope};
use crate::syntax::commands::script;
use crate::syntax::conf::records;
use crate::syntax::source::{self, is_blank};
use crate::view::{Help, HelpItem};

/// A word in a line, and the settings that can stand there.
struct Spot<'a> {
    line: &'a str,
    word: Range<usize>,
    cursor: usize,
    scope: &'a Scope,
    /// The word follows this command, and is one of its verbs.
    verb_of: Option<&'a Entry>,
}

impl<'a> Spot<'a> {
    fn find(catalog: &'a Catalog, text: &'a str, number: u32, column: u32) -> Option<Self> {
        let (mut section, mut is_script, mut line, mut continued) = ("", false, "", None);
        for text in text.lines().take(number as usize) {
            continued = line
                .trim_end()
                .ends_with('\\')
                .then(|| continued.unwrap_or(line));
            line = text;
            if let Some(name) = source::header(text) {
                (section, is_script) = (name, false);
            }
            is_script |= text.starts_with("#!");
        }
        let mut columns = 0;
        let cursor = line.char_indices().find(|(_, character)| {
            columns += character.len_utf16() as u32;
            columns > column
        });
        let cursor = cursor.map_or(line.len(), |(at, _)| at);
        let start = line[..cursor].trim_end_matches(|c| !is_blank(c)).len();
        let end = line.len() - line[cursor..].trim_start_matches(|c| !is_blank(c)).len();
        let before = continued
            .unwrap_or_default()
            .split(is_blank)
            .chain(line[..start].split(is_blank));
        let before: Vec<&str> = before
            .filter(|word| !word.is_empty() && !word.ends_with('$'))
            .collect();
        let scope = match section {
            _ if is_script => script::directive(line)
                .filter(|&end| start > end)
                .map(|_| "sbatch")?,
            _ if records::without_comment(line).len() < cursor => return None,
            "" | "paste" => return None,
            "commands" => command_scope(&before)?,
            "state" if before.contains(&"sbatch") => "sbatch",
            "gres.conf" | "topology.conf" | "playground" | "state" => section,
            _ => described_by(&before).unwrap_or("slurm.conf"),
        };
        let verb_of = match before.as_slice() {
            [program] if scope == "commands" => Some(catalog.scope("commands").named(program)?),
            _ => None,
        };
        Some(Self {
            line,
            word: start..end,
            cursor,
            scope: catalog.find(scope)?,
            verb_of,
        })
    }

    fn help(&self, part: Range<usize>, items: Vec<HelpItem>) -> Option<Help> {
        let column = |at: usize| self.line[..at].encode_utf16().count() as u32;
        (!items.is_empty()).then(|| Help {
            from: column(part.start),
            to: column(part.end),
            items,
        })
    }

    fn takes_options(&self) -> bool {
        matches!(self.scope.name, "sbatch" | "scancel")
    }

    fn entry(&self, key: &str) -> Option<&'a Entry> {
        if !self.takes_options() {
            return self.scope.abbreviated(key);
        }
        let option = if key.starts_with("--") {
            key
        } else {
            key.get(..2)?
        };
        self.scope
            .entries
            .iter()
            .find(|entry| entry.spellings().any(|name| name == option))
    }

    /// The key, and the part of its value that holds the cursor, if the cursor is in the value.
    fn key_and_value(&self) -> (&'a str, Option<Range<usize>>) {
        let word = &self.line[self.word.clone()];
        let key = word.split('=').next().unwrap_or(word);
        let first = self.word.start + key.len() + 1;
        let value = self.line.get(first..self.cursor).map(|typed| {
            let rest = self.line[self.cursor..self.word.end]
                .split(',')
                .next()
                .unwrap_or_default();
            first + typed.rfind(',').map_or(0, |comma| comma + 1)..self.cursor + rest.len()
        });
        (key, value)
    }

    /// The flags that a setting takes, such as those of `SchedulerParameters`.
    fn flags(&self, catalog: &'a Catalog, entry: &Entry) -> Option<&'a Scope> {
        let own = catalog.find(&format!("{} {}", self.scope.name, entry.name));
        own.or_else(|| {
            catalog
                .find(entry.name)
                .filter(|_| described_by(&[entry.name]).is_none())
        })
    }
}

fn described_by(before: &[&str]) -> Option<&'static str> {
    let key = before.first()?.split('=').next()?;
    let kinds = ["NodeName", "PartitionName", "NodeSet", "DownNodes"];
    kinds
        .into_iter()
        .find(|kind| kind.eq_ignore_ascii_case(key))
}

fn command_scope(before: &[&str]) -> Option<&'static str> {
    let mentions = |start: &str| {
        let begins = |word: &&str| {
            word.get(..start.len())
                .is_some_and(|head| head.eq_ignore_ascii_case(start))
        };
        before.iter().take(3).any(begins)
    };
    Some(match before {
        [] | ["scontrol" | "sacctmgr"] => "commands",
        ["sbatch", ..] => "sbatch",
        ["scancel", ..] => "scancel",
        ["expect", _, ..] => "expect",
        ["workload", ..] => "workload",
        ["sacctmgr", ..] if mentions("qos") => "sacctmgr qos",
        ["sacctmgr", _, _, ..] => "sacctmgr association",
        ["scontrol", ..] if mentions("reservation") => "scontrol reservation",
        ["scontrol", ..] if mentions("partitionname") => "PartitionName",
        ["scontrol", ..] if mentions("nodename") => "scontrol update node",
        ["scontrol", "update", ..] => "scontrol update job",
        _ => return None,
    })
}

fn item(entry: &Entry, suffix: &str) -> HelpItem {
    let detail = match entry.standing {
        Standing::Used => "",
        Standing::Unverified => "not checked against real Slurm",
        Standing::Irrelevant => "irrelevant to scheduling",
        Standing::NotModelled => "not modelled",
    };
    HelpItem {
        label: [entry.name, suffix].concat(),
        detail: detail.into(),
        doc: entry.help.replace('`', ""),
    }
}

fn values(entry: &Entry) -> impl Iterator<Item = HelpItem> {
    // A number is an example, and nothing to complete another number to.
    let words = entry
        .values
        .split_whitespace()
        .filter(|value| !value.starts_with(|c: char| c.is_ascii_digit()));
    words.map(|value| HelpItem {
        label: String::from(value),
        ..HelpItem::default()
    })
}

/// What can stand at a line and a UTF-16 column.
pub fn complete(text: &str, line: u32, column: u32) -> Option<Help> {
    let catalog = Catalog::load();
    let spot = Spot::find(&catalog, text, line, column)?;
    if let Some(command) = spot.verb_of {
        return spot.help(spot.word.clone(), values(command).collect());
    }
    let (key, value) = spot.key_and_value();
    if let Some(value) = value {
        let entry = spot.entry(key)?;
        let flags = spot
            .flags(&catalog, entry)
            .into_iter()
            .flat_map(|flags| &flags.entries);
        return spot.help(
            value,
            values(entry)
                .chain(flags.map(|flag| item(flag, "")))
                .collect(),
        );
    }
    if spot.takes_options() && !key.starts_with("--") && !"-".starts_with(key) {
        return None;
    }
    let key_item = |entry: &Entry| {
        let bare = spot.scope.name == "commands" || entry.name == "Include";
        let flag = spot.takes_options() && entry.argument != Argument::Required;
        item(entry, if bare || flag { "" } else { "=" })
    };
    spot.help(
        spot.word.clone(),
        spot.scope.entries.iter().map(key_item).collect(),
    )
}

/// What the word at a line and a UTF-16 column means.
pub fn hover(text: &str, line: u32, column: u32) -> Option<Help> {
    let catalog = Catalog::load();
    let spot = Spot::find(&catalog, text, line, column)?;
    let (key, value) = spot.key_and_value();
    let entry = spot.entry(key)?;
    let flag = value.and_then(|part| {
        let name = spot.line[part.clone()].split(['=', ':']).next()?;
        Some((part, spot.flags(&catalog, entry)?.named(name)?))
    });
    let (part, entry) = flag.unwrap_or((spot.word.clone(), entry));
    spot.help(part, Vec::from([item(entry, "")]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The labels that `assist` gives where the last line has a `|`.
    fn labels(assist: fn(&str, u32, u32) -> Option<Help>, text: &str) -> Vec<String> {
        let before = text.split('|').next().unwrap();
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let help = assist(
            &text.replace('|', ""),
            text.lines().count() as u32,
            column as u32,
        );
        help.into_iter()
            .flat_map(|help| help.items)
            .map(|item| item.label)
            .collect()
    }

    #[test]
    fn completions_depend_on_the_place() {
        for (text, offered) in [
            ("-- slurm.conf --\nSel|", "SelectType="),
            ("-- nodes.conf --\nnodename=n1 \\\n Real|", "RealMemory="),
            (
                "-- slurm.conf --\nSchedulerParameters=bf_continue,bf_w|",
                "bf_window",
            ),
            ("-- commands --\nalice$ sb|", "sbatch"),
            ("-- commands --\nsbatch -J '😀' --me|", "--mem="),
            ("-- commands --\nscontrol up|", "update"),
            ("-- commands --\nscontrol update JobId=1 Ti|", "TimeLimit="),
            ("-- job.sh --\n#!/bin/sh\n#SBATCH --ex|", "--exclusive"),
        ] {
            assert!(
                labels(complete, text).iter().any(|label| label == offered),
                "{text}"
            );
        }
    }

    #[test]
    fn prose_comments_and_values_get_no_completions() {
        for text in [
            "Sel|",
            "-- slurm.conf --\n# Sel|",
            "-- commands --\nsbatch -t 3|",
            "-- job.sh --\n#!/bin/sh\nec|",
        ] {
            assert_eq!(labels(complete, text), [""; 0], "{text}");
        }
    }

    #[test]
    fn hovering_names_the_setting() {
        assert_eq!(
            labels(hover, "-- commands --\nsbatch -|N2 -n4"),
            ["--nodes"]
        );
        assert_eq!(
            labels(hover, "-- slurm.conf --\nNodeName=n1 Pro|cs=4"),
            ["CPUs"]
        );
        assert_eq!(
            labels(
                hover,
                "-- slurm.conf --\nSchedulerParameters=bf_wi|ndow=60,defer"
            ),
            ["bf_window"]
        );
    }
}
