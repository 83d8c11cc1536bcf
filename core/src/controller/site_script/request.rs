//! The script's `job_desc`. It has only the fields that are set.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Value, json};

use crate::controller::Controller;
use crate::controller::submit::draft::{JobSubmission, listed_names};
use crate::model::arrange::Arrange;
use crate::model::command::{JobOptions, JobUpdate, Sharing, Submission, Submitter};
use crate::model::config::MemoryRequest;
use crate::model::hostlist;
use crate::model::ids::UserId;
use crate::model::job::Job;
use crate::model::site_script::{INFINITE, NICE_OFFSET};
use crate::model::time::TimeLimit;

/// The bits of `bitflags` that a script may set.
pub const KILL_INV_DEP: i64 = 1;
pub const NO_KILL_INV_DEP: i64 = 1 << 1;
pub const GRES_ENFORCE_BIND: i64 = 1 << 4;
pub const SPREAD_JOB: i64 = 1 << 8;
pub const USE_MIN_NODES: i64 = 1 << 9;
pub const GRES_DISABLE_BIND: i64 = 1 << 19;
pub const GRES_ONE_TASK_PER_SHARING: i64 = 1 << 38;
pub const GRES_MULT_TASKS_PER_SHARING: i64 = 1 << 39;
pub const EXPEDITED_REQUEUE: i64 = 1 << 45;

/// The values of `shared`.
pub const SHARINGS: [(i64, Sharing); 4] = [
    (0, Sharing::Exclusive),
    (1, Sharing::Oversubscribe),
    (2, Sharing::ExclusiveUser),
    (4, Sharing::ExclusiveTopo),
];

/// The group of an update, which names none.
const NOBODY: u32 = 99;

/// Options that only a script reads, with their fields.
const PASSED_ON: [(&str, &str); 14] = [
    ("--acctg-freq", "acctg_freq"),
    ("--batch", "batch_features"),
    ("--bb", "burst_buffer"),
    ("--chdir", "work_dir"),
    ("--comment", "comment"),
    ("--container", "container"),
    ("--error", "std_err"),
    ("--extra", "extra"),
    ("--input", "std_in"),
    ("--mail-user", "mail_user"),
    ("--mcs-label", "mcs_label"),
    ("--network", "network"),
    ("--output", "std_out"),
    ("--wckey", "wckey"),
];

const MAIL_TYPES: [(&str, u32); 12] = [
    ("BEGIN", 1),
    ("END", 2),
    ("FAIL", 4),
    ("REQUEUE", 8),
    ("TIME_LIMIT", 16),
    ("TIME_LIMIT_90", 32),
    ("TIME_LIMIT_80", 64),
    ("TIME_LIMIT_50", 128),
    ("STAGE_OUT", 256),
    ("ARRAY_TASKS", 512),
    ("INVALID_DEPEND", 1024),
    ("ALL", 1 + 2 + 4 + 8 + 256 + 1024),
];

pub fn minutes(limit: TimeLimit) -> i64 {
    limit
        .finite()
        .map_or(INFINITE.into(), |time| time.whole_minutes())
}

/// With the members of each, but for those that are null.
pub fn record<const N: usize>(parts: [Value; N]) -> Value {
    let members = parts.into_iter().flat_map(|part| match part {
        Value::Object(members) => members,
        _ => serde_json::Map::new(),
    });
    members.filter(|(_, value)| !value.is_null()).collect()
}

/// Under these two names.
pub fn memory(memory: Option<MemoryRequest>, [per_node, per_cpu]: [&str; 2]) -> Value {
    match memory {
        Some(MemoryRequest::PerNode(size)) => json!({per_node: size}),
        Some(MemoryRequest::PerCpu(size)) => json!({per_cpu: size}),
        None => Value::Null,
    }
}

/// The fields `tres_per_node` and the like.
pub fn gres(options: &JobOptions) -> Value {
    let gres = &options.gres;
    let items = |list: &Option<String>, prefix: &str| -> Vec<String> {
        let items = list.iter().flat_map(|list| list.split(','));
        let items = items.filter(|item| !item.is_empty() && !item.eq_ignore_ascii_case("none"));
        items
            .map(|item| [prefix, item.trim_start_matches(prefix)].concat())
            .collect()
    };
    let joined =
        |lists: &[Vec<String>]| Some(lists.concat().join(",")).filter(|list| !list.is_empty());
    let gpus = |list| items(list, "gres/gpu:");
    let gpus_per_task = gpus(&gres.gpus_per_task).into_iter().map(|item| {
        let (kind, count) = item.rsplit_once(':').unwrap_or_default();
        format!("{kind}={count}")
    });
    let mut per_task = items(&gres.tres_per_task, "");
    let names_cpus = per_task.iter().any(|item| item.starts_with("cpu"));
    let cpus = options.cpus_per_task.filter(|_| !names_cpus);
    per_task.splice(..0, cpus.map(|count| format!("cpu={count}")));
    json!({
        "tres_per_job": joined(&[gpus(&gres.gpus)]),
        "tres_per_node": joined(&[gpus(&gres.gpus_per_node), items(&gres.gres, "gres/")]),
        "tres_per_socket": joined(&[gpus(&gres.gpus_per_socket)]),
        "tres_per_task": joined(&[per_task, gpus_per_task.collect()]),
        "cpus_per_tres": gres.cpus_per_gpu.map(|count| format!("gres/gpu:{count}")),
        "mem_per_tres": gres.memory_per_gpu.map(|size| format!("gres/gpu:{size}")),
        "ntasks_per_tres": gres.tasks_per_gpu,
    })
}

fn bitflags(options: &JobOptions, has_tasks: bool, has_cpus: bool) -> i64 {
    let (gres, kills) = (&options.gres, options.kill_on_invalid_dependency);
    let lacks_wckey = options.given.iter().all(|given| given.name != "--wckey");
    let bits = [
        (kills == Some(true), KILL_INV_DEP),
        (kills == Some(false), NO_KILL_INV_DEP),
        (gres.enforce_binding, GRES_ENFORCE_BIND),
        (options.spread, SPREAD_JOB),
        (options.use_min_nodes, USE_MIN_NODES),
        (has_tasks, 1 << 14),
        (has_cpus, 1 << 15),
        (gres.disable_binding, GRES_DISABLE_BIND),
        (options.account.is_none(), 1 << 25),
        (options.partitions.is_empty(), 1 << 26),
        (options.qos.is_none(), 1 << 27),
        (lacks_wckey, 1 << 28),
        (gres.one_task_per_sharing, GRES_ONE_TASK_PER_SHARING),
        (gres.multiple_tasks_per_sharing, GRES_MULT_TASKS_PER_SHARING),
        (options.expedite, EXPEDITED_REQUEUE),
    ];
    bits.into_iter()
        .filter(|(is_set, _)| *is_set)
        .map(|(_, bit)| bit)
        .sum()
}

impl Controller {
    /// The fields that a submission and an update have alike.
    fn request(&self, options: &JobOptions, owner: UserId) -> Value {
        let user = &self.users[owner.index()];
        let member = self.accounting.directory.members.get(&*user.name);
        let shared = SHARINGS
            .iter()
            .find(|(_, sharing)| *sharing == options.sharing);
        let texts = json!({
            "account": options.account,
            "array_inx": options.array,
            "clusters": options.clusters,
            "default_account": member.map(|member| &member.default_account),
            "dependency": options.dependency,
            "exc_nodes": options.exclude,
            "features": options.constraint,
            "licenses": options.licences,
            "name": options.name,
            "partition": (!options.partitions.is_empty()).then(|| options.partitions.join(",")),
            "prefer": options.prefer,
            "qos": options.qos,
            "req_nodes": options.nodelist,
            "reservation": options.reservation,
            "user_name": user.name,
        });
        let numbers = json!({
            "begin_time": options.begin.map(|begin| begin.resolve(self.now).unix()),
            "contiguous": options.contiguous.map(u8::from),
            "core_spec": options.core_spec,
            "cpus_per_task": options.cpus_per_task,
            "max_nodes": options.max_nodes,
            "min_nodes": options.min_nodes,
            "nice": options.nice.map(|nice| NICE_OFFSET + i64::from(nice)),
            "ntasks_per_core": options.tasks_per_core,
            "ntasks_per_node": options.tasks_per_node,
            "num_tasks": options.tasks,
            "pn_min_cpus": options.min_cpus,
            "pn_min_tmp_disk": options.tmp_disk,
            "req_switch": options.switches,
            "requeue": options.requeue.map(u8::from),
            "segment_size": options.segment,
            "shared": shared.map(|(value, _)| value),
            "time_limit": options.time_limit.map(minutes),
            "time_min": options.time_min.map(minutes),
            "user_id": user.uid,
            "wait4switch": options.switch_wait.map(|wait| wait.0),
        });
        let memory = memory(options.memory, ["min_mem_per_node", "min_mem_per_cpu"]);
        record([texts, numbers, memory, gres(options)])
    }

    pub(super) fn submitted_request(
        &self,
        draft: &JobSubmission,
        owner: UserId,
        submission: &Submission,
        part: usize,
    ) -> Value {
        let (options, counts, user) = (&*draft.options, draft.counts, &self.users[owner.index()]);
        let passed_on = PASSED_ON
            .into_iter()
            .map(|(name, field)| (field, options.typed(name)));
        let mail = options
            .typed("--mail-type")
            .unwrap_or_default()
            .to_ascii_uppercase();
        let mail = MAIL_TYPES
            .iter()
            .filter(|(name, _)| mail.split(',').any(|own| own == *name));
        let nodelist = options.nodelist.as_deref().map(|list| {
            let mut names = listed_names(list);
            names.arrange_by(|a, b| hostlist::order(a, b));
            names.dedup();
            hostlist::compress(names.iter().map(String::as_str))
        });
        let priority = options
            .priority
            .filter(|_| self.accounting.is_operator(owner));
        let home = format!("/home/{}", user.name);
        let is_batch = submission.program == Submitter::Sbatch;
        let environment =
            json!({"USER": user.name, "LOGNAME": user.name, "HOME": home, "PWD": home});
        let own = json!({
            "alloc_node": self.config.submit_host.as_deref().unwrap_or("localhost"),
            "bitflags": bitflags(options, counts.tasks.is_some(), options.cpus_per_task.is_some()),
            "contiguous": u8::from(options.contiguous == Some(true)),
            "cores_per_socket": draft.cores_per_socket,
            "cpus_per_task": counts.cpus_per_task,
            "environment": is_batch.then_some(environment),
            "group_id": user.uid,
            "het_job_offset": (submission.parts.len() > 1).then_some(part),
            "mail_type": mail.fold(0, |all, (_, bits)| all | bits),
            "max_nodes": counts.max_nodes,
            "min_cpus": counts.min_cpus,
            "min_nodes": counts.min_nodes,
            "ntasks_per_node": counts.tasks_per_node,
            "ntasks_per_socket": counts.tasks_per_socket,
            "num_tasks": counts.tasks,
            "pn_min_cpus": options.min_cpus.max(options.cpus_per_task),
            "priority": options.hold.then_some(0).or(priority),
            "reboot": options.reboot.then_some(1),
            "req_nodes": nodelist,
            "script": submission.script.as_deref().filter(|_| part == 0),
            "sockets_per_node": counts.sockets_per_node,
            "threads_per_core": draft.threads_per_core,
            "work_dir": home,
        });
        record([self.request(options, owner), own, passed_on.collect()])
    }

    pub(super) fn update_request(&self, job: &Job, update: &JobUpdate) -> Value {
        let options = &update.options;
        let present = job
            .spec
            .time_limit
            .unwrap_or(self.config.partition(job.partition).max_time);
        let changed = present.finite().zip(update.time_limit_change);
        let own = json!({
            "bitflags": bitflags(options, false, false),
            "end_time": update.end_time.map(|end| end.resolve(self.now).unix()),
            "group_id": NOBODY,
            "het_job_offset": 0,
            "max_cpus": update.cpus.and_then(|(_, most)| most),
            "min_cpus": update.cpus.map(|(least, _)| least),
            "priority": options.priority,
            "time_limit": changed.map(|(limit, change)| (limit + change).whole_minutes()),
        });
        record([self.request(options, job.user), own])
    }
}
