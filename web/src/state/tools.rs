//! The reducer's part for the terminal and the forms.

use slurmscope::app::{Aside, Direction, Entry};
use slurmscope_engine::protocol::{Edit, Request};

use super::queue::Task;
use super::{Effect, State};

const MOST_ASIDES: usize = 20;

/// What the terminal holds beside the scenario's commands.
#[derive(Default)]
pub struct Prompt {
    /// `None` until one is picked.
    pub user: Option<String>,
    pub typed: String,
    pub history: Vec<String>,
    /// How many entries back in the history `typed` came from.
    pub recalled: usize,
    pub suggestions: Vec<String>,
    /// Each with the number of commands that came before it.
    pub asides: Vec<(u32, Aside)>,
    /// How many commands `clear` has taken off the screen.
    pub cleared: u32,
}

impl Prompt {
    /// For another scenario. What was typed can still be recalled.
    pub(super) fn start_afresh(&mut self) {
        (self.user, self.asides, self.cleared) = Default::default();
    }
}

/// What became of the open form when it was last sent.
#[derive(Clone, Debug, PartialEq)]
pub enum FormOutcome {
    /// After this many commands.
    Submitted(u32),
    Refused(String),
}

impl State {
    /// Whose commands the terminal takes.
    pub fn user(&self) -> &str {
        let learner = self.lesson().map(|lesson| lesson.learner.as_str());
        let user = self.prompt.user.as_deref().or(learner);
        user.filter(|name| !name.is_empty()).unwrap_or("root")
    }

    pub(super) fn set_field(&mut self, key: &str, value: String) {
        let Some(form) = &mut self.form else { return };
        match form.fields.iter_mut().find(|(name, _)| name == key) {
            Some(field) => field.1 = value,
            None => form.fields.push((key.to_owned(), value)),
        }
    }

    pub(super) fn save_form(&mut self) -> Vec<Effect> {
        let is_on_its_way = |form: &Entry| {
            let mut tasks = self.tasks.iter();
            tasks.any(|task| matches!(task, Task::Edit(Edit::Save(sent)) if sent == form))
        };
        match self.form.clone().filter(|form| !is_on_its_way(form)) {
            Some(form) => {
                self.form_outcome = Some(FormOutcome::Submitted(self.commands.total));
                self.edit(Edit::Save(form))
            }
            None => Vec::new(),
        }
    }

    pub(super) fn type_command(&mut self, typed: String) -> Vec<Effect> {
        (self.prompt.typed, self.prompt.recalled) = (typed.clone(), 0);
        vec![Effect::Send(Request::Suggest(typed))]
    }

    pub(super) fn recall(&mut self, direction: Direction) {
        let prompt = &mut self.prompt;
        prompt.recalled = match direction {
            Direction::Back => (prompt.recalled + 1).min(prompt.history.len()),
            Direction::Forward => prompt.recalled.saturating_sub(1),
        };
        let entry = prompt.history.get(prompt.history.len() - prompt.recalled);
        prompt.typed = entry.cloned().unwrap_or_default();
        prompt.suggestions.clear();
    }

    pub(super) fn enter_command(&mut self) -> Vec<Effect> {
        let user = self.user().to_owned();
        let prompt = &mut self.prompt;
        let typed = std::mem::take(&mut prompt.typed).trim().to_owned();
        (prompt.recalled, prompt.suggestions) = (0, Vec::new());
        if typed.is_empty() {
            return Vec::new();
        }
        prompt.history.push(typed.clone());
        if typed == "clear" {
            (prompt.cleared, prompt.asides) = (self.commands.total, Vec::new());
            return Vec::new();
        }
        self.edit(Edit::Enter { user, typed })
    }

    /// A mistyped command goes back into the prompt, to be mended there.
    pub(super) fn set_aside(&mut self, aside: Aside, typed: String) {
        let prompt = &mut self.prompt;
        if aside.is_mistyped && prompt.typed.is_empty() {
            prompt.typed = typed;
        }
        prompt.asides.push((self.commands.total, aside));
        prompt
            .asides
            .drain(..prompt.asides.len().saturating_sub(MOST_ASIDES));
    }
}
