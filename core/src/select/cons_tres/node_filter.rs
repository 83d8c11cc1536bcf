//! What keeps a job off a node before its cores are looked at.

use super::report::NodeReport;
use crate::model::config::{Megabytes, MemoryRequest};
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
    pub fn new(ask: &SelectRequest, spare_row: bool) -> Self {
        let request = ask.request;
        let cpus = request
            .min_cpus_per_node
            .max(request.tasks_per_node.unwrap_or(0))
            .max(ask.cpus_per_task);
        let memory = ask.memory_per_gpu().unwrap_or(match ask.stated_memory() {
            MemoryRequest::PerCpu(each) => each.saturating_mul(cpus.into()),
            MemoryRequest::PerNode(memory) => memory,
        });
        Self { memory, spare_row }
    }

    pub fn admits(&self, ask: &SelectRequest, report: &mut NodeReport) -> bool {
        let has_memory = self.has_memory(ask, report);
        if !has_memory && !report.is_on() {
            return false;
        }
        let is_welcome = self.is_welcome(ask, report);
        has_memory & is_welcome & has_devices(ask, report)
    }

    fn has_memory(&self, ask: &SelectRequest, report: &mut NodeReport) -> bool {
        if !ask.tracks_memory {
            return true;
        }
        let total = job_memory(report.shape(ask));
        let free = total.saturating_sub(report.outlook.memory(report.node));
        let asked = if self.memory == 0 { total } else { self.memory };
        if asked > free {
            report.memory(asked, free, total);
        }
        asked <= free
    }

    fn is_welcome(&self, ask: &SelectRequest, report: &mut NodeReport) -> bool {
        let present = report.outlook.on(report.node);
        let claims =
            |claim| move |other: Presence| other.active && other.tenant.terms.claim() == claim;
        // The copy on which Slurm tries a future has lost track of who shares.
        let is_the_present = report.outlook.is_the_present();
        let someone_shares = || {
            is_the_present
                && present
                    .clone()
                    .any(|other| other.tenant.terms.offers_to_share())
        };
        let shares_elsewhere = |other: Presence| {
            let partition = ask.config.partition(other.tenant.partition);
            let rows = if self.spare_row {
                row_count(ask.config, partition)
            } else {
                share_count(partition)
            };
            let in_sight = other.active && other.tenant.row.is_some_and(|row| row < rows);
            in_sight && rows > 1 && other.tenant.partition != ask.partition_id
        };
        let mut bar =
            |clash, in_the_way: &dyn Fn(Presence) -> bool| report.occupied(clash, in_the_way);
        if present.clone().any(claims(CoreSharing::Node)) {
            bar(Clash::TheirsIsWhole, &claims(CoreSharing::Node));
            return false;
        }
        let some_keep_cores = || present.clone().any(claims(CoreSharing::OwnCores));
        match ask.terms.claim() {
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
            _ => return true,
        }
        false
    }
}

fn has_devices(ask: &SelectRequest, report: &mut NodeReport) -> bool {
    if ask.terms.whole_nodes && report.outlook.gres(ask.config, report.node).any_allocated() {
        report.occupied(Clash::MineIsWhole, &|_| true);
        return false;
    }
    ask.gres.is_empty() || {
        let counted = ask.gres.check_counts(report.node, &Default::default());
        report.gres(counted).is_some()
    }
}
