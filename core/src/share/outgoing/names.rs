//! The replacement for each name. Replacements sort as the names do, so ties fall the same way.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::OnceCell;

use super::WITHHELD;
use super::vocabulary::Vocabulary;
use crate::model::arrange::Arrange;
use crate::model::command::CommandOption;
use crate::model::config::is_personal_group;
use crate::model::hostlist;
use crate::model::option::JobOption;
use crate::syntax::limits;
use crate::syntax::reader::STOCK_USERS;
use crate::syntax::values::is_any;
use crate::view::{Field, Term};

/// How many letters, or digits, tell replacements apart.
const MOST_MARKS: [usize; 2] = [3, 7];

/// Where a word names several things, prose takes it for the first of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    User,
    Host,
    Account,
    Job,
    Partition,
    Qos,
    Reservation,
    Licence,
    Group,
    NodeSet,
    Switch,
    Topology,
    File,
}

impl Kind {
    /// Names that Slurm or Slurmscope gives, and reads by their spelling.
    fn is_reserved(self, name: &str) -> bool {
        name.is_empty()
            || match self {
                Self::Host if name == "localhost" => true,
                Self::Host | Self::Switch | Self::Partition => is_any(name, &["ALL", "DEFAULT"]),
                Self::User | Self::Group => name == "root" || is_any(name, &["ALL"]),
                Self::Account => is_any(name, &["root", "ALL", "users"]),
                Self::Qos => is_any(name, &["normal", "ALL"]),
                Self::Job => ["wrap", "script"].contains(&name),
                _ => false,
            }
    }

    /// Only users and what hostlists hold are numbered, so that no name can be taken for a job's id.
    fn name(self, place: usize, count: usize) -> String {
        let numbered = |stem| {
            format!(
                "{stem}{:0width$}",
                place + 1,
                width = count.ilog10() as usize + 1
            )
        };
        let letter = |power| char::from(b'a' + (place / 26_usize.pow(power) % 26) as u8);
        let letters: String = (0..=(count - 1).max(1).ilog(26))
            .rev()
            .map(letter)
            .collect();
        match self {
            Self::User => numbered("user"),
            Self::Host => numbered("node"),
            Self::Switch => numbered("switch"),
            Self::Account => format!("acct-{letters}"),
            Self::Job => format!("job-{letters}"),
            Self::Partition => format!("part-{letters}"),
            Self::Qos => format!("qos-{letters}"),
            Self::Reservation => format!("resv-{letters}"),
            Self::Licence => format!("lic-{letters}"),
            Self::Group => format!("group-{letters}"),
            Self::NodeSet => format!("set-{letters}"),
            Self::Topology => format!("topo-{letters}"),
            Self::File => format!("file-{letters}.conf"),
        }
    }
}

/// Whether there are names, and all of them are such as renaming gives.
pub fn are_pseudonyms<'a>(kind: Kind, names: impl Iterator<Item = &'a str>) -> bool {
    let first = kind.name(0, 1);
    let (stem, is_numbered) = (&first[..first.len() - 1], first.ends_with('1'));
    let is_mark = |c: char| {
        if is_numbered {
            c.is_ascii_digit()
        } else {
            c.is_ascii_lowercase()
        }
    };
    let mut names = names.filter(|name| !kind.is_reserved(name)).peekable();
    names.peek().is_some()
        && names.all(|name| {
            name.strip_prefix(stem).is_some_and(|mark| {
                (1..=MOST_MARKS[usize::from(is_numbered)]).contains(&mark.len())
                    && mark.chars().all(is_mark)
            })
        })
}

#[derive(Default)]
pub struct Pseudonyms {
    /// Without it, only a name that is a path or a mail address is replaced.
    pub renames: bool,
    /// The names that scripts use stay: those of nodes, partitions, QOS and licences.
    pub keeps_cluster: bool,
    /// A `workload` line submits as them, without naming them.
    pub keeps_stock_users: bool,
    /// A lesson's jobs have everyday words for names.
    pub is_lesson: bool,
    replacements: BTreeMap<Kind, BTreeMap<String, String>>,
    /// The same by their small letters, for finding them in prose. Empty until they are assigned.
    pub(super) spoken: BTreeMap<String, (Kind, String)>,
    /// The users and groups that lines have named.
    met: BTreeSet<(Kind, String)>,
    pub(super) vocabulary: OnceCell<Vocabulary>,
    /// How many more names the hostlists may hold.
    room: usize,
}

/// A path, or a mail address.
pub fn is_address(word: &str) -> bool {
    let word = word.trim_start_matches(['(', '<', '[', '"', '\'', '`']);
    let is_path = word.contains("://")
        || word.matches('/').count() > 1
        || word.starts_with(['/', '~']) && word.len() > 1;
    is_path
        || word
            .split_once('@')
            .is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
}

impl Pseudonyms {
    pub fn new(renames: bool) -> Self {
        Self {
            renames,
            room: 4 * limits::LISTED_NAMES,
            ..Self::default()
        }
    }

    /// Gives every name met so far its replacement, and tells whether there was any.
    pub fn assign(&mut self) -> bool {
        let mut met = core::mem::take(&mut self.replacements);
        for (kind, names) in &mut met {
            let mut names: Vec<&String> = names
                .keys()
                .filter(|name| !self.stays(*kind, name))
                .collect();
            if matches!(kind, Kind::Host | Kind::Switch) {
                names.arrange_by(|a, b| hostlist::order(a, b));
            }
            let replacement = |(place, name): (usize, &&String)| {
                let given = self.given_by_slurm(*kind, name);
                (
                    (*name).clone(),
                    given.unwrap_or_else(|| kind.name(place, names.len())),
                )
            };
            let assigned = names.iter().enumerate().map(replacement).collect();
            self.replacements.insert(*kind, assigned);
        }
        // A hostlist may have named a set before the line that defines it.
        let sets = self
            .replacements
            .get(&Kind::NodeSet)
            .cloned()
            .unwrap_or_default();
        self.replacements
            .entry(Kind::Host)
            .or_default()
            .extend(sets);
        for (kind, names) in &self.replacements {
            for (name, replacement) in names {
                let spoken = self.spoken.entry(name.to_ascii_lowercase());
                spoken.or_insert_with(|| (*kind, replacement.clone()));
            }
        }
        self.room = 4 * limits::LISTED_NAMES;
        !met.is_empty()
    }

    /// Slurm names a reservation after its first account or user, as `alice_1`.
    fn given_by_slurm(&self, kind: Kind, name: &str) -> Option<String> {
        let (owner, number) = name
            .rsplit_once('_')
            .filter(|_| kind == Kind::Reservation)?;
        let number: u32 = number.parse().ok()?;
        let known = |kind| self.replacements.get(&kind)?.get(owner).map(String::as_str);
        let owner = known(Kind::Account)
            .or(known(Kind::User))
            .or((owner == "root").then_some(owner))?;
        Some(format!("{owner}_{number}"))
    }

    fn stays(&self, kind: Kind, name: &str) -> bool {
        let is_stock = kind == Kind::User && self.keeps_stock_users && STOCK_USERS.contains(&name);
        let is_private = self.renames || (kind != Kind::Licence && name.split(' ').any(is_address));
        let is_public = matches!(
            kind,
            Kind::Host | Kind::NodeSet | Kind::Switch | Kind::Partition | Kind::Qos | Kind::Licence
        );
        kind.is_reserved(name) || is_stock || (self.keeps_cluster && is_public) || !is_private
    }

    pub fn has_met(&self, kind: Kind, name: &str) -> bool {
        let is_stock = kind == Kind::User && self.keeps_stock_users && STOCK_USERS.contains(&name);
        is_stock || self.met.contains(&(kind, name.into()))
    }

    pub fn of(&mut self, kind: Kind, name: &str) -> String {
        if matches!(kind, Kind::User | Kind::Group) {
            self.met.insert((kind, name.into()));
        }
        if kind == Kind::Group && is_personal_group(name) {
            return self.of(Kind::User, name);
        } else if self.stays(kind, name) {
            return name.into();
        }
        let key = match kind {
            Kind::Account | Kind::Qos => name.to_ascii_lowercase(),
            _ => name.into(),
        };
        let names = self.replacements.entry(kind).or_default();
        names.entry(key).or_insert_with(|| WITHHELD.into()).clone()
    }

    /// The value of the setting with this name in the catalog.
    pub fn value(&mut self, setting: &str, value: &str) -> String {
        // An option names what its field in `scontrol` does.
        let setting = match (JobOption::named(setting), CommandOption::named(setting)) {
            (Some(JobOption::JobName), _) => "JobName",
            // Any name stands for the one cluster.
            (Some(JobOption::Clusters), _) => return WITHHELD.into(),
            (Some(option), _) => option.row().update.unwrap_or(setting),
            (_, Some(CommandOption::User | CommandOption::Users)) => "User",
            (_, Some(CommandOption::Accounts)) => "Account",
            (_, Some(CommandOption::Name)) => return self.list(Kind::Job, value),
            _ => setting,
        };
        let kind = match setting {
            "NodeName" | "Nodes" | "DownNodes" | "SchedNodeList" | "ReqNodeList"
            | "ExcNodeList" => {
                return self.hostlist(Kind::Host, value);
            }
            "AllocNodes" | "SubmitHost" => return self.hostlist(Kind::Host, value),
            "SwitchName" | "BlockName" => return self.hostlist(Kind::Switch, value),
            "JobName" => return self.of(Kind::Job, value),
            "Licenses" | "LicenseName" => return self.licences(value),
            "ActiveFeatures" | "Feature" | "Features" | "AvailableFeatures" | "Prefer" => {
                return self.features(value);
            }
            "NodeSet" => Kind::NodeSet,
            "Topology" => Kind::Topology,
            "User" | "Users" | "UserID" => Kind::User,
            "AllowGroups" | "Groups" => Kind::Group,
            "Account" | "Accounts" | "AllowAccounts" | "DenyAccounts" | "DefaultAccount"
            | "Parent" => Kind::Account,

            "SuspendExcParts" | "PartitionName" | "Partition" | "Alternate"
            | "AllowedPartitions" => Kind::Partition,
            "QOS" | "AllowQos" | "DenyQos" | "DefaultQOS" | "Preempt" => Kind::Qos,
            "ReservationName" => Kind::Reservation,
            _ => return self.resources(value),
        };
        self.list(kind, value)
    }

    /// A term of a link's filter.
    pub fn term(&mut self, term: &Term) -> Term {
        let value = match term.field {
            Field::Job | Field::State => term.value.clone(),
            Field::Node => self.hostlist(Kind::Host, &term.value),
            Field::User => self.of(Kind::User, &term.value),
            Field::Account => self.of(Kind::Account, &term.value),
            Field::Partition => self.of(Kind::Partition, &term.value),
            Field::Reason => self.job_reason(&term.value),
            Field::Name => self.of(Kind::Job, &term.value),
        };
        Term::new(term.field, &value)
    }

    pub fn list(&mut self, kind: Kind, list: &str) -> String {
        // It clears a setting.
        if list == "-1" {
            return list.into();
        }
        let item = |item: &str| {
            let name = item.trim_start_matches(['+', '-', ' ']);
            format!(
                "{}{}",
                &item[..item.len() - name.len()],
                self.of(kind, name)
            )
        };
        list.split(',').map(item).collect::<Vec<_>>().join(",")
    }

    pub fn hostlist(&mut self, kind: Kind, list: &str) -> String {
        if !self.renames {
            return list.into();
        }
        let Ok(names) = hostlist::expand(list, self.room.min(limits::NODES)) else {
            return WITHHELD.into();
        };
        self.room -= names.len();
        let names: Vec<String> = names.iter().map(|name| self.of(kind, name)).collect();
        hostlist::compress(names.iter().map(String::as_str))
    }

    fn licences(&mut self, list: &str) -> String {
        let item = |item: &str| {
            let (name, rest) = item.split_at(
                item.find([':', '*', '=', ',', ';', '|'])
                    .unwrap_or(item.len()),
            );
            self.of(Kind::Licence, name) + rest
        };
        list.split_inclusive([',', ';', '|']).map(item).collect()
    }

    /// A list of TRES may name licences, in any letter case.
    fn resources(&mut self, list: &str) -> String {
        const KIND: &str = "license/";
        if !self.renames {
            return list.into();
        }
        let item = |item: &str| {
            let Some(name) = item
                .get(KIND.len()..)
                .filter(|_| is_any(&item[..KIND.len()], &[KIND]))
            else {
                return String::from(item);
            };
            let (name, rest) = name.split_at(name.find(['=', ':', ',']).unwrap_or(name.len()));
            let mut known = self
                .replacements
                .get(&Kind::Licence)
                .into_iter()
                .flat_map(BTreeMap::keys);
            let name = known
                .find(|known| known.eq_ignore_ascii_case(name))
                .map_or(name.into(), String::clone);
            format!("{KIND}{}{rest}", self.of(Kind::Licence, &name))
        };
        list.split_inclusive(',').map(item).collect()
    }
}
