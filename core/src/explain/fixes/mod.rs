//! The search for fixes. Each candidate is replayed, and kept only if it starts the job earlier.
//!
//! `proposals` lists what might help, a `trial` plays one `candidate` on a clone, and `replays` plays
//! all of them beside doing nothing. `ranking` picks the ones to show, and `effect` says what they do.

mod amounts;
mod baseline;
mod budget;
mod candidate;
mod effect;
mod node_line;
mod proposals;
mod ranking;
mod replays;
mod request;
mod rewordings;
mod sacrifice;
mod settings;
pub mod steps;
mod threshold;
mod trial;
mod typing;
mod unsent;
mod untried;

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::Cell;
use core::pin::Pin;
use core::task::{Context, Waker};

use self::baseline::Baseline;
use self::replays::FixReplays;
use super::outlook::StartEstimate;
use super::target::QuestionTarget;
use crate::playback::History;
use crate::view::{Alternative, Answer, Certainty, Remedy, UntriedFix};

pub struct RemedySearch {
    /// `None` once it is over.
    race: Option<Pin<Box<dyn Future<Output = ()>>>>,
    news: Rc<Cell<Option<Results>>>,
    results: Results,
    by_reason: Option<UntriedFix>,
    /// A replay would rest on a guess at the job or at the cluster.
    is_unfounded: bool,
}

#[derive(Default)]
struct Results {
    remedies: Vec<Remedy>,
    /// Those of them that remove the very cause, for an answer too unsure to promise a start.
    cures: Vec<UntriedFix>,
    /// Cures that no replay bore out.
    untried: Vec<UntriedFix>,
    /// Only for a script that has not been submitted.
    alternatives: Vec<Alternative>,
    /// Set once the search is over.
    ending: Option<Ending>,
    /// Set once doing nothing has been played to the job's fate.
    estimate: Option<StartEstimate>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Exhausted,
    OutOfBudget,
}

/// What the user gives up, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// The answer points at the very thing that changes.
    TheCause,
    Convenience,
    Resources,
    /// The job is submitted again unchanged, which leaves the cause in place.
    PlaceInQueue,
}

/// The job is a script that has not been submitted.
#[derive(Clone, Copy)]
pub struct Unsent {
    /// The user is no stand-in, whose other accounts would be of no use to the reader.
    pub has_own_accounts: bool,
}

const UNSURE: &str = "No fix is shown as tried, as its replay would rest on what was assumed.";

impl RemedySearch {
    /// After the first `beats` of the history. `None` where there is nothing to fix.
    pub fn new(
        text: &str,
        history: &mut History,
        beats: usize,
        target: QuestionTarget,
    ) -> Option<Self> {
        Baseline::new(text, history, beats, target).map(Self::of)
    }

    /// The same for a script that has not been submitted, which only its own options can help.
    pub fn for_script(
        text: &str,
        history: &mut History,
        beats: usize,
        target: QuestionTarget,
        unsent: Unsent,
    ) -> Option<Self> {
        let mut ground = Baseline::new(text, history, beats, target)?;
        ground.unsent = Some(unsent);
        Some(Self::of(ground))
    }

    /// Searches to the end, for such a script.
    pub fn alternatives(mut self) -> Vec<Alternative> {
        while self.work() {}
        self.results.alternatives
    }

    fn of(ground: Baseline) -> Self {
        let news = Rc::default();
        let (by_reason, is_guessed) = (untried::of_reason(&ground), ground.is_guessed);
        let is_unfounded = is_guessed || ground.is_partial;
        let race = Box::pin(FixReplays::new(ground, Rc::clone(&news)).run());
        Self {
            race: (!is_guessed).then_some(race),
            by_reason,
            is_unfounded,
            news,
            results: Results::default(),
        }
    }

    pub fn remedies(&self) -> &[Remedy] {
        &self.results.remedies
    }

    /// Adds the fixes, and what the search has learnt of the job's outlook.
    pub fn complete(&self, answer: &mut Answer) {
        let results = &self.results;
        let is_sure = answer.certainty == Certainty::Known && !self.is_unfounded;
        let mut untried = Vec::from_iter(self.by_reason.iter().filter(|_| !is_sure));
        // They come only at the end, as none is taken back.
        if results.ending.is_some() && answer.certainty != Certainty::Unknown {
            untried.extend(
                results
                    .cures
                    .iter()
                    .filter(|_| !is_sure)
                    .chain(&results.untried),
            );
        }
        for fix in untried {
            let command = |fix: &UntriedFix| fix.lines.last().cloned();
            if answer
                .untried
                .iter()
                .all(|known| command(known) != command(fix))
            {
                answer.untried.push(fix.clone());
            }
        }
        answer.remedies = Vec::from_iter(results.remedies.iter().filter(|_| is_sure).cloned());
        answer.search_note = String::from(match (results.ending, answer.remedies.is_empty()) {
            _ if !is_sure => UNSURE,
            (Some(Ending::Exhausted), true) if answer.untried.is_empty() => {
                "The search found no fix: no change that it tried starts the job earlier."
            }
            (Some(Ending::OutOfBudget), true) => {
                "The search ran out of budget before it found a fix, so there may still be one."
            }
            (Some(Ending::OutOfBudget), false) => {
                "The search ran out of budget, so there may be more fixes."
            }
            _ => "",
        });
        if let Some(estimate) = &self.results.estimate {
            estimate.fill(answer);
        }
    }

    /// Searches on for a few milliseconds. `false` when the search is over.
    pub fn work(&mut self) -> bool {
        let context = &mut Context::from_waker(Waker::noop());
        self.race
            .take_if(|race| race.as_mut().poll(context).is_ready());
        if let Some(results) = self.news.take() {
            self.results = results;
        }
        self.race.is_some()
    }
}
