//! Each kind of obstacle in words, with the changes that might remove it.
//!
//! A file that has a namesake in `model/obstacle` has an arm for each of its kinds.
//! `rules` names the book's rule for each.

pub mod background;
pub mod boots;
mod choice;
mod gres;
mod life;
pub mod limit;
mod mistyped;
mod pass;
mod placement;
mod reservation;
mod rules;
pub mod service;
pub mod site_script;

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::words;
use crate::model::allocation::NodeShare;
use crate::model::command::JobOptions;
use crate::model::config::Config;
use crate::model::ids::{JobId, NodeId, PartitionId};
use crate::model::job::JobTable;
use crate::model::obstacle::Obstacle;
use crate::model::option::JobOption;
use crate::model::span::Span;
use crate::model::time::Instant;
use crate::model::trace::Note;
use crate::view::{Amounts, UntriedFix};

pub fn describe(obstacle: &Obstacle, scene: &Scene) -> Cause {
    let cause = match obstacle {
        Obstacle::Life(obstacle) => life::describe(obstacle, scene),
        Obstacle::Limit(obstacle) => limit::describe(obstacle, scene),
        Obstacle::Pass(obstacle) => pass::describe(obstacle, scene),
        Obstacle::Placement(obstacle) => placement::describe(obstacle, scene),
        Obstacle::Gres(obstacle) => gres::describe(obstacle, scene),
        Obstacle::Choice(obstacle) => choice::describe(obstacle, scene),
    };
    let lasting = !obstacle.waiting_can_help(scene.config, scene.now);
    background::add(obstacle, Cause { lasting, ..cause }, scene).rule(rules::of_obstacle(obstacle))
}

/// What a note says was decided, such as why these nodes won.
pub fn narrate(note: &Note, scene: &Scene) -> Option<Cause> {
    match note {
        Note::Placement(note) => {
            Some(placement::narrate(note, scene)?.rule(rules::of_placement(note)))
        }
        Note::Choice(note) => Some(choice::narrate(note, scene)?.rule(rules::of_choice(note))),
        Note::Pass(note) => Some(pass::narrate(note, scene)?.rule(rules::of_pass(note))),
        Note::Enter(_) | Note::Blocked(_) | Note::NodeRefused(..) | Note::NodesRefused(..) => None,
    }
}

/// The cluster at the moment of a decision, and the job that it was about.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub config: &'a Config,
    pub jobs: &'a JobTable,
    pub now: Instant,
    /// `None` for a submission that left no record.
    pub job: Option<JobId>,
    pub options: &'a JobOptions,
    pub user: &'a str,
    pub partition: Option<PartitionId>,
    /// The node that was refused, or the first of several.
    pub node: Option<NodeId>,
}

impl Scene<'_> {
    /// Where the job gave an option, such as `--mem`.
    pub fn option(&self, option: JobOption) -> Option<Span> {
        self.options.origins.of(option)
    }

    /// Where a setting was given: on the node's line, else the partition's, else for the cluster.
    pub fn setting(&self, name: &str) -> Option<Span> {
        let of_node = self
            .node
            .and_then(|id| self.config.node(id).shape.origins.of(name));
        let of_partition = self
            .partition
            .and_then(|id| self.config.partition(id).origins.of(name));
        of_node.or(of_partition).or(self.config.origins.of(name))
    }

    /// The jobs on the refused node whose share of it passes `test`.
    pub fn holders(&self, test: impl Fn(&NodeShare) -> bool) -> Vec<JobId> {
        let share = |id: &JobId| self.jobs[*id].allocation()?.shares.of(self.node?);
        let started = self.jobs.started().map(|job| job.id);
        started.filter(|id| share(id).is_some_and(&test)).collect()
    }

    /// `7`, `7_2` or `7+1`.
    pub fn label(&self, job: JobId) -> String {
        self.jobs
            .get(job)
            .map_or(job.to_string(), |job| job.label().to_string())
    }

    /// `job 4`, or `jobs 3, 4 and 7_2`.
    pub fn name_jobs(&self, jobs: &[JobId]) -> String {
        let listed = jobs.iter().filter(|job| self.is_listed(**job));
        let labels = Vec::from_iter(listed.map(|job| self.label(*job)));
        match (labels.len(), jobs.len()) {
            (named, all) if named == all => words::jobs(&labels),
            (0, 1) => "a job that the paste doesn't list".into(),
            (0, _) => "jobs that the paste doesn't list".into(),
            _ => words::jobs(&labels) + " and unlisted jobs",
        }
    }

    /// It is no stand-in for what a node reports as busy, whose id is made up.
    pub fn is_listed(&self, job: JobId) -> bool {
        self.jobs.get(job).is_none_or(|job| !job.imported.stand_in)
    }

    pub fn clock(&self, moment: Instant) -> String {
        words::clock(moment, self.now)
    }
}

/// An obstacle in words.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cause {
    /// Starts in lower case, has no full stop, and calls the job "it". A node's clause follows
    /// "On n[1-3], " and so names no node: "it needs 6 CPUs and only 4 of 8 are free".
    pub clause: String,
    /// For a node, the test as the funnel shows it after "3 nodes": "have 6 free CPUs".
    /// It is the same on every node.
    pub condition: String,
    /// A further sentence, with the setting that makes the numbers what they are. Often empty.
    pub background: String,
    pub amounts: Option<Amounts>,
    /// The jobs in the way. The answer names them if the clause doesn't.
    pub jobs: Vec<JobId>,
    pub names_jobs: bool,
    /// The clause names the partition in which the job was tried.
    pub names_partition: bool,
    pub spans: Vec<Span>,
    /// Waiting cannot remove it, as its obstacle says.
    pub lasting: bool,
    pub levers: Vec<FixHint>,
    /// The book's rule, as the name of its chapter and its heading.
    pub rule: Option<&'static str>,
}

/// A change that might remove an obstacle. It is shown only if a replay proves it.
///
/// Dropping or lowering each of the job's own options, another partition, and raising the job's
/// priority are always tried, and need no lever.
#[derive(Clone, Debug, PartialEq)]
pub enum FixHint {
    /// Submit the job with this option, in place of any of that name: `--gres=gpu:1`.
    Option(JobOption, Option<String>),
    /// A command for the job's owner, such as `scontrol release 4`.
    User { summary: String, command: String },
    /// A command for root. Its summary is an order: "Raise GrpTRES of account physics to cpu=96".
    Administrator { summary: String, command: String },
    /// A cure that takes more than Slurm's commands, so that it is shown without a replay.
    Untried(UntriedFix),
    /// An edit to `slurm.conf`, on the line that holds `at` or else on a new line. For a list such
    /// as `SchedulerParameters`, `value` is one item, which is added or replaces its namesake.
    Setting {
        at: Option<Span>,
        name: &'static str,
        value: String,
    },
    /// An edit to `job_submit.lua` that makes this line a comment.
    WithoutScriptLine(Span),
    /// An edit to the node's line, so that it says what the node has.
    NodeLine(NodeId),
    /// An edit to `slurm.conf` that takes the item at `at` out of its list.
    WithoutFlag { at: Span, flag: &'static str },
}

impl FixHint {
    pub fn option(option: JobOption, value: impl ToString) -> Self {
        Self::Option(option, Some(value.to_string()))
    }
}

impl Cause {
    pub fn new(clause: impl Into<String>) -> Self {
        Self {
            clause: clause.into(),
            ..Self::default()
        }
    }

    pub fn condition(self, condition: impl Into<String>) -> Self {
        Self {
            condition: condition.into(),
            ..self
        }
    }

    /// `unit` is plural: `CPUs`, `MB`, `GPUs`.
    pub fn amounts(
        self,
        unit: &str,
        asked: impl Into<u64>,
        free: impl Into<u64>,
        total: impl Into<u64>,
    ) -> Self {
        let amounts = Amounts {
            unit: unit.into(),
            asked: asked.into(),
            free: free.into(),
            total: total.into(),
        };
        Self {
            amounts: Some(amounts),
            ..self
        }
    }

    pub fn jobs(mut self, jobs: impl IntoIterator<Item = JobId>) -> Self {
        self.jobs.extend(jobs);
        self
    }

    /// The same, for jobs that the clause names.
    pub fn named_jobs(self, jobs: impl IntoIterator<Item = JobId>) -> Self {
        self.jobs(jobs).names_jobs(true)
    }

    pub fn names_jobs(self, names_jobs: bool) -> Self {
        Self { names_jobs, ..self }
    }

    pub fn names_partition(self, names_partition: bool) -> Self {
        Self {
            names_partition,
            ..self
        }
    }

    /// Adds a line behind it, if there is one. Give the most telling first.
    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.spans.extend(span.into());
        self
    }

    /// Takes another cause as its background, with that one's lines and levers.
    pub fn because(mut self, other: Option<Self>) -> Self {
        if let Some(other) = other {
            self.background = words::sentence(&other.clause);
            self.spans.extend(other.spans);
            self.levers.extend(other.levers);
        }
        self
    }

    pub fn rule(self, rule: &'static str) -> Self {
        Self {
            rule: Some(rule),
            ..self
        }
    }

    pub fn lever(mut self, lever: FixHint) -> Self {
        self.levers.push(lever);
        self
    }
}
