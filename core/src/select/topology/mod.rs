//! Which of the nodes that fit a job gets, and how many CPUs on each.
//!
//! [`choose`] applies one rule (best fit, least loaded, fewest switches and so on) in attempts.
//! Every rule takes nodes against the same `Budget`. After a failed attempt the smallest node is set
//! aside, since a few large nodes may reach the job's totals where many small ones hit its node
//! limit. A job of at most one node skips all this, and uses [`FirstFit`].

mod best_fit;
mod block;
mod block_levels;
mod budget;
mod chooser;
mod first_fit;
mod in_bulk;
mod in_order;
mod reach;
mod retry;
mod rule;
mod shortlist;
mod spread;
mod tree;
mod wiring;

use alloc::vec::Vec;

pub use first_fit::FirstFit;
pub use reach::Reach;
pub use retry::choose;
pub use wiring::whole_blocks;

use super::fit::NodeFit;

#[derive(Clone, Debug)]
pub struct Choice {
    /// In node order, with the CPUs and cores that the job keeps.
    pub fits: Vec<NodeFit>,
    /// False while the job would rather wait for a placement on fewer switches.
    pub within_switches: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChoiceError {
    Short,
    /// No state of the cluster would help: "Requested topology configuration is not available".
    Impossible,
    /// Slurm's words, which become the job's reason.
    Topology(&'static str),
}

impl ChoiceError {
    const REQUIRED_BUSY: Self = Self::Topology("Required nodes lack available resources");
    const REQUIRED_APART: Self = Self::Topology("Required nodes do not fit topology");
    const NO_UNIT: Self = Self::Topology("No suitable topology unit found");
    const NO_SEGMENT: Self = Self::Topology("No suitable topology unit found for segment");
    const UNIT_SHORT: Self = Self::Topology("Insufficient resources in topology unit");
    const WEIGHTS: Self =
        Self::Topology("Weight-based selection could not satisfy request within topology unit");
    const NODE_LIMIT: Self =
        Self::Topology("Exceeded maximum node limit during topology allocation");
    const NO_NODES: Self = Self::Topology("No available nodes in topology");
}
