//! The nodes that one try offers a job, and the next start to try.
//!
//! Acts on `--exclude`, `--nodelist`, `--exclusive=topo` and `bf_licenses`.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::candidate::BackfillCandidate;
use super::{Backfill, wants_whole_blocks};
use crate::controller::Controller;
use crate::controller::sched::selection;
use crate::controller::sched::turn::blocked;
use crate::model::job::Job;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::reason::Reason;
use crate::model::reserved::ReservedPart;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::model::trace::{Note, Trace};
use crate::policy::reservations::Usable;
use crate::select::keep_suitable;
use crate::select::topology::whole_blocks;

/// Enough nodes for the job, though it may not fit on them.
pub struct Offer {
    /// That of the try, as reservations leave it.
    pub start: Instant,
    pub nodes: NodeSet,
    pub reserved: Vec<ReservedPart>,
    pub next_start: Option<Instant>,
}

pub struct NoRoom {
    pub next_start: Option<Instant>,
}

impl Backfill {
    /// Narrows down what reservations leave to the job.
    pub(super) fn offer(
        &mut self,
        controller: &mut Controller,
        candidate: &BackfillCandidate,
        usable: Usable,
        trace: &mut Trace,
    ) -> Result<Offer, NoRoom> {
        let (job, rules) = (&controller.jobs[candidate.id()], &controller.config.rules);
        let (mut nodes, start, needed) = (usable.nodes, usable.start, candidate.nodes.min);
        let end = start + candidate.lengths.on_map;
        keep_open(controller, job, &mut nodes, trace);
        let first_to_empty = (self.owners)
            .keep_unbarred(controller, job, needed, start, &mut nodes, trace)
            .map_err(|until| NoRoom {
                next_start: Some(until),
            })?;

        self.note_promises(controller, &nodes, start, end, trace);
        let free = self.map.keep_free(&mut nodes, start, end, job.into());
        let after_reservation = (usable.reduced)
            .then(|| self.after_next_reservation(controller, start))
            .flatten();
        let next_start = free.retry.into_iter().chain(after_reservation).min();
        if let Some(from) = free.licences_gone {
            blocked(trace, PassObstacle::LicencesPlanned { from });
            if rules.backfill_names_licences {
                controller.jobs[candidate.id()].reason.set(Reason::Licenses);
            }
            return Err(NoRoom { next_start });
        }
        if rules.plans_avoid_planned_blocks && wants_whole_blocks(controller, job) {
            let mut planned = self.map.promised(start, end);
            whole_blocks(&controller.config, job.partition, &mut planned);
            nodes -= &planned;
        }
        if let Some(required) = &job.request.required_nodes
            && !required.is_subset(&nodes)
        {
            trace.note(|| {
                let nodes = Rc::new(required - &nodes);
                Note::Blocked(PassObstacle::RequiredNodesTaken { nodes }.into())
            });
            return Err(NoRoom { next_start });
        }

        let next_start = next_start.or(first_to_empty);
        let query = selection::bare_query(controller, candidate.job);
        keep_suitable(&query, &mut nodes, trace);
        let left = nodes.len() as u32;
        if left < needed {
            blocked(trace, PassObstacle::TooFewNodes { needed, left });
            return Err(NoRoom { next_start });
        }
        Ok(Offer {
            start,
            nodes,
            reserved: usable.parts,
            next_start,
        })
    }

    fn after_next_reservation(&self, controller: &Controller, start: Instant) -> Option<Instant> {
        let end = controller.reservations.next_end(start)?;
        Some(self.map.round_up(end) + Duration(1)).filter(|after| *after < self.map.end())
    }
}

/// Keeps the partition's up nodes that the job hasn't excluded.
pub fn keep_open(controller: &Controller, job: &Job, nodes: &mut NodeSet, trace: &mut Trace) {
    *nodes &= &controller.config.partition(job.partition).nodes;
    if trace.is_on() {
        selection::note_closed_nodes(controller, nodes, &[], trace);
        let down = &(&*nodes & &controller.available) - &controller.up;
        if !down.is_empty() {
            trace.note(|| Note::NodesRefused(down, PassObstacle::CountsAsDown.into()));
        }
    }
    *nodes &= &controller.up;
    if let Some(excluded) = &job.request.excluded_nodes {
        trace.note(|| Note::NodesRefused(excluded & nodes, PlacementObstacle::Excluded.into()));
        *nodes -= excluded;
    }
}
