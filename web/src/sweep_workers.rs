//! The workers that play a sweep, beside the one that serves the page.

use slurmscope_engine::protocol::{Message, Response, VERSION};
use wasm_bindgen::JsValue;
use yew::Callback;

use crate::js::{Connection, Platform, function, to_js};
use crate::state::{Action, SweepAction, SweepOrder};

/// Each holds a whole run in memory.
const MOST_WORKERS: usize = 8;

#[derive(Default)]
pub struct SweepWorkers(Vec<Connection>);

impl SweepWorkers {
    pub fn obey(&mut self, order: SweepOrder, platform: &Platform, send: &Callback<Action>) {
        match order {
            SweepOrder::Start(requests) => {
                let count = platform.cores().clamp(2, MOST_WORKERS);
                *self = Self(
                    (0..count)
                        .map(|place| start(place, platform, send))
                        .collect(),
                );
                for request in requests.iter().map(to_js) {
                    self.0
                        .iter()
                        .for_each(|worker| worker.send(request.clone(), false));
                }
            }
            SweepOrder::Send(place, request) => {
                if let Some(worker) = self.0.get(place) {
                    worker.send(to_js(&request), false);
                }
            }
            SweepOrder::Stop => *self = Self::default(),
        }
    }
}

impl Drop for SweepWorkers {
    fn drop(&mut self) {
        self.0.iter().for_each(Connection::close);
    }
}

fn start(place: usize, platform: &Platform, send: &Callback<Action>) -> Connection {
    let listener = |read: fn(JsValue) -> Option<Response>| {
        let send = send.clone();
        function(move |value| {
            if let Some(response) = read(value) {
                send.emit(Action::Sweep(SweepAction::Heard(place, Box::new(response))));
            }
        })
    };
    let heard = |value| {
        Some(
            serde_wasm_bindgen::from_value::<Message>(value)
                .ok()?
                .response,
        )
    };
    let failed = |reason: JsValue| {
        let words = format!("A worker stopped: {}.", reason.as_string()?);
        Some(Response::SweepPlanned(Err(words)))
    };
    let ignored = function(drop);
    platform.connect(
        VERSION,
        &listener(heard),
        &listener(failed),
        &ignored,
        &ignored,
    )
}
