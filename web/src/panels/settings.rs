//! What becomes of each setting and option in the text.

use slurmscope::app::{Place, Treatment};
use slurmscope_engine::protocol::SettingUse;
use yew::prelude::*;

use super::Ui;
use super::markup::element;
use crate::state::Action;

const GROUPS: [(Treatment, &str, &str, &str); 4] = [
    (
        Treatment::NotModelled,
        "missing",
        "Not modelled",
        "Real Slurm may decide otherwise because of these.",
    ),
    (
        Treatment::Unverified,
        "unverified",
        "Modelled, but unverified",
        "These have not been checked against real Slurm.",
    ),
    (
        Treatment::Used,
        "used",
        "Used",
        "These are played as Slurm plays them.",
    ),
    (
        Treatment::Irrelevant,
        "irrelevant",
        "Irrelevant to scheduling",
        "These change neither when nor where a job runs.",
    ),
];

pub fn view(ui: &Ui) -> Html {
    let chip = |setting: &SettingUse| {
        let place = Place {
            line: setting.first_line,
            ..Place::default()
        };
        html! { <li><button onclick={ui.on(Action::Reveal(place))}>{&setting.name}</button></li> }
    };
    let group = |(treatment, class, title, note): (Treatment, &'static str, &str, &str)| {
        let settings = ui.state.document.settings.iter();
        let chips: Vec<Html> = settings
            .filter(|setting| setting.treatment == treatment)
            .map(chip)
            .collect();
        html! {
            if !chips.is_empty() {
                <div {class}>
                    <h3>{title}{element("span", "count", chips.len())}</h3>
                    <p>{note}</p>
                    <ul>{chips}</ul>
                </div>
            }
        }
    };
    html! { <div class="tool settings">{for GROUPS.map(group)}</div> }
}
