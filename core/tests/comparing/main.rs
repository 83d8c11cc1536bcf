//! `history`, `diff` and `sweep`, as an administrator uses them.

mod histories;
#[path = "../program/mod.rs"]
mod program;
mod sweeps;

use serde_json::Value;

#[track_caller]
fn printed(arguments: &[&str]) -> String {
    let (status, text) = program::slurmscope(arguments);
    assert_eq!(status, 0, "{text}");
    text
}

#[track_caller]
fn json(arguments: &[&str]) -> Value {
    serde_json::from_str(&printed(&[arguments, &["--json"]].concat())).unwrap()
}
