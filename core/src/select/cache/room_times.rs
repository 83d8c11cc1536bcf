//! A shortcut: from when each node has room for one need, kept until the node changes.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::OnceCell;
use core::ops::Range;

use super::{Moment, Room};
use crate::model::hash::HashMap;
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;

/// Beyond so many, over all needs, all are forgotten.
const MOST_MOMENTS: usize = 1 << 19;
const MOST_CHANGES: usize = 1 << 16;

#[derive(Default)]
pub struct RoomTimes {
    by_need: HashMap<Room, Rc<ForNeed>>,
    /// The nodes whose use, or the end of one of whose jobs, has changed, in that order.
    changes: Vec<NodeId>,
}

#[derive(Clone, Default)]
pub struct ForNeed {
    /// How many of the changes it has taken in.
    seen: usize,
    /// The nodes of which it is known whether they have room now, and those that have.
    pub known_now: NodeSet,
    pub now: NodeSet,
    /// The same for later, of those that have none now.
    pub known_later: NodeSet,
    pub later: NodeSet,
    /// By node, and right for those in `later`.
    pub from: Vec<Moment>,
    /// The runs of nodes that get room together, soonest first.
    in_order: OnceCell<Vec<(Moment, Range<usize>)>>,
}

impl ForNeed {
    /// Call it before what is known for later changes.
    pub fn reopen(known: &mut Rc<Self>) -> &mut Self {
        let known = Rc::make_mut(known);
        known.in_order.take();
        known
    }

    pub fn in_order(&self) -> &[(Moment, Range<usize>)] {
        self.in_order.get_or_init(|| {
            let mut runs: Vec<(Moment, Range<usize>)> = Vec::new();
            for node in self.later.iter_within(&self.known_later).map(NodeId::index) {
                match (self.from[node], runs.last_mut()) {
                    (time, Some((last, run))) if (time, node) == (*last, run.end) => run.end += 1,
                    (time, _) => runs.push((time, node..node + 1)),
                }
            }
            runs.sort_unstable_by_key(|(time, _)| *time);
            runs
        })
    }
}

impl RoomTimes {
    pub fn note_change(&mut self, node: NodeId) {
        if self.changes.len() > MOST_CHANGES {
            *self = Self::default();
        }
        self.changes
            .extend((!self.by_need.is_empty()).then_some(node));
    }

    /// What is still known for the need, on a cluster of so many nodes.
    pub fn of(&mut self, need: Room, node_count: usize) -> &mut Rc<ForNeed> {
        if self.by_need.len() * node_count > MOST_MOMENTS {
            *self = Self::default();
        }
        let shared = self.by_need.entry(need).or_default();
        if shared.seen < self.changes.len() {
            let known = ForNeed::reopen(shared);
            match &self.changes[known.seen..] {
                many if many.len() > node_count => {
                    known.known_now.clear();
                    known.known_later.clear();
                }
                few => few.iter().for_each(|node| {
                    known.known_now.remove(*node);
                    known.known_later.remove(*node);
                }),
            }
            known.seen = self.changes.len();
        }
        shared
    }
}
