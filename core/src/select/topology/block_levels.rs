//! The arithmetic of `BlockSizes`: how many of the blocks in `topology.conf` a job may span.

use alloc::vec::Vec;

use crate::model::config::Block;

/// Without `BlockSizes`, blocks join into groups of these sizes.
const DEFAULT_GROUPS: [usize; 5] = [1, 2, 4, 8, 16];

/// All counts are of the blocks as written.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    /// The job lies within one aligned group of so many.
    pub outer: usize,
    /// The next smaller size of group.
    pub inner: usize,
    /// How many of those it may touch.
    pub inner_limit: i64,
}

impl Levels {
    pub fn new(blocks: &[Block], sizes: &[u32], nodes: u32) -> Self {
        let first = || {
            blocks
                .iter()
                .map(|block| block.nodes.len())
                .find(|&count| count > 0)
        };
        let base = sizes
            .first()
            .map(|&size| size as usize)
            .or_else(first)
            .unwrap_or(1)
            .max(1);
        let groups: Vec<usize> = match sizes {
            [] => DEFAULT_GROUPS.to_vec(),
            _ => sizes
                .iter()
                .map(|&size| (size as usize / base).max(1))
                .collect(),
        };
        let needed = (nodes as usize).div_ceil(base);
        let outer = groups
            .iter()
            .copied()
            .filter(|&group| group >= needed)
            .min();
        let inner = groups
            .iter()
            .copied()
            .filter(|&group| group < needed)
            .max()
            .unwrap_or(1);
        Self {
            outer: outer.unwrap_or(blocks.len()).max(1),
            inner,
            inner_limit: (nodes as usize).div_ceil(inner * base) as i64,
        }
    }

    /// Whether the outer group has more inner groups than the job may touch.
    pub fn limits_inner(&self) -> bool {
        self.outer as i64 != self.inner as i64 * self.inner_limit
    }
}
