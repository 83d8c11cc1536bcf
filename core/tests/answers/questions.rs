//! The kinds of question, and what qualifies an answer.

use slurmscope::api;

use crate::support::{assert_says, case, edited, on, why};

const CLUSTER: &str = "-- slurm.conf --
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
NodeName=a[1-2] CPUs=4 RealMemory=8000
NodeName=b1 CPUs=8 RealMemory=4000
PartitionName=small Nodes=a[1-2] Default=YES
PartitionName=wide Nodes=b1
-- commands --
";

fn ask(commands: &str, job: &str) -> api::Answer {
    why(
        &format!("{CLUSTER}{}\n", commands.replace("; ", "\n")),
        job,
        None,
    )
}

#[test]
fn the_five_layers_lead_from_the_plan_to_its_root() {
    let answer = why(&case("puzzles/idle-nodes-planned"), "3", Some(14));
    assert_eq!(
        (&*answer.reason, answer.never, answer.start),
        ("Priority", false, Some(13_800))
    );
    assert!(
        answer
            .outlook
            .contains("at 03:50, in 3 h 50 min, when job 2 ends"),
        "{answer}"
    );
    let funnel: Vec<u32> = answer.funnel.iter().map(|sieve| sieve.nodes).collect();
    assert_eq!(funnel, [4, 2, 0]);
    let blockers = answer.blockers.iter();
    let groups: Vec<_> = blockers
        .map(|group| (&*group.nodes, &*group.findings[0].jobs[0]))
        .collect();
    assert_eq!(groups, [("n[3-4]", "2"), ("n[1-2]", "1")]);
    assert_eq!(
        answer.chain.last().unwrap().sentence,
        "Job 1 may run until 02:00."
    );
}

#[test]
fn a_job_behind_an_endless_one_is_not_told_never() {
    let answer = ask(
        "sbatch -N2 --exclusive; schedule; sbatch; sbatch -d afterok:2; schedule",
        "3",
    );
    assert!(
        !answer.never && answer.outlook.contains("job 1 has no time limit"),
        "{answer}"
    );
}

#[test]
fn memory_is_enough_only_for_whole_cores() {
    let text = "-- slurm.conf --\nSelectTypeParameters=CR_Core_Memory\n\
            NodeName=n[1-2] CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000\n\
            PartitionName=p Nodes=ALL Default=YES\n-- commands --\n\
            sbatch -N2 --mem=5000\nschedule\nsbatch -n6 --mem-per-cpu=1000\nschedule\n";
    let answer = slurmscope::api::why(text, "2", None).unwrap();
    assert_says(
        &answer,
        &[
            "n1 has 6 CPUs free",
            "3000 MB of free memory is enough for only 2",
        ],
    );
}

#[test]
fn nodes_that_fit_a_part_say_what_limits_them() {
    let answer = ask(
        "sbatch -N2 --mem=6000; schedule; sbatch -n4 --mem-per-cpu=1500; schedule",
        "2",
    );
    assert_says(
        &answer,
        &[
            "job 1 is in the way",
            "a1 has 3 CPUs free",
            "2000 MB of free memory is enough for only 1",
        ],
    );
    assert!(!answer.never, "{answer}");
}

#[test]
fn too_few_nodes_in_service_is_for_good_whatever_else_is_busy() {
    let answer = ask(
        "sbatch -w a1 --exclusive -t 9; sbatch -N2; schedule; scontrol update NodeName=a2 State=DRAIN Reason=fan; schedule",
        "2",
    );
    assert!(answer.never);
    assert_says(
        &answer,
        &[
            "It needs 2 nodes, and at most 1",
            "On a2, the node is drained (fan)",
        ],
    );
}

#[test]
fn nodes_kept_for_a_job_of_another_partition_name_that_job() {
    let urgent = "PartitionName=urgent Nodes=a[1-2] PriorityTier=2\n-- commands --";
    let commands =
        "sbatch --exclusive -t 60\nschedule\nsbatch -p urgent -N2 -t 9\nsbatch -t 5\nschedule\n";
    let answer = why(
        &(edited(CLUSTER, &[("-- commands --", urgent)]) + commands),
        "3",
        None,
    );
    assert_says(&answer, &["It fits on a2 now, but job 2 is ahead of it"]);
}

#[test]
fn a_part_of_a_heterogeneous_job_is_told_which_nodes_another_lacks() {
    let commands = "sbatch -w a1 -n4 -t 60; schedule; sbatch -N2 -t 9 : -p wide -t 9; backfill";
    let answer = ask(commands, "2+1");
    assert_says(
        &answer,
        &["Part 2+0: It needs 2 nodes, and only 1 fits. On a1"],
    );
    assert!(answer.blockers.iter().any(|blocker| blocker.nodes == "a1"));
}

#[test]
fn a_node_that_slurm_excludes_is_not_laid_on_an_option_that_was_not_given() {
    let busy = "sbatch -w a1 -n4 -t 60; schedule";
    let answer = ask(
        &format!("{busy}; sbatch -t 9 : -w a2 -t 9; backfill"),
        "2+0",
    );
    assert_says(
        &answer,
        &["part 2+1 of the job names the node in its --nodelist"],
    );
    let listed = "sbatch -w a[1-2] -n8 -t 60; schedule; sbatch -p all -N1 -w a[1-2] -t 9; schedule";
    let cluster = edited(CLUSTER, &[("wide Nodes=b1", "all Nodes=ALL")]);
    let answer = why(&(cluster + &listed.replace("; ", "\n")), "2", None);
    assert_says(&answer, &["its --nodelist leaves the node out"]);
}

#[test]
fn a_begin_time_from_an_update_is_not_taken_for_a_dependency() {
    let answer = ask(
        "sbatch -t 9; scontrol update JobId=1 StartTime=now+30minutes; schedule",
        "1",
    );
    assert!(answer.outlook.ends_with("at its begin time."), "{answer}");
    let answer = ask("sbatch -t 60; sbatch -d after:1+20 -t 9; schedule", "2");
    assert!(answer.outlook.ends_with("dependency is met."), "{answer}");
}

#[test]
fn a_refusal_has_a_cause_in_each_partition() {
    let answer = ask("sbatch -p small,wide -c6 --mem=6000", "line:9");
    assert_says(
        &answer,
        &["partition small", "6 CPUs", "partition wide", "6000 MB"],
    );
}

#[test]
fn a_refusal_is_not_laid_on_running_jobs_or_on_a_limit_that_only_makes_jobs_wait() {
    let commands = "scontrol update PartitionName=small MaxTime=5; sbatch -N2 --exclusive; schedule; sbatch -t 60 --mem=9000";
    let answer = ask(commands, "line:12");
    assert_says(&answer, &["9000 MB"]);
    assert!(
        !answer.summary.contains("allows") && !answer.to_string().contains("whole node"),
        "{answer}"
    );
}

#[test]
fn a_line_that_sbatch_cannot_read_has_a_cause_too() {
    assert_says(
        &ask("sbatch --bogus", "line:9"),
        &["before the controller sees it", "--bogus"],
    );
}

#[test]
fn a_preempted_job_is_told_so() {
    let example =
        std::fs::read_to_string(crate::support::path("web/examples/preemption.case")).unwrap();
    assert_says(&why(&example, "1", None), &["Job 3 preempted it at 01:30"]);
}

#[test]
fn a_running_job_is_told_why_here() {
    let answer = why(&case("puzzles/idle-nodes-planned"), "3", Some(17));
    assert_eq!(answer.question, "Why does job 3 run on n3?");
    assert_says(&answer, &["It gets n3", "before job 2", "plan for 02:00"]);
}

#[test]
fn an_idle_node_is_told_why_nothing_is_on_it() {
    let answer = why(&case("puzzles/idle-nodes-planned"), "node:n3", Some(14));
    assert_says(
        &answer,
        &["Job 3 cannot use it", "keeps the node for job 2"],
    );
    assert_eq!(answer.outlook, "Backfill plans job 2 here from 02:00.");
    assert_eq!(answer.reason, "planned");
    assert_says(
        &ask("schedule", "node:b1"),
        &["No job waits in its partition wide"],
    );
    assert!(
        ask(
            "scontrol update NodeName=b1 State=DOWN Reason=fan",
            "node:b1"
        )
        .never
    );
}

#[test]
fn a_failing_node_is_idle_because_of_that() {
    let answer = ask(
        "scontrol update NodeName=b1 State=FAIL Reason=fan; sbatch -p wide; schedule",
        "node:b1",
    );
    assert_says(&answer, &["marked as failing (fan)"]);
    assert!(answer.never);
}

#[test]
fn a_question_about_nothing_says_what_is_wrong() {
    for (job, error) in [
        ("9", "There is no job 9"),
        ("seven", "is not a job such as"),
        ("line:2", "Line 2 has submitted no job"),
        ("node:z", "There is no node z"),
    ] {
        assert!(api::why(CLUSTER, job, None).unwrap_err().contains(error));
    }
}

#[test]
fn what_is_not_modelled_or_measured_is_said() {
    let scenario = format!("{CLUSTER}sbatch\n");
    let caveats = |scenario: &str| -> String {
        let caveats = why(scenario, "1", None).caveats.into_iter();
        caveats.map(|caveat| caveat.sentence).collect()
    };
    assert_eq!(caveats(&scenario) + &caveats(&on("25.11.7", &scenario)), "");
    let scripted = edited(&scenario, &[("DefMemPerCPU=100", "JobSubmitPlugins=lua")]);
    assert!(caveats(&scripted).contains("JobSubmitPlugins is not modelled"));
    for release in ["23.02.7", "25.11.1", "27.05.0"] {
        assert!(
            caveats(&on(release, &scenario)).contains(&format!("Slurm {release} is unmeasured"))
        );
    }
}
