//! `check`, `diff`, `link` and `draw`, as a documentation build or a reviewer uses them.

mod program;

use program::{file, slurmscope};
use slurmscope::api;

const SCENARIO: &str = "\
-- slurm.conf --
SelectTypeParameters=CR_Core
NodeName=n[1-2] CPUs=4
PartitionName=main Nodes=ALL Default=YES
-- commands --
alice$ sbatch -J first -c4 -t 60
bob$ sbatch -J wide -N2 -c4 -t 60
carol$ sbatch -J small -c4 -t 90 --wrap 'sleep 30m'
schedule
backfill
";

fn failure(expectation: &str) -> Option<String> {
    let checked = api::check(&format!("{SCENARIO}{expectation}\n"));
    assert_eq!(checked.errors, []);
    checked
        .failures
        .first()
        .map(|failure| failure.message.clone())
}

#[test]
fn true_expectations_hold() {
    for expectation in [
        "expect 1 State=running Nodes=n1 NumCPUs=4 Start=0 End=60",
        "expect wide Reason=Resources Start=1:00:00 Nodes>=n2",
        "expect 3 State!=RUNNING Start>=2:00:00 TimeLimit<=90",
        "sbatch --mem=9T\nexpect Error=\"not available\"",
        "sbatch --no-such-option\nexpect Error=unrecognized",
    ] {
        assert_eq!(failure(expectation), None, "{expectation}");
    }
}

#[test]
fn a_false_expectation_says_what_is_the_case() {
    for (expectation, message) in [
        ("expect 2 Reason=Priority", "Job 2 has Reason=Resources."),
        ("expect first Nodes=n2", "Job 1 has Nodes=n1."),
        ("expect 2 NumCPUs=8", "Job 2 has no NumCPUs yet."),
        ("expect 9 State=RUNNING", "There is no job 9."),
        ("expect Error=denied", "The command above was not refused."),
    ] {
        assert_eq!(failure(expectation).as_deref(), Some(message));
    }
}

#[test]
fn an_expectation_sees_only_the_lines_above_it() {
    assert_eq!(
        failure("expect 1 State=RUNNING\nadvance 70\nexpect 1 State=TIMEOUT"),
        None
    );
}

#[test]
fn check_tells_a_stale_example_from_a_broken_one() {
    let good = file(
        "good.case",
        &format!("{SCENARIO}expect 2 Reason=Resources\n"),
    );
    let stale = file("stale.case", &format!("{SCENARIO}expect 2 State=RUNNING\n"));
    let broken = file("broken.case", &format!("{SCENARIO}expect 2 Colour=red\n"));
    assert_eq!(slurmscope(&["check", &good]).0, 0);
    assert_eq!(slurmscope(&["check", &stale, &good]).0, 1);
    assert_eq!(slurmscope(&["check", &broken, &stale]).0, 2);
    assert_eq!(slurmscope(&["check", "no-such.case"]).0, 2);
}

#[test]
fn a_scenario_past_a_limit_is_bad_input() {
    let huge = file("huge.case", &SCENARIO.replace("n[1-2]", "n[1-999999]"));
    let (status, complaint) = slurmscope(&["replay", &huge]);
    assert!(
        status == 2 && complaint.contains("past the limit"),
        "{complaint}"
    );
}

#[test]
fn a_comparison_finds_the_moved_job_and_the_parting() {
    let before = format!("{SCENARIO}run\n");
    let comparison = api::diff(&before, &before.replace("-t 90", "-t 40"));
    let [moved] = &comparison.moved[..] else {
        panic!("{comparison}")
    };
    assert_eq!((moved.job.as_str(), moved.start[1]), ("3", Some(0)));
    assert!(comparison.mean_wait[1] < comparison.mean_wait[0]);
    assert!(comparison.utilisation[1] > comparison.utilisation[0]);
    let parting = comparison.parting.unwrap();
    assert!(
        parting.decision[0].starts_with("Job 3 waits."),
        "{}",
        parting.decision[0]
    );
    assert_eq!(
        (parting.step[1].as_str(), parting.decision[1].as_str()),
        ("10", "Job 3 starts on n2.")
    );
}

#[test]
fn an_added_job_does_not_shift_the_others() {
    let more = SCENARIO.replace("alice$", "dave$ sbatch --hold\nalice$");
    let comparison = api::diff(SCENARIO, &more);
    assert_eq!(
        (
            comparison.moved.len(),
            comparison.unmoved,
            comparison.parting
        ),
        (1, 3, None)
    );
}

#[test]
fn a_link_stands_in_for_a_file() {
    let path = file("linked.case", SCENARIO);
    let (_, link) = slurmscope(&["link", &path, "--base", "https://example.org/app/"]);
    assert!(link.starts_with("https://example.org/app/#v1&"), "{link}");
    assert_eq!(
        slurmscope(&["replay", link.trim()]),
        slurmscope(&["replay", &path])
    );
    let (status, complaint) = slurmscope(&["replay", &link[..link.len() - 9]]);
    assert!(
        status == 2 && complaint.contains("cut short"),
        "{complaint}"
    );
}

#[test]
fn a_job_name_stays_text_in_pictures_and_markdown() {
    let path = file("named.case", &SCENARIO.replace("-J first", "-J '<script>'"));
    for arguments in [
        ["draw", "map", &path, "--job=1"],
        ["draw", "timeline", &path, "--job=1"],
        ["why", &path, "1", "--markdown"],
    ] {
        let (status, output) = slurmscope(&arguments);
        assert!(
            status == 0 && output.contains("n1") && !output.contains("<script>"),
            "{output}"
        );
    }
}
