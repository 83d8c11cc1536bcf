//! From a job's candidates to its allocation: feature counts first, then each alternative in turn.
//!
//! The rules are in `docs/rules/tested-nodes.md`. The options are `--nodelist` and `--constraint`.

use alloc::vec::Vec;

use super::alternatives::Alternatives;
use super::cache::SelectCache;
use super::candidates::{Candidates, NodeGroup};
use super::features::{nodes_with, note_too_few};
use super::occupancy::Occupancy;
use super::outcome::{Placement, PlacementFailure, Shortfall, Test};
use super::query::{JobInPartition, NodeRange};
use super::search::{Selection, Weights, aside};
use super::sharing::SharingPolicy;

use crate::model::constraint::Operator;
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
        let mut alternatives = Alternatives {
            groups: &candidates.groups,
            may_mix: false,
            up,
            test,
        };
        let counted = meet_counts(selection, &mut alternatives, trace);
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

/// Adds the nodes of each `feature*count` to the required ones.
fn meet_counts(
    selection: &mut Selection,
    alternatives: &mut Alternatives,
    trace: &mut Trace,
) -> Result<(), Shortfall> {
    let query = selection.query;
    let Some(constraint) = query.constraint() else {
        return Ok(());
    };
    for (operand, count) in constraint.counts() {
        let having = nodes_with(query.config, operand);
        selection.range.wanted = count;
        let nodes = aside(trace, Result::is_err, |trace| {
            nodes_for_count(selection, *alternatives, &having, count, trace)
        })
        .inspect_err(|_| note_too_few(operand, count, trace))?;
        *selection.request.required.get_or_insert_default() |= &nodes;
        alternatives.may_mix = constraint.has_in_brackets(Operator::And);
    }
    Ok(())
}

/// What a job of just `count` nodes would get on the candidates that have the feature.
fn nodes_for_count(
    selection: &mut Selection,
    alternatives: Alternatives,
    having: &NodeSet,
    count: u32,
    trace: &mut Trace,
) -> Result<NodeSet, Shortfall> {
    let groups = alternatives.groups.iter();
    if !(groups.clone()).any(|group| group.nodes.overlaps(having)) {
        return Err(Shortfall::Impossible);
    }
    let usable = match &selection.request.required {
        Some(taken) if alternatives.may_mix => &(having - taken),
        _ => having,
    };
    let groups: Vec<NodeGroup> = groups
        .filter(|group| group.nodes.overlaps(usable))
        .map(|group| NodeGroup {
            nodes: &group.nodes & usable,
            ..*group
        })
        .collect();
    let whole_job = (selection.request.clone(), selection.range);
    let request = &mut selection.request;
    (request.min_nodes, request.min_cpus, request.required) = (count, count, None);
    if let Some(each) = request.job_request.tasks_per_node {
        request.tasks = Some(each.saturating_mul(count));
    }
    selection.range = NodeRange {
        max: selection.range.max,
        ..NodeRange::exactly(count)
    };
    let with_feature = Alternatives {
        groups: &groups,
        may_mix: false,
        ..alternatives
    };
    let placed = with_feature.first_that_fits(selection, &mut None, trace);
    (selection.request, selection.range) = whole_job;
    placed.map(|placement| placement.allocation.nodes)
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
