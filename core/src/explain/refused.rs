//! The answer for a submission that Slurm refused.

use alloc::format;

use super::diagnosis::Route;
use super::digest::Digest;
use super::sentences::Scene;
use super::waiting::lay_out;
use crate::model::command::{Action, JobOptions};
use crate::model::trace::Trace;
use crate::playback::{BeatKind, History, Player};
use crate::view::Answer;

pub fn answer(history: &mut History, beat: usize) -> Answer {
    let (player, route) = retry(history, beat);
    let beat = &history.beats()[beat];
    let BeatKind::Applied(Err(refusal)) = &beat.kind else {
        return Answer::default();
    };
    let laid_out = with_scene(&player, |scene| lay_out(&[route], scene));
    Answer {
        question: format!(
            "Why was line {} refused?",
            history.command_of(beat).span.line
        ),
        reason: refusal.message.clone(),
        never: true,
        outlook: "Never: Slurm did not take the job, so it must be submitted again.".into(),
        ..laid_out
    }
}

/// Submits the job again with tracing on, and gives the player after it.
pub fn retry(history: &mut History, beat: usize) -> (Player, Route) {
    let (mut player, mut trace) = (history.seek(history.beats()[beat].ticks.start), Trace::on());
    player.tick(&mut trace);
    let digest = Digest::of(&trace.into_notes());
    let route = with_scene(&player, |scene| Route::blocked(&digest, scene));
    (player, route)
}

fn with_scene<T>(player: &Player, tell: impl FnOnce(&Scene) -> T) -> T {
    let (command, no_options) = (player.command(), JobOptions::default());
    let options = match command.map(|command| &command.action) {
        Some(Action::Submit(submission)) => submission.parts.first(),
        _ => None,
    };
    let user = command.map(|command| command.user).unwrap_or_default();
    tell(&Scene::of_request(
        player.controller(),
        user,
        options.unwrap_or(&no_options),
    ))
}
