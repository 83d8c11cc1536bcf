//! The state of one choice, and the moves that all rules share.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::ChoiceError;
use super::budget::Budget;
use crate::model::ids::NodeId;
use crate::model::obstacle::choice::{ChoiceObstacle, ChoiceRule, Lack, Scope};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};
use crate::select::fit::{NodeFit, Offer};
use crate::select::gres::Tally;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

pub(super) struct Chooser<'a> {
    pub ask: &'a SelectRequest<'a>,
    pub range: NodeRange,
    pub fits: Vec<NodeFit>,
    /// Each node's place in `fits`.
    slots: Vec<u32>,
    /// What `appraise` last said of each fit.
    offered: Vec<u32>,
    /// The nodes that are not set aside.
    pub candidates: NodeSet,
    pub chosen: NodeSet,
    pub budget: Budget,
    pub first_round: bool,
    pub rule: ChoiceRule,
    pub within_switches: bool,
    pub trace: &'a mut Trace,
    /// Kept only while tracing: the cause of the first failure that counts.
    pub obstacle: Option<ChoiceObstacle>,
    /// The nodes whose refusal is already in the trace.
    noted: NodeSet,
}

/// How an attempt ends.
pub(super) type Outcome = Result<(), Setback>;

pub(super) struct Setback {
    pub error: ChoiceError,
    pub next: Next,
}

/// What to set aside before the next attempt.
pub(super) enum Next {
    GiveUp,
    Smallest,
    SmallestOf(NodeSet),
    AllOf(NodeSet),
}

/// A fit as it was before its appraisal.
pub(super) struct Appraised {
    offer: Rc<Offer>,
    cpus: u32,
    slot: usize,
}

/// What some nodes offer together.
#[derive(Clone)]
pub(super) struct Pool {
    pub nodes: i64,
    pub cpus: i64,
    gres: Tally,
}

impl<'a> Chooser<'a> {
    pub fn new(
        ask: &'a SelectRequest<'a>,
        range: NodeRange,
        fits: Vec<NodeFit>,
        trace: &'a mut Trace,
    ) -> Self {
        let mut slots = vec![0; fits.last().map_or(0, |fit| fit.node.index() + 1)];
        for (slot, fit) in fits.iter().enumerate() {
            slots[fit.node.index()] = slot as u32;
        }
        Self {
            ask,
            range,
            chosen: NodeSet::with_room(slots.len()),
            slots,
            offered: fits.iter().map(|fit| fit.cpus).collect(),
            candidates: fits.iter().rev().map(|fit| fit.node).collect(),
            fits,
            budget: Budget::default(),
            first_round: true,
            rule: ChoiceRule::BestFit,
            within_switches: true,
            trace,
            obstacle: None,
            noted: NodeSet::default(),
        }
    }

    pub fn slot(&self, node: NodeId) -> usize {
        self.slots[node.index()] as usize
    }

    pub fn fit(&self, node: NodeId) -> &NodeFit {
        &self.fits[self.slot(node)]
    }

    pub fn offered(&self, node: NodeId) -> u32 {
        self.offered[self.slot(node)]
    }

    #[inline]
    pub fn is_required(&self, node: NodeId) -> bool {
        (self.ask.required.as_ref()).is_some_and(|required| required.contains(node))
    }

    /// The CPUs that the job could use on the node, given what it has so far.
    pub fn appraise(&mut self, node: NodeId) -> u32 {
        let slot = self.slot(node);
        let appraisal = (self.budget).appraise(self.ask, &mut self.fits[slot], self.first_round);
        self.offered[slot] = appraisal.unwrap_or_else(|obstacle| {
            if self.trace.is_on() && !self.first_round && !self.noted.contains(node) {
                self.noted.insert(node);
                self.trace.note(|| Note::NodeRefused(node, obstacle.into()));
            }
            0
        });
        self.offered[slot]
    }

    /// A shortcut for a series of appraisals between which nothing is taken.
    #[inline]
    pub fn appraise_next(&mut self, node: NodeId, last: &mut Option<Appraised>) -> u32 {
        let slot = self.slot(node);
        let fit = &self.fits[slot];
        let is_alike =
            |last: &&Appraised| Rc::ptr_eq(&last.offer, &fit.offer) && last.cpus == fit.cpus;
        let Some(&Appraised { slot: like, .. }) = last.as_ref().filter(is_alike) else {
            *last = Some(Appraised {
                offer: fit.offer.clone(),
                cpus: fit.cpus,
                slot,
            });
            return self.appraise(node);
        };
        if !self.ask.gres.is_empty() {
            self.fits[slot] = NodeFit {
                node,
                weight: fit.weight,
                ..self.fits[like].clone()
            };
        }
        self.offered[slot] = self.offered[like];
        self.offered[slot]
    }

    /// Adds the node with at most `offered` of its CPUs, unless it is of no use.
    #[inline]
    pub fn take_with(&mut self, node: NodeId, offered: u32) -> bool {
        let slot = self.slot(node);
        let cpus = self.budget.claim(self.ask, &mut self.fits[slot], offered);
        if cpus > 0 {
            self.budget.spend(1, cpus);
            self.chosen.insert(node);
        }
        cpus > 0
    }

    /// Adds a node as it was last appraised.
    pub fn take(&mut self, node: NodeId) -> bool {
        let offered = self.offered(node);
        offered > 0 && !self.chosen.contains(node) && self.take_with(node, offered)
    }

    pub fn appraise_and_take(&mut self, node: NodeId) -> bool {
        let offered = self.appraise(node);
        self.take_with(node, offered)
    }

    /// Takes the nodes that the job names. `busy` is the error if one is of no use.
    pub fn take_required(&mut self, busy: ChoiceError) -> Outcome {
        let ask = self.ask;
        for node in ask.required.iter().flat_map(NodeSet::iter) {
            if !self.appraise_and_take(node) {
                return self.fail(busy, Next::GiveUp, |_| {
                    ChoiceObstacle::RequiredUnusable(node)
                });
            }
        }
        Ok(())
    }

    /// Whether the named nodes are all that the job needs. Fails with `full` if they aren't, and
    /// leave no room for others.
    pub fn required_suffice(&mut self, full: ChoiceError) -> Result<bool, Setback> {
        if self.ask.required.is_none() {
            return Ok(false);
        }
        if self.is_complete() && self.budget.room >= 0 {
            self.rule = ChoiceRule::Required;
            return Ok(true);
        }
        if self.budget.room <= 0 {
            let named = self.chosen.clone();
            return self.fall_short(full, Next::GiveUp, Scope::Required, &named);
        }
        Ok(false)
    }

    /// The start of the rules that know no topology. Returns whether the job is complete.
    pub fn begin_flat(&mut self) -> Result<bool, Setback> {
        self.take_required(ChoiceError::Short)?;
        if self.required_suffice(ChoiceError::Short)? {
            return Ok(true);
        }
        let cpus = (i64::from(self.ask.min_cpus) - self.budget.cpus).unsigned_abs();
        match self.ask.request.max_cpus.map(u64::from) {
            Some(most) if cpus > most => self.fail(ChoiceError::Short, Next::GiveUp, |_| {
                ChoiceObstacle::RequiredTooLarge { cpus, most }
            }),
            _ => Ok(false),
        }
    }

    /// The end of those rules: the job runs if it has its resources and `enough_nodes`.
    pub fn end_flat(&mut self, enough_nodes: bool) -> Outcome {
        if enough_nodes && self.budget.has_resources(self.ask) {
            return Ok(());
        }
        let all = self.candidates.clone();
        self.fall_short(ChoiceError::Short, Next::Smallest, Scope::Anywhere, &all)
    }

    /// The job has all that it would like.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.budget.nodes <= 0 && self.budget.has_resources(self.ask)
    }

    /// The job has all that it can't do without.
    pub fn is_viable(&self) -> bool {
        self.budget.min_nodes <= 0 && self.budget.has_resources(self.ask)
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.budget.room == 0 || self.is_complete()
    }

    /// Whether so many more nodes would bring the job within its range.
    pub fn nodes_suffice(&self, more: i64) -> bool {
        more >= self.budget.nodes - i64::from(self.range.wanted.saturating_sub(self.range.min))
    }

    pub fn empty_pool(&self) -> Pool {
        Pool {
            nodes: 0,
            cpus: 0,
            gres: Tally::new(&self.ask.gres),
        }
    }

    #[inline]
    pub fn add_to(&self, pool: &mut Pool, node: NodeId) {
        pool.nodes += 1;
        pool.cpus += i64::from(self.offered(node));
        if pool.gres.is_needed() {
            pool.gres.pool(&self.fit(node).offer.gres);
        }
    }

    /// Whether the pool holds the CPUs and GRES that the job still needs.
    pub fn covers_resources(&self, pool: &Pool) -> bool {
        pool.cpus >= self.budget.cpus
            && self
                .budget
                .tally
                .unmet(&self.ask.gres, &pool.gres)
                .is_none()
    }

    pub fn suffices(&self, pool: &Pool) -> bool {
        self.covers_resources(pool) && self.nodes_suffice(pool.nodes)
    }

    /// The candidates in groups of equal weight, lightest first.
    pub fn by_weight(&self) -> Vec<Vec<NodeId>> {
        let mut nodes: Vec<NodeId> = self.candidates.iter().collect();
        let weight = |node: &NodeId| self.fit(*node).weight;
        nodes.sort_by_key(weight);
        let groups = nodes.chunk_by(|a, b| weight(a) == weight(b));
        groups.map(<[NodeId]>::to_vec).collect()
    }

    pub fn clip_cores(&mut self) {
        for node in self.chosen.iter().filter(|_| !self.ask.gres.is_empty()) {
            let fit = &mut self.fits[self.slots[node.index()] as usize];
            fit.clip_cores(&self.ask.config.node(node).shape);
        }
    }

    /// Older releases take these failures as final.
    pub fn once_impossible(&self, error: ChoiceError) -> ChoiceError {
        match self.ask.config.rules.names_topology_failures {
            true => error,
            false => ChoiceError::Impossible,
        }
    }

    pub fn fail<T>(
        &mut self,
        error: ChoiceError,
        next: Next,
        obstacle: impl FnOnce(&Self) -> ChoiceObstacle,
    ) -> Result<T, Setback> {
        let counts = !self.first_round || error == ChoiceError::Impossible;
        if self.trace.is_on() && counts && self.obstacle.is_none() {
            self.obstacle = Some(obstacle(self));
        }
        Err(Setback { error, next })
    }

    /// Fails because `best`, the most promising nodes within one `scope`, are too little.
    pub fn fall_short<T>(
        &mut self,
        error: ChoiceError,
        next: Next,
        scope: Scope,
        best: &NodeSet,
    ) -> Result<T, Setback> {
        self.fail(error, next, |chooser| {
            let lack = chooser.lack_among(best, scope);
            ChoiceObstacle::Short { scope, lack }
        })
    }

    /// What even the largest of these nodes lack, or else what the chosen ones do.
    fn lack_among(&self, nodes: &NodeSet, scope: Scope) -> Lack {
        let segment = self.ask.request.segment.filter(|_| scope == Scope::Segment);
        let parts = segment.map_or(1, |size| (self.range.min / size.max(1)).max(1));
        let (asked, most) = (self.range.min / parts, (self.range.max / parts) as usize);
        let mut usable: Vec<NodeId> = (nodes & &self.candidates).iter().collect();
        usable.retain(|&node| self.offered(node) > 0);
        if usable.len() < asked as usize {
            return Lack::nodes(asked, usable.len());
        }
        usable.sort_by_key(|&node| Reverse(self.offered(node)));
        let (asked_cpus, count) = (u64::from(self.ask.min_cpus / parts), usable.len().min(most));
        let cpus = |count| {
            usable
                .iter()
                .take(count)
                .map(|&n| u64::from(self.offered(n)))
                .sum()
        };
        let too_few_cpus = |found, nodes: usize| Lack::Cpus {
            asked: asked_cpus,
            found,
            nodes: nodes as u64,
        };
        if cpus(count) < asked_cpus {
            return too_few_cpus(cpus(count), count);
        }
        let offers: Vec<_> = usable
            .iter()
            .map(|&node| &self.fit(node).offer.gres)
            .collect();
        let largest = Tally::of_largest(&self.ask.gres, &offers, count);
        for (tally, nodes) in [(&largest, count), (&self.budget.tally, self.chosen.len())] {
            if let Some((request, found)) = tally.unmet(&self.ask.gres, &Tally::default()) {
                return Lack::gres(request, found, nodes);
            }
        }
        match u64::try_from(self.budget.cpus) {
            Ok(missing @ 1..) => {
                too_few_cpus(asked_cpus.saturating_sub(missing), self.chosen.len())
            }
            _ => Lack::nodes(asked, self.chosen.len()),
        }
    }
}
