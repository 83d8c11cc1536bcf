//! What the scenario's text was understood to mean.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub diagnostics: Vec<Diagnostic>,
    /// Every setting and option, in the order of the text.
    pub settings: Vec<Setting>,
    /// The Slurm release that is played.
    pub release: String,
    /// Set if that release is unmeasured or unknown.
    pub release_caveat: Option<String>,
    pub assumptions: Vec<super::Assumption>,
    /// Names for forms to offer.
    pub partitions: Vec<String>,
    pub users: Vec<String>,
}

/// A stretch of one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub line: u32,
    /// UTF-16 columns from 0, as editors count them. `to` is exclusive.
    pub from: u32,
    pub to: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub place: Place,
    pub message: String,
    pub hints: Vec<String>,
    /// Set where a word looks like a slip for a known one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<Correction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    pub place: Place,
    pub typed: String,
    pub meant: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub name: String,
    pub place: Place,
    pub treatment: Treatment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Treatment {
    Used,
    /// Modelled, but never checked against real Slurm.
    Unverified,
    Irrelevant,
    NotModelled,
}
