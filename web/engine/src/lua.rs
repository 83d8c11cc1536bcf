//! The Lua interpreter, which JavaScript loads once a scenario needs it.

use std::cell::RefCell;

use js_sys::Function;
use wasm_bindgen::prelude::*;

thread_local! {
    static INTERPRETER: RefCell<Option<Function>> = const { RefCell::new(None) };
}

/// `interpreter` is one from `web/js/lua.js`.
#[wasm_bindgen]
pub fn provide_lua(interpreter: Function) {
    INTERPRETER.set(Some(interpreter));
    slurmscope::app::provide_lua(|call| {
        let reply =
            INTERPRETER.with_borrow(|run| run.as_ref()?.call1(&JsValue::NULL, &call.into()).ok());
        reply
            .and_then(|reply| reply.as_string())
            .unwrap_or_default()
    });
}

/// Whether the scenario can't be played as it is until the interpreter has been provided.
#[wasm_bindgen]
pub fn needs_lua(scenario: &str) -> bool {
    INTERPRETER.with_borrow(Option::is_none) && slurmscope::app::has_site_script(scenario)
}
