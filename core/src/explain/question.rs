//! Hands a question to the file that answers its kind.

use super::certainty::{self, moment};
use super::sentences::Scene;
use super::target::QuestionTarget;
use super::{caveats, ended, idle, refused, releases, started, transitions, waiting};
use super::{job_steps, site_script};
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::scenario::StartJob;
use crate::playback::{History, Player};
use crate::view::{Answer, Certainty};

/// The answer without its fixes.
pub fn answer(history: &mut History, player: &Player, target: QuestionTarget) -> Answer {
    let pasted = moment_of_paste(history, player, target);
    let player = pasted.as_ref().unwrap_or(player);
    let controller = player.controller();
    let mut answer = match target {
        QuestionTarget::Node(node) => {
            let mut answer = idle::answer(player, node);
            certainty::of_node(player, node, &mut answer);
            answer
        }
        QuestionTarget::Refusal(beat) => {
            let mut answer = refused::answer(history, beat).0;
            certainty::of_refusal(
                player,
                history.command_of(&history.beats()[beat]),
                &mut answer,
            );
            answer
        }
        QuestionTarget::Job(label) => {
            (controller.jobs.find(label)).map_or_else(Answer::default, |job| {
                let entry = moment::entry(&player.scenario, job).filter(|_| pasted.is_some());
                about_job(history, player, job, label, entry)
            })
        }
    };
    answer
        .caveats
        .extend(caveats::of(history, controller, target));
    super::summary::settle(&mut answer);
    super::book::link(&mut answer);
    answer
}

/// A question about what a paste shows is put before the passes that follow the paste.
fn moment_of_paste(
    history: &mut History,
    player: &Player,
    target: QuestionTarget,
) -> Option<Player> {
    let is_shown = match target {
        QuestionTarget::Node(_) => true,
        QuestionTarget::Refusal(_) => false,
        QuestionTarget::Job(label) => (player.controller().jobs.find(label))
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
    } else if let Some(mut answer) = transitions::answer(&player.scenario, player.controller(), job)
    {
        certainty::of_started(player, job, None, &mut answer);
        answer
    } else {
        let mut answer = match job.allocation() {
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
    let scene = Scene::of(player.controller(), job);
    site_script::add(
        &mut answer,
        &job.spec.script_runs,
        !job.is_pending(),
        &scene,
    );
    if !job.is_pending() {
        job_steps::add(&mut answer, &player.scenario, job, &scene);
    }
    answer
}
