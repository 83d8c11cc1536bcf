//! The ends of lists that are too long to show whole.

use slurmscope::app::List;
use yew::prelude::*;

use super::Ui;
use crate::state::Action;

/// Among more jobs or nodes than these, it is quicker to search.
pub const MOST_SKIMMED: u32 = 12;

/// Under a list that the engine has cut: how much of it is shown, and the way to more.
pub fn more(ui: &Ui, list: List, shown: usize, total: u32, noun: &str) -> Html {
    html! {
        if shown < total as usize {
            <p class="footnote more">
                {format!("{shown} of {total} {noun} are shown. ")}
                {ui.button("link", None, "Show more", Action::ShowMore(list))}
            </p>
        }
    }
}

/// The first items, and the others behind their count.
pub fn folded(mut items: Vec<Html>, most: usize, wrap: fn(Html) -> Html) -> Html {
    let rest = items.split_off(most.min(items.len()));
    html! {
        <>
            {wrap(items.into_iter().collect())}
            if !rest.is_empty() {
                <details class="folded">
                    <summary>{format!("{} more", rest.len())}</summary>
                    {wrap(rest.into_iter().collect())}
                </details>
            }
        </>
    }
}
