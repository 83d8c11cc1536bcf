//! Partition lines, and weights of resources, that keep the controller from starting.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::entry::{Entries, Entry};
use super::faults::{Faults, OLDEST_RECORDED, code};
use super::nodes::{compressed, listed};
use super::site::Site;
use super::values::{self, has_item, is_preempt_mode, is_standard_tres, is_tres};
use crate::model::hostlist;
use crate::model::release::Release;
use crate::syntax::limits;
use crate::syntax::values::{is_any, unit};
use crate::view::Grade;

pub fn check(site: &Site, faults: &mut Faults) {
    let undefined = |line: &Entries| {
        let mut names = hostlist::expand(line.value("Nodes"), limits::NODES).unwrap_or_default();
        names.retain(|name| !site.config.node_ids.contains_key(name));
        names.retain(|name| !name.eq_ignore_ascii_case("ALL"));
        names
    };
    let sets = site.lines("NodeSet");
    let sets = sets
        .map(|line| (line.head().value.as_str(), undefined(line)))
        .collect();
    let mut seen = BTreeSet::new();
    for line in site.with_defaults("PartitionName") {
        let head = line.head();
        if !seen.insert(head.value.clone()) {
            let message = format!("The partition {} is defined twice.", code(&head.value));
            (faults.wont_start(head.span, message).since(OLDEST_RECORDED))
                .fix("Join the two lines.");
            continue;
        }
        values::check(&line, values::PARTITION, faults);
        if let Some(entry) = line.get("Nodes") {
            nodes(site, entry, &sets, faults);
        }
        if let Some(entry) = line
            .get("PreemptMode")
            .filter(|mode| !is_preempt_mode(&mode.value))
        {
            let is_fatal = site.config.release < Release(24, 11, 0);
            let grade = if is_fatal {
                Grade::WontStart
            } else {
                Grade::NotAsMeant
            };
            let message = format!(
                "{} is not valid. It takes OFF, CANCEL, REQUEUE or SUSPEND.",
                entry.code()
            );
            faults.add(grade, entry.span, message);
        }
        for entry in ["QOS", "AllowQos", "DenyQos"]
            .iter()
            .filter_map(|name| line.get(name))
        {
            if site.is_whole && !site.has_database && !is_any(&entry.value, &["ALL", ""]) {
                let message = format!(
                    "{} names a QOS, and without an accounting database there is none.",
                    entry.code()
                );
                (faults
                    .wont_start(entry.span, message)
                    .since(Release(26, 5, 0)))
                .fix("Set `AccountingStorageType=accounting_storage/slurmdbd`, or delete this.");
            }
        }
        if let Some(entry) = line.get("TRESBillingWeights") {
            weights(site, entry, faults);
        }
    }
    let weighed = site.general.get("PriorityWeightTRES");
    if let Some(entry) = weighed.filter(|_| site.config.priority.multifactor) {
        weights(site, entry, faults);
    }
}

/// `sets` has the names in each node set that are no nodes.
fn nodes(site: &Site, entry: &Entry, sets: &BTreeMap<&str, Vec<String>>, faults: &mut Faults) {
    if entry.value.eq_ignore_ascii_case("ALL") {
        return;
    }
    let mut names = listed(entry, faults);
    names.retain(|name| !site.config.node_ids.contains_key(name));
    if names.iter().any(|name| name.eq_ignore_ascii_case("ALL")) {
        faults
            .wont_start(entry.span, "`ALL` must stand alone in `Nodes`.")
            .fix("Write `Nodes=ALL`.");
        return;
    }
    let through_sets = names
        .iter()
        .filter_map(|name| sets.get(name.as_str()))
        .flatten();
    let unknown = names
        .iter()
        .filter(|name| !sets.contains_key(name.as_str()));
    let unknown: Vec<&String> = unknown.chain(through_sets).take(limits::NODES).collect();
    if site.is_whole && !unknown.is_empty() {
        let message = format!(
            "No `NodeName` line defines {}, which this partition lists.",
            compressed(unknown)
        );
        faults
            .wont_start(entry.span, message)
            .fix("Define the nodes, or leave them out. Letter case and leading zeros count.");
    }
}

fn weights(site: &Site, entry: &Entry, faults: &mut Faults) {
    for item in entry.items().take(100) {
        let span = entry.span_of(item);
        let (name, weight) = item.split_once('=').unwrap_or((item, "?"));
        let suffix =
            weight.trim_start_matches(|c: char| c.is_ascii_digit() || " .+-eE".contains(c));
        let is_weight = suffix.is_empty() || suffix.get(..1).and_then(unit).is_some();
        let is_tracked =
            is_standard_tres(name) || has_item(site.general.value("AccountingStorageTRES"), name);
        if !is_weight || !is_tres(name) {
            let message = format!(
                "{} in `{}` is not a resource with its weight.",
                code(item),
                entry.name
            );
            (faults.wont_start(span, message).since(OLDEST_RECORDED))
                .fix("Write a list such as `CPU=1.0,Mem=0.25G,GRES/gpu=2`, without spaces.");
        } else if !is_tracked && site.is_whole && !site.has_database {
            let message = format!(
                "`{}` weighs {}, which only an accounting database can track.",
                entry.name,
                code(name)
            );
            (faults.wont_start(span, message).since(OLDEST_RECORDED))
                .fix("Use `slurmdbd` and list it in `AccountingStorageTRES`, or leave it out.");
        } else if !is_tracked && site.is_whole {
            let message = format!(
                "`{}` weighs {}, which `AccountingStorageTRES` lacks. The controller starts only if the database has tracked it before.",
                entry.name,
                code(name)
            );
            faults
                .not_as_meant(span, message)
                .fix("Add it to `AccountingStorageTRES`.");
        }
    }
}
