//! The reducer.

use std::mem::discriminant;
use std::rc::Rc;

use slurmscope::app::{Address, Direction, Reshape, Subject};
use slurmscope_engine::protocol::{Board, Cause, Destination, Edit, File, Import, Request, View};

use super::queue::Task;
use super::{Action, Dialog, Effect, Motion, Notice, Offer, Order, State, Tool};

impl State {
    pub fn reduce(&mut self, action: Action) -> Vec<Effect> {
        match action {
            Action::Type(text) => return self.retype(&text),
            Action::Edit(edit) => return self.edit(edit),
            Action::Open(bookmark) => return self.edit(Edit::Put(bookmark, Cause::Opened)),
            Action::ApplyFix(position) => return self.apply_fix(position),
            Action::Undo => return self.queue(Task::Undo),
            Action::Redo => return self.queue(Task::Redo),
            Action::Accept(offer) => return self.accept(offer),
            Action::Paste(text) => self.pasted = text,
            Action::ImportPasted => {
                return self.import(vec![(String::new(), self.pasted.clone())], None);
            }
            Action::Import(files) => return self.import(files, None),
            Action::Decide(destination) => return self.decide(destination),
            Action::Order(order) => return self.order(order),
            Action::Rename(renaming) => self.shelf.renaming = renaming,
            Action::Shelf(news) => return self.hear(news),
            // These are about the browser, and the root component sees to them.
            Action::StorageChanged | Action::Leaving(_) => {}
            Action::LinkLeft => return self.leave_link(),
            Action::Pin => return self.pin(true),
            Action::Unpin => return self.pin(false),
            Action::ReturnToPinned => return self.return_to_pinned(),
            Action::Inspect(at, subject) => return self.inspect(at, subject),
            Action::Sweep(action) => return self.sweep(action),
            Action::ChooseSharing(choices) => return self.share(choices),
            Action::Shrink(wanted) => return self.shrink(wanted),
            Action::Predict(choice) => return self.predict(&choice),
            Action::Hint => return self.hint(),
            Action::ForgetLearning => {
                let offer = Offer::Relearn(self.learning.clone());
                self.notice = Some(Notice::Offer(
                    "Your progress is forgotten.".to_owned(),
                    offer,
                ));
                return self.forget_learning();
            }
            Action::WriteLesson => return self.write_lesson(),
            Action::TryLesson => return self.try_lesson(),
            Action::Fetched(library) => self.library = Some(library),
            Action::Go(at) => return self.go(at, Motion::Still),
            Action::Step(direction) => return self.step(direction, Motion::Still),
            Action::TogglePlay => return self.toggle_play(),
            Action::Beat => return self.beat(),
            Action::StopRun => return self.stop_run(),
            Action::PlayAgain => return self.play_again(),
            Action::Choose(subject) => {
                return [self.choose(subject), vec![Effect::PointToAnswer]].concat();
            }
            Action::ShowBoard(board) => return self.show_board(board),
            Action::ChooseOnTimeline(subject) => return self.choose_on_timeline(subject),
            Action::MoveWindow(edges) => return self.move_window(edges),
            Action::ShowOverview(whole) => {
                return self.look(|view| (view.window, view.is_overview) = (None, whole));
            }
            Action::ShowRows(first) => return self.look(|view| view.first_row = first),
            Action::SortQueue(order) => {
                return self.look(|view| (view.order, view.first_row) = (order, 0));
            }
            Action::ColourMap(colouring) => {
                return self.look(|view| view.colouring = Some(colouring));
            }
            Action::GroupBySwitch(by) => return self.look(|view| view.by_switch = Some(by)),
            Action::ShowMore(list) => return self.look(|view| view.lengths.lengthen(list)),
            Action::ShowFilter(filter) => return self.show_filter(filter),
            Action::AddTerm(term) => return self.show_filter(self.view.filter.clone().with(term)),
            Action::TypeSearch(typed) => return self.type_search(typed),
            Action::MoveInMatches(direction) => self.move_in_matches(direction),
            Action::TakeMatch(clicked) => return self.take_match(clicked),
            Action::Resize(width) => return self.look(|view| view.width = width),
            Action::Project(panels) => return self.project(panels),
            Action::Reshape(change) => return self.reshape(change),
            Action::SaveForm => return self.save_form(),
            Action::TypeCommand(typed) => return self.type_command(typed),
            Action::EnterCommand => return self.enter_command(),
            Action::ShowDialog(dialog) => return self.show_dialog(dialog),
            Action::DialogClosed(closed) => {
                if self.dialog.as_ref().map(discriminant) == Some(discriminant(&closed)) {
                    return self.show_dialog(None);
                }
            }
            Action::NextTheme => return self.next_theme(),
            Action::Perform(effect) => return vec![effect],
            Action::Engine(message) => return self.respond(*message),
            Action::EngineStuck => return self.replace_worker(),
            Action::EngineLoading(loading) => self.loading = loading,
            Action::EngineFailed(reason) => self.fail(reason),
            Action::SetDepth(depth) => self.depth = depth,
            Action::ToggleLive if self.motion == Motion::Live => self.motion = Motion::Still,
            Action::ToggleLive => self.motion = Motion::Live,
            Action::FoldEditor(is_folded) => return self.fold(is_folded),
            Action::UseTool(tool) => {
                (self.tool, self.reveal) = (tool, None);
                return [self.show_tools(), self.want_lint()].concat();
            }
            Action::LintFor(release) => {
                self.lint.release = release;
                return self.want_lint();
            }
            Action::ShowFile(tab) => (self.file, self.reveal) = (tab, None),
            Action::Reveal(place) => {
                self.file = self
                    .scenario
                    .tab_of_line(place.line)
                    .unwrap_or_default()
                    .into();
                (self.tool, self.reveal) = (Tool::Text, Some(Rc::new(place)));
                return self.show_tools();
            }
            Action::ShowForm(form) => {
                (self.tool, self.form, self.form_outcome) = (Tool::Forms, form, None);
                return self.show_tools();
            }
            Action::SetField(key, value) => self.set_field(key, value),
            Action::SetUser(user) => self.prompt.user = Some(user),
            Action::Recall(direction) => self.recall(direction),
            Action::Notify(notice) => self.notice = notice,
            Action::Dropping(dropping) => self.dropping = dropping,
        }
        Vec::new()
    }

    /// Sends a request about the text, to a new worker if the last one failed.
    pub(super) fn request(&mut self, request: Request) -> Vec<Effect> {
        self.is_stopping = false;
        let restart = std::mem::take(&mut self.has_lost_worker).then_some(Effect::Restart);
        restart.into_iter().chain([Effect::Send(request)]).collect()
    }

    pub fn load(&self, play: bool) -> Request {
        Request::Load {
            revision: self.scenario.revision,
            bookmark: self.bookmark(),
            play,
        }
    }

    fn apply_fix(&mut self, position: usize) -> Vec<Effect> {
        let reply = self
            .scene
            .as_ref()
            .and_then(|scene| scene.reply.as_ref().ok());
        let fix = reply.and_then(|reply| reply.answer.remedies.get(position));
        let lines = fix.map(|fix| fix.lines.clone());
        // A second click must not apply it to the text that the first has fixed.
        match lines.filter(|_| !self.has_unmade_edits()) {
            Some(lines) => self.edit(Edit::Fix { position, lines }),
            None => Vec::new(),
        }
    }

    /// An import's report has been read by then, and would cover the figures.
    fn show_board(&mut self, board: Board) -> Vec<Effect> {
        self.notice
            .take_if(|notice| matches!(notice, Notice::Imported(_)));
        self.look(|view| view.board = board)
    }

    fn project(&mut self, panels: Vec<String>) -> Vec<Effect> {
        let mut effects = self.look(|view| view.projector = panels);
        effects.extend([Effect::ForgetLink, self.remember()]);
        effects
    }

    fn reshape(&mut self, change: Reshape) -> Vec<Effect> {
        let shape = self
            .schedule()
            .and_then(|schedule| schedule.timeline.shape.as_ref());
        match shape.filter(|_| self.pause().is_none()) {
            Some(shape) => self.edit(Edit::Reshape(shape.job.clone(), change)),
            None => Vec::new(),
        }
    }

    fn accept(&mut self, offer: Offer) -> Vec<Effect> {
        self.notice = None;
        match offer {
            Offer::Undo => self.queue(Task::Undo),
            Offer::Separate => {
                // A scenario's first import begins with the text that it was added to.
                let last = self.sources.last().into_iter().flatten();
                let files = last.skip(usize::from(self.imports == 1)).cloned().collect();
                let undone = self.queue(Task::Undo);
                [undone, self.import(files, Some(Destination::New))].concat()
            }
            Offer::SeeAnswer => {
                [self.make_room_for_answer(), vec![Effect::ScrollToAnswer]].concat()
            }
            Offer::GoBack => self.go_back(),
            Offer::Restore(id) => self.order(Order::Restore(id)),
            Offer::Relearn(learning) => {
                self.learning.extend(learning);
                vec![Effect::SaveLearning]
            }
        }
    }

    fn import(&mut self, files: Vec<File>, destination: Option<Destination>) -> Vec<Effect> {
        if let [(_, text)] = &files[..]
            && let Some((page, _)) = text.trim().split_once('#')
            && page.starts_with("http")
            && !text.trim().contains(char::is_whitespace)
        {
            return self.edit(Edit::OpenLink(text.trim().to_owned()));
        }
        (self.notice, self.motion) = (Some(Notice::Working("Importing…")), Motion::Still);
        self.edit(Edit::Import(Import {
            files,
            destination,
            sources: Vec::new(),
        }))
    }

    fn decide(&mut self, destination: Option<Destination>) -> Vec<Effect> {
        let files = (!self.undecided.is_empty()).then(|| self.undecided.remove(0));
        match files.filter(|_| destination.is_some()) {
            Some(files) => self.import(files, destination),
            None => Vec::new(),
        }
    }

    fn pin(&mut self, pinned: bool) -> Vec<Effect> {
        self.pinned = pinned.then(|| self.bookmark());
        let pin = Request::Pin(pinned.then(|| self.scenario.text().to_owned()));
        [self.request(pin), self.keep()].concat()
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
        effects.push(Effect::ScrollToBoards);
        effects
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
            Motion::Live if self.progress.is_none() && self.tasks.is_empty() => {
                self.edit(Edit::Tick)
            }
            _ => Vec::new(),
        }
    }

    fn stop_run(&mut self) -> Vec<Effect> {
        (self.is_stopping, self.is_cut_short) = (true, true);
        vec![Effect::Send(Request::Stop)]
    }

    /// It may be the pinned run that was stopped.
    fn play_again(&mut self) -> Vec<Effect> {
        let pin = Request::Pin(self.pinned.as_ref().map(|pinned| pinned.text.clone()));
        [self.replay(), vec![Effect::Send(pin)]].concat()
    }

    fn fold(&mut self, is_folded: bool) -> Vec<Effect> {
        let is_changed = std::mem::replace(&mut self.is_folded, is_folded) != is_folded;
        Vec::from_iter(is_changed.then(|| self.remember()))
    }

    fn show_tools(&mut self) -> Vec<Effect> {
        [self.fold(false), vec![Effect::ScrollToTools]].concat()
    }

    /// The timeline goes to it.
    pub(super) fn choose(&mut self, subject: Subject) -> Vec<Effect> {
        let moved = self.look(|view| (view.window, view.is_overview) = (None, false));
        [moved, self.ask_about(subject)].concat()
    }

    pub(super) fn ask_about(&mut self, subject: Subject) -> Vec<Effect> {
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

    fn show_dialog(&mut self, dialog: Option<Dialog>) -> Vec<Effect> {
        // A notice belongs to the place where it was shown.
        if self.dialog.as_ref().map(discriminant) != dialog.as_ref().map(discriminant) {
            self.notice
                .take_if(|notice| matches!(notice, Notice::Problem(_)) || dialog.is_some());
        }
        (self.dialog, self.motion, self.shelf.renaming) = (dialog, Motion::Still, None);
        match self.dialog {
            Some(Dialog::Lessons | Dialog::Gallery(_)) => self.want_library(),
            Some(Dialog::Share) => self.begin_sharing(false),
            Some(Dialog::Smallest) => self.begin_sharing(true),
            None if self.shrinking.take().is_some() => vec![Effect::Send(Request::Shrink(false))],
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

    fn replace_worker(&mut self) -> Vec<Effect> {
        if self.is_stopping {
            self.fail("it was stopped in the middle of a step".to_owned());
            return vec![Effect::Restart];
        }
        [vec![Effect::Restart], self.replay()].concat()
    }

    fn fail(&mut self, reason: String) {
        (self.failure, self.progress, self.motion) = (Some(reason), None, Motion::Still);
        (self.scene, self.loading, self.shrinking) = (None, None, None);
        self.has_lost_worker = true;
        self.notice
            .take_if(|notice| matches!(notice, Notice::Working(_)));
        self.hand_edits_back();
    }
}
