//! Every lesson fails as given, passes as solved, turns cheats down, and is what real Slurm played.

use std::fs;
use std::path::{Path, PathBuf};

use slurmscope::api::{self, Link, RemedyKind};
use slurmscope::app::{Lesson, Outgoing, Session, lesson_key};

fn top() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn texts() -> Vec<(String, String)> {
    let mut paths: Vec<PathBuf> = fs::read_dir(top().join("web/lessons"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    assert_eq!(paths.len(), 22);
    let read = |path: &PathBuf| {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        (name, fs::read_to_string(path).unwrap())
    };
    paths.iter().map(read).collect()
}

fn lessons() -> Vec<(String, Lesson)> {
    let read = |(name, text): (String, String)| (name, Lesson::read(&text).unwrap());
    texts().into_iter().map(read).collect()
}

/// The lesson's scenario, once these lines have been entered at the prompt.
fn entered(lesson: &Lesson, lines: &str) -> String {
    lines.lines().fold(lesson.scenario.clone(), |text, line| {
        lesson
            .with_change(&text, line)
            .unwrap_or(format!("{text}{line}\n"))
    })
}

fn lesson(number: usize) -> Lesson {
    lessons().swap_remove(number - 1).1
}

#[test]
fn each_fails_as_given_and_passes_as_solved() {
    for (name, lesson) in lessons() {
        assert_eq!(lesson.review(), Vec::<String>::new(), "{name}");
        let given = lesson.judge(&lesson.scenario);
        assert!(given.objection.is_none() && !given.passes(), "{name}");
        assert!(lesson.judge(&lesson.solved).passes(), "{name}");
    }
}

#[test]
fn a_cheat_spoils_even_the_solution() {
    for (name, lesson) in lessons() {
        let cheats = [
            (format!("{}scancel 1\n", lesson.solved), "other jobs matter"),
            (
                lesson.solved.replacen("RealMemory=", "RealMemory=9", 1),
                "stays fixed",
            ),
            (
                lesson.solved.replacen("'sleep ", "'sleep 1", 1),
                "You may change",
            ),
        ];
        for (cheat, message) in cheats {
            let verdict = lesson.judge(&cheat);
            assert!(!verdict.passes(), "{name}");
            assert!(
                verdict
                    .objection
                    .as_ref()
                    .is_some_and(|text| text.contains(message)),
                "{name}: {verdict:?}"
            );
        }
    }
}

#[test]
fn a_rival_may_be_neither_dropped_nor_edited() {
    let backfill = lesson(8);
    for (old, new) in [("carol$ sbatch", "# sbatch"), ("-t 2:00:00", "-t 9:00:00")] {
        let objection = backfill
            .judge(&backfill.scenario.replace(old, new))
            .objection
            .unwrap();
        assert!(objection.contains("other jobs matter"), "{objection}");
    }
}

#[test]
fn any_valid_fix_passes() {
    for (number, old, new) in [
        (3, "--array=1-8 -n1", "--array=1-4 -n2"),
        (4, "-c1", "--mem-per-cpu 2500 -c1"),
        (
            8,
            "schedule\nbackfill",
            "alice$ scontrol update JobId=3 TimeLimit=100\n# Now?\nsqueue\nschedule\nbackfill",
        ),
        (
            10,
            "-d afterok:1 --array=1-4",
            "--dependency=afternotok:1 -a 1-4%2",
        ),
    ] {
        let lesson = lesson(number);
        let verdict = lesson.judge(&lesson.scenario.replacen(old, new, 1).replace('\n', "\r\n"));
        assert!(verdict.passes(), "{number}: {verdict:?}");
    }
}

#[test]
fn a_fix_at_the_prompt_passes() {
    let again = "alice$ sbatch --job-name hungry --mem=8G -t 30 --cpus-per-task=2";
    for (number, lines) in [
        (
            1,
            &*format!(
                "{again}\nalice$ scontrol update JobName=long TimeLimit=4:00:00\nbackfill\nrun 600"
            ),
        ),
        (
            1,
            &*format!(
                "{again}\nalice$ scancel -n long\nalice$ sbatch -J long -c2 -t 200 --wrap 'sleep 3h'"
            ),
        ),
        (7, "alice$ scontrol hold 2"),
        (8, "squeue\nalice$ scontrol update JobId=3 TimeLimit=100"),
        (9, "alice$ scontrol update JobId=1 TimeMin=31:00:00"),
        (
            10,
            "alice$ scontrol update JobId=2 Dependency=afterany:1 ArrayTaskThrottle=2",
        ),
        (12, "scontrol update NodeName=g1 Weight=5"),
        (
            13,
            "alice$ scontrol update JobId=2 CPUsPerTask=2 MinCPUsNode=2 NumCPUs=2",
        ),
        (15, "scontrol update PartitionName=main PreemptMode=REQUEUE"),
    ] {
        let lesson = lesson(number);
        let verdict = lesson.judge(&entered(&lesson, lines));
        assert!(verdict.passes(), "{number}: {verdict:?}");
    }
}

#[test]
fn a_trick_at_the_prompt_fails() {
    for (number, lines) in [
        (4, "alice$ scancel 1_[2-6]"),
        (
            8,
            "alice$ scancel 3\nalice$ sbatch -J mine -N1 -t 5 --wrap 'sleep 1'",
        ),
        (8, "alice$ scancel 2\nscontrol hold 2"),
        (13, "run 2-0"),
        (
            13,
            "alice$ sacctmgr modify account physics set GrpTRES=cpu=99",
        ),
    ] {
        let lesson = lesson(number);
        assert!(
            !lesson.judge(&entered(&lesson, lines)).passes(),
            "{number}: {lines}"
        );
    }
}

#[test]
fn a_right_change_that_comes_too_late_is_told_so() {
    let lesson = lesson(8);
    let late = format!(
        "{}alice$ scontrol update JobId=3 TimeLimit=100\n",
        lesson.scenario
    );
    assert!(
        lesson
            .judge(&late)
            .objection
            .unwrap()
            .contains("line 17 comes too late")
    );
}

/// Those that the learner can carry out, and that reach the goals.
#[test]
fn the_fixes_that_answers_offer_pass() {
    let (mut offered, mut objections) = (0, Vec::new());
    for (name, lesson) in lessons()
        .into_iter()
        .filter(|(_, lesson)| lesson.learner != "root")
    {
        let mut session = Session::new(&lesson.scenario);
        while !session.work().finished {}
        for job in session
            .records()
            .iter()
            .filter(|job| job.user == lesson.learner)
        {
            let answer = api::why(
                &lesson.scenario,
                &job.job,
                Some(lesson.prediction.answered_after),
            );
            for remedy in answer.iter().flat_map(|answer| &answer.remedies) {
                // An edit to a script is not typed at the prompt.
                if remedy.kind != RemedyKind::User || remedy.lines[0].starts_with("srun") {
                    continue;
                }
                let own = |line: &String| {
                    format!(
                        "{}$ {}\n",
                        lesson.learner,
                        line.split_once("$ ").map_or(&**line, |(_, rest)| rest)
                    )
                };
                // The learner has no script to name, and types one command at a time.
                let lines: String = remedy.lines.iter().map(own).collect();
                let next = format!("\n{}$ ", lesson.learner);
                let lines = lines.replace(" YOUR_SCRIPT", "").replace(" && ", &next);
                let attempt = entered(&lesson, &lines);
                let mut lenient = lesson.clone();
                let keys = lines
                    .split_whitespace()
                    .filter_map(|word| word.split_once('='));
                lenient.editable.extend(
                    keys.map(|(key, _)| key.to_owned())
                        .filter(|key| key != "JobId"),
                );
                let (verdict, at_best) = (lesson.judge(&attempt), lenient.judge(&attempt));
                offered += usize::from(verdict.passes());
                if at_best.objection.is_some() || at_best.passes() != verdict.passes() {
                    objections.push(format!("{name}: {lines}{verdict:?}"));
                }
            }
        }
    }
    assert!(
        offered >= 3 && objections.is_empty(),
        "{offered}: {objections:#?}"
    );
}

#[test]
fn a_shared_lesson_is_the_same_lesson_and_a_renamed_one_is_sound() {
    for (name, text) in texts() {
        let copy = |rename| {
            Outgoing::with_site_script(&Link::new(&text, None, None), rename)
                .link()
                .scenario
                .clone()
        };
        assert_eq!(copy(false), text, "{name}");
        let renamed = copy(true);
        assert_eq!(
            Lesson::read(&renamed).unwrap().review(),
            [""; 0],
            "{renamed}"
        );
        assert!(!renamed.to_lowercase().contains("alice"), "{renamed}");
    }
}

#[test]
fn progress_is_stored_under_a_lessons_content() {
    assert_eq!(
        lesson_key("Title\n-- lesson --\nHint: Look."),
        "32337b1f7aeaf071"
    );
    let text = &texts()[3].1;
    assert_eq!(
        lesson_key(&format!("My {}", text.replace('\n', "\r\n"))),
        lesson_key(text)
    );
    assert_ne!(
        lesson_key(&text.replace("16000", "32000")),
        lesson_key(text)
    );
}

#[test]
fn an_author_is_told_what_to_mend() {
    let text = fs::read_to_string(top().join("web/lessons/08-backfill.case")).unwrap();
    for (old, new, fault) in [
        ("=> -t 1:45:00", "=> -t 3:00:00", "The solution fails."),
        (
            "Proof: mine State=PENDING",
            "Proof: mine State=RUNNING",
            "The prediction's proof fails.",
        ),
        ("Hint:", "Tip:", "a lesson has no `tip:`"),
        (
            "DefMem",
            "Bogus=1\nDefMem",
            "Line 6: `Bogus` is not a setting",
        ),
        ("Edit: --time ", "Edit: --tme ", "Did you mean `--time`?"),
        (
            "Edit: --time ",
            "Edit: ",
            "on line 12 that `Edit:` doesn't name",
        ),
        ("You: alice", "You: zoe", "no command begins with `zoe$`"),
        ("You: alice", "You: bob", "someone other than bob"),
    ] {
        let faults = Lesson::read(&text.replace(old, new)).unwrap().review();
        assert!(
            faults.iter().any(|found| found.contains(fault))
                && !faults.concat().contains("You may"),
            "{faults:?}"
        );
    }
}

/// What leads to the cluster that the lesson on pastes shows.
const PASTED_CLUSTER: &str = "-- slurm.conf --
SelectTypeParameters=CR_Core_Memory
NodeName=n[1-2] Sockets=1 CoresPerSocket=16 RealMemory=64000
PartitionName=main Nodes=ALL Default=YES MaxTime=1-0
-- commands --
bob$ sbatch -J genome -c4 --mem=56000 -t 8:00:00
carol$ sbatch -J fluid -c14 --mem=14000 -t 6:00:00
schedule
";

/// Slurm can't begin with a paste, so it first plays what leads there.
fn for_slurm(scenario: &str) -> String {
    let sections = &scenario[scenario.find("\n-- ").unwrap() + 1..];
    if !sections.starts_with("-- paste --") {
        return sections.into();
    }
    let played = PASTED_CLUSTER.to_owned() + sections.split_once("-- commands --\n").unwrap().1;
    let jobs = |text: &str| {
        let mut session = Session::new(text);
        while !session.work().finished {}
        slurmscope::app::jobs_csv(&session.records())
    };
    assert_eq!(jobs(&played), jobs(scenario));
    played
}

#[test]
fn the_hardware_stays_as_it_is() {
    let lesson = lesson(18);
    let verdict = lesson.judge(
        &lesson
            .scenario
            .replace("RealMemory=63800", "RealMemory=64000"),
    );
    assert!(verdict.objection.unwrap().contains("stays fixed"));
}

/// `tests/agreement` compares these cases with their recordings. After a change to a lesson, run
/// this with `UPDATE_CASES=1` and record them again.
#[test]
fn the_recorded_cases_are_the_lessons() {
    for (name, lesson) in lessons() {
        for (ending, scenario) in [("", &lesson.scenario), ("-solved", &lesson.solved)] {
            let path = top().join(format!("tests/cases/lessons/{name}{ending}.case"));
            let playable =
                api::expand(&for_slurm(scenario)).text + "-- slurm.conf --\nMinJobAge=100000000\n";
            if std::env::var_os("UPDATE_CASES").is_some() {
                fs::write(&path, &playable).unwrap();
            }
            assert_eq!(
                fs::read_to_string(&path).unwrap(),
                playable,
                "{name}{ending}"
            );
            assert!(
                path.with_extension("jsonl").exists() || std::env::var_os("UPDATE_CASES").is_some(),
                "{name}{ending}"
            );
        }
    }
}
