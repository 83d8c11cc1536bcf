//! The formats and sort orders of `squeue`, `sinfo` and `sprio`: `%.8u` with `-o`, `UserName:.8` with `-O`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Request;
use crate::model::arrange::Arrange;
use crate::model::command::CommandOption;
use crate::syntax::values::split_digits;

/// A wider column is taken as this wide.
pub const MAX_WIDTH: usize = 1000;

/// A program's fields, parted by white space, each as `Name:letter:TITLE`. A title that ends in
/// `>` belongs to a field that may overflow to the right.
#[derive(Clone, Copy)]
pub struct FormatFields(pub &'static str);

#[derive(Clone, Copy)]
pub struct FormatField {
    pub name: &'static str,
    letter: &'static str,
    title: &'static str,
}

impl FormatFields {
    fn iter(self) -> impl Iterator<Item = FormatField> {
        self.0.split_whitespace().filter_map(|entry| {
            let (name, rest) = entry.split_once(':')?;
            let (letter, title) = rest.split_once(':')?;
            Some(FormatField {
                name,
                letter,
                title,
            })
        })
    }

    pub fn lettered(self, letter: char) -> Option<FormatField> {
        self.iter().find(|field| field.letter.starts_with(letter))
    }
}

pub struct Column {
    pub field: FormatField,
    /// Zero is as wide as the value.
    pub width: usize,
    right: bool,
    suffix: String,
}

#[derive(Default)]
pub struct Layout {
    prefix: String,
    pub columns: Vec<Column>,
}

impl Layout {
    /// From the command's `--format` or `--Format`, or else from `default`, which has letters.
    pub fn of(request: Request, fields: FormatFields, default: &str) -> Result<Self, String> {
        let layout = match (
            request.value(CommandOption::Format),
            request.value(CommandOption::LongFormat),
        ) {
            (None, Some(names)) => Self::by_names(fields, names),
            (letters, _) => Self::by_letters(fields, letters.unwrap_or(default)),
        };
        layout.map_err(|name| request.no_field(&name))
    }

    fn by_letters(fields: FormatFields, format: &str) -> Result<Self, String> {
        let mut parts = format.split('%');
        let mut layout = Self {
            prefix: parts.next().unwrap_or_default().into(),
            ..Self::default()
        };
        for part in parts.filter(|part| !part.is_empty()) {
            let (right, width, rest) = size(part);
            let Some(suffix) = rest.strip_prefix(char::is_alphabetic) else {
                // Slurm prints what it can't read as it stands, such as `%-8u`.
                let before = layout
                    .columns
                    .last_mut()
                    .map_or(&mut layout.prefix, |column| &mut column.suffix);
                before.extend(["%", part]);
                continue;
            };
            let field = rest
                .chars()
                .next()
                .and_then(|letter| fields.lettered(letter));
            let field = field.ok_or_else(|| format!("%{}", part.trim_end_matches(suffix)))?;
            layout.columns.push(Column {
                field,
                width,
                right,
                suffix: suffix.into(),
            });
        }
        Ok(layout)
    }

    fn by_names(fields: FormatFields, format: &str) -> Result<Self, String> {
        let column = |part: &str| {
            let (name, shape) = part.split_once(':').unwrap_or((part, "20"));
            let (right, width, suffix) = size(shape);
            let field = fields
                .iter()
                .find(|field| field.name.eq_ignore_ascii_case(name));
            Ok(Column {
                field: field.ok_or(name)?,
                width,
                right,
                suffix: suffix.into(),
            })
        };
        let columns = format
            .split(',')
            .filter(|part| !part.is_empty())
            .map(column);
        Ok(Self {
            columns: columns.collect::<Result<_, String>>()?,
            ..Self::default()
        })
    }

    /// The header, unless the command has `--noheader`, and a line for each row.
    pub fn print<Row>(
        &self,
        request: Request,
        rows: &[Row],
        value: impl Fn(&Row, &Column) -> String,
    ) -> String {
        let mut text = String::new();
        if !request.has(CommandOption::Noheader) {
            self.line(&mut text, |column| {
                let title = column.field.title.trim_end_matches('>');
                (
                    title.into(),
                    title.starts_with("NODELIST") || title == "SCHEDNODES",
                )
            });
        }
        for row in rows {
            self.line(&mut text, |column| {
                (value(row, column), column.field.title.ends_with('>'))
            });
        }
        text
    }

    /// `value` also says whether it may overflow a column that is set to the right.
    fn line(&self, text: &mut String, value: impl Fn(&Column) -> (String, bool)) {
        text.push_str(&self.prefix);
        for column in &self.columns {
            let ((value, overflows), width) = (value(column), column.width);
            text.push_str(&match column.right {
                _ if width == 0 => value,
                true if overflows => format!("{value:>width$}"),
                true => format!("{value:>width$.width$}"),
                false => format!("{value:width$.width$}"),
            });
            text.push_str(&column.suffix);
        }
        text.push('\n');
    }
}

/// Reads `.10` or `10`: whether it is to the right, the width, and what follows.
fn size(text: &str) -> (bool, usize, &str) {
    let (digits, rest) = split_digits(text.strip_prefix('.').unwrap_or(text));
    (
        text.starts_with('.'),
        digits.parse().unwrap_or(0).min(MAX_WIDTH),
        rest,
    )
}

/// What a row is sorted by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Number(i64),
    Text(String),
}

/// The letters of an order such as `P,t,-p`, the least significant first, each with the sign before it.
pub fn sort_steps(order: &str) -> Vec<(char, char)> {
    let signed = order.chars().zip(",".chars().chain(order.chars()));
    let mut steps: Vec<_> = signed
        .filter(|(letter, _)| !",+-#".contains(*letter))
        .collect();
    steps.reverse();
    steps
}

/// Keeps the order of equal rows.
pub fn sort<Row, K: Ord>(rows: &mut [Row], sign: char, key: impl Fn(&Row) -> K) {
    if sign == '-' {
        rows.arrange_by_key(|row| core::cmp::Reverse(key(row)));
    } else {
        rows.arrange_by_key(key);
    }
}
