//! Testing a job on each alternative of its constraint, and naming the failure if none will do.
//!
//! The rules are in `docs/rules/tested-nodes.md`, from "Alternatives" on. The settings are
//! `--constraint`, `SelectType` and a node's `Weight`.

use core::iter;

use super::candidates::{NodeGroup, has_required};
use super::free_nodes::{FreeNodes, blames_required};
use super::outcome::{Placement, Shortfall, Test};
use super::search::{AllowedPreemption, Miss, Selection, aside};
use super::topology::ChoiceError;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};

#[derive(Clone, Copy)]
pub struct Alternatives<'a> {
    pub groups: &'a [NodeGroup],
    /// Nodes may come from any group, whatever alternative is being tried.
    pub may_mix: bool,
    pub up: &'a NodeSet,
    pub test: Test,
}

/// What the alternatives on which the job did not start have shown.
#[derive(Default)]
struct Failures {
    any_tested: bool,
    any_busy: bool,
    lacks_licences: bool,
    fits_on_up_nodes: bool,
    /// The nodes of the latest test that passed as if nothing ran.
    possible: Option<NodeSet>,
    start_complaint: Option<ChoiceError>,
    latest_complaint: Option<ChoiceError>,
}

impl Alternatives<'_> {
    /// On failure, `possible` gets the nodes that the job would have if nothing ran.
    pub fn first_that_fits(
        &self,
        selection: &mut Selection,
        possible: &mut Option<NodeSet>,
        trace: &mut Trace,
    ) -> Result<Placement, Shortfall> {
        if !has_required(selection.ask.required.as_ref(), self.up, trace) {
            return Err(Shortfall::Unavailable);
        }
        selection.reweigh(selection.weights);
        let mut failures = Failures::default();
        let (mut forgotten, mut skipped) = (NodeSet::default(), NodeSet::default());
        for (alternative, is_last) in self.in_order() {
            let mut nodes = NodeSet::default();
            (self.groups.iter())
                .filter(|group| self.belongs(group, alternative))
                .for_each(|group| nodes |= &group.nodes);
            nodes -= &forgotten;
            if let Some(required) = &selection.ask.required {
                skipped |= &nodes;
                if !required.is_subset(&skipped) {
                    continue;
                }
                skipped.clear();
            }
            let free = FreeNodes::new(selection, &nodes & self.up, trace);
            if let Some(placement) = self.on_lightest(selection, alternative, &free, trace) {
                return Ok(placement);
            }
            let preemption = if is_last || !selection.query.config.rules.preempt_after_all_features
            {
                AllowedPreemption::Any
            } else {
                AllowedPreemption::SuspensionOnly
            };
            match self.start(selection, &free.tested, preemption, trace) {
                Ok(placement) if is_surplus(selection, &placement.allocation.nodes) => {
                    let (chosen, most) =
                        (placement.allocation.nodes.len() as u32, selection.range.max);
                    trace.note(|| {
                        Note::Blocked(PlacementObstacle::SurplusNodes { chosen, most }.into())
                    });
                    failures.add_start(Miss::Resources, &free);
                }
                Ok(placement) => return Ok(placement),
                Err(miss) => failures.add_start(miss, &free),
            }
            failures.ask_ever(selection, &nodes, &free, trace);
            if !is_last {
                forgotten |= &(&nodes - &free.not_busy);
            }
        }
        if let Some(nodes) = selection
            .ask
            .required
            .as_ref()
            .filter(|_| !failures.any_tested)
        {
            trace.note(|| {
                Note::Blocked(
                    PlacementObstacle::RequiredNodes {
                        nodes: nodes.clone(),
                    }
                    .into(),
                )
            });
        }
        let shortfall = failures.name(selection);
        *possible = failures.possible;
        Err(shortfall)
    }

    /// The bit of each alternative that has candidates, and whether it is the last.
    fn in_order(&self) -> impl Iterator<Item = (u64, bool)> + use<> {
        let mut left = (self.groups.iter()).fold(0, |all, group| all | group.alternatives);
        iter::from_fn(move || {
            let first = 1_u64.checked_shl(left.trailing_zeros())?;
            left -= first;
            Some((first, left == 0))
        })
    }

    fn belongs(&self, group: &NodeGroup, alternative: u64) -> bool {
        self.may_mix || group.alternatives & alternative != 0
    }

    /// Under `select/linear`, tries ever more of the alternative's groups.
    fn on_lightest(
        &self,
        selection: &mut Selection,
        alternative: u64,
        free: &FreeNodes,
        trace: &mut Trace,
    ) -> Option<Placement> {
        let is_linear = selection.query.config.select.linear;
        let (_, lighter) = self.groups.split_last().filter(|_| is_linear)?;
        let open = &free.tested - selection.occupancy.closed();
        let mut so_far = selection.ask.required.clone().unwrap_or_default();
        let mut groups = (lighter.iter()).filter(|group| self.belongs(group, alternative));
        groups.find_map(|group| {
            so_far |= &group.nodes;
            so_far &= &open;
            if so_far.len() < selection.range.wanted as usize {
                return None;
            }
            aside(trace, Option::is_some, |trace| {
                self.start(selection, &so_far, AllowedPreemption::None, trace)
                    .ok()
            })
        })
    }

    fn start(
        &self,
        selection: &mut Selection,
        nodes: &NodeSet,
        preemption: AllowedPreemption,
        trace: &mut Trace,
    ) -> Result<Placement, Miss> {
        if self.test == Test::Now {
            return selection.now(nodes, preemption, trace);
        }
        let mut placement = Placement::default();
        placement.allocation.nodes = selection.ever(nodes, trace)?;
        Ok(placement)
    }
}

impl Failures {
    fn add_start(&mut self, miss: Miss, free: &FreeNodes) {
        self.any_tested = true;
        self.any_busy |= free.not_busy != free.up;
        self.lacks_licences |= miss == Miss::Licences;
        self.start_complaint = complaint(miss);
        self.latest_complaint = complaint(miss);
    }

    /// Tests an alternative as if nothing ran, as far as that could still show anything.
    fn ask_ever(
        &mut self,
        selection: &mut Selection,
        nodes: &NodeSet,
        free: &FreeNodes,
        trace: &mut Trace,
    ) {
        let (asked, fitting) = (selection.range.min, nodes.len() as u32);
        if fitting < asked {
            trace.note(|| Note::Blocked(PlacementObstacle::TooFewNodes { asked, fitting }.into()));
            return;
        }
        if !(selection.ask.required.iter()).all(|required| required.is_subset(nodes)) {
            return;
        }
        if !self.fits_on_up_nodes && free.free.len() >= asked as usize {
            let outcome = selection.ever(&free.up, &mut Trace::off());
            self.fits_on_up_nodes = outcome
                .as_ref()
                .is_ok_and(|nodes| !is_surplus(selection, nodes));
            self.add_ever(outcome);
        }
        if self.possible.is_none() {
            self.add_ever(aside(trace, Result::is_err, |trace| {
                selection.ever(nodes, trace)
            }));
        }
    }

    fn add_ever(&mut self, outcome: Result<NodeSet, Miss>) {
        match outcome {
            Ok(nodes) => self.possible = Some(nodes),
            Err(miss) => self.latest_complaint = complaint(miss),
        }
    }

    fn name(&self, selection: &Selection) -> Shortfall {
        if self.lacks_licences {
            Shortfall::Licences
        } else if self.possible.is_none() {
            Shortfall::Never(self.latest_complaint)
        } else if !self.fits_on_up_nodes && !self.any_busy {
            Shortfall::Unavailable
        } else {
            Shortfall::Busy(self.start_complaint.filter(|_| !blames_required(selection)))
        }
    }
}

fn is_surplus(selection: &Selection, nodes: &NodeSet) -> bool {
    selection.query.config.rules.refuses_surplus_nodes && nodes.len() > selection.range.max as usize
}

fn complaint(miss: Miss) -> Option<ChoiceError> {
    match miss {
        Miss::Choice(error) => Some(error),
        Miss::Resources | Miss::Licences => None,
    }
}
