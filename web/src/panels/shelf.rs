//! The list of the scenarios that the browser keeps.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::Ui;
use super::markup::element;
use crate::library::empty_scenario;
use crate::state::{Action, Card, Order};
use crate::widgets::Icon;

pub fn view(ui: &Ui) -> Html {
    let cards = ui.state.shelf.cards.iter();
    let (deleted, kept): (Vec<&Card>, Vec<&Card>) = cards.partition(|card| card.is_deleted);
    html! {
        <>
            <p>{"A scenario is kept here from its first change, in this browser only."}</p>
            if kept.is_empty() {
                {element("p", "empty", "Nothing is on the shelf yet. Change the scenario on screen, or bring your cluster.")}
            } else {
                <ul class="shelf" aria-label="Scenarios">{for kept.iter().map(|card| row(ui, card))}</ul>
            }
            <div class="buttons">{ui.button("", Some(Icon::Plus), "Start an empty scenario", Action::Open(empty_scenario()))}</div>
            if !deleted.is_empty() {
                <details class="deleted">
                    <summary>{"Deleted in the last seven days"}{element("span", "count", deleted.len())}</summary>
                    <ul class="shelf">{for deleted.iter().map(|card| deleted_row(ui, card))}</ul>
                </details>
            }
        </>
    }
}

fn row(ui: &Ui, card: &Card) -> Html {
    let shelf = &ui.state.shelf;
    let order = |order: fn(String) -> Order| Action::Order(order(card.id.clone()));
    if let Some((_, name)) = shelf.renaming.as_ref().filter(|(id, _)| *id == card.id) {
        return html! { <li key={card.id.clone()}><NameField id={card.id.clone()} name={name.clone()} send={ui.send.clone()} /></li> };
    }
    let is_shown = shelf.id.as_ref() == Some(&card.id);
    let rename = Action::Rename(Some((card.id.clone(), card.name.clone())));
    html! {
        <li key={card.id.clone()}>
            <button class="quiet open" aria-current={is_shown.then_some("true")} onclick={ui.on(order(Order::Open))}>
                {element("strong", "", card.name.clone())}
                <small>{is_shown.then_some("On screen · ")}{&card.details}</small>
            </button>
            {ui.icon_button(Icon::Pencil, "Rename", Some(rename))}
            {ui.icon_button(Icon::Copy, "Make a copy", Some(order(Order::Copy)))}
            {ui.icon_button(Icon::Download, "Save as a file, with nothing left out", Some(order(Order::Download)))}
            {ui.icon_button(Icon::Bin, "Delete", Some(order(Order::Delete)))}
        </li>
    }
}

fn deleted_row(ui: &Ui, card: &Card) -> Html {
    let order = |order: fn(String) -> Order| Action::Order(order(card.id.clone()));
    html! {
        <li key={card.id.clone()}>
            <p class="open">{element("strong", "", card.name.clone())}{element("small", "", card.details.clone())}</p>
            {ui.button("", None, "Restore", order(Order::Restore))}
            {ui.button("quiet", None, "Erase for good", order(Order::Erase))}
        </li>
    }
}

#[derive(Properties, PartialEq)]
struct NameProps {
    id: String,
    name: String,
    send: Callback<Action>,
}

/// Takes the focus when it appears.
#[component]
fn NameField(NameProps { id, name, send }: &NameProps) -> Html {
    let field = use_node_ref();
    use_effect_with(field.clone(), |field| {
        if let Some(field) = field.cast::<HtmlInputElement>() {
            let _ = field.focus();
            field.select();
        }
    });
    // Enter may come before the last keys have been drawn, so the field itself is asked.
    let (renamed, input) = (id.clone(), field.clone());
    let submit = send.reform(move |event: SubmitEvent| {
        event.prevent_default();
        let name = input.cast::<HtmlInputElement>().map(|input| input.value());
        Action::Order(Order::Rename(renamed.clone(), name.unwrap_or_default()))
    });
    let id = id.clone();
    let typed = send.reform(move |event: InputEvent| {
        let name = event.target_unchecked_into::<HtmlInputElement>().value();
        Action::Rename(Some((id.clone(), name)))
    });
    let cancel = send.reform(|()| Action::Rename(None));
    let key = Callback::from(move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            // Otherwise the whole dialog would close.
            event.prevent_default();
            cancel.emit(());
        }
    });
    html! {
        <form onsubmit={submit} onkeydown={key}>
            <input ref={field} aria-label="Name" maxlength="100" value={name.clone()} oninput={typed} />
            <button class="primary">{"Rename"}</button>
            <button type="button" class="quiet" onclick={send.reform(|_| Action::Rename(None))}>{"Cancel"}</button>
        </form>
    }
}
