//! The scenario, as text or through one of the tools that write that text.

use slurmscope::app::{Diagnostic, EntryKind, Severity};
use slurmscope_engine::protocol::Edit;
use yew::prelude::*;

use super::markup::{element, prose};
use super::{Ui, forms, lint, lists, settings, terminal};
use crate::state::{Action, Tool};
use crate::widgets::{Editor, Icon};

pub fn view(ui: &Ui) -> Html {
    let state = ui.state;
    let in_use = if ui.may_edit() {
        state.tool
    } else {
        Tool::Text
    };
    let tool = |tool, label| {
        ui.choice(
            label,
            in_use == tool && !state.is_folded,
            Action::UseTool(tool),
        )
    };
    let append =
        |label, line: &str| ui.button("", None, label, Action::Edit(Edit::Append(line.to_owned())));
    let folding = if state.is_folded {
        "Show the editor"
    } else {
        "Fold the editor away"
    };
    html! {
        <section class="panel describe" aria-label="Scenario">
            <div class="panel-head" hidden={!ui.may_edit()}>
                <div class="segments" role="group" aria-label="Describe the scenario with">
                    {tool(Tool::Text, "Text")}{tool(Tool::Forms, "Forms")}
                    {tool(Tool::Terminal, "Terminal")}{tool(Tool::Settings, "Settings")}
                    {tool(Tool::Lint, "Lint")}
                </div>
                {errors(ui).filter(|_| state.is_folded)}
                {ui.icon_button(Icon::Undo, "Undo", state.history.can_undo().then_some(Action::Undo))}
                {ui.icon_button(Icon::Redo, "Redo", state.history.can_redo().then_some(Action::Redo))}
                if ui.options.page { {ui.icon_button(Icon::Sidebar, folding, Some(Action::FoldEditor(!state.is_folded)))} }
            </div>
            // The editor stays while it is hidden, and so keeps its cursor.
            <div class="tool text" hidden={in_use != Tool::Text}>{text(ui)}</div>
            {match in_use {
                Tool::Text => Html::default(),
                Tool::Forms => forms::view(ui),
                Tool::Terminal => terminal::view(ui),
                Tool::Settings => settings::view(ui),
                Tool::Lint => lint::view(ui),
            }}
            if in_use != Tool::Lint { {problems(ui)} }
            <div class="add" role="group" aria-label="Add a command" hidden={!ui.may_edit()}>
                <span>{"Add"}</span>
                {ui.button("", None, "Job", forms::new_entry(EntryKind::Job))}
                {append("Main pass", "schedule")}
                {append("Backfill", "backfill")}
                {append("30 min", "advance 30")}
                {append("Run", "run")}
            </div>
        </section>
    }
}

/// A fault in the text may change the answer, so it shows even while the editor is folded away.
fn errors(ui: &Ui) -> Option<Html> {
    let mut found = ui.state.document.diagnostics.iter();
    let first = found.find(|found| found.severity == Severity::Error)?;
    Some(ui.button("link faulty", None, "Errors", Action::Reveal(first.place)))
}

fn text(ui: &Ui) -> Html {
    let state = ui.state;
    let tab = |tab: &str| ui.choice(tab, tab == state.file, Action::ShowFile(tab.to_owned()));
    let editor = state.scenario.section(&state.file).map(|section| {
        let text = state.scenario.excerpt(section);
        let is_whole = text.is_whole;
        html! {
            <>
            <Editor file={state.file.clone()} {text} read_only={!ui.may_edit() || !is_whole}
                first_line={section.first_line}
                step_line={state.scene.as_ref().map_or(0, |scene| scene.address.line)}
                document={state.document.clone()} reveal={state.reveal.clone()}
                engine={ui.engine.clone()} platform={ui.platform.clone()} send={ui.send.clone()} />
            if !is_whole {
                {element("p", "footnote", "This is the beginning of a file of over 1 MB, which can't be edited as text here. The forms and the terminal still work.")}
            }
            </>
        }
    });
    html! {
        <>
            <div class="tabs files" role="group" aria-label="Files">{for state.scenario.tabs().map(tab)}</div>
            {editor}
        </>
    }
}

fn problems(ui: &Ui) -> Html {
    const MOST_LISTED: usize = 50;
    let document = &ui.state.document;
    let items = document.diagnostics.iter().map(|found| problem(ui, found));
    let unlisted = document.diagnostics_total as usize - document.diagnostics.len();
    html! {
        if !document.diagnostics.is_empty() {
            <div class="problems" role="group" aria-label="Problems">
                {lists::folded(items.collect(), MOST_LISTED, |items| element("ul", "", items))}
                if unlisted > 0 {
                    <p>{format!("{unlisted} further ones are listed as these are mended.")}</p>
                }
            </div>
        }
    }
}

fn problem(ui: &Ui, found: &Diagnostic) -> Html {
    let class = match found.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let correction = found.correction.as_ref().filter(|_| ui.may_edit());
    let fix = correction.map(|correction| {
        let correct = forms::once(ui, Action::Edit(Edit::Correct(correction.clone())));
        html! { <button class="correct" onclick={correct}>{format!("Change to {}", correction.meant)}</button> }
    });
    html! {
        <li {class}>
            <button class="link" onclick={ui.on(Action::Reveal(found.place))}>{format!("{class}, line {}", found.place.line)}</button>
            {" "}{prose(&found.message)}
            {for found.hints.iter().map(|hint| html! { <small>{prose(hint)}</small> })}
            {fix}
        </li>
    }
}
