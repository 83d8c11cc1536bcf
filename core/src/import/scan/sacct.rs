//! A row of `sacct`, as a job to submit afresh.

use alloc::string::String;

use crate::import::evidence::{Record, megabytes};
use crate::import::trace::TracedJob;
use crate::syntax::values::{duration, is_any, items, seconds, time_limit};

/// `None` if the row lacks the job's size or its times.
pub fn traced(row: &Record, state: Option<&'static str>) -> Option<TracedJob> {
    let time = |key| row.time(key).map(|time| time.0);
    let (start, end) = (time("Start"), time("End"));
    let submitted = time("Submit").or(start)?;
    let elapsed = (seconds(row.text("ElapsedRaw")).ok())
        .or(duration(row.text("Elapsed")).ok())
        .map(|elapsed| elapsed.0)
        .or(end.zip(start).map(|(end, start)| end - start));
    // Older releases give a job that was cancelled while it waited its end as its start.
    let has_run =
        elapsed > Some(0) || (start.is_some() && row.any(&["NodeList", "AllocTRES"]).is_some());
    if !has_run && state != Some("PENDING") && end <= Some(submitted) {
        return None;
    }
    let held = |name| row.resource("AllocTRES", name);
    let asked = |name| row.resource("ReqTRES", name);
    let held_cpus = held("cpu")
        .or(row.number("AllocCPUS"))
        .or(row.number("NCPUS"));
    let mut counts = [row.number("ReqCPUS"), asked("cpu"), held_cpus].into_iter();
    let cpus = counts.find_map(|count| count.filter(|count| *count > 0))?;
    let nodes = (row.number("NNodes").or(row.number("AllocNodes")))
        .or(held("node"))
        .or(asked("node"))
        .filter(|count| *count > 0);
    let list = if row.get("ReqTRES").is_some() {
        "ReqTRES"
    } else {
        "AllocTRES"
    };
    let resources = items(row.text(list)).filter_map(|item| {
        let (name, _) = item.split_once('=')?;
        let is_counted = name.starts_with("gres/") || name.starts_with("license/");
        let count = row
            .resource(list, name)
            .filter(|count| is_counted && *count > 0)?;
        Some((name.into(), count))
    });
    let whole = |key| row.whole(key).map(String::from);
    let (id, tasks, het_offset) = label(row);
    let is_running = matches!(state, Some("RUNNING" | "SUSPENDED"));
    let limit = row.whole("Timelimit").or(row.get("TimelimitRaw"));
    Some(TracedJob {
        line: row.line,
        id,
        tasks,
        het_offset,
        submitted,
        eligible: time("Eligible"),
        never_eligible: row.get(NEVER_ELIGIBLE).is_some() && !has_run,
        start: start.filter(|_| has_run && time("Submit").is_some()),
        end,
        run_seconds: elapsed
            .filter(|_| has_run && !is_running)
            .map(|time| time.max(0)),
        state,
        limit: limit.and_then(|limit| time_limit(limit).ok()),
        cpus,
        nodes,
        least_nodes: asked("node"),
        memory: (asked_memory(row.text("ReqMem"), cpus, nodes).or(asked("mem")))
            .or(megabytes(row.text("ReqMem")))
            .or(held("mem"))
            .filter(|total| *total > 0),
        held_cpus: held_cpus.filter(|_| has_run),
        held_memory: held("mem"),
        billing: held("billing"),
        held_gpus: held("gres/gpu"),
        is_exclusive: is_any(row.text("Exclusive"), &["NODE"]),
        resources: resources.collect(),
        user: row.get("User").unwrap_or("user").into(),
        name: row.get("JobName").map(String::from),
        account: whole("Account"),
        partition: row.get("Partition").map(String::from),
        qos: whole("QOS"),
        constraint: whole("Constraints"),
        node_list: whole("NodeList"),
        submit_line: row.get("SubmitLine").map(String::from),
    })
}

/// Marks a row whose `Eligible` column says `Unknown`.
pub const NEVER_ELIGIBLE: &str = "NeverEligible";

/// Before 21.08, `4Gc` was for each CPU and `4Gn` for each node.
fn asked_memory(text: &str, cpus: u64, nodes: Option<u64>) -> Option<u64> {
    let (each, count) = match text.strip_suffix('c') {
        Some(each) => (each, cpus),
        None => (text.strip_suffix('n')?, nodes.unwrap_or(1)),
    };
    Some(megabytes(each)?.saturating_mul(count))
}

/// The id, the array's tasks and the heterogeneous job's part, as a table or JSON has them.
fn label(row: &Record) -> (Option<u32>, Option<String>, Option<u32>) {
    let text = row.any(&["JobID", "JobIDRaw"]).unwrap_or_default();
    let of_json = |leader, index| row.get(leader).zip(row.get(index));
    let task = text
        .split_once('_')
        .or(of_json("ArrayJobId", "ArrayTaskId"));
    let part = text.split_once('+').or(of_json("HetJobId", "HetJobOffset"));
    let id = task.or(part).map_or(text, |(id, _)| id);
    (
        id.parse().ok().filter(|id| (1..1 << 31).contains(id)),
        task.map(|(_, tasks)| tasks.trim_matches(['[', ']']).into()),
        part.and_then(|(_, offset)| offset.parse().ok()),
    )
}
