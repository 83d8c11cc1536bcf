//! Whose cores are in the way in one attempt.

use alloc::vec;
use alloc::vec::Vec;

use crate::model::ids::NodeId;
use crate::model::obstacle::placement::Attempt;
use crate::model::sets::CoreSet;
use crate::select::occupancy::{OccupancyView, Presence, RunningJob, Slot};

#[derive(Clone)]
pub struct BlockedCores {
    pub attempt: Attempt,
    /// By slot. Empty where the attempt alone says it.
    roles: Vec<Role>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    None,
    Blocks,
    /// In the way, but for the cores that a lender has too.
    Yields,
    /// About to be suspended.
    Lends,
}

impl BlockedCores {
    pub const fn new(attempt: Attempt) -> Self {
        Self {
            attempt,
            roles: Vec::new(),
        }
    }

    /// These and more. A job that blocks already goes on doing so.
    pub fn and(
        &self,
        attempt: Attempt,
        view: &OccupancyView,
        role: impl Fn(Slot, &RunningJob) -> Role,
    ) -> Self {
        let mut roles = vec![Role::None; view.slot_count()];
        for (slot, running_job) in view.in_rows() {
            let blocks = self.roles.get(slot) == Some(&Role::Blocks);
            roles[slot] = if blocks {
                Role::Blocks
            } else {
                role(slot, running_job)
            };
        }
        Self { attempt, roles }
    }

    pub fn and_blocking(
        &self,
        attempt: Attempt,
        view: &OccupancyView,
        blocks: impl Fn(&RunningJob) -> bool,
    ) -> Self {
        self.and(attempt, view, |_, running_job| {
            if blocks(running_job) {
                Role::Blocks
            } else {
                Role::None
            }
        })
    }

    /// Nothing that another job does with cores matters, nor which blocks it has.
    pub fn is_down(&self) -> bool {
        matches!(self.attempt, Attempt::Ever | Attempt::AnyCores)
    }

    pub fn includes(&self, other: Presence) -> bool {
        matches!(self.role(other), Role::Blocks | Role::Yields)
    }

    pub fn cores(&self, view: &OccupancyView, node: NodeId) -> CoreSet {
        let [mut blocked, mut yielding, mut lent] = <[CoreSet; 3]>::default();
        for other in view.on(node) {
            match self.role(other) {
                Role::None => {}
                Role::Blocks => blocked.union_with(&other.holding.cores),
                Role::Yields => yielding.union_with(&other.holding.cores),
                Role::Lends => lent.union_with(&other.holding.cores),
            }
        }
        if !yielding.is_clear() {
            yielding.difference_with(&lent);
            blocked.union_with(&yielding);
        }
        blocked
    }

    fn role(&self, other: Presence) -> Role {
        match self.attempt {
            Attempt::IdleCores if other.holds_cores() => Role::Blocks,
            _ => self
                .roles
                .get(other.holding.slot)
                .copied()
                .unwrap_or(Role::None),
        }
    }
}
