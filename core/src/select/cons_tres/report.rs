//! Notes what one node lacks, with the jobs that have it.

use alloc::vec::Vec;

use super::blocked_cores::BlockedCores;
use crate::model::config::{Megabytes, NodeShape};
use crate::model::ids::{JobId, NodeId};
use crate::model::obstacle::gres::GresObstacle;
use crate::model::obstacle::placement::{Clash, PlacementObstacle};
use crate::model::trace::{Note, Trace};
use crate::select::occupancy::{OccupancyView, Presence};
use crate::select::request::SelectRequest;

pub struct NodeReport<'s> {
    pub node: NodeId,
    pub view: &'s OccupancyView<'s>,
    pub blocked_cores: &'s BlockedCores,
    pub trace: &'s mut Trace,
}

impl NodeReport<'_> {
    pub fn is_on(&self) -> bool {
        self.trace.is_on()
    }

    pub fn shape<'a>(&self, request: &SelectRequest<'a>) -> &'a NodeShape {
        &request.config.node(self.node).shape
    }

    /// `obstacle` is given the jobs whose cores are in the way.
    pub fn lacks(&mut self, obstacle: impl FnOnce(Vec<JobId>) -> PlacementObstacle) {
        let in_the_way = |other: Presence| self.blocked_cores.includes(other);
        let jobs = || self.view.jobs_on(self.node, in_the_way);
        self.trace
            .note(|| Note::NodeRefused(self.node, obstacle(jobs()).into()));
    }

    pub fn memory(&mut self, asked: Megabytes, free: Megabytes, total: Megabytes) {
        let (view, node) = (self.view, self.node);
        self.lacks(|_| {
            let jobs = view.jobs_on(node, |other| other.holding.share.memory > 0);
            PlacementObstacle::Memory {
                asked,
                free,
                total,
                jobs,
            }
        });
    }

    pub fn occupied(&mut self, clash: Clash, in_the_way: &dyn Fn(Presence) -> bool) {
        let (view, node) = (self.view, self.node);
        self.lacks(|_| PlacementObstacle::Occupied {
            clash,
            jobs: view.jobs_on(node, in_the_way),
        });
    }

    pub fn gres<T>(&mut self, outcome: Result<T, GresObstacle>) -> Option<T> {
        let noted = outcome.map_err(|obstacle| {
            self.trace
                .note(|| Note::NodeRefused(self.node, obstacle.into()))
        });
        noted.ok()
    }
}
