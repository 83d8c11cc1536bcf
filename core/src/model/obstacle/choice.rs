//! Why the nodes that fit are not enough, and why the chosen ones won.

use crate::model::gres::{GresKind, GresRequest};
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;

#[derive(Clone, Debug, PartialEq)]
pub enum ChoiceObstacle {
    /// The best nodes in `scope` add up to less than the job.
    Short { scope: Scope, lack: Lack },
    /// A node that the job names can give it nothing.
    RequiredUnusable(NodeId),
    /// The named nodes alone exceed the job's maximum CPU count.
    RequiredTooLarge { cpus: u64, most: u64 },
    /// The named nodes don't lie within one `scope`.
    RequiredApart(Scope),
    /// `--segment` doesn't divide the node count.
    UnevenSegments { segment: u32, nodes: u32 },
    /// A job of several segments must name all of its nodes or none.
    PartlyRequired { named: u32, nodes: u32 },
    /// Slurm takes the nodes of lowest weight first, and those lie in too many blocks.
    WeightsScattered { blocks: u32 },
    /// `--switches`, while the job is still willing to wait.
    Switches { most: u32, needed: u32 },
}

impl ChoiceObstacle {
    pub fn waiting_can_help(&self) -> bool {
        match self {
            Self::RequiredApart(_) | Self::UnevenSegments { .. } | Self::PartlyRequired { .. } => {
                false
            }
            Self::Short { .. }
            | Self::RequiredUnusable(_)
            | Self::RequiredTooLarge { .. }
            | Self::WeightsScattered { .. }
            | Self::Switches { .. } => true,
        }
    }
}

/// What the job's nodes must have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Anywhere,
    /// `--nodelist`, where it leaves room for no other node.
    Required,
    /// `--contiguous`.
    Consecutive,
    Tree,
    Block,
    /// One block for each segment.
    Segment,
}

/// The first of the job's totals that was not reached.
#[derive(Clone, Debug, PartialEq)]
pub enum Lack {
    Nodes {
        asked: u64,
        found: u64,
    },
    /// `found` on that many nodes.
    Cpus {
        asked: u64,
        found: u64,
        nodes: u64,
    },
    Gres {
        kind: GresKind,
        asked: u64,
        found: u64,
        nodes: u64,
    },
}

impl Lack {
    pub fn nodes(asked: u32, found: usize) -> Self {
        Self::Nodes {
            asked: asked.into(),
            found: found as u64,
        }
    }

    pub fn gres(request: &GresRequest, found: u64, nodes: usize) -> Self {
        Self::Gres {
            kind: request.kind.clone(),
            asked: request.per_job,
            found,
            nodes: nodes as u64,
        }
    }
}

/// The nodes that a job gets, and the rule that preferred them.
#[derive(Clone, Debug, PartialEq)]
pub struct ChoiceNote {
    pub rule: ChoiceRule,
    pub chosen: NodeSet,
    /// Every node that was found to fit.
    pub candidates: NodeSet,
    /// Small nodes that were set aside because the job's totals were not reached with them.
    pub set_aside: NodeSet,
    /// Some node that fits was passed over for its higher weight.
    pub by_weight: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChoiceRule {
    /// The nodes that the job names are enough.
    Required,
    /// A job of at most one node takes the first that fits.
    FirstFit,
    /// The smallest run of consecutive nodes that holds the job, or else the largest runs.
    BestFit,
    Contiguous,
    Spread,
    LeastLoaded,
    /// `bf_busy_nodes`.
    BusyFirst,
    /// `pack_serial_at_end`.
    SerialAtEnd,
    FewestSwitches,
    FewestBlocks,
}
