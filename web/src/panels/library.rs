//! The list of lessons, and the gallery of examples, incidents and puzzles.

use yew::prelude::*;

use super::Ui;
use super::markup::{element, prose, sentence};
use crate::library::{self, Collection, Item};
use crate::state::{Action, Dialog, Effect};
use crate::widgets::Icon;

pub fn open(item: &Item) -> Action {
    Action::Open(item.bookmark())
}

pub fn collections<'a>(
    ui: &Ui<'a>,
    has_lessons: bool,
) -> impl Iterator<Item = &'a Collection> + use<'a> {
    let all = ui.state.library.iter().flatten().flatten();
    all.filter(move |collection| collection.has_lessons == has_lessons)
}

pub fn lessons(ui: &Ui) -> Html {
    html! {
        <>
            <p>{"Predict what a pass will do, then put a scenario right. Your progress is kept in this browser."}</p>
            {listing(ui, true, "")}
            <div class="buttons">
                {ui.button("primary", Some(Icon::Play), "Practise with puzzles", Action::Perform(Effect::DrawPuzzles))}
                {ui.button("", Some(Icon::Plus), "Write a lesson from this scenario", Action::WriteLesson)}
                if !ui.state.learning.is_empty() { {ui.button("quiet", None, "Forget my progress", Action::ForgetLearning)} }
            </div>
        </>
    }
}

pub fn gallery(ui: &Ui, query: &str) -> Html {
    let search = |query| Action::ShowDialog(Some(Dialog::Gallery(query)));
    let mut reasons: Vec<&str> = Vec::new();
    for item in collections(ui, false).flat_map(|collection| &collection.items) {
        // The longer ones are sentences, which are better typed.
        if !item.reason.contains(' ') && !reasons.contains(&item.reason.as_str()) {
            reasons.push(&item.reason);
        }
    }
    let chip = |reason: &str| {
        let pressed = reason == query;
        ui.choice(
            reason,
            pressed,
            search(if pressed { "" } else { reason }.to_owned()),
        )
    };
    html! {
        <>
            <input class="search" aria-label="Symptom or reason" value={query.to_owned()} autofocus=true spellcheck="false"
                placeholder="A symptom, or what Slurm says" oninput={ui.on_value(search)} />
            <div class="reasons" role="group" aria-label="Slurm's reasons">{for reasons.into_iter().map(chip)}</div>
            {listing(ui, false, query)}
        </>
    }
}

fn listing(ui: &Ui, has_lessons: bool, query: &str) -> Html {
    let all = collections(ui, has_lessons).flat_map(|collection| &collection.items);
    let fitting = library::search(all, query);
    let collection = |collection: &Collection| {
        let found = (collection.items.iter())
            .filter(|item| fitting.iter().any(|fit| std::ptr::eq(*fit, *item)));
        let cards: Vec<Html> = found.map(|item| card(ui, item)).collect();
        (!cards.is_empty())
            .then(|| html! { <><h3>{&collection.name}</h3><ul class="cards">{cards}</ul></> })
    };
    let found: Vec<Html> = collections(ui, has_lessons)
        .filter_map(collection)
        .collect();
    match &ui.state.library {
        None => element("p", "empty", "Loading…"),
        Some(Err(reason)) => element("p", "caution", sentence(reason)),
        Some(Ok(_)) if found.is_empty() => element(
            "p",
            "empty",
            "No case fits these words. Try a symptom in English, or the reason that Slurm gives.",
        ),
        Some(Ok(_)) => element(
            "div",
            if has_lessons {
                "collections numbered"
            } else {
                "collections"
            },
            Html::from_iter(found),
        ),
    }
}

fn card(ui: &Ui, item: &Item) -> Html {
    let solved = ui
        .state
        .learned(&item.key(), &item.title)
        .is_some_and(|learned| learned.solved);
    html! {
        <li>
            <button onclick={ui.on(open(item))}>
                {element("strong", "", item.title.clone())}
                {element("span", "", prose(&item.summary))}
                if !item.reason.is_empty() { {element("samp", "", item.reason.clone())} }
                if solved && item.reason.is_empty() { <em>{Icon::Check.html()}{"Solved"}</em> }
            </button>
        </li>
    }
}
