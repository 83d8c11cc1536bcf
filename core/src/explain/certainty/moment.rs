//! The moment of a paste. It lasts while only passes follow it, as an import adds a pair of them.

use alloc::string::String;

use crate::model::command::Action;
use crate::model::job::Job;
use crate::model::scenario::{Scenario, StartJob};
use crate::playback::{History, HistoryStepKind, Player};

/// Whether Slurm's output stands behind this entry, rather than someone's pen.
fn is_pasted(scenario: &Scenario, job: &StartJob) -> bool {
    job.reason.is_some()
        || job.priority.is_some()
        || job.is_guessed
        || !scenario.assumptions.is_empty()
}

/// No output shows how long a job will really take.
pub fn lacks_run_times(scenario: &Scenario) -> bool {
    scenario
        .start
        .jobs
        .iter()
        .any(|job| is_pasted(scenario, job))
}

/// The player before those passes, if nothing else has happened since the paste.
pub fn rewind(history: &mut History, player: &Player) -> Option<Player> {
    if player.simulation.is_busy() || !lacks_run_times(&player.scenario) {
        return None;
    }
    let mut first_pass = None;
    let beats = history.beats().iter();
    for beat in beats.take_while(|beat| beat.ticks.end <= player.ticks) {
        match (&history.command_of(beat).action, &beat.kind) {
            (Action::Schedule | Action::Backfill, HistoryStepKind::Pass(_)) => {
                first_pass.get_or_insert(beat.ticks.start);
            }
            (Action::Report(_), _) => {}
            // A paste may have a submission in it.
            (Action::Submit(_) | Action::Refused(_), _) if first_pass.is_none() => {}
            _ => return None,
        }
    }
    Some(history.seek(first_pass.unwrap_or(player.ticks)))
}

/// The line of the first of those passes, if the scenario ends in them.
pub fn first_pass(scenario: &Scenario) -> Option<u32> {
    let is_pass = |action: &Action| matches!(action, Action::Schedule | Action::Backfill);
    let mut commands = (scenario.commands.iter())
        .filter(|command| !matches!(command.action, Action::Report(_)))
        .skip_while(|command| matches!(command.action, Action::Submit(_) | Action::Refused(_)));
    let first = commands.clone().next()?.span.line;
    (lacks_run_times(scenario) && commands.all(|command| is_pass(&command.action))).then_some(first)
}

/// What the paste says of a job, at its moment.
pub fn entry<'a>(scenario: &'a Scenario, job: &Job) -> Option<&'a StartJob> {
    scenario
        .start_job(job)
        .filter(|entry| is_pasted(scenario, entry))
}

/// As Slurm printed it. The `state` section has underscores for its spaces.
pub fn reason(entry: &StartJob) -> String {
    entry.reason.as_deref().unwrap_or("None").replace('_', " ")
}
