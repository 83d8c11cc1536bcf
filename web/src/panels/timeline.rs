//! The timeline, and the ways to move along it and to change a job on it.

use slurmscope::app::{JobShape, Narrowing, Reshape, Subject, duration};
use slurmscope_engine::protocol::{DrawnTimeline, Schedule};
use yew::prelude::*;

use super::markup::{element, panel};
use super::{Ui, boards};
use crate::state::Action;
use crate::widgets::{Figure, Grips, Icon, Panning};

pub fn view(ui: &Ui, schedule: &Schedule) -> Html {
    let (
        DrawnTimeline {
            svg,
            window,
            extent,
            shape,
        },
        view,
    ) = (&schedule.timeline, &ui.state.view);
    let is_whole = window.0 <= extent.whole.0 && window.1 >= extent.whole.1;
    let is_close_up = extent.narrowing == Some(Narrowing::CloseUp);
    let moved = |left, right| Some(Action::MoveWindow((left, right)));
    let subject = match ui
        .state
        .scene
        .as_ref()
        .and_then(|scene| scene.subject.as_ref())
    {
        Some(Subject::Job(job)) => Some(format!("job {job}")),
        Some(Subject::Node(node)) => Some(node.clone()),
        _ => None,
    };
    let key = |class: &'static str, label: &'static str| element("li", class, label);
    let beside = html! {
        <>
            <ul class="legend">
                {key("ran", "ran")}{key("limit", "time limit")}{key("plan", "backfill's plan")}
            </ul>
            if !is_whole {
                {ui.icon_button(Icon::Back, "Earlier", moved(-0.25, 0.75))}
                {ui.icon_button(Icon::Forward, "Later", moved(0.25, 1.25))}
            }
            {ui.icon_button(Icon::Minus, "Zoom out", moved(-0.5, 1.5).filter(|_| !is_whole))}
            {ui.icon_button(Icon::Plus, "Zoom in", moved(0.25, 0.75))}
            {ui.icon_button(Icon::Fit, "Fit all jobs", (!is_whole || is_close_up).then_some(Action::ShowOverview(true)))}
            {boards::save(ui, "Save the timeline as SVG", "timeline.svg", svg)}
        </>
    };
    let lanes = extent.narrowing.map(|narrowing| {
        let which = match narrowing {
            Narrowing::Used => "those with jobs".to_owned(),
            Narrowing::Filter => "those of the filter's jobs".to_owned(),
            Narrowing::CloseUp => format!(
                "those that matter to {}",
                subject.as_deref().unwrap_or("it")
            ),
        };
        format!(
            "{} of {} nodes: {which}. ",
            extent.nodes, schedule.summary.nodes
        )
    });
    let is_moved = view.window.is_some() || view.is_overview;
    let back = subject.filter(|_| is_moved).map(|subject| {
        html! { <button class="link" onclick={ui.on(Action::ShowOverview(false))}>{format!("Back to {subject}")}</button> }
    });
    let shape = shape.as_ref().filter(|_| ui.may_edit());
    let body = html! {
        <>
            <Panning {is_whole} is_guest={!ui.options.page} platform={ui.platform.clone()} send={ui.send.clone()}>
                <Figure svg={svg.clone()} send={ui.send.clone()} is_timeline=true />
                if let Some(shape) = shape {
                    <Grips shape={shape.clone()} scale={(window.1 - window.0, extent.nodes)} platform={ui.platform.clone()} send={ui.send.clone()} />
                }
            </Panning>
            {shape.map(|shape| size(ui, shape))}
            if !is_whole || lanes.is_some() || extent.omitted > 0 || back.is_some() {
                <p class="footnote">
                    {format!("{}. ", extent.period)}{lanes}
                    if extent.omitted > 0 { {format!("{} smaller jobs have no bar; grey shows the CPUs that they hold. ", extent.omitted)} }
                    {back}
                </p>
            }
        </>
    };
    panel("timeline", "Timeline", beside, body)
}

/// What the grips change, for a job without a bar and for those without a mouse.
fn size(ui: &Ui, shape: &JobShape) -> Html {
    let dial = |value: String, [less, more]: [&'static str; 2], step: fn(bool) -> Reshape| {
        html! {
            <span>
                {ui.icon_button(Icon::Minus, less, Some(Action::Reshape(step(false))))}
                {element("b", "", value)}
                {ui.icon_button(Icon::Plus, more, Some(Action::Reshape(step(true))))}
            </span>
        }
    };
    let width = format!(
        "{} {}{}",
        shape.width,
        shape.unit,
        if shape.width == 1 { "" } else { "s" }
    );
    html! {
        <p class="footnote shape">
            {format!("Job {} asks for", shape.job)}
            {dial(width, ["Narrower (Shift+Up)", "Wider (Shift+Down)"], Reshape::Wider)}
            {shape.limit.map(|limit| dial(duration(limit), ["Shorter (Shift+Left)", "Longer (Shift+Right)"], Reshape::Longer))}
        </p>
    }
}
