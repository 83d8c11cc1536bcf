//! A scenario held open for stepping through.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::OnceCell;

use super::question::ResolvedSubject;
use super::{frame, outline, progress, reading, startup};
use crate::explain::evidence::Paste;
use crate::explain::fixes::{RemedySearch, steps};
use crate::explain::steps::Stepper;
use crate::explain::target::QuestionTarget;
use crate::model::job::Job;
use crate::view::*;

/// A slice of work, in ticks times nodes.
const SLICE: usize = 40_000;
const SHORT_QUEUE: usize = 300;
const SMALL_CLUSTER: usize = 1000;

/// A scenario held open for stepping through.
pub struct Session {
    pub(crate) text: String,
    pub(crate) stepper: Stepper,
    /// Read with the scenario, or else at the first question.
    pub(super) paste: OnceCell<Paste>,
}

/// A search for fixes that is under way.
pub struct FixSearch(Option<RemedySearch>);

impl Session {
    /// Reads the scenario and plays nothing yet.
    pub fn new(scenario: &str) -> Self {
        let paste = OnceCell::new();
        let read = crate::import::read_showing(scenario, |evidence| {
            paste.get_or_init(|| Paste::new(evidence.clone()));
        });
        Self {
            text: scenario.into(),
            stepper: Stepper::new(Rc::new(read)),
            paste,
        }
    }

    pub fn reading(&self) -> Reading {
        let scenario = self.stepper.history.scenario();
        let found = startup::with_refusals(&self.text, scenario);
        reading::reading(&self.text, scenario, &found)
    }

    /// The scenario is too large, so nothing of it is played.
    pub fn is_past_limit(&self) -> bool {
        self.stepper.history.scenario().past_limit
    }

    /// Plays on for some milliseconds. The calls below see only what has been played.
    pub fn work(&mut self) -> Progress {
        let history = &mut self.stepper.history;
        let ticks = (SLICE / history.scenario().config.nodes.len().max(1)).clamp(16, 1000);
        let finished = !(0..ticks).all(|_| history.extend());
        Progress {
            finished,
            ..progress::of(history.head())
        }
    }

    /// Plays up to the end of the command on `line`, and no further.
    pub(crate) fn work_through(&mut self, line: u32) {
        self.stepper.history.extend_through(line);
    }

    pub fn outline(&mut self) -> Outline {
        outline::outline(&self.text, &mut self.stepper.history)
    }

    /// The job that a line submitted, if it got an id.
    pub fn job_of_line(&self, line: u32) -> Option<JobName> {
        outline::job_of_line(&self.stepper.history, line)
    }

    /// Every job that has been played.
    pub fn records(&self) -> Vec<JobRecord> {
        outline::records(self.stepper.history.head().controller())
    }

    /// The step that an address stands for.
    pub fn nearest(&mut self, at: &Address) -> Address {
        let position = self.stepper.locate(at);
        self.stepper.address(position)
    }

    /// The neighbouring step, or `None` at either end.
    pub fn step(&mut self, from: &Address, direction: Direction, depth: Depth) -> Option<Address> {
        let from = self.stepper.locate(from);
        let to = self.stepper.step(from, direction, depth)?;
        Some(self.stepper.address(to))
    }

    pub fn frame(&mut self, at: &Address, focus: &Focus) -> Frame {
        let position = self.stepper.locate(at);
        frame::frame(&mut self.stepper, position, focus)
    }

    /// A frame's queue alone, for scrolling through it.
    pub fn rows(&mut self, at: &Address, focus: &Focus) -> Queue {
        let position = self.stepper.locate(at);
        frame::queue(&mut self.stepper, position, focus)
    }

    /// A frame's timeline alone, for moving along it.
    pub fn timeline(&mut self, at: &Address, focus: &Focus) -> Timeline {
        let position = self.stepper.locate(at);
        frame::timeline(self.stepper.player(position).controller(), focus)
    }

    pub fn search(&mut self, at: &Address, typed: &str) -> Matches {
        let position = self.stepper.locate(at);
        let player = self.stepper.player(position);
        frame::search(
            player.controller(),
            self.stepper.history.head().controller(),
            &Vec::from_iter(self.only_listed()),
            typed,
        )
    }

    /// What the scenario's paste is about, if it has one with anything of Slurm's in it.
    pub fn subject(&self) -> Option<Subject> {
        self.paste.get_or_init(|| Paste::of(&self.text)).subject()
    }

    /// Whether the answer would come at once, or else why there is none. It plays the next passes.
    pub fn answers_quickly(&mut self, at: &Address, subject: &Subject) -> Result<bool, String> {
        let position = self.stepper.locate(at);
        let player = self.stepper.player(position);
        let paste = self.paste.get_or_init(|| Paste::of(&self.text));
        ResolvedSubject::find(&self.stepper.history, &player, paste, subject)?;
        let controller = player.controller();
        Ok(controller.jobs.pending().len() <= SHORT_QUEUE
            && controller.config.nodes.len() <= SMALL_CLUSTER)
    }

    /// Whether the subject is a job that waits or was refused, in a cluster that can be replayed.
    pub fn can_shrink(&mut self, at: &Address, subject: &Subject) -> bool {
        let position = self.stepper.locate(at);
        let player = self.stepper.player(position);
        let controller = player.controller();
        !controller.config.nodes.is_empty()
            && match QuestionTarget::find(&self.stepper.history, &player, subject) {
                Ok(QuestionTarget::Job(label)) => {
                    controller.jobs.find(label).is_some_and(Job::is_pending)
                }
                target => matches!(target, Ok(QuestionTarget::Refusal(_))),
            }
    }

    /// The answer without the fixes that take a search, or why there is none, as for a job that is not yet submitted.
    pub fn why(&mut self, at: &Address, subject: &Subject) -> Result<Answer, String> {
        let position = self.stepper.locate(at);
        let player = self.stepper.player(position);
        let paste = self.paste.get_or_init(|| Paste::of(&self.text));
        let question = ResolvedSubject::find(&self.stepper.history, &player, paste, subject)?;
        let mut answer = question.answer(&mut self.stepper.history, &player);
        if let Some(job) = question.started_job(&player) {
            answer
                .remedies
                .extend(steps::remedies(&self.text, &player, job));
        }
        Ok(answer)
    }

    /// A pass that is under way is finished first, since no command can come into it.
    pub fn search_fixes(&mut self, at: &Address, subject: &Subject) -> FixSearch {
        let position = self.stepper.locate(at);
        let player = self.stepper.player(position);
        let history = &mut self.stepper.history;
        let paste = self.paste.get_or_init(|| Paste::of(&self.text));
        let question = ResolvedSubject::find(history, &player, paste, subject).ok();
        let target = question.and_then(|question| question.target_of_fixes(history, &player));
        let beats = position.beat.map_or(0, |beat| beat + 1);
        FixSearch(target.and_then(|target| RemedySearch::new(&self.text, history, beats, target)))
    }
}

impl FixSearch {
    /// Tries one more fix. Returns `false` when none is left.
    pub fn work(&mut self) -> bool {
        self.0.as_mut().is_some_and(RemedySearch::work)
    }

    /// The fixes so far, in the order in which to show them.
    pub fn remedies(&self) -> &[Remedy] {
        self.0.as_ref().map_or(&[], RemedySearch::remedies)
    }

    /// Adds the fixes so far to the answer, and an outlook that has looked further ahead.
    pub fn complete(&self, answer: &mut Answer) {
        if let Some(search) = &self.0 {
            search.complete(answer);
        }
    }
}
