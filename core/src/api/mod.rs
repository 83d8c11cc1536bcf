//! The crate's public calls: a scenario's text goes in, and plain data comes out.

mod lint;
mod publishing;

use alloc::format;
use alloc::string::String;

pub use crate::app::{Printed, Shrunk};
pub use crate::import::Assumption;
pub use crate::import::{GATHER_COMMAND, HISTORY_COMMAND, Imported, import};
pub use crate::judge::comparison::{Comparison, MovedJob, Parting};
pub use crate::judge::groups::{GroupChange, Grouping};
pub use crate::judge::metrics::{Metric, Metrics, Trend};
pub use crate::judge::recorded::{Reproduction, WaitPair};
pub use crate::judge::waits::WaitSummary;
pub use crate::share::markdown::{linked_markdown, markdown};
pub use crate::share::outgoing::rename;
pub use lint::lint;
pub use publishing::{Checked, Figure, check, diff, draw, history};

use crate::app;
use crate::model::time::Instant;
pub use crate::share::link::{Link, LinkError};
use crate::syntax::source::extensible;
pub use crate::view::{Alternative, Applicant, Choice, Choices, Grant, Prospect, SnapshotAge};
pub use crate::view::{
    Amounts, Answer, Blocker, Certainty, Correction, Delay, Diagnostic, Finding, Grade,
    LintFinding, LintReport, Place, Remedy, RemedyKind, Severity, Sieve, UntriedFix,
};
pub use crate::view::{CauseGroup, CauseKind, Holdup, HoldupKind, IdleKind, IdleLot, Overview};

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
    app::why(scenario, job, line, true, &mut drop)
}

/// The smallest scenario that it finds in which a job has the same reason, cause and verdict.
///
/// `job` and `line` are as for [`why`]. The job must wait, or have been refused.
pub fn shrink(scenario: &str, job: &str, line: Option<u32>) -> Result<Shrunk, String> {
    let mut shrink = app::Shrink::new(scenario, job, line)?;
    while shrink.work() {}
    Ok(shrink.best())
}

/// The whole queue: the waiting jobs by cause, what holds up the most, and what stands idle.
///
/// The text may be any paste. The moment is that after `line`, or else the end.
pub fn queue(scenario: &str, line: Option<u32>) -> Result<Overview, String> {
    app::overview(scenario, line, &mut drop)
}

/// Whether Slurm would accept a batch script, what it would be given and charged, when it would
/// start, and which other requests would start sooner.
///
/// `snapshot` is a scenario or a paste. The error says what to choose, where the answer hangs on that.
pub fn try_script(snapshot: &str, script: &str, applicant: &Applicant) -> Result<Prospect, String> {
    app::try_script(snapshot, script, applicant, &mut drop)
}

/// The accounts and the like that an [`Applicant`] can choose from. `now` is as in that.
pub fn choices(snapshot: &str, now: Option<i64>) -> Result<Choices, String> {
    app::choices(snapshot, now)
}

/// What a clock that is `offset` seconds ahead of UTC shows at a Unix time, for [`Applicant::now`].
pub fn clock(unix: i64, offset: i32) -> i64 {
    Instant::from_unix(unix.saturating_add(offset.into()).max(0)).0
}

/// The scenario as played by another release of Slurm, such as `25.11.7`. Its lines keep their numbers,
/// but a bare paste gets a heading first.
pub fn with_release(scenario: &str, release: &str) -> Result<String, String> {
    let release = lint::named(release)?;
    let scenario = extensible(scenario);
    let gap = if scenario.is_empty() || scenario.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    Ok(format!(
        "{scenario}{gap}-- playground --\nRelease={release}\n"
    ))
}
