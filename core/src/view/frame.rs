//! Everything on screen at one step.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{Address, ClusterMap, JobName, Lengths, Policy, Seconds, Stage, Timeline};

/// What the viewer is looking at. A frame of a large cluster has detail only there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Focus {
    pub job: Option<JobName>,
    pub node: Option<String>,
    /// The timeline's first and last moment. `None` fits the jobs.
    pub window: Option<(Seconds, Seconds)>,
    pub lengths: Lengths,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// The step shown, which is the nearest to the one asked for.
    pub address: Address,
    pub is_first: bool,
    pub is_last: bool,
    /// Such as "Backfill pass: job 8".
    pub title: String,
    /// What this step decided.
    pub sentence: String,
    /// What Slurm printed for this command.
    pub output: Option<String>,
    pub now: Seconds,
    /// Such as "Mon 14:00".
    pub clock: String,
    /// Set while a pass is at one job.
    pub turn: Option<Turn>,
    pub queue: Queue,
    pub map: ClusterMap,
    pub timeline: Timeline,
    pub policy: Policy,
}

/// One job's way through the stages of a pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub job: JobName,
    pub partition: String,
    /// Up to the stage shown.
    pub stages: Vec<StageResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageResult {
    pub stage: Stage,
    pub passed: bool,
    pub sentence: String,
}

/// Long lists are cut, but keep the job in focus. The totals count every job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    /// In the order that the pass takes them, then those that no pass takes, such as held jobs.
    pub waiting: Vec<JobRow>,
    pub waiting_total: u32,
    pub running: Vec<JobRow>,
    pub running_total: u32,
    /// Finished and refused, the latest first.
    pub ended: Vec<JobRow>,
    pub ended_total: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobRow {
    /// `line:N` for a refused submission that got no id.
    pub job: JobName,
    /// The id as `squeue` shows it, such as `7_[3-9%2]`.
    pub label: String,
    pub name: String,
    pub user: String,
    pub partition: String,
    /// Slurm's word, such as `PENDING`, or `REFUSED`.
    pub state: String,
    /// Slurm's reason, while the job waits.
    pub reason: Option<String>,
    /// Such as "2 nodes, 8 CPUs, 16G, 1 GPU".
    pub request: String,
    /// Such as "1:30:00".
    pub time_limit: String,
    /// Real or planned.
    pub start: Option<Seconds>,
    pub end: Option<Seconds>,
    /// A hostlist of its real or planned nodes.
    pub nodes: String,
    /// What the pass on screen has done with it.
    pub verdict: Option<PassResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PassResult {
    /// Its turn is on screen.
    Current,
    Started,
    Planned,
    Waits,
    /// The pass never tested it.
    NotReached,
}
