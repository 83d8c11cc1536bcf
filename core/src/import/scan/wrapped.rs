//! Joins the lines that a terminal broke at its right edge, in the middle of words.

use alloc::borrow::Cow;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::records::{self, pair};

use super::{messages, prompts, tables};
use crate::syntax::source::trim;

/// A line's number and text.
pub type Piece<'a> = (u32, Cow<'a, str>);

/// At these widths one broken line is proof enough.
const USUAL_WIDTHS: [usize; 4] = [80, 100, 120, 132];
const NARROWEST: usize = 40;

fn width(text: &str) -> usize {
    text.chars().count()
}

/// Counts no more than two.
fn pairs(text: &str) -> usize {
    // A row of a table may hold `cpu=4`.
    let is_row = trim(text)
        .split(' ')
        .next()
        .is_some_and(|first| first.contains('|'));
    let fields = text.split(' ').filter(|_| !is_row);
    fields.filter_map(pair).take(2).count()
}

fn is_rule(text: &str) -> bool {
    text.contains('-') && text.chars().all(|c| c == '-' || c == ' ')
}

fn begins_anew(text: &str) -> bool {
    let text = trim(text);
    text.is_empty()
        || text.starts_with("#SBATCH")
        || super::is_fence(text)
        || records::begins(text).is_some()
        || prompts::typed(text).is_some()
        || messages::is_output(text)
}

/// Whether the edge fell between two fields, where the space may have been lost.
fn parts_fields(line: &str, next: &str) -> bool {
    let key = |word| pair(word).map(|(key, _)| key.starts_with(char::is_uppercase));
    let (last, first) = (line.rsplit(' ').next(), next.split(' ').next());
    last.is_some_and(|word| word.contains('=') && !word.ends_with(['=', ',']))
        && first
            .and_then(key)
            .is_some_and(|capital| capital || !line.contains(char::is_uppercase))
}

fn continues_header(line: &str, next: &str) -> bool {
    let is_name = |name: &str| name.is_empty() || name.starts_with(char::is_uppercase);
    let named = if line.contains('|') {
        next.split('|').skip(1).all(is_name) && !next.contains("||")
    } else {
        next.split(' ').skip(1).all(is_name)
            && (line.contains(char::is_lowercase) || !next.contains(char::is_lowercase))
    };
    named && !is_rule(next) && !next.contains(|c: char| c.is_ascii_digit())
}

fn continues_record(next: &str) -> bool {
    pairs(next) > 0 || !trim(next).contains(' ') || next.contains(|c: char| c.is_ascii_digit())
}

/// Whether no program or mailer would have ended the line here.
fn is_broken(line: &str, next: &str) -> bool {
    if begins_anew(next) {
        false
    } else if pairs(line) > 0 {
        !next.starts_with("  ") && !parts_fields(line, next) && continues_record(next)
    } else if is_rule(line) {
        is_rule(next)
    } else if tables::is_header(trim(line)) {
        continues_header(line, next)
    } else {
        super::tables::is_open(line)
            || (messages::is_output(line) && !next.starts_with(char::is_uppercase))
    }
}

/// The width of the terminal, if it broke any line.
fn edge(lines: &[Piece]) -> Option<usize> {
    // Prose is written elsewhere, and may be of any length.
    let is_printed = |text: &&str| {
        pairs(text) > 1
            || text.contains('|')
            || trim(text).contains("   ")
            || messages::is_output(text)
    };
    let texts = lines.iter().map(|(_, text)| &**text);
    let edge = texts.filter(is_printed).map(width).max()?;
    let breaks = |widths: core::ops::RangeInclusive<usize>| {
        let near = move |two: &&[Piece]| widths.contains(&width(&two[0].1));
        lines
            .windows(2)
            .filter(near)
            .map(|two| (&*two[0].1, &*two[1].1))
    };
    let broken = breaks(edge..=edge).filter(|(line, next)| is_broken(line, next));
    let broken: Vec<_> = broken.collect();
    // Mail breaks between words, so that its lines are of many lengths.
    let ragged = breaks(edge.saturating_sub(8)..=edge.saturating_sub(2)).filter(|(line, next)| {
        pairs(line) > 1 && pairs(next) > 0 && !next.starts_with(' ') && !begins_anew(next)
    });
    let kinds: BTreeSet<_> = broken.iter().map(|(_, next)| next).collect();
    let is_sure = kinds.len() > 1
        || broken.iter().any(|(line, _)| {
            USUAL_WIDTHS.contains(&edge) || pairs(line) == 0 && !messages::is_output(line)
        });
    (edge >= NARROWEST && is_sure && broken.len() > 2 * ragged.count()).then_some(edge)
}

/// `line` is all that has been joined so far, and `header` that of the table above it.
fn goes_on(line: &str, next: &str, header: Option<&str>) -> bool {
    if pairs(line) > 0 {
        return continues_record(next);
    } else if tables::is_header(trim(line))
        || (header.is_none() && !line.contains(char::is_numeric) && !messages::is_output(line))
    {
        return continues_header(line, next) || is_broken(line, next);
    }
    let lacks_cells = header.is_some_and(|header| match header.matches('|').count() {
        0 => header
            .trim_end()
            .rfind(' ')
            .is_some_and(|last| width(line) <= last + 1),
        bars => line.matches('|').count() < bars,
    });
    let is_tail = !next.contains('|') && !trim(next).contains(' ');
    lacks_cells || is_tail || is_broken(line, next)
}

pub fn joined(lines: Vec<Piece>) -> Vec<Piece> {
    let Some(edge) = edge(&lines) else {
        return lines;
    };
    let mut whole: Vec<Piece> = Vec::new();
    let (mut at_edge, mut header) = (false, None::<usize>);
    for (number, text) in lines {
        let reaches_edge = width(&text) == edge;
        let above = header.map(|place| &*whole[place].1);
        let last = whole
            .last()
            .map(|(_, last)| &**last)
            .filter(|_| at_edge && !begins_anew(&text));
        // No table is so wide, and looking at a longer line each time would be slow.
        match last.filter(|last| last.len() > 2000 || goes_on(last, &text, above)) {
            Some(last) => {
                let gap = if parts_fields(last, &text) { " " } else { "" };
                if let Some((_, last)) = whole.last_mut() {
                    last.to_mut().extend([gap, &text]);
                }
            }
            None => {
                if tables::is_header(trim(&text)) {
                    header = Some(whole.len());
                } else if begins_anew(&text) {
                    header = None;
                }
                whole.push((number, text));
            }
        }
        at_edge = reaches_edge;
    }
    whole
}
