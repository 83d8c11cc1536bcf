//! Batch scripts: their `#SBATCH` lines, and what their body does.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::foreign::System;
use super::words::{self, Dialect, Word};
use super::{ClientRefusal, getopt, steps};
use crate::model::command::{JobBody, JobStep};
use crate::model::scenario::{Setting, Standing};
use crate::model::span::Span;
use crate::model::time::Duration;
use crate::syntax::limits;
use crate::syntax::reader::{Field, Pair, Reader};
use crate::syntax::source::{Line, Statement, is_blank, trim};
use crate::syntax::values::{is_any, split_digits};

#[derive(Debug, Default)]
pub struct Script {
    /// The options of each part of a heterogeneous job.
    pub parts: Vec<Vec<Field>>,
    /// What its `#PBS` or `#BSUB` lines come to, unless `--ignore-pbs` is given.
    pub foreign: Option<Result<Vec<Field>, ClientRefusal>>,
    pub body: JobBody,
    pub steps: Option<Rc<[JobStep]>>,
    pub text: Option<Rc<str>>,
}

/// Where the options of an `#SBATCH` line begin.
pub fn directive(line: &str) -> Option<usize> {
    ["#SBATCH", "#SLURM"]
        .iter()
        .find(|mark| line.starts_with(*mark))
        .map(|mark| mark.len())
}

/// The lines before the first command, which alone may hold options, and the rest.
pub fn head_and_tail<'l, 'a>(lines: &'l [Line<'a>]) -> (&'l [Line<'a>], &'l [Line<'a>]) {
    let is_command = |line: &Line| !trim(line.text).is_empty() && !trim(line.text).starts_with('#');
    lines.split_at(lines.iter().position(is_command).unwrap_or(lines.len()))
}

/// `named_at` is where the command line names the script.
pub fn read(reader: &mut Reader, lines: &[Line], named_at: Span) -> Result<Script, ClientRefusal> {
    match lines.first() {
        None => return Err(ClientRefusal::sbatch(named_at, "Batch script is empty!")),
        Some(first) if first.text.trim_start_matches('\u{feff}').starts_with("#!") => {}
        Some(first) => {
            let text = "This does not look like a batch script.  The first\n\
                        line must start with #! followed by the path to an interpreter.\n\
                        For instance: #!/bin/sh";
            return Err(ClientRefusal::sbatch(first.whole(), text));
        }
    }
    let (head, tail) = head_and_tail(lines);
    for line in tail.iter().filter(|line| directive(line.text).is_some()) {
        let first = tail[0].number;
        reader.warn(
            line.whole(),
            format!(
                "sbatch ignores this line, as it comes after the first command, on line {first}."
            ),
        );
    }
    let mut parts = Vec::new();
    for part in directives(reader, head)? {
        let (options, rest) = getopt::options(reader.catalog.scope("sbatch"), &part)?;
        if let Some(stray) = rest.first() {
            return Err(ClientRefusal::sbatch(
                stray.span,
                &format!("Invalid directive found in batch script: {}", stray.text),
            ));
        }
        parts.push(
            options
                .into_iter()
                .map(|(entry, pair)| reader.list(entry, pair))
                .collect(),
        );
    }
    let steps = steps::read(reader.catalog, tail);
    reader.settings.extend(
        steps
            .iter()
            .flat_map(|step| &step.options.given)
            .map(|given| Setting {
                name: given.name,
                span: given.span,
                standing: Standing::Used,
            }),
    );
    Ok(Script {
        parts,
        foreign: System::lines_of(lines).map(|(system, own)| translated(reader, system, &own)),
        body: body(lines.iter().map(|line| line.text)),
        steps: some(steps),
        text: Some(String::from_iter(lines.iter().flat_map(|line| [line.text, "\n"])).into()),
    })
}

/// What `sbatch` makes of `--wrap`.
pub fn wrapped(reader: &Reader, wrap: Option<&Field>, keeps_text: bool) -> Script {
    let command = wrap.map_or("", |field| field.value.as_str());
    Script {
        body: wrap.map_or_else(JobBody::default, |_| body([command].into_iter())),
        steps: wrap.and_then(|wrap| some(steps::read_wrapped(reader.catalog, wrap))),
        text: keeps_text.then(|| format!("#!/bin/sh\n\n{command}\n").into()),
        ..Script::default()
    }
}

fn some(steps: Vec<JobStep>) -> Option<Rc<[JobStep]>> {
    (!steps.is_empty()).then(|| steps.into())
}

fn translated(
    reader: &mut Reader,
    system: System,
    lines: &[Line],
) -> Result<Vec<Field>, ClientRefusal> {
    let (scope, mut fields) = (reader.catalog.scope("sbatch"), Vec::new());
    for &line in lines.iter().take(limits::SCRIPT_OPTIONS) {
        for given in system.options(line)? {
            let meant = system.translate(&given).into_iter();
            let pairs = meant.map(|(option, value)| Pair::new(option.name(), &value, given.span));
            fields.extend(pairs.filter_map(|pair| reader.field(scope, pair)));
        }
    }
    Ok(fields)
}

fn directives(reader: &mut Reader, head: &[Line]) -> Result<Vec<Vec<Word>>, ClientRefusal> {
    let (mut parts, mut part, mut total) = (vec![], vec![], 0);
    for &line in head {
        let Some(start) = directive(line.text) else {
            if directive(trim(line.text)).is_some() {
                reader.warn(line.whole(), "sbatch ignores this line, as it is indented.");
            }
            continue;
        };
        for word in words::split(&Statement::single(line), start, Dialect::Directive)? {
            total += 1;
            word.check_typography(reader);
            if total > limits::SCRIPT_OPTIONS {
                return Err(ClientRefusal::new(
                    word.span,
                    format!(
                        "The limit is {} words in a script's options.",
                        limits::SCRIPT_OPTIONS
                    ),
                ));
            } else if is_any(&word.text, &["hetjob", "packjob"]) {
                parts.push(core::mem::take(&mut part));
            } else {
                part.push(word);
            }
        }
    }
    parts.push(part);
    Ok(parts)
}

/// The commands that always run: not comments, guards against errors, or those in a branch or function.
fn unconditional<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let code = lines.map(trim).filter(|line| !line.starts_with('#'));
    let code = code.filter_map(|line| line.split(" #").next());
    let mut depth = 0_usize;
    let sure = code.flat_map(|line| line.split(';')).filter_map(|command| {
        let mut words = command.split(is_blank).filter(|word| !word.is_empty());
        let first = words
            .clone()
            .find(|word| !["then", "else", "do"].contains(word))?;
        depth += usize::from(
            matches!(first, "if" | "case")
                || words.any(|word| word == "{" || word.ends_with("(){")),
        );
        depth = depth.saturating_sub(matches!(first, "fi" | "esac" | "}").into());
        let is_guard = matches!(first, "[" | "[[" | "test" | "trap");
        command
            .split("||")
            .next()
            .filter(|_| depth == 0 && !is_guard)
    });
    sure.collect()
}

/// The first `sleep` gives the run time, and the first `exit` the status.
pub fn body<'a>(lines: impl Iterator<Item = &'a str>) -> JobBody {
    let commands = unconditional(lines);
    let argument = |command: &'static str| {
        let after = move |line: &'a str| {
            let whole_word =
                move |at: &usize| !line[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            let places = line
                .match_indices(command)
                .map(|(at, _)| at)
                .filter(whole_word);
            let rests =
                places.filter_map(move |at| line[at + command.len()..].strip_prefix(is_blank));
            rests.map(|rest| split_digits(trim(rest)))
        };
        commands
            .iter()
            .copied()
            .flat_map(after)
            .find(|(digits, _)| !digits.is_empty())
    };
    let run_time = argument("sleep").map(|(digits, rest)| {
        let unit = match rest.chars().next() {
            Some('m') => 60,
            Some('h') => 3600,
            Some('d') => 86_400,
            _ => 1,
        };
        Duration(i64::from(digits.parse().unwrap_or(u32::MAX)) * unit)
    });
    let status = argument("exit").and_then(|(digits, _)| digits.parse::<u32>().ok());
    JobBody {
        run_time,
        exit_code: status.unwrap_or(0) % 256,
    }
}
