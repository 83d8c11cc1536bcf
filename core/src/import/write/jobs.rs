//! The clock and the jobs of the `state` section.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::accounts::user_of;
use super::holdings::{self, Holdings};
use super::request::{self, SbatchOptions};
use super::submissions::paired;
use super::{Writer, setting};
use crate::import::evidence::{Evidence, Record, Records, Sourced};
use crate::import::message::PastedSubmission;
use crate::import::scan::job_state;
use crate::model::arrange::Arrange;
use crate::model::assumption::{Fact, SHOW_RESERVATIONS};
use crate::model::config::{Config, Partition};
use crate::model::hostlist;
use crate::model::ids::NodeId;
use crate::model::option::JobOption;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::syntax::commands::words::quote;
use crate::syntax::values::{duration, is_any, items, time_limit};

pub const DETAILS: &str = "scontrol -d -o show job";

fn run_time(job: &Record) -> Option<Duration> {
    duration(job.get("RunTime")?).ok()
}

/// The latest moment that the output shows to have passed.
pub fn now(evidence: &Evidence) -> Instant {
    let of_job = |job: &Record| {
        let runs = job_state(job.text("JobState")) == Some("RUNNING");
        let reached = job
            .time("StartTime")
            .filter(|_| runs)
            .map(|start| start + run_time(job).unwrap_or_default());
        // Accounting tells a job's runs apart by their submission times, so that of a requeued one may lie a second ahead.
        let ahead = Duration((job.number("Restarts") > Some(0)).into());
        [
            reached,
            job.time("SubmitTime").map(|time| time - ahead),
            job.time("LastSchedEval"),
        ]
        .into_iter()
        .max()?
    };
    let of_nodes = evidence
        .nodes
        .records()
        .map(|node| node.time("LastBusyTime"));
    let shown = evidence
        .jobs
        .records()
        .map(of_job)
        .chain(of_nodes)
        .chain([evidence.utc_now.or(evidence.local_now)]);
    let first_traced = evidence.trace.opening().map(Instant);
    let first_reserved = || {
        evidence
            .reservations
            .records()
            .filter_map(|reservation| reservation.time("StartTime"))
            .min()
    };
    let traced = first_traced.filter(|_| evidence.jobs.is_empty());
    traced
        .or(shown.max().flatten())
        .or_else(first_reserved)
        .unwrap_or_default()
}

/// A job's record, with what has been settled about it.
pub struct PlacedJob<'a> {
    pub id: u64,
    pub record: &'a Record,
    state: &'static str,
    pub partitions: Vec<&'a Partition>,
    nodes: Vec<NodeId>,
}

pub struct Context<'a> {
    pub config: &'a Config,
    pub now: Instant,
    pub nodes: &'a Records,
    pub ids: BTreeSet<u64>,
    /// How many of each array's tasks hold nodes.
    pub running_tasks: BTreeMap<u64, u64>,
    reservations: BTreeSet<&'a str>,
    /// The pasted `sbatch` line that made each job, and its script.
    typed: BTreeMap<u64, (&'a PastedSubmission, Option<&'a Sourced>)>,
}

impl Writer<'_> {
    pub(super) fn clock(&mut self, evidence: &Evidence, now: Instant) {
        let next = evidence
            .settings
            .get("NEXT_JOB_ID")
            .map(|id| setting("NextJobId", id));
        if now != Instant::default() || evidence.shows_cluster() {
            self.add("state", 0, format!("Now={now}{}", next.unwrap_or_default()));
        }
    }

    pub(super) fn jobs(&mut self, evidence: &mut Evidence, config: &Config, now: Instant) {
        let lists: Vec<String> = evidence
            .jobs
            .records()
            .map(|job| job.text("NodeList").into())
            .collect();
        let known = |name: &String| config.node_ids.get(name).copied();
        let nodes: Vec<Vec<NodeId>> = lists
            .iter()
            .map(|list| evidence.names(list).iter().filter_map(known).collect())
            .collect();
        let (jobs, mut last_id) = self.place(evidence, config, nodes);
        let ids = jobs
            .iter()
            .flat_map(|job| [Some(job.id), job.record.number("ArrayJobId")])
            .flatten()
            .collect();
        let mut running_tasks = BTreeMap::new();
        for job in jobs.iter().filter(|job| !job.nodes.is_empty()) {
            if let Some(array) = job.record.number("ArrayJobId") {
                *running_tasks.entry(array).or_default() += 1;
            }
        }
        let typed = (paired(evidence).into_iter())
            .filter_map(|(line, script)| Some((line?.job?.into(), (line?, script))));
        let context = Context {
            nodes: &evidence.nodes,
            running_tasks,
            typed: typed.collect(),
            config,
            now,
            ids,
            reservations: evidence.reservations.iter().map(|(name, _)| name).collect(),
        };
        let running: Vec<_> = jobs
            .iter()
            .map(|job| (job.record, job.nodes.clone()))
            .collect();
        let Holdings {
            of_jobs,
            unexplained,
            guessed,
        } = holdings::work_out(evidence, config, &running);
        for (job, held) in jobs.iter().zip(&of_jobs) {
            self.job(job, &context);
            self.holdings(config, job.record.line, held);
        }
        if guessed {
            self.assume(Fact::Holdings, "Running jobs hold even shares of what their nodes report busy, on the lowest free cores.", Some(DETAILS));
        }
        if jobs.iter().any(|job| !job.nodes.is_empty()) {
            self.assume(Fact::RunTimes, "Every job runs until its time limit.", None);
        }
        self.unlisted_jobs(evidence, &jobs, !unexplained.is_empty());
        for (fields, mut nodes) in unexplained {
            self.assume(Fact::MissingJobs, "What nodes report busy beyond the listed jobs is held by the user `others`, for the partition's longest time.", Some(DETAILS));
            for partition in &config.partitions {
                let inside = &nodes & &partition.nodes;
                nodes -= &inside;
                if !inside.is_empty() {
                    last_id += 1;
                    self.add(
                        "state",
                        0,
                        format!("JobId={last_id} JobState=RUNNING StandIn=YES"),
                    );
                    self.add(
                        "state",
                        0,
                        format!(
                            "  others$ sbatch {}={} {}={} {}={}",
                            JobOption::Partition,
                            partition.name,
                            JobOption::Nodes,
                            inside.len(),
                            JobOption::Time,
                            partition.max_time
                        ),
                    );
                    self.holdings(config, 0, &BTreeMap::from([(fields.clone(), inside)]));
                }
            }
        }
    }

    /// Says so where the output itself shows that it lacks some of the queue.
    fn unlisted_jobs(&mut self, evidence: &Evidence, jobs: &[PlacedJob], has_stand_ins: bool) {
        let owners: BTreeSet<String> = jobs.iter().map(|job| user_of(job.record)).collect();
        let waiting = || jobs.iter().filter(|job| job.state == "PENDING");
        let waits_for = |reason| {
            waiting()
                .filter(|job| job.record.text("Reason") == reason)
                .count()
        };
        let none_runs = !has_stand_ins && jobs.iter().all(|job| job.nodes.is_empty());
        let shows_load = evidence
            .nodes
            .records()
            .any(|node| node.get("State").is_some());
        if owners.len() < 2
            && items(evidence.settings.text("PrivateData")).any(|kind| is_any(kind, &["jobs"]))
        {
            let text = "No other user has a job waiting, though `PrivateData=jobs` would hide it from all but operators.";
            self.assume(Fact::MissingJobs, text, None);
        } else if (waits_for("Priority") > 0 && waits_for("Priority") == waiting().count())
            || (waits_for("Resources") > 0 && none_runs && !shows_load)
        {
            let text = "There are no other jobs, though Slurm's reasons suggest some.";
            self.assume(Fact::MissingJobs, text, Some("scontrol -a -d -o show job"));
        }
    }

    /// The jobs that the cluster has room for, and the highest id so far.
    fn place<'a>(
        &mut self,
        evidence: &'a Evidence,
        config: &'a Config,
        nodes: Vec<Vec<NodeId>>,
    ) -> (Vec<PlacedJob<'a>>, u64) {
        let own_id = |(label, job): (&str, &Record)| {
            job.number("JobId")
                .or(label.parse().ok())
                .filter(|id| *id < 1 << 31)
        };
        let arrays = evidence
            .jobs
            .records()
            .filter_map(|job| job.number("ArrayJobId"))
            .filter(|id| *id < 1 << 31);
        let mut last_id = evidence
            .jobs
            .iter()
            .filter_map(own_id)
            .chain(arrays)
            .max()
            .unwrap_or(0);
        let (mut jobs, mut left_out) = (Vec::new(), 0);
        for ((label, record), mut nodes) in evidence.jobs.iter().zip(nodes) {
            let state = job_state(record.text("JobState")).unwrap_or("FAILED");
            let holds = matches!(state, "RUNNING" | "SUSPENDED");
            nodes.retain(|_| holds);
            let mut partitions: Vec<&Partition> = items(record.text("Partition"))
                .filter_map(|name| partition(config, record, name, nodes.first()))
                .collect();
            let lacks_partition = record.get("Partition").is_none();
            if lacks_partition {
                let usual = config.default_partition.map(|id| config.partition(id));
                let has_nodes = |partition: &&Partition| {
                    nodes.iter().all(|node| partition.nodes.contains(*node))
                };
                partitions.extend(usual.into_iter().chain(&config.partitions).find(has_nodes));
            }
            if partitions.is_empty() || (holds && nodes.is_empty()) {
                left_out += 1;
                continue;
            }
            // `squeue` doesn't show the id of an array's task.
            let id = own_id((label, record)).unwrap_or_else(|| {
                last_id += 1;
                last_id
            });
            if lacks_partition {
                let text = "Jobs whose partition is not shown are in the default one, or the first that has their nodes.";
                self.assume_of(Fact::JobOptions, id, text, Some(DETAILS));
            }
            let reservation = record.get("Reservation");
            if reservation.is_some_and(|name| evidence.reservations.get(name).is_none()) {
                let text = "Jobs whose reservation is not shown are in none.";
                self.assume_of(Fact::JobOptions, id, text, Some(SHOW_RESERVATIONS));
            }
            jobs.push(PlacedJob {
                id,
                record,
                state,
                partitions,
                nodes,
            });
        }
        if left_out > 0 {
            let text = format!(
                "Jobs whose partitions or nodes are not known play no part: {left_out} in all."
            );
            self.assume(
                Fact::MissingJobs,
                &text,
                Some("scontrol -o show partition; scontrol -o show node"),
            );
        }
        jobs.arrange_by_key(|job| job.id);
        (jobs, last_id)
    }

    pub(super) fn holdings(
        &mut self,
        config: &Config,
        line: u32,
        held: &BTreeMap<String, NodeSet>,
    ) {
        for (fields, nodes) in held {
            self.add(
                "state",
                line,
                format!("  Nodes={}{fields}", config.hostlist(nodes)),
            );
        }
    }

    fn job(&mut self, job: &PlacedJob, context: &Context) {
        let (record, waits) = (job.record, job.state == "PENDING");
        let mut head = format!("JobId={} JobState={}", job.id, state_word(job));
        let one_task = record
            .whole("ArrayTaskId")
            .is_some_and(|task| task.parse::<u32>().is_ok());
        let mut keys = Vec::from(["Priority", "Restarts"]);
        keys.extend(
            ["ArrayJobId", "ArrayTaskId"]
                .into_iter()
                .filter(|_| one_task && record.get("ArrayJobId").is_some()),
        );
        keys.extend(
            ["HetJobId", "HetJobOffset"]
                .into_iter()
                .filter(|_| record.get("HetJobId").is_some()),
        );
        keys.extend(["Reason", "SchedNodeList"].into_iter().filter(|_| waits));
        keys.extend((job.state == "SUSPENDED").then_some("RunTime"));
        for key in keys {
            let value = record
                .get(key)
                .filter(|value| (key, *value) != ("Restarts", "0"));
            head.extend(value.map(|value| setting(key, &value.replace(' ', "_"))));
        }
        // A job's own record says more than the line that made it, which may have been updated since.
        let typed = context
            .typed
            .get(&job.id)
            .filter(|_| record.get("MinCPUsNode").is_none());
        let is_typed_in_full = typed.is_some_and(|(line, script)| {
            line.program != "sbatch" || line.operands.is_empty() || script.is_some()
        });
        if !is_typed_in_full {
            self.guesses(job, typed.map_or("", |(line, _)| &line.options));
            if waits && record.any(&["MinCPUsNode", "ReqTRES"]).is_none() {
                head += " Request=Guessed";
            }
        }
        let started = run_time(record)
            .filter(|_| !job.nodes.is_empty())
            .map(|time| context.now - time);
        for key in [
            "SubmitTime",
            "EligibleTime",
            "AccrueTime",
            "StartTime",
            "EndTime",
        ] {
            let time = record.time(key).or(started.filter(|_| key == "StartTime"));
            head.extend(
                time.filter(|_| key != "EndTime" || !waits)
                    .map(|time| format!(" {key}={time}")),
            );
        }
        let mut options = SbatchOptions::default();
        options.add(
            JobOption::Partition,
            Some(
                job.partitions
                    .iter()
                    .map(|partition| partition.name.as_str())
                    .collect::<Vec<_>>()
                    .join(","),
            ),
        );
        if !is_typed_in_full || record.whole("TimeLimit").is_some() {
            options.add(JobOption::Time, self.time_limit(job));
        }
        if !is_typed_in_full {
            options.0 += &request::options(record, context.config, job.partitions[0], waits).0;
        }
        options.0.extend(
            typed
                .filter(|(line, _)| !line.options.is_empty())
                .map(|(line, _)| format!(" {}", line.options)),
        );
        options.add(
            JobOption::Qos,
            record
                .whole("QOS")
                .filter(|_| self.has_database(context.config)),
        );
        options.add(
            JobOption::Reservation,
            record
                .get("Reservation")
                .filter(|name| context.reservations.contains(name)),
        );
        if waits {
            self.waiting(job, context, &mut head, &mut options);
        }
        options.0.extend(
            typed
                .and_then(|(_, script)| *script)
                .map(|(_, name)| format!(" {}", quote(name))),
        );
        self.add("state", record.line, head);
        self.add(
            "state",
            record.line,
            format!("  {}$ sbatch{}", user_of(record), options.0),
        );
        if state_word(job) == "COMPLETING" {
            let names = hostlist::expand(
                record.whole("NodeList").unwrap_or_default(),
                context.config.nodes.len(),
            )
            .unwrap_or_default();
            let left: NodeSet = names
                .iter()
                .filter_map(|name| context.config.node_ids.get(name).copied())
                .collect();
            if !left.is_empty() {
                self.add(
                    "state",
                    record.line,
                    format!("  Nodes={}", context.config.hostlist(&left)),
                );
            }
        }
    }

    /// Says which parts of the request are not shown. `typed` are the options that are known to have been given.
    fn guesses(&mut self, job: &PlacedJob, typed: &str) {
        let record = job.record;
        let lacks = |keys: &[&str]| keys.iter().all(|key| record.whole(key).is_none());
        let has_memory = !lacks(&["MinMemoryNode", "MinMemoryCPU", "MemPerTres"])
            || typed.contains(JobOption::Mem.name());
        let guesses = [
            (
                !has_memory,
                Fact::JobMemory,
                "Jobs whose memory is not shown have their partition's default.",
            ),
            (
                lacks(&["NumCPUs", "ReqTRES", "TRES"]),
                Fact::JobSize,
                "Jobs whose CPUs are not shown ask for one on each node.",
            ),
            (
                lacks(&["MinCPUsNode"]),
                Fact::JobOptions,
                "Jobs that only a table lists gave no options but those in its columns.",
            ),
        ];
        for (_, fact, text) in guesses.into_iter().filter(|(applies, ..)| *applies) {
            self.assume_of(fact, job.id, text, Some(DETAILS));
        }
    }

    fn has_database(&self, config: &Config) -> bool {
        let first_commands = self.sections.get("state").into_iter().flatten().take(2);
        config.accounting.database
            || first_commands
                .into_iter()
                .any(|(_, text)| text.starts_with("sacctmgr"))
    }

    fn time_limit(&mut self, job: &PlacedJob) -> Option<TimeLimit> {
        if let Some(text) = job.record.whole("TimeLimit") {
            let limit = time_limit(text).ok()?;
            // A job without a limit shows its partitions' longest, and then gets that of the one it starts in.
            let longest = || job.partitions.iter().map(|partition| partition.max_time);
            let has_default = job
                .partitions
                .iter()
                .any(|partition| partition.default_time.is_some());
            if longest().max() == Some(limit) && longest().min() < Some(limit) && !has_default {
                let text = "Jobs that show the longest time limit of their several partitions gave none of their own.";
                self.assume_of(Fact::TimeLimit, job.id, text, None);
                return None;
            }
            return Some(limit);
        }
        self.assume_of(Fact::TimeLimit, job.id, "Jobs whose time limit is not shown have their partition's usual one, or its longest if they have outrun that.", Some(DETAILS));
        let (partition, ran) = (
            job.partitions[0],
            TimeLimit::Of(run_time(job.record).unwrap_or_default()),
        );
        let usual = partition.default_time.unwrap_or(partition.max_time);
        (usual <= ran).then(|| {
            Some(partition.max_time)
                .filter(|longest| *longest > ran)
                .unwrap_or(TimeLimit::Unlimited)
        })
    }
}

/// With the two states that lie between others.
fn state_word(job: &PlacedJob) -> &'static str {
    let shown = || job.record.text("JobState").split([' ', ',', '+']);
    match job.state {
        "RUNNING" if shown().any(|word| is_any(word, &["CONFIGURING", "CF"])) => "CONFIGURING",
        "PENDING" | "RUNNING" | "SUSPENDED" => job.state,
        _ if shown().any(|word| is_any(word, &["COMPLETING", "CG"])) => "COMPLETING",
        state => state,
    }
}

/// Whether the name of one of a job's partitions may be only the beginning of it.
pub(super) fn may_be_cut(job: &Record, partition: &str) -> bool {
    const SQUEUE_WIDTH: usize = 9;
    let list = job.text("Partition");
    list.ends_with(partition) && (job.is_cut("Partition") || list.len() >= SQUEUE_WIDTH)
}

fn partition<'a>(
    config: &'a Config,
    job: &Record,
    name: &str,
    node: Option<&NodeId>,
) -> Option<&'a Partition> {
    let fits = |partition: &&Partition| {
        partition.name.starts_with(name) && node.is_none_or(|node| partition.nodes.contains(*node))
    };
    config
        .partition_named(name)
        .map(|id| config.partition(id))
        .or_else(|| may_be_cut(job, name).then(|| config.partitions.iter().find(fits))?)
}
