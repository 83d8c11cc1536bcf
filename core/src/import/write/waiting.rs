//! What keeps a waiting job back: its array's throttle, begin time, dependency or hold.

use alloc::format;
use alloc::string::String;

use super::jobs::{Context, DETAILS, PlacedJob};
use super::request::{SbatchOptions, node_range};
use super::{Writer, setting};
use crate::import::evidence::{ONLY_NODES, Record, megabytes};
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::model::option::JobOption;
use crate::model::release::Release;
use crate::syntax::values::{is_any, split_digits};

impl Writer<'_> {
    /// Adds to the job's first line and its options what only matters until it starts.
    pub(super) fn waiting(
        &mut self,
        job: &PlacedJob,
        context: &Context,
        head: &mut String,
        options: &mut SbatchOptions,
    ) {
        let (record, reason) = (job.record, job.record.text("Reason"));
        if has_fixed_priority(record, context.config) {
            *head += " FixedPriority=YES";
        }
        self.exclusive(job, context, options);
        options.add(JobOption::Array, self.array(job, context));
        let begin = (record.time("EligibleTime"))
            .or(record.time("StartTime").filter(|_| reason == "BeginTime"));
        options.add(JobOption::Begin, begin.filter(|begin| *begin > context.now));
        self.dependency(job, context, head, options);
        let lacks_time = begin.is_none() && reason == "BeginTime";
        if lacks_time {
            let text = "Jobs that wait for a time that is not shown are held.";
            self.assume_of(Fact::Hold, job.id, text, Some(DETAILS));
        }
        if lacks_time || is_any(reason, &["JobHeldUser", "JobHeldAdmin"]) {
            options.flag(JobOption::Hold);
        }
    }

    /// From 26.05 on, JSON doesn't show `--exclusive` until the job starts.
    fn exclusive(&mut self, job: &PlacedJob, context: &Context, options: &mut SbatchOptions) {
        let record = job.record;
        let is_silent =
            record.get("Flags").is_some() && record.any(&["Exclusive", "OverSubscribe"]).is_none();
        if !is_silent || context.config.release < Release(26, 5, 0) {
            return;
        }
        let text = if record.get(ONLY_NODES).is_some() || spurns_free_cpus(job, context) {
            options.flag(JobOption::Exclusive);
            "Waiting jobs that ask for nodes but no CPUs, or that wait beside free ones, want whole nodes, as this release's JSON doesn't show `--exclusive`."
        } else {
            "Waiting jobs that ask for CPUs share their nodes, as this release's JSON doesn't show `--exclusive`."
        };
        self.assume_of(Fact::Exclusive, job.id, text, Some(DETAILS));
    }

    /// The tasks that wait together, with their throttle.
    fn array(&mut self, job: &PlacedJob, context: &Context) -> Option<String> {
        let record = job.record;
        let shown = (record.get("ArrayTaskId"))
            .filter(|tasks| record.is_cut("ArrayTaskId") || tasks.parse::<u32>().is_err())?;
        let is_cut = record.is_cut("ArrayTaskId") || shown.ends_with("...");
        let (tasks, throttle) = match shown.split_once('%') {
            Some((tasks, most)) => (tasks, Some(most).filter(|_| !is_cut)),
            None if is_cut => (whole_items(shown), None),
            None => (shown, None),
        };
        let mut throttle = throttle
            .or(record.get("ArrayTaskThrottle"))
            .filter(|most| *most != "0")
            .map(String::from);
        let is_throttled = record.text("Reason") == "JobArrayTaskLimit";
        if throttle.is_none() && is_throttled {
            let running = record
                .number("ArrayJobId")
                .and_then(|array| context.running_tasks.get(&array));
            throttle = running.map(|count| format!("{count}"));
        }
        if is_cut
            && record
                .get("ArrayTaskThrottle")
                .is_none_or(|_| !shown.contains('%'))
        {
            let text = "Arrays whose line was cut short have only the tasks that it shows. One that is at its throttle may run as many tasks as are listed running.";
            self.assume_of(Fact::ArrayTasks, job.id, text, Some(DETAILS));
        }
        Some(throttle.map_or(tasks.into(), |most| format!("{tasks}%{most}")))
    }

    fn dependency(
        &mut self,
        job: &PlacedJob,
        context: &Context,
        head: &mut String,
        options: &mut SbatchOptions,
    ) {
        let shown = job.record.whole("Dependency");
        let plain = shown.map(|text| {
            text.replace("(unfulfilled)", "")
                .replace("(failed)", "")
                .replace("_*", "")
        });
        let is_listed = |id: &str| {
            split_digits(id)
                .0
                .parse()
                .is_ok_and(|id| context.ids.contains(&id))
        };
        let lacks_a_job = match &plain {
            Some(text) => !text
                .split([',', '?'])
                .flat_map(|item| item.split(':').skip(1))
                .all(is_listed),
            None => {
                job.record.is_cut("Dependency")
                    || job.record.text("Reason").starts_with("Dependency")
            }
        };
        if lacks_a_job || job.record.text("Reason") == "DependencyNeverSatisfied" {
            *head += &setting("Dependency", shown.unwrap_or("Unknown"));
        }
        if lacks_a_job {
            let text = "Jobs that depend on one that is not shown go on waiting for it.";
            self.assume_of(Fact::Dependency, job.id, text, Some(DETAILS));
        }
        options.add(JobOption::Dependency, plain);
    }
}

/// Of a list that was cut short, the ranges and numbers that are surely whole, or else its first number.
fn whole_items(tasks: &str) -> &str {
    match tasks.rsplit_once(',') {
        Some((whole, _)) => whole,
        None => Some(split_digits(tasks).0)
            .filter(|first| !first.is_empty())
            .unwrap_or("0"),
    }
}

/// No weights could have given it, so an administrator did.
fn has_fixed_priority(job: &Record, config: &Config) -> bool {
    let (weights, flags) = (&config.priority.weights, config.priority.flags);
    let is_unbounded = flags.no_normal_assoc
        || flags.no_normal_part
        || flags.no_normal_qos
        || flags.no_normal_tres;
    let factors = [
        weights.age,
        weights.association,
        weights.fair_share,
        weights.job_size,
        weights.partition,
        weights.qos,
    ];
    let resources = weights.tres.iter().map(|(_, weight)| *weight);
    let most: f64 = factors.into_iter().map(f64::from).chain(resources).sum();
    let number = |key| job.text(key).parse::<f64>().ok();
    let above = number("Priority")
        .zip(number("Nice"))
        .is_some_and(|(priority, nice)| priority > (most - nice).max(1.0));
    config.priority.multifactor && !is_unbounded && above
}

/// Slurm found no room for a plain job of one node, though a node that is partly in use has it.
fn spurns_free_cpus(job: &PlacedJob, context: &Context) -> bool {
    let record = job.record;
    let wishes = [
        "Features",
        "ReqNodeList",
        "ExcNodeList",
        "Reservation",
        "Licenses",
        "TresPerNode",
        "TresPerJob",
        "TresPerTask",
        "TresPerSocket",
    ];
    let is_plain = record.any(&wishes).is_none() && node_range(record).0 == 1;
    let memory = record
        .get("MinMemoryNode")
        .and_then(megabytes)
        .filter(|size| *size > 0);
    let memory = memory.or(record.resource("ReqTRES", "mem")).unwrap_or(0);
    let has_room = |node: &Record| {
        let free = |all, busy| {
            node.number(all)
                .unwrap_or(0)
                .saturating_sub(node.number(busy).unwrap_or(0))
        };
        is_any(node.text("State"), &["MIXED", "MIXED,PLANNED"])
            && Some(free("CPUTot", "CPUAlloc")) >= record.number("NumCPUs")
            && free("RealMemory", "AllocMem") >= memory
    };
    let mut nodes = job.partitions[0]
        .nodes
        .iter()
        .filter_map(|id| context.nodes.get(&context.config.node(id).name));
    record.text("Reason") == "Resources" && is_plain && nodes.any(has_room)
}
