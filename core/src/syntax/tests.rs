//! Text as people write it, and what is said about it.

use std::fs;
use std::path::Path;

use super::{limits, parse};
use crate::model::diagnostic::Severity;

pub const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases");

/// The recorded cases that hold `srun` lines against a job.
pub fn step_cases() -> Vec<(std::path::PathBuf, String)> {
    let folder = std::env::var("STEP_CASES").unwrap_or(format!("{CASES}/../steps"));
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let cases = paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    let cases = cases.map(|path| path.with_extension("case"));
    cases
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

/// The name and text of each case that has a recording.
pub fn recorded_cases() -> Vec<(String, String)> {
    let (mut paths, mut cases) = (vec![Path::new(CASES).to_path_buf()], Vec::new());
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|ending| ending == "case")
            && ["jsonl", "starts"]
                .iter()
                .any(|kind| path.with_extension(kind).exists())
        {
            let name = path.strip_prefix(CASES).unwrap().display().to_string();
            cases.push((name, fs::read_to_string(path).unwrap()));
        }
    }
    cases.sort();
    cases
}

const CLUSTER: &str =
    "NodeName=n[1-2] CPUs=4 RealMemory=8000\nPartitionName=main Nodes=ALL Default=YES";

/// The settings stand on line 4 and the commands from line 6 on.
fn scenario(settings: &str, commands: &str) -> String {
    format!("-- slurm.conf --\n{CLUSTER}\n{settings}\n-- commands --\n{commands}\n")
}

#[track_caller]
fn assert_says(text: &str, line: u32, severity: Severity, words: &str) {
    let found = parse(text).diagnostics;
    let says = found.iter().any(|found| {
        (found.span.line, found.severity) == (line, severity) && found.message.contains(words)
    });
    assert!(says, "no `{words}` on line {line}: {found:#?}");
}

#[track_caller]
fn assert_past_limit(text: &str, limit: usize, what: &str) {
    let read = parse(text);
    let message = read.diagnostics.first().map_or("", |found| &found.message);
    assert!(
        read.past_limit && message.contains(&format!("limit of {limit} {what}")),
        "{message}"
    );
    assert!(read.config.nodes.is_empty() && read.commands.is_empty());
}

#[test]
fn a_bad_line_is_named_and_the_rest_counts() {
    let text = scenario("DefMemPerCPU=4G", "sbatch --tim=x\nschedule");
    assert_says(&text, 4, Severity::Error, "megabytes, without a unit");
    assert_says(&text, 6, Severity::Error, "ambiguous");
    let read = parse(&text);
    assert_eq!((read.config.nodes.len(), read.commands.len()), (2, 2));
}

#[test]
fn a_slip_gets_the_nearest_name() {
    let read = parse(&scenario(
        "SelectTipe=select/linear",
        "sbatch --partiton=main\nshedule",
    ));
    let hints: Vec<_> = read
        .diagnostics
        .iter()
        .filter_map(|found| found.hint.as_deref())
        .collect();
    assert_eq!(
        hints,
        [
            "Did you mean `SelectType`?",
            "Did you mean `--partition`?",
            "Did you mean `schedule`?"
        ]
    );
}

#[test]
fn many_warnings_leave_room_for_an_error() {
    let warnings = "MaxArraySize=5\n".repeat(limits::DIAGNOSTICS + 2);
    let read = parse(&scenario(&warnings, "frobnicate"));
    assert_eq!(
        read.diagnostics.last().unwrap().message,
        "frobnicate: command not found"
    );
}

#[test]
fn what_a_word_processor_wrote_is_named() {
    for (settings, commands, line, severity, words) in [
        (
            "DownNodes=n1 Reason=“bad fan”",
            "",
            4,
            Severity::Error,
            "curly quote",
        ),
        ("NodeName=m[1–4]", "", 4, Severity::Error, "en dash"),
        ("", "sbatch –N2", 6, Severity::Warning, "en dash"),
        ("", "sbatch —exclusive", 6, Severity::Warning, "em dash"),
        (
            "",
            "sbatch --wrap ‘sleep 5’",
            6,
            Severity::Warning,
            "curly quote",
        ),
        (
            "",
            "sbatch --wrap 'sleep 5’",
            6,
            Severity::Error,
            "curly quote",
        ),
        (
            "",
            "sbatch a.sh\n-- a.sh --\n#!/bin/sh\n#SBATCH –-time=5",
            9,
            Severity::Warning,
            "en dash",
        ),
    ] {
        assert_says(&scenario(settings, commands), line, severity, words);
    }
}

#[test]
fn what_slurm_would_ignore_gets_a_warning() {
    for (settings, commands, line, words) in [
        (
            "PriorityWeightAge=5\nPriorityType=priority/basic",
            "",
            4,
            "`priority/basic`",
        ),
        (
            "SelectTypeParameters=CR_Core",
            "sbatch --mem=1G",
            6,
            "Memory is not counted",
        ),
        ("", "sacctmgr add qos q MaxJobs=1", 6, "lacks `limits`"),
        (
            "",
            "sbatch a.sh\n-- a.sh --\n#!/bin/sh\ndate\n#SBATCH -n2",
            10,
            "after the first command",
        ),
        ("Include more.conf", "", 4, "`more.conf` is missing"),
    ] {
        assert_says(
            &scenario(settings, commands),
            line,
            Severity::Warning,
            words,
        );
    }
}

#[test]
fn nothing_is_enforced_or_assumed_without_a_database() {
    let text = scenario("AccountingStorageEnforce=limits,qos", "alice$ sbatch");
    assert_says(&text, 4, Severity::Warning, "accounting_storage/slurmdbd");
    let read = parse(&text);
    assert!(!read.config.accounting.enforce_associations && read.start.setup.is_empty());
}

#[test]
fn files_that_include_each_other_are_read_once() {
    let text = "-- slurm.conf --\nInclude a\n-- a --\nNodeName=x\nInclude /etc/b\n-- b --\nInclude a\nInclude slurm.conf\n";
    assert_says(text, 7, Severity::Error, "included already");
    assert_says(text, 8, Severity::Error, "included already");
    assert_eq!(parse(text).config.nodes.len(), 1);
}

#[test]
fn an_old_spelling_yields_to_the_new_wherever_it_stands() {
    for line in ["NodeName=a CPUs=8 Procs=4", "NodeName=a procs=4 cpus=8"] {
        assert_eq!(parse(&scenario(line, "")).config.nodes[0].shape.cpus, 8);
    }
}

#[test]
fn switches_in_a_circle_are_refused() {
    let switches = "-- topology.conf --\nSwitchName=a Switches=b\nSwitchName=b Switches=a";
    assert_says(
        &scenario("TopologyPlugin=topology/tree", switches),
        7,
        Severity::Error,
        "circle",
    );
}

#[test]
fn input_past_a_limit_is_refused_whole() {
    let names = |stem: &str, count| {
        (0..count)
            .map(|index| format!("{stem}{index}"))
            .collect::<Vec<_>>()
            .join(",")
    };
    let partitions: String = (0..limits::PARTITIONS)
        .map(|index| format!("PartitionName=p{index}\n"))
        .collect();
    let includes: String = (0..12)
        .map(|index| format!("Include f{index}\n-- f{index} --\n"))
        .collect();
    let users = format!(
        "sacctmgr add user {} Account={}",
        names("u", 1000),
        names("a", 1000)
    );
    let long_line = format!("sbatch --comment={}", "x".repeat(limits::LINE_BYTES));
    let excluded = format!("sbatch -x n[1-{}]\n", limits::NODES).repeat(60);
    for (settings, commands, limit, what) in [
        ("NodeName=a[1-100000000000]", "", limits::NODES, "nodes"),
        (
            "NodeName=a[0-999]b[0-999]c[0-999]",
            "",
            limits::NODES,
            "nodes",
        ),
        (
            "",
            "sbatch --exclude=n[1-999999999]",
            limits::NODES,
            "nodes",
        ),
        ("", &excluded, limits::LISTED_NAMES, "names"),
        (
            "NodeName=a Sockets=999 CoresPerSocket=999",
            "",
            limits::CPUS_PER_NODE as usize,
            "CPUs",
        ),
        (
            "MaxArraySize=4000001",
            "sbatch --array=0-4000000",
            limits::JOBS,
            "jobs",
        ),
        (
            "",
            "workload Jobs=600000\nworkload Jobs=600000",
            limits::JOBS,
            "jobs",
        ),
        (
            "PriorityWeightJobSize=1",
            "advance 3000-0\nadvance 500-0",
            limits::PRIORITY_ROUNDS,
            "priority rounds",
        ),
        ("", &users, limits::ASSOCIATIONS, "associations"),
        ("", &long_line, limits::LINE_BYTES, "bytes in a line"),
        (&partitions, "", limits::PARTITIONS, "partitions"),
        (&includes, "", limits::INCLUDE_DEPTH, "includes"),
    ] {
        assert_past_limit(&scenario(settings, commands), limit, what);
    }
}

#[test]
fn a_state_gives_cores_to_jobs_that_only_count_them() {
    let state = "-- state --\nNow=2035-01-02T00:00:00\nJobId=7\nbob$ sbatch -c2\nNodes=n1 CPUs=2\n\
                 JobId=9\nsbatch\nNodes=n1 CPU_IDs=0\nJobId=8\nsbatch";
    let start = parse(&scenario("", state)).start;
    let held = |index: usize| {
        start.jobs[index]
            .holdings
            .iter()
            .flat_map(|held| held.cores.ones())
            .collect::<Vec<_>>()
    };
    assert_eq!([held(0), held(1), held(2)], [vec![1, 2], vec![], vec![0]]);
    assert_eq!(
        (start.jobs[1].state.as_str(), start.next_job_id.unwrap().0),
        ("PENDING", 10)
    );
}

#[test]
fn a_workload_depends_on_its_seed_alone() {
    let jobs = |seed: u32| {
        let read = parse(&scenario("", &format!("workload Seed={seed} Jobs=20")));
        assert_eq!(read.diagnostics, []);
        let sizes = read
            .jobs()
            .map(|(user, options)| (user, options.cpus_per_task, options.time_limit));
        sizes.collect::<Vec<_>>()
    };
    assert_eq!(jobs(1).len(), 20);
    assert_eq!(jobs(1), jobs(1));
    assert_ne!(jobs(1), jobs(2));
}
