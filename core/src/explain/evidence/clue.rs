//! One thing that a paste shows, and the question to which it is held.

use alloc::string::String;
use alloc::vec::Vec;

use super::cluster::{Cluster, NodePool};
use super::request::Request;
use crate::explain::glossary::{GlossaryEntry, Names};
use crate::import::evidence::{Evidence, Record};
use crate::import::job_state;
use crate::model::hostlist::compress;
use crate::view::{Certainty, Finding, RemedyKind, UntriedFix};

/// A question, and all that the paste has to answer it with.
pub struct Case<'a> {
    pub evidence: &'a Evidence,
    pub cluster: &'a Cluster,
    pub pool: NodePool<'a>,
    pub job: Option<&'a Record>,
    pub request: Request,
    /// What Slurm said, where, and what that means.
    pub said: &'a str,
    pub line: u32,
    pub entry: &'a GlossaryEntry,
    pub names: Names,
}

pub struct Clue {
    pub finding: Finding,
    /// That this is the cause. `Unknown` is a mere observation.
    pub certainty: Certainty,
    pub never: bool,
    /// It tells why a node is out of service.
    pub is_of_hardware: bool,
    /// The glossary's entry whose meaning is part of its sentence.
    pub explains: &'static str,
    /// What belongs below it, and not in a summary.
    pub details: Vec<String>,
    /// What could be behind it in turn.
    pub causes: Vec<&'static str>,
    pub cure: Option<UntriedFix>,
    /// The commands that would bear it out, and the nodes that they are about.
    pub topics: Vec<&'static str>,
    pub nodes: String,
}

impl Clue {
    pub fn new(certainty: Certainty, sentence: String, lines: &[u32]) -> Self {
        let mut lines: Vec<u32> = lines.iter().copied().filter(|line| *line > 0).collect();
        lines.dedup();
        Self {
            finding: Finding {
                sentence,
                lines,
                ..Finding::default()
            },
            certainty,
            never: false,
            is_of_hardware: false,
            explains: "",
            details: Vec::new(),
            causes: Vec::new(),
            cure: None,
            topics: Vec::new(),
            nodes: String::new(),
        }
    }

    pub fn observed(sentence: String, lines: &[u32]) -> Self {
        Self::new(Certainty::Unknown, sentence, lines)
    }

    pub fn cured(mut self, kind: RemedyKind, summary: String, lines: Vec<String>) -> Self {
        self.cure = Some(UntriedFix {
            summary,
            kind,
            lines,
        });
        self
    }

    pub fn explaining(mut self, entry: &GlossaryEntry) -> Self {
        self.explains = entry.name;
        self
    }

    pub fn then(mut self, topics: &[&'static str]) -> Self {
        self.topics = topics.into();
        self
    }
}

impl<'a> Case<'a> {
    /// A mismatch that Slurm's words bear out is known, if both its sides are shown for certain.
    pub fn mismatch(&self, is_sure: bool, sentence: String, lines: &[u32]) -> Clue {
        let is_known = is_sure && !self.request.is_hearsay && !self.said.is_empty();
        Clue {
            never: is_known,
            ..Clue::new(known_if(is_known), sentence, lines)
        }
    }

    /// The other jobs in a state such as `RUNNING`.
    pub fn others(&self, state: &'static str) -> impl Iterator<Item = (&'a str, &'a Record)> {
        self.evidence.jobs.iter().filter(move |(label, job)| {
            *label != self.names.job && job_state(job.text("JobState")) == Some(state)
        })
    }

    pub fn field(&self, key: &str) -> Option<&'a str> {
        self.job?.whole(key)
    }
}

pub fn known_if(is_known: bool) -> Certainty {
    if is_known {
        Certainty::Known
    } else {
        Certainty::Likely
    }
}

pub fn hostlist(nodes: &[(&str, &Record)]) -> String {
    compress(nodes.iter().map(|(name, _)| *name))
}
