//! A snapshot's accounts, partitions and QOS, described so that they can be known under other names.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::explain::words;
use crate::model::command::{JobOptions, Limit};
use crate::model::config::Partition;
use crate::model::option::JobOption;
use crate::model::scenario::Scenario;
use crate::model::time::{Duration, Instant};
use crate::playback::Player;
use crate::policy::accounts::{Directory, LimitTable};
use crate::share::outgoing::{Kind, are_pseudonyms};
use crate::view::{Applicant, Choice, Choices, SnapshotAge};

/// In a message.
const MOST_LISTED: usize = 20;

pub fn of(player: &Player, now: Option<i64>) -> Choices {
    let controller = player.controller();
    let if_renamed = |kind, all: Vec<Choice>| match is_renamed(kind, &all) {
        true => all,
        false => Vec::new(),
    };
    Choices {
        accounts: described_accounts(controller),
        partitions: if_renamed(Kind::Partition, partitions(controller)),
        qos: if_renamed(Kind::Qos, qos(controller)),
        snapshot: age(&player.scenario, now),
    }
}

fn is_renamed(kind: Kind, all: &[Choice]) -> bool {
    are_pseudonyms(kind, all.iter().map(|one| &*one.name))
}

/// Those that have users other than root.
pub fn accounts(directory: &Directory) -> impl Iterator<Item = &str> {
    let is_used = |id| {
        let mut children = directory.association(id).children.iter();
        children.any(|child| {
            directory
                .association(*child)
                .user
                .as_deref()
                .is_some_and(|user| user != "root")
        })
    };
    (directory.accounts.iter()).filter_map(move |(name, id)| is_used(*id).then_some(&**name))
}

/// A script's own name for something that the snapshot has renamed would be refused, and wrongly.
pub fn check_names(
    player: &Player,
    asked: &JobOptions,
    applicant: &Applicant,
) -> Result<(), String> {
    let controller = player.controller();
    let config = &controller.config;
    let partition = Some(asked.partitions.join(",")).filter(|names| !names.is_empty());
    let chosen = [
        (
            Kind::Account,
            JobOption::Account,
            [&applicant.account, &asked.account],
            described_accounts(controller),
        ),
        (
            Kind::Partition,
            JobOption::Partition,
            [&applicant.partition, &partition],
            partitions(controller),
        ),
        (
            Kind::Qos,
            JobOption::Qos,
            [&applicant.qos, &asked.qos],
            qos(controller),
        ),
    ];
    for (kind, option, [typed, in_script], all) in chosen {
        let names = typed
            .iter()
            .chain(in_script)
            .take(1)
            .flat_map(|names| names.split(','));
        let mut unknown =
            names.filter(|name| all.iter().all(|one| !one.name.eq_ignore_ascii_case(name)));
        if let Some(name) = unknown.next().filter(|_| is_renamed(kind, &all)) {
            let lead = format!(
                "This snapshot has other names, so it can't tell which is {option}={}.",
                words::brief(name)
            );
            return Err(ask_for(option, &lead, &all));
        }
    }
    let nodes = || are_pseudonyms(Kind::Host, config.nodes.iter().map(|node| &*node.name));
    let reservations = controller.reservations.iter().map(|held| &*held.name);
    let licences = config.licences.iter().map(|(name, _)| &**name);
    let others = [
        (JobOption::Nodelist, asked.nodelist.is_some() && nodes()),
        (JobOption::Exclude, asked.exclude.is_some() && nodes()),
        (
            JobOption::Reservation,
            asked.reservation.is_some() && are_pseudonyms(Kind::Reservation, reservations),
        ),
        (
            JobOption::Licenses,
            asked.licences.is_some() && are_pseudonyms(Kind::Licence, licences),
        ),
    ];
    match others.into_iter().find(|(_, is_lost)| *is_lost) {
        Some((option, _)) => Err(format!(
            "This snapshot has other names, so it can't tell what {option} means. Try the script without that line."
        )),
        None => Ok(()),
    }
}

pub fn ask_for_account(controller: &Controller, lead: &str) -> String {
    ask_for(JobOption::Account, lead, &described_accounts(controller))
}

fn ask_for(option: JobOption, lead: &str, all: &[Choice]) -> String {
    let mut text = format!("{lead} Choose one of these for {option}:");
    for Choice { name, description } in all.iter().take(MOST_LISTED) {
        text += &format!("\n  {name}: {description}");
    }
    if let Some(more @ 1..) = all.len().checked_sub(MOST_LISTED) {
        text += &format!("\n  and {more} more");
    }
    text
}

fn described_accounts(controller: &Controller) -> Vec<Choice> {
    let directory = &controller.accounting.directory;
    let account = |name: &str| {
        let id = directory.accounts[name];
        let own = directory.association(id);
        let members = Vec::from_iter(
            own.children
                .iter()
                .filter(|id| directory.association(**id).user.is_some()),
        );
        let mut table = LimitTable::new();
        // The nearest holder's value is the one to know it by.
        for holder in members
            .iter()
            .take(1)
            .flat_map(|id| directory.lineage(**id))
        {
            for (key, value) in &directory.association(holder).limits {
                table.entry(*key).or_insert(*value);
            }
        }
        let granted =
            BTreeSet::from_iter(members.iter().flat_map(|id| directory.granted_qos(**id)));
        let qos = directory.qos_names(&Vec::from_iter(granted));
        let users = BTreeSet::from_iter(members.iter().map(|id| &directory.association(**id).user));
        let qos =
            (qos != ["normal"] && !qos.is_empty()).then(|| format!("QOS {}", words::list(qos)));
        let parts = [
            Some(limits(&table, controller)),
            qos,
            Some(words::count(users.len(), "user")),
        ];
        Choice {
            name: name.into(),
            description: Vec::from_iter(parts.into_iter().flatten()).join("; "),
        }
    };
    accounts(directory).map(account).collect()
}

fn qos(controller: &Controller) -> Vec<Choice> {
    let directory = &controller.accounting.directory;
    let choice = |(name, id): (&String, &crate::model::ids::QosId)| Choice {
        name: name.clone(),
        description: limits(&directory.qos[id.index()].limits, controller),
    };
    directory.qos_ids.iter().map(choice).collect()
}

fn limits(table: &LimitTable, controller: &Controller) -> String {
    let names = &controller.accounting.resources.names;
    let limit =
        |((limit, resource), value): (&(Limit, usize), &crate::model::span::Spanned<u64>)| {
            let (name, value) = (limit.name(), value.value);
            match names.get(*resource).filter(|_| limit.is_by_resource()) {
                Some(resource) if resource == "mem" && !limit.is_of_minutes() => {
                    format!("{name} mem={}", words::memory(value))
                }
                Some(resource) => format!("{name} {resource}={value}"),
                None if limit.is_of_minutes() => {
                    format!(
                        "{name} {}",
                        words::duration(Duration::minutes(value.min(u32::MAX.into()) as i64))
                    )
                }
                None => format!("{name} {value}"),
            }
        };
    match table.is_empty() {
        true => "no limits".into(),
        false => Vec::from_iter(table.iter().map(limit)).join(", "),
    }
}

fn partitions(controller: &Controller) -> Vec<Choice> {
    let config = &controller.config;
    let choice = |partition: &Partition| {
        let nodes = || partition.nodes.iter().map(|node| config.node(node));
        let cpus = nodes().map(|node| node.shape.cpus).max().unwrap_or(0);
        let memory = nodes().map(|node| node.shape.memory).max().unwrap_or(0);
        let has_gpus = nodes().any(|node| node.gres.iter().any(|stock| stock.is_gpu()));
        let time = (partition.max_time.finite()).map_or("no time limit".into(), |limit| {
            format!("up to {}", words::duration(limit))
        });
        Choice {
            name: partition.name.clone(),
            description: format!(
                "{} of up to {} and {} GB{}; {time}",
                words::count(partition.nodes.len(), "node"),
                words::count(cpus, "CPU"),
                memory / 1024,
                if has_gpus { ", with GPUs" } else { "" },
            ),
        }
    };
    config.partitions.iter().map(choice).collect()
}

/// Slurm prints local times, so the age is right only where the reader's clock is the cluster's.
pub fn age(scenario: &Scenario, now: Option<i64>) -> SnapshotAge {
    let taken = scenario.start.now;
    if taken == Instant::default() {
        let sentence =
            "The scenario has no date, so it may not show the cluster as it is now.".into();
        return SnapshotAge {
            sentence,
            ..SnapshotAge::default()
        };
    }
    let age = now
        .map(|now| now.saturating_sub(taken.0))
        .filter(|age| *age >= 0);
    let ago = age.map_or(String::new(), |age| {
        format!(", {} ago by yours", words::rough(Duration(age)))
    });
    let date = taken.civil().strftime("%Y-%m-%d %H:%M");
    SnapshotAge {
        taken: Some(taken.civil().to_string()),
        age,
        sentence: format!(
            "The snapshot is from {date} by the cluster's clock{ago}. Waits count from then."
        ),
    }
}
