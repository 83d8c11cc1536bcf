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
    /// How many jobs in the window are too small to draw.
    pub omitted: u32,
    /// How many nodes of a large cluster have no lane, as no job is drawn on them.
    pub unused_nodes: u32,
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
