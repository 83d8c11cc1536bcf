//! Finds moments in a job's past.

use crate::controller::{Controller, EventKind};
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::playback::{History, Simulation};

/// The index of the job's last event of a kind.
pub fn last_event(
    controller: &Controller,
    job: JobId,
    is_wanted: impl Fn(&EventKind) -> bool,
) -> Option<usize> {
    let events = controller.events.since(0).enumerate();
    events
        .filter(|(_, event)| event.job == job && is_wanted(&event.kind))
        .map(|(index, _)| index)
        .last()
}

/// The pass that started a job, as it began.
pub fn starting_pass(
    history: &mut History,
    controller: &Controller,
    job: &Job,
) -> Option<Simulation> {
    let start = last_event(controller, job.id, |kind| {
        matches!(kind, EventKind::Started { .. })
    })?;
    let player = history.before_event(start)?;
    let turns = player.simulation.pass()?.turns().len();
    Some(history.seek(player.ticks - turns as u64).simulation)
}
