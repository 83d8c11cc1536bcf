use slurmscope::api;

use crate::program::file;
use crate::{json, printed};

const CONFIGURATION: &str = "\
SelectTypeParameters=CR_Core
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,qos
NodeName=n[1-2] CPUs=4
PartitionName=main Nodes=ALL Default=YES
";

/// Job 90 is running when the window opens, 101 holds a whole node, and 106 is cancelled as it waits.
const SACCT: &str = "\
JobID|User|Account|Partition|QOS|State|Submit|Eligible|Start|End|Elapsed|Timelimit|NNodes|NodeList|ReqTRES|AllocTRES|Constraints|JobName|SubmitLine
90|fig|lab|main|normal|COMPLETED|@07:00:00|@07:00:00|@08:00:00|@09:30:00|01:30:00|02:00:00|1|n2|cpu=4,node=1|cpu=4,node=1||early|sbatch early.sh
101|fig|lab|main|long|COMPLETED|@09:00:00|@09:00:00|@09:00:00|@09:20:00|00:20:00|01:00:00|1|n1|cpu=1,node=1|cpu=4,node=1||whole|sbatch whole.sh
102_1|plum|art|main|normal|COMPLETED|@09:01:00|@09:01:00|@09:20:00|@09:25:00|00:05:00|00:30:00|1|n1|cpu=2,node=1|cpu=2,node=1||fan|sbatch fan.sh
102_2|plum|art|main|normal|FAILED|@09:01:00|@09:01:00|@09:20:00|@09:28:00|00:08:00|00:30:00|1|n1|cpu=2,node=1|cpu=2,node=1||fan|sbatch fan.sh
105|fig|lab|main|normal|COMPLETED|@09:02:00|@09:30:00|@09:30:00|@09:40:00|00:10:00|00:30:00|1|n1|cpu=1,node=1|cpu=1,node=1||after|sbatch -d afterok:90 --mail-user=fig@example.org secret.sh
106|plum|art|main|normal|CANCELLED by 7|@09:03:00|@09:03:00|None|@09:10:00|00:00:00|00:30:00|2|None assigned|cpu=8,node=2|||dropped|sbatch wide.sh
";

fn imported(name: &str, configuration: &str) -> String {
    let sacct = SACCT.replace("|@", "|2024-03-04T");
    let scenario = api::import(&[("slurm.conf", configuration), ("", &sacct)]);
    file(name, &scenario.unwrap().scenario)
}

#[test]
fn a_history_keeps_what_its_jobs_were() {
    let csv = printed(&["history", &imported("kept.case", CONFIGURATION), "--csv"]);
    let csv = csv.replace("2024-03-04T", "");
    for row in [
        "90,early,fig,lab,main,COMPLETED,07:00:00,08:00:00,09:30:00,3600,1,4,n2,normal,,0,",
        "101,whole,fig,lab,main,COMPLETED,09:00:00,09:00:00,09:20:00,0,1,4,n1,long,,1,09:00:00",
        "102_2,fan,plum,art,main,FAILED,09:01:00,09:20:00,09:28:00,1140,1,2,n1,normal,,0,09:20:00",
        "105,after,fig,lab,main,COMPLETED,09:02:00,09:30:00,09:40:00,1680,1,1,n1,normal,afterok:90,0,09:30:00",
        "106,dropped,plum,art,main,CANCELLED,09:03:00,,09:10:00,,2,8,,normal,,0,",
    ] {
        assert!(csv.lines().any(|line| line == row), "no {row} in {csv}");
    }
}

#[test]
fn of_a_command_line_only_the_scheduling_options_are_kept() {
    let scenario = std::fs::read_to_string(imported("options.case", CONFIGURATION)).unwrap();
    assert!(scenario.contains("--dependency=afterok:90"), "{scenario}");
    assert!(
        !scenario.contains("secret") && !scenario.contains("example.org"),
        "{scenario}"
    );
}

#[test]
fn the_replay_is_held_against_the_recorded_waits() {
    let own = json(&["history", &imported("own.case", CONFIGURATION)]);
    assert_eq!(
        (&own["is_close"], &own["same_start"]),
        (&true.into(), &4.into())
    );
    assert_eq!(own["all"]["recorded"]["p95"], 1680);

    let larger = imported("larger.case", &CONFIGURATION.replace("1-2", "1-4"));
    let other = json(&["history", &larger]);
    assert_eq!(other["is_close"], false);
    assert_eq!(other["all"]["recorded"], own["all"]["recorded"]);
    assert_eq!(other["all"]["simulated"]["median"], 0);
    let swept = printed(&["sweep", &larger, "--set", "bf_window=60,120"]);
    assert!(
        swept.starts_with("The replay differs from what happened"),
        "{swept}"
    );
}
