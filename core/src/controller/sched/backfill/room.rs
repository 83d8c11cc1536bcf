//! The earliest time at which a job fits on the nodes that a try offers.

use super::candidate::BackfillCandidate;
use super::footprint;
use super::offer::Offer;
use crate::controller::Controller;
use crate::controller::sched::admission;
use crate::controller::sched::selection::TriedJob;
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::model::trace::Trace;
use crate::select::{self, StartWindow};

pub struct Room {
    pub start: Instant,
    /// Stays true if `start` is then put off.
    pub found_for_now: bool,
    /// How many nodes the job would get.
    pub node_count: u32,
    /// The nodes that it would keep from others.
    pub footprint: NodeSet,
    /// The next start to try, if the room still has to be held against it.
    pub next_start: Option<Instant>,
}

impl Room {
    /// Asks for a forecast, which becomes the job's estimate and may hold it.
    pub fn find(
        controller: &mut Controller,
        candidate: &BackfillCandidate,
        tried: TriedJob,
        offer: &Offer,
        trace: &mut Trace,
    ) -> Option<Self> {
        let (id, now) = (tried.id, controller.now);
        let (start, give_up) = match controller.config.rules.forecast_has_window {
            true => (offer.start, offer.next_start),
            false => (now, None),
        };
        let window = StartWindow {
            start,
            give_up,
            now_only: candidate.visit.bar.is_some(),
        };
        let forecast = tried.select(
            controller,
            candidate.nodes,
            &offer.reserved,
            trace,
            |query, occupancy, cache, trace| {
                select::forecast(query, &offer.nodes, window, occupancy, cache, trace)
            },
        );
        if forecast.holds_job {
            let job = &mut controller.jobs[id];
            job.reason.set(Reason::JobHeldAdmin);
            job.priority.value = 0;
        }
        let found = forecast.earliest?;
        (controller.jobs).revise_estimate(id, |estimate| estimate.cpus = found.cpus);
        admission::foresee(controller, id, &found.nodes);

        let start = found.start.max(offer.start);
        let found_for_now = start <= now;
        let awaits_nodes = found_for_now
            && (found.nodes.overlaps(&controller.completing)
                || found.nodes.overlaps(&controller.power.expected_back));
        let (start, next_start) = match awaits_nodes {
            true => (now + Duration(1), None),
            false => (start, offer.next_start),
        };
        Some(Self {
            start,
            found_for_now,
            node_count: found.nodes.len() as u32,
            footprint: footprint(controller, &controller.jobs[id], found.nodes),
            next_start,
        })
    }
}
