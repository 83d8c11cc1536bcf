//! The search box, and the terms of the filter.

use slurmscope::app::{Direction, Field, Filter, Lead, Match, Matches, Term};
use yew::prelude::*;

use super::Ui;
use super::markup::element;
use crate::state::Action;
use crate::widgets::Icon;

pub fn view(ui: &Ui) -> Html {
    let (search, filter) = (&ui.state.search, &ui.state.view.filter);
    let send = ui.send.clone();
    let key = move |event: KeyboardEvent| {
        let action = match event.key().as_str() {
            _ if event.is_composing() => return,
            "Enter" => Action::TakeMatch(None),
            "ArrowDown" => Action::MoveInMatches(Direction::Forward),
            "ArrowUp" => Action::MoveInMatches(Direction::Back),
            "Escape" => Action::TypeSearch(String::new()),
            _ => return,
        };
        event.prevent_default();
        send.emit(action);
    };
    let is_open = search
        .matches
        .as_ref()
        .is_some_and(|matches| !matches.best.is_empty());
    html! {
        <div class="finder" role="search">
            <div class="search-box">
                {Icon::Search.html()}
                <input role="combobox" aria-label="Search" placeholder="Find a job, user, account, partition, node or reason"
                    aria-autocomplete="list" aria-expanded={is_open.to_string()} aria-controls={is_open.then_some("matches")}
                    aria-activedescendant={is_open.then(|| format!("match-{}", search.active))}
                    autocomplete="off" autocapitalize="off" spellcheck="false" enterkeyhint="search"
                    value={search.typed.clone()} oninput={ui.on_value(Action::TypeSearch)} onkeydown={key} />
                if ui.options.page { <kbd aria-hidden="true">{"/"}</kbd> }
                if let Some(found) = &search.matches { {matches(ui, found)} }
            </div>
            if !filter.is_empty() {
                <div class="terms" role="group" aria-label="Filter">
                    {for filter.terms.iter().map(|term| chip(ui, term))}
                    if filter.terms.len() > 1 { {ui.button("link", None, "Clear all", Action::ShowFilter(Filter::default()))} }
                </div>
            }
        </div>
    }
}

fn matches(ui: &Ui, Matches { best, total }: &Matches) -> Html {
    let option = |(place, found): (usize, &Match)| {
        let (kind, words) = words(&found.term);
        let kind = match (&found.leads_to, found.term.field) {
            (Lead::Filter, Field::Job | Field::Node) => "filter",
            _ => kind,
        };
        let is_active = place == ui.state.search.active;
        html! {
            <li role="option" id={format!("match-{place}")} aria-selected={is_active.to_string()}
                onclick={ui.on(Action::TakeMatch(Some(place)))}>
                {element("span", "kind", kind)}{element("b", "", words)}{element("small", "", found.note.clone())}
            </li>
        }
    };
    let more = *total as usize - best.len();
    // The list closes when the box loses the focus.
    let keep_focus = |event: MouseEvent| event.prevent_default();
    html! {
        <div class="matches" onmousedown={keep_focus}>
            if best.is_empty() {
                <p role="status">{"Nothing at this step has that in its name."}</p>
            } else {
                <ul id="matches" role="listbox" aria-label="Matches">{for best.iter().enumerate().map(option)}</ul>
            }
            if more > 0 { <p>{format!("{more} more. Type on to find them.")}</p> }
        </div>
    }
}

/// What kind of thing it is, and which.
fn words(term: &Term) -> (&'static str, String) {
    let Term {
        field,
        value,
        caption,
    } = term;
    match field {
        Field::Job | Field::Node if !caption.is_empty() => (
            if *field == Field::Job {
                "jobs"
            } else {
                "nodes"
            },
            caption.clone(),
        ),
        Field::Job if value.len() > 40 => {
            ("jobs", format!("a set of {}", value.split(',').count()))
        }
        Field::Node if value.contains(['[', ',']) => ("nodes", value.clone()),
        _ => (field.name(), value.clone()),
    }
}

fn chip(ui: &Ui, term: &Term) -> Html {
    let (kind, words) = words(term);
    let (filter, term) = (ui.state.view.filter.clone(), term.clone());
    let remove = ui
        .send
        .reform(move |_| Action::ShowFilter(filter.clone().without(|other| *other == term)));
    html! {
        <button class="term" aria-label={format!("Remove the filter {kind} {words}")} title={words.clone()} onclick={remove}>
            {element("span", "kind", kind)}{element("span", "", words)}{Icon::Close.html()}
        </button>
    }
}
