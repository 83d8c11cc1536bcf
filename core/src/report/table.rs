//! The tables of `sacct`, `sshare` and `sacctmgr`: columns over a rule, or parted by `|`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Request;
use super::format::MAX_WIDTH;
use crate::model::command::CommandOption;
use crate::syntax::values;

#[derive(Clone, Copy)]
struct Column {
    /// The first of its names.
    name: &'static str,
    title: &'static str,
    /// Negative to the left.
    width: i32,
}

pub struct Table<'a> {
    request: Request<'a>,
    columns: Vec<Column>,
}

impl<'a> Table<'a> {
    /// `fields` are parted by white space, each as `Name/Alias:width` or `Name:width:Title`.
    /// `format` names them, as in `User,Account%-20`. The error is a name that no field begins with.
    pub fn new<'f>(
        request: Request<'a>,
        fields: &'static str,
        format: &'f str,
    ) -> Result<Self, &'f str> {
        let column = |item: &'f str| {
            let (name, width) = item.split_once('%').unwrap_or((item, ""));
            let whole = find(fields, |known| known.eq_ignore_ascii_case(name));
            let begins = |known: &str| {
                known
                    .get(..name.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(name))
            };
            let column = whole.or_else(|| find(fields, begins)).ok_or(name)?;
            let width = width.parse::<i32>().ok().filter(|width| *width != 0);
            let most = MAX_WIDTH as i32;
            Ok::<_, &str>(Column {
                width: width.map_or(column.width, |width| width.clamp(-most, most)),
                ..column
            })
        };
        let columns = values::items(format)
            .map(column)
            .collect::<Result<_, _>>()?;
        Ok(Self { request, columns })
    }

    pub fn print<Row>(&self, rows: &[Row], value: impl Fn(&Row, &str) -> String) -> String {
        let mut text = String::new();
        if !self.request.has(CommandOption::Noheader) {
            self.line(&mut text, "", |column| column.title.replace('_', " "));
            if !self.is_parsable() {
                self.line(&mut text, "", |column| {
                    "-".repeat(column.width.unsigned_abs() as usize)
                });
            }
        }
        for row in rows {
            self.line(&mut text, "+", |column| value(row, column.name));
        }
        text
    }

    fn is_parsable(&self) -> bool {
        self.request.has(CommandOption::Parsable) || self.request.has(CommandOption::Parsable2)
    }

    /// A value that is too long ends in `cut_mark`.
    fn line(&self, text: &mut String, cut_mark: &str, value: impl Fn(&Column) -> String) {
        let values = self.columns.iter().map(|column| (column, value(column)));
        if self.is_parsable() {
            let delimiter = self.request.value(CommandOption::Delimiter).unwrap_or("|");
            text.push_str(&super::text::join(
                values.map(|(_, value)| value),
                delimiter,
            ));
            text.push_str(if self.request.has(CommandOption::Parsable2) {
                ""
            } else {
                delimiter
            });
        } else {
            text.extend(values.map(|(column, value)| {
                let width = column.width.unsigned_abs() as usize;
                match width - cut_mark.len() {
                    kept if value.chars().count() > width => format!("{value:.kept$}{cut_mark} "),
                    _ if column.width < 0 => format!("{value:width$} "),
                    _ => format!("{value:>width$} "),
                }
            }));
        }
        text.push('\n');
    }
}

fn find(fields: &'static str, matches: impl Fn(&str) -> bool) -> Option<Column> {
    fields.split_whitespace().find_map(|entry| {
        let mut parts = entry.split(':');
        let (names, width) = (parts.next()?, parts.next()?.parse().ok()?);
        let name = names.split('/').next()?;
        let title = parts.next().unwrap_or(name);
        names
            .split('/')
            .any(&matches)
            .then_some(Column { name, title, width })
    })
}
