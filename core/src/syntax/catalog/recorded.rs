//! Holds the table to its word: what it calls used, real Slurm has been seen to act on alike.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::Catalog;
use crate::model::scenario::Standing;
use crate::syntax::{
    parse,
    tests::{CASES, recorded_cases, step_cases},
};

const ENOUGH_CASES: usize = 3;
/// Slurmscope's own syntax, which real Slurm can't be given.
const OWN_SCOPES: [&str; 6] = [
    "playground",
    "recorded",
    "commands",
    "expect",
    "state",
    "workload",
];

#[test]
fn what_is_marked_as_used_is_in_three_cases_that_agree() {
    let differing = fs::read_to_string(format!("{CASES}/differing.txt")).unwrap_or_default();
    let differing: Vec<&str> = differing
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    // Scopes share names, so an entry is known by its place in the table.
    let steps = step_cases()
        .into_iter()
        .map(|(_, text)| (String::new(), text));
    let mut cases_with = BTreeMap::new();
    for (name, text) in recorded_cases().into_iter().chain(steps) {
        if !differing.contains(&name.as_str()) && !name.starts_with("scale/") {
            let settings = parse(&text).settings;
            let places: BTreeSet<_> = settings
                .iter()
                .map(|setting| setting.name.as_ptr())
                .collect();
            for place in places {
                *cases_with.entry(place).or_insert(0) += 1;
            }
        }
    }
    let mut lacking = String::new();
    for scope in Catalog::load()
        .scopes
        .iter()
        .filter(|scope| !OWN_SCOPES.contains(&scope.name))
    {
        for entry in scope
            .entries
            .iter()
            .filter(|entry| entry.standing == Standing::Used)
        {
            let count = cases_with.get(&entry.name.as_ptr()).copied().unwrap_or(0);
            if count < ENOUGH_CASES {
                lacking += &format!("[{}] {} is in {count}\n", scope.name, entry.name);
            }
        }
    }
    assert!(
        lacking.is_empty(),
        "record more cases, or mark these as unverified:\n{lacking}"
    );
}
