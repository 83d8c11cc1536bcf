//! Holds a request against the accounts, QOS and limits that the paste shows.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::clue::{Case, Clue};
use super::cluster::gres;
use crate::explain::glossary::{self, GlossaryEntry, LimitColumns};
use crate::explain::words::{self, brief};
use crate::import::evidence::Record;
use crate::model::option::JobOption;
use crate::syntax::values::{is_any, items, time_limit};
use crate::view::Certainty;

/// The reasons of the limits that a request can pass by itself, for an error that names none.
const ON_ONE_JOB: [&str; 10] = [
    "QOSMaxWallDurationPerJobLimit",
    "QOSMaxCpuPerJobLimit",
    "QOSMaxNodePerJobLimit",
    "QOSMaxMemoryPerJob",
    "QOSMaxGRESPerJob",
    "AssocMaxWallDurationPerJobLimit",
    "AssocMaxCpuPerJobLimit",
    "AssocMaxNodePerJobLimit",
    "AssocMaxMemPerJob",
    "AssocMaxGRESPerJob",
];

pub fn access(case: &Case) -> Option<Clue> {
    let lists = [
        (JobOption::Account, "AllowAccounts", "DenyAccounts"),
        (JobOption::Qos, "AllowQos", "DenyQos"),
    ];
    let of_partition = lists.into_iter().find_map(|(option, allow, deny)| {
        let (given, partition) = (case.request.get(option)?, case.pool.partition?);
        let has = |list: &&str| items(list).any(|item| is_any(item, &[&given.value, "ALL"]));
        let allowed = partition.whole(allow).filter(|list| !has(list));
        let denied = partition.whole(deny).filter(has);
        let (key, list) = allowed
            .map(|list| (allow, list))
            .or(denied.map(|list| (deny, list)))?;
        let (written, place) = (&given.written, &case.pool.place);
        let sentence = format!(
            "{written} is not admitted by {place}, which has {key}={}.",
            brief(list)
        );
        // An account is also admitted by its parent's name.
        Some(case.mismatch(
            option == JobOption::Qos,
            sentence,
            &[given.line, partition.line],
        ))
    });
    of_partition.or_else(|| {
        let own: Vec<&Record> = associations(case)
            .filter(|own| own.get("User").is_some())
            .collect();
        [(JobOption::Account, "Account"), (JobOption::Qos, "QOS")]
            .into_iter()
            .find_map(|(option, key)| {
                let given = case.request.get(option)?;
                let lists: Option<Vec<&str>> = own.iter().map(|own| own.whole(key)).collect();
                let mut names: Vec<&str> = lists?.into_iter().flat_map(items).collect();
                names.sort_unstable();
                names.dedup();
                let line = own.first()?.line;
                let sentence = format!(
                    "{} is in none of the associations in the paste, which have {}.",
                    given.written,
                    words::list(&names)
                );
                (!is_any(&given.value, &names))
                    .then(|| case.mismatch(false, sentence, &[given.line, line]))
            })
    })
}

/// Those that are not plainly another user's.
fn associations<'a>(case: &'a Case) -> impl Iterator<Item = &'a Record> {
    let user = &case.names.user;
    let records = case.evidence.associations.records();
    records.filter(move |own| user.is_empty() || own.get("User").is_none_or(|name| name == user))
}

pub fn limits(case: &Case) -> Option<Clue> {
    match case.entry.limit {
        Some(limit) => compared(case, case.entry, limit).or_else(|| asked_for(case, limit)),
        None => ON_ONE_JOB.into_iter().find_map(|reason| {
            let entry = glossary::reason(reason)?;
            let clue = compared(case, &entry, entry.limit?)?;
            (clue.certainty != Certainty::Unknown).then_some(clue)
        }),
    }
}

/// What the job asks for, in the limit's unit and in words.
fn asked(case: &Case, limit: LimitColumns) -> Option<(u64, String, u32)> {
    let request = &case.request;
    let nodes = request.count(JobOption::Nodes).map_or(1, |nodes| nodes.0);
    let nodes = if limit.columns == "MaxTRESPerNode" {
        1
    } else {
        nodes
    };
    let (amount, unit, given) = match limit.resource {
        "" if limit.columns.starts_with("MaxWall") => {
            let (time, given) = request.time()?;
            return Some((
                time.whole_minutes() as u64,
                words::duration(time),
                given.line,
            ));
        }
        _ if limit.columns.contains("Mins") => return None,
        "cpu" if limit.columns == "MaxTRESPerNode" => request
            .cpus_per_node()
            .map(|(cpus, given)| (cpus, "CPU", given))?,
        "cpu" => request.cpus().map(|(cpus, given)| (cpus, "CPU", given))?,
        "node" => request
            .count(JobOption::Nodes)
            .map(|(nodes, given)| (nodes, "node", given))?,
        "mem" => {
            let (size, given) = request.memory_per_node()?;
            let size = size.saturating_mul(nodes);
            return Some((size, words::memory(size), given.line));
        }
        "gres" => {
            let (list, given) = request.gres_per_node()?;
            let each = gres(&list).find(|wanted| wanted.name == "gpu")?.count;
            let whole = request.count(JobOption::Gpus).map(|gpus| gpus.0);
            (whole.unwrap_or(each.saturating_mul(nodes)), "GPU", given)
        }
        _ => return None,
    };
    Some((amount, words::count(amount, unit), given.line))
}

fn asked_for(case: &Case, limit: LimitColumns) -> Option<Clue> {
    let (_, amount, line) = asked(case, limit)?;
    let sentence = format!("The job asks for {amount}, and the paste doesn't show the limit.");
    Some(Clue::observed(sentence, &[line]))
}

/// The limit as the paste shows it, beside the request.
fn compared(case: &Case, entry: &GlossaryEntry, limit: LimitColumns) -> Option<Clue> {
    let names = &case.names;
    let of_partition = case
        .pool
        .partition
        .map_or("", |partition| partition.text("QoS"));
    let owners: Vec<(String, &Record, bool)> = if limit.of_qos {
        let shown = case.evidence.qos.iter();
        let own = shown.map(|(name, qos)| {
            (
                format!("QOS {name}"),
                qos,
                is_any(name, &[&names.qos, of_partition]),
            )
        });
        own.filter(|(_, _, is_own)| *is_own || names.qos.is_empty())
            .collect()
    } else {
        let own = associations(case).map(|own| {
            let account = own.text("Account");
            (
                format!("account {account}"),
                own,
                is_any(account, &[&names.account]),
            )
        });
        own.filter(|(_, _, is_own)| *is_own || names.account.is_empty())
            .collect()
    };
    let resource = if limit.resource == "gres" {
        "gres/gpu"
    } else {
        limit.resource
    };
    let mut bounds = owners.iter().filter_map(|(owner, record, is_own)| {
        let column = limit
            .columns
            .split(' ')
            .find(|column| record.whole(column).is_some())?;
        let bound = match resource {
            "" if column.contains("Wall") => time_limit(record.text(column))
                .ok()?
                .finite()?
                .whole_minutes() as u64,
            "" => record.number(column)?,
            _ => record.resource(column, resource)?,
        };
        let written = format!(
            "{} has {column}={}",
            brief(owner),
            brief(record.text(column))
        );
        Some((bound, written, record.line, *is_own))
    });
    let (bound, written, line, is_own) = bounds.next()?;
    // Of several, nothing says which one binds.
    let is_sure = is_own && bounds.all(|other| other.0 == bound) && case.entry.limit.is_some();
    let is_floor = limit.columns.starts_with("Min");
    Some(match asked(case, limit) {
        Some((amount, words, own)) if amount != bound && (amount > bound) != is_floor => {
            let sentence = format!("The job alone asks for {words}, and {written}.");
            case.mismatch(is_sure, sentence, &[own, line])
        }
        _ if case.entry.limit.is_some() => {
            let sentence = format!("{} In the paste, {written}.", entry.meaning);
            Clue::new(Certainty::Likely, sentence, &[line]).explaining(entry)
        }
        _ => return None,
    })
}
