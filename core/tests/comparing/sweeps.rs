use crate::program::{file, slurmscope};
use crate::{json, printed};

const WORKLOAD: &str = "\
-- slurm.conf --
SelectTypeParameters=CR_Core
AccountingStorageEnforce=limits
NodeName=n[1-4] CPUs=8
PartitionName=main Nodes=ALL Default=YES MaxTime=1-0
-- commands --
sacctmgr add account lab
sacctmgr add user alice,bob,carol,dave,erin,frank account=lab
workload Seed=1 Jobs=16 Load=0.9
run
";

#[test]
fn a_sweep_in_parts_gives_the_table_of_a_whole_one() {
    let scenario = file("parts.case", WORKLOAD);
    let sweep = [
        "sweep",
        &scenario,
        "--set",
        "NodeCnt=3,6",
        "--set",
        "bf_window=60,1440",
    ];
    let parts = ["1/3", "2/3", "3/3"].map(|part| {
        let results = printed(&[&sweep[..], &["--part", part]].concat());
        file(&format!("part-{}.json", &part[..1]), &results)
    });
    let [first, second, third] = parts.each_ref().map(String::as_str);
    let joined = json(&["sweep", "--join", third, first, second]);
    assert_eq!(joined, json(&sweep));
    assert_eq!(joined["rows"].as_array().unwrap().len(), 4);

    let (status, complaint) = slurmscope(&["sweep", "--join", first, third]);
    assert!(
        status == 2 && complaint.contains("A part is missing"),
        "{complaint}"
    );
    let other = file(
        "other.json",
        &printed(&[&sweep[..4], &["--part", "2/3"]].concat()),
    );
    let (_, complaint) = slurmscope(&["sweep", "--join", first, &other, third]);
    assert!(
        complaint.contains("different scenarios or settings"),
        "{complaint}"
    );
}

#[test]
fn a_combination_fares_as_the_scenario_that_is_edited_so() {
    let scenario = file("edits.case", WORKLOAD);
    for (setting, old, new) in [
        (
            "SchedulerType=sched/builtin",
            "NodeName",
            "SchedulerType=sched/builtin\nNodeName",
        ),
        (
            "qos:normal:MaxJobsPerUser=1",
            "workload",
            "sacctmgr modify qos normal set MaxJobsPerUser=1\nworkload",
        ),
    ] {
        let edited = file("edited.case", &WORKLOAD.replace(old, new));
        let swept = json(&["sweep", &scenario, "--set", setting]);
        let as_edited = json(&["sweep", &edited, "--set", "NodeCnt=4"]);
        assert_eq!(swept["rows"][0]["metrics"], as_edited["given"], "{setting}");
        assert_ne!(swept["given"], as_edited["given"], "{setting}");
    }
}

#[test]
fn each_size_of_cluster_gets_the_same_jobs() {
    let scenario = file("sizes.case", WORKLOAD);
    let jobs = printed(&["expand", &scenario]);
    let jobs = jobs.lines().filter(|line| line.contains("sbatch"));
    let wide = jobs
        .filter(|line| line.contains("--nodes=2") || line.contains("-N2"))
        .count();
    let narrow = json(&["sweep", &scenario, "--set", "partition:main:MaxNodes=1"]);
    assert!(wide > 0);
    assert_eq!(narrow["rows"][0]["metrics"]["started"], 16 - wide);

    let sizes = json(&["sweep", &scenario, "--set", "NodeCnt=3,4,6"]);
    let wait = |row: usize| sizes["rows"][row]["metrics"]["mean_wait"].as_u64().unwrap();
    assert!(wait(0) > wait(1) && wait(1) > wait(2), "{sizes}");
    assert_eq!(sizes["rows"][1]["metrics"], sizes["given"]);
}

#[test]
fn assumptions_neither_hide_nor_make_a_fault() {
    let cluster = "-- playground --
# Assumed: [Settings] slurm.conf has PriorityType=priority/basic. To settle it: scontrol show config
-- slurm.conf --
PriorityType=priority/basic
AccountingStorageType=accounting_storage/slurmdbd
NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES
-- commands --
alice$ sbatch -t 10
run
";
    let scenario = file("assumed.case", cluster);
    let sweep = |setting| slurmscope(&["sweep", &scenario, "--set", setting]);
    let (status, complaint) = sweep("PriorityWeightAge=0,1000");
    assert!(
        status == 2 && complaint.contains("priority/basic"),
        "{complaint}"
    );
    assert_eq!(sweep("AccountingStorageEnforce=limits").0, 0);
}

#[test]
fn a_setting_that_would_change_nothing_is_refused() {
    let scenario = file("refused.case", WORKLOAD);
    for (setting, cause) in [
        ("bf_windo=1", "Did you mean `bf_window`?"),
        ("bf_window=60,x", "not `x`"),
        ("MailProg=a,b", "no bearing on scheduling"),
        (
            "partition:other:MaxTime=5",
            "No line has PartitionName=other",
        ),
        ("NodeCnt=0", "must be from 1"),
    ] {
        let (status, complaint) = slurmscope(&["sweep", &scenario, "--set", setting]);
        assert!(status == 2 && complaint.contains(cause), "{complaint}");
    }
}

#[test]
fn a_difference_within_the_noise_is_no_gain() {
    let before = file("before.case", WORKLOAD);
    let verdict = |name: &str, after: &str| {
        let text = slurmscope(&["diff", &before, &file(name, after)]).1;
        let row = text.lines().find(|line| line.starts_with("Mean wait  "));
        row.unwrap_or_else(|| panic!("{text}"))
            .rsplit("  ")
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        verdict(
            "limited.case",
            &WORKLOAD.replace(
                "workload",
                "sacctmgr modify qos normal set MaxJobsPerUser=1\nworkload"
            )
        ),
        "worse"
    );
    let sooner = WORKLOAD.replace("NodeName", "SchedulerParameters=bf_interval=29\nNodeName");
    assert_eq!(verdict("sooner.case", &sooner), "within noise");
}

#[test]
fn a_pasted_queue_is_played_on_before_it_is_compared() {
    let queue = "-- slurm.conf --\nSelectTypeParameters=CR_Core\nNodeName=n1 CPUs=4\n\
        PartitionName=main Nodes=ALL Default=YES\n-- state --\nNow=2035-01-01T00:00:00\n\
        JobId=1 JobState=RUNNING StartTime=2035-01-01T00:00:00\n  fig$ sbatch -n4 -t 60\n  Nodes=n1 CPU_IDs=0-3\n\
        JobId=2 JobState=PENDING\n  fig$ sbatch -n4 -t 60\nJobId=3 JobState=PENDING\n  fig$ sbatch -n1 -t 60\n";
    let [four, five] = [("four.case", "CPUs=4"), ("five.case", "CPUs=5")]
        .map(|(name, size)| file(name, &queue.replace("CPUs=4", size)));
    let text = slurmscope(&["diff", &four, &five]).1;
    assert!(text.contains("Job 3 starts 1 h earlier"), "{text}");
}
