//! What `--dependency` makes a job wait for.

use alloc::vec::Vec;
use core::fmt;

use crate::model::ids::JobId;
use crate::model::time::Duration;

/// Emptied once it is satisfied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dependencies {
    pub terms: Vec<Dependency>,
    /// Joined by `?`, so that one is enough.
    pub any: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub kind: DependencyKind,
    pub job: JobId,
    pub tasks: DependencyScope,
    /// `after:7+10`.
    pub delay: Duration,
    pub progress: DependencyState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DependencyKind {
    After,
    AfterAny,
    AfterBurstBuffer,
    AfterCorr,
    AfterNotOk,
    AfterOk,
    /// Names no job.
    Singleton,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DependencyScope {
    Job,
    Task(u32),
    WholeArray,
    /// A job that the scenario lacks, so the term stays as Slurm last showed it.
    NotShown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependencyState {
    Unfulfilled,
    Fulfilled,
    Failed,
}

impl Dependency {
    /// Stands for what a job waits for, where only its reason was shown.
    pub const UNKNOWN: Self = Self {
        kind: DependencyKind::AfterAny,
        job: JobId(0),
        tasks: DependencyScope::NotShown,
        delay: Duration::ZERO,
        progress: DependencyState::Unfulfilled,
    };

    pub fn is_unknown(&self) -> bool {
        (self.job, self.tasks) == (Self::UNKNOWN.job, Self::UNKNOWN.tasks)
    }
}

impl DependencyKind {
    pub const fn name(self) -> &'static str {
        match self {
            Self::After => "after",
            Self::AfterAny => "afterany",
            Self::AfterBurstBuffer => "afterburstbuffer",
            Self::AfterCorr => "aftercorr",
            Self::AfterNotOk => "afternotok",
            Self::AfterOk => "afterok",
            Self::Singleton => "singleton",
        }
    }
}

/// As it is written in `--dependency`.
impl fmt::Display for Dependency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_unknown() {
            return f.write_str("unknown");
        }
        f.write_str(self.kind.name())?;
        match self.tasks {
            _ if self.kind == DependencyKind::Singleton => {}
            DependencyScope::Job | DependencyScope::NotShown => write!(f, ":{}", self.job)?,
            DependencyScope::Task(task) => write!(f, ":{}_{task}", self.job)?,
            DependencyScope::WholeArray => write!(f, ":{}_*", self.job)?,
        }
        match self.delay.whole_minutes() {
            0 => Ok(()),
            minutes => write!(f, "+{minutes}"),
        }
    }
}

/// As `squeue` prints it: the terms that are still open, each with its state.
impl fmt::Display for Dependencies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for term in &self.terms {
            let state = match term.progress {
                DependencyState::Fulfilled => continue,
                DependencyState::Unfulfilled => "unfulfilled",
                DependencyState::Failed => "failed",
            };
            write!(f, "{separator}{term}({state})")?;
            separator = if self.any { "?" } else { "," };
        }
        Ok(())
    }
}
