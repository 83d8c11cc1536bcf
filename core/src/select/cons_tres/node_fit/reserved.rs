//! What partial reservations close of one node, and when they are to blame: "Jobs outside" and
//! "Jobs inside" in `docs/rules/reservations.md`.

use alloc::vec::Vec;

use super::{NodeUse, fit_as_it_is};
use crate::model::config::NodeShape;
use crate::model::ids::NodeId;
use crate::model::obstacle::Obstacle;
use crate::model::sets::{CoreSet, NodeSet};
use crate::model::trace::{Note, Trace};
use crate::select::cons_tres::report::NodeReport;
use crate::select::fit::Fitted;
use crate::select::request::SelectRequest;

pub fn closed_cores(request: &SelectRequest, node: NodeId, shape: &NodeShape) -> CoreSet {
    let mut closed = CoreSet::default();
    for part in request.reserved.iter().filter(|part| !part.lingers) {
        let share = part.held.shares.of(node);
        let held = share.map(|share| share.cores.clone()).unwrap_or_default();
        if part.is_own {
            closed.extend((0..shape.cores() as usize).filter(|core| !held.contains(*core)));
        } else {
            closed.union_with(&held);
        }
    }
    closed
}

/// Reports what the node would lack in any case, and then the reservations if it lacks more by them.
pub fn fit_and_blame(
    request: &SelectRequest,
    usage: &NodeUse,
    report: &mut NodeReport,
) -> Option<Fitted> {
    let unreserved = SelectRequest {
        reserved: &[],
        gres: request.gres.minding(&[]),
        ..request.clone()
    };
    let (fitted, lacks) = quietly(request, usage, report);
    let (_, mut told) = quietly(&unreserved, usage, report);
    let node = report.node;
    if lacks != told {
        let suffices = quietly(request, &NodeUse::default(), report).1.is_empty();
        let parts = request.reserved.iter().filter(|part| part.bears_on(node));
        told.extend(parts.map(|part| part.obstacle(&NodeSet::from_iter([node]), suffices).into()));
    }
    for obstacle in told {
        report.trace.note(|| Note::NodeRefused(node, obstacle));
    }
    fitted
}

fn quietly(
    request: &SelectRequest,
    usage: &NodeUse,
    report: &NodeReport,
) -> (Option<Fitted>, Vec<Obstacle>) {
    let mut trace = Trace::on();
    let own = &mut NodeReport {
        trace: &mut trace,
        ..*report
    };
    let fitted = fit_as_it_is(request, usage, own);
    let lacks = trace
        .into_notes()
        .into_iter()
        .filter_map(|note| match note {
            Note::NodeRefused(_, obstacle) => Some(obstacle),
            _ => None,
        });
    (fitted, lacks.collect())
}
