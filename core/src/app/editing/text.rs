//! A scenario's sections, and changes to whole lines of them.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::ops::Range;

use crate::import;
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::span::Span;
use crate::syntax::assumption;
use crate::syntax::conf::records;
use crate::syntax::reader::Pair;
use crate::syntax::source::{self, Sections, header, statements};
use crate::view::{Correction, Section};

/// In the order of the text. The first is the free text at the top, even if there is none.
pub fn sections(text: &str) -> Vec<Section> {
    let mut sections = vec![Section {
        first_line: 1,
        ..Section::default()
    }];
    let mut offset = 0;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        offset += line.len();
        if let Some(name) = header(line) {
            sections.push(Section {
                name: name.into(),
                body: offset..offset,
                first_line: number + 1,
            });
        } else if let Some(last) = sections.last_mut() {
            last.body.end = offset;
        }
    }
    sections
}

/// The pairs of each line of the configuration files, and of those that they include.
pub(super) fn configuration(text: &str) -> Vec<Vec<Pair>> {
    let sections = Sections::of(text);
    let mut files = vec!["slurm.conf", "gres.conf", "topology.conf"];
    let (mut lines, mut next) = (Vec::new(), 0);
    while let Some(name) = files.get(next).copied() {
        for statement in statements(sections.lines(name), records::without_comment) {
            let included = records::included(&statement.text).and_then(|path| sections.file(path));
            match included {
                Some((name, _)) if !files.contains(&name) => files.push(name),
                _ => lines.push(records::pairs(&statement).0),
            }
        }
        next += 1;
    }
    lines.retain(|pairs| !pairs.is_empty());
    lines
}

/// The bytes from the start of one line to the start of another.
pub(super) fn bytes_of_lines(text: &str, lines: Range<u32>) -> Range<usize> {
    let start = |line: u32| {
        let before = text
            .split_inclusive('\n')
            .take(line.saturating_sub(1) as usize);
        before.map(str::len).sum()
    };
    start(lines.start)..start(lines.end)
}

/// Replaces spans that don't overlap.
pub(super) fn replace(text: &str, mut changes: Vec<(Span, String)>) -> String {
    changes.arrange_by_key(|(span, _)| *span);
    let mut changed = String::with_capacity(text.len());
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let first = changed.len();
        changed += line;
        let own = changes.partition_point(|(span, _)| span.line < number)
            ..changes.partition_point(|(span, _)| span.line <= number);
        for (span, new) in changes[own].iter().rev() {
            let (start, end) = (span.start as usize, span.end as usize);
            // A word that goes takes the space before it along.
            let gap = usize::from(new.is_empty() && line[..start].ends_with(' '));
            changed.replace_range(first + start - gap..first + end, new);
        }
    }
    changed
}

/// `dropped` are in the order of the text.
pub(super) fn without_lines(text: &str, dropped: &[Range<u32>]) -> String {
    let is_kept = |(_, number): &(&str, u32)| {
        let next = dropped.partition_point(|lines| lines.end <= *number);
        dropped.get(next).is_none_or(|lines| lines.start > *number)
    };
    let lines = text.split_inclusive('\n').zip(1..).filter(is_kept);
    lines.map(|(line, _)| line).collect()
}

/// `None` if the slip no longer stands where it was found.
pub fn correct(text: &str, correction: &Correction) -> Option<String> {
    let Correction {
        place,
        typed,
        meant,
    } = correction;
    let line = bytes_of_lines(text, place.line..place.line + 1);
    let start = line.start + byte_of_column(&text[line], place.from);
    let rest = text[start..].strip_prefix(typed.as_str())?;
    Some([&text[..start], meant, rest].concat())
}

/// From a UTF-16 column.
pub(super) fn byte_of_column(line: &str, column: u32) -> usize {
    let mut columns = 0;
    let found = line.char_indices().find(|(_, character)| {
        columns += character.len_utf16() as u32;
        columns > column
    });
    found.map_or(line.len(), |(at, _)| at)
}

/// Puts whole lines at a byte that begins or ends a line.
pub(super) fn insert(text: &str, at: usize, lines: &str) -> String {
    let (before, after) = text.split_at(at);
    let gap = if before.is_empty() || before.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    format!("{before}{gap}{lines}\n{after}")
}

/// Adds lines at the end of a section, which is made if it is missing.
pub(super) fn append(text: &str, name: &str, lines: &str) -> String {
    match sections(text)
        .into_iter()
        .rfind(|section| section.name == name)
    {
        Some(section) if text[section.body.clone()].trim().is_empty() => {
            insert(text, section.body.start, lines)
        }
        Some(section) => insert(text, section.body.end, lines),
        None => {
            // A text that describes no node is only a title so far.
            let has_nodes = || !import::read(text).config.nodes.is_empty();
            let heading = Some(source::missing_heading(text))
                .filter(|heading| !heading.is_empty() && has_nodes());
            let longer = insert(text, text.len(), &format!("-- {name} --\n{lines}"));
            [heading.unwrap_or_default(), &longer].concat()
        }
    }
}

pub fn append_commands(text: &str, lines: &str) -> String {
    let sections = Sections::of(text);
    // A last line that is continued would swallow the first new one.
    match sections.lines("commands").last() {
        Some(last) if source::trim(last.text).ends_with('\\') => {
            append(text, "commands", &format!("\n{lines}"))
        }
        _ => append(text, "commands", lines),
    }
}

/// The last line of the commands that isn't empty.
pub(super) fn last_command_line(text: &str) -> u32 {
    let sections = Sections::of(text);
    let mut lines = sections.lines("commands").iter();
    let last = lines.rfind(|line| !source::trim(line.text).is_empty());
    last.map_or(0, |line| line.number)
}

/// Lengthens a last command such as `run 12`, or adds one.
pub fn run_one_more_minute(text: &str) -> String {
    let sections = Sections::of(text);
    let last = sections
        .lines("commands")
        .iter()
        .rfind(|line| !source::trim(line.text).is_empty());
    let lengthened = last.and_then(|line| {
        let minutes: u32 = source::trim(line.text).strip_prefix("run ")?.parse().ok()?;
        Some((line.whole(), format!("run {}", minutes.checked_add(1)?)))
    });
    lengthened.map_or_else(
        || append_commands(text, "run 1"),
        |change| replace(text, vec![change]),
    )
}

pub fn set_release(text: &str, release: &str) -> String {
    let sections = Sections::of(text);
    let lines = statements(sections.lines("playground"), records::without_comment);
    let pairs = lines.flat_map(|line| records::pairs(&line).0);
    let setting = format!("Release={release}");
    let text = match pairs
        .filter(|pair| pair.key.eq_ignore_ascii_case("Release"))
        .last()
    {
        Some(old) => replace(text, vec![(old.span, setting)]),
        None => append(text, "playground", &setting),
    };
    without_assumed_release(&text)
}

/// Choosing a release settles what an import assumed about it.
fn without_assumed_release(text: &str) -> String {
    let sections = Sections::of(text);
    let notes = sections.lines("playground").iter().filter(|line| {
        assumption::read(line.text).is_some_and(|assumed| assumed.fact == Fact::Release)
    });
    let notes: Vec<_> = notes.map(|line| line.number..line.number + 1).collect();
    without_lines(text, &notes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_cover_their_bodies() {
        let text = "Title\r\n-- slurm.conf --\r\nA=é\r\n-- commands --\n-- commands --\nrun";
        let found = sections(text);
        let found = found
            .iter()
            .map(|s| (s.name.as_str(), &text[s.body.clone()], s.first_line));
        let expected = [
            ("", "Title\r\n", 1),
            ("slurm.conf", "A=é\r\n", 3),
            ("commands", "", 5),
            ("commands", "run", 6),
        ];
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_bare_paste_stays_a_paste() {
        let paste = "NodeName=n1 CPUs=4\nPartitionName=main Nodes=n1 Default=YES\n";
        let longer = append_commands(paste, "sinfo");
        assert_eq!(
            longer,
            format!("-- paste --\n{paste}-- commands --\nsinfo\n")
        );
    }

    #[test]
    fn commands_go_after_the_last_one() {
        assert_eq!(
            append_commands("Title", "run"),
            "Title\n-- commands --\nrun\n"
        );
        let text = "-- commands --\nsinfo\n-- job.sh --\n#!/bin/sh";
        assert_eq!(
            append_commands(text, "run"),
            "-- commands --\nsinfo\nrun\n-- job.sh --\n#!/bin/sh"
        );
    }

    #[test]
    fn a_chosen_release_is_no_longer_assumed() {
        let file = ("slurm.conf", "NodeName=n\nPartitionName=p Nodes=n\n");
        let text = crate::api::import(&[file]).unwrap().scenario;
        assert!(text.contains("The release is"));
        assert!(!set_release(&text, "25.11.7").contains("The release is"));
    }

    #[test]
    fn a_continued_last_line_swallows_no_command() {
        let text = append_commands("-- commands --\nsbatch \\\n", "run");
        assert_eq!(text, "-- commands --\nsbatch \\\n\nrun\n");
    }

    #[test]
    fn a_second_release_replaces_the_first() {
        let text = set_release(&set_release("-- commands --\nrun\n", "21.08.3"), "25.11.7");
        assert_eq!(
            text,
            "-- commands --\nrun\n-- playground --\nRelease=25.11.7\n"
        );
    }
}
