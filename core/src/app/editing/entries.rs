//! The lines that forms show and change: jobs, nodes and partitions.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::gpus;
use super::references::follow_jobs;
use super::text::{append, append_commands, bytes_of_lines, insert, last_command_line, replace};
use crate::model::diagnostic::Severity;
use crate::model::option::JobOption;
use crate::model::scenario::Scenario;
use crate::model::span::Span;
use crate::syntax::catalog::Catalog;
use crate::syntax::commands::{getopt, words};
use crate::syntax::conf::records;
use crate::syntax::source::{self, KNOWN_SECTIONS, Sections, Statement, statements};
use crate::syntax::values;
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

    fn value(&self, key: &str) -> &str {
        let field = self.fields.iter().rfind(|(name, ..)| *name == key);
        field.map_or("", |(_, value, _)| value)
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

/// The changes that give an `sbatch` line these options. `None` for any other line.
pub(super) fn set_options(
    statement: Statement,
    options: &[(JobOption, String)],
) -> Option<Vec<(Span, String)>> {
    let written = Written::submitted(Catalog::load(), statement)?;
    let changes = options
        .iter()
        .flat_map(|(option, value)| written.changes(option.name(), value));
    Some(changes.collect())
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
        .filter_map(|line| Written::described(catalog, line))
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
        .chain(recent.filter_map(|line| Written::submitted(catalog, line)))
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

/// How many lines there are of each kind, listed or not, in the order of [`EntryKind`].
pub fn count_entries(text: &str) -> [u32; 3] {
    let (sections, mut counts) = (Sections::of(text), [0; 3]);
    for name in sections.names() {
        let is_configuration = name == "slurm.conf" || !KNOWN_SECTIONS.contains(&name);
        for line in sections.lines(name) {
            let mut words = line.text.split([' ', '\t', '=']);
            let first = words.find(|word| !word.is_empty() && !word.ends_with('$'));
            let kind = match first.unwrap_or_default() {
                "sbatch" if name == "commands" => EntryKind::Job,
                key if is_configuration && key.eq_ignore_ascii_case("NodeName") => EntryKind::Nodes,
                key if is_configuration && key.eq_ignore_ascii_case("PartitionName") => {
                    EntryKind::Partition
                }
                _ => continue,
            };
            counts[kind as usize] += 1;
        }
    }
    counts
}

/// Saves a form with all that its fields need elsewhere, or says what is wrong with them. For a
/// new job it also gives the line.
pub fn apply_form(text: &str, form: &Entry) -> Result<(String, Option<u32>), String> {
    let before = crate::import::read(text);
    let all = written(&Sections::of(text));
    let old = all.iter().find(|old| Some(old.line()) == form.line);
    let was = |key| old.map_or("", |old| old.value(key));
    let mut entry = form.clone();
    for (key, value) in &mut entry.fields {
        *value = source::trim(value).into();
        match key.as_str() {
            "Default"
                if value.is_empty()
                    && old.is_none()
                    && before.config.default_partition.is_none() =>
            {
                *value = "YES".into();
            }
            _ if old.is_some_and(|old| old.value(key) == value) => {}
            name if name == "Gres" || name == JobOption::Gres.name() => {
                *value = gpus::spelt_out(&before.config, value)
            }
            "RealMemory" => {
                *value = values::memory(&value.replace(' ', ""))
                    .map_or(value.clone(), |size| size.to_string())
            }
            _ => {}
        }
    }
    let is = |key| {
        let field = entry.fields.iter().find(|(name, _)| name == key);
        field.map_or(was(key), |(_, value)| value)
    };
    let mut new = save_entry(text, &entry);
    let (nodes, gres) = (is("NodeName"), is("Gres"));
    let has_new_gres = entry.kind == EntryKind::Nodes && gres != was("Gres");
    if entry.kind == EntryKind::Nodes && old.is_some() {
        new = gpus::rename_devices(&new, was("NodeName"), Some(nodes).filter(|_| !has_new_gres));
    }
    if has_new_gres {
        new = gpus::declare(&new, &crate::import::read(&new).config, gres);
    }
    let after = crate::import::read(&new);
    let job_line =
        (old.is_none() && entry.kind == EntryKind::Job).then(|| last_command_line(&new) - 2);
    if let Some(fault) = new_error(&before, &after, &new, job_line) {
        return Err(fault);
    }
    if has_new_gres {
        new = gpus::list_devices(&new, &after.config, nodes);
    }
    Ok((
        if job_line.is_some() {
            new
        } else {
            follow_jobs(text, new, None)
        },
        job_line,
    ))
}

/// An error that the scenario did not have before, on a line that forms write.
fn new_error(
    before: &Scenario,
    after: &Scenario,
    text: &str,
    job_line: Option<u32>,
) -> Option<String> {
    let entries = written(&Sections::of(text));
    let is_written = |line| {
        let mut lines = entries
            .iter()
            .map(|entry| entry.line()..=entry.statement.last_line().number);
        Some(line) == job_line || lines.any(|lines| lines.contains(&line))
    };
    let error = after.diagnostics.iter().find(|found| {
        let is_old = before
            .diagnostics
            .iter()
            .any(|old| old.message == found.message);
        found.severity == Severity::Error && !is_old && is_written(found.span.line)
    })?;
    let words = [&error.message].into_iter().chain(&error.hint);
    Some(words.map(String::as_str).collect::<Vec<_>>().join("\n"))
}

/// Writes the entry's fields into its line. A new job is followed by both passes.
fn save_entry(text: &str, entry: &Entry) -> String {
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

/// The ids in later commands follow their jobs.
pub fn remove_entry(text: &str, line: u32) -> String {
    let all = written(&Sections::of(text));
    let Some(entry) = all.iter().find(|entry| entry.line() == line) else {
        return text.into();
    };
    let mut rest = String::from(text);
    rest.replace_range(lines_of(text, entry), "");
    if entry.kind == EntryKind::Nodes {
        rest = gpus::rename_devices(&rest, entry.value("NodeName"), None);
    }
    follow_jobs(text, rest, Some(line))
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

    fn filled(
        text: &str,
        kind: EntryKind,
        line: Option<u32>,
        fields: &[(&str, &str)],
    ) -> Result<String, String> {
        let fields = fields
            .iter()
            .map(|&(key, value)| (key.into(), value.into()));
        let form = Entry {
            kind,
            line,
            text: String::new(),
            fields: fields.collect(),
        };
        apply_form(text, &form).map(|(text, _)| text)
    }

    fn gpu_cluster() -> String {
        let nodes = [
            ("NodeName", "g[1-2]"),
            ("CPUs", "8"),
            ("RealMemory", "32 GB"),
            ("Gres", "a100:4"),
        ];
        let partition = [("PartitionName", "p"), ("Nodes", "ALL"), ("Default", "")];
        let text = filled("", EntryKind::Nodes, None, &nodes).unwrap();
        filled(&text, EntryKind::Partition, None, &partition).unwrap()
    }

    #[test]
    fn forms_alone_build_a_gpu_cluster() {
        let text = filled(&gpu_cluster(), EntryKind::Job, None, &[("--gres", "2")]).unwrap();
        let printed = crate::api::replay(&append_commands(&text, "squeue -ho '%T %b'"));
        assert!(printed.text.contains("RUNNING gres/gpu:2"), "{printed:?}");
        assert_eq!(printed.diagnostics, []);
    }

    #[test]
    fn the_devices_follow_their_nodes() {
        let changed =
            |key, value| filled(&gpu_cluster(), EntryKind::Nodes, Some(2), &[(key, value)]);
        let devices = |text: String| text.split_once("-- gres.conf --\n").unwrap().1.to_string();
        assert_eq!(
            changed("NodeName", "g[1-3]").map(devices).unwrap(),
            "NodeName=g[1-3] Name=gpu Type=a100 File=/dev/nvidia[0-3]\n"
        );
        assert_eq!(
            changed("Gres", "1").map(devices).unwrap(),
            "NodeName=g[1-2] Name=gpu File=/dev/nvidia0\n"
        );
        assert_eq!(devices(remove_entry(&gpu_cluster(), 2)), "");
    }

    #[test]
    fn a_field_that_cannot_be_read_is_not_saved() {
        let job = filled(TEXT, EntryKind::Job, None, &[("--time", "soon")]);
        assert!(job.unwrap_err().contains("--time"));
        let twice = filled(TEXT, EntryKind::Nodes, None, &[("NodeName", "n1")]);
        assert!(twice.unwrap_err().contains("n1"));
    }

    #[test]
    fn a_continued_line_is_removed_whole() {
        assert!(remove_entry(TEXT, 2).starts_with("-- slurm.conf --\r\nPartitionName"));
    }
}
