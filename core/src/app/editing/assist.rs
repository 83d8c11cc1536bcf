//! Completion and hover help, from the table of settings.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::text::byte_of_column;
use crate::model::scenario::Standing;
use crate::model::span::Span;
use crate::syntax::catalog::{Argument, Catalog, CatalogEntry, CatalogScope, edit_distance};
use crate::syntax::commands::script;
use crate::syntax::conf::records;
use crate::syntax::source::{self, is_blank};
use crate::view::{Correction, Help, HelpItem, Place};

/// A word in a line, and the settings that can stand there.
struct Spot<'a> {
    line: &'a str,
    word: Range<usize>,
    cursor: usize,
    scope: &'a CatalogScope,
    /// The word follows this command, and is one of its verbs.
    verb_of: Option<&'a CatalogEntry>,
}

/// A line, and what the lines above say about it.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    section: &'a str,
    is_script: bool,
    line: &'a str,
    /// The first of the lines that this one continues.
    continued: Option<&'a str>,
}

fn contexts(text: &str) -> impl Iterator<Item = Context<'_>> {
    text.split('\n').scan(Context::default(), |context, line| {
        let is_continued = context.line.trim_end().ends_with('\\');
        context.continued = is_continued.then(|| context.continued.unwrap_or(context.line));
        context.line = line.trim_end_matches('\r');
        if let Some(name) = source::header(line) {
            (context.section, context.is_script) = (name, false);
        }
        context.is_script |= line.starts_with("#!");
        Some(*context)
    })
}

impl<'a> Spot<'a> {
    fn find(catalog: &'a Catalog, text: &'a str, number: u32, column: u32) -> Option<Self> {
        let context = contexts(text).nth(number.checked_sub(1)? as usize)?;
        Self::at(catalog, context, byte_of_column(context.line, column))
    }

    fn at(catalog: &'a Catalog, context: Context<'a>, cursor: usize) -> Option<Self> {
        let Context {
            section,
            is_script,
            line,
            continued,
        } = context;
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
        (!items.is_empty()).then(|| Help {
            from: self.column(part.start),
            to: self.column(part.end),
            items,
            is_correction: false,
        })
    }

    fn column(&self, byte: usize) -> u32 {
        self.line[..byte].encode_utf16().count() as u32
    }

    /// The verb, key, flag or value at the cursor, and all that can stand in its place.
    fn choices(&self, catalog: &'a Catalog) -> Option<(Range<usize>, Vec<HelpItem>)> {
        if let Some(command) = self.verb_of {
            return Some((self.word.clone(), values(command).collect()));
        }
        let (key, value) = self.key_and_value();
        if let Some(value) = value {
            let entry = self.entry(key)?;
            let flags = self.flags(catalog, entry).into_iter();
            let flags: Vec<HelpItem> = flags
                .flat_map(|flags| &flags.entries)
                .map(|flag| item(flag, ""))
                .collect();
            // A flag's own value stays, as in `bf_window=60`.
            let name = self.line[value.clone()]
                .find('=')
                .filter(|_| !flags.is_empty());
            let part = name.map_or(value.clone(), |length| value.start..value.start + length);
            return (self.cursor <= part.end).then(|| (part, values(entry).chain(flags).collect()));
        }
        if self.takes_options() && !key.starts_with("--") && !"-".starts_with(key) {
            return None;
        }
        let has_sign = key.len() < self.word.len();
        let key_item = |entry: &CatalogEntry| {
            let bare = self.scope.name == "commands" || entry.name == "Include";
            let flag = self.takes_options() && entry.argument != Argument::Required;
            item(entry, if bare || flag || has_sign { "" } else { "=" })
        };
        let part = self.word.start..self.word.start + key.trim_end_matches(['+']).len();
        Some((part, self.scope.entries.iter().map(key_item).collect()))
    }

    /// The one of `items` that `part` is a letter or two away from, unless it is right as it is.
    fn meant(&self, part: Range<usize>, items: &[HelpItem]) -> Option<HelpItem> {
        let typed = &self.line[part.clone()];
        let is_key = part.start == self.word.start && self.verb_of.is_none();
        if is_key && self.entry(typed).is_some() || typed.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let slips = |item: &HelpItem| {
            let name = item.label.trim_end_matches('=');
            let is_close = name.len().abs_diff(typed.len()) <= 2;
            is_close.then(|| edit_distance(typed, name))
        };
        let near = items.iter().filter_map(|item| Some((slips(item)?, item)));
        let (slips, item) = near.min_by_key(|(slips, item)| (*slips, &item.label))?;
        let letters = typed.trim_start_matches('-').len();
        ((1..=2).contains(&slips) && slips < letters).then(|| item.clone())
    }

    fn takes_options(&self) -> bool {
        self.scope
            .entries
            .iter()
            .all(|entry| entry.name.starts_with('-'))
    }

    fn entry(&self, key: &str) -> Option<&'a CatalogEntry> {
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
    fn flags(&self, catalog: &'a Catalog, entry: &CatalogEntry) -> Option<&'a CatalogScope> {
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

fn command_scope<'a>(before: &[&'a str]) -> Option<&'a str> {
    let mentions = |start: &str| {
        let begins = |word: &&str| {
            word.get(..start.len())
                .is_some_and(|head| head.eq_ignore_ascii_case(start))
        };
        before.iter().take(3).any(begins)
    };
    Some(match before {
        _ if before.contains(&"|") => return None,
        [] | ["scontrol" | "sacctmgr"] => "commands",
        [
            program @ ("squeue" | "sinfo" | "sprio" | "sshare" | "sacct"),
            ..,
        ] => program,
        ["sbatch" | "srun" | "salloc", ..] => "sbatch",
        ["scancel", ..] => "scancel",
        ["expect", _, ..] => "expect",
        ["workload", ..] => "workload",
        ["recorded", ..] => "recorded",
        ["sacctmgr", ..] if mentions("qos") => "sacctmgr qos",
        ["sacctmgr", _, _, ..] => "sacctmgr association",
        ["scontrol", ..] if mentions("reservation") => "scontrol reservation",
        ["scontrol", ..] if mentions("partitionname") => "PartitionName",
        ["scontrol", ..] if mentions("nodename") => "scontrol update node",
        ["scontrol", "update", ..] => "scontrol update job",
        _ => return None,
    })
}

fn item(entry: &CatalogEntry, suffix: &str) -> HelpItem {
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

fn values(entry: &CatalogEntry) -> impl Iterator<Item = HelpItem> {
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
    let spot = Spot::find(catalog, text, line, column)?;
    let (part, items) = spot.choices(catalog)?;
    let typed = spot.line[part.start..spot.cursor.min(part.end)].to_ascii_lowercase();
    let is_begun = |item: &HelpItem| item.label.to_ascii_lowercase().contains(&typed);
    match spot.meant(part.clone(), &items) {
        Some(meant) if !items.iter().any(is_begun) => Some(Help {
            is_correction: true,
            ..spot.help(part, Vec::from([meant]))?
        }),
        _ => spot.help(part, items),
    }
}

/// For each of the spans that has one, the first word in it that looks like a slip.
pub fn corrections(text: &str, spans: BTreeSet<Span>) -> BTreeMap<Span, Correction> {
    /// Of the keys and flags in a span.
    const MOST_TRIED: usize = 12;
    let mut found = BTreeMap::new();
    if spans.is_empty() {
        return found;
    }
    let (catalog, mut lines) = (Catalog::load(), contexts(text).zip(1..).peekable());
    for span in spans {
        while lines.next_if(|(_, number)| *number < span.line).is_some() {}
        let Some(&(context, line)) = lines.peek() else {
            break;
        };
        let start = span.start as usize;
        let Some(written) = context.line.get(start..span.end as usize) else {
            continue;
        };
        let signs = written
            .match_indices(['=', ','])
            .map(|(at, _)| start + at + 1);
        let mut cursors = [start].into_iter().chain(signs).take(MOST_TRIED);
        let correction = cursors.find_map(|cursor| {
            let spot = Spot::at(catalog, context, cursor)?;
            let (part, items) = spot.choices(catalog)?;
            let meant = spot.meant(part.clone(), &items)?.label;
            Some(Correction {
                place: Place {
                    line,
                    from: spot.column(part.start),
                    to: spot.column(part.end),
                },
                typed: spot.line[part].into(),
                meant: meant.trim_end_matches('=').into(),
            })
        });
        found.extend(correction.map(|correction| (span, correction)));
    }
    found
}

/// What the word at a line and a UTF-16 column means.
pub fn hover(text: &str, line: u32, column: u32) -> Option<Help> {
    let catalog = Catalog::load();
    let spot = Spot::find(catalog, text, line, column)?;
    let (key, value) = spot.key_and_value();
    let entry = spot.entry(key)?;
    let flag = value.and_then(|part| {
        let name = spot.line[part.clone()].split(['=', ':']).next()?;
        Some((part, spot.flags(catalog, entry)?.named(name)?))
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
    fn a_completion_replaces_the_whole_key_and_leaves_the_value() {
        for (line, column, key, label) in [
            ("NodeName=n RealMem=32768", 18, 11..18, "RealMemory"),
            ("SchedulrType=sched/backfill", 7, 0..12, "SchedulerType"),
            ("SchedulerParameters=bf_win=60", 24, 20..26, "bf_window"),
        ] {
            let help = complete(&["-- slurm.conf --\n", line].concat(), 2, column).unwrap();
            assert_eq!(help.from..help.to, key);
            assert!(help.items.iter().any(|item| item.label == label), "{line}");
        }
    }

    #[test]
    fn a_slip_is_corrected() {
        let text = "-- slurm.conf --\nSelectTypeParameters=CR_LLN,CR_Core_Memroy\nSchedulrType=sched/backfill\n\
                    NodeName=n\nPartitionName=p Nodes=n Default=YSE\n-- commands --\nbob$ sbach\nsbatch -J é --tme=5\nnonsense\n";
        let diagnostics = crate::api::replay(text).diagnostics.into_iter();
        let corrections = diagnostics.filter_map(|found| found.correction);
        let mended = corrections.fold(String::from(text), |text, correction| {
            crate::app::correct(&text, &correction).unwrap()
        });
        let slips = [
            ("Memroy", "Memory"),
            ("lrType", "lerType"),
            ("YSE", "YES"),
            ("sbach", "sbatch"),
            ("tme", "time"),
        ];
        let expected = slips
            .iter()
            .fold(String::from(text), |text, (a, b)| text.replace(a, b));
        assert_eq!(mended, expected);
        assert_eq!(
            labels(complete, "-- slurm.conf --\nPartitionName=p Default=YSE|"),
            ["YES"]
        );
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
