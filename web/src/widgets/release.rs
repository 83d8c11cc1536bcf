//! Picks a release of Slurm from a list, or takes any other as typed.

use slurmscope::app::Release;
use wasm_bindgen::JsValue;
use web_sys::HtmlElement;
use yew::prelude::*;

/// One for each rule that the engine knows of a release before the measured ones.
const OLDER: [&str; 9] = [
    "23.02.8", "21.08.6", "21.08.3", "20.11.7", "19.05.5", "16.05.9", "15.08.9", "15.08.8",
    "15.08.6",
];
const OTHER: &str = "other";

#[derive(Properties, PartialEq)]
pub struct Props {
    pub current: AttrValue,
    pub disabled: bool,
    pub on_pick: Callback<String>,
}

fn value(field: &NodeRef) -> String {
    let field = field.get().map_or(JsValue::NULL, JsValue::from);
    let value = js_sys::Reflect::get(&field, &"value".into()).ok();
    value
        .and_then(|value| value.as_string())
        .unwrap_or_default()
}

#[component]
pub fn ReleasePicker(props: &Props) -> Html {
    let (is_typing, list, field) = (use_state(|| false), use_node_ref(), use_node_ref());
    use_effect_with((*is_typing, field.clone()), |(_, field)| {
        let _ = field.cast::<HtmlElement>().map(|field| field.focus());
    });
    let (typing, pick) = (is_typing.setter(), props.on_pick.clone());
    if *is_typing {
        let (typed, escape) = (field.clone(), typing.clone());
        let submit = move |event: SubmitEvent| {
            event.prevent_default();
            let release = value(&typed);
            typing.set(false);
            if !release.trim().is_empty() {
                pick.emit(release);
            }
        };
        let key = move |event: KeyboardEvent| {
            if event.key() == "Escape" {
                escape.set(false);
            }
        };
        return html! {
            <form class="release" onsubmit={submit}>
                <input ref={field} aria-label="Slurm release" placeholder="23.02.7" size="8" spellcheck="false" onkeydown={key} />
                <button>{"Use"}</button>
            </form>
        };
    }
    let current = props.current.as_str();
    let picked = list.clone();
    let change = move |_| match value(&picked) {
        release if release == OTHER => typing.set(true),
        release => pick.emit(release),
    };
    let measured = Release::MEASURED.map(|release| release.to_string());
    let listed = Vec::from_iter(measured.iter().map(String::as_str).chain(OLDER));
    let own = Some(current).filter(|current| !listed.contains(current));
    let option = |release: &str| {
        html! { <option value={release.to_owned()} selected={release == current}>{"Slurm "}{release}</option> }
    };
    html! {
        // A new list for each release, since a list that the user has touched ignores `selected`.
        <span class="release">
            <select key={current} ref={list} aria-label="Slurm release" disabled={props.disabled} onchange={change}>
                {for own.into_iter().chain(listed).map(option)}
                <option value={OTHER}>{"Another…"}</option>
            </select>
        </span>
    }
}
