//! The whole queue at a glance, as the page draws it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use slurmscope::app::{Certainty, HoldupKind, JobName, Overview};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Glance {
    pub summary: String,
    pub groups: Vec<Rc<GlanceLine>>,
    pub holdups: Vec<Rc<GlanceLine>>,
    pub idle: Vec<Rc<GlanceLine>>,
}

/// One figure, with the jobs and nodes that it leads to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GlanceLine {
    pub text: String,
    pub certainty: Certainty,
    /// Its jobs can never run, or its CPUs or GPUs are stranded.
    pub is_grave: bool,
    /// Against the largest in its list, from 0 to 1.
    pub share: f64,
    /// With commas, as thousands of strings would make a slow message.
    pub jobs: String,
    pub job_count: u32,
    pub nodes: String,
    /// A job to ask about, with what is known of it.
    pub example: Option<(JobName, String)>,
}

impl GlanceLine {
    fn new(text: String, certainty: Certainty, jobs: &[JobName], nodes: String) -> Self {
        Self {
            text,
            certainty,
            is_grave: false,
            share: jobs.len() as f64,
            jobs: jobs.join(","),
            job_count: jobs.len() as u32,
            nodes,
            example: None,
        }
    }
}

fn scaled(lines: impl Iterator<Item = GlanceLine>) -> Vec<Rc<GlanceLine>> {
    let lines = Vec::from_iter(lines);
    let largest = lines.iter().map(|line| line.share).fold(1.0, f64::max);
    let scale = |line: GlanceLine| GlanceLine {
        share: line.share / largest,
        ..line
    };
    lines.into_iter().map(scale).map(Rc::new).collect()
}

impl From<Overview> for Glance {
    fn from(overview: Overview) -> Self {
        let groups = overview.groups.into_iter().map(|group| GlanceLine {
            is_grave: group.never,
            example: Some((group.example, group.summary)),
            ..GlanceLine::new(group.cause, group.certainty, &group.jobs, group.nodes)
        });
        let holdups = overview.holdups.into_iter().map(|holdup| GlanceLine {
            example: (holdup.kind == HoldupKind::Job).then(|| (holdup.name, String::new())),
            ..GlanceLine::new(holdup.sentence, holdup.certainty, &holdup.jobs, holdup.nodes)
        });
        let idle = overview.idle.into_iter().map(|lot| GlanceLine {
            is_grave: lot.stranded,
            share: lot.count as f64,
            ..GlanceLine::new(lot.cause, lot.certainty, &lot.jobs, lot.nodes)
        });
        Self {
            summary: overview.summary,
            groups: scaled(groups),
            holdups: scaled(holdups),
            idle: scaled(idle),
        }
    }
}
