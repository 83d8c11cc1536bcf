//! Writes out what is left of a scenario, plays it, and sees whether the job's trouble is the same.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};

use super::cuts::Entries;
use crate::app::editing::{Renumbering, renumber};
use crate::app::session::Session;
use crate::app::startup;
use crate::explain::overview::symptom::{Ceiling, Rejection, Wait};
use crate::explain::target::QuestionTarget;
use crate::model::diagnostic::Severity;
use crate::model::ids::JobLabel;
use crate::model::reason::Reason;
use crate::model::scenario::Scenario;
use crate::playback::{History, HistoryStepKind};
use crate::syntax::catalog::Catalog;
use crate::view::{Address, Answer, Subject};

/// A wrong id can get a job refused, which shifts the ids after it once more.
const MOST_PLAYS: usize = 3;
const COMMANDS: &str = "-- commands --\n";

pub struct Trial {
    pub catalog: &'static Catalog,
    /// `None` for a submission that was refused.
    pub label: Option<JobLabel>,
    /// The job's line in the whole scenario.
    pub origin: u32,
    /// The ids that the whole scenario's commands got.
    pub submitted: BTreeSet<u32>,
}

enum Trouble {
    Waits(Box<Wait>),
    Refused(Rejection),
}

pub struct Outcome {
    trouble: Trouble,
    pub answer: Answer,
    /// The job's line.
    pub line: u32,
    /// Errors, warnings and refused commands. A cut may add none.
    faults: usize,
}

impl Outcome {
    pub fn ceiling(&self) -> Option<Ceiling> {
        match &self.trouble {
            Trouble::Waits(wait) => wait.ceiling(),
            Trouble::Refused(_) => None,
        }
    }
}

/// The id that each submission got.
pub fn ids_by_line(history: &History) -> BTreeMap<u32, u32> {
    let ids = history.beats().iter().filter_map(|beat| match beat.kind {
        HistoryStepKind::Applied(Ok(Some(id))) => Some((history.command_of(beat).span.line, id.0)),
        _ => None,
    });
    ids.collect()
}

/// The jobs that are there at the start, and that Slurm would have found no partition for.
fn homeless(scenario: &Scenario) -> usize {
    let jobs = scenario.start.jobs.iter();
    let unplaced = jobs.filter(|job| job.options.partitions.is_empty());
    unplaced.count() * usize::from(scenario.config.default_partition.is_none())
}

impl Trial {
    /// Of the job on this line of a scenario that has been played. `None` unless it waits or was
    /// refused, and in the same way as `before`.
    pub fn outcome(
        &self,
        session: &mut Session,
        line: u32,
        before: Option<&Outcome>,
    ) -> Option<Outcome> {
        let subject = Subject::Job(
            self.label
                .map_or(format!("line:{line}"), |label| label.to_string()),
        );
        let history = &mut session.stepper.history;
        let head = history.head().clone();
        let found = startup::with_refusals(&session.text, history.scenario());
        let is_refusal = |kind: &HistoryStepKind| matches!(kind, HistoryStepKind::Applied(Err(_)));
        let faults = found
            .iter()
            .filter(|found| matches!(found.severity, Severity::Error | Severity::Warning))
            .count()
            + history
                .beats()
                .iter()
                .filter(|beat| is_refusal(&beat.kind))
                .count()
            + homeless(history.scenario());
        if before.is_some_and(|before| faults > before.faults) {
            return None;
        }
        let trouble = match QuestionTarget::find(history, &head, &subject).ok()? {
            QuestionTarget::Job(label) => {
                Trouble::Waits(Box::new(Wait::of(history, &head, label)?))
            }
            QuestionTarget::Refusal(beat) => Trouble::Refused(Rejection::of(history, beat)),
            QuestionTarget::Node(_) => return None,
        };
        let is_same = before.is_none_or(|before| match (&before.trouble, &trouble) {
            (Trouble::Waits(one), Trouble::Waits(other)) => one.is_like(other),
            (Trouble::Refused(one), Trouble::Refused(other)) => one == other,
            _ => false,
        });
        let answer = is_same.then(|| session.why(&Address::END, &subject).ok())??;
        // A reason may go on to list nodes.
        let verdict = |answer: &Answer| {
            let reason = match Reason::read(&answer.reason).0 {
                Reason::None => answer.reason.clone(),
                code => code.to_string(),
            };
            (
                reason,
                answer.never,
                answer.certainty,
                answer.blockers.is_empty(),
            )
        };
        before
            .is_none_or(|before| verdict(&before.answer) == verdict(&answer))
            .then_some(Outcome {
                trouble,
                answer,
                line,
                faults,
            })
    }

    /// The entries as a scenario, if the job's trouble in it is that of `before`.
    pub fn play(&self, entries: &Entries, before: &Outcome) -> Option<(String, Outcome)> {
        let submissions = || entries.iter().filter(|entry| entry.is_submission());
        let own = submissions().position(|entry| entry.origin == self.origin);
        let own_id = submissions()
            .find(|entry| entry.origin == self.origin)
            .and_then(|entry| entry.id);
        // The job keeps its id, so those before it move up.
        let mut first = own
            .zip(own_id)
            .map(|(place, id)| id.saturating_sub(place as u32));
        let mut ids = Renumbering::from_iter(self.submitted.iter().map(|id| (*id, None)));
        for (entry, place) in submissions().zip(0..) {
            ids.extend(
                entry
                    .id
                    .map(|id| (id, Some(first.map_or(id, |first| first + place)))),
            );
        }
        let (mut text, mut lines) = self.write(entries, &ids, first);
        for _ in 0..MOST_PLAYS {
            let mut session = Session::new(&text);
            session.work_through(u32::MAX);
            let given = ids_by_line(&session.stepper.history);
            let id_of = |origin| given.get(lines.get(&origin)?).copied();
            let shift = match own_id {
                Some(id) => i64::from(id) - i64::from(id_of(self.origin)?),
                None => 0,
            };
            let shifted = |id: u32| u32::try_from(i64::from(id) + shift).ok();
            for entry in submissions() {
                ids.extend(
                    entry
                        .id
                        .map(|id| (id, id_of(entry.origin).and_then(shifted))),
                );
            }
            first = first.and_then(shifted);
            let (better, places) = self.write(entries, &ids, first);
            if better == text {
                let outcome =
                    self.outcome(&mut session, *lines.get(&self.origin)?, Some(before))?;
                return Some((text, outcome));
            }
            (text, lines) = (better, places);
        }
        None
    }

    /// The text, and by their origins the lines of the jobs in it.
    fn write(
        &self,
        entries: &Entries,
        ids: &Renumbering,
        first: Option<u32>,
    ) -> (String, BTreeMap<u32, u32>) {
        let has_state = entries.iter().any(|entry| &*entry.section == "state");
        let mut numbering = first
            .filter(|first| *first > 1)
            .map(|first| match has_state {
                true => ("state", format!("NextJobId={first}\n")),
                false => ("slurm.conf", format!("FirstJobId={first}\n")),
            });
        let is_renumbered = ids.iter().any(|(old, new)| Some(*old) != *new);
        let (mut text, mut lines, mut section, mut written) =
            (String::new(), BTreeMap::new(), "", 0);
        for entry in entries {
            if *entry.section != *section {
                section = &entry.section;
                let numbering = numbering.take_if(|(place, _)| *place == section);
                written += 1 + u32::from(numbering.is_some());
                text.extend(["-- ", section, " --\n"]);
                text.extend(numbering.map(|(_, line)| line));
            }
            let mut own = entry.text();
            if is_renumbered && section == "commands" {
                own = renumber(self.catalog, &[COMMANDS, &own].concat(), ids)
                    .split_off(COMMANDS.len());
            }
            if entry.is_submission() || entry.origin == self.origin {
                lines.insert(entry.origin, written + 1);
            }
            written += own.lines().count() as u32;
            text += &own;
        }
        (text, lines)
    }
}
