//! Every field that real Slurm has been recorded to print has its standing in the catalog.

use std::collections::BTreeSet;

use serde_json::{Deserializer, Value};

use crate::import::scan::json_fields::{self, Fields};
use crate::syntax::catalog::{Catalog, output};
use crate::syntax::tests::recorded_cases;

/// A record's name in the catalog, how its text begins, its key in JSON, and what is read from there.
type Kind = (&'static str, &'static [&'static str], &'static str, Fields);

fn records() -> [Kind; 8] {
    [
        ("node", &["NodeName="], "nodes", json_fields::NODE),
        (
            "partition",
            &["PartitionName="],
            "partitions",
            json_fields::PARTITION,
        ),
        ("job", &["JobId="], "jobs", json_fields::job().leak()),
        (
            "reservation",
            &["ReservationName="],
            "reservations",
            json_fields::RESERVATION,
        ),
        (
            "licence",
            &["LicenseName="],
            "licenses",
            json_fields::LICENCE,
        ),
        ("topology", &["SwitchName=", "BlockName="], "", &[]),
        (
            "association",
            &["Cluster|", "Account|"],
            "associations",
            json_fields::ASSOCIATION,
        ),
        ("QOS", &["Name|"], "qos", json_fields::QOS),
    ]
}

fn names(record: &str) -> impl Iterator<Item = &'static str> {
    let rows = output::all().filter(move |row| row.record == record);
    rows.flat_map(|row| row.names.split(' '))
}

fn is_listed(catalog: &Catalog, record: &str, field: &str) -> bool {
    let is_setting = match record {
        "partition" => catalog.scope("PartitionName").named(field),
        "association" => catalog.scope("sacctmgr association").abbreviated(field),
        "QOS" => catalog.scope("sacctmgr qos").abbreviated(field),
        _ => None,
    };
    is_setting.is_some() || names(record).any(|name| name.eq_ignore_ascii_case(field))
}

fn pastes() -> impl Iterator<Item = String> {
    recorded_cases().into_iter().filter_map(|(_, text)| {
        let (_, paste) = text.split_once("-- paste --\n")?;
        Some(paste.split("-- commands --").next()?.into())
    })
}

fn paths(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    match value
        .as_object()
        .filter(|members| !members.contains_key("set"))
    {
        Some(members) => members
            .iter()
            .for_each(|(key, member)| paths(member, &format!("{path}{key}."), found)),
        None => drop(found.insert(path.into())),
    }
}

#[test]
fn every_field_of_the_recorded_text_is_listed() {
    let mut seen = BTreeSet::new();
    for paste in pastes() {
        let mut record = None;
        for line in paste
            .lines()
            .filter(|line| !line.contains(" Name=") && !line.contains('"'))
        {
            if !line.starts_with(' ') {
                let begins = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
                record = records()
                    .iter()
                    .find(|kind| begins(kind.1))
                    .map(|kind| kind.0);
            }
            let fields: Vec<String> = match record {
                Some("association" | "QOS") => {
                    line.split('|').map(|name| name.replace(' ', "")).collect()
                }
                _ => line
                    .split(' ')
                    .filter_map(|word| Some(word.split_once('=')?.0.into()))
                    .collect(),
            };
            seen.extend(record.into_iter().cycle().zip(fields));
            record = record.filter(|_| !line.contains('|') || line.contains('='));
        }
    }
    let kinds: BTreeSet<&str> = seen.iter().map(|(record, _)| *record).collect();
    assert_eq!(kinds.len(), records().len());
    let catalog = Catalog::load();
    seen.retain(|(record, field)| !is_listed(catalog, record, field));
    assert!(seen.is_empty(), "add these to output.txt: {seen:?}");
}

#[test]
fn every_field_of_the_recorded_json_is_listed() {
    let documents: Vec<Value> = pastes()
        .flat_map(|paste| {
            let parse = |(at, _)| {
                Deserializer::from_str(&paste[at..])
                    .into_iter()
                    .next()?
                    .ok()
            };
            paste
                .match_indices("\n{")
                .filter_map(parse)
                .collect::<Vec<_>>()
        })
        .collect();
    assert!(!documents.is_empty());
    let (catalog, mut lacking) = (Catalog::load(), Vec::new());
    for (record, _, key, read) in records() {
        let mut seen = BTreeSet::new();
        for member in documents
            .iter()
            .filter_map(|value| value[key].as_array())
            .flatten()
        {
            paths(member, "", &mut seen);
        }
        let heading = format!("{record}, in JSON");
        let listed = read.iter().flat_map(|(_, paths, _)| paths.split(' '));
        // A path that is read covers nothing below it, as older releases had a value where newer ones have an object.
        let read_paths: Vec<String> = listed.map(|path| format!("{path}.")).collect();
        seen.retain(|path| {
            !read_paths.contains(path)
                && !names(&heading).any(|name| path.starts_with(&format!("{name}.")))
        });
        lacking.extend(seen.into_iter().map(|path| format!("{heading}: {path}")));
        let unlisted = read
            .iter()
            .filter(|(name, ..)| !is_listed(catalog, record, name));
        lacking.extend(unlisted.map(|(name, ..)| format!("{record}: {name}")));
    }
    assert!(lacking.is_empty(), "add these to output.txt: {lacking:#?}");
}

#[test]
fn every_column_of_the_sample_tables_is_listed() {
    let mut seen = BTreeSet::new();
    for name in ["tables.txt", "sacct.txt", "sacct-exclusive-and-qos.txt"] {
        for line in super::sample(name).lines().map(str::trim) {
            let columns: Vec<&str> = line
                .split([' ', '|'])
                .filter(|one| !one.is_empty())
                .collect();
            let program = match columns[..] {
                ["JobID", ..] => "sacct",
                ["JOBID", ..] if columns.contains(&"NODES") => "squeue",
                ["PARTITION" | "NODELIST" | "REASON", ..] => "sinfo",
                _ => continue,
            };
            seen.extend(columns.iter().map(|column| (program, column.to_string())));
        }
    }
    let programs: BTreeSet<&str> = seen.iter().map(|(program, _)| *program).collect();
    assert_eq!(programs.len(), 3);
    seen.retain(|(program, column)| {
        !names(&format!("columns of {program}")).any(|name| name == column)
    });
    assert!(seen.is_empty(), "add these to output.txt: {seen:?}");
}
