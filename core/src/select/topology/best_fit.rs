//! "Best fit" in `choosing-nodes.md`, the rule where no other applies. Acts on `--contiguous`.

use super::need::JobNeed;
use super::neighbours::{NodeRun, NodeRuns};
use super::picker::NodePicker;
use super::setback::{Placed, SetAside, Setback};
use super::{ChoiceError, required};
use crate::model::ids::NodeId;
use crate::model::obstacle::choice::Scope;
use crate::model::sets::NodeSet;

pub(super) fn place(picker: &mut NodePicker) -> Result<Placed, Setback> {
    let mut runs = weigh_into_runs(picker);
    while !picker.need.is_finished()
        && let Some(run) = runs.next_for(&picker.need)
    {
        take_run(picker, &run);
    }
    if picker.request.job_request.contiguous && !picker.need.is_held() {
        let obstacle = || picker.short(Scope::Consecutive, &longest_run(picker));
        return Err(picker.setback(ChoiceError::Short, SetAside::Smallest, obstacle));
    }
    picker.placed_if(picker.need.is_held())
}

/// Whether the job looks for a single node that is worth all that it lacks.
pub(super) fn seeks_last_node(need: &JobNeed) -> bool {
    need.aim <= 1
}

/// Whether a node of this worth would use up the job's room, and leave it short of CPUs.
pub(super) fn passes_over(need: &JobNeed, worth: u32) -> bool {
    need.room == 1 && i64::from(worth) < need.cpus
}

fn weigh_into_runs(picker: &mut NodePicker) -> NodeRuns {
    let mut runs = NodeRuns::new(&picker.need, picker.request.job_request.contiguous);
    for node in picker.nodes.clone().iter() {
        let weight = picker.fit(node).weight;
        if picker.taken.contains(node) {
            runs.add_required(node, weight);
        } else if picker.weigh(node) > 0 {
            picker.add_worth(node, runs.add(node.index()..node.index() + 1, weight));
        }
    }
    runs.close(!picker.taken.is_empty());
    runs
}

fn take_run(picker: &mut NodePicker, run: &NodeRun) {
    if run.is_anchored() {
        picker.take_until(run.in_order(), JobNeed::is_finished);
    } else if let Some(node) = last_node(picker, run) {
        picker.take_as(node, picker.worth(node));
    } else {
        for node in run.in_order() {
            if picker.need.is_finished() {
                break;
            }
            if !passes_over(&picker.need, picker.worth(node)) {
                picker.take_as(node, picker.worth(node));
            }
        }
    }
}

/// The smallest node of the run that would complete the job alone.
fn last_node(picker: &NodePicker, run: &NodeRun) -> Option<NodeId> {
    let need = &picker.need;
    if !seeks_last_node(need) {
        return None;
    }
    let supplies = |node: NodeId| {
        let mut alone = need.no_nodes();
        picker.add_worth(node, &mut alone);
        need.is_supplied_by(&alone)
    };
    run.in_order().fold(None, |best, node| {
        let is_smaller = best.is_none_or(|best| picker.worth(node) < picker.worth(best));
        if is_smaller && supplies(node) {
            Some(node)
        } else {
            best
        }
    })
}

/// Among the runs that have a required node, if the job has any.
fn longest_run(picker: &NodePicker) -> NodeSet {
    let mut useful = picker.nodes.clone();
    useful.retain(|node| picker.worth(node) > 0 || picker.taken.contains(node));
    let (required, no_breaks) = (required::nodes(picker.request), NodeSet::default());
    let runs = useful.runs(&no_breaks).map(|run| run.map(NodeId::new));
    let anchored = runs.filter(|run| {
        required.is_none_or(|required| run.clone().any(|node| required.contains(node)))
    });
    let longest = anchored.max_by_key(|run| (run.len(), picker.offer_of(run.clone()).cpus));
    longest.into_iter().flatten().collect()
}
