//! What a node really has, and where that is less than its line in `slurm.conf` says.
//!
//! The rules are under "Registration" in `docs/rules/nodes.md`.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::config::{DeclaredGres, Megabytes, NodeShape};
use super::span::{Origins, Span};
use super::time::TimeLimit;

/// What the `hardware` section says of a node. What it leaves open is as the node's line has it.
#[derive(Clone, Debug, Default)]
pub struct NodeHardware {
    pub layout: Option<CpuLayout>,
    pub memory: Option<Megabytes>,
    pub tmp_disk: Option<Megabytes>,
    pub gres: Option<Vec<DeclaredGres>>,
    /// `Unlimited` never ends. So too for the epilog.
    pub boot_time: Option<TimeLimit>,
    pub epilog_time: Option<TimeLimit>,
    pub origins: Origins,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CpuLayout {
    /// On all boards together.
    pub sockets: u32,
    pub cores_per_socket: u32,
    pub threads_per_core: u32,
}

impl CpuLayout {
    pub fn threads(self) -> u32 {
        (self.sockets.saturating_mul(self.cores_per_socket)).saturating_mul(self.threads_per_core)
    }
}

/// One way in which a node reports less than its line. Each makes it invalid when it registers.
#[derive(Clone, Debug, PartialEq)]
pub struct Shortfall {
    pub lack: Lack,
    pub reported: u64,
    pub configured: u64,
    /// What says how much it has, in `hardware` or `gres.conf`.
    pub reported_at: Option<Span>,
    pub configured_at: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Lack {
    /// With the node's `Gres=` as it would have to be.
    Gres {
        name: String,
        corrected: Vec<DeclaredGres>,
    },
    Cpus(CpuLayout),
    /// With the share of `RealMemory` that would have done.
    Memory {
        percent: f64,
    },
    TmpDisk,
}

/// As in the node's reason.
impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (reported, configured) = (self.reported, self.configured);
        match &self.lack {
            Lack::Gres { name, .. } => write!(
                f,
                "gres/{name} count reported lower than configured ({reported} < {configured})"
            ),
            Lack::Cpus(_) => f.write_str("Low socket*core*thread count, Low CPUs"),
            Lack::Memory { percent } => write!(
                f,
                "Low RealMemory (reported:{reported} < {percent:.2}% of configured:{configured})"
            ),
            Lack::TmpDisk => f.write_str("Low TmpDisk"),
        }
    }
}

/// A setting that a node's line needs in place of its own. `None` takes it out.
pub type Correction = (&'static str, Option<String>);

impl Shortfall {
    pub fn corrections(&self) -> Vec<Correction> {
        let set = |name, value: &dyn fmt::Display| (name, Some(alloc::format!("{value}")));
        match &self.lack {
            Lack::Gres { corrected, .. } => {
                let items: Vec<String> = corrected
                    .iter()
                    .map(|gres| alloc::format!("{gres}"))
                    .collect();
                [("Gres", (!items.is_empty()).then(|| items.join(",")))].into()
            }
            Lack::Cpus(layout) => [
                set("CPUs", &layout.threads()),
                ("Boards", None),
                ("SocketsPerBoard", None),
                set("Sockets", &layout.sockets),
                set("CoresPerSocket", &layout.cores_per_socket),
                set("ThreadsPerCore", &layout.threads_per_core),
            ]
            .into(),
            Lack::Memory { .. } => [set("RealMemory", &self.reported)].into(),
            Lack::TmpDisk => [set("TmpDisk", &self.reported)].into(),
        }
    }
}

impl NodeHardware {
    /// Of CPUs, memory and disk. `percent` is the share of `RealMemory` that will do.
    pub fn shortfalls(&self, shape: &NodeShape, percent: f64) -> impl Iterator<Item = Shortfall> {
        let short = |lack, reported, configured, names: &[&str]| {
            let origin = |origins: &Origins| names.iter().find_map(|name| origins.of(name));
            Shortfall {
                lack,
                reported,
                configured,
                reported_at: origin(&self.origins),
                configured_at: origin(&shape.origins).unwrap_or(shape.span),
            }
        };
        let layout = self.layout.filter(|layout| layout.threads() < shape.cpus);
        let counts = [
            "CPUs",
            "CoresPerSocket",
            "ThreadsPerCore",
            "Sockets",
            "SocketsPerBoard",
        ];
        let memory =
            (self.memory).filter(|memory| (*memory as f64 / shape.memory as f64) * 100.0 < percent);
        let disk = self.tmp_disk.filter(|disk| *disk < shape.tmp_disk);
        [
            layout.map(|layout| {
                short(
                    Lack::Cpus(layout),
                    layout.threads().into(),
                    shape.cpus.into(),
                    &counts,
                )
            }),
            memory.map(|memory| {
                short(
                    Lack::Memory { percent },
                    memory,
                    shape.memory,
                    &["RealMemory"],
                )
            }),
            disk.map(|disk| short(Lack::TmpDisk, disk, shape.tmp_disk, &["TmpDisk"])),
        ]
        .into_iter()
        .flatten()
    }
}

/// The reason that Slurm drains the node with. It names only the first GRES that falls short.
pub fn reason(shortfalls: &[Shortfall]) -> String {
    let is_told = |(place, short): &(usize, &Shortfall)| {
        *place == 0 || !matches!(short.lack, Lack::Gres { .. })
    };
    let told = shortfalls.iter().enumerate().filter(is_told);
    let told: Vec<String> = told.map(|(_, short)| alloc::format!("{short}")).collect();
    told.join(", ")
}

/// For all of a node's shortfalls together.
pub fn corrections(shortfalls: &[Shortfall]) -> Vec<Correction> {
    let mut all: Vec<Correction> = shortfalls.iter().flat_map(Shortfall::corrections).collect();
    all.dedup_by_key(|(name, _)| *name);
    all
}
