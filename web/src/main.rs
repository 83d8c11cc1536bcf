//! The Slurmscope app.
//!
//! There is one [`state::State`], which only its reducer changes. `panels` draw it and send
//! actions; `app` carries out the effects that the reducer asks for. The engine runs in a worker.

mod app;
mod engine;
mod js;
mod keys;
mod library;
mod panels;
mod state;
mod storage;
mod sweep_workers;
mod widgets;

use std::rc::Rc;

use serde::Deserialize;
use wasm_bindgen::prelude::*;

/// `web/js/slurmscope.js` describes these, and fills in what its caller left out.
#[derive(Clone, Deserialize, PartialEq)]
struct Options {
    page: bool,
    /// What a demo shows, as a link's fragment.
    link: String,
    panels: Vec<String>,
    editable: bool,
    /// The address of the whole app.
    site: String,
}

#[wasm_bindgen]
pub struct Mounted(yew::AppHandle<app::App>);

#[wasm_bindgen]
impl Mounted {
    #[wasm_bindgen(constructor)]
    pub fn new(
        root: web_sys::Element,
        platform: js::Platform,
        options: JsValue,
    ) -> Result<Self, JsValue> {
        let props = app::Props {
            options: serde_wasm_bindgen::from_value(options)?,
            platform: Rc::new(platform),
        };
        Ok(Self(
            yew::Renderer::with_root_and_props(root, props).render(),
        ))
    }

    pub fn unmount(self) {
        self.0.destroy();
    }
}

fn main() {}
