//! Every lesson fails as given, passes as solved, turns cheats down, and is what real Slurm played.

use std::fs;
use std::path::{Path, PathBuf};

use slurmscope::api::{self, app::Lesson};

fn top() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn lessons() -> Vec<(String, Lesson)> {
    let mut paths: Vec<PathBuf> = fs::read_dir(top().join("web/lessons"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    assert_eq!(paths.len(), 16);
    let read = |path: &PathBuf| {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        (
            name,
            Lesson::read(&fs::read_to_string(path).unwrap()).unwrap(),
        )
    };
    paths.iter().map(read).collect()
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
    ] {
        let faults = Lesson::read(&text.replace(old, new)).unwrap().review();
        assert!(
            faults.iter().any(|found| found.contains(fault)),
            "{faults:?}"
        );
    }
}

/// `tests/agreement` compares these cases with their recordings. After a change to a lesson, run
/// this with `UPDATE_CASES=1` and record them again.
#[test]
fn the_recorded_cases_are_the_lessons() {
    for (name, lesson) in lessons() {
        for (ending, scenario) in [("", &lesson.scenario), ("-solved", &lesson.solved)] {
            let path = top().join(format!("tests/cases/lessons/{name}{ending}.case"));
            let playable =
                api::expand(&scenario[scenario.find("-- slurm.conf --").unwrap()..]).text;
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
