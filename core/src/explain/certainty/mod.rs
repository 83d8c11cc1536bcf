//! How far an answer can be relied on, where the scenario comes from Slurm's output.
//!
//! The question is put at the `moment` of that output. Slurm's reason and the replay each point to
//! a `stage` of the scheduler's checks, and must agree. `doubts` picks the assumptions that bear on
//! that stage, and tries `variants` of them. Where the replay rests on a guess, its cause gives way
//! to what is `shown`.

mod doubts;
pub mod moment;
mod shown;
mod stage;
mod variants;

use alloc::format;
use alloc::string::{String, ToString};

use self::doubts::Doubts;
use self::stage::WaitStage;
use super::glossary::{self, GlossaryEntry, Names};
use super::inquiry::Inquiry;
use super::words;
use crate::controller::Controller;
use crate::model::assumption::Fact;
use crate::model::command::{Action, Command};
use crate::model::ids::NodeId;
use crate::model::job::{Job, JobState};
use crate::playback::Player;
use crate::view::{Answer, Certainty, Finding};

/// `said` is Slurm's own reason, if the question is about the moment at which it gave that.
/// `false` if the replay's cause has given way.
pub fn of_waiting(
    player: &Player,
    inquiry: &Inquiry,
    job: &Job,
    said: Option<&str>,
    answer: &mut Answer,
) -> bool {
    let scenario = &player.scenario;
    if scenario.assumptions.is_empty()
        && said.is_none()
        && !scenario.assumes_of_job(Fact::JobSize, job)
    {
        return true;
    }
    let names = names(player.controller(), job);
    let found = WaitStage::found(inquiry, job);
    let entry = said.and_then(glossary::reason);
    let disputed = said.filter(|said| !stage::accounts_for(said, player, inquiry, job));
    let stage = disputed.map_or(found, WaitStage::said);
    let doubts = Doubts::of_waiting(player, inquiry, job, stage, disputed);
    let stage_said = said.map_or(found, WaitStage::said);
    if let Some(said) = said {
        answer.reason = said.into();
    }
    doubts.fill(&names, answer);
    if disputed.is_none() && doubts.is_empty() {
        return true;
    }
    answer.certainty = Certainty::Likely;
    let gives_way = disputed.is_some() || doubts.is_of_cause;
    if gives_way {
        let replayed = withdraw(answer);
        let words = entry
            .as_ref()
            .map(|entry| entry.name)
            .filter(|_| stage_said != WaitStage::Limit);
        let words = words.or(said).unwrap_or_default();
        // Slurm names the limit, and only its figure is missing.
        let is_limit_unseen = entry
            .as_ref()
            .and_then(|entry| entry.limit)
            .is_some_and(|limit| {
                doubts.has(if limit.of_qos {
                    Fact::Qos
                } else {
                    Fact::Associations
                })
            });
        answer.summary = match &entry {
            Some(entry) if stage_said == WaitStage::Own => {
                by_its_word(entry, &doubts, &names, inquiry, answer);
                return false;
            }
            Some(entry) if is_limit_unseen => {
                words::paragraph([entry.meaning.clone()].into_iter().chain(doubts.lacking()))
            }
            _ if disputed.is_some() => {
                answer.caveats.extend(
                    doubts
                        .is_empty()
                        .then(|| finding(format!("The replay finds otherwise. {replayed}"))),
                );
                let first = format!(
                    "Slurm reports \"{words}\", and nothing that is shown accounts for that."
                );
                words::paragraph([first].into_iter().chain(doubts.lacking()))
            }
            _ => words::paragraph(
                doubts
                    .lacking()
                    .into_iter()
                    .chain(shown::partition(player, job)),
            ),
        };
        if (disputed.is_some() && !is_limit_unseen)
            || matches!(
                stage_said,
                WaitStage::Nodes | WaitStage::Queue | WaitStage::Start | WaitStage::Other
            )
        {
            answer.certainty = Certainty::Unknown;
        }
        if let Some(entry) = &entry {
            entry.describe(answer);
            if is_limit_unseen {
                answer.meaning = entry.mistaken.into();
            }
            if entry.name == "MaxJobs" {
                answer
                    .chain
                    .push(finding(shown::jobs_of_owner(player.controller(), job)));
            }
        }
    }
    if answer.next.is_empty() {
        // Nothing tells whether a paste has the whole queue.
        let queue = matches!(stage, WaitStage::Nodes | WaitStage::Queue)
            .then(|| glossary::command("jobs", &names));
        let by_reason = entry.iter().flat_map(|entry| entry.next(&names));
        answer.next = queue.into_iter().chain(by_reason).collect();
    }
    if answer.next.is_empty() {
        answer.next.push(glossary::command("job", &names));
    }
    unforeseen(inquiry, answer);
    !gives_way
}

/// A hold, a dependency and the like are named by the reason itself, if not in detail.
fn by_its_word(
    entry: &GlossaryEntry,
    doubts: &Doubts,
    names: &Names,
    inquiry: &Inquiry,
    answer: &mut Answer,
) {
    entry.describe(answer);
    answer.meaning = entry.mistaken.into();
    answer.next = entry.next(names);
    let is_settled = answer.next.is_empty() && !doubts.has(Fact::Anything);
    if is_settled {
        answer.certainty = Certainty::Known;
        answer.caveats.clear();
    } else if answer.next.is_empty() {
        answer.next.push(glossary::command("job", names));
    }
    answer.summary = words::paragraph(
        [entry.meaning.clone()]
            .into_iter()
            .chain(doubts.lacking().filter(|_| !is_settled)),
    );
    unforeseen(inquiry, answer);
    if entry.never {
        (answer.never, answer.outlook) = (true, super::outlook::NOT_BY_WAITING.into());
    }
}

/// For a job that has started or ended. `said` is the state that Slurm gave it at this moment.
pub fn of_started(player: &Player, job: &Job, said: Option<&str>, answer: &mut Answer) {
    let names = names(player.controller(), job);
    let doubts = Doubts::of_started(&player.scenario, job);
    doubts.fill(&names, answer);
    if !doubts.is_empty() {
        answer.certainty = Certainty::Likely;
    }
    // The model has no such state, or the paste doesn't show what is behind it.
    let Some(state) = said.filter(|said| JobState::named(said).to_string() != *said) else {
        return;
    };
    answer.reason = state.into();
    if let Some(entry) = glossary::job_state(state) {
        withdraw(answer);
        entry.describe(answer);
        answer.meaning = entry.mistaken.into();
        answer.summary = words::paragraph(
            [entry.meaning.clone()]
                .into_iter()
                .chain(shown::time_in_state(player.controller(), job)),
        );
        answer.next = entry.next(&names);
        answer.certainty = if answer.next.is_empty() {
            Certainty::Known
        } else {
            Certainty::Likely
        };
    }
}

pub fn of_refusal(player: &Player, command: &Command, answer: &mut Answer) {
    let Action::Submit(submission) = &command.action else {
        return;
    };
    let (scenario, options) = (&player.scenario, &submission.parts[0]);
    let doubts = Doubts::of_refusal(scenario, options);
    let names = Names {
        partition: options.partitions.first().cloned().unwrap_or_default(),
        ..Names::default()
    };
    doubts.fill(&names, answer);
    if !doubts.is_empty() {
        (answer.certainty, answer.never) = (Certainty::Likely, false);
        answer.outlook.clear();
    }
}

pub fn of_node(player: &Player, node: NodeId, answer: &mut Answer) {
    let doubts = Doubts::of_node(player, node, answer.never);
    let names = Names {
        node: player.controller().config.node(node).name.clone(),
        ..Names::default()
    };
    doubts.fill(&names, answer);
    if doubts.is_empty() {
        return;
    }
    answer.certainty = Certainty::Likely;
    if doubts.is_of_cause {
        withdraw(answer);
        let load = shown::node(player, node);
        if load.is_none() {
            answer.certainty = Certainty::Unknown;
        }
        answer.summary = words::paragraph(load.into_iter().chain(doubts.lacking()));
    }
}

/// Takes back all that the replay has said, and returns its summary.
fn withdraw(answer: &mut Answer) -> String {
    let replayed = core::mem::take(answer);
    *answer = Answer {
        question: replayed.question,
        reason: replayed.reason,
        certainty: replayed.certainty,
        next: replayed.next,
        caveats: replayed.caveats,
        ..Answer::default()
    };
    replayed.summary
}

/// Leaves only Slurm's own estimate of the start.
fn unforeseen(inquiry: &Inquiry, answer: &mut Answer) {
    (answer.never, answer.start) = (false, None);
    answer.outlook = super::outlook::unforeseen(inquiry);
}

fn finding(sentence: String) -> Finding {
    Finding {
        sentence,
        ..Finding::default()
    }
}

fn names(controller: &Controller, job: &Job) -> Names {
    let config = &controller.config;
    let held = job.allocation().map(|allocation| &allocation.nodes);
    let nodes = held.or(job.request.required_nodes.as_ref());
    let partition = match job.spec.partitions[..] {
        [only] => config.partition(only).name.clone(),
        _ => String::new(),
    };
    // A task that waits has no record of its own.
    let whole = job
        .array
        .as_ref()
        .filter(|_| job.is_pending() && job.array_task().is_none());
    Names {
        job: whole.map_or(job.label().to_string(), |array| array.id.to_string()),
        node: nodes
            .map(|nodes| config.hostlist(nodes))
            .unwrap_or_default(),
        partition,
        user: controller.users[job.user.index()].name.clone(),
        reservation: job.spec.options.reservation.clone().unwrap_or_default(),
        ..Names::default()
    }
}
