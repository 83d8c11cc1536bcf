//! From a job's candidates to its allocation: feature counts first, then each alternative in turn.
//!
//! The rules are in `docs/rules/tested-nodes.md`. The options are `--nodelist` and `--constraint`.

use super::alternatives::Alternatives;
use super::cache::SelectCache;
use super::candidates::Candidates;
use super::feature_counts::{groups_may_mix, meet_counts};
use super::occupancy::Occupancy;
use super::outcome::{Placement, PlacementFailure, Shortfall, Test};
use super::query::JobInPartition;
use super::search::{Selection, Weights};
use super::sharing::SharingPolicy;

use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};

/// `up` holds the nodes that are neither down, drained, nor kept from this job by the caller.
pub fn place(
    query: &JobInPartition,
    candidates: &Candidates,
    up: &NodeSet,
    test: Test,
    occupancy: &mut Occupancy,
    cache: &mut SelectCache,
    trace: &mut Trace,
) -> Result<Placement, PlacementFailure> {
    let sharing = SharingPolicy::granted(query.config, query.settings(), query.request());
    let weights = Weights::Starting(candidates);
    Selection::run(query, occupancy, cache, sharing, weights, |selection| {
        let alternatives = Alternatives {
            groups: &candidates.groups,
            may_mix: groups_may_mix(query),
            up,
            test,
        };
        let counted = meet_counts(selection, alternatives, trace);
        let mut possible = None;
        let placed = cover_required(selection, trace)
            .and(counted)
            .and_then(|()| alternatives.first_that_fits(selection, &mut possible, trace));
        placed.map_err(|cause| PlacementFailure {
            cause,
            possible,
            counted_cpus: selection.counted_cpus,
            holds_job: selection.holds_job,
        })
    })
}

/// Makes the job at least as large as its required nodes.
fn cover_required(selection: &mut Selection, trace: &mut Trace) -> Result<(), Shortfall> {
    let Selection { request, range, .. } = selection;
    let required = request.required.as_ref().map_or(0, NodeSet::len) as u32;
    for least in [
        &mut request.min_cpus,
        &mut request.min_nodes,
        &mut range.min,
    ] {
        *least = required.max(*least);
    }
    range.wanted = range.wanted.max(range.min);
    if range.wanted <= range.max {
        return Ok(());
    }
    let (required, most) = (range.wanted, range.max);
    trace.note(|| Note::Blocked(PlacementObstacle::TooManyRequired { required, most }.into()));
    Err(Shortfall::Impossible)
}
