//! Keeps the ids in later commands pointing at their jobs when an edit renumbers the jobs.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::text::{replace, without_lines};
use crate::model::command::{Action, CommandOption};
use crate::model::option::JobOption;
use crate::model::span::Span;
use crate::playback::{History, HistoryStepKind};
use crate::syntax::catalog::{Catalog, abbreviates};
use crate::syntax::commands::words::{self, Word};
use crate::syntax::commands::{getopt, pipe, prompt_and_words};
use crate::syntax::source::{Sections, Statement, statements};
use crate::syntax::values::{is_any, outside_brackets, split_digits};

/// A wrong id can get a job refused, which shifts the ids after it once more.
const MOST_ROUNDS: usize = 8;

/// Each old id that changes, with `None` for that of a job that is gone.
pub type Renumbering = BTreeMap<u32, Option<u32>>;

/// Job ids as a command lists them.
struct Reference {
    value: String,
    /// Of the whole word or option.
    span: Span,
    is_dependency: bool,
}

/// `new` is `old` after an edit that took out the submission on line `removed`, or none.
pub(super) fn follow_jobs(old: &str, new: String, removed: Option<u32>) -> String {
    let catalog = Catalog::load();
    let sections = Sections::of(old);
    let referring = statements(sections.lines("commands"), words::without_comment)
        .filter(|statement| !references(catalog, statement).is_empty())
        .last();
    let Some(last) = referring.map(|statement| statement.first_line().number) else {
        return new;
    };
    let mut before = submissions(old, |history| history.is_through(last));
    let place = before.iter().position(|(line, _)| Some(*line) == removed);
    let gone = place.and_then(|place| before.remove(place).1);
    let ids = || before.iter().filter_map(|(_, id)| *id);
    let gap = gone.and_then(|gone| Some(ids().find(|id| *id > gone)? - gone));
    let later = ids().filter(|id| gone.is_some_and(|gone| *id > gone));
    let mut guess: Renumbering = later
        .map(|id| (id, Some(id - gap.unwrap_or(0))))
        .chain(gone.map(|id| (id, None)))
        .collect();
    let mut text = renumber(catalog, &new, &guess);
    for _ in 0..MOST_ROUNDS {
        let after = submissions(&text, |_| false);
        let pairs = before.iter().zip(after);
        let mut found = guess.clone();
        found.extend(pairs.filter_map(|((_, old), (_, new))| Some(((*old)?, Some(new?)))));
        let better = renumber(catalog, &new, &found);
        if better == text {
            break;
        }
        (guess, text) = (found, better);
    }
    text
}

/// The line of each submission, and the id that it got.
fn submissions(text: &str, is_enough: impl Fn(&History) -> bool) -> Vec<(u32, Option<u32>)> {
    let mut history = History::new(Rc::new(crate::import::read(text)));
    let is_submission = |action: &Action| matches!(action, Action::Submit(_));
    let commands = &history.scenario().commands;
    let last = commands
        .iter()
        .rfind(|command| is_submission(&command.action));
    let last = last.map_or(0, |command| command.span.line);
    while !history.is_through(last) && !is_enough(&history) && history.extend() {}
    let outcomes = history.beats().iter().filter_map(|beat| {
        let command = history.command_of(beat);
        let id = match beat.kind {
            HistoryStepKind::Applied(Ok(id)) => id.map(|id| id.0),
            _ => None,
        };
        is_submission(&command.action).then_some((command.span.line, id))
    });
    outcomes.collect()
}

/// A command that was only about a job that is gone goes too.
pub fn renumber(catalog: &Catalog, text: &str, ids: &Renumbering) -> String {
    let (sections, lines) = (Sections::of(text), text.lines().collect::<Vec<_>>());
    let (mut changes, mut dropped) = (Vec::new(), Vec::new());
    for statement in statements(sections.lines("commands"), words::without_comment) {
        let mut targets_left = None;
        for reference in references(catalog, &statement) {
            let Reference { value, span, .. } = &reference;
            let new = match reference.is_dependency {
                true => dependency(value, ids),
                false => list(value, ids),
            };
            if !reference.is_dependency {
                *targets_left.get_or_insert(false) |= !new.is_empty();
            }
            let line = lines[span.line as usize - 1];
            let written = line.get(span.start as usize..span.end as usize);
            let around = written.and_then(|written| written.rsplit_once(value.as_str()));
            match around {
                _ if new == *value => {}
                Some(_) if new.is_empty() => changes.push((*span, new)),
                Some((head, tail)) => changes.push((*span, format!("{head}{new}{tail}"))),
                None => {}
            }
        }
        if targets_left == Some(false) {
            dropped.push(statement.first_line().number..statement.last_line().number + 1);
        }
    }
    without_lines(&replace(text, changes), &dropped)
}

/// One job such as `7`, `7_[1-3]` or `7+10`. `None` if it is gone.
fn job(text: &str, ids: &Renumbering) -> Option<String> {
    let (digits, rest) = split_digits(text);
    match digits.parse().ok().and_then(|id| ids.get(&id)) {
        Some(new) => new.map(|id| format!("{id}{rest}")),
        None => Some(text.into()),
    }
}

fn list(text: &str, ids: &Renumbering) -> String {
    let jobs = outside_brackets(text).filter_map(|item| job(item, ids));
    jobs.collect::<Vec<_>>().join(",")
}

fn dependency(text: &str, ids: &Renumbering) -> String {
    let separator = if text.contains('?') { "?" } else { "," };
    let term = |term: &str| {
        let parts: Vec<String> = term.split(':').filter_map(|part| job(part, ids)).collect();
        let least = 1 + usize::from(term.contains(':'));
        (parts.len() >= least).then(|| parts.join(":"))
    };
    let terms: Vec<String> = text.split(separator).filter_map(term).collect();
    terms.join(separator)
}

fn references(catalog: &Catalog, statement: &Statement) -> Vec<Reference> {
    let source = pipe::source(statement);
    let Ok((_, words)) = prompt_and_words(source.as_ref().unwrap_or(statement)) else {
        return Vec::new();
    };
    let Some((program, mut rest)) = words.split_first() else {
        return Vec::new();
    };
    let (mut found, mut others) = (Vec::new(), Vec::<&Word>::new());
    let mut add = |value: &str, span, is_dependency: bool| {
        if is_dependency || value.starts_with(|c: char| c.is_ascii_digit()) {
            found.push(Reference {
                value: value.into(),
                span,
                is_dependency,
            });
        }
    };
    while !rest.is_empty() {
        let scope = catalog.find(&program.text);
        if let Some(Ok((options, after))) = scope.map(|scope| getopt::options(scope, rest)) {
            for (entry, pair) in options {
                let is_dependency = entry.name == JobOption::Dependency.name();
                if is_dependency || entry.name == CommandOption::Jobs.name() {
                    add(&pair.value, pair.span, is_dependency);
                }
            }
            rest = after;
        }
        others.extend(rest.split_off_first());
    }
    let is_job = |word: &str| abbreviates(word, "jobid", 1) || is_any(word, &["jobs"]);
    let verb = others.first().map_or("", |word| &word.text);
    let entity = others.get(1).map_or("", |word| &word.text);
    let named = match program.text.as_str() {
        "scancel" => 0..others.len(),
        "expect" => 0..1,
        "scontrol" if is_job(entity) => 2..3,
        "scontrol" if !is_any(verb, &["show", "update", "create", "delete"]) => 1..others.len(),
        _ => 0..0,
    };
    for (place, word) in others.into_iter().enumerate() {
        match word.pair().filter(|_| program.text == "scontrol") {
            Some(pair) if is_job(&pair.key) => add(&pair.value, word.span, false),
            Some(pair) if abbreviates(&pair.key, "dependency", 3) => {
                add(&pair.value, word.span, true);
            }
            None if named.contains(&place) => add(&word.text, word.span, false),
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use crate::app::remove_entry;

    #[test]
    fn later_ids_follow_their_jobs() {
        let head = "-- slurm.conf --\nNodeName=n CPUs=8\nPartitionName=p Nodes=n Default=YES\n-- commands --\nsbatch\n";
        let old = "sbatch -J gone\nsbatch -d afterok:2\nsbatch --dependency=afterany:1:3,after:2+5 -n3\n\
                   sbatch -d afterok:4 --array=1-3\nscancel 2\nscontrol hold 2,3\nscontrol update JobId=4 TimeLimit=3\n\
                   scontrol update job 2 Nice=3\nsqueue -j 1,3 | head -3\nscancel -n 3 5_[2,3] 2\nexpect 4 State=PENDING\n";
        let new = "sbatch\nsbatch --dependency=afterany:1:2 -n3\n\
                   sbatch -d afterok:3 --array=1-3\nscontrol hold 2\nscontrol update JobId=3 TimeLimit=3\n\
                   squeue -j 1,2 | head -3\nscancel -n 3 4_[2,3]\nexpect 3 State=PENDING\n";
        assert_eq!(remove_entry(&[head, old].concat(), 6), [head, new].concat());
    }

    #[test]
    fn the_ids_that_an_arrays_tasks_took_are_counted() {
        let head = "-- slurm.conf --\nNodeName=n CPUs=8\nPartitionName=p Nodes=n Default=YES\n-- commands --\n";
        let old = "sbatch --array=1-3\nsbatch -H\nschedule\nsbatch -H\nscancel 4\n";
        let new = "sbatch -H\nschedule\nsbatch -H\nscancel 2\n";
        assert_eq!(remove_entry(&[head, old].concat(), 5), [head, new].concat());
    }
}
