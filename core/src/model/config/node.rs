//! Nodes and their hardware.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::{Megabytes, PowerTimes};
use crate::model::gres::GresStock;
use crate::model::node_state::NodeState;
use crate::model::registration::{NodeHardware, Shortfall};
use crate::model::sets::CoreSet;
use crate::model::span::{Origins, Span};
use crate::model::time::{Duration, TimeLimit};

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    /// Shared by the nodes of one `NodeName` line.
    pub shape: Rc<NodeShape>,
    /// What `gres.conf` and `Gres=` come to. Shared where it is equal.
    pub gres: Rc<[GresStock]>,
    /// From `State=` and `Reason=`, before it has registered.
    pub initial_state: NodeState,
    pub hardware: Rc<NodeHardware>,
    /// Where it has less than its line says, in the order of Slurm's reason.
    pub shortfalls: Rc<[Shortfall]>,
    pub times: PowerTimes,
}

impl Node {
    /// The cores that `RestrictedCoresPerGPU` keeps for jobs with GPUs.
    pub fn restricted_cores(&self) -> CoreSet {
        let gpus = self.gres.iter().filter(|stock| stock.is_gpu());
        let groups = gpus.flat_map(|stock| &stock.groups);
        groups.flat_map(|group| group.restricted.ones()).collect()
    }

    /// Where the scenario doesn't say, two minutes, or half its `ResumeTimeout` if that is less.
    pub fn boot_time(&self) -> TimeLimit {
        let half = Duration(self.times.resume_timeout.or_year().0 / 2);
        self.hardware
            .boot_time
            .unwrap_or(TimeLimit::Of(half.min(Duration::minutes(2))))
    }

    pub fn epilog_time(&self) -> TimeLimit {
        self.hardware
            .epilog_time
            .unwrap_or(TimeLimit::Of(Duration::ZERO))
    }

    #[inline]
    pub fn is_built_like(&self, other: &Self) -> bool {
        self.shape.group == other.shape.group
            && (Rc::ptr_eq(&self.gres, &other.gres) || self.gres == other.gres)
    }
}

#[derive(Clone, Debug, Default)]
pub struct NodeShape {
    /// Slurm treats the nodes of all `NodeName` lines that say the same as one group. These are
    /// counted in the order written.
    pub group: u32,
    /// Sockets times cores times threads, unless `CPUs=` counts only cores or sockets.
    pub cpus: u32,
    pub boards: u32,
    /// On all boards together.
    pub sockets: u32,
    pub cores_per_socket: u32,
    pub threads_per_core: u32,
    pub memory: Megabytes,
    pub tmp_disk: Megabytes,
    pub weight: u32,
    pub features: Vec<String>,
    pub gres: Vec<DeclaredGres>,
    /// Kept for the system by `CoreSpecCount` or `CpuSpecList`.
    pub system_cores: CoreSet,
    /// `MemSpecLimit`.
    pub system_memory: Megabytes,
    pub restricted_cores_per_gpu: u32,
    pub suspend_time: Option<TimeLimit>,
    pub span: Span,
    pub origins: Origins,
}

impl NodeShape {
    /// Equal for the lines of one group.
    pub fn signature(&self) -> impl Ord + use<> {
        let counts = [
            self.cpus,
            self.boards,
            self.sockets,
            self.cores_per_socket,
            self.threads_per_core,
            self.weight,
            self.restricted_cores_per_gpu,
        ];
        let sizes = [self.memory, self.tmp_disk, self.system_memory];
        (
            counts,
            sizes,
            self.system_cores.clone(),
            self.features.clone(),
            self.gres.clone(),
        )
    }

    pub fn cores(&self) -> u32 {
        self.sockets * self.cores_per_socket
    }

    /// One where `CPUs=` counts only cores or sockets.
    pub fn cpus_per_core(&self) -> u32 {
        if self.cpus <= self.cores() {
            1
        } else {
            self.threads_per_core
        }
    }
}

/// One item of a node's `Gres=`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeclaredGres {
    pub name: String,
    pub model: Option<String>,
    pub count: u64,
    pub no_consume: bool,
}

impl fmt::Display for DeclaredGres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            Some(self.name.as_str()),
            self.model.as_deref(),
            self.no_consume.then_some("no_consume"),
        ];
        parts
            .into_iter()
            .flatten()
            .try_for_each(|part| write!(f, "{part}:"))?;
        self.count.fmt(f)
    }
}

/// One line of `gres.conf`, or what stands in for it where the file has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GresLine {
    pub name: String,
    /// `Type=`.
    pub model: Option<String>,
    pub count: Option<u64>,
    /// One for each device.
    pub files: Vec<String>,

    pub cores: Option<CoreSet>,
    pub links: Vec<i32>,
    /// As the catalog spells them: `CountOnly`, `explicit`, `one_sharing`, `all_sharing`.
    pub flags: Vec<&'static str>,
    pub span: Span,
}
