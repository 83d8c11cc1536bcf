//! The cores and GRES that a reservation has of nodes that it doesn't take whole.

use alloc::boxed::Box;
use alloc::rc::Rc;

use super::allocation::{Allocation, NodeShare};
use super::gres::{GresAllocation, GresKind};
use super::ids::NodeId;
use super::obstacle::limit::{LimitObstacle, ReservationBar, Window};
use super::sets::NodeSet;
use super::time::Instant;

/// A partial reservation, as it bears on one job.
#[derive(Clone, Debug)]
pub struct ReservedPart {
    pub window: Window,
    /// When the job would end.
    pub job_end: Instant,
    /// The job is inside, and keeps to it. Otherwise it keeps out.
    pub is_own: bool,
    /// It is left from another try, and only its GRES count.
    pub lingers: bool,
    pub held: Rc<Allocation>,
    /// As they were asked for. Requests for other kinds don't see them.
    pub gres: Rc<[GresKind]>,
}

impl ReservedPart {
    pub fn bears_on(&self, node: NodeId) -> bool {
        self.is_own || self.held.nodes.contains(node)
    }

    /// What it holds on the node, as a request for this kind sees it.
    pub fn gres_on<'a>(
        &'a self,
        node: NodeId,
        kind: &'a GresKind,
    ) -> impl Iterator<Item = &'a GresAllocation> {
        let share = self.held.shares.of(node);
        let seen = share.filter(|_| self.gres.contains(kind));
        (seen.into_iter().flat_map(|share| &share.gres))
            .filter(move |held| held.kind.name == kind.name)
    }

    /// With what it holds of these nodes. `suffices` is whether the job could run on that alone.
    pub fn obstacle(&self, nodes: &NodeSet, suffices: bool) -> LimitObstacle {
        let sum = |of: &dyn Fn(&NodeShare) -> u64| {
            let shares = self.held.shares.by_node();
            let shares = shares.filter(|(node, _)| nodes.contains(*node));
            shares.map(|(_, share)| of(share)).sum()
        };
        let cores = sum(&|share| share.cores.count_ones(..) as u64);
        let gres = self.gres.first().map(|kind| {
            let count = sum(&|share| {
                let named = share.gres.iter().filter(|held| held.kind.name == kind.name);
                named.map(|held| held.count).sum()
            });
            (kind.clone(), count)
        });
        let bar = match self.is_own {
            true => ReservationBar::OwnPart {
                cores,
                gres: gres.map(Box::new),
                suffices,
            },
            false => ReservationBar::HoldsPart {
                cores,
                gres: gres.map(Box::new),
                job_end: self.job_end,
            },
        };
        LimitObstacle::Reservation(self.window.clone(), bar)
    }
}
