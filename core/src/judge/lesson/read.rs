//! Reads a lesson's file.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Goal, Lesson, PuzzleId, lesson_key};
use crate::import;
use crate::model::command::Action;
use crate::model::scenario::Scenario;
use crate::syntax::source;

const SECTION: &str = "lesson";
const PAUSE_MARK: &str = "# predict";

/// `Key: value`, with the indented lines that continue it.
pub struct LessonEntry {
    pub lines: Vec<u32>,
    pub key: String,
    pub value: String,
}

impl Lesson {
    /// `None` if the text has no `lesson` section.
    pub fn read(text: &str) -> Option<Self> {
        let (scenario, entries) = split(text)?;
        let mut lesson = Self {
            key: lesson_key(text),
            solved: scenario.clone(),
            scenario,
            learner: "root".into(),
            ..Self::default()
        };
        let mut answers = 0;
        for entry in entries {
            answers += usize::from(entry.key == "answer");
            if let Err(fault) = lesson.take(&entry.key, entry.value) {
                lesson
                    .faults
                    .push(format!("Line {}: {fault}.", entry.lines[0]));
            }
        }
        lesson.read_scenario();
        let prediction = &lesson.prediction;
        let needed = [
            (!lesson.title.is_empty(), "a title on its first line"),
            (!prediction.question.is_empty(), "a `Question:`"),
            (
                answers == 1 && prediction.choices.len() > 1,
                "one `Answer:` and at least one other `Choice:`",
            ),
            (!lesson.challenge.is_empty(), "a `Challenge:`"),
            (!lesson.editable.is_empty(), "an `Edit:`"),
            (!lesson.goals.is_empty(), "a `Goal:`"),
        ];
        let needed = needed
            .into_iter()
            .take(if lesson.puzzle.is_some() { 3 } else { 6 });
        let missing = needed.filter(|(there, _)| !there);
        lesson
            .faults
            .extend(missing.map(|(_, what)| format!("The lesson needs {what}.")));
        Some(lesson)
    }

    fn take(&mut self, key: &str, value: String) -> Result<(), String> {
        let prediction = &mut self.prediction;
        match key {
            "question" => prediction.question = value,
            "choice" => prediction.choices.push(value),
            "answer" => {
                prediction.answer = prediction.choices.len();
                prediction.choices.push(value);
            }
            "because" => prediction.because = value,
            "proof" => prediction.proofs.push(value),
            "challenge" => self.challenge = value,
            "you" => self.learner = value,
            "edit" => self.editable.extend(
                value
                    .split([' ', ','])
                    .filter(|name| !name.is_empty())
                    .map(String::from),
            ),
            "goal" => {
                let (text, claims) = value
                    .rsplit_once('|')
                    .ok_or("write `Goal: words | JOB Key=value…`")?;
                self.goals.push(Goal {
                    text: text.trim().into(),
                    claims: claims.trim().into(),
                });
            }
            "puzzle" => {
                let numbers = value.split_once(' ');
                let numbers = numbers
                    .and_then(|(set, number)| set.parse().ok().zip(number.trim().parse().ok()));
                let (set, number) = numbers.ok_or("write `Puzzle: SET NUMBER`")?;
                self.puzzle = Some(PuzzleId { set, number });
            }
            "hint" => self.hints.push(value),
            "solution" => self.solution = value,
            "change" => self.solved = change(&self.solved, &value)?,
            _ => return Err(format!("a lesson has no `{key}:`")),
        }
        Ok(())
    }

    fn read_scenario(&mut self) {
        let scenario = import::read(&self.scenario);
        let (title, introduction) = scenario
            .preamble
            .split_once('\n')
            .unwrap_or((&scenario.preamble, ""));
        (self.title, self.introduction) = (title.trim().into(), introduction.trim().into());
        match predicted_passes(&self.scenario, &scenario) {
            Some((asked_after, (_, last))) => {
                self.prediction.asked_after = asked_after;
                self.prediction.answered_after = last;
            }
            None => self
                .faults
                .push("The lesson needs a pass to predict.".into()),
        }
    }
}

/// The line after which the question is asked, and those of the first and last pass that answer it.
pub fn predicted_passes(text: &str, scenario: &Scenario) -> Option<(u32, (u32, u32))> {
    let is_mark = |line: &source::Line| {
        source::trim(line.text)
            .to_lowercase()
            .starts_with(PAUSE_MARK)
    };
    let mark = source::lines(text).find(is_mark).map(|line| line.number);
    let is_pass =
        |action: &Action| matches!(action, Action::Schedule | Action::Backfill | Action::Run(_));
    let ahead = scenario
        .commands
        .iter()
        .filter(|command| Some(command.span.line) > mark);
    let mut passes = (ahead.skip_while(|command| !is_pass(&command.action)))
        .take_while(|command| is_pass(&command.action))
        .map(|command| command.span.line);
    let first = passes.next()?;
    Some((
        mark.unwrap_or(first - 1),
        (first, passes.last().unwrap_or(first)),
    ))
}

/// The text after one `Change:`.
pub fn change(text: &str, change: &str) -> Result<String, String> {
    let (old, new) = change
        .split_once("=>")
        .ok_or("write `Change: old text => new text`")?;
    if old.trim().is_empty() || !text.contains(old.trim()) {
        return Err(format!("the scenario has no `{}` to change", old.trim()));
    }
    Ok(text.replacen(old.trim(), new.trim(), 1))
}

pub fn is_its_section(name: &str) -> bool {
    name.eq_ignore_ascii_case(SECTION)
}

/// The text without its `lesson` section, and that section's entries.
pub fn split(text: &str) -> Option<(String, Vec<LessonEntry>)> {
    let (mut scenario, mut entries) = (String::new(), Vec::<LessonEntry>::new());
    let (mut inside, mut found) = (false, false);
    for line in source::lines(text) {
        let header = source::header(line.text);
        inside = header.map_or(inside, is_its_section);
        found |= inside;
        let content = source::trim(line.text);
        if !inside {
            scenario.extend([line.text, "\n"]);
        } else if header.is_some() || content.is_empty() || content.starts_with('#') {
            continue;
        } else if let Some(entry) = entries
            .last_mut()
            .filter(|_| line.text.starts_with([' ', '\t']))
        {
            entry.value.extend([" ", content]);
            entry.lines.push(line.number);
        } else {
            let (key, value) = content.split_once(':').unwrap_or((content, ""));
            entries.push(LessonEntry {
                lines: [line.number].into(),
                key: key.trim().to_lowercase(),
                value: source::trim(value).to_string(),
            });
        }
    }
    found.then_some((scenario, entries))
}
