//! What a paste is about.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use super::cluster::Cluster;
use super::nodes;
use crate::explain::glossary::{self, GlossaryEntry};
use crate::import::evidence::{Evidence, Record};
use crate::import::job_state;
use crate::import::message::{Message, MessageKind, Quote};
use crate::model::arrange::Arrange;

/// Each is looked up in the glossary, so a long log is read only at its end.
const MOST_LINES: usize = 400;
/// Someone who shows more waiting jobs than this in full has not picked them out.
const MOST_PICKED: usize = 3;

pub enum Topic<'a> {
    Job(&'a str, &'a Record),
    Words(Box<Words<'a>>),
    Node(&'a str),
    /// A script or a command line, of which Slurm has said nothing.
    Request(u32),
    /// Nodes, settings or sentences, and no sign of trouble.
    Cluster,
}

/// Something that Slurm said outside any record.
pub struct Words<'a> {
    pub text: &'a str,
    pub line: u32,
    pub entry: Option<GlossaryEntry>,
    pub source: MessageSource,
    pub job: Option<u32>,
    /// The errors above a refusal that are none of Slurm's.
    pub site: Vec<&'a str>,
    /// The error above a refusal that says more than its last line.
    pub detail: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MessageSource {
    Refusal {
        program: &'static str,
    },
    Reason,
    Notice,
    Log,
    /// A job's or a node's, in a sentence.
    State,
}

impl<'a> Words<'a> {
    fn of(message: &'a Message) -> Option<Self> {
        let text = message.text.as_str();
        let (source, entry) = match &message.kind {
            MessageKind::Refusal { program, .. } => {
                (MessageSource::Refusal { program }, said(text))
            }
            MessageKind::Notice { .. } => match glossary::error(text) {
                Some(entry) => (MessageSource::Notice, Some(entry)),
                None => (MessageSource::Log, Some(glossary::drain_reason(text)?)),
            },
            MessageKind::Reason => (MessageSource::Reason, Some(glossary::reason(text)?)),
            MessageKind::Log => (MessageSource::Log, Some(glossary::log_line(text)?)),
            MessageKind::Quote(Quote::Error) => {
                (MessageSource::Notice, Some(glossary::error(text)?))
            }
            MessageKind::Quote(Quote::DrainReason) => {
                (MessageSource::Log, Some(glossary::drain_reason(text)?))
            }
            MessageKind::Quote(_) | MessageKind::Prose { .. } => return None,
        };
        let mut words = Self {
            job: message.job,
            ..Self::new(text, message.line, entry, source)
        };
        if let MessageKind::Refusal { before, .. } = &message.kind {
            for text in before.iter().take(MOST_LINES) {
                match said(text) {
                    Some(entry) if words.detail.is_none() => {
                        (words.entry, words.detail) = (Some(entry), Some(text.as_str()))
                    }
                    Some(_) => {}
                    None if is_internal(text) => {}
                    None => words.site.push(text),
                }
            }
        }
        Some(words)
    }

    fn new(text: &'a str, line: u32, entry: Option<GlossaryEntry>, source: MessageSource) -> Self {
        Self {
            text,
            line,
            entry,
            source,
            job: None,
            site: Vec::new(),
            detail: None,
        }
    }

    fn is(&self, name: &str) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.name == name)
    }

    /// Words that only say that something is wrong give way to those that say what.
    fn is_vague(&self) -> bool {
        let vague = [
            "queued and waiting for resources",
            "_slurm_rpc_node_registration",
            "None",
            "has been revoked",
            "appears to have a different slurm.conf",
            "*** JOB",
            "Exited with exit code",
        ];
        self.entry
            .as_ref()
            .is_none_or(|entry| vague.contains(&entry.name))
    }
}

/// Slurm's own side remarks begin with the name of a function or a plugin.
fn is_internal(text: &str) -> bool {
    let first = text.split(' ').next().unwrap_or_default();
    let is_function =
        first.contains('_') && !first.contains("filter") && !first.contains("job_submit");
    is_function || ["spank:", "plugin", "Parse"].contains(&first)
}

/// A state that someone names in a sentence, such as `drain` or `CONFIGURING`.
fn state_in_prose(evidence: &Evidence) -> Option<Topic<'_>> {
    evidence.messages.iter().find_map(|message| {
        let (word, line) = (&message.text, message.line);
        let entry = match message.kind {
            MessageKind::Quote(Quote::NodeState) => glossary::node_states(word).pop()?,
            MessageKind::Quote(Quote::JobState) => glossary::job_state(word)?,
            _ => return None,
        };
        let words = Words::new(word, line, Some(entry), MessageSource::State);
        Some(Topic::Words(words.into()))
    })
}

/// An error, or the name of a limit as `sbatch` prints it above one.
fn said(text: &str) -> Option<GlossaryEntry> {
    let limit = || glossary::reason(text).filter(|entry| entry.limit.is_some());
    glossary::error(text).or_else(limit)
}

/// In the order of the paste.
pub fn all_words(evidence: &Evidence) -> Vec<Words<'_>> {
    let messages = evidence.messages.iter().rev().take(MOST_LINES);
    let mut words: Vec<Words> = messages.rev().filter_map(Words::of).collect();
    words.arrange_by_key(|words| words.line);
    words
}

fn is_stuck(job: &Record) -> bool {
    let state = job.get("JobState");
    let is_starting = state
        .and_then(glossary::job_state)
        .is_some_and(|state| state.name == "CONFIGURING");
    is_starting || waits(job)
}

fn waits(job: &Record) -> bool {
    match job.get("JobState") {
        Some(state) => job_state(state) == Some("PENDING"),
        None => job.get("Reason").is_some(),
    }
}

/// The job that its writer submitted or showed in full, or else the first that waits.
fn waiting_job(evidence: &Evidence) -> Option<Topic<'_>> {
    let waiting: Vec<_> = evidence.jobs.iter().filter(|(_, job)| waits(job)).collect();
    let is_named = |(label, _): &&(&str, _)| {
        let id = label.parse().ok();
        id.is_some()
            && evidence
                .messages
                .iter()
                .take(MOST_LINES)
                .any(|message| message.job == id && message.kind != MessageKind::Log)
    };
    let showing = |key| {
        waiting
            .iter()
            .filter(move |(_, job)| job.get(key).is_some())
    };
    let last_of_few = |key, most| {
        showing(key)
            .next_back()
            .filter(|_| showing(key).count() <= most)
    };
    // In a condensed paste the rows of a table are records too, so then `JobId` picks out none.
    let picked = last_of_few("Nice", MOST_PICKED)
        .or_else(|| last_of_few("JobId", MOST_PICKED.min(waiting.len().saturating_sub(1))));
    let found = waiting
        .iter()
        .find(is_named)
        .or(picked)
        .or(waiting.first())
        .copied();
    let (label, job) = found.or_else(|| {
        evidence
            .jobs
            .iter()
            .take(MOST_LINES)
            .find(|(_, job)| is_stuck(job))
    })?;
    Some(Topic::Job(label, job))
}

/// A job whose state or reason leaves a question open.
fn troubled_job(evidence: &Evidence) -> Option<Topic<'_>> {
    let is_troubled = |(_, job): &(_, &Record)| {
        glossary::job_state(job.text("JobState"))
            .is_some_and(|state| !["RUNNING", "COMPLETED"].contains(&state.name))
    };
    let jobs = evidence.jobs.iter().chain(evidence.history.iter());
    let (label, job) = jobs.take(MOST_LINES).find(is_troubled)?;
    Some(Topic::Job(label, job))
}

fn troubled_node<'a>(evidence: &'a Evidence, cluster: &'a Cluster) -> Option<Topic<'a>> {
    let groups = nodes::groups(cluster.nodes.iter());
    let out = groups.iter().filter(|group| group.is_out());
    let with_reason = out.clone().find(|group| !group.reason.is_empty());
    let name = with_reason
        .or(out.clone().next())
        .map(|group| group.nodes[0].0);
    name.or_else(|| Some(nodes::overstated(evidence, cluster)?.0))
        .map(Topic::Node)
}

impl<'a> Topic<'a> {
    /// `None` where nothing of Slurm's is in the paste.
    pub fn of(evidence: &'a Evidence, cluster: &'a Cluster) -> Option<Self> {
        let mut words = all_words(evidence);
        let mut take = |fits: &dyn Fn(&Words) -> bool| {
            let place = words.iter().position(fits)?;
            Some(Self::Words(words.remove(place).into()))
        };
        let is_refusal = |words: &Words| matches!(words.source, MessageSource::Refusal { .. });
        let scripts = evidence.scripts.iter().map(|(line, _)| *line);
        let request = evidence
            .submissions
            .iter()
            .map(|typed| typed.line)
            .chain(scripts)
            .max();
        let typed = evidence.submissions.last().map(|typed| typed.line);
        let has_reason =
            |topic: &Self| matches!(topic, Self::Job(_, job) if job.get("Reason").is_some());
        // A heading repeats an error without the lines above it, and a dependency fails once the
        // job before it has been refused.
        let is_telling = |words: &Words| is_refusal(words) && !words.is_vague();
        take(&|words| is_telling(words) && (words.detail.is_some() || !words.site.is_empty()))
            .or_else(|| take(&|words| is_telling(words) && !words.is("Job dependency problem")))
            .or_else(|| take(&is_telling))
            .or_else(|| waiting_job(evidence).filter(has_reason))
            .or_else(|| take(&|words| words.source != MessageSource::Log && !words.is_vague()))
            .or_else(|| waiting_job(evidence))
            .or_else(|| {
                take(&|words| {
                    words.source == MessageSource::Notice
                        && words
                            .entry
                            .as_ref()
                            .is_some_and(|entry| !entry.checks.is_empty())
                })
            })
            .or_else(|| {
                troubled_node(evidence, cluster).map(|node| typed.map_or(node, Self::Request))
            })
            .or_else(|| take(&|words| !words.is_vague()))
            .or_else(|| troubled_job(evidence))
            .or_else(|| take(&|words| words.entry.is_some()))
            .or_else(|| state_in_prose(evidence).filter(|_| evidence.history.is_empty()))
            .or_else(|| take(&|_| true))
            .or(request.map(Self::Request))
            .or_else(|| {
                evidence
                    .jobs
                    .iter()
                    .chain(evidence.history.iter())
                    .next()
                    .map(|(label, job)| Self::Job(label, job))
            })
            .or_else(|| evidence.names_slurm().then_some(Self::Cluster))
    }

    /// A job that the paste lists, or that Slurm's words or a command line in it name.
    pub fn job(evidence: &'a Evidence, name: &str) -> Option<Self> {
        let array = name.split_once('_').map(|(array, _)| array);
        let mut jobs = evidence.jobs.iter().chain(evidence.history.iter());
        let listed = jobs.clone().find(|(label, _)| *label == name);
        let listed = listed.or_else(|| {
            jobs.find(|(label, job)| Some(*label) == array || job.get("JobId") == Some(name))
        });
        if let Some((label, job)) = listed {
            return Some(Self::Job(label, job));
        }
        let id = Some(name.parse::<u32>().ok()?);
        let mut words: Vec<Words> = all_words(evidence)
            .into_iter()
            .filter(|words| words.job == id)
            .collect();
        words.arrange_by_key(Words::is_vague);
        let typed = evidence.submissions.iter().find(|typed| typed.job == id);
        let said = words.into_iter().next().map(Box::new).map(Self::Words);
        said.or(typed.map(|typed| Self::Request(typed.line)))
    }

    /// The id of the job that it is about, or nothing.
    pub fn label(&self, evidence: &Evidence) -> String {
        let made = |line| {
            evidence
                .submissions
                .iter()
                .rfind(|typed| typed.line <= line)?
                .job
        };
        let id = match self {
            Self::Job(label, _) => return String::from(*label),
            Self::Words(words) if matches!(words.source, MessageSource::Refusal { .. }) => {
                words.job
            }
            Self::Words(words) => words.job.or_else(|| made(words.line)),
            Self::Request(line) => made(*line),
            Self::Node(_) | Self::Cluster => None,
        };
        id.map(|id| alloc::format!("{id}")).unwrap_or_default()
    }
}
