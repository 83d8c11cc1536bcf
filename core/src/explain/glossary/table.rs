//! Makes entries of the glossary's lines.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Check, GlossaryEntry, LimitColumns};
use crate::syntax::catalog::glossary::{fields, keys, pairs, section};
use crate::syntax::values::choice;
use crate::view::RemedyKind;

/// The entry with the longest of the words that fit.
pub fn find(name: &str, fits: impl Fn(&str) -> bool) -> Option<GlossaryEntry> {
    let fitting = keys(name).filter(|(_, key)| fits(key));
    let (place, _) = fitting.max_by_key(|(_, key)| key.len())?;
    let words = section(name).nth(place)?.split(" | ").next()?;
    let mut entry = GlossaryEntry {
        name: words,
        page: [slug(name), slug(words)].join("/"),
        ..GlossaryEntry::default()
    };
    for (field, text) in fields(name, place) {
        match field {
            "means" => entry.meaning = text.into(),
            "not" => entry.mistaken = text,
            "cause" => entry.causes.push(text),
            "next" => entry.topics = text.split(' ').collect(),
            "check" => entry.checks = text.split(' ').filter_map(check).collect(),
            "never" => entry.never = true,
            "cure" => entry.cure = cure(text),
            "setting" => entry.limit.get_or_insert_default().columns = text,
            "demo" | "unplayed" => {}
            _ => debug_assert!(false, "the table has no field {field}"),
        }
    }
    Some(entry)
}

/// As `web/book/glossary.js` names the pages.
fn slug(words: &str) -> String {
    let words = words.replace('*', "tres").to_ascii_lowercase();
    let parts = words.split(|c: char| !c.is_ascii_alphanumeric());
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("-")
}

fn check(name: &str) -> Option<Check> {
    let checks = [
        ("size", Check::Size),
        ("cpus", Check::Cpus),
        ("memory", Check::Memory),
        ("gres", Check::Gres),
        ("features", Check::Features),
        ("time", Check::Time),
        ("partition", Check::Partition),
        ("closed", Check::Closed),
        ("access", Check::Access),
        ("limits", Check::Limits),
        ("array", Check::Array),
        ("licences", Check::Licences),
        ("script", Check::Script),
        ("outage", Check::Outage),
        ("power", Check::Power),
        ("holder", Check::Holder),
        ("busy", Check::Busy),
        ("ahead", Check::Ahead),
        ("dependency", Check::Dependency),
        ("begin", Check::Begin),
        ("reservation", Check::Reservation),
        ("maintenance", Check::Maintenance),
    ];
    let check = choice(name, &checks).ok();
    debug_assert!(check.is_some(), "the table has no check {name}");
    check
}

fn cure(text: &'static str) -> Option<(RemedyKind, &'static str, &'static str)> {
    let [who, summary, line] = text.split(" | ").collect::<Vec<_>>()[..] else {
        return None;
    };
    let kind = match who {
        "user" => RemedyKind::User,
        "administrator" => RemedyKind::Administrator,
        _ => RemedyKind::Configuration,
    };
    Some((kind, summary, line))
}

/// Composes the entry of a reason such as `QOSMaxGRESPerUser` from its owner, resource and scope.
pub fn limit(reason: &str) -> Option<GlossaryEntry> {
    let reason = reason.to_ascii_lowercase();
    let name = reason.strip_suffix("limit").unwrap_or(&reason);
    let of_association = name.strip_prefix("assoc");
    let scope = of_association
        .or(name.strip_prefix("qos"))
        .or(Some(name).filter(|name| name.starts_with("max")))?;
    let (mut entry, resource) = pairs("resources").find_map(|(word, resource)| {
        let fits = |key: &str| key.replace('*', word).eq_ignore_ascii_case(scope);
        Some((find("limits", fits)?, resource))
    })?;
    let (tres, words) = resource.split_once(' ')?;
    let (owner, topic) = match of_association {
        Some(_) => ("the account or association", "associations"),
        None => ("the QOS", "qos"),
    };
    entry.meaning = entry
        .meaning
        .replace("{owner}", owner)
        .replace("{resource}", words);
    for limits in entry.topics.iter_mut().filter(|name| **name == "limits") {
        *limits = topic;
    }
    entry.checks.push(Check::Limits);
    entry.limit = entry.limit.map(|limit| LimitColumns {
        of_qos: of_association.is_none(),
        resource: if entry.name.contains('*') { tres } else { "" },
        ..limit
    });
    Some(entry)
}
