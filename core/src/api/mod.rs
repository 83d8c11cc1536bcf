//! The crate's public calls: a scenario's text goes in, and plain data comes out.

mod publishing;

use alloc::format;
use alloc::string::String;

pub use crate::app::Printed;
pub use crate::import::Assumption;
pub use crate::import::{GATHER_COMMAND, HISTORY_COMMAND, Imported, import};
pub use crate::judge::comparison::{Comparison, MovedJob, Parting};
pub use crate::judge::groups::{GroupChange, Grouping};
pub use crate::judge::metrics::{Metric, Metrics, Trend};
pub use crate::judge::recorded::{Reproduction, WaitPair};
pub use crate::judge::waits::WaitSummary;
pub use crate::share::markdown::markdown;
pub use crate::share::outgoing::rename;
pub use publishing::{Checked, Figure, check, diff, draw, history};

use crate::app;
use crate::model::release::Release;
pub use crate::share::link::{Link, LinkError};
pub use crate::view::{
    Amounts, Answer, Blocker, Certainty, Correction, Delay, Diagnostic, Finding, Place, Remedy,
    RemedyKind, Severity, Sieve, UntriedFix,
};

/// Plays a scenario, and gives the JSON Lines that a recording of real Slurm would hold.
pub fn replay(scenario: &str) -> Printed {
    app::replay(scenario, &mut drop)
}

/// The scenario with each `run` spelt out as the lines that it stands for, so that real Slurm can
/// play it.
pub fn expand(scenario: &str) -> Printed {
    app::expand(scenario, &mut drop)
}

/// Why a job waits, was refused or runs where it does, with the fixes that were tried.
///
/// `job` is `7`, `7_2`, `7+1`, `line:12` for what that line submitted, or `node:n1` to ask why a
/// node is idle. If it is empty, the question is what the text is about, which may be any paste.
/// The question is asked after `line`, or else at the end.
pub fn why(scenario: &str, job: &str, line: Option<u32>) -> Result<Answer, String> {
    app::why(scenario, job, line, &mut drop)
}

/// The scenario as played by another release of Slurm, such as `25.11.7`. Its lines keep their numbers.
pub fn with_release(scenario: &str, release: &str) -> Result<String, String> {
    let release = Release::parse(release).ok_or_else(|| {
        format!(
            "'{release}' is not a release such as {}",
            Release::REFERENCE
        )
    })?;
    let gap = if scenario.is_empty() || scenario.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    Ok(format!(
        "{scenario}{gap}-- playground --\nRelease={release}\n"
    ))
}
