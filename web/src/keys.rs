//! The keys that work all over the page: stepping, reshaping a job, searching, undo and redo, and pasting.

use js_sys::Reflect;
use slurmscope::app::{Depth, Direction, Reshape};
use wasm_bindgen::JsCast;
use web_sys::{DataTransfer, Element, Event, KeyboardEvent};

use crate::state::{Action, Effect};

/// Where the keys for stepping have a meaning of their own.
const KEY_USERS: &str = "input, textarea, select, dialog, [contenteditable]";
/// These undo their own typing, while they hold any.
const FIELDS: &str = "input, textarea";
const PASTE_USERS: &str = "input:not([type=file], [type=checkbox]), textarea, .editor";

fn within(event: &Event, selector: &str) -> Option<Element> {
    let target: Element = event.composed_path().get(0).dyn_into().ok()?;
    target.closest(selector).ok()?
}

pub fn action(event: &KeyboardEvent) -> Option<Action> {
    if event.alt_key() || event.default_prevented() {
        return None;
    }
    let key = event.key().to_ascii_lowercase();
    let action = if event.ctrl_key() || event.meta_key() {
        history_key(event, &key)?
    } else {
        let reshaping = reshaping_key(&key).filter(|_| event.shift_key());
        (reshaping.or_else(|| stepping_key(&key))).filter(|_| within(event, KEY_USERS).is_none())?
    };
    event.prevent_default();
    Some(action)
}

fn history_key(event: &KeyboardEvent, key: &str) -> Option<Action> {
    let typed = within(event, FIELDS)
        .and_then(|field| Reflect::get(&field, &"value".into()).ok()?.as_string());
    if typed.is_some_and(|typed| !typed.is_empty()) || within(event, "dialog").is_some() {
        return None;
    }
    // A layout without Latin letters has these shortcuts where the American one has them.
    let code = event.code().trim_start_matches("Key").to_ascii_lowercase();
    match if key.is_ascii() { key } else { &code } {
        "z" if !event.shift_key() => Some(Action::Undo),
        "z" | "y" => Some(Action::Redo),
        _ => None,
    }
}

/// With Shift, the arrows move the right and the lower edge of the chosen job's bar.
fn reshaping_key(key: &str) -> Option<Action> {
    Some(Action::Reshape(match key {
        "arrowright" | "arrowleft" => Reshape::Longer(key == "arrowright"),
        "arrowdown" | "arrowup" => Reshape::Wider(key == "arrowdown"),
        _ => return None,
    }))
}

fn stepping_key(key: &str) -> Option<Action> {
    Some(match key {
        "arrowright" => Action::Step(Direction::Forward),
        "arrowleft" => Action::Step(Direction::Back),
        "1" => Action::SetDepth(Depth::Command),
        "2" => Action::SetDepth(Depth::Job),
        "3" => Action::SetDepth(Depth::Stage),
        "/" => Action::Perform(Effect::FocusSearch),
        "p" => Action::TogglePlay,
        _ => return None,
    })
}

/// What a paste outside any text field brings.
pub fn pasted(event: &Event) -> Option<DataTransfer> {
    if event.default_prevented() || within(event, PASTE_USERS).is_some() {
        return None;
    }
    event.prevent_default();
    let data = Reflect::get(event, &"clipboardData".into()).ok()?;
    data.dyn_into().ok()
}
