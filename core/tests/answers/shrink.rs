//! The smallest case has the job under its id, with the same trouble and little else.

use std::fs;

use slurmscope::api::{self, Answer, Link};
use slurmscope::app::{Lesson, Shrink, lesson_about};

use crate::support::{assert_says, case, glance, last, path, played};

fn answer(scenario: &str, job: &str) -> Answer {
    glance(&mut played(scenario), job, u32::MAX).unwrap()
}

#[track_caller]
fn shrunk(scenario: &str, job: &str) -> String {
    let small = api::shrink(scenario, job, None).unwrap();
    let verdict = |answer: Answer| {
        let code = answer.reason.split(", ").next().map(String::from);
        (code, answer.never, answer.certainty)
    };
    assert_eq!(
        verdict(answer(&small.scenario, &small.job)),
        verdict(answer(scenario, job)),
        "{}",
        small.scenario
    );
    assert!(small.job == job || job.starts_with("line:"));
    small.scenario
}

const CLUSTER: &str = "A secret title
-- slurm.conf --
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
PriorityType=priority/basic
SchedulerParameters=bf_continue,bf_window=2880
NodeName=rack[01-12] CPUs=4 RealMemory=8000 Features=fast
NodeName=spare[1-2] CPUs=4 RealMemory=8000
PartitionName=work Nodes=rack[01-12] Default=YES
PartitionName=spare Nodes=spare[1-2]
-- commands --
";

#[test]
fn a_job_keeps_its_id_and_its_dependency_as_others_go() {
    let commands = "sbatch -p spare -t 10\nbob$ sbatch -t 30 --hold\nsbatch -t 5\nsbatch -t 5 -d afterany:3\n\
                    alice$ sbatch -t 20 -d afterok:2\nscancel 1\nsqueue\nschedule\nexpect 1 State=CANCELLED\n";
    let small = shrunk(&format!("{CLUSTER}{commands}"), "5");
    assert_says(&answer(&small, "5"), &["job 4"]);
    assert_eq!(small.matches("sbatch").count(), 2, "{small}");
    for gone in [
        "spare", "secret", "Features", "bf_", "scancel", "expect", "rack[", "DefMem",
    ] {
        assert!(!small.contains(gone), "{gone} in {small}");
    }
    assert_eq!(last(&small).word("5"), "Dependency");
}

#[test]
fn a_refusal_keeps_its_error_and_its_figures() {
    let text =
        format!("{CLUSTER}sbatch -t 5\r\nalice$ sbatch -t 5 \\\r\n  --mem 9000\r\nsbatch -t 5\r\n");
    let small = api::shrink(&text, "line:13", None).unwrap();
    assert_says(
        &answer(&small.scenario, &small.job),
        &["9000 MB", "8000 MB"],
    );
    assert_eq!(small.scenario.matches("sbatch").count(), 1);
}

#[test]
fn the_question_may_be_asked_at_an_earlier_line() {
    let text = format!(
        "{CLUSTER}sbatch -p spare -N2 --exclusive -t 5\nsbatch -p spare -t 5\nschedule\nrun\n"
    );
    assert!(
        api::shrink(&text, "2", None)
            .unwrap_err()
            .contains("doesn't wait")
    );
    let small = api::shrink(&text, "2", Some(14)).unwrap().scenario;
    assert_eq!(last(&small).word("2"), "Resources");
    assert!(
        api::shrink(&text, "9", None)
            .unwrap_err()
            .contains("no job 9")
    );
}

#[test]
fn a_limit_that_takes_many_jobs_is_lowered_and_said_to_be() {
    let jobs = "alice$ sbatch -t 60\n".repeat(41);
    let text = format!(
        "{CLUSTER}sacctmgr add account lab\nsacctmgr add user alice Account=lab MaxJobs=40\n{jobs}schedule\n\
         -- slurm.conf --\nAccountingStorageEnforce=limits\n"
    );
    let small = shrunk(&text, "41");
    assert!(
        small.contains("was lowered") && small.contains("MaxJobs=1\n"),
        "{small}"
    );
    assert_eq!(small.matches("sbatch").count(), 2, "{small}");
}

#[test]
fn it_has_a_best_so_far_at_every_step() {
    let text = case("pastes/basic-001-text");
    let mut shrink = Shrink::new(&text, "7", None).unwrap();
    for _ in 0..12 {
        assert!(shrink.work());
        assert_eq!(answer(&shrink.best().scenario, "7").reason, "Priority");
    }
    assert!(shrink.progress().lines < 50 && !shrink.progress().is_finished);
}

#[test]
fn a_renamed_case_has_none_of_the_names_and_begins_a_lesson() {
    let text = format!(
        "{CLUSTER}bob$ sbatch -p spare -N2 --exclusive -t 5\nalice$ sbatch -p spare -t 5\nschedule\n"
    );
    let small = api::shrink(&text, "2", None).unwrap().renamed();
    for name in ["alice", "bob", "spare", "secret"] {
        assert!(!small.scenario.contains(name), "{}", small.scenario);
    }
    let link = Link::new(&small.scenario, None, Some(&small.job));
    assert!(link.to_fragment().unwrap().len() < 500);
    let lesson = Lesson::read(&lesson_about(&small.scenario, &small.job).unwrap()).unwrap();
    let faults = lesson.review();
    assert!(
        faults.len() == 1 && faults[0].starts_with("The solution fails"),
        "{faults:?}"
    );
}

/// The last waiting job of each. `SHRINK_EVERY=1` takes all the pastes, and prints their lengths.
#[test]
fn recorded_pastes_shrink_to_forty_lines() {
    let every = std::env::var("SHRINK_EVERY").map_or(22, |every| every.parse().unwrap());
    let files = fs::read_dir(path("tests/cases/pastes")).unwrap();
    let mut files = Vec::from_iter(files.map(|file| file.unwrap().path()));
    files.retain(|file| file.extension().is_some_and(|ending| ending == "case"));
    files.sort();
    let mut lengths = Vec::new();
    for file in files.iter().step_by(every) {
        let text = fs::read_to_string(file).unwrap();
        // A paste's own words can make a cause likely, and only its replay is shrunk.
        let text = api::import(&[("", &text)]).unwrap().scenario;
        let end = last(&text);
        let mut waiting = end.jobs.iter().filter(|(_, job)| job["state"] == "PENDING");
        if let Some((job, _)) = waiting.next_back() {
            lengths.push(shrunk(&text, job).lines().count());
        }
    }
    println!("{lengths:?}");
    let short = lengths.iter().filter(|length| **length <= 40).count();
    assert!(short > 0 && short * 10 >= lengths.len() * 9, "{lengths:?}");
}
