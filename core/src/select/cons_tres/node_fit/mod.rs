//! What one node offers a job, or all that it lacks. The rules are in `docs/rules/node-cpus.md`.
//!
//! `cores`, `tasks` and `offer` define the node's cores and CPUs whether or not it is refused.
//! `conditions` judges them, and `shortage` tells what they lack.

mod conditions;
mod cores;
mod memory;
mod offer;
mod reserved;
mod shortage;
mod tasks;
mod usage;

use alloc::rc::Rc;

pub use cores::job_cores;
pub use usage::NodeUse;

use super::report::NodeReport;
use crate::model::obstacle::placement::{Attempt, Clash, PlacementObstacle};
use crate::select::fit::{Fitted, NodeFit, Offer};
use crate::select::gres::{Backing, NodeOffer};
use crate::select::node_rank::NodeRank;
use crate::select::request::SelectRequest;
use memory::NodeMemory;
use offer::CpuOffer;

/// While traced it goes on past a refusal, so as to report every lack.
pub fn fit(request: &SelectRequest, usage: &NodeUse, report: &mut NodeReport) -> Option<Fitted> {
    match report.is_on() && (request.reserved.iter()).any(|part| part.bears_on(report.node)) {
        true => reserved::fit_and_blame(request, usage, report),
        false => fit_as_it_is(request, usage, report),
    }
}

fn fit_as_it_is(
    request: &SelectRequest,
    usage: &NodeUse,
    report: &mut NodeReport,
) -> Option<Fitted> {
    let (node, shape, is_traced) = (report.node, report.shape(request), report.is_on());
    let ever = report.blocked_cores.attempt == Attempt::Ever;
    if let Some(obstacle) = conditions::too_few_to_specialize(request, shape) {
        report.lacks(|_| obstacle);
        return None;
    }

    let mut open = job_cores(request, shape);
    open.difference_with(&request.gres.barred_cores(node));
    let unspecialized = open.count_ones(..);
    open.difference_with(&usage.blocked);
    if !request.reserved.is_empty() && !report.blocked_cores.is_down() {
        open.difference_with(&reserved::closed_cores(request, node, shape));
    }
    let is_occupied = request.sharing.whole_nodes && open.count_ones(..) < unspecialized;
    if !is_traced && (is_occupied || open.is_clear()) {
        return None;
    }
    if is_occupied {
        let clash = Clash::MineIsWhole;
        report.lacks(|jobs| PlacementObstacle::Occupied { clash, jobs });
    }

    let devices = report.gres(NodeOffer::new(
        &request.gres,
        node,
        &usage.gres,
        &mut open,
        ever,
    ));
    if !is_traced && devices.is_none() {
        return None;
    }

    let offer = CpuOffer::new(request, shape, open, usage.partition_cores.as_ref());
    let has_cpus = offer.stands(devices.as_ref());
    let memory = NodeMemory::new(request, shape, usage.used_memory, ever);
    if is_traced {
        shortage::report(&offer, devices.as_ref(), report);
        memory.report_for(if has_cpus { offer.cpus() } else { 0 }, report);
    }

    let mut gres = devices.filter(|_| has_cpus)?;
    let backing = Backing {
        cores: &offer.cores,
        cpus: offer.cpus(),
        memory: request.tracks_memory.then_some(memory.free),
    };
    let gpus = report.gres(gres.support(&request.gres, node, &backing))?;
    (!is_occupied).then(|| Fitted {
        fit: NodeFit {
            node,
            count: 1,
            weight: NodeRank::default(),
            cpus: memory.feeds(offer.cpus()),
            free_cpus: offer.free_cpus,
            gres_cpus: 0,
            max_tasks: 0,
            gpus: gpus.usable,
            offer: Rc::new(Offer {
                cores: offer.cores,
                gres,
            }),
        },
        nearby_gpus: (!request.gres.is_empty()).then_some(gpus.near),
    })
}
