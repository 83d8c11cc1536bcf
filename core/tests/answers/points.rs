//! Answers that must come to the point that their reader cares about.

use slurmscope::api::{Answer, RemedyKind};

use crate::support::{assert_says, edited, fix, why};

const SUSPENDED: &str = include_str!("cases/gang-suspend.case");
const BUSY_NODE: &str = include_str!("cases/nodelist-busy.case");

fn lines(answer: &Answer, phrase: &str) -> Vec<String> {
    fix(answer, phrase).lines.clone()
}

#[test]
fn fair_share_orders_the_queue_and_ends_no_job() {
    let answer = why(include_str!("cases/fairshare-running-jobs.case"), "4", None);
    assert_says(
        &answer,
        &[
            "job 1 has the whole node",
            "fair share puts it first",
            "ends none",
        ],
    );
    assert!(answer.search_note.contains("found no fix"), "{answer}");
}

#[test]
fn a_suspended_job_is_told_by_whom_and_until_when() {
    let answer = why(SUSPENDED, "1", None);
    assert_eq!(answer.question, "Why is job 1 suspended?");
    assert_says(&answer, &["Job 2 has its cores", "PriorityTier=5"]);
    assert_eq!(answer.outlook, "It resumes at 01:20, in 49 min.");
    let by_hand = edited(
        SUSPENDED,
        &[("bob$ sbatch", "scontrol suspend 1\nbob$ sbatch")],
    );
    let answer = why(&by_hand, "1", None);
    assert_says(&answer, &["An administrator suspended it"]);
    assert_eq!(answer.untried[0].lines, ["scontrol resume 1"]);
}

#[test]
fn a_named_node_that_is_busy_is_not_called_broken() {
    assert_says(
        &why(BUSY_NODE, "3", None),
        &["w2, which is only busy", "job 1"],
    );
}

#[test]
fn a_mistyped_limit_is_named_and_the_job_is_not_starved_to_meet_it() {
    let answer = why(include_str!("cases/qos-memory-units.case"), "1", None);
    assert_says(&answer, &["16 GB", "500 MB", "mistyped", "500G"]);
    assert_eq!(answer.remedies[0].kind, RemedyKind::Administrator);
    assert!(
        fix(&answer, "--mem=500M")
            .effect
            .contains("make do with 500 MB")
    );
}

#[test]
fn a_job_over_a_limit_is_told_why_the_limit_was_not_applied() {
    let answer = why(include_str!("cases/qos-not-enforced.case"), "1", None);
    assert_says(
        &answer,
        &[
            "AccountingStorageEnforce is not set",
            "12 CPUs",
            "only 2 CPUs",
        ],
    );
}

#[test]
fn too_many_nodes_are_not_told_as_cpus() {
    let answer = why(include_str!("cases/srun-too-many-nodes.case"), "1", None);
    assert_says(&answer, &["-N4 asks for 4 nodes, and partition test has 1"]);
}

#[test]
fn a_job_that_ended_unstarted_is_told_what_it_had_waited_for() {
    let answer = why(&format!("{BUSY_NODE}alice$ scancel 2\n"), "2", None);
    assert_says(
        &answer,
        &["ended it", "waited for", "job 1 has the whole node"],
    );
}

#[test]
fn an_end_on_another_day_has_its_day() {
    let long = edited(BUSY_NODE, &[("-t 5", "-t 1-0")]);
    let answer = why(&format!("{long}advance 1500\n"), "1", None);
    assert!(
        answer.outlook.contains("Mon 00:00, and ended at Tue 00:00"),
        "{answer}"
    );
}

#[test]
fn a_resubmission_uses_the_owners_script() {
    let answer = why(BUSY_NODE, "2", None);
    assert_eq!(
        lines(&answer, "Drop --nodelist"),
        ["alice$ sbatch --exclusive --time=5 YOUR_SCRIPT && scancel 2"]
    );
    let script = "-- run.sh --\n#!/bin/sh\n#SBATCH -w w2 -t 5\n./solver\n-- commands --";
    let scenario = edited(
        BUSY_NODE,
        &[
            ("-- commands --", script),
            ("-w w2 --exclusive -t 5", "--exclusive run.sh 'a b'"),
        ],
    );
    assert_eq!(
        lines(&why(&scenario, "2", None), "Drop --nodelist"),
        [
            "# First take --nodelist out of the #SBATCH lines of run.sh",
            "alice$ sbatch --exclusive run.sh 'a b' && scancel 2"
        ]
    );
}

#[test]
fn a_fix_that_loses_a_dependency_says_so() {
    let scenario = format!("{BUSY_NODE}alice$ sbatch -d afterany:2 -t 5\nschedule\n");
    let answer = why(&scenario, "2", None);
    assert!(
        fix(&answer, "Drop --nodelist")
            .effect
            .contains("Job 5 depends on the old job")
    );
    let answer = why(&scenario, "5", None);
    assert!(
        fix(&answer, "Drop --dependency")
            .effect
            .contains("without waiting")
    );
}

#[test]
fn a_hold_is_released_even_where_the_job_then_waits() {
    let endless = edited(BUSY_NODE, &[(" -t 5", "")]);
    let answer = why(&format!("{endless}alice$ scontrol hold 2\n"), "2", None);
    assert_eq!(answer.untried[0].lines, ["alice$ scontrol release 2"]);
}

#[test]
fn no_fix_is_a_partition_that_the_owner_may_be_barred_from() {
    let with = |access: &str| {
        let lab =
            format!("Nodes=w[1-3] Default=YES\nPartitionName=lab Nodes=w2 PriorityTier=2 {access}");
        let answer = why(
            &edited(BUSY_NODE, &[("Nodes=ALL Default=YES", &lab)]),
            "4",
            None,
        );
        answer.to_string().contains("--partition=lab")
    };
    assert!(with("") && !with("AllowAccounts=chemistry"));
}

#[test]
fn a_node_that_registered_short_is_not_simply_resumed() {
    let drain = "scontrol update NodeName=w[1-3] State=DRAIN Reason='Low RealMemory (reported:7800 < 100.00% of configured:8000)'";
    let answer = why(
        &edited(
            BUSY_NODE,
            &[("-- commands --", &format!("-- commands --\n{drain}"))],
        ),
        "1",
        None,
    );
    assert!(answer.remedies.is_empty(), "{answer}");
    assert!(
        answer.untried[0]
            .summary
            .contains("lower RealMemory to 7800 or less")
    );
}
