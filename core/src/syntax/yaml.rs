//! A section in YAML, as a tree whose values know their places.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use saphyr_parser::{Event, Marker, Parser, StrInput};

use super::source::{Line, with_plain_spaces};
use crate::model::diagnostic::Diagnostic;
use crate::model::span::Span;

const DEEPEST: usize = 16;

#[derive(Debug)]
pub struct Value {
    pub span: Span,
    pub content: Content,
}

#[derive(Debug)]
pub enum Content {
    Text(String),
    List(Vec<Value>),
    /// Each key is a `Text`.
    Map(Vec<(Value, Value)>),
}

impl Value {
    /// A list of texts reads as they do with commas between.
    pub fn text(&self) -> String {
        match &self.content {
            Content::Text(text) => text.clone(),
            Content::List(items) => items.iter().map(Self::text).collect::<Vec<_>>().join(","),
            Content::Map(_) => String::new(),
        }
    }

    /// Anything but a list counts as a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            _ => core::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> &[(Self, Self)] {
        match &self.content {
            Content::Map(entries) => entries,
            _ => &[],
        }
    }
}

/// The lines as they are read, in which the spans of values count.
pub fn plain<'a>(line: &Line<'a>) -> Cow<'a, str> {
    match with_plain_spaces(line.text) {
        text if text.contains('\r') => text.replace('\r', " ").into(),
        text => text,
    }
}

/// The first document, if there is one.
pub fn read(lines: &[Line]) -> Result<Option<Value>, Diagnostic> {
    let plain: Vec<Cow<str>> = lines.iter().map(plain).collect();
    let text = plain.join("\n");
    let mut reader = YamlReader {
        parser: Parser::new_from_str(&text),
        lines,
        plain: &plain,
    };
    reader.value(0)
}

struct YamlReader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    lines: &'a [Line<'a>],
    plain: &'a [Cow<'a, str>],
}

impl YamlReader<'_> {
    /// `None` at the end of a list, a map or the text.
    fn value(&mut self, depth: usize) -> Result<Option<Value>, Diagnostic> {
        loop {
            let Some(next) = self.parser.next_event() else {
                return Ok(None);
            };
            let (event, place) = next.map_err(|error| {
                let span = self.span(*error.marker(), *error.marker());
                Diagnostic::error(
                    span,
                    format!("This can't be read as YAML: {}.", error.info()),
                )
            })?;
            let span = self.span(place.start, place.end);
            let content = match event {
                Event::Nothing | Event::StreamStart | Event::DocumentStart(_) => continue,
                Event::SequenceEnd | Event::MappingEnd | Event::DocumentEnd | Event::StreamEnd => {
                    return Ok(None);
                }
                Event::Alias(_) => {
                    return Err(Diagnostic::error(
                        span,
                        "Slurm doesn't read YAML's aliases.",
                    ));
                }
                Event::Scalar(text, ..) => Content::Text(text.into()),
                _ if depth == DEEPEST => {
                    return Err(Diagnostic::error(
                        span,
                        format!("The limit is {DEEPEST} levels."),
                    ));
                }
                Event::SequenceStart(..) => Content::List(self.members(depth)?),
                Event::MappingStart(..) => {
                    let mut members = self.members(depth)?.into_iter();
                    Content::Map(
                        core::iter::from_fn(|| members.next().zip(members.next())).collect(),
                    )
                }
            };
            return Ok(Some(Value { span, content }));
        }
    }

    fn members(&mut self, depth: usize) -> Result<Vec<Value>, Diagnostic> {
        core::iter::from_fn(|| self.value(depth + 1).transpose()).collect()
    }

    /// As far as it lies on its first line.
    fn span(&self, start: Marker, end: Marker) -> Span {
        let index = start.line().clamp(1, self.lines.len().max(1)) - 1;
        let Some((line, text)) = self.lines.get(index).zip(self.plain.get(index)) else {
            return Span::default();
        };
        let offset = |column: usize| match text.is_ascii() {
            true => column.min(text.len()),
            false => text
                .char_indices()
                .nth(column)
                .map_or(text.len(), |(at, _)| at),
        };
        let to = if end.line() == start.line() {
            offset(end.col())
        } else {
            text.len()
        };
        line.span(offset(start.col()).min(to)..to)
    }
}
