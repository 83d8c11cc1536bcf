//! Carries out the changes to the text that are not typing.

use slurmscope::api::with_release;
use slurmscope::app::sweep;
use slurmscope::app::{
    Address, Lesson, Remedy, Subject, append_commands, apply_form, correct, enter, puzzle,
    remove_entry, reshape, run_one_more_minute, sections, set_release,
};

use crate::importing;
use crate::protocol::{Bookmark, Cause, Edit, Origin, Unedited};
use crate::shrinking::Smallest;

const RANDOM_JOBS: u32 = 200;

/// `fixes` and `smallest` have been found for `current`.
pub fn apply(
    edit: Edit,
    current: &Bookmark,
    fixes: &[Remedy],
    smallest: Option<&Smallest>,
) -> Result<(Bookmark, Cause), Unedited> {
    let (text, subject) = (current.text.as_str(), current.subject.as_ref());
    // Line numbers move, so an edit shows the end. One that may renumber jobs also chooses anew.
    let end = |text, subject: Option<&Subject>| Bookmark {
        subject: subject.cloned(),
        ..Bookmark::new(text, current.origin.clone().edited())
    };
    Ok(match edit {
        Edit::Put(bookmark, Cause::Opened) => (opened(bookmark), Cause::Opened),
        Edit::Put(bookmark, cause) => (bookmark, cause),
        Edit::OpenLink(address) => crate::sharing::open(&address)?,
        Edit::Import(import) => importing::apply(import, current)?,
        Edit::Fix { position, lines } => {
            let fix = fixes.get(position).filter(|fix| fix.lines == lines);
            let fix = fix.ok_or("the fixes have changed meanwhile; choose one again")?;
            let cause = match has_commands_after(text, current.at.line) {
                true => Cause::FixedEarlier,
                false => Cause::Fixed,
            };
            (
                end(fix.scenario.clone(), Some(&Subject::Job(fix.job.clone()))),
                cause,
            )
        }
        Edit::Append(lines) => {
            let subject = subject.filter(|_| !submits(&lines));
            (end(with_commands(current, &lines), subject), Cause::Changed)
        }
        Edit::Enter { user, typed } => {
            let (longer, line) = enter(text, &user, &typed).map_err(Unedited::Aside)?;
            let command = longer.lines().nth(line as usize - 1).unwrap_or_default();
            let (mut bookmark, cause) =
                apply(Edit::Append(command.to_owned()), current, fixes, None)?;
            // A lesson may put the command on another line.
            if bookmark.text == longer && submits(command) {
                bookmark.subject = Some(job_of_line(line));
            }
            (bookmark, cause)
        }
        Edit::Correct(correction) => {
            let text = correct(text, &correction).ok_or("that line has changed meanwhile")?;
            (end(text, subject), Cause::Changed)
        }
        Edit::Tick => (end(run_one_more_minute(text), subject), Cause::Ticked),
        Edit::Save(entry) => {
            let (text, submitted) = apply_form(text, &entry)?;
            let job = submitted.map(job_of_line);
            (
                end(text, job.as_ref().or(entry.line.and(subject))),
                Cause::Changed,
            )
        }
        Edit::Remove(line) => (end(remove_entry(text, line), None), Cause::Changed),
        Edit::Release(typed) => {
            // As `sinfo --version` prints it, too.
            let release = typed
                .trim()
                .trim_start_matches(|c: char| !c.is_ascii_digit());
            with_release("", if release.is_empty() { &typed } else { release })?;
            (end(set_release(text, release), subject), Cause::Changed)
        }
        Edit::Set(text, settings) => (
            end(sweep::with_settings(&text, &settings)?, None),
            Cause::Reshaped("The text is now the sweep's, with these values.".to_owned()),
        ),
        Edit::Reshape(job, change) => {
            let (text, sentence) = reshape(text, &job, change)?;
            // No line moves, so the step stays.
            let bookmark = Bookmark {
                at: Address::after_line(current.at.line),
                ..end(text, Some(&Subject::Job(job)))
            };
            (bookmark, Cause::Reshaped(sentence))
        }
        Edit::OpenPuzzle(id) => (
            opened(Bookmark::new(puzzle(id)?, Origin::Own)),
            Cause::Opened,
        ),
        Edit::OpenSmallest { rename, as_lesson } => {
            let smallest = smallest.ok_or("the scenario has changed meanwhile")?;
            smallest.opened(rename, as_lesson)?
        }
        Edit::Workload(seed) => {
            let lines = format!("workload Seed={seed} Jobs={RANDOM_JOBS}\nrun");
            (end(append_commands(text, &lines), None), Cause::Changed)
        }
    })
}

fn submits(lines: &str) -> bool {
    lines.lines().any(|line| {
        let program = line.split_whitespace().find(|word| !word.ends_with('$'));
        matches!(program, Some("sbatch" | "srun" | "salloc"))
    })
}

fn job_of_line(line: u32) -> Subject {
    Subject::Job(format!("line:{line}"))
}

/// An `expect` line is none, as it only speaks of the commands before it.
fn has_commands_after(text: &str, line: u32) -> bool {
    let is_command = |text: &str| {
        let first = text.split_whitespace().next();
        first.is_some_and(|first| first != "expect" && !first.starts_with('#'))
    };
    let mut sections = sections(text).into_iter();
    sections.any(|section| {
        let mut lines = (section.first_line..).zip(text[section.body].lines());
        section.name == "commands" && lines.any(|(number, text)| number > line && is_command(text))
    })
}

pub fn opened(bookmark: Bookmark) -> Bookmark {
    as_lesson(&bookmark.text).unwrap_or(bookmark)
}

/// A lesson opens as a fresh attempt at it.
pub fn as_lesson(text: &str) -> Option<Bookmark> {
    let lesson = Lesson::read(text)?;
    Some(Bookmark::new(
        lesson.scenario,
        Origin::Lesson(text.to_owned()),
    ))
}

/// In a lesson, a change goes where it still counts.
fn with_commands(current: &Bookmark, lines: &str) -> String {
    let lesson = crate::document::attempted(current);
    let changed = lesson.and_then(|lesson| lesson.with_change(&current.text, lines));
    changed.unwrap_or_else(|| append_commands(&current.text, lines))
}
