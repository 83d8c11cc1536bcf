//! Finds what a question is about, and hands it to the file that answers its kind.

use alloc::format;
use alloc::string::String;

use super::{caveats, ended, idle, refused, releases, started, waiting};
use crate::model::command::Action;
use crate::model::ids::{JobLabel, NodeId};
use crate::playback::{BeatKind, History, Player};
use crate::view::{Answer, Subject};

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Job(JobLabel),
    /// The beat of a submission that was refused.
    Refusal(usize),
    Node(NodeId),
}

/// The answer without its fixes.
pub fn answer(history: &mut History, player: &Player, target: Target) -> Answer {
    let controller = player.controller();
    let mut answer = match target {
        Target::Node(node) => idle::answer(player, node),
        Target::Refusal(beat) => refused::answer(history, beat).0,
        Target::Job(label) => match controller.jobs.find(label) {
            Some(job) if job.is_pending() => waiting::answer(history, player, job, label),
            Some(job) if job.allocation.is_some() => started::answer(history, controller, job),
            Some(job) => ended::answer(history, controller, job),
            None => Answer::default(),
        },
    };
    if let Target::Job(label) = target {
        releases::blame(player, label, &mut answer);
    }
    answer
        .caveats
        .extend(caveats::of(history, controller, target));
    super::summary::settle(&mut answer);
    answer
}

impl Target {
    pub fn find(history: &History, player: &Player, subject: &Subject) -> Result<Self, String> {
        let controller = player.controller();
        let name = match subject {
            Subject::Job(name) => name.trim(),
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
        Ok(match Self::submitted_on(history, player, job.span.line) {
            Ok(refusal @ Self::Refusal(_))
                if job.state.is_finished() && job.allocation.is_none() =>
            {
                refusal
            }
            _ if matches!(label, JobLabel::Plain(_)) => Self::Job(job.label()),
            _ => Self::Job(label),
        })
    }

    fn submitted_on(history: &History, player: &Player, line: u32) -> Result<Self, String> {
        let index = history
            .beats()
            .partition_point(|beat| history.command_of(beat).span.line < line);
        let beat = history.beats().get(index).filter(|beat| {
            history.command_of(beat).span.line == line && beat.ticks.end <= player.ticks
        });
        match beat.map(|beat| (&beat.kind, &history.command_of(beat).action)) {
            Some((BeatKind::Applied(Err(_)), Action::Submit(_) | Action::Refused(_))) => {
                Some(Self::Refusal(index))
            }
            Some((BeatKind::Applied(Ok(Some(id))), _)) => player
                .controller()
                .jobs
                .get(*id)
                .map(|job| Self::Job(job.label())),
            _ => None,
        }
        .ok_or_else(|| format!("Line {line} has submitted no job at this point."))
    }
}
