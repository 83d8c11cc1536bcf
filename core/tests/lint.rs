//! Lint, against what real Slurm did with each configuration in `tests/startup`, and as users run it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use slurmscope::api::{self, Grade, LintReport};

const STARTUP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/startup");

const CLEAN: &str = "\
ClusterName=trial
SlurmctldHost=head
DefMemPerCPU=1000
NodeName=n[1-2] CPUs=4 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES MaxTime=1-0
";

/// A paragraph of a case, what real Slurm did with it, and what lint says.
struct Variation {
    text: String,
    recorded: Value,
    report: LintReport,
}

fn rows(recording: &str) -> Vec<Value> {
    let text = fs::read_to_string(format!("{STARTUP}/{recording}.jsonl")).unwrap();
    text.lines()
        .map(|row| serde_json::from_str(row).unwrap())
        .collect()
}

/// Those whose row's index passes the test.
fn variations(case: &str, recording: &str, is_wanted: impl Fn(usize) -> bool) -> Vec<Variation> {
    let case = fs::read_to_string(format!("{STARTUP}/{case}.case")).unwrap();
    let rows = rows(recording);
    let first = &rows[0];
    let base = case
        .split("-- slurm.conf --\n")
        .nth(1)
        .unwrap()
        .split("-- ")
        .next()
        .unwrap();
    let vary = |recorded: Value| {
        let lines = case
            .lines()
            .skip(recorded["line"].as_u64().unwrap() as usize - 1);
        let paragraph: Vec<&str> = lines.take_while(|line| !line.is_empty()).collect();
        let mut files = BTreeMap::from([("slurm.conf", Vec::from_iter(base.lines()))]);
        for line in &paragraph {
            let other = line
                .split_once(": ")
                .filter(|(name, _)| name.ends_with(".conf"));
            let (name, line) = other.unwrap_or(("slurm.conf", line));
            let lines = files.entry(name).or_default();
            match line.strip_prefix("without ") {
                Some(start) => lines.retain(|line| !line.starts_with(start)),
                None => lines.push(line),
            }
        }
        let texts: Vec<_> = files
            .iter()
            .map(|(name, lines)| (*name, lines.join("\n")))
            .collect();
        let files: Vec<_> = texts
            .iter()
            .map(|(name, text)| (*name, text.as_str()))
            .collect();
        Variation {
            text: paragraph.join("\n"),
            report: api::lint(&files, first["slurm"].as_str(), None).unwrap(),
            recorded,
        }
    };
    (1..rows.len())
        .filter(|index| is_wanted(*index))
        .map(|index| vary(rows[index].clone()))
        .collect()
}

fn has(report: &LintReport, grade: Grade) -> bool {
    report.findings.iter().any(|finding| finding.grade == grade)
}

const OLDER: [&str; 4] = [
    "controller-25.05",
    "controller-24.11",
    "controller-24.05",
    "controller-23.11",
];

fn assert_starts_as_recorded(recording: &str, is_wanted: impl Fn(usize) -> bool) {
    let all = variations("controller", recording, is_wanted);
    assert!(all.len() > 10);
    let differs = |one: &&Variation| {
        has(&one.report, Grade::WontStart) != one.recorded["controller"].is_string()
    };
    let words = |one: &Variation| format!("{}\n{}\n{}", one.text, one.recorded, one.report);
    let differing: Vec<String> = all.iter().filter(differs).map(words).collect();
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}

#[test]
fn the_first_grade_is_what_the_controller_refuses() {
    assert_starts_as_recorded("controller", |_| true);
}

#[test]
fn where_releases_differ_it_follows_each() {
    let (newest, older) = (rows("controller"), OLDER.map(rows));
    let ended = |rows: &[Value], index: usize| rows[index]["controller"].is_string();
    let differs = |index| {
        older
            .iter()
            .any(|rows| ended(rows, index) != ended(&newest, index))
    };
    for recording in OLDER {
        assert_starts_as_recorded(recording, differs);
    }
}

#[test]
#[ignore = "takes four times as long as the newest release alone"]
fn it_follows_older_releases_throughout() {
    for recording in OLDER {
        assert_starts_as_recorded(recording, |_| true);
    }
}

#[test]
fn the_second_grade_is_where_a_node_or_a_plain_job_failed() {
    let differs = |one: &Variation| {
        let failed = ["node", "job"]
            .iter()
            .any(|part| one.recorded[part].is_string());
        has(&one.report, Grade::DrainsOrRefuses) != failed
    };
    let differing = variations("service", "service", |_| true)
        .into_iter()
        .filter(differs);
    assert_eq!(
        differing.map(|one| one.text).collect::<Vec<_>>(),
        [
            // Without `RealMemory` the recorded job runs, as it asks for no memory.
            "without NodeName=DEFAULT",
            // Many sites mean it so, which makes it of the third grade.
            "without PartitionName=main\nPartitionName=main Default=NO",
            // Likewise, as each node may have a gres.conf of its own.
            "without NodeName=n1\nNodeName=n1 NodeHostname=localhost Gres=gpu:2\ngres.conf: NodeName=n2 Name=gpu File=/dev/nvidia[0-1]",
        ]
    );
}

fn lint(more: &str, release: Option<&str>, from: Option<&str>) -> LintReport {
    api::lint(&[("slurm.conf", &format!("{CLEAN}{more}"))], release, from).unwrap()
}

#[test]
fn a_clean_configuration_has_no_finding_however_its_lines_end() {
    for text in [
        CLEAN.into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace(' ', "\t"),
    ] {
        let report = api::lint(&[("slurm.conf", &text)], None, None).unwrap();
        assert_eq!(report.to_string(), "Nothing found for Slurm 26.05.3.\n");
    }
}

#[test]
fn what_runs_but_not_as_meant_is_of_the_third_grade() {
    for (more, words) in [
        (
            "PartitionName=long Nodes=n1 MaxTime=7-0",
            "Backfill looks 1 d ahead",
        ),
        ("AccountingStorageEnforce=limits", "Slurm ignores this"),
        (
            "SchedulerParameters=bf_windw=10",
            "`bf_windw` is not a setting",
        ),
        ("SchedulerParameters=bf_window=100000", "from 1 to 43200"),
        ("MaxMemPerCPU=500", "is given more CPUs"),
        ("JobSubmitPlugins=our_own", "the site's own"),
        ("Include elsewhere.conf", "is not here"),
        ("GetEnvTimeout=2", "no effect since Slurm 25.05"),
        (
            "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL",
            "the same `PriorityTier`",
        ),
    ] {
        let report = lint(more, None, None);
        assert_eq!(
            (report.findings.len(), report.fails()),
            (1, false),
            "{report}"
        );
        assert!(report.findings[0].message.contains(words), "{report}");
    }
    let idle = CLEAN.replace("Nodes=ALL", "Nodes=n1");
    let report = api::lint(&[("slurm.conf", &idle)], None, None).unwrap();
    assert_eq!(
        report.findings[0].message,
        "`n2` is in no partition, so no job runs there."
    );
}

#[test]
fn limits_need_enforcing() {
    let scenario = format!(
        "-- slurm.conf --\n{CLEAN}-- commands --\nsacctmgr add account lab GrpTRES=cpu=4\n"
    );
    let report = api::lint(&[("lab.case", &scenario)], None, None).unwrap();
    let found: Vec<_> = report
        .findings
        .iter()
        .map(|one| (one.line, &*one.message))
        .collect();
    assert_eq!(
        found,
        [(8, "Accounts or QOS have limits, but nothing enforces them.")]
    );
}

#[test]
fn an_upgrade_report_has_what_goes_and_what_changes_for_this_site() {
    let old = "SelectType=select/cons_res\nSelectTypeParameters=CR_Core,CR_LLN\n";
    assert!(!lint(old, Some("23.02"), None).fails());
    let report = lint(old, Some("26.05"), None);
    assert_eq!(report.from.as_deref(), Some("23.02.8"));
    for words in [
        "`select/cons_res` was removed in Slurm 23.11",
        "`PriorityType` is not set",
        "ahead of `LLN`",
    ] {
        let found = report
            .findings
            .iter()
            .find(|one| one.message.contains(words));
        assert!(found.is_some_and(|one| one.upgrade), "{words}: {report}");
    }
    assert!(
        !lint("", Some("26.05"), Some("25.11"))
            .to_string()
            .contains("LLN")
    );
}

#[test]
fn the_built_in_credentials_are_a_plugin() {
    assert_eq!(
        lint("AuthType=auth/slurm\nCredType=cred/slurm", None, None).findings,
        []
    );
}

#[test]
fn a_fragment_is_not_blamed_for_what_it_lacks() {
    let fragment = "PartitionName=gpu Nodes=g[1-4] QOS=fast MaxTime=2d\n";
    let report = api::lint(&[("partitions.conf", fragment)], None, None).unwrap();
    assert_eq!(report.findings.len(), 1, "{report}");
    assert!(report.findings[0].message.contains("MaxTime=2d"));
}

/// The program's exit status, standard output and standard error.
fn slurmscope(arguments: &[&str], input: &str) -> (i32, String, String) {
    let mut child = Command::new(env!("CARGO_BIN_EXE_slurmscope"))
        .args(arguments)
        .current_dir(env!("CARGO_TARGET_TMPDIR"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let [out, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, error)
}

#[test]
fn standard_input_is_a_slurm_conf() {
    assert_eq!(slurmscope(&["lint", "-"], CLEAN).0, 0);
    assert_eq!(slurmscope(&["lint", "-"], "NodeName=n1\n").0, 1);
    assert_eq!(slurmscope(&["lint", "-", "--release", "new"], CLEAN).0, 2);
    let (status, json, _) = slurmscope(
        &["lint", "-", "--json"],
        &format!("{CLEAN}KillWait=10 MinJobAge=100\n"),
    );
    let found = &serde_json::from_str::<Value>(&json).unwrap()["findings"][0];
    assert_eq!(
        (status, &found["grade"], &found["line"]),
        (1, &"wont_start".into(), &6.into())
    );
    assert_eq!(found["fix"], "Give each setting a line of its own.");
}

#[test]
fn the_files_beside_slurm_conf_are_read_and_findings_name_their_own_lines() {
    let folder = format!("{}/site", env!("CARGO_TARGET_TMPDIR"));
    fs::create_dir_all(&folder).unwrap();
    for (name, text) in [
        (
            "slurm.conf",
            format!("{CLEAN}GresTypes=gpu\nInclude /no/such/folder/gpus.conf\n"),
        ),
        (
            "gpus.conf",
            "# Ours.\nNodeName=g1 RealMemory=8000 Gres=gpu:4\n".into(),
        ),
        ("gres.conf", "Name=gpu File=/dev/nvidia[0-1]\n".into()),
    ] {
        fs::write(format!("{folder}/{name}"), text).unwrap();
    }
    for path in ["site", "site/slurm.conf"] {
        let (status, text, _) = slurmscope(&["lint", path], "");
        assert_eq!(status, 1);
        assert!(
            text.contains(
                "site/gpus.conf:2: `Gres` gives `g1` 4 GPUs, but gres.conf lists 2 device files"
            ),
            "{text}"
        );
    }
}

#[test]
fn other_commands_say_first_that_slurm_would_not_start() {
    let good = "-- slurm.conf --\nNodeName=n1\nPartitionName=p Nodes=n1 Default=YES\n-- commands --\nsbatch -t 1\nschedule\n";
    let bad = good.replace("NodeName", "KillWait=10 MaxArraySize=100\nNodeName");
    for (name, text) in [("good.case", good), ("bad.case", &bad)] {
        fs::write(format!("{}/{name}", env!("CARGO_TARGET_TMPDIR")), text).unwrap();
    }
    for arguments in [
        &["why", "bad.case", "1"][..],
        &["check", "bad.case"],
        &["diff", "bad.case", "good.case"],
    ] {
        let (status, _, said) = slurmscope(arguments, "");
        assert_eq!(status, 0);
        assert!(
            said.starts_with("warning: Real Slurm won't start: `MaxArraySize=100`"),
            "{said}"
        );
    }
    assert_eq!(slurmscope(&["why", "good.case", "1"], "").2, "");
    assert!(
        api::why(&bad, "1", None).unwrap().caveats[0]
            .sentence
            .contains("won't start")
    );
    let unreadable = good.replace("NodeName=n1", "NodeName=n1 CPUs=many");
    assert!(
        slurmscope(&["why", "-", "1"], &unreadable)
            .2
            .starts_with("error: `CPUs`")
    );
}
