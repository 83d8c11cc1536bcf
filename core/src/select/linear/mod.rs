//! `select/linear`: a job gets every CPU of its nodes. The rules are in `docs/rules/linear.md`.
//! Acts on `SelectType`, `OverSubscribe`, `--oversubscribe` and `--licenses`.
//!
//! Each question finds the nodes that are `open` under some bound, and has `runs` choose among
//! them. A start now tries the `least_shared` nodes and then `victims`, and `allocate` says what the
//! job holds. `will_run` repeats the test as jobs end.

mod allocate;
mod least_shared;
mod open;
mod runs;
mod victims;
mod will_run;

use alloc::vec::Vec;

use open::NodeTest;
pub use will_run::earliest;

use super::Placement;
use super::occupancy::OccupancyView;
use super::request::SelectRequest;
use super::search::{AllowedPreemption, Miss, Selection};
use super::sharing::{NodeSharing, share_count};
use crate::model::sets::NodeSet;
use crate::model::trace::{Stage, Trace};

pub fn now(
    search: &mut Selection,
    nodes: &NodeSet,
    preemption: AllowedPreemption,
    trace: &mut Trace,
) -> Result<Placement, Miss> {
    trace.enter(Stage::Fit);
    if nodes.len() >= search.range.min as usize && !(search.query.licences)(&[]) {
        return Err(Miss::Licences);
    }
    let most_running = (most_jobs(&search.request).checked_sub(1)).ok_or(Miss::Resources)?;
    let present = OccupancyView::new(search.occupancy);
    match least_shared::choose(search, &present, nodes, most_running, trace) {
        Some(chosen) => Ok(Placement {
            allocation: allocate::allocate(&search.request, &present, chosen, trace)?,
            victims: Vec::new(),
        }),
        None if preemption == AllowedPreemption::Any => {
            victims::displace(search, nodes, most_running, trace)
        }
        None => Err(Miss::Resources),
    }
}

pub fn ever(search: &mut Selection, nodes: &NodeSet, trace: &mut Trace) -> Result<NodeSet, Miss> {
    trace.enter(Stage::Fit);
    let open = open::ever(search, nodes, trace);
    choose(search, &open, trace).ok_or(Miss::Resources)
}

/// The chapter's *S*: the most jobs that may be on a node, this one included.
fn most_jobs(request: &SelectRequest) -> u32 {
    match request.sharing.company {
        NodeSharing::Refused => 1,
        NodeSharing::Tolerated | NodeSharing::Welcome => share_count(request.partition),
    }
}

/// One whole test, in which no job is sought to lie on.
fn fit(search: &mut Selection, test: NodeTest, trace: &mut Trace) -> Option<NodeSet> {
    trace.enter(Stage::Fit);
    let open = test.open(search, trace);
    choose(search, &open, trace)
}

fn choose(search: &mut Selection, open: &NodeSet, trace: &mut Trace) -> Option<NodeSet> {
    let chosen = runs::choose(&search.request, search.range, open, trace)?;
    search.counted_cpus = Some(cpus(&search.request, &chosen));
    Some(chosen)
}

fn cpus(request: &SelectRequest, nodes: &NodeSet) -> u32 {
    let each = nodes
        .iter()
        .map(|node| request.config.node(node).shape.cpus);
    each.fold(0, u32::saturating_add)
}
