//! "A job of one node" in `choosing-nodes.md`.

use super::allowance::Allowance;
use super::attempts::is_too_large;
use super::need::JobNeed;
use super::worth::weigh;
use crate::model::obstacle::gres::GresObstacle;
use crate::model::trace::{Note, Trace};
use crate::select::fit::NodeFit;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

/// One time through the nodes, in the caller's order.
pub struct FirstFit<'p, 'a> {
    request: &'p SelectRequest<'a>,
    need: JobNeed<'a>,
    first_attempt: bool,
}

impl<'p, 'a> FirstFit<'p, 'a> {
    pub fn new(request: &'p SelectRequest<'a>, first_attempt: bool) -> Self {
        Self {
            request,
            need: JobNeed::new(request, NodeRange::exactly(1)),
            first_attempt,
        }
    }

    /// Whether the node supplies the job. If so, `fit` is left as what the job gets.
    pub fn takes(&mut self, fit: &mut NodeFit, trace: &mut Trace) -> bool {
        let (request, node) = (self.request, fit.node);
        let refusal = |obstacle: GresObstacle| Note::NodeRefused(node, obstacle.into());
        if is_too_large(request, fit) {
            return false;
        }
        // GRES that were found on nodes that failed still count.
        let found = core::mem::take(&mut self.need.found);
        let need = &mut self.need;
        *need = JobNeed::without_gres(request, NodeRange::exactly(1));
        need.found = found;
        let worth = weigh(request, need, fit, self.first_attempt).unwrap_or_else(|obstacle| {
            trace.note(|| refusal(obstacle));
            0
        });
        if worth == 0 {
            return false;
        }
        if Allowance::new(request, need).take(request, need, fit, worth) && need.is_supplied() {
            fit.clip_cores(&request.config.node(node).shape);
            return true;
        }
        if let Some((gres_request, _)) = need.unmet_gres() {
            trace.note(|| {
                refusal(
                    fit.offer
                        .gres
                        .lacks_for_job(&request.gres, node, gres_request),
                )
            });
        }
        false
    }
}
