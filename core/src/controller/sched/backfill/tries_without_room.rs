//! A shortcut: passes over the tries that are sure to find no room. Behind many plans, that is nearly all.

use super::Backfill;
use super::candidate::BackfillCandidate;
use super::offer::keep_open;
use crate::controller::Controller;
use crate::controller::sched::selection;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::Trace;
use crate::select::{self, RoomAhead};

/// What all of one job's tries have in common, until it tries to start.
pub struct TriesWithoutRoom {
    open: NodeSet,
    suitable: NodeSet,
    /// Asked for once the job has counted as tested. `Some(None)` where only a forecast can tell.
    room: Option<Option<RoomAhead>>,
}

impl TriesWithoutRoom {
    /// `None` where more than the map sets a try's nodes and the next start, or a try changes the job.
    pub fn new(
        backfill: &Backfill,
        controller: &Controller,
        candidate: &BackfillCandidate,
    ) -> Option<Self> {
        let job = &controller.jobs[candidate.id()];
        let goes_by_map = controller.reservations.iter().next().is_none()
            && job.reservation.is_none()
            && job.licences.asked.is_empty()
            && !backfill.owners.matter_to(controller, job)
            && candidate.lengths.shortened.is_none()
            && candidate.nodes.min > 0;
        goes_by_map.then(|| {
            let mut open = controller.config.all_nodes();
            keep_open(controller, job, &mut open, &mut Trace::off());
            let (query, mut suitable) = (
                selection::bare_query(controller, candidate.job),
                open.clone(),
            );
            select::keep_suitable(&query, &mut suitable, &mut Trace::off());
            Self {
                open,
                suitable,
                room: None,
            }
        })
    }

    /// The first start from `from` on that has to be tried. The first try with enough nodes always
    /// has to, as it makes the job count as tested.
    pub fn pass(
        &mut self,
        backfill: &Backfill,
        controller: &mut Controller,
        candidate: &BackfillCandidate,
        is_tested: bool,
        from: Instant,
    ) -> Instant {
        if is_tested && self.room.is_none() {
            self.room = Some(candidate.job.select(
                controller,
                candidate.nodes,
                &[],
                &mut Trace::off(),
                |query, occupancy, cache, _| {
                    select::room_ahead(query, &self.suitable, occupancy, cache)
                },
            ));
        }
        let may_suffice = |free: &NodeSet, retry| match &mut self.room {
            Some(Some(room)) => room.may_suffice(free, retry),
            _ => !free.is_empty() && free.len() as u32 >= candidate.nodes.min,
        };
        let (nodes, length) = ([&self.open, &self.suitable], candidate.lengths.on_map);
        (backfill.map).first_worth_trying(nodes, from, length, may_suffice)
    }
}
