//! What a question is about.

use alloc::format;
use alloc::string::String;

use crate::model::command::Action;
use crate::model::ids::{JobLabel, NodeId};
use crate::playback::{History, HistoryStepKind, Player};
use crate::view::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuestionTarget {
    Job(JobLabel),
    /// The beat of a submission that was refused.
    Refusal(usize),
    Node(NodeId),
}

impl QuestionTarget {
    pub fn find(history: &History, player: &Player, subject: &Subject) -> Result<Self, String> {
        let controller = player.controller();
        let name = match subject {
            Subject::Job(name) => name.trim(),
            Subject::Paste => return Err("The scenario has no paste to explain.".into()),
            Subject::Node(name) => {
                let node = controller.config.node_ids.get(name.as_str());
                return node
                    .map(|node| Self::Node(*node))
                    .ok_or_else(|| format!("There is no node {name}."));
            }
        };
        if let Some(line) = name
            .strip_prefix("line:")
            .and_then(|line| line.parse().ok())
        {
            return Self::submitted_on(history, player, line);
        }
        let label = JobLabel::parse(name)
            .ok_or_else(|| format!("'{name}' is not a job such as 7, 7_2, 7+1 or line:12."))?;
        let job = controller
            .jobs
            .find(label)
            .ok_or_else(|| format!("There is no job {name} at this point."))?;
        Ok(
            match Self::submitted_on(history, player, job.spec.span.line) {
                Ok(refusal @ Self::Refusal(_))
                    if job.state().is_finished() && job.allocation().is_none() =>
                {
                    refusal
                }
                _ if matches!(label, JobLabel::Plain(_)) => Self::Job(job.label()),
                _ => Self::Job(label),
            },
        )
    }

    fn submitted_on(history: &History, player: &Player, line: u32) -> Result<Self, String> {
        let index = history
            .beats()
            .partition_point(|beat| history.command_of(beat).span.line < line);
        let beat = history.beats().get(index).filter(|beat| {
            history.command_of(beat).span.line == line && beat.ticks.end <= player.ticks
        });
        match beat.map(|beat| (&beat.kind, &history.command_of(beat).action)) {
            Some((HistoryStepKind::Applied(Err(_)), Action::Submit(_) | Action::Refused(_))) => {
                Some(Self::Refusal(index))
            }
            Some((HistoryStepKind::Applied(Ok(Some(id))), _)) => player
                .controller()
                .jobs
                .get(*id)
                .map(|job| Self::Job(job.label())),
            _ => None,
        }
        .ok_or_else(|| format!("Line {line} has submitted no job at this point."))
    }
}
