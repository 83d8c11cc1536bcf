//! Whole runs, played for their figures: comparisons, their noise, and histories.

use alloc::borrow::Cow;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::editing::append_commands;
use super::progress::{self, Watcher};
use super::session::Session;
use crate::import;
use crate::judge::comparison::{self, ComparedRun, Comparison};
use crate::judge::groups::GroupWaits;
use crate::judge::metrics::Metrics;
use crate::judge::noise::{self, SHIFTED_REPLAYS};
use crate::judge::recorded::Reproduction;
use crate::judge::waits::started_jobs;
use crate::model::command::Action;
use crate::model::scenario::Scenario;
use crate::model::trace::Trace;
use crate::playback::{History, Player};
use crate::syntax::source::with_line_feeds;
use crate::view::Progress;

/// Each is a whole pass, or less.
const TICKS_IN_A_SLICE: usize = 16;

/// The scenario that a paste imports to, to which lines can be added.
pub(super) fn without_paste(text: &str) -> Cow<'_, str> {
    let imported = import::has_paste(text).then(|| import::import(&[("", text)]).ok());
    imported
        .flatten()
        .map_or(with_line_feeds(text), |imported| imported.scenario.into())
}

/// It begins with waiting jobs and lets no time pass, so a change would hardly show.
pub(super) fn is_pasted_queue(scenario: &Scenario) -> bool {
    let mut actions = scenario.commands.iter().map(|command| &command.action);
    scenario.start.jobs.iter().any(|job| job.state == "PENDING")
        && !actions.any(|action| matches!(action, Action::Run(_) | Action::Advance(_)))
}

/// The text with its queue played to the end.
pub fn played_on(text: &str) -> String {
    append_commands(&without_paste(text), "run")
}

/// Plays on for a moment, and tells whether there is more.
pub(super) fn play_slice(player: &mut Player) -> bool {
    (0..TICKS_IN_A_SLICE).all(|_| {
        let tick = player.tick(&mut Trace::off());
        player.simulation.finish_pass();
        tick.is_some()
    })
}

/// The replays of a run with its submissions shifted, one after the other.
pub struct NoiseReplays {
    scenario: Rc<Scenario>,
    playing: Option<Player>,
    played: Vec<(Metrics, GroupWaits)>,
}

impl NoiseReplays {
    fn new(scenario: Rc<Scenario>) -> Self {
        let playing = noise::shifted(&scenario, 1).map(|shifted| Player::new(shifted.into()));
        Self {
            scenario,
            playing,
            played: Vec::new(),
        }
    }

    pub fn work(&mut self) -> Progress {
        let Some(player) = &mut self.playing else {
            return Progress {
                finished: true,
                ..Progress::default()
            };
        };
        let is_over = !play_slice(player);
        let mut progress = progress::of(player);
        progress.share = (self.played.len() as f32 + progress.share) / SHIFTED_REPLAYS as f32;
        if is_over {
            let jobs = started_jobs(player);
            self.played
                .push((Metrics::of(player, &jobs), GroupWaits::of(player, &jobs)));
            self.playing = None;
            let seed = Some(self.played.len() as u64 + 1).filter(|seed| *seed <= SHIFTED_REPLAYS);
            let next = seed.and_then(|seed| noise::shifted(&self.scenario, seed));
            self.playing = next.map(|shifted| Player::new(shifted.into()));
        }
        progress
    }

    /// None until all have been played.
    fn results(&self) -> &[(Metrics, GroupWaits)] {
        if self.playing.is_some() {
            &[]
        } else {
            &self.played
        }
    }
}

impl Session {
    /// How `other` differs from this, as far as both have been played. `noise` is this one's.
    pub fn compare(&mut self, other: &mut Self, noise: &NoiseReplays) -> Comparison {
        let runs = [&*self, &*other].map(|one| ComparedRun::of(&one.text, &one.stepper.history));
        let mut histories = [&mut self.stepper.history, &mut other.stepper.history];
        comparison::compare(runs, noise.results(), &mut |side, ticks, label| {
            comparison::instead(histories[side], ticks, label)
        })
    }

    pub fn noise_replays(&self) -> NoiseReplays {
        NoiseReplays::new(self.stepper.history.scenario().clone())
    }

    pub fn is_pasted_queue(&self) -> bool {
        is_pasted_queue(self.stepper.history.scenario())
    }

    /// Of what has been played. `None` unless the scenario has recorded starts.
    pub fn reproduction(&self) -> Option<Reproduction> {
        Reproduction::of(self.stepper.history.head())
    }
}

/// As [`crate::api::diff`], with progress. Only one run is in memory at a time.
pub fn diff(first: &str, second: &str, watcher: Watcher) -> Comparison {
    let is_queue = [first, second]
        .iter()
        .any(|text| is_pasted_queue(&import::read(text)));
    let texts = [first, second].map(|text| match is_queue {
        true => played_on(text).into(),
        false => without_paste(text),
    });
    let history = |side: usize| History::sparse(import::read(&texts[side]).into());
    let runs = [0, 1].map(|side| {
        let mut history = history(side);
        progress::play_through(&mut history, u32::MAX, watcher);
        ComparedRun::of(&texts[side], &history)
    });
    let is_same = runs[0].has_same_starts(&runs[1]);
    let mut noise = (!is_same).then(|| NoiseReplays::new(import::read(&texts[0]).into()));
    while let Some(progress) = noise
        .as_mut()
        .map(NoiseReplays::work)
        .filter(|progress| !progress.finished)
    {
        watcher(progress);
    }
    let shifted = noise.map_or(Vec::new(), |noise| noise.played);
    let mut comparison = comparison::compare(runs, &shifted, &mut |side, ticks, label| {
        let mut history = history(side);
        while history.head().ticks < ticks && history.extend() {}
        comparison::instead(&mut history, ticks, label)
    });
    comparison.played_on = is_queue;
    comparison
}

/// Plays the whole scenario, and gives its last state.
fn played(scenario: &str, watcher: Watcher) -> Player {
    let mut player = Player::new(import::read(&without_paste(scenario)).into());
    while play_slice(&mut player) {
        watcher(progress::of(&player));
    }
    player
}

/// As [`crate::api::history`], with progress.
pub fn history(scenario: &str, watcher: Watcher) -> Result<Reproduction, String> {
    let player = played(scenario, watcher);
    Reproduction::of(&player).ok_or_else(|| match player.scenario.diagnostics.first() {
        Some(excess) if player.scenario.past_limit => excess.message.clone(),
        _ => alloc::format!(
            "No job here has a recorded start. Import the output of: {}",
            import::HISTORY_COMMAND
        ),
    })
}

/// Every job of a whole run, as [`super::jobs_csv`] takes them.
pub fn job_records(scenario: &str, watcher: Watcher) -> Vec<crate::view::JobRecord> {
    super::outline::records(played(scenario, watcher).controller())
}
