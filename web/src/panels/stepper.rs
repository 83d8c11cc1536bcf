//! Moves through the scenario, and says what each step decided.

use slurmscope::app::{
    Address, CommandEntry, CommandKind, Depth, Direction, Progress, Stage, Turn,
};
use slurmscope_engine::protocol::Scene;
use yew::prelude::*;

use super::Ui;
use super::markup::{colour, element, output, percent, prose};
use crate::state::{Action, Motion};
use crate::widgets::Icon;

/// The track has room for this many letters of the commands' names.
const MOST_LETTERS: usize = 84;

pub fn view(ui: &Ui) -> Html {
    let state = ui.state;
    let depth = |depth, label| ui.choice(label, state.depth == depth, Action::SetDepth(depth));
    html! {
        <section class="panel stepper" aria-label="Steps">
            {transport(ui)}
            <div class="depth" role="group" aria-label="Step by" title="Keys 1, 2 and 3">
                <span>{"Step by"}</span>
                <div class="segments">
                    {depth(Depth::Command, "Command")}{depth(Depth::Job, "Job")}{depth(Depth::Stage, "Stage")}
                </div>
            </div>
            {track(ui)}
            <div class={classes!("decision", state.scene.as_ref().is_some_and(|scene| scene.is_last).then_some("last"))} aria-live={if state.motion == Motion::Still { "polite" } else { "off" }}>
                {match (&state.progress, &state.scene) {
                    (Some(progress), _) => running(ui, progress),
                    (None, Some(scene)) => decision(ui, scene),
                    (None, None) => Html::default(),
                }}
            </div>
        </section>
    }
}

fn transport(ui: &Ui) -> Html {
    let scene = ui.state.scene.as_ref();
    let back = |action| scene.is_some_and(|scene| !scene.is_first).then_some(action);
    let open_ahead = |scene: &Scene| {
        !scene.is_last
            && ui
                .state
                .pause()
                .is_none_or(|line| scene.address.line < line)
    };
    let forward = |action| {
        scene
            .is_some_and(|scene| open_ahead(scene))
            .then_some(action)
    };
    let (icon, label) = match ui.state.motion {
        Motion::Playing => (Icon::Pause, "Pause"),
        _ => (Icon::Play, "Play"),
    };
    html! {
        <div class="transport">
            {ui.icon_button(Icon::First, "First step", back(Action::Go(Address::default())))}
            {ui.icon_button(Icon::Back, "Step back (←)", back(Action::Step(Direction::Back)))}
            <button class="primary square play" aria-label={label} title={format!("{label} (P)")}
                onclick={ui.on(Action::TogglePlay)}>{icon.html()}</button>
            {ui.icon_button(Icon::Forward, "Step forward (→)", forward(Action::Step(Direction::Forward)))}
            {ui.icon_button(Icon::Last, "Last step", forward(Action::Go(Address::END)))}
        </div>
    }
}

fn track(ui: &Ui) -> Html {
    let commands = &ui.state.commands.track;
    let line = ui
        .state
        .scene
        .as_ref()
        .map_or(0, |scene| scene.address.line);
    let reached = commands.partition_point(|command| command.line <= line);
    let letters: usize = commands
        .iter()
        .map(|command| kind_and_name(command).1.len() + 1)
        .sum();
    let stop = |(place, command): (usize, &CommandEntry)| {
        let (kind, name) = kind_and_name(command);
        html! {
            // The arrow keys reach every stop, so they stay out of the Tab key's way.
            <button tabindex="-1" class={classes!(kind, (place >= reached).then_some("ahead"), command.refused.then_some("refused"))}
                style={command.job.as_deref().map(colour)} title={command.text.clone()}
                aria-label={format!("{name}, line {}", command.line)}
                aria-current={(place + 1 == reached).then_some("step")}
                onclick={ui.on(Action::Go(Address::after_line(command.line)))}>
                <span>{name}</span>
            </button>
        }
    };
    html! {
        <div class={classes!("track", (letters > MOST_LETTERS).then_some("dense"))}>
            {for commands.iter().enumerate().map(stop)}
        </div>
    }
}

fn kind_and_name(command: &CommandEntry) -> (&'static str, String) {
    let program = command
        .text
        .split_whitespace()
        .find(|word| !word.ends_with('$'));
    let program = program.unwrap_or_default().chars().take(10).collect();
    match (command.kind, &command.job) {
        (CommandKind::Submit, Some(job)) if !command.refused => ("submit", format!("job {job}")),
        (CommandKind::MainPass, _) => ("pass", "main pass".to_owned()),
        (CommandKind::Backfill | CommandKind::Run, _) => ("pass", program),
        _ => ("other", program),
    }
}

fn decision(ui: &Ui, scene: &Scene) -> Html {
    html! {
        <>
            <p>
                {element("time", "", scene.clock.clone())}
                {element("strong", "", scene.title.clone())}
                {" "}{prose(if ui.state.is_paste_alone() { "The paste shows no nodes, so nothing is played." } else { &scene.sentence })}
                {scene.turn.as_ref().and_then(|turn| turn.stages.last()).map(|stage| ui.rule(&stage.rule))}
            </p>
            {scene.turn.as_ref().map(|turn| stages(ui, scene, turn))}
            {scene.output.as_deref().filter(|text| text.trim().contains('\n')).map(output)}
        </>
    }
}

fn stages(ui: &Ui, scene: &Scene, turn: &Turn) -> Html {
    let stage = |stage: Stage| {
        let result = turn.stages.iter().find(|result| result.stage == stage);
        let (class, icon) = match result {
            Some(result) if result.passed => ("passed", Some(Icon::Check)),
            Some(_) => ("failed", Some(Icon::Close)),
            None => ("ahead", None),
        };
        let at = Address {
            stage: Some(stage),
            ..scene.address.clone()
        };
        html! {
            <li>
                <button {class} title={result.map(|result| result.sentence.clone())}
                    aria-label={format!("{}: {class}", stage.title())}
                    aria-current={(scene.address.stage == Some(stage)).then_some("step")}
                    onclick={ui.on(Action::Go(at))}>
                    {icon.map(Icon::html)}{stage.title()}
                </button>
            </li>
        }
    };
    html! { <ol class="stages">{for Stage::ALL.map(stage)}</ol> }
}

fn running(ui: &Ui, progress: &Progress) -> Html {
    let done = percent(progress.share.into(), 1.0);
    html! {
        <p class="running" aria-live="off">
            {element("strong", "", format!("Playing line {}", progress.line))}
            <span class="bar" role="img" aria-label={format!("{done} done")}><i style={format!("width: {done}")} /></span>
            {ui.button("", None, "Stop here", Action::StopRun)}
        </p>
    }
}
