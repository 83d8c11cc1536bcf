//! What is wrong with a configuration.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

/// What lint found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LintReport {
    /// The release of Slurm that the configuration is held against.
    pub release: String,
    /// The older release that the site runs, in an upgrade report.
    pub from: Option<String>,
    /// The gravest first, then in the order of the files.
    pub findings: Vec<LintFinding>,
    /// What was assumed, or could not be checked.
    pub notes: Vec<String>,
}

impl LintReport {
    /// Whether anything is of the first two grades.
    pub fn fails(&self) -> bool {
        (self.findings.iter()).any(|finding| finding.grade != Grade::NotAsMeant)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LintFinding {
    pub grade: Grade,
    /// As it was named to lint.
    pub file: String,
    /// Within that file. What is missing is reported at the first line of `slurm.conf`.
    pub line: u32,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// The upgrade brings it.
    pub upgrade: bool,
}

/// How grave a finding is, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    WontStart,
    DrainsOrRefuses,
    NotAsMeant,
}

impl Grade {
    pub const fn heading(self) -> &'static str {
        match self {
            Self::WontStart => "The controller won't start",
            Self::DrainsOrRefuses => "Nodes will be drained, or jobs refused",
            Self::NotAsMeant => "It runs, but probably not as meant",
        }
    }
}
