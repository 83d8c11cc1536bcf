//! `JobSubmitPlugins=lua`: the script's files, and results that are written beside commands.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::Value;

use super::last;
use crate::model::scenario::Standing;
use crate::model::site_script::{
    FieldChange, MAIN_FILE, ScriptFile, ScriptRun, SiteScript, option_of,
};
use crate::model::span::Span;
use crate::syntax::reader::{Field, Reader, turns_off};
use crate::syntax::source::{KNOWN_SECTIONS, Line, Sections, file_name, trim};
use crate::syntax::values::items;

pub const SETTING: &str = "JobSubmitPlugins";

/// Begins the comment that holds a command's results.
pub const RESULTS: &str = " # job_submit: ";

/// Of all the script's files together.
const MOST_BYTES: usize = 1 << 20;

pub fn is_lua(name: &str) -> bool {
    name.ends_with(".lua")
}

/// The sections that the script can read: those in Lua, and those whose names they mention.
pub fn file_names<'a>(sections: &Sections<'a>) -> Vec<&'a str> {
    let lua = || sections.names().filter(|name| is_lua(name));
    let is_mentioned = |name: &str| {
        let quoted = ['"', '\''].map(|mark| format!("{}{mark}", file_name(name)));
        let mut lines = lua().flat_map(|file| sections.lines(file));
        lines.any(|line| quoted.iter().any(|name| line.text.contains(name)))
    };
    let is_own = |name: &str| KNOWN_SECTIONS.contains(&name) || ["lesson", "group"].contains(&name);
    let names = sections.names();
    names
        .filter(|name| is_lua(name) || (!is_own(name) && is_mentioned(name)))
        .collect()
}

pub fn read(reader: &mut Reader, sections: &Sections, settings: &[Field]) -> SiteScript {
    let setting = last(settings, SETTING).filter(|field| !turns_off(&field.value));
    let (lua, others): (Vec<&str>, Vec<&str>) = (setting.iter())
        .flat_map(|field| items(&field.value))
        .partition(|plugin| file_name(plugin) == "lua");
    let script = sections.lines(MAIN_FILE).first();
    let mut files = BTreeMap::new();
    match (script, setting.filter(|_| !lua.is_empty())) {
        (Some(first), None) => reader.warn(
            first.whole(),
            format!("Slurm runs this script only under `{SETTING}=lua`."),
        ),
        (Some(_), Some(field)) => files = read_files(reader, sections, field),
        (None, Some(field)) => unmodelled(
            reader,
            field.span,
            format!(
                "`{SETTING}` is not modelled without its script. Add the site's `{MAIN_FILE}` as a section."
            ),
        ),
        (None, None) => {}
    }
    if let Some(field) = setting.filter(|_| !others.is_empty()) {
        let message = format!(
            "`{SETTING}` is not modelled but for `lua`. Submit jobs here as the site's other code would leave them."
        );
        unmodelled(reader, field.span, message);
    }
    SiteScript {
        files: Rc::new(files),
        written: Rc::new(written_results(reader, sections)),
        cluster: last(settings, "ClusterName").map(|field| field.value.to_lowercase()),
    }
}

fn unmodelled(reader: &mut Reader, span: Span, message: String) {
    reader.not_modelled(span, message);
    for setting in reader.settings.iter_mut().filter(|one| one.span == span) {
        setting.standing = Standing::NotModelled;
    }
}

fn read_files(
    reader: &mut Reader,
    sections: &Sections,
    field: &Field,
) -> BTreeMap<String, ScriptFile> {
    let (mut files, mut bytes) = (BTreeMap::new(), 0);
    for name in file_names(sections) {
        let lines = sections.lines(name);
        let texts = lines.iter().flat_map(|line| [line.text, "\n"]);
        let text = String::from(String::from_iter(texts).trim_start_matches('\u{feff}'));
        bytes += text.len();
        if bytes > MOST_BYTES {
            let message = format!(
                "The script is not run, as the limit is {MOST_BYTES} bytes in all its files."
            );
            unmodelled(reader, field.span, message);
            return BTreeMap::new();
        }
        if let Some(end) = lines.last().filter(|_| is_lua(name)) {
            warn_of_comment(reader, sections, end.number + 1);
        }
        let lines = lines.iter().map(Line::whole).collect();
        files.insert(name.into(), ScriptFile { text, lines });
    }
    files
}

/// Lua's `-- Limits --` is a section's heading too.
fn warn_of_comment(reader: &mut Reader, sections: &Sections, heading: u32) {
    let is_comment = |name: &&str| {
        let first = sections.lines(name).first();
        first.is_some_and(|line| line.number == heading + 1 && !line.text.starts_with("#!"))
            && !name.contains(['.', '/'])
            && !KNOWN_SECTIONS.contains(name)
            && !["lesson", "group"].contains(name)
    };
    if let Some(name) = sections.names().find(is_comment) {
        let span = Span {
            line: heading,
            ..Span::default()
        };
        let message =
            format!("This line ends the script. As a Lua comment, write `--- {name} --`.");
        reader.warn(span, message);
    }
}

/// A line of `commands` without its results, and those.
pub fn split_results(line: &str) -> (&str, Option<&str>) {
    match line.rsplit_once(RESULTS) {
        Some((command, results)) if !trim(command).starts_with('#') => (command, Some(results)),
        _ => (line, None),
    }
}

fn written_results(reader: &mut Reader, sections: &Sections) -> BTreeMap<u32, Vec<ScriptRun>> {
    let mut written = BTreeMap::new();
    for line in sections.lines("commands") {
        let (command, Some(results)) = split_results(line.text) else {
            continue;
        };
        let span = line.span(command.len() + 1..line.text.len());
        match read_results(results, span) {
            Some(runs) => _ = written.insert(line.number, runs),
            None => reader.warn(
                span,
                "This counts as a plain comment. A script's results read `partition=\"long\" time_limit=60`, or `return=-1`.",
            ),
        }
    }
    written
}

/// `partition="long" qos=nil; return=-1`, with a semicolon between two calls.
pub fn read_results(text: &str, span: Span) -> Option<Vec<ScriptRun>> {
    let blank = ScriptRun {
        is_written: true,
        span: Some(span),
        ..ScriptRun::default()
    };
    let (mut runs, mut run, mut rest) = (Vec::new(), blank.clone(), trim(text));
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(';') {
            runs.push(core::mem::replace(&mut run, blank.clone()));
            rest = trim(after);
            continue;
        }
        let (field, text) = rest.split_once('=')?;
        let (new, length) = first_value(text)?;
        if field == "return" {
            run.code = new.as_i64()?.try_into().ok()?;
        } else {
            option_of(field)?;
            run.changes.push(FieldChange {
                field: field.into(),
                old: Value::Null,
                new,
                span: Some(span),
            });
        }
        rest = trim(&text[length..]);
    }
    runs.push(run);
    Some(runs)
}

/// With its length.
fn first_value(text: &str) -> Option<(Value, usize)> {
    if text.starts_with('"') {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        return Some((values.next()?.ok()?, values.byte_offset()));
    }
    let word = text.split([' ', ';']).next()?;
    let value = match word {
        "nil" => Value::Null,
        _ => word.parse::<i64>().ok()?.into(),
    };
    Some((value, word.len()))
}

/// The comment that [`read_results`] reads, with only what bears on the schedule.
pub fn write_results(runs: &[ScriptRun]) -> String {
    let of_run = |run: &ScriptRun| {
        if run.refuses() || run.does_nothing() {
            return format!("return={}", run.code);
        }
        let telling = run
            .changes
            .iter()
            .filter(|change| option_of(&change.field).is_some());
        let pairs = telling.map(|FieldChange { field, new, .. }| match new {
            Value::Null => format!("{field}=nil"),
            _ => format!("{field}={}", new.to_string().replace('#', "\\u0023")),
        });
        pairs.collect::<Vec<_>>().join(" ")
    };
    let results: Vec<String> = runs.iter().map(of_run).collect();
    [RESULTS, &results.join("; ")].concat()
}
