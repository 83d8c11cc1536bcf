//! How an attempt ends: what Slurm reports, which nodes are set aside, and the real obstacle.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::ChoiceError;
use super::picker::NodePicker;
use crate::model::arrange::Arrange;
use crate::model::ids::NodeId;
use crate::model::obstacle::choice::{ChoiceObstacle, Lack, Scope};
use crate::model::sets::NodeSet;
use crate::select::gres::Tally;

#[derive(Clone, Copy)]
pub(super) struct Placed {
    /// The required nodes completed the job.
    pub as_required: bool,
    pub within_switches: bool,
}

impl Placed {
    pub const BY_RULE: Self = Self {
        as_required: false,
        within_switches: true,
    };
    pub const AS_REQUIRED: Self = Self {
        as_required: true,
        ..Self::BY_RULE
    };
}

pub(super) struct Setback {
    pub error: ChoiceError,
    pub set_aside: SetAside,
    /// Only while traced.
    pub obstacle: Option<Box<ChoiceObstacle>>,
}

/// The nodes that the next attempt does without.
pub(super) enum SetAside {
    Smallest,
    SmallestOf(NodeSet),
    All(NodeSet),
    /// There is no next attempt.
    Final,
}

impl NodePicker<'_, '_> {
    pub fn setback(
        &self,
        error: ChoiceError,
        set_aside: SetAside,
        obstacle: impl FnOnce() -> ChoiceObstacle,
    ) -> Setback {
        Setback {
            error,
            set_aside,
            obstacle: self.trace.is_on().then(|| Box::new(obstacle())),
        }
    }

    /// For the complaints that older releases take to be impossible.
    pub fn once_impossible(&self, complaint: ChoiceError) -> ChoiceError {
        if self.request.config.rules.names_topology_failures {
            complaint
        } else {
            ChoiceError::Impossible
        }
    }

    /// The end of a rule that may take any of the nodes.
    pub fn placed_if(&self, has_enough: bool) -> Result<Placed, Setback> {
        let obstacle = || self.short(Scope::Anywhere, &self.nodes);
        (has_enough.then_some(Placed::BY_RULE))
            .ok_or_else(|| self.setback(ChoiceError::Short, SetAside::Smallest, obstacle))
    }

    /// Why `nodes`, the most promising in their `scope`, are not enough.
    pub fn short(&self, scope: Scope, nodes: &NodeSet) -> ChoiceObstacle {
        let lack = (self.lack_of_best(nodes)).unwrap_or_else(|| self.lack_of_taken());
        ChoiceObstacle::Short { scope, lack }
    }

    /// What no choice among the nodes could make up for.
    fn lack_of_best(&self, nodes: &NodeSet) -> Option<Lack> {
        let is_of_use = |node: &NodeId| self.taken.contains(*node) || self.worth(*node) > 0;
        let mut useful: Vec<NodeId> = nodes.iter().filter(is_of_use).collect();
        if useful.len() < self.range.min as usize {
            return Some(Lack::nodes(self.range.min, useful.len()));
        }
        useful.arrange_by_key(|node| Reverse(self.worth(*node)));
        let count = useful.len().min(self.range.max as usize);
        let cpus = useful[..count]
            .iter()
            .map(|node| u64::from(self.worth(*node)));
        let found = cpus.sum();
        if found < u64::from(self.cpus) {
            return Some(self.lack_of_cpus(found, count));
        }
        let offers: Vec<_> = useful
            .iter()
            .map(|node| &self.fit(*node).offer.gres)
            .collect();
        let largest = Tally::of_largest(&self.request.gres, &offers, count);
        let (gres_request, found) = largest.unmet(&self.request.gres, &Tally::default())?;
        Some(Lack::gres(gres_request, found, count))
    }

    fn lack_of_taken(&self) -> Lack {
        let need = &self.need;
        let count = (i64::from(self.range.min) - need.fewest) as usize;
        match need.unmet_gres() {
            _ if need.fewest > 0 => Lack::nodes(self.range.min, count),
            _ if need.cpus > 0 => {
                self.lack_of_cpus((i64::from(self.cpus) - need.cpus) as u64, count)
            }
            Some((gres_request, found)) => Lack::gres(gres_request, found, count),
            None => Lack::nodes(self.range.wanted, count),
        }
    }

    fn lack_of_cpus(&self, found: u64, nodes: usize) -> Lack {
        Lack::Cpus {
            asked: self.cpus.into(),
            found,
            nodes: nodes as u64,
        }
    }
}
