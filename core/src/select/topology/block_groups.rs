//! The groups of "Blocks" in `topology.md`, and the order in which a segment fills their blocks.
//!
//! Acts on `BlockSizes`. Blocks go by their places in `topology.conf`.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use super::need::JobNeed;
use super::picker::NodePicker;
use super::shortlist::Shortlist;
use crate::model::arrange::Arrange;
use crate::model::config::Block;
use crate::model::sets::NodeSet;

/// In blocks, where `BlockSizes` is not given.
const DEFAULT_GROUPS: [usize; 5] = [1, 2, 4, 8, 16];

/// The groups as a segment of one size sees them.
#[derive(Clone, Copy)]
pub(super) struct BlockGroups<'b> {
    blocks: &'b [Block],
    /// The blocks in an outer group, and in an inner one.
    outer: usize,
    inner: usize,
    /// How many inner groups the segment may touch.
    allowed: usize,
}

impl<'b> BlockGroups<'b> {
    pub fn new(blocks: &'b [Block], sizes: &[u32], nodes: u32) -> Self {
        let first_block = || {
            blocks
                .iter()
                .map(|block| block.nodes.len())
                .find(|size| *size > 0)
        };
        let base = sizes
            .first()
            .map(|size| *size as usize)
            .or_else(first_block);
        let base = base.unwrap_or(1).max(1);
        let stated = sizes.iter().map(|size| (*size as usize / base).max(1));
        let groups = stated.chain(DEFAULT_GROUPS.into_iter().filter(|_| sizes.is_empty()));
        let needed = (nodes as usize).div_ceil(base).max(1);
        let outer = groups.clone().filter(|size| *size >= needed).min();
        let inner = groups.filter(|size| *size < needed).max().unwrap_or(1);
        Self {
            blocks,
            outer: outer.unwrap_or(blocks.len()).max(1),
            inner,
            allowed: needed.div_ceil(inner),
        }
    }

    pub fn inner_groups_matter(&self) -> bool {
        self.allowed.saturating_mul(self.inner) != self.outer
    }

    pub fn outer_groups(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        split(0..self.blocks.len(), self.outer)
    }

    pub fn members(&self, blocks: Range<usize>, among: &NodeSet) -> NodeSet {
        let mut nodes = NodeSet::default();
        self.blocks[blocks]
            .iter()
            .for_each(|block| nodes |= &block.nodes);
        nodes &= among;
        nodes
    }

    /// The nodes of an outer group that count for whether they are enough in number.
    pub fn countable(&self, outer: Range<usize>, among: &NodeSet) -> NodeSet {
        if !self.inner_groups_matter() {
            return self.members(outer, among);
        }
        let groups = split(outer, self.inner).take(self.outer / self.inner);
        let mut groups: Vec<NodeSet> = groups.map(|inner| self.members(inner, among)).collect();
        groups.arrange_by_key(|nodes| Reverse(nodes.len()));
        let fullest = groups.iter().take(self.allowed);
        fullest.flat_map(NodeSet::iter).collect()
    }
}

fn split(blocks: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = blocks.end;
    blocks
        .step_by(size)
        .map(move |start| start..start.saturating_add(size).min(end))
}

/// Which blocks of its outer group a segment uses.
pub(super) struct BlocksInUse<'b> {
    groups: BlockGroups<'b>,
    outer: Range<usize>,
    in_use: Vec<bool>,
    used_up: usize,
}

impl<'b> BlocksInUse<'b> {
    pub fn none(groups: BlockGroups<'b>, outer: Range<usize>) -> Self {
        Self {
            in_use: alloc::vec![false; groups.blocks.len()],
            groups,
            outer,
            used_up: 0,
        }
    }

    pub fn count(&self) -> usize {
        self.in_use.iter().filter(|in_use| **in_use).count()
    }

    pub fn members(&self, among: &NodeSet) -> NodeSet {
        self.groups.members(self.outer.clone(), among)
    }

    /// The blocks of `nodes` come into use. Returns whether the segment may touch so many groups.
    pub fn admit(&mut self, nodes: &NodeSet) -> bool {
        for block in self.outer.clone() {
            if !self.in_use[block] && self.groups.blocks[block].nodes.overlaps(nodes) {
                let earlier = self.inner_group(block).start..block;
                self.used_up += usize::from(!self.in_use[earlier].contains(&true));
                self.in_use[block] = true;
            }
        }
        self.used_up <= self.groups.allowed
    }

    /// Fills the blocks in use, and then others until the segment is finished.
    pub fn fill(mut self, picker: &mut NodePicker, shortlist: &Shortlist) {
        let blocks = self.groups.blocks;
        for block in self.outer.clone().filter(|block| self.in_use[*block]) {
            shortlist.fill(picker, &blocks[block].nodes, JobNeed::is_complete);
        }
        let size = |block: usize| match self.in_use[block] {
            true => 0,
            false => blocks[block].nodes.overlap_len(&shortlist.nodes),
        };
        let mut choices: Vec<BlockChoice> = Vec::new();
        for group in split(self.outer.clone(), self.groups.inner) {
            let group_size = group.clone().map(size).sum();
            let choice = |block| BlockChoice {
                block,
                size: size(block),
                group_size,
            };
            choices.extend(group.map(choice).filter(|choice| choice.size > 0));
        }
        while !picker.need.is_finished()
            && let Some(block) = self.pick(&choices, picker.need.aim)
            && shortlist.fill(picker, &blocks[block].nodes, JobNeed::is_finished) > 0
        {}
    }

    /// The next block, which comes into use.
    fn pick(&mut self, choices: &[BlockChoice], aim: i64) -> Option<usize> {
        let matter = self.groups.inner_groups_matter();
        let unused = choices.iter().filter(|choice| !self.in_use[choice.block]);
        let best = unused.max_by_key(|choice| {
            let by_group = || {
                (
                    self.is_group_in_use(choice.block),
                    snugness(choice.group_size, aim),
                )
            };
            (matter.then(by_group), snugness(choice.size, aim))
        })?;
        if matter && !self.is_group_in_use(best.block) {
            if self.used_up >= self.groups.allowed {
                return None;
            }
            self.used_up += 1;
        }
        self.in_use[best.block] = true;
        Some(best.block)
    }

    fn inner_group(&self, block: usize) -> Range<usize> {
        let start = block - (block - self.outer.start) % self.groups.inner;
        start..start.saturating_add(self.groups.inner).min(self.outer.end)
    }

    fn is_group_in_use(&self, block: usize) -> bool {
        self.in_use[self.inner_group(block)].contains(&true)
    }
}

/// A block that may be picked, with its size and its inner group's when picking began.
struct BlockChoice {
    block: usize,
    size: usize,
    group_size: usize,
}

/// Greatest for the smallest size that reaches the aim, or else for the largest.
fn snugness(size: usize, aim: i64) -> (bool, i64) {
    let size = size as i64;
    (size >= aim, if size >= aim { -size } else { size })
}
