//! The worker's state. Requests only note what is wanted, and `work` does it in small pieces, so
//! that a newer request replaces an older one that is still under way.

use std::collections::VecDeque;

use slurmscope::api::Link;
use slurmscope::api::app::{
    Address, Answer, Depth, Direction, FixSearch, JobName, Progress, Session, Subject, jobs_csv,
    sections,
};

use crate::protocol::{Bookmark, Edit, Export, Message, Reply, Request, Response, Shared, View};
use crate::{document, edit, scene};

pub struct Host {
    post: Box<dyn Fn(Message)>,
    revision: u32,
    text: String,
    at: Address,
    /// Steps that were asked for and are not yet taken.
    steps: VecDeque<(Direction, Depth)>,
    subject: Option<Subject>,
    view: View,
    phase: Phase,
}

enum Phase {
    Idle,
    Unread,
    Playing(Box<Session>, Progress),
    Played(Box<Replay>),
}

struct Replay {
    session: Session,
    suggested_job: Option<JobName>,
    /// The step and the subject on screen. `None` while a new scene is due.
    shown: Option<(Address, Option<Subject>)>,
    search: Option<(Answer, FixSearch)>,
}

impl Host {
    pub fn new(post: impl Fn(Message) + 'static) -> Self {
        Self {
            post: Box::new(post),
            revision: 0,
            text: String::new(),
            at: Address::END,
            steps: VecDeque::new(),
            subject: None,
            view: View::default(),
            phase: Phase::Idle,
        }
    }

    fn respond(&self, response: Response) {
        let revision = self.revision;
        (self.post)(Message { revision, response });
    }

    pub fn receive(&mut self, request: Request) {
        match request {
            Request::Load {
                revision,
                text,
                at,
                play,
            } => {
                self.revision = revision;
                self.replace_text(text, at);
                self.respond(Response::Split(sections(&self.text)));
                if !play {
                    self.phase = Phase::Idle;
                }
            }
            Request::Edit(edit) => self.edit(edit),
            Request::Go(at) => {
                self.at = at;
                self.steps.clear();
                self.outdate_scene();
            }
            Request::Step(direction, depth) => {
                self.steps.push_back((direction, depth));
                self.outdate_scene();
            }
            Request::Choose(subject) => {
                self.subject = subject;
                self.outdate_scene();
            }
            Request::Look(view) => {
                self.view = view;
                self.outdate_scene();
            }
            Request::Stop => self.stop(),
            Request::Export(export) => {
                let response = self.export(export);
                self.respond(response);
            }
            Request::Assist {
                id,
                kind,
                line,
                column,
            } => {
                let help = document::assist(&self.text, kind, line, column);
                self.respond(Response::Assisted { id, help });
            }
            Request::Suggest(typed) => {
                self.respond(Response::Suggested(document::suggest(&typed)));
            }
        }
    }

    fn replace_text(&mut self, text: String, at: Address) {
        (self.text, self.at, self.phase) = (text, at, Phase::Unread);
        self.steps.clear();
    }

    fn edit(&mut self, edit: Edit) {
        match edit::apply(edit, &self.text, self.subject.as_ref()) {
            Ok((bookmark, cause)) => {
                let Bookmark { text, at, subject } = bookmark.clone();
                (self.subject, self.view.window) = (subject, None);
                let sections = sections(&text);
                self.respond(Response::Rewritten {
                    bookmark,
                    sections,
                    cause,
                });
                self.replace_text(text, at);
            }
            Err(reason) => self.respond(Response::Refused(reason)),
        }
    }

    fn outdate_scene(&mut self) {
        if let Phase::Played(replay) = &mut self.phase {
            (replay.shown, replay.search) = (None, None);
        }
    }

    fn export(&mut self, export: Export) -> Response {
        match (export, &mut self.phase) {
            (Export::Link, _) => Response::Link(self.link()),
            (Export::Jobs, Phase::Played(replay)) => {
                Response::Jobs(jobs_csv(&replay.session.records()))
            }
            (Export::Jobs, _) => Response::Refused("The run has not ended yet.".to_owned()),
        }
    }

    fn link(&self) -> Result<Shared, String> {
        let shown = match &self.phase {
            Phase::Played(replay) => replay.shown.clone(),
            _ => None,
        };
        let (at, subject) = shown.unwrap_or((self.at.clone(), self.subject.clone()));
        let job = scene::focus(subject.as_ref(), None).job;
        let link = Link::new(&self.text, Some(&at.to_string()), job.as_deref());
        let fragment = link.to_fragment().map_err(|error| error.to_string())?;
        Ok(Shared {
            too_long_for_chat: fragment.len() > Link::LONGEST_FOR_CHAT,
            fragment,
        })
    }

    fn stop(&mut self) {
        self.phase = match std::mem::replace(&mut self.phase, Phase::Idle) {
            Phase::Playing(mut session, _) => {
                let outline = session.outline();
                self.respond(Response::Played(scene::commands(&outline.commands)));
                Phase::Played(Box::new(Replay {
                    session: *session,
                    suggested_job: outline.suggested_job,
                    shown: None,
                    search: None,
                }))
            }
            other => other,
        };
    }

    /// Does a little of what is left to do, and tells whether more is.
    pub fn work(&mut self) -> bool {
        match &mut self.phase {
            Phase::Idle => return false,
            Phase::Unread => {
                let session = Session::new(&self.text);
                let document = document::read(&self.text, session.reading());
                self.respond(Response::Read(Box::new(document)));
                self.phase = Phase::Playing(Box::new(session), Progress::default());
            }
            Phase::Playing(session, progress) => {
                *progress = session.work();
                if progress.finished {
                    self.stop();
                }
            }
            Phase::Played(replay) if replay.shown.is_none() => {
                for (direction, depth) in self.steps.drain(..) {
                    if let Some(next) = replay.session.step(&self.at, direction, depth) {
                        self.at = next;
                    }
                }
                let response = replay.show(&self.at, self.subject.as_ref(), &self.view);
                self.respond(response);
            }
            Phase::Played(replay) => match replay.try_a_fix() {
                Some(reply) => self.respond(Response::Fuller(reply)),
                None => return replay.search.is_some(),
            },
        }
        true
    }

    /// Tells the page how far a long run has come.
    pub fn report(&self) {
        if let Phase::Playing(_, progress) = &self.phase {
            self.respond(Response::Progress(progress.clone()));
        }
    }
}

impl Replay {
    fn show(&mut self, at: &Address, chosen: Option<&Subject>, view: &View) -> Response {
        let question = scene::question(&mut self.session, at, chosen, self.suggested_job.as_ref());
        let scene = scene::scene(&mut self.session, at, question, view);
        if let (Some(subject), Ok(Reply { answer, .. })) = (&scene.subject, &scene.reply) {
            self.search = Some((answer.clone(), self.session.search_fixes(at, subject)));
        }
        self.shown = Some((scene.address.clone(), scene.subject.clone()));
        Response::Scene(Box::new(scene))
    }

    /// Gives the answer anew if the search has added to it.
    fn try_a_fix(&mut self) -> Option<Reply> {
        let (answer, search) = self.search.as_mut()?;
        let more = search.work();
        let before = answer.clone();
        search.complete(answer);
        let news = (*answer != before).then(|| answer.clone().into());
        self.search.take_if(|_| !more);
        news
    }
}
