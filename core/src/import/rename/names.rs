//! The replacement for each name. Replacements sort as the names do, so ties fall the same way.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::hostlist;
use crate::model::scenario::Scenario;
use crate::syntax::conf::partitions::is_personal_group;
use crate::syntax::limits;
use crate::syntax::reader::STOCK_USERS;
use crate::syntax::values::is_any;

pub const WITHHELD: &str = "withheld";

/// The settings that name partitions, QOS, reservations, node sets or features.
const LABELS: [&str; 22] = [
    "PartitionName",
    "Partition",
    "Alternate",
    "--partition",
    "QOS",
    "AllowQos",
    "DenyQos",
    "DefaultQOS",
    "Preempt",
    "--qos",
    "ReservationName",
    "--reservation",
    "NodeSet",
    "Feature",
    "Features",
    "AvailableFeatures",
    "ActiveFeatures",
    "Prefer",
    "--constraint",
    "--prefer",
    "--batch",
    "AllowedPartitions",
];
/// In bytes. It bounds the search for names in a label.
const LONGEST_IN_LABEL: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Host,
    User,
    Account,
    Job,
    Group,
    Switch,
}

pub struct Names {
    replacements: BTreeMap<(Kind, String), String>,
    /// In the order of Slurm's node table, which is not that of their letters.
    nodes: Vec<String>,
    node_sets: BTreeSet<String>,
    /// How many more names the hostlists may hold.
    room: usize,
    /// A `workload` line submits as them, without naming them.
    keeps_stock_users: bool,
}

impl Names {
    pub fn new(scenario: &Scenario, keeps_stock_users: bool) -> Self {
        Self {
            keeps_stock_users,
            replacements: BTreeMap::new(),
            nodes: scenario
                .config
                .nodes
                .iter()
                .map(|node| node.name.clone())
                .collect(),
            node_sets: scenario.config.node_sets.keys().cloned().collect(),
            room: 2 * limits::LISTED_NAMES,
        }
    }

    /// Gives every name met so far its replacement.
    pub fn assign(&mut self) {
        let nodes: BTreeSet<&String> = self.nodes.iter().collect();
        let mut assigned = BTreeMap::new();
        for (kind, stem) in [
            (Kind::Host, "node"),
            (Kind::User, "user"),
            (Kind::Account, "account"),
            (Kind::Job, "job"),
            (Kind::Group, "group"),
            (Kind::Switch, "switch"),
        ] {
            let met = self
                .replacements
                .keys()
                .filter(|(of, name)| *of == kind && !(kind == Kind::Host && nodes.contains(name)));
            let first = self.nodes.iter().filter(|_| kind == Kind::Host);
            let names: Vec<&String> = first.chain(met.map(|(_, name)| name)).collect();
            let width = format!("{}", names.len()).len();
            assigned.extend(
                names.into_iter().zip(1..).map(|(name, number)| {
                    ((kind, name.clone()), format!("{stem}{number:0width$}"))
                }),
            );
        }
        self.replacements = assigned;
    }

    pub fn of(&mut self, kind: Kind, name: &str) -> String {
        if kind == Kind::Host && self.node_sets.contains(name) {
            return self.label(name);
        } else if kind == Kind::Group && is_personal_group(name) {
            return self.of(Kind::User, name);
        }
        let public = match kind {
            Kind::Host | Kind::Switch => is_any(name, &["ALL", "DEFAULT"]),
            Kind::User if self.keeps_stock_users && STOCK_USERS.contains(&name) => true,
            Kind::User | Kind::Group => name == "root" || is_any(name, &["ALL"]),
            Kind::Account => is_any(name, &["root", "ALL"]),
            Kind::Job => name == "wrap",
        };
        if public || name.is_empty() {
            return name.into();
        }
        let name = if kind == Kind::Account {
            name.to_ascii_lowercase()
        } else {
            name.into()
        };
        self.replacements.entry((kind, name)).or_default().clone()
    }

    /// The value of the setting with this name in the catalog.
    pub fn value(&mut self, setting: &str, value: &str) -> String {
        match setting {
            "NodeName" | "Nodes" | "DownNodes" | "SchedNodeList" | "ReqNodeList"
            | "ExcNodeList" | "--nodelist" | "--exclude" => self.hostlist(Kind::Host, value),
            "SwitchName" | "BlockName" | "RingName" => self.of(Kind::Switch, value),
            "Switches" => self.hostlist(Kind::Switch, value),
            "User" | "Users" | "UserID" | "--user" | "--users" | "--uid" => {
                self.list(Kind::User, value)
            }
            "AllowGroups" | "Groups" | "--gid" => self.list(Kind::Group, value),
            "Account" | "Accounts" | "AllowAccounts" | "DenyAccounts" | "DefaultAccount"
            | "Parent" | "--account" | "--accounts" => self.list(Kind::Account, value),
            "--job-name" | "--name" | "JobName" => self.of(Kind::Job, value),
            "Reason" | "--nodefile" | "--bb" | "--bbf" | "--mcs-label" | "BurstBuffer"
            | "MCSLabel" | "NewName" => WITHHELD.into(),
            "Licenses" | "--licenses" => self.licences(value),
            _ if LABELS.contains(&setting) => self.label(value),
            _ => value.into(),
        }
    }

    /// The names of partitions and the like stay, but for the hosts, users and accounts in them.
    pub fn label(&self, text: &str) -> String {
        let is_edge = |at: usize| {
            !(text[..at].ends_with(char::is_alphanumeric)
                && text[at..].starts_with(char::is_alphanumeric))
        };
        let replacement = |name: &str| {
            let spellings = [
                (Kind::Host, name.into()),
                (Kind::User, name.into()),
                (Kind::Account, name.to_ascii_lowercase()),
            ];
            let telling = name.starts_with(char::is_alphabetic) && !is_any(name, &["normal"]);
            spellings
                .iter()
                .filter(|_| telling)
                .find_map(|key| self.replacements.get(key))
        };
        let (mut kept, mut start) = (String::new(), 0);
        while let Some(first) = text[start..].chars().next() {
            let furthest = if is_edge(start) {
                text.len().min(start + LONGEST_IN_LABEL)
            } else {
                start
            };
            let mut ends = (start + 1..=furthest)
                .rev()
                .filter(|end| text.is_char_boundary(*end) && is_edge(*end));
            if let Some((name, end)) =
                ends.find_map(|end| Some((replacement(&text[start..end])?, end)))
            {
                kept += name;
                start = end;
            } else {
                kept.push(first);
                start += first.len_utf8();
            }
        }
        kept
    }

    /// Slurm's own words, which may end in a list of nodes.
    pub fn job_reason(&mut self, reason: &str) -> String {
        match reason.split_once(':') {
            Some((words, nodes)) => format!("{words}:{}", self.hostlist(Kind::Host, nodes)),
            None => reason.into(),
        }
    }

    /// A licence on a server is `name@server`.
    fn licences(&mut self, list: &str) -> String {
        let mut parts = list.split('@');
        let mut kept = String::from(parts.next().unwrap_or_default());
        for part in parts {
            let (server, rest) = part.split_at(
                part.find([':', '*', '=', ',', ';', '|'])
                    .unwrap_or(part.len()),
            );
            kept += &format!("@{}{rest}", self.of(Kind::Host, server));
        }
        kept
    }

    /// A word of unknown meaning, with those names in it replaced that occur elsewhere.
    pub fn known(&mut self, word: &str) -> String {
        let names = self.expand(word);
        let replace = |name: &String| {
            let kinds = [Kind::Host, Kind::User, Kind::Account, Kind::Job];
            kinds
                .into_iter()
                .find_map(|kind| self.replacements.get(&(kind, name.clone())))
        };
        if names.iter().all(|name| replace(name).is_none()) {
            return self.label(word);
        }
        let replaced: Vec<&str> = names
            .iter()
            .map(|name| replace(name).unwrap_or(name).as_str())
            .collect();
        replaced.join(",")
    }

    fn expand(&mut self, list: &str) -> Vec<String> {
        let names = hostlist::expand(list, self.room.min(limits::NODES)).unwrap_or_default();
        self.room -= names.len();
        names
    }

    fn hostlist(&mut self, kind: Kind, list: &str) -> String {
        let names: Vec<String> = self
            .expand(list)
            .iter()
            .map(|name| self.of(kind, name))
            .collect();
        hostlist::compress(names.iter().map(String::as_str))
    }

    fn list(&mut self, kind: Kind, list: &str) -> String {
        let item = |item: &str| {
            let name = item.trim_start_matches(['+', '-']);
            format!(
                "{}{}",
                &item[..item.len() - name.len()],
                self.of(kind, name)
            )
        };
        list.split(',').map(item).collect::<Vec<_>>().join(",")
    }
}
