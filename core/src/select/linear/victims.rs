//! "Victims of whole nodes" in `docs/rules/linear.md`: whom a job preempts, found in two walks down
//! its possible victims. Acts on `PreemptType`, `PreemptMode` and `OverSubscribe`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::allocate::allocate;
use super::open::{Bound, NodeTest};
use crate::model::arrange::Arrange;
use crate::model::obstacle::placement::PlacementNote;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Stage, Trace};
use crate::select::Placement;
use crate::select::occupancy::OccupancyView;
use crate::select::query::Preemptible;
use crate::select::search::{Miss, Selection, aside};

struct Candidate {
    victim: Preemptible,
    /// How many of its nodes were open when a walk last reached it.
    gain: usize,
}

/// Where a walk ends.
struct Room<'a> {
    /// The place of the victim that made the difference.
    last: usize,
    view: OccupancyView<'a>,
    chosen: NodeSet,
}

pub fn displace(
    search: &mut Selection,
    nodes: &NodeSet,
    most_running: u32,
    trace: &mut Trace,
) -> Result<Placement, Miss> {
    let bound = Bound::running(most_running);
    let unreached = |&victim| Candidate { victim, gain: 0 };
    let mut order: Vec<Candidate> = search.preemptible.iter().map(unreached).collect();

    let last = walk(search, &mut order, nodes, bound, &mut Trace::off())?.last;
    order[..=last].rotate_right(1);
    order[1..].arrange_by_key(|candidate| Reverse(candidate.gain));
    search.preemptible = order.iter().map(|candidate| candidate.victim).collect();

    let Room { view, chosen, .. } = walk(search, &mut order, nodes, bound, trace)?;
    let victims: Vec<_> = (order.iter())
        .filter(|candidate| candidate.gain > 0)
        .map(|candidate| candidate.victim.job)
        .filter(|job| search.overlap(*job, &chosen) > 0)
        .collect();
    let allocation = allocate(&search.request, &view, chosen, trace)?;
    if !victims.is_empty() {
        trace.note(|| Note::Placement(PlacementNote::Displaces(victims.clone())));
    }
    Ok(Placement {
        allocation,
        victims,
    })
}

/// Has each victim meet its fate until the job fits, and sets the gains of those that it reaches.
fn walk<'a>(
    search: &mut Selection<'a>,
    order: &mut [Candidate],
    nodes: &NodeSet,
    bound: Bound,
    trace: &mut Trace,
) -> Result<Room<'a>, Miss> {
    let mut view = OccupancyView::new(search.occupancy);
    for (last, candidate) in order.iter_mut().enumerate() {
        search.assume_preempted(&mut view, candidate.victim);
        let found = aside(trace, Option::is_some, |trace| {
            trace.enter(Stage::Fit);
            let view = &view;
            let open = NodeTest { nodes, view, bound }.open(search, trace);
            candidate.gain = search.overlap(candidate.victim.job, &open);
            super::choose(search, &open, trace)
        });
        if let Some(chosen) = found {
            return Ok(Room { last, view, chosen });
        }
    }
    Err(Miss::Resources)
}
