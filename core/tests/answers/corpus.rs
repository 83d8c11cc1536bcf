//! Every job that is refused or left waiting, after every pass of the recorded cases, gets a specific cause.

use std::fs;
use std::path::{Path, PathBuf};

use slurmscope::api::Answer;

use crate::support::{self, glance, on, played};

/// What a finding says when it only adds up the nodes' own.
const TOTALS: [&str; 4] = [
    "none fits",
    "none is left to it",
    "finds no room for it",
    "--nodelist ties it to",
];

pub fn recorded_cases(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let cases = paths.into_iter().flat_map(|path| match path.is_dir() {
        true => recorded_cases(&path),
        false => Vec::from_iter(
            path.extension()
                .is_some_and(|end| end == "jsonl")
                .then(|| path.with_extension("case")),
        ),
    });
    cases.collect()
}

/// What keeps an answer from being specific, or from agreeing with itself.
fn flaw(answer: &Answer) -> Option<&'static str> {
    let findings = || answer.blockers.iter().flat_map(|blocker| &blocker.findings);
    let is_total = |sentence: &str| TOTALS.iter().any(|total| sentence.contains(total));
    let on_nodes: u32 = answer.blockers.iter().map(|blocker| blocker.count).sum();
    let mut counts = answer.funnel.iter().map(|sieve| sieve.nodes);
    // No check fails for a job that is next, or that named jobs are about to overtake.
    let is_unopposed =
        answer.outlook.starts_with("The next") || answer.summary.contains("pass will start job");
    let flaws = [
        (
            answer.summary.is_empty() || answer.summary.ends_with(": "),
            "no summary",
        ),
        (!support::is_short(&answer.summary), "a long summary"),
        (answer.summary.contains("given below"), "no wording fits"),
        (answer.outlook.is_empty(), "no outlook"),
        (
            answer.summary.starts_with("It fits") && answer.summary.contains("none is left"),
            "fits, and yet not",
        ),
        (
            !is_unopposed && findings().all(|finding| is_total(&finding.sentence)),
            "no cause",
        ),
        (
            answer.summary.contains("none fits") && on_nodes == 0,
            "no node's cause",
        ),
        (
            answer.funnel.iter().any(|sieve| sieve.condition.is_empty()),
            "a nameless condition",
        ),
        (!counts.clone().rev().is_sorted(), "a funnel that widens"),
        (
            counts.next_back() == Some(0) && findings().next().is_none(),
            "nodes vanish",
        ),
        (
            answer.never != answer.outlook.starts_with("Never"),
            "never, and yet not",
        ),
        (
            answer.never && answer.start.is_some(),
            "never, with a start",
        ),
    ];
    flaws
        .into_iter()
        .find(|(is_so, _)| *is_so)
        .map(|(_, flaw)| flaw)
}

/// Asks every `stride`th question of the case. Gives their number, and adds the flaws.
fn examine(case: &Path, stride: usize, flaws: &mut Vec<String>) -> usize {
    let text = fs::read_to_string(case).unwrap();
    let recording = fs::read_to_string(case.with_extension("jsonl")).unwrap();
    let first: serde_json::Value = serde_json::from_str(recording.lines().next().unwrap()).unwrap();
    let release = first["slurm"].as_str();
    let text = release.map_or(text.clone(), |release| on(release, &text));
    let mut session = played(&text);
    let (lines, mut questions) = (Vec::from_iter(text.lines()), Vec::new());
    let rows = support::replay(&text);
    for row in &rows {
        if !row.is_error {
            let waiting = row.jobs.iter().filter(|(_, job)| job["state"] == "PENDING");
            questions.extend(waiting.map(|(id, _)| (id.clone(), row.line)));
        } else if lines[row.line as usize - 1].contains("sbatch ") {
            questions.push((format!("line:{}", row.line), row.line));
        }
    }
    let asked = questions.iter().step_by(stride).map(|(job, line)| {
        let problem = match glance(&mut session, job, *line) {
            Ok(answer) => flaw(&answer).map(|flaw| format!("{flaw}: {}", answer.summary)),
            Err(error) => Some(error),
        };
        flaws.extend(
            problem.map(|problem| format!("{} {job} --line {line}: {problem}", case.display())),
        );
    });
    let asked = asked.count();
    let last = lines.len() as u32;
    let all_jobs = rows.last().into_iter().flat_map(|row| row.jobs.keys());
    for job in all_jobs.step_by(stride.min(5)) {
        let summary = glance(&mut session, job, last).map(|answer| answer.summary);
        let long = summary
            .ok()
            .filter(|text| !support::is_short(text) || text.contains("given below"));
        flaws.extend(long.map(|text| format!("{} {job}: a long summary: {text}", case.display())));
    }
    asked
}

fn assert_all_specific(cases: impl Iterator<Item = PathBuf>, stride: usize) {
    let mut flaws = Vec::new();
    let asked: usize = cases.map(|case| examine(&case, stride, &mut flaws)).sum();
    println!("{} of {asked} answers are specific", asked - flaws.len());
    assert!(asked > 20 && flaws.is_empty(), "{}", flaws.join("\n"));
}

#[test]
fn a_sample_of_the_waiting_and_refused_jobs_get_a_specific_cause() {
    let cases = recorded_cases(&support::path("tests/cases/generated"));
    assert_all_specific(cases.into_iter().step_by(17), 19);
}

#[test]
#[ignore = "takes minutes, even with --release"]
fn every_waiting_or_refused_job_gets_a_specific_cause() {
    assert_all_specific(recorded_cases(&support::path("tests/cases")).into_iter(), 1);
}
