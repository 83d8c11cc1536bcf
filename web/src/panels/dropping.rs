//! Files that are dragged over the page, dropped, pasted or picked.

use std::rc::Rc;

use wasm_bindgen::JsValue;
use yew::prelude::*;

use super::Ui;
use crate::js::{self, Platform};
use crate::state::{Action, Notice};

pub fn target(ui: &Ui) -> Html {
    html! {
        <div class="drop-target" ondragleave={ui.send.reform(|_| Action::Dropping(false))}>
            <p>{"Drop slurm.conf and its companions"}<small>{"They stay in this browser."}</small></p>
        </div>
    }
}

fn carries_files(event: &DragEvent) -> bool {
    let data = event.data_transfer();
    data.is_some_and(|data| data.types().includes(&"Files".into(), 0))
}

pub fn on_drag(ui: &Ui) -> Callback<DragEvent> {
    let (send, dropping) = (ui.send.clone(), ui.state.dropping);
    Callback::from(move |event: DragEvent| {
        if carries_files(&event) {
            event.prevent_default();
            if !dropping {
                send.emit(Action::Dropping(true));
            }
        }
    })
}

pub fn on_drop(ui: &Ui) -> Callback<DragEvent> {
    let import = import_files(ui.platform, ui.send);
    Callback::from(move |event: DragEvent| {
        if carries_files(&event) {
            event.prevent_default();
            import.emit(event.data_transfer().into());
        }
    })
}

/// Takes the data of a drop or a paste, or a file input.
pub fn import_files(platform: &Rc<Platform>, send: &Callback<Action>) -> Callback<JsValue> {
    let (send, platform) = (send.clone(), platform.clone());
    Callback::from(move |source| {
        send.emit(Action::Dropping(false));
        js::then(platform.read_files(&source), &send, |files| match files {
            Ok(files) => Action::Import(files),
            Err(reason) => Action::Notify(Some(Notice::Problem(reason))),
        });
    })
}
