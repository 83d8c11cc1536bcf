//! What the other jobs, the reservations and the clock in a paste show of a wait.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::clue::{Case, Clue, hostlist, known_if};
use super::cluster::{self, hosts};
use super::nodes;
use crate::explain::words::{self, agree, brief};
use crate::import::evidence::Record;
use crate::model::option::JobOption;
use crate::model::time::Duration;
use crate::syntax::values::{duration, items, split_digits, time_limit};
use crate::view::{Certainty, RemedyKind};

/// A hostlist is expanded for each, so a long queue is not read to its end.
const MOST_HOLDERS: usize = 2000;

fn time_left(job: &Record) -> Option<Duration> {
    let limit = time_limit(job.whole("TimeLimit")?).ok()?.finite()?;
    let run = duration(job.whole("RunTime")?).ok()?;
    Some(Duration((limit.0 - run.0).max(0)))
}

/// "jobs 1, 2 and 7 more", as a summary has room for few.
fn some_jobs(jobs: &[(&str, &Record)]) -> String {
    let mut labels: Vec<String> = jobs.iter().take(2).map(|(label, _)| brief(label)).collect();
    labels.extend((jobs.len() > 2).then(|| format!("{} more", jobs.len() - 2)));
    words::jobs(&labels)
}

fn about(mut clue: Clue, jobs: &[(&str, &Record)]) -> Clue {
    clue.finding.jobs = jobs
        .iter()
        .take(6)
        .map(|(label, _)| String::from(*label))
        .collect();
    clue
}

pub fn holder(case: &Case) -> Option<Clue> {
    let mut wanted = nodes::named(case);
    wanted.sort_unstable();
    let held = |job: &Record| {
        let mut nodes = hosts(job.whole("NodeList")?).into_iter();
        nodes.find(|node| wanted.binary_search(node).is_ok())
    };
    let running = case
        .others("RUNNING")
        .take(if wanted.is_empty() { 0 } else { MOST_HOLDERS });
    let holders: Vec<_> = running.filter(|(_, job)| held(job).is_some()).collect();
    let first = holders.first()?.1;
    let left: Option<Vec<Duration>> = holders.iter().map(|(_, job)| time_left(job)).collect();
    let longest = left.and_then(|left| left.into_iter().max());
    let until = longest.map(|left| format!(" for up to {} more", words::duration(left)));
    let nodes = crate::model::hostlist::compress(wanted.iter().map(String::as_str));
    let sentence = format!(
        "It wants {}, {} {} {}{}.",
        brief(&nodes),
        agree(wanted.len(), "which", "part of which"),
        some_jobs(&holders),
        agree(holders.len(), "holds", "hold"),
        until.unwrap_or_default()
    );
    let clue = Clue::new(Certainty::Likely, sentence, &[case.line, first.line]);
    Some(Clue {
        nodes,
        ..about(clue, &holders).then(&["job", "node"])
    })
}

pub fn busy(case: &Case) -> Option<Clue> {
    let (nodes, place) = (&case.pool.nodes, &case.pool.place);
    let free =
        |node: &Record, all, used| Some(node.number(all)?.saturating_sub(node.number(used)?));
    let lacks_memory = |(_, node): &(_, &Record)| {
        let asked = case
            .request
            .memory_per_node()
            .map_or(1, |asked| asked.0.max(1));
        free(node, "CPUTot", "CPUAlloc") > Some(0)
            && node.number("AllocMem") > Some(0)
            && free(node, "RealMemory", "AllocMem").is_some_and(|free| free < asked)
    };
    let is_full = |(_, node): &(_, &Record)| {
        let asked = case.request.cpus_per_node().map_or(1, |asked| asked.0);
        let is_allocated = node.text("State").to_ascii_lowercase().starts_with("alloc");
        is_allocated
            || cluster::cpus(node)
                .zip(node.number("CPUAlloc"))
                .is_some_and(|(all, used)| used > 0 && used + asked > all)
    };
    let short: Vec<_> = nodes.iter().copied().filter(lacks_memory).collect();
    if !nodes.is_empty() && nodes.iter().all(|node| is_full(node) || lacks_memory(node)) {
        let sentence = match short.first() {
            Some((name, node)) => format!(
                "On {}, CPUs are free but too little memory is. Jobs hold {} of the {} MB of {name}.",
                brief(&hostlist(&short)),
                node.text("AllocMem"),
                node.text("RealMemory")
            ),
            None => format!("Every node in {place} is in use, so the job waits for others to end."),
        };
        return Some(Clue::new(Certainty::Likely, sentence, &[nodes[0].1.line]));
    }
    let running: Vec<_> = case
        .others("RUNNING")
        .filter(|(_, job)| shares_partition(case, job))
        .collect();
    let line = running.first()?.1.line;
    let soonest = running.iter().filter_map(|(_, job)| time_left(job)).min();
    let until = soonest.map(|left| {
        format!(
            ", and the first time limit is {} away",
            words::duration(left)
        )
    });
    let sentence = words::sentence(&format!(
        "{} {} in its partition{}",
        some_jobs(&running),
        agree(running.len(), "runs", "run"),
        until.unwrap_or_default()
    ));
    Some(about(Clue::observed(sentence, &[line]), &running))
}

fn shares_partition(case: &Case, job: &Record) -> bool {
    let own = case.field("Partition").unwrap_or_default();
    items(job.text("Partition")).any(|name| items(own).any(|own| own == name))
}

/// The waiting jobs that go first: by priority and then by id, or else those that Slurm puts at the head.
pub fn jobs_ahead<'a>(case: &Case<'a>) -> Vec<(&'a str, &'a Record)> {
    let rank = |label: &str, job: &Record| {
        let id: u64 = split_digits(label).0.parse().ok()?;
        Some((job.number("Priority")?, core::cmp::Reverse(id)))
    };
    let own = case.job.and_then(|job| rank(&case.names.job, job));
    let is_ahead = |(label, job): &(&str, &Record)| match own.zip(rank(label, job)) {
        Some((own, other)) => other > own,
        None => job.text("Reason") == "Resources",
    };
    let waiting = case
        .others("PENDING")
        .filter(|(_, job)| shares_partition(case, job));
    waiting.filter(is_ahead).collect()
}

pub fn ahead(case: &Case) -> Option<Clue> {
    let ahead = jobs_ahead(case);
    let head: Vec<_> = ahead
        .iter()
        .copied()
        .filter(|(_, job)| job.text("Reason") == "Resources")
        .collect();
    if let Some((_, first)) = head.first() {
        let sentence = words::sentence(&format!(
            "{} {} ahead of it in the partition, and {} for resources",
            some_jobs(&head),
            agree(head.len(), "is", "are"),
            agree(head.len(), "waits", "wait")
        ));
        return Some(about(
            Clue::new(Certainty::Likely, sentence, &[first.line]),
            &head,
        ));
    }
    let line = ahead.first()?.1.line;
    let sentence = format!(
        "{} {} ahead of it",
        some_jobs(&ahead),
        agree(ahead.len(), "waits", "wait")
    );
    Some(about(
        Clue::observed(words::sentence(&sentence), &[line]),
        &ahead,
    ))
}

pub fn dependency(case: &Case) -> Option<Clue> {
    let given = case.request.get(JobOption::Dependency)?;
    let terms = || given.value.split([',', '?']);
    let term = terms()
        .find(|term| term.contains("(failed)"))
        .or(terms().next())?;
    let mut parts = term.split('(').next()?.split(':');
    let (kind, parent) = (parts.next()?, parts.next().unwrap_or_default());
    let parent = parent.split('+').next()?.trim_end_matches("_*");
    let is_one = parts.next().is_none() && terms().count() == 1;
    if case.entry.never && !is_one && !term.contains("(failed)") {
        return None;
    }
    let event = match kind {
        "singleton" => {
            let sentence =
                "With singleton, it waits until your earlier jobs of the same name have ended.";
            return Some(Clue::new(Certainty::Known, sentence.into(), &[given.line]));
        }
        _ if !parent.starts_with(|c: char| c.is_ascii_digit()) => return None,
        "after" => "start",
        "afterok" | "aftercorr" => "succeed",
        "afternotok" => "fail",
        _ => "end",
    };
    let shown = case
        .evidence
        .jobs
        .get(parent)
        .or(case.evidence.history.get(parent));
    let state = shown.and_then(|job| job.get("JobState"));
    let state = state.map(|state| format!(" That job's state is {}.", brief(state)));
    let (written, state) = (&given.written, state.unwrap_or_default());
    let sentence = if case.entry.never {
        format!("It needs job {parent} to {event} ({written}), which can no longer happen.{state}")
    } else {
        format!("It waits for job {parent} to {event} ({written}).{state}")
    };
    // Without a reason, the dependency may long have been met.
    let is_known = case.field("Reason").is_some() && !case.request.is_hearsay;
    let mut clue = Clue::new(known_if(is_known), sentence, &[given.line]);
    clue.finding.jobs.push(parent.into());
    Some(clue)
}

/// Without its date on the day of the job's submission.
fn clock<'a>(case: &Case, moment: &'a str) -> &'a str {
    let submitted = case.field("SubmitTime").unwrap_or_default();
    let same_day = (moment.split_once('T')).filter(|(day, _)| submitted.starts_with(day));
    same_day.map_or(moment, |(_, time)| time.strip_suffix(":00").unwrap_or(time))
}

pub fn begin(case: &Case) -> Option<Clue> {
    let given = case
        .request
        .get(JobOption::Begin)
        .map(|given| given.value.as_str());
    let time = case
        .field("EligibleTime")
        .or(case.field("StartTime"))
        .or(given)?;
    let sentence = format!("It may not start before {}", brief(clock(case, time)));
    let cause = match case.job.and_then(|job| job.number("Restarts")) > Some(0) {
        true => {
            ". It was requeued, so that is the delay after a requeue, or a begin time set since"
        }
        false => ", its begin time",
    };
    let clue = Clue::new(
        Certainty::Known,
        format!("{sentence}{cause}."),
        &[case.line],
    );
    let line = case.names.fill("scontrol update JobId={job} StartTime=now");
    Some(clue.cured(
        RemedyKind::User,
        "Let it start from now on.".into(),
        [line].into(),
    ))
}

pub fn reservation(case: &Case) -> Option<Clue> {
    let (given, shown) = (
        case.request.get(JobOption::Reservation)?,
        &case.evidence.reservations,
    );
    let name = brief(&given.value);
    let Some(own) = shown.get(&given.value) else {
        let sentence = match shown.len() {
            0 if case.evidence.none_reserved => {
                format!("There is no reservation {name}, nor any other.")
            }
            0 => return None,
            _ => format!(
                "There is no reservation {name}. The paste shows {}.",
                words::list(shown.iter().map(|(name, _)| brief(name)))
            ),
        };
        return Some(case.mismatch(true, sentence, &[given.line]));
    };
    let (start, is_ahead) = (own.get("StartTime")?, own.text("State") == "INACTIVE");
    let sentence = if is_ahead {
        let start = clock(case, start);
        format!("Its reservation, {name}, does not begin until {start}.")
    } else {
        let end = own.get("EndTime")?;
        format!("Its reservation, {name}, lasts from {start} to {end}.")
    };
    Some(Clue::new(known_if(is_ahead), sentence, &[own.line]).then(&["job"]))
}

pub fn maintenance(case: &Case) -> Option<Clue> {
    let is_maintenance =
        |(_, own): &(_, &Record)| items(own.text("Flags")).any(|flag| flag == "MAINT");
    let windows = case.evidence.reservations.iter().filter(is_maintenance);
    let (name, window) = windows.min_by_key(|(_, window)| window.time("StartTime"))?;
    let limit = case
        .request
        .time()
        .filter(|_| window.text("State") != "ACTIVE");
    let limit = limit.map(|(time, _)| {
        format!(
            " With its time limit of {}, the job may not end before that.",
            words::duration(time)
        )
    });
    let sentence = format!(
        "The maintenance reservation {} lasts from {} to {}.{}",
        brief(name),
        window.get("StartTime")?,
        window.get("EndTime")?,
        limit.unwrap_or_default()
    );
    Some(Clue::new(Certainty::Likely, sentence, &[window.line]).then(&["job", "nodes"]))
}
