//! Answers about nodes that boot, clean up or fall short, and about jobs that take turns.

use slurmscope::api;

use crate::support::{assert_details, assert_says, case, edited, fix, last, why};

const TWO_NODES: &str = "Two nodes\n-- slurm.conf --\nSelectTypeParameters=CR_Core\n\
    NodeName=n[1-2] CPUs=4 Features=ib,fast\nPartitionName=main Nodes=ALL Default=YES\n";

fn two_nodes(settings: &str, hardware: &str, commands: &str) -> String {
    format!("{TWO_NODES}{settings}\n-- hardware --\n{hardware}\n-- commands --\n{commands}\n")
}

fn cloud() -> String {
    case("puzzles/cloud-node-never-boots")
}

#[test]
fn a_configuring_job_is_told_when_it_runs_or_loses_its_node() {
    let answer = why(&cloud(), "2", Some(16));
    assert_says(&answer, &["small1 is powered down"]);
    assert_eq!(answer.outlook, "It begins to run at 00:02, in 2 min.");
    let answer = why(&cloud(), "1", Some(18));
    assert_eq!(answer.question, "Why is job 1 still CONFIGURING?");
    assert!(answer.outlook.starts_with("At 00:05:20"), "{answer}");
    assert!(
        answer.outlook.ends_with("goes back to the queue."),
        "{answer}"
    );
}

#[test]
fn resuming_is_no_fix_for_a_node_that_never_boots() {
    let answer = why(&cloud(), "1", None);
    assert!(
        answer.never
            && answer
                .remedies
                .iter()
                .all(|fix| !fix.summary.contains("in service")),
        "{answer}"
    );
    assert!(
        answer.untried[0].summary.contains("doesn't register"),
        "{answer}"
    );
}

#[test]
fn a_slow_boot_is_cured_by_a_longer_timeout() {
    let slow = edited(&cloud(), &[("BootTime=never", "BootTime=30m")]);
    assert_eq!(
        fix(&why(&slow, "1", None), "ResumeTimeout=1860").start,
        1830
    );
}

#[test]
fn a_boot_of_unknown_length_is_named_as_assumed() {
    let untimed = edited(&cloud(), &[("BootTime=100\n", "\n")]);
    let answer = why(&untimed, "2", Some(15));
    assert!(
        answer.outlook.ends_with("if a boot takes 2 min."),
        "{answer}"
    );
    assert!(
        why(&untimed, "2", Some(16))
            .outlook
            .starts_with("It runs once its nodes have booted.")
    );
}

#[test]
fn only_the_node_that_falls_short_gets_a_corrected_line() {
    let answer = why(&case("puzzles/low-realmemory"), "1", None);
    let lines = &fix(&answer, "RealMemory=63800").lines;
    let shape = "Sockets=2 CoresPerSocket=4";
    assert_eq!(
        lines[..2],
        [
            format!("NodeName=n1 {shape} RealMemory=64000"),
            format!("NodeName=n2 {shape} RealMemory=63800")
        ]
    );
    let answer = why(&case("written/nodes/mig-count-changed"), "1", None);
    assert_details(&answer, &["3 of the 4"]);
    fix(&answer, "Gres=gpu:1g.10gb:3");
}

#[test]
fn an_epilog_keeps_a_node_and_complete_wait_the_cluster() {
    let commands = "alice$ sbatch -t 5 --wrap 'sleep 60'\nschedule\nadvance 1:10\nbob$ sbatch -N2 -t 5\nschedule";
    let scenario = two_nodes("", "EpilogTime=2m", commands);
    assert_says(
        &why(&scenario, "2", None),
        &["job 1 is still COMPLETING until 00:03"],
    );
    assert_eq!(
        why(&scenario, "1", None).outlook,
        "It is gone at 00:03, in 1 min 50 s."
    );
    let stuck = edited(&scenario, &[("EpilogTime=2m", "EpilogTime=never")]);
    fix(&why(&stuck, "2", None), "Set n1 down and resume it");
    let waiting = edited(
        &two_nodes("CompleteWait=100", "EpilogTime=2m", commands),
        &[("-N2", "-N1")],
    );
    let answer = why(&waiting, "2", None);
    assert_says(&answer, &["CompleteWait=100"]);
    fix(&answer, "CompleteWait=0");
}

#[test]
fn a_reboot_ends_by_itself_and_can_be_cancelled() {
    let commands =
        "alice$ sbatch -t 60\nschedule\nscontrol reboot ASAP n1\nbob$ sbatch -w n1 -t 5\nschedule";
    let answer = why(
        &two_nodes("RebootProgram=/sbin/reboot", "BootTime=45", commands),
        "2",
        None,
    );
    assert_says(&answer, &["until it has rebooted"]);
    assert!(!answer.never, "{answer}");
    fix(&answer, "Cancel the reboot of n1");
}

#[test]
fn a_feature_that_is_not_active_is_named() {
    let commands = "scontrol update NodeName=n2 ActiveFeatures=ib\nalice$ sbatch -n4 -C fast -t 60\nbob$ sbatch -C fast -t 5\nschedule";
    let answer = why(&two_nodes("", "", commands), "2", None);
    assert_details(&answer, &["fast is available but not active"]);
    fix(&answer, "Make fast active on n2");
}

#[test]
fn the_limit_on_powered_nodes_is_named_with_both_sides() {
    let settings = "SuspendTime=600\nSlurmctldParameters=max_powered_nodes=1\n";
    let limited = edited(
        &cloud(),
        &[
            ("SuspendTime=600\n", settings),
            ("-c16 --mem=32G", "-N2 --mem=1G"),
        ],
    );
    let answer = why(&limited, "1", Some(17));
    assert_says(&answer, &["2 nodes powered up", "max_powered_nodes=1"]);
    assert!(answer.never, "{answer}");
}

#[test]
fn jobs_take_turns_for_days_and_each_gets_its_time() {
    let job = "alice$ sbatch -p gang -N2 -n8 -t 2-0 --wrap 'sleep 1d'\n";
    let settings =
        "PreemptMode=GANG\nMinJobAge=1000000\nPartitionName=gang Nodes=ALL OverSubscribe=FORCE:2";
    let scenario = two_nodes(
        settings,
        "",
        &format!("{job}{job}schedule\nadvance 1-0\nschedule"),
    );
    assert_says(&why(&scenario, "1", None), &["take turns every 30 s"]);
    let end = last(&format!("{scenario}advance 2-0\nschedule\n"));
    assert_eq!(end.jobs["2"]["end"], 2 * 86_400);
}

#[test]
fn a_renamed_copy_plays_the_same_and_names_no_program() {
    let settings =
        "SuspendTime=60\nSuspendExcNodes=small[1-2]:1\nRebootProgram=/opt/secret/reboot\n";
    let original = edited(&cloud(), &[("SuspendTime=600\n", settings)])
        + "scontrol reboot ASAP reason=secret small1\nadvance 90\nsinfo -ho %t\n";
    let copy = api::rename(&original);
    assert!(
        !["small", "large", "secret", "/etc/slurm"]
            .iter()
            .any(|name| copy.contains(name)),
        "{copy}"
    );
    let states = |text: &str| {
        api::replay(text)
            .text
            .lines()
            .last()
            .unwrap()
            .split_once("output")
            .unwrap()
            .1
            .to_owned()
    };
    assert_eq!(states(&copy), states(&original));
}
