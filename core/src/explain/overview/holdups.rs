//! The jobs, limits and nodes out of service that hold up the most.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::cause::{Lack, WaitCause};
use super::findings::Findings;
use super::trial::PartitionTrial;
use super::wording;
use crate::explain::sentences::Scene;
use crate::explain::words;
use crate::model::allocation::NodeShare;
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::config::Megabytes;
use crate::model::ids::JobId;
use crate::model::job::{Job, JobState};
use crate::model::node_state::Outage;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::limit::LimitObstacle;
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::model::time::Duration;
use crate::view::{CauseKind, Certainty, Holdup, HoldupKind};

/// Of each kind.
const MOST_NAMED: usize = 5;

/// How one job holds up another.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Hindrance {
    Ahead,
    Dependency,
    /// Of the running jobs, it holds the most of what the other lacks.
    Holds(Lack),
}

pub fn gather(findings: &Findings) -> Vec<Holdup> {
    let kinds = [jobs(findings), limits(findings), outages(findings)];
    let largest = |mut all: Vec<Holdup>| {
        all.arrange_by_key(|one| Reverse(one.jobs.len()));
        all
    };
    largest(
        kinds
            .into_iter()
            .flat_map(|all| largest(all).into_iter().take(MOST_NAMED))
            .collect(),
    )
}

fn jobs(findings: &Findings) -> Vec<Holdup> {
    let mut held = BTreeMap::<(JobId, Hindrance), Vec<usize>>::new();
    let mut holders = BTreeMap::new();
    let heads = reported_heads(findings);
    for (place, (job, verdict)) in findings.jobs.iter().enumerate() {
        let best = job.trials.first().copied();
        let hindrance = match (&verdict.cause, verdict.cause.kind()) {
            (WaitCause::Reported { .. }, CauseKind::Queue) => {
                let mut partitions = findings.asked.jobs[job.id].spec.partitions.iter();
                let head = partitions.find_map(|id| heads.get(&id.index()));
                head.map(|head| (*head, Hindrance::Ahead))
            }
            _ if !verdict.is_replayed => None,
            (WaitCause::Nodes(lack, _), _) if !job.is_closed => best.and_then(|best| {
                let largest = || largest_holder(findings, &findings.trials[best], lack);
                Some((
                    (*holders.entry(best).or_insert_with(largest))?,
                    Hindrance::Holds(lack.clone()),
                ))
            }),
            (_, CauseKind::Dependency) => job.waits_for.map(|root| (root, Hindrance::Dependency)),
            _ => job.waits_for.map(|ahead| (ahead, Hindrance::Ahead)),
        };
        if let Some(hindrance) = hindrance {
            held.entry(hindrance).or_default().push(place);
        }
    }
    let holdup = |((id, hindrance), places): ((JobId, Hindrance), Vec<usize>)| {
        let job = findings
            .asked
            .jobs
            .get(id)
            .filter(|job| !job.imported.stand_in)?;
        let nodes = job.allocation().map(|held| findings.hostlist(&held.nodes));
        Some(Holdup {
            kind: HoldupKind::Job,
            name: job.label().to_string(),
            sentence: of_job(findings, job, &hindrance, places.len()),
            certainty: findings.certainty(&places),
            jobs: findings.names(places),
            nodes: nodes.unwrap_or_default(),
        })
    };
    held.into_iter().filter_map(holdup).collect()
}

/// By partition, the job that Slurm says waits for resources there, if it says so of only one.
fn reported_heads(findings: &Findings) -> BTreeMap<usize, JobId> {
    let mut heads = BTreeMap::<usize, Vec<JobId>>::new();
    for job in findings
        .asked
        .jobs
        .pending()
        .filter(|job| job.reason == Reason::Resources)
    {
        for partition in &job.spec.partitions {
            heads.entry(partition.index()).or_default().push(job.id);
        }
    }
    let alone = heads.into_iter().filter(|(_, jobs)| jobs.len() == 1);
    alone
        .map(|(partition, jobs)| (partition, jobs[0]))
        .collect()
}

fn amount(share: &NodeShare, lack: &Lack) -> u64 {
    match lack {
        Lack::Memory => share.memory,
        Lack::Gres(name) => {
            let held = share.gres.iter().filter(|gres| *gres.kind.name == **name);
            held.map(|gres| gres.count).sum()
        }
        Lack::Cpus | Lack::WholeNodes => share.cpus.into(),
        _ => 0,
    }
}

fn largest_holder(findings: &Findings, trial: &PartitionTrial, lack: &Lack) -> Option<JobId> {
    // Such shares are made up.
    if findings.scenario.assumes(Fact::Holdings) {
        return None;
    }
    let mut held = BTreeMap::<JobId, u64>::new();
    for node in trial.lacking_nodes().iter() {
        for (running, share) in findings.asked.occupancy.running_jobs_on(node) {
            *held.entry(running.job).or_default() += amount(share, lack);
        }
    }
    let holders = held.into_iter().filter(|(_, amount)| *amount > 0);
    let largest = holders.min_by_key(|(_, amount)| Reverse(*amount));
    largest.map(|(job, _)| job)
}

fn of_job(findings: &Findings, job: &Job, hindrance: &Hindrance, count: usize) -> String {
    let scene = Scene::of(findings.asked, job);
    let (who, jobs) = (
        format!("Job {} of {}", job.label(), scene.user),
        words::count(count, "job"),
    );
    let wait = words::agree(count, "waits", "wait");
    match hindrance {
        Hindrance::Ahead => {
            let place = job.partition_names(scene.config);
            format!("{who} is first in {place}, and {jobs} {wait} behind it")
        }
        Hindrance::Dependency => {
            let state = match job.state() {
                JobState::Pending => "still waits",
                JobState::Suspended => "is suspended",
                _ => "still runs",
            };
            let depend = words::agree(count, "depends", "depend");
            format!("{who} {state}, and {jobs} {depend} on it")
        }
        Hindrance::Holds(lack) => {
            let shares = job
                .allocation()
                .into_iter()
                .flat_map(|held| held.shares.each());
            let total: u64 = shares.map(|share| amount(share, lack)).sum();
            let held = match lack {
                Lack::Memory => format!("{} of memory", rounded(total)),
                Lack::Gres(name) if name == crate::model::gres::GPU => words::count(total, "GPU"),
                Lack::Gres(name) => format!("{total} of GRES {name}"),
                _ => words::count(total, "CPU"),
            };
            let is_limited = job
                .spec
                .time_limit
                .is_some_and(|limit| limit.finite().is_some())
                && !findings.scenario.assumes_of_job(Fact::TimeLimit, job);
            let until = (job.times.end.filter(|_| is_limited)).map_or(String::new(), |end| {
                format!(" until {} at the latest", scene.clock(end))
            });
            format!("{who} holds {held}{until}, the largest share of what {jobs} {wait} for")
        }
    }
}

fn rounded(size: Megabytes) -> String {
    words::memory(if size < 10 * 1024 {
        size
    } else {
        size / 1024 * 1024
    })
}

fn limits(findings: &Findings) -> Vec<Holdup> {
    let mut held = BTreeMap::<&WaitCause, Vec<usize>>::new();
    for (place, (_, verdict)) in findings.jobs.iter().enumerate() {
        if verdict.is_replayed && matches!(verdict.cause, WaitCause::Limit(_)) {
            held.entry(&verdict.cause).or_default().push(place);
        }
    }
    let holdup = |(cause, places): (&WaitCause, Vec<usize>)| {
        let trial = &findings.trials[*findings.jobs[places[0]].0.trials.first()?];
        let (WaitCause::Limit(name), Some(Obstacle::Limit(LimitObstacle::Exceeded(usage)))) =
            (cause, &trial.obstacle)
        else {
            return None;
        };
        let amount = |count: u64| match name.unit.as_str() {
            "megabyte" => words::memory(count),
            "minute" => words::duration(Duration::minutes(count.min(u32::MAX.into()) as i64)),
            unit => words::count(count, unit),
        };
        let used = match usage.used {
            0 => String::new(),
            used => format!(", with {} in use,", amount(used)),
        };
        let sentence = format!(
            "{} is {}{used} and holds up {}",
            wording::limit(name),
            amount(usage.value),
            words::count(places.len(), "job")
        );
        let holders = usage
            .claims
            .iter()
            .filter_map(|claim| findings.then.jobs.get(claim.job)?.allocation());
        Some(Holdup {
            kind: HoldupKind::Limit,
            name: name.title.clone(),
            sentence: words::sentence(&sentence).trim_end_matches('.').into(),
            certainty: findings.certainty(&places),
            jobs: findings.names(places),
            nodes: findings
                .hostlist(&holders.fold(NodeSet::default(), |all, held| &all | &held.nodes)),
        })
    };
    held.into_iter().filter_map(holdup).collect()
}

/// Nodes that are out for the same reason are named together.
fn outages(findings: &Findings) -> Vec<Holdup> {
    let mut out = BTreeMap::<(Outage, Option<&str>), NodeSet>::new();
    for node in findings.asked.config.all_nodes().iter() {
        let state = &findings.asked.node_states[node.index()];
        if let Some(outage) = state.outage().filter(|outage| *outage != Outage::Future) {
            out.entry((outage, state.reason.as_deref()))
                .or_default()
                .insert(node);
        }
    }
    let mut wanted: Vec<(NodeSet, Vec<usize>)> = Vec::new();
    for (trial, places) in findings
        .by_trial()
        .filter(|(trial, _)| !trial.fits && !out.is_empty())
    {
        let suitable = trial
            .nodes
            .failing
            .iter()
            .filter(|some| some.only_need_service());
        wanted.push((
            suitable.fold(NodeSet::default(), |all, some| &all | &some.nodes),
            places,
        ));
    }
    for (place, (job, verdict)) in findings.jobs.iter().enumerate() {
        if !verdict.is_replayed
            && matches!(verdict.cause.kind(), CauseKind::Nodes | CauseKind::Queue)
        {
            wanted.push((findings.wanted_nodes(job), [place].into()));
        }
    }
    let holdup = |((outage, reason), mut nodes): ((Outage, Option<&str>), NodeSet)| {
        let overlapping = Vec::from_iter(wanted.iter().filter(|(own, _)| own.overlaps(&nodes)));
        nodes &= &overlapping
            .iter()
            .fold(NodeSet::default(), |all, (own, _)| &all | own);
        let places = Vec::from_iter(overlapping.iter().flat_map(|(_, places)| places).copied());
        let (certainty, jobs) = (findings.certainty(&places), findings.names(places));
        let (name, them) = (
            findings.hostlist(&nodes),
            words::agree(nodes.len(), "it", "them"),
        );
        let subject = match nodes.len() {
            1 => format!("Node {name} is"),
            count => format!("{count} nodes are"),
        };
        let state = match outage {
            Outage::Drain | Outage::Fail => "drained",
            Outage::Down => "down",
            Outage::NotResponding => "not responding",
            _ => "out of service",
        };
        let reason = reason.map_or(String::new(), |text| format!(" ({})", words::brief(text)));
        let count = words::count(jobs.len(), "waiting job");
        let could = if certainty == Certainty::Known {
            "could"
        } else {
            "might"
        };
        (!jobs.is_empty()).then(|| Holdup {
            kind: HoldupKind::Nodes,
            sentence: format!("{subject} {state}{reason}, and {count} {could} use {them}"),
            nodes: name.clone(),
            name,
            certainty,
            jobs,
        })
    };
    out.into_iter().filter_map(holdup).collect()
}
