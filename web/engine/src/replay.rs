//! A scenario that has been played: the scene on screen, and the search for its fixes.

use slurmscope::app::{Address, Answer, FixSearch, JobName, Session, Subject};

use crate::comparing::Pinned;
use crate::overview::Surveying;
use crate::protocol::{Bookmark, Origin, Reply, Response, Scene, View};
use crate::scene;

/// Stands in for an answer that would hold the scene up.
const UNANSWERED: &str = "Working out the answer";

pub struct Replay {
    pub session: Session,
    suggested_job: Option<JobName>,
    /// A link or the user asks about this, and the scenario never has it. No other job may stand in.
    missing: Option<(Subject, String)>,
    /// The step and the subject on screen.
    pub shown: Option<(Address, Option<Subject>)>,
    /// About what is shown, with the fixes that have been found so far.
    pub answer: Option<Answer>,
    search: Search,
    seeks_fixes: bool,
    surveying: Surveying,
    pub scene_is_due: bool,
    /// Parts of the scene that change often, and are quicker to make by themselves.
    pub rows_are_due: bool,
    pub timeline_is_due: bool,
    pub review_is_due: bool,
}

enum Search {
    Unanswered,
    /// Even beginning it would hold the answer up.
    Due,
    UnderWay(FixSearch),
    Over,
}

impl Replay {
    pub fn new(
        mut session: Session,
        suggested_job: Option<JobName>,
        linked: Option<Subject>,
    ) -> Self {
        let missing = linked.and_then(|subject| {
            let reason = session.answers_quickly(&Address::END, &subject).err()?;
            Some((subject, reason))
        });
        Self {
            missing,
            session,
            suggested_job,
            shown: None,
            answer: None,
            search: Search::Over,
            seeks_fixes: true,
            surveying: Surveying::Over,
            scene_is_due: true,
            rows_are_due: false,
            timeline_is_due: false,
            review_is_due: true,
        }
    }

    /// A mistyped id must not bring another job's answer.
    pub fn insist_on(&mut self, subject: &Subject, at: &Address) {
        if self.session.answers_quickly(at, subject).is_err()
            && let Err(reason) = self.session.answers_quickly(&Address::END, subject)
        {
            self.missing = Some((subject.clone(), reason));
        }
    }

    pub fn show(&mut self, wanted: &Bookmark, view: &View, pinned: Option<&mut Pinned>) -> Scene {
        let Bookmark {
            at,
            subject,
            origin,
            ..
        } = wanted;
        let (subject, is_quick) = match &self.missing {
            Some((missing, reason)) if subject.as_ref() == Some(missing) => {
                (subject.clone(), Err(reason.clone()))
            }
            _ => scene::question(
                &mut self.session,
                at,
                subject.as_ref(),
                self.suggested_job.as_ref(),
            ),
        };
        let step = self.session.nearest(at);
        let has_moved = self.shown.as_ref().is_none_or(|(shown, _)| *shown != step);
        if has_moved && self.session.begins_with_long_queue() {
            self.surveying = Surveying::Outdated(step.clone());
        }
        let shown = Some((step, subject.clone()));
        // Another look at the same step keeps its answer and fixes.
        if self.shown != shown {
            (self.shown, self.answer) = (shown, None);
            // In a lesson, the fix is for the learner to find.
            self.seeks_fixes = !matches!(origin, Origin::Lesson(_));
            self.search = if is_quick.is_ok() {
                Search::Unanswered
            } else {
                Search::Over
            };
            if is_quick == Ok(true) {
                self.search_on();
            }
        }
        (self.scene_is_due, self.rows_are_due, self.timeline_is_due) = (false, false, false);
        let answer =
            is_quick.and_then(|_| self.answer.clone().ok_or_else(|| UNANSWERED.to_owned()));
        scene::scene(&mut self.session, wanted, subject, answer, view, pinned)
    }

    /// One of the parts that are due.
    pub fn show_part(&mut self, view: &View) -> Option<Response> {
        let is_timeline = std::mem::take(&mut self.timeline_is_due);
        self.rows_are_due &= is_timeline;
        let (at, subject) = self.shown.as_ref()?;
        let focus = scene::focus(subject.as_ref(), view);
        Some(match is_timeline {
            true => Response::Timeline(scene::drawn(
                self.session.timeline(at, &focus),
                &focus,
                view.width,
            )),
            false => Response::Rows(self.session.rows(at, &focus)),
        })
    }

    /// The overview comes after the answer, and before its fixes.
    pub fn is_surveying(&self) -> bool {
        match self.surveying {
            Surveying::Over => false,
            Surveying::Outdated(_) => true,
            _ => !matches!(self.search, Search::Unanswered),
        }
    }

    pub fn survey_on(&mut self) -> Option<Response> {
        self.surveying
            .work(&mut self.session)
            .map(Response::Overview)
    }

    pub fn is_searching(&self) -> bool {
        !matches!(self.search, Search::Over)
    }

    /// Gives the answer anew if the search has added to it.
    pub fn search_on(&mut self) -> Option<Reply> {
        match (
            std::mem::replace(&mut self.search, Search::Over),
            &self.shown,
        ) {
            (Search::Unanswered, Some((at, Some(subject)))) => {
                if self.seeks_fixes {
                    self.search = Search::Due;
                }
                self.answer = self.session.why(at, subject).ok();
                self.answer.clone().map(Reply::from)
            }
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
