//! The reducer's part for the shelf: the scenarios that the browser keeps. `web/js/shelf.js` stores them.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use slurmscope::app::{Address, Filter, Subject};
use slurmscope_engine::protocol::{Board, Bookmark, File, Origin, Request, View};

use super::history::History;
use super::queue::Task;
use super::{Dialog, Effect, Motion, Notice, Offer, State};
use crate::library::first_example;

/// A longer text joins the shelf when it is opened, as a tab can't remember it by itself.
const LONGEST_UNSHELVED: usize = 512 << 10;
const LONGEST_TITLE: usize = 100;

/// The files of each import, from first to last.
pub type Sources = Rc<Vec<Vec<File>>>;

#[derive(Default)]
pub struct Shelf {
    /// The latest first.
    pub cards: Vec<Card>,
    /// Of the scenario on screen, once it is on the shelf.
    pub id: Option<String>,
    /// The browser refuses to store some changes.
    pub is_refused: bool,
    /// The card whose name is being changed, and that name so far.
    pub renaming: Option<(String, String)>,
    /// Drawn at random, so that no two tabs write under one name.
    pub tab: String,
    openings: u32,
    /// The stored version that the scenario on screen began as.
    base: Version,
    /// The last version that this tab has made of it, and how many of those are stored.
    version: Version,
    stored: u32,
    /// Of a scenario that is about to join the shelf, if its title won't do.
    pub(super) name: Option<String>,
    /// What was on screen before.
    previous: Option<Previous>,
    /// The scenario on screen is a link's, and unchanged.
    is_linked: bool,
}

enum Previous {
    Shelved(String),
    Unshelved(Bookmark),
}

/// What the list says of a scenario.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Card {
    pub id: String,
    pub name: String,
    /// When it was last changed and how large it is, in words.
    pub details: String,
    pub is_deleted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// One tab, for as long as it shows the scenario and no other tab changes it.
    writer: String,
    count: u32,
}

/// A step and what is chosen there, as they are stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spot {
    step: String,
    job: Option<String>,
    node: Option<String>,
}

impl Spot {
    pub fn new(at: &Address, subject: Option<&Subject>) -> Self {
        let (job, node) = match subject.cloned() {
            Some(Subject::Job(job)) => (Some(job), None),
            Some(Subject::Node(node)) => (None, Some(node)),
            Some(Subject::Paste) | None => (None, None),
        };
        let step = at.to_string();
        Self { step, job, node }
    }

    pub fn bookmark(self, text: String, origin: Origin) -> Bookmark {
        Bookmark {
            at: self.step.parse().unwrap_or(Address::END),
            subject: self.job.map(Subject::Job).or(self.node.map(Subject::Node)),
            ..Bookmark::new(text, origin)
        }
    }
}

/// A scenario as it is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kept {
    /// `None` if it is not on the shelf.
    id: Option<String>,
    version: Version,
    base: Version,
    title: String,
    name: Option<String>,
    text: String,
    origin: Origin,
    spot: Spot,
    board: Board,
    filter: Filter,
    is_folded: bool,
    /// The sweep's form.
    swept: Vec<[String; 2]>,
    /// Only a tab remembers it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    projector: Vec<String>,
    pinned: Option<String>,
    history: History,
    imports: usize,
    has_real_names: bool,
    /// These may be very large and seldom change, so they are written by themselves.
    #[serde(skip_serializing)]
    sources: Sources,
}

/// What the page asks of the shelf.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", content = "what")]
pub enum Order {
    /// Notes what this tab shows, for a reload.
    Remember(Box<Kept>),
    Open(String),
    Rename(String, String),
    Copy(String),
    Download(String),
    Delete(String),
    Restore(String),
    Erase(String),
}

/// What the shelf tells the page.
#[derive(Clone, Debug, Deserialize)]
pub enum News {
    /// What the tab showed before a reload, or else the scenario that was last changed.
    Resumed(Option<Box<Kept>>),
    Opened(Box<Kept>),
    /// Another tab has changed it.
    Changed(Box<Kept>),
    /// Under another id than was asked for, if another tab has changed the scenario meanwhile.
    Stored {
        id: String,
        version: Version,
    },
    Listed {
        cards: Vec<Card>,
        is_refused: bool,
    },
    Failed(String),
}

impl Shelf {
    /// Of the scenario on screen.
    pub fn card(&self) -> Option<&Card> {
        let mut cards = self.cards.iter();
        cards.find(|card| Some(&card.id) == self.id.as_ref())
    }

    fn start_writing(&mut self, id: Option<String>, base: Version) {
        self.openings += 1;
        let writer = format!("{}-{}", self.tab, self.openings);
        (self.id, self.base, self.name, self.is_linked) = (id, base, None, false);
        (self.version, self.stored) = (Version { writer, count: 0 }, 0);
    }
}

impl State {
    pub(super) fn spot(&self) -> Spot {
        Spot::new(&self.at, self.subject.as_ref())
    }

    /// The text's own, or else that of its cluster or of the first file that it came from.
    pub fn title(&self) -> String {
        let text = self.scenario.text();
        let cluster = || {
            let mut lines = text.lines().take(1000);
            let name = lines.find_map(|line| line.strip_prefix("ClusterName="))?;
            name.split_whitespace().next()
        };
        let files = || {
            let (name, _) = self.sources.first()?.first()?;
            Some(if name.is_empty() { "A paste" } else { name })
        };
        let story = self.scenario.story().map(|(title, _)| title.trim());
        let title = story.filter(|title| !title.starts_with('#'));
        let title = title.or_else(cluster).or_else(files).unwrap_or("Untitled");
        title[..title.floor_char_boundary(LONGEST_TITLE)].to_owned()
    }

    pub fn name(&self) -> String {
        let card = self.shelf.card();
        card.map_or_else(|| self.title(), |card| card.name.clone())
    }

    /// Without its text and what goes with that.
    fn outline(&self) -> Kept {
        Kept {
            id: self.shelf.id.clone(),
            version: self.shelf.version.clone(),
            origin: self.origin.clone(),
            spot: self.spot(),
            board: self.view.board,
            filter: self.view.filter.clone(),
            is_folded: self.is_folded,
            swept: self.sweep.fields.clone(),
            has_real_names: self.has_real_names,
            ..Kept::default()
        }
    }

    /// All but its sources.
    pub fn kept(&self) -> Kept {
        Kept {
            base: self.shelf.base.clone(),
            title: self.title(),
            name: self.shelf.name.clone(),
            text: self.scenario.text().to_owned(),
            pinned: self.pinned.as_ref().map(|pinned| pinned.text.clone()),
            history: self.history.recent(),
            imports: self.imports,
            ..self.outline()
        }
    }

    /// The scenario has changed, and is on the shelf from now on.
    pub(super) fn keep(&mut self) -> Vec<Effect> {
        self.origin = std::mem::take(&mut self.origin).edited();
        let shelf = &mut self.shelf;
        shelf.id.get_or_insert_with(|| shelf.version.writer.clone());
        shelf.version.count += 1;
        shelf.is_linked = false;
        vec![Effect::ForgetLink, Effect::Keep, self.remember()]
    }

    /// Looking changes nothing but what this tab remembers.
    pub(super) fn remember(&self) -> Effect {
        let mut kept = self.outline();
        kept.projector.clone_from(&self.view.projector);
        if kept.id.is_none() {
            kept.text = self.scenario.text().to_owned();
            kept.pinned = self.pinned.as_ref().map(|pinned| pinned.text.clone());
        }
        Effect::Shelf(Order::Remember(Box::new(kept)))
    }

    /// Shows a scenario that is not on the shelf, and leaves the one on screen as it is.
    pub(super) fn begin(&mut self, bookmark: Bookmark) -> Vec<Effect> {
        let mut effects = Vec::new();
        if !self.scenario.text().is_empty() {
            (self.form, self.tool) = Default::default();
            let shelved = self.shelf.id.clone().map(Previous::Shelved);
            self.shelf.previous = shelved.or_else(|| Some(Previous::Unshelved(self.bookmark())));
        }
        self.has_real_names &= bookmark.text == self.scenario.text();
        self.shelf.start_writing(None, Version::default());
        (self.history, self.sources, self.imports) = Default::default();
        (self.scene, self.commands) = Default::default();
        (self.dialog, self.notice, self.review) = (None, None, None);
        (self.file, self.motion) = (String::new(), Motion::Still);
        self.prompt.start_afresh();
        self.search = Default::default();
        effects.extend(self.sweep.forget());
        let (width, board, projector) = (
            self.view.width,
            self.view.board,
            self.view.projector.clone(),
        );
        effects.extend(self.look(|view| {
            *view = View {
                width,
                board,
                projector,
                ..View::default()
            }
        }));
        if self.pinned.take().is_some() {
            effects.push(Effect::Send(Request::Pin(None)));
        }
        if self.is_comparing() || matches!(bookmark.origin, Origin::Lesson(_)) {
            effects.extend(self.look(|view| view.board = Board::Schedule));
        }
        self.put(bookmark);
        // Whoever brings a cluster's output has come for the answer.
        let is_output = ["paste", "state"]
            .iter()
            .any(|tab| self.scenario.section(tab).is_some());
        self.is_folded = is_output && self.origin == Origin::Own && !self.is_demo;
        effects
    }

    /// The browser's history keeps the links of a row, so the way back is to what came before the first.
    pub(super) fn begin_linked(&mut self, bookmark: Bookmark) -> Vec<Effect> {
        let before_links = self.shelf.previous.take_if(|_| self.shelf.is_linked);
        let effects = self.begin(bookmark);
        self.shelf.previous = before_links.or(self.shelf.previous.take());
        self.shelf.is_linked = true;
        effects
    }

    /// Follows [`Self::begin`] for a scenario that was only opened.
    pub(super) fn settle_in(&mut self) -> Vec<Effect> {
        if let Some(Previous::Shelved(_)) = self.shelf.previous {
            let words = "Opened as a scenario of its own. Your last one is on the shelf.";
            self.notice = Some(Notice::Offer(words.to_owned(), Offer::GoBack));
        }
        if self.scenario.text().len() > LONGEST_UNSHELVED {
            self.keep()
        } else {
            vec![self.remember()]
        }
    }

    pub(super) fn go_back(&mut self) -> Vec<Effect> {
        match self.shelf.previous.take() {
            Some(Previous::Shelved(id)) => vec![Effect::Shelf(Order::Open(id))],
            Some(Previous::Unshelved(bookmark)) => self.queue(Task::Open(Box::new(Kept {
                spot: Spot::new(&bookmark.at, bookmark.subject.as_ref()),
                text: bookmark.text,
                origin: bookmark.origin,
                ..Kept::default()
            }))),
            None => Vec::new(),
        }
    }

    pub(super) fn leave_link(&mut self) -> Vec<Effect> {
        match self.shelf.is_linked {
            true => self.go_back(),
            false => Vec::new(),
        }
    }

    pub(super) fn open_kept(&mut self, mut kept: Kept) -> Vec<Effect> {
        let (text, board) = (std::mem::take(&mut kept.text), kept.board);
        let mut effects = self.begin(kept.spot.clone().bookmark(text, kept.origin.clone()));
        let filter = std::mem::take(&mut kept.filter);
        self.is_folded = kept.is_folded;
        if !kept.swept.is_empty() {
            self.sweep.fields = std::mem::take(&mut kept.swept);
        }
        effects.extend(self.take_over(kept));
        effects.extend(self.look(|view| (view.board, view.filter) = (board, filter)));
        effects
    }

    /// Takes all that goes with a stored text, and plays that text.
    fn take_over(&mut self, kept: Kept) -> Vec<Effect> {
        self.has_real_names = kept.has_real_names || kept.imports > 0;
        self.shelf.start_writing(kept.id, kept.version);
        (self.history, self.sources, self.imports) = (kept.history, kept.sources, kept.imports);
        let mut effects = self.replay();
        if kept.pinned.as_ref() != self.pinned.as_ref().map(|pinned| &pinned.text) {
            effects.push(Effect::Send(Request::Pin(kept.pinned.clone())));
            self.pinned = (kept.pinned).map(|text| Bookmark::new(text, self.origin.clone()));
        }
        effects.push(self.remember());
        effects
    }

    /// A tab with changes that are not yet stored doesn't follow: they become a scenario of their own.
    fn follow(&mut self, mut kept: Kept) -> Vec<Effect> {
        let shelf = &self.shelf;
        let is_known = kept.version == shelf.base || kept.version.writer == shelf.version.writer;
        if kept.id != shelf.id || is_known || shelf.stored < shelf.version.count {
            return Vec::new();
        }
        self.form.take_if(|form| form.line.is_some());
        self.outdate_notice();
        let text = std::mem::take(&mut kept.text);
        self.put(self.spot().bookmark(text, kept.origin.clone()));
        self.take_over(kept)
    }

    /// The page is in use before a slow database has answered, so an open dialog stays.
    fn resume(&mut self, kept: Option<Box<Kept>>) -> Vec<Effect> {
        let dialog = self.dialog.take();
        let mut effects = match kept {
            Some(mut kept) => {
                let panels = std::mem::take(&mut kept.projector);
                [
                    self.look(|view| view.projector = panels),
                    self.open_kept(*kept),
                ]
                .concat()
            }
            None => [self.begin(first_example()), self.replay()].concat(),
        };
        self.dialog = dialog;
        // Whether names are real is known only now.
        if matches!(self.dialog, Some(Dialog::Share)) {
            effects.extend(self.begin_sharing(false));
        }
        effects
    }

    pub(super) fn hear(&mut self, news: News) -> Vec<Effect> {
        match news {
            News::Resumed(kept) => return self.resume(kept),
            News::Opened(kept) => return self.queue(Task::Open(kept)),
            News::Changed(kept) => return self.follow(*kept),
            News::Stored { id, version } if version.writer == self.shelf.version.writer => {
                self.shelf.stored = version.count;
                if self.shelf.id.replace(id.clone()) != Some(id) {
                    let words = "another tab changed this scenario at the same time. Both versions are on the shelf";
                    self.notice = Some(Notice::Problem(words.to_owned()));
                    return vec![self.remember()];
                }
            }
            News::Stored { .. } => {}
            News::Listed { cards, is_refused } => {
                (self.shelf.cards, self.shelf.is_refused) = (cards, is_refused);
            }
            News::Failed(reason) => self.notice = Some(Notice::Problem(reason)),
        }
        Vec::new()
    }

    pub(super) fn order(&mut self, order: Order) -> Vec<Effect> {
        self.shelf.renaming = None;
        match &order {
            Order::Delete(id) => {
                let offer = Offer::Restore(id.clone());
                self.notice = Some(Notice::Offer("The scenario is deleted.".to_owned(), offer));
            }
            Order::Restore(_) | Order::Erase(_) => self.notice = None,
            // It has a longer history here than on the shelf.
            Order::Open(id) if self.shelf.id.as_ref() == Some(id) => {
                self.dialog = None;
                return Vec::new();
            }
            _ => {}
        }
        vec![Effect::Shelf(order)]
    }
}
