//! `sacct`: jobs past and present, each with its batch step. A requeued job shows its last run.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::job::{JobView, state_named};
use super::table::Table;
use super::{Printed, Request, text};
use crate::model::allocation::Allocation;
use crate::model::arrange::Arrange;
use crate::model::command::{CommandOption, When};

use crate::model::time::{Duration, Instant};
use crate::policy::accounts::SelectedResources;
use crate::policy::accounts::resources::{BILLING, MEMORY};
use crate::syntax::values;
use crate::syntax::when::when;

const FIELDS: &str = "Account:10 AllocCPUS:10 AllocNodes:10 AllocTRES:10 Cluster:10 Constraints:19
    CPUTime:10 CPUTimeRAW:10 Elapsed:10 ElapsedRaw:10 Eligible:19 End:19 ExitCode:8 GID:6 Group:9
    JobID:-12 JobIDRaw:-12 JobName:10 NCPUS:10 NNodes:8 NodeList:15 Partition:10 Planned:10
    QOS:10 ReqCPUS:8 ReqMem:10 ReqNodes:8 ReqTRES:10 Reservation:20 Restarts:8 Start:19 State:10
    Submit:19 Suspended:10 Timelimit:10 TimelimitRaw:10 UID:6 User:9
    DerivedExitCode:15 NTasks:8";

/// The fields that a step has, as its job does.
const OF_STEPS: &str = "Account Cluster Elapsed ElapsedRaw End Start Suspended";

struct Row<'a> {
    job: JobView<'a>,
    /// For the batch step, the job's share of its first node.
    step: Option<Allocation>,
}

pub fn print(request: Request) -> Printed {
    let controller = request.controller;
    if !controller.config.accounting.database {
        return Err("Slurm accounting storage is disabled".into());
    }
    let default = match request.has(CommandOption::Brief) {
        true => "JobID,State,ExitCode",
        false => "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode",
    };
    let format = request.value(CommandOption::Format).unwrap_or(default);
    let table = Table::new(request, FIELDS, format).map_err(|name| request.no_field(name))?;
    let mut rows = Vec::new();
    for job in chosen_jobs(request)? {
        let held = job
            .allocation()
            .filter(|_| !job.is_pending() && !job.is_follower());
        let first = held
            .and_then(|held| held.shares.each().next())
            .filter(|_| !request.has(CommandOption::Allocations));
        let step = first.map(|share| Allocation {
            nodes: [share.node].into_iter().collect(),
            shares: [share.clone()].into_iter().collect(),
        });
        rows.push(Row {
            job: job.clone(),
            step: None,
        });
        rows.extend(step.is_some().then_some(Row { job, step }));
    }
    Ok(table.print(&rows, |row, field| match &row.step {
        Some(step) => step_value(&row.job, step, field),
        None => job_value(&row.job, field),
    }))
}

fn chosen_jobs<'a>(request: Request<'a>) -> Result<Vec<JobView<'a>>, String> {
    let controller = request.controller;
    let now = controller.now;
    let ids = request
        .value(CommandOption::Jobs)
        .map(|ids| ids.replace(".batch", ""));
    let mut states = request
        .value(CommandOption::State)
        .into_iter()
        .flat_map(values::items);
    if let Some(word) = states.find(|word| state_named(word).is_none()) {
        return Err(format!(
            "sacct: fatal: unrecognized job state value '{word}'"
        ));
    }
    let midnight = now - Duration(now.0.rem_euclid(Duration::DAY.0));
    let moment = |option| {
        let read = |text: &str| {
            when(text).map_err(|_| format!("Invalid time specification (pos=0): {text}"))
        };
        request.value(option).map(read).transpose().map(|when| {
            when.map(|when| match when {
                When::NextTimeOfDay(time) => midnight + time,
                When::NextDate(date) => date.in_year(now.civil().year()),
                other => other.resolve(now),
            })
        })
    };
    let default_start = match &ids {
        Some(_) => Instant(i64::MIN),
        None if request.has(CommandOption::State) => now,
        None => midnight,
    };
    let start = moment(CommandOption::Starttime)?.unwrap_or(default_start);
    let end = moment(CommandOption::Endtime)?.unwrap_or(
        if request.has(CommandOption::State) && ids.is_none() {
            start
        } else {
            now
        },
    );
    let sees_all = ids.is_some()
        || request.has(CommandOption::Allusers)
        || request.has(CommandOption::User)
        || request.user.0 == 0;
    let nodes = request
        .value(CommandOption::Nodelist)
        .map(|list| text::nodes_in(&controller.config, list));
    let is_kept = |job: &JobView| {
        let over = job.times.end.filter(|_| job.state().is_finished());
        let was_eligible = job.times.eligible.is_some_and(|begin| begin <= end)
            && over.is_none_or(|over| over >= start);
        (was_eligible || ids.is_some())
            && (sees_all || job.user == request.user)
            && request.keeps_if(CommandOption::State, |word| {
                was_in_state(job, state_named(word), start, end)
            })
            && nodes
                .as_ref()
                .is_none_or(|nodes| job.held_nodes().is_some_and(|held| held.overlaps(nodes)))
            && request.keeps_user(CommandOption::User, job.user)
            && [
                (CommandOption::Accounts, "Account"),
                (CommandOption::Partition, "Partition"),
                (CommandOption::Qos, "QOS"),
                (CommandOption::Name, "JobName"),
            ]
            .into_iter()
            .all(|(option, field)| request.keeps(option, &job_value(job, field)))
    };
    let jobs = controller
        .jobs
        .all()
        .map(|job| JobView::new(controller, job))
        .filter(is_kept);
    let mut jobs: Vec<_> = jobs
        .filter_map(|job| {
            match &ids {
                // The tasks that wait have one record, which only the array's id finds.
                Some(ids) if job.tasks.is_some() => ids
                    .split(',')
                    .any(|id| id.parse() == Ok(job.id.0))
                    .then_some(job),
                Some(ids) => job.narrowed(ids),
                None => Some(job),
            }
        })
        .collect();
    jobs.arrange_by_key(|job| {
        let array = job.array.as_ref().map(|array| array.id);
        (job.times.submitted, array, job.task.unwrap_or(u32::MAX))
    });
    Ok(jobs)
}

fn was_in_state(job: &JobView, state: Option<&str>, start: Instant, end: Instant) -> bool {
    let began = job.times.start.filter(|_| !job.is_pending());
    let over = job.times.end.filter(|_| job.state().is_finished());
    match state {
        Some("PENDING") => began.is_none_or(|began| began > start),
        Some("RUNNING") => began.is_some_and(|began| began <= end),
        _ => state == Some(&job.state().to_string()) && over.is_none_or(|over| over <= end),
    }
}

fn job_value(job: &JobView, field: &str) -> String {
    let now = job.controller.now;
    let began = job.times.start.filter(|_| !job.is_pending());
    let cpus = job.held_nodes().map_or(0, |_| job.cpus());

    match field {
        "Account" => text::or(job.spec.account.as_ref(), ""),
        "AllocNodes" => job.held_nodes().map_or(0, |nodes| nodes.len()).to_string(),
        "AllocTRES" => sorted_resources(job, &job.held()),
        "Cluster" => text::CLUSTER.into(),
        "Constraints" => text::or(job.spec.options.constraint.as_ref(), ""),
        "Elapsed" => job.run_time(now).to_string(),
        "ElapsedRaw" => job.run_time(now).0.to_string(),
        "Eligible" => text::moment(job.times.eligible),
        "End" => text::moment(job.times.end.filter(|_| job.state().is_finished())),
        "ExitCode" => format!("{}:0", job.history.exit_code),
        "GID" | "UID" => job.owner().uid.to_string(),
        "Group" | "User" => job.owner().name.clone(),
        "JobID" => job.listed_id(),
        "JobIDRaw" => job.id.to_string(),
        "JobName" => job.spec.name.to_string(),
        "NNodes" => job
            .held_nodes()
            .map_or(job.request.min_nodes, |_| job.node_count())
            .to_string(),
        "NodeList" => job.hostlist(job.held_nodes(), "None assigned"),
        "Partition" => job.partition_names.clone(),
        "Planned" => job
            .times
            .eligible
            .map_or(Duration::ZERO, |begin| began.unwrap_or(now) - begin)
            .max(Duration::ZERO)
            .to_string(),

        "QOS" => {
            // The database has a job that waits under the first of its QOS.
            let qos = job
                .spec
                .qos_choices
                .first()
                .copied()
                .filter(|_| job.is_pending())
                .or(job.qos);
            text::or(qos.map(|id| &job.controller.accounting.qos(id).name), "")
        }
        "ReqCPUS" => job.request.min_cpus.to_string(),
        "ReqMem" => text::memory(job.spec.requested_tres.get(MEMORY).copied().unwrap_or(0)),
        "ReqNodes" => job.request.min_nodes.to_string(),
        "ReqTRES" => sorted_resources(job, &job.spec.requested_tres),
        "Reservation" => text::or(job.reservation_name(), ""),
        "Restarts" => job.history.restarts.to_string(),
        "Start" if job.state().is_finished() && job.held_nodes().is_none() => "None".into(),
        "Start" => text::moment(began),
        "State" => match job.cancelled_by() {
            Some(user) => format!(
                "{} by {}",
                job.state(),
                job.controller.users[user.index()].uid
            ),
            None => job.state().to_string(),
        },
        "DerivedExitCode" => "0:0".into(),
        "NTasks" => String::new(),
        "Submit" => job.times.submitted.to_string(),
        "Suspended" => job.suspension().total.to_string(),
        "Timelimit" => text::or(job.spec.time_limit, "Partition_Limit"),
        "TimelimitRaw" => text::or(
            job.limit().finite().map(Duration::whole_minutes),
            "UNLIMITED",
        ),
        _ => cpu_value(job, cpus, field),
    }
}

fn cpu_value(job: &JobView, cpus: u32, field: &str) -> String {
    let time = Duration(
        job.run_time(job.controller.now)
            .0
            .saturating_mul(cpus.into()),
    );
    match field {
        "CPUTime" => time.to_string(),
        "CPUTimeRAW" => time.0.to_string(),
        _ => cpus.to_string(),
    }
}

fn step_value(job: &JobView, step: &Allocation, field: &str) -> String {
    let controller = job.controller;

    match field {
        "JobID" | "JobIDRaw" => format!("{}.batch", job_value(job, field)),
        "JobName" => "batch".into(),
        "State" if job.was_killed() => "CANCELLED".into(),
        "State" => job_value(job, field),
        "ExitCode" => job.exit_status(),
        "Submit" | "Eligible" => job_value(job, "Start"),
        "AllocNodes" | "NNodes" | "NTasks" | "ReqNodes" => "1".into(),
        "NodeList" => job.hostlist(Some(&step.nodes), ""),
        "AllocTRES" => {
            let mut held = controller.accounting.resources.of_job(
                &controller.config,
                job,
                SelectedResources::of(step),
            );
            held[BILLING] = 0;
            sorted_resources(job, &held)
        }
        _ if field.contains("CPU") => cpu_value(job, step.cpus(), field),
        _ if OF_STEPS.split(' ').any(|shared| shared == field) => job_value(job, field),
        _ => String::new(),
    }
}

fn sorted_resources(job: &JobView, amounts: &[u64]) -> String {
    let mut items = job.resource_list(amounts);
    items.arrange();
    items.join(",")
}
