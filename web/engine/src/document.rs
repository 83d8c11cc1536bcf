//! What the page needs to know of the text.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use slurmscope::api::app::{Help, Lesson, Reading, Setting, complete, entries, hover};

use crate::protocol::{Assistance, Bookmark, Document, Origin, Review, SettingUse};

const MOST_DIAGNOSTICS: usize = 300;
const MOST_SETTINGS: usize = 600;
const MOST_NAMES: usize = 100;
const MOST_SUGGESTIONS: usize = 120;

pub fn read(shown: &Bookmark, mut reading: Reading) -> Document {
    reading
        .diagnostics
        .sort_by_key(|diagnostic| Reverse(diagnostic.severity));
    reading.diagnostics.truncate(MOST_DIAGNOSTICS);
    reading.assumptions.truncate(MOST_DIAGNOSTICS);
    reading.users.truncate(MOST_NAMES);
    reading.partitions.truncate(MOST_NAMES);
    let mut seen = BTreeSet::new();
    let is_first =
        |setting: &&Setting| seen.insert((setting.name.clone(), setting.treatment as u8));
    let settings = reading.settings.iter().filter(is_first).take(MOST_SETTINGS);
    let settings = settings.map(|setting| SettingUse {
        name: setting.name.clone(),
        treatment: setting.treatment,
        first_line: setting.place.line,
    });
    Document {
        settings: settings.collect(),
        diagnostics: reading.diagnostics,
        entries: entries(&shown.text),
        assumptions: reading.assumptions,
        release: reading.release,
        release_caveat: reading.release_caveat,
        users: reading.users,
        partitions: reading.partitions,
        lesson: attempted(shown),
        is_lesson: Lesson::read(&shown.text).is_some(),
    }
}

fn attempted(shown: &Bookmark) -> Option<Lesson> {
    match &shown.origin {
        Origin::Lesson(lesson) => Lesson::read(lesson),
        _ => None,
    }
}

pub fn review(shown: &Bookmark) -> Option<Review> {
    match attempted(shown) {
        Some(lesson) => Some(Review::Attempt(lesson.judge(&shown.text))),
        None => Lesson::read(&shown.text).map(|lesson| Review::Faults(lesson.review())),
    }
}

pub fn assist(text: &str, kind: Assistance, line: u32, column: u32) -> Option<Help> {
    match kind {
        Assistance::Complete => complete(text, line, column),
        Assistance::Hover => hover(text, line, column),
    }
}

/// The lines that a half-typed command could become.
pub fn suggest(typed: &str) -> Vec<String> {
    let units: Vec<u16> = typed.encode_utf16().collect();
    let Some(help) = complete(&format!("-- commands --\n{typed}"), 2, units.len() as u32) else {
        return Vec::new();
    };
    let before = String::from_utf16_lossy(&units[..help.from as usize]);
    let lines = help
        .items
        .iter()
        .map(|item| format!("{before}{}", item.label));
    let fits = |line: &String| {
        line.get(..typed.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(typed))
    };
    lines.filter(fits).take(MOST_SUGGESTIONS).collect()
}
