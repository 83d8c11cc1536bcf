//! The reducer's part for lessons: taking one, and writing one.

use serde::{Deserialize, Serialize};
use slurmscope::api::app::{Address, Lesson};
use slurmscope_engine::protocol::{Bookmark, Cause, Edit, Origin, Review};

use super::{Effect, Motion, State, Tool};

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
    pub title: String,
    /// In words, so that it counts for nothing in a namesake with other choices.
    pub choice: String,
    /// How many are shown. One more than there are shows the solution.
    pub hints: usize,
    pub solved: bool,
}

impl State {
    pub fn lesson(&self) -> Option<&Lesson> {
        self.document.lesson.as_ref()
    }

    pub fn learned(&self, title: &str) -> Option<&Learned> {
        self.learning.iter().find(|learned| learned.title == title)
    }

    /// The line that the learner may not look past, while a prediction is still to be made.
    pub fn pause(&self) -> Option<u32> {
        let Lesson {
            title, prediction, ..
        } = self.lesson()?;
        let chosen = self
            .learned(title)
            .is_some_and(|learned| prediction.choices.contains(&learned.choice));
        (!chosen && !prediction.choices.is_empty()).then_some(prediction.asked_after)
    }

    fn learn(&mut self, change: &dyn Fn(&mut Learned)) -> Vec<Effect> {
        let Some(Lesson { title, .. }) = self.lesson() else {
            return Vec::new();
        };
        let mut learned = self.learned(title).cloned().unwrap_or_default();
        learned.title.clone_from(title);
        change(&mut learned);
        self.learning.retain(|other| other.title != learned.title);
        self.learning.push(learned);
        vec![Effect::SaveLearning]
    }

    pub(super) fn predict(&mut self, choice: &str) -> Vec<Effect> {
        let Some(line) = self.lesson().map(|lesson| lesson.prediction.answered_after) else {
            return Vec::new();
        };
        let mut effects = self.learn(&|learned| choice.clone_into(&mut learned.choice));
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
        let title = self
            .scenario
            .story()
            .map_or("", |(title, _)| title.trim())
            .to_owned();
        self.learning.retain(|learned| learned.title != title);
        self.edit(Edit::Put(self.bookmark(), Cause::Opened))
    }
}
