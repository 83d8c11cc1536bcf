//! The page's handle on the engine's worker.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Function, Promise};
use slurmscope_engine::protocol::{Assistance, Message, Request, Response, VERSION};
use wasm_bindgen::{JsValue, UnwrapThrowExt};
use yew::Callback;

use crate::js::{Connection, Platform, function, to_js};
use crate::state::{Action, State};

pub struct Engine {
    connection: Connection,
    waiting: Rc<RefCell<Waiting>>,
}

#[derive(Default)]
struct Waiting {
    last_id: u32,
    /// The editor's open questions, each with the function that answers it.
    questions: Vec<(u32, Function)>,
}

impl Engine {
    pub fn start(platform: &Platform, send: &Callback<Action>) -> Self {
        let waiting = Rc::<RefCell<Waiting>>::default();
        let listener = |action: fn(JsValue, &mut Waiting) -> Option<Action>| {
            let (send, waiting) = (send.clone(), waiting.clone());
            function(move |value| {
                let action = action(value, &mut waiting.borrow_mut());
                action.into_iter().for_each(|action| send.emit(action));
            })
        };
        let connection = platform.connect(
            VERSION,
            &listener(hear),
            &listener(|reason, _| reason.as_string().map(Action::EngineFailed)),
            &listener(|_, _| Some(Action::EngineStuck)),
            &listener(|loading, _| {
                let loading = serde_wasm_bindgen::from_value(loading);
                loading.ok().map(Action::EngineLoading)
            }),
        );
        Self {
            connection,
            waiting,
        }
    }

    /// Replaces the worker with one that knows the text and the view, and has played nothing.
    pub fn restart(&mut self, platform: &Platform, send: &Callback<Action>, state: &State) {
        *self = Self::start(platform, send);
        self.send(state.load(false));
        self.send(Request::Pin(
            state.pinned.as_ref().map(|pinned| pinned.text.clone()),
        ));
        self.send(Request::Look(state.view.clone()));
    }

    pub fn send(&self, request: Request) {
        let urgent = matches!(
            request,
            Request::Load { .. } | Request::Edit(_) | Request::Stop
        );
        self.connection.send(to_js(&request), urgent);
    }

    /// Promises the editor its help.
    pub fn assist(&mut self, kind: Assistance, line: u32, column: u32) -> Promise {
        Promise::new(&mut |answer, _| {
            let id = {
                let mut waiting = self.waiting.borrow_mut();
                waiting.last_id += 1;
                let id = waiting.last_id;
                waiting.questions.push((id, answer));
                id
            };
            self.send(Request::Assist {
                id,
                kind,
                line,
                column,
            });
        })
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.connection.close();
        // The editor asks nothing new while it waits for an answer.
        for (_, answer) in &self.waiting.borrow().questions {
            answer.call0(&JsValue::NULL).unwrap_throw();
        }
    }
}

fn hear(message: JsValue, waiting: &mut Waiting) -> Option<Action> {
    match serde_wasm_bindgen::from_value(message) {
        Ok(Message {
            response: Response::Assisted { id, help },
            ..
        }) => {
            let place = waiting
                .questions
                .iter()
                .position(|(asked, _)| *asked == id)?;
            let (_, answer) = waiting.questions.remove(place);
            answer.call1(&JsValue::NULL, &to_js(&help)).unwrap_throw();
            None
        }
        Ok(message) => Some(Action::Engine(Box::new(message))),
        Err(_) => Some(Action::EngineFailed(
            "it is of another build than the page; reload the page".to_owned(),
        )),
    }
}
