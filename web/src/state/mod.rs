//! The app's one state, the actions that change it, and the reducer that applies them.

mod action;
mod history;
mod learn;
mod lint;
mod queue;
mod reduce;
mod respond;
mod scenario;
mod search;
mod share;
mod shelf;
mod sweep;
#[cfg(test)]
mod tests;
mod tools;

use std::collections::VecDeque;
use std::rc::Rc;

pub use action::{Action, Effect};
pub use learn::Learned;
pub use scenario::{Excerpt, Scenario};
use serde::Deserialize;
pub use shelf::{Card, News, Order, Sources};
use slurmscope::app::{Address, Depth, Entry, EntryKind, Place, Progress, Subject};
use slurmscope_engine::overview::DrawnOverview;
use slurmscope_engine::protocol::{
    Bookmark, Commands, Document, File, Imported, Origin, Review, Scene, ShareChoices, Shared,
    Shrinking, View,
};
pub use sweep::{SweepAction, SweepOrder, SweepState};
pub use tools::{FormOutcome, Prompt};

use crate::library::Collection;

#[derive(Default)]
pub struct State {
    /// The app is a part of someone else's page.
    pub is_demo: bool,
    pub scenario: Scenario,
    pub origin: Origin,
    pub history: history::History,
    pub sources: Sources,
    /// How many of the sources the text holds. The others were undone.
    pub imports: usize,
    /// It comes from an imported cluster, if only by way of a smallest case or a lesson.
    has_real_names: bool,
    pub shelf: shelf::Shelf,
    tasks: VecDeque<queue::Task>,
    /// The user has asked the engine to stop, and for nothing since.
    is_stopping: bool,
    /// What is shown is of a run that the user stopped.
    pub is_cut_short: bool,
    /// The step asked for. [`Address::END`] follows the scenario as it grows.
    pub at: Address,
    /// `None` leaves the choice to the engine.
    pub subject: Option<Subject>,
    pub view: View,
    /// The run to compare with.
    pub pinned: Option<Bookmark>,
    pub sweep: SweepState,
    pub learning: Vec<Learned>,
    /// `None` until it is fetched.
    pub library: Option<Result<Vec<Collection>, String>>,

    pub document: Rc<Document>,
    pub commands: Commands,
    pub scene: Option<Box<Scene>>,
    /// `None` until it is made.
    pub overview: Option<DrawnOverview>,
    pub review: Option<Review>,
    /// `None` until it is made.
    pub link: Option<Box<Shared>>,
    pub share_choices: ShareChoices,
    /// Set while it is the smallest case that is to be shared.
    pub shrinking: Option<Shrinking>,
    /// Set during a long run.
    pub progress: Option<Progress>,
    /// Set until the engine has arrived.
    pub loading: Option<Loading>,
    /// Why the engine stopped, until it plays a text again.
    pub failure: Option<String>,
    /// The next request about the text needs a new one.
    has_lost_worker: bool,

    pub depth: Depth,
    pub motion: Motion,
    pub search: search::Search,
    /// The editor and the other tools are out of the way.
    pub is_folded: bool,
    pub tool: Tool,
    /// The editor's tab.
    pub file: String,
    /// A place for the editor to show. Each request is a new `Rc`.
    pub reveal: Option<Rc<Place>>,
    pub form: Option<Entry>,
    pub form_outcome: Option<FormOutcome>,
    pub prompt: Prompt,
    pub lint: lint::Lint,
    /// What is in the import dialog's box.
    pub pasted: String,
    /// Imports that wait for the user to say where they go.
    pub undecided: Vec<Vec<File>>,
    pub dialog: Option<Dialog>,
    pub notice: Option<Notice>,
    pub dropping: bool,
    pub theme: Theme,
}

impl State {
    /// `tab` is a name that no other tab has.
    pub fn new(is_demo: bool, tab: String) -> Self {
        let mut state = Self {
            is_demo,
            ..Self::default()
        };
        state.shelf.tab = tab;
        state
    }

    pub fn has_nodes(&self) -> bool {
        // Nodes that a `paste` section describes have no line of their own.
        self.document.entries_total[EntryKind::Nodes as usize] > 0
            || (self.schedule()).is_some_and(|schedule| schedule.summary.all_nodes > 0)
    }

    /// Answers come from what was pasted, since there is no cluster to play it on.
    pub fn is_paste_alone(&self) -> bool {
        self.scenario.section("paste").is_some() && !self.has_nodes() && self.commands.total == 0
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            text: self.scenario.text().to_owned(),
            at: self.at.clone(),
            subject: self.subject.clone(),
            origin: self.origin.clone(),
        }
    }
}

/// The engine's download.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Loading {
    pub percent: u8,
    /// Something was asked that the recording of the opening example doesn't answer.
    pub is_awaited: bool,
}

/// What moves by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Motion {
    #[default]
    Still,
    /// Steps follow each other.
    Playing,
    /// The clock runs on past the last command.
    Live,
}

/// The ways to describe a scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Text,
    Forms,
    Terminal,
    Settings,
    Lint,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Lessons,
    /// With the words to look for.
    Gallery(String),
    Import,
    Shelf,
    Share,
    /// The same, beginning with the search for the smallest case.
    Smallest,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// It goes away by itself.
    Done(&'static str),
    /// It goes away by itself, though later.
    Offer(String, Offer),
    /// It stays until the work is done.
    Working(&'static str),
    Imported(Imported),
    Problem(String),
}

impl Notice {
    fn offers_undo(&self) -> bool {
        matches!(self, Self::Offer(_, Offer::Undo) | Self::Imported(_))
    }
}

/// The way to take back what a notice tells of, or to go on from it.
#[derive(Clone, Debug, PartialEq)]
pub enum Offer {
    Undo,
    /// To the scenario that was on screen before.
    GoBack,
    /// The last import leaves this scenario for one of its own.
    Separate,
    /// The deleted scenario with this id.
    Restore(String),
    /// The progress that was forgotten.
    Relearn(Vec<Learned>),
    SeeAnswer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Theme {
    #[default]
    Automatic,
    Light,
    Dark,
}

impl Theme {
    pub const ALL: [Self; 3] = [Self::Automatic, Self::Light, Self::Dark];

    pub fn name(self) -> &'static str {
        match self {
            Self::Automatic => "automatic",
            Self::Light => "light",
            Self::Dark => "dark",
        }
    }

    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }
}
