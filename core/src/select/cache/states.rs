//! Numbers the states that nodes are in, now and as their jobs end.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::room_times::{ForNeed, RoomTimes};
use super::{Ending, Moment, Room};
use crate::model::arrange::Arrange;
use crate::model::config::{Config, Megabytes};
use crate::model::gres::GresStock;
use crate::model::hash::HashMap;
use crate::model::ids::NodeId;
use crate::model::sets::{CoreSet, NodeSet};
use crate::select::gres::NodeGres;
use crate::select::occupancy::{JobRemoval, Occupancy, OccupancyView};
use crate::select::sharing::CoreSharing;

/// Beyond so many, and a few for each node, all are forgotten.
const MOST_STATES: usize = 20_000;

pub type StateId = u32;

/// All that a job which needs idle cores sees of a node.
#[derive(Default, PartialEq, Eq, Hash)]
struct State {
    hardware: NodeId,
    memory: Megabytes,
    cores: CoreSet,
    claimed_whole: bool,
    keeps_cores: bool,
    gres: NodeGres,
}

#[derive(Default)]
pub struct States {
    ids: HashMap<State, StateId>,
    nodes: Vec<Course>,
    /// By slot.
    ends: Vec<Moment>,
    room_times: RoomTimes,
    /// How often the use of a node, or the end of one of its jobs, has changed.
    changes: u64,
}

/// One node's states.
#[derive(Default)]
struct Course {
    /// The first node of its run of like hardware.
    hardware: NodeId,
    present: Lookup,
    /// From each end of a job on it. `None` until the future is asked for.
    later: Option<Vec<(Moment, Lookup)>>,
    /// Each is `None` until it is asked for.
    room: Option<Room>,
    later_room: Option<Vec<(Moment, Room)>>,
    vacant: Option<StateId>,
    /// The count of changes, as of its own last one.
    changed: u64,
}

#[derive(Clone, Copy, Default)]
enum Lookup {
    #[default]
    Unknown,
    Known(StateId),
    /// A job there shares cores, so rows and partitions matter too, or its shards count only in the present.
    Irregular,
}

impl States {
    pub fn new(hardware: Vec<NodeId>) -> Self {
        let course = |hardware| Course {
            hardware,
            ..Course::default()
        };
        Self {
            nodes: hardware.into_iter().map(course).collect(),
            ..Self::default()
        }
    }

    pub fn is_due_for_renewal(&self) -> bool {
        self.nodes.is_empty() || self.ids.len() > MOST_STATES + 4 * self.nodes.len()
    }

    pub fn forget(&mut self, node: NodeId) {
        let course = self.forget_later(node);
        (course.present, course.room) = (Lookup::Unknown, None);
    }

    fn forget_later(&mut self, node: NodeId) -> &mut Course {
        self.room_times.note_change(node);
        self.changes += 1;
        let course = &mut self.nodes[node.index()];
        (course.later, course.later_room, course.changed) = (None, None, self.changes);
        course
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn any_changed_since(&self, nodes: &NodeSet, changes: u64) -> bool {
        nodes
            .iter()
            .any(|node| self.nodes[node.index()].changed > changes)
    }

    pub fn learn_ends(&mut self, endings: &[Ending], occupancy: &Occupancy) {
        for ending in endings {
            if self.ends.len() <= ending.slot {
                self.ends.resize(ending.slot + 1, Moment::PRESENT);
            }
            if core::mem::replace(&mut self.ends[ending.slot], ending.moment) != ending.moment {
                for node in occupancy.in_slot(ending.slot).allocation.nodes.iter() {
                    self.forget_later(node);
                }
            }
        }
    }

    /// The state of the node if nothing ran.
    pub fn vacant(&mut self, node: NodeId) -> StateId {
        let Course {
            hardware, vacant, ..
        } = self.nodes[node.index()];
        let state = vacant.unwrap_or_else(|| {
            self.number(State {
                hardware,
                ..State::default()
            })
        });
        *self.nodes[node.index()].vacant.insert(state)
    }

    /// Which of the nodes have room now. Each run between `breaks` is judged by its first.
    pub fn room_now(
        &mut self,
        config: &Config,
        occupancy: &Occupancy,
        [nodes, breaks]: [&NodeSet; 2],
        need: Room,
    ) -> NodeSet {
        let known = self.room_times.of(need, self.nodes.len());
        if !nodes.is_subset(&known.known_now) {
            let known = Rc::make_mut(known);
            for run in (nodes - &known.known_now).runs(breaks) {
                let node = NodeId::new(run.start);
                let room = (self.nodes[run.start].room)
                    .get_or_insert_with(|| Room::now(config.node(node), occupancy, node));
                known.now.set_run(run, room.covers(&need));
            }
            known.known_now |= nodes;
        }
        nodes & &known.now
    }

    /// The same for later, of nodes that have none now. The ends must have been learnt.
    pub fn room_later(
        &mut self,
        config: &Config,
        occupancy: &Occupancy,
        [nodes, breaks]: [&NodeSet; 2],
        need: Room,
    ) -> Rc<ForNeed> {
        let known = self.room_times.of(need, self.nodes.len());
        if !nodes.is_subset(&known.known_later) {
            let known = ForNeed::reopen(known);
            known.from.resize(self.nodes.len(), Moment::PRESENT);
            for run in (nodes - &known.known_later).runs(breaks) {
                let node = NodeId::new(run.start);
                let steps = (self.nodes[run.start].later_room).get_or_insert_with(|| {
                    Room::after_ends(config.node(node), occupancy, node, &self.ends)
                });
                let first = steps.iter().find(|(_, room)| room.covers(&need));
                first.inspect(|(moment, _)| known.from[run.clone()].fill(*moment));
                known.later.set_run(run, first.is_some());
            }
            known.known_later |= nodes;
        }
        known.clone()
    }

    /// `None` where more than a state decides what the node offers.
    #[inline]
    pub fn at(
        &mut self,
        config: &Config,
        occupancy: &Occupancy,
        node: NodeId,
        moment: Moment,
    ) -> Option<StateId> {
        match *self.lookup(occupancy, node, moment) {
            Lookup::Known(state) => Some(state),
            Lookup::Irregular => None,
            Lookup::Unknown => {
                let state = self.survey(config, &self.view(occupancy, node, moment), node);
                *self.lookup(occupancy, node, moment) =
                    state.map_or(Lookup::Irregular, Lookup::Known);
                state
            }
        }
    }

    /// One that is right about this node only.
    pub fn view<'a>(
        &self,
        occupancy: &'a Occupancy,
        node: NodeId,
        moment: Moment,
    ) -> OccupancyView<'a> {
        let mut view = OccupancyView::new(occupancy);
        for other in OccupancyView::new(occupancy)
            .on(node)
            .filter(|_| moment != Moment::PRESENT)
        {
            if self.ends[other.holding.slot] <= moment {
                view.assume_in(other.holding.slot, JobRemoval::Gone);
            }
        }
        view
    }

    #[inline]
    fn lookup(&mut self, occupancy: &Occupancy, node: NodeId, moment: Moment) -> &mut Lookup {
        let course = &mut self.nodes[node.index()];
        if moment == Moment::PRESENT {
            return &mut course.present;
        }
        let later = course.later.get_or_insert_with(|| {
            let present = OccupancyView::new(occupancy);
            let ends = present
                .on(node)
                .map(|other| (self.ends[other.holding.slot], Lookup::Unknown));
            let mut ends: Vec<_> = ends.collect();
            ends.arrange_by_key(|(end, _)| *end);
            ends
        });
        let passed = later.iter_mut().rfind(|(end, _)| *end <= moment);
        passed.map_or(&mut course.present, |(_, lookup)| lookup)
    }

    fn survey(&mut self, config: &Config, view: &OccupancyView, node: NodeId) -> Option<StateId> {
        let mut state = State {
            hardware: self.nodes[node.index()].hardware,
            memory: view.memory(node),
            gres: view.gres(config, node),
            ..State::default()
        };
        let has_shares = || config.node(node).gres.iter().any(GresStock::is_share);
        if !config.rules.forecast_links_gpus_and_shards
            && state.gres.any_allocated()
            && has_shares()
        {
            return None;
        }
        state.gres.is_unlinked = false;
        for other in view.on(node) {
            let sharing = other.running_job.sharing;
            if sharing.offers_to_share() {
                return None;
            }
            if other.holds_cores() {
                state.cores.union_with(&other.holding.cores);
            }
            state.claimed_whole |= other.active && sharing.claim() == CoreSharing::Node;
            state.keeps_cores |= other.active && sharing.claim() == CoreSharing::OwnCores;
        }
        Some(self.number(state))
    }

    fn number(&mut self, state: State) -> StateId {
        let next = self.ids.len() as StateId;
        *self.ids.entry(state).or_insert(next)
    }
}
