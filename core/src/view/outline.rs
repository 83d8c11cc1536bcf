//! The commands of a scenario, and how far they have been played.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{JobName, Seconds};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub finished: bool,
    /// An estimate from 0 to 1.
    pub share: f32,
    /// The line being played.
    pub line: u32,
    pub now: Seconds,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The commands played so far. Of very many, the first and the last few hundred.
    pub commands: Vec<CommandEntry>,
    pub total: u32,
    /// The most telling job at the end: one that waits or was refused, else one that runs.
    pub suggested_job: Option<JobName>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandEntry {
    pub line: u32,
    pub kind: CommandKind,
    /// As the user wrote it, shortened if long.
    pub text: String,
    /// The job that it submitted, or `line:N` if the submission got no id.
    pub job: Option<JobName>,
    /// What Slurm printed.
    pub output: Option<String>,
    /// Slurm refused the command, and `output` is its error.
    pub refused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CommandKind {
    Submit,
    /// `scontrol`, `scancel` or `sacctmgr`.
    Change,
    Report,
    MainPass,
    Backfill,
    Advance,
    Run,
}
