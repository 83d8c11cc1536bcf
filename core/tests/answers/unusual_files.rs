//! Files and pastes as people really have them lose nothing, and leak nothing.

use slurmscope::{api, app};

use crate::support::{assert_says, last, why};

const CLUSTER: &str =
    "NodeName=n[1-2] CPUs=4 Features=intel,amd\nPartitionName=main Nodes=ALL Default=YES\n";

fn imported(files: &[(&str, &str)]) -> String {
    api::import(files).unwrap().scenario
}

#[test]
fn a_bare_paste_stays_a_paste_under_another_release() {
    let paste = "my password is hunter2\nJOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n\
                 7 main fit quince PD 0:00 1 (JobHeldUser)\n";
    let scenario = api::with_release(paste, "25.11.7").unwrap();
    assert_eq!(why(&scenario, "7", None).reason, "JobHeldUser");
    assert!(!app::essentials(&scenario, false).contains("hunter2"));
}

#[test]
fn a_file_of_carriage_returns_takes_another_release() {
    let scenario = format!("-- slurm.conf --\n{CLUSTER}-- commands --\nsbatch\nschedule\n");
    let scenario = api::with_release(&scenario.replace('\n', "\r"), "25.11.7").unwrap();
    assert_eq!(last(&scenario).word("1"), "RUNNING");
}

#[test]
fn every_submission_that_is_commented_out_is_filtered() {
    for program in ["sbatch", "srun", "salloc"] {
        let line = format!("# ann$ {program} --export=TOKEN=hunter2 /home/ann/x");
        let scenario = format!("-- slurm.conf --\n{CLUSTER}-- commands --\n{line}\n");
        assert!(
            !app::essentials(&scenario, false).contains("hunter2"),
            "{program}"
        );
    }
}

#[test]
fn included_files_of_one_name_both_count() {
    let conf = "Include cpu/nodes.conf\nInclude gpu/nodes.conf\nPartitionName=main Nodes=ALL Default=YES\n";
    let scenario = imported(&[
        ("slurm.conf", conf),
        ("cpu/nodes.conf", "NodeName=c1 CPUs=4\n"),
        ("gpu/nodes.conf", "NodeName=g1 CPUs=4\n"),
    ]);
    let scenario = format!("{scenario}\n-- commands --\nsbatch -N2\nschedule\n");
    assert_eq!(last(&scenario).word("1"), "RUNNING", "{scenario}");
    assert_eq!(api::check(&scenario).errors, []);
}

#[test]
fn scripts_of_one_name_are_different_jobs() {
    let scenario = imported(&[
        ("slurm.conf", CLUSTER),
        ("a/job.sh", "#!/bin/sh\n#SBATCH -t 11\n"),
        ("b/job.sh", "#!/bin/sh\n#SBATCH -t 22\n"),
    ]);
    assert!(
        scenario.contains("11") && scenario.contains("22"),
        "{scenario}"
    );
}

#[test]
fn a_comment_or_a_capital_does_not_end_a_pasted_script() {
    let script = "#!/bin/sh\n#SBATCH -N 2\n# squeue -u bob shows it\n#SBATCH -t 60\nRscript analysis input\nsleep 600\n";
    let scenario = imported(&[("slurm.conf", CLUSTER), ("", script)]);
    assert_eq!(scenario.matches("sbatch").count(), 1, "{scenario}");
    assert!(
        scenario.contains("sleep 10m") || scenario.contains("sleep 600"),
        "{scenario}"
    );
    assert!(!scenario.contains("Unread"), "{scenario}");
}

#[test]
fn only_what_always_runs_decides_how_a_job_ends() {
    for (guard, ending) in [
        ("cd /data || exit 1\n# sleep 5", "COMPLETED"),
        ("[ -z \"$1\" ] && exit 1", "COMPLETED"),
        ("if [ ! -d x ]; then\n  echo no\n  exit 1\nfi", "COMPLETED"),
        ("make || { echo no; exit 2; }", "COMPLETED"),
        ("die() {\n  exit 1\n}\ntrap 'exit 3' TERM", "COMPLETED"),
        ("if true; then echo; fi; sleep 600; exit 1", "FAILED"),
    ] {
        let scenario = format!(
            "-- slurm.conf --\n{CLUSTER}-- a.sh --\n#!/bin/sh\n{guard}\nsleep 600\n-- commands --\n\
             sbatch -t60 a.sh\nschedule\nadvance 11\nschedule\n"
        );
        assert_eq!(last(&scenario).word("1"), ending, "{guard}");
    }
}

#[test]
fn a_history_keeps_a_constraint_with_alternatives() {
    assert!(api::HISTORY_COMMAND.contains("--delimiter='|#'"));
    let rows = "JobID;User;Partition;State;Submit;Start;Elapsed;Timelimit;NNodes;ReqTRES;Constraints;JobName\n\
                7;quince;main;COMPLETED;2024-03-04T09:00:00;2024-03-04T09:00:00;00:10:00;01:00:00;1;cpu=4,node=1;intel|amd;fit\n";
    let scenario = imported(&[("slurm.conf", CLUSTER), ("", &rows.replace(';', "|#"))]);
    let submission = scenario.lines().find(|line| line.contains("$ sbatch"));
    assert!(submission.unwrap().contains("intel|amd"), "{scenario}");
}

#[test]
fn a_size_that_ends_in_a_plus_is_no_known_cause() {
    let paste = "PARTITION AVAIL TIMELIMIT NODES STATE CPUS MEMORY NODELIST\n\
                 main* up infinite 2 idle 16+ 64000+ n[1-2]\n$ sbatch -c 32 --wrap x\n";
    let assumed = api::import(&[("", paste)]).unwrap().assumptions;
    assert!(assumed.iter().any(|one| one.text.contains("ends in `+`")));
    assert_ne!(why(paste, "", None).certainty, api::Certainty::Known);
}

#[test]
fn a_pasted_change_that_is_not_applied_is_listed() {
    let paste = "$ scontrol update NodeName=n1 State=DRAIN Reason=x\n$ sbatch -N2 --wrap x\n";
    let found = api::import(&[("slurm.conf", CLUSTER), ("", paste)]).unwrap();
    assert_eq!(found.passed_over.len(), 1);
    assert!(!found.scenario.contains("Slurm says"), "{}", found.scenario);
}

#[test]
fn a_paste_alone_is_not_taken_to_show_more_than_it_does() {
    let several = "$ sbatch -d afterok:5:6 job.sh\nSubmitted batch job 7\n$ squeue\n\
                   JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n\
                   7 p x quince PD 0:00 1 (DependencyNeverSatisfied)\n5 p x quince R 1:00 1 n1\n";
    assert!(!why(several, "7", None).to_string().contains("needs job 5"));
    let drained = "$ sbatch -p p job.sh\n\
                   sbatch: error: Batch job submission failed: Required partition not available (inactive or drain)\n\
                   $ scontrol show partition p\nPartitionName=p\n   State=DRAIN TotalCPUs=8 TotalNodes=2\n";
    assert_says(&why(drained, "", None), &["takes no new jobs"]);
    let quoted = "#!/bin/bash\n#SBATCH --job-name=\"run — two\"\n#SBATCH -n1\n";
    assert!(!why(quoted, "", None).summary.contains("typographic"));
}
