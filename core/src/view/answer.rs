//! The answer to "why?".

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{BookPlace, JobName, Seconds};

/// What a question is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    /// `7`, `7_2`, `7+1`, or `line:N` for what that line submitted.
    Job(JobName),
    Node(String),
    /// What the scenario's paste is about, where that has no name: an error, a reason or a line of a log.
    Paste,
}

/// Why a job waits, was refused or runs where it does, or why a node is idle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// Such as "Why does job 8 wait?".
    pub question: String,
    /// Slurm's own reason, error or state.
    pub reason: String,
    /// The book's page about those words.
    pub page: Option<BookPlace>,
    /// The real cause, with its numbers.
    pub summary: String,
    /// How far the summary can be relied on.
    pub certainty: Certainty,
    /// The commands whose output would settle what is not known, the most telling first.
    pub next: Vec<String>,
    /// What Slurm's words in `reason` mean, where there was too little to replay.
    pub meaning: String,
    /// What could be behind them, the likeliest first. Empty where the cause is known.
    pub causes: Vec<Finding>,
    /// Waiting will not help.
    pub never: bool,
    /// Never, or when and after which event.
    pub outlook: String,
    /// When the job starts if nothing is done.
    pub start: Option<Seconds>,
    /// How many nodes pass each condition, in turn.
    pub funnel: Vec<Sieve>,
    /// What stops the job itself, then the nodes grouped by what stops it there.
    pub blockers: Vec<Blocker>,
    /// From the nearest cause to the root.
    pub chain: Vec<Finding>,
    /// Fixes that were tried: the user's, then an administrator's, then the configuration's.
    pub remedies: Vec<Remedy>,
    /// Cures that the evidence names, and that could not be replayed.
    pub untried: Vec<UntriedFix>,
    /// Says so if the search for fixes found nothing, or ran out of budget.
    pub search_note: String,
    /// What is not modelled or not measured, and could change the answer.
    pub caveats: Vec<Finding>,
}

/// How far an answer can be relied on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    /// It follows from what was shown.
    #[default]
    Known,
    /// The evidence points to it, and something that was not shown could change it.
    Likely,
    /// The evidence doesn't tell the possible causes apart.
    Unknown,
}

impl Certainty {
    /// What goes before a summary. One that is known needs nothing.
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Known => None,
            Self::Likely => Some("Likely"),
            Self::Unknown => Some("Cause unknown"),
        }
    }
}

/// A fix that was not replayed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UntriedFix {
    pub summary: String,
    pub kind: RemedyKind,
    /// The commands to type, or the edited lines.
    pub lines: Vec<String>,
}

/// One row of the funnel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sieve {
    /// Such as "in partition gpu".
    pub condition: String,
    /// How many nodes pass this condition and all before it.
    pub nodes: u32,
}

/// Nodes that fail the same conditions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blocker {
    /// A hostlist. Empty where the cause lies with the job and not with a node.
    pub nodes: String,
    pub count: u32,
    pub findings: Vec<Finding>,
}

/// One fact, and where it comes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub sentence: String,
    pub amounts: Option<Amounts>,
    /// The jobs in the way, running or planned.
    pub jobs: Vec<JobName>,
    /// The lines behind it, the most telling first.
    pub lines: Vec<u32>,
    /// Where the book tells of it. A caveat has no such place.
    pub rule: Option<BookPlace>,
}

/// Both sides of a comparison.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Amounts {
    /// Such as "CPUs" or "MB".
    pub unit: String,
    pub asked: u64,
    pub free: u64,
    pub total: u64,
}

/// A fix that was replayed, and starts the job earlier than doing nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remedy {
    /// What to change, with its exact threshold.
    pub summary: String,
    pub kind: RemedyKind,
    /// The commands to type, or the edited lines.
    pub lines: Vec<String>,
    /// When the job then starts, and what that costs others.
    pub effect: String,
    /// The scenario up to the question, then the fix, then the passes up to the job's start.
    pub scenario: String,
    /// The job's id in that scenario.
    pub job: JobName,
    pub start: Seconds,
    /// Other jobs that start later for it.
    pub delays: Vec<Delay>,
}

/// Who can carry a fix out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RemedyKind {
    /// The job's owner, now.
    User,
    /// An administrator, now.
    Administrator,
    /// An edit to a configuration file or the release, replayed from the start.
    Configuration,
}

/// A job that a fix holds up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delay {
    pub job: JobName,
    /// `None` if it no longer starts.
    pub seconds: Option<Seconds>,
}
