//! What an answer about a paste claims, and what it leaves open.

use slurmscope::api::{self, Answer};
use slurmscope::app::Certainty;

use crate::support::{assert_says, edited, why};

const CLUSTER: &str = "\
NodeName=oak1 CPUAlloc=14 CPUTot=16 RealMemory=64000 AllocMem=63900 Sockets=1 CoresPerSocket=16 ThreadsPerCore=1 State=MIXED Partitions=wood
NodeName=oak2 CPUAlloc=10 CPUTot=16 RealMemory=64000 AllocMem=20000 Sockets=1 CoresPerSocket=16 ThreadsPerCore=1 State=MIXED Partitions=wood
PartitionName=wood AllowGroups=ALL AllowAccounts=ALL Default=YES MaxTime=2-00:00:00 MinNodes=0 Nodes=oak[1-2] PriorityTier=1 State=UP TotalCPUs=32 TotalNodes=2
";

const QUEUE: &str = "
             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)
          31000003      wood    plane      ash PD       0:00      1 (Resources)
          31000004      wood     sand      ash PD       0:00      1 (Dependency)
31000005_[20-900%1      wood    carve      elm PD       0:00      1 (JobArrayTaskLimit)
          31000006      wood     glue      yew PD       0:00      1 (QOSMaxCpuPerUserLimit)
          31000001      wood      saw      yew  R    1:00:00      1 oak1
       31000005_19      wood    carve      elm  R      10:00      1 oak2
       31000005_18      wood    carve      elm  R      10:00      1 oak2
";

const RECORDS: &str = "\
JobId=7 JobName=saw UserId=yew(7) Priority=9 JobState=RUNNING Reason=None RunTime=01:00:00 TimeLimit=04:00:00 SubmitTime=2025-03-04T08:00:00 StartTime=2025-03-04T08:00:00 Partition=wood NodeList=oak1 NumNodes=1 NumCPUs=14 NumTasks=14 CPUs/Task=1 Nodes=oak1 CPU_IDs=0-13 Mem=63900 MinCPUsNode=1 MinMemoryNode=63900M
JobId=8 JobName=file UserId=elm(8) Priority=8 JobState=RUNNING Reason=None RunTime=01:00:00 TimeLimit=05:00:00 SubmitTime=2025-03-04T08:00:00 StartTime=2025-03-04T08:00:00 Partition=wood NodeList=oak2 NumNodes=1 NumCPUs=10 NumTasks=10 CPUs/Task=1 Nodes=oak2 CPU_IDs=0-9 Mem=20000 MinCPUsNode=1 MinMemoryNode=20000M
JobId=9 JobName=plane UserId=ash(9) Priority=7 JobState=PENDING Reason=Resources TimeLimit=01:00:00 SubmitTime=2025-03-04T08:30:00 Partition=wood NumNodes=1-1 NumCPUs=8 NumTasks=1 CPUs/Task=8 MinCPUsNode=8 MinMemoryNode=4G
";

fn imported(paste: &str) -> String {
    api::import(&[("", paste)]).unwrap().scenario
}

/// It must be the same for the paste and for its import.
fn ask(paste: &str, subject: &str) -> Answer {
    let (direct, answer) = (
        why(paste, subject, None),
        why(&imported(paste), subject, None),
    );
    let gist = |one: &Answer| {
        (
            one.reason.clone(),
            one.certainty,
            one.next.clone(),
            one.never,
            one.start,
        )
    };
    assert_eq!(gist(&direct), gist(&answer));
    answer
}

fn from_table(subject: &str) -> Answer {
    ask(&format!("{CLUSTER}{QUEUE}"), subject)
}

#[test]
fn a_request_that_no_column_shows_is_not_blamed() {
    let answer = from_table("31000003");
    assert_eq!(
        (&*answer.reason, answer.certainty),
        ("Resources", Certainty::Unknown)
    );
    assert_eq!(answer.next[0], "scontrol show job 31000003");
    assert_says(&answer, &["1 of 2 nodes has room", "6 CPUs"]);
    assert!(answer.blockers.is_empty() && answer.remedies.is_empty() && !answer.causes.is_empty());
    assert!(
        !answer.to_string().contains("It asks for no memory"),
        "{answer}"
    );
}

#[test]
fn a_dependency_that_is_not_shown_is_neither_a_hold_nor_for_good() {
    let answer = from_table("31000004");
    assert_says(&answer, &["waits for another job"]);
    assert_eq!(
        (answer.never, &*answer.next[0]),
        (false, "scontrol show job 31000004")
    );
    assert!(!answer.to_string().contains("held"), "{answer}");
}

#[test]
fn a_throttle_that_was_cut_short_is_not_quoted() {
    let answer = from_table("31000005_20");
    assert_eq!(answer.reason, "JobArrayTaskLimit");
    assert_eq!(
        answer.question,
        "Why does array 31000005 wait, from task 20 on?"
    );
    assert!(!answer.to_string().contains("1 task"), "{answer}");
}

#[test]
fn a_limit_that_is_not_shown_is_asked_for() {
    let answer = from_table("31000006");
    assert_eq!(
        (&*answer.reason, answer.certainty),
        ("QOSMaxCpuPerUserLimit", Certainty::Likely)
    );
    assert_says(
        &answer,
        &["than the QOS allows one user", "doesn't show the limits"],
    );
    assert_eq!(answer.next[0], "sacctmgr -P show qos");
}

#[test]
fn a_node_is_told_by_its_own_load() {
    let answer = from_table("node:oak1");
    assert_says(&answer, &["oak1 has only 2 CPUs and 100 MB free"]);
    assert!(!answer.to_string().contains("oak2"), "{answer}");
}

#[test]
fn a_cause_that_is_shown_is_known_but_its_end_is_not() {
    let answer = ask(&format!("{CLUSTER}{RECORDS}"), "9");
    assert_eq!(
        (answer.certainty, answer.start),
        (Certainty::Known, None),
        "{answer}"
    );
    assert_says(&answer, &["8 CPUs"]);
    assert!(
        answer.next.is_empty() && answer.caveats.is_empty(),
        "{answer}"
    );
    assert!(
        answer
            .outlook
            .contains("if every job runs to its time limit"),
        "{answer}"
    );
}

#[test]
fn a_job_that_the_replay_starts_still_waits_as_slurm_said() {
    let small = [(
        "NumCPUs=8 NumTasks=1 CPUs/Task=8 MinCPUsNode=8",
        "NumCPUs=2 NumTasks=1 CPUs/Task=2 MinCPUsNode=2",
    )];
    let answer = ask(&format!("{CLUSTER}{}", edited(RECORDS, &small)), "9");
    assert_eq!(
        (&*answer.reason, answer.certainty, answer.start),
        ("Resources", Certainty::Unknown, None)
    );
    assert!(answer.summary.starts_with("Slurm reports"), "{answer}");
    assert!(
        answer.next.contains(&"scontrol show reservation".into()),
        "{answer}"
    );
}

#[test]
fn a_reservation_that_another_job_names_is_asked_for() {
    let reserved = edited(
        RECORDS,
        &[("JobName=file", "JobName=file Reservation=class")],
    );
    let answer = ask(&format!("{CLUSTER}{reserved}"), "9");
    assert_eq!(answer.certainty, Certainty::Likely);
    assert_eq!(answer.next, ["scontrol show reservation"]);
}

#[test]
fn a_topology_that_is_not_shown_is_asked_for() {
    let settings = "SelectType = select/cons_tres\nSelectTypeParameters = CR_CORE_MEMORY\nTopologyPlugin = topology/block\n";
    let answer = ask(&format!("{settings}{CLUSTER}{RECORDS}"), "9");
    assert_eq!(answer.certainty, Certainty::Likely);
    assert_eq!(answer.next, ["scontrol show topology"]);
}

#[test]
fn a_begin_time_that_slurm_no_longer_names_is_not_the_known_cause() {
    let later = [(
        "Reason=Resources",
        "Reason=None Requeue=1 EligibleTime=2025-03-04T09:30:00",
    )];
    let answer = ask(&format!("{CLUSTER}{}", edited(RECORDS, &later)), "9");
    assert_ne!(answer.certainty, Certainty::Known, "{answer}");
    assert!(
        answer.next.contains(&"scontrol show config".into()),
        "{answer}"
    );
}

#[test]
fn a_renamed_copy_is_as_certain_as_its_original() {
    let scenario = imported(&format!("{CLUSTER}{QUEUE}"));
    let renamed = api::rename(&scenario);
    assert!(!renamed.contains("oak"));
    for job in ["31000003", "31000004", "31000006"] {
        assert_eq!(
            why(&renamed, job, None).certainty,
            why(&scenario, job, None).certainty
        );
    }
}

#[test]
fn an_assumption_of_the_first_format_keeps_an_answer_below_known() {
    let cluster = "-- slurm.conf --\nNodeName=n1 CPUs=4\nPartitionName=p Nodes=n1 Default=YES\n-- state --\nNow=2025-03-04T09:00:00\n\
        JobId=1 JobState=RUNNING\n  bob$ sbatch -n4 -t60\n  Nodes=n1 CPUs=4\nJobId=2 JobState=PENDING\n  alice$ sbatch -n2 -t10\n-- commands --\nschedule\n";
    let by_hand = why(cluster, "2", None);
    assert!(by_hand.certainty == Certainty::Known && by_hand.start.is_some());
    let stored = format!(
        "-- playground --\nFormat=1\n# Assumed: The nodes \"n1\" have 4 CPUs. To settle it: scontrol -o show node\n{cluster}"
    );
    let answer = why(&stored, "2", None);
    assert_eq!((answer.certainty, answer.start), (Certainty::Likely, None));
    assert_eq!(answer.next, ["scontrol -o show node"]);
    assert_eq!(answer.summary, by_hand.summary);
}
