//! Numbers, times and lists as Slurm prints them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::model::command::Shares;
use crate::model::config::{
    Config, Megabytes, MemoryRequest, OverSubscribe, PreemptAction, PreemptMode,
};
use crate::model::hostlist;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::policy::accounts::Resources;
use crate::policy::accounts::resources::MEMORY;

pub const NULL: &str = "(null)";

/// `ClusterName` has no bearing on scheduling, so every cluster goes by this.
pub const CLUSTER: &str = "cluster";
/// More names than this in an option's hostlist can't all be nodes.
const MAX_NAMES: usize = 1 << 17;

pub fn or(value: Option<impl ToString>, otherwise: &str) -> String {
    value.map_or_else(|| otherwise.into(), |value| value.to_string())
}

pub fn join(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}

/// With commas, and `otherwise` for an empty list.
pub fn list_or(items: impl IntoIterator<Item = impl ToString>, otherwise: &str) -> String {
    or(
        Some(join(items, ",")).filter(|text| !text.is_empty()),
        otherwise,
    )
}

pub fn yes_no(yes: bool) -> &'static str {
    if yes { "YES" } else { "NO" }
}

/// `5:00`, `1:05:00` or `1-01:05:00`.
pub fn short_duration(duration: Duration) -> String {
    let Duration(seconds) = duration;
    match seconds {
        0..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        3600..86_400 => format!(
            "{}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        ),
        _ if seconds < 0 || duration > Duration::YEAR => "INVALID".into(),
        _ => duration.to_string(),
    }
}

pub fn moment(moment: Option<Instant>) -> String {
    or(moment, "Unknown")
}

/// In the largest unit that gives a whole number or a half: `1000M`, `1.50G`.
pub fn memory(megabytes: Megabytes) -> String {
    let (mut amount, mut unit) = (megabytes as f64, 0);
    while unit < 3 && amount >= 1024.0 && (amount as u64).is_multiple_of(512) {
        (amount, unit) = (amount / 1024.0, unit + 1);
    }
    let decimals = if amount == libm::floor(amount) { 0 } else { 2 };
    let unit = if megabytes == 0 {
        ""
    } else {
        ["M", "G", "T", "P"][unit]
    };
    format!("{amount:.decimals$}{unit}")
}

/// `CPU` or `Node`, for the name of a setting, and the amount.
pub fn memory_per(request: Option<MemoryRequest>) -> (&'static str, Megabytes) {
    match request {
        Some(MemoryRequest::PerCpu(amount)) => ("CPU", amount),
        Some(MemoryRequest::PerNode(amount)) => ("Node", amount),
        None => ("Node", 0),
    }
}

/// `cpu=4`, or `mem=6G`.
pub fn resource(resources: &Resources, index: usize, amount: u64) -> String {
    let amount = if index == MEMORY {
        memory(amount)
    } else {
        amount.to_string()
    };
    format!("{}={amount}", resources.names[index])
}

/// Those of which there is any.
pub fn resources(resources: &Resources, amounts: &[u64]) -> Vec<String> {
    let held = amounts
        .iter()
        .enumerate()
        .filter(|(_, amount)| **amount > 0);
    held.map(|(index, amount)| resource(resources, index, *amount))
        .collect()
}

pub fn oversubscribe(sharing: OverSubscribe) -> String {
    match sharing {
        OverSubscribe::Force(count) => format!("FORCE:{count}"),
        OverSubscribe::Yes(count @ 2..) => format!("YES:{count}"),
        _ => "NO".into(),
    }
}

pub fn preempt_mode(mode: PreemptMode) -> String {
    let action = format!("{:?}", mode.action).to_ascii_uppercase();
    let words = [
        (mode.gang, "GANG"),
        (mode.priority, "PRIORITY"),
        (mode.within, "WITHIN"),
        (mode.action != PreemptAction::Off, &action),
    ];
    list_or(chosen(words), "OFF")
}

/// The words whose condition holds.
pub fn chosen<'a>(
    words: impl IntoIterator<Item = (bool, &'a str)>,
) -> impl Iterator<Item = &'a str> {
    words
        .into_iter()
        .filter_map(|(holds, word)| holds.then_some(word))
}

pub fn names_in(list: &str) -> Vec<String> {
    hostlist::expand(list, MAX_NAMES).unwrap_or_default()
}

/// Names that are no node's are passed over.
pub fn nodes_in(config: &Config, list: &str) -> NodeSet {
    names_in(list)
        .iter()
        .filter_map(|name| config.node_ids.get(name).copied())
        .collect()
}

/// `PriorityWeightTRES` or `TRESBillingWeights`. Slurm echoes them as written; this is the spelling of its manual.
pub fn resource_weights(weights: &[(String, f64)], billing: bool) -> String {
    let item = |(name, weight): &(String, f64)| {
        let (kind, rest) = name.split_at(name.find('/').unwrap_or(name.len()));
        let mut spellings = ["CPU", "Mem", "Node", "GRES", "License"].into_iter();
        let kind = spellings
            .find(|spelling| spelling.eq_ignore_ascii_case(kind))
            .unwrap_or(kind);
        match kind {
            "Mem" if billing => format!("Mem={}G", weight * 1024.0),
            _ => format!("{kind}{rest}={weight}"),
        }
    };
    list_or(weights.iter().map(item), NULL)
}

pub fn shares(shares: Shares) -> String {
    match shares {
        Shares::Count(count) => count.to_string(),
        Shares::Parent => "parent".into(),
    }
}
