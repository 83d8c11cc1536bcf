//! The reducer.

use std::rc::Rc;

use slurmscope::api::app::{Address, Direction, Subject};
use slurmscope_engine::protocol::{Board, Cause, Edit, Export, Origin, Request, View};

use super::{Action, Dialog, Effect, Home, Motion, Notice, State, Tool};

impl State {
    pub fn reduce(&mut self, action: Action) -> Vec<Effect> {
        match action {
            Action::Type(text) => return self.retype(&text),
            Action::Edit(edit) => return self.edit(edit),
            Action::Visit(edit) => return self.visit(edit),
            Action::Undo => return self.undo(),
            Action::ReturnToDraft => return self.return_to_draft(),
            Action::KeepAsDraft => return self.keep_as_draft(),
            Action::Pin => return self.pin(true),
            Action::Unpin => return self.pin(false),
            Action::ReturnToPinned => return self.return_to_pinned(),
            Action::Inspect(at, subject) => return self.inspect(at, subject),
            Action::Predict(choice) => return self.predict(&choice),
            Action::Hint => return self.hint(),
            Action::ForgetLearning => return self.forget_learning(),
            Action::WriteLesson => return self.write_lesson(),
            Action::TryLesson => return self.try_lesson(),
            Action::Fetched(library) => self.library = Some(library),
            Action::Go(at) => return self.go(at, Motion::Still),
            Action::Step(direction) => return self.step(direction, Motion::Still),
            Action::TogglePlay => return self.toggle_play(),
            Action::Beat => return self.beat(),
            Action::StopRun => return self.stop_run(),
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
            Action::EngineStuck(unheard) => return self.replace_worker(unheard),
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
        (self.form, self.just_imported) = (None, false);
        self.origin = std::mem::take(&mut self.origin).edited();
        let mut effects = self.request(self.load(true));
        effects.extend([Effect::ForgetLink, Effect::Save]);
        effects
    }

    pub fn load(&self, play: bool) -> Request {
        Request::Load {
            revision: self.scenario.revision,
            bookmark: self.bookmark(),
            play,
        }
    }

    pub(super) fn edit(&mut self, edit: Edit) -> Vec<Effect> {
        self.request(Request::Edit(edit))
    }

    pub(super) fn visit(&mut self, edit: Edit) -> Vec<Effect> {
        (self.dialog, self.motion) = (None, Motion::Still);
        [Effect::SaveNow]
            .into_iter()
            .chain(self.edit(edit))
            .collect()
    }

    fn pin(&mut self, pinned: bool) -> Vec<Effect> {
        self.pinned = pinned.then(|| self.bookmark());
        self.request(Request::Pin(
            pinned.then(|| self.scenario.text().to_owned()),
        ))
    }

    fn return_to_pinned(&mut self) -> Vec<Effect> {
        let pinned = self.pinned.clone();
        pinned.map_or_else(Vec::new, |pinned| {
            self.edit(Edit::Put(pinned, Cause::Changed))
        })
    }

    fn inspect(&mut self, at: Address, subject: Subject) -> Vec<Effect> {
        let mut effects = self.look(|view| view.board = Board::Schedule);
        effects.extend(self.choose(subject));
        effects.extend(self.go(at, Motion::Still));
        effects
    }

    fn undo(&mut self) -> Vec<Effect> {
        self.motion = Motion::Still;
        let earlier = self.earlier.pop();
        earlier.map_or_else(Vec::new, |earlier| {
            self.edit(Edit::Put(earlier, Cause::Restored))
        })
    }

    fn return_to_draft(&mut self) -> Vec<Effect> {
        let draft = self.draft.clone();
        draft.map_or_else(Vec::new, |draft| {
            self.visit(Edit::Put(draft, Cause::Resumed))
        })
    }

    fn keep_as_draft(&mut self) -> Vec<Effect> {
        (self.home, self.draft, self.origin) = (Home::Draft, None, Origin::Own);
        vec![Effect::ForgetLink, Effect::Save]
    }

    pub(super) fn go(&mut self, at: Address, motion: Motion) -> Vec<Effect> {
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

    fn stop_run(&mut self) -> Vec<Effect> {
        self.notice = Some(Notice::Done("Stopped. What was played so far is shown."));
        vec![Effect::Send(Request::Stop)]
    }

    fn choose(&mut self, subject: Subject) -> Vec<Effect> {
        self.subject = Some(subject.clone());
        vec![Effect::Send(Request::Choose(subject))]
    }

    pub(super) fn look(&mut self, change: impl FnOnce(&mut View)) -> Vec<Effect> {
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
        match self.dialog {
            Some(Dialog::Lessons | Dialog::Gallery(_)) => self.want_library(),
            Some(Dialog::Share) => {
                self.link = None;
                vec![Effect::Send(Request::Export(Export::Link))]
            }
            _ => Vec::new(),
        }
    }

    /// A fetch that failed is tried again.
    pub(super) fn want_library(&self) -> Vec<Effect> {
        match self.library {
            Some(Ok(_)) => Vec::new(),
            _ => vec![Effect::FetchLibrary],
        }
    }

    fn next_theme(&mut self) -> Vec<Effect> {
        self.theme = self.theme.next();
        vec![Effect::SaveTheme]
    }

    fn replace_worker(&mut self, mut unheard: Vec<Request>) -> Vec<Effect> {
        unheard.retain(|request| !matches!(request, Request::Stop));
        if unheard.is_empty() {
            self.fail("it was stopped in the middle of a step".to_owned());
        }
        [Effect::Restart]
            .into_iter()
            .chain(unheard.into_iter().map(Effect::Send))
            .collect()
    }

    fn fail(&mut self, reason: String) {
        (self.failure, self.progress, self.motion) = (Some(reason), None, Motion::Still);
        self.scene = None;
    }
}
