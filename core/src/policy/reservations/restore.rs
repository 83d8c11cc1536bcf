//! The cores and GRES of a partial reservation that a scenario begins with.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;

use super::size::{Part, Size};
use super::{Reservations, Site};
use crate::model::allocation::{Allocation, NodeShare};
use crate::model::arrange::Arrange;
use crate::model::gres::{GresAllocation, GresKind};
use crate::model::ids::{NodeId, ReservationId};
use crate::model::sets::CoreSet;

impl Part {
    /// Its GRES come later, when the jobs are known.
    pub(super) fn restored(site: Site, size: Size, cores: &[(NodeId, CoreSet)]) -> Self {
        let mut cores = cores.to_vec();
        cores.arrange_by_key(|(node, _)| *node);
        cores.dedup_by_key(|(node, _)| *node);
        let share = |(node, cores): &(NodeId, CoreSet)| NodeShare {
            node: *node,
            cpus: cores.count_ones(..) as u32 * site.config.node(*node).shape.cpus_per_core(),
            cores: cores.clone(),
            ..NodeShare::default()
        };
        let held = Allocation {
            nodes: cores.iter().map(|(node, _)| *node).collect(),
            shares: cores.iter().map(share).collect(),
        };
        Self {
            size,
            held: Rc::new(held),
        }
    }
}

impl Reservations {
    /// No output says which devices a reservation has. It is given those of its own jobs first,
    /// then idle ones, spread evenly over its nodes.
    pub fn restore_gres(&mut self, site: Site) {
        for own in &mut self.list {
            let lacks_gres =
                |part: &&mut Part| part.held.shares.each().all(|share| share.gres.is_empty());
            let Some(part) = own.part.as_mut().filter(lacks_gres) else {
                continue;
            };
            let shares = part
                .held
                .shares
                .by_node()
                .map(|(node, share)| share.on(node));
            let mut shares: Vec<NodeShare> = shares.collect();
            for (kind, mut left) in part.gres_in_all() {
                shares.arrange_by_key(|share| stocked(site, share.node, kind));
                for (share, nodes_left) in shares
                    .iter_mut()
                    .zip((1..=part.held.nodes.len() as u64).rev())
                {
                    let count = (left / nodes_left).min(stocked(site, share.node, kind));
                    left -= count;
                    share
                        .gres
                        .push(likeliest(site, own.id, share.node, kind, count));
                }
            }
            shares.arrange_by_key(|share| share.node);
            Rc::make_mut(&mut part.held).shares = shares.into_iter().collect();
        }
    }
}

fn stocked(site: Site, node: NodeId, kind: &GresKind) -> u64 {
    let mut stocks = site.config.node(node).gres.iter();
    stocks
        .find(|stock| stock.name == kind.name)
        .map_or(0, |stock| {
            let mut models = stock.models.iter();
            match &kind.model {
                Some(wanted) => models
                    .find(|(model, _)| model == wanted)
                    .map_or(0, |(_, count)| *count),
                None => stock.total,
            }
        })
}

fn likeliest(
    site: Site,
    id: ReservationId,
    node: NodeId,
    kind: &GresKind,
    count: u64,
) -> GresAllocation {
    let mut by_device = Vec::new();
    if let Some(stock) = site
        .config
        .node(node)
        .gres
        .iter()
        .find(|stock| stock.name == kind.name)
    {
        let is_own_job = |device: usize| {
            let mut present = site.occupancy.running_jobs_on(node);
            let holds = |held: &GresAllocation| {
                held.kind.name == kind.name && held.devices().any(|own| own == device)
            };
            let (holder, _) = present.find(|(_, share)| share.gres.iter().any(holds))?;
            Some(site.jobs[holder.job].reservation == Some(id))
        };
        let model = |device| {
            stock
                .group_of(device)
                .and_then(|group| group.model.as_deref())
        };
        let mut devices: Vec<usize> = (0..stock.devices)
            .filter(|device| kind.accepts(model(*device)))
            .collect();
        devices.sort_by_cached_key(|device| match is_own_job(*device) {
            Some(true) => 0,
            None => 1,
            Some(false) => 2,
        });
        by_device = vec![0; stock.devices];
        devices
            .into_iter()
            .zip(0..count)
            .for_each(|(device, _)| by_device[device] = 1);
    }
    GresAllocation {
        kind: kind.clone(),
        count,
        by_device,
    }
}
