use crate::controller::Controller;
use crate::explain::sentences::{Scene, describe};
use crate::explain::testing::answer_text;
use crate::model::command::JobOptions;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::life::{LifeObstacle, RequestFault};
use crate::model::obstacle::limit::{LimitObstacle, ReservationBar, Window};
use crate::model::reason::Reason;
use crate::model::span::Span;
use crate::model::time::Instant;

/// Checks the answer for the last `sbatch` line. `settings` follow the partition's line.
fn check(settings: &str, commands: &str, sentence: &str) {
    let text = format!(
        "-- slurm.conf --\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=500\nLicenses=matlab:2\n\
         NodeName=n[1-3] Sockets=1 CoresPerSocket=4 RealMemory=8000\n\
         PartitionName=main Nodes=n[1-2] Default=YES {settings}\n-- commands --\n{}\nschedule\n",
        commands.replace("; ", "\n")
    );
    let lines: Vec<&str> = text.lines().collect();
    let line = lines
        .iter()
        .rposition(|line| line.contains("sbatch"))
        .unwrap()
        + 1;
    let answer = answer_text(&text, &format!("line:{line}"));
    assert!(answer.contains(sentence), "{text}\n{answer}");
}

#[test]
fn a_job_that_is_not_considered_is_told_what_it_waits_for() {
    for (commands, sentence) in [
        ("sbatch --hold", "It is held, and its owner may release it."),
        (
            "sbatch; scontrol hold 1",
            "It is held, and only an administrator may release it.",
        ),
        (
            "sbatch -t 5 --begin=now+90minutes",
            "It asked not to begin before 01:30.",
        ),
        (
            "sbatch -t 5; schedule; scontrol requeue 1",
            "Slurm keeps a requeued job back until 00:02",
        ),
        (
            "sbatch -t 5; sbatch -d afterok:1,after:1+10",
            "It waits for job 1 to succeed, and for job 1 to have run for 10",
        ),
        (
            "sbatch -t 5; sbatch -d 'afterany:1?afternotok:1'",
            "It waits for job 1 to end, or for job 1 to fail.",
        ),
        (
            "sbatch -J x -t 5; sbatch -J x -d singleton",
            "It waits for job 1 of the same name and user to end.",
        ),
        (
            "sbatch; scancel 1; sbatch -d afterok:1",
            "It depends on job 1 succeeding, which ended as CANCELLED, so it can never start.",
        ),
    ] {
        check("", commands, sentence);
    }
}

#[test]
fn a_job_that_slurm_held_is_told_why() {
    let accounts = "sacctmgr add qos high; sacctmgr add account lab; sacctmgr add user alice Account=lab QOS=normal,high DefaultQOS=normal";
    let booking = "scontrol create reservation ReservationName=course StartTime=now Duration=5 Users=root Nodes=n1";
    let enforced = "\nAccountingStorageEnforce=qos";
    for (settings, commands, sentence) in [
        (
            "",
            format!("{booking}; sbatch --reservation=course -t 5; advance 10"),
            "It was held when its reservation ended or was deleted.",
        ),
        (
            "",
            "sbatch -t 5; scontrol update JobId=1 MinMemoryNode=9000; schedule".into(),
            "a pass found that no nodes could ever run it",
        ),
        (
            enforced,
            format!("{accounts}; alice$ sbatch; sacctmgr delete user alice"),
            "Its user no longer belongs to its account.",
        ),
        (
            enforced,
            format!("{accounts}; alice$ sbatch -q high; sacctmgr delete qos high"),
            "It may no longer use its QOS.",
        ),
    ] {
        check(settings, &commands, sentence);
    }
}

#[test]
fn an_array_task_is_told_of_its_throttle() {
    let text = "-- slurm.conf --\nNodeName=n1 CPUs=4\nPartitionName=main Nodes=ALL Default=YES\n\
                -- commands --\nsbatch -a 1-3%1 -t 5\nschedule\n";
    let answer = answer_text(&format!("{text}schedule\n"), "1_2");
    assert!(
        answer.contains("Its array may run only 1 task at a time"),
        "{answer}"
    );
}

#[test]
fn a_faulty_request_is_told_its_fault() {
    for (settings, commands, sentence) in [
        ("", "sbatch -N3 -n2 -m plane=2", "Too few processes"),
        (
            "",
            "alice$ sbatch --nice=-5",
            "Only an operator may give a negative nice value, such as -5.",
        ),
        (
            "",
            "sbatch -w n[8-9]",
            "Its --nodelist names n[8-9], which the cluster doesn't have.",
        ),
        (
            "",
            "sbatch -w n1 -x n1",
            "It both requires and excludes n1.",
        ),
        ("", "sbatch -N0", "It asks for no nodes."),
        (
            "",
            "sbatch -a 1-2:0",
            "Its --array is not in a form that Slurm reads.",
        ),
        (
            "MinNodes=2",
            "sbatch -n1",
            "It has 1 task for the 2 nodes that its partition demands.",
        ),
        (
            "",
            "sbatch -p nosuch",
            "The cluster has no partition named nosuch.",
        ),
        (
            "",
            "scontrol update PartitionName=main Default=NO; sbatch",
            "It names no partition, and none has Default=YES.",
        ),
        (
            "",
            "sbatch -t 5 --time-min=10",
            "Its minimum time of 0:10:00",
        ),
        (
            "",
            "sbatch -t 60 --deadline=now+10minutes",
            "which passes its deadline of 00:10.",
        ),
        (
            "",
            "sbatch -d someday:1",
            "Its --dependency is not in a form that Slurm reads.",
        ),
        (
            "",
            "sbatch -d afterok:9",
            "It depends on job 9, which is not another job that Slurm knows.",
        ),
        (
            "",
            "sbatch -a 1 -d afterany:2; sbatch -d afterany:1",
            "It depends on a job that depends on it.",
        ),
        ("", "sbatch -L matlab:3", "It asks for matlab:3"),
        (
            "",
            "sbatch -a 1-2000",
            "MaxArraySize=1001 allows only indexes below 1001.",
        ),
        (
            "\nSchedulerParameters=max_array_tasks=2",
            "sbatch -a 1-3",
            "Its array has 3 tasks, but max_array_tasks allows 2.",
        ),
        (
            "\nMaxJobCount=2",
            "sbatch -a 1-3",
            "past its MaxJobCount of 2 jobs.",
        ),
        (
            "\nSchedulerType=sched/builtin",
            "sbatch -n1 : -n1",
            "only sched/backfill can start such a job.",
        ),
        (
            "",
            "sbatch -a 1-2 : -n1",
            "A heterogeneous job cannot be an array.",
        ),
        (
            "",
            "sbatch -n1 : -L matlab",
            "Only the first part of a heterogeneous job may ask for licences.",
        ),
    ] {
        check(settings, commands, sentence);
    }
}

#[test]
fn a_job_is_told_what_its_partition_holds_against_it() {
    for (settings, commands, sentence) in [
        (
            "State=DRAIN",
            "sbatch",
            "Partition main takes no new jobs while it is in state DRAIN.",
        ),
        (
            "State=DOWN",
            "sbatch",
            "Partition main starts no jobs while it is in state DOWN.",
        ),
        (
            "ReqResv=YES",
            "sbatch",
            "Partition main takes only jobs that name a reservation.",
        ),
        (
            "RootOnly=YES",
            "alice$ sbatch",
            "Only root may use partition main.",
        ),
        (
            "DisableRootJobs=YES",
            "sbatch",
            "Root may not run jobs in partition main.",
        ),
        (
            "",
            "sbatch -n9",
            "It needs 9 CPUs and partition main has 8 in all.",
        ),
        (
            "MaxCPUsPerNode=2",
            "sbatch -n5",
            "may use only 2 on each of its 2 nodes.",
        ),
        (
            "",
            "sbatch -N3",
            "-N3 asks for 3 nodes, and partition main has 2.",
        ),
        (
            "\nEnforcePartLimits=ALL",
            "sbatch -w n3",
            "It requires n3, outside partition main.",
        ),
        (
            "MinNodes=2",
            "sbatch -N1",
            "partition main runs only jobs of at least 2.",
        ),
        (
            "MaxNodes=1",
            "sbatch -N2",
            "It asks for up to 2 nodes, and partition main allows 1.",
        ),
        (
            "MaxNodes=1",
            "sbatch -n3",
            "Its 3 tasks, given without a node count, count as asking for up to 3 nodes",
        ),
        (
            "MaxTime=30",
            "sbatch -t 40",
            "and partition main allows 0:30:00",
        ),
        (
            "DefaultTime=0",
            "sbatch",
            "It gives no time limit, which DefaultTime=0 makes compulsory",
        ),
        (
            "MaxMemPerNode=1024",
            "sbatch --mem=2G",
            "and MaxMemPerNode allows 1",
        ),
        (
            "\nPartitionName=side Nodes=n3",
            "sacctmgr add account lab; sacctmgr add user alice Account=lab; \
             sacctmgr add user alice Account=lab Partition=side; alice$ sbatch -p main,side",
            "Its user has a separate association for partition side",
        ),
    ] {
        check(settings, commands, sentence);
    }
}

#[test]
fn a_job_that_an_update_made_impossible_is_told_so() {
    let commands = "sbatch -n8 -t 9; scontrol update JobId=1 TimeLimit=5; schedule";
    let sentence = "an update set its MinCPUsNode to 8, and no node has more than 4 CPUs.";
    check("\n-- playground --\nRelease=15.08.8", commands, sentence);
}

/// These last only for a turn of a pass, or come only from a pasted state.
#[test]
fn fleeting_obstacles_have_their_sentences() {
    let controller = Controller::new(&crate::syntax::parse(""));
    let scene = Scene {
        config: &controller.config,
        jobs: &controller.jobs,
        now: controller.now,
        job: None,
        options: &JobOptions::default(),
        user: "alice",
        partition: None,
        node: None,
    };
    let course = |bar| {
        let window = Window {
            name: "course".into(),
            start: Instant(0),
            end: Instant(3600),
            span: Span::default(),
        };
        Obstacle::from(LimitObstacle::Reservation(window, bar))
    };
    let range = LifeObstacle::from(RequestFault::NodeRange { min: 3, max: 2 });
    for (obstacle, clause) in [
        (
            LifeObstacle::Completing.into(),
            "has not let go of its nodes yet",
        ),
        (
            LifeObstacle::Held(Reason::ReservationInvalid).into(),
            "it was held because its reservation is over",
        ),
        (
            range.into(),
            "it needs at least 3 nodes but allows at most 2",
        ),
        (
            course(ReservationBar::Over),
            "its reservation, course, is over at 01:00",
        ),
        (
            course(ReservationBar::EndsTooSoon {
                job_end: Instant(5400),
            }),
            "it could run until 01:30, and reservation course ends at 01:00",
        ),
    ] {
        let said = describe(&obstacle, &scene).clause;
        assert!(said.contains(clause), "{said}");
    }
}
