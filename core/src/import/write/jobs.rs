//! The clock and the jobs of the `state` section.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::accounts::user_of;
use super::holdings::{self, Holdings};
use super::request::{self, Options};
use super::{Writer, setting};
use crate::import::evidence::{Evidence, ONLY_NODES, Record};
use crate::import::scan::job_state;
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::config::{Config, Partition};
use crate::model::ids::NodeId;
use crate::model::release::Release;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::syntax::values::{duration, is_any, items, split_digits, time_limit};

const DETAILS: &str = "scontrol -d -o show job";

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
        [reached, job.time("SubmitTime"), job.time("LastSchedEval")]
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
    let first_traced = evidence
        .trace
        .jobs
        .iter()
        .map(|job| Instant(job.submitted))
        .min();
    let first_reserved = || {
        evidence
            .reservations
            .records()
            .filter_map(|reservation| reservation.time("StartTime"))
            .min()
    };
    let traced = first_traced.filter(|_| evidence.trace.dated && evidence.jobs.is_empty());
    traced
        .or(shown.max().flatten())
        .or_else(first_reserved)
        .unwrap_or_default()
}

/// A job's record, with what has been settled about it.
struct Placed<'a> {
    id: u64,
    record: &'a Record,
    state: &'static str,
    partitions: Vec<&'a Partition>,
    nodes: Vec<NodeId>,
}

struct Context<'a> {
    config: &'a Config,
    now: Instant,
    ids: BTreeSet<u64>,
    reservations: BTreeSet<&'a str>,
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
        let context = Context {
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
        for job in jobs
            .iter()
            .filter(|job| job.record.get("MinCPUsNode").is_none())
        {
            let memory = ["MinMemoryNode", "MinMemoryCPU", "MemPerTres"];
            if job.record.any(&memory).is_none() {
                let text = "Jobs whose memory is not shown have their partition's default.";
                self.assume_of(Fact::JobMemory, job.id, text, Some(DETAILS));
            }
            self.assume_of(
                Fact::JobOptions,
                job.id,
                "Jobs that only a table lists gave no options but those in its columns.",
                Some(DETAILS),
            );
        }
        for (fields, mut nodes) in unexplained {
            self.assume(Fact::MissingJobs, "What nodes report busy beyond the listed jobs is held by the user `others`, for the partition's longest time.", Some(DETAILS));
            for partition in &config.partitions {
                let inside = &nodes & &partition.nodes;
                nodes -= &inside;
                if !inside.is_empty() {
                    last_id += 1;
                    self.add("state", 0, format!("JobId={last_id} JobState=RUNNING"));
                    self.add(
                        "state",
                        0,
                        format!(
                            "  others$ sbatch --partition={} --nodes={} --time={}",
                            partition.name,
                            inside.len(),
                            partition.max_time
                        ),
                    );
                    self.holdings(config, 0, &BTreeMap::from([(fields.clone(), inside)]));
                }
            }
        }
    }

    /// The jobs that the cluster has room for, and the highest id so far.
    fn place<'a>(
        &mut self,
        evidence: &'a Evidence,
        config: &'a Config,
        nodes: Vec<Vec<NodeId>>,
    ) -> (Vec<Placed<'a>>, u64) {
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
            let partitions: Vec<&Partition> = items(record.text("Partition"))
                .filter_map(|name| partition(config, name, nodes.first()))
                .collect();
            if partitions.is_empty() || (holds && nodes.is_empty()) {
                left_out += 1;
                continue;
            }
            // `squeue` doesn't show the id of an array's task.
            let id = own_id((label, record)).unwrap_or_else(|| {
                last_id += 1;
                last_id
            });
            jobs.push(Placed {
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

    fn holdings(&mut self, config: &Config, line: u32, held: &BTreeMap<String, NodeSet>) {
        for (fields, nodes) in held {
            self.add(
                "state",
                line,
                format!("  Nodes={}{fields}", config.hostlist(nodes)),
            );
        }
    }

    fn job(&mut self, job: &Placed, context: &Context) {
        let (record, waits) = (job.record, job.state == "PENDING");
        let mut head = format!("JobId={} JobState={}", job.id, job.state);
        let one_task = record.text("ArrayTaskId").parse::<u32>().is_ok();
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
        if waits && record.any(&["MinCPUsNode", "ReqTRES"]).is_none() {
            head += " Request=Guessed";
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
        let mut options = Options::default();
        options.add(
            "--partition",
            Some(
                job.partitions
                    .iter()
                    .map(|partition| partition.name.as_str())
                    .collect::<Vec<_>>()
                    .join(","),
            ),
        );
        options.add("--time", self.time_limit(job));
        options.0 += &request::options(record, context.config, job.partitions[0], waits).0;
        options.add(
            "--qos",
            record
                .get("QOS")
                .filter(|_| self.has_database(context.config)),
        );
        options.add(
            "--reservation",
            record
                .get("Reservation")
                .filter(|name| context.reservations.contains(name)),
        );
        if waits {
            self.waiting(job.id, record, context, &mut options);
        }
        self.add("state", record.line, head);
        self.add(
            "state",
            record.line,
            format!("  {}$ sbatch{}", user_of(record), options.0),
        );
    }

    fn has_database(&self, config: &Config) -> bool {
        let first_commands = self.sections.get("state").into_iter().flatten().take(2);
        config.accounting.database
            || first_commands
                .into_iter()
                .any(|(_, text)| text.starts_with("sacctmgr"))
    }

    fn time_limit(&mut self, job: &Placed) -> Option<TimeLimit> {
        if let Some(text) = job.record.get("TimeLimit") {
            return time_limit(text).ok();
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

    /// The options that only matter until a job starts.
    fn waiting(&mut self, id: u64, job: &Record, context: &Context, options: &mut Options) {
        let reason = job.text("Reason");
        if job.get(ONLY_NODES).is_some() && context.config.release >= Release(26, 5, 0) {
            options.flag("--exclusive");
            self.assume_of(Fact::Exclusive, id, "Waiting jobs that ask for nodes but no CPUs want them whole, as this release's JSON doesn't show `--exclusive`.", Some(DETAILS));
        }
        if let Some(tasks) = job
            .get("ArrayTaskId")
            .filter(|tasks| tasks.parse::<u32>().is_err())
        {
            // A long list is cut short.
            let tasks = tasks.trim_end_matches(['.', ',', '-', '%']);
            let throttle = job
                .get("ArrayTaskThrottle")
                .filter(|most| !tasks.contains('%') && *most != "0");
            options.add(
                "--array",
                Some(throttle.map_or(tasks.into(), |most| format!("{tasks}%{most}"))),
            );
        }
        let begin = job
            .time("EligibleTime")
            .or(job.time("StartTime").filter(|_| reason == "BeginTime"));
        options.add("--begin", begin.filter(|begin| *begin > context.now));
        let dependency = job.get("Dependency").map(|text| {
            text.replace("(unfulfilled)", "")
                .replace("(failed)", "")
                .replace("_*", "")
        });
        let known = |item: &str| {
            item.split(':').skip(1).all(|id| {
                split_digits(id)
                    .0
                    .parse()
                    .is_ok_and(|id| context.ids.contains(&id))
            })
        };
        let known = dependency.filter(|text| text.split([',', '?']).all(known));
        let unexplained = (known.is_none()
            && (job.get("Dependency").is_some() || reason.starts_with("Dependency")))
            || (begin.is_none() && reason == "BeginTime");
        options.add("--dependency", known.map(|text| text.to_string()));
        if unexplained {
            self.assume_of(
                Fact::Hold,
                id,
                "Jobs that wait for a job or time that is not shown are held.",
                Some(DETAILS),
            );
        }
        if unexplained || is_any(reason, &["JobHeldUser", "JobHeldAdmin"]) {
            options.flag("--hold");
        }
    }
}

/// The partition with this name, which `squeue` may have cut short.
fn partition<'a>(config: &'a Config, name: &str, node: Option<&NodeId>) -> Option<&'a Partition> {
    let fits = |partition: &&Partition| {
        partition.name.starts_with(name) && node.is_none_or(|node| partition.nodes.contains(*node))
    };
    config
        .partition_named(name)
        .map(|id| config.partition(id))
        .or_else(|| config.partitions.iter().find(fits))
}
