//! Everything that the app imports from its own JavaScript, in `web/js`.

use js_sys::Promise;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Element;
use yew::Callback;

use crate::state::Action;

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
        on_loading: &JsValue,
    ) -> Connection;
    #[wasm_bindgen(method)]
    pub fn cores(this: &Platform) -> usize;
    #[wasm_bindgen(method)]
    pub fn copy(this: &Platform, text: &str) -> Promise;
    #[wasm_bindgen(method)]
    pub fn download(this: &Platform, name: &str, text: &str);
    /// `source` is the data of a drop or a paste, or a file input.
    #[wasm_bindgen(method, js_name = readFiles)]
    pub fn read_files(this: &Platform, source: &JsValue) -> Promise;
    #[wasm_bindgen(method, js_name = openEditor)]
    pub fn open_editor(
        this: &Platform,
        place: &Element,
        changed: &JsValue,
        assist: &JsValue,
    ) -> Editor;
    #[wasm_bindgen(method, js_name = fetchLibrary)]
    pub fn fetch_library(this: &Platform) -> Promise;
    #[wasm_bindgen(method, js_name = watchWidth)]
    pub fn watch_width(this: &Platform, element: &Element, on_width: &JsValue) -> Observer;
    #[wasm_bindgen(method, js_name = watchPanning)]
    pub fn watch_panning(this: &Platform, element: &Element, on_move: &JsValue) -> Observer;
    #[wasm_bindgen(method, js_name = watchGrips)]
    pub fn watch_grips(
        this: &Platform,
        element: &Element,
        shape: JsValue,
        scale: JsValue,
        on_drop: &JsValue,
    ) -> Observer;
    #[wasm_bindgen(method, js_name = isInSight)]
    pub fn is_in_sight(this: &Platform, selector: &str) -> bool;
    #[wasm_bindgen(method, js_name = bringIntoSight)]
    pub fn bring_into_sight(this: &Platform, selector: &str);
    #[wasm_bindgen(method, js_name = openShelf)]
    pub fn open_shelf(this: &Platform, on_news: &JsValue) -> Shelf;

    pub type Shelf;
    #[wasm_bindgen(method)]
    pub fn keep(this: &Shelf, kept: JsValue, sources: &JsValue);
    #[wasm_bindgen(method)]
    pub fn order(this: &Shelf, order: JsValue);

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

/// Sends an action once the promise gives its value, or the words of its error.
pub fn then<T: DeserializeOwned + 'static>(
    promise: Promise,
    send: &Callback<Action>,
    action: fn(Result<T, String>) -> Action,
) {
    let send = send.clone();
    settle(
        promise,
        Box::new(move |outcome| {
            let value = outcome.and_then(|value| Ok(serde_wasm_bindgen::from_value(value)?));
            let words = |error: JsValue| error.unchecked_into::<js_sys::Error>().message().into();
            send.emit(action(value.map_err(words)));
        }),
    );
}

/// Not generic, which keeps the download small.
fn settle(promise: Promise, settled: Box<dyn FnOnce(Result<JsValue, JsValue>)>) {
    wasm_bindgen_futures::spawn_local(async move { settled(JsFuture::from(promise).await) });
}
