//! How the nodes are wired together.

use alloc::string::String;
use alloc::vec::Vec;

use crate::model::sets::NodeSet;
use crate::model::span::Span;

#[derive(Clone, Debug, Default)]
pub enum Topology {
    #[default]
    Flat,
    Tree {
        /// In the order written.
        switches: Vec<Switch>,
        /// `TopologyParam=TopoOptional`.
        optional: bool,
    },
    Blocks {
        blocks: Vec<Block>,
        /// `BlockSizes`, rising; empty if not given.
        sizes: Vec<u32>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Switch {
    pub name: String,
    /// Every node below it.
    pub nodes: NodeSet,
    /// Indexes into the list of switches.
    pub children: Vec<usize>,
    pub parent: Option<usize>,
    /// Zero for a leaf.
    pub level: u32,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub name: String,
    pub nodes: NodeSet,
}
