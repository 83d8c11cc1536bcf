//! The reducer's part for lessons: taking one, and writing one.

use serde::{Deserialize, Serialize};
use slurmscope::app::{Address, Lesson, lesson_key};
use slurmscope_engine::protocol::{Bookmark, Cause, Edit, Origin, Review};

use super::{Effect, Motion, State, Tool};
use crate::library::Item;

/// The review then names what is left to fill in.
const BLANK_LESSON: &str = "
-- lesson --
Question: What does the next pass do?
Choice: A wrong answer.
Answer: The right answer.
Because: Why it is right.
Challenge: What the learner is to achieve.
You: alice
Edit: --time
Goal: Job 1 runs | 1 State=RUNNING
Hint: Where to look.
Solution: The fix, in words.
# Change: old text => new text
";

/// How far the learner has come with one lesson. The browser keeps this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learned {
    /// Of its content. What an earlier release stored has only a title.
    #[serde(default)]
    pub key: String,
    pub title: String,
    /// The prediction, in words.
    pub choice: String,
    /// How many are shown. One more than there are shows the solution.
    pub hints: usize,
    pub solved: bool,
}

impl State {
    pub fn lesson(&self) -> Option<&Lesson> {
        self.document.lesson.as_ref()
    }

    pub fn learned(&self, key: &str, title: &str) -> Option<&Learned> {
        // A bare title means the app's own lesson of that name, if there is one.
        let means_this = || {
            let collections = self.library.iter().flatten().flatten();
            let mut lessons = collections
                .filter(|all| all.has_lessons)
                .flat_map(|all| &all.items);
            lessons
                .find(|item| item.title == title)
                .is_none_or(|item| item.key() == key)
        };
        let by_key = self.learning.iter().find(|learned| learned.key == key);
        by_key.or_else(|| {
            let mut unkeyed = self
                .learning
                .iter()
                .filter(|learned| learned.key.is_empty());
            unkeyed
                .find(|learned| learned.title == title)
                .filter(|_| means_this())
        })
    }

    /// The line that the learner may not look past, while a prediction is still to be made.
    pub fn pause(&self) -> Option<u32> {
        let Lesson {
            key,
            title,
            prediction,
            ..
        } = self.lesson()?;
        let chosen = self
            .learned(key, title)
            .is_some_and(|learned| prediction.choices.contains(&learned.choice));
        (!chosen && !prediction.choices.is_empty()).then_some(prediction.asked_after)
    }

    fn learn(&mut self, change: &dyn Fn(&mut Learned)) -> Vec<Effect> {
        let Some(Lesson { key, title, .. }) = self.lesson() else {
            return Vec::new();
        };
        let before = self.learned(key, title).cloned();
        let mut learned = Learned {
            key: key.clone(),
            title: title.clone(),
            ..before.clone().unwrap_or_default()
        };
        change(&mut learned);
        self.learning
            .retain(|other| other.key != learned.key && Some(other) != before.as_ref());
        self.learning.push(learned);
        vec![Effect::SaveLearning]
    }

    pub(super) fn predict(&mut self, choice: &str) -> Vec<Effect> {
        let Some(Lesson {
            prediction, puzzle, ..
        }) = self.lesson()
        else {
            return Vec::new();
        };
        let line = prediction.answered_after;
        let is_right =
            (prediction.choices.get(prediction.answer)).is_some_and(|right| right == choice);
        let solves = is_right && puzzle.is_some();
        let mut effects = self.learn(&|learned| {
            choice.clone_into(&mut learned.choice);
            learned.solved |= solves;
        });
        effects.extend(self.go(Address::after_line(line), Motion::Still));
        effects
    }

    pub(super) fn hint(&mut self) -> Vec<Effect> {
        self.learn(&|learned| learned.hints += 1)
    }

    pub(super) fn forget_learning(&mut self) -> Vec<Effect> {
        self.learning.clear();
        let mut effects = self.go(self.at.clone(), Motion::Still);
        effects.push(Effect::SaveLearning);
        effects
    }

    pub(super) fn take_review(&mut self, review: Review) -> Vec<Effect> {
        let passes = matches!(&review, Review::Attempt(judgement) if judgement.passes());
        self.review = Some(review);
        if passes {
            self.learn(&|learned| learned.solved = true)
        } else {
            Vec::new()
        }
    }

    pub(super) fn write_lesson(&mut self) -> Vec<Effect> {
        let text = match &self.origin {
            Origin::Lesson(lesson) => lesson.clone(),
            _ if self.document.is_lesson => self.scenario.text().to_owned(),
            _ => [self.scenario.text().trim_end(), BLANK_LESSON].concat(),
        };
        (self.dialog, self.tool, self.file) = (None, Tool::Text, "lesson".to_owned());
        self.edit(Edit::Put(Bookmark::new(text, Origin::Own), Cause::Changed))
    }

    /// The author sees it as a learner first does.
    pub(super) fn try_lesson(&mut self) -> Vec<Effect> {
        let key = lesson_key(self.scenario.text());
        let is_own = |item: &Item| item.key() == key;
        let mut items = self
            .library
            .iter()
            .flatten()
            .flatten()
            .flat_map(|all| &all.items);
        // An unchanged copy of one of the app's lessons is that lesson, and its progress stays.
        if !items.any(is_own) {
            self.learning.retain(|learned| learned.key != key);
        }
        self.edit(Edit::Put(self.bookmark(), Cause::Opened))
    }
}
