//! Finds what a question is about, and hands it to the file that answers its kind.

use alloc::format;
use alloc::string::String;

use super::certainty::{self, moment};
use super::{caveats, ended, idle, refused, releases, started, waiting};
use crate::model::command::Action;
use crate::model::ids::{JobLabel, NodeId};
use crate::model::job::Job;
use crate::model::scenario::StartJob;
use crate::playback::{History, HistoryStepKind, Player};
use crate::view::{Answer, Certainty, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Job(JobLabel),
    /// The beat of a submission that was refused.
    Refusal(usize),
    Node(NodeId),
}

/// The answer without its fixes.
pub fn answer(history: &mut History, player: &Player, target: Target) -> Answer {
    let pasted = moment_of_paste(history, player, target);
    let player = pasted.as_ref().unwrap_or(player);
    let controller = player.controller();
    let mut answer = match target {
        Target::Node(node) => {
            let mut answer = idle::answer(player, node);
            certainty::of_node(player, node, &mut answer);
            answer
        }
        Target::Refusal(beat) => {
            let mut answer = refused::answer(history, beat).0;
            certainty::of_refusal(
                player,
                history.command_of(&history.beats()[beat]),
                &mut answer,
            );
            answer
        }
        Target::Job(label) => (controller.jobs.find(label)).map_or_else(Answer::default, |job| {
            let entry = moment::entry(&player.scenario, job).filter(|_| pasted.is_some());
            about_job(history, player, job, label, entry)
        }),
    };
    answer
        .caveats
        .extend(caveats::of(history, controller, target));
    super::summary::settle(&mut answer);
    answer
}

/// A question about what a paste shows is put before the passes that follow the paste.
fn moment_of_paste(history: &mut History, player: &Player, target: Target) -> Option<Player> {
    let is_shown = match target {
        Target::Node(_) => true,
        Target::Refusal(_) => false,
        Target::Job(label) => (player.controller().jobs.find(label))
            .is_some_and(|job| moment::entry(&player.scenario, job).is_some()),
    };
    is_shown.then(|| moment::rewind(history, player))?
}

/// `entry` is what Slurm said of the job at this very moment.
fn about_job(
    history: &mut History,
    player: &Player,
    job: &Job,
    label: JobLabel,
    entry: Option<&StartJob>,
) -> Answer {
    let mut answer = if job.is_pending() {
        let said = entry.map(moment::reason);
        waiting::answer(history, player, job, label, said.as_deref())
    } else {
        let mut answer = match job.allocation {
            Some(_) => started::answer(history, player.controller(), job),
            None => ended::answer(history, player.controller(), job),
        };
        certainty::of_started(
            player,
            job,
            entry.map(|entry| entry.state.as_str()),
            &mut answer,
        );
        answer
    };
    if answer.certainty == Certainty::Known {
        releases::blame(player, label, &mut answer);
    }
    answer
}

impl Target {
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
