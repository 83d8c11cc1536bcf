//! Imports of the small files in `tests/samples`, and of text made here.

mod fields;
mod forms;
mod requests;
mod state;
mod wear;

use super::{describes_cluster, import, read};
use crate::api::replay;
use crate::model::diagnostic::Severity;
use crate::syntax::limits;

const CONFIGURATION: [&str; 4] = ["slurm.conf", "nodes.conf", "gres.conf", "topology.conf"];

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/../tests/samples/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

/// The scenario made of these samples, once `change` has been at each.
fn imported_with(names: &[&str], change: impl Fn(&str) -> String) -> String {
    let texts: Vec<String> = names.iter().map(|name| change(&sample(name))).collect();
    let files: Vec<(&str, &str)> = names
        .iter()
        .copied()
        .zip(texts.iter().map(String::as_str))
        .collect();
    import(&files).unwrap().scenario
}

fn imported(names: &[&str]) -> String {
    imported_with(names, str::to_string)
}

fn pasted(text: &str) -> String {
    import(&[("", text)]).unwrap().scenario
}

#[track_caller]
fn assert_has(scenario: &str, lines: &[&str]) {
    for wanted in lines {
        assert!(
            scenario.lines().any(|line| line.trim() == *wanted),
            "no `{wanted}` in:\n{scenario}"
        );
    }
}

/// Plays the scenario with these lines after it, of which all that begin with `expect` must hold.
#[track_caller]
fn assert_holds(scenario: &str, commands: &str) {
    let checked = crate::api::check(&format!("{scenario}-- commands --\n{commands}\n"));
    assert!(
        checked.failures.is_empty() && checked.errors.is_empty(),
        "{checked:#?}\n{scenario}"
    );
    assert_eq!(checked.held as usize, commands.matches("expect ").count());
}

fn commands_to_settle(scenario: &str) -> Vec<String> {
    read(scenario)
        .assumptions
        .into_iter()
        .filter_map(|assumption| assumption.command)
        .collect()
}

#[test]
fn a_plain_job_runs_on_a_configuration_that_lacks_its_accounts() {
    let scenario = imported(&CONFIGURATION);
    assert_holds(
        &scenario,
        "alice$ sbatch\nbob$ sbatch -p plum\nsbatch -A any -q long\nschedule\n\
                             expect 1 State=RUNNING\nexpect 2 Nodes=plum\nexpect 3 State=RUNNING",
    );
    assert_eq!(
        commands_to_settle(&scenario),
        [
            "scontrol --version",
            "sacctmgr -P show qos",
            "sacctmgr -P show assoc"
        ]
    );
}

#[test]
fn a_script_is_submitted_to_the_cluster_beside_it() {
    let scenario = imported(&[&CONFIGURATION[..], &["harvest.sh"]].concat());
    assert_holds(
        &scenario,
        "expect harvest Nodes=plum GPUs=1 NumCPUs=2 Memory=4G TimeLimit=90\nrun\nexpect 1 End=20",
    );
}

#[test]
fn scontrol_gives_the_cluster_with_its_jobs() {
    let scenario = imported(&["scontrol.txt"]);
    assert_has(
        &scenario,
        &[
            "Release=23.11.4",
            "DefCpuPerGPU=2",
            "NodeName=plum Name=gpu Type=v100 File=/dev/gpu[1-1] Cores=4-7",
            "Now=2024-03-04T10:00:00 NextJobId=50",
            "NodeName=pear02 State=DRAIN Reason=\"bad fan\"",
            "quince$ sbatch --partition=work --time=02:00:00 --nodes=1 --ntasks=6 --job-name='press cider'",
            "Nodes=pear01 CPU_IDs=0-5 Mem=6000",
        ],
    );
    assert_holds(
        &scenario,
        "expect 42 Reason=Resources Start=2024-03-04T11:30:00\n\
                             sbatch -w plum -t 1-0\nschedule\nexpect 50 State=PENDING",
    );
}

#[test]
fn a_job_with_gpus_for_each_task_keeps_its_one_task() {
    let job = "JobId=45 JobName=wrap JobState=PENDING Partition=work NumNodes=1-1 NumCPUs=1 NumTasks=1 MinCPUsNode=1 TimeLimit=5 TresPerTask=gres/gpu=1";
    assert_holds(&pasted(&(sample("scontrol.txt") + job)), "expect 45 GPUs=1");
}

#[test]
fn tables_give_what_their_columns_hold() {
    let scenario = imported(&["tables.txt"]);
    assert_has(
        &scenario,
        &[
            "NodeName=pear[01-02] CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=16000 Features=ripe",
            "sacctmgr modify qos normal set MaxJobsPerUser=1",
            "sacctmgr add qos fast MaxTRESPerUser=cpu=4 Priority=10",
            "sacctmgr add account botany Fairshare=40 QOS=normal",
            "Account=botany User=quince RawUsage=7200",
            "JobId=42 JobState=PENDING Priority=1200 Reason=Resources Request=Guessed",
            "medlar$ sbatch --partition=work --time=00:30:00 --nodes=1 --job-name=sow --array=1-2",
            "Nodes=pear01 CPUs=8",
        ],
    );
    assert!(commands_to_settle(&scenario).contains(&"scontrol -d -o show job".into()));
}

#[test]
fn jobs_of_unknown_size_are_left_waiting() {
    assert_holds(&imported(&["tables.txt"]), "expect 43_1 State=PENDING");
}

#[test]
fn a_table_whose_spaces_were_squeezed_is_read_or_named() {
    let table = |rows| {
        pasted(&format!(
            "NodeName=a\nName Priority MaxJobsPU\n---------- ---------- ---------\n{rows}"
        ))
    };
    assert_has(
        &table("fast 10 2"),
        &["sacctmgr add qos fast MaxJobsPerUser=2 Priority=10"],
    );
    assert!(table("fast 2").contains("lost its columns"));
}

#[test]
fn the_output_of_an_assumptions_command_settles_it() {
    let mut files = vec![
        (
            "slurm.conf",
            "GresTypes=gpu\nNodeName=plum Sockets=2 CoresPerSocket=4 Gres=gpu:v100:2\nPartitionName=p Nodes=plum",
        ),
        ("gres.conf", "AutoDetect=nvml"),
    ];
    let settling = |files: &[(&str, &str)]| commands_to_settle(&import(files).unwrap().scenario);
    assert_eq!(
        settling(&files),
        ["scontrol --version", "scontrol -o show node"]
    );
    files.push((
        "",
        "slurm 24.05.3\nNodeName=plum CPUTot=8 Sockets=2 CoresPerSocket=4 Gres=gpu:v100:2(S:1)",
    ));
    assert_eq!(settling(&files), [""; 0]);
}

#[test]
fn a_dump_gives_the_accounts() {
    assert_has(
        &imported(&["nodes.conf", "dump.cfg"]),
        &[
            "sacctmgr add account botany Fairshare=40 GrpTRES=cpu=16",
            "sacctmgr add user quince Account=botany MaxJobs=2 QOS=+short",
        ],
    );
}

#[test]
fn json_gives_the_cores_and_devices_that_are_held() {
    let scenario = imported(&["rest.json"]);
    assert_has(
        &scenario,
        &[
            "Release=24.05.3",
            "Nodes=plum CPU_IDs=4-5 Mem=4000 GRES=gpu:2(IDX:0-1)",
        ],
    );
    assert_holds(
        &scenario,
        "expect 42 Reason=Resources Start=2024-03-04T11:30:00",
    );
}

#[test]
fn a_job_on_one_thread_of_a_core_explains_all_of_it() {
    let json = sample("rest.json")
        .replace("\"threads\": 1", "\"threads\": 2")
        .replace("\"cpus\": 8", "\"cpus\": 16");
    let scenario = pasted(&json.replace("\"alloc_cpus\": 2", "\"alloc_cpus\": 4"));
    assert!(
        scenario.contains("CPU_IDs=8-11 CPUs=2") && !scenario.contains("others"),
        "{scenario}"
    );
}

#[test]
fn traces_are_submitted_at_their_own_pace() {
    let scenario = imported(&["trace.swf"]);
    assert_holds(
        &scenario,
        "expect 1 NumCPUs=8 End=10\nexpect 2 NumCPUs=4 Start=10 End=15",
    );
    assert!(scenario.contains("play no part: 1 in all"));
    assert_has(
        &imported(&["sacct.txt"]),
        &[
            "quince$ sbatch -n4 -t 60 --partition=work --account=botany --nodes=1 --wrap 'sleep 600'",
            "run 00:05:00",
            "medlar$ sbatch -n8 -t 30 --partition=work --account=botany --nodes=2 --wrap 'sleep 1200'",
        ],
    );
}

#[test]
fn a_mail_leads_to_a_cause_that_no_assumption_bears_on() {
    let mail = std::fs::read_to_string(format!(
        "{}/mail/eighth-gpu.txt",
        crate::syntax::tests::CASES
    ))
    .unwrap();
    let answer = crate::api::why(&pasted(&mail), "879", None).unwrap();
    assert!(
        answer.remedies[0].summary.contains("--oversubscribe"),
        "{answer}"
    );
    assert!(!answer.to_string().contains("Assumed:"), "{answer}");
}

#[test]
fn a_pasted_reason_that_differs_is_reported() {
    let scenario =
        pasted(&sample("scontrol.txt").replace("Reason=Resources", "Reason=AssocGrpCpuLimit"));
    let answer = crate::api::why(&scenario, "42", None).unwrap().to_string();
    assert!(
        answer.contains("Slurm reports \"AssocGrpCpuLimit\""),
        "{answer}"
    );
}

#[test]
fn a_paste_section_plays_as_its_import_does() {
    let paste = sample("scontrol.txt");
    let jobs = |scenario: &str| {
        let rows = replay(scenario).text;
        let rows = rows
            .lines()
            .map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap()["jobs"].take());
        rows.collect::<Vec<_>>()
    };
    let in_place = jobs(&format!(
        "-- paste --\n{paste}-- commands --\nschedule\nbackfill\n"
    ));
    assert_eq!(in_place[0]["41"]["state"], "RUNNING");
    assert_eq!(in_place, jobs(&pasted(&paste)));
}

#[test]
fn what_is_not_understood_names_a_command() {
    for (text, words) in [
        ("Dear colleagues,", "scontrol show config"),
        ("7|work|RUNNING|quince", "needs its header"),
        (&sample("rest.json")[..300], "JSON must be whole"),
        (&"{\"nodes\":".repeat(10_000), "JSON must be whole"),
    ] {
        let fault = import(&[("", text)]).unwrap_err();
        assert!(fault.contains(words), "{fault}");
    }
}

#[test]
fn what_is_left_out_is_listed() {
    let (nodes, json) = (sample("nodes.conf"), sample("rest.json"));
    let files = [
        ("a/slurm.conf", ""),
        ("b/slurm.conf", &*nodes),
        ("spare.conf", "NodeName=x"),
        ("queue.txt", "7|work|RUNNING"),
        ("", &json[..300]),
    ];
    let assumed: String = import(&files)
        .unwrap()
        .assumptions
        .into_iter()
        .map(|assumption| assumption.text)
        .collect();
    for words in [
        "\"slurm.conf\"",
        "\"spare.conf\"",
        "\"queue.txt\"",
        "JSON that is cut short",
    ] {
        assert!(assumed.contains(words), "{assumed}");
    }
}

#[test]
fn later_output_joins_a_configuration_but_not_an_earlier_state() {
    let (tables, dump) = (sample("tables.txt"), sample("dump.cfg"));
    assert!(describes_cluster(&[("", &tables)]) && !describes_cluster(&[("", &dump)]));
    let joined = import(&[("", &imported(&CONFIGURATION)), ("", &dump)])
        .unwrap()
        .scenario;
    assert_has(
        &joined,
        &[
            "ClusterName=orchard",
            "sacctmgr add account botany Fairshare=40 GrpTRES=cpu=16",
        ],
    );
    let fault = import(&[("", &pasted(&tables)), ("", &dump)]).unwrap_err();
    assert!(fault.contains("together"), "{fault}");
}

#[test]
fn no_sample_draws_an_error_or_a_warning() {
    for name in [
        "scontrol.txt",
        "tables.txt",
        "rest.json",
        "sacct.txt",
        "trace.swf",
    ] {
        let mut found = read(&imported(&[name])).diagnostics;
        found.retain(|found| found.severity != Severity::Note);
        assert_eq!(found, [], "{name}");
    }
}

#[test]
fn a_paste_past_a_limit_is_refused() {
    for (text, limit, what) in [
        (
            "PARTITION AVAIL NODES STATE NODELIST\np up 1 idle n[1-999999999]".into(),
            limits::NODES,
            "nodes",
        ),
        ("1 0\n".repeat(limits::JOBS + 1), limits::JOBS, "jobs"),
    ] {
        let fault = import(&[("", &text)]).unwrap_err();
        assert!(
            fault.contains(&format!("limit of {limit} {what}")),
            "{fault}"
        );
    }
}

#[test]
fn an_answer_about_a_job_that_only_a_table_shows_says_so_first() {
    let summary = |name| {
        crate::api::why(&imported(&[name]), "42", None)
            .unwrap()
            .summary
    };
    let doubt = "all that this job asks for";
    let first = format!("The paste doesn't show the cluster's settings, nor {doubt}.");
    assert!(summary("tables.txt").starts_with(&first));
    assert!(!summary("scontrol.txt").contains(doubt));
}
