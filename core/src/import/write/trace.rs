//! A trace as submissions, with the time between them.

use alloc::collections::BTreeSet;
use alloc::format;

use super::request::SbatchOptions;
use super::{Writer, word};
use crate::import::evidence::Evidence;
use crate::model::assumption::Fact;
use crate::model::command::CommandOption;
use crate::model::config::Config;
use crate::model::option::JobOption;
use crate::model::time::Duration;

impl Writer<'_> {
    pub(super) fn trace(&mut self, evidence: &mut Evidence, config: &Config) {
        let trace = &mut evidence.trace;
        if trace.jobs.is_empty() {
            return;
        }
        if !evidence.jobs.is_empty() {
            return self.assume(
                Fact::Trace,
                "The jobs that `sacct` lists play no part, as the present queue is known.",
                None,
            );
        }
        trace.jobs.sort_by_key(|job| job.submitted);
        if trace.jobs.len() > config.jobs.max_count as usize {
            self.add("slurm.conf", 0, format!("MaxJobCount={}", trace.jobs.len()));
        }
        let has_gpus = config.gres_types.iter().any(|name| name == "gpu");
        let sizes: BTreeSet<u64> = config
            .nodes
            .iter()
            .map(|node| node.shape.cpus.into())
            .collect();
        let mut clock = trace.jobs[0].submitted;
        for job in &trace.jobs {
            if job.submitted > clock {
                self.add(
                    "commands",
                    job.line,
                    format!(
                        "run {}",
                        Duration((job.submitted - clock).min(i32::MAX.into()))
                    ),
                );
                clock = job.submitted;
            }
            let mut options = SbatchOptions::default();
            options.add(
                JobOption::Partition,
                job.partition
                    .as_ref()
                    .filter(|name| config.partition_named(name).is_some()),
            );
            options.add(
                JobOption::Account,
                job.account.as_ref().filter(|_| config.accounting.database),
            );
            options.add(
                JobOption::Nodes,
                job.nodes.filter(|nodes| *nodes <= job.cpus),
            );
            options.add(
                JobOption::MemPerCpu,
                job.memory_per_cpu
                    .filter(|_| config.select.parameters.memory),
            );
            options.add(
                JobOption::Gpus,
                job.gpus.filter(|count| has_gpus && *count > 0),
            );
            options.add(
                JobOption::Qos,
                job.qos.as_ref().filter(|name| *name != "normal"),
            );
            let each = job.held_cpus.map(|held| held / job.nodes.unwrap_or(1));
            if each.is_some_and(|each| sizes.contains(&each)) {
                options.flag(JobOption::Exclusive);
            }
            let limit = job
                .limit_minutes
                .map(|minutes| format!(" -t {minutes}"))
                .unwrap_or_default();
            let (user, cpus, seconds) = (word(&job.user), job.cpus, job.run_seconds);
            self.add(
                "commands",
                job.line,
                format!(
                    "{user}$ sbatch -n{cpus}{limit}{} {} 'sleep {seconds}'",
                    options.0,
                    CommandOption::Wrap
                ),
            );
        }
        if trace.jobs.iter().any(|job| job.limit_minutes.is_none()) {
            self.assume(
                Fact::Trace,
                "Jobs without a time limit in the trace get their partition's default.",
                None,
            );
        }
        if trace.skipped > 0 {
            self.assume(
                Fact::Trace,
                &format!(
                    "Jobs whose size or run time is not recorded play no part: {} in all.",
                    trace.skipped
                ),
                None,
            );
        }
    }
}
