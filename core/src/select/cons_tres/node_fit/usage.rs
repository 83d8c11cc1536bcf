//! What other jobs hold of one node, as far as it bears on a job's fit.

use crate::model::config::Megabytes;
use crate::model::obstacle::placement::Attempt;
use crate::model::sets::CoreSet;
use crate::select::cons_tres::report::NodeReport;
use crate::select::gres::NodeGres;
use crate::select::request::SelectRequest;

/// All that a fit depends on, besides the job and the node's hardware.
#[derive(Default)]
pub struct NodeUse {
    pub(super) blocked: CoreSet,
    pub(super) partition_cores: Option<CoreSet>,
    pub(super) used_memory: Megabytes,
    pub(super) gres: NodeGres,
}

impl NodeUse {
    pub fn new(request: &SelectRequest, report: &NodeReport) -> Self {
        let NodeReport {
            view,
            node,
            blocked_cores,
            ..
        } = *report;
        if blocked_cores.attempt == Attempt::Ever {
            return Self::default();
        }
        let matters = request.counts_partition_cores() && !blocked_cores.is_down();
        let partition_cores = (matters && view.has_used(request.partition_id)).then(|| {
            let mut cores = CoreSet::default();
            let own = view.on(node).filter(|other| {
                other.holds_cores() && other.running_job.partition == request.partition_id
            });
            own.for_each(|other| cores.union_with(&other.holding.cores));
            cores
        });
        Self {
            blocked: blocked_cores.cores(view, node),
            partition_cores,
            used_memory: if request.tracks_memory {
                view.memory(node)
            } else {
                0
            },
            gres: if request.gres.is_empty() {
                NodeGres::default()
            } else {
                view.gres(request.config, node)
            },
        }
    }
}
