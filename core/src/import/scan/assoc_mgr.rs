//! The records of `scontrol show assoc_mgr`: users' default accounts, and limits beside what is used of them.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::import::evidence::{Evidence, Record};
use crate::syntax::source::{Line, is_blank, trim};
use crate::syntax::values::items;

const HEADINGS: [&str; 4] = [
    "Current Association Manager state",
    "User Records",
    "Association Records",
    "QOS Records",
];

pub fn read(evidence: &mut Evidence, lines: &[Line]) -> Option<usize> {
    let first = trim(lines[0].text);
    if HEADINGS.contains(&first) {
        return Some(1);
    }
    let (kind, name) = first.split(is_blank).next()?.split_once('=')?;
    ["UserName", "ClusterName", "QOS"]
        .contains(&kind)
        .then_some(())?;
    let indent = |line: &Line| line.text.len() - line.text.trim_start_matches(is_blank).len();
    let is_inside = |line: &&Line| indent(line) > indent(&lines[0]) && !trim(line.text).is_empty();
    let length = 1 + lines[1..].iter().take_while(is_inside).count();
    let shown = fields(&lines[..length]);
    let line = shown.line;
    match kind {
        "UserName" => {
            let user = Record::at(line).with("DefaultAccount", shown.get("DefAccount")?);
            let user = user.with("AdminLevel", shown.text("AdminLevel"));
            evidence.users.update(without_brackets(name), user);
        }
        "ClusterName" => {
            let usage = shown.get("UsageRaw/Norm/Efctv")?;
            let shares = shown.text("SharesRaw/Norm/Level/Factor");
            let account = shown.text("Account");
            let is_default = shown.text("DefAssoc") == "Yes";
            evidence.add_association(
                limits(&shown)
                    .with("Cluster", name)
                    .with("Account", account)
                    .with("User", without_brackets(shown.text("UserName")))
                    .with("Partition", shown.text("Partition"))
                    .with("Parent", without_brackets(shown.text("ParentAccount")))
                    .with("DefaultAccount", if is_default { account } else { "" })
                    .with("Fairshare", shares.split('/').next()?)
                    .with("RawUsage", usage.split('/').next()?),
            );
        }
        _ => {
            let qos = limits(&shown).with("RawUsage", shown.get("UsageRaw")?);
            let name = without_brackets(name);
            let qos = qos
                .with("Name", name)
                .with("Priority", shown.text("Priority"));
            evidence.qos.update(name, qos);
        }
    }
    Some(length)
}

/// A QOS repeats its limits for each account and user, so the first of each name is enough.
fn fields(lines: &[Line]) -> Record {
    let mut record = Record::at(lines[0].number);
    let words = lines
        .iter()
        .flat_map(|line| line.text.split(|c| is_blank(c) || "{}".contains(c)));
    for (key, value) in words.filter_map(|word| word.split_once('=')) {
        if record.get(key).is_none() {
            record.set(key, value);
        }
    }
    record
}

/// The `alice` of `alice(2001)`, and the limit of `100(80)`.
fn without_brackets(text: &str) -> &str {
    text.split('(').next().unwrap_or(text)
}

/// The limits as `sacctmgr` would print them, with what has been spent of those on minutes.
fn limits(shown: &Record) -> Record {
    let mut record = Record::at(shown.line);
    let is_limit = |key: &str| {
        ["grp", "max", "min"]
            .iter()
            .any(|start| key.starts_with(start))
    };
    for (key, value) in shown.fields().filter(|(key, _)| is_limit(key)) {
        let set = items(value)
            .map(without_brackets)
            .filter(|item| !item.ends_with('N'));
        let key = key.trim_end_matches("pj");
        record.set(key, &set.collect::<Vec<_>>().join(","));
    }
    let spent = |item: &str| {
        let (limit, spent) = item.strip_suffix(')')?.split_once('(')?;
        Some(match limit.split_once('=') {
            Some((resource, _)) => format!("{resource}={spent}"),
            None => spent.into(),
        })
    };
    for (limit, key) in [("GrpTRESMins", "GrpTRESRaw"), ("GrpWall", "GrpWallRaw")] {
        let spent: Vec<String> = items(shown.text(limit)).filter_map(spent).collect();
        record.set(key, &spent.join(","));
    }
    record
}
