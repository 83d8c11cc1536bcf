//! What Slurm or the writer of a paste says outside any record or table.

use alloc::string::String;
use alloc::vec::Vec;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Of the paste.
    pub line: u32,
    /// Without the program's name, the time and whatever stood around it.
    pub text: String,
    pub kind: MessageKind,
    /// The fewest words that are read as this message, on one line or more.
    pub printed: String,
    /// The job that it names, or that the command before it made.
    pub job: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MessageKind {
    /// `sbatch`, `srun` or `salloc` made no job. The text is what follows "Batch job submission
    /// failed: " and its like, or else the program's last error.
    Refusal {
        program: &'static str,
        /// The errors just before it: the limit's name, or a site filter's own words.
        before: Vec<String>,
    },
    /// Anything else that a program says, as in "srun: job 7 queued and waiting for resources".
    Notice { program: &'static str },
    /// A job's reason by itself, or named in a sentence.
    Reason,
    /// A line of a daemon's log, with its `error: ` or `sched: `.
    Log,
    /// Slurm's words in a sentence or by themselves, without the program's name.
    Quote(Quote),
    /// A sentence that names settings, options or a release.
    Prose {
        /// Those words, such as `21.08.4`, `Gres=gpu:2`, `--mem=4G` or `PreemptMode`.
        named: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quote {
    Error,
    DrainReason,
    NodeState,
    JobState,
}

impl Quote {
    pub fn is_state(self) -> bool {
        matches!(self, Self::NodeState | Self::JobState)
    }
}

/// An `sbatch`, `srun` or `salloc` line as it was typed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PastedSubmission {
    pub line: u32,
    pub program: &'static str,
    /// Quoted for a shell.
    pub options: String,
    /// The script or command that follows the options, with its arguments.
    pub operands: Vec<String>,
    /// As the prompt shows.
    pub user: Option<String>,
    /// The job that it made, as in "Submitted batch job 7".
    pub job: Option<u32>,
}
