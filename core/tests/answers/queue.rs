//! The whole queue: its groups agree with each job's own answer, and its figures are right.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use slurmscope::api::{
    self, Answer, CauseGroup, CauseKind, Certainty, HoldupKind, IdleKind, Overview,
};
use slurmscope::app::{Address, Session};

use crate::corpus::recorded_cases;
use crate::support::{self, glance, on, path, played};

/// A job's own answer has one of these words, if its cause is of this kind.
fn words(kind: CauseKind) -> &'static [&'static str] {
    match kind {
        CauseKind::Pass => &["pass starts it", "in the next pass"],
        CauseKind::Cpus => &["CPU", "core", "task", "has the whole node"],
        CauseKind::Memory => &["memory"],
        CauseKind::Gres => &["GPU", "GRES", "in use", "free", "the node has"],
        CauseKind::Nodes => &["node", "OverSubscribe"],
        CauseKind::OutOfService => &[
            "drain", "down", "service", "respond", "fail", "future", "invalid",
        ],
        CauseKind::Queue => &["fits on", "backfill", "Backfill", "ahead", "holds up"],
        CauseKind::Depth => &["bf_", "_depth", "sched_max"],
        CauseKind::Preemption => &["preempt"],
        CauseKind::Limit => &["Grp", "Max", "Min", "UsageThreshold"],
        CauseKind::Licences => &["licence"],
        CauseKind::Reservation => &["eservation"],
        CauseKind::Dependency => &["waits for", "waits until", "depend", "can no longer"],
        CauseKind::ArrayThrottle => &["array"],
        CauseKind::BeginTime => &["begin", "requeue", "start before"],
        CauseKind::Held => &["held", "hold"],
        CauseKind::Partition => &["artition", "MaxMemPer"],
        CauseKind::Access => &["account", "QOS", "group", "reservation", "root"],
        CauseKind::Other => &["deadline"],
    }
}

fn disagreement(group: &CauseGroup, own: &Answer) -> Option<&'static str> {
    // A summary that counts nodes leaves it to the findings to say what the others lack.
    let is_brief = ["will start", "nodes, and none fits", "nodes, and only"];
    let is_replayed = own.certainty == Certainty::Known
        && !is_brief.iter().any(|words| own.summary.contains(words));
    // A group tells of the job after the next passes, and so does this step of its answer.
    let later = (own.chain.last()).and_then(|step| step.sentence.split_once("From then on:"));
    let text = format!(
        "{} {} {}",
        own.summary,
        own.outlook,
        later.unwrap_or_default().1
    );
    let findings = own
        .blockers
        .iter()
        .flat_map(|blocker| &blocker.findings)
        .chain(&own.chain);
    let details: String = findings.map(|finding| &*finding.sentence).collect();
    let has_word = |text: &str| words(group.kind).iter().any(|word| text.contains(word));
    let starts = own.outlook.starts_with("The next") || own.outlook.contains("in the next pass");
    [
        (group.certainty != own.certainty, "certainty"),
        (group.never && !own.never && own.start.is_some(), "never"),
        (
            own.certainty == Certainty::Known && starts != (group.kind == CauseKind::Pass),
            "start",
        ),
        (
            is_replayed && !has_word(&text) && !group.cause.contains(&own.reason),
            "summary",
        ),
        (
            own.certainty == Certainty::Known
                && !has_word(&(text + &details))
                && !group.cause.contains(&own.reason),
            "cause",
        ),
    ]
    .into_iter()
    .find_map(|(is_so, what)| is_so.then_some(what))
}

fn overview(session: &mut Session, line: u32) -> Overview {
    let mut survey = session.survey_queue(&Address::after_line(line));
    loop {
        if let Some(overview) = session.survey_on(&mut survey) {
            return overview;
        }
    }
}

/// Holds every `stride`th job against its own answer. Gives their number.
fn compare(
    name: &str,
    text: &str,
    lines: &[u32],
    stride: usize,
    faults: &mut Vec<String>,
) -> usize {
    let (mut session, mut asked) = (played(text), 0);
    for line in lines {
        let overview = overview(&mut session, *line);
        let jobs = overview
            .groups
            .iter()
            .flat_map(|group| group.jobs.iter().map(move |job| (group, job)));
        let ids = BTreeSet::from_iter(jobs.clone().map(|(_, job)| job));
        assert_eq!(
            [ids.len(), jobs.clone().count()],
            [overview.waiting as usize; 2],
            "{name}"
        );
        for (group, job) in jobs.step_by(stride) {
            let own = glance(&mut session, job, *line).unwrap();
            asked += 1;
            faults.extend(disagreement(group, &own).map(|what| {
                let (cause, summary) = (&group.cause, &own.summary);
                format!(
                    "{name} {job} --line {line}: {what}: {cause} ({:?}) / {summary} {} ({:?})",
                    group.certainty, own.outlook, own.certainty
                )
            }));
        }
    }
    asked
}

fn assert_agreement(cases: impl Iterator<Item = PathBuf>, passes: usize, stride: usize) {
    let (mut faults, mut asked) = (Vec::new(), 0);
    for case in cases {
        let text = fs::read_to_string(&case).unwrap();
        let recording = fs::read_to_string(case.with_extension("jsonl")).unwrap();
        let first: serde_json::Value =
            serde_json::from_str(recording.lines().next().unwrap()).unwrap();
        let text = first["slurm"]
            .as_str()
            .map_or(text.clone(), |release| on(release, &text));
        let name = case.strip_prefix(path("")).unwrap().display().to_string();
        let rows = support::replay(&text)
            .into_iter()
            .filter(|row| !row.is_error);
        let lines = Vec::from_iter(rows.map(|row| row.line).step_by(passes));
        asked += compare(&name, &text, &lines, stride, &mut faults);
    }
    println!(
        "{} of {asked} jobs agree with their group",
        asked - faults.len()
    );
    assert!(asked > 20 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_sample_of_the_recorded_jobs_agree_with_their_groups() {
    let cases = ["generated", "puzzles", "pastes"]
        .map(|name| recorded_cases(&path(&format!("tests/cases/{name}"))));
    assert_agreement(cases.concat().into_iter().step_by(23), 7, 3);
}

#[test]
fn a_job_that_starts_by_its_preference_or_by_flex_is_not_said_never_to_run() {
    let cases = [
        "written/placement/constraints-3",
        "release-23.11/calendar-94000",
    ];
    let cases = cases.map(|name| path(&format!("tests/cases/{name}.case")));
    assert_agreement(cases.into_iter(), 5, 1);
}

#[test]
#[ignore = "takes minutes, even with --release"]
fn every_recorded_job_agrees_with_its_group() {
    let number = |name| std::env::var(name).map_or(1, |text| text.parse().unwrap());
    let cases = recorded_cases(&path("tests/cases")).into_iter();
    let cases = cases.filter(|case| !case.starts_with(path("tests/cases/scale")));
    assert_agreement(
        cases.step_by(number("CASE_STRIDE")),
        number("PASS_STRIDE"),
        1,
    );
}

const CLUSTER: &str = "-- slurm.conf --
SelectTypeParameters=CR_Core_Memory
GresTypes=gpu
DefMemPerCPU=1000
AccountingStorageEnforce=limits
NodeName=c[1-3] CPUs=8 RealMemory=16000
NodeName=g1 CPUs=8 RealMemory=16000 Gres=gpu:2
PartitionName=cpu Nodes=c[1-3] Default=YES MaxTime=60
PartitionName=gpu Nodes=g1
-- gres.conf --
NodeName=g1 Name=gpu File=/dev/nvidia[0-1]
-- commands --
sacctmgr add account lab GrpTRES=cpu=2
sacctmgr add account open
sacctmgr add user alice Account=lab
sacctmgr add user bob Account=open
scontrol update NodeName=c3 State=DRAIN Reason=fan
alice$ sbatch -c2 --mem=16000
bob$ sbatch -c2 --mem=16000
bob$ sbatch -p gpu --gres=gpu:2
schedule
";

fn crowded(more: &str) -> Overview {
    api::queue(&format!("{CLUSTER}{more}schedule\nbackfill\n"), None).unwrap()
}

fn causes(overview: &Overview) -> Vec<(&str, String)> {
    Vec::from_iter(
        overview
            .groups
            .iter()
            .map(|group| (&*group.cause, group.jobs.join(","))),
    )
}

#[test]
fn each_job_is_in_the_group_of_its_root_cause() {
    let overview = crowded(
        &[
            "bob$ sbatch\n".repeat(4),
            "bob$ sbatch -p gpu --gres=gpu:1\n".repeat(3),
            "alice$ sbatch\n".repeat(2),
            "bob$ sbatch -t 90\nbob$ sbatch -d afterok:13 -a 1-5\n".into(),
        ]
        .concat(),
    );
    let expected = [
        ("4 jobs wait for memory in cpu", "4,5,6,7"),
        ("3 jobs wait for GPUs in gpu", "8,9,10"),
        (
            "2 jobs are held by the CPU limit GrpTRES of account lab",
            "11,12",
        ),
        ("1 job depends on jobs that cannot start", "14_1"),
        (
            "1 job can never run: its time limit is over that of cpu",
            "13",
        ),
    ];
    assert_eq!(
        causes(&overview),
        expected.map(|(cause, jobs)| (cause, jobs.into()))
    );
    assert_eq!(
        overview.summary,
        "11 jobs wait (15 with each task of an array), and 3 run."
    );
    let holdup = |kind| {
        overview
            .holdups
            .iter()
            .find(|one| one.kind == kind)
            .unwrap()
    };
    assert_eq!(
        (
            &*holdup(HoldupKind::Nodes).nodes,
            holdup(HoldupKind::Nodes).jobs.len()
        ),
        ("c3", 4)
    );
    assert_eq!(holdup(HoldupKind::Limit).jobs, ["11", "12"]);
    assert!(
        overview
            .holdups
            .iter()
            .any(|one| one.name == "3" && one.jobs == ["8", "9", "10"])
    );
    let idle = Vec::from_iter(
        overview
            .idle
            .iter()
            .map(|lot| (lot.kind, lot.count, &*lot.nodes, lot.stranded)),
    );
    let expected = [
        (IdleKind::Memory, 12, "c[1-2]", true),
        (IdleKind::Gres, 7, "g1", true),
        (IdleKind::OutOfService, 8, "c3", false),
    ];
    assert_eq!(idle, expected);
}

/// Beyond a hundred jobs, those that are alike share their trials and their verdicts.
#[test]
fn a_long_queue_agrees_with_its_jobs_and_has_a_hundred_groups_at_most() {
    let mut text = String::from(CLUSTER);
    for number in 0..105 {
        text += &format!(
            "sacctmgr add account a{number} GrpJobs=0\nsacctmgr add user u{number} Account=a{number}\n"
        );
        text += &format!(
            "u{number}$ sbatch\nbob$ sbatch -p gpu -c{} --gres=gpu:{}\n",
            1 + number % 8,
            number % 3
        );
    }
    text += "schedule\nbackfill\n";
    let mut faults = Vec::new();
    assert!(compare("long", &text, &[u32::MAX], 19, &mut faults) > 10);
    assert_eq!(faults, [""; 0]);
    let overview = api::queue(&text, None).unwrap();
    assert!(overview.groups.len() <= 100);
    assert!(
        overview
            .groups
            .is_sorted_by(|one, next| one.jobs.len() >= next.jobs.len())
    );
    let limited = overview
        .groups
        .iter()
        .filter(|group| group.kind == CauseKind::Limit);
    assert_eq!(limited.map(|group| group.jobs.len()).sum::<usize>(), 105);
}

const SQUEUE: &str = "JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)
    6      main      run      bob  R       5:00      1 n1
    7      main      fit    alice PD       0:00      1 (Resources)
    8      main      fit    alice PD       0:00      1 (Priority)
    9      main      fit    alice PD       0:00      1 (Priority)
";

#[test]
fn an_assumed_size_is_never_a_cause() {
    let node = "NodeName=n1 CPUAlloc=2 CPUTot=8 RealMemory=8000 AllocMem=6500 State=MIXED Partitions=main\n\n";
    for paste in [SQUEUE.into(), format!("{node}{SQUEUE}")] {
        let overview = api::queue(&paste, None).unwrap();
        let expected = [
            (
                "2 jobs wait in main behind other jobs, says Slurm (Priority)",
                "8,9".into(),
            ),
            ("1 job waits in main with the reason Resources", "7".into()),
        ];
        assert_eq!(causes(&overview), expected);
        assert!(
            overview
                .groups
                .iter()
                .all(|group| group.certainty != Certainty::Known)
        );
        let stranded = overview.idle.iter().filter(|lot| lot.stranded);
        let stranded = Vec::from_iter(stranded.map(|lot| (lot.kind, lot.count, lot.certainty)));
        assert_eq!(
            stranded,
            Vec::from_iter((paste != SQUEUE).then_some((IdleKind::Memory, 5, Certainty::Likely)))
        );
    }
}

#[test]
fn a_text_without_a_queue_is_refused() {
    assert!(
        api::queue("Dear helpdesk", None)
            .unwrap_err()
            .contains("scontrol")
    );
    assert_eq!(crowded("").summary, "No job waits, and 3 run.");
}

#[test]
fn a_list_of_jobs_without_nodes_has_an_overview_and_can_be_searched() {
    let rows = (1480..1495).map(|id| format!("{id} main x alice PD 0:00 1 (Priority)\n"));
    let paste = "JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n".to_owned();
    let mut session = played(&rows.fold(paste, |all, row| all + &row));
    assert!(session.begins_with_long_queue());
    let found = session.search(&Address::END, "1483").best;
    let notes = Vec::from_iter(found.iter().map(|one| one.note.as_str()));
    assert_eq!(notes, ["waits: Priority"]);
    assert_eq!(session.search(&Address::END, "149").total, 6);
}

#[test]
fn a_job_that_backfill_can_shorten_is_not_one_that_never_runs() {
    let overview = crowded(&("bob$ sbatch\n".repeat(4) + "bob$ sbatch -t 90 --time-min=10\n"));
    let last = overview.groups.last().unwrap();
    assert_eq!(
        last.cause,
        "1 job waits for backfill to cut its time limit to that of cpu"
    );
    assert!(!last.never);
}

#[test]
fn a_cancelled_job_did_not_end_for_the_reason_that_it_waited_for() {
    let paste = "JobID|User|State|Reason|Submit|End\n\
        7|alice|CANCELLED by 2001|JobHeldUser|2024-01-01T10:00:00|2024-01-02T10:00:00\n";
    let answer = api::why(paste, "7", None).unwrap();
    assert!(answer.summary.contains("cancelled"), "{answer}");
}
