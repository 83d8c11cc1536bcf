//! The recorded pastes, cut down as people cut them, with each answer held against the whole's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use slurmscope::api::{self, Answer, Remedy};
use slurmscope::app::{Address, Certainty, RemedyKind, Subject};

use crate::support::{is_borne_out, path, played};

const ROUNDS: usize = 3;

#[derive(Clone, Copy, Debug)]
enum Cut {
    JobAlone,
    WithPartitions,
    WithNodes,
    Tables,
    OneLine,
    Wrapped,
}

const CUTS: [Cut; 6] = [
    Cut::JobAlone,
    Cut::WithPartitions,
    Cut::WithNodes,
    Cut::Tables,
    Cut::OneLine,
    Cut::Wrapped,
];

/// A cluster that answers commands from its recorded output.
struct Site {
    name: String,
    whole: String,
    /// By the command's last word, such as `node` or `qos`.
    outputs: BTreeMap<String, String>,
}

impl Site {
    /// Only those whose names hold `$PASTES`, if that is set.
    fn all() -> Vec<Self> {
        let files = fs::read_dir(path("tests/cases/pastes")).unwrap();
        let mut files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
        files.retain(|file| file.extension().is_some_and(|end| end == "case"));
        let wanted = std::env::var("PASTES").unwrap_or_default();
        files.retain(|file| {
            file.file_name()
                .unwrap()
                .to_string_lossy()
                .contains(&wanted)
        });
        files.sort();
        let read = |file: &std::path::PathBuf| {
            let text = fs::read_to_string(file).unwrap();
            let whole = text
                .split("-- paste --")
                .nth(1)
                .unwrap()
                .split("-- commands --")
                .next()
                .unwrap();
            // The gather command asks for reservations, and a recording only where there are some.
            let none = "$ scontrol show reservation\nNo reservations in the system\n";
            let whole = format!(
                "{whole}{}",
                if whole.contains("show reservation") {
                    ""
                } else {
                    none
                }
            );
            let outputs = whole.split("\n$ ").skip(1).map(|part| {
                let (command, output) = part.split_once('\n').unwrap_or((part, ""));
                (
                    command.rsplit(' ').next().unwrap().into(),
                    format!("{output}\n"),
                )
            });
            Self {
                name: file.file_stem().unwrap().to_string_lossy().into(),
                whole: whole.trim_start().into(),
                outputs: outputs.collect(),
            }
        };
        files.iter().map(read).collect()
    }

    /// What Slurm's programs would print here.
    fn report(&self, command: &str) -> String {
        let scenario = format!("-- paste --\n{}-- commands --\n{command}\n", self.whole);
        let rows = api::replay(&scenario).text;
        let row: serde_json::Value = serde_json::from_str(rows.lines().last().unwrap()).unwrap();
        row["output"].as_str().unwrap_or_default().into()
    }

    /// The recorded output where there is one, with the command's echo.
    fn run(&self, command: &str) -> String {
        if command == api::GATHER_COMMAND {
            return self.whole.clone();
        }
        let words: Vec<&str> = command.split(' ').collect();
        let shown = words
            .iter()
            .position(|word| *word == "show")
            .map(|at| &words[at + 1..]);
        let recorded = shown.and_then(|shown| self.outputs.get(shown[0]));
        let output = match (shown, recorded) {
            (Some(["job", id]), Some(jobs)) if !jobs.starts_with('{') => records(jobs, "JobId=")
                .filter(|record| labels(record).iter().any(|label| label == id))
                .collect(),
            (Some(["job", _]), _) => self.report(command),
            (_, Some(output)) => output.clone(),
            _ => self.report(command),
        };
        format!("$ {command}\n{output}\n")
    }

    /// Each waiting job, with the reason that Slurm gave.
    fn waiting(&self) -> Vec<(String, String)> {
        let jobs = Some(self.outputs["job"].clone()).filter(|jobs| !jobs.starts_with('{'));
        let jobs = jobs.unwrap_or_else(|| self.report("scontrol show job"));
        let waiting =
            records(&jobs, "JobId=").filter(|record| field(record, "JobState") == Some("PENDING"));
        waiting
            .map(|record| {
                (
                    labels(&record).remove(0),
                    field(&record, "Reason").unwrap().into(),
                )
            })
            .collect()
    }

    fn cut(&self, cut: Cut, job: &str) -> String {
        let own = self.run(&format!("scontrol show job {job}"));
        let partitions = || self.run("scontrol show partition");
        let with_nodes = || own.clone() + &partitions() + &self.run("scontrol show node");
        match cut {
            Cut::JobAlone => own,
            Cut::WithPartitions => own.clone() + &partitions(),
            Cut::WithNodes => with_nodes(),
            Cut::Tables => self.run("squeue") + &self.run("sinfo"),
            Cut::OneLine => {
                with_nodes()
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ")
                    + "\n"
            }
            Cut::Wrapped => {
                let rows = self.whole.lines().flat_map(|line| {
                    let empty = line.is_empty().then_some(&[][..]);
                    line.as_bytes().chunks(80).chain(empty)
                });
                rows.map(|row| String::from_utf8_lossy(row) + "\n")
                    .collect()
            }
        }
    }
}

fn records<'a>(output: &'a str, head: &'a str) -> impl Iterator<Item = String> + 'a {
    let mut found: Vec<String> = Vec::new();
    for line in output.split_inclusive('\n') {
        match found.last_mut() {
            Some(record) if !line.starts_with(head) => record.push_str(line),
            _ => found.push(line.into()),
        }
    }
    found.into_iter()
}

fn field<'a>(record: &'a str, key: &str) -> Option<&'a str> {
    (record.split_whitespace()).find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
}

/// The names by which `scontrol` finds a record, with that of `squeue` first.
fn labels(record: &str) -> Vec<String> {
    let first = |key| field(record, key).and_then(|list| list.split([',', '-', '%']).next());
    let part = |whole, mark, index| Some(format!("{}{mark}{}", first(whole)?, first(index)?));
    let own = [first("JobId"), first("ArrayJobId"), first("HetJobId")];
    let parts = [
        part("ArrayJobId", '_', "ArrayTaskId"),
        part("HetJobId", '+', "HetJobOffset"),
    ];
    (parts.into_iter().chain(own.map(|id| id.map(String::from))))
        .flatten()
        .collect()
}

fn ask(paste: &str, job: &str) -> Result<Answer, String> {
    played(paste).why(&Address::END, &Subject::Job(job.into()))
}

fn figures(summary: &str) -> BTreeSet<&str> {
    let numbers = summary.split(|c: char| !c.is_ascii_digit());
    numbers.filter(|number| !number.is_empty()).collect()
}

/// The same cause in the same words or, without a replay, with the same figures. Some reasons are
/// their own cause.
fn has_same_cause(answer: &Answer, whole: &Answer) -> bool {
    let goes_by_reason = answer.certainty == Certainty::Known
        && answer.blockers.is_empty()
        && answer.chain.is_empty();
    let is_own_cause = [
        "JobHeldUser",
        "JobArrayTaskLimit",
        "PartitionDown",
        "PartitionInactive",
    ]
    .contains(&&*whole.reason);
    let own = figures(&answer.summary);
    let has_same_figures = !own.is_empty() && own == figures(&whole.summary);
    answer.summary == whole.summary
        || (goes_by_reason && is_own_cause)
        || (answer.certainty == Certainty::Known && answer.funnel.is_empty() && has_same_figures)
}

/// Plays the fix's commands on the whole paste.
fn works_on(site: &Site, remedy: &Remedy) -> bool {
    let commands = remedy.scenario.rsplit("-- commands --").next().unwrap();
    let scenario = format!("-- paste --\n{}-- commands --{commands}", site.whole);
    is_borne_out(&Remedy {
        scenario,
        ..remedy.clone()
    })
}

#[derive(Default)]
struct Tally {
    wholes: usize,
    known_wholes: usize,
    cuts: usize,
    known_cuts: usize,
    reached: usize,
    fixes: usize,
    /// What was said and is not so.
    falsehoods: Vec<String>,
    shortfalls: Vec<String>,
}

impl Tally {
    fn job(&mut self, site: &Site, job: &str, said: &str, cuts: &[Cut]) {
        let whole = ask(&site.whole, job).unwrap();
        self.hold(&format!("{} {job}", site.name), &whole, &whole, said);
        // The recordings leave out what was unused, which only a start or a never needs.
        let rest = site.run("sshare -a -l -P");
        let settled = ask(&(site.whole.clone() + &rest), job).unwrap();
        let whole = Answer {
            start: settled.start,
            never: settled.never,
            ..whole
        };
        self.wholes += 1;
        if whole.certainty == Certainty::Known {
            self.known_wholes += 1;
        } else {
            self.shortfalls.push(format!(
                "{} {job} whole: {} {:?}",
                site.name, whole.summary, whole.next
            ));
        }
        for cut in cuts {
            let place = format!("{} {job} {cut:?}", site.name);
            let paste = site.cut(*cut, job);
            self.cuts += 1;
            if let Err(last) = self.follow(site, &place, paste, job, &whole, said) {
                self.shortfalls
                    .push(format!("{place}: {last}\n    whole: {}", whole.summary));
            } else {
                self.reached += 1;
            }
        }
    }

    /// Runs what each answer asks for, until one gives the cause.
    fn follow(
        &mut self,
        site: &Site,
        place: &str,
        mut paste: String,
        job: &str,
        whole: &Answer,
        said: &str,
    ) -> Result<(), String> {
        let mut last = String::new();
        for round in 0..=ROUNDS {
            let answer = ask(&paste, job)?;
            self.hold(&format!("{place}, round {round}"), &answer, whole, said);
            if round == 0 {
                self.known_cuts += usize::from(answer.certainty == Certainty::Known);
                if answer.certainty == Certainty::Known {
                    self.try_fixes(site, place, &paste, job);
                }
            }
            if has_same_cause(&answer, whole) {
                return Ok(());
            }
            if answer.next.is_empty() {
                return Err(answer.summary);
            }
            paste.extend(answer.next.iter().map(|command| site.run(command)));
            last = format!(
                "{:?} {} {:?}",
                answer.certainty, answer.summary, answer.next
            );
        }
        Err(last)
    }

    fn hold(&mut self, place: &str, answer: &Answer, whole: &Answer, said: &str) {
        let is_known = answer.certainty == Certainty::Known;
        // A whole paste that leaves the cause open, as JSON may, contradicts nothing.
        let is_judged = is_known && whole.certainty == Certainty::Known;
        let name = |reason: &str| String::from(reason.split([',', ' ', '_']).next().unwrap());
        let faults = [
            (name(&answer.reason) != name(said), "another reason"),
            (answer.never && !whole.never, "a false never"),
            (
                is_judged && !has_same_cause(answer, whole),
                "another cause, as known",
            ),
            (
                is_judged && answer.start.is_some() && answer.start != whole.start,
                "another start",
            ),
            (!is_known && answer.next.is_empty(), "nothing to run next"),
        ];
        for (_, fault) in faults.iter().filter(|(applies, _)| *applies) {
            self.falsehoods.push(format!(
                "{place}: {fault}: {}: {}\n    whole: {said}: {}",
                answer.reason, answer.summary, whole.summary
            ));
        }
    }

    fn try_fixes(&mut self, site: &Site, place: &str, paste: &str, job: &str) {
        let remedies = api::why(paste, job, None).unwrap().remedies;
        // An edit to the configuration is made to the text, which differs from paste to paste.
        for remedy in remedies
            .iter()
            .filter(|remedy| remedy.kind != RemedyKind::Configuration)
        {
            self.fixes += 1;
            if !works_on(site, remedy) {
                self.falsehoods
                    .push(format!("{place}: a false fix: {}", remedy.summary));
            }
        }
    }
}

/// Asks about `count` waiting jobs, each in `cuts` of its forms.
fn survey(seed: u64, count: usize, cuts: usize) -> Tally {
    let (sites, mut tally) = (Site::all(), Tally::default());
    let mut jobs: Vec<_> = sites
        .iter()
        .flat_map(|site| site.waiting().into_iter().map(move |job| (site, job)))
        .collect();
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    jobs.sort_by_key(|(site, job)| hasher.hash_one((seed, site.name.clone(), job.clone())));
    for (place, (site, (job, said))) in jobs.iter().take(count).enumerate() {
        let forms: Vec<Cut> = CUTS.into_iter().cycle().skip(place).take(cuts).collect();
        tally.job(site, job, said, &forms);
    }
    println!("{}", tally.shortfalls.join("\n"));
    println!(
        "{} of {} whole answers are known. Of {} cut down, {} are known and {} reach the cause. {} fixes were tried.",
        tally.known_wholes, tally.wholes, tally.cuts, tally.known_cuts, tally.reached, tally.fixes
    );
    assert!(
        tally.falsehoods.is_empty(),
        "{} falsehoods:\n{}",
        tally.falsehoods.len(),
        tally.falsehoods.join("\n")
    );
    tally
}

#[test]
fn a_sample_of_cut_down_pastes_gets_no_false_answer() {
    let tally = survey(1, 18, 1);
    assert!(tally.known_wholes >= 14 && tally.reached >= 11);
}

fn assert_lead_to_the_cause(count: usize) {
    let tally = survey(1, count, CUTS.len());
    assert!(tally.known_wholes * 10 >= tally.wholes * 9);
    assert!(tally.reached * 100 >= tally.cuts * 95);
}

#[test]
#[ignore = "takes a minute"]
fn thirty_cut_down_pastes_lead_to_the_cause() {
    assert_lead_to_the_cause(30);
}

#[test]
#[ignore = "takes many minutes"]
fn all_cut_down_pastes_lead_to_the_cause() {
    assert_lead_to_the_cause(usize::MAX);
}
