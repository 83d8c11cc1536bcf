//! What one node offers a job: its devices, then its cores, then as many of their CPUs as its
//! memory will feed. The rules are in `docs/rules/node-cpus.md`.

mod cores;
mod cpus;
mod memory;
mod tasks;

use alloc::rc::Rc;

pub use cores::job_cores;
use cpus::CpuOffer;
use memory::NodeMemory;

use super::report::NodeReport;
use crate::model::config::Megabytes;
use crate::model::obstacle::placement::{Attempt, Clash, Hardware, PlacementObstacle};
use crate::model::sets::CoreSet;
use crate::select::fit::{Fitted, NodeFit, Offer};
use crate::select::gres::{Backing, NodeGres, NodeOffer};
use crate::select::request::SelectRequest;

/// All that a fit depends on, besides the job and the node's hardware.
#[derive(Default)]
pub struct NodeUse {
    blocked: CoreSet,
    partition_cores: Option<CoreSet>,
    used_memory: Megabytes,
    gres: NodeGres,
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

/// `None` if the node is refused. A traced test goes on after a lack, to report the others too.
pub fn fit(ask: &SelectRequest, usage: &NodeUse, report: &mut NodeReport) -> Option<Fitted> {
    let (node, shape) = (report.node, report.shape(ask));
    let ever = report.barrier.attempt == Attempt::Ever;
    if let Some(kept_back) = ask.request.core_spec.filter(|n| *n >= shape.cores()) {
        report.lacks(|_| PlacementObstacle::TooSmall {
            what: Hardware::Cores,
            asked: u64::from(kept_back) + 1,
            total: shape.cores().into(),
        });
        return None;
    }

    let mut open = job_cores(ask, shape);
    let is_taken = ask.terms.whole_nodes && !open.is_disjoint(&usage.blocked);
    if is_taken {
        let clash = Clash::MineIsWhole;
        report.lacks(|jobs| PlacementObstacle::Occupied { clash, jobs });
    }
    open.difference_with(&usage.blocked);
    let gres = NodeOffer::new(&ask.gres, node, &usage.gres, &mut open, ever);
    let mut gres = report.gres(gres);
    if (is_taken || gres.is_none()) && !report.is_on() {
        return None;
    }

    let memory = NodeMemory::new(ask, shape, usage.used_memory, ever);
    let partition_cores = usage.partition_cores.as_ref();
    let offer = CpuOffer::new(ask, open, partition_cores, gres.as_ref(), report);
    let Some(offer) = offer.filter(|_| !is_taken) else {
        memory.report_for(0, report);
        return None;
    };
    memory.report_for(offer.cpus, report);
    let backing = Backing {
        cores: &offer.cores,
        cpus: offer.cpus,
        memory: ask.tracks_memory.then_some(memory.free),
    };
    let gpus = report.gres(gres.as_mut()?.support(&ask.gres, node, &backing))?;

    Some(Fitted {
        gpu_distance: (!ask.gres.is_empty()).then_some(u8::MAX - gpus.near),
        fit: NodeFit {
            node,
            count: 1,
            weight: 0,
            cpus: memory.feeds(offer.cpus),
            max_cpus: offer.free_cpus,
            gres_cpus: 0,
            max_tasks: 0,
            gpus: gpus.usable,
            offer: Rc::new(Offer {
                cores: offer.cores,
                gres: gres?,
            }),
        },
    })
}
