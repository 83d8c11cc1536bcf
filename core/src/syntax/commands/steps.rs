//! The `srun` lines of a batch script, with the `&`, `wait` and `for` around them.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::words::{self, Dialect, Word};
use super::{getopt, job_options};
use crate::model::command::{GivenOption, JobStep};
use crate::syntax::catalog::Catalog;
use crate::syntax::reader::Field;
use crate::syntax::source::{Line, file_name, statements};

/// Of one script, counting each round of a loop.
const MOST_STEPS: u32 = 1000;

/// Words that may come before a command.
const OPENERS: [&str; 10] = [
    "do", "then", "else", "if", "time", "exec", "nohup", "!", "(", "{",
];

/// A step that is given one of these gets what it would take over from its job anyway.
const OF_THE_JOB: [(&str, &str); 9] = [
    ("--ntasks", "SLURM_NTASKS"),
    ("--ntasks", "SLURM_NPROCS"),
    ("--nodes", "SLURM_NNODES"),
    ("--nodes", "SLURM_JOB_NUM_NODES"),
    ("--cpus-per-task", "SLURM_CPUS_PER_TASK"),
    ("--ntasks-per-node", "SLURM_NTASKS_PER_NODE"),
    ("--mem", "SLURM_MEM_PER_NODE"),
    ("--mem-per-cpu", "SLURM_MEM_PER_CPU"),
    ("--gpus", "SLURM_GPUS"),
];

/// Those that decide what a step gets.
const STEP_OPTIONS: [&str; 14] = [
    "--exact",
    "--overlap",
    "--nodes",
    "--ntasks",
    "--ntasks-per-node",
    "--cpus-per-task",
    "--mem",
    "--mem-per-cpu",
    "--gres",
    "--gpus",
    "--gpus-per-node",
    "--gpus-per-task",
    "--overcommit",
    "--exclusive",
];

/// With one of these, what a step gets is not modelled.
const UNREAD_OPTIONS: [&str; 12] = [
    "--nodelist",
    "--exclude",
    "--relative",
    "--jobid",
    "--het-group",
    "--cpus-per-gpu",
    "--mem-per-gpu",
    "--ntasks-per-gpu",
    "--tres-per-task",
    "--gpus-per-socket",
    "--threads-per-core",
    "--external-launcher",
];

pub fn read(catalog: &Catalog, lines: &[Line]) -> Vec<JobStep> {
    let mut steps = Vec::<JobStep>::new();
    if !lines.iter().any(|line| line.text.contains("srun")) {
        return steps;
    }
    // For each open loop, its rounds and its first step.
    let mut loops = Vec::<(u32, usize)>::new();
    let mut follows_wait = false;
    for statement in statements(lines, words::without_comment) {
        let words = words::split(&statement, 0, Dialect::Shell).unwrap_or_default();
        for (command, in_background) in commands(words) {
            let is_opener =
                |word: &&Word| OPENERS.contains(&word.text.as_str()) || word.text.contains('=');
            let command = &command[command.iter().take_while(is_opener).count()..];
            let Some((program, arguments)) = command.split_first() else {
                continue;
            };
            match file_name(&program.text) {
                "srun" if steps.len() < MOST_STEPS as usize => steps.push(JobStep {
                    span: program.span,
                    in_background,
                    follows_wait: core::mem::take(&mut follows_wait),
                    times: 1,
                    ..step(catalog, arguments).unwrap_or(JobStep {
                        is_unread: true,
                        ..JobStep::default()
                    })
                }),
                "for" | "while" | "until" => {
                    loops.push((rounds(arguments).unwrap_or(1), steps.len()))
                }
                "done" => {
                    let (rounds, first) = loops.pop().unwrap_or((1, 0));
                    for step in steps[first..].iter_mut().filter(|step| step.in_background) {
                        step.times = step.times.saturating_mul(rounds);
                    }
                }
                "wait" => {
                    follows_wait = true;
                    // No round then meets the steps of another.
                    loops.iter_mut().for_each(|(rounds, _)| *rounds = 1);
                }
                _ => {}
            }
        }
    }
    let mut left = MOST_STEPS;
    for step in &mut steps {
        step.times = step.times.min(left).max(1);
        left = left.saturating_sub(step.times);
    }
    steps
}

/// Those of `--wrap`, which all have its place.
pub fn read_wrapped(catalog: &Catalog, wrap: &Field) -> Vec<JobStep> {
    let line = Line {
        number: wrap.span.line,
        text: &wrap.value,
        derived: false,
    };
    let span = wrap.span;
    let steps = read(catalog, &[line]).into_iter();
    steps.map(|step| JobStep { span, ..step }).collect()
}

/// Each with whether it ends in `&`.
fn commands(words: Vec<Word>) -> Vec<(Vec<Word>, bool)> {
    let (mut commands, mut command) = (Vec::new(), Vec::new());
    for mut word in words {
        let is_bare = word.text.len() == word.span.end.saturating_sub(word.span.start) as usize;
        let marks = ["&&", "||", ";", "&"].into_iter();
        let mark = marks
            .filter(|_| is_bare)
            .find(|mark| word.text.ends_with(mark));
        word.text
            .truncate(word.text.len() - mark.map_or(0, str::len));
        word.span.end -= mark.map_or(0, str::len) as u32;
        command.extend((!word.text.is_empty()).then_some(word));
        if let Some(mark) = mark {
            commands.push((core::mem::take(&mut command), mark == "&"));
        }
    }
    commands.push((command, false));
    commands
}

/// Of `for x in a b c`, `{1..8}` or `$(seq 8)`.
fn rounds(arguments: &[Word]) -> Option<u32> {
    let list = arguments.get(2..).filter(|_| arguments[1].text == "in")?;
    let list: Vec<&str> = list.iter().map(|word| word.text.as_str()).collect();
    let text = list.join(" ");
    let between = |first: &str, last: &str| {
        let (first, last) = (first.parse::<u32>().ok()?, last.parse::<u32>().ok()?);
        Some(last.checked_sub(first)?.saturating_add(1))
    };
    let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    if let Some(range) = inside("$(seq ", ')').or(inside("`seq ", '`')) {
        let (first, last) = range.split_once(' ').unwrap_or(("1", range));
        between(first, last)
    } else if let Some((first, last)) = inside("{", '}').and_then(|range| range.split_once("..")) {
        between(first, last)
    } else {
        (!text.contains(['$', '*', '`', '?', '{'])).then_some(list.len() as u32)
    }
}

fn step(catalog: &Catalog, arguments: &[Word]) -> Option<JobStep> {
    let (options, program) = getopt::job_options(catalog, "srun", arguments).ok()?;
    // A variable here may hold more options.
    let is_plain = |word: &Word| !word.text.starts_with('$') || word.text.contains('/');
    program.first().filter(|word| is_plain(word))?;
    program.iter().all(|word| word.text != ":").then_some(())?;
    let mut step = JobStep::default();
    for (entry, pair) in options {
        let variable = pair
            .value
            .strip_prefix('$')
            .map(|name| name.trim_matches(['{', '}']));
        match entry.name {
            name if UNREAD_OPTIONS.contains(&name) => return None,
            name if variable.is_some_and(|variable| OF_THE_JOB.contains(&(name, variable))) => {}
            name if STEP_OPTIONS.contains(&name) => {
                (!pair.value.contains(['$', '`'])).then_some(())?;
                let field = Field {
                    name,
                    sign: None,
                    value: pair.value,
                    span: pair.span,
                };
                job_options::apply(&field, &mut step.options).ok()?;
                step.options.given.push(GivenOption {
                    name,
                    value: (!field.value.is_empty()).then_some(field.value),
                    span: field.span,
                });
            }
            _ => {}
        }
    }
    let has = |name| step.options.given.iter().any(|given| given.name == name);
    (step.exact, step.overlap) = (has("--exact") || has("--exclusive"), has("--overlap"));
    Some(step)
}

/// A line that reads as these steps, and runs nothing.
pub fn write<'a>(steps: impl IntoIterator<Item = &'a JobStep>) -> String {
    let commands: Vec<String> = steps.into_iter().map(command).collect();
    commands.join("; ").replace("&; ", "& ")
}

fn command(step: &JobStep) -> String {
    let mut words = Vec::from([String::from("srun")]);
    for given in &step.options.given {
        words.push(match &given.value {
            Some(value) => [given.name, "=", &words::quote(value)].concat(),
            None => given.name.into(),
        });
    }
    words.push(if step.is_unread { "$withheld" } else { "true" }.into());
    let (command, wait) = (
        words.join(" "),
        if step.follows_wait { "wait; " } else { "" },
    );
    match (step.times, step.in_background) {
        (_, false) => format!("{wait}{command}"),
        (..=1, true) => format!("{wait}{command} &"),
        (times, true) => format!("{wait}for round in {{1..{times}}}; do {command} & done"),
    }
}
