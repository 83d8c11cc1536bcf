//! The reducer's part for the engine's messages.

use std::rc::Rc;

use slurmscope::app::{Address, EntryKind, Section};
use slurmscope_engine::protocol::{Board, Bookmark, Cause, Imported, Message, Response, Scene};

use super::history::Author;
use super::{Dialog, Effect, Motion, Notice, Offer, State};

impl State {
    pub(super) fn respond(&mut self, Message { revision, response }: Message) -> Vec<Effect> {
        if revision != self.scenario.revision {
            return Vec::new();
        }
        match response {
            Response::Rewritten(bookmark, cause) => {
                self.tasks.pop_front();
                (self.failure, self.is_cut_short) = (None, false);
                return [self.adopt(bookmark, cause), self.go_on()].concat();
            }
            Response::Unedited(why) => return self.unedited(why),
            Response::Scene(scene) => return self.show(scene),
            Response::File { name, text } => return vec![Effect::Download { name, text }],
            Response::Reviewed(review) => return self.take_review(review),
            Response::Split(sections) => self.split(sections),
            Response::Read(document) => {
                (self.document, self.overview) = (Rc::from(document), None);
                // For the way on to the next lesson.
                if self.lesson().is_some() && self.library.is_none() {
                    return [self.want_library(), self.want_lint()].concat();
                }
                return self.want_lint();
            }
            Response::Progress(progress) => self.progress = Some(progress),
            Response::Played(commands) => {
                self.prompt.cleared = self.prompt.cleared.min(commands.total);
                (self.commands, self.progress) = (commands, None);
            }
            Response::Fuller(reply) => {
                if let Some(scene) = &mut self.scene {
                    scene.reply = Ok(reply);
                }
            }
            Response::Overview(overview) => self.overview = overview,
            Response::Rows(queue) => self.change_schedule(|schedule| schedule.queue = queue),
            Response::Timeline(drawn) => self.change_schedule(|schedule| schedule.timeline = drawn),
            Response::Found(typed, matches) => return self.take_matches(&typed, matches),
            Response::Suggested(suggestions) => self.prompt.suggestions = suggestions,
            Response::Linted(report) => self.lint.report = Some(report),
            Response::Shrinking(news) => return self.take_shrinking(news),
            Response::Link(link) => self.link = Some(link),
            Response::Refused(reason) => {
                (self.notice, self.motion) = (Some(Notice::Problem(reason)), Motion::Still);
            }
            // The editor, which asked, has had it.
            Response::Assisted { .. } => {}
            // Only the workers of a sweep send these.
            Response::SweepPlanned(_) | Response::SweepPlayed(_) => {}
        }
        Vec::new()
    }

    pub(super) fn split(&mut self, sections: Vec<Section>) {
        self.scenario.split(sections);
        if let Some(tab) = self.scenario.take_typed_heading() {
            self.file = tab;
        }
        if self.scenario.section(&self.file).is_none() {
            let commands = self.scenario.tabs().find(|&tab| tab == "commands");
            self.file = commands
                .or(self.scenario.tabs().last())
                .unwrap_or_default()
                .into();
        }
    }

    fn adopt(&mut self, bookmark: Bookmark, cause: Cause) -> Vec<Effect> {
        if cause != Cause::Ticked {
            self.view.window = None;
        }
        let mut effects = Vec::new();
        match cause {
            Cause::Linked(view, pinned) => return self.open_link(bookmark, *view, pinned),
            Cause::Shrunk => {
                effects = self.begin_derived(bookmark);
                self.is_folded = false;
                if self.scenario.section("lesson").is_some() {
                    self.file = "lesson".to_owned();
                }
                let words = "The smallest case is a scenario of its own.";
                self.notice = Some(Notice::Offer(words.to_owned(), Offer::GoBack));
            }
            Cause::Reshaped(sentence) => {
                effects = self.change(bookmark, Author::Tool);
                self.notice = Some(Notice::Offer(sentence, Offer::Undo));
            }
            Cause::Opened => {
                effects.push(Effect::ForgetLink);
                effects.extend(self.begin(bookmark));
                effects.extend(self.settle_in());
                return effects;
            }
            Cause::Imported(imported) => effects = self.take_import(bookmark, imported),
            Cause::FixedEarlier if !self.is_demo => {
                let name = format!("{} (with a fix)", self.name());
                effects = self.begin_copy(bookmark);
                self.shelf.name = Some(name);
                let words = "The fix is applied in a copy, which ends here. The original keeps the later commands.";
                self.notice = Some(Notice::Offer(words.to_owned(), Offer::GoBack));
            }
            Cause::Fixed | Cause::FixedEarlier => {
                effects = self.change(bookmark, Author::Tool);
                let words = match cause {
                    Cause::Fixed => "The fix is applied.",
                    _ => "The fix is applied, in place of the later commands.",
                };
                self.notice = Some(Notice::Offer(words.to_owned(), Offer::Undo));
            }
            Cause::Ticked => effects = self.change(bookmark, Author::Clock),
            Cause::Changed => effects = self.change(bookmark, Author::Tool),
        }
        effects.extend(self.keep());
        effects
    }

    /// One more change in the history. Only leaving a lesson is not: the attempt stays as it is.
    fn change(&mut self, bookmark: Bookmark, author: Author) -> Vec<Effect> {
        if bookmark.origin.clone().edited() != self.origin.clone().edited() {
            let file = self.file.clone();
            let effects = self.begin_derived(bookmark);
            if self.scenario.section(&file).is_some() {
                self.file = file;
            }
            return effects;
        }
        if bookmark.text != self.scenario.text() {
            let mark = self.mark();
            self.history
                .record(self.scenario.text(), &bookmark.text, mark, author);
        }
        if author != Author::Clock {
            // The form of a new job stays, since the next job is often much the same.
            self.form
                .take_if(|form| form.line.is_some() || form.kind != EntryKind::Job);
        }
        self.outdate_notice();
        self.put(bookmark);
        Vec::new()
    }

    /// A scenario of its own, which is made from the one on screen.
    fn begin_derived(&mut self, bookmark: Bookmark) -> Vec<Effect> {
        let has_real_names = self.is_imported();
        let effects = self.begin(bookmark);
        self.has_real_names = has_real_names;
        effects
    }

    /// A copy that begins with a change, and has all else that the scenario on screen has.
    fn begin_copy(&mut self, bookmark: Bookmark) -> Vec<Effect> {
        let (pinned, sources, imports) = (self.pinned.take(), self.sources.clone(), self.imports);
        let (filter, is_folded) = (self.view.filter.clone(), self.is_folded);
        let mut effects = self.begin(self.bookmark());
        effects.extend(self.look(|view| view.filter = filter));
        self.is_folded = is_folded;
        (self.pinned, self.sources, self.imports) = (pinned, sources, imports);
        effects.extend(self.change(bookmark, Author::Tool));
        effects
    }

    fn take_import(&mut self, bookmark: Bookmark, mut imported: Imported) -> Vec<Effect> {
        let files = std::mem::take(&mut imported.files);
        let mut effects = match imported.is_new {
            true => self.begin(bookmark),
            false => self.change(bookmark, Author::Tool),
        };
        if imported.is_history {
            effects.extend(self.look(|view| view.board = Board::Workload));
        } else if imported.is_new {
            effects.extend(self.look(|view| view.board = Board::Schedule));
        }
        if files.iter().any(|(_, text)| *text == self.pasted) {
            self.pasted.clear();
        }
        let sources = Rc::make_mut(&mut self.sources);
        sources.truncate(self.imports);
        sources.push(files);
        (self.imports, self.has_real_names) = (sources.len(), true);
        let mut telling = ["slurm.conf", "paste"].into_iter();
        if let Some(tab) = telling.find(|tab| self.scenario.section(tab).is_some())
            && imported.is_new
        {
            self.file = tab.to_owned();
        }
        self.dialog = (!self.undecided.is_empty()).then_some(Dialog::Import);
        self.notice = Some(Notice::Imported(imported));
        effects
    }

    fn show(&mut self, scene: Box<Scene>) -> Vec<Effect> {
        if let Some(line) = self.pause().filter(|&line| scene.address.line > line) {
            return self.go(Address::after_line(line), Motion::Still);
        }
        self.at = if scene.is_last {
            Address::END
        } else {
            scene.address.clone()
        };
        if scene.is_last && self.motion == Motion::Playing {
            self.motion = Motion::Still;
        }
        scene.settle(&mut self.subject);
        (self.scene, self.progress) = (Some(scene), None);
        let mut effects = vec![self.remember()];
        if self.is_demo || self.dialog == Some(Dialog::Share) {
            effects.push(self.want_link());
        }
        effects
    }
}
