//! Carries out the changes to the text that are not typing.

use slurmscope::api::Link;
use slurmscope::api::app::{
    Address, Lesson, Remedy, Subject, append_commands, import_files, remove_entry, rename,
    run_one_more_minute, save_entry, set_release,
};

use crate::protocol::{Bookmark, Cause, Edit, Origin};

const RANDOM_JOBS: u32 = 200;

/// The files that a text was imported from, and the scenario that they met.
pub struct Sources {
    files: Vec<(String, String)>,
    before: Bookmark,
}

impl Sources {
    fn import(&self) -> Result<(Bookmark, Cause), String> {
        let Self { files, before } = self;
        if let Some(lesson) = files.iter().find_map(|(_, text)| as_lesson(text)) {
            return Ok((lesson, Cause::Opened));
        }
        let text = import_files(&before.text, before.origin == Origin::Own, files)?;
        Ok((Bookmark::new(text, Origin::Own), Cause::Imported))
    }
}

/// `fixes` are those that have been tried on `current`, and `sources` those of the last import.
pub fn apply(
    edit: Edit,
    current: &Bookmark,
    fixes: &[Remedy],
    sources: &mut Option<Sources>,
) -> Result<(Bookmark, Cause), String> {
    let (text, subject) = (current.text.as_str(), current.subject.as_ref());
    // Line numbers move, so an edit shows the end. One that may renumber jobs also chooses anew.
    let end = |text, subject: Option<&Subject>| Bookmark {
        subject: subject.cloned(),
        ..Bookmark::new(text, current.origin.clone().edited())
    };
    Ok(match edit {
        Edit::Put(bookmark, Cause::Opened) => {
            (as_lesson(&bookmark.text).unwrap_or(bookmark), Cause::Opened)
        }
        Edit::Put(bookmark, cause) => (bookmark, cause),
        Edit::OpenLink(address) => (open(&address)?, Cause::Linked),
        Edit::Import(files) => {
            let new = Sources {
                files,
                before: current.clone(),
            };
            let imported = new.import()?;
            *sources = Some(new);
            imported
        }
        Edit::Supplement(paste) => {
            let sources = sources
                .as_mut()
                .ok_or("the last import is no longer at hand; import all of it again")?;
            sources.files.push((String::new(), paste));
            sources
                .import()
                .inspect_err(|_| drop(sources.files.pop()))?
        }
        Edit::Fix(summary) => {
            let fix = fixes.iter().find(|fix| fix.summary == summary);
            let fix = fix.ok_or("that fix was tried before the last change")?;
            (
                end(fix.scenario.clone(), Some(&Subject::Job(fix.job.clone()))),
                Cause::Fixed,
            )
        }
        Edit::Append(lines) => {
            let subject = subject.filter(|_| !lines.contains("sbatch"));
            (end(append_commands(text, &lines), subject), Cause::Changed)
        }
        Edit::Tick => (end(run_one_more_minute(text), subject), Cause::Ticked),
        Edit::Save(entry) => (
            end(save_entry(text, &entry), entry.line.and(subject)),
            Cause::Changed,
        ),
        Edit::Remove(line) => (end(remove_entry(text, line), None), Cause::Changed),
        Edit::Release(release) => (end(set_release(text, &release), subject), Cause::Changed),
        Edit::Workload(seed) => {
            let lines = format!("workload Seed={seed} Jobs={RANDOM_JOBS}\nrun");
            (end(append_commands(text, &lines), None), Cause::Changed)
        }
        Edit::Rename => {
            let job = subject.filter(|subject| matches!(subject, Subject::Job(_)));
            (end(rename(text), job), Cause::Renamed)
        }
    })
}

/// A lesson opens as a fresh attempt at it.
fn as_lesson(text: &str) -> Option<Bookmark> {
    let lesson = Lesson::read(text)?;
    Some(Bookmark::new(
        lesson.scenario,
        Origin::Lesson(text.to_owned()),
    ))
}

fn open(address: &str) -> Result<Bookmark, String> {
    let link = Link::parse(address).map_err(|error| error.to_string())?;
    if let Some(lesson) = as_lesson(&link.scenario) {
        return Ok(lesson);
    }
    Ok(Bookmark {
        at: link.step.map_or(Ok(Address::END), |step| step.parse())?,
        subject: link.job.map(Subject::Job),
        ..Bookmark::new(link.scenario, Origin::Own)
    })
}
