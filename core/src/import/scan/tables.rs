//! Tables with a header, parted by bars, by rules of dashes, or by spaces.

use alloc::string::String;
use alloc::vec::Vec;

use super::rows::{self, Kind};
use super::typed;
use crate::import::evidence::{Evidence, Record};
use crate::syntax::source::{Line, is_blank, trim};
use crate::syntax::values::duration;

/// What `squeue` prints when it is not told otherwise. People often leave this line out.
const SQUEUE_HEADER: [&str; 8] = [
    "JOBID",
    "PARTITION",
    "NAME",
    "USER",
    "ST",
    "TIME",
    "NODES",
    "NODELIST(REASON)",
];

/// How many lines a row may be broken over.
const LONGEST_ROW: usize = 20;

enum Layout {
    Delimited(&'static str),
    Ruled {
        /// Of each column, in characters.
        widths: Vec<usize>,
        /// Mail or chat has made one space of many, so an empty cell can't be told.
        squeezed: bool,
    },
    Spaced,
}

fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(is_blank).filter(|word| !word.is_empty())
}

impl Layout {
    fn of(header: &str, below: Option<&Line>) -> Self {
        let rule = below
            .map(|line| trim(line.text))
            .filter(|text| text.starts_with("--") && text.chars().all(|c| c == '-' || c == ' '));
        match (
            ["|#", "|"].into_iter().find(|mark| header.contains(mark)),
            rule,
        ) {
            (Some(mark), _) => Self::Delimited(mark),
            (None, Some(rule)) => {
                let squeezed = !header.contains("  ") && trim(header).len() < rule.len();
                let widths = words(rule).map(str::len).collect();
                Self::Ruled { widths, squeezed }
            }
            (None, None) => Self::Spaced,
        }
    }

    /// After a blank line, which may as well have ended the table.
    fn is_surely_a_row(&self, text: &str, columns: usize) -> bool {
        let is_figure = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        let is_prose = !words(text).any(is_figure) || trim(text).ends_with(['.', '?', ':', ',']);
        match self {
            Self::Delimited(_) => self.cells(text).len() == columns,
            Self::Spaced => words(text).count() >= columns && !is_prose,
            Self::Ruled { .. } => trim(text).contains("  ") && !is_prose,
        }
    }

    fn cells<'a>(&self, text: &'a str) -> Vec<&'a str> {
        match self {
            Self::Delimited(mark) => text.split(mark).collect(),
            Self::Spaced | Self::Ruled { squeezed: true, .. } => words(text).collect(),
            Self::Ruled { widths, .. } => {
                let mut rest = text;
                let cell = |width: &usize| {
                    let cell;
                    (cell, rest) = rest.split_at(
                        rest.char_indices()
                            .nth(width + 1)
                            .map_or(rest.len(), |(at, _)| at),
                    );
                    cell
                };
                widths.iter().map(cell).collect()
            }
        }
    }
}

fn column_names(cells: &[&str]) -> Vec<String> {
    cells
        .iter()
        .map(|cell| cell.replace(is_blank, "").to_ascii_uppercase())
        .collect()
}

fn could_be_header(text: &str) -> bool {
    let capitals = || words(text).all(|word| !word.starts_with(char::is_lowercase));
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.contains('=')
        && (text.contains('|') || capitals())
}

pub fn is_header(text: &str) -> bool {
    could_be_header(text) && Kind::of(&column_names(&Layout::of(text, None).cells(text))).is_some()
}

fn is_squeue_row(text: &str) -> bool {
    let cells: Vec<&str> = words(text).take(8).collect();
    text.starts_with(|c: char| c.is_ascii_digit())
        && cells.len() == 8
        && rows::job_state(cells[4]).is_some()
        && duration(cells[5]).is_ok()
}

pub fn read(evidence: &mut Evidence, lines: &[Line]) -> Option<usize> {
    let first = trim(lines[0].text);
    let (layout, columns, mut next) = if is_squeue_row(first) {
        (Layout::Spaced, column_names(&SQUEUE_HEADER), 0)
    } else {
        could_be_header(first).then(|| header(lines))?
    };
    let kind = Kind::of(&columns)?;
    if matches!(&layout, Layout::Ruled { widths, .. } if widths.len() != columns.len()) {
        evidence.garbled = true;
        return Some(next);
    }
    let indent = match layout {
        Layout::Ruled { .. } => indent_of_rule(&lines[next - 1]),
        _ => "",
    };
    let mut accounts_above = Vec::new();
    while let gap = blank_lines(&lines[next..])
        && let Some((cells, length)) = row(&lines[next + gap..], &layout, &columns, indent)
    {
        let text = lines[next + gap].text;
        if gap > 0 && !layout.is_surely_a_row(text, columns.len()) {
            break;
        }
        if matches!(layout, Layout::Ruled { .. }) && cells.len() != columns.len() {
            evidence.garbled |= !text.ends_with(['.', '?', ':', ',']);
            break;
        }
        let mut record = Record::at(lines[next + gap].number);
        for (column, cell) in columns.iter().zip(&cells).rev() {
            record.set(
                column,
                cell.trim()
                    .trim_end_matches(|c| c == '+' && matches!(layout, Layout::Ruled { .. })),
            );
        }
        for (column, cell) in columns.iter().zip(&cells) {
            if matches!(layout, Layout::Ruled { .. }) && cell.trim().ends_with('+') {
                record.mark_cut(column);
            }
        }
        // The tree of accounts is drawn by indenting.
        record.set(
            "Depth",
            &alloc::format!("{}", cells[0].len() - cells[0].trim_start().len()),
        );
        if !kind.fits(&record) || evidence.excess.is_some() {
            break;
        }
        kind.add(evidence, record, &mut accounts_above);
        evidence.check_limits();
        next += gap + length;
    }

    (next > 0).then_some(next)
}

fn blank_lines(lines: &[Line]) -> usize {
    lines
        .iter()
        .take_while(|line| trim(line.text).is_empty())
        .count()
}

fn indent_of_rule<'a>(rule: &Line<'a>) -> &'a str {
    rule.text.split('-').next().unwrap_or_default()
}

/// The table's layout, its columns, and where its rows begin.
fn header(lines: &[Line]) -> (Layout, Vec<String>, usize) {
    let below = 1 + blank_lines(&lines[1..]);
    let layout = Layout::of(lines[0].text, lines.get(below));
    let (mut cells, mut length) = (layout.cells(lines[0].text), 1);
    match layout {
        Layout::Ruled { .. } => {
            let indent = indent_of_rule(&lines[below]);
            (cells, length) = (
                layout.cells(lines[0].text.strip_prefix(indent).unwrap_or(lines[0].text)),
                below + 1,
            );
        }
        // Mail breaks a long header in two.
        Layout::Spaced
            if is_header(trim(lines[0].text))
                && lines
                    .get(1)
                    .is_some_and(|line| trim(line.text).starts_with("NODELIST")) =>
        {
            cells.extend(words(lines[1].text));
            length = 2;
        }
        _ => {}
    }
    let columns = column_names(&cells);
    (layout, columns, length)
}

/// The cells of the row that begins `lines`, and how many lines it takes.
fn row(
    lines: &[Line],
    layout: &Layout,
    columns: &[String],
    indent: &str,
) -> Option<(Vec<String>, usize)> {
    let first = lines.first()?.text;
    let ends = |text: &str| {
        trim(text).is_empty()
            || super::is_fence(trim(text))
            || super::messages::is_output(trim(text))
            || typed(trim(text)).is_some()
            || is_header(trim(text))
    };
    if ends(first) || matches!(layout, Layout::Delimited(mark) if !first.contains(mark)) {
        return None;
    }
    let mut text = String::from(first.strip_prefix(indent).unwrap_or(first));
    let mut length = 1;
    while layout.cells(&text).len() < columns.len() && length < LONGEST_ROW {
        let missing = columns.len() - layout.cells(&text).len();
        let rest_of_it = |line: &&Line| match layout {
            Layout::Spaced => {
                !ends(line.text)
                    && (words(line.text).count() <= missing || trim(line.text).starts_with('('))
            }
            Layout::Ruled { .. } => false,
            Layout::Delimited(_) => {
                layout.cells(line.text).len() <= missing + 1 && typed(trim(line.text)).is_none()
            }
        };
        let Some(more) = lines.get(length).filter(rest_of_it) else {
            break;
        };
        text = text + " " + more.text;
        length += 1;
    }
    let mut cells: Vec<String> = layout.cells(&text).into_iter().map(String::from).collect();
    if matches!(layout, Layout::Spaced) && cells.len() > columns.len() {
        // The surplus words belong to a reason in parentheses, or else to the job's name.
        let in_reason = cells[columns.len() - 1].starts_with('(');
        let at = columns
            .iter()
            .position(|name| {
                (name == "NAME" && !in_reason) || (name == "REASON" && columns[0] == "REASON")
            })
            .unwrap_or(columns.len() - 1);
        let joined = cells
            .drain(at..=at + cells.len() - columns.len())
            .collect::<Vec<_>>()
            .join(" ");
        cells.insert(at, joined);
    }
    let enough = cells.len() + 1 >= columns.len() || matches!(layout, Layout::Ruled { .. });
    (enough && !cells.is_empty()).then_some((cells, length))
}
