//! Whether an attempt changed only what its lesson allows.
//!
//! Both texts lose their comments and whatever may be edited. What is left must be the same, but for
//! the commands that `Liberty` lets the learner add.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Lesson, editable, error_on};
use crate::explain::words;
use crate::import;
use crate::model::arrange::Arrange;
use crate::model::command::{AccountVerb, Action, Command, JobBody, Submission};
use crate::model::scenario::{Scenario, Setting, Standing};
use crate::syntax::source;

/// They say whom a command is about, and change nothing.
const SELECTORS: [&str; 3] = ["JobId", "NodeName", "PartitionName"];
const ACCOUNT_SELECTORS: [&str; 4] = ["Name", "Account", "User", "Partition"];

/// Where the learner may add a line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Liberty {
    Nowhere,
    /// It only looks, changes only what may be edited, or is about the learner's own jobs.
    Anywhere,
    /// A pass.
    AfterThePrediction,
    /// One of the learner's jobs, submitted again.
    AfterItsLike,
    /// Time passes, which the goals don't wait for.
    AtTheEnd,
}

/// What a line holds that may not be edited.
struct FixedPart {
    line: u32,
    section: String,
    words: String,
    /// Of a submission.
    body: JobBody,
    liberty: Liberty,
    /// It submits another user's job, or cancels what need not be the learner's.
    rivals: bool,
}

impl FixedPart {
    fn is(&self, other: &Self) -> bool {
        (&self.section, &self.words, self.body) == (&other.section, &other.words, other.body)
    }

    /// Nobody retypes a script at the prompt, and a job without one runs no shorter.
    fn repeats(&self, other: &Self) -> bool {
        self.words == other.words && [other.body, JobBody::default()].contains(&self.body)
    }
}

pub enum Objection {
    Mistake(u32, String),
    HarmsOthers,
    Fixed(u32),
    /// It submits a job that is none of the lesson's.
    OtherJob(u32),
    MissingLine,
}

/// What a fair attempt has added.
#[derive(Default)]
pub struct Additions {
    /// The lines of its commands that change something.
    pub changes: Vec<u32>,
    /// The line on which it lets time pass beyond the lesson's end.
    pub overtime: Option<u32>,
}

pub fn additions(lesson: &Lesson, attempt: &str) -> Result<Additions, Objection> {
    let (given, tried) = (import::read(&lesson.scenario), import::read(attempt));
    let open = editable::settings(&lesson.editable);
    let before = fixed_parts(lesson, &open, &lesson.scenario, &given);
    let after = fixed_parts(lesson, &open, attempt, &tried);
    let (mut matched, mut additions) = (0, Additions::default());
    for part in &after {
        let next = before.get(matched);
        if next.is_some_and(|next| next.is(part)) {
            matched += 1;
            continue;
        }
        let ahead = next.filter(|next| next.section == part.section);
        let is_allowed = match part.liberty {
            Liberty::Nowhere => false,
            Liberty::Anywhere => true,
            Liberty::AfterThePrediction => {
                ahead.is_none_or(|next| next.line > lesson.prediction.asked_after)
            }
            Liberty::AfterItsLike => before[..matched]
                .iter()
                .any(|earlier| part.repeats(earlier)),
            Liberty::AtTheEnd => ahead.is_none(),
        };
        if is_allowed {
            if part.liberty == Liberty::AtTheEnd {
                additions.overtime.get_or_insert(part.line);
            } else if command_on(&tried, part.line)
                .is_some_and(|command| super::is_change(&command.action))
            {
                additions.changes.push(part.line);
            }
            continue;
        }
        let dropped_rival =
            next.is_some_and(|lost| lost.rivals && !after.iter().any(|part| lost.is(part)));
        return Err(match error_on(&tried, part.line) {
            Some(error) => Objection::Mistake(part.line, error.into()),
            None if dropped_rival || part.rivals => Objection::HarmsOthers,
            None if part.liberty == Liberty::AfterItsLike && after.len() > before.len() => {
                Objection::OtherJob(part.line)
            }
            None => Objection::Fixed(part.line),
        });
    }
    match before.get(matched) {
        Some(lost) if lost.rivals => Err(Objection::HarmsOthers),
        Some(_) => Err(Objection::MissingLine),
        None => Ok(additions),
    }
}

impl Objection {
    pub fn for_learner(&self, lesson: &Lesson) -> String {
        let trouble = match self {
            Self::Mistake(line, error) => return format!("Line {line} has a mistake: {error}"),
            Self::HarmsOthers => "That may well work, but the other jobs matter to their owners too, so they stay as they are.".into(),
            Self::Fixed(line) => format!("Good thinking, but line {line} differs in something that stays fixed in this lesson."),
            Self::OtherJob(line) => format!("Line {line} submits another job than the lesson's. To submit one again, give it its name and its other options too."),
            Self::MissingLine => "A line is missing that this lesson needs.".into(),
        };
        let names: Vec<String> = lesson
            .editable
            .iter()
            .map(|name| format!("`{name}`"))
            .collect();
        let whose = if lesson.learner == "root" {
            String::new()
        } else {
            format!(", in {}'s commands", lesson.learner)
        };
        let list = if names.len() > 6 {
            names.join(", ")
        } else {
            words::list(names)
        };
        format!("{trouble} You may change {list}{whose}.")
    }

    /// As a fault of the lesson's own solution.
    pub fn for_author(&self, lesson: &Lesson) -> String {
        match self {
            Self::Mistake(line, error) => {
                format!("The solution leaves a mistake on line {line}: {error}")
            }
            Self::HarmsOthers => format!(
                "A `Change:` touches a job of someone other than {}, whom `You:` names.",
                lesson.learner
            ),
            Self::Fixed(line) | Self::OtherJob(line) => {
                format!("A `Change:` alters something on line {line} that `Edit:` doesn't name.")
            }
            Self::MissingLine => {
                "A `Change:` removes a whole line, which a learner may not do.".into()
            }
        }
    }
}

fn command_on(scenario: &Scenario, line: u32) -> Option<&Command> {
    let place = scenario
        .commands
        .partition_point(|command| command.span.line < line);
    scenario
        .commands
        .get(place)
        .filter(|command| command.span.line == line)
}

/// The options that may not be edited, however they are spelt and ordered.
fn fixed_options(submission: &Submission, open: &[&str]) -> String {
    let mut options = Vec::new();
    for (place, part) in submission.parts.iter().enumerate() {
        let fixed = part
            .given
            .iter()
            .filter(|option| !open.contains(&option.name));
        options.extend(fixed.map(|option| {
            format!(
                "{place} {}={}",
                option.name,
                option.value.as_deref().unwrap_or_default()
            )
        }));
    }
    options.arrange();
    options.join(" ")
}

fn liberty(
    action: &Action,
    is_own: bool,
    is_administrator: bool,
    open: &[&Setting],
    closed: &[&Setting],
) -> Liberty {
    let selectors: &[&str] = match action {
        Action::Accounts(command) if command.verb == AccountVerb::Modify => &ACCOUNT_SELECTORS,
        Action::UpdateJobs(_) if closed.len() == 1 => &["JobId", "Name"],
        _ => &SELECTORS,
    };
    let only_selects = |setting: &&Setting| {
        selectors.contains(&setting.name) || setting.standing == Standing::Irrelevant
    };
    match action {
        Action::Report(_) | Action::Reconfigure => Liberty::Anywhere,
        Action::Schedule | Action::Backfill => Liberty::AfterThePrediction,
        Action::Advance(_) | Action::Run(_) => Liberty::AtTheEnd,
        Action::Submit(_) if is_own => Liberty::AfterItsLike,
        // Slurm keeps a user away from the jobs of others.
        Action::Cancel(_) | Action::Jobs(..) if is_own && !is_administrator => Liberty::Anywhere,
        Action::Submit(_) | Action::Refused(_) => Liberty::Nowhere,
        _ if !open.is_empty() && closed.iter().all(only_selects) => Liberty::Anywhere,
        _ => Liberty::Nowhere,
    }
}

fn fixed_parts(
    lesson: &Lesson,
    editable: &[&str],
    text: &str,
    scenario: &Scenario,
) -> Vec<FixedPart> {
    let mut settings: BTreeMap<u32, Vec<&Setting>> = BTreeMap::new();
    for setting in &scenario.settings {
        settings.entry(setting.span.line).or_default().push(setting);
    }
    let (mut section, mut parts) = ("", Vec::new());
    for line in source::lines(text) {
        if let Some(name) = source::header(line.text) {
            section = name;
            continue;
        }
        let command = command_on(scenario, line.number);
        let user = command.map(|command| scenario.users[command.user.index()].name.as_str());
        let is_own = user.is_none_or(|user| user == lesson.learner);
        // No setting changes what the nodes really have.
        let editable = if is_own && section != "hardware" {
            editable
        } else {
            &[]
        };
        let on_line = settings.remove(&line.number).unwrap_or_default();
        let (open, closed): (Vec<&Setting>, Vec<&Setting>) = on_line
            .into_iter()
            .partition(|setting| editable.contains(&setting.name));
        let is_fixed = |at: usize| {
            !open
                .iter()
                .any(|setting| (setting.span.start..setting.span.end).contains(&(at as u32)))
        };
        let left: String = (line.text.char_indices())
            .filter(|(at, _)| is_fixed(*at))
            .map(|(_, c)| c)
            .collect();
        let words = left.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_comment = words.starts_with('#') && !words.starts_with("#SBATCH");
        if section.is_empty() || words.is_empty() || words == "#SBATCH" || is_comment {
            continue;
        }
        let action = command.map(|command| &command.action);
        // A `workload` line stands for many submissions, and is compared as it is written.
        let is_typed = command.is_some_and(|command| command.span.end > 0);
        let (words, body) = match action {
            Some(Action::Submit(job)) if is_typed => (
                format!(
                    "{}$ {}",
                    user.unwrap_or_default(),
                    fixed_options(job, editable)
                ),
                job.body,
            ),
            _ => (words, JobBody::default()),
        };
        let is_administrator = lesson.learner == "root";
        parts.push(FixedPart {
            line: line.number,
            section: section.into(),
            words,
            body,
            liberty: action.map_or(Liberty::Nowhere, |action| {
                liberty(action, is_own, is_administrator, &open, &closed)
            }),
            rivals: match action {
                Some(Action::Submit(_)) => !is_own,
                Some(Action::Cancel(_)) => !is_own || is_administrator,
                _ => false,
            },
        });
    }
    // The order of the sections means nothing.
    parts.arrange_by(|a, b| a.section.cmp(&b.section));
    parts
}
