//! A lesson: a scenario with a `lesson` section, which holds a prediction and a challenge.
//! `docs/lessons.md` has the format.

mod editable;
mod fair_play;
mod read;

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use self::fair_play::Additions;
pub use self::read::{LessonEntry, change, is_its_section, split};
use super::expectations;
use crate::import;
use crate::model::command::{Action, Command};
use crate::model::diagnostic::Severity;
use crate::model::scenario::Scenario;
use crate::playback::History;
use crate::syntax::source;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// See [`lesson_key`].
    pub key: String,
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
    /// A puzzle has no challenge, and leads to the next of its set.
    pub puzzle: Option<PuzzleId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PuzzleId {
    /// The seed.
    pub set: u32,
    /// From 1.
    pub number: u32,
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
    /// Judges the learner's scenario by the state that it is in when the lesson's time is up.
    pub fn judge(&self, attempt: &str) -> Verdict {
        let objection = |objection| Verdict {
            objection: Some(objection),
            shortfalls: Vec::new(),
        };
        // An attempt that breaks the rules could be of any size, and is not played.
        let added = match fair_play::additions(self, attempt) {
            Ok(added) => added,
            Err(fault) => return objection(fault.for_learner(self)),
        };
        let verdict = self.reached(attempt, &added);
        match added.changes.last() {
            Some(line) if !verdict.passes() && self.passes_if_earlier(attempt, &added) => {
                objection(format!(
                    "That is a right change, but line {line} comes too late. Move it above the pass that you predicted."
                ))
            }
            _ => verdict,
        }
    }

    fn reached(&self, attempt: &str, added: &Additions) -> Verdict {
        let claims = self.goals.iter().map(|goal| goal.claims.as_str());
        let end = added.overtime.map_or(u32::MAX, |line| line - 1);
        Verdict {
            objection: None,
            shortfalls: failures(attempt, end, claims),
        }
    }

    fn passes_if_earlier(&self, attempt: &str, added: &Additions) -> bool {
        let (changes, rest): (Vec<_>, Vec<_>) =
            source::lines(attempt).partition(|line| added.changes.contains(&line.number));
        let rest: String = rest.iter().flat_map(|line| [line.text, "\n"]).collect();
        let changes: Vec<&str> = changes.iter().map(|line| line.text).collect();
        self.with_change(&rest, &changes.join("\n"))
            .is_some_and(|earlier| {
                fair_play::additions(self, &earlier)
                    .is_ok_and(|added| self.reached(&earlier, &added).passes())
            })
    }

    /// The attempt with commands that were typed at the prompt, put before the predicted passes so that
    /// they count. `None` if they change nothing, and so belong at the end.
    pub fn with_change(&self, attempt: &str, commands: &str) -> Option<String> {
        let (first_pass, _) = read::predicted_passes(attempt, &import::read(attempt))?.1;
        let lines = attempt.split_inclusive('\n').take(first_pass as usize - 1);
        let (before, after) = attempt.split_at(lines.map(str::len).sum());
        let changed = format!("{before}{commands}\n{after}");
        let typed = first_pass..first_pass + commands.lines().count() as u32;
        let is_typed_change =
            |command: &Command| typed.contains(&command.span.line) && is_change(&command.action);
        import::read(&changed)
            .commands
            .iter()
            .any(is_typed_change)
            .then_some(changed)
    }

    /// What its author should mend. A sound lesson fails as given, and passes with its solution.
    pub fn review(&self) -> Vec<String> {
        let mut faults = self.faults.clone();
        faults.extend(editable::faults(&self.editable));
        let (given, solved) = (import::read(&self.scenario), import::read(&self.solved));
        // One that the solution mends is the lesson's very subject.
        let mistakes = (given.diagnostics.iter()).filter(|found| {
            found.severity == Severity::Error && error_on(&solved, found.span.line).is_some()
        });
        faults.extend(mistakes.map(|found| format!("Line {}: {}", found.span.line, found.message)));
        let acts = |command: &Command| given.users[command.user.index()].name == self.learner;
        if self.learner != "root" && !given.commands.iter().any(acts) {
            let name = &self.learner;
            faults.push(format!(
                "`You:` names {name}, but no command begins with `{name}$`."
            ));
        }
        // What follows would only be their consequences.
        if !faults.is_empty() {
            return faults;
        }
        let prediction = &self.prediction;
        let proofs = prediction.proofs.iter().map(String::as_str);
        let unproved = failures(&self.scenario, prediction.answered_after, proofs)
            .into_iter()
            .flatten();
        faults.extend(unproved.map(|failure| format!("The prediction's proof fails. {failure}")));
        if self.puzzle.is_some() {
            return faults;
        } else if self.judge(&self.scenario).passes() {
            faults.push("The challenge is already met as given.".into());
        }
        match fair_play::additions(self, &self.solved) {
            Err(objection) => faults.push(objection.for_author(self)),
            Ok(added) => {
                let unmet = self
                    .reached(&self.solved, &added)
                    .shortfalls
                    .into_iter()
                    .flatten();
                faults.extend(unmet.map(|failure| format!("The solution fails. {failure}")));
            }
        }
        faults
    }
}

/// Tells lessons apart by all but their title and their spacing. Progress is stored under it, so it
/// must never change: it is FNV-1a over the words.
pub fn lesson_key(text: &str) -> String {
    let (_title, content) = source::trim(text).split_once('\n').unwrap_or_default();
    let bytes = content
        .split_whitespace()
        .flat_map(|word| word.bytes().chain([b' ']));
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}

fn is_change(action: &Action) -> bool {
    use Action::{Advance, Backfill, Refused, Report, Run, Schedule};
    !matches!(
        action,
        Report(_) | Refused(_) | Schedule | Backfill | Advance(_) | Run(_)
    )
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
        Some(expectation) => expectations::shortfall(&history, expectation),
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
