//! A job's record.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Record, line};
use crate::model::allocation::NodeShare;
use crate::model::config::NodeShape;
use crate::model::hostlist;
use crate::model::time::TimeLimit;
use crate::report::job::JobView;
use crate::report::text::{self, NULL, moment, or};

pub fn record(job: &JobView, details: bool) -> Record {
    let mut lines = identity(job);
    lines.extend(times(job));
    lines.extend(places(job));
    lines.extend(size(job));
    lines.extend(details.then(|| shares(job)).into_iter().flatten());
    lines.extend(conditions(job));
    lines
}

fn identity(job: &JobView) -> Record {
    let (user, het) = (job.owner(), job.het);
    let owner = format!("{}({})", user.name, user.uid);
    Vec::from([
        line([
            ("JobId", Some(job.id.to_string())),
            (
                "ArrayJobId",
                job.array.as_ref().map(|array| array.id.to_string()),
            ),
            ("ArrayTaskId", job.task_text()),
            (
                "ArrayTaskThrottle",
                job.throttle().map(|most| most.to_string()),
            ),
            ("HetJobId", het.map(|het| het.leader.to_string())),
            ("HetJobOffset", het.map(|het| het.offset.to_string())),
            ("JobName", Some(job.spec.name.to_string())),
        ]),
        line([("HetJobIdSet", job.part_ids())]),
        format!("UserId={owner} GroupId={owner}"),
        format!(
            "Priority={} Nice={} Account={} QOS={}",
            job.priority.value,
            job.priority.nice,
            or(job.spec.account.as_ref(), NULL),
            or(job.qos_name(), NULL)
        ),
        format!(
            "JobState={} Reason={} Dependency={}",
            job.state_text(),
            job.listed_reason.replace(' ', "_"),
            job.dependency()
        ),
        format!(
            "Requeue={} Restarts={} BatchFlag=1 ExitCode={}",
            u8::from(job.spec.may_requeue),
            job.history.restarts,
            job.exit_status()
        ),
    ])
}

fn times(job: &JobView) -> Record {
    let end = job
        .listed_end()
        .filter(|_| job.limit() != TimeLimit::Unlimited || job.state().is_finished());
    Vec::from([
        format!(
            "RunTime={} TimeLimit={} TimeMin={}",
            job.run_time(job.controller.now),
            job.limit(),
            or(job.spec.time_min, "N/A")
        ),
        format!(
            "SubmitTime={} EligibleTime={}",
            job.times.submitted,
            moment(job.times.eligible)
        ),
        format!("AccrueTime={}", moment(job.times.accruing_since)),
        format!(
            "StartTime={} EndTime={} Deadline={}",
            moment(job.listed_start()),
            moment(end),
            or(job.spec.deadline, "N/A")
        ),
        format!(
            "SuspendTime={} SecsPreSuspend={}",
            or(job.suspension().changed, "None"),
            job.suspension().run_before.0
        ),
    ])
}

fn places(job: &JobView) -> Record {
    let [required, excluded] = [&job.request.required_nodes, &job.request.excluded_nodes]
        .map(|nodes| job.hostlist(nodes.as_ref(), NULL));
    let planned = job.planned_nodes().filter(|nodes| !nodes.is_empty());
    Vec::from([
        format!("Partition={}", job.partition_names),
        format!("ReqNodeList={required} ExcNodeList={excluded}"),
        line([
            ("NodeList", Some(job.hostlist(job.held_nodes(), ""))),
            ("SchedNodeList", planned.map(|_| job.hostlist(planned, ""))),
        ]),
        line([("BatchHost", job.batch_host().map(String::from))]),
    ])
}

fn size(job: &JobView) -> Record {
    let request = &job.request;
    // Slurm's plainest guess at a count is its upper end as well.
    let is_guess =
        job.estimate.nodes == 0 && request.tasks_per_node.is_none() && request.cpus_per_task == 1;
    let nodes = match request
        .max_nodes
        .or(is_guess.then(|| job.node_count()))
        .filter(|_| job.is_pending())
    {
        Some(most) => format!("{}-{most}", job.node_count()),
        None => job.node_count().to_string(),
    };
    let counts = [
        request.sockets_per_node,
        request.cores_per_socket,
        request.threads_per_core,
        request.tasks_per_socket,
        request.tasks_per_core,
        request.core_spec,
    ];
    let [sockets, cores, threads, per_socket, per_core, kept] = counts.map(|count| or(count, "*"));
    let (cpus, tasks, per_node) = (
        job.cpus(),
        or(job.task_count(), "N/A"),
        or(request.tasks_per_node, "0"),
    );
    Vec::from([
        format!(
            "NumNodes={nodes} NumCPUs={cpus} NumTasks={tasks} CPUs/Task={} ReqB:S:C:T=0:0:{cores}:{threads}",
            request.cpus_per_task
        ),
        format!(
            "ReqTRES={}",
            job.resource_list(&job.spec.requested_tres).join(",")
        ),
        format!(
            "AllocTRES={}",
            text::list_or(job.resource_list(&job.held()), NULL)
        ),
        format!(
            "Socks/Node={sockets} NtasksPerN:B:S:C={per_node}:0:{per_socket}:{per_core} CoreSpec={kept}"
        ),
    ])
}

/// Neighbouring nodes on which the job holds the same have one line.
fn shares(job: &JobView) -> Record {
    let config = &job.controller.config;
    let Some(allocation) = job.allocation().filter(|_| !job.is_pending()) else {
        return Record::new();
    };
    let held = allocation.shares.by_node().map(|(node, share)| {
        let node = config.node(node);
        let gres = share.gres.iter().filter(|_| job.state().holds_nodes());
        let gres = text::join(gres.map(|gres| gres.describe(&node.gres)), ",");
        (
            node.name.as_str(),
            format!(
                "CPU_IDs={} Mem={} GRES={gres}",
                cpu_ids(share, &node.shape),
                share.memory
            ),
        )
    });
    let held: Vec<_> = held.collect();
    let run = |run: &[(&str, String)]| {
        format!(
            "  Nodes={} {}",
            hostlist::compress(run.iter().map(|(name, _)| *name)),
            run[0].1
        )
    };
    held.chunk_by(|a, b| a.1 == b.1).map(run).collect()
}

/// The numbers that Slurm gives the threads of the share's cores.
pub fn cpu_ids(share: &NodeShare, shape: &NodeShape) -> String {
    let threads = shape.threads_per_core.max(1) as usize;
    hostlist::ranges(
        share
            .cores
            .ones()
            .flat_map(|core| core * threads..(core + 1) * threads),
    )
}

fn conditions(job: &JobView) -> Record {
    let (request, options) = (&job.request, &job.spec.options);
    let (unit, memory) = job.memory();
    let (memory, disk) = (text::memory(memory), text::memory(request.tmp_disk));
    let (contiguous, licences) = (
        u8::from(request.contiguous),
        or(options.licences.as_ref(), NULL),
    );
    let [cpus_per_gpu, memory_per_gpu] = job.per_gpu();
    let mut lines = Vec::from([
        format!(
            "MinCPUsNode={} MinMemory{unit}={memory} MinTmpDiskNode={disk}",
            request.min_cpus_per_node
        ),
        format!("Features={}", or(options.constraint.as_ref(), NULL)),
        line([("Prefer", options.prefer.clone())]),
        line([("Reservation", job.reservation_name())]),
        format!(
            "OverSubscribe={} Exclusive={} Contiguous={contiguous} Licenses={licences} LicensesAlloc={}",
            job.oversubscribe(),
            job.exclusive(),
            job.held_licences()
        ),
        line([("CpusPerTres", cpus_per_gpu)]),
        line([("MemPerTres", memory_per_gpu)]),
    ]);
    let lists = ["TresPerJob", "TresPerNode", "TresPerSocket", "TresPerTask"]
        .into_iter()
        .zip(job.gres_lists());
    lines.extend(
        lists.map(|(key, items)| line([(key, (!items.is_empty()).then(|| items.join(",")))])),
    );
    lines
}
