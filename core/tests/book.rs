//! The book against the engine: its rules, its demos, and the links that answers make into it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use slurmscope::api;
use slurmscope::app::{Address, Session, Subject};

const DEMO: &str = "[Demo](../../tests/cases/book/";

fn path(from_top: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("..")
        .join(from_top)
}

/// Each file with that ending below a folder, with its text.
fn files(folder: &Path, ending: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path, ending));
        } else if path.extension().is_some_and(|own| own == ending) {
            let text = fs::read_to_string(&path).unwrap();
            found.push((path, text));
        }
    }
    found
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

fn chapters() -> Vec<(PathBuf, String)> {
    let mut chapters = files(&path("docs/rules"), "md");
    chapters.retain(|(path, _)| stem(path) != "README");
    chapters
}

/// Every heading, as `chapter#heading`.
fn rules() -> BTreeSet<String> {
    let mut rules = BTreeSet::new();
    for (path, text) in chapters() {
        for line in text.lines().filter(|line| line.starts_with("##")) {
            let mut name = line.trim_start_matches('#').trim().to_lowercase();
            name.retain(|c| c.is_alphanumeric() || " -_".contains(c));
            rules.insert(format!("{}#{}", stem(&path), name.replace(' ', "-")));
        }
    }
    rules
}

#[test]
fn every_rule_that_the_code_names_is_in_the_book() {
    let is_name = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word
                .chars()
                .all(|c| c.is_ascii_lowercase() || "-_".contains(c))
    };
    let mut named = BTreeSet::new();
    for (_, text) in files(&path("core/src"), "rs") {
        let places = text.split('"').filter(|piece| {
            (piece.split_once('#')).is_some_and(|(chapter, rule)| is_name(chapter) && is_name(rule))
        });
        named.extend(places.map(String::from));
    }
    assert!(named.contains("backfill#the-window"));
    assert_eq!(Vec::from_iter(named.difference(&rules())), [""; 0]);
}

#[test]
fn no_obstacle_gets_its_rule_by_default() {
    let mapping = fs::read_to_string(path("core/src/explain/sentences/rules.rs")).unwrap();
    assert!(!mapping.contains("_ =>"));
}

#[test]
fn every_rule_names_its_settings_and_has_a_demo() {
    let mut lacking = Vec::new();
    for (path, text) in chapters() {
        for rule in text.split("\n## ").skip(1) {
            if !(rule.contains("\n*Reads* ") && rule.contains(DEMO)) {
                lacking.push(format!("{}: {}", stem(&path), rule.lines().next().unwrap()));
            }
        }
    }
    assert_eq!(lacking, [""; 0]);
}

#[test]
fn every_demo_is_shown_and_recorded_and_holds() {
    let pages: String = chapters().into_iter().map(|(_, text)| text).collect();
    let table = fs::read_to_string(path("core/src/syntax/catalog/glossary.txt")).unwrap();
    let of_table = table
        .lines()
        .filter_map(|line| line.strip_prefix("  demo ")?.split(' ').next());
    let of_table = BTreeSet::from_iter(of_table);
    let differing = fs::read_to_string(path("tests/cases/differing.txt")).unwrap();
    assert!(!differing.contains("\nbook/"), "a demo differs from Slurm");
    for (path, text) in files(&path("tests/cases/book"), "case") {
        let name = stem(&path);
        let is_shown = pages.contains(&format!("{DEMO}{name}.case)")) || of_table.contains(name);
        assert!(is_shown, "no page shows {name}");
        let is_recorded = ["jsonl", "starts"]
            .iter()
            .any(|ending| path.with_extension(ending).exists());
        assert!(is_recorded, "{name} has no recording");
        let checked = api::check(&text);
        assert!(
            checked.held > 0 && checked.failures.is_empty() && checked.errors.is_empty(),
            "{name}: {checked:?}"
        );
    }
}

#[test]
fn what_stops_a_demos_job_has_a_rule() {
    let (rules, mut asked) = (rules(), 0);
    for (path, text) in files(&path("tests/cases/book"), "case") {
        let mut session = Session::new(&text);
        while !session.work().finished {}
        for (line, command) in (0..).zip(text.lines()) {
            let Some(claims) = command.strip_prefix("expect ") else {
                continue;
            };
            if !claims.contains("Reason=") && !claims.contains("PENDING") {
                continue;
            }
            let job = Subject::Job(claims.split(' ').next().unwrap().into());
            let answer = session.why(&Address::after_line(line), &job).unwrap();
            assert!(answer.page.is_some(), "{}: {}", stem(&path), answer.reason);
            for finding in answer.blockers.iter().flat_map(|blocker| &blocker.findings) {
                let has_rule = finding
                    .rule
                    .as_ref()
                    .is_some_and(|rule| rules.contains(rule));
                assert!(has_rule, "{}: {finding:?}", stem(&path));
                asked += 1;
            }
        }
    }
    assert!(asked > 100);
}

#[test]
fn markdown_links_to_the_reason_and_the_rules() {
    let text = fs::read_to_string(path("tests/cases/book/gap.case")).unwrap();
    let answer = api::why(&text, "3", None).unwrap();
    let linked = api::linked_markdown(&answer, "https://a.org/my site/");
    for place in ["reasons/priority.html", "backfill.html#filling-a-gap"] {
        assert!(
            linked.contains(&format!("(<https://a.org/my%20site/book/{place}>)")),
            "{linked}"
        );
    }
    assert!(!api::markdown(&answer).contains("book/"));
}
