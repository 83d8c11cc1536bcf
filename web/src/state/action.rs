//! What can happen to the state, and what the state can ask of the world.

use slurmscope::app::{
    Address, Colouring, Depth, Direction, Entry, Filter, List, Place, Reshape, Subject, Term,
};
use slurmscope_engine::protocol::{
    Board, Bookmark, Destination, Edit, File, Message, Request, ShareChoices,
};

use super::{Dialog, Loading, News, Notice, Offer, Order, SweepAction, SweepOrder, Tool};
use crate::library::Collection;

#[derive(Clone, Debug)]
pub enum Action {
    /// The new text of the file in the editor.
    Type(String),
    Edit(Edit),
    /// Opens an example or a lesson as a scenario of its own.
    Open(Bookmark),
    /// The answer's fix at this position.
    ApplyFix(usize),
    Undo,
    Redo,
    Accept(Offer),

    /// The new text of the import dialog's box.
    Paste(String),
    ImportPasted,
    Import(Vec<File>),
    /// Where the first undecided import goes, if anywhere.
    Decide(Option<Destination>),

    Order(Order),
    /// A card's id, and the name that is being typed for it.
    Rename(Option<(String, String)>),
    Shelf(News),
    /// Another tab has stored a theme or progress.
    StorageChanged,
    /// The browser has gone back to the address without a link.
    LinkLeft,
    /// The page is about to be left.
    Leaving(web_sys::Event),

    Pin,
    Unpin,
    ReturnToPinned,
    /// Leaves the comparison for a step of the run on screen.
    Inspect(Address, Subject),

    Sweep(SweepAction),

    ChooseSharing(ShareChoices),
    /// Whether what is shared is the smallest case of the answer on screen.
    Shrink(bool),

    Predict(String),
    /// Shows the next hint, and after the last the solution.
    Hint,
    ForgetLearning,
    /// Makes a lesson of the scenario on screen, or opens the text of the lesson on screen.
    WriteLesson,
    TryLesson,
    Fetched(Result<Vec<Collection>, String>),

    Go(Address),
    Step(Direction),
    SetDepth(Depth),
    TogglePlay,
    ToggleLive,
    /// The moment for whatever moves by itself to move.
    Beat,
    StopRun,
    PlayAgain,

    Choose(Subject),
    ShowBoard(Board),
    ChooseOnTimeline(Subject),
    /// The timeline's new edges, where the present ones are 0 and 1.
    MoveWindow((f64, f64)),
    /// Whether the timeline fits all jobs, or returns to the chosen one.
    ShowOverview(bool),
    /// The queue from this row on.
    ShowRows(u32),
    SortQueue(slurmscope::app::Order),
    ColourMap(Colouring),
    GroupBySwitch(bool),
    ShowMore(List),
    /// In place of the present one.
    ShowFilter(Filter),
    AddTerm(Term),
    TypeSearch(String),
    MoveInMatches(Direction),
    /// The one that was clicked, or else the active one.
    TakeMatch(Option<usize>),
    Resize(u32),
    /// The panels to show in large type. None for the usual view.
    Project(Vec<String>),
    /// Changes the chosen job's time limit or width.
    Reshape(Reshape),

    FoldEditor(bool),
    UseTool(Tool),
    /// The release to report an upgrade to, or empty.
    LintFor(String),
    ShowFile(String),
    Reveal(Place),
    ShowForm(Option<Entry>),
    SetField(&'static str, String),
    SaveForm,
    TypeCommand(String),
    SetUser(String),
    Recall(Direction),
    EnterCommand,

    ShowDialog(Option<Dialog>),
    /// The browser tells of it a little later, when another may have been opened.
    DialogClosed(Dialog),
    Notify(Option<Notice>),
    Dropping(bool),
    NextTheme,
    /// Needs no change to the state.
    Perform(Effect),

    Engine(Box<Message>),
    /// `None` once it is there.
    EngineLoading(Option<Loading>),
    EngineFailed(String),
    /// The worker is too busy with an older text to hear what is asked.
    EngineStuck,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Send(Request),
    /// Replaces the worker.
    Restart,
    /// Stores the scenario on the shelf.
    Keep,
    Shelf(Order),
    SaveTheme,
    SaveLearning,
    FetchLibrary,
    /// The link in the address bar is no longer what the page shows.
    ForgetLink,
    Sweep(SweepOrder),
    FocusSearch,
    /// Offers the way to the answer, if that is out of sight.
    PointToAnswer,
    ScrollToAnswer,
    ScrollToTools,
    /// For a board that was opened from far down another.
    ScrollToBoards,
    Copy(String),
    Download {
        name: String,
        text: String,
    },
    /// A file's name, and a figure as it is on the page.
    SavePicture(&'static str, String),
    /// Adds a random workload, from a seed that the browser draws.
    DrawWorkload,
    /// Opens the first puzzle of a set that the browser draws.
    DrawPuzzles,
}
