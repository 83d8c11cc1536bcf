//! Generic resources, as a node has them, as a job asks for them and as it holds them.

mod inventory;
mod stock;

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

pub use inventory::take_stock;
pub use stock::{DeviceGroup, GresStock};

use super::config::Megabytes;
use super::hostlist;

pub const GPU: &str = "gpu";

/// A GRES by name and, where one is given, by type: `gpu` or `gpu:a100`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct GresKind {
    pub name: Rc<str>,
    pub model: Option<Rc<str>>,
}

impl GresKind {
    pub fn is_gpu(&self) -> bool {
        &*self.name == GPU
    }

    pub fn is_share(&self) -> bool {
        is_share(&self.name)
    }

    /// A kind without a type takes any.
    pub fn accepts(&self, model: Option<&str>) -> bool {
        self.model.is_none() || self.model.as_deref() == model
    }
}

impl fmt::Display for GresKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.model
            .iter()
            .try_for_each(|model| write!(f, ":{model}"))
    }
}

/// Whether a GRES of this name is a part of a GPU.
pub fn is_share(name: &str) -> bool {
    matches!(name, "mps" | "shard")
}

/// One kind of GRES that a job wants. A count of zero was not asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GresRequest {
    pub kind: GresKind,
    pub per_job: u64,
    pub per_node: u64,
    pub per_socket: u64,
    pub per_task: u64,
    /// `--cpus-per-gpu`.
    pub cpus_each: u32,
    /// `--mem-per-gpu`.
    pub memory_each: Megabytes,
    /// `--ntasks-per-gpu`.
    pub tasks_each: u32,
    /// On the fewest nodes that the job takes: what limits and priority count.
    pub total: u64,
}

impl GresRequest {
    /// The least that any node of the job must give.
    pub fn least_on_node(&self) -> u64 {
        self.per_node.max(self.per_socket).max(self.per_task).max(1)
    }
}

/// One kind of GRES that a job holds on one node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GresAllocation {
    pub kind: GresKind,
    /// Zero for a `no_consume` GRES.
    pub count: u64,
    /// How much the job holds of each of the node's devices. Empty for a GRES without files.
    pub by_device: Vec<u64>,
}

impl GresAllocation {
    pub fn devices(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.by_device.len()).filter(|&device| self.by_device[device] > 0)
    }

    /// As `scontrol -d show job` prints it, on a node with these stocks.
    pub fn describe(&self, stocks: &[GresStock]) -> String {
        let Self { kind, count, .. } = self;
        if self.by_device.is_empty() {
            return format!("{kind}(CNT:{count})");
        }
        if !kind.is_share() {
            return format!("{kind}:{count}(IDX:{})", hostlist::ranges(self.devices()));
        }
        let stock = stocks.iter().find(|stock| stock.name == kind.name);
        let groups = stock.into_iter().flat_map(|stock| &stock.groups);
        let parts: Vec<String> = (self.by_device.iter().zip(groups))
            .map(|(held, group)| format!("{held}/{}", group.count))
            .collect();
        format!("{kind}:{count}({})", parts.join(","))
    }
}
