//! What the site's `job_submit.lua` made of a request.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::Value;

use super::{Cause, FixHint, Scene};
use crate::controller::site_script::without_place;
use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::option::JobOption;
use crate::model::site_script::{
    FieldChange, INFINITE, NICE_OFFSET, ScriptFault, ScriptRun, option_of,
};
use crate::model::time::{Duration, Instant};

const SCRIPT: &str = "the site's job_submit.lua";

/// Of a message in a summary.
const LONGEST_QUOTE: usize = 150;
/// How many of the fields that it read last are taken for the cause of a refusal.
const SUSPECTS: usize = 3;

/// What to try for an option that a script misses.
const USUAL_VALUES: [(JobOption, Option<&str>); 7] = [
    (JobOption::Time, Some("60")),
    (JobOption::Gres, Some("gpu:1")),
    (JobOption::Gpus, Some("1")),
    (JobOption::Mem, Some("1024M")),
    (JobOption::MemPerCpu, Some("1024M")),
    (JobOption::Nodes, Some("1")),
    (JobOption::Exclusive, None),
];

fn quoted(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("\"{}\"", words::cut(&line.replace('"', "'"), LONGEST_QUOTE))
}

pub fn refusal(run: &ScriptRun, scene: &Scene) -> Cause {
    let line = run
        .span
        .and_then(|span| Some((span.line, scene.config.site_script.line(span)?)));
    let place = line.map_or(String::new(), |(number, _)| format!(" on line {number}"));
    let clause = match (&run.fault, run.messages.last()) {
        (Some(ScriptFault::Error(text)), _) => {
            format!(
                "{SCRIPT} fails{place}, which refuses it: {}",
                quoted(without_place(text))
            )
        }
        _ if run.is_written => {
            format!("{SCRIPT} refused it, and the scenario has only that result")
        }
        (_, Some(message)) => format!("{SCRIPT} refuses it{place}, and says {}", quoted(message)),
        (_, None) => format!("{SCRIPT} refuses it{place} without a message"),
    };
    let mut cause = Cause::new(clause).at(run.span);
    if let Some((_, (_, text))) = line.filter(|_| run.messages.is_empty()) {
        cause.background = format!(
            "That line is `{}`.",
            words::cut(&text.trim().replace('`', "'"), LONGEST_QUOTE)
        );
    }
    let read = run.read.iter().filter_map(|field| option_of(field));
    let mentioned =
        |option: &JobOption| run.messages.iter().any(|text| text.contains(option.name()));
    let suspects: Vec<JobOption> = JobOption::all()
        .filter(mentioned)
        .chain(read.clone().take(SUSPECTS))
        .collect();
    cause
        .spans
        .extend(suspects.iter().filter_map(|option| scene.option(*option)));
    for (option, value) in USUAL_VALUES {
        let is_wanted = suspects.contains(&option) || read.clone().any(|other| other == option);
        if is_wanted && scene.option(option).is_none() {
            cause
                .levers
                .push(FixHint::Option(option, value.map(String::from)));
        }
    }
    cause.levers.extend(
        run.span
            .filter(|_| run.fault.is_none())
            .map(FixHint::WithoutScriptLine),
    );
    cause
}

/// `None` if it changed nothing and said nothing. `is_brief` leaves out all but its first change.
pub fn changes(run: &ScriptRun, is_brief: bool, scene: &Scene) -> Option<Cause> {
    let replaced = |change: &FieldChange| {
        change.new.is_null()
            && change.field.starts_with("min_mem")
            && run.sets("min_mem_per_cpu")
            && run.sets("min_mem_per_node")
    };
    let mut told: Vec<&FieldChange> = run
        .changes
        .iter()
        .filter(|change| !replaced(change))
        .collect();
    told.arrange_by_key(|change| {
        (
            change.field != "partition",
            option_of(&change.field).is_none(),
        )
    });
    told.truncate(if is_brief { 1 } else { usize::MAX });
    let mut deeds: Vec<String> = told.iter().map(|change| deed(change, run, scene)).collect();
    let said = run
        .messages
        .iter()
        .filter(|_| !is_brief)
        .take(3)
        .map(|text| quoted(text));
    let said = said.collect::<Vec<_>>().join(", ");
    deeds.extend((!said.is_empty()).then(|| format!("said {said}")));
    let last = deeds.pop()?;
    let deeds = if deeds.is_empty() {
        last
    } else {
        format!("{}, and {last}", deeds.join(", "))
    };
    let when = if run.is_update { "at an update, " } else { "" };
    let mut cause = Cause::new(format!("{when}{SCRIPT} {deeds}"));
    cause
        .spans
        .extend(told.iter().filter_map(|change| change.span));
    Some(cause)
}

fn deed(change: &FieldChange, run: &ScriptRun, scene: &Scene) -> String {
    let FieldChange {
        field, old, new, ..
    } = change;
    let (noun, [from, to]) = (
        noun(field),
        [old, new].map(|value| value_of(field, value, scene)),
    );
    match (field.as_str(), old.is_null(), new.is_null()) {
        ("priority", ..) if *new == 0 => "held it".into(),
        ("shared", ..) if *new == 0 => "made it exclusive".into(),
        ("bitflags" | "script", ..) => format!("changed its {noun}"),
        ("partition", true, false) => format!("sent it to partition {to}"),
        ("partition", false, false) => format!("moved it from partition {from} to {to}"),
        (_, _, true) if run.is_update => format!("left its {noun} as it was"),
        (_, true, true) => format!("cleared its {noun}"),
        (_, false, true) => format!("cleared its {noun}, which was {from}"),
        (_, true, false) => format!("set its {noun} to {to}"),
        (_, false, false) => format!("changed its {noun} from {from} to {to}"),
    }
}

fn noun(field: &str) -> String {
    match field {
        "begin_time" => "begin time",
        "bitflags" => "flags",
        "cpus_per_task" => "CPUs per task",
        "features" => "constraint",
        "exc_nodes" => "excluded nodes",
        "licenses" => "licences",
        "max_nodes" => "most nodes",
        "min_cpus" => "CPUs",
        "min_mem_per_cpu" => "memory per CPU",
        "min_mem_per_node" => "memory per node",
        "min_nodes" => "nodes",
        "nice" => "nice value",
        "ntasks_per_node" => "tasks per node",
        "num_tasks" => "tasks",
        "pn_min_cpus" => "least CPUs per node",
        "qos" => "QOS",
        "req_nodes" => "required nodes",
        "shared" => "sharing",
        "site_factor" => "site factor",
        "time_limit" => "time limit",
        "time_min" => "minimum time",
        "tres_per_job" => "GPUs",
        "tres_per_node" => "GRES",
        other => other,
    }
    .into()
}

fn value_of(field: &str, value: &Value, scene: &Scene) -> String {
    let Some(number) = value.as_i64() else {
        let text = value.as_str().unwrap_or_default().replace("gres/", "");
        return if text.contains(char::is_whitespace) {
            quoted(&text)
        } else {
            words::brief(&text)
        };
    };
    let within = number.clamp(0, 1 << 37);
    match (field, number) {
        ("time_limit" | "time_min", _) if number == i64::from(INFINITE) => "none".into(),
        ("time_limit" | "time_min", _) => words::duration(Duration::minutes(within)),
        ("min_mem_per_cpu" | "min_mem_per_node" | "pn_min_tmp_disk", _) => {
            words::memory(within as u64)
        }
        ("begin_time", _) => scene.clock(Instant::from_unix(within)),
        ("nice", _) => (within - NICE_OFFSET).to_string(),
        ("shared", 0) => "--exclusive".into(),
        ("shared", 1) => "--oversubscribe".into(),
        ("shared", 2) => "--exclusive=user".into(),
        _ => number.to_string(),
    }
}
