//! Commands and states off the common path get true answers.

use slurmscope::api;

use crate::support::{assert_says, last, why};

fn on_two_nodes(settings: &str, commands: &str) -> String {
    format!(
        "-- slurm.conf --\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\n{settings}\n\
         NodeName=n[1-2] CPUs=4 RealMemory=8000 Features=a,b\nPartitionName=p Nodes=ALL Default=YES\n\
         -- commands --\n{}\n",
        commands.replace("; ", "\n")
    )
}

fn printed(settings: &str, commands: &str) -> String {
    api::replay(&on_two_nodes(settings, commands)).text
}

#[test]
fn a_suspended_job_in_the_way_is_called_suspended() {
    let commands = "sbatch -t20 -N2 --mem=8000; schedule; scontrol suspend 1; sbatch -t5; schedule";
    let answer = why(&on_two_nodes("", commands), "2", None);
    assert!(answer.outlook.contains("job 1 stays suspended"), "{answer}");
    assert!(!answer.to_string().contains("may run until"), "{answer}");
}

#[test]
fn one_closed_alternative_of_a_dependency_is_no_dead_end() {
    let commands = "sbatch -t60; sbatch -t10 --hold; sbatch -t10 -d afterany:1?afterok:2; schedule";
    let answer = why(&on_two_nodes("", commands), "3", None);
    assert_eq!((answer.never, answer.start), (false, Some(3600)));
    assert!(!answer.summary.contains("cannot start"), "{answer}");
}

#[test]
fn an_idle_node_names_its_closed_partition_or_its_reservation() {
    let down = on_two_nodes("", "scontrol update PartitionName=p State=DOWN; schedule");
    assert_says(
        &why(&down, "node:n1", None),
        &["no partition that starts jobs"],
    );
    let create = "scontrol create reservation ReservationName=m StartTime=now Duration=60 Users=root Nodes=n1; schedule";
    assert_says(
        &why(&on_two_nodes("", create), "node:n1", None),
        &["reservation m"],
    );
}

#[test]
fn each_node_is_told_its_own_inactive_feature() {
    let commands = "scontrol update NodeName=n1 ActiveFeatures=a; scontrol update NodeName=n2 ActiveFeatures=b; \
                    sbatch -C 'a&b' -t5; schedule";
    let answer = why(&on_two_nodes("", commands), "1", None);
    let nodes = Vec::from_iter(answer.blockers.iter().map(|blocker| &*blocker.nodes));
    assert!(nodes.contains(&"n1") && nodes.contains(&"n2"), "{answer}");
}

#[test]
fn the_question_may_be_a_line_that_sbatch_itself_refuses() {
    let scenario = on_two_nodes("", "sbatch --threads-per-core=0; schedule");
    assert!(why(&scenario, "", None).never);
}

#[test]
fn a_licence_that_replaces_a_choice_is_counted() {
    let commands = "sbatch -t50 -L 'a|b'; schedule; scontrol update JobId=1 Licenses=b; sbatch -t5 -L b; schedule";
    assert_eq!(
        last(&on_two_nodes("Licenses=a:1,b:1", commands)).word("2"),
        "Licenses"
    );
}

#[test]
fn a_heterogeneous_job_gets_consecutive_ids_where_they_wrap() {
    let scenario = on_two_nodes("FirstJobId=67043328", "sbatch -t5 -n1 : -n1; backfill");
    assert_eq!(last(&scenario).word("1+1"), "RUNNING");
}

#[test]
fn a_refused_user_keeps_their_default_account() {
    let commands = "sacctmgr add account lab,x; sacctmgr add qos hi; sacctmgr add user al Account=lab; \
                    sacctmgr add user al Account=x DefaultAccount=x DefaultQOS=hi; al$ sbatch -t5; schedule";
    let scenario = on_two_nodes("AccountingStorageEnforce=associations", commands);
    assert_eq!(last(&scenario).word("1"), "RUNNING");
}

#[test]
fn a_user_who_is_named_twice_is_added_once() {
    let commands =
        "sacctmgr add account lab; sacctmgr add user quince,quince Account=lab; sshare -a";
    assert_eq!(printed("", commands).matches("quince").count(), 1);
}

#[test]
fn a_date_without_a_year_is_the_next_one() {
    let commands =
        "advance 200-0; sbatch --begin=03/05; sbatch --begin=12/24; schedule; squeue -h -o %S";
    let text = printed("", commands);
    assert!(
        text.contains("2036-03-05") && text.contains("2035-12-24"),
        "{text}"
    );
}

#[test]
fn what_cannot_be_done_is_an_error_and_not_an_empty_answer() {
    for (command, words) in [
        ("alice$ scontrol top name=none", "error"),
        ("squeue -j abc", "Invalid job id: abc"),
        ("sacctmgr show assoc where qos=nope", "not modelled"),
        ("scontrol show topology", "not modelled"),
    ] {
        let text = printed("", command);
        assert!(text.contains(words), "{command}: {text}");
    }
}

#[test]
fn an_edited_job_is_paired_with_itself_beside_an_added_one() {
    let run = |commands| on_two_nodes("", commands);
    let before = run("sbatch -n8 -t60; sbatch -n8 -t30; run");
    let after = run("sbatch -n8 -t50; sbatch -n8 -t30; sbatch -n1 -t500; run");
    let comparison = api::diff(&before, &after).to_string();
    assert!(
        comparison.contains("Job 2 starts 10 min earlier"),
        "{comparison}"
    );
}
