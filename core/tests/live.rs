//! `--live` and `snapshot`, against commands that print what `tests/live/private.case` recorded.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;

use serde_json::Value;

const CASE: &str = include_str!("../../tests/live/private.case");
const RECORDING: &str = include_str!("../../tests/live/private.jsonl");

/// A script can't be run while another thread's child still holds it open for writing.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// A folder with stand-ins for Slurm's commands, which note each call.
struct Cluster(PathBuf);

impl Cluster {
    /// `prompt` chooses whose output they print. `first` is run before each answer.
    fn new(name: &str, prompt: &str, first: &str) -> Self {
        let _alone = ONE_AT_A_TIME.lock();
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::remove_dir_all(&folder).ok();
        fs::create_dir(&folder).unwrap();
        for row in RECORDING.lines().skip(1) {
            let row: Value = serde_json::from_str(row).unwrap();
            let line = CASE
                .lines()
                .nth(row["line"].as_u64().unwrap() as usize - 1)
                .unwrap();
            if let Some((command, output)) = line.strip_prefix(prompt).zip(row["output"].as_str()) {
                fs::write(folder.join(command), output).unwrap();
            }
        }
        for program in ["scontrol", "sacctmgr", "sshare"] {
            let script = format!(
                "#!/bin/sh\nPATH=/usr/bin:/bin\ncd '{}'\nline=\"{program} $*\"\necho \"$line\" >>calls\n{first}\nexec cat \"$line\"\n",
                folder.display()
            );
            fs::write(folder.join(program), script).unwrap();
            fs::set_permissions(folder.join(program), fs::Permissions::from_mode(0o755)).unwrap();
        }
        Self(folder)
    }

    fn run(&self, arguments: &str) -> Output {
        let _alone = ONE_AT_A_TIME.lock();
        let mut program = Command::new(env!("CARGO_BIN_EXE_slurmscope"));
        program
            .args(arguments.split(' '))
            .env("PATH", &self.0)
            .output()
            .unwrap()
    }

    fn print(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

#[test]
fn why_runs_each_command_once_and_answers() {
    let cluster = Cluster::new("root", "", "");
    let answer = cluster.print("why --live 3");
    assert!(
        answer.contains("Slurm says: AssocGrpCpuLimit") && answer.contains("physics"),
        "{answer}"
    );
    let calls = fs::read_to_string(cluster.0.join("calls")).unwrap();
    let mut calls: Vec<&str> = calls.lines().collect();
    calls.sort();
    assert!(
        calls.len() == 14 && calls.windows(2).all(|pair| pair[0] != pair[1]),
        "{calls:?}"
    );
    assert_eq!(cluster.run("why --live some.case 3").status.code(), Some(2));
}

#[test]
fn try_and_queue_ask_the_cluster_too() {
    let cluster = Cluster::new("others", "", "");
    let script = cluster.0.join("job.sh");
    fs::write(&script, "#!/bin/sh\n#SBATCH -t 5\n").unwrap();
    let prospect = cluster.print(&format!(
        "try --live {} --user alice --json",
        script.display()
    ));
    assert!(prospect.contains(r#""accepted": true"#), "{prospect}");
    assert!(cluster.print("queue --live").contains("CPU limit"));
}

#[test]
fn a_queue_that_is_refused_is_not_called_empty() {
    let cluster = Cluster::new("no-jobs", "", "case $line in *job) exit 1;; esac");
    let overview = cluster.print("queue --live");
    assert!(overview.starts_with("No job is shown"), "{overview}");
    assert!(overview.contains("show job"), "{overview}");
}

#[test]
fn a_user_under_private_data_gets_an_answer_about_their_own_job() {
    let cluster = Cluster::new("user", "alice$ ", "");
    assert!(
        cluster
            .print("why --live 3")
            .contains("Slurm says: AssocGrpCpuLimit")
    );
    // The stand-in for the hidden running job takes the id of the hidden waiting one.
    assert_eq!(cluster.run("why --live 4").status.code(), Some(2));
    let snapshot = cluster.print("snapshot --keep-names");
    assert!(
        snapshot.contains("`PrivateData=jobs`") && !snapshot.contains("JobId=1 "),
        "{snapshot}"
    );
}

#[test]
fn a_snapshot_has_other_names_unless_told_otherwise() {
    let cluster = Cluster::new("names", "", "");
    let (renamed, kept) = (
        cluster.print("snapshot"),
        cluster.print("snapshot --keep-names"),
    );
    for name in ["tiger", "physics", "biology"] {
        assert!(kept.contains(name) && !renamed.contains(name), "{name}");
    }
    let answer = slurmscope::api::why(&renamed, "3", None).unwrap();
    assert_eq!(answer.reason, "AssocGrpCpuLimit");
}

#[test]
fn a_command_that_is_missing_refused_or_slow_becomes_an_assumption() {
    let first = "case $line in *reservation) echo Access denied >&2; exit 1;; *licenses) exec sleep 60;; esac";
    let cluster = Cluster::new("gaps", "", first);
    fs::remove_file(cluster.0.join("sacctmgr")).unwrap();
    let output = cluster.run("snapshot --timeout 8");
    let [snapshot, said] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    for (command, why) in [
        ("sacctmgr -P show assoc", "is not on the PATH"),
        (
            "scontrol -a -d -o show reservation",
            "failed (Access denied)",
        ),
        ("scontrol -a -d -o show licenses", "gave no answer in 8 s"),
    ] {
        assert!(said.contains(&format!("`{command}` {why}")), "{said}");
        assert!(
            snapshot.contains(&format!("as `{command}` gave no answer")),
            "{snapshot}"
        );
    }
    let answer = slurmscope::api::why(&snapshot, "3", None).unwrap();
    assert_eq!(answer.reason, "AssocGrpCpuLimit");
}

#[test]
fn without_slurm_it_says_so() {
    let cluster = Cluster::new("none", "", "");
    fs::remove_file(cluster.0.join("scontrol")).unwrap();
    let output = cluster.run("why --live 3");
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("`scontrol show config` is not on the PATH")
    );
}

#[test]
fn lint_reads_the_output_where_it_cannot_read_the_files() {
    let report = Cluster::new("lint", "", "").print("lint --live");
    assert!(
        report.contains("`bf_window`") && report.contains("slurm.conf itself was not read"),
        "{report}"
    );
}

#[test]
fn completion_and_the_manual_know_the_options() {
    let cluster = Cluster::new("installing", "", "");
    assert!(cluster.print("completions bash").contains("--keep-names"));
    assert!(cluster.print("manual").contains(r"\-\-keep\-names"));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let _alone = ONE_AT_A_TIME.lock();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sample = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../web/examples/idle-node.case"
    );
    for arguments in [&["manual"][..], &["import", sample], &["check", sample]] {
        let mut program = Command::new(env!("CARGO_BIN_EXE_slurmscope"));
        let [out, error] = [(); 2].map(|()| Stdio::from(writer.try_clone().unwrap()));
        assert!(
            program
                .args(arguments)
                .stdout(out)
                .stderr(error)
                .status()
                .unwrap()
                .success()
        );
    }
}
