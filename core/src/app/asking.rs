//! One question, answered in full.

use alloc::format;
use alloc::string::{String, ToString};

use super::progress::{self, Watcher};
use super::session::Session;
use super::startup;
use crate::model::command::Action;
use crate::view::{Address, Answer, Focus, Subject};

const NOTHING_TO_ASK: &str = "Nothing here is a job, an error or the output of one of Slurm's commands. \
    Paste what `scontrol show job JOBID` prints, or the error with the command that gave it.";

/// As [`crate::api::why`], with progress. The search for fixes is most of the work on a large cluster.
pub fn why(
    scenario: &str,
    job: &str,
    line: Option<u32>,
    with_fixes: bool,
    watcher: Watcher,
) -> Result<Answer, String> {
    let at = line.map_or(Address::END, Address::after_line);
    let mut session = Session::new(scenario);
    progress::play_through(&mut session.stepper.history, at.line, watcher);
    let mut present = session.stepper.history.scenario().start.jobs.iter();
    // Its id is made up, and may well be that of a job which `PrivateData` hides.
    if present.any(|start| start.stand_in && start.id.to_string() == job) {
        return Err(format!(
            "job {job} is not among those that Slurm showed: it has ended, or is hidden from you"
        ));
    }
    let subject = match job.strip_prefix("node:") {
        Some(node) => Subject::Node(node.into()),
        None if job.is_empty() => chosen(&mut session, &at)?,
        None => Subject::Job(job.into()),
    };
    let mut answer = session.why(&at, &subject)?;
    if with_fixes {
        let mut search = session.search_fixes(&at, &subject);
        while search.work() {}
        search.complete(&mut answer);
    }
    let played = session.stepper.history.scenario();
    answer
        .caveats
        .splice(..0, startup::caveat(scenario, played));
    Ok(answer)
}

/// What the paste is about, or else the head of the queue, the last submission, any job, or a refusal.
fn chosen(session: &mut Session, at: &Address) -> Result<Subject, String> {
    if let Some(subject) = session.subject() {
        return Ok(subject);
    }
    let queue = session.rows(at, &Focus::default());
    let scenario = session.stepper.history.scenario();
    let last_line = |is_wanted: fn(&Action) -> bool| {
        let mut commands = scenario.commands.iter();
        let last = commands.rfind(|one| one.span.line <= at.line && is_wanted(&one.action))?;
        Some(format!("line:{}", last.span.line))
    };
    let waiting = queue.waiting.first().map(|row| row.job.clone());
    let other = queue.running.first().or(queue.ended.first());
    let job = waiting
        .or_else(|| last_line(|action| matches!(action, Action::Submit(_))))
        .or(other.map(|row| row.job.clone()))
        .or_else(|| last_line(|action| matches!(action, Action::Refused(_))));
    let excess = scenario.diagnostics.first().filter(|_| scenario.past_limit);
    job.map(Subject::Job)
        .ok_or_else(|| excess.map_or(NOTHING_TO_ASK.into(), |excess| excess.message.clone()))
}
