//! A scenario's text as sections and lines, each piece knowing its place.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::model::span::Span;

/// The sections whose names have a meaning. Any other is a script or an included file.
pub const KNOWN_SECTIONS: [&str; 9] = [
    "playground",
    "slurm.conf",
    "gres.conf",
    "topology.conf",
    "topology.yaml",
    "hardware",
    "paste",
    "state",
    "commands",
];

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub number: u32,
    pub text: &'a str,
    /// Made from the line with this number, whose columns are therefore not its own.
    pub derived: bool,
}

impl Line<'_> {
    pub fn span(&self, part: Range<usize>) -> Span {
        let part = if self.derived { 0..0 } else { part };
        Span {
            line: self.number,
            start: part.start as u32,
            end: part.end as u32,
        }
    }

    pub fn whole(&self) -> Span {
        let end = self.text.trim_end_matches(is_blank).len();
        self.span(end - trim(self.text).len()..end)
    }
}

/// Lines may end in a carriage return alone, if all do.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    let lines = text
        .split_terminator(end)
        .map(|line| line.strip_suffix('\r').unwrap_or(line));
    lines.zip(1..).map(|(text, number)| Line {
        number,
        text,
        derived: false,
    })
}

/// The text in a form to which lines can be added.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\n') {
        text.into()
    } else {
        text.replace('\r', "\n").into()
    }
}

/// White space, and the marks without width that editors and web pages leave behind.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// The line with a space for each tab or other kind of space, and without marks that have no width.
pub fn with_plain_spaces(line: &str) -> Cow<'_, str> {
    let is_plain = (line.bytes()).fold(true, |all, byte| all & (b' '..=b'~').contains(&byte));
    if !is_plain && line.contains(|c| c != ' ' && is_blank(c)) {
        let visible = line.chars().filter(|c| c.is_whitespace() || !is_blank(*c));
        visible
            .map(|c| if c.is_whitespace() { ' ' } else { c })
            .collect()
    } else {
        line.into()
    }
}

/// Text without a known section is a bare paste.
pub fn is_scenario(text: &str) -> bool {
    let mut names = lines(text).filter_map(|line| header(line.text));
    names.any(|name| KNOWN_SECTIONS.contains(&name))
}

/// A scenario or a bare paste, in a form to which sections can be added.
pub fn extensible(text: &str) -> String {
    [missing_heading(text), &with_line_feeds(text)].concat()
}

/// What a bare paste needs before a section is added. It would otherwise become the description, which a
/// link holds as it is.
pub fn missing_heading(text: &str) -> &'static str {
    match text.is_empty() || is_scenario(text) {
        true => "",
        false => "-- paste --\n",
    }
}

/// The name in a line such as `-- slurm.conf --`.
pub fn header(line: &str) -> Option<&str> {
    let inside = trim(line).strip_prefix("--")?.strip_suffix("--")?;
    let name = trim(inside);
    let spaced = inside.starts_with(is_blank) && inside.ends_with(is_blank);
    let known = KNOWN_SECTIONS
        .iter()
        .find(|known| known.eq_ignore_ascii_case(name));
    (spaced && !name.is_empty() && !name.contains(is_blank)).then(|| *known.unwrap_or(&name))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A repeated section continues the earlier one. The text before the first has the empty name.
#[derive(Clone, Debug, Default)]
pub struct Sections<'a>(BTreeMap<&'a str, Vec<Line<'a>>>);

impl<'a> Sections<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut sections = BTreeMap::<&str, Vec<Line>>::new();
        let mut current = sections.entry("").or_default();
        for line in lines(text) {
            match header(line.text) {
                Some(name) => current = sections.entry(name).or_default(),
                None => current.push(line),
            }
        }
        Self(sections)
    }

    pub fn prepend(&mut self, name: &'a str, lines: impl Iterator<Item = Line<'a>>) {
        self.0.entry(name).or_default().splice(..0, lines);
    }

    pub fn lines(&self, name: &str) -> &[Line<'a>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// The section with this path or, failing that, with its file name.
    pub fn file(&self, path: &str) -> Option<(&'a str, &[Line<'a>])> {
        let name = file_name(path);
        let found = self
            .0
            .get_key_value(path)
            .or_else(|| self.0.get_key_value(name));
        let found = found.filter(|(name, _)| !name.is_empty())?;
        Some((found.0, found.1))
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.0.keys().copied().filter(|name| !name.is_empty())
    }
}

/// A line with those that continue it after a backslash.
#[derive(Debug)]
pub struct Statement<'a> {
    pub text: Cow<'a, str>,
    /// Each line, after where it begins in `text`.
    pieces: Vec<(usize, Line<'a>)>,
}

impl<'a> Statement<'a> {
    pub fn single(line: Line<'a>) -> Self {
        Self {
            text: Cow::Borrowed(line.text),
            pieces: vec![(0, line)],
        }
    }

    /// Without the text from this byte on.
    pub fn until(&self, end: usize) -> Self {
        Self {
            text: Cow::Owned(self.text[..end].into()),
            pieces: self.pieces.clone(),
        }
    }

    /// The part of `text`, as far as it lies on one line.
    pub fn span(&self, part: Range<usize>) -> Span {
        let after = self
            .pieces
            .partition_point(|(start, _)| *start <= part.start);
        let (start, line) = self.pieces[after - 1];
        line.span(part.start - start..(part.end - start).min(line.text.len()))
    }

    pub fn first_line(&self) -> Line<'a> {
        self.pieces[0].1
    }

    pub fn last_line(&self) -> Line<'a> {
        self.pieces[self.pieces.len() - 1].1
    }
}

/// The statements that aren't empty, once `content` has cut the comment off each line.
pub fn statements<'a>(
    lines: &[Line<'a>],
    content: fn(&str) -> &str,
) -> impl Iterator<Item = Statement<'a>> {
    let mut lines = lines.iter();
    let all = core::iter::from_fn(move || {
        let mut statement = Statement {
            text: Cow::Borrowed(""),
            pieces: Vec::new(),
        };
        for &line in lines.by_ref() {
            let text = content(line.text).trim_end_matches(is_blank);
            let continued = text.strip_suffix('\\');
            statement.pieces.push((statement.text.len(), line));
            statement.text += continued.unwrap_or(text);
            if continued.is_none() {
                break;
            }
        }
        (!statement.pieces.is_empty()).then_some(statement)
    });
    all.filter(|statement| !trim(&statement.text).is_empty())
}

/// Names the character in `text` that a word processor put in place of a quote or hyphen.
pub fn typographic_fault(text: &str) -> Option<String> {
    if text.is_ascii() {
        return None;
    }
    text.chars().find_map(|c| {
        let (name, plain) = match c {
            '‘' | '’' | '‚' => ("a curly quote", "`'`"),
            '“' | '”' | '„' => ("a curly quote", "`\"`"),
            '–' => ("an en dash", "`-` or `--`"),
            '—' => ("an em dash", "`-` or `--`"),
            '−' | '‐' | '‑' => ("a typographic hyphen", "`-`"),
            _ => return None,
        };
        Some(alloc::format!(
            "`{c}` is {name}, as word processors write. Type {plain}."
        ))
    })
}
