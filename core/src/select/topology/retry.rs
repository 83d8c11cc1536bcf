//! Applies a job's rule to ever fewer nodes until it works.

use alloc::vec::Vec;

use super::budget::Budget;
use super::chooser::{Chooser, Next, Outcome, Setback};
use super::rule::Rule;
use super::{Choice, ChoiceError, Reach, in_bulk};
use crate::model::ids::NodeId;
use crate::model::obstacle::choice::{ChoiceNote, ChoiceObstacle, Lack, Scope};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};
use crate::select::fit::{NodeFit, one_by_one};
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

/// `fits` are in node order. With `idle` given, nodes that are not in it are preferred.
pub fn choose(
    ask: &SelectRequest,
    range: NodeRange,
    mut fits: Vec<NodeFit>,
    idle: Option<&NodeSet>,
    trace: &mut Trace,
) -> Result<Choice, ChoiceError> {
    let most_cpus = ask.request.max_cpus.filter(|_| ask.terms.whole_nodes);
    fits.retain(|fit| fit.cpus > 0 && most_cpus.is_none_or(|most| fit.cpus <= most));
    let rule = Rule::of(ask, range, &fits, idle);
    let mut reach = Reach::new(ask);
    fits.iter()
        .for_each(|fit| reach.add(fit, fit.count as usize));
    let in_vain = !reach.may_suffice(range) && !trace.is_on();
    if matches!(rule, Rule::BestFit) && in_bulk::suits(ask) && !trace.is_on() {
        if in_vain {
            return Err(ChoiceError::Short);
        }
        let mut chooser = Chooser::new(ask, first_range(ask, range), Vec::new(), trace);
        if let Some(fits) = chooser.best_fit_in_bulk(&fits) {
            return Ok(Choice {
                fits,
                within_switches: true,
            });
        }
    }
    let mut chooser = Chooser::new(ask, range, one_by_one(fits), trace);
    if let Err(error) = chooser.persist(rule, in_vain) {
        if let Some(obstacle) = chooser.obstacle {
            chooser.trace.note(|| Note::Blocked(obstacle.into()));
        }
        return Err(error);
    }
    if chooser.trace.is_on() {
        let note = chooser.verdict();
        chooser.trace.note(|| Note::Choice(note));
    }
    let Chooser {
        mut fits,
        chosen,
        within_switches,
        ..
    } = chooser;
    fits.retain(|fit| chosen.contains(fit.node));
    if !ask.gres.is_empty() {
        for fit in &mut fits {
            let threads = ask.config.node(fit.node).shape.cpus_per_core();
            fit.cpus = fit
                .cpus
                .min(fit.offer.cores.count_ones(..) as u32 * threads);
        }
        fits.retain(|fit| fit.cpus > 0);
    }
    Ok(Choice {
        fits,
        within_switches,
    })
}

/// In the first round a job gets no more nodes than it has tasks.
fn first_range(ask: &SelectRequest, range: NodeRange) -> NodeRange {
    let tasks = ask.tasks.filter(|_| ask.request.tasks_per_node.is_none());
    NodeRange {
        max: tasks.map_or(range.max, |tasks| range.max.min(tasks.max(range.min))),
        ..range
    }
}

impl Chooser<'_> {
    /// The error is that of the first attempt after the first round, which has all the nodes.
    fn persist(&mut self, rule: Rule, in_vain: bool) -> Result<(), ChoiceError> {
        let (ask, range) = (self.ask, self.range);
        let wants_gpus = ask.gres.wants_gpus();
        let sizes: Vec<u64> = self.fits.iter().map(|fit| size(fit, wants_gpus)).collect();
        // No later attempt can succeed, or change the error.
        let in_vain = in_vain && ask.config.rules.names_topology_failures;
        let narrowed = self.fits.iter().filter(|_| !ask.gres.is_empty());
        let offers: Vec<_> = narrowed.map(|fit| fit.offer.clone()).collect();
        self.range = first_range(ask, range);
        match self.attempt(rule) {
            Err(setback) if setback.error != ChoiceError::Impossible => self.first_round = false,
            outcome => return outcome.map_err(|setback| setback.error),
        }
        let mut first_error = None;
        let mut smallest_last = Vec::new();
        loop {
            self.range = range;
            for (fit, first) in self.fits.iter_mut().zip(&offers) {
                if fit.offer.cores != first.cores {
                    fit.offer_mut().cores.clone_from(&first.cores);
                }
            }
            let Err(Setback { error, next }) = self.attempt(rule) else {
                return Ok(());
            };
            let is_first = first_error.is_none();
            let first = *first_error.get_or_insert(error);
            let error = match error {
                _ if ask.config.rules.names_topology_failures => first,
                ChoiceError::Topology(_) => ChoiceError::Short,
                last => last,
            };
            if matches!(next, Next::GiveUp) || self.is_hopeless() || in_vain {
                return Err(error);
            }
            if is_first {
                smallest_last.extend(self.candidates.iter().filter(|&n| !self.is_required(n)));
                smallest_last.sort_by_key(|&node| sizes[self.slot(node)]);
                smallest_last.reverse();
            }
            if !self.set_aside(next, &mut smallest_last) {
                return Err(error);
            }
        }
    }

    /// Whether fewer nodes can't help.
    fn is_hopeless(&self) -> bool {
        self.candidates.len() <= self.range.min as usize
    }

    /// Returns whether another attempt is worth making.
    fn set_aside(&mut self, next: Next, smallest_last: &mut Vec<NodeId>) -> bool {
        let at = match next {
            Next::AllOf(nodes) => {
                let overlaps = self.candidates.overlaps(&nodes);
                self.candidates -= &nodes;
                smallest_last.retain(|&node| !nodes.contains(node));
                return overlaps;
            }
            Next::SmallestOf(nodes) if !nodes.is_empty() => {
                smallest_last.iter().rposition(|&node| nodes.contains(node))
            }
            _ => smallest_last.len().checked_sub(1),
        };
        if let Some(at) = at {
            self.candidates.remove(smallest_last.remove(at));
        }
        at.is_some() && !smallest_last.is_empty()
    }

    fn attempt(&mut self, rule: Rule) -> Outcome {
        let ask = self.ask;
        self.chosen.clear();
        self.budget = Budget::new(ask, self.range);
        let mut required = ask.required.iter().flat_map(NodeSet::iter);
        if let Some(node) = required.find(|&node| !self.candidates.contains(node)) {
            let obstacle = ChoiceObstacle::RequiredUnusable(node);
            return self.fail(ChoiceError::Short, Next::GiveUp, |_| obstacle);
        }
        if self.candidates.len() < self.range.min as usize {
            let lack = Lack::nodes(self.range.min, self.candidates.len());
            let obstacle = ChoiceObstacle::Short {
                scope: Scope::Anywhere,
                lack,
            };
            return self.fail(ChoiceError::Short, Next::GiveUp, |_| obstacle);
        }
        rule.apply(self)?;
        self.clip_cores();
        Ok(())
    }

    fn verdict(&self) -> ChoiceNote {
        let candidates: NodeSet = self.fits.iter().map(|fit| fit.node).collect();
        // The lowest byte ranks nodes by their GPUs, and is no weight that anyone set.
        let weight = |node| self.fit(node).weight >> 8;
        let heaviest_chosen = self.chosen.iter().map(weight).max();
        ChoiceNote {
            rule: self.rule,
            chosen: self.chosen.clone(),
            set_aside: &candidates - &self.candidates,
            by_weight: self.candidates.iter().map(weight).max() > heaviest_chosen,
            candidates,
        }
    }
}

/// The order in which nodes are set aside.
fn size(fit: &NodeFit, wants_gpus: bool) -> u64 {
    let gpus = if wants_gpus { fit.gpus } else { 1 };
    u64::from(fit.cpus).saturating_mul(gpus)
}
