//! The GRES of jobs that hold whole nodes.

use alloc::vec;
use alloc::vec::Vec;

use super::job::JobGres;
use super::supply::{Supply, absent};
use super::usage::NodeGres;
use crate::model::gres::{GresAllocation, GresKind, GresStock};
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::GresObstacle;

/// All of a node's GRES: its GPUs, or else its shares if the job asked for those. Of the GRES
/// flagged `explicit`, the job keeps what it was `given`.
pub(super) fn everything(
    job: &JobGres,
    node: NodeId,
    given: Vec<GresAllocation>,
) -> Vec<GresAllocation> {
    let stocks = &job.config.node(node).gres;
    let asked = |stock: &GresStock| {
        job.job
            .gres
            .iter()
            .any(|request| request.kind.name == stock.name)
    };
    let takes_shares = stocks.iter().any(|stock| stock.is_share() && asked(stock));
    let mut held = Vec::new();
    for stock in stocks.iter() {
        if stock.explicit {
            held.extend(
                given
                    .iter()
                    .filter(|own| own.kind.name == stock.name)
                    .cloned(),
            );
        } else if (asked(stock) || !stock.is_share()) && !(stock.is_gpu() && takes_shares) {
            let by_device = match stock.is_share() {
                true => stock.groups.iter().map(|group| group.count).collect(),
                false => vec![1; stock.devices],
            };
            held.extend(by_type(
                stock,
                &GresKind::default(),
                &by_device,
                |_, count| count,
            ));
        }
    }
    held
}

impl JobGres<'_> {
    /// Whether the node has the counts that the job needs on each node, whatever the cores.
    /// Returns how many of its cores lie near enough of those devices.
    pub fn check_counts(&self, node: NodeId, usage: &NodeGres) -> Result<u32, GresObstacle> {
        let shape = &self.config.node(node).shape;
        let mut cores = shape.cores();
        for request in &self.job.gres {
            let supply = Supply::new(&self.minding(&[]), request, node, usage)
                .ok_or_else(|| absent(request))?;
            let least = request.least_on_node();
            let free = supply.groups().map(|group| supply.free(group));
            let free = match supply.one_device {
                _ if supply.stock.groups.is_empty() => supply.of_kind(),
                true => free.max().unwrap_or(0),
                false => free.sum(),
            };
            if free < least {
                return Err(supply.too_few(least));
            }
            if !supply.stock.groups.is_empty() {
                let served = |socket| {
                    (supply.groups()).any(|group| group.is_near(socket) && supply.free(group) > 0)
                };
                let sockets = (0..shape.sockets as usize)
                    .filter(|&socket| served(socket))
                    .count();
                let everywhere = supply.groups().any(|group| group.sockets.is_empty());
                let sockets = if everywhere {
                    sockets as u64
                } else {
                    least.min(sockets as u64)
                };
                cores = cores.min(sockets as u32 * shape.cores_per_socket);
            }
        }
        Ok(cores)
    }
}

/// Splits devices by type. For a stock without devices, `counted` says how much of each type's
/// count is taken.
pub(super) fn by_type(
    stock: &GresStock,
    wanted: &GresKind,
    by_device: &[u64],
    mut counted: impl FnMut(Option<usize>, u64) -> u64,
) -> Vec<GresAllocation> {
    let typed = (stock.models.iter().enumerate())
        .filter(|(_, (model, _))| wanted.accepts(Some(model)))
        .map(|(at, (model, count))| (Some(at), Some(model.clone()), *count));
    let untyped = stock.models.is_empty().then_some((None, None, stock.total));
    let entry = |(at, model, count)| {
        let kind = GresKind {
            name: stock.name.clone(),
            model,
        };
        let is_own = |device| kind.accepts(stock.group_of(device).and_then(|g| g.model.as_deref()));
        let by_device: Vec<u64> = (by_device.iter().enumerate())
            .map(|(device, &count)| if is_own(device) { count } else { 0 })
            .collect();
        let count = match stock.devices {
            _ if stock.no_consume => 0,
            0 => counted(at, count),
            _ => by_device.iter().sum(),
        };
        GresAllocation {
            kind,
            count,
            by_device,
        }
    };
    typed.chain(untyped).map(entry).collect()
}
