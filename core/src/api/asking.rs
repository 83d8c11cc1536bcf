//! One question, answered in full.

use alloc::string::String;

use super::progress::{self, Watcher};
use super::session::Session;
use crate::view::{Address, Answer, Subject};

/// As [`super::why`], with progress.
pub fn why(
    scenario: &str,
    job: &str,
    line: Option<u32>,
    watcher: Watcher,
) -> Result<Answer, String> {
    let subject = job
        .strip_prefix("node:")
        .map_or(Subject::Job(job.into()), |node| Subject::Node(node.into()));
    let at = line.map_or(Address::END, Address::after_line);
    let mut session = Session::new(scenario);
    progress::play_through(&mut session.stepper.history, at.line, watcher);
    let mut answer = session.why(&at, &subject)?;
    let mut search = session.search_fixes(&at, &subject);
    while search.work() {}
    search.complete(&mut answer);
    Ok(answer)
}
