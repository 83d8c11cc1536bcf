//! Reading cases, playing them, and looking at what an answer says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use slurmscope::api::{self, Answer, Remedy};
use slurmscope::app::{Address, Session, Subject};

pub fn path(from_root: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("..")
        .join(from_root)
}

/// Such as `puzzles/features`.
pub fn case(name: &str) -> String {
    fs::read_to_string(path(&format!("tests/cases/{name}.case"))).unwrap()
}

pub fn on(release: &str, scenario: &str) -> String {
    api::with_release(scenario, release).unwrap()
}

/// Makes each replacement, which must find something.
pub fn edited(scenario: &str, replacements: &[(&str, &str)]) -> String {
    replacements
        .iter()
        .fold(scenario.into(), |text: String, (old, new)| {
            assert!(text.contains(old), "no {old} in {text}");
            text.replace(old, new)
        })
}

/// One row of a recording, with every job's whole state.
pub struct Row {
    pub line: u32,
    pub is_error: bool,
    pub jobs: BTreeMap<String, Map<String, Value>>,
}

fn rows(recording: &str) -> Vec<Row> {
    let (mut rows, mut jobs) = (Vec::new(), BTreeMap::<_, Map<_, _>>::new());
    for row in recording.lines() {
        let row: Value = serde_json::from_str(row).unwrap();
        for (id, fields) in row["jobs"].as_object().into_iter().flatten() {
            match fields.as_object() {
                Some(fields) => jobs.entry(id.clone()).or_default().extend(fields.clone()),
                None => drop(jobs.remove(id)),
            }
        }
        let is_error = row["error"].is_string();
        if is_error || row["jobs"].is_object() {
            let (line, jobs) = (row["line"].as_u64().unwrap() as u32, jobs.clone());
            rows.push(Row {
                line,
                is_error,
                jobs,
            });
        }
    }
    rows
}

pub fn replay(scenario: &str) -> Vec<Row> {
    rows(&api::replay(scenario).text)
}

/// After the scenario's last pass.
pub fn last(scenario: &str) -> Row {
    replay(scenario).pop().unwrap()
}

pub fn after(scenario: &str, line: u32) -> Row {
    let mut rows = replay(scenario).into_iter();
    rows.find(|row| row.line == line).unwrap()
}

impl Row {
    /// The job's reason while it waits, and else its state.
    pub fn word(&self, job: &str) -> &str {
        let fields = &self.jobs[job];
        let reason = fields.get("reason").and_then(Value::as_str);
        reason.or(fields["state"].as_str()).unwrap()
    }

    /// The first node of each of these running jobs.
    pub fn nodes(&self, jobs: impl Iterator<Item = u32>) -> Vec<&str> {
        let first = |job: u32| {
            self.jobs[&job.to_string()]["alloc"]
                .as_object()?
                .keys()
                .next()
        };
        jobs.map(|job| first(job).unwrap().as_str()).collect()
    }
}

pub fn why(scenario: &str, job: &str, line: Option<u32>) -> Answer {
    api::why(scenario, job, line).unwrap()
}

pub fn played(scenario: &str) -> Session {
    let mut session = Session::new(scenario);
    while !session.work().finished {}
    session
}

/// The answer without the search for fixes.
pub fn glance(session: &mut Session, job: &str, line: u32) -> Result<Answer, String> {
    session.why(&Address::after_line(line), &Subject::Job(job.into()))
}

/// Two sentences, 240 characters and three job ids at most.
pub fn is_short(summary: &str) -> bool {
    let mut ids = BTreeSet::new();
    for mention in summary
        .split("ob ")
        .chain(summary.split("obs "))
        .filter(|piece| !summary.starts_with(piece))
    {
        let mention = mention.split(" more").next().unwrap();
        let is_id = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
        let words = mention
            .split(' ')
            .take_while(|word| is_id(word) || *word == "and");
        let is_cut = |word: &&str| summary.contains(&format!("and {word} more"));
        let named = words.filter(is_id).filter(|word| !is_cut(word));
        ids.extend(named.map(|id| id.trim_end_matches(|c: char| !c.is_ascii_digit())));
    }
    summary.chars().count() <= 240 && summary.matches(". ").count() <= 1 && ids.len() <= 3
}

#[track_caller]
pub fn assert_says(answer: &Answer, phrases: &[&str]) {
    assert!(is_short(&answer.summary), "{answer}");
    for phrase in phrases {
        assert!(
            answer.summary.contains(phrase),
            "no \"{phrase}\" in:\n{answer}"
        );
    }
}

/// What a summary has no room for.
#[track_caller]
pub fn assert_details(answer: &Answer, phrases: &[&str]) {
    let findings = answer.blockers.iter().flat_map(|blocker| &blocker.findings);
    let details: String = findings
        .chain(&answer.chain)
        .map(|finding| &*finding.sentence)
        .collect();
    for phrase in phrases {
        assert!(details.contains(phrase), "no \"{phrase}\" in:\n{answer}");
    }
}

/// The fix whose summary holds the phrase, once its own scenario has borne it out.
#[track_caller]
pub fn fix<'a>(answer: &'a Answer, phrase: &str) -> &'a Remedy {
    let mut remedies = answer.remedies.iter();
    let Some(remedy) = remedies.find(|remedy| remedy.summary.contains(phrase)) else {
        panic!("no fix with \"{phrase}\" in:\n{answer}");
    };
    assert!(is_borne_out(remedy), "{}", remedy.scenario);
    remedy
}

pub fn is_borne_out(remedy: &Remedy) -> bool {
    let rows = replay(&remedy.scenario);
    let mut seen = rows.iter().filter_map(|row| row.jobs.get(&remedy.job));
    seen.any(|job| job["state"] != "PENDING" && job.get("start") == Some(&remedy.start.into()))
}
