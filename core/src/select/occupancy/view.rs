//! The occupancy as it would be with some jobs gone. Nothing is copied: readers skip those jobs.

use alloc::vec::Vec;

use super::{Activity, NodeHolding, Occupancy, RunningJob, Slot};
use crate::model::config::{Config, Megabytes};
use crate::model::ids::{JobId, NodeId, PartitionId};
use crate::select::gres::NodeGres;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum JobRemoval {
    #[default]
    Stays,
    /// It gives up its cores, and keeps its memory and devices.
    Suspended,
    Gone,
}

pub struct OccupancyView<'a> {
    pub occupancy: &'a Occupancy,
    /// By slot. Empty while all stay.
    fates: Vec<JobRemoval>,
    gone: Vec<JobId>,
    is_the_present: bool,
}

/// A job that is still on a node.
#[derive(Clone, Copy)]
pub struct Presence<'a> {
    pub running_job: &'a RunningJob,
    pub holding: &'a NodeHolding,
    /// It has not given up its cores.
    pub active: bool,
}

impl Presence<'_> {
    pub fn holds_cores(self) -> bool {
        self.active && self.running_job.row.is_some()
    }
}

impl<'a> OccupancyView<'a> {
    pub fn new(occupancy: &'a Occupancy) -> Self {
        Self {
            occupancy,
            fates: Vec::new(),
            gone: Vec::new(),
            is_the_present: true,
        }
    }

    /// A future in which no job has left yet.
    pub fn ahead(self) -> Self {
        Self {
            is_the_present: false,
            ..self
        }
    }

    pub fn assume(&mut self, job: JobId, fate: JobRemoval) {
        if let Some(slot) = self.occupancy.slot(job) {
            self.assume_in(slot, fate);
        }
    }

    pub fn assume_in(&mut self, slot: Slot, fate: JobRemoval) {
        self.is_the_present = false;
        self.fates
            .resize(self.occupancy.running_jobs.len(), JobRemoval::Stays);
        self.fates[slot] = self.fates[slot].max(fate);
        if fate == JobRemoval::Gone {
            self.gone.push(self.occupancy.running_jobs[slot].job);
        }
    }

    pub fn is_the_present(&self) -> bool {
        self.is_the_present
    }

    pub fn all_stay(&self) -> bool {
        self.fates.is_empty()
    }

    /// In the order in which they were assumed gone.
    pub fn gone(&self) -> &[JobId] {
        &self.gone
    }

    pub fn on(&self, node: NodeId) -> impl Iterator<Item = Presence<'a>> + Clone {
        let occupancy = self.occupancy;
        occupancy.nodes[node.index()]
            .holdings
            .iter()
            .filter_map(move |holding| {
                let (running_job, fate) = (
                    &occupancy.running_jobs[holding.slot],
                    self.fate(holding.slot),
                );
                let active = fate == JobRemoval::Stays && running_job.activity != Activity::Paused;
                (fate != JobRemoval::Gone).then_some(Presence {
                    running_job,
                    holding,
                    active,
                })
            })
    }

    pub fn jobs_on(&self, node: NodeId, in_the_way: impl Fn(Presence) -> bool) -> Vec<JobId> {
        let present = self.on(node).filter(|other| in_the_way(*other));
        present.map(|other| other.running_job.job).collect()
    }

    /// The jobs whose cores are recorded in a row.
    pub fn in_rows(&self) -> impl Iterator<Item = (Slot, &'a RunningJob)> {
        let running_jobs = self.occupancy.running_jobs.iter().enumerate();
        running_jobs.filter(|(slot, running_job)| running_job.row.is_some() && self.stays(*slot))
    }

    pub fn slot_count(&self) -> usize {
        self.occupancy.running_jobs.len()
    }

    /// Whether the partition has had a job, which changes what Slurm counts as its cores.
    pub fn has_used(&self, partition: PartitionId) -> bool {
        self.occupancy.stack(partition).used
    }

    pub fn memory(&self, node: NodeId) -> Megabytes {
        let held = self.on(node).map(|other| other.holding.share.memory);
        held.fold(0, Megabytes::saturating_add)
    }

    pub fn gres(&self, config: &Config, node: NodeId) -> NodeGres {
        let node_use = &self.occupancy.nodes[node.index()];
        let mut gres = node_use.gres.clone();
        if gres.any_allocated() {
            for holding in node_use
                .holdings
                .iter()
                .filter(|holding| self.fate(holding.slot) == JobRemoval::Gone)
            {
                gres.remove(&config.node(node).gres, &holding.share.gres);
            }
            gres.is_unlinked = !self.is_the_present && !config.rules.forecast_links_gpus_and_shards;
        }
        gres
    }

    pub(super) fn stays(&self, slot: Slot) -> bool {
        self.fate(slot) == JobRemoval::Stays
    }

    fn fate(&self, slot: Slot) -> JobRemoval {
        self.fates.get(slot).copied().unwrap_or_default()
    }
}
