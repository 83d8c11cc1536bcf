//! The whole queue at one step.

use alloc::string::String;

use super::progress::{self, Watcher};
use super::session::Session;
use crate::explain::evidence::Paste;
use crate::explain::overview::{self, QueueSurvey};
use crate::view::{Address, Overview};

const LONG_QUEUE: usize = 10;
const NO_QUEUE: &str = "Nothing here is a cluster or a list of jobs. \
    Give a scenario, or what `scontrol -d -o show job`, `node` and `partition` print.";

/// As [`crate::api::queue`], with progress.
pub fn overview(scenario: &str, line: Option<u32>, watcher: Watcher) -> Result<Overview, String> {
    let mut session = Session::new(scenario);
    let read = session.stepper.history.scenario().clone();
    if let Some(excess) = read.diagnostics.first().filter(|_| read.past_limit) {
        return Err(excess.message.clone());
    }
    let line = line.or(overview::last_line(&read));
    let at = line.map_or(Address::END, Address::after_line);
    progress::play_through(&mut session.stepper.history, at.line, watcher);
    let mut survey = session.survey_queue(&at);
    loop {
        match session.survey_on(&mut survey) {
            Some(found) if found.waiting == 0 && read.config.nodes.is_empty() => {
                return Err(NO_QUEUE.into());
            }
            Some(found) => return Ok(found),
            None => {}
        }
    }
}

impl Session {
    /// Whether so many jobs wait at the start that their overview comes before any one of them.
    pub fn begins_with_long_queue(&self) -> bool {
        let jobs = self.stepper.history.scenario().start.jobs.iter();
        let waiting = jobs.filter(|job| job.state == "PENDING").count();
        waiting.max(self.only_listed().count()) >= LONG_QUEUE
    }

    /// The waiting jobs of a paste that has no nodes to replay them on, with Slurm's reasons.
    pub(super) fn only_listed(&self) -> impl Iterator<Item = (&str, &str)> {
        let has_no_nodes = self.stepper.history.scenario().config.nodes.is_empty();
        let paste = has_no_nodes.then(|| self.paste.get_or_init(|| Paste::of(&self.text)));
        (paste.into_iter().flat_map(Paste::waiting)).map(|(label, job)| (label, job.text("Reason")))
    }

    pub fn survey_queue(&mut self, at: &Address) -> QueueSurvey {
        let position = self.stepper.locate(at);
        let player = self.stepper.player(position);
        QueueSurvey::new(&mut self.stepper.history, player)
    }

    /// Works on for some milliseconds, and at last gives the result.
    pub fn survey_on(&self, survey: &mut QueueSurvey) -> Option<Overview> {
        survey.work(&|| self.paste.get_or_init(|| Paste::of(&self.text)))
    }
}
