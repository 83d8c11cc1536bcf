//! Everything that the app imports from its own JavaScript, in `web/js`.

use js_sys::Promise;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen]
extern "C" {
    #[derive(PartialEq)]
    pub type Platform;
    #[wasm_bindgen(method)]
    pub fn connect(
        this: &Platform,
        version: &str,
        on_message: &JsValue,
        on_failure: &JsValue,
        on_stuck: &JsValue,
    ) -> Connection;
    #[wasm_bindgen(method)]
    pub fn copy(this: &Platform, text: &str) -> Promise;
    #[wasm_bindgen(method)]
    pub fn download(this: &Platform, name: &str, text: &str);
    /// `source` is a drop's data or a file input.
    #[wasm_bindgen(method, js_name = readFiles)]
    pub fn read_files(this: &Platform, source: &JsValue) -> Promise;
    #[wasm_bindgen(method, js_name = openEditor)]
    pub fn open_editor(
        this: &Platform,
        place: &Element,
        changed: &JsValue,
        assist: &JsValue,
    ) -> Promise;
    #[wasm_bindgen(method, js_name = watchWidth)]
    pub fn watch_width(this: &Platform, element: &Element, on_width: &JsValue) -> Observer;

    pub type Observer;
    #[wasm_bindgen(method)]
    pub fn disconnect(this: &Observer);

    pub type Connection;
    #[wasm_bindgen(method)]
    pub fn send(this: &Connection, request: JsValue, urgent: bool);
    #[wasm_bindgen(method)]
    pub fn close(this: &Connection);

    pub type Editor;
    #[wasm_bindgen(method, js_name = setFile)]
    pub fn set_file(this: &Editor, file: &str, text: &str, first_line: u32, read_only: bool);
    #[wasm_bindgen(method, js_name = setDiagnostics)]
    pub fn set_diagnostics(this: &Editor, diagnostics: JsValue);
    #[wasm_bindgen(method, js_name = markLine)]
    pub fn mark_line(this: &Editor, line: u32);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Editor, line: u32, from: u32, to: u32);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Editor);
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).unwrap_throw()
}

/// A JavaScript function of one argument, which lives as long as JavaScript holds it.
pub fn function(body: impl Fn(JsValue) + 'static) -> JsValue {
    Closure::<dyn Fn(JsValue)>::new(body).into_js_value()
}

/// The words of an error that JavaScript threw.
pub fn message(error: JsValue) -> String {
    error.unchecked_into::<js_sys::Error>().message().into()
}
