//! `select/cons_tres`: jobs get cores, memory and devices within nodes.
//!
//! One `resource_test` takes a set of nodes through the `node_filter`, finds each one's `node_fit` in
//! each of its `core_attempts`, has nodes chosen, and `allocate`s tasks and cores on them. `preempt`
//! and `will_run` repeat it with jobs taken out.

mod allocate;
mod batches;
mod blocked_cores;
mod cached_fits;
mod core_attempts;
mod core_capacity;
mod core_layout;
mod node_filter;
pub(super) mod node_fit;
mod openings;
mod preempt;
mod report;
mod resource_test;
mod task_distribution;
mod will_run;

use cached_fits::CachedFits;
pub use openings::RoomAhead;
pub use preempt::now;
use resource_test::{ResourceTest, StartTest, Terms};
pub use will_run::{allocation_at, earliest, room_ahead};

use super::cache::remember;
use super::fit::node_set;
use super::occupancy::OccupancyView;
use super::search::{Miss, Selection};
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;

/// Whether a job could ever run is judged with all of a node's GRES, reserved or not.
pub fn ever(search: &mut Selection, nodes: &NodeSet, trace: &mut Trace) -> Result<NodeSet, Miss> {
    let minding = search.request.gres;
    search.request.gres = minding.minding(&[]);
    let answer = on_vacant_nodes(search, nodes, trace);
    search.request.gres = minding;
    answer
}

fn on_vacant_nodes(
    search: &mut Selection,
    nodes: &NodeSet,
    trace: &mut Trace,
) -> Result<NodeSet, Miss> {
    let recall = CachedFits::new(search, None, trace);
    let question = (search.range, nodes);
    let kind = recall
        .filter(|_| search.sees_only_request())
        .map(CachedFits::kind);
    if let Some(kind) = kind
        && let mut known = search.findings.kinds.get(kind).possibilities.iter()
        && let Some((_, answer)) = known.find(|((range, nodes), _)| (*range, nodes) == question)
    {
        search.nearby_gpus.clone_from(&answer.1);
        return answer.0.clone();
    }
    let view = OccupancyView::new(search.occupancy);
    let choice = ResourceTest::new(search, &view, StartTest::Ever)
        .with(recall)
        .choose(nodes, trace);
    let answer = choice.map(|choice| node_set(&choice.fits));
    if let Some(kind) = kind {
        let answers = &mut search.findings.kinds.get(kind).possibilities;
        let known = (answer.clone(), search.nearby_gpus.clone());
        remember(answers, ((question.0, nodes.clone()), known));
    }
    answer
}
