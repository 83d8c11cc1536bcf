//! What keeps a job off a node before its cores are looked at.

use super::report::NodeReport;
use crate::model::config::{Megabytes, MemoryRequest};
use crate::model::ids::PartitionId;
use crate::model::obstacle::placement::Clash;
use crate::select::fit::job_memory;
use crate::select::occupancy::Presence;
use crate::select::request::SelectRequest;
use crate::select::sharing::{CoreSharing, row_count, share_count};

pub struct NodeFilter {
    /// The least that the job needs on any node. Zero stands for all of it.
    memory: Megabytes,
    /// The row that preemption by QOS adds counts as one for sharing.
    spare_row: bool,
}

impl NodeFilter {
    pub fn new(request: &SelectRequest, spare_row: bool) -> Self {
        let job_request = request.job_request;
        let cpus = job_request
            .min_cpus_per_node
            .max(job_request.tasks_per_node.unwrap_or(0))
            .max(request.cpus_per_task);
        let memory = request
            .memory_per_gpu()
            .unwrap_or(match request.stated_memory() {
                MemoryRequest::PerCpu(each) => each.saturating_mul(cpus.into()),
                MemoryRequest::PerNode(memory) => memory,
            });
        Self { memory, spare_row }
    }

    pub fn least_memory(&self) -> Megabytes {
        self.memory
    }

    pub fn admits(&self, request: &SelectRequest, report: &mut NodeReport) -> bool {
        let has_memory = self.has_memory(request, report);
        if !has_memory && !report.is_on() {
            return false;
        }
        let is_welcome = self.is_welcome(request, report);
        has_memory & is_welcome & has_devices(request, report)
    }

    fn has_memory(&self, request: &SelectRequest, report: &mut NodeReport) -> bool {
        if !request.tracks_memory {
            return true;
        }
        let total = job_memory(report.shape(request));
        let free = total.saturating_sub(report.view.memory(report.node));
        let asked = if self.memory == 0 { total } else { self.memory };
        if asked > free {
            report.memory(asked, free, total);
        }
        asked <= free
    }

    fn is_welcome(&self, request: &SelectRequest, report: &mut NodeReport) -> bool {
        let view = report.view;
        let present = view.on(report.node);
        let claims = |claim| {
            move |other: Presence| other.active && other.running_job.sharing.claim() == claim
        };
        // The copy on which Slurm tries a future has lost track of who shares.
        let is_the_present = report.view.is_the_present();
        let someone_shares = || {
            is_the_present
                && present
                    .clone()
                    .any(|other| other.running_job.sharing.offers_to_share())
        };
        let rows_of = |partition| match request.config.partition(partition) {
            partition if self.spare_row => row_count(request.config, partition),
            partition => share_count(partition),
        };
        let has_shared_elsewhere = || {
            let mut partitions = (0..request.config.partitions.len()).map(PartitionId::new);
            !request.config.rules.minds_where_sharers_are
                && partitions.any(|other| {
                    other != request.partition_id && rows_of(other) > 1 && view.has_used(other)
                })
        };
        let shares_elsewhere = |other: Presence| {
            let rows = rows_of(other.running_job.partition);
            let in_sight = other.active && other.running_job.row.is_some_and(|row| row < rows);
            in_sight && rows > 1 && other.running_job.partition != request.partition_id
        };
        let mut bar =
            |clash, in_the_way: &dyn Fn(Presence) -> bool| report.occupied(clash, in_the_way);
        if present.clone().any(claims(CoreSharing::Node)) {
            bar(Clash::TheirsIsWhole, &claims(CoreSharing::Node));
            return false;
        }
        let some_keep_cores = || present.clone().any(claims(CoreSharing::OwnCores));
        match request.sharing.claim() {
            CoreSharing::Node
                if some_keep_cores()
                    || (someone_shares() && present.clone().any(Presence::holds_cores)) =>
            {
                bar(Clash::MineIsWhole, &|other| other.active);
            }
            CoreSharing::SharedCores if some_keep_cores() => {
                bar(Clash::TheyDontShare, &claims(CoreSharing::OwnCores))
            }
            CoreSharing::OwnCores if someone_shares() && present.clone().any(shares_elsewhere) => {
                bar(Clash::TheyShareElsewhere, &shares_elsewhere);
            }
            CoreSharing::OwnCores if someone_shares() && has_shared_elsewhere() => {
                bar(Clash::TheyShare, &|other| {
                    other.running_job.sharing.offers_to_share()
                });
            }
            _ => return true,
        }
        false
    }
}

fn has_devices(request: &SelectRequest, report: &mut NodeReport) -> bool {
    if request.sharing.whole_nodes
        && report
            .view
            .gres(request.config, report.node)
            .any_allocated()
    {
        report.occupied(Clash::MineIsWhole, &|_| true);
        return false;
    }
    request.gres.is_empty() || {
        let counted = request.gres.check_counts(report.node, &Default::default());
        report.gres(counted).is_some()
    }
}
