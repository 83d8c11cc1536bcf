//! What was observed on 15.08.8, where every update recomputes a job's `MinCPUsNode`.

use super::play;
use crate::model::ids::JobId;

/// Job 2's `MinCPUsNode` and its reason, or else its state, after the next main pass.
fn outcome(release: &str, shape: &str, commands: &str) -> (u32, String) {
    let controller = play(&format!(
        "-- playground --\nRelease={release}\n-- slurm.conf --\nSelectTypeParameters=CR_Core\n\
         NodeName=n[1-5] Sockets=2 CoresPerSocket=12\nPartitionName=main Nodes=ALL Default=YES\n\
         -- commands --\nbob$ sbatch -N5 --exclusive -t 10\nalice$ sbatch {shape} -t 60\n\
         schedule\n{commands}\nadvance 10\nschedule\n"
    ));
    let job = &controller.jobs[JobId(2)];
    let word = if job.is_pending() {
        job.reason_text()
    } else {
        job.state_text()
    };
    (job.request.min_cpus_per_node, word)
}

#[test]
fn any_update_makes_a_job_of_many_tasks_impossible_until_it_gets_a_node_count() {
    let update = "scontrol update JobId=2 TimeLimit=50\nschedule";
    for (commands, cpus, word) in [
        (
            "scontrol update NodeName=n5 State=DRAIN Reason=repair".into(),
            1,
            "RUNNING",
        ),
        (update.into(), 96, "BadConstraints"),
        (
            "alice$ scontrol update JobId=2 Nice=-5".into(),
            96,
            "BadConstraints",
        ),
        (
            "scontrol hold 2\nscontrol release 2".into(),
            96,
            "BadConstraints",
        ),
        (
            format!("{update}\nscontrol update JobId=2 MinCPUsNode=1\nscontrol release 2"),
            96,
            "BadConstraints",
        ),
        (
            format!("{update}\nscontrol update JobId=2 NumNodes=4"),
            24,
            "JobHeldAdmin",
        ),
        (
            format!("{update}\nscontrol update JobId=2 NumNodes=4\nscontrol release 2"),
            24,
            "RUNNING",
        ),
    ] {
        let commands: String = commands;
        assert_eq!(
            outcome("15.08.8", "-n96", &commands),
            (cpus, word.into()),
            "{commands}"
        );
    }
}

#[test]
fn a_node_count_a_small_size_or_the_next_release_lets_the_job_run() {
    for (release, shape, cpus) in [
        ("15.08.8", "-N4 -n96", 24),
        ("15.08.8", "-n12", 12),
        ("15.08.9", "-n96", 1),
    ] {
        let outcome = outcome(release, shape, "scontrol update JobId=2 TimeLimit=50");
        assert_eq!(outcome, (cpus, "RUNNING".into()), "{release} {shape}");
    }
}
