//! How much a reservation asks for, and what a partial one holds.
//!
//! Acts on `NodeCnt`, `CoreCnt`, `TRES` and `TRESPerNode`.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Outcome, Site, require};
use crate::model::allocation::Allocation;
use crate::model::command::ReservationOptions;
use crate::model::gres::GresKind;
use crate::model::reason::SlurmError;

const INVALID: SlurmError = SlurmError::Other("Invalid Trackable RESource (TRES) specification");

#[derive(Clone, Debug, Default)]
pub struct Size {
    pub nodes: Option<u32>,
    pub cores: Option<u32>,
    pub gres: Vec<(GresKind, u64)>,
    /// The cores and GRES are those of each node.
    pub per_node: bool,
    pub cores_per_node: bool,
    /// As `Licenses` takes them.
    pub licences: Option<String>,
    /// It is placed as a job with a task on each core, and not as one of whole nodes.
    pub by_cores: bool,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub size: Size,
    pub held: Rc<Allocation>,
}

impl Size {
    /// What a scenario begins with (`exists`) may have resources that the scenario doesn't track.
    pub(super) fn of(site: Site, options: &ReservationOptions, exists: bool) -> Outcome<Self> {
        let mut size = Self {
            nodes: options.node_count,
            cores: options.core_count,
            licences: options.licences.clone(),
            by_cores: options.resources.is_some() || options.core_count.is_some(),
            per_node: options.resources_per_node,
            cores_per_node: options.resources_per_node
                && site.config.rules.reservation_cpus_are_per_node,
            gres: Vec::new(),
        };
        let mut licences = Vec::new();
        for (name, count) in options
            .resources
            .iter()
            .flatten()
            .filter(|(_, count)| *count > 0)
        {
            require(
                exists || site.accounting.resources.position(name).is_some(),
                INVALID,
            )?;
            let narrow = u32::try_from(*count).unwrap_or(u32::MAX);
            match name.split_once('/').unwrap_or((name, "")) {
                ("node", _) => require(
                    size.nodes.replace(narrow).is_none(),
                    SlurmError::InvalidNodeCount,
                )?,
                ("cpu", _) => require(
                    size.cores.replace(narrow).is_none(),
                    SlurmError::InvalidCpuCount,
                )?,
                ("license", licence) => licences.push(format!("{licence}:{count}")),
                ("gres", kind) => size.gres.push((gres_kind(kind), *count)),
                _ => {}
            }
        }
        if !licences.is_empty() {
            let earlier = size.licences.replace(licences.join(","));
            require(earlier.is_none(), SlurmError::InvalidLicences)?;
        }
        // A count without a type only sums up those with one.
        let typed: Vec<_> = size
            .gres
            .iter()
            .filter(|(kind, _)| kind.model.is_some())
            .cloned()
            .collect();
        size.gres.retain(|(kind, _)| {
            kind.model.is_some() || typed.iter().all(|(other, _)| other.name != kind.name)
        });
        require(
            size.cores.is_none() || !site.config.select.linear,
            SlurmError::NotSupported,
        )?;
        Ok(size)
    }

    /// So many more whole nodes for one that exists.
    pub(super) fn more_nodes(count: usize) -> Self {
        Self {
            nodes: Some(count as u32),
            by_cores: true,
            ..Self::default()
        }
    }

    pub(super) fn is_partial(&self) -> bool {
        self.cores.is_some() || !self.gres.is_empty()
    }

    /// On all nodes together.
    pub(super) fn all_cores(&self) -> Option<u32> {
        let times = self.nodes.filter(|_| self.cores_per_node).unwrap_or(1);
        self.cores.map(|cores| cores.saturating_mul(times))
    }
}

impl Part {
    /// On all its nodes together.
    pub fn gres_in_all(&self) -> impl Iterator<Item = (&GresKind, u64)> {
        let times = if self.size.per_node {
            self.held.nodes.len() as u64
        } else {
            1
        };
        self.size
            .gres
            .iter()
            .map(move |(kind, count)| (kind, count.saturating_mul(times)))
    }

    pub(super) fn kinds(&self) -> Rc<[GresKind]> {
        self.size
            .gres
            .iter()
            .map(|(kind, _)| kind.clone())
            .collect()
    }
}

fn gres_kind(text: &str) -> GresKind {
    let (name, model) = text.split_once(':').unzip();
    GresKind {
        name: name.unwrap_or(text).into(),
        model: model.map(Rc::from),
    }
}
