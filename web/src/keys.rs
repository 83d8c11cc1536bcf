//! The keys that step through a scenario.

use slurmscope::api::app::{Depth, Direction};
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent};

use crate::state::Action;

/// Where these keys have a meaning of their own.
const KEY_USERS: &str = "input, textarea, select, dialog, [contenteditable]";

pub fn action(event: &KeyboardEvent) -> Option<Action> {
    let target: Element = event.composed_path().get(0).dyn_into().ok()?;
    let modified = event.ctrl_key() || event.alt_key() || event.meta_key();
    if modified || target.closest(KEY_USERS).ok()?.is_some() {
        return None;
    }
    let action = match event.key().as_str() {
        "ArrowRight" => Action::Step(Direction::Forward),
        "ArrowLeft" => Action::Step(Direction::Back),
        "1" => Action::SetDepth(Depth::Command),
        "2" => Action::SetDepth(Depth::Job),
        "3" => Action::SetDepth(Depth::Stage),
        "p" => Action::TogglePlay,
        _ => return None,
    };
    event.prevent_default();
    Some(action)
}
