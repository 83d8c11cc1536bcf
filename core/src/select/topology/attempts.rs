//! "Attempts" in `choosing-nodes.md`: a rule is tried again on ever fewer, larger nodes.

use alloc::vec::Vec;

use super::picker::NodePicker;
use super::rule::Rule;
use super::setback::{Placed, SetAside, Setback};
use super::{Choice, ChoiceError, Reach, like_nodes, required};
use crate::model::ids::NodeId;
use crate::model::obstacle::choice::{ChoiceNote, ChoiceObstacle, ChoiceRule, Scope};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};
use crate::select::fit::{NodeFit, node_set};
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

/// `fits` are in node order. `idle` is given where busy nodes come first.
pub fn choose(
    request: &SelectRequest,
    range: NodeRange,
    mut fits: Vec<NodeFit>,
    idle: Option<&NodeSet>,
    trace: &mut Trace,
) -> Result<Choice, ChoiceError> {
    let candidates = trace.is_on().then(|| node_set(&fits));
    fits.retain(|fit| !is_too_large(request, fit));
    let nodes = node_set(&fits);
    let rule = Rule::of(request, range, &nodes, idle);
    if !trace.is_on() && !rule.has_complaints() {
        if matches!(rule, Rule::BestFit)
            && let Some(fits) =
                like_nodes::best_fit(request, rule.range(request, range, true), &fits)
        {
            return Ok(Choice {
                fits,
                within_switches: true,
            });
        }
        if !Reach::of_largest(request, fits.iter(), rule.most_nodes(range)).may_suffice(range) {
            return Err(ChoiceError::Short);
        }
    }
    let mut attempts = Attempts {
        picker: NodePicker::new(request, range, fits, nodes, trace),
        range,
        idle,
        rule,
        set_aside: NodeSet::default(),
    };
    match attempts.until_placed() {
        Ok(placed) => Ok(attempts.into_choice(placed, candidates)),
        Err(Setback {
            error, obstacle, ..
        }) => {
            if let Some(obstacle) = obstacle {
                trace.note(|| Note::Blocked((*obstacle).into()));
            }
            Err(match error {
                ChoiceError::Topology(_) if !request.config.rules.names_topology_failures => {
                    ChoiceError::Short
                }
                ChoiceError::Impossible if !request.config.rules.names_impossible_topology => {
                    ChoiceError::Short
                }
                error => error,
            })
        }
    }
}

/// Whether a job that takes whole nodes would get more than its maximum of CPUs on this one.
pub(super) fn is_too_large(request: &SelectRequest, fit: &NodeFit) -> bool {
    request.sharing.whole_nodes
        && request
            .job_request
            .max_cpus
            .is_some_and(|most| fit.cpus > most)
}

struct Attempts<'p, 'a> {
    picker: NodePicker<'p, 'a>,
    range: NodeRange,
    idle: Option<&'p NodeSet>,
    /// That of the latest attempt.
    rule: Rule<'p>,
    set_aside: NodeSet,
}

impl Attempts<'_, '_> {
    /// Fails with the obstacle of the second attempt, and the error that the release reports.
    fn until_placed(&mut self) -> Result<Placed, Setback> {
        if !self.picker.request.config.rules.sets_aside_one_node {
            return self
                .attempt(true)
                .or_else(|setback| self.size_by_size(setback));
        }
        match self.attempt(true) {
            Err(setback) if setback.error != ChoiceError::Impossible => {}
            outcome => return outcome,
        }
        let mut reported = match self.attempt(false) {
            Ok(placed) => return Ok(placed),
            Err(setback) => setback,
        };
        let reports_last = !self.picker.request.config.rules.names_topology_failures;
        // An error that is still to come can't be skipped.
        let may_skip = !(self.picker.trace.is_on() || reports_last && self.rule.has_complaints());
        while self.set_aside(&reported.set_aside) && (!may_skip || self.is_within_reach()) {
            let setback = match self.attempt(false) {
                Ok(placed) => return Ok(placed),
                Err(setback) => setback,
            };
            reported.set_aside = setback.set_aside;
            if reports_last {
                reported.error = setback.error;
            }
        }
        Err(reported)
    }

    /// The attempts of older releases after the first, each without the nodes up to some size.
    fn size_by_size(&mut self, mut setback: Setback) -> Result<Placed, Setback> {
        let fewest = self.range.min as usize;
        if self.picker.nodes.len() <= fewest {
            return self.attempt(false);
        }
        let size = |fit: &NodeFit| u64::from(fit.cpus).saturating_add(fit.gpus);
        let largest = self.picker.fits().map(size).max().unwrap_or(0);
        let required = required::nodes(self.picker.request);
        let is_optional = |fit: &&NodeFit| {
            size(fit) > 0 && !required.is_some_and(|nodes| nodes.contains(fit.node))
        };
        let (mut bound, mut obstacle) = (1, None);
        while bound < largest && self.picker.nodes.len() > fewest {
            let small = (self.picker.fits().filter(is_optional)).filter(|fit| size(fit) <= bound);
            let singly = self.picker.request.config.rules.sets_aside_singly;
            let small = (0..)
                .zip(small)
                .filter(|(place, fit)| !singly || *place == 0 || size(fit) < bound);
            let spare = self.picker.nodes.len() - fewest;
            let small: NodeSet = small.map(|(_, fit)| fit.node).take(spare).collect();
            self.picker.nodes -= &small;
            self.set_aside |= &small;
            setback = match self.attempt(false) {
                Ok(placed) => return Ok(placed),
                Err(setback) => setback,
            };
            obstacle = obstacle.or(setback.obstacle.take());
            let smallest = self.picker.fits().filter(is_optional).map(size).min();
            bound = smallest.map_or(largest, |smallest| smallest.max(bound));
        }
        setback.obstacle = obstacle.or(setback.obstacle);
        Err(setback)
    }

    fn attempt(&mut self, is_first: bool) -> Result<Placed, Setback> {
        let picker = &mut self.picker;
        let request = picker.request;
        self.rule = Rule::of(request, self.range, &picker.nodes, self.idle);
        picker.begin_attempt(self.rule.range(request, self.range, is_first), is_first);
        let missing = required::nodes(request)
            .and_then(|required| required.iter().find(|node| !picker.nodes.contains(*node)));
        if missing.is_some() || picker.nodes.len() < self.range.min as usize {
            let obstacle = || {
                let too_few = || picker.short(Scope::Anywhere, &picker.nodes);
                missing.map_or_else(too_few, ChoiceObstacle::RequiredUnusable)
            };
            return Err(picker.setback(ChoiceError::Short, SetAside::Final, obstacle));
        }
        self.rule.apply(picker)
    }

    /// Whether there is another attempt to make, without those nodes.
    fn set_aside(&mut self, which: &SetAside) -> bool {
        let picker = &self.picker;
        if picker.nodes.len() <= self.range.min as usize {
            return false;
        }
        let required = required::nodes(picker.request);
        let is_optional = |node: &NodeId| !required.is_some_and(|nodes| nodes.contains(*node));
        let smallest = |nodes: &NodeSet| {
            let optional = nodes.iter().filter(is_optional);
            let others_remain = picker.nodes.iter().filter(is_optional).nth(1).is_some();
            let node = optional.min_by_key(|node| picker.size(*node));
            NodeSet::from_iter(node.filter(|_| others_remain))
        };
        let nodes = match which {
            SetAside::Final => return false,
            SetAside::All(nodes) => nodes.clone(),
            SetAside::SmallestOf(nodes) if !nodes.is_empty() => smallest(nodes),
            SetAside::SmallestOf(_) | SetAside::Smallest => smallest(&picker.nodes),
        };
        self.picker.nodes -= &nodes;
        self.set_aside |= &nodes;
        !nodes.is_empty()
    }

    fn is_within_reach(&self) -> bool {
        let most = self.rule.most_nodes(self.range);
        Reach::of_largest(self.picker.request, self.picker.fits(), most).may_suffice(self.range)
    }

    /// `candidates` are given only while traced.
    fn into_choice(mut self, placed: Placed, candidates: Option<NodeSet>) -> Choice {
        let picker = &mut self.picker;
        let fits = picker.taken_fits();
        if let Some(candidates) = candidates {
            let weight = |fit: &NodeFit| fit.weight.told_weight();
            let note = ChoiceNote {
                rule: if placed.as_required {
                    ChoiceRule::Required
                } else {
                    self.rule.name(picker.request)
                },
                chosen: node_set(&fits),
                candidates,
                set_aside: self.set_aside,
                by_weight: picker.fits().map(weight).max() > fits.iter().map(weight).max(),
            };
            picker.trace.note(|| Note::Choice(note));
        }
        Choice {
            fits,
            within_switches: placed.within_switches,
        }
    }
}
