//! Priority, fair share, limits and preemption.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{JobName, Part, Seconds};

/// Each list is empty where the scenario has no such policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// The job in focus and its nearest rivals, the highest first.
    pub priorities: Vec<Priority>,
    pub priorities_total: u32,
    /// The account tree, depth first.
    pub accounts: Vec<AccountRow>,
    pub accounts_total: u32,
    /// The limits and licences that bind the job in focus.
    pub gauges: Vec<Gauge>,
    /// The latest first.
    pub preemptions: Vec<Preemption>,
    pub preemptions_total: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Priority {
    pub job: JobName,
    pub user: String,
    pub partition: String,
    /// A higher tier comes first, whatever the priority.
    pub tier: u32,
    pub total: u32,
    /// Weighted, with the same names in the same order for every job.
    pub factors: Vec<Factor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Factor {
    pub name: String,
    /// Its place among all the factors that there are, by which it keeps its colour.
    pub series: u32,
    /// Negative for a job that is nice.
    pub points: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccountRow {
    pub name: String,
    pub is_user: bool,
    /// 0 is the root.
    pub depth: u32,
    /// `None` is `parent`.
    pub shares: Option<u32>,
    /// From 0 to 1, as `sshare` gives them.
    pub normalised_shares: f64,
    pub effective_usage: f64,
    pub fair_share: Option<f64>,
    /// The job in focus is charged here.
    pub in_focus: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge {
    /// Such as "GrpTRES cpu of account physics".
    pub name: String,
    /// Such as "6 of 8 CPUs are in use, and this job would add 4."
    pub sentence: String,
    /// The job waits while this is so.
    pub holds_job: bool,
    pub limit: u64,
    pub used: u64,
    /// The jobs behind `used`.
    pub parts: Vec<Part>,
    /// What the job in focus would add, or asks for by itself.
    pub asked: u64,
    /// When enough is free, if it is not now and the time limits tell.
    pub frees_at: Option<Seconds>,
    pub line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preemption {
    pub time: Seconds,
    pub victim: JobName,
    pub by: JobName,
    /// What happened to the victim, and why it was chosen.
    pub sentence: String,
}
