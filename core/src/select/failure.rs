//! What it is called when a job starts on no alternative: "What a failure is called" in
//! `docs/rules/tested-nodes.md`.

use alloc::vec::Vec;

use super::free_nodes::FreeNodes;
use super::outcome::Shortfall;
use super::search::{Miss, Selection, aside};
use super::topology::ChoiceError;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};

/// An alternative that was tried, and on which the job didn't start.
pub struct FailedAlternative {
    pub miss: Miss,
    pub had_busy_node: bool,
    pub idle_fit: IdleFit,
}

/// Where the job would go on one alternative if nothing ran.
pub enum IdleFit {
    OnUpNodes(NodeSet),
    Ever(NodeSet),
    Nowhere(Miss),
    /// The alternative is not large, or can show no more than an earlier one did.
    Untested,
}

impl IdleFit {
    /// `nodes` are all those of the alternative.
    pub fn find(
        selection: &mut Selection,
        nodes: &NodeSet,
        free: &FreeNodes,
        earlier: &[FailedAlternative],
        trace: &mut Trace,
    ) -> Self {
        let (asked, fitting) = (selection.range.min, nodes.len() as u32);
        if fitting < asked {
            trace.note(|| Note::Blocked(PlacementObstacle::TooFewNodes { asked, fitting }.into()));
        }
        let required = selection.request.required.as_ref();
        let is_large = fitting >= asked && required.is_none_or(|own| own.is_subset(nodes));
        if !is_large || fits_on_up_nodes(earlier) {
            return Self::Untested;
        }
        let has_free_nodes = free.free.len() >= asked as usize;
        match has_free_nodes.then(|| selection.ever(&free.up, &mut Trace::off())) {
            Some(Ok(chosen)) if is_surplus(selection, &chosen) => Self::Ever(chosen),
            Some(Ok(chosen)) => Self::OnUpNodes(chosen),
            _ if fits_ever(earlier) => Self::Untested,
            _ => aside(trace, Result::is_err, |trace| selection.ever(nodes, trace))
                .map_or_else(Self::Nowhere, Self::Ever),
        }
    }
}

/// Whether the release refuses this choice for having more nodes than the job's most.
pub fn is_surplus(selection: &Selection, chosen: &NodeSet) -> bool {
    let rules = &selection.query.config.rules;
    rules.refuses_surplus_nodes && chosen.len() > selection.range.max as usize
}

/// With `blames_required`, a busy job carries no complaint.
pub fn name(failed: &[FailedAlternative], blames_required: bool) -> Shortfall {
    let rightmost = failed.last();
    if failed.iter().any(|one| one.miss == Miss::Licences) {
        Shortfall::Licences
    } else if !fits_ever(failed) {
        Shortfall::Never(rightmost.and_then(|last| match last.idle_fit {
            IdleFit::Nowhere(miss) => complaint(miss),
            _ => complaint(last.miss),
        }))
    } else if !fits_on_up_nodes(failed) && !failed.iter().any(|one| one.had_busy_node) {
        Shortfall::Unavailable
    } else {
        let blamed = rightmost.filter(|_| !blames_required);
        Shortfall::Busy(blamed.and_then(|last| complaint(last.miss)))
    }
}

pub fn possible_nodes(failed: Vec<FailedAlternative>) -> Option<NodeSet> {
    let on_up_nodes = fits_on_up_nodes(&failed);
    failed.into_iter().find_map(|one| match one.idle_fit {
        IdleFit::OnUpNodes(nodes) => Some(nodes),
        IdleFit::Ever(nodes) if !on_up_nodes => Some(nodes),
        _ => None,
    })
}

fn fits_on_up_nodes(failed: &[FailedAlternative]) -> bool {
    (failed.iter()).any(|one| matches!(one.idle_fit, IdleFit::OnUpNodes(_)))
}

fn fits_ever(failed: &[FailedAlternative]) -> bool {
    (failed.iter()).any(|one| matches!(one.idle_fit, IdleFit::OnUpNodes(_) | IdleFit::Ever(_)))
}

fn complaint(miss: Miss) -> Option<ChoiceError> {
    match miss {
        Miss::Choice(error) => Some(error),
        Miss::Resources | Miss::Licences => None,
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;

    fn failed(idle_fit: IdleFit, had_busy_node: bool) -> FailedAlternative {
        FailedAlternative {
            miss: Miss::Resources,
            had_busy_node,
            idle_fit,
        }
    }

    #[test]
    fn nodes_are_unavailable_only_if_no_alternative_had_a_busy_one() {
        let ever = || failed(IdleFit::Ever(NodeSet::all(1)), false);
        let small_and_busy = failed(IdleFit::Untested, true);
        assert_eq!(name(&[ever()], false), Shortfall::Unavailable);
        assert_eq!(
            name(&[ever(), small_and_busy], false),
            Shortfall::Busy(None)
        );
    }

    #[test]
    fn licences_outrank_never() {
        let never = || failed(IdleFit::Nowhere(Miss::Resources), true);
        let unlicensed = FailedAlternative {
            miss: Miss::Licences,
            ..never()
        };
        assert_eq!(name(&[never()], false), Shortfall::Never(None));
        assert_eq!(name(&[unlicensed, never()], false), Shortfall::Licences);
    }

    #[test]
    fn possible_nodes_are_up_ones_if_any_alternative_has_such() {
        let both = vec![
            failed(IdleFit::Ever(NodeSet::all(1)), false),
            failed(IdleFit::OnUpNodes(NodeSet::all(2)), true),
        ];
        assert_eq!(possible_nodes(both), Some(NodeSet::all(2)));
    }
}
