//! What a job holds on its nodes, as the end of "Open nodes" in `docs/rules/linear.md` tells it.
//! Acts on `CR_Memory`, `--gres`, `--mem` and `--mem-per-cpu`.

use alloc::vec::Vec;
use core::iter::zip;

use crate::model::allocation::{Allocation, NodeShare};
use crate::model::config::{Megabytes, MemoryRequest, NodeShape};
use crate::model::obstacle::gres::GresObstacle;
use crate::model::sets::{CoreSet, NodeSet};
use crate::model::trace::{Note, Trace};
use crate::select::fit::job_memory;
use crate::select::gres::{self, Grant, NodeOffer, Seat};
use crate::select::occupancy::OccupancyView;
use crate::select::request::SelectRequest;
use crate::select::search::Miss;

pub fn allocate(
    request: &SelectRequest,
    view: &OccupancyView,
    nodes: NodeSet,
    trace: &mut Trace,
) -> Result<Allocation, Miss> {
    let whole = |node| {
        let shape = &request.config.node(node).shape;
        NodeShare {
            node,
            cores: CoreSet::all(shape.cores() as usize),
            cpus: shape.cpus,
            memory: memory(request, shape),
            gres: Vec::new(),
        }
    };
    let shares: Vec<NodeShare> = nodes.iter().map(whole).collect();
    let grants = grants(request, view, &shares).map_err(|obstacle| {
        trace.note(|| Note::Blocked(obstacle.into()));
        Miss::Resources
    })?;
    let shares = zip(shares, grants)
        .map(|(share, Grant { gres, .. })| NodeShare { gres, ..share })
        .collect();
    Ok(Allocation { nodes, shares })
}

fn memory(request: &SelectRequest, shape: &NodeShape) -> Megabytes {
    let size = job_memory(shape);
    match request.stated_memory() {
        _ if !request.tracks_memory => 0,
        MemoryRequest::PerNode(0) | MemoryRequest::PerCpu(0) => size,
        MemoryRequest::PerNode(memory) => memory,
        MemoryRequest::PerCpu(each) => {
            each.saturating_mul(request.cpus_for_memory(shape, shape.cpus).into())
        }
    }
}

fn grants(
    request: &SelectRequest,
    view: &OccupancyView,
    shares: &[NodeShare],
) -> Result<Vec<Grant>, GresObstacle> {
    let offer = |share: &NodeShare| {
        let (used, mut cores) = (view.gres(request.config, share.node), share.cores.clone());
        NodeOffer::new(&request.gres, share.node, &used, &mut cores, false)
    };
    let offers = shares.iter().map(offer).collect::<Result<Vec<_>, _>>()?;
    let seats = zip(shares, &offers).map(|(share, offer)| Seat {
        node: share.node,
        offer,
        cores: &share.cores,
        cpus: share.cpus,
        tasks: 1,
    });
    gres::assign(&request.gres, &Vec::from_iter(seats))
}
