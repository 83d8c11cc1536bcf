//! Nodes against time.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{JobName, Seconds};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub from: Seconds,
    pub to: Seconds,
    pub now: Seconds,
    /// From top to bottom.
    pub lanes: Vec<Lane>,
    /// In the order in which to paint them.
    pub bars: Vec<Bar>,
    /// For each lane, and each of so many equal parts of the window, the percentage of its CPUs
    /// that jobs without a bar hold.
    pub crowd: Vec<Vec<u8>>,
    pub extent: Extent,
    /// Of the job in focus.
    pub shape: Option<JobShape>,
}

/// What dragging a job's bar changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobShape {
    pub job: JobName,
    pub limit: Option<Seconds>,
    pub width: u32,
    /// What the width counts: "node", "task" or "CPU".
    pub unit: String,
    /// How many of those fill a node.
    pub per_node: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reshape {
    Limit(Seconds),
    Width(u32),
    /// By one step, or else shorter.
    Longer(bool),
    /// By one, or else narrower.
    Wider(bool),
}

/// How much of the schedule a timeline shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// The window that fits all jobs.
    pub whole: (Seconds, Seconds),
    /// Such as "09:00 to Tue 14:00".
    pub period: String,
    /// How many jobs in the window have no bar, as they are too small.
    pub omitted: u32,
    pub nodes: u32,
    /// Why there are no more, if others pass the filter.
    pub narrowing: Option<Narrowing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Narrowing {
    /// The others have no jobs.
    Used,
    /// The filter's jobs are on these.
    Filter,
    /// These matter to the job or node in focus.
    CloseUp,
}

/// One node, or several neighbours on a large cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    /// A hostlist.
    pub names: String,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub kind: BarKind,
    pub job: Option<JobName>,
    /// A job's id or a reservation's name.
    pub label: String,
    /// A sentence for a tooltip or a screen reader.
    pub description: String,
    pub start: Seconds,
    /// `None` goes on for ever.
    pub end: Option<Seconds>,
    /// Top and bottom edges, in nodes from the top: `(2.0, 2.5)` is the first half of the third.
    pub bands: Vec<(f32, f32)>,
    /// Its job doesn't pass the filter.
    pub is_faded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BarKind {
    Reservation,
    /// Nodes that start no job now. The label says why.
    Unavailable,
    PoweredDown,
    /// A job holds its nodes while they boot.
    Configuring,
    Finished,
    /// Ended by preemption.
    Preempted,
    /// From its start until now.
    Running,
    /// From now until a running job's time limit.
    Limit,
    Suspended,
    Plan,
}
