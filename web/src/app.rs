//! The root component: it holds the state, and carries out the effects that the reducer asks for.

use std::cell::RefCell;
use std::rc::Rc;

use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use slurmscope_engine::protocol::{Cause, Edit, Origin};
use wasm_bindgen::{JsCast, JsValue, UnwrapThrowExt};
use yew::prelude::*;

use crate::engine::Engine;
use crate::js::{self, Platform};
use crate::library::first_example;
use crate::panels::{self, Ui};
use crate::state::{Action, Effect, Home, Motion, Notice, State};
use crate::{Options, keys, storage};

const SAVE_DELAY_MS: u32 = 250;
const BEAT_MS: u32 = 1100;
const NOTICE_MS: u32 = 4000;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub options: Options,
    pub platform: Rc<Platform>,
}

pub struct App {
    state: State,
    engine: Rc<RefCell<Engine>>,
    send: Callback<Action>,
    save: Option<Timeout>,
    beat: Option<Timeout>,
    notice: Option<Timeout>,
    /// The user has been told that the browser won't keep the text.
    warned_of_storage: bool,
    _listeners: Vec<EventListener>,
}

impl Component for App {
    type Message = Action;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let Props { options, platform } = context.props();
        let send = context.link().callback(|action| action);
        let mut state = State {
            is_demo: !options.page,
            ..State::default()
        };
        let first = if options.page {
            resume(&mut state)
        } else {
            Edit::OpenLink(options.link.clone())
        };
        send.emit(Action::Edit(first));
        if let Some(open) = open_link().filter(|_| options.page) {
            send.emit(open);
        }
        Self {
            state,
            engine: Rc::new(RefCell::new(Engine::start(platform, &send))),
            _listeners: if options.page {
                listen(&send)
            } else {
                Vec::new()
            },
            send,
            save: None,
            beat: None,
            notice: None,
            warned_of_storage: false,
        }
    }

    fn update(&mut self, context: &Context<Self>, action: Action) -> bool {
        if matches!(action, Action::Beat) {
            self.beat = None;
        }
        let notice = self.state.notice.clone();
        for effect in self.state.reduce(action) {
            self.perform(context.props(), effect);
        }
        if self.state.notice != notice {
            let fleeting = matches!(self.state.notice, Some(Notice::Done(_)));
            self.notice = fleeting.then(|| self.after(NOTICE_MS, Action::Notify(None)));
        }
        if self.state.motion == Motion::Still {
            self.beat = None;
        } else if self.beat.is_none() {
            self.beat = Some(self.after(BEAT_MS, Action::Beat));
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let Props { options, platform } = context.props();
        panels::app(&Ui {
            state: &self.state,
            send: &self.send,
            engine: &self.engine,
            platform,
            options,
        })
    }
}

impl App {
    fn after(&self, milliseconds: u32, action: Action) -> Timeout {
        let send = self.send.clone();
        Timeout::new(milliseconds, move || send.emit(action))
    }

    fn perform(&mut self, Props { options, platform }: &Props, effect: Effect) {
        match effect {
            Effect::Send(request) => self.engine.borrow_mut().send(request),
            Effect::Restart => self
                .engine
                .borrow_mut()
                .restart(platform, &self.send, &self.state),
            Effect::Copy(text) => self.copy(platform, &text),
            Effect::Download { name, text } => platform.download(&name, &text),
            Effect::DrawWorkload => {
                let seed = getrandom::u32().unwrap_throw() % 1_000_000;
                self.send.emit(Action::Edit(Edit::Workload(seed)));
            }
            // Only an app that is the whole page may touch its storage and its address.
            _ if !options.page => {}
            Effect::Save => {
                self.save = Some(self.after(SAVE_DELAY_MS, Action::Perform(Effect::SaveNow)));
            }
            Effect::SaveNow => self.save_now(),
            Effect::SaveTheme => drop(storage::save_theme(self.state.theme)),
            Effect::SaveLearning => drop(storage::save_learning(&self.state.learning)),
            Effect::FetchLibrary => js::then(platform.fetch_library(), &self.send, Action::Fetched),
            Effect::ForgetLink => drop(forget_link()),
        }
    }

    fn copy(&self, platform: &Platform, text: &str) {
        js::then(platform.copy(text), &self.send, |copied| {
            Action::Notify(Some(match copied {
                Ok(()) => Notice::Done("Copied."),
                Err(_) => Notice::Problem("The browser did not allow copying.".to_owned()),
            }))
        });
    }

    fn save_now(&mut self) {
        if self.save.take().is_none() {
            return;
        }
        // An example or a lesson must not replace a draft that another tab has begun.
        let home = match self.state.origin {
            Origin::Own => self.state.home,
            _ => Home::Visit,
        };
        if home == Home::Draft {
            storage::forget_visit();
        }
        // A link that is still in the address bar opens again by itself.
        let kept = (self.state.home == Home::Visit && fragment().is_some())
            || storage::save(home, self.state.bookmark()).is_some();
        if !std::mem::replace(&mut self.warned_of_storage, !kept) && !kept {
            let warning = "The browser won't keep this scenario over a reload. To keep it, choose Share and save it as a file.";
            self.send
                .emit(Action::Notify(Some(Notice::Problem(warning.to_owned()))));
        }
    }
}

/// What the page opens: this tab's visit, else the draft, else an example. A link then replaces it.
fn resume(state: &mut State) -> Edit {
    state.theme = storage::load_theme().unwrap_or_default();
    state.learning = storage::load_learning().unwrap_or_default();
    let draft = storage::load(Home::Draft);
    if let Some(visit) = storage::load(Home::Visit) {
        if draft.is_some() || visit.origin == Origin::Own {
            (state.home, state.draft) = (Home::Visit, draft);
        }
        return Edit::Put(visit, Cause::Restored);
    }
    Edit::Put(draft.unwrap_or_else(first_example), Cause::Resumed)
}

fn listen(send: &Callback<Action>) -> Vec<EventListener> {
    let window = web_sys::window().unwrap_throw();
    let on = |kind, action: fn(&Event) -> Option<Action>| {
        let (send, options) = (send.clone(), EventListenerOptions::enable_prevent_default());
        EventListener::new_with_options(&window, kind, options, move |event| {
            action(event)
                .into_iter()
                .for_each(|action| send.emit(action));
        })
    };
    vec![
        on("keydown", |event| keys::action(event.unchecked_ref())),
        on("hashchange", |_| open_link()),
        on("pagehide", |_| Some(Action::Perform(Effect::SaveNow))),
    ]
}

fn fragment() -> Option<String> {
    let fragment = web_sys::window()?.location().hash().ok()?;
    (!fragment.is_empty()).then_some(fragment)
}

fn open_link() -> Option<Action> {
    fragment().map(|fragment| Action::Visit(Edit::OpenLink(fragment)))
}

fn forget_link() -> Option<()> {
    fragment()?;
    let history = web_sys::window()?.history().ok()?;
    history
        .replace_state_with_url(&JsValue::NULL, "", Some(&page_address()?))
        .ok()
}

/// Without its fragment.
fn page_address() -> Option<String> {
    let address = web_sys::window()?.location().href().ok()?;
    address.split('#').next().map(str::to_owned)
}
