//! Everything on screen at one step.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{
    Address, ClusterMap, Colouring, Filter, JobName, Lengths, Policy, Seconds, Stage, Timeline,
};

/// What the viewer is looking at. A frame of a large cluster has detail only there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Focus {
    pub job: Option<JobName>,
    pub node: Option<String>,
    /// The timeline's first and last moment. `None` fits the jobs.
    pub window: Option<(Seconds, Seconds)>,
    /// The timeline keeps to the hours and nodes that matter to the job or node.
    pub close_up: bool,
    pub lengths: Lengths,
    pub filter: Filter,
    pub order: Order,
    /// How many rows of the queue lie above those that are wanted.
    pub first_row: u32,
    /// `None` is by job on a small cluster, and by CPUs on a large one.
    pub colouring: Option<Colouring>,
    /// `None` groups only a small cluster by its switches or blocks.
    pub by_switch: Option<bool>,
}

/// Of the rows within each part of the queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub by: SortKey,
    pub is_reversed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SortKey {
    /// Waiting jobs as the pass takes them, and of the others the latest first.
    #[default]
    Queue,
    Id,
    User,
    Partition,
    Reason,
    Cpus,
    TimeLimit,
    Submitted,
    Start,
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
    /// The rule that decided it.
    pub rule: super::BookPlace,
}

/// A stretch of the rows that pass the filter, counted through the three lists. The totals count all that pass.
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
    /// How many rows lie above the stretch.
    pub first_row: u32,
    /// The row of the job in focus, within the stretch or not.
    pub chosen_row: Option<u32>,
    /// How many rows there are without the filter.
    pub all_rows: u32,
}

impl Queue {
    /// The length of the stretch.
    pub const ROWS: u32 = 60;

    pub fn total(&self) -> u32 {
        self.waiting_total + self.running_total + self.ended_total
    }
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
