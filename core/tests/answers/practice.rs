//! In each seeded puzzle exactly one choice is right, and it is the one that is marked.
//!
//! Whether a choice is right is worked out here from the puzzle's text, by arithmetic alone.

use std::collections::BTreeSet;

use slurmscope::api::Link;
use slurmscope::app::{Lesson, Outgoing, PuzzleId, puzzle};

/// The number that follows `key`, or 0.
fn after(text: &str, key: &str) -> u32 {
    let rest = text.split_once(key).map_or("", |(_, rest)| rest);
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next();
    digits.unwrap().parse().unwrap_or(0)
}

fn minutes(job: &str) -> u32 {
    let limit = job.split_once(" -t ").unwrap().1;
    after(limit, "") * 60 + after(limit, ":")
}

/// The `sbatch` lines before the first pass, whose jobs run, and those after it.
fn jobs(scenario: &str) -> [Vec<&str>; 2] {
    let parts: [&str; 2] = scenario.split_once("\nschedule\n").unwrap().into();
    parts.map(|part| {
        part.lines()
            .filter(|line| line.contains("sbatch"))
            .collect()
    })
}

fn is_why_it_waits(choice: &str, scenario: &str) -> bool {
    let [running, waiting] = jobs(scenario);
    let (own, ahead) = waiting.split_last().unwrap();
    let lacks = |key, all| {
        running
            .iter()
            .all(|job| after(job, key) + after(own, key) > all)
    };
    let hours = |key| after(scenario, key) * 60;
    match choice {
        "No node has enough free CPUs." => lacks(" -c", after(scenario, "CoresPerSocket=")),
        "No node has enough free memory." => lacks("--mem=", after(scenario, "RealMemory=") / 1024),
        "No node has enough free GPUs." => lacks("--gres=gpu:", after(scenario, "Gres=gpu:")),
        "Too few licences are free." => {
            let asked = running
                .iter()
                .chain([own])
                .map(|job| after(job, "-L solver:"));
            asked.sum::<u32>() > after(scenario, "Licenses=solver:")
        }
        "Alice runs as many jobs as she may." => {
            let hers = running.iter().filter(|job| job.starts_with("alice"));
            hers.count() as u32 >= after(scenario, "MaxJobsPerUser=")
        }
        "Its dependency isn't satisfied yet." => own.contains("afterany:"),
        "It could delay the job that is ahead of it." => {
            !ahead.is_empty() && running.iter().all(|job| minutes(job) < minutes(own))
        }
        "It could run into the maintenance." => minutes(own) > hours("StartTime=now+"),
        "It asks for more time than the partition allows." => minutes(own) > hours("MaxTime="),
        other => panic!("what does \"{other}\" mean?"),
    }
}

/// The ids of the jobs that start now, if each in turn takes the nodes that give it the earliest start.
fn starters(scenario: &str) -> Vec<u32> {
    let [running, waiting] = jobs(scenario);
    let mut busy = vec![Vec::new(); after(scenario, "NodeName=n[1-") as usize];
    let mut starters = Vec::new();
    for (job, id) in running.iter().chain(&waiting).zip(1..) {
        let ends = busy.iter().flatten().map(|(_, end)| *end);
        let starts = BTreeSet::from_iter(ends.chain([0]));
        let (width, length) = (after(job, " -N") as usize, minutes(job));
        for start in starts {
            let is_free = |node: &&mut Vec<(u32, u32)>| {
                node.iter()
                    .all(|(from, to)| *to <= start || *from >= start + length)
            };
            let free = Vec::from_iter(busy.iter_mut().filter(is_free).take(width));
            if free.len() == width {
                free.into_iter()
                    .for_each(|node| node.push((start, start + length)));
                starters.extend((start == 0 && id > running.len() as u32).then_some(id));
                break;
            }
        }
    }
    starters
}

/// `PUZZLES=500` checks so many.
#[test]
fn exactly_one_choice_is_right() {
    let count = std::env::var("PUZZLES").map_or(60, |count| count.parse().unwrap());
    let mut answers = BTreeSet::new();
    for seed in 0..count {
        let (set, number) = (seed / 10, seed % 10 + 1);
        let text = puzzle(PuzzleId { set, number }).unwrap();
        let lesson = Lesson::read(&text).unwrap();
        let (scenario, asked) = (&lesson.scenario, &lesson.prediction);
        let is_right = |choice: &str| match asked.question.ends_with("Why?") {
            true => is_why_it_waits(choice, scenario),
            false => {
                starters(scenario)
                    == Vec::from_iter(Some(after(choice, "Job ")).filter(|id| *id > 0))
            }
        };
        let right = Vec::from_iter((0..4).filter(|place| is_right(&asked.choices[*place])));
        assert_eq!(right, [asked.answer], "{text}");
        assert_eq!(lesson.review(), [""; 0], "{text}");
        answers.insert(
            asked.choices[asked.answer]
                .chars()
                .take(24)
                .filter(|c| !c.is_ascii_digit())
                .collect::<String>(),
        );
    }
    assert!(answers.len() >= 8, "{answers:?}");
}

#[test]
fn a_link_holds_a_puzzle_and_its_place_in_the_set() {
    for number in 1..6 {
        let id = PuzzleId { set: 7, number };
        let text = puzzle(id).unwrap();
        let shared = Outgoing::of(&Link::new(&text, None, None), false);
        assert_eq!(shared.link().scenario, text);
        assert_eq!(Lesson::read(&text).unwrap().puzzle, Some(id));
    }
}
