//! Carries the fields that a script has set over into a submission or an update.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::request::*;
use crate::controller::submit::draft::JobSubmission;
use crate::model::command::{JobOptions, JobUpdate, When};
use crate::model::config::MemoryRequest;
use crate::model::site_script::{FieldChange, INFINITE, NICE_OFFSET, ScriptRun, option_of};
use crate::model::time::{Duration, Instant, TimeLimit};

/// The last second of the year 9999.
const LATEST: i64 = 253_402_207_200;

fn count(change: &FieldChange) -> Option<u32> {
    change.new.as_i64()?.try_into().ok()
}

fn site_factor(change: &FieldChange) -> i32 {
    let factor = change
        .new
        .as_i64()
        .and_then(|factor| factor.try_into().ok());
    factor.unwrap_or(0)
}

/// The client's counts are not worked out again.
pub fn submission(draft: &mut JobSubmission, run: &ScriptRun) {
    for change in &run.changes {
        let (counts, value) = (&mut draft.counts, count(change));
        let options = Rc::make_mut(&mut draft.options);
        let positive = value.filter(|count| *count > 0);
        match change.field.as_str() {
            "cores_per_socket" => draft.cores_per_socket = positive,
            "cpus_per_task" => {
                if !run.sets("pn_min_cpus") {
                    options.min_cpus = options.min_cpus.max(options.cpus_per_task);
                }
                counts.cpus_per_task = positive;
            }
            "max_cpus" => draft.max_cpus = positive,
            "max_nodes" => counts.max_nodes = positive,
            "min_cpus" => counts.min_cpus = positive.unwrap_or(1),
            "min_nodes" => counts.min_nodes = value,
            "ntasks_per_node" => counts.tasks_per_node = positive,
            "ntasks_per_socket" => counts.tasks_per_socket = positive,
            "num_tasks" => counts.tasks = positive,
            "priority" => options.hold = value == Some(0),
            "site_factor" => draft.site_factor = site_factor(change),
            "sockets_per_node" => counts.sockets_per_node = positive,
            "threads_per_core" => draft.threads_per_core = positive,
            _ => {}
        }
        set(options, change);
    }
}

pub fn update(update: &mut JobUpdate, factor: &mut i32, run: &ScriptRun) {
    for change in &run.changes {
        match change.field.as_str() {
            "max_cpus" => update.cpus = update.cpus.map(|(least, _)| (least, count(change))),
            "min_cpus" => {
                let most = update.cpus.and_then(|(_, most)| most);
                update.cpus = count(change).map(|least| (least, most));
            }
            "site_factor" => *factor = site_factor(change),
            "time_limit" => update.time_limit_change = None,
            _ => {}
        }
        set(&mut update.options, change);
    }
}

fn set(options: &mut JobOptions, change: &FieldChange) {
    let Some(option) = option_of(&change.field) else {
        return;
    };
    if !matches!(change.field.as_str(), "bitflags" | "site_factor") {
        options.origins.set(option, change.span.unwrap_or_default());
    }
    set_text(options, change);
    set_number(options, change);
}

fn set_text(options: &mut JobOptions, change: &FieldChange) {
    let text = change.new.as_str().map(String::from);
    let without = |prefixes: &[&str]| {
        let bare = |item: &str| {
            let rest = prefixes.iter().find_map(|prefix| item.strip_prefix(prefix));
            String::from(rest.unwrap_or(item))
        };
        let items = text.as_ref()?.split(',');
        Some(items.map(bare).collect::<Vec<_>>().join(","))
    };
    let gpus = || without(&["gres/gpu:", "gres/gpu=", "gres:gpu:", "gpu:"]);
    let gres = &mut options.gres;
    match change.field.as_str() {
        "account" => options.account = text,
        "array_inx" => options.array = text,
        "cpus_per_tres" => gres.cpus_per_gpu = gpus().and_then(|count| count.parse().ok()),
        "dependency" => options.dependency = text,
        "exc_nodes" => options.exclude = text,
        "features" => options.constraint = text,
        "licenses" => options.licences = text,
        "mem_per_tres" => {
            gres.memory_per_gpu = gpus()
                .and_then(|size| size.parse::<u32>().ok())
                .map(u64::from)
        }
        "name" => options.name = text,
        "partition" => {
            let names = text.iter().flat_map(|list| list.split(','));
            options.partitions = names
                .filter(|name| !name.is_empty())
                .map(String::from)
                .collect();
        }
        "prefer" => options.prefer = text,
        "qos" => options.qos = text,
        "req_nodes" => options.nodelist = text,
        "reservation" => options.reservation = text,
        "tres_per_job" => gres.gpus = gpus(),
        "tres_per_node" => (gres.gres, gres.gpus_per_node) = (without(&["gres/", "gres:"]), None),
        "tres_per_socket" => gres.gpus_per_socket = gpus(),
        "tres_per_task" => {
            let items = text.iter().flat_map(|list| list.split(','));
            let items = items.filter(|item| !item.starts_with("cpu"));
            let list = items
                .map(|item| item.replace('=', ":"))
                .collect::<Vec<_>>()
                .join(",");
            (gres.tres_per_task, gres.gpus_per_task) = ((!list.is_empty()).then_some(list), None);
        }
        _ => {}
    }
}

fn set_number(options: &mut JobOptions, change: &FieldChange) {
    let (number, value) = (change.new.as_i64(), count(change));
    let positive = value.filter(|count| *count > 0);
    let limit = value.map(|minutes| match minutes {
        INFINITE => TimeLimit::Unlimited,
        _ => TimeLimit::Of(Duration::minutes(minutes.into())),
    });
    let size = number.map(|size| size.clamp(0, 1 << 40) as u64);
    match (change.field.as_str(), options.memory) {
        ("begin_time", _) => {
            let begin = number.filter(|moment| *moment > 0);
            options.begin = begin.map(|moment| When::At(Instant::from_unix(moment.min(LATEST))));
        }
        ("bitflags", _) => set_flags(options, number.unwrap_or(0)),
        ("contiguous", _) => options.contiguous = value.map(|on| on > 0),
        ("core_spec", _) => options.core_spec = value,
        ("cores_per_socket", _) => options.cores_per_socket = positive,
        ("cpus_per_task", _) => options.cpus_per_task = positive,
        ("max_nodes", _) => options.max_nodes = positive,
        // The other of the two has been set.
        ("min_mem_per_cpu", Some(MemoryRequest::PerNode(_)))
        | ("min_mem_per_node", Some(MemoryRequest::PerCpu(_)))
            if size.is_none() => {}
        ("min_mem_per_cpu", _) => options.memory = size.map(MemoryRequest::PerCpu),
        ("min_mem_per_node", _) => options.memory = size.map(MemoryRequest::PerNode),
        ("min_nodes", _) => options.min_nodes = value,
        ("nice", _) => options.nice = value.map(|nice| (i64::from(nice) - NICE_OFFSET) as i32),
        ("ntasks_per_node", _) => options.tasks_per_node = positive,
        ("ntasks_per_socket", _) => options.tasks_per_socket = positive,
        ("ntasks_per_tres", _) => options.gres.tasks_per_gpu = positive,
        ("num_tasks", _) => options.tasks = positive,
        ("pn_min_cpus", _) => options.min_cpus = positive,
        ("pn_min_tmp_disk", _) => options.tmp_disk = size,
        ("priority", _) => options.priority = value,
        ("reboot", _) => options.reboot = positive.is_some(),
        ("req_switch", _) => options.switches = value,
        ("requeue", _) => options.requeue = value.map(|on| on > 0),
        ("segment_size", _) => options.segment = positive,
        ("shared", _) => {
            let found = SHARINGS.iter().find(|(value, _)| Some(*value) == number);
            options.sharing = found.map(|(_, sharing)| *sharing).unwrap_or_default();
        }
        ("sockets_per_node", _) => options.sockets_per_node = positive,
        ("threads_per_core", _) => options.threads_per_core = positive,
        ("time_limit", _) => options.time_limit = limit,
        ("time_min", _) => options.time_min = limit,
        ("wait4switch", _) => options.switch_wait = value.map(|wait| Duration(wait.into())),
        _ => {}
    }
}

fn set_flags(options: &mut JobOptions, bits: i64) {
    let has = |bit| bits & bit != 0;
    let kills = has(KILL_INV_DEP);
    options.kill_on_invalid_dependency = (kills || has(NO_KILL_INV_DEP)).then_some(kills);
    options.spread = has(SPREAD_JOB);
    options.use_min_nodes = has(USE_MIN_NODES);
    options.expedite = has(EXPEDITED_REQUEUE);
    options.gres.enforce_binding = has(GRES_ENFORCE_BIND);
    options.gres.disable_binding = has(GRES_DISABLE_BIND);
    options.gres.one_task_per_sharing = has(GRES_ONE_TASK_PER_SHARING);
    options.gres.multiple_tasks_per_sharing = has(GRES_MULT_TASKS_PER_SHARING);
}
