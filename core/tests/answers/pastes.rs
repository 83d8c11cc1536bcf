//! Answers to what people paste, which is seldom enough to replay.

use std::fs;

use slurmscope::api::{self, Answer, Certainty};

use crate::support::{assert_says, path};

fn paste(name: &str) -> String {
    fs::read_to_string(path(&format!("tests/samples/asked/{name}.txt"))).unwrap()
}

/// The answer, held to what every answer promises.
#[track_caller]
fn ask(text: &str, job: &str) -> Answer {
    let answer = api::why(text, job, None).unwrap();
    assert!(
        (1..=240).contains(&answer.summary.chars().count()),
        "{answer}"
    );
    assert!(
        answer.certainty == Certainty::Known || !answer.next.is_empty(),
        "{answer}"
    );
    answer
}

#[track_caller]
fn assert_holds(answer: &Answer, phrases: &[&str]) {
    let text = answer.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "no \"{phrase}\" in:\n{text}");
    }
}

#[test]
fn each_paste_gets_its_cause_and_its_next_command() {
    let rows: [(&str, &str, &[&str], &[&str]); 14] = [
        ("conf-and-nodes-down-reason", "8", &["down"], &["sinfo"]),
        (
            "error-only-reservation",
            "",
            &["no reservation of that name"],
            &["scontrol show reservation"],
        ),
        (
            "fence-after-empty-sinfo",
            "31",
            &["no nodes in partition cloud"],
            &["show node"],
        ),
        (
            "flattened-jobs",
            "71",
            &["Job 70 is ahead", "assoc_limit_stop"],
            &["show node", "--version"],
        ),
        ("flattened-sinfo", "90", &["LLN is on"], &["--version"]),
        (
            "invalid-node-resume",
            "1",
            &["63800"],
            &["RealMemory=63800 or less"],
        ),
        (
            "job-fragment-badconstraints",
            "",
            &["MinCPUsNode=32 is the whole job's size"],
            &["15.08.9"],
        ),
        (
            "prose-with-version",
            "",
            &["21.08.3 to 21.08.5", "21.08.6 fixed"],
            &["-d -o show node"],
        ),
        (
            "sacct-pending-and-sinfo-reason",
            "12",
            &["w[1-2]", "Low RealMemory"],
            &["slurmd -C"],
        ),
        ("script-swallows-sinfo", "1", &["5 nodes", "has 3"], &[]),
        (
            "sinfo-and-submit-error",
            "",
            &["submit filter", "12 hours"],
            &["JobSubmitPlugins", "sbatch or srun line"],
        ),
        (
            "squeue-configuring",
            "5",
            &["vm1 is still powering up after 12 min", "ResumeTimeout"],
            &[],
        ),
        (
            "squeue-only-nodelist",
            "52",
            &["g2, which job 51 holds for up to 7 min 50 s"],
            &[],
        ),
        ("srun-line-dropped", "1", &["4 nodes", "has 1"], &[]),
    ];
    for (name, job, summary, elsewhere) in rows {
        // Each is also what its paste is about.
        for job in [job, ""] {
            let answer = ask(&paste(name), job);
            assert_says(&answer, summary);
            assert_holds(&answer, elsewhere);
        }
    }
}

#[test]
fn a_node_that_registered_short_is_not_offered_a_bare_resume() {
    for name in ["invalid-node-resume", "sacct-pending-and-sinfo-reason"] {
        let answer = ask(&paste(name), "");
        assert_eq!(answer.remedies, []);
        assert!(
            answer.untried[0]
                .summary
                .starts_with("First correct the line"),
            "{answer}"
        );
    }
}

#[test]
fn the_next_commands_output_continues_the_question() {
    let error = "$ sbatch --reservation=class job.sh\nsbatch: error: Batch job submission failed: Requested reservation is invalid\n";
    assert_eq!(ask(error, "").next, ["scontrol show reservation"]);
    let answer = ask(&format!("{error}No reservations in the system\n"), "");
    assert_says(&answer, &["no reservation class"]);
    assert_eq!(answer.certainty, Certainty::Known);
}

#[test]
fn a_job_that_shares_is_known_by_its_own_record() {
    let job =
        "JobId=9 JobState=PENDING Reason=Resources Partition=gpu NumCPUs=4 OverSubscribe=YES\n";
    assert_says(&ask(job, ""), &["--oversubscribe"]);
}

#[test]
fn a_fault_is_not_named_in_a_release_without_it() {
    let answer = ask(
        &paste("prose-with-version").replace("21.08.4", "23.02.7"),
        "",
    );
    assert!(!answer.to_string().contains("21.08"), "{answer}");
}

#[test]
fn a_line_of_the_log_gives_both_sides() {
    let log = "[2035-01-01T08:00:00.000] error: Node w1 has low real_memory size (7821 < 8000)\n";
    assert_says(&ask(log, ""), &["w1 has 7821 MB", "RealMemory=8000"]);
}

#[test]
fn only_text_with_nothing_of_slurms_gets_no_answer() {
    assert!(api::why("Dear all,\nlunch is at noon.\n", "", None).is_err());
    assert_eq!(ask("(QOSMaxGRESPerUser)", "").reason, "QOSMaxGRESPerUser");
}
