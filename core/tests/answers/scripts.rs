//! "Will my script run?"

use slurmscope::api::{self, Applicant, Certainty, Prospect};
use slurmscope::app;

use crate::support;

/// n1 is taken until 14:00, n2 is free, and both are then kept for job 42.
const SNAPSHOT: &str = "-- slurm.conf --
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
AccountingStorageEnforce=limits
NodeName=n[1-2] Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES MaxTime=1-0 TRESBillingWeights=CPU=2
-- state --
Now=2026-03-02T12:00:00
sacctmgr add account physics
sacctmgr add account teaching MaxWall=60
sacctmgr add user alice,bob Account=physics
sacctmgr add user carol Account=teaching
JobId=41 StartTime=2026-03-02T11:00:00 Priority=10
  alice$ sbatch --exclusive -t 180
  Nodes=n1 CPU_IDs=0-7 Mem=8000
JobId=42 Priority=4294967000 Reason=Resources
  alice$ sbatch -N2 --exclusive -t 60
";

fn script(options: &str) -> String {
    format!("#!/bin/bash\n#SBATCH {options}\n\nsleep 5\n./solve\n")
}

fn of_account(account: &str) -> Applicant {
    Applicant {
        account: Some(account.into()),
        ..Applicant::default()
    }
}

fn as_bob(script: &str) -> Prospect {
    let bob = Applicant {
        user: Some("bob".into()),
        now: Some(api::clock(1_772_463_600, 0)),
        ..Applicant::default()
    };
    api::try_script(SNAPSHOT, script, &bob).unwrap()
}

#[test]
fn it_says_what_a_script_gets_and_when() {
    let prospect = as_bob(&script("-t 4:00:00"));
    assert_eq!(
        (prospect.accepted, prospect.certainty),
        (true, Certainty::Known)
    );
    let given = &prospect.given[0];
    assert_eq!(
        (given.cpus, given.memory, given.billing),
        (2, Some(2000), 4.0)
    );
    assert!(given.charge.contains("16 billing-hours"), "{prospect}");
    assert!(
        given.notes[0].contains("asks for 1 CPU and gets 2"),
        "{prospect}"
    );
    // No snapshot shows when its jobs really end.
    assert_eq!(
        (prospect.wait.map(|wait| wait / 600), prospect.start),
        (Some(18), None),
        "{prospect}"
    );
    assert!(
        prospect
            .outlook
            .contains("if every job runs to its time limit")
    );
    assert_eq!(prospect.snapshot.age, Some(3 * 3600));
}

#[test]
fn each_alternative_starts_when_it_says() {
    let prospect = as_bob(&script("-t 4:00:00"));
    assert_eq!(
        prospect.alternatives[0].lines,
        ["#SBATCH --time=1:59:00"],
        "{prospect}"
    );
    for alternative in &prospect.alternatives {
        let changed = script(&format!("-t 4:00:00\n{}", alternative.lines.join("\n")));
        assert_eq!(as_bob(&changed).wait, alternative.wait);
        assert!(alternative.wait < prospect.wait);
    }
}

#[test]
fn a_refusal_has_slurms_words_and_a_request_that_passes() {
    let prospect = as_bob(&script("--mem=20G -t 30"));
    assert!(!prospect.accepted && prospect.given.is_empty());
    assert!(
        prospect
            .error
            .contains("Memory specification can not be satisfied"),
        "{prospect}"
    );
    assert_eq!(
        prospect.alternatives[0].lines,
        ["#SBATCH --mem=16000M"],
        "{prospect}"
    );
}

#[test]
fn a_renamed_snapshot_still_has_each_accounts_limits() {
    let renamed = api::rename(SNAPSHOT);
    let choices = api::choices(&renamed, None).unwrap();
    let limited = choices
        .accounts
        .iter()
        .find(|one| one.description.contains("MaxWall 1 h"))
        .unwrap();
    let own = script("-A teaching -t 90");
    let prospect = api::try_script(&renamed, &own, &of_account(&limited.name)).unwrap();
    assert!(
        prospect.never && prospect.summary.contains("MaxWall"),
        "{prospect}"
    );
    assert_eq!(prospect.certainty, Certainty::Likely);
    assert!(
        prospect
            .alternatives
            .iter()
            .all(|one| !one.summary.contains("--account"))
    );

    // The script's own names are not refused as if the cluster lacked them.
    let unpicked = api::try_script(&renamed, &own, &Applicant::default());
    assert!(unpicked.unwrap_err().contains("MaxWall 1 h"));
    let placed = script("-p main -t 30");
    let lost = api::try_script(&renamed, &placed, &of_account(&limited.name));
    assert!(lost.unwrap_err().contains(&choices.partitions[0].name));
    let public = app::rename_people(SNAPSHOT);
    assert!(
        ["alice", "bob", "physics"]
            .iter()
            .all(|name| !public.contains(name))
    );
    assert_eq!(
        api::try_script(&public, &placed, &of_account(&limited.name))
            .unwrap()
            .wait,
        Some(0)
    );
}

#[test]
fn a_script_is_read_as_sbatch_reads_it() {
    let clean = as_bob(&script("-t 30"));
    let worn = as_bob(
        &format!(
            "\u{feff}{}#SBATCH -N9\n-- commands --\nscancel 41\n",
            script("-t 30")
        )
        .replace('\n', "\r\n"),
    );
    assert_eq!((&worn.given, worn.wait), (&clean.given, Some(0)));
    assert!(worn.warnings[0].sentence.contains("DOS"));
    assert_eq!(worn.warnings[1].lines, [6]);
    assert!(
        as_bob("#SBATCH -t 30\n")
            .error
            .contains("does not look like a batch script")
    );
    assert!(api::try_script(SNAPSHOT, " \n", &of_account("physics")).is_err());
    assert!(api::try_script(SNAPSHOT, &script(""), &of_account("physics\nscancel 41")).is_err());
}

#[test]
fn no_start_is_promised_behind_jobs_of_unknown_size() {
    let paste = "NodeName=n1 CPUAlloc=2 CPUTot=8 RealMemory=8000 AllocMem=6500 State=MIXED Partitions=main\n\n\
        JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n    \
            7      main      fit    alice PD       0:00      1 (Resources)\n";
    let prospect =
        api::try_script(paste, &script("-t 10 --mem=100"), &Applicant::default()).unwrap();
    assert_eq!(
        (prospect.accepted, prospect.acceptance),
        (true, Certainty::Likely)
    );
    assert_eq!(
        (prospect.wait, prospect.certainty),
        (None, Certainty::Unknown)
    );
    assert!(prospect.alternatives.is_empty());
}

#[test]
fn a_written_scenario_gives_the_start_that_why_gives() {
    let scenario = support::case("puzzles/features");
    let prospect = api::try_script(&scenario, &script("-t 10"), &Applicant::default()).unwrap();
    let submitted = format!("{scenario}\n-- commands --\nyou$ sbatch -t 10\n");
    let line = format!("line:{}", submitted.lines().count());
    assert!(prospect.start.is_some());
    assert_eq!(prospect.start, support::why(&submitted, &line, None).start);
}
