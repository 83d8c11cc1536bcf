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
    pub fn new(ask: &SelectRequest, report: &NodeReport) -> Self {
        let NodeReport {
            outlook,
            node,
            barrier,
            ..
        } = *report;
        if barrier.attempt == Attempt::Ever {
            return Self::default();
        }
        let matters = ask.counts_partition_cores() && !barrier.is_down();
        let partition_cores = (matters && outlook.has_used(ask.partition_id)).then(|| {
            let mut cores = CoreSet::default();
            let own = outlook
                .on(node)
                .filter(|other| other.holds_cores() && other.tenant.partition == ask.partition_id);
            own.for_each(|other| cores.union_with(&other.holding.cores));
            cores
        });
        Self {
            blocked: barrier.cores(outlook, node),
            partition_cores,
            used_memory: if ask.tracks_memory {
                outlook.memory(node)
            } else {
                0
            },
            gres: if ask.gres.is_empty() {
                NodeGres::default()
            } else {
                outlook.gres(ask.config, node)
            },
        }
    }
}
