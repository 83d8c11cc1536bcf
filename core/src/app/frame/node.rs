//! One node's cores, memory and devices, each with the jobs that hold it.

use alloc::string::ToString;
use alloc::vec::Vec;

use crate::model::allocation::NodeShare;
use crate::model::config::Config;
use crate::model::gres::{GresAllocation, GresKind, GresStock};
use crate::model::ids::NodeId;
use crate::model::job::{Job, JobState};
use crate::view::{Core, Device, Node, Part, Pool, Socket};

/// A started job, and what it holds of a node.
#[derive(Clone, Copy)]
pub struct Tenant<'a> {
    pub job: &'a Job,
    pub share: &'a NodeShare,
}

/// The hardware's half of a node's view.
pub fn node_detail(config: &Config, id: NodeId, tenants: &[Tenant]) -> Node {
    let node = config.node(id);
    let shape = &node.shape;
    // A line with only `CPUs` makes a socket of each, and dozens of boxes would hide the cores.
    let (sockets, width) = match (shape.sockets as usize, shape.cores_per_socket as usize) {
        (many @ 17.., 1) => (1, many),
        other => other,
    };
    let is_merged = sockets < shape.sockets as usize;
    let core = |index: usize| {
        let holds = |tenant: &&Tenant| {
            tenant.job.state() == JobState::Running && tenant.share.cores.contains(index)
        };
        let jobs = tenants
            .iter()
            .filter(holds)
            .map(|tenant| tenant.job.label().to_string());
        Core {
            system: shape.system_cores.contains(index),
            jobs: jobs.collect(),
        }
    };
    let socket = |index: usize| Socket {
        cores: (index * width..(index + 1) * width).map(core).collect(),
    };
    let sockets: Vec<Socket> = (0..sockets).map(socket).collect();
    let deepest = sockets
        .iter()
        .flat_map(|socket| &socket.cores)
        .map(|core| core.jobs.len());
    Node {
        name: node.name.clone(),
        rows: deepest.fold(1, usize::max) as u32,
        sockets,
        memory: config.select.parameters.memory.then(|| Pool {
            system: shape.system_memory,
            ..pool(shape.memory, tenants, |share| share.memory)
        }),
        devices: node
            .gres
            .iter()
            .flat_map(|stock| devices(stock, tenants))
            .map(|mut device| {
                device.sockets.retain(|_| !is_merged);
                device
            })
            .collect(),
        ..Node::default()
    }
}

fn pool(total: u64, tenants: &[Tenant], amount: impl Fn(&NodeShare) -> u64) -> Pool {
    let parts = tenants.iter().map(|tenant| Part {
        job: tenant.job.label().to_string(),
        amount: amount(tenant.share),
    });
    Pool {
        total,
        system: 0,
        parts: parts.filter(|part| part.amount > 0).collect(),
    }
}

fn devices(stock: &GresStock, tenants: &[Tenant]) -> Vec<Device> {
    let held = |total, amount: &dyn Fn(&GresAllocation) -> u64| {
        pool(total, tenants, |share| {
            share
                .gres
                .iter()
                .filter(|gres| gres.kind.name == stock.name)
                .map(amount)
                .sum()
        })
    };
    if stock.devices == 0 {
        let pool = held(stock.total, &|gres| gres.count);
        return [Device {
            name: stock.name.to_string(),
            pool,
            ..Device::default()
        }]
        .into();
    }
    let device = |index: usize| {
        let group = stock.group_of(index);
        let total = group
            .filter(|_| stock.is_share())
            .map_or(1, |group| group.count);
        Device {
            name: GresKind {
                name: stock.name.clone(),
                model: group.and_then(|group| group.model.clone()),
            }
            .to_string(),
            index: Some(index as u32),
            sockets: group
                .iter()
                .flat_map(|group| &group.sockets)
                .map(|socket| *socket as u32)
                .collect(),
            pool: held(total, &|gres| {
                gres.by_device.get(index).copied().unwrap_or(0)
            }),
        }
    };
    (0..stock.devices).map(device).collect()
}
