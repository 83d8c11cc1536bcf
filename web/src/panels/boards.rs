//! The middle of the page: the scenario's story, and one set of figures.

use slurmscope::app::{Assumption, Chart, List};
use slurmscope_engine::protocol::{Board, Export, Figures};
use yew::prelude::*;

use super::markup::{element, prose};
use super::ui::export;
use super::{Ui, comparison, import, lists, map, policy, queue, search, story, timeline};
use crate::state::{Action, Effect};
use crate::widgets::{Figure, Icon, Later, Measured};

/// In bytes of SVG.
const LARGE_FIGURES: usize = 60_000;

pub fn view(ui: &Ui) -> Html {
    let state = ui.state;
    let board =
        |board, label| ui.choice(label, state.view.board == board, Action::ShowBoard(board));
    let is_plain = super::projector::is_on(ui) && state.view.board == Board::Schedule;
    let figures = state.scene.as_ref().map(|scene| match &scene.figures {
        Figures::Schedule(schedule) => {
            let is_large = schedule.timeline.svg.len() + schedule.map.len() > LARGE_FIGURES;
            let frames = |place: u32| place * u32::from(is_large);
            html! {
                <>
                    {(schedule.has_overview && ui.shows("queue")).then(|| super::overview::view(ui))}
                    if state.is_paste_alone() { {import::missing_cluster(ui)} } else {
                        <Later frames={frames(1)}>{(ui.shows("timeline") && schedule.summary.nodes > 0).then(|| timeline::view(ui, schedule))}</Later>
                        <Later frames={frames(2)}>{ui.shows("map").then(|| map::view(ui, schedule))}</Later>
                        <Later frames={frames(3)}>{ui.shows("queue").then(|| queue::view(ui, &schedule.queue, scene.now))}</Later>
                    }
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
            if !ui.options.page && (ui.shows("map") || ui.shows("queue")) { {search::view(ui)} }
            if let Some(story) = state.scenario.story().filter(|_| ui.options.page && state.lesson().is_none()) { {story::view(ui, story)} }
            if !state.document.assumptions.is_empty() {
                {assumptions(ui)}
            } else if let Some(caveat) = &state.document.release_caveat {
                {element("p", "caution", prose(caveat))}
            }
            if state.is_cut_short && state.scene.is_some() {
                <p class="caution" role="status">
                    {"Stopped. The figures are of what was played so far. "}
                    {ui.button("link", None, "Play it all", Action::PlayAgain)}
                </p>
            }
            <div class="tabs" role="group" aria-label="Figures" hidden={!ui.options.page || !ui.may_edit() || is_plain}>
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
    let (all, caveat) = (
        &ui.state.document.assumptions,
        &ui.state.document.release_caveat,
    );
    html! {
        <details class="panel assumptions">
            <summary>{"What had to be assumed"}{element("span", "count", all.len() + caveat.iter().len())}</summary>
            <ul tabindex="0">{caveat.as_ref().map(|caveat| element("li", "", prose(caveat)))}{for all.iter().map(item)}</ul>
        </details>
    }
}

pub fn figure(ui: &Ui, svg: &str) -> Html {
    html! { <Figure svg={svg.to_owned()} send={ui.send.clone()} /> }
}

pub fn save(ui: &Ui, label: &'static str, name: &'static str, svg: &str) -> Html {
    let download = Effect::SavePicture(name, svg.to_owned());
    ui.icon_button(Icon::Download, label, Some(Action::Perform(download)))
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
