//! The worker's exports. `web/js/worker.js` feeds them messages and time.

mod lua;
mod package;

use js_sys::Function;
use slurmscope_engine::Host;
use slurmscope_engine::protocol::{Bookmark, Origin, Request, VERSION, View};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Engine(Host);

#[wasm_bindgen]
impl Engine {
    /// `post` gets each message for the page.
    #[wasm_bindgen(constructor)]
    pub fn new(post: Function) -> Self {
        Self(Host::new(move |message| {
            let message = serde_wasm_bindgen::to_value(&message).unwrap_throw();
            post.call1(&JsValue::NULL, &message).unwrap_throw();
        }))
    }

    pub fn version() -> String {
        VERSION.to_owned()
    }

    /// The request with which a page opens an example, for `web/opening.js`.
    pub fn opening_load(text: String) -> Result<JsValue, JsValue> {
        Ok(serde_wasm_bindgen::to_value(&Request::Load {
            revision: 1,
            bookmark: Bookmark::new(text, Origin::Example),
            play: true,
        })?)
    }

    /// The request with which it then gives its width.
    pub fn opening_look(width: u32) -> Result<JsValue, JsValue> {
        Ok(serde_wasm_bindgen::to_value(&Request::Look(View {
            width,
            ..View::default()
        }))?)
    }

    pub fn receive(&mut self, request: JsValue) -> Result<(), JsValue> {
        self.0.receive(serde_wasm_bindgen::from_value(request)?);
        Ok(())
    }

    /// Whether the work that comes next should wait for the Lua interpreter.
    pub fn needs_lua(&self) -> bool {
        self.0.unread_texts().any(lua::needs_lua)
    }

    /// Does a little of what is left to do, and tells whether more is.
    pub fn work(&mut self) -> bool {
        self.0.work()
    }

    /// Tells the page how far a long run has come.
    pub fn report(&self) {
        self.0.report();
    }
}

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_str(&panic.to_string())
    }));
}
