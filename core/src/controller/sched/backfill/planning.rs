//! Whether a room that is clear of other plans becomes a plan, and what that keeps and shows.
//!
//! Acts on `NoReserve`, `bf_job_part_count_reserve`, `bf_one_resv_per_job` and
//! `bf_node_space_size`, and sets `SchedNodeList`.

use alloc::rc::Rc;

use super::candidate::{BackfillCandidate, show_start};
use super::plans::note_wait;
use super::room::Room;
use super::{Backfill, Plan, keeps_nodes_over_limit};
use crate::controller::Controller;
use crate::controller::sched::admission;
use crate::controller::sched::selection::TriedJob;
use crate::controller::sched::turn::{PassProgress, TurnOutcome, blocked};
use crate::model::obstacle::pass::{Cap, PassNote, PassObstacle, PlanBar};
use crate::model::trace::{Note, Stage, Trace};
use crate::policy::limits::SelectedResources;

impl Backfill {
    pub(super) fn plan(
        &mut self,
        controller: &mut Controller,
        candidate: &BackfillCandidate,
        tried: TriedJob,
        room: Room,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> TurnOutcome {
        let (id, visit, start) = (candidate.id(), candidate.visit, room.start);
        trace.enter(Stage::Outcome);
        if let Err(outcome) = self.may_plan(controller, candidate, tried, &room, trace) {
            show_start(controller, id, Some(start));
            return outcome;
        }
        note_wait(controller, id, start, trace);
        self.quotas.count_plan(visit.entry.partition);
        progress.succeed();

        let config = &controller.config;
        let has_had_one =
            config.scheduler.backfill.one_resv_per_job && visit.earlier_start.is_some();
        let wants_nodes = candidate.counts && !has_had_one;
        let full_at = self.map_is_full(controller).filter(|_| wants_nodes);
        let is_listed = wants_nodes && full_at.is_none() && controller.jobs[id].is_pending();
        if (is_listed || !config.rules.shows_only_kept_nodes)
            && visit.earlier_start.is_none_or(|earlier| start < earlier)
        {
            self.planned_nodes |= &room.footprint;
            let nodes = Some(room.footprint.clone());
            controller.jobs[id].while_pending(|pending| pending.planned_nodes = nodes);
        }
        if let Some(size) = full_at {
            show_start(controller, id, Some(start));
            return progress.end_with(Cap::MapSize.at(size));
        }
        candidate.show_soonest(controller, start);
        if wants_nodes {
            self.keep_nodes(controller, candidate, room, trace);
        }
        TurnOutcome::Planned { start }
    }

    fn may_plan(
        &mut self,
        controller: &mut Controller,
        candidate: &BackfillCandidate,
        tried: TriedJob,
        room: &Room,
        trace: &mut Trace,
    ) -> Result<(), TurnOutcome> {
        let (config, job) = (&controller.config, &controller.jobs[tried.id]);
        self.crossings.enter(job, room.start)?;
        if job.is_pending() && config.rules.plans_respect_limits && !keeps_nodes_over_limit(config)
        {
            let selection = SelectedResources {
                is_plan: true,
                ..admission::estimated(job, room.node_count)
            };
            admission::selection_within_limits(controller, tried, selection, trace)?;
        }
        let (settings, visit) = (&controller.config.scheduler.backfill, candidate.visit);
        let bar = (visit.no_reserve.then_some(PlanBar::Qos))
            .or_else(|| self.quotas.plan_bar(settings, visit.entry.partition));
        let Some(bar) = bar else { return Ok(()) };
        note_wait(controller, tried.id, room.start, trace);
        blocked(trace, PassObstacle::NoPlan(bar));
        Err(TurnOutcome::Expected { start: room.start })
    }

    /// A part that has started already has its room on the map, but no plan to list.
    fn keep_nodes(
        &mut self,
        controller: &mut Controller,
        candidate: &BackfillCandidate,
        room: Room,
        trace: &mut Trace,
    ) {
        let job = &controller.jobs[candidate.id()];
        let plan = Plan {
            job: job.id,
            label: candidate.visit.label(job).unwrap_or_else(|| job.label()),
            start: room.start,
            end: room.start + candidate.lengths.on_map,
            nodes: room.footprint,
        };
        self.promise(&plan, job);
        if job.is_pending() {
            trace.note(|| {
                let (start, nodes) = (plan.start, plan.nodes.clone());
                Note::Pass(PassNote::Planned { start, nodes })
            });
            Rc::make_mut(&mut controller.passes.plans).push(plan);
        }
    }
}
