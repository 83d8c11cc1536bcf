//! One question, answered in full.

use alloc::string::String;

use super::progress::Watcher;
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
    if line.is_none() {
        super::progress::play_to_end(&mut session.stepper.history, watcher);
    }
    session.work_through(at.line);
    let mut answer = session.why(&at, &subject)?;
    let mut search = session.search_fixes(&at, &subject);
    while search.work() {}
    search.complete(&mut answer);
    Ok(answer)
}
