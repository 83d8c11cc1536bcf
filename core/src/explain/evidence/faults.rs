//! Knows a release's faults, and rules that are taken for faults, by their signs in a paste.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::clue::{Case, Clue};
use super::cluster::gres;
use super::queue;
use crate::explain::glossary;
use crate::explain::releases::Quirk;
use crate::explain::words::{self, brief};
use crate::import::evidence::Record;
use crate::import::message::MessageKind;
use crate::model::option::JobOption;
use crate::model::release::{LimitStop, LlnMetric, Release};
use crate::syntax::values::is_any;
use crate::view::{Certainty, RemedyKind};

pub fn signs(case: &Case) -> Vec<Clue> {
    let signs = [
        no_consume,
        unshared_node,
        least_loaded,
        min_cpus,
        limit_stop,
    ];
    signs.iter().filter_map(|sign| sign(case)).collect()
}

fn release(case: &Case) -> Option<Release> {
    case.evidence.release.map(|(_, release)| release)
}

/// Every value of a field or setting, in a record or named in a sentence, with its line.
fn values<'a>(case: &'a Case, key: &'a str) -> impl Iterator<Item = (&'a str, u32)> {
    let cluster = case.cluster;
    let partitions: Vec<&Record> = match case.pool.partition {
        Some(own) => [own].into(),
        None => cluster.partitions.records().collect(),
    };
    let records = cluster
        .nodes
        .records()
        .chain(partitions)
        .chain([&cluster.settings]);
    let in_prose = case.evidence.messages.iter().flat_map(move |message| {
        let named = match &message.kind {
            MessageKind::Prose { named } => &named[..],
            _ => &[],
        };
        let pairs = named.iter().filter_map(|word| word.split_once('='));
        let own = pairs.filter(move |(name, _)| is_any(name, &[key]));
        own.map(|(_, value)| (value, message.line))
    });
    let in_records = records.filter_map(move |record| Some((record.get(key)?, record.line)));
    in_records.chain(in_prose)
}

/// Whether a word such as `CR_LLN` stands in a list of flags, or in a sentence.
fn flag(case: &Case, key: &str, word: &str) -> Option<u32> {
    let mut listed =
        values(case, key).filter(|(list, _)| list.split(',').any(|own| is_any(own, &[word])));
    listed.next().map(|(_, line)| line).or_else(|| {
        let mut messages = case.evidence.messages.iter();
        let names_it = |named: &[String]| named.iter().any(|own| is_any(own, &[word]));
        let message = messages.find(
            |message| matches!(&message.kind, MessageKind::Prose { named } if names_it(named)),
        )?;
        Some(message.line)
    })
}

fn waits_with(case: &Case, reason: &str) -> bool {
    case.entry.name == reason
}

/// The clue, with the rule behind it below.
fn fault(
    sentence: String,
    lines: &[u32],
    rule: &str,
    releases: &str,
    topics: &[&'static str],
) -> Clue {
    let mut clue = Clue::new(Certainty::Likely, sentence, lines).then(topics);
    let clause = Quirk::named(rule).map(|quirk| format!("In Slurm {releases}, {}.", quirk.clause));
    clue.details.extend(clause);
    clue
}

fn no_consume(case: &Case) -> Option<Clue> {
    let is_typed =
        |item: &str| item.contains("no_consume") && gres(item).any(|own| own.kind.is_some());
    let (_, line) = values(case, "Gres").find(|(list, _)| list.split(',').any(is_typed))?;
    let is_affected =
        release(case).is_none_or(|release| release.rules().rebuild_charges_no_consume);
    let opening = if release(case).is_some() {
        "This looks like"
    } else {
        "If the release is one of these, this is"
    };
    let sentence = format!(
        "{opening} a known fault of Slurm 21.08.3 to 21.08.5: after a restart or reconfigure, a typed no_consume GRES counts as used up for good. Slurm 21.08.6 fixed it."
    );
    let clue = fault(
        sentence,
        &[line],
        "rebuild_charges_no_consume",
        "21.08.3 to 21.08.5",
        &["version", "node"],
    );
    let summary = "Upgrade to 21.08.6 or later. Until then, use a node feature and --constraint in place of the GRES.";
    (is_affected && (waits_with(case, "Resources") || case.said.is_empty()))
        .then(|| clue.cured(RemedyKind::Configuration, summary.into(), Vec::new()))
}

/// Outside a partition that forces sharing, a job has `OverSubscribe=YES` only if it asked.
fn unshared_node(case: &Case) -> Option<Clue> {
    let of_partition = values(case, "OverSubscribe")
        .next()
        .map(|(value, _)| value.to_ascii_uppercase());
    let asked = case.request.get(JobOption::Oversubscribe).is_some();
    let shares = asked || case.field("OverSubscribe").or(case.field("Shared")) == Some("YES");
    let is_allowed = of_partition.is_none_or(|value| value.starts_with("YES"));
    let sentence = "The job asked for --oversubscribe, and such a job can't join a node that runs any job that didn't, whatever is free there. Every release does so.";
    let clue =
        Clue::new(Certainty::Likely, sentence.into(), &[case.line]).then(&["jobs", "partition"]);
    let line = case
        .names
        .fill("scontrol update JobId={job} OverSubscribe=NO");
    (shares && is_allowed && waits_with(case, "Resources")).then(|| {
        clue.cured(
            RemedyKind::User,
            "Drop --oversubscribe.".into(),
            [line].into(),
        )
    })
}

fn least_loaded(case: &Case) -> Option<Clue> {
    let of_partition = values(case, "LLN").find(|(value, _)| is_any(value, &["YES"]));
    let line =
        of_partition
            .map(|(_, line)| line)
            .or(flag(case, "SelectTypeParameters", "CR_LLN"))?;
    let has_started = case.field("NodeList").is_some() && case.entry.causes.is_empty();
    let rules = release(case).map(Release::rules);
    let is_capped = case.request.get(JobOption::NtasksPerNode).is_some() || case.request.is_empty();
    let ties = is_capped && rules.is_none_or(|rules| rules.lln_metric == LlnMetric::UsableCpus);
    let skips = rules.is_none_or(|rules| rules.one_node_path);
    let topics = ["version", "nodes", "partition"];
    let (sentence, rule, releases) = match (ties, skips) {
        (true, true) => (
            "LLN is on, and two known faults put jobs on the first node all the same. Up to Slurm 20.02, --ntasks-per-node makes all nodes tie; in 26.05, one-node jobs skip LLN.",
            "lln_metric",
            "up to 20.02",
        ),
        (true, false) => (
            "LLN is on, but up to Slurm 20.02 --ntasks-per-node makes all nodes tie, so the first takes every job until it is full. Slurm 20.11 fixed that.",
            "lln_metric",
            "up to 20.02",
        ),
        (false, true) => (
            "LLN is on, but in Slurm 26.05 a one-node job skips it, and takes the first node that fits. Slurm 25.11 did not do that.",
            "one_node_path",
            "26.05",
        ),
        (false, false) => return None,
    };
    (case.said.is_empty() || has_started)
        .then(|| fault(sentence.into(), &[line], rule, releases, &topics))
}

fn min_cpus(case: &Case) -> Option<Clue> {
    let (each, given) = case.request.count(JobOption::Mincpus)?;
    let is_whole_job = case
        .request
        .shown_cpus()
        .is_some_and(|(all, _)| all == each);
    let is_one_task = case
        .request
        .count(JobOption::CpusPerTask)
        .is_some_and(|(cpus, _)| cpus == each);
    if !waits_with(case, "BadConstraints") || !is_whole_job || is_one_task || each < 2 {
        return None;
    }
    let is_affected =
        release(case).is_none_or(|release| release.rules().update_recomputes_min_cpus);
    let mut sentence = format!(
        "{} is the whole job's size, so each node must have {}.",
        given.written,
        words::count(each, "CPU")
    );
    if !is_affected {
        return Some(Clue::new(Certainty::Likely, sentence, &[given.line]));
    }
    sentence += " Slurm 15.08.7 and 15.08.8 set it so at any update of a job that gave only -n; 15.08.9 fixed that.";
    let clue = fault(
        sentence,
        &[given.line],
        "update_recomputes_min_cpus",
        "15.08.7 and 15.08.8",
        &["version", "nodes"],
    );
    let summary = "Submit it again with -N beside -n, which keeps MinCPUsNode to one node's share.";
    Some(clue.cured(RemedyKind::User, summary.into(), Vec::new()))
}

fn limit_stop(case: &Case) -> Option<Clue> {
    let is_over = |(_, job): &(&str, &Record)| {
        glossary::reason(job.text("Reason"))
            .is_some_and(|entry| entry.limit.is_some_and(|limit| !limit.of_qos))
    };
    let is_shown_behind =
        |job: &Record| job.get("Priority").is_some() && case.field("Priority").is_some();
    let unranked = case.others("PENDING").filter(|(_, job)| {
        !is_shown_behind(job) && job.get("Partition") == case.field("Partition")
    });
    let ahead = queue::jobs_ahead(case);
    // A job that waits for resources explains `Priority` in every release.
    if !waits_with(case, "Priority")
        || ahead
            .iter()
            .any(|(_, job)| job.text("Reason") == "Resources")
    {
        return None;
    }
    let (label, job) = ahead.into_iter().chain(unranked).take(50).find(is_over)?;
    let stops = flag(case, "SchedulerParameters", "assoc_limit_stop").is_some();
    let continues = flag(case, "SchedulerParameters", "assoc_limit_continue").is_some();
    let consequence = match release(case).map(|release| release.rules().limit_closes_partition) {
        _ if stops => "With assoc_limit_stop, such a job holds up its partition.",
        Some(LimitStop::Never | LimitStop::WithStop) => return None,
        _ if continues => return None,
        Some(_) => {
            "In Slurm 15.08.5 to 15.08.13 such a job holds up its partition; 16.05 ended that."
        }
        None => {
            "Such a job holds up its partition in Slurm 15.08.5 to 15.08.13, or with assoc_limit_stop."
        }
    };
    let sentence = format!(
        "Job {} is ahead of it, and over an association's limit ({}). {consequence}",
        brief(label),
        brief(job.text("Reason"))
    );
    let mut clue = fault(
        sentence,
        &[job.line],
        "limit_closes_partition",
        "15.08.5 to 15.08.13",
        &["nodes", "version", "config"],
    );
    clue.finding.jobs.push(label.into());
    let hold = glossary::Names {
        job: label.into(),
        ..Default::default()
    };
    let summary = format!(
        "Hold job {}, which lets the jobs behind it through.",
        brief(label)
    );
    Some(clue.cured(
        RemedyKind::Administrator,
        summary,
        [hold.fill("scontrol hold {job}")].into(),
    ))
}
