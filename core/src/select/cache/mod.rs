//! The shortcuts of selection: what one question leaves behind to make the next one cheap.
//!
//! Neighbours with the same hardware and use are tested once, as a *run*. What a kind of job gets
//! of a node in some state is kept in `verdicts`, and whole answers with the kind. A traced
//! question uses none of this, and so is the plain path that tests compare it with.

mod endings;
mod forecasts;
mod kinds;
mod outcomes;
mod room;
mod room_times;
mod states;

use alloc::rc::{Rc, Weak};
use alloc::vec::Vec;
use core::fmt;

pub use endings::{Ending, Endings, Moment, endings, expected_end, overdue_end};
pub use forecasts::{DependsOn, Forecasts, Question};
pub use kinds::{CachedFit, KindId, Kinds, remember};
pub use outcomes::{KnownOutcome, KnownTest};
pub use room::Room;
pub use room_times::ForNeed;
pub use states::{StateId, States};

use super::occupancy::Occupancy;
use super::query::JobInPartition;
use crate::model::config::{Config, Node};
use crate::model::ids::NodeId;
use crate::model::reserved::ReservedPart;
use crate::model::sets::NodeSet;

/// A clone starts empty, so that a checkpoint of the controller stays small.
#[derive(Default)]
pub struct SelectCache {
    config: Weak<Config>,
    pub(super) breaks: Breaks,
    pub(super) findings: Findings,
}

/// The nodes that differ from the one before.
#[derive(Default)]
pub struct Breaks {
    pub by_hardware: NodeSet,
    pub by_use: NodeSet,
    /// All nodes, for the plain path.
    pub everywhere: NodeSet,
}

impl Breaks {
    /// With each node that a reservation has a part of on its own.
    pub fn around(&self, reserved: &[ReservedPart]) -> Self {
        let mut more = NodeSet::default();
        for node in reserved.iter().flat_map(|part| part.held.nodes.iter()) {
            more.extend([node, NodeId(node.0 + 1)]);
        }
        more &= &self.everywhere;
        Self {
            by_hardware: &self.by_hardware | &more,
            by_use: &self.by_use | &more,
            everywhere: self.everywhere.clone(),
        }
    }
}

#[derive(Default)]
pub struct Findings {
    pub states: States,
    pub kinds: Kinds,
    pub forecasts: Forecasts,
    endings: Rc<Endings>,
    /// That of the started jobs when `endings` was last right, unless a node has changed since.
    started_revision: Option<u64>,
}

impl SelectCache {
    /// Forgets everything unless it was found under this very configuration.
    pub fn bind(&mut self, config: &Rc<Config>) {
        if self.config.as_ptr() != Rc::as_ptr(config) {
            *self = Self {
                config: Rc::downgrade(config),
                ..Self::default()
            };
        }
    }

    pub(super) fn catch_up(&mut self, config: &Config, occupancy: &mut Occupancy) {
        occupancy.repack_rows(config);
        let mut changed = occupancy.take_changed();
        self.findings.kinds.trim();
        if self.findings.states.is_due_for_renewal() {
            self.renew(config);
            changed = config.all_nodes();
        }
        if changed.is_empty() {
            return;
        }
        self.findings.started_revision = None;
        for run in changed.runs(&NodeSet::default()) {
            run.clone()
                .for_each(|node| self.findings.states.forget(NodeId::new(node)));
            for index in run.start.max(1)..config.nodes.len().min(run.end + 1) {
                let (before, node) = (NodeId::new(index - 1), NodeId::new(index));
                let differs = self.breaks.by_hardware.contains(node)
                    || !occupancy.are_used_alike(before, node);
                self.breaks.by_use.set(node, differs);
            }
        }
    }

    fn renew(&mut self, config: &Config) {
        let mut hardware = Vec::with_capacity(config.nodes.len());
        self.breaks.by_hardware.clear();
        for run in config.nodes.chunk_by(Node::is_built_like) {
            let first = NodeId::new(hardware.len());
            self.breaks.by_hardware.insert(first);
            hardware.resize(hardware.len() + run.len(), first);
        }
        self.breaks.everywhere = config.all_nodes();
        self.findings = Findings {
            states: States::new(hardware),
            ..Findings::default()
        };
    }
}

impl Findings {
    /// The started jobs, soonest end first.
    pub fn endings(&mut self, query: &JobInPartition, occupancy: &Occupancy) -> Rc<Endings> {
        let revision = Some(query.jobs.started_revision());
        if core::mem::replace(&mut self.started_revision, revision) != revision {
            let moved = Rc::make_mut(&mut self.endings).catch_up(query, occupancy);
            self.forecasts.note_moved_ends(moved);
            self.states.learn_ends(&self.endings.all, occupancy);
        }
        self.endings.clone()
    }
}

impl Clone for SelectCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for SelectCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SelectCache")
    }
}
