//! A lesson: a scenario with a `lesson` section, which holds a prediction and a challenge.
//! `docs/lessons.md` has the format.

mod fair_play;
mod read;

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::expectations;
use crate::import;
use crate::model::diagnostic::Severity;
use crate::model::scenario::Scenario;
use crate::playback::History;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub title: String,
    pub introduction: String,
    /// What the learner starts from: the file without its `lesson` section.
    pub scenario: String,
    pub prediction: Prediction,
    pub challenge: String,
    /// The user whose commands the learner may edit.
    pub learner: String,
    /// The settings and options that may be added, changed or removed.
    pub editable: Vec<String>,
    pub goals: Vec<Goal>,
    pub hints: Vec<String>,
    pub solution: String,
    /// The scenario with the solution's changes made.
    pub solved: String,
    /// What is wrong with the way that the lesson is written.
    pub faults: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub question: String,
    pub choices: Vec<String>,
    /// An index into `choices`.
    pub answer: usize,
    pub because: String,
    /// The question is asked after this line of the scenario.
    pub asked_after: u32,
    /// The passes that answer it end on this line.
    pub answered_after: u32,
    /// `expect` claims that hold then, so that an answer can't go stale unnoticed.
    proofs: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub text: String,
    claims: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// Why the attempt doesn't count, whatever it reaches.
    pub objection: Option<String>,
    /// For each goal, what is the case instead; `None` where it is met.
    pub shortfalls: Vec<Option<String>>,
}

impl Verdict {
    pub fn passes(&self) -> bool {
        self.objection.is_none()
            && !self.shortfalls.is_empty()
            && self.shortfalls.iter().all(Option::is_none)
    }
}

impl Lesson {
    /// Judges the learner's scenario by the state that it ends in.
    pub fn judge(&self, attempt: &str) -> Verdict {
        let objection = fair_play::objection(self, attempt);
        // An attempt that breaks the rules could be of any size, and is not played.
        let claims = self.goals.iter().map(|goal| goal.claims.as_str());
        let shortfalls = if objection.is_none() {
            failures(attempt, u32::MAX, claims)
        } else {
            Vec::new()
        };
        Verdict {
            objection,
            shortfalls,
        }
    }

    /// What its author should mend. A sound lesson fails as given, and passes with its solution.
    pub fn review(&self) -> Vec<String> {
        let (mut faults, prediction) = (self.faults.clone(), &self.prediction);
        let proofs = prediction.proofs.iter().map(String::as_str);
        let unproved = failures(&self.scenario, prediction.answered_after, proofs)
            .into_iter()
            .flatten();
        faults.extend(unproved.map(|failure| format!("The prediction's proof fails. {failure}")));
        if self.judge(&self.scenario).passes() {
            faults.push("The challenge is already met as given.".into());
        }
        let Verdict {
            objection,
            shortfalls,
        } = self.judge(&self.solved);
        let unmet = objection
            .into_iter()
            .chain(shortfalls.into_iter().flatten());
        faults.extend(unmet.map(|failure| format!("The solution fails. {failure}")));
        faults
    }
}

/// Plays the scenario through `line`, and tells for each of the claims why it fails, if it does.
fn failures<'a>(
    text: &str,
    line: u32,
    claims: impl Iterator<Item = &'a str> + Clone,
) -> Vec<Option<String>> {
    let mut text = format!("{}\n-- commands --\n", text.trim_end());
    let first_line = text.lines().count() as u32 + 1;
    text.extend(claims.clone().map(|claims| format!("expect {claims}\n")));
    let scenario = Rc::new(import::read(&text));
    let mut history = History::new(scenario.clone());
    history.extend_through(line);
    let failure = |line| match scenario
        .expectations
        .iter()
        .find(|expected| expected.span.line == line)
    {
        Some(expectation) => expectations::failure(&history, expectation),
        None => Some(
            error_on(&scenario, line)
                .unwrap_or("This can't be checked.")
                .into(),
        ),
    };
    (first_line..)
        .zip(claims)
        .map(|(line, _)| failure(line))
        .collect()
}

fn error_on(scenario: &Scenario, line: u32) -> Option<&str> {
    let mut errors = scenario
        .diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Error);
    errors
        .find(|found| found.span.line == line)
        .map(|found| found.message.as_str())
}
