//! What people post when they ask for help, as in `tests/samples/asked`.

use super::{assert_has, assert_holds, imported, pasted, sample};
use crate::import::message::MessageKind;
use crate::import::{condense, evidence, import, read};
use crate::model::diagnostic::Severity;

const CLUSTER: &str =
    "NodeName=pear[01-02] CPUs=8 RealMemory=16000\nPartitionName=main Nodes=ALL Default=YES\n";

fn asked(name: &str) -> String {
    sample(&format!("asked/{name}.txt"))
}

#[test]
fn each_request_gives_what_it_holds() {
    for (name, counts, passed_over) in [
        (
            "conf-and-nodes-down-reason",
            "2 configuration lines, 1 job, 1 submission, 1 message",
            0,
        ),
        ("error-only-reservation", "1 message", 0),
        ("fence-after-empty-sinfo", "1 partition, 1 job", 0),
        ("flattened-jobs", "2 jobs", 2),
        (
            "flattened-sinfo",
            "1 partition, 3 nodes, 1 submission, 1 message",
            1,
        ),
        ("invalid-node-resume", "1 node, 1 submission", 0),
        ("job-fragment-badconstraints", "1 job", 0),
        ("prose-with-version", "3 messages, release 21.08.4", 0),
        (
            "sacct-pending-and-sinfo-reason",
            "1 partition, 2 nodes, 1 job",
            0,
        ),
        (
            "script-swallows-sinfo",
            "1 partition, 3 nodes, 1 script, 1 message",
            0,
        ),
        (
            "sinfo-and-submit-error",
            "1 partition, 2 nodes, 1 message",
            0,
        ),
        ("squeue-configuring", "1 partition, 2 nodes, 1 job", 0),
        ("squeue-only-nodelist", "3 jobs", 0),
        (
            "srun-line-dropped",
            "2 configuration lines, 1 submission, 1 message",
            0,
        ),
    ] {
        let text = asked(name);
        let imported = import(&[("mail.txt", &text)]).unwrap();
        assert_eq!(
            (&*imported.added, imported.passed_over.len()),
            (counts, passed_over),
            "{name}"
        );
        let condensed = condense(&text);
        assert_eq!(condense(&condensed), condensed, "{name}");
        assert_eq!(
            condense(&text),
            crate::import::condense::whole(
                crate::syntax::catalog::Catalog::load(),
                &evidence(&imported.scenario)
            )
            .join("\n")
                + "\n",
            "{name}"
        );
    }
}

#[test]
fn a_condensed_paste_plays_the_same_and_holds_nothing_private() {
    let private = "Dear Ann,\nJobId=45 JobName=x JobState=PENDING Partition=work WorkDir=/home/secret Comment=my key=secret\n\
                   me@secret:~$ sbatch -o /secret/out --mail-user=secret -N1 /secret/job.sh\n#!/bin/sh\n#SBATCH -D /secret\n./secret\n";
    let condensed = condense(private);
    assert!(
        !condensed.contains("secret") && !condensed.contains("Ann"),
        "{condensed}"
    );
    for name in ["scontrol.txt", "tables.txt", "rest.json", "sacct.txt"] {
        let text = sample(name);
        assert_eq!(pasted(&condense(&text)), pasted(&text), "{name}");
    }
}

#[test]
fn an_error_is_found_in_a_traceback_with_the_filter_s_words() {
    let text = "RuntimeError: b'sbatch: error: use -A\\nsbatch: error: Batch job submission failed: Unspecified error\\n')";
    let messages = evidence(text).messages;
    let kind = MessageKind::Refusal {
        program: "sbatch",
        before: vec!["use -A".into()],
    };
    assert_eq!(
        (&*messages[0].text, &messages[0].kind),
        ("Unspecified error", &kind)
    );
}

#[test]
fn reasons_logs_and_hardware_are_read() {
    let found = evidence(
        "QOSMaxJobsPerUserLimit\nPriority is what I care about.\n[2024-03-04T10:00:00.123] sched: JobId=7 is held\n\
         NodeName=w1 CPUs=4 Boards=1 SocketsPerBoard=1 RealMemory=900\nUpTime=1-00:00:00\nNodeName=w1 CPUs=4 RealMemory=1000",
    );
    let kinds: Vec<_> = found
        .messages
        .iter()
        .map(|message| (&message.kind, message.job))
        .collect();
    assert_eq!(
        kinds,
        [(&MessageKind::Reason, None), (&MessageKind::Log, Some(7))]
    );
    assert_eq!(
        found.registrations.get("w1").unwrap().text("RealMemory"),
        "900"
    );
    assert_eq!(
        found.sections["slurm.conf"][0].1,
        "NodeName=w1 CPUs=4 RealMemory=1000"
    );
    assert_eq!(
        found.passed_over,
        [(2, "Priority is what I care about.".into())]
    );
}

#[test]
fn a_paste_section_says_what_it_passes_over() {
    let found = read(&format!("-- paste --\nHello\n{CLUSTER}Why?\nThanks\n")).diagnostics;
    assert_eq!(found[0].severity, Severity::Note);
    assert!(found[0].message.ends_with("lines 2, 5-6."), "{found:?}");
}

#[test]
fn evidence_without_nodes_waits_for_a_later_import() {
    let first = pasted("  7 main press quince PD 0:00 1 (Priority)");
    assert!(first.contains("-- paste --\nJobId=7 "), "{first}");
    let joined = import(&[("", &first), ("", CLUSTER)]).unwrap().scenario;
    assert_holds(&joined, "expect 7 State=PENDING");
}

#[test]
fn a_line_and_the_job_that_it_made_are_one() {
    assert_eq!(read(&asked("conf-and-nodes-down-reason")).jobs().count(), 1);
    assert_holds(
        &pasted(&asked("flattened-sinfo")),
        "expect 90 State=RUNNING",
    );
    assert_has(&pasted(&asked("flattened-sinfo")), &["NextJobId=90"]);
    let partitions = evidence(&asked("flattened-sinfo")).partitions;
    assert_eq!(partitions.get("copy").unwrap().text("LLN"), "YES");
}

#[test]
fn a_script_and_a_line_that_does_not_name_it_are_two_jobs() {
    let files = [
        ("job.sh", "#!/bin/bash\n#SBATCH -t 60\nsleep 20m\n"),
        ("mail.txt", "jane@login:~$ sbatch -t 10 --wrap 'hostname'\n"),
        ("slurm.conf", CLUSTER),
    ];
    assert_has(
        &import(&files).unwrap().scenario,
        &["jane$ sbatch -t 10 --wrap hostname", "jane$ sbatch job.sh"],
    );
}

#[test]
fn srun_and_salloc_submit_jobs_and_sign_their_errors() {
    assert_has(
        &pasted(&asked("srun-line-dropped")),
        &["alice$ srun -N4 date"],
    );
    assert_holds(
        &format!("-- slurm.conf --\n{CLUSTER}"),
        "srun -l -n2 --mpi=pmix sleep 5m\nsalloc -N1 --no-shell\nschedule\nexpect sleep NumCPUs=2\nexpect interactive State=RUNNING\n\
         srun --mem=9T --pty bash\nexpect Error=\"srun: error: Unable to allocate resources: Requested node configuration\"\n\
         salloc -p none\nexpect Error=\"salloc: error: Job submit/allocate failed: Invalid partition\"\nrun\nexpect 1 End=5",
    );
}

#[test]
fn a_history_keeps_whole_nodes_and_qos() {
    let scenario = import(&[
        ("slurm.conf", CLUSTER),
        ("", &sample("sacct-exclusive-and-qos.txt")),
    ])
    .unwrap()
    .scenario;
    assert_holds(
        &scenario,
        "expect 1 NumCPUs=8\nexpect 2 NumCPUs=8\nexpect 3 Start=20\nexpect 4 Start=20",
    );
    assert!(scenario.contains("--qos=long"), "{scenario}");
}

#[test]
fn the_partial_runs_of_a_traced_job_are_one_job() {
    let line = |job, run, status| {
        format!("{job} 0 0 {run} 1 -1 -1 1 3600 -1 {status} 1 1 -1 1 -1 -1 -1\n")
    };
    let trace = [
        line(1, 600, 1),
        line(1, 200, 2),
        line(1, 400, 3),
        line(2, 100, 2),
        line(2, 20, 3),
    ];
    let runs: Vec<_> = evidence(&trace.concat())
        .trace
        .jobs
        .iter()
        .filter_map(|job| job.run_seconds)
        .collect();
    assert_eq!(runs, [600, 120]);
}

#[test]
fn dates_that_are_not_read_are_named_beside_a_cluster_too() {
    let history = sample("sacct.txt").replace("2024-03-04T", "Ystday ");
    let fault = import(&[("slurm.conf", CLUSTER), ("", &history)]).unwrap_err();
    assert!(fault.contains("`Ystday 09:00:00`"), "{fault}");
}

#[test]
fn json_and_text_share_one_clock_or_the_zone_is_asked() {
    let (text, json) = (sample("scontrol.txt"), sample("utc-job.json"));
    let fault = import(&[("", &text), ("", &json)]).unwrap_err();
    assert!(fault.starts_with("Which time zone"), "{fault}");
    let dated = json.replacen('{', "{\"last_update\":1709575200,", 1);
    assert_holds(
        &import(&[("", &text), ("", &dated)]).unwrap().scenario,
        "expect 60 Start=2024-03-04T09:30:00",
    );
}

#[test]
fn sinfo_s_json_gives_nodes_and_partitions() {
    assert_holds(
        &imported(&["sinfo.json"]),
        "sbatch -N2 -c8\nsbatch\nschedule\nexpect 1 Nodes=pear[01-02]\nexpect 2 State=PENDING",
    );
}

#[test]
fn rare_scheduler_parameters_are_settings() {
    let line = "SchedulerParameters=delay_boot=5,correspond_after_task_cnt=5,bb_array_stage_cnt=5,disable_hetjob_steps";
    let found = read(&format!("-- slurm.conf --\n{line}\n{CLUSTER}")).diagnostics;
    let severities: Vec<_> = found.iter().map(|one| one.severity).collect();
    assert_eq!(severities, [Severity::NotModelled; 2]);
}
