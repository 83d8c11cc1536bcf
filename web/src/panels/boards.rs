//! The middle of the page: the scenario's story, and one set of figures.

use slurmscope::app::{Assumption, Chart, List, Seconds, Subject, Usage};
use slurmscope_engine::protocol::{Board, Export, Figures, Schedule};
use yew::prelude::*;

use super::{Ui, comparison, element, export, lists, panel, policy, prose, queue, story};
use crate::state::{Action, Effect};
use crate::widgets::{Figure, Icon, Later, Measured};

/// In bytes of SVG.
const LARGE_FIGURES: usize = 60_000;

pub fn view(ui: &Ui) -> Html {
    let state = ui.state;
    let board =
        |board, label| ui.choice(label, state.view.board == board, Action::ShowBoard(board));
    let figures = state.scene.as_ref().map(|scene| match &scene.figures {
        Figures::Schedule(schedule) => {
            let is_large = schedule.timeline.len() + schedule.map.len() > LARGE_FIGURES;
            let frames = |place: u32| place * u32::from(is_large);
            html! {
                <>
                    <Later frames={frames(1)}>{(ui.shows("timeline") && schedule.nodes > 0).then(|| timeline(ui, schedule))}</Later>
                    <Later frames={frames(2)}>{ui.shows("map").then(|| map(ui, schedule))}</Later>
                    <Later frames={frames(3)}>{ui.shows("queue").then(|| queue::view(ui, &schedule.queue, scene.now))}</Later>
                </>
            }
        }
        Figures::Policy(figures) => policy::view(ui, figures, scene.now),
        Figures::Workload(charts, recorded) => html! {
            <>{recorded.as_deref().map(|recorded| super::reproduction::view(ui, recorded))}{workload(ui, charts)}</>
        },
        Figures::Sweep => super::sweep::view(ui),
        Figures::Comparison(compared) => comparison::view(ui, compared.as_deref()),
    });
    html! {
        <div class="boards">
            <Measured platform={ui.platform.clone()} send={ui.send.clone()} />
            {state.scenario.story().filter(|_| ui.options.page && state.lesson().is_none()).map(|story| story::view(ui, story))}
            {(!state.document.assumptions.is_empty()).then(|| assumptions(ui))}
            {state.document.release_caveat.as_ref().map(|caveat| element("p", "caution", prose(caveat)))}
            <div class="tabs" role="group" aria-label="Figures" hidden={!ui.options.page || !ui.may_edit()}>
                {board(Board::Schedule, "Schedule")}
                {board(Board::Policy, "Priority and limits")}
                {board(Board::Workload, "Workload")}
                {board(Board::Comparison, "Compare")}
                {board(Board::Sweep, "Sweep")}
            </div>
            {figures}
        </div>
    }
}

fn assumptions(ui: &Ui) -> Html {
    let item = |Assumption { text, command }: &Assumption| {
        html! {
            <li>
                {prose(text)}
                if let Some(command) = command {
                    <small>{"To settle it, also import the output of "}<code>{command}</code></small>
                }
            </li>
        }
    };
    let all = &ui.state.document.assumptions;
    html! {
        <details class="panel assumptions" open=true>
            <summary>{"What had to be assumed"}{element("span", "count", all.len())}</summary>
            <ul tabindex="0">{for all.iter().map(item)}</ul>
        </details>
    }
}

pub fn figure(ui: &Ui, svg: &str) -> Html {
    html! { <Figure svg={svg.to_owned()} send={ui.send.clone()} /> }
}

pub fn save(ui: &Ui, label: &'static str, name: &'static str, svg: &str) -> Html {
    let download = Effect::Download {
        name: name.to_owned(),
        text: svg.to_owned(),
    };
    ui.icon_button(Icon::Download, label, Some(Action::Perform(download)))
}

/// A field for choosing what may not be listed.
pub fn finder(ui: &Ui, words: &'static str, by: &str, subject: fn(String) -> Subject) -> Html {
    let ask = move |name: String| match name.trim() {
        "" => Action::Notify(None),
        name => Action::Choose(subject(name.to_owned())),
    };
    html! {
        <input class="find" aria-label={format!("{words} by {by}")} placeholder={words}
            spellcheck="false" onchange={ui.on_value(ask)} />
    }
}

fn timeline(ui: &Ui, schedule: &Schedule) -> Html {
    const SHORTEST: Seconds = 120;
    let (from, to) = schedule.window;
    let quarter = to.saturating_sub(from) / 4;
    let window = |from: Seconds, to: Seconds| Action::ShowWindow(Some((from, to)));
    let moved = |by: Seconds| window(from.saturating_add(by), to.saturating_add(by));
    let closer = (to.saturating_sub(from) > SHORTEST).then(|| window(from + quarter, to - quarter));
    let zoomed = ui.state.view.window.is_some();
    let key = |class: &'static str, label: &'static str| element("li", class, label);
    let beside = html! {
        <>
            <ul class="legend">
                {key("ran", "ran")}{key("limit", "time limit")}{key("plan", "backfill's plan")}
            </ul>
            if zoomed {
                {ui.icon_button(Icon::Back, "Earlier", Some(moved(-quarter)))}
                {ui.icon_button(Icon::Forward, "Later", Some(moved(quarter)))}
            }
            {ui.icon_button(Icon::Minus, "Fit all jobs", zoomed.then_some(Action::ShowWindow(None)))}
            {ui.icon_button(Icon::Plus, "Zoom in", closer)}
            {save(ui, "Save the timeline as SVG", "timeline.svg", &schedule.timeline)}
        </>
    };
    let body = html! {
        <>
            {figure(ui, &schedule.timeline)}
            if schedule.unused_nodes > 0 {
                {element("p", "footnote", format!("{} nodes without jobs are left out.", schedule.unused_nodes))}
            }
            if schedule.omitted > 0 {
                {element("p", "footnote", format!("{} more jobs are too small to draw. Zoom in to see them.", schedule.omitted))}
            }
        </>
    };
    panel("timeline", "Timeline", beside, body)
}

fn map(ui: &Ui, schedule: &Schedule) -> Html {
    let usage =
        |Usage { used, total }, unit| (total > 0).then(|| format!("{used} of {total} {unit}"));
    let parts = [usage(schedule.cpus, "CPUs"), usage(schedule.gpus, "GPUs")];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    let beside = html! {
        <>
            if !parts.is_empty() { {element("p", "note", parts.join(", ") + " in use")} }
            {finder(ui, "Ask about a node", "name", Subject::Node)}
            {save(ui, "Save the map as SVG", "cluster.svg", &schedule.map)}
        </>
    };
    let body = match schedule.nodes {
        0 => element(
            "p",
            "empty",
            "No nodes yet. Add some under Forms, or drop a slurm.conf on the page.",
        ),
        _ => figure(ui, &schedule.map),
    };
    panel("map", "Cluster", beside, body)
}

fn workload(ui: &Ui, charts: &[Chart]) -> Html {
    let chart = |chart: &Chart| {
        html! {
            <section class="panel" aria-label={chart.title.clone()}>
                <div class="panel-head"><h2>{&chart.title}</h2>{element("p", "note", chart.note.clone())}</div>
                {figure(ui, &chart.svg)}
                {chart.users.map(|(shown, total)| lists::more(ui, List::WaitsByUser, shown as usize, total, "users"))}
            </section>
        }
    };
    html! {
        <>
            <div class="buttons">
                {ui.button("", Some(Icon::Plus), "Add random jobs and run", Action::Perform(Effect::DrawWorkload))}
                {ui.button("", Some(Icon::Download), "Save the jobs as CSV", export(Export::Jobs))}
            </div>
            if charts.is_empty() {
                {element("p", "panel empty", prose("Charts appear once jobs have run for a while. End the commands with `run`, or drop a trace on the page: `sacct` output or the Standard Workload Format."))}
            }
            {for charts.iter().map(chart)}
        </>
    }
}
