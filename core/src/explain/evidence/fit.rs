//! Holds a request against the nodes and the partition that the paste shows.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::clue::{Case, Clue};
use super::cluster::{self, LACKS_MEMORY, gres, is_whole};
use super::request::Given;
use crate::explain::words::{self, brief, count};
use crate::import::evidence::Record;
use crate::model::option::JobOption;
use crate::model::time::TimeLimit;
use crate::syntax::values::{is_any, items, time_limit};
use crate::view::{Certainty, RemedyKind};

/// The most that any node has, with its line, if every node that is shown says.
fn most(case: &Case, amount: impl Fn(&Record) -> Option<u64>) -> Option<(u64, u32)> {
    let nodes = case.pool.nodes.iter();
    let amounts: Option<Vec<_>> = nodes
        .map(|(_, node)| Some((amount(node)?, node.line)))
        .collect();
    amounts?.into_iter().max()
}

fn limit(case: &Case, key: &str) -> Option<(u64, u32)> {
    let partition = case.pool.partition?;
    Some((partition.number(key)?, partition.line))
}

fn asks(case: &Case, is_sure: bool, given: &Given, clause: String, line: u32) -> Clue {
    let sentence = format!("{} {clause}.", given.written);
    case.mismatch(is_sure, sentence, &[given.line, line])
}

/// The cure that gives an option another value.
fn lowered(case: &Case, clue: Clue, option: JobOption, value: &str) -> Clue {
    let is_queued = case.job.is_some() && !case.names.job.is_empty();
    let line = match option.row().update.filter(|_| is_queued) {
        Some(field) => format!(
            "{} {field}={value}",
            case.names.fill("scontrol update JobId={job}")
        ),
        None => format!("#SBATCH {option}={value}"),
    };
    let summary = format!("Ask for {option}={value} or less, if the job can do with that.");
    clue.cured(RemedyKind::User, summary, [line].into())
}

pub fn size(case: &Case) -> Option<Clue> {
    let (asked, given) = case.request.count(JobOption::Nodes)?;
    let (place, nodes) = (&case.pool.place, count(asked, "node"));
    let partition = case.pool.partition?;
    let over = |bound: &(u64, u32)| asked > bound.0;
    let (is_sure, clause) = if let Some((allowed, _)) = limit(case, "MaxNodes").filter(over) {
        (true, format!("{place} allows a job {allowed} (MaxNodes)"))
    } else if let Some(size) = case.pool.size.filter(|size| asked > *size) {
        (is_whole(partition), format!("{place} has {size}"))
    } else {
        let (least, _) = limit(case, "MinNodes").filter(|least| asked < least.0)?;
        (true, format!("{place} demands {least} (MinNodes)"))
    };
    let clause = format!("asks for {nodes}, and {clause}");
    Some(asks(case, is_sure, given, clause, partition.line).then(&["partition"]))
}

pub fn cpus(case: &Case) -> Option<Clue> {
    let place = &case.pool.place;
    let usable = |node: &Record| {
        node.number("CPUEfctv")
            .or(cluster::cpus(node))
            .filter(|_| !node.is_cut("CPUTot"))
    };
    let on_a_node = case.request.cpus_per_node().and_then(|(asked, given)| {
        let need = format!("needs {} on one node", count(asked, "CPU"));
        if let Some((allowed, line)) = limit(case, "MaxCPUsPerNode").filter(|most| asked > most.0) {
            let clause = format!("{need}, and {place} allows {allowed} (MaxCPUsPerNode)");
            return Some(asks(case, true, given, clause, line));
        }
        let (has, line) = most(case, usable).filter(|most| asked > most.0)?;
        let clause = format!("{need}, and no node in {place} has more than {has}");
        Some(asks(case, case.pool.is_whole, given, clause, line))
    });
    on_a_node.or_else(|| {
        let (asked, given) = case.request.cpus()?;
        let nodes = case.pool.nodes.iter().map(|(_, node)| usable(node));
        let summed = nodes.reduce(|sum, cpus| Some(sum?.saturating_add(cpus?)));
        let summed = summed.flatten().filter(|_| case.pool.is_whole);
        let total = limit(case, "TotalCPUs").map(|total| total.0).or(summed);
        let total = total.filter(|total| asked > *total)?;
        let clause = format!(
            "needs {}, and {place} has {total} in all",
            count(asked, "CPU")
        );
        Some(asks(case, true, given, clause, case.pool.partition?.line))
    })
}

pub fn memory(case: &Case) -> Option<Clue> {
    let (place, request) = (&case.pool.place, &case.request.memory_per_node());
    let usable = |node: &Record| {
        let kept = node.number("MemSpecLimit").unwrap_or(0);
        Some(
            node.number("RealMemory")
                .filter(|_| !node.is_cut("RealMemory"))?
                .saturating_sub(kept),
        )
    };
    let has = most(case, usable);
    if let Some((1, line)) = has {
        let is_unset = (case.pool.nodes.iter()).any(|(_, node)| node.get(LACKS_MEMORY).is_some());
        let why = if is_unset {
            "has no RealMemory"
        } else {
            "leaves RealMemory at its default"
        };
        let sentence = format!(
            "Slurm counts 1 MB on each node in {place}, as slurm.conf {why}, so no request for memory fits."
        );
        let is_asked = request.is_some_and(|(asked, _)| asked > 1);
        let clue = case.mismatch(is_asked && case.pool.is_whole, sentence, &[line]);
        let summary =
            "Give each node's line the RealMemory that this prints there, or a little less.";
        let clue = clue.cured(
            RemedyKind::Configuration,
            summary.into(),
            ["slurmd -C".into()].into(),
        );
        return (is_asked || case.request.is_empty()).then(|| clue.then(&["nodes"]));
    }
    let (asked, given) = (*request)?;
    let need = format!("needs {asked} MB on one node");
    let allowed = limit(case, "MaxMemPerNode").filter(|most| most.0 > 0 && asked > most.0);
    let (is_sure, (bound, line), clause) = match (has.filter(|has| asked > has.0), allowed) {
        (Some(has), _) => (
            case.pool.is_whole,
            has,
            format!("no node in {place} has more than {} MB", has.0),
        ),
        (_, Some(most)) => (
            true,
            most,
            format!("{place} allows {} MB (MaxMemPerNode)", most.0),
        ),
        _ => return None,
    };
    let clue = asks(case, is_sure, given, format!("{need}, and {clause}"), line);
    Some(match case.request.get(JobOption::Mem) {
        Some(_) => lowered(case, clue, JobOption::Mem, &format!("{bound}")),
        None => clue,
    })
}

pub fn generic_resources(case: &Case) -> Option<Clue> {
    let (list, given) = case.request.gres_per_node()?;
    let place = &case.pool.place;
    gres(&list).find_map(|wanted| {
        let has = |node: &Record| {
            let own = node
                .whole("Gres")
                .or((is_whole(node) && !node.is_cut("Gres")).then_some(""))?;
            let fitting = gres(own).filter(|own| {
                own.name == wanted.name && wanted.kind.is_none_or(|kind| own.kind == Some(kind))
            });
            Some(fitting.map(|own| own.count).fold(0, u64::saturating_add))
        };
        let (has, line) = most(case, has).filter(|most| wanted.count > most.0)?;
        let name = brief(
            &[Some(wanted.name), wanted.kind]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(":"),
        );
        let clause = match has {
            0 => format!("asks for {name}, which no node in {place} has in its Gres"),
            _ => format!(
                "asks for {} of {name} on one node, and no node in {place} has more than {has}",
                wanted.count
            ),
        };
        Some(asks(case, case.pool.is_whole, given, clause, line))
    })
}

/// Only a list of features that must all be there.
pub fn features(case: &Case) -> Option<Clue> {
    let given = case.request.get(JobOption::Constraint);
    let given = given.filter(|given| !given.value.contains(['|', '[', '(', '*']))?;
    let has_all = |node: &Record| {
        let own = node.whole("AvailableFeatures");
        let own = own.or((is_whole(node) && !node.is_cut("AvailableFeatures")).then_some(""))?;
        let mut wanted = given.value.split(['&', ',']);
        Some(
            wanted
                .all(|feature| items(own).any(|own| own == feature))
                .into(),
        )
    };
    let (_, line) = most(case, has_all).filter(|most| most.0 == 0)?;
    let clause = format!("fits the features of no node in {}", case.pool.place);
    Some(asks(case, case.pool.is_whole, given, clause, line))
}

pub fn time(case: &Case) -> Option<Clue> {
    let ((asked, given), partition) = (case.request.time()?, case.pool.partition?);
    let allowed = time_limit(partition.whole("MaxTime")?).ok()?.finite();
    let allowed = allowed.filter(|allowed| asked > *allowed)?;
    let clause = format!(
        "asks for {}, and {} allows {} (MaxTime)",
        words::duration(asked),
        case.pool.place,
        words::duration(allowed)
    );
    let clue = asks(case, true, given, clause, partition.line);
    Some(lowered(
        case,
        clue,
        JobOption::Time,
        &words::limit(TimeLimit::Of(allowed)),
    ))
}

pub fn partition(case: &Case) -> Option<Clue> {
    let (given, shown) = (
        case.request.get(JobOption::Partition)?,
        &case.cluster.partitions,
    );
    let missing = items(&given.value).find(|name| shown.get(name).is_none())?;
    let mut sentence = format!("There is no partition {}.", brief(missing));
    if !shown.is_empty() {
        let names = words::list(shown.iter().map(|(name, _)| brief(name)));
        sentence += &format!(" The paste shows {names}.");
    }
    let is_sure = !shown.is_empty();
    Some(
        case.mismatch(is_sure, sentence, &[given.line])
            .then(&["sinfo"]),
    )
}

pub fn closed(case: &Case) -> Option<Clue> {
    let partition = case.pool.partition?;
    let state = partition
        .get("State")
        .filter(|state| !is_any(state, &["UP"]))?;
    let effect = match is_any(state, &["DRAIN"]) {
        true => "it takes no new jobs",
        false => "no job starts there",
    };
    let sentence = format!(
        "The state of {} is {}, so {effect} until an administrator sets it up.",
        case.pool.place,
        brief(state)
    );
    Some(Clue::new(Certainty::Known, sentence, &[partition.line]))
}

pub fn array(case: &Case) -> Option<Clue> {
    let given = case.request.get(JobOption::Array)?;
    let ranges = items(given.value.split('%').next()?).filter_map(|range| range.split(':').next());
    let highest: u64 = ranges
        .filter_map(|range| range.rsplit('-').next()?.parse().ok())
        .max()?;
    let shown = case.cluster.settings.number("MaxArraySize");
    let size = Some(shown.unwrap_or(1001)).filter(|size| highest >= *size)?;
    let source = if shown.is_some() {
        ""
    } else {
        " unless the site has changed it"
    };
    let clause = format!(
        "has the index {highest}, and each must be below MaxArraySize, which is {size}{source}"
    );
    Some(asks(case, shown.is_some(), given, clause, 0).then(&["config"]))
}

pub fn licences(case: &Case) -> Option<Clue> {
    let given = case
        .request
        .get(JobOption::Licenses)
        .filter(|given| !given.value.contains('|'))?;
    items(&given.value).find_map(|item| {
        let (name, asked) = item.split_once([':', '*']).unwrap_or((item, "1"));
        let (licence, asked) = (
            case.evidence.licences.get(name)?,
            asked.parse::<u64>().ok()?,
        );
        let (free, total) = (licence.number("Free")?, licence.number("Total")?);
        let clause = format!("asks for {asked}, and {free} of the {total} are free");
        let mut clue = asks(case, true, given, clause, licence.line);
        clue.never &= asked > total;
        (asked > free).then_some(clue)
    })
}
