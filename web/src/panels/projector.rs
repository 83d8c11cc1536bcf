//! What the view for a projector has in place of a masthead.

use yew::prelude::*;

use super::Ui;
use crate::state::{Action, Dialog};
use crate::widgets::Icon;

/// By their names in a link, and on their buttons.
const PANELS: [(&str, &str); 6] = [
    ("stepper", "Steps"),
    ("timeline", "Timeline"),
    ("map", "Map"),
    ("queue", "Queue"),
    ("why", "Why"),
    ("editor", "Text"),
];

pub fn is_on(ui: &Ui) -> bool {
    let chosen = &ui.state.view.projector;
    ui.options.page
        && PANELS
            .iter()
            .any(|(name, _)| chosen.iter().any(|own| own == name))
}

pub fn button(ui: &Ui) -> Html {
    let usual = ["stepper", "timeline", "why"].map(str::to_owned).into();
    ui.icon_button(
        Icon::Screen,
        "View for a projector",
        Some(Action::Project(usual)),
    )
}

pub fn bar(ui: &Ui) -> Html {
    let toggle = |&(panel, label): &(&str, &str)| {
        let names = PANELS.iter().map(|(name, _)| *name);
        let mut chosen: Vec<String> = (names.filter(|name| ui.shows(name) != (*name == panel)))
            .map(str::to_owned)
            .collect();
        // The last panel stays.
        chosen.extend(chosen.is_empty().then(|| panel.to_owned()));
        ui.choice(label, ui.shows(panel), Action::Project(chosen))
    };
    let open = |dialog| Action::ShowDialog(Some(dialog));
    html! {
        <header class="projector-bar">
            <h1>{"Slurmscope"}</h1>
            <div class="segments" role="group" aria-label="Panels">{for PANELS.iter().map(toggle)}</div>
            {ui.button("quiet", Some(Icon::Cap), "Lessons", open(Dialog::Lessons))}
            {ui.button("quiet", Some(Icon::Link), "Share", open(Dialog::Share))}
            {ui.icon_button(Icon::Close, "Leave the view for a projector", Some(Action::Project(Vec::new())))}
        </header>
    }
}
