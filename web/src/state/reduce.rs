//! The reducer.

use std::rc::Rc;

use slurmscope::api::app::{Address, Direction, Subject};
use slurmscope_engine::protocol::{Bookmark, Cause, Edit, Export, Request, View};

use super::{Action, Dialog, Effect, Home, Motion, Notice, State, Tool};
use crate::examples::is_example;

impl State {
    pub fn reduce(&mut self, action: Action) -> Vec<Effect> {
        match action {
            Action::Type(text) => return self.retype(&text),
            Action::Edit(edit) => return self.edit(edit),
            Action::Import(files) => return self.import(files),
            Action::Visit(edit) => return self.visit(edit),
            Action::ApplyFix(place) => return self.apply_fix(place),
            Action::Undo => return self.undo(),
            Action::ReturnToDraft => return self.return_to_draft(),
            Action::KeepAsDraft => return self.keep_as_draft(),
            Action::Go(at) => return self.go(at, Motion::Still),
            Action::Step(direction) => return self.step(direction, Motion::Still),
            Action::TogglePlay => return self.toggle_play(),
            Action::Beat => return self.beat(),
            Action::StopRun => return vec![Effect::Send(Request::Stop)],
            Action::Choose(subject) => return self.choose(subject),
            Action::ShowBoard(board) => return self.look(|view| view.board = board),
            Action::ShowWindow(window) => return self.look(|view| view.window = window),
            Action::Resize(width) => return self.look(|view| view.width = width),
            Action::SaveForm => return self.save_form(),
            Action::TypeCommand(typed) => return self.type_command(typed),
            Action::EnterCommand => return self.enter_command(),
            Action::ShowDialog(dialog) => return self.show_dialog(dialog),
            Action::NextTheme => return self.next_theme(),
            Action::Perform(effect) => return vec![effect],
            Action::Engine(message) => return self.respond(*message),
            Action::EngineStuck(Request::Stop) => return self.abandon_run(),
            Action::EngineStuck(request) => return vec![Effect::Restart, Effect::Send(request)],
            Action::EngineFailed(reason) => self.fail(reason),
            Action::SetDepth(depth) => self.depth = depth,
            Action::ToggleLive if self.motion == Motion::Live => self.motion = Motion::Still,
            Action::ToggleLive => self.motion = Motion::Live,
            Action::UseTool(tool) => (self.tool, self.reveal) = (tool, None),
            Action::ShowFile(tab) => (self.file, self.reveal) = (tab, None),
            Action::Reveal(place) => {
                self.file = self
                    .scenario
                    .tab_of_line(place.line)
                    .unwrap_or_default()
                    .into();
                (self.tool, self.reveal) = (Tool::Text, Some(Rc::new(place)));
            }
            Action::ShowForm(form) => (self.tool, self.form) = (Tool::Forms, form),
            Action::SetField(key, value) => self.set_field(key, value),
            Action::SetUser(user) => self.prompt.user = user,
            Action::Recall(direction) => self.recall(direction),
            Action::Notify(notice) => self.notice = notice,
            Action::Dropping(dropping) => self.dropping = dropping,
        }
        Vec::new()
    }

    /// Sends a request about the text, to a new worker if the last one failed.
    fn request(&mut self, request: Request) -> Vec<Effect> {
        let restart = self.failure.take().map(|_| Effect::Restart);
        restart.into_iter().chain([Effect::Send(request)]).collect()
    }

    fn retype(&mut self, text: &str) -> Vec<Effect> {
        self.at.line = self.scenario.retype(&self.file, text, self.at.line);
        self.scenario.revision += 1;
        self.form = None;
        self.drop_remedies();
        let mut effects = self.request(self.load(true));
        effects.extend([Effect::ForgetLink, Effect::Save]);
        effects
    }

    pub fn load(&self, play: bool) -> Request {
        Request::Load {
            revision: self.scenario.revision,
            text: self.scenario.text().to_owned(),
            at: self.at.clone(),
            play,
        }
    }

    fn edit(&mut self, edit: Edit) -> Vec<Effect> {
        self.request(Request::Edit(edit))
    }

    fn import(&mut self, files: Vec<(String, String)>) -> Vec<Effect> {
        let own = !is_example(self.scenario.text());
        self.edit(Edit::Import { files, own })
    }

    fn visit(&mut self, edit: Edit) -> Vec<Effect> {
        (self.dialog, self.motion) = (None, Motion::Still);
        [vec![Effect::SaveNow], self.edit(edit)].concat()
    }

    fn apply_fix(&mut self, place: usize) -> Vec<Effect> {
        let Some(remedy) = self.remedies().and_then(|fixes| fixes.get(place).cloned()) else {
            return Vec::new();
        };
        self.notice = Some(Notice::Done("The fix is applied. Undo takes it back."));
        let fixed = Bookmark {
            text: remedy.scenario,
            at: Address::END,
            subject: Some(Subject::Job(remedy.job)),
        };
        self.edit(Edit::Put(fixed, Cause::Changed))
    }

    fn undo(&mut self) -> Vec<Effect> {
        self.motion = Motion::Still;
        let earlier = self.earlier.pop();
        earlier.map_or_else(Vec::new, |earlier| {
            self.edit(Edit::Put(earlier, Cause::Undone))
        })
    }

    fn return_to_draft(&mut self) -> Vec<Effect> {
        let draft = self.draft.clone();
        draft.map_or_else(Vec::new, |draft| {
            self.visit(Edit::Put(draft, Cause::Resumed))
        })
    }

    fn keep_as_draft(&mut self) -> Vec<Effect> {
        (self.home, self.draft) = (Home::Draft, None);
        vec![Effect::ForgetLink, Effect::Save]
    }

    fn go(&mut self, at: Address, motion: Motion) -> Vec<Effect> {
        (self.at, self.motion) = (at.clone(), motion);
        vec![Effect::Send(Request::Go(at))]
    }

    fn step(&mut self, direction: Direction, motion: Motion) -> Vec<Effect> {
        self.motion = motion;
        vec![Effect::Send(Request::Step(direction, self.depth))]
    }

    fn toggle_play(&mut self) -> Vec<Effect> {
        if self.motion == Motion::Playing {
            self.motion = Motion::Still;
            Vec::new()
        } else if self.scene.as_ref().is_some_and(|scene| scene.is_last) {
            self.go(Address::default(), Motion::Playing)
        } else {
            self.step(Direction::Forward, Motion::Playing)
        }
    }

    fn beat(&mut self) -> Vec<Effect> {
        match self.motion {
            Motion::Playing => self.step(Direction::Forward, Motion::Playing),
            Motion::Live if self.progress.is_none() => self.edit(Edit::Tick),
            _ => Vec::new(),
        }
    }

    fn choose(&mut self, subject: Subject) -> Vec<Effect> {
        self.subject = Some(subject);
        vec![Effect::Send(Request::Choose(self.subject.clone()))]
    }

    fn look(&mut self, change: impl FnOnce(&mut View)) -> Vec<Effect> {
        let before = self.view.clone();
        change(&mut self.view);
        if self.view == before {
            return Vec::new();
        }
        vec![Effect::Send(Request::Look(self.view.clone()))]
    }

    fn set_field(&mut self, key: &str, value: String) {
        let Some(form) = &mut self.form else { return };
        match form.fields.iter_mut().find(|(name, _)| name == key) {
            Some(field) => field.1 = value,
            None => form.fields.push((key.to_owned(), value)),
        }
    }

    fn save_form(&mut self) -> Vec<Effect> {
        let form = self.form.clone();
        form.map_or_else(Vec::new, |form| self.edit(Edit::Save(form)))
    }

    fn type_command(&mut self, typed: String) -> Vec<Effect> {
        (self.prompt.typed, self.prompt.recalled) = (typed.clone(), 0);
        vec![Effect::Send(Request::Suggest(typed))]
    }

    fn recall(&mut self, direction: Direction) {
        let prompt = &mut self.prompt;
        prompt.recalled = match direction {
            Direction::Back => (prompt.recalled + 1).min(prompt.history.len()),
            Direction::Forward => prompt.recalled.saturating_sub(1),
        };
        let entry = prompt.history.get(prompt.history.len() - prompt.recalled);
        prompt.typed = entry.cloned().unwrap_or_default();
        prompt.suggestions.clear();
    }

    fn enter_command(&mut self) -> Vec<Effect> {
        let prompt = &mut self.prompt;
        let command = std::mem::take(&mut prompt.typed).trim().to_owned();
        (prompt.recalled, prompt.suggestions) = (0, Vec::new());
        if command.is_empty() {
            return Vec::new();
        }
        prompt.history.push(command.clone());
        let line = match prompt.user.as_str() {
            "" | "root" => command,
            user => format!("{user}$ {command}"),
        };
        self.edit(Edit::Append(line))
    }

    fn show_dialog(&mut self, dialog: Option<Dialog>) -> Vec<Effect> {
        (self.dialog, self.motion) = (dialog, Motion::Still);
        self.link_for_dialog().into_iter().collect()
    }

    pub(super) fn link_for_dialog(&self) -> Option<Effect> {
        let sharing = matches!(self.dialog, Some(Dialog::Share(_)));
        sharing.then_some(Effect::Send(Request::Export(Export::Link)))
    }

    fn next_theme(&mut self) -> Vec<Effect> {
        self.theme = self.theme.next();
        vec![Effect::SaveTheme]
    }

    fn abandon_run(&mut self) -> Vec<Effect> {
        self.fail("it was stopped in the middle of a step".to_owned());
        vec![Effect::Restart]
    }

    fn fail(&mut self, reason: String) {
        (self.failure, self.progress, self.motion) = (Some(reason), None, Motion::Still);
        self.scene = None;
    }
}
