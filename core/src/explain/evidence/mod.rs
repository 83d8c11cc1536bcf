//! Answers from what a paste itself shows, where it holds too little to replay.
//!
//! `topic` finds what the paste is about, and the glossary says what Slurm's words for that mean
//! and what to look for. Each look that finds something is a `Clue`, and the surest is the summary.

mod accounts;
mod answer;
mod clue;
mod cluster;
mod faults;
mod fit;
mod next;
mod nodes;
mod queue;
mod request;
mod script;
mod topic;

use alloc::format;

use self::cluster::Cluster;
use self::topic::{MessageSource, Topic};
use super::glossary;
use crate::import::evidence::{Evidence, Record};
use crate::import::{GATHER_COMMAND, job_state};
use crate::view::{Answer, Certainty, Subject};

/// What a scenario's paste says. It is empty for a scenario without one.
pub struct Paste {
    evidence: Evidence,
    cluster: Cluster,
}

impl Paste {
    pub fn of(text: &str) -> Self {
        Self::new(crate::import::evidence(text))
    }

    pub fn new(evidence: Evidence) -> Self {
        Self {
            cluster: Cluster::of(&evidence),
            evidence,
        }
    }

    /// What the paste is about, if anything of Slurm's is in it.
    pub fn subject(&self) -> Option<Subject> {
        Some(match Topic::of(&self.evidence, &self.cluster)? {
            Topic::Job(label, _) if !label.is_empty() => Subject::Job(label.into()),
            Topic::Node(name) => Subject::Node(name.into()),
            _ => Subject::Paste,
        })
    }

    /// The submission in the replay that stands for the paste's own question.
    pub fn submission(&self) -> Option<Subject> {
        let line = match Topic::of(&self.evidence, &self.cluster)? {
            Topic::Words(words)
                if matches!(
                    words.source,
                    MessageSource::Refusal { .. } | MessageSource::Notice
                ) =>
            {
                words.line
            }
            Topic::Request(line) => line,
            _ => return None,
        };
        let typed = self.evidence.submissions.iter().map(|typed| typed.line);
        let scripts = self.evidence.scripts.iter().map(|(line, _)| *line);
        let line = typed.filter(|own| *own <= line).max().or(scripts.min())?;
        Some(Subject::Job(format!("line:{line}")))
    }

    fn topic<'a>(&'a self, subject: &'a Subject) -> Option<Topic<'a>> {
        let evidence = &self.evidence;
        match subject {
            Subject::Paste => Topic::of(evidence, &self.cluster),
            Subject::Node(name) => self.cluster.nodes.get(name).map(|_| Topic::Node(name)),
            Subject::Job(name) => Topic::job(evidence, name.trim()),
        }
    }

    /// The waiting jobs that it lists, by their labels.
    pub fn waiting(&self) -> impl Iterator<Item = (&str, &Record)> {
        let jobs = self.evidence.jobs.iter();
        jobs.filter(|(_, job)| job_state(job.text("JobState")) == Some("PENDING"))
    }

    pub fn has(&self, subject: &Subject) -> bool {
        self.topic(subject).is_some()
    }

    /// Whether it is a job that only `sacct` lists, and that a replay can only submit afresh.
    pub fn is_past(&self, subject: &Subject) -> bool {
        let is_past = |label| {
            self.evidence.jobs.get(label).is_none() && self.evidence.history.get(label).is_some()
        };
        matches!(self.topic(subject), Some(Topic::Job(label, _)) if is_past(label))
    }

    /// Whether this is the id that Slurm gave to the paste's own submission.
    pub fn has_made(&self, subject: &Subject) -> bool {
        let topic = Topic::of(&self.evidence, &self.cluster);
        topic.is_some_and(|topic| *subject == Subject::Job(topic.label(&self.evidence)))
    }

    /// Takes the commands that have been run out of `next`. If that is all, it asks for everything.
    pub fn spare_repeats(&self, answer: &mut Answer) {
        let had_next = !answer.next.is_empty();
        (answer.next).retain(|command| !next::was_run(&self.evidence, command));
        if had_next && answer.next.is_empty() {
            answer.next.push(GATHER_COMMAND.into());
        }
    }

    pub fn answer(&self, subject: &Subject) -> Option<Told> {
        Some(answer::answer(self, &self.topic(subject)?))
    }
}

/// An answer from the paste alone.
pub struct Told {
    pub answer: Answer,
    /// It rests on more than the meaning of Slurm's words.
    shows_cause: bool,
    /// Slurm's words are a refusal, which a replay has to give too.
    is_of_refusal: bool,
    /// The cause is a site's filter, or what took a node out of service, which no replay knows.
    is_beyond_replay: bool,
}

impl Told {
    /// Whether it is the better answer: the replay did otherwise than Slurm, or is no surer.
    pub fn outweighs(&self, replayed: &Answer, is_refused: bool) -> bool {
        let own = &self.answer;
        let meant = |text: &str| glossary::error(text).map(|entry| entry.name);
        let agrees =
            replayed.reason.contains(&own.reason) || meant(&replayed.reason) == meant(&own.reason);
        let is_contradicted = self.is_of_refusal && !(is_refused && agrees);
        let is_surer =
            replayed.certainty != Certainty::Known && own.certainty <= replayed.certainty;
        self.is_beyond_replay || is_contradicted || (self.shows_cause && is_surer)
    }
}
