//! Undoes what terminals, spreadsheets and mail do to the lines of a paste.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use super::wrapped::{self, Piece};
use super::{flattened, tables};
use crate::syntax::catalog::Catalog;
use crate::syntax::source::{Line, is_blank, trim, with_plain_spaces};

/// The lines as Slurm printed them, each with the number of the line on which it begins.
pub fn tidied<'a>(catalog: &Catalog, lines: &[Line<'a>]) -> Vec<Piece<'a>> {
    let mut texts: Vec<Cow<str>> = lines
        .iter()
        .map(|line| without_colours(line.text))
        .collect();
    let mut first = 0;
    while first < texts.len() {
        first += part_with_bars(&mut texts[first..]).unwrap_or(1);
    }
    let plain = lines.iter().zip(texts).map(|(line, text)| {
        let text = match text {
            Cow::Borrowed(text) => with_plain_spaces(text),
            Cow::Owned(text) => with_plain_spaces(&text).into_owned().into(),
        };
        match text {
            Cow::Borrowed(text) => (line.number, without_markdown(unquoted(text)).into()),
            Cow::Owned(text) => (
                line.number,
                String::from(without_markdown(unquoted(&text))).into(),
            ),
        }
    });
    let mut pieces = Vec::new();
    for (number, text) in wrapped::joined(plain.collect()) {
        // A quotation that has lost its line breaks has its marks all along.
        let is_quotation = text.matches(" > ").count() > 2;
        let text = match is_quotation {
            true => text
                .split(' ')
                .filter(|word| *word != ">")
                .collect::<Vec<_>>()
                .join(" ")
                .into(),
            false => text,
        };
        match flattened::lines(catalog, &text) {
            parts if parts.len() == 1 => pieces.push((number, text)),
            parts => pieces.extend(
                parts
                    .into_iter()
                    .map(|part| (number, String::from(trim(part)).into())),
            ),
        }
    }
    pieces
}

/// The line without the marks of inline code, a fence on the same line, or a table's frame.
fn without_markdown(line: &str) -> &str {
    let text = trim(line);
    let inside = text.trim_matches('`');
    let is_code = (text.starts_with('`') && text.ends_with('`'))
        || text.starts_with("```")
        || text.ends_with("```");
    if is_code && inside.contains([' ', '=']) && !inside.contains('`') {
        inside
    } else if text.starts_with('|')
        && text.chars().all(|c| "|-: ".contains(c))
        && text.contains("--")
    {
        ""
    } else {
        let framed = text
            .strip_prefix("| ")
            .and_then(|text| text.strip_suffix('|'));
        framed.unwrap_or(line)
    }
}

/// The line without the marks that mail puts before a quotation.
fn unquoted(line: &str) -> &str {
    let marks = &line[..line.len() - line.trim_start_matches(|c| c == '>' || is_blank(c)).len()];
    let after = marks.rfind('>').map_or(line, |last| &line[last + 1..]);
    if after.len() < line.len() {
        after.strip_prefix(' ').unwrap_or(after)
    } else {
        line
    }
}

fn without_colours(line: &str) -> Cow<'_, str> {
    let Some((start, rest)) = line.split_once("\x1b[") else {
        return line.into();
    };
    let after_codes = rest.split("\x1b[").map(|coded| {
        let after_code = coded.split_once(|c: char| c.is_ascii_alphabetic());
        after_code.map_or("", |(_, text)| text)
    });
    [start].into_iter().chain(after_codes).collect()
}

/// If a spreadsheet's table begins here, writes it as `--parsable2` would have. Gives its
/// length.
fn part_with_bars(texts: &mut [Cow<str>]) -> Option<usize> {
    let header = trim(&texts[0]);
    let after_name = header.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '"');
    let is_foreign =
        |mark: &char| "\t,;".contains(*mark) || (*mark == '|' && header.starts_with('"'));
    let mark = after_name.chars().next().filter(is_foreign)?;
    let columns = cells(header, mark);
    if columns.contains(&String::new()) || !tables::is_header(&columns.join("|")) {
        return None;
    }
    let is_row = |text: &&Cow<str>| text.contains(mark) || trim(text).is_empty();
    let length = texts.iter().take_while(is_row).count();
    let is_whole =
        |text: &Cow<str>| trim(text).is_empty() || cells(text, mark).len() == columns.len();
    // Otherwise the tabs only stand for the spaces of Slurm's own layout.
    if mark != '\t' || texts[..length].iter().all(is_whole) {
        for text in &mut texts[..length] {
            *text = cells(text, mark).join("|").into();
        }
    }
    Some(length)
}

fn cells(text: &str, mark: char) -> Vec<String> {
    let mut is_quoted = false;
    let parts = text.split(|c| {
        is_quoted ^= c == '"';
        c == mark && !is_quoted
    });
    parts
        .map(|cell| trim(cell).trim_matches('"').into())
        .collect()
}
