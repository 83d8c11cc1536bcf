//! The root component: it holds the state, and carries out the effects that the reducer asks for.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use slurmscope::app::{PuzzleId, without_tips};
use slurmscope_engine::protocol::Edit;
use wasm_bindgen::{JsCast, JsValue, UnwrapThrowExt};
use yew::prelude::*;

use crate::engine::Engine;
use crate::js::{self, Platform, to_js};
use crate::panels::{self, Ui};
use crate::state::{Action, Effect, Learned, Motion, News, Notice, Sources, State};
use crate::sweep_workers::SweepWorkers;
use crate::{Options, keys, storage};

const BEAT_MS: u32 = 1100;
const NOTICE_MS: u32 = 4000;
const OFFER_MS: u32 = 12_000;
const ANSWER: &str = ".why > :first-child";
const BOARDS: &str = ".boards > .tabs";
const TOOLS: &str = ".describe";

#[derive(Clone, Properties, PartialEq)]
pub struct Props {
    pub options: Options,
    pub platform: Rc<Platform>,
}

pub struct App {
    store: Rc<Store>,
    _listeners: Vec<EventListener>,
}

/// Carries out each action at once. Yew's own messages wait after a slow drawing, and a page that is
/// left meanwhile would lose them.
struct Store {
    /// What an effect sends while an action is being carried out.
    inbox: RefCell<VecDeque<Action>>,
    runtime: RefCell<Runtime>,
    props: Props,
    redraw: Callback<()>,
}

struct Runtime {
    state: State,
    engine: Rc<RefCell<Engine>>,
    send: Callback<Action>,
    /// Only an app that is the whole page has one.
    shelf: Option<js::Shelf>,
    /// The sources that the shelf was last given, which are too large to convert at each key.
    sources: (Sources, JsValue),
    /// The progress as it was last read or stored.
    learning: Vec<Learned>,
    sweep_workers: SweepWorkers,
    beat: Option<Timeout>,
    notice: Option<Timeout>,
}

impl Component for App {
    type Message = ();
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let props = context.props();
        let store = Rc::new_cyclic(|store: &Weak<Store>| {
            let store = store.clone();
            let send = Callback::from(move |action| {
                if let Some(store) = store.upgrade() {
                    store.take(action);
                }
            });
            Store {
                inbox: RefCell::default(),
                runtime: RefCell::new(Runtime::start(props, send)),
                props: props.clone(),
                redraw: context.link().callback(|()| ()),
            }
        });
        let send = store.runtime.borrow().send.clone();
        let mut _listeners = Vec::new();
        if props.options.page {
            _listeners = listen(&props.platform, &send);
            send.emit(Action::StorageChanged);
        } else {
            send.emit(Action::Edit(Edit::OpenLink(props.options.link.clone())));
        }
        Self { store, _listeners }
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let Props { options, platform } = context.props();
        let runtime = self.store.runtime.borrow();
        panels::app(&Ui {
            state: &runtime.state,
            send: &runtime.send,
            engine: &runtime.engine,
            platform,
            options,
        })
    }
}

impl Store {
    fn take(&self, action: Action) {
        self.inbox.borrow_mut().push_back(action);
        let Ok(mut runtime) = self.runtime.try_borrow_mut() else {
            return;
        };
        for action in std::iter::from_fn(|| self.inbox.borrow_mut().pop_front()) {
            runtime.update(&self.props, action);
        }
        self.redraw.emit(());
    }
}

impl Runtime {
    fn start(Props { options, platform }: &Props, send: Callback<Action>) -> Self {
        let tab = getrandom::u64().unwrap_throw().to_string();
        Self {
            state: State::new(!options.page, tab),
            engine: Rc::new(RefCell::new(Engine::start(platform, &send))),
            shelf: options.page.then(|| open_shelf(platform, &send)),
            sources: (Sources::default(), js_sys::Array::new().into()),
            learning: Vec::new(),
            sweep_workers: SweepWorkers::default(),
            beat: None,
            notice: None,
            send,
        }
    }

    fn update(&mut self, props: &Props, action: Action) {
        match &action {
            Action::Beat => self.beat = None,
            Action::StorageChanged => self.read_storage(),
            Action::Leaving(event)
                if self.state.has_unmade_edits() || self.state.sweep.is_running =>
            {
                event.prevent_default()
            }
            _ => {}
        }
        let notice = self.state.notice.clone();
        for effect in self.state.reduce(action) {
            self.perform(props, effect);
        }
        if self.state.notice != notice {
            let lasts = match self.state.notice {
                Some(Notice::Done(_)) => Some(NOTICE_MS),
                Some(Notice::Offer(..)) => Some(OFFER_MS),
                _ => None,
            };
            self.notice = lasts.map(|lasts| self.after(lasts, Action::Notify(None)));
        }
        if self.state.motion == Motion::Still {
            self.beat = None;
        } else if self.beat.is_none() {
            self.beat = Some(self.after(BEAT_MS, Action::Beat));
        }
    }

    fn after(&self, milliseconds: u32, action: Action) -> Timeout {
        let send = self.send.clone();
        Timeout::new(milliseconds, move || send.emit(action))
    }

    fn perform(&mut self, Props { options, platform }: &Props, effect: Effect) {
        match effect {
            Effect::Send(request) => self.engine.borrow().send(request),
            Effect::Restart => self
                .engine
                .borrow_mut()
                .restart(platform, &self.send, &self.state),
            Effect::Sweep(order) => self.sweep_workers.obey(order, platform, &self.send),
            Effect::Copy(text) => self.copy(platform, &text),
            Effect::Download { name, text } => platform.download(&name, &text),
            Effect::SavePicture(name, svg) => platform.download(name, &without_tips(&svg)),
            Effect::DrawWorkload => {
                let seed = getrandom::u32().unwrap_throw() % 1_000_000;
                self.send.emit(Action::Edit(Edit::Workload(seed)));
            }
            Effect::DrawPuzzles => {
                let set = getrandom::u32().unwrap_throw() % 100_000;
                let first = PuzzleId { set, number: 1 };
                self.send.emit(Action::Edit(Edit::OpenPuzzle(first)));
            }
            // Only an app that is the whole page may touch its storage and its address.
            _ if !options.page => {}
            Effect::Keep => self.keep(),
            Effect::Shelf(order) => self
                .shelf
                .iter()
                .for_each(|shelf| shelf.order(to_js(&order))),
            Effect::SaveTheme => drop(storage::save_theme(self.state.theme)),
            Effect::SaveLearning => {
                if storage::save_learning(&self.learning, &self.state.learning).is_some() {
                    self.learning.clone_from(&self.state.learning);
                    self.read_storage();
                } else {
                    let words = "the browser refuses to store your progress, so it lasts only as long as this page";
                    self.state.notice = Some(Notice::Problem(words.to_owned()));
                }
            }
            Effect::FetchLibrary => js::then(platform.fetch_library(), &self.send, Action::Fetched),
            Effect::FocusSearch => drop(focus_search()),
            Effect::PointToAnswer if platform.is_in_sight(ANSWER) => {}
            Effect::PointToAnswer => self.state.offer_answer(),
            Effect::ScrollToAnswer => platform.bring_into_sight(ANSWER),
            Effect::ScrollToTools => platform.bring_into_sight(TOOLS),
            Effect::ScrollToBoards => platform.bring_into_sight(BOARDS),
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

    fn keep(&mut self) {
        let Some(shelf) = &self.shelf else { return };
        let sources = &self.state.sources;
        if !Rc::ptr_eq(&self.sources.0, sources) {
            self.sources = (sources.clone(), to_js(sources));
        }
        shelf.keep(to_js(&self.state.kept()), &self.sources.1);
    }

    fn read_storage(&mut self) {
        let state = &mut self.state;
        state.theme = storage::load_theme().unwrap_or(state.theme);
        if let Some(stored) = storage::load_learning() {
            state.learning = storage::merged(&self.learning, &state.learning, stored.clone());
            self.learning = stored;
        }
    }
}

/// The shelf first says what the page resumes. A link then opens beside that.
fn open_shelf(platform: &Platform, send: &Callback<Action>) -> js::Shelf {
    let (send, has_resumed) = (send.clone(), Cell::new(false));
    platform.open_shelf(&js::function(move |news| {
        let unreadable = "that scenario was stored by a newer Slurmscope; reload the page";
        let news = serde_wasm_bindgen::from_value(news)
            .unwrap_or_else(|_| News::Failed(unreadable.to_owned()));
        let is_first = !has_resumed.replace(true);
        if is_first && !matches!(news, News::Resumed(_)) {
            send.emit(Action::Shelf(News::Resumed(None)));
        }
        send.emit(Action::Shelf(news));
        if let Some(open) = open_link().filter(|_| is_first) {
            send.emit(open);
        }
    }))
}

fn listen(platform: &Rc<Platform>, send: &Callback<Action>) -> Vec<EventListener> {
    let window = web_sys::window().unwrap_throw();
    let options = EventListenerOptions::enable_prevent_default();
    let on = |kind, action: fn(&Event) -> Option<Action>| {
        let send = send.clone();
        EventListener::new_with_options(&window, kind, options, move |event| {
            action(event)
                .into_iter()
                .for_each(|action| send.emit(action));
        })
    };
    let import = panels::import_files(platform, send);
    vec![
        on("keydown", |event| keys::action(event.dyn_ref()?)),
        on("hashchange", |_| open_link().or(Some(Action::LinkLeft))),
        on("storage", |_| Some(Action::StorageChanged)),
        on("beforeunload", |event| Some(Action::Leaving(event.clone()))),
        EventListener::new_with_options(&window, "paste", options, move |event| {
            keys::pasted(event)
                .into_iter()
                .for_each(|data| import.emit(data.into()));
        }),
    ]
}

fn focus_search() -> Option<()> {
    let field = web_sys::window()?
        .document()?
        .query_selector(".finder input");
    let field: web_sys::HtmlElement = field.ok()??.dyn_into().ok()?;
    field.focus().ok()
}

fn fragment() -> Option<String> {
    let fragment = web_sys::window()?.location().hash().ok()?;
    (!fragment.is_empty()).then_some(fragment)
}

fn open_link() -> Option<Action> {
    fragment().map(|fragment| Action::Edit(Edit::OpenLink(fragment)))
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
