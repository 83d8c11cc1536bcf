//! What the page needs to know of the text.

use slurmscope::app::{
    Diagnostic, Help, Lesson, Reading, Severity, complete, count_entries, entries, hover,
};

use crate::protocol::{Assistance, Bookmark, Document, Origin, Review, SettingUse};

const MOST_DIAGNOSTICS: usize = 300;
const MOST_NAMES: usize = 1000;
const MOST_SUGGESTIONS: usize = 120;

pub fn read(shown: &Bookmark, mut reading: Reading) -> Document {
    reading.assumptions.truncate(MOST_DIAGNOSTICS);
    // The page lists assumptions by themselves.
    let is_assumed = |note: &Diagnostic| {
        reading
            .assumptions
            .iter()
            .any(|assumed| assumed.text == note.message)
    };
    let (mut diagnostics, mut diagnostics_total) = (Vec::new(), 0);
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let alike = reading
            .diagnostics
            .iter()
            .filter(|found| found.severity == severity);
        let listed = alike.filter(|found| severity != Severity::Note || !is_assumed(found));
        diagnostics_total += listed.clone().count() as u32;
        diagnostics.extend(listed.take(MOST_DIAGNOSTICS - diagnostics.len()).cloned());
    }
    reading.users.truncate(MOST_NAMES);
    reading.partitions.truncate(MOST_NAMES);
    let mut settings: Vec<SettingUse> = Vec::new();
    for setting in reading.settings {
        let same =
            |seen: &SettingUse| seen.name == setting.name && seen.treatment == setting.treatment;
        if !settings.iter().any(same) {
            settings.push(SettingUse {
                name: setting.name,
                treatment: setting.treatment,
                first_line: setting.place.line,
            });
        }
    }
    Document {
        settings,
        diagnostics,
        diagnostics_total,
        entries: entries(&shown.text),
        entries_total: count_entries(&shown.text),
        assumptions: reading.assumptions,
        release: reading.release,
        release_caveat: reading.release_caveat,
        users: reading.users,
        partitions: reading.partitions,
        lesson: attempted(shown),
        is_lesson: Lesson::read(&shown.text).is_some(),
    }
}

pub fn attempted(shown: &Bookmark) -> Option<Lesson> {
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
