//! `topology/block`: a job, or each of its segments, lies in the smallest size of block that can
//! hold it, on as few of the next smaller blocks as possible.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use super::ChoiceError;
use super::block_levels::Levels;
use super::budget::allowance;
use super::chooser::{Chooser, Next, Outcome, Setback};
use super::shortlist::{Shortlist, snugness};
use crate::model::config::Block;
use crate::model::obstacle::choice::{ChoiceObstacle, ChoiceRule, Scope};
use crate::model::sets::NodeSet;

/// The search for one segment, or for a job that has none.
struct Search<'a> {
    blocks: &'a [Block],
    levels: Levels,
    scope: Scope,
    /// The candidates that no earlier segment has taken.
    open: NodeSet,
    /// The nodes of earlier segments.
    placed: NodeSet,
    in_use: Vec<bool>,
    inner_left: i64,
}

/// A block that could be filled next.
#[derive(Clone, Copy)]
struct Lead {
    block: usize,
    /// Its inner group is in use already.
    adjoins: bool,
}

impl Chooser<'_> {
    pub fn fewest_blocks(&mut self, blocks: &[Block], sizes: &[u32]) -> Outcome {
        self.rule = ChoiceRule::FewestBlocks;
        let (ask, range) = (self.ask, self.range);
        let nodes = range.min.min(range.wanted);
        let lenient = ask.config.rules.ignores_oversized_segment;
        let segment = (ask.request.segment).filter(|&size| size > 0 && (size <= nodes || !lenient));
        let size = segment.unwrap_or(nodes).max(1);
        if !nodes.is_multiple_of(size) {
            let obstacle = ChoiceObstacle::UnevenSegments {
                segment: size,
                nodes,
            };
            return self.fail(ChoiceError::Impossible, Next::Smallest, |_| obstacle);
        }
        let segments = (nodes / size).max(1);
        let mut search = Search {
            blocks,
            levels: Levels::new(blocks, sizes, size),
            scope: if segments > 1 {
                Scope::Segment
            } else {
                Scope::Block
            },
            open: self.candidates.clone(),
            placed: NodeSet::default(),
            in_use: Vec::new(),
            inner_left: 0,
        };
        self.check_named(&mut search, nodes)?;
        self.range.wanted /= segments;
        for _ in 0..segments {
            self.budget.nodes = size.into();
            self.budget.min_nodes = (range.min / segments).into();
            self.budget.room = (range.max / segments).into();
            self.budget.cpus = (ask.min_cpus / segments).into();
            // Slurm sets a segment no limit on CPUs unless the job has one.
            let unlimited = segment.is_some() && ask.request.max_cpus.is_none();
            let cpus = if unlimited {
                u32::MAX / segments
            } else {
                allowance(ask, size)
            };
            self.budget.allow(ask, cpus);
            self.place_segment(&mut search)?;
            search.open -= &self.chosen;
            search.placed |= &core::mem::take(&mut self.chosen);
        }
        self.chosen = search.placed;
        Ok(())
    }

    fn check_named(&mut self, search: &mut Search, nodes: u32) -> Outcome {
        let Some(named) = &self.ask.required else {
            return Ok(());
        };
        if !named.is_subset(&search.nodes_of(0..search.blocks.len())) {
            return self.named_apart(self.once_impossible(ChoiceError::REQUIRED_APART));
        }
        if search.scope == Scope::Segment {
            search.open &= named;
            let named = named.len() as u32;
            if named < nodes {
                let obstacle = ChoiceObstacle::PartlyRequired { named, nodes };
                return self.fail(ChoiceError::Impossible, Next::Smallest, |_| obstacle);
            }
        }
        Ok(())
    }

    fn named_apart<T>(&mut self, error: ChoiceError) -> Result<T, Setback> {
        self.fail(error, Next::GiveUp, |_| {
            ChoiceObstacle::RequiredApart(Scope::Block)
        })
    }

    fn place_segment(&mut self, search: &mut Search) -> Outcome {
        search.in_use = vec![false; search.blocks.len()];
        search.inner_left = search.levels.inner_limit;
        if search.open.is_empty() {
            let (error, next) = match search.placed.is_empty() {
                true => (ChoiceError::NO_NODES, Next::GiveUp),
                false => (
                    ChoiceError::NO_SEGMENT,
                    Next::SmallestOf(search.placed.clone()),
                ),
            };
            return self.fall_short(error, next, search.scope, &search.open);
        }
        let outer = match &self.ask.required {
            Some(named) if search.scope == Scope::Block => {
                let outer = self.group_of_named(search, named)?;
                if self.required_suffice(ChoiceError::NODE_LIMIT)? {
                    return Ok(());
                }
                outer
            }
            _ => self.best_group(search)?,
        };
        let within = search.nodes_of(outer.clone());
        let mut groups = self.by_weight();
        for group in &mut groups {
            group.retain(|&node| search.open.contains(node));
        }
        groups.retain(|group| !group.is_empty());
        let shortlist = self.shortlist(&mut groups, &within);
        if !shortlist.suffices {
            return self.fall_short(
                ChoiceError::UNIT_SHORT,
                Next::Smallest,
                search.scope,
                &within,
            );
        }
        if !self.take_lighter_blocks(search, outer.clone(), &shortlist)? {
            self.fill_blocks(search, outer, &shortlist.nodes);
        }
        if self.is_viable() {
            return Ok(());
        }
        let next = Next::SmallestOf(&self.chosen | &search.placed);
        self.fall_short(ChoiceError::UNIT_SHORT, next, search.scope, &within)
    }

    fn group_of_named(
        &mut self,
        search: &mut Search,
        named: &NodeSet,
    ) -> Result<Range<usize>, Setback> {
        self.take_required(ChoiceError::REQUIRED_BUSY)?;
        let holds_all = |outer: &Range<usize>| named.is_subset(&search.nodes_of(outer.clone()));
        let Some(outer) = search.outer_groups().find(holds_all) else {
            return self.named_apart(ChoiceError::REQUIRED_APART);
        };
        if search.levels.limits_inner() {
            search.mark_used(outer.clone(), named);
        }
        if search.inner_left < 0 {
            return self.named_apart(ChoiceError::Impossible);
        }
        Ok(outer)
    }

    /// Among the outer groups that hold the job: the lightest, then the smallest, then the last.
    fn best_group(&mut self, search: &Search) -> Result<Range<usize>, Setback> {
        let rank = |outer: Range<usize>| {
            let nodes = search.nodes_of(outer.clone());
            let (weight, cpus) = self.weigh(&nodes);
            let usable = search.fullest_inner(outer.clone()).len() as i64;
            let holds = self.nodes_suffice(usable) && cpus >= self.budget.cpus;
            Some((Reverse((weight.filter(|_| holds)?, nodes.len())), outer))
        };
        if let Some((_, outer)) = search
            .outer_groups()
            .filter_map(rank)
            .max_by_key(|(rank, _)| *rank)
        {
            return Ok(outer);
        }
        let usable = search
            .outer_groups()
            .map(|outer| search.fullest_inner(outer));
        let best = usable.max_by_key(NodeSet::len).unwrap_or_default();
        let error = match search.scope {
            Scope::Segment => ChoiceError::NO_SEGMENT,
            _ => ChoiceError::NO_UNIT,
        };
        self.fall_short(error, Next::GiveUp, search.scope, &best)
    }

    /// Returns whether those nodes complete the job.
    fn take_lighter_blocks(
        &mut self,
        search: &mut Search,
        outer: Range<usize>,
        shortlist: &Shortlist,
    ) -> Result<bool, Setback> {
        if shortlist.lighter.is_empty() {
            return Ok(false);
        }
        self.take_lighter(shortlist);
        if self.is_complete() {
            return Ok(true);
        }
        if self.budget.room == 0 {
            let next = Next::SmallestOf(&self.chosen | &shortlist.lighter);
            return self.fall_short(
                ChoiceError::NODE_LIMIT,
                next,
                search.scope,
                &shortlist.nodes,
            );
        }
        search.mark_used(outer, &(&shortlist.lighter & &self.chosen));
        if search.inner_left < 0 {
            let blocks = (search.levels.inner_limit - search.inner_left) as u32;
            let obstacle = ChoiceObstacle::WeightsScattered { blocks };
            return self.fail(ChoiceError::WEIGHTS, Next::Smallest, |_| obstacle);
        }
        Ok(false)
    }

    /// Fills the blocks that are in use, and then others, one at a time.
    fn fill_blocks(&mut self, search: &mut Search, outer: Range<usize>, shortlist: &NodeSet) {
        let mut counts = vec![0; search.blocks.len()];
        for at in outer.clone() {
            let nodes = &search.blocks[at].nodes & shortlist;
            if !search.in_use[at] {
                counts[at] = nodes.len() as i64;
            } else if nodes
                .iter()
                .any(|node| self.take(node) && self.is_complete())
            {
                return;
            }
        }
        while let Some(lead) = search.best_block(outer.clone(), &counts, self.budget.nodes)
            && (lead.adjoins || search.inner_left > 0)
        {
            search.in_use[lead.block] = true;
            search.inner_left -= i64::from(!lead.adjoins);
            let nodes = &search.blocks[lead.block].nodes & shortlist;
            let taken = nodes
                .iter()
                .filter(|&node| !self.is_finished() && self.take(node));
            if taken.count() == 0 || self.is_complete() {
                return;
            }
        }
    }
}

impl Search<'_> {
    fn outer_groups(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        groups(0..self.blocks.len(), self.levels.outer)
    }

    fn inner_group(&self, block: usize) -> Range<usize> {
        let first = block - block % self.levels.inner;
        first..(first + self.levels.inner).min(self.blocks.len())
    }

    fn nodes_of(&self, blocks: Range<usize>) -> NodeSet {
        let mut nodes = NodeSet::default();
        self.blocks[blocks]
            .iter()
            .for_each(|block| nodes |= &block.nodes);
        &nodes & &self.open
    }

    /// The open nodes of as many inner groups as the job may touch.
    fn fullest_inner(&self, outer: Range<usize>) -> NodeSet {
        let Levels {
            inner, inner_limit, ..
        } = self.levels;
        if !self.levels.limits_inner() {
            return self.nodes_of(outer);
        }
        // Slurm rounds the number of inner groups down, so a last partial one may not count.
        let whole = groups(outer, inner).take(self.levels.outer / inner);
        let mut sets: Vec<NodeSet> = whole.map(|group| self.nodes_of(group)).collect();
        sets.sort_by_key(|nodes| Reverse(nodes.len()));
        sets.iter()
            .take(inner_limit as usize)
            .flat_map(NodeSet::iter)
            .collect()
    }

    /// Marks the blocks of these nodes. One counts as a new inner group unless an earlier block of
    /// its group is in use.
    fn mark_used(&mut self, outer: Range<usize>, nodes: &NodeSet) {
        for at in outer {
            if !self.in_use[at] && self.blocks[at].nodes.overlaps(nodes) {
                let adjoins = self.in_use[self.inner_group(at).start..at].contains(&true);
                self.inner_left -= i64::from(!adjoins);
                self.in_use[at] = true;
            }
        }
    }

    /// Prefers an inner group that is in use, then the snuggest inner group, then the snuggest
    /// block, then the last.
    fn best_block(&self, outer: Range<usize>, counts: &[i64], wanted: i64) -> Option<Lead> {
        let tracked = self.levels.limits_inner();
        let lead = |block| Lead {
            block,
            adjoins: !tracked || self.in_use[self.inner_group(block)].contains(&true),
        };
        let group_rank = |lead: Lead| {
            let count = counts[self.inner_group(lead.block)].iter().sum();
            tracked.then(|| (lead.adjoins, snugness(count, wanted)))
        };
        let block_rank = |lead: Lead| snugness(counts[lead.block], wanted);
        let unused = outer.filter(|&at| !self.in_use[at]).map(lead);
        unused.max_by_key(|&lead| (group_rank(lead), block_rank(lead)))
    }
}

fn groups(blocks: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = blocks.end;
    blocks
        .step_by(size)
        .map(move |first| first..(first + size).min(end))
}
