//! A lesson's own section, which must still fit the copy of its scenario.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Filter;
use super::names::Kind;
use super::sections::Kept;
use crate::judge::lesson::{self, Lesson, LessonEntry};
use crate::syntax::source::{self, trim};

impl Filter {
    pub(super) fn lesson(&mut self, text: &str, kept: &mut Kept) {
        let Some((_, entries)) = lesson::split(text) else {
            return;
        };
        let lines: Vec<_> = source::lines(text).collect();
        for &line in &lines {
            if source::header(line.text).is_some_and(lesson::is_its_section) {
                kept.put(line, Some(line.text.into()));
            }
        }
        let mut changes = Lesson::read(text).and_then(|lesson| self.changes(&lesson, &entries));
        let has_new_changes = changes.is_some();
        for LessonEntry {
            lines: numbers,
            key,
            value,
        } in &entries
        {
            let own = numbers.iter().map(|number| lines[*number as usize - 1]);
            let first = lines[numbers[0] as usize - 1];
            let new = match key.as_str() {
                "change" if has_new_changes => {
                    kept.put(first, changes.take().filter(|lines| !lines.is_empty()));
                    continue;
                }
                "change" | "edit" => value.clone(),
                "you" => self.names.of(Kind::User, value),
                "proof" => self.claims(value),
                "goal" => match value.rsplit_once('|') {
                    Some((words, claims)) => {
                        format!("{}| {}", self.names.prose(words), self.claims(claims))
                    }
                    None => self.names.prose(value),
                },
                _ => self.names.prose(value),
            };
            if new == *value {
                own.for_each(|line| kept.put(line, Some(line.text.into())));
            } else {
                let key = first.text.split(':').next().unwrap_or_default();
                kept.put(first, Some(format!("{key}: {new}")));
            }
        }
    }

    fn claims(&mut self, claims: &str) -> String {
        let mut lines = self.scenario_lines(&format!("-- commands --\nexpect {}", trim(claims)));
        let line = lines.pop().flatten().unwrap_or_default();
        trim(line.strip_prefix("expect").unwrap_or(&line)).into()
    }

    /// New `Change:` lines, each for a whole line, unless the author's own still make the solution.
    fn changes(&mut self, lesson: &Lesson, entries: &[LessonEntry]) -> Option<String> {
        let [given, solved] =
            [&lesson.scenario, &lesson.solved].map(|text| self.scenario_lines(text));
        let whole = |lines: &[Option<String>]| {
            lines
                .iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>()
                .join("\n")
        };
        let mut own = entries.iter().filter(|entry| entry.key == "change");
        let changed = own.try_fold(whole(&given), |text, entry| {
            lesson::change(&text, &entry.value).ok()
        });
        if changed.is_some_and(|changed| changed == whole(&solved)) {
            return None;
        }
        let differing = given.iter().zip(&solved).filter(|(old, new)| old != new);
        let lines = differing.filter_map(|(old, new)| {
            let new = new.as_deref().unwrap_or_default();
            Some(format!("Change: {} => {}", trim(old.as_ref()?), trim(new)))
        });
        Some(lines.collect::<Vec<_>>().join("\n"))
    }
}
