//! The lines that forms show and change: jobs, nodes and partitions.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::text::{append, append_commands, bytes_of_lines, insert, replace};
use crate::model::span::Span;
use crate::syntax::catalog::Catalog;
use crate::syntax::commands::{getopt, words};
use crate::syntax::conf::records;
use crate::syntax::source::{self, KNOWN_SECTIONS, Sections, Statement, statements};
use crate::view::{Entry, EntryKind};

/// The key that stands for the name in a job's prompt.
const USER: &str = "user";
/// Of each kind: nobody looks through more in a list.
const MOST_LISTED: usize = 100;

/// An entry as it stands in the text.
struct Written<'a> {
    kind: EntryKind,
    statement: Statement<'a>,
    /// Each under its usual name.
    fields: Vec<(&'static str, String, Span)>,
    /// Where a further field goes.
    end: Span,
}

fn after(span: Span) -> Span {
    Span {
        start: span.end,
        ..span
    }
}

impl<'a> Written<'a> {
    fn described(catalog: &Catalog, statement: Statement<'a>) -> Option<Self> {
        let (pairs, _) = records::pairs(&statement);
        let head = catalog.scope("slurm.conf").named(&pairs.first()?.key)?.name;
        let kind = match head {
            "NodeName" => EntryKind::Nodes,
            "PartitionName" => EntryKind::Partition,
            _ => return None,
        };
        let end = after(pairs.last()?.span);
        let name = |place, key: &str| {
            if place == 0 {
                Some(head)
            } else {
                Some(catalog.scope(head).named(key)?.name)
            }
        };
        let pairs = pairs.into_iter().enumerate();
        let fields = pairs
            .filter_map(|(place, pair)| Some((name(place, &pair.key)?, pair.value, pair.span)));
        Some(Self {
            kind,
            fields: fields.collect(),
            end,
            statement,
        })
    }

    fn submitted(catalog: &Catalog, statement: Statement<'a>) -> Option<Self> {
        let words = words::split(&statement, 0, words::Dialect::Shell).ok()?;
        let first = words.first()?;
        let user = first.text.strip_suffix('$');
        let (program, arguments) = words[usize::from(user.is_some())..].split_first()?;
        if program.text != "sbatch" {
            return None;
        }
        let (options, _) = getopt::options(catalog.scope("sbatch"), arguments).ok()?;
        let end = after(options.last().map_or(program.span, |(_, pair)| pair.span));
        let prompt_end = if first.span.line == program.span.line {
            program.span.start
        } else {
            first.span.end
        };
        let prompt = (
            USER,
            user.unwrap_or_default().into(),
            Span {
                end: prompt_end,
                ..first.span
            },
        );
        let options = options
            .into_iter()
            .map(|(option, pair)| (option.name, pair.value, pair.span));
        let fields = [prompt].into_iter().chain(options).collect();
        Some(Self {
            kind: EntryKind::Job,
            fields,
            end,
            statement,
        })
    }

    fn line(&self) -> u32 {
        self.statement.first_line().number
    }

    fn changes(&self, key: &str, value: &str) -> Vec<(Span, String)> {
        let named = || self.fields.iter().filter(|(name, ..)| *name == key);
        let new = field(self.kind, key, value);
        match named().next_back() {
            Some((_, old, _)) if old == value => Vec::new(),
            Some(_) => named()
                .map(|&(_, _, span)| (span, self.flags_before(key, span) + &new))
                .collect(),
            None if value.is_empty() => Vec::new(),
            None => Vec::from([(self.end, format!(" {new}"))]),
        }
    }

    /// The flags that share a word with this option, as `-H` does in `-Hn4`.
    fn flags_before(&self, key: &str, span: Span) -> String {
        let shares = |other: Span| {
            (other.line, other.start) == (span.line, span.start) && other.start < other.end
        };
        let flags = self
            .fields
            .iter()
            .filter(|(name, _, other)| key != USER && *name != key && shares(*other));
        flags.map(|(name, ..)| format!("{name} ")).collect()
    }
}

/// A field as it is written. Nothing if it is empty.
fn field(kind: EntryKind, key: &str, value: &str) -> String {
    match kind {
        _ if value.is_empty() => String::new(),
        EntryKind::Job if key == USER => format!("{}$ ", words::quote(value)),
        EntryKind::Job => format!("{key}={}", words::quote(value)),
        _ if value.contains(source::is_blank) => format!("{key}=\"{}\"", value.replace('#', "\\#")),
        _ => format!("{key}={}", value.replace('#', "\\#")),
    }
}

/// The first nodes and partitions, and the last jobs.
fn written<'a>(sections: &Sections<'a>) -> Vec<Written<'a>> {
    let catalog = Catalog::load();
    let files = sections
        .names()
        .filter(|name| *name == "slurm.conf" || !KNOWN_SECTIONS.contains(name));
    let lines = files.flat_map(|name| statements(sections.lines(name), records::without_comment));
    let mut listed = [0; 3];
    let described = lines
        .filter_map(|line| Written::described(&catalog, line))
        .filter(|entry| {
            listed[entry.kind as usize] += 1;
            listed[entry.kind as usize] <= MOST_LISTED
        });
    let commands = sections.lines("commands");
    let recent = statements(
        &commands[commands.len().saturating_sub(2 * MOST_LISTED)..],
        words::without_comment,
    );
    described
        .chain(recent.filter_map(|line| Written::submitted(&catalog, line)))
        .collect()
}

pub fn entries(text: &str) -> Vec<Entry> {
    let entry = |written: Written| Entry {
        kind: written.kind,
        line: Some(written.line()),
        text: source::trim(&written.statement.text)
            .chars()
            .take(200)
            .collect(),
        // The last of a repeated key counts, so that a search from the front must find that one.
        fields: written
            .fields
            .into_iter()
            .rev()
            .map(|(key, value, _)| (key.into(), value))
            .collect(),
    };
    written(&Sections::of(text))
        .into_iter()
        .map(entry)
        .collect()
}

/// Writes the entry's fields into its line. A new job is followed by both passes.
pub fn save_entry(text: &str, entry: &Entry) -> String {
    let sections = Sections::of(text);
    let all = written(&sections);
    let mut fields: Vec<(&str, &str)> = Vec::new();
    for (key, value) in &entry.fields {
        if !fields.iter().any(|(earlier, _)| earlier == key) {
            fields.push((key, source::trim(value)));
        }
    }
    if let Some(old) = all.iter().find(|old| Some(old.line()) == entry.line) {
        return replace(
            text,
            fields
                .iter()
                .flat_map(|(key, value)| old.changes(key, value))
                .collect(),
        );
    }
    let words = |user: bool| {
        let given = fields
            .iter()
            .filter(|(key, value)| (*key == USER) == user && !value.is_empty());
        given
            .map(|(key, value)| field(entry.kind, key, value))
            .collect::<Vec<_>>()
            .join(" ")
    };
    if entry.kind == EntryKind::Job {
        return append_commands(
            text,
            &format!("{}sbatch {}\nschedule\nbackfill", words(true), words(false)),
        );
    }
    match all.iter().rfind(|old| old.kind == entry.kind) {
        Some(last) => insert(text, lines_of(text, last).end, &words(false)),
        None => append(text, "slurm.conf", &words(false)),
    }
}

fn lines_of(text: &str, entry: &Written) -> core::ops::Range<usize> {
    bytes_of_lines(text, entry.line()..entry.statement.last_line().number + 1)
}

pub fn remove_entry(text: &str, line: u32) -> String {
    let mut rest = String::from(text);
    if let Some(entry) = written(&Sections::of(text))
        .iter()
        .find(|entry| entry.line() == line)
    {
        rest.replace_range(lines_of(text, entry), "");
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "-- slurm.conf --\r\nnodename=n1 Procs=4 \\\r\n  Weight=2 # old\r\nPartitionName=p Nodes=ALL\r\n\
                        -- commands --\nsbatch -Hn4 -t 30 job.sh\n";

    fn saved(kind: EntryKind, line: Option<u32>, fields: &[(&str, &str)]) -> String {
        let fields = fields
            .iter()
            .map(|&(key, value)| (key.into(), value.into()))
            .collect();
        save_entry(
            TEXT,
            &Entry {
                kind,
                line,
                text: String::new(),
                fields,
            },
        )
    }

    #[test]
    fn saving_what_was_read_changes_nothing() {
        let entries = entries(TEXT);
        assert_eq!(entries.len(), 3);
        assert!(entries.iter().all(|entry| save_entry(TEXT, entry) == TEXT));
    }

    #[test]
    fn only_the_changed_fields_are_rewritten() {
        let text = saved(
            EntryKind::Nodes,
            Some(2),
            &[("CPUs", "8"), ("Gres", "gpu:1"), ("Sockets", "")],
        );
        assert!(
            text.contains("\nnodename=n1 CPUs=8 \\\r\n  Weight=2 Gres=gpu:1 # old\r\n"),
            "{text}"
        );
    }

    #[test]
    fn a_job_keeps_its_other_options_and_its_script() {
        let fields = [
            ("user", "bob"),
            ("--ntasks", "2"),
            ("--time", ""),
            ("--job-name", "a b"),
        ];
        let text = saved(EntryKind::Job, Some(6), &fields);
        assert!(
            text.ends_with("\nbob$ sbatch --hold --ntasks=2 --job-name='a b' job.sh\n"),
            "{text}"
        );
    }

    #[test]
    fn new_nodes_follow_the_last_ones() {
        let text = saved(EntryKind::Nodes, None, &[("NodeName", "g1"), ("CPUs", "")]);
        assert!(
            text.contains("# old\r\nNodeName=g1\nPartitionName"),
            "{text}"
        );
    }

    #[test]
    fn a_continued_line_is_removed_whole() {
        assert!(remove_entry(TEXT, 2).starts_with("-- slurm.conf --\r\nPartitionName"));
    }
}
