//! Answers to what people paste, which is seldom enough to replay.

use std::fs;

use slurmscope::api::{self, Answer, Certainty};
use slurmscope::app;

use crate::support::{assert_says, path};

fn paste(name: &str) -> String {
    fs::read_to_string(path(&format!("tests/samples/asked/{name}.txt"))).unwrap()
}

/// The answer, held to what every answer promises.
#[track_caller]
fn ask(text: &str, job: &str) -> Answer {
    let answer = api::why(text, job, None).unwrap();
    assert!(
        (1..=240).contains(&answer.summary.chars().count()),
        "{answer}"
    );
    assert!(
        answer.certainty == Certainty::Known || !answer.next.is_empty(),
        "{answer}"
    );
    answer
}

#[track_caller]
fn assert_holds(answer: &Answer, phrases: &[&str]) {
    let text = answer.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "no \"{phrase}\" in:\n{text}");
    }
}

#[test]
fn each_paste_gets_its_cause_and_its_next_command() {
    let rows: [(&str, &str, &[&str], &[&str]); 14] = [
        ("conf-and-nodes-down-reason", "8", &["down"], &["sinfo"]),
        (
            "error-only-reservation",
            "",
            &["no reservation of that name"],
            &["scontrol show reservation"],
        ),
        (
            "fence-after-empty-sinfo",
            "31",
            &["no nodes in partition cloud"],
            &["show node"],
        ),
        (
            "flattened-jobs",
            "71",
            &["Job 70 is ahead", "assoc_limit_stop"],
            &["show node", "--version"],
        ),
        ("flattened-sinfo", "90", &["LLN is on"], &["--version"]),
        (
            "invalid-node-resume",
            "1",
            &["63800"],
            &["RealMemory=63800 or less"],
        ),
        (
            "job-fragment-badconstraints",
            "",
            &["MinCPUsNode=32 is the whole job's size"],
            &["15.08.9"],
        ),
        (
            "prose-with-version",
            "",
            &["21.08.3 to 21.08.5", "21.08.6 fixed"],
            &["-d -o show node"],
        ),
        (
            "sacct-pending-and-sinfo-reason",
            "12",
            &["w[1-2]", "Low RealMemory"],
            &["slurmd -C"],
        ),
        ("script-swallows-sinfo", "1", &["5 nodes", "has 3"], &[]),
        (
            "sinfo-and-submit-error",
            "",
            &["submit filter", "12 hours"],
            &["JobSubmitPlugins", "sbatch or srun line"],
        ),
        (
            "squeue-configuring",
            "5",
            &["vm1 is still powering up after 12 min", "ResumeTimeout"],
            &[],
        ),
        (
            "squeue-only-nodelist",
            "52",
            &["g2, which job 51 holds for up to 7 min 50 s"],
            &[],
        ),
        ("srun-line-dropped", "1", &["4 nodes", "has 1"], &[]),
    ];
    for (name, job, summary, elsewhere) in rows {
        // Each is also what its paste is about.
        for job in [job, ""] {
            let answer = ask(&paste(name), job);
            assert_says(&answer, summary);
            assert_holds(&answer, elsewhere);
        }
    }
}

#[test]
fn a_node_that_registered_short_is_not_offered_a_bare_resume() {
    for name in ["invalid-node-resume", "sacct-pending-and-sinfo-reason"] {
        let answer = ask(&paste(name), "");
        assert_eq!(answer.remedies, []);
        assert!(
            answer.untried[0]
                .summary
                .starts_with("First correct the line"),
            "{answer}"
        );
    }
}

#[test]
fn the_next_commands_output_continues_the_question() {
    let error = "$ sbatch --reservation=class job.sh\nsbatch: error: Batch job submission failed: Requested reservation is invalid\n";
    assert_eq!(ask(error, "").next, ["scontrol show reservation"]);
    let answer = ask(&format!("{error}No reservations in the system\n"), "");
    assert_says(&answer, &["no reservation class"]);
    assert_eq!(answer.certainty, Certainty::Known);
}

#[test]
fn a_job_that_shares_is_known_by_its_own_record() {
    let job =
        "JobId=9 JobState=PENDING Reason=Resources Partition=gpu NumCPUs=4 OverSubscribe=YES\n";
    assert_says(&ask(job, ""), &["--oversubscribe"]);
}

#[test]
fn a_fault_is_not_named_in_a_release_without_it() {
    let answer = ask(
        &paste("prose-with-version").replace("21.08.4", "23.02.7"),
        "",
    );
    assert!(!answer.to_string().contains("21.08"), "{answer}");
}

#[test]
fn a_line_of_the_log_gives_both_sides() {
    let log = "[2035-01-01T08:00:00.000] error: Node w1 has low real_memory size (7821 < 8000)\n";
    assert_says(&ask(log, ""), &["w1 has 7821 MB", "RealMemory=8000"]);
}

#[test]
fn only_text_with_nothing_of_slurms_gets_no_answer() {
    assert!(api::why("Dear all,\nlunch is at noon.\n", "", None).is_err());
    assert_eq!(ask("(QOSMaxGRESPerUser)", "").reason, "QOSMaxGRESPerUser");
}

#[test]
fn columns_parted_by_single_spaces_stay_in_place() {
    for table in [
        "JOBID PARTITION USER ACCOUNT STATE REASON\n4 main ann lab PENDING JobHeldUser\n",
        "JOBID NAME STATE REASON USER\n4 fit PENDING JobHeldUser ann\n",
        "JOBID NAME STATE REASON USER\n4 my fit PENDING JobHeldUser ann\n",
    ] {
        assert_eq!(ask(table, "4").reason, "JobHeldUser", "{table}");
    }
    let table = "JOBID NAME STATE REASON USER\n4 fit PENDING launch failed requeued held ann\n";
    assert_eq!(ask(table, "4").reason, "launch failed requeued held");
}

#[test]
fn a_reservations_partition_is_no_partitions_line() {
    let text = "NodeName=n1 CPUs=4\nPartitionName=main Nodes=n1\n\
        ReservationName=class StartTime=2035-01-01T01:00:00 EndTime=2035-01-01T03:00:00\n   \
        Nodes=n1 NodeCnt=1 CoreCnt=4 Features=(null) PartitionName=main Flags=MAGNETIC\n   Users=ann\n";
    let scenario = api::import(&[("", text)]).unwrap().scenario;
    let partitions = scenario
        .lines()
        .filter(|line| line.starts_with("PartitionName="));
    assert_eq!(partitions.count(), 1, "{scenario}");
}

#[test]
fn an_import_or_a_link_answers_as_its_paste_does() {
    let post = "# Refused\n\nI get sbatch: error: Batch job submission failed: Invalid qos specification. Why?\n\n\
        #!/bin/sh\n#SBATCH --qos=long\n";
    assert_eq!(ask(post, "").reason, "Invalid qos specification");
    let tables = [
        "main* down 10:00 2 idle n[1-2]\n",
        "main* up infinite 0 n/a\n",
    ];
    for text in tables
        .into_iter()
        .chain([post, &paste("squeue-only-nodelist")])
    {
        let imported = api::import(&[("post.txt", text)]).unwrap().scenario;
        for copy in [
            app::essentials(&imported, false),
            app::essentials(text, false),
        ] {
            assert_eq!(ask(&copy, "").summary, ask(text, "").summary, "{copy}");
        }
    }
    assert_says(&ask(tables[0], ""), &["main is down"]);
}

#[test]
fn a_node_without_its_reason_is_told_as_shown_and_the_reason_is_asked_for() {
    let answer = ask(
        "main* up 10:00 1 idle m1\nlong up 10:00 2 drng@ n[1-2]\n",
        "",
    );
    assert_says(&answer, &["drng@", "reboot"]);
    assert!(!answer.never && answer.next[0].contains("%E"), "{answer}");
}

#[test]
fn no_command_is_asked_for_twice() {
    let answer = ask("(QOSMaxMemoryPerUser)\n", "");
    let listings = answer.next.iter().filter(|line| line.starts_with("squeue"));
    let [listing] = listings.collect::<Vec<_>>()[..] else {
        panic!("{answer}");
    };
    let again = ask(&format!("(QOSMaxMemoryPerUser)\n$ {listing}\n"), "");
    assert!(!again.next.contains(listing), "{again}");
}

#[test]
fn users_need_no_association_where_none_is_enforced() {
    let asks_for_them = |enforce: &str| {
        let text = format!(
            "AccountingStorageEnforce = {enforce}\nAccountingStorageType = accounting_storage/slurmdbd\nSelectType = select/cons_tres\n\
            main* up 10:00 2 idle n[1-2]\n\n4 main fit ann PD 0:00 1 (Priority)\n\n\
            Cluster|Account|User|QOS\nours|root||normal\n"
        );
        let assumed = api::import(&[("", &text)]).unwrap().assumptions;
        (assumed.iter()).any(|one| one.command.as_deref() == Some("sacctmgr -P show assoc"))
    };
    assert!(asks_for_them("associations,limits") && !asks_for_them("none"));
}

#[test]
fn an_error_is_known_in_a_heading_and_before_any_job() {
    let heading = "# srun says memory specification cannot be satisfied\n";
    assert_says(&ask(heading, ""), &["more memory"]);
    let error = "sbatch: error: s_p_parse_file: cannot stat file /etc/slurm/slurm.conf\n";
    assert_says(&ask(error, ""), &["can't read slurm.conf"]);
}

#[test]
fn of_several_errors_the_most_telling_is_answered() {
    let failed = "sbatch: error: Batch job submission failed:";
    let chain = format!("{failed} Job dependency problem\n{failed} Invalid qos specification\n");
    assert_eq!(ask(&chain, "").reason, "Invalid qos specification");
    let error = format!("{failed} Node count specification invalid\n");
    let post = format!("# {error}\n\n\nsbatch: error: Say how many nodes\n{error}");
    assert_says(&ask(&post, ""), &["Say how many nodes"]);
}

#[test]
fn the_words_after_a_list_of_nodes_are_no_nodes() {
    let answer = ask(
        "I see ReqNodeNotAvail, UnavailableNodes: **n1** all day\n",
        "",
    );
    assert_eq!(answer.next[0], "scontrol -d show node n1");
}

#[test]
fn a_jobs_reservation_is_asked_for_and_then_told() {
    let job = "JobId=9 JobState=PENDING Reason=Reservation Reservation=class SubmitTime=2035-01-01T00:00:00\n";
    let with_nodes = format!("{job}\nmain* up 10:00 2 idle n[1-2]\n");
    let assumed = api::import(&[("", &with_nodes)]).unwrap().assumptions;
    assert!(
        assumed
            .iter()
            .any(|one| one.text.contains("whose reservation"))
    );
    let shown = "ReservationName=class StartTime=2035-01-01T01:00:00 EndTime=2035-01-01T03:00:00 State=INACTIVE\n";
    assert_says(
        &ask(&format!("{job}{shown}"), ""),
        &["not begin until 01:00"],
    );
}

#[test]
fn a_reason_of_none_is_a_reason() {
    let job = "JobId=9 JobState=PENDING Reason=None Dependency=(null) Requeue=1\n";
    assert_eq!(ask(job, "").reason, "None");
}

#[test]
fn words_that_are_only_quoted_outlast_an_import_and_a_link() {
    for (text, reason) in [
        (
            "My secret run says Requested node configuration is not available, why?\n",
            "Requested node configuration is not available",
        ),
        (
            "On our secret Slurm, node w1 says Low RealMemory (reported:7821 < 100.00% of configured:8000) again\n",
            "node w1: Low RealMemory (reported:7821 < 100.00% of configured:8000)",
        ),
        ("All our secret nodes went to drain overnight\n", "drain"),
        (
            "{\n\"users\": [\"secret\"],\n\"meta\": {\"slurm\": {\"release\": \"24.11.5\"}}\n}\n",
            "",
        ),
        (
            "JobID|User|Submit|Elapsed|NCPUS|State\n1|ann|2035-01-01T00:00:00|00:10:00|2|COMPLETED\n",
            "COMPLETED",
        ),
    ] {
        let answer = ask(text, "");
        assert_eq!(answer.reason, reason);
        let imported = api::import(&[("post.txt", text)]).unwrap().scenario;
        for copy in [
            app::essentials(&imported, false),
            app::essentials(text, false),
        ] {
            let again = ask(&copy, "");
            assert_eq!(
                (&again.reason, &again.summary),
                (&answer.reason, &answer.summary),
                "{copy}"
            );
            assert!(!copy.contains("secret"), "{copy}");
        }
    }
}

#[test]
fn a_limit_that_slurm_names_is_the_likely_cause() {
    let answer = ask("sbatch: error: QOSMaxWallDurationPerJobLimit\n", "");
    assert_eq!(answer.certainty, Certainty::Likely);
    assert_says(&answer, &["longer than the QOS allows"]);
}

#[test]
fn no_likely_cause_repeats_the_summary() {
    let answer = ask(&paste("squeue-only-nodelist"), "");
    assert!(!answer.causes.is_empty(), "{answer}");
    assert!(
        answer
            .causes
            .iter()
            .all(|cause| cause.sentence != answer.summary),
        "{answer}"
    );
}

#[test]
fn the_nodes_that_a_column_names_are_part_of_the_request() {
    let table = "JOBID|ST|REASON|NODELIST|REQ_NODES\n4|R|None|g2|\n5|PD|Resources||g2\n";
    assert_says(&ask(table, "5"), &["g2, which job 4 holds"]);
}

#[test]
fn what_slurm_printed_imports_to_a_scenario_without_errors() {
    for name in ["basic-001-text", "basic-006-json"] {
        let text = crate::support::case(&format!("pastes/{name}"));
        let scenario = api::import(&[("", &text)]).unwrap().scenario;
        let found = api::replay(&scenario).diagnostics;
        let is_error = |found: &&api::Diagnostic| found.severity == api::Severity::Error;
        assert_eq!(found.iter().find(is_error), None);
    }
}

#[test]
fn a_state_that_sacct_cut_short_is_known() {
    let rows = "JobID JobName Partition Account AllocCPUS State ExitCode\n77 fit cpu lab 1 OUT_OF_ME+ 0:125\n";
    assert!(
        ask(rows, "").summary.contains("memory"),
        "{}",
        ask(rows, "")
    );
}

#[test]
fn a_job_that_was_cancelled_unstarted_says_what_it_waited_for() {
    let record = "JobId=55 JobState=CANCELLED Reason=QOSMaxJobsPerUserLimit RunTime=00:00:00";
    let summary = ask(record, "").summary;
    assert!(
        summary.contains("waited with the reason QOSMaxJobsPerUserLimit"),
        "{summary}"
    );
}

#[test]
fn a_node_that_is_short_of_cpus_and_memory_has_both_corrected() {
    let paste = "NodeName=n1 CPUs=16 RealMemory=64000\n$ slurmd -C\n\
        NodeName=n1 CPUs=8 Boards=1 SocketsPerBoard=1 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=31000\n";
    assert_holds(&ask(paste, ""), &["to CPUs=8 ", "RealMemory=31000 or less"]);
}

#[test]
fn a_line_with_more_memory_than_slurmd_finds_is_corrected() {
    let paste = "NodeName=n1 CPUs=8 RealMemory=64000\nNodeName=n1 CPUs=8 RealMemory=31000\nUpTime=1-00:00:00\n";
    assert_holds(
        &ask(paste, ""),
        &["n1 has 31000 MB", "RealMemory=31000 or less"],
    );
}
