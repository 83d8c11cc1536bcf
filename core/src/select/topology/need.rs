//! "What a job lacks" in `choosing-nodes.md`: the counts that fall as it takes nodes.

use crate::model::gres::GresRequest;
use crate::select::gres::{JobGres, NodeOffer, Tally};
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

/// Each count is what is left, and can fall below zero.
#[derive(Clone)]
pub struct JobNeed<'a> {
    pub cpus: i64,
    pub aim: i64,
    pub fewest: i64,
    pub room: i64,
    /// How many nodes short of its aim are still enough in number.
    slack: i64,
    /// The GRES per job that it has.
    pub found: Tally,
    gres: JobGres<'a>,
}

/// What some nodes are worth together.
#[derive(Clone, Default)]
pub struct JointWorth {
    pub nodes: i64,
    pub cpus: i64,
    gres: Tally,
}

impl JointWorth {
    /// Adds `count` nodes that are each worth `cpus`.
    pub fn add(&mut self, count: usize, cpus: u32) {
        self.nodes += count as i64;
        self.cpus += count as i64 * i64::from(cpus);
    }

    pub fn add_gres(&mut self, offer: &NodeOffer) {
        if self.gres.is_needed() {
            self.gres.pool(offer);
        }
    }
}

impl<'a> JobNeed<'a> {
    pub fn new(request: &SelectRequest<'a>, range: NodeRange) -> Self {
        let mut need = Self::without_gres(request, range);
        need.found = Tally::new(&request.gres);
        if need.found.is_needed() {
            need.aim = need.fewest;
        }
        need
    }

    pub fn without_gres(request: &SelectRequest<'a>, range: NodeRange) -> Self {
        Self {
            cpus: request.min_cpus.into(),
            aim: range.wanted.into(),
            fewest: range.min.into(),
            room: range.max.into(),
            slack: range.wanted.saturating_sub(range.min).into(),
            found: Tally::default(),
            gres: request.gres,
        }
    }

    /// The worth of no nodes, ready to add up the GRES that this job counts.
    pub fn no_nodes(&self) -> JointWorth {
        let mut worth = JointWorth::default();
        if self.found.is_needed() {
            worth.gres = Tally::new(&self.gres);
        }
        worth
    }

    /// The job gets a node that counts for `cpus`.
    pub fn count(&mut self, cpus: u32) {
        self.cpus -= i64::from(cpus);
        self.aim -= 1;
        self.fewest -= 1;
        self.room -= 1;
    }

    /// The nodes that it must have besides the next.
    pub fn further_nodes(&self) -> i64 {
        (self.fewest - 1).max(0)
    }

    /// A count per job that is not reached, and how much of it is found.
    pub fn unmet_gres(&self) -> Option<(&'a GresRequest, u64)> {
        self.found.unmet(&self.gres, &Tally::default())
    }

    pub fn is_supplied_by(&self, worth: &JointWorth) -> bool {
        worth.cpus >= self.cpus && self.found.unmet(&self.gres, &worth.gres).is_none()
    }

    pub fn are_enough(&self, nodes: i64) -> bool {
        nodes >= self.aim - self.slack
    }

    pub fn is_held_by(&self, worth: &JointWorth) -> bool {
        self.are_enough(worth.nodes) && self.is_supplied_by(worth)
    }

    /// Whether the nodes that it has are all that it must have, by the measure of best fit.
    pub fn is_held(&self) -> bool {
        self.are_enough(0) && self.is_supplied()
    }

    pub fn is_supplied(&self) -> bool {
        self.cpus <= 0 && self.unmet_gres().is_none()
    }

    pub fn is_complete(&self) -> bool {
        self.aim <= 0 && self.is_supplied()
    }

    pub fn is_viable(&self) -> bool {
        self.fewest <= 0 && self.is_supplied()
    }

    pub fn is_finished(&self) -> bool {
        self.room == 0 || self.is_complete()
    }

    pub fn has_no_room(&self) -> bool {
        self.room <= 0
    }

    /// The job now wants `wanted` nodes and aims at them, having `taken` of its `fewest`.
    pub fn settle_for(&mut self, wanted: u32, fewest: u32, taken: usize) {
        self.aim = i64::from(wanted) - taken as i64;
        self.slack = wanted.saturating_sub(fewest).into();
    }
}
