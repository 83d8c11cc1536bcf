//! Gives a `NodeName=` line more or fewer nodes.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::text::{append, configuration, replace};
use crate::model::hostlist;
use crate::syntax::limits;
use crate::syntax::reader::Pair;
use crate::syntax::values::{is_any, number};

fn expanded(list: &str) -> Vec<String> {
    hostlist::expand(list, limits::NODES).unwrap_or_default()
}

/// Whether the hostlist is written so, or has a node of that name.
pub(super) fn names(list: &str, name: &str) -> bool {
    list == name || expanded(list).iter().any(|node| node == name)
}

/// New nodes are like the line's last, and join it in its partitions, devices and switches. Nodes
/// that are too many become `FUTURE`, so that whatever names them still holds.
pub(super) fn set_node_count(
    text: &str,
    node: Option<&str>,
    count: &str,
) -> Result<String, String> {
    let count: usize = number(count).map_err(|fault| format!("`NodeCnt`: {fault}."))?;
    if !(1..=limits::NODES).contains(&count) {
        return Err(format!("`NodeCnt` must be from 1 to {}.", limits::NODES));
    }
    let lines = configuration(text);
    let is_of_nodes = |line: &&Vec<Pair>| {
        is_any(&line[0].key, &["NodeName"])
            && !is_any(&line[0].value, &["DEFAULT"])
            && !line
                .iter()
                .any(|pair| is_any(&pair.key, &["Name", "AutoDetect"]))
    };
    let all = || lines.iter().filter(is_of_nodes);
    let meant: Vec<_> = all()
        .filter(|line| node.is_none_or(|name| names(&line[0].value, name)))
        .collect();
    let own = match (&meant[..], node) {
        ([line], _) => expanded(&line[0].value),
        ([first, ..], _) => {
            let example = expanded(&first[0].value)
                .into_iter()
                .next()
                .unwrap_or_default();
            return Err(format!(
                "There are several lines of nodes. Name a node of one, as in node:{example}:NodeCnt."
            ));
        }
        ([], node) => {
            return Err(format!(
                "No line has NodeName={}.",
                node.unwrap_or_default()
            ));
        }
    };
    let Some(last) = own.last().filter(|_| count != own.len()) else {
        return Ok(text.into());
    };
    if let Some(surplus) = own.get(count..) {
        let list = hostlist::compress(surplus.iter().map(String::as_str));
        return Ok(append(
            text,
            "slurm.conf",
            &format!("DownNodes={list} State=FUTURE"),
        ));
    }
    let stem = last.trim_end_matches(|c: char| c.is_ascii_digit());
    let taken = all().flat_map(|line| expanded(&line[0].value));
    let highest = taken
        .filter_map(|name| name.strip_prefix(stem)?.parse::<u32>().ok())
        .max();
    let (first, width) = (u64::from(highest.unwrap_or(0)) + 1, last.len() - stem.len());
    let added = format!(
        "{stem}[{first:0width$}-{:0width$}]",
        first + (count - own.len()) as u64 - 1
    );
    let lists = lines
        .iter()
        .flatten()
        .filter(|pair| is_any(&pair.key, &["NodeName", "Nodes"]) && names(&pair.value, last));
    let changes = lists.map(|pair| (pair.span, format!("{}={},{added}", pair.key, pair.value)));
    Ok(replace(text, changes.collect()))
}
