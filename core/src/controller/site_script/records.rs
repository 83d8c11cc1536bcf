//! The partitions, jobs, reservations and associations that a script can look at.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::{Value, json};

use super::request::{gres, memory, minutes, record};
use crate::controller::Controller;
use crate::controller::sched::attempt::group_admits;
use crate::model::config::{Access, MemoryRequest, OverSubscribe, PartitionState};
use crate::model::ids::{JobId, PartitionId, UserId};
use crate::model::job::{Job, JobState};
use crate::model::site_script::{INFINITE, NICE_OFFSET};
use crate::model::time::Instant;

const NO_VAL: u32 = INFINITE - 1;
const SHARED_FORCE: u32 = 1 << 15;

fn list(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| names.join(","))
}

fn denied(access: &Access) -> Option<String> {
    match access {
        Access::Deny(names) => list(names),
        _ => None,
    }
}

impl Controller {
    /// Those that the owner may use.
    pub(super) fn partition_records(&self, owner: UserId, by: UserId) -> Value {
        let ids = (0..self.config.partitions.len()).map(PartitionId::new);
        let open = ids.filter(|id| {
            let partition = self.config.partition(*id);
            match owner {
                // It has been deleted.
                _ if partition.name.is_empty() => false,
                UserId::ROOT => !partition.disable_root_jobs,
                _ => {
                    (by == UserId::ROOT || !partition.root_only)
                        && group_admits(self, *id, owner).is_ok()
                }
            }
        });
        open.map(|id| {
            (
                self.config.partition(id).name.as_str(),
                self.partition_record(id),
            )
        })
        .collect()
    }

    fn partition_record(&self, id: PartitionId) -> Value {
        let (partition, size) = (self.config.partition(id), self.partition_sizes[id.index()]);
        let is_default = self.config.default_partition == Some(id);
        let flags = [
            is_default,
            partition.hidden,
            partition.disable_root_jobs,
            partition.root_only,
            partition.requires_reservation,
            partition.least_loaded,
            partition.exclusive_user,
        ];
        let share = match partition.oversubscribe {
            OverSubscribe::Exclusive => 0,
            OverSubscribe::No => 1,
            OverSubscribe::Yes(count) => count,
            OverSubscribe::Force(count) => count | SHARED_FORCE,
        };
        let state = match partition.state {
            PartitionState::Inactive => 0,
            PartitionState::Down => 1,
            PartitionState::Drain => 2,
            PartitionState::Up => 3,
        };
        let max_nodes = partition.max_nodes.unwrap_or(INFINITE);
        let texts = json!({
            "allow_accounts": list(partition.accounts.allowed()),
            "allow_alloc_nodes": partition.alloc_nodes.as_deref().and_then(list),
            "allow_groups": partition.groups.as_deref().and_then(list),
            "allow_qos": list(partition.qos_access.allowed()),
            "alternate": partition.alternate,
            "deny_accounts": denied(&partition.accounts),
            "deny_qos": denied(&partition.qos_access),
            "name": partition.name,
            "nodes": self.config.hostlist(&partition.nodes),
            "qos": partition.qos,
        });
        let numbers = json!({
            "default_time": partition.default_time.map_or(NO_VAL.into(), minutes),
            "flag_default": u8::from(is_default),
            "flags": flags.into_iter().rev().fold(0, |all, bit| all << 1 | u32::from(bit)),
            "max_cpus_per_node": partition.max_cpus_per_node.unwrap_or(INFINITE),
            "max_cpus_per_socket": partition.max_cpus_per_socket.unwrap_or(INFINITE),
            "max_nodes": max_nodes,
            "max_nodes_orig": max_nodes,
            "max_oversubscribe": share,
            "max_share": share,
            "max_time": minutes(partition.max_time),
            "min_nodes": partition.min_nodes,
            "min_nodes_orig": partition.min_nodes,
            "priority_job_factor": partition.priority_job_factor,
            "priority_tier": partition.priority_tier,
            "state_up": state,
            "total_cpus": size.cpus,
            "total_nodes": size.nodes,
        });
        let or_zero = |size: Option<_>| size.or(Some(MemoryRequest::PerNode(0)));
        let default = memory(
            or_zero(partition.defaults.memory),
            ["def_mem_per_node", "def_mem_per_cpu"],
        );
        let most = memory(
            or_zero(partition.max_memory),
            ["max_mem_per_node", "max_mem_per_cpu"],
        );
        record([texts, numbers, default, most])
    }

    pub(super) fn job_records(&self, first_unlisted: JobId) -> Value {
        let known = self
            .jobs
            .all()
            .filter(|job| job.id < first_unlisted && self.jobs.is_known(job, self.now));
        known
            .map(|job| (job.id.to_string(), self.job_record(job)))
            .collect()
    }

    pub(super) fn job_record(&self, job: &Job) -> Value {
        let (request, options) = (&job.request, &job.spec.options);
        let state = match job.state() {
            JobState::Pending => 0,
            JobState::Running => 1,
            JobState::Suspended => 2,
            JobState::Completed => 3,
            JobState::Cancelled => 4,
            JobState::Failed => 5,
            JobState::Timeout => 6,
            JobState::NodeFail => 7,
            JobState::Preempted => 8,
            JobState::Deadline => 10,
        };
        let moment = |moment: Option<Instant>| moment.map_or(0, Instant::unix);
        let (held, user) = (job.allocation(), &self.users[job.user.index()]);
        let texts = json!({
            "account": job.spec.account,
            "comment": options.typed("--comment"),
            "features": options.constraint,
            "licenses": options.licences,
            "name": job.spec.name,
            "nodes": held.map(|held| self.config.hostlist(&held.nodes)),
            "orig_dependency": options.dependency,
            "partition": job.partition_names(&self.config),
            "qos": job.qos.map(|id| &self.accounting.qos(id).name),
            "resv_name": options.reservation,
            "wckey": options.typed("--wckey"),
        });
        let numbers = json!({
            "array_job_id": job.array.as_ref().map_or(0, |array| array.id.0),
            "array_task_cnt": job.array_rest().map(|tasks| tasks.len()),
            "array_task_id": job.array_task().unwrap_or(NO_VAL),
            "direct_set_prio": u8::from(job.priority.fixed),
            "end_time": moment(job.times.end),
            "group_id": user.uid,
            "het_job_id": job.het.map_or(0, |het| het.leader.0),
            "het_job_offset": job.het.map_or(0, |het| het.offset),
            "job_id": job.id.0,
            "job_state": state,
            "max_cpus": request.max_cpus.unwrap_or(NO_VAL),
            "max_nodes": request.max_nodes.unwrap_or(0),
            "min_cpus": request.min_cpus,
            "min_nodes": request.min_nodes,
            "nice": NICE_OFFSET + i64::from(job.priority.nice),
            "pn_min_cpus": request.min_cpus_per_node,
            "priority": job.priority.value,
            "restart_cnt": job.history.restarts,
            "site_factor": job.priority.site_factor,
            "start_time": moment(job.times.start),
            "submit_time": job.times.submitted.unix(),
            "time_limit": job.spec.time_limit.map_or(NO_VAL.into(), minutes),
            "time_min": job.spec.time_min.map_or(0, |time| time.whole_minutes()),
            "total_cpus": held.map_or(0, |held| held.cpus()),
            "total_nodes": held.map_or(0, |held| held.nodes.len()),
            "user_id": user.uid,
        });
        let gres = gres(options);
        let alias = json!({"gres": gres["tres_per_node"]});
        let memory = memory(request.memory, ["min_mem_per_node", "min_mem_per_cpu"]);
        record([texts, numbers, memory, gres, alias])
    }

    pub(super) fn reservation_records(&self) -> Value {
        let records = self.reservations.iter().map(|reservation| {
            let fields = json!({
                "accounts": list(&reservation.accounts.names),
                "duration": (reservation.end - reservation.start).whole_minutes(),
                "end_time": reservation.end.unix(),
                "features": reservation.features,
                "full_nodes": reservation.part.is_none(),
                "node_cnt": reservation.nodes.len(),
                "node_list": self.config.hostlist(&reservation.nodes),
                "partition": reservation.partition.map(|id| &self.config.partition(id).name),
                "start_time": reservation.start.unix(),
                "users": list(&reservation.users.names),
            });
            (reservation.name.as_str(), record([fields]))
        });
        records.collect()
    }

    pub(super) fn association_records(&self, owner: UserId) -> Vec<Value> {
        let directory = &self.accounting.directory;
        let member = directory.members.get(self.accounting.user_name(owner));
        let records = member.iter().flat_map(|member| &member.associations).map(|id| {
            let association = directory.association(*id);
            record([json!({
                "account": association.account,
                "partition": association.partition,
                "default_qos": directory.default_qos(*id).map(|qos| &self.accounting.qos(qos).name),
                "assoc_qos": list(&directory.qos_names(&directory.granted_qos(*id))),
            })])
        });
        records.collect()
    }

    pub(super) fn qos_priorities(&self) -> Value {
        let names = self.accounting.directory.qos_ids.iter();
        names
            .map(|(name, id)| (name.as_str(), self.accounting.qos(*id).priority))
            .collect()
    }
}
