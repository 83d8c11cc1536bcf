//! The whole queue at a glance, as the page draws it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use slurmscope::app::{Address, Certainty, HoldupKind, JobName, Overview, QueueSurvey, Session};

/// The work on the overview of one step.
#[derive(Default)]
pub enum Surveying {
    #[default]
    Over,
    /// The page still shows another step's.
    Outdated(Address),
    Due(Address),
    UnderWay(Box<QueueSurvey>),
}

impl Surveying {
    /// Gives what the page is to show from now on, if that has changed.
    pub fn work(&mut self, session: &mut Session) -> Option<Option<DrawnOverview>> {
        let (next, news) = match std::mem::take(self) {
            Self::Outdated(at) => (Self::Due(at), Some(None)),
            Self::Due(at) => (Self::UnderWay(Box::new(session.survey_queue(&at))), None),
            Self::UnderWay(mut survey) => match session.survey_on(&mut survey) {
                Some(overview) => (Self::Over, Some(Some(overview.into()))),
                None => (Self::UnderWay(survey), None),
            },
            Self::Over => (Self::Over, None),
        };
        *self = next;
        news
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawnOverview {
    pub summary: String,
    pub groups: Vec<Rc<OverviewLine>>,
    pub holdups: Vec<Rc<OverviewLine>>,
    pub idle: Vec<Rc<OverviewLine>>,
}

/// One figure, with the jobs and nodes that it leads to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OverviewLine {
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

impl OverviewLine {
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

fn scaled(lines: impl Iterator<Item = OverviewLine>) -> Vec<Rc<OverviewLine>> {
    let lines = Vec::from_iter(lines);
    let largest = lines.iter().map(|line| line.share).fold(1.0, f64::max);
    let scale = |line: OverviewLine| OverviewLine {
        share: line.share / largest,
        ..line
    };
    lines.into_iter().map(scale).map(Rc::new).collect()
}

impl From<Overview> for DrawnOverview {
    fn from(overview: Overview) -> Self {
        let groups = overview.groups.into_iter().map(|group| OverviewLine {
            is_grave: group.never,
            example: Some((group.example, group.summary)),
            ..OverviewLine::new(group.cause, group.certainty, &group.jobs, group.nodes)
        });
        let holdups = overview.holdups.into_iter().map(|holdup| OverviewLine {
            example: (holdup.kind == HoldupKind::Job).then(|| (holdup.name, String::new())),
            ..OverviewLine::new(
                holdup.sentence,
                holdup.certainty,
                &holdup.jobs,
                holdup.nodes,
            )
        });
        let idle = overview.idle.into_iter().map(|lot| OverviewLine {
            is_grave: lot.stranded,
            share: lot.count as f64,
            ..OverviewLine::new(lot.cause, lot.certainty, &lot.jobs, lot.nodes)
        });
        Self {
            summary: overview.summary,
            groups: scaled(groups),
            holdups: scaled(holdups),
            idle: scaled(idle),
        }
    }
}
