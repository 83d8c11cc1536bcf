//! Which of the nodes that fit a job gets, and how many CPUs on each. The rules are in
//! `docs/rules/choosing-nodes.md` and `docs/rules/topology.md`.
//!
//! [`choose`] makes attempts under one `Rule`. A rule only says which node comes next: it hands
//! that to the `NodePicker`, which weighs it, takes it, and keeps count of the job's `JobNeed` and
//! `Allowance`. A job of at most one node makes no attempts, and uses [`FirstFit`].

mod allowance;
mod attempts;
mod best_fit;
mod block_groups;
mod blocks;
mod by_weight;
mod leaves;
mod like_nodes;
mod lln;
pub(super) mod need;
pub(super) mod neighbours;
mod one_node;
mod picker;
mod reach;
mod required;
mod rule;
mod setback;
mod shortlist;
mod spread;
mod switches;
#[cfg(test)]
mod tests;
mod wiring;
mod worth;

use alloc::vec::Vec;

pub use attempts::choose;
pub use one_node::FirstFit;
pub use reach::Reach;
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
