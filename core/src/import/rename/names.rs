//! The replacement for each name. Replacements sort as the names do, so ties fall the same way.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::hostlist;
use crate::model::scenario::Scenario;
use crate::syntax::limits;
use crate::syntax::reader::STOCK_USERS;
use crate::syntax::values::is_any;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Host,
    User,
    Account,
    Job,
}

pub struct Names {
    replacements: BTreeMap<(Kind, String), String>,
    /// In the order of Slurm's node table, which is not that of their letters.
    nodes: Vec<String>,
    node_sets: BTreeSet<String>,
    /// How many more names the hostlists may hold.
    room: usize,
}

impl Names {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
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
        let public = match kind {
            Kind::Host => is_any(name, &["ALL", "DEFAULT"]) || self.node_sets.contains(name),
            Kind::User => name == "root" || STOCK_USERS.contains(&name) || is_any(name, &["ALL"]),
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
            | "ExcNodeList" | "--nodelist" | "--exclude" => self.hosts(value),
            "User" | "Users" | "UserID" | "AllowGroups" | "Groups" | "--user" | "--uid"
            | "--gid" => self.list(Kind::User, value),
            "Account" | "Accounts" | "AllowAccounts" | "DenyAccounts" | "DefaultAccount"
            | "Parent" | "--account" => self.list(Kind::Account, value),

            "--job-name" | "--name" | "JobName" => self.of(Kind::Job, value),
            "Reason" | "--nodefile" | "--bb" | "--bbf" | "--mcs-label" | "NewName" => {
                "withheld".into()
            }
            _ => value.into(),
        }
    }

    /// A word of unknown meaning, with those names in it replaced that occur elsewhere.
    pub fn known(&mut self, word: &str) -> String {
        let (flag, list) = word
            .split_at_checked(2)
            .filter(|(flag, _)| ["-u", "-A", "-w", "-n"].contains(flag))
            .unwrap_or(("", word));
        let names = self.expand(list);
        let replace = |name: &String| {
            [Kind::Host, Kind::User, Kind::Account, Kind::Job]
                .into_iter()
                .find_map(|kind| self.replacements.get(&(kind, name.clone())))
        };
        if names.iter().all(|name| replace(name).is_none()) {
            return word.into();
        }
        let replaced: Vec<&str> = names
            .iter()
            .map(|name| replace(name).unwrap_or(name).as_str())
            .collect();
        format!("{flag}{}", replaced.join(","))
    }

    fn expand(&mut self, list: &str) -> Vec<String> {
        let names = hostlist::expand(list, self.room.min(limits::NODES)).unwrap_or_default();
        self.room -= names.len();
        names
    }

    fn hosts(&mut self, list: &str) -> String {
        let names: Vec<String> = self
            .expand(list)
            .iter()
            .map(|name| self.of(Kind::Host, name))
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
