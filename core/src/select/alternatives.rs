//! Tries a job on each alternative of its constraint: "Alternatives", "Lightest groups first" and
//! "Surplus nodes" in `docs/rules/tested-nodes.md`. Acts on `--constraint` and `--nodelist`.

use alloc::vec::Vec;

use super::candidates::{NodeGroup, has_required};
use super::failure::{self, FailedAlternative, IdleFit};
use super::free_nodes::{FreeNodes, blames_required};
use super::outcome::{Placement, Shortfall, Test};
use super::search::{AllowedPreemption, Miss, Selection, aside};
use crate::model::allocation::Allocation;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};

#[derive(Clone, Copy)]
pub struct Alternatives<'a> {
    pub groups: &'a [NodeGroup],
    /// Every alternative has all the groups.
    pub may_mix: bool,
    pub up: &'a NodeSet,
    pub test: Test,
}

impl Alternatives<'_> {
    /// A failure sets the job's `possible` nodes, if it has any.
    pub fn first_that_fits(
        &self,
        selection: &mut Selection,
        possible: &mut Option<NodeSet>,
        trace: &mut Trace,
    ) -> Result<Placement, Shortfall> {
        selection.reweigh(selection.weights);
        if !has_required(selection.request.required.as_ref(), self.up, trace) {
            return Err(Shortfall::Unavailable);
        }
        let (mut forgotten, mut skipped) = (NodeSet::default(), NodeSet::default());
        let mut failed = Vec::new();
        for alternative in self.with_candidates() {
            let mut nodes = self.nodes_of(alternative);
            nodes -= &forgotten;
            if let Some(required) = &selection.request.required {
                skipped |= &nodes;
                if !required.is_subset(&skipped) {
                    continue;
                }
                skipped.clear();
            }
            let free = FreeNodes::new(selection, &nodes & self.up, trace);
            let miss = match self.start_on(alternative, &free.tested, selection, trace) {
                Ok(placement) => return Ok(placement),
                Err(miss) => miss,
            };
            failed.push(FailedAlternative {
                miss,
                had_busy_node: free.not_busy != free.up,
                idle_fit: IdleFit::find(selection, &nodes, &free, &failed, trace),
            });
            if !self.is_last(alternative) {
                forgotten |= &(&nodes - &free.not_busy);
            }
        }
        if failed.is_empty() {
            has_required(selection.request.required.as_ref(), &skipped, trace);
        }
        let shortfall = failure::name(&failed, blames_required(selection));
        *possible = failure::possible_nodes(failed);
        Err(shortfall)
    }

    /// One bit for each alternative that has candidates.
    fn all(&self) -> u64 {
        (self.groups.iter()).fold(0, |all, group| all | group.alternatives)
    }

    /// From left to right, each as its bit.
    fn with_candidates(&self) -> impl Iterator<Item = u64> + use<> {
        let all = self.all();
        let bits = (0..u64::BITS - all.leading_zeros()).map(|place| 1 << place);
        bits.filter(move |bit| all & bit != 0)
    }

    fn is_last(&self, alternative: u64) -> bool {
        self.all() >> 1 < alternative
    }

    fn has(&self, alternative: u64, group: &NodeGroup) -> bool {
        self.may_mix || group.alternatives & alternative != 0
    }

    fn nodes_of(&self, alternative: u64) -> NodeSet {
        let mut nodes = NodeSet::default();
        let groups = self.groups.iter();
        (groups.filter(|group| self.has(alternative, group))).for_each(|own| nodes |= &own.nodes);
        nodes
    }

    fn start_on(
        &self,
        alternative: u64,
        tested: &NodeSet,
        selection: &mut Selection,
        trace: &mut Trace,
    ) -> Result<Placement, Miss> {
        let config = selection.query.config;
        if config.select.linear
            && let Some(placement) = self.on_lightest(alternative, tested, selection, trace)
        {
            return Ok(placement);
        }
        let preemption = if self.is_last(alternative) || !config.rules.preempt_after_all_features {
            AllowedPreemption::Any
        } else {
            AllowedPreemption::SuspensionOnly
        };
        self.start(tested, preemption, selection, trace)
    }

    fn on_lightest(
        &self,
        alternative: u64,
        tested: &NodeSet,
        selection: &mut Selection,
        trace: &mut Trace,
    ) -> Option<Placement> {
        let (_, lighter) = self.groups.split_last()?;
        let open = tested - selection.occupancy.closed();
        let required = selection.request.required.as_ref();
        let mut nodes = required.map_or_else(NodeSet::default, |required| required & &open);
        let mut own = lighter.iter().filter(|group| self.has(alternative, group));
        own.find_map(|group| {
            nodes |= &(&group.nodes & &open);
            if nodes.len() < selection.range.wanted as usize {
                return None;
            }
            aside(trace, Option::is_some, |trace| {
                (self.start(&nodes, AllowedPreemption::None, selection, trace)).ok()
            })
        })
    }

    fn start(
        &self,
        nodes: &NodeSet,
        preemption: AllowedPreemption,
        selection: &mut Selection,
        trace: &mut Trace,
    ) -> Result<Placement, Miss> {
        let placement = match self.test {
            Test::Now => selection.now(nodes, preemption, trace)?,
            Test::Ever => Placement {
                allocation: Allocation {
                    nodes: selection.ever(nodes, trace)?,
                    ..Allocation::default()
                },
                victims: Vec::new(),
            },
        };
        let chosen = &placement.allocation.nodes;
        if failure::is_surplus(selection, chosen) {
            let (chosen, most) = (chosen.len() as u32, selection.range.max);
            trace.note(|| Note::Blocked(PlacementObstacle::SurplusNodes { chosen, most }.into()));
            return Err(Miss::Resources);
        }
        Ok(placement)
    }
}
