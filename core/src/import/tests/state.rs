//! What the output shows of nodes, jobs and accounts reaches the replay, and what it doesn't is an assumption.

use super::{assert_has, assert_holds, import, pasted, read};
use crate::api::replay;
use crate::model::assumption::Fact;
use crate::syntax::tests::recorded_cases;

const PARTITION: &str = "PartitionName=main Default=YES Nodes=n[1-2] TotalNodes=2\n";
const SQUEUE: &str = "JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n";

/// Two nodes of four CPUs. The second is down, and the first has these fields.
fn cluster(first: &str) -> String {
    format!(
        "NodeName=n1 CPUTot=4 RealMemory=8000 {first}\nNodeName=n2 CPUTot=4 RealMemory=8000 State=DOWN\n{PARTITION}"
    )
}

fn printed(scenario: &str, commands: &str) -> String {
    replay(&format!("{scenario}-- commands --\n{commands}\n")).text
}

#[track_caller]
fn assert_assumes(scenario: &str, fact: Fact, name: &str) {
    assert!(read(scenario).assumes_of(fact, name), "{scenario}");
}

#[test]
fn a_nodes_marks_are_kept_and_decide_whether_it_takes_jobs() {
    for (state, word, job) in [
        ("idle~", "idle~", "CONFIGURING"),
        ("idle#", "idle#", "CONFIGURING"),
        ("idle%", "idle%", "PENDING"),
        ("idle*", "idle*", "PENDING"),
        ("down*", "down*", "PENDING"),
        ("inval", "inval", "PENDING"),
    ] {
        let scenario = pasted(&format!(
            "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\nmain* up infinite 1 {state} n1\n"
        ));
        assert!(
            printed(&scenario, "sinfo").contains(&format!("{word} n1")),
            "{scenario}"
        );
        assert_holds(
            &scenario,
            &format!("sbatch\nschedule\nexpect 1 State={job}"),
        );
    }
}

#[test]
fn dynamic_future_is_not_future() {
    for (state, job) in [("IDLE+DYNAMIC_FUTURE", "RUNNING"), ("FUTURE", "PENDING")] {
        let scenario = pasted(&cluster(&format!("State={state}")));
        assert_holds(
            &scenario,
            &format!("sbatch\nschedule\nexpect 1 State={job}"),
        );
    }
}

#[test]
fn a_node_that_registered_with_too_little_cannot_be_resumed() {
    let resume = |state| {
        printed(
            &pasted(&cluster(state)),
            "scontrol update NodeName=n1 State=RESUME",
        )
    };
    assert!(resume("State=IDLE+DRAIN+INVALID_REG").contains("Invalid node state"));
    assert!(!resume("State=IDLE+DRAIN").contains("Invalid node state"));
}

#[test]
fn a_reason_without_a_state_takes_the_node_out_of_service() {
    let scenario = pasted(
        "REASON               USER      TIMESTAMP           NODELIST\nbad fan              root      2035-01-01T00:00:00 n1\n",
    );
    assert_has(&scenario, &["NodeName=n1 State=DRAIN Reason=\"bad fan\""]);
    assert_assumes(&scenario, Fact::NodeState, "n1");
}

#[test]
fn jobs_between_two_states_keep_slurms_word_until_time_passes() {
    let scenario = pasted(&format!(
        "{}{SQUEUE}7 main a bob CF 0:10 1 n1\n8 main b bob CG 5:00 1 n1\n",
        cluster("State=MIXED")
    ));
    let now = printed(&scenario, "squeue -o %i:%t");
    assert!(now.contains("7:CF") && now.contains("8:CG"), "{now}");
    let later = printed(&scenario, "advance 1\nsqueue -o %i:%t");
    assert!(later.contains("7:R") && !later.contains("8:"), "{later}");
}

#[test]
fn a_table_without_partitions_keeps_its_jobs() {
    let table = "JOBID USER ST TIME NODES NODELIST(REASON)\n7 bob R 1:00 1 n1\n8 bob PD 0:00 1 (Resources)\n";
    let scenario = pasted(&(cluster("State=ALLOCATED") + table));
    assert_holds(&scenario, "expect 7 State=RUNNING\nexpect 8 State=PENDING");
    for fact in [Fact::JobOptions, Fact::JobMemory, Fact::JobSize] {
        assert_assumes(&scenario, fact, "8");
    }
}

#[test]
fn a_throttle_that_was_cut_short_is_taken_from_the_tasks_that_run() {
    let rows = "7_[3-100%1 main a bob PD 0:00 1 (JobArrayTaskLimit)\n7_1 main a bob R 1:00 1 n1\n7_2 main a bob R 1:00 1 n1\n";
    let scenario = pasted(&format!("{}{SQUEUE}{rows}", cluster("State=MIXED")));
    assert!(scenario.contains("3-100%2"), "{scenario}");
    assert_assumes(&scenario, Fact::ArrayTasks, "7");
}

#[test]
fn a_dependency_on_a_job_that_is_not_shown_stays_open() {
    let record = "JobId=8 UserId=bob(1) JobState=PENDING Reason=Dependency Dependency=afterok:3(unfulfilled) Partition=main NumCPUs=1\n";
    for job in [
        &format!("{SQUEUE}8 main a bob PD 0:00 1 (Dependency)\n"),
        record,
    ] {
        let scenario = pasted(&(cluster("State=IDLE") + job));
        assert!(!scenario.contains("--hold"), "{scenario}");
        assert_holds(&scenario, "advance 5\nschedule\nexpect 8 Reason=Dependency");
        assert_assumes(&scenario, Fact::Dependency, "8");
    }
}

#[test]
fn the_line_that_made_a_listed_job_gives_its_request() {
    let typed = "$ sbatch -n3 --mem=2G --wrap hostname\nSubmitted batch job 8\n";
    let scenario = pasted(&format!(
        "{}{typed}{SQUEUE}8 main wrap bob PD 0:00 1 (None)\n",
        cluster("State=IDLE")
    ));
    assert!(
        printed(&scenario, "squeue -o %i:%C:%m").contains("8:3:2G"),
        "{scenario}"
    );
    assert!(!read(&scenario).assumes(Fact::JobMemory));
}

#[test]
fn a_field_that_is_not_modelled_is_reported_if_it_says_something() {
    let mentions = |value: &str| {
        let job = format!(
            "JobId=8 UserId=bob(1) JobState=PENDING Partition=main NumCPUs=1 CoreSpec={value}\n"
        );
        pasted(&(cluster("State=IDLE") + &job)).contains("CoreSpec")
    };
    assert!(mentions("2") && !mentions("*"));
}

#[test]
fn only_active_features_count_without_a_plugin() {
    let scenario = pasted(&format!(
        "SelectType = select/cons_tres\n{}",
        cluster("State=IDLE AvailableFeatures=a,b ActiveFeatures=a")
    ));
    assert_holds(
        &scenario,
        "sbatch -C a\nschedule\nexpect 1 State=RUNNING\nsbatch -C b\nschedule\nexpect 2 State=FAILED",
    );
}

#[test]
fn rows_for_another_cluster_play_no_part() {
    let rows =
        "Cluster|Account|User|MaxJobs\nfar|lab||\nfar|lab|bob|0\nnear|lab||\nnear|lab|bob|\n";
    let scenario = pasted(&format!(
        "ClusterName = near\n{}{rows}",
        cluster("State=IDLE")
    ));
    assert_holds(&scenario, "bob$ sbatch\nschedule\nexpect 1 State=RUNNING");
}

#[test]
fn what_the_controller_cannot_take_in_is_a_diagnostic() {
    let job = "JobId=8 UserId=bob(1) JobState=PENDING Partition=main NumCPUs=1 Features=rare\n";
    let scenario = pasted(&(cluster("State=IDLE") + job))
        + "-- state --\nsacctmgr add user bob Account=nowhere\n";
    let found = replay(&scenario).diagnostics;
    for words in ["without its `--constraint`", "No account nowhere"] {
        assert!(
            found.iter().any(|one| one.message.contains(words)),
            "{found:#?}"
        );
    }
}

#[test]
fn the_release_is_the_newest_that_accepts_the_configuration_until_one_is_chosen() {
    let conf = |line| {
        import(&[(
            "slurm.conf",
            &format!("{line}\nNodeName=n1\nPartitionName=p Nodes=ALL\n"),
        )])
        .unwrap()
        .scenario
    };
    for (line, release) in [
        ("SelectType=select/cons_tres", "26.05.3"),
        ("SelectType=select/cons_res", "23.02.8"),
        ("FastSchedule=2", "19.05.8"),
    ] {
        let scenario = conf(line);
        assert_eq!(read(&scenario).config.release.to_string(), release);
        assert!(read(&scenario).assumes(Fact::Release));
        assert!(!read(&(scenario + "-- playground --\nRelease=25.11.7\n")).assumes(Fact::Release));
    }
}

#[test]
fn users_who_are_made_up_may_use_the_qos_that_are_listed() {
    let conf = "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageEnforce=qos\nNodeName=n1\nPartitionName=p Nodes=ALL Default=YES AllowQos=gpu\n";
    let scenario = import(&[
        ("slurm.conf", conf),
        ("", "Name|Priority\nnormal|0\ngpu|5\n"),
    ])
    .unwrap()
    .scenario;
    assert_holds(&scenario, "bob$ sbatch\nschedule\nexpect 1 State=RUNNING");
}

#[test]
fn a_recorded_import_that_no_output_can_settle_names_what_it_assumes() {
    let cases = recorded_cases();
    for (name, fact) in [
        ("private-jobs", Fact::MissingJobs),
        ("parent-hidden-dependency", Fact::Dependency),
        ("json-one-node-not-exclusive", Fact::Exclusive),
    ] {
        let (_, text) = cases
            .iter()
            .find(|case| case.0 == format!("imports/{name}.case"))
            .unwrap();
        assert!(read(text).assumes(fact), "{name}");
    }
}

#[test]
fn a_gres_conf_that_describes_some_devices_leaves_the_others_to_the_records() {
    let node = cluster("State=IDLE Sockets=2 CoresPerSocket=2 Gres=gpu:1(S:1),shard:4");
    let scenario = pasted(&(node + "$ cat gres.conf\nAutoDetect=nvml\nName=shard Count=4\n"));
    assert_has(
        &scenario,
        &["NodeName=n1 Name=gpu File=/dev/gpu[0-0] Cores=2-3"],
    );
    let played = scenario.lines().filter(|line| !line.starts_with('#'));
    assert_eq!(played.filter(|line| line.contains("Name=shard")).count(), 1);
}

#[test]
fn a_qos_keeps_its_limits_on_a_release_without_their_long_names() {
    let scenario = pasted(&format!(
        "$ sinfo --version\nslurm 23.11.11\n$ scontrol -o show node\n{}$ sacctmgr -P show qos\n\
         Name|MaxTRESRunMinsPU|MaxJobsPU\nnormal|cpu=600|1\n",
        cluster("State=IDLE")
    ));
    assert!(scenario.contains("Release=23.11.11"), "{scenario}");
    let shown = printed(
        &scenario,
        "sacctmgr -nP show qos format=MaxTRESRunMinsPU,MaxJobsPU",
    );
    assert!(shown.contains("cpu=600|1"), "{shown}");
}
