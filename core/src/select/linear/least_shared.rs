//! "The least shared nodes" in `docs/rules/linear.md`: empty nodes if they will do, else those of
//! one running job, else any. Acts on `OverSubscribe`, `--oversubscribe`, `--contiguous` and
//! `--nodelist`.

use super::open::{Bound, NodeTest};
use crate::model::obstacle::placement::{PlacementNote, WholeNodeRule};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Stage, Trace};
use crate::select::occupancy::{Activity, OccupancyView, RunningJob};
use crate::select::search::Selection;

/// The suspended jobs that are put up with before one more running job is.
const SUSPENDED: u32 = 4;

pub fn choose(
    search: &mut Selection,
    view: &OccupancyView,
    nodes: &NodeSet,
    most_running: u32,
    trace: &mut Trace,
) -> Option<NodeSet> {
    // A bound above the jobs of the fullest node opens no more than the one before it.
    let jobs = nodes.iter().map(|node| view.on(node).count() as u32);
    let steps = match most_running {
        0 => 0,
        most => most.min(jobs.max().unwrap_or(0) + 1),
    };
    let tighter = (0..steps).flat_map(|running| {
        [running, running + SUSPENDED].map(|with_suspended| Bound {
            running,
            with_suspended,
        })
    });
    let mut opened_before = None;
    let mut bounds = tighter.chain([Bound::running(most_running)]);
    bounds.find_map(|bound| {
        let open = NodeTest { nodes, view, bound }.open(search, trace);
        let count = open.len();
        let differs = opened_before.replace(count) != Some(count);
        let may_lie_on_one = differs && bound.running > 0 && count >= search.range.min as usize;
        (may_lie_on_one.then(|| alongside(search, &open, trace)))
            .flatten()
            .or_else(|| super::choose(search, &open, trace))
    })
}

fn alongside(search: &mut Selection, open: &NodeSet, trace: &mut Trace) -> Option<NodeSet> {
    let (request, jobs, occupancy) = (&search.request, search.query.jobs, search.occupancy);
    let suits = |other: &&RunningJob| {
        let nodes = &other.allocation.nodes;
        other.activity == Activity::Running
            && nodes.len() == search.range.wanted as usize
            && other.allocation.cpus() >= request.min_cpus
            && nodes.is_subset(open)
            && (request.required.as_ref()).is_none_or(|required| required.is_subset(nodes))
            && jobs[other.job].request.contiguous == request.job_request.contiguous
    };
    let other = (jobs.started())
        .filter_map(|job| occupancy.running_job(job.id))
        .find(suits)?;
    let (nodes, rule) = (&other.allocation.nodes, WholeNodeRule::Alongside(other.job));
    trace.note(|| Note::Placement(PlacementNote::Fitting(open.clone())));
    trace.enter(Stage::Choice);
    trace.note(|| Note::Placement(PlacementNote::WholeNodes(nodes.clone(), rule)));
    search.counted_cpus = Some(super::cpus(request, nodes));
    Some(nodes.clone())
}
