//! Whether `expect` lines hold.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Ordering;

use crate::controller::Controller;
use crate::controller::job_steps::{self, StepOutcome};
use crate::explain::words;
use crate::model::allocation::NodeShare;
use crate::model::arrange::Arrange;
use crate::model::expectation::{About, Comparator, Expectation, ExpectedValue, Jobs, Value};
use crate::model::ids::JobLabel;
use crate::model::job::{Job, JobState};
use crate::model::time::Instant;
use crate::playback::{History, HistoryStepKind, Player};

/// What is the case instead, if the expectation fails where the history now stands.
pub fn failure(history: &History, expectation: &Expectation) -> Option<String> {
    failure_among(history, expectation, |jobs| jobs)
}

/// The same for a lesson's goal. A job that was refused or cancelled, and submitted again, counts once.
pub fn shortfall(history: &History, expectation: &Expectation) -> Option<String> {
    failure_among(history, expectation, |mut jobs| {
        let last = jobs.iter().map(|job| job.spec.span.line).max();
        let is_given_up = |job: &Job| {
            job.state() == JobState::Cancelled
                || (job.state() == JobState::Failed && job.allocation().is_none())
        };
        jobs.retain(|job| !is_given_up(job) || Some(job.spec.span.line) == last);
        jobs
    })
}

fn failure_among(
    history: &History,
    expectation: &Expectation,
    counted: fn(Vec<&Job>) -> Vec<&Job>,
) -> Option<String> {
    match &expectation.about {
        About::Refusal(text) => match history.beats().last().map(|beat| &beat.kind) {
            Some(HistoryStepKind::Applied(Err(refusal))) if refusal.message.contains(text) => None,
            Some(HistoryStepKind::Applied(Err(refusal))) => {
                Some(format!("The error is another: {}", refusal.message))
            }
            _ => Some("The command above was not refused.".into()),
        },
        About::Jobs(which, claims) => {
            let controller = history.head().controller();
            let jobs = counted(select(controller, which));
            match (jobs.is_empty(), which) {
                (true, Jobs::Labelled(label)) => Some(format!("There is no job {label}.")),
                (true, Jobs::Named(name)) => Some(format!("There is no job named {name}.")),
                (false, _) => claims
                    .iter()
                    .find_map(|claim| broken(history.head(), &jobs, claim)),
            }
        }
    }
}

fn select<'a>(controller: &'a Controller, which: &Jobs) -> Vec<&'a Job> {
    let jobs = &controller.jobs;
    match which {
        Jobs::Named(name) => jobs.all().filter(|job| *job.spec.name == **name).collect(),
        Jobs::Labelled(JobLabel::Plain(id)) if jobs.array(*id).is_some() => {
            jobs.array_records(*id).collect()
        }
        Jobs::Labelled(label) => jobs.find(*label).into_iter().collect(),
    }
}

fn broken(player: &Player, jobs: &[&Job], claim: &ExpectedValue) -> Option<String> {
    let controller = player.controller();
    let of_all = match claim.key {
        "Count" => Some(jobs.iter().map(|job| u64::from(job.weight())).sum()),
        "TotalTasks" => Some(
            jobs.iter()
                .map(|job| tasks(job) * u64::from(job.weight()))
                .sum(),
        ),
        "Together" => Some(most_together(jobs, controller.now)),
        _ => None,
    };
    let complaint = |whose: &str, actual: Option<Value>| {
        let key = claim.key;
        match actual {
            Some(actual) if holds(claim, &actual) => None,
            Some(actual) => Some(format!("{whose} {key}={}.", describe(controller, &actual))),
            None => Some(format!("{whose} no {key} yet.")),
        }
    };
    match of_all {
        Some(count) => complaint("The jobs have", Some(Value::Count(count))),
        None => jobs.iter().find_map(|job| {
            complaint(
                &format!("Job {} has", job.label()),
                observe(player, job, claim.key),
            )
        }),
    }
}

fn observe(player: &Player, job: &Job, key: &str) -> Option<Value> {
    let controller = player.controller();
    let allocation = job.allocation().filter(|_| !job.is_pending());
    let total = |amount: fn(&NodeShare) -> u64| {
        Some(Value::Count(allocation?.shares.each().map(amount).sum()))
    };
    let has_run = job.is_pending() || allocation.is_some();
    match key {
        "State" => Some(Value::Word(job.state_text())),
        "Reason" => Some(Value::Word(job.reason_text())),
        "Partition" => Some(Value::Word(job.partition_names(&controller.config))),
        "Start" => job
            .shown_start(controller.now)
            .filter(|_| has_run)
            .map(Value::Moment),
        "End" => job.shown_end(controller.now).map(Value::Moment),
        "TimeLimit" => job.spec.time_limit.map(Value::Limit),
        "Nodes" => allocation
            .map(|held| held.nodes.clone())
            .or_else(|| job.planned_nodes().cloned())
            .map(Value::Nodes),
        "NumTasks" => Some(Value::Count(tasks(job))),
        "BlockedSteps" => allocation.map(|_| {
            let outcomes = job_steps::play(&controller.config, job, player.scenario.steps_of(job));
            let blocked = outcomes
                .iter()
                .filter(|outcome| matches!(outcome, StepOutcome::Blocked { .. }));
            Value::Count(blocked.count() as u64)
        }),
        "NumNodes" => total(|_| 1),
        "NumCPUs" => total(|share| share.cpus.into()),
        "Memory" => total(|share| share.memory),
        "GPUs" => total(|share| {
            share
                .gres
                .iter()
                .filter(|held| &*held.kind.name == "gpu")
                .map(|held| held.count)
                .sum()
        }),
        _ => None,
    }
}

/// Unless it says otherwise, a job has one task on each node.
fn tasks(job: &Job) -> u64 {
    let nodes = job
        .allocation()
        .map_or(job.request.min_nodes, |held| held.shares.len() as u32);
    job.request.tasks.unwrap_or(nodes).into()
}

fn most_together(jobs: &[&Job], now: Instant) -> u64 {
    let started = jobs
        .iter()
        .filter(|job| job.allocation().is_some() && !job.is_pending());
    let mut changes: Vec<(Instant, i64)> = Vec::new();
    for job in started {
        changes.push((job.times.start.unwrap_or(now), 1));
        changes.extend(
            job.times
                .end
                .filter(|_| job.state().is_finished())
                .map(|end| (end, -1)),
        );
    }
    changes.arrange();
    let running = changes.iter().scan(0, |running, (_, change)| {
        *running += change;
        Some(*running)
    });
    running.max().unwrap_or(0).max(0).unsigned_abs()
}

fn holds(claim: &ExpectedValue, actual: &Value) -> bool {
    let order = match (actual, &claim.value) {
        // Slurm adds details to some reasons after a comma, and recordings write spaces as `_`.
        (Value::Word(actual), Value::Word(wanted)) => {
            let plain = |text: &str| text.replace('_', " ").to_ascii_lowercase();
            let brief = actual.split(", ").next().unwrap_or(actual);
            [plain(actual), plain(brief)]
                .contains(&plain(wanted))
                .then_some(Ordering::Equal)
        }
        (Value::Moment(actual), Value::Moment(wanted)) => Some(actual.cmp(wanted)),
        (Value::Limit(actual), Value::Limit(wanted)) => Some(actual.cmp(wanted)),
        (Value::Count(actual), Value::Count(wanted)) => Some(actual.cmp(wanted)),
        (Value::Nodes(actual), Value::Nodes(wanted)) => {
            match (actual.is_subset(wanted), wanted.is_subset(actual)) {
                (true, true) => Some(Ordering::Equal),
                (true, false) => Some(Ordering::Less),
                (false, true) => Some(Ordering::Greater),
                (false, false) => None,
            }
        }
        _ => None,
    };
    match claim.relation {
        Comparator::Is => order == Some(Ordering::Equal),
        Comparator::IsNot => order != Some(Ordering::Equal),
        Comparator::AtMost => order.is_some_and(Ordering::is_le),
        Comparator::AtLeast => order.is_some_and(Ordering::is_ge),
    }
}

fn describe(controller: &Controller, value: &Value) -> String {
    match value {
        Value::Word(word) => word.clone(),
        Value::Moment(moment) => words::clock(*moment, Instant::default()),
        Value::Limit(limit) => words::limit(*limit),
        Value::Count(count) => count.to_string(),
        Value::Nodes(nodes) => controller.config.hostlist(nodes),
    }
}
