//! "Blocks" in `topology.md`: a job's segments, each within one outer group of blocks.
//!
//! Acts on `topology/block` and `--segment`.

use core::cmp::Reverse;

use super::allowance::Allowance;
use super::block_groups::{BlockGroups, BlocksInUse};
use super::need::JobNeed;
use super::picker::NodePicker;
use super::setback::{Placed, SetAside, Setback};
use super::shortlist::Shortlist;
use super::{ChoiceError, required};
use crate::model::config::Block;
use crate::model::obstacle::choice::{ChoiceObstacle, Scope};
use crate::model::sets::NodeSet;
use crate::select::query::NodeRange;

pub(super) fn place(
    picker: &mut NodePicker,
    blocks: &[Block],
    sizes: &[u32],
) -> Result<Placed, Setback> {
    let segments = Segments::of(picker, blocks, sizes)?;
    let Some(required) = required::nodes(picker.request) else {
        return segments.place_among(picker, &picker.nodes.clone());
    };
    if segments.groups.members(0..blocks.len(), required) != *required {
        return Err(apart(
            picker,
            picker.once_impossible(ChoiceError::REQUIRED_APART),
        ));
    }
    let (named, nodes) = (required.len() as u32, picker.range.min);
    if segments.count == 1 {
        segments.place_around(picker, required)
    } else if named == nodes {
        segments.place_among(picker, required)
    } else {
        let obstacle = || ChoiceObstacle::PartlyRequired { named, nodes };
        Err(picker.setback(ChoiceError::Impossible, SetAside::Final, obstacle))
    }
}

fn apart(picker: &NodePicker, error: ChoiceError) -> Setback {
    picker.setback(error, SetAside::Final, || {
        ChoiceObstacle::RequiredApart(Scope::Block)
    })
}

struct Segments<'b> {
    count: u32,
    /// Each one's part of the job's nodes. Its fewest is the segment's size.
    range: NodeRange,
    /// The job has a `--segment` that is not ignored.
    are_stated: bool,
    groups: BlockGroups<'b>,
}

impl<'b> Segments<'b> {
    fn of(picker: &NodePicker, blocks: &'b [Block], sizes: &[u32]) -> Result<Self, Setback> {
        let (request, NodeRange { min, wanted, max }) = (picker.request, picker.range);
        let is_ignored =
            |size| size == 0 || (size > min && request.config.rules.ignores_oversized_segment);
        let stated = request
            .job_request
            .segment
            .filter(|size| !is_ignored(*size));
        if let Some(segment) = stated.filter(|size| min % size != 0) {
            let obstacle = || ChoiceObstacle::UnevenSegments {
                segment,
                nodes: min,
            };
            return Err(picker.setback(ChoiceError::Impossible, SetAside::Final, obstacle));
        }
        let count = stated.map_or(1, |size| min / size).max(1);
        let [min, wanted, max] = [min, wanted, max].map(|nodes| nodes / count);
        Ok(Self {
            count,
            range: NodeRange { min, wanted, max },
            are_stated: stated.is_some(),
            groups: BlockGroups::new(blocks, sizes, min),
        })
    }

    /// Places all segments on `nodes`, as if the job required none.
    fn place_among(&self, picker: &mut NodePicker, nodes: &NodeSet) -> Result<Placed, Setback> {
        for _ in 0..self.count {
            self.begin(picker);
            let nodes = nodes - &picker.taken;
            if nodes.is_empty() {
                let (complaint, set_aside) = match picker.taken.is_empty() {
                    true => (ChoiceError::NO_NODES, SetAside::Final),
                    false => (
                        ChoiceError::NO_SEGMENT,
                        SetAside::SmallestOf(picker.taken.clone()),
                    ),
                };
                return Err(picker.setback(complaint, set_aside, || self.short(picker, &nodes)));
            }
            let blocks = self.best_outer_group(picker, &nodes)?;
            self.fill(picker, &nodes, blocks)?;
        }
        Ok(Placed::BY_RULE)
    }

    /// Places the only segment in the outer group of its required nodes.
    fn place_around(&self, picker: &mut NodePicker, required: &NodeSet) -> Result<Placed, Setback> {
        self.begin(picker);
        required::take(picker, required, ChoiceError::REQUIRED_BUSY)?;
        let groups = self.groups;
        let outer = (groups.outer_groups())
            .find(|outer| groups.members(outer.clone(), required) == *required)
            .ok_or_else(|| apart(picker, ChoiceError::REQUIRED_APART))?;
        let mut blocks = BlocksInUse::none(groups, outer);
        if groups.inner_groups_matter() && !blocks.admit(required) {
            return Err(apart(picker, ChoiceError::Impossible));
        }
        if required::complete_the_job(picker, ChoiceError::NODE_LIMIT)? {
            return Ok(Placed::AS_REQUIRED);
        }
        self.fill(picker, &picker.nodes.clone(), blocks)?;
        Ok(Placed::BY_RULE)
    }

    /// The job's need becomes that of one more segment. The GRES that it has found still count.
    fn begin(&self, picker: &mut NodePicker) {
        let (request, size) = (picker.request, self.range.min.into());
        (picker.range, picker.cpus) = (self.range, request.min_cpus / self.count);
        let mut need = JobNeed::without_gres(request, self.range);
        (need.aim, need.cpus) = (size, picker.cpus.into());
        need.found = core::mem::take(&mut picker.need.found);
        let allowance = if self.are_stated && request.job_request.max_cpus.is_none() {
            Allowance::unlimited(request, size)
        } else {
            Allowance::for_nodes(request, size, size)
        };
        picker.start_from(need, allowance);
    }

    fn best_outer_group(
        &self,
        picker: &NodePicker,
        nodes: &NodeSet,
    ) -> Result<BlocksInUse<'b>, Setback> {
        let (groups, need) = (self.groups, &picker.need);
        let qualifying = groups.outer_groups().filter_map(|outer| {
            let offer = picker.offer_of(groups.members(outer.clone(), nodes).iter());
            let count = groups.countable(outer.clone(), nodes).len() as i64;
            let qualifies = offer.cpus >= need.cpus && need.are_enough(count);
            qualifies.then_some((outer, Reverse((offer.weight, offer.nodes))))
        });
        let best = qualifying.max_by_key(|(_, rank)| *rank);
        best.map(|(outer, _)| BlocksInUse::none(groups, outer))
            .ok_or_else(|| {
                let complaint = match self.count {
                    1 => ChoiceError::NO_UNIT,
                    _ => ChoiceError::NO_SEGMENT,
                };
                picker.setback(complaint, SetAside::Final, || {
                    let all = groups
                        .outer_groups()
                        .map(|outer| groups.countable(outer, nodes));
                    let most_promising = all.max_by_key(|nodes| {
                        let offer = picker.offer_of(nodes.iter());
                        (offer.nodes.min(need.fewest), offer.cpus)
                    });
                    self.short(picker, &most_promising.unwrap_or_default())
                })
            })
    }

    fn fill(
        &self,
        picker: &mut NodePicker,
        nodes: &NodeSet,
        mut blocks: BlocksInUse,
    ) -> Result<(), Setback> {
        let unit = blocks.members(nodes);
        let fail = |picker: &NodePicker, complaint, set_aside| {
            Err(picker.setback(complaint, set_aside, || self.short(picker, &unit)))
        };
        let Some(shortlist) = Shortlist::draw(picker, nodes, &unit) else {
            return fail(picker, ChoiceError::UNIT_SHORT, SetAside::Smallest);
        };
        if !shortlist.lighter.is_empty() {
            shortlist.take_lighter(picker);
            if picker.need.is_complete() {
                return Ok(());
            }
            if picker.need.has_no_room() {
                let among = &shortlist.lighter | &picker.taken;
                return fail(picker, ChoiceError::NODE_LIMIT, SetAside::SmallestOf(among));
            }
            if !blocks.admit(&(&shortlist.lighter & &picker.taken)) {
                let blocks = blocks.count() as u32;
                let obstacle = || ChoiceObstacle::WeightsScattered { blocks };
                return Err(picker.setback(ChoiceError::WEIGHTS, SetAside::Smallest, obstacle));
            }
        }
        blocks.fill(picker, &shortlist);
        if picker.need.is_viable() {
            return Ok(());
        }
        fail(
            picker,
            ChoiceError::UNIT_SHORT,
            SetAside::SmallestOf(picker.taken.clone()),
        )
    }

    fn short(&self, picker: &NodePicker, nodes: &NodeSet) -> ChoiceObstacle {
        let scope = if self.count > 1 {
            Scope::Segment
        } else {
            Scope::Block
        };
        picker.short(scope, nodes)
    }
}
