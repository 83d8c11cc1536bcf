//! Carries out the changes to the text that are not typing.

use slurmscope::api::Link;
use slurmscope::api::app::{
    Address, Subject, append_commands, import_files, remove_entry, rename, run_one_more_minute,
    save_entry, set_release,
};

use crate::protocol::{Bookmark, Cause, Edit};

const RANDOM_JOBS: u32 = 200;

pub fn apply(
    edit: Edit,
    text: &str,
    subject: Option<&Subject>,
) -> Result<(Bookmark, Cause), String> {
    // Line numbers move, so an edit shows the end. One that may renumber jobs also chooses anew.
    let end = |text, subject: Option<&Subject>| Bookmark {
        text,
        at: Address::END,
        subject: subject.cloned(),
    };
    Ok(match edit {
        Edit::Put(bookmark, cause) => (bookmark, cause),
        Edit::OpenLink(address) => (open(&address)?, Cause::Linked),
        Edit::Import { files, own } => {
            (end(import_files(text, own, &files)?, None), Cause::Imported)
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

fn open(address: &str) -> Result<Bookmark, String> {
    let link = Link::parse(address).map_err(|error| error.to_string())?;
    Ok(Bookmark {
        text: link.scenario,
        at: link
            .step
            .and_then(|step| step.parse().ok())
            .unwrap_or(Address::END),
        subject: link.job.map(Subject::Job),
    })
}
