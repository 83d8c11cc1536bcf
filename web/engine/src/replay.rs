//! A scenario that has been played: the scene on screen, and the search for its fixes.

use slurmscope::api::app::{Address, Answer, FixSearch, JobName, Session, Subject};

use crate::comparing::Pinned;
use crate::protocol::{Bookmark, Origin, Reply, Scene, View};
use crate::scene;

pub struct Replay {
    pub session: Session,
    suggested_job: Option<JobName>,
    /// The step and the subject on screen.
    pub shown: Option<(Address, Option<Subject>)>,
    /// About what is shown, with the fixes that have been found so far.
    pub answer: Option<Answer>,
    search: Search,
    pub scene_is_due: bool,
    pub review_is_due: bool,
}

enum Search {
    /// Even beginning it would hold the answer up.
    Due,
    UnderWay(FixSearch),
    Over,
}

impl Replay {
    pub fn new(session: Session, suggested_job: Option<JobName>) -> Self {
        Self {
            session,
            suggested_job,
            shown: None,
            answer: None,
            search: Search::Over,
            scene_is_due: true,
            review_is_due: true,
        }
    }

    pub fn show(&mut self, wanted: &Bookmark, view: &View, pinned: Option<&mut Pinned>) -> Scene {
        let Bookmark {
            at,
            subject,
            origin,
            ..
        } = wanted;
        let (subject, mut answer) = scene::question(
            &mut self.session,
            at,
            subject.as_ref(),
            self.suggested_job.as_ref(),
        );
        let shown = Some((self.session.nearest(at), subject.clone()));
        // Another look at the same step keeps its fixes.
        if self.shown == shown {
            answer = self.answer.clone().map_or(answer, Ok);
        } else {
            // In a lesson, the fix is for the learner to find.
            let seeks_fixes = answer.is_ok() && !matches!(origin, Origin::Lesson(_));
            self.search = if seeks_fixes {
                Search::Due
            } else {
                Search::Over
            };
            (self.shown, self.answer) = (shown, answer.clone().ok());
        }
        self.scene_is_due = false;
        scene::scene(&mut self.session, wanted, (subject, answer), view, pinned)
    }

    pub fn is_searching(&self) -> bool {
        !matches!(self.search, Search::Over)
    }

    /// Gives the answer anew if the search has added to it.
    pub fn try_a_fix(&mut self) -> Option<Reply> {
        match (
            std::mem::replace(&mut self.search, Search::Over),
            &self.shown,
        ) {
            (Search::Due, Some((at, Some(subject)))) => {
                self.search = Search::UnderWay(self.session.search_fixes(at, subject));
                None
            }
            (Search::UnderWay(mut search), _) => {
                let more = search.work();
                let answer = self.answer.as_mut()?;
                let before = answer.clone();
                search.complete(answer);
                if more {
                    self.search = Search::UnderWay(search);
                }
                (*answer != before).then(|| answer.clone().into())
            }
            _ => None,
        }
    }
}
