//! The reducer's part for changes to the text. They wait their turn, so that none is lost while the
//! engine works on another.

use slurmscope::app::sections;
use slurmscope_engine::protocol::{Bookmark, Edit, Request, Unedited};

use super::history::{Author, Mark};
use super::shelf::Kept;
use super::{Dialog, Effect, FormOutcome, Motion, Notice, State};

pub enum Task {
    /// The first in the queue is with the engine.
    Edit(Edit),
    Undo,
    Redo,
    Open(Box<Kept>),
}

impl State {
    /// Leaving the page now would lose a change.
    pub fn has_unmade_edits(&self) -> bool {
        let is_users = |task: &Task| match task {
            Task::Edit(edit) => !matches!(edit, Edit::Tick | Edit::OpenLink(_)),
            Task::Undo | Task::Redo => true,
            Task::Open(_) => false,
        };
        self.tasks.iter().any(is_users)
    }

    /// The scenario that the state holds only stands in until the engine has read a link.
    pub fn awaits_link(&self) -> bool {
        matches!(self.tasks.front(), Some(Task::Edit(Edit::OpenLink(_))))
            && (self.scene.is_none() || self.loading.is_some())
    }

    pub(super) fn edit(&mut self, edit: Edit) -> Vec<Effect> {
        self.queue(Task::Edit(edit))
    }

    pub(super) fn queue(&mut self, task: Task) -> Vec<Effect> {
        self.tasks.push_back(task);
        if self.tasks.len() == 1 {
            self.go_on()
        } else {
            Vec::new()
        }
    }

    /// Carries out the tasks up to one that needs the engine, and sends that.
    pub(super) fn go_on(&mut self) -> Vec<Effect> {
        // Each of these plays a new text, which must not send the edit behind it as well.
        let (mut tasks, mut effects) = (std::mem::take(&mut self.tasks), Vec::new());
        while let Some(task) = tasks.pop_front_if(|task| !matches!(task, Task::Edit(_))) {
            effects.extend(match task {
                Task::Open(kept) => [vec![Effect::ForgetLink], self.open_kept(*kept)].concat(),
                task => self.travel(matches!(task, Task::Undo)),
            });
        }
        self.tasks = tasks;
        if let Some(Task::Edit(edit)) = self.tasks.front() {
            let mut edit = edit.clone();
            if let Edit::Import(import) = &mut edit {
                import.sources = self.sources.iter().take(self.imports).cloned().collect();
            }
            effects.extend(self.request(Request::Edit(edit)));
        }
        effects
    }

    /// Hands the engine a text that the page has changed. Its answers about the older text no
    /// longer count, so an edit that was under way is asked for again.
    pub(super) fn replay(&mut self) -> Vec<Effect> {
        self.scenario.revision += 1;
        (self.failure, self.is_cut_short) = (None, false);
        self.tasks.retain(|task| match task {
            Task::Edit(Edit::Save(entry)) => entry.line.is_none(),
            Task::Edit(Edit::Remove(_) | Edit::Correct(_) | Edit::Fix { .. }) => false,
            _ => true,
        });
        [self.request(self.load(true)), self.go_on()].concat()
    }

    pub(super) fn mark(&self) -> Mark {
        Mark {
            spot: self.spot(),
            imports: self.imports,
        }
    }

    pub(super) fn retype(&mut self, text: &str) -> Vec<Effect> {
        let (old, mark) = (self.scenario.shared_text(), self.mark());
        self.at.line = self.scenario.retype(&self.file, text, self.at.line);
        self.history
            .record(&old, self.scenario.text(), mark, Author::Keyboard);
        self.form = None;
        self.outdate_notice();
        [self.keep(), self.replay()].concat()
    }

    fn travel(&mut self, back: bool) -> Vec<Effect> {
        self.motion = Motion::Still;
        let now = self.mark();
        let Some((text, mark, byte)) = self.history.travel(back, self.scenario.text(), now) else {
            return Vec::new();
        };
        let line = text[..byte].matches('\n').count() as u32 + 1;
        self.imports = mark.imports;
        self.form.take_if(|form| form.line.is_some());
        self.put(mark.spot.bookmark(text, self.origin.clone()));
        if let Some(tab) = self.scenario.tab_of_line(line) {
            self.file = tab.to_owned();
        }
        self.outdate_notice();
        [self.keep(), self.replay()].concat()
    }

    /// Shows another text.
    pub(super) fn put(&mut self, bookmark: Bookmark) {
        let sections = sections(&bookmark.text);
        self.scenario.replace(bookmark.text);
        self.split(sections);
        (self.at, self.subject, self.origin) = (bookmark.at, bookmark.subject, bookmark.origin);
        (self.link, self.reveal, self.shrinking) = (None, None, None);
    }

    /// A notice's Undo must not take back a later change than the one that it speaks of.
    pub(super) fn outdate_notice(&mut self) {
        self.notice.take_if(|notice| notice.offers_undo());
    }

    pub(super) fn unedited(&mut self, why: Unedited) -> Vec<Effect> {
        let task = self.tasks.pop_front();
        if !matches!(task, Some(Task::Edit(Edit::Enter { .. } | Edit::Save(_)))) {
            self.motion = Motion::Still;
        }
        match (why, task) {
            (Unedited::Aside(aside), Some(Task::Edit(Edit::Enter { typed, .. }))) => {
                self.set_aside(aside, typed)
            }
            (Unedited::Refused(reason), Some(Task::Edit(Edit::Save(_)))) => {
                self.form_outcome = Some(FormOutcome::Refused(reason));
            }
            (Unedited::Ambiguous, Some(Task::Edit(Edit::Import(import)))) => {
                self.undecided.push(import.files);
                (self.dialog, self.notice) = (Some(Dialog::Import), None);
            }
            (Unedited::Refused(reason), _) => self.notice = Some(Notice::Problem(reason)),
            _ => {
                let words = "this scenario already has that, so nothing was added";
                self.notice = Some(Notice::Problem(words.to_owned()));
            }
        }
        self.go_on()
    }

    /// The engine may fail on the same edit again, so each goes back to where it was entered.
    pub(super) fn hand_edits_back(&mut self) {
        for task in std::mem::take(&mut self.tasks) {
            match task {
                Task::Edit(Edit::Import(import)) => self.undecided.push(import.files),
                Task::Edit(Edit::Enter { typed, .. }) if self.prompt.typed.is_empty() => {
                    self.prompt.typed = typed;
                }
                _ => {}
            }
        }
    }
}
