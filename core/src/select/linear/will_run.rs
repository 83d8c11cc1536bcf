//! "The start on whole nodes" in `docs/rules/linear.md`: the first end of a job after which a
//! waiting one fits. Acts on `OverSubscribe`, `PreemptType`, `--time` and `--licenses`.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::open::{Bound, NodeTest};
use crate::model::arrange::Arrange;
use crate::model::ids::JobId;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::model::trace::Trace;
use crate::select::occupancy::{JobRemoval, OccupancyView, RunningJob};
use crate::select::search::{Selection, aside};
use crate::select::{Earliest, StartWindow};

pub fn earliest(
    search: &mut Selection,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> Option<Earliest> {
    if !(search.query.licences)(&[]) {
        return None;
    }
    let bound = Bound::running(super::most_jobs(&search.request).max(2) - 1);
    let start_at = |start, search: &mut Selection, view: &OccupancyView, trace: &mut Trace| {
        let nodes = super::fit(search, NodeTest { nodes, view, bound }, trace)?;
        let cpus = super::cpus(&search.request, &nodes);
        Some(Earliest { start, nodes, cpus })
    };
    let (now, mut view) = (search.query.now, OccupancyView::new(search.occupancy));
    if let Some(found) = start_at(now, search, &view, trace) {
        return Some(found);
    }
    for victim in &search.preemptible {
        search.assume_preempted(&mut view, *victim);
    }
    if !view.all_stay()
        && let Some(found) = aside(trace, Option::is_some, |trace| {
            start_at(now, search, &view, trace)
        })
    {
        return Some(found);
    }
    if window.now_only {
        return None;
    }

    let open_among = |some: &NodeSet, search: &Selection, view: &OccupancyView| {
        NodeTest { nodes, view, bound }.open_among(some, search, &mut Trace::off())
    };
    // A shortcut: an end opens only that job's nodes, so they are counted before all are tested.
    // With GRES it can also change the node that sets the need of `--mem=0`.
    let may_count = search.request.gres.is_empty() && !trace.is_on();
    let mut open = may_count.then(|| open_among(nodes, search, &view));
    for (end, other) in endings(search, nodes) {
        view.assume(other.job, JobRemoval::Gone);
        if let Some(open) = &mut open {
            *open |= &open_among(&(nodes & &other.allocation.nodes), search, &view);
            if open.len() < search.range.min as usize {
                continue;
            }
        }
        if let Some(found) = aside(trace, Option::is_some, |trace| {
            start_at(end.max(now + Duration(1)), search, &view, trace)
        }) {
            trace.note(|| search.foreseen(&view, &found));
            return Some(found);
        }
    }
    None
}

/// The started jobs on `nodes` that are no possible victims, soonest end first.
fn endings<'a>(search: &Selection<'a>, nodes: &NodeSet) -> Vec<(Instant, &'a RunningJob)> {
    let occupancy = search.occupancy;
    let victims: BTreeSet<JobId> = (search.preemptible.iter())
        .flat_map(|victim| search.parts(victim.job))
        .collect();
    let mut endings: Vec<_> = (search.query.jobs.started())
        .filter_map(|job| job.times.end.zip(occupancy.running_job(job.id)))
        .filter(|(_, other)| {
            other.allocation.nodes.overlaps(nodes) && !victims.contains(&other.job)
        })
        .collect();
    endings.arrange_by_key(|(end, _)| *end);
    endings
}
