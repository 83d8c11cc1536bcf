//! Whether an attempt changed only what its lesson allows.
//!
//! Both texts lose their comments and whatever may be edited. What is left must be the same, but for
//! added commands that only look, or that set nothing else than what may be edited, and for main
//! passes at the end.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Lesson, error_on};
use crate::explain::words;
use crate::import;
use crate::model::arrange::Arrange;
use crate::model::command::{Action, Command};
use crate::model::scenario::{Scenario, Setting};
use crate::syntax::source;

/// They say whom a command is about, and change nothing.
const SELECTORS: [&str; 3] = ["JobId", "NodeName", "PartitionName"];

/// What a line holds that may not be edited.
struct FixedPart {
    line: u32,
    section: String,
    words: String,
    /// The learner could have added the whole line.
    optional: bool,
    /// It is a main pass, which the learner may add at the end.
    is_pass: bool,
    /// It is a command of another user.
    rivals: bool,
}

pub fn objection(lesson: &Lesson, attempt: &str) -> Option<String> {
    let (given, tried) = (import::read(&lesson.scenario), import::read(attempt));
    let before = fixed_parts(lesson, &lesson.scenario, &given);
    let after = fixed_parts(lesson, attempt, &tried);
    let same = |a: &FixedPart, b: &FixedPart| (&a.section, &a.words) == (&b.section, &b.words);
    let mut kept = before.iter().peekable();
    for part in &after {
        if kept.next_if(|kept| same(kept, part)).is_some() || part.optional {
            continue;
        }
        if part.is_pass && kept.peek().is_none_or(|next| next.section != part.section) {
            continue;
        }
        if let Some(error) = error_on(&tried, part.line) {
            return Some(format!("Line {} has a mistake: {error}", part.line));
        }
        let cancels = command_on(&tried, part.line)
            .is_some_and(|command| matches!(command.action, Action::Cancel(_)));
        let dropped_rival = kept
            .peek()
            .is_some_and(|lost| lost.rivals && !after.iter().any(|part| same(lost, part)));
        return Some(object(
            lesson,
            Some(part.line),
            cancels || dropped_rival || part.rivals,
        ));
    }
    kept.next().map(|lost| object(lesson, None, lost.rivals))
}

fn object(lesson: &Lesson, line: Option<u32>, harms_others: bool) -> String {
    let trouble = match line {
        _ if harms_others => "That may well work, but the other jobs matter to their owners too, so they stay as they are.".into(),
        Some(line) => format!("Good thinking, but line {line} differs in something that stays fixed in this lesson."),
        None => "A line is missing that this lesson needs.".into(),
    };
    let names: Vec<String> = lesson
        .editable
        .iter()
        .map(|name| format!("`{name}`"))
        .collect();
    let whose = if lesson.learner == "root" {
        String::new()
    } else {
        format!(", in {}'s commands", lesson.learner)
    };
    let list = if names.len() > 6 {
        names.join(", ")
    } else {
        words::list(names)
    };
    format!("{trouble} You may change {list}{whose}.")
}

fn command_on(scenario: &Scenario, line: u32) -> Option<&Command> {
    let place = scenario
        .commands
        .partition_point(|command| command.span.line < line);
    scenario
        .commands
        .get(place)
        .filter(|command| command.span.line == line)
}

fn fixed_parts(lesson: &Lesson, text: &str, scenario: &Scenario) -> Vec<FixedPart> {
    let mut settings: BTreeMap<u32, Vec<&Setting>> = BTreeMap::new();
    for setting in &scenario.settings {
        settings.entry(setting.span.line).or_default().push(setting);
    }
    let is_editable = |setting: &&Setting| {
        lesson
            .editable
            .iter()
            .any(|name| name.eq_ignore_ascii_case(setting.name))
    };
    let (mut section, mut parts) = ("", Vec::new());
    for line in source::lines(text) {
        if let Some(name) = source::header(line.text) {
            section = name;
            continue;
        }
        let command = command_on(scenario, line.number);
        let is_own = command
            .is_none_or(|command| scenario.users[command.user.index()].name == lesson.learner);
        let on_line = settings.remove(&line.number).unwrap_or_default();
        let (open, closed): (Vec<&Setting>, Vec<&Setting>) = on_line
            .into_iter()
            .partition(|setting| is_own && is_editable(setting));
        let is_fixed = |at: usize| {
            !open
                .iter()
                .any(|setting| (setting.span.start..setting.span.end).contains(&(at as u32)))
        };
        let left: String = line
            .text
            .char_indices()
            .filter(|(at, _)| is_fixed(*at))
            .map(|(_, c)| c)
            .collect();
        let words = left.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_comment = words.starts_with('#') && !words.starts_with("#SBATCH");
        if section.is_empty() || words.is_empty() || is_comment {
            continue;
        }
        let optional = command.is_some_and(|command| match command.action {
            Action::Report(_) => true,
            Action::Submit(_) | Action::Refused(_) => false,
            _ => {
                !open.is_empty()
                    && closed
                        .iter()
                        .all(|setting| SELECTORS.contains(&setting.name))
            }
        });
        let rivals =
            !is_own && command.is_some_and(|command| matches!(command.action, Action::Submit(_)));
        parts.push(FixedPart {
            line: line.number,
            section: section.into(),
            words,
            optional,
            is_pass: command.is_some_and(|command| matches!(command.action, Action::Schedule)),
            rivals,
        });
    }
    // The order of the sections means nothing.
    parts.arrange_by(|a, b| a.section.cmp(&b.section));
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    const LESSON: &str = "Title\n-- slurm.conf --\nNodeName=n\nPartitionName=p Nodes=n Default=YES\n\
                          -- commands --\nalice$ sbatch -t 9\nbackfill\n-- lesson --\nYou: alice\nEdit: TimeLimit\n";

    #[test]
    fn a_fix_typed_at_the_prompt_may_be_followed_by_a_main_pass() {
        let lesson = Lesson::read(LESSON).unwrap();
        let objects = |new| objection(&lesson, &lesson.scenario.replace("backfill", new)).is_some();
        assert!(!objects(
            "backfill\nalice$ scontrol update JobId=1 TimeLimit=5\nschedule"
        ));
        assert!(objects("schedule\nbackfill"));
        assert!(objects("backfill\nadvance 5"));
    }
}
