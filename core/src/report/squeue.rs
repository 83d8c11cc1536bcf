//! `squeue`: the queue, filtered, sorted and formatted.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::format::{FormatFields, Key, Layout, sort, sort_steps};
use super::job::{JobView, STATES, state_named};
use super::text::{self, NULL};
use super::{Printed, Request};
use crate::model::arrange::Arrange;
use crate::model::command::CommandOption;
use crate::model::ids::JobLabel;
use crate::model::job::JobState;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::syntax::values;

const FIELDS: FormatFields = FormatFields(
    "Account:a:ACCOUNT AccrueTime::ACCRUE_TIME ArrayJobId:F:ARRAY_JOB_ID ArrayTaskId:K:ARRAY_TASK_ID
    BatchHost:B:EXEC_HOST Contiguous:O:CONTIGUOUS Cores:I:CORES_PER_SOCKET CoreSpec:X:CORE_SPEC
    CPUsPerTask::CPUS_PER_TASK cpus-per-task::CPUS_PER_TASK Deadline::DEADLINE Dependency:E:DEPENDENCY
    EligibleTime::ELIGIBLE_TIME EndTime:e:END_TIME ExcNodes:x:EXC_NODES Exclusive::EXCLUSIVE
    exit_code::EXIT_CODE Feature:f:FEATURES Gres:b:TRES_PER_NODE GroupId:G:GROUP GroupName:g:GROUP
    HetJobId::HET_JOB_ID HetJobOffset::HET_JOB_OFFSET JobArrayId:i:JOBID> JobId:A:JOBID
    Licenses:W:LICENSES MaxNodes::MAX_NODES MinCPUs:c:MIN_CPUS MinMemory:m:MIN_MEMORY
    MinTime::TIME_MIN> MinTmpDisk:d:MIN_TMP_DISK Name:j:NAME Nice:y:NICE NodeList:N:NODELIST>
    NTPerNode::NTASKS_PER_NODE NumCPUs:C:CPUS NumNodes:D:NODES NumTasks::TASKS
    OverSubscribe:h:OVER_SUBSCRIBE Partition:P:PARTITION PendingTime::PENDING_TIME Prefer::PREFER
    Priority:p:PRIORITY PriorityLong:Q:PRIORITY QOS:q:QOS Reason:r:REASON ReasonList:R:NODELIST(REASON)>
    ReqNodes:n:REQ_NODES Requeue::REQUEUE Reservation:v:RESERVATION RestartCnt::RESTART_COUNT
    SchedNodes:Y:SCHEDNODES> SCT:z:S:C:T Sockets:H:SOCKETS_PER_NODE StartTime:S:START_TIME
    State:T:STATE StateCompact:t:ST SubmitTime:V:SUBMIT_TIME Threads:J:THREADS_PER_CORE
    TimeLeft:L:TIME_LEFT> TimeLimit:l:TIME_LIMIT> TimeUsed:M:TIME> tres-alloc::TRES_ALLOC
    tres-per-job::TRES_PER_JOB tres-per-node::TRES_PER_NODE tres-per-socket::TRES_PER_SOCKET
    tres-per-task::TRES_PER_TASK UserId:U:UID UserName:u:USER BatchFlag::BATCH_FLAG Cluster::CLUSTER
     cpus-per-tres::CPUS_PER_TRES HetJobIdSet::HET_JOB_ID_SET LicensesAlloc::LICENSES_ALLOC MaxCPUs::MAX_CPUS
     mem-per-tres::MEM_PER_TRES NTPerCore::NTASKS_PER_CORE NTPerSocket::NTASKS_PER_SOCKET
     PreemptTime::PREEMPT_TIME ReqSwitch::REQ_SWITCH SegmentSize::SEGMENT_SIZE Tres::TRES_ALLOC
     Wait4Switch::WAIT4SWITCH",
);

/// The letters that `--sort` takes and sorts by, and those that it takes and passes over.
const SORTED: &str = "BCdDegGHiIjJlLmMNpPQStTuUvVz";
const UNSORTED: &str = "bcfhnO";

pub fn print(request: Request) -> Printed {
    let default = if request.has(CommandOption::Start) {
        "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"
    } else if request.has(CommandOption::Long) {
        "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
    } else {
        "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
    };
    let layout = Layout::of(request, FIELDS, default)?;
    let mut jobs = chosen_jobs(request)?;
    if request.has(CommandOption::Priority) {
        jobs = jobs.iter().flat_map(in_each_partition).collect();
    }
    jobs.retain(|job| {
        job.partition_names
            .split(',')
            .any(|name| request.keeps(CommandOption::Partition, name))
    });
    if !request.has(CommandOption::Array) {
        fold_tasks(&mut jobs);
    }
    let order =
        request
            .value(CommandOption::Sort)
            .unwrap_or(if request.has(CommandOption::Start) {
                "S"
            } else {
                "P,t,-p"
            });
    let steps = sort_steps(order)
        .into_iter()
        .filter(|(letter, _)| !UNSORTED.contains(*letter));
    for (letter, sign) in [('S', '-')].into_iter().chain(steps) {
        let invalid = || request.error(&format!("Invalid sort specification: {letter}"));
        sort_by(
            &mut jobs,
            FIELDS
                .lettered(letter)
                .filter(|_| SORTED.contains(letter))
                .ok_or_else(invalid)?
                .name,
            sign,
        );
    }
    if request.has(CommandOption::Array) {
        jobs = jobs.iter().flat_map(each_task).collect();
    }
    Ok(request.date_line()
        + &layout.print(request, &jobs, |job, column| value(job, column.field.name)))
}

fn chosen_jobs<'a>(request: Request<'a>) -> Result<Vec<JobView<'a>>, String> {
    let controller = request.controller;
    let states = states(request)?;
    let ids = request
        .value(CommandOption::Jobs)
        .filter(|ids| !ids.is_empty());
    let ids = ids.or(request.report.words.first().map(String::as_str));
    let mut listed = ids
        .into_iter()
        .flat_map(crate::syntax::values::outside_brackets);
    if let Some(id) = listed.find(|id| !id.is_empty() && JobLabel::parse(id).is_none()) {
        return Err(request.error(&format!("Invalid job id: {id}")));
    }
    if let Some(JobLabel::Plain(id)) = ids.and_then(JobLabel::parse) {
        controller
            .jobs
            .find_known(JobLabel::Plain(id), controller.now)
            .ok_or("slurm_load_jobs error: Invalid job id specified")?;
    }
    let mut names = request
        .value(CommandOption::Nodelist)
        .into_iter()
        .flat_map(text::names_in);
    if let Some(unknown) = names.find(|name| !controller.config.node_ids.contains_key(name)) {
        return Err(request.error(&format!("Invalid node name {unknown}")));
    }
    let nodes = request
        .value(CommandOption::Nodelist)
        .map(|list| text::nodes_in(&controller.config, list));
    let is_kept = |job: &JobView| {
        let licence = |name: &str| {
            job.licences
                .asked
                .iter()
                .any(|(index, _)| controller.config.licences[*index].0 == name)
        };
        states
            .as_ref()
            .is_none_or(|states| states.contains(&job.state_text().as_str()))
            && (ids.is_some()
                || request.has(CommandOption::Partition)
                || job
                    .spec
                    .partitions
                    .iter()
                    .copied()
                    .any(|id| request.sees(id)))
            && nodes
                .as_ref()
                .is_none_or(|nodes| job.held_nodes().is_some_and(|held| held.overlaps(nodes)))
            && (job.user == request.user || !request.has(CommandOption::Me))
            && request.keeps_user(CommandOption::User, job.user)
            && request.keeps(
                CommandOption::Account,
                job.spec.account.as_deref().unwrap_or_default(),
            )
            && request.keeps(CommandOption::Qos, &job.qos_name().unwrap_or_default())
            && request.keeps(
                CommandOption::Reservation,
                &job.reservation_name().unwrap_or_default(),
            )
            && request.keeps(CommandOption::Name, &job.spec.name)
            && request.keeps_if(CommandOption::Licenses, licence)
    };
    let jobs = JobView::all(controller, states.is_some())
        .into_iter()
        .filter(is_kept);
    let Some(ids) = ids else {
        return Ok(jobs.collect());
    };
    // A part of a heterogeneous job stands for the whole.
    let wholes = text::join(ids.split(',').filter_map(|id| id.split('+').next()), ",");
    let mut jobs: Vec<_> = jobs.filter_map(|job| job.narrowed(&wholes)).collect();
    JobView::order_as_looked_up(&mut jobs, ids);
    Ok(jobs)
}

/// `None` takes the jobs that have not finished.
fn states(request: Request) -> Result<Option<Vec<&'static str>>, String> {
    let Some(list) = request
        .value(CommandOption::States)
        .or(request.has(CommandOption::Start).then_some("PD"))
    else {
        return Ok(None);
    };
    let all = STATES.map(|(name, _)| name);
    if list.eq_ignore_ascii_case("all") {
        return Ok(Some(all.into()));
    }
    let named = |word: &str| {
        state_named(word).ok_or_else(|| {
            let valid = format!(
                "Valid job states include: {}",
                all.join(",").to_ascii_lowercase()
            );
            [format!("Invalid job state specified: {word}"), valid]
                .map(|line| request.error(&line))
                .join("\n")
        })
    };
    values::items(list)
        .map(named)
        .collect::<Result<_, _>>()
        .map(Some)
}

fn in_each_partition<'a>(job: &JobView<'a>) -> Vec<JobView<'a>> {
    if !job.is_pending() {
        return [job.clone()].into();
    }
    let stride = job.spec.qos_choices.len().max(1);
    let in_one = |(place, id)| {
        let mut one = job.clone();
        one.partition_names
            .clone_from(&job.controller.config.partition(id).name);
        let own = job
            .priority
            .by_partition
            .get(place * stride)
            .filter(|_| job.priority.value > 0);
        one.listed_priority = own.copied().unwrap_or(job.priority.value);
        one
    };
    job.spec
        .partitions
        .iter()
        .copied()
        .enumerate()
        .map(in_one)
        .collect()
}

fn each_task<'a>(job: &JobView<'a>) -> Vec<JobView<'a>> {
    match &job.tasks {
        Some(tasks) => {
            // Reading back a range with a step, Slurm loses its last task.
            let lost = job.task_text().is_some_and(|text| text.contains(':'));
            tasks
                .iter()
                .take(tasks.len() - usize::from(lost))
                .map(|task| job.as_task(*task))
                .collect()
        }
        None => [job.clone()].into(),
    }
}

/// Waiting tasks with records of their own join the rest of their array, and bring their reasons.
fn fold_tasks(jobs: &mut Vec<JobView>) {
    let identity = |job: &JobView| {
        (
            job.family(),
            job.spec.name.clone(),
            job.partition_names.clone(),
        )
    };
    let rests = jobs
        .iter()
        .filter(|job| job.is_pending() && job.tasks.is_some());
    let mut joining: BTreeMap<_, Vec<JobView>> =
        rests.map(|rest| (identity(rest), Vec::new())).collect();
    jobs.retain(|job| {
        let rest = joining
            .get_mut(&identity(job))
            .filter(|_| job.is_pending() && job.task.is_some());
        rest.map(|tasks| tasks.push(job.clone())).is_none()
    });
    for rest in jobs.iter_mut().filter(|job| job.tasks.is_some()) {
        for task in joining.remove(&identity(rest)).unwrap_or_default() {
            rest.tasks.get_or_insert_default().extend(task.task);
            rest.shows_throttle = false;
            let reason = task.reason.to_string();
            if task.reason != *rest.reason && !rest.listed_reason.contains(&reason) {
                rest.listed_reason = format!("{},{reason}", rest.listed_reason);
            }
        }
    }
}

fn sort_by(jobs: &mut [JobView], field: &str, sign: char) {
    let seconds = |moment: Option<Instant>| moment.map_or(i64::MIN, |moment| moment.0);
    let limit = |job: &JobView| job.limit().finite().unwrap_or(Duration(i64::MAX));
    sort(jobs, sign, |job| {
        Key::Number(match field {
            "JobArrayId" => {
                let part = job
                    .task
                    .or(job.het.map(|het| het.offset))
                    .unwrap_or(u32::MAX);
                (i64::from(job.family().0) << 31) + i64::from(part.min(u32::MAX >> 1))
            }
            "Priority" | "PriorityLong" => job.priority.value.into(),
            "StartTime" => seconds(job.listed_start()),
            "EndTime" => seconds(job.listed_end()),
            "TimeLimit" => limit(job).0,
            "TimeLeft" => (limit(job) - job.run_time(job.controller.now)).0,
            "TimeUsed" => job.run_time(job.controller.now).0,
            "MinMemory" => job.memory().1 as i64,
            "NodeList" => job
                .held_nodes()
                .and_then(|nodes| nodes.first())
                .map_or(-1, |node| node.0.into()),
            _ => {
                let text = value(job, field);
                return text.parse().map_or(Key::Text(text), Key::Number);
            }
        })
    });
    // Jobs without a start or nodes come last either way, and each such sort reverses them.
    let lacks: fn(&JobView) -> bool = match field {
        "StartTime" => |job| job.listed_start().is_none(),
        "NodeList" => |job| job.held_nodes().is_none(),
        _ => return,
    };
    jobs.arrange_by_key(lacks);
    let known = jobs.partition_point(|job| !lacks(job));
    jobs[known..].reverse();
}

fn value(job: &JobView, field: &str) -> String {
    let gres = |place: usize| text::list_or(&job.gres_lists()[place], "N/A");
    match field {
        "Account" => text::or(job.spec.account.as_ref(), NULL),
        "ArrayJobId" => job
            .array
            .as_ref()
            .map_or(job.id, |array| array.id)
            .to_string(),
        "ArrayTaskId" => text::or(job.task_text(), "N/A"),
        "BatchHost" => text::or(job.batch_host(), "n/a"),
        "BatchFlag" => "1".into(),
        "Cluster" => text::CLUSTER.into(),
        "cpus-per-tres" => text::or(job.per_gpu()[0].as_ref(), "N/A"),
        "mem-per-tres" => text::or(job.per_gpu()[1].as_ref(), "N/A"),
        "HetJobIdSet" => text::or(job.part_ids(), "N/A"),
        "LicensesAlloc" => job.held_licences(),
        "Dependency" => job.dependency(),
        "exit_code" => job.exit_status(),
        "GroupId" | "UserId" => job.owner().uid.to_string(),
        "GroupName" | "UserName" => job.owner().name.clone(),
        "HetJobId" => text::or(job.het.map(|het| het.leader), "N/A"),
        "HetJobOffset" => text::or(job.het.map(|het| het.offset), "N/A"),
        "JobArrayId" => job.listed_id(),
        "JobId" => job.id.to_string(),
        "Name" => job.spec.name.to_string(),
        "Nice" => job.priority.nice.to_string(),
        "NodeList" if job.completing => {
            job.hostlist(Some(&job.controller.jobs.epilogs.nodes_of(job.id)), "")
        }
        "NodeList" => job.hostlist(job.held_nodes(), ""),
        "Partition" => job.partition_names.clone(),
        "Priority" => format!(
            "{:.14}",
            f64::from(job.listed_priority) / f64::from(u32::MAX)
        ),
        "PriorityLong" => job.listed_priority.to_string(),
        "QOS" => text::or(job.qos_name(), NULL),
        "Reason" => job.listed_reason.clone(),
        "ReasonList" if job.completing => value(job, "NodeList"),
        "ReasonList" => match job.state() {
            JobState::Pending | JobState::Timeout | JobState::Deadline | JobState::Failed => {
                format!("({})", job.listed_reason)
            }
            _ => value(job, "NodeList"),
        },
        "Requeue" => u8::from(job.spec.may_requeue).to_string(),
        "Reservation" => text::or(job.reservation_name(), NULL),
        "RestartCnt" => job.history.restarts.to_string(),
        "SchedNodes" => job.hostlist(job.planned_nodes(), NULL),
        "State" => job.state_text(),
        "StateCompact" => {
            let known = STATES
                .into_iter()
                .find(|(name, _)| *name == job.state_text());
            text::or(known.map(|(_, letters)| letters), "?")
        }
        "tres-per-job" => gres(0),
        "Gres" | "tres-per-node" => gres(1),
        "tres-per-socket" => gres(2),
        "tres-per-task" => gres(3),
        _ if field.contains("Time") || field == "Deadline" => time_value(job, field),
        _ => size_value(job, field),
    }
}

fn time_value(job: &JobView, field: &str) -> String {
    let now = job.controller.now;
    let limit_less = |used| {
        text::or(
            job.limit()
                .finite()
                .map(|limit| text::short_duration(limit - used)),
            "UNLIMITED",
        )
    };
    let moment = match field {
        "TimeLimit" => return limit_less(Duration::ZERO),
        "TimeLeft" => return limit_less(job.run_time(now)),
        "TimeUsed" => return text::short_duration(job.run_time(now)),
        "MinTime" => return text::short_duration(job.spec.time_min.unwrap_or_default()),
        "PendingTime" => {
            return (job.listed_start().map_or(now, |start| start.min(now)) - job.times.submitted)
                .0
                .to_string();
        }
        "EndTime" if job.limit() == TimeLimit::Unlimited && job.state().holds_nodes() => {
            return "NONE".into();
        }
        "EndTime" => job.listed_end(),
        "AccrueTime" => job.times.accruing_since,
        "EligibleTime" => job.times.eligible,
        "StartTime" => job.listed_start(),
        "SubmitTime" => Some(job.times.submitted),
        "PreemptTime" => job.preemption.preempted_at,
        _ => job.spec.deadline,
    };
    text::or(moment, "N/A")
}

/// What the job asks of the nodes.
fn size_value(job: &JobView, field: &str) -> String {
    let (request, options) = (&job.request, &job.spec.options);
    let shape = [
        request.sockets_per_node,
        request.cores_per_socket,
        request.threads_per_core,
    ];
    let [sockets, cores, threads] = shape.map(|count| text::or(count, "*"));
    match field {
        "Contiguous" => u8::from(request.contiguous).to_string(),
        "CoreSpec" => text::or(request.core_spec, "N/A"),
        "CPUsPerTask" | "cpus-per-task" => request.cpus_per_task.to_string(),
        "ExcNodes" => job.hostlist(request.excluded_nodes.as_ref(), ""),
        "ReqNodes" => job.hostlist(request.required_nodes.as_ref(), ""),
        "Exclusive" => job.exclusive().into(),
        "OverSubscribe" => job.oversubscribe().into(),
        "Feature" => text::or(options.constraint.as_ref(), NULL),
        "Prefer" => text::or(options.prefer.as_ref(), NULL),
        "Licenses" => text::or(options.licences.as_ref(), NULL),
        "MaxNodes" => request
            .max_nodes
            .filter(|_| job.is_pending())
            .unwrap_or(job.node_count())
            .to_string(),
        "MinCPUs" => request.min_cpus_per_node.to_string(),
        "MinMemory" => text::memory(job.memory().1),
        "MinTmpDisk" => text::memory(request.tmp_disk),
        "NTPerNode" => text::or(request.tasks_per_node, "0"),
        "NTPerCore" => text::or(request.tasks_per_core, "N/A"),
        "NTPerSocket" => text::or(request.tasks_per_socket, "N/A"),
        "MaxCPUs" => request
            .max_cpus
            .filter(|_| job.is_pending())
            .unwrap_or(job.cpus())
            .to_string(),
        "ReqSwitch" => text::or(request.switches, "0"),
        "Wait4Switch" => text::short_duration(
            request
                .switches
                .map_or(Duration::ZERO, |_| request.switch_wait),
        ),
        "SegmentSize" => text::or(request.segment, "N/A"),
        "NumCPUs" => job.cpus().to_string(),
        "NumNodes" if job.completing => job
            .controller
            .jobs
            .epilogs
            .nodes_of(job.id)
            .len()
            .to_string(),
        "NumNodes" => job.node_count().to_string(),
        "NumTasks" => text::or(job.task_count(), "N/A"),
        "Sockets" => sockets,
        "Cores" => cores,
        "Threads" => threads,
        "SCT" => format!("{sockets}:{cores}:{threads}"),
        _ => text::list_or(
            job.resource_list(&job.held()),
            &job.resource_list(&job.spec.requested_tres).join(","),
        ),
    }
}
