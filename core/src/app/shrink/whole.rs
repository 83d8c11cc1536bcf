//! The scenario that is to be shrunk: up to the question, spelt out, and with its parts ranked.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use core::cmp::Reverse;

use super::cuts::Entries;
use super::parts::{self, Kind};
use super::trial::{Outcome, Trial, ids_by_line};
use crate::app::session::Session;
use crate::explain::overview::symptom::Ceiling;
use crate::explain::target::QuestionTarget;
use crate::import;
use crate::model::command::{Action, Command};
use crate::model::job::Job;
use crate::syntax::catalog::Catalog;
use crate::syntax::source::{self, Sections};
use crate::view::Subject;

pub struct Whole {
    pub text: String,
    pub entries: Entries,
    pub trial: Trial,
    pub outcome: Outcome,
    /// By name. The lower, the likelier the node matters.
    pub node_ranks: BTreeMap<String, usize>,
}

fn is_submission(command: &&Command) -> bool {
    matches!(command.action, Action::Submit(_) | Action::Refused(_))
}

impl Whole {
    pub fn new(text: &str, job: &str, line: Option<u32>) -> Result<Self, String> {
        let mut text = up_to(&source::with_line_feeds(text), line.unwrap_or(u32::MAX));
        // Spelling the text out moves its lines, but adds no submission after the last.
        let mut from_the_end = None;
        if let Some(line) = job
            .trim()
            .strip_prefix("line:")
            .and_then(|line| line.parse::<u32>().ok())
        {
            let read = import::read(&text);
            let mut submissions = read.commands.iter().rev().filter(is_submission);
            let place = submissions.position(|command| command.span.line == line);
            from_the_end =
                Some(place.ok_or(format!("Line {line} has submitted no job at this point."))?);
        }
        if import::has_paste(&text) {
            text = import::import(&[("", &text)])?.scenario;
        }
        let is_workload = |line: &source::Line| {
            line.text
                .split_whitespace()
                .take(2)
                .any(|word| word == "workload")
        };
        if from_the_end.is_none()
            && Sections::of(&text)
                .lines("commands")
                .iter()
                .any(is_workload)
        {
            text = crate::app::printed::expand(&text, &mut drop).text;
        }
        let mut session = Session::new(&text);
        let read = session.stepper.history.scenario().clone();
        if let Some(excess) = read.diagnostics.first().filter(|_| read.past_limit) {
            return Err(excess.message.clone());
        } else if read.config.nodes.is_empty() {
            return Err(
                "There are no nodes, and so there is nothing to replay or to shrink.".into(),
            );
        }
        session.work_through(u32::MAX);
        let submission = from_the_end
            .and_then(|place| read.commands.iter().rev().filter(is_submission).nth(place));
        let name = submission.map_or(job.into(), |command| format!("line:{}", command.span.line));
        let history = &session.stepper.history;
        let controller = history.head().controller().clone();
        let target = QuestionTarget::find(history, history.head(), &Subject::Job(name))?;
        let (label, origin) = match target {
            QuestionTarget::Job(label) => {
                let own = controller.jobs.find(label);
                (Some(label), own.map_or(0, |job| job.spec.span.line))
            }
            QuestionTarget::Refusal(beat) => {
                (None, history.command_of(&history.beats()[beat]).span.line)
            }
            QuestionTarget::Node(_) => (None, 0),
        };
        let mut ids = ids_by_line(history);
        ids.extend(read.start.jobs.iter().map(|job| (job.span.line, job.id.0)));
        let trial = Trial {
            catalog: Catalog::load(),
            label,
            origin,
            submitted: BTreeSet::from_iter(ids_by_line(history).into_values()),
        };
        let outcome = trial.outcome(&mut session, origin, None).ok_or_else(|| {
            format!("Job {} doesn't wait at this point. Only a job that waits or was refused can be shrunk to.", job.trim())
        })?;

        let own = label.and_then(|label| controller.jobs.find(label));
        let is_limited = matches!(outcome.ceiling(), Some(Ceiling::Limit(_)));
        let findings = outcome
            .answer
            .blockers
            .iter()
            .flat_map(|blocker| &blocker.findings);
        let named = BTreeSet::from_iter(
            findings
                .chain(&outcome.answer.chain)
                .flat_map(|finding| &finding.jobs),
        );
        let is_named = |job: &Job| named.contains(&job.label().to_string());
        let partitions = own.map_or(&[][..], |job| &job.spec.partitions);
        let is_near = |job: &Job| job.spec.partitions.iter().any(|id| partitions.contains(id));
        let ranked = BTreeMap::from_iter(controller.jobs.all().map(|job| {
            let order = (
                !is_named(job),
                !is_near(job),
                Reverse(job.priority.value),
                job.id,
            );
            (order, (job.spec.span.line, job.is_pending()))
        }));
        let mut jobs = BTreeMap::<u32, (u32, bool)>::new();
        for ((line, waits), rank) in ranked.into_values().zip(0..) {
            jobs.entry(line).or_insert((rank, false)).1 |= waits;
        }

        let mut entries = parts::entries(trial.catalog, &text);
        for entry in &mut entries {
            entry.id = ids.get(&entry.origin).copied();
            if let Some((rank, waits)) = jobs.get(&entry.origin) {
                entry.rank = *rank;
                entry.kind = if *waits {
                    Kind::Waiting
                } else {
                    Kind::OtherJob
                };
            }
            if entry.origin == origin {
                entry.kind = Kind::Needed;
            }
        }
        // The last passes draw the plans on the timeline.
        let commands = entries
            .iter_mut()
            .rev()
            .filter(|entry| &*entry.section == "commands");
        for entry in commands
            .take(2)
            .take_while(|entry| matches!(&*entry.text(), "schedule\n" | "backfill\n"))
        {
            entry.kind = Kind::Needed;
        }

        // Of each node: the CPUs that count against the job's limit, and how many jobs it has.
        let config = &controller.config;
        let mut loads = alloc::vec![(0, 0); config.nodes.len()];
        for job in controller.jobs.started() {
            for (node, share) in job
                .allocation()
                .iter()
                .flat_map(|held| held.shares.by_node())
            {
                let (counted, jobs) = &mut loads[node.index()];
                *counted += share.cpus * u32::from(is_limited && is_named(job));
                *jobs += 1;
            }
        }
        let nodes = BTreeSet::from_iter(config.all_nodes().iter().map(|node| {
            let is_open = partitions
                .iter()
                .any(|id| config.partition(*id).nodes.contains(node));
            let (counted, jobs) = loads[node.index()];
            (Reverse(counted), !is_open, jobs == 0, jobs, node)
        }));
        let names = nodes
            .into_iter()
            .map(|(.., node)| config.node(node).name.clone());
        Ok(Self {
            node_ranks: names.zip(0..).collect(),
            entries: entries.into_iter().map(Rc::new).collect(),
            text,
            trial,
            outcome,
        })
    }
}

/// With empty lines in place of `expect` lines, and of the commands after `last`.
fn up_to(text: &str, last: u32) -> String {
    let (mut kept, mut is_command, mut is_continued) = (String::new(), false, false);
    for line in source::lines(text) {
        let header = source::header(line.text);
        is_command = header.map_or(is_command, |name| name == "commands");
        let is_later = line.number > last && !is_continued;
        let is_left_out = is_later || source::trim(line.text).starts_with("expect ");
        if !(is_command && header.is_none() && is_left_out) {
            kept += line.text;
        }
        is_continued = kept.ends_with('\\');
        kept.push('\n');
    }
    kept
}
