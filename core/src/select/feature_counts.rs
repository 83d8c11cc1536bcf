//! Finds the nodes that a constraint such as `[big*1&gpu*2]` counts, and makes them required:
//! "Feature counts" in `docs/rules/tested-nodes.md`. Acts on `--constraint`.

use alloc::vec::Vec;

use super::alternatives::Alternatives;
use super::candidates::NodeGroup;
use super::features::{nodes_with, note_too_few};
use super::outcome::Shortfall;
use super::query::JobInPartition;
use super::request::SelectRequest;
use super::search::{Selection, aside};
use crate::model::constraint::Operator;
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;

/// Whether the nodes that a job needs beyond its counts may come from any group.
pub fn groups_may_mix(query: &JobInPartition) -> bool {
    // Only counts are joined by `&` in brackets.
    (query.constraint()).is_some_and(|constraint| constraint.has_in_brackets(Operator::And))
}

/// The job ends up wanting as many nodes as the last count that was tried, met or not.
pub fn meet_counts(
    selection: &mut Selection,
    alternatives: Alternatives,
    trace: &mut Trace,
) -> Result<(), Shortfall> {
    let Some(constraint) = selection.query.constraint() else {
        return Ok(());
    };
    for (place, (operand, count)) in constraint.counts().enumerate() {
        selection.range.wanted = count;
        let having = nodes_with(selection.query.config, operand);
        // Every count but the first follows an `&` in brackets.
        let groups = match &selection.request.required {
            Some(required) if place > 0 => narrowed(alternatives.groups, &(&having - required)),
            _ => narrowed(alternatives.groups, &having),
        };
        let own = Alternatives {
            groups: &groups,
            may_mix: false,
            ..alternatives
        };
        let nodes = aside(trace, Result::is_err, |trace| {
            place_count(selection, own, count, trace)
        })
        .inspect_err(|_| note_too_few(operand, count, trace))?;
        *selection.request.required.get_or_insert_default() |= &nodes;
    }
    Ok(())
}

/// The groups that have some of `nodes`, with only those.
fn narrowed(groups: &[NodeGroup], nodes: &NodeSet) -> Vec<NodeGroup> {
    let left = groups.iter().filter(|group| group.nodes.overlaps(nodes));
    left.map(|group| NodeGroup {
        nodes: &group.nodes & nodes,
        alternatives: group.alternatives,
    })
    .collect()
}

fn place_count(
    selection: &mut Selection,
    alternatives: Alternatives,
    count: u32,
    trace: &mut Trace,
) -> Result<NodeSet, Shortfall> {
    if alternatives.groups.is_empty() {
        return Err(Shortfall::Impossible);
    }
    let request = request_for(&selection.request, count);
    let range = selection.range.for_count(count);
    let placement = selection.with_request(request, range, |selection| {
        alternatives.first_that_fits(selection, &mut None, trace)
    })?;
    Ok(placement.allocation.nodes)
}

fn request_for<'a>(job: &SelectRequest<'a>, count: u32) -> SelectRequest<'a> {
    let per_node = job.job_request.tasks_per_node;
    SelectRequest {
        min_nodes: count,
        min_cpus: count,
        tasks: (per_node.map(|tasks| tasks.saturating_mul(count))).or(job.tasks),
        required: None,
        ..*job
    }
}
