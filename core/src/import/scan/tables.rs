//! Tables with a header, parted by bars, by rules of dashes, or by spaces.

use alloc::string::String;
use alloc::vec::Vec;

use super::rows::{TableKind, job_state};
use super::sacct::NEVER_ELIGIBLE;
use super::typed;
use crate::import::evidence::{Evidence, Record};
use crate::syntax::source::{Line, is_blank, trim};
use crate::syntax::values::{duration, is_any, time_limit};

/// What `squeue`, `squeue -l` and `sinfo` print. People often leave these lines out.
pub const USUAL_HEADERS: [&str; 3] = [
    "JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)",
    "JOBID PARTITION NAME USER STATE TIME TIME_LIMIT NODES NODELIST(REASON)",
    "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST",
];

/// The columns whose values Slurm cuts short without a sign, with their usual widths.
const USUAL_WIDTHS: [(TableKind, &str, usize); 4] = [
    (TableKind::Queue, "PARTITION", 9),
    (TableKind::Queue, "NAME", 8),
    (TableKind::Queue, "USER", 8),
    (TableKind::Nodes, "REASON", 20),
];

/// How many lines a row may be broken over.
const LONGEST_ROW: usize = 20;

const LONGEST_SUBMIT_LINE: usize = 200;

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

    /// False for a sentence that the columns would cut through, or take for a name.
    fn may_be_row(&self, text: &str, indent: &str, kind: TableKind) -> bool {
        let takes_any_word = matches!(
            kind,
            TableKind::Associations | TableKind::Qos | TableKind::Shares
        );
        let is_prose =
            trim(text).ends_with(['.', '?', '!', ':', ',']) && !trim(text).ends_with("...");
        match self {
            Self::Delimited(_) => true,
            _ if !takes_any_word => true,
            Self::Ruled {
                widths,
                squeezed: false,
            } => {
                let text = text.strip_prefix(indent).unwrap_or(text);
                let cells = self.cells(text);
                let is_parted = |(cell, width): (&&str, &usize)| {
                    cell.chars().nth(*width).is_none_or(|c| c == ' ')
                };
                !is_prose && text.contains("  ") && cells.iter().zip(widths).all(is_parted)
            }
            _ => {
                !is_prose
                    && (text.contains("  ")
                        || text.contains(char::is_numeric)
                        || !text.contains(char::is_uppercase))
            }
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
    could_be_header(text)
        && TableKind::of(&column_names(&Layout::of(text, None).cells(text))).is_some()
}

/// Whether a table may begin with this column.
pub fn may_head(word: &str) -> bool {
    let names = [
        "JobID",
        "JobIDRaw",
        "Partition",
        "NodeList",
        "HostNames",
        "Reason",
        "Account",
        "Cluster",
        "User",
        "Name",
    ];
    is_any(word, &names)
}

/// The columns of the usual table of which this is a row.
fn usual_columns(text: &str) -> Option<Vec<String>> {
    let is_job = text.starts_with(|c: char| c.is_ascii_digit()) && text.contains(':');
    let is_partition = words(text)
        .nth(1)
        .is_some_and(|word| ["up", "down", "drain", "inact"].contains(&word));
    (is_job || is_partition).then_some(())?;
    let cells: Vec<&str> = words(text).collect();
    let fits = |columns: &Vec<String>| {
        let row = record(0, columns, &merged(&cells, columns));
        let has_time =
            duration(row.text("TIME")).is_ok() || time_limit(row.text("TIMELIMIT")).is_ok();
        // A job has one word for its nodes, or a reason in parentheses.
        let place = row.text("NODELIST(REASON)");
        has_time
            && cells.len() + usize::from(text.ends_with(" n/a")) >= columns.len()
            && row.number("NODES").is_some()
            && !place.starts_with(char::is_numeric)
            && TableKind::of(columns).is_some_and(|kind| kind.fits(&row))
    };
    USUAL_HEADERS
        .into_iter()
        .map(|header| words(header).map(String::from).collect())
        .find(fits)
}

/// Whether a table begins here, with its header or without.
pub fn begins(text: &str) -> bool {
    is_header(text) || usual_columns(text).is_some()
}

/// How many of these words make the next row of a table whose line breaks were lost.
pub fn row_length(header: &str, cells: &[&str]) -> Option<usize> {
    let columns = column_names(&words(header).collect::<Vec<_>>());
    // Any words would do for a row of accounts.
    let kind = TableKind::of(&columns).filter(|kind| {
        !matches!(
            kind,
            TableKind::Associations | TableKind::Qos | TableKind::Shares
        )
    })?;
    let count = columns.len();
    let fits = |length: &usize| {
        (cells.get(..*length))
            .is_some_and(|cells| kind.fits(&record(0, &columns, &merged(cells, &columns))))
    };
    let is_closed = |length: &usize| {
        cells
            .get(..*length)
            .is_some_and(|cells| !is_open(&cells.concat()))
    };
    let closed = (count..count + LONGEST_ROW).filter(is_closed).find(fits);
    closed.or([count, count - 1].into_iter().find(fits))
}

pub(super) fn is_open(cell: &str) -> bool {
    cell.matches(['(', '[']).count() > cell.matches([')', ']']).count()
}

fn record(line: u32, columns: &[String], cells: &[String]) -> Record {
    let mut record = Record::at(line);
    for (column, cell) in columns.iter().zip(cells).rev() {
        record.set_shown(column, cell.trim());
        if column == "ELIGIBLE" && cell.trim() == "Unknown" {
            record.set(NEVER_ELIGIBLE, "1");
        }
        if cell.contains(['(', '[']) && is_open(cell) && column != "JOBID" {
            record.mark_cut(column);
        }
    }
    record
}

/// The columns that are only so wide, as the usual format or the spaces of the header show.
fn widths(kind: TableKind, header: &str) -> Vec<(&'static str, usize)> {
    let own = USUAL_WIDTHS.into_iter().filter(|(of, ..)| *of == kind);
    let width = |(_, name, usual): (_, &'static str, usize)| {
        let before = header.find(name).map_or("", |at| &header[..at]);
        let gap = before.len() - before.trim_end().len();
        (name, usual.max(name.len() + gap.saturating_sub(1)))
    };
    own.map(width).collect()
}

pub fn read(evidence: &mut Evidence, lines: &[Line]) -> Option<usize> {
    let first = trim(lines[0].text);
    let (layout, columns, mut next) = match usual_columns(first) {
        Some(columns) => (Layout::Spaced, columns, 0),
        None => could_be_header(first).then(|| header(lines))?,
    };
    let kind = TableKind::of(&columns)?;
    if matches!(&layout, Layout::Ruled { widths, .. } if widths.len() != columns.len()) {
        evidence.garbled = true;
        return None;
    }
    let (indent, widths) = match layout {
        Layout::Ruled { .. } => (indent_of_rule(&lines[next - 1]), Vec::new()),
        Layout::Spaced => ("", widths(kind, if next > 0 { first } else { "" })),
        Layout::Delimited(_) => ("", Vec::new()),
    };
    let mut accounts_above = Vec::new();
    while let gap = blank_lines(&lines[next..])
        && let Some((mut cells, length)) = row(&lines[next + gap..], &layout, &columns, indent)
    {
        let Line { text, number, .. } = lines[next + gap];
        let is_ruled = matches!(layout, Layout::Ruled { .. });
        if (gap > 0 && !layout.is_surely_a_row(text, columns.len()))
            || !layout.may_be_row(text, indent, kind)
        {
            break;
        }
        if is_ruled && cells.len() != columns.len() {
            evidence.garbled |= !text.ends_with(['.', '?', ':', ',']);
            break;
        }
        // The tree of accounts is drawn by indenting.
        let depth = cells[0].len() - cells[0].trim_start().len();
        for cell in cells.iter_mut().filter(|_| is_ruled) {
            if let Some(start) = cell.trim_end().strip_suffix('+') {
                *cell = alloc::format!("{start}...");
            }
        }
        let mut record = record(number, &columns, &cells).with("Depth", &alloc::format!("{depth}"));
        for (column, width) in &widths {
            if record.text(column).len() == *width {
                record.mark_cut(column);
            }
        }
        if let Some(("PartitionName", name)) = &evidence.asked_about
            && matches!(kind, TableKind::Nodes | TableKind::Queue)
            && record.get("PARTITION").is_none()
        {
            record.set("PARTITION", name);
        }
        if !kind.fits(&record) || evidence.excess.is_some() {
            break;
        }
        kind.add(evidence, record, &mut accounts_above);
        evidence.check_limits();
        next += gap + length;
        next += rest_of_submit_line(&lines[next..], &layout, &columns);
    }
    (next > 0).then_some(next)
}

/// A wrapped command may run over several lines. Gives how many come before the next row.
fn rest_of_submit_line(lines: &[Line], layout: &Layout, columns: &[String]) -> usize {
    if columns.last().is_none_or(|last| last != "SUBMITLINE") {
        return 0;
    }
    let mut ahead = lines.iter().take(LONGEST_SUBMIT_LINE);
    ahead
        .position(|line| is_full_row(line.text, layout, columns))
        .unwrap_or(0)
}

/// It has an id and every cell, so it is no prompt or message, whatever a cell holds.
fn is_full_row(text: &str, layout: &Layout, columns: &[String]) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && matches!(layout, Layout::Delimited(mark) if text.matches(mark).count() + 1 >= columns.len())
}

fn blank_lines(lines: &[Line]) -> usize {
    lines
        .iter()
        .take_while(|line| super::is_filler(trim(line.text)))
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
    if (!is_full_row(first, layout, columns) && ends(first))
        || matches!(layout, Layout::Delimited(mark) if !first.contains(mark))
    {
        return None;
    }
    let mut text = String::from(first.strip_prefix(indent).unwrap_or(first));
    let mut length = 1;
    while layout.cells(&text).len() < columns.len() && length < LONGEST_ROW {
        let missing = columns.len() - layout.cells(&text).len();
        let rest_of_it = |line: &&Line| match layout {
            // A partition without nodes has no list of them.
            Layout::Spaced if trim(&text).ends_with(" n/a") => false,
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
    let cells = layout.cells(&text);
    let cells = match layout {
        Layout::Spaced => merged(&cells, columns),
        _ => cells.into_iter().map(String::from).collect(),
    };
    let enough = cells.len() + 1 >= columns.len() || matches!(layout, Layout::Ruled { .. });
    (enough && !cells.is_empty()).then_some((cells, length))
}

/// Words as cells. The surplus belongs to a reason in parentheses, then to a name or a node's reason.
fn merged(words: &[&str], columns: &[String]) -> Vec<String> {
    let mut cells: Vec<String> = words.iter().copied().map(String::from).collect();
    let last = columns.len() - 1;
    let place = |name: &str| columns.iter().position(|column| column == name);
    let opening = (last..words.len()).find(|at| words[*at].starts_with('('));
    // A state in its own place shows that the name before it is one word.
    let state = place("ST").or(place("STATE"));
    let is_aligned = state > place("NAME")
        && (state.and_then(|at| words.get(at))).is_some_and(|word| job_state(word).is_some());
    let reason = place("REASON");
    let spaced = (reason.filter(|_| is_aligned).or(place("NAME")).or(reason)).unwrap_or(last);
    let mut join = |at: usize, surplus: Option<usize>| {
        let surplus = surplus.unwrap_or(cells.len().saturating_sub(columns.len()));
        if surplus > 0 {
            let joined = cells.drain(at..=at + surplus).collect::<Vec<_>>().join(" ");
            cells.insert(at, joined);
        }
    };
    if let Some(at) = opening.filter(|_| columns[last].contains("REASON")) {
        join(at, Some(words.len() - 1 - at));
    }
    join(spaced, None);
    cells
}
