//! The reducer's part for the engine's messages.

use std::rc::Rc;

use slurmscope::api::app::{Address, EntryKind, Section};
use slurmscope_engine::protocol::{
    Board, Bookmark, Cause, Export, Message, Origin, Request, Response, Scene,
};

use super::{Dialog, Effect, Home, Motion, Notice, State};

const MOST_UNDONE: usize = 30;
const UNDO_BYTES: usize = 32 << 20;

impl State {
    pub(super) fn respond(&mut self, Message { revision, response }: Message) -> Vec<Effect> {
        if revision != self.scenario.revision {
            return Vec::new();
        }
        match response {
            Response::Rewritten {
                bookmark,
                sections,
                cause,
            } => {
                let effects = self.adopt(bookmark, cause);
                self.split(sections);
                return effects;
            }
            Response::Scene(scene) => return self.show(scene),
            Response::File { name, text } => return vec![Effect::Download { name, text }],
            Response::Reviewed(review) => return self.take_review(review),
            Response::Split(sections) => self.split(sections),
            Response::Read(document) => {
                self.document = Rc::from(document);
                // For the way on to the next lesson.
                if self.lesson().is_some() && self.library.is_none() {
                    return self.want_library();
                }
            }
            Response::Progress(progress) => self.progress = Some(progress),
            Response::Played(commands) => (self.commands, self.progress) = (commands, None),
            Response::Fuller(reply) => {
                if let Some(scene) = &mut self.scene {
                    scene.reply = Ok(reply);
                }
            }
            Response::Suggested(suggestions) => self.prompt.suggestions = suggestions,
            Response::Link(link) => self.link = Some(link),
            Response::Refused(reason) => {
                (self.notice, self.motion) = (Some(Notice::Problem(reason)), Motion::Still);
            }
            // The editor, which asked, has had it.
            Response::Assisted { .. } => {}
        }
        Vec::new()
    }

    fn split(&mut self, sections: Vec<Section>) {
        self.scenario.split(sections);
        if self.scenario.section(&self.file).is_none() {
            let commands = self.scenario.tabs().find(|&tab| tab == "commands");
            self.file = commands
                .or(self.scenario.tabs().last())
                .unwrap_or_default()
                .into();
        }
    }

    fn adopt(&mut self, bookmark: Bookmark, cause: Cause) -> Vec<Effect> {
        let mut effects = Vec::new();
        let began = !self.scenario.text().is_empty();
        if began && !matches!(cause, Cause::Restored | Cause::Ticked) {
            let most = (UNDO_BYTES / self.scenario.text().len()).min(MOST_UNDONE);
            self.earlier
                .drain(..self.earlier.len().saturating_sub(most));
            self.earlier.push(self.bookmark());
        }
        let from_link = cause == Cause::Linked;
        if began && !from_link {
            effects.push(Effect::ForgetLink);
        }
        match cause {
            Cause::Opened | Cause::Linked => {
                if began && self.home == Home::Draft && self.origin == Origin::Own {
                    self.draft = Some(self.bookmark());
                }
                if from_link || self.draft.is_some() {
                    self.home = Home::Visit;
                }
                self.file.clear();
                if matches!(bookmark.origin, Origin::Lesson(_)) {
                    self.dialog
                        .take_if(|dialog| matches!(dialog, Dialog::Import(_)));
                    effects.extend(self.look(|view| view.board = Board::Schedule));
                }
            }
            Cause::Resumed => {
                (self.home, self.draft) = (Home::Draft, None);
                self.earlier.clear();
            }
            Cause::Imported => (self.dialog, self.file) = (None, "slurm.conf".to_owned()),
            Cause::Renamed => self.notice = Some(Notice::Done("The names are replaced.")),
            Cause::Fixed => {
                self.notice = Some(Notice::Done("The fix is applied. Undo takes it back."))
            }
            Cause::Changed | Cause::Ticked | Cause::Restored => {}
        }
        if began
            && matches!(
                cause,
                Cause::Opened | Cause::Linked | Cause::Resumed | Cause::Imported
            )
        {
            (self.scene, self.commands, self.form, self.tool) = Default::default();
        }
        // The form of a new job stays, since the next job is often much the same.
        self.form
            .take_if(|form| form.line.is_some() || form.kind != EntryKind::Job);
        self.scenario.replace(bookmark.text);
        // The old one may hold the names that have just been replaced.
        self.link = None;
        (self.at, self.subject, self.view.window) = (bookmark.at, bookmark.subject, None);
        (self.reveal, self.just_imported) = (None, cause == Cause::Imported);
        if self.origin != bookmark.origin {
            (self.origin, self.review) = (bookmark.origin, None);
        }
        effects.push(Effect::Save);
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
        (self.scene, self.progress) = (Some(scene), None);
        let mut effects = vec![Effect::Save];
        if self.is_demo || self.dialog == Some(Dialog::Share) {
            effects.push(Effect::Send(Request::Export(Export::Link)));
        }
        effects
    }
}
