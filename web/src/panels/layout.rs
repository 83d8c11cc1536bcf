//! Which panels are on the page, and in what order.

use yew::prelude::*;

use super::lists::MOST_SKIMMED;
use super::{
    Ui, boards, describe, dialogs, dropping, lesson, masthead, notices, projector, search, stepper,
    why,
};
use crate::keys;
use crate::state::{Action, Tool};

pub fn app(ui: &Ui) -> Html {
    let (send, page) = (ui.send.clone(), ui.options.page);
    let (is_projected, is_editable) = (projector::is_on(ui), ui.options.editable);
    // The whole page listens on its window, so that its keys work before anything has the focus.
    let key = (!page).then(|| {
        Callback::from(move |event| {
            keys::action(&event)
                .into_iter()
                .filter(|action| is_editable || !matches!(action, Action::Reshape(_)))
                .for_each(|action| send.emit(action))
        })
    });
    let comparing = ui.state.is_comparing() && ui.state.failure.is_none();
    let class = classes!(
        "app",
        match (page, is_projected) {
            (_, true) => "projector",
            (true, _) => "page",
            _ => "demo",
        },
        comparing.then_some("comparing")
    );
    html! {
        <div {class} data-theme={ui.state.theme.name()} onkeydown={key}
            ondragover={page.then(|| dropping::on_drag(ui))} ondrop={page.then(|| dropping::on_drop(ui))}>
            {part(page, if is_projected { projector::bar } else { masthead::view }, ui)}
            {workspace(ui, comparing)}
            {part(!page, masthead::credit, ui)}
            {dialogs::view(ui)}
            // An open dialog covers the page, so it shows the notices itself.
            if ui.state.dialog.is_none() { {notices::view(ui)} }
            {part(ui.state.dropping, dropping::target, ui)}
        </div>
    }
}

fn workspace(ui: &Ui, comparing: bool) -> Html {
    let state = ui.state;
    let (has_failed, is_paused) = (state.failure.is_some(), state.pause().is_some());
    let steps = ui.shows("stepper") && !comparing || state.progress.is_some();
    let boards = ["timeline", "map", "queue"]
        .iter()
        .any(|name| ui.shows(name));
    let why = (ui.shows("why") || ui.shows("verdict")) && !is_paused || has_failed;
    let lesson = state.lesson().is_some() || state.document.is_lesson;
    let has_answer = state
        .scene
        .as_ref()
        .is_some_and(|scene| scene.reply.is_ok());
    let is_large = (state.schedule()).is_some_and(|schedule| {
        schedule.queue.all_rows.max(schedule.summary.all_nodes) > MOST_SKIMMED
    });
    // Asking with `:has()` in the styles would restyle every figure at each change to the page.
    let class = classes!(
        "workspace",
        state.awaits_link().then_some("unopened"),
        (state.loading.is_some_and(|loading| loading.is_awaited)).then_some("outdated"),
        boards.then_some("with-boards"),
        state.is_folded.then_some("folded-away"),
        is_large.then_some("with-large-cluster"),
        (state.tool == Tool::Terminal && ui.may_edit()).then_some("with-terminal"),
        (why || lesson).then_some("with-aside"),
        (why && !lesson && (has_answer || has_failed)).then_some("with-verdict-alone"),
        (state.lesson().is_some() && !is_paused).then_some("with-challenge"),
    );
    html! {
        <div {class} role={ui.options.page.then_some("main")}>
            {part(steps, stepper::view, ui)}
            <div class="aside">
                {part(lesson, lesson::view, ui)}
                {part(why, why::view, ui)}
            </div>
            {part(boards && ui.options.page && !projector::is_on(ui), search::view, ui)}
            {part(boards, boards::view, ui)}
            {part(ui.shows("editor"), describe::view, ui)}
        </div>
    }
}

fn part(shown: bool, view: fn(&Ui) -> Html, ui: &Ui) -> Html {
    if shown { view(ui) } else { Html::default() }
}
