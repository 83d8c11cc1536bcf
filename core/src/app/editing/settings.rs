//! Gives any setting of a scenario another value, by its name alone.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::node_count::set_node_count;
use super::text::{append, bytes_of_lines, configuration, insert, replace, set_release};
use crate::model::command::Action;
use crate::model::scenario::Standing;
use crate::model::span::Span;
use crate::syntax::catalog::{Argument, Catalog, CatalogEntry};
use crate::syntax::commands::words::quote;
use crate::syntax::reader::Pair;
use crate::syntax::source::is_blank;
use crate::syntax::values::{boolean, is_any, items};

/// The settings whose values are lists of options.
const LISTS: [&str; 6] = [
    "SchedulerParameters",
    "SelectTypeParameters",
    "PriorityFlags",
    "PreemptParameters",
    "DependencyParameters",
    "TopologyParam",
];
const NODE_COUNT: &str = "NodeCnt";

/// What a name such as `bf_window` or `qos:normal:MaxJobsPerUser` stands for.
pub enum SettingName {
    Release,
    General(&'static str),
    /// An option in one of the [`LISTS`], and whether it takes a value.
    Listed(&'static str, &'static str, bool),
    /// A key on the lines that begin with this head: on all, or on the one for this name.
    OnLine(&'static str, Option<String>, &'static str),
    /// Of the line that has this node, or of the only one.
    NodeCount(Option<String>),
    /// Of this QOS, account or user.
    Limit(&'static str, String, &'static str),
}

fn used(entry: &CatalogEntry) -> Result<&'static str, String> {
    match entry.standing {
        Standing::Used | Standing::Unverified => Ok(entry.name),
        Standing::Irrelevant => Err(format!("`{}` has no bearing on scheduling.", entry.name)),
        Standing::NotModelled => Err(format!(
            "`{}` is not modelled, so every run would be the same.",
            entry.name
        )),
    }
}

impl SettingName {
    pub fn parse(name: &str) -> Result<Self, String> {
        let catalog = Catalog::load();
        let unknown = |key: &str, scopes: &[&'static str]| {
            let near = scopes
                .iter()
                .find_map(|scope| catalog.scope(scope).nearest(key));
            let hint = near.map(|near| format!(" Did you mean `{near}`?"));
            format!("There is no setting `{key}`.{}", hint.unwrap_or_default())
        };
        let of = |scope, key| {
            used(
                catalog
                    .scope(scope)
                    .named(key)
                    .ok_or_else(|| unknown(key, &[scope]))?,
            )
        };
        let parts: Vec<&str> = name.split(':').collect();
        let (kind, owner, key) = match parts[..] {
            [kind, owner, key] if !owner.is_empty() => {
                (kind.to_ascii_lowercase(), String::from(owner), key)
            }
            [key] => {
                return Self::bare(catalog, key).unwrap_or_else(|| {
                    Err(unknown(key, &["slurm.conf", LISTS[0], "PartitionName"]))
                });
            }
            _ => {
                return Err(format!(
                    "`{name}` is neither a setting nor of the form partition:NAME:MaxTime."
                ));
            }
        };
        Ok(match kind.as_str() {
            "partition" => Self::OnLine("PartitionName", Some(owner), of("PartitionName", key)?),
            "node" if is_any(key, &[NODE_COUNT]) => Self::NodeCount(Some(owner)),
            "node" => Self::OnLine("NodeName", Some(owner), of("NodeName", key)?),
            "qos" => Self::Limit("qos", owner, of("sacctmgr qos", key)?),
            "account" => Self::Limit("account", owner, of("sacctmgr association", key)?),
            "user" => Self::Limit("user", owner, of("sacctmgr association", key)?),
            _ => {
                return Err(format!(
                    "`{kind}` is not partition, node, qos, account or user."
                ));
            }
        })
    }

    fn bare(catalog: &Catalog, key: &str) -> Option<Result<Self, String>> {
        let named = |scope| catalog.scope(scope).named(key);
        if is_any(key, &["Release"]) {
            return Some(Ok(Self::Release));
        } else if is_any(key, &[NODE_COUNT]) {
            return Some(Ok(Self::NodeCount(None)));
        } else if is_any(key, &["Nodes", "NodeName", "PartitionName"]) {
            return Some(Err(format!(
                "For a count of nodes, set `{NODE_COUNT}`. For a partition's nodes, set partition:NAME:Nodes."
            )));
        }
        let general = || Some(used(named("slurm.conf")?).map(Self::General));
        let listed = || {
            LISTS.into_iter().find_map(|list| {
                let entry = named(list)?;
                Some(
                    used(entry)
                        .map(|name| Self::Listed(list, name, entry.argument != Argument::None)),
                )
            })
        };
        let on_line = || {
            ["PartitionName", "NodeName"].into_iter().find_map(|head| {
                Some(used(named(head)?).map(|name| Self::OnLine(head, None, name)))
            })
        };
        let limit = || {
            let kind = named("sacctmgr qos")
                .map(|_| "qos:normal")
                .or(named("sacctmgr association").map(|_| "account:root"))?;
            Some(Err(format!(
                "Say whose `{key}` it is, as in {kind}:{key}. It may be that of a qos, an account or a user."
            )))
        };
        general().or_else(listed).or_else(on_line).or_else(limit)
    }

    /// The scenario with this value. An empty one leaves the setting to its default.
    pub fn set(&self, text: &str, value: &str) -> Result<String, String> {
        match self {
            Self::Release => Ok(set_release(text, value)),
            Self::General(name) => Ok(set_general(text, name, |_| value.into())),
            Self::Listed(list, name, takes_value) => {
                let item = match (takes_value, value) {
                    (_, "") => None,
                    (true, _) => Some(format!("{name}={value}")),
                    (false, _) => (boolean(value)
                        .map_err(|fault| format!("`{name}`: {fault}."))?)
                    .then(|| String::from(*name)),
                };
                let is_other = |old: &&str| !is_any(old.split('=').next().unwrap_or(old), &[name]);
                Ok(set_general(text, list, |old| {
                    let kept = items(old).filter(is_other).chain(item.as_deref());
                    kept.collect::<Vec<_>>().join(",")
                }))
            }
            Self::OnLine(head, owner, key) => {
                set_on_lines(text, head, owner.as_deref(), key, value)
            }
            Self::NodeCount(node) => set_node_count(text, node.as_deref(), value),
            Self::Limit(kind, owner, key) => set_limit(text, kind, owner, key, value),
        }
    }
}

fn assignment(key: &str, value: &str) -> String {
    match value.replace('#', "\\#") {
        value if value.is_empty() => value,
        value if value.contains(is_blank) => format!("{key}=\"{value}\""),
        value => format!("{key}={value}"),
    }
}

/// `new` gets the value that counts now.
fn set_general(text: &str, name: &str, new: impl FnOnce(&str) -> String) -> String {
    let is_general = |line: &Vec<Pair>| !is_any(&line[0].key, &["NodeName", "PartitionName"]);
    let lines = configuration(text).into_iter().filter(is_general);
    let old: Vec<Pair> = lines
        .flatten()
        .filter(|pair| is_any(&pair.key, &[name]))
        .collect();
    let setting = assignment(name, &new(old.last().map_or("", |pair| &pair.value)));
    match old.is_empty() {
        true if setting.is_empty() => text.into(),
        true => append(text, "slurm.conf", &setting),
        false => replace(
            text,
            old.iter()
                .map(|pair| (pair.span, setting.clone()))
                .collect(),
        ),
    }
}

fn set_on_lines(
    text: &str,
    head: &str,
    owner: Option<&str>,
    key: &str,
    value: &str,
) -> Result<String, String> {
    let catalog = Catalog::load();
    let is_key = |pair: &&Pair| {
        catalog
            .find(head)
            .and_then(|scope| scope.named(&pair.key))
            .is_some_and(|entry| entry.name == key)
    };
    let is_meant = |line: &Vec<Pair>| {
        let is_device = line
            .iter()
            .any(|pair| is_any(&pair.key, &["Name", "AutoDetect"]));
        is_any(&line[0].key, &[head])
            && !is_device
            && owner.is_none_or(|name| super::node_count::names(&line[0].value, name))
    };
    let lines: Vec<Vec<Pair>> = configuration(text).into_iter().filter(is_meant).collect();
    if lines.is_empty() {
        return Err(format!("No line has {head}={}.", owner.unwrap_or_default()));
    }
    let (mut changes, setting) = (Vec::new(), assignment(key, value));
    for line in &lines {
        let before = changes.len();
        changes.extend(
            line.iter()
                .skip(1)
                .filter(is_key)
                .map(|pair| (pair.span, setting.clone())),
        );
        if changes.len() == before && !setting.is_empty() {
            let last = line[line.len() - 1].span;
            changes.push((
                Span {
                    start: last.end,
                    ..last
                },
                format!(" {setting}"),
            ));
        }
    }
    Ok(replace(text, changes))
}

/// The line goes after those that set up the accounts.
fn set_limit(
    text: &str,
    kind: &str,
    owner: &str,
    key: &str,
    value: &str,
) -> Result<String, String> {
    let value = if value.is_empty() { "-1" } else { value };
    let line = format!(
        "sacctmgr modify {kind} {} set {key}={}",
        quote(owner),
        quote(value)
    );
    let scenario = crate::import::read(text);
    let first_other = scenario
        .commands
        .iter()
        .position(|command| !matches!(command.action, Action::Accounts(_)));
    Ok(match first_other {
        Some(place @ 1..) => {
            let number = scenario.commands[place - 1].span.line;
            let lines = text.lines().skip(number as usize - 1);
            let after = number
                + 1
                + lines
                    .take_while(|line| line.trim_end().ends_with('\\'))
                    .count() as u32;
            insert(text, bytes_of_lines(text, after..after).start, &line)
        }
        _ => append(text, "state", &line),
    })
}
