//! The fixes for a script that has not been submitted, as changes to its `#SBATCH` lines.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::Unsent;
use super::baseline::Baseline;
use super::candidate::{Change, FixCandidate};
use super::effect::Fix;
use super::request::{OptionEdit, Way};
use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::command::OptionValue;
use crate::model::option::JobOption;
use crate::model::time::Duration;
use crate::playback::assignment;
use crate::view::{Alternative, RemedyKind};

const MOST_SHOWN: usize = 8;

pub fn allows(unsent: Unsent, idea: &FixCandidate) -> bool {
    idea.kind == RemedyKind::User
        && idea.way() == Some(Way::Resubmit)
        && !idea.changes_nothing()
        && (unsent.has_own_accounts || !idea.touches(JobOption::Account))
}

/// `opened` let the job in, whether or not it has been seen to start.
pub fn alternatives(found: &[Fix], opened: &[FixCandidate], ground: &Baseline) -> Vec<Alternative> {
    let mut found = Vec::from_iter(found);
    found.arrange_by_key(|fix| (fix.sacrifice.is_some(), fix.start, fix.idea.cost));
    let started = found.iter().filter_map(|fix| {
        let wait = fix.start - ground.controller.now;
        Some(Alternative {
            wait: Some(wait.0),
            when: when(wait),
            warning: fix.sacrifice.clone().unwrap_or_default(),
            ..of_idea(&fix.idea, ground)?
        })
    });
    let (plain, costly): (Vec<_>, Vec<_>) = started.partition(|one| one.warning.is_empty());
    let untimed = opened.iter().filter_map(|idea| of_idea(idea, ground));
    let mut shown: Vec<Alternative> = Vec::new();
    for one in plain.into_iter().chain(untimed).chain(costly) {
        let is_new =
            |other: &Alternative| (&other.lines, &other.remove) != (&one.lines, &one.remove);
        if shown.len() < MOST_SHOWN && shown.iter().all(is_new) {
            shown.push(one);
        }
    }
    shown
}

fn when(wait: Duration) -> String {
    match wait {
        Duration::ZERO => "at once".into(),
        _ => format!("after {}", words::rough(wait)),
    }
}

/// Without a start.
fn of_idea(idea: &FixCandidate, ground: &Baseline) -> Option<Alternative> {
    let Change::Options(edits, _) = &idea.change else {
        return None;
    };
    let line = |edit: &OptionEdit| match &edit.value {
        OptionValue::Text(value) => Some(assignment(edit.option.name(), value)),
        OptionValue::Flag => Some(edit.option.name().into()),
        OptionValue::Dropped => None,
    };
    // A later line outranks an earlier one of its name, but the options for memory exclude each other.
    let is_displaced = |option: &JobOption| {
        edits.iter().any(|edit| match edit.value {
            OptionValue::Dropped => edit.option == *option,
            _ => {
                edit.subject() == JobOption::Mem
                    && edit.option != *option
                    && JobOption::MEMORY.contains(option)
            }
        })
    };
    let given = ground.request.parts.iter().flat_map(|part| &part.given);
    let displaced = given
        .filter_map(|given| given.option())
        .filter(is_displaced);
    let mut remove = Vec::from_iter(displaced.map(|option| option.to_string()));
    remove.dedup();
    Some(Alternative {
        summary: words::sentence(&idea.summary()),
        lines: (edits.iter().filter_map(line))
            .map(|option| format!("#SBATCH {option}"))
            .collect(),
        remove,
        ..Alternative::default()
    })
}
