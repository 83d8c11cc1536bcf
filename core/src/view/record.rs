//! The jobs of a whole run, and charts of them.

use alloc::string::String;

use serde::{Deserialize, Serialize};

use super::{JobName, Seconds};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobRecord {
    pub job: JobName,
    pub name: String,
    pub user: String,
    pub account: String,
    pub partition: String,
    pub state: String,
    pub submit: Seconds,
    /// Set once it has really started.
    pub start: Option<Seconds>,
    /// Set once it has really ended.
    pub end: Option<Seconds>,
    /// A hostlist.
    pub nodes: String,
    pub node_count: u32,
    pub cpus: u64,
    pub qos: String,
    /// As it was submitted.
    pub dependency: String,
    pub exclusive: bool,
    /// When it started on the real cluster, if it is out of a history.
    pub recorded_start: Option<Seconds>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    pub title: String,
    /// Its main figure, in words.
    pub note: String,
    pub svg: String,
    /// How many bars it has, and of how many, where it has one for each user.
    pub users: Option<(u32, u32)>,
}
