//! The lines of a configuration file as `Key=value` pairs, with includes read in place.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::diagnostic::Diagnostic;
use crate::model::span::Span;
use crate::syntax::limits;
use crate::syntax::reader::{Pair, Reader};
use crate::syntax::source::{self, Sections, Statement, is_blank};

/// The pairs of one line. There is at least one.
pub type ConfRecord = Vec<Pair>;

pub fn without_comment(line: &str) -> &str {
    let mut marks = line.match_indices('#').map(|(at, _)| at);
    &line[..marks
        .find(|at| !line[..*at].ends_with('\\'))
        .unwrap_or(line.len())]
}

/// The path in a line such as `Include nodes.conf`.
pub fn included(line: &str) -> Option<&str> {
    let (word, path) = source::trim(line).split_once(is_blank)?;
    word.eq_ignore_ascii_case("include")
        .then(|| source::trim(path).trim_matches('"'))
}

pub fn read<'a>(reader: &mut Reader, sections: &Sections<'a>, name: &'a str) -> Vec<ConfRecord> {
    let mut file = File {
        reader,
        sections,
        read: BTreeSet::from([name]),
        records: Vec::new(),
    };
    file.section(name, 0);
    file.records
}

struct File<'r, 'c, 'a> {
    reader: &'r mut Reader<'c>,
    sections: &'r Sections<'a>,
    read: BTreeSet<&'a str>,
    records: Vec<ConfRecord>,
}

impl File<'_, '_, '_> {
    fn section(&mut self, name: &str, depth: usize) {
        for statement in source::statements(self.sections.lines(name), without_comment) {
            if self.records.len() == limits::CONFIGURATION_LINES {
                self.reader.exceed(
                    statement.first_line().whole(),
                    limits::CONFIGURATION_LINES,
                    "lines of configuration",
                );
            }
            if self.reader.excess.is_some() {
                return self.records.clear();
            } else if let Some(path) = included(&statement.text) {
                self.include(path, statement.first_line().whole(), depth + 1);
            } else {
                self.records.extend(record(self.reader, &statement));
            }
        }
    }

    fn include(&mut self, path: &str, span: Span, depth: usize) {
        self.reader
            .fields("slurm.conf", [Pair::new("Include", path, span)]);
        match self.sections.file(path) {
            None => {
                let name = source::file_name(path);
                let missing =
                    Diagnostic::warning(span, format!("The included file `{name}` is missing."));
                self.reader
                    .report(missing.with_hint(format!("Add it as a section `-- {name} --`.")));
            }
            Some(_) if depth > limits::INCLUDE_DEPTH => {
                self.reader
                    .exceed(span, limits::INCLUDE_DEPTH, "includes within each other");
            }
            Some((name, _)) if self.read.insert(name) => self.section(name, depth),
            Some((name, _)) => self
                .reader
                .error(span, format!("`{name}` has been included already.")),
        }
    }
}

/// The statement's pairs, with an error for what else it holds.
pub fn record(reader: &mut Reader, statement: &Statement) -> Option<ConfRecord> {
    if statement.text.len() > limits::LINE_BYTES {
        reader.exceed(statement.span(0..0), limits::LINE_BYTES, "bytes in a line");
        return None;
    }
    let (pairs, faults) = pairs(statement);
    let begins_well = match (pairs.first(), faults.first()) {
        (Some(pair), Some(fault)) => pair.span < fault.span,
        (pair, _) => pair.is_some(),
    };
    faults
        .into_iter()
        .take(1)
        .for_each(|fault| reader.report(fault));
    begins_well.then_some(pairs)
}

pub fn pairs(statement: &Statement) -> (Vec<Pair>, Vec<Diagnostic>) {
    let text: &str = &statement.text;
    let (mut pairs, mut faults) = (Vec::new(), Vec::new());
    let mut rest = text.trim_start_matches(is_blank);
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let found = next_pair(rest, pairs.is_empty());
        let after = found.map_or_else(
            || rest.trim_start_matches(|c| !is_blank(c)),
            |found| found.2,
        );
        let written = &text[start..text.len() - after.len()];
        let span = statement.span(start..start + written.len());
        match (
            found,
            source::typographic_fault(written).filter(|_| !written.ends_with('"')),
        ) {
            (_, Some(fault)) => faults.push(Diagnostic::error(span, fault)),
            (Some((key, value, _)), None) => {
                pairs.push(Pair::new(key, &value.replace("\\#", "#"), span))
            }
            (None, None) => {
                let word: String = written.chars().take(60).collect();
                faults.push(Diagnostic::error(
                    span,
                    format!("Expected `Key=value`, not `{word}`."),
                ));
            }
        }
        rest = after.trim_start_matches(is_blank);
    }
    (pairs, faults)
}

/// The key and value that begin `text`, and what follows them.
fn next_pair(text: &str, first: bool) -> Option<(&str, &str, &str)> {
    let (key, rest) = text.split_at(text.find(|c| c == '=' || is_blank(c))?);
    let after_sign = rest
        .trim_start_matches(is_blank)
        .strip_prefix('=')
        .filter(|_| !key.is_empty())?;
    let value = after_sign.trim_start_matches(is_blank);
    if let Some((quoted, after)) = value
        .strip_prefix('"')
        .and_then(|inside| inside.split_once('"'))
    {
        return Some((key, quoted, after));
    }
    let (word, after) = value.split_at(value.find(is_blank).unwrap_or(value.len()));
    let left_empty =
        !first && rest.starts_with('=') && value.len() < after_sign.len() && word.contains('=');
    Some(if left_empty {
        (key, "", after_sign)
    } else {
        (key, word, after)
    })
}
