//! A scenario's title and description.

use slurmscope_engine::protocol::Edit;
use yew::prelude::*;

use super::Ui;
use super::markup::{element, prose};
use crate::state::Action;

const MOST_PARAGRAPHS: usize = 8;

pub fn view(ui: &Ui, (title, text): (&str, &str)) -> Html {
    let paragraph = |line: &str| match line.split_once(": ") {
        Some((lead, rest)) if !lead.contains(' ') => {
            html! { <p><b>{lead}{". "}</b>{with_releases(ui, rest)}</p> }
        }
        _ => element("p", "", with_releases(ui, line)),
    };
    html! {
        <section class="story" aria-label="About this scenario">
            <h2>{title}</h2>
            {for text.lines().take(MOST_PARAGRAPHS).map(paragraph)}
        </section>
    }
}

/// A release that the text names is one click away.
fn with_releases(ui: &Ui, text: &str) -> Html {
    let (mut parts, mut words) = (Vec::new(), String::new());
    for word in text.split_inclusive(' ') {
        let (name, after) = word.split_at(word.trim_end_matches([' ', '.', ',', ';', ')']).len());
        let is_code = words.matches('`').count() % 2 == 1;
        if is_release(name) && !is_code && ui.may_edit() {
            let play = ui.on(Action::Edit(Edit::Release(name.to_owned())));
            parts.push(prose(&std::mem::replace(&mut words, after.to_owned())));
            parts.push(html! { <button class="link" title={format!("Play it as Slurm {name}")} onclick={play}>{name}</button> });
        } else {
            words += word;
        }
    }
    parts.into_iter().chain([prose(&words)]).collect()
}

/// Slurm names its releases after the year and the month.
fn is_release(word: &str) -> bool {
    let numbers: Option<Vec<u8>> = word.split('.').map(|part| part.parse().ok()).collect();
    word.len() >= 5
        && matches!(
            numbers.as_deref(),
            Some([14..=39, 2 | 3 | 5 | 8 | 11] | [14..=39, 2 | 3 | 5 | 8 | 11, _])
        )
}
