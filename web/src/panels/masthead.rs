//! The top of the page: the name, and what opens and shares a scenario.

use slurmscope::app::book_address;
use slurmscope_engine::protocol::Edit;
use yew::prelude::*;

use super::Ui;
use crate::state::{Action, Dialog, Theme};
use crate::widgets::{Icon, ReleasePicker};

pub fn view(ui: &Ui) -> Html {
    let open = |dialog| Action::ShowDialog(Some(dialog));
    let (icon, label) = match ui.state.theme {
        Theme::Automatic => (Icon::HalfMoon, "Theme: automatic"),
        Theme::Light => (Icon::Sun, "Theme: light"),
        Theme::Dark => (Icon::Moon, "Theme: dark"),
    };
    html! {
        <header>
            <div class="masthead">
                <h1>{"Slurmscope"}</h1>
                <p class="tagline">
                    {ui.button("link", None, "Paste Slurm's output", open(Dialog::Import))}
                    <span class="with-keyboard">{" anywhere"}</span>{" to see why a job waits"}
                </p>
                if !ui.state.document.release.is_empty() { {release(ui)} }
                {ui.button("quiet", Some(Icon::Cap), "Lessons", open(Dialog::Lessons))}
                {ui.button("quiet", Some(Icon::Tiles), "Gallery", open(Dialog::Gallery(String::new())))}
                <a class="quiet" href={book_address(&ui.options.site, "index")} target="_blank" title="How Slurm schedules, and the manual">
                    {Icon::Book.html()}<span>{"Book"}</span>
                </a>
                {ui.button("quiet", Some(Icon::Upload), "Your cluster", open(Dialog::Import))}
                {ui.button("quiet", Some(Icon::Shelf), "Shelf", open(Dialog::Shelf))}
                {super::projector::button(ui)}
                {ui.icon_button(icon, label, Some(Action::NextTheme))}
                {ui.button("primary", Some(Icon::Link), "Share", open(Dialog::Share))}
            </div>
            {ui.state.shelf.is_refused.then(|| refused(ui))}
        </header>
    }
}

/// What a demo has in place of a masthead.
pub fn credit(ui: &Ui) -> Html {
    let shared = ui
        .state
        .link
        .as_ref()
        .and_then(|link| link.fragment.as_ref().ok());
    let address = shared.map(|shared| format!("{}#{}", ui.options.site, shared));
    html! {
        <p class="credit">
            if ui.may_edit() && ui.state.history.can_undo() { {ui.button("link", None, "Undo the last change", Action::Undo)} }
            <a href={address} target="_blank">{"Open in Slurmscope"}</a>
        </p>
    }
}

fn release(ui: &Ui) -> Html {
    let pick = ui
        .send
        .reform(|release| Action::Edit(Edit::Release(release)));
    html! { <ReleasePicker current={ui.state.document.release.clone()} disabled={!ui.may_edit()} on_pick={pick} /> }
}

fn refused(ui: &Ui) -> Html {
    html! {
        <p class="caution refused" role="alert">
            {"The browser refuses to store your changes, so they last only as long as this page."}
            {ui.button("link", None, "Save them as files", Action::ShowDialog(Some(Dialog::Shelf)))}
        </p>
    }
}
