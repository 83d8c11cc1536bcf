//! The Slurmscope app.
//!
//! There is one [`state::State`], which only its reducer changes. `panels` draw it and send
//! actions; `app` carries out the effects that the reducer asks for. The engine runs in a worker.

mod app;
mod engine;
mod examples;
mod js;
mod keys;
mod panels;
mod state;
mod storage;
mod widgets;

use std::rc::Rc;

use serde::Deserialize;
use wasm_bindgen::prelude::*;

/// `web/js/slurmscope.js` describes these.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
struct Options {
    page: bool,
    scenario: Option<String>,
    step: Option<String>,
    job: Option<String>,
}

#[wasm_bindgen]
pub fn mount(
    root: web_sys::Element,
    platform: js::Platform,
    options: JsValue,
) -> Result<(), JsValue> {
    let props = app::Props {
        options: serde_wasm_bindgen::from_value(options)?,
        platform: Rc::new(platform),
    };
    yew::Renderer::<app::App>::with_root_and_props(root, props).render();
    Ok(())
}

fn main() {}
