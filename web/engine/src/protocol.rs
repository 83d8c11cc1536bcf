//! The messages between the page and the worker. Each is small, however large the scenario.

use serde::{Deserialize, Serialize};
use slurmscope::api::{Comparison, LintReport, Reproduction};
use slurmscope::app::sweep::{RunResult, SweepResults, SweptSetting};
use slurmscope::app::{
    Address, Answer, Aside, Assumption, Chart, Colouring, CommandEntry, Correction, Depth,
    Diagnostic, Direction, Entry, Extent, Filter, Help, JobName, JobShape, Lengths, Lesson,
    MapSummary, Matches, Omission, Order, Policy, Progress, PuzzleId, Queue, Reshape, Seconds,
    Section, ShrinkProgress, Subject, Treatment, Turn, Verdict,
};

use crate::overview::DrawnOverview;

/// A page works only with a worker of its own version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// The text as typed. It cancels the run of any older text.
    Load {
        revision: u32,
        bookmark: Bookmark,
        /// If not, the worker only keeps the text for later edits.
        play: bool,
    },
    Edit(Edit),
    Go(Address),
    Step(Direction, Depth),
    Choose(Subject),
    Look(View),
    /// The scenario to compare with.
    Pin(Option<String>),
    /// Makes this worker one of a sweep's. Each is a setting with its values, as typed.
    PlanSweep(Vec<String>),
    /// Plays the sweep's run with this number.
    PlaySweep(usize),
    /// Stops playing, and shows what has been played.
    Stop,
    Export(Export),
    /// Looks for the smallest case of the answer on screen, which is then what links hold, or forgets it.
    Shrink(bool),
    /// Makes do with the best so far.
    StopShrinking,
    /// Help for the editor at a line and a UTF-16 column.
    Assist {
        id: u32,
        kind: Assistance,
        line: u32,
        column: u32,
    },
    /// Completions for a command that is being typed at the prompt.
    Suggest(String),
    /// Lints the text for its own release, or for an upgrade to this one.
    Lint(Option<String>),
    /// What is in the search box. It is answered once the scenario is played.
    Search(String),
}

/// A change to the text that is not typing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    Put(Bookmark, Cause),
    OpenLink(String),
    Import(Import),
    /// Carries out one of the answer's fixes, if the one at `position` still has these `lines`.
    Fix {
        position: usize,
        lines: Vec<String>,
    },
    /// Adds lines after the last command.
    Append(String),
    /// A line from the terminal, which is added unless it is mistyped or asks for help.
    Enter {
        user: String,
        typed: String,
    },
    Correct(Correction),
    /// Lets one more minute run.
    Tick,
    /// Writes a form's fields into its line, or into a new line.
    Save(Entry),
    Remove(u32),
    Release(String),
    /// Adds random jobs from this seed, and a `run`.
    Workload(u32),
    /// The text with each of these settings at its first value.
    Set(String, Vec<SweptSetting>),
    /// Changes a job's time limit or width.
    Reshape(JobName, Reshape),
    OpenPuzzle(PuzzleId),
    OpenSmallest {
        rename: bool,
        as_lesson: bool,
    },
}

/// A name and a text. A paste has no name.
pub type File = (String, String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub files: Vec<File>,
    /// The files of each import that the scenario already holds.
    pub sources: Vec<Vec<File>>,
    /// `None` leaves it to the engine, which may ask.
    pub destination: Option<Destination>,
}

/// The scenario that an import goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Destination {
    Current,
    New,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    /// It is a scenario of its own.
    pub is_new: bool,
    /// To be kept with the scenario, for the next import.
    pub files: Vec<File>,
    pub added: Vec<String>,
    pub passed_over: Vec<String>,
    /// On how many lines it disagrees with the user's edits.
    pub disputed: u32,
    /// The scenario has recorded starts, and how well they are reproduced comes first.
    pub is_history: bool,
}

/// Why an edit was not made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unedited {
    Refused(String),
    /// The scenario holds these files already.
    Known,
    /// The files could as well be of another cluster.
    Ambiguous,
    /// The terminal has answered the line by itself.
    Aside(Aside),
}

impl From<String> for Unedited {
    fn from(reason: String) -> Self {
        Self::Refused(reason)
    }
}

impl From<&str> for Unedited {
    fn from(reason: &str) -> Self {
        Self::Refused(reason.to_owned())
    }
}

/// A scenario, and what to show of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub text: String,
    pub at: Address,
    /// `None` leaves the choice to the engine.
    pub subject: Option<Subject>,
    pub origin: Origin,
}

impl Bookmark {
    /// At its end, with the choice of a job left to the engine.
    pub fn new(text: String, origin: Origin) -> Self {
        Self {
            text,
            at: Address::END,
            subject: None,
            origin,
        }
    }
}

/// Whose a text is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    #[default]
    Own,
    /// From the gallery, and unchanged.
    Example,
    /// An attempt at the lesson that has this text.
    Lesson(String),
}

impl Origin {
    /// After the user has changed the text.
    pub fn edited(self) -> Self {
        match self {
            Self::Example => Self::Own,
            other => other,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// The timeline's first and last moment. `None` leaves them to the engine.
    pub window: Option<(Seconds, Seconds)>,
    /// The timeline doesn't keep to the chosen job or node.
    pub is_overview: bool,
    /// Of the drawings, in pixels.
    pub width: u32,
    pub board: Board,
    pub lengths: Lengths,
    pub filter: Filter,
    pub order: Order,
    pub first_row: u32,
    pub colouring: Option<Colouring>,
    pub by_switch: Option<bool>,
    /// The panels of the view for a projector. None in the usual view.
    pub projector: Vec<String>,
}

/// A set of figures that are shown together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Board {
    #[default]
    Schedule,
    Policy,
    Workload,
    Comparison,
    Sweep,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Export {
    Link(ShareChoices),
    /// What the link holds, as a file.
    Scenario(ShareChoices),
    /// With links into the book of the app at this address.
    Answer {
        site: String,
    },
    Jobs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShareChoices {
    pub rename: bool,
    /// The site's `job_submit.lua` goes along.
    pub site_script: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Assistance {
    Complete,
    Hover,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// Of the last `Load` that the worker had read.
    pub revision: u32,
    pub response: Response,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Response {
    /// This or `Unedited` answers each edit.
    Rewritten(Bookmark, Cause),
    Unedited(Unedited),
    /// Follows each `Load`, before anything in it is played.
    Split(Vec<Section>),
    Read(Box<Document>),
    Progress(Progress),
    Played(Commands),
    Scene(Box<Scene>),
    /// The scene's queue, scrolled or sorted.
    Rows(Queue),
    /// The scene's timeline, moved.
    Timeline(DrawnTimeline),
    Found(String, Matches),
    /// Of the whole queue at the scene's step. `None` withdraws that of another step.
    Overview(Option<DrawnOverview>),
    /// The scene's answer, with the fixes that have been found since.
    Fuller(Reply),
    /// Follows the first scene of each text that is a lesson or an attempt at one.
    Reviewed(Review),
    /// With no results yet, or why there will be none.
    SweepPlanned(Result<SweepResults, String>),
    SweepPlayed(Box<RunResult>),
    Shrinking(Shrinking),
    Link(Box<Shared>),
    File {
        name: String,
        text: String,
    },
    Assisted {
        id: u32,
        help: Option<Help>,
    },
    Suggested(Vec<String>),
    Linted(Result<LintReport, String>),
    /// Why a request was not carried out.
    Refused(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shrinking {
    /// It has no figures until the whole scenario has been played.
    UnderWay(Option<ShrinkProgress>),
    Over(ShrinkProgress),
    Impossible(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Review {
    Attempt(Verdict),
    /// What the lesson's author should mend.
    Faults(Vec<String>),
}

/// The kind of edit behind a new text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// From the gallery, a lesson or a file.
    Opened,
    /// With the link's view and its pinned run.
    Linked(Box<View>, Option<String>),
    Shrunk,
    /// With what the job now asks for, as a sentence.
    Reshaped(String),
    Imported(Imported),
    Changed,
    Fixed,
    /// At an earlier step, so the new text lacks the commands after that.
    FixedEarlier,
    Ticked,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shared {
    /// Or why there is none.
    pub fragment: Result<String, String>,
    pub too_long_for_chat: bool,
    pub choices: ShareChoices,
    pub is_smallest: bool,
    pub scenario: Preview,
    pub pinned: Option<Preview>,
    pub left_out: Vec<Omission>,
}

/// A text that is about to leave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub text: String,
    /// Beyond those in `text`.
    pub more_lines: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// The gravest first.
    pub diagnostics: Vec<Diagnostic>,
    pub diagnostics_total: u32,
    /// Each setting or option once.
    pub settings: Vec<SettingUse>,
    pub entries: Vec<Entry>,
    /// Of each kind, listed or not.
    pub entries_total: [u32; 3],
    pub assumptions: Vec<Assumption>,
    pub release: String,
    pub release_caveat: Option<String>,
    pub users: Vec<String>,
    pub partitions: Vec<String>,
    /// The lesson that the text is an attempt at.
    pub lesson: Option<Lesson>,
    /// The text itself is a lesson, which is being written.
    pub is_lesson: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettingUse {
    pub name: String,
    pub treatment: Treatment,
    pub first_line: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commands {
    /// From first to last, thinned out if they are many.
    pub track: Vec<CommandEntry>,
    /// The last ones, for the terminal.
    pub log: Vec<CommandEntry>,
    pub total: u32,
}

/// Everything on screen at one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub address: Address,
    pub is_first: bool,
    pub is_last: bool,
    pub title: String,
    pub sentence: String,
    pub output: Option<String>,
    pub now: Seconds,
    pub clock: String,
    pub turn: Option<Turn>,
    pub subject: Option<Subject>,
    /// Or why there is none.
    pub reply: Result<Reply, String>,
    /// The subject is a job that waits or was refused.
    pub can_shrink: bool,
    pub figures: Figures,
}

impl Scene {
    /// A job that was chosen by its line goes by its id from now on, as lines move.
    pub fn settle(&self, chosen: &mut Option<Subject>) {
        if self.is_last && matches!(chosen, Some(Subject::Job(job)) if job.starts_with("line:")) {
            chosen.clone_from(&self.subject);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Figures {
    Schedule(Box<Schedule>),
    Policy(Policy),
    Workload(Vec<Chart>, Option<Box<Reproduction>>),
    /// The page has its figures from other workers.
    Sweep,
    /// `None` until a run is pinned.
    Comparison(Option<Box<Compared>>),
}

/// Each pair holds the pinned run's side, then that of the run on screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    /// Of very many jobs that moved, it has the first.
    pub comparison: Comparison,
    pub moved_total: u32,
    /// As `slurmscope diff` prints it.
    pub printed: String,
    /// The noise is yet to come, and until then no difference counts as a gain.
    pub is_measuring: bool,
    /// When the runs part.
    pub clock: String,
    pub timelines: [String; 2],
    /// The first few lines that the other text lacks.
    pub own_lines: [Vec<String>; 2],
    pub own_lines_total: [u32; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// It comes in a message of its own.
    pub has_overview: bool,
    pub queue: Queue,
    pub map: String,
    pub summary: MapSummary,
    pub timeline: DrawnTimeline,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawnTimeline {
    pub svg: String,
    pub window: (Seconds, Seconds),
    pub extent: Extent,
    pub shape: Option<JobShape>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// Its fixes come without their scenarios, which stay in the worker.
    pub answer: Answer,
    /// The answer as plain text.
    pub ticket: String,
}

impl From<Answer> for Reply {
    fn from(mut answer: Answer) -> Self {
        let ticket = answer.to_string();
        for remedy in &mut answer.remedies {
            remedy.scenario = String::new();
        }
        Self { answer, ticket }
    }
}
