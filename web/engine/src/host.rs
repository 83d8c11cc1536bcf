//! The worker's state. Requests only note what is wanted, and `work` does it in small pieces, so
//! that a newer request replaces an older one that is still under way.

use std::collections::VecDeque;

use slurmscope::api::{linked_markdown, lint};
use slurmscope::app::{
    Answer, Depth, Direction, Outgoing, Progress, Session, Subject, jobs_csv, sections,
};

use crate::comparing::Pinned;
use crate::protocol::{
    Board, Bookmark, Cause, Edit, Export, Message, Origin, Request, Response, ShareChoices,
    Shrinking, View,
};
use crate::replay::Replay;
use crate::shrinking::Smallest;
use crate::sweeping::Sweeping;
use crate::{document, edit, scene, sharing};

pub struct Host {
    post: Box<dyn Fn(Message)>,
    revision: u32,
    wanted: Bookmark,
    /// Steps that were asked for and are not yet taken.
    steps: VecDeque<(Direction, Depth)>,
    view: View,
    phase: Phase,
    pinned: Option<Pinned>,
    sweeping: Sweeping,
    smallest: Option<Smallest>,
    /// What the link that is being opened asks about.
    linked: Option<Subject>,
    /// What the search box has asked, until it is answered.
    sought: Option<String>,
}

enum Phase {
    Idle,
    Unread,
    Playing(Box<Session>, Progress),
    Played(Box<Replay>),
}

impl Host {
    pub fn new(post: impl Fn(Message) + 'static) -> Self {
        Self {
            post: Box::new(post),
            revision: 0,
            wanted: Bookmark::new(String::new(), Origin::Own),
            steps: VecDeque::new(),
            view: View::default(),
            phase: Phase::Idle,
            pinned: None,
            sweeping: Sweeping::default(),
            smallest: None,
            linked: None,
            sought: None,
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
                bookmark,
                play,
            } => {
                self.revision = revision;
                self.respond(Response::Split(sections(&bookmark.text)));
                self.open(bookmark);
                if !play {
                    self.phase = Phase::Idle;
                }
            }
            Request::Edit(edit) => self.edit(edit),
            Request::Go(at) => {
                self.wanted.at = at;
                self.steps.clear();
                self.outdate_scene();
            }
            Request::Step(direction, depth) => {
                self.steps.push_back((direction, depth));
                self.outdate_scene();
            }
            Request::Choose(subject) => {
                if let Phase::Played(replay) = &mut self.phase {
                    replay.insist_on(&subject, &self.wanted.at);
                }
                self.wanted.subject = Some(subject);
                self.outdate_scene();
            }
            Request::Look(view) => self.look(view),
            Request::Search(typed) => self.sought = Some(typed),
            Request::Pin(text) => {
                self.pinned = text.map(Pinned::new);
                self.outdate_scene();
            }
            Request::PlanSweep(settings) => {
                let planned = self.sweeping.plan(&self.wanted.text, &settings);
                self.respond(Response::SweepPlanned(planned));
            }
            Request::PlaySweep(run) => {
                if let Err(reason) = self.sweeping.begin(run) {
                    self.respond(Response::SweepPlanned(Err(reason)));
                }
            }
            Request::Stop => self.stop(),
            Request::Shrink(false) => self.smallest = None,
            Request::Shrink(true) => {
                let shown = self.replay().and_then(|replay| replay.shown.as_ref());
                let begun = Smallest::new(&self.wanted.text, shown);
                let news = begun.as_ref().map_err(String::clone);
                self.respond(Response::Shrinking(
                    news.map_or_else(Shrinking::Impossible, Smallest::news),
                ));
                self.smallest = begun.ok();
            }
            Request::StopShrinking => {
                if let Some(smallest) = &mut self.smallest {
                    smallest.stop();
                    let news = smallest.news();
                    self.respond(Response::Shrinking(news));
                }
            }
            Request::Export(export) => {
                let unready = || Response::Refused("the run has not ended yet".to_owned());
                self.respond(self.export(export).unwrap_or_else(unready));
            }
            Request::Assist {
                id,
                kind,
                line,
                column,
            } => {
                let help = document::assist(&self.wanted.text, kind, line, column);
                self.respond(Response::Assisted { id, help });
            }
            Request::Lint(release) => {
                let report = lint(&[("", &self.wanted.text)], release.as_deref(), None);
                self.respond(Response::Linted(report));
            }
            Request::Suggest(typed) => {
                self.respond(Response::Suggested(document::suggest(&typed)));
            }
        }
    }

    fn open(&mut self, bookmark: Bookmark) {
        (self.wanted, self.phase, self.smallest) = (bookmark, Phase::Unread, None);
        self.steps.clear();
        self.pinned.iter_mut().for_each(Pinned::outdate);
    }

    /// The scenarios that have come in, and may not have been played yet.
    pub fn unread_texts(&self) -> impl Iterator<Item = &str> {
        let pinned = self
            .pinned
            .iter()
            .filter(|pinned| !pinned.progress.finished);
        let is_unread = matches!(self.phase, Phase::Unread | Phase::Idle);
        let own = is_unread.then_some(self.wanted.text.as_str());
        own.into_iter()
            .chain(pinned.map(|pinned| pinned.text.as_str()))
    }

    fn replay(&self) -> Option<&Replay> {
        match &self.phase {
            Phase::Played(replay) => Some(replay),
            _ => None,
        }
    }

    fn answer(&self) -> Option<&Answer> {
        self.replay()?.answer.as_ref()
    }

    fn edit(&mut self, edit: Edit) {
        let fixes = self.answer().map_or(&[][..], |answer| &answer.remedies);
        match edit::apply(edit, &self.wanted, fixes, self.smallest.as_ref()) {
            Ok((bookmark, cause)) => {
                if cause != Cause::Ticked {
                    self.view.window = None;
                }
                self.linked = bookmark
                    .subject
                    .clone()
                    .filter(|_| matches!(cause, Cause::Linked(..)));
                self.respond(Response::Rewritten(bookmark.clone(), cause));
                self.open(bookmark);
            }
            Err(why) => self.respond(Response::Unedited(why)),
        }
    }

    fn look(&mut self, view: View) {
        let old = std::mem::replace(&mut self.view, view);
        let (view, Phase::Played(replay)) = (&self.view, &mut self.phase) else {
            return;
        };
        replay.rows_are_due |= (view.order, view.first_row) != (old.order, old.first_row);
        replay.timeline_is_due |= (view.window, view.is_overview) != (old.window, old.is_overview);
        let moved = View {
            order: view.order,
            first_row: view.first_row,
            window: view.window,
            is_overview: view.is_overview,
            ..old
        };
        replay.scene_is_due |= moved != *view || view.board != Board::Schedule;
    }

    fn outdate_scene(&mut self) {
        if let Phase::Played(replay) = &mut self.phase {
            replay.scene_is_due = true;
        }
    }

    fn outgoing(&self, choices: ShareChoices) -> Outgoing {
        let shown = self.replay().and_then(|replay| replay.shown.as_ref());
        let pinned = self.pinned.as_ref().map(|pinned| pinned.text.as_str());
        let mut link = match self.found_smallest() {
            Some(smallest) => smallest.link(),
            None => sharing::link(&self.wanted, shown, &self.view, pinned),
        };
        let panels = &self.view.projector;
        link.projector = (!panels.is_empty()).then(|| panels.join(","));
        match choices.site_script {
            true => Outgoing::with_site_script(&link, choices.rename),
            false => Outgoing::of(&link, choices.rename),
        }
    }

    fn found_smallest(&self) -> Option<&Smallest> {
        self.smallest.as_ref().filter(|smallest| smallest.is_over())
    }

    fn export(&self, export: Export) -> Option<Response> {
        let (name, text) = match export {
            Export::Link(choices) => {
                let is_smallest = self.found_smallest().is_some();
                let shared = sharing::shared(&self.outgoing(choices), choices, is_smallest);
                return Some(Response::Link(Box::new(shared)));
            }
            Export::Scenario(choices) => (
                "scenario.case",
                self.outgoing(choices).link().scenario.clone(),
            ),
            Export::Answer { site } => ("answer.md", linked_markdown(self.answer()?, &site)),
            Export::Jobs => ("jobs.csv", jobs_csv(&self.replay()?.session.records())),
        };
        let name = name.to_owned();
        Some(Response::File { name, text })
    }

    fn stop(&mut self) {
        self.phase = match std::mem::replace(&mut self.phase, Phase::Idle) {
            Phase::Playing(mut session, _) => {
                let outline = session.outline();
                self.respond(Response::Played(scene::commands(&outline)));
                Phase::Played(Box::new(Replay::new(
                    *session,
                    outline.suggested_job,
                    self.linked.take(),
                )))
            }
            other => {
                self.pinned
                    .iter_mut()
                    .for_each(|pinned| pinned.progress.finished = true);
                other
            }
        };
    }

    /// The pinned run is played only once it is to be shown.
    fn awaits_pinned(&self) -> bool {
        let unfinished = self
            .pinned
            .as_ref()
            .is_some_and(|pinned| !pinned.progress.finished);
        unfinished && self.view.board == Board::Comparison
    }

    /// Does a little of what is left to do, and tells whether more is.
    pub fn work(&mut self) -> bool {
        let awaits_pinned = self.awaits_pinned();
        let is_measuring = self.view.board == Board::Comparison
            && self.pinned.iter().any(|pinned| pinned.is_measuring);
        let shrinking = self
            .smallest
            .as_mut()
            .filter(|smallest| !smallest.is_over());
        let response = match &mut self.phase {
            Phase::Unread => {
                let session = Session::new(&self.wanted.text);
                let document = document::read(&self.wanted, session.reading());
                self.phase = Phase::Playing(Box::new(session), Progress::default());
                Some(Response::Read(Box::new(document)))
            }
            Phase::Playing(session, progress) => {
                *progress = session.work();
                if progress.finished {
                    self.stop();
                }
                None
            }
            Phase::Played(_) if awaits_pinned => {
                (self.pinned.iter_mut()).for_each(|pinned| pinned.work(&self.wanted.text));
                None
            }
            Phase::Played(replay) if replay.scene_is_due => {
                for (direction, depth) in self.steps.drain(..) {
                    if let Some(next) = replay.session.step(&self.wanted.at, direction, depth) {
                        self.wanted.at = next;
                    }
                }
                let scene = replay.show(&self.wanted, &self.view, self.pinned.as_mut());
                scene.settle(&mut self.wanted.subject);
                Some(Response::Scene(Box::new(scene)))
            }
            Phase::Played(replay) if replay.rows_are_due || replay.timeline_is_due => {
                replay.show_part(&self.view)
            }
            Phase::Played(replay) if self.sought.is_some() => self.sought.take().map(|typed| {
                let matches = replay.session.search(&self.wanted.at, &typed);
                Response::Found(typed, matches)
            }),
            Phase::Played(_) if shrinking.is_some() => shrinking.and_then(|smallest| {
                smallest.work();
                smallest
                    .is_over()
                    .then(|| Response::Shrinking(smallest.news()))
            }),
            Phase::Played(replay) if replay.review_is_due => {
                replay.review_is_due = false;
                document::review(&self.wanted).map(Response::Reviewed)
            }
            Phase::Played(replay)
                if self.view.board == Board::Schedule && replay.is_surveying() =>
            {
                replay.survey_on()
            }
            Phase::Played(replay) if replay.is_searching() => {
                replay.search_on().map(Response::Fuller)
            }
            Phase::Played(replay) if is_measuring => {
                self.pinned.iter_mut().for_each(Pinned::measure_noise);
                replay.scene_is_due = self.pinned.iter().any(|pinned| !pinned.is_measuring);
                None
            }
            Phase::Idle if self.sweeping.is_playing() => self
                .sweeping
                .work()
                .map(|result| Response::SweepPlayed(Box::new(result))),
            Phase::Played(_) | Phase::Idle => return false,
        };
        response
            .into_iter()
            .for_each(|response| self.respond(response));
        true
    }

    /// Tells the page how far a long run has come.
    pub fn report(&self) {
        if let Some(smallest) = self
            .smallest
            .as_ref()
            .filter(|smallest| !smallest.is_over())
        {
            self.respond(Response::Shrinking(smallest.news()));
        }
        let progress = match (&self.phase, &self.pinned) {
            (Phase::Playing(_, progress), _) => progress,
            (Phase::Played(_), Some(pinned)) if self.awaits_pinned() => &pinned.progress,
            _ => return,
        };
        self.respond(Response::Progress(progress.clone()));
    }
}
