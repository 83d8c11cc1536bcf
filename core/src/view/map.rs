//! The cluster's nodes and what runs on them.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::JobName;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClusterMap {
    pub groups: Vec<NodeGroup>,
    /// Switches or blocks, parents before their children.
    pub topology: Vec<Switch>,
    /// Those with running jobs, by their CPUs, the largest first.
    pub users: Vec<String>,
    pub summary: MapSummary,
}

/// Of the nodes that pass the filter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MapSummary {
    pub nodes: u32,
    /// Without the filter.
    pub all_nodes: u32,
    pub cpus: Usage,
    pub memory: Usage,
    pub gpus: Usage,
    pub colouring: Colouring,
    /// Those that say anything about these nodes.
    pub colourings: Vec<Colouring>,
    /// `None` without switches or blocks.
    pub by_switch: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Colouring {
    #[default]
    Job,
    Cpus,
    Memory,
    Gpus,
    State,
    User,
}

impl Colouring {
    pub const ALL: [Self; 6] = [
        Self::Job,
        Self::Cpus,
        Self::Memory,
        Self::Gpus,
        Self::State,
        Self::User,
    ];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub used: u64,
    pub total: u64,
}

/// Nodes of like hardware in the same partitions, and under one leaf if the map shows switches or blocks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeGroup {
    /// A hostlist.
    pub names: String,
    /// Such as "2 × 8 cores, 64G, 4 a100".
    pub hardware: String,
    pub partitions: Vec<String>,
    pub switch: Option<String>,
    /// Every node where there are no tiles, and otherwise only the node in focus.
    pub nodes: Vec<Node>,
    /// They cover every node, but for a small cluster that is coloured by job.
    pub tiles: Vec<Tile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub status: NodeStatus,
    /// As `sinfo` words it, with the reason for a drain.
    pub state: String,
    pub cpus: Usage,
    pub sockets: Vec<Socket>,
    /// How many rows of a shared partition are in use, and at least 1.
    pub rows: u32,
    /// In megabytes. `None` where Slurm does not track memory.
    pub memory: Option<Pool>,
    pub devices: Vec<Device>,
    /// Those on it that don't pass the filter.
    pub faded_jobs: Vec<JobName>,
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum NodeStatus {
    #[default]
    Idle,
    /// Idle, and in backfill's plan for a waiting job.
    Planned,
    Mixed,
    Full,
    Reserved,
    Drained,
    Down,
    /// Or on its way there. Once there, it takes jobs.
    PoweredDown,
    /// Powering up or rebooting.
    Booting,
    /// An epilog runs on it.
    Completing,
}

/// What the stage on screen made of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mark {
    RuledOut,
    Usable,
    Fits,
    Chosen,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Socket {
    pub cores: Vec<Core>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Core {
    /// Kept for the system.
    pub system: bool,
    /// More than one where the core is shared.
    pub jobs: Vec<JobName>,
}

/// Something that jobs take amounts of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub total: u64,
    /// Kept for the system.
    pub system: u64,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub job: JobName,
    pub amount: u64,
}

/// One GPU, with a total of 1, or a counted resource such as `mps`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// Such as `gpu:a100`.
    pub name: String,
    pub index: Option<u32>,
    /// The sockets that it is bound to. Empty if any will do.
    pub sockets: Vec<u32>,
    pub pool: Pool,
}

/// One node of a large cluster, or several neighbours of a very large one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tile {
    /// A hostlist.
    pub names: String,
    /// The node to ask about when the tile is chosen.
    pub first: String,
    pub status: NodeStatus,
    /// As a node's. Empty for several.
    pub state: String,
    pub cpus: Usage,
    pub memory: Usage,
    pub gpus: Usage,
    /// The jobs or users that colour it, each with its CPUs, the largest first.
    pub holders: Vec<(String, u64)>,
    pub mark: Option<Mark>,
    /// It is the node in focus, or the job in focus runs or is planned here.
    pub is_chosen: bool,
    /// The filter's jobs are elsewhere.
    pub is_faded: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    pub name: String,
    pub parent: Option<String>,
    pub is_block: bool,
}
