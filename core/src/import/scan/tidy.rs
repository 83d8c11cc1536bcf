//! Undoes what terminals, spreadsheets and mail do to the lines of a paste.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use super::tables;
use crate::syntax::source::{Line, is_blank, trim, with_plain_spaces};

/// The text of each line. Mail's quotation marks are left for [`unquoted`].
pub fn tidied<'a>(lines: &[Line<'a>]) -> Vec<Cow<'a, str>> {
    let mut texts: Vec<Cow<str>> = lines
        .iter()
        .map(|line| without_colours(line.text))
        .collect();
    let mut first = 0;
    while first < texts.len() {
        first += part_with_bars(&mut texts[first..]).unwrap_or(1);
    }
    for text in &mut texts {
        if let Cow::Owned(plain) = with_plain_spaces(text) {
            *text = plain.into();
        }
    }
    texts
}

/// The line without the marks that mail puts before a quotation.
pub fn unquoted(line: &str) -> &str {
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
