//! Which of an alternative's nodes other jobs leave to this one.
//!
//! The rules are under "Busy nodes" in `docs/rules/tested-nodes.md`. The settings are `PreemptType`,
//! `OverSubscribe` and `--exclusive`.

use super::candidates::{note_completing, note_refused};
use super::occupancy::{Activity, RunningJob};
use super::search::Selection;
use super::sharing::NodeSharing;
use crate::model::config::PreemptBy;
use crate::model::obstacle::placement::{Clash, PlacementObstacle};
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;

pub struct FreeNodes {
    /// The alternative's up nodes.
    pub up: NodeSet,
    /// Those of them that are not busy.
    pub not_busy: NodeSet,
    /// The same, and the required nodes.
    pub free: NodeSet,
    /// The nodes on which the job is tested for a start.
    pub tested: NodeSet,
}

impl FreeNodes {
    /// `up` holds the up nodes of one alternative. Required nodes are known to be up.
    pub fn new(selection: &Selection, up: NodeSet, trace: &mut Trace) -> Self {
        let (query, occupancy) = (&selection.query, selection.occupancy);
        let with_required = |nodes: &NodeSet| match &selection.request.required {
            Some(required) => nodes | required,
            None => nodes.clone(),
        };
        let mut open = with_required(&up);
        occupancy.keep_usable_by(query.config, query.job, query.partition, &mut open, trace);
        open -= occupancy.closed();

        let mut not_busy = &up - query.completing;
        if !query.config.rules.starts_on_nodes_due_back {
            let due = &query.power.expected_back;
            note_refused(trace, || &up & due, || PlacementObstacle::DueToReboot);
            not_busy -= due;
        }
        if !has_preemption(selection) {
            not_busy &= &open;
        }
        if needs_idle_nodes(selection) {
            not_busy &= occupancy.idle();
        }
        let free = with_required(&not_busy);
        let mut tested = open;
        tested &= &free;
        if !selection.preemptible.is_empty() {
            let victims = (selection.preemptible.iter())
                .flat_map(|victim| selection.parts(victim.job))
                .filter_map(|part| occupancy.running_job(part));
            for victim in victims.filter(|victim| closes_nodes(victim)) {
                tested |= &victim.allocation.nodes;
            }
            tested &= &up;
        }
        if trace.is_on() {
            note_untested(selection, &(&with_required(&up) - &tested), trace);
        }
        Self {
            up,
            not_busy,
            free,
            tested,
        }
    }
}

/// Whether other jobs' hold on a required node is all that Slurm reports of a failure.
pub fn blames_required(selection: &Selection) -> bool {
    selection.request.required.as_ref().is_some_and(|required| {
        let are_clear =
            || needs_idle_nodes(selection) && required.is_subset(selection.occupancy.idle());
        required.overlaps(&selection.query.power.expected_back)
            || required.overlaps(selection.query.completing)
            || !(has_preemption(selection) || are_clear())
    })
}

fn has_preemption(selection: &Selection) -> bool {
    selection.query.config.preemption.by != PreemptBy::Nothing
}

fn needs_idle_nodes(selection: &Selection) -> bool {
    selection.request.sharing.company == NodeSharing::Refused && !has_preemption(selection)
}

fn closes_nodes(running_job: &RunningJob) -> bool {
    running_job.activity == Activity::Running && running_job.sharing.company == NodeSharing::Refused
}

fn note_untested(selection: &Selection, nodes: &NodeSet, trace: &mut Trace) {
    let occupancy = selection.occupancy;
    for node in nodes.iter() {
        if occupancy.closed().contains(node) {
            trace.note(|| occupancy.refusal(node, Clash::TheirsIsWhole, closes_nodes));
        } else if needs_idle_nodes(selection) && !occupancy.idle().contains(node) {
            trace.note(|| occupancy.refusal(node, Clash::MineIsWhole, |_| true));
        }
    }
    note_completing(&selection.query, nodes, trace);
}
