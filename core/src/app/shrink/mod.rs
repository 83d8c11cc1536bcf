//! The smallest scenario in which a job has the same reason, cause and verdict.
//!
//! The `whole` scenario is taken apart into `parts`. Each of the `rounds` proposes `cuts`, and a cut
//! stays if its `trial` finds the job's trouble unchanged. `docs/shrink.md` says what is kept.

mod cuts;
mod lesson;
mod parts;
mod rounds;
mod trial;
mod whole;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::hash::BuildHasher;

use serde::{Deserialize, Serialize};

use self::cuts::{Cut, Entries};
pub use self::lesson::lesson_about;
use self::rounds::Round;
use self::trial::{Outcome, Trial};
use self::whole::Whole;
use crate::explain::overview::symptom::Ceiling;
use crate::share::link::Link;
use crate::share::outgoing::Outgoing;
use crate::view::JobName;

/// Only a case that stays longer than this has a limit lowered.
const SHORT: usize = 40;
/// The title and the description.
const PREAMBLE: u32 = 2;

/// A search for the smallest case that is under way.
pub struct Shrink {
    trial: Trial,
    node_ranks: BTreeMap<String, usize>,
    entries: Entries,
    /// The best so far, and how the job fares in it.
    text: String,
    outcome: Outcome,
    round: Round,
    /// The length of the text when the round began.
    length: usize,
    /// The next to be tried comes last.
    cuts: Vec<Cut>,
    /// Hashes of the entries that have been tried.
    tried: BTreeSet<u64>,
    /// Once its halving has begun, with whether any held.
    lowered: Option<(Ceiling, bool)>,
    progress: ShrinkProgress,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShrinkProgress {
    /// Of the scenario as it was given.
    pub whole_lines: u32,
    pub lines: u32,
    pub replays: u32,
    /// No cut is left to try.
    pub is_finished: bool,
}

/// The smallest case that was found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shrunk {
    pub scenario: String,
    /// Its id as before, or `line:N` with the new line of a submission that was refused.
    pub job: JobName,
}

impl Shrunk {
    /// With other names for its users, accounts, hosts and the like.
    pub fn renamed(&self) -> Self {
        let outgoing = Outgoing::of(&Link::new(&self.scenario, None, Some(&self.job)), true);
        let link = outgoing.link();
        Self {
            scenario: link.scenario.clone(),
            job: link.job.clone().unwrap_or_default(),
        }
    }
}

impl Shrink {
    /// `job` and `line` are as for [`crate::api::why`]. The job must wait, or have been refused.
    pub fn new(scenario: &str, job: &str, line: Option<u32>) -> Result<Self, String> {
        let whole = Whole::new(scenario, job, line)?;
        let mut shrink = Self {
            progress: ShrinkProgress {
                whole_lines: scenario.lines().count() as u32,
                ..ShrinkProgress::default()
            },
            trial: whole.trial,
            node_ranks: whole.node_ranks,
            entries: whole.entries,
            length: whole.text.len(),
            text: whole.text,
            outcome: whole.outcome,
            round: Round::at(0),
            cuts: Vec::new(),
            tried: BTreeSet::new(),
            lowered: None,
        };
        shrink.progress.lines = shrink.text.lines().count() as u32;
        // It takes at least as many jobs, of two lines each.
        if let Some(deep @ Ceiling::Depth(_, value)) = shrink.outcome.ceiling()
            && 2 * value as usize > SHORT
        {
            shrink.lower(deep);
        }
        Ok(shrink)
    }

    pub fn progress(&self) -> ShrinkProgress {
        self.progress
    }

    /// Tries one more cut. Returns `false` when none is left.
    pub fn work(&mut self) -> bool {
        while !self.progress.is_finished {
            if let Some(cut) = self.cuts.pop() {
                if self.try_cut(cut) {
                    return true;
                }
            } else if let Some(cuts) = self.round.next(&self.entries, &self.node_ranks) {
                self.cuts = cuts;
            } else {
                self.begin_round();
            }
        }
        false
    }

    fn lower(&mut self, ceiling: Ceiling) {
        self.lowered = Some((ceiling, false));
        self.cuts = rounds::halvings(ceiling, &self.entries);
    }

    fn begin_round(&mut self) {
        let before = core::mem::replace(&mut self.length, self.text.len());
        let ceiling = (self.outcome.ceiling()).filter(|_| {
            self.round.drops_words()
                && self.lowered.is_none()
                && self.progress.lines as usize > SHORT
        });
        self.round = Round::at(if self.length * 4 <= before * 3 {
            0
        } else if let Some(ceiling) = ceiling {
            self.lower(ceiling);
            0
        } else {
            self.progress.is_finished = !self.round.is_coarse && self.length == before;
            self.round.level + u32::from(self.round.is_coarse)
        });
    }

    /// `false` if it leads to what has been tried already.
    fn try_cut(&mut self, cut: Cut) -> bool {
        let entries = cut.apply(&self.entries);
        let hash = |entries: &Entries| {
            let text: String = entries.iter().map(|entry| entry.text()).collect();
            foldhash::fast::FixedState::default().hash_one(text)
        };
        if !self.tried.insert(hash(&entries)) {
            return false;
        }
        self.progress.replays += 1;
        let Some((text, outcome)) = self.trial.play(&entries, &self.outcome) else {
            return true;
        };
        self.progress.lines = text.lines().count() as u32 + PREAMBLE;
        (self.entries, self.text, self.outcome) = (entries, text, outcome);
        if let (Cut::Halve(..) | Cut::Depth(..), Some((_, has_held))) = (&cut, &mut self.lowered) {
            *has_held = true;
            let again = self
                .outcome
                .ceiling()
                .map(|ceiling| rounds::halvings(ceiling, &self.entries));
            self.cuts = again.unwrap_or_default();
        }
        true
    }

    /// The best so far.
    pub fn best(&self) -> Shrunk {
        let title = match self.trial.label {
            Some(_) => self.outcome.answer.question.clone(),
            None => "Why is this job refused?".into(),
        };
        let lowered = match self.lowered {
            Some((Ceiling::Depth(name, _) | Ceiling::Limit(name), true)) => {
                format!(" `{name}` was lowered, so that fewer jobs reach it.")
            }
            Some((Ceiling::Licences, true)) => {
                " It has fewer licences, so that fewer jobs use them up.".into()
            }
            _ => String::new(),
        };
        let description =
            "Cut down from a larger scenario, in which the job has the same reason and cause.";
        Shrunk {
            scenario: format!("{title}\n{description}{lowered}\n{}", self.text),
            job: (self.trial.label)
                .map_or(format!("line:{}", self.outcome.line + PREAMBLE), |label| {
                    label.to_string()
                }),
        }
    }
}
