//! Draws the state. Each panel is a function from [`Ui`] to HTML.

mod boards;
mod comparison;
mod describe;
mod dialogs;
mod forms;
mod import;
mod lesson;
mod library;
mod lint;
mod lists;
mod map;
mod masthead;
mod overview;
mod policy;
mod projector;
mod queue;
mod reproduction;
mod search;
mod settings;
mod share;
mod shelf;
mod smallest;
mod stepper;
mod story;
mod sweep;
mod terminal;
mod timeline;
mod trade_offs;
mod why;

use std::cell::RefCell;
use std::rc::Rc;

use slurmscope::app::{Place, Subject, book_address, job_colour};
use slurmscope_engine::protocol::{Board, Export, Request};
use wasm_bindgen::JsValue;
use yew::prelude::*;

use crate::engine::Engine;
use crate::js::{self, Platform};
use crate::state::{Action, Effect, Loading, Notice, Offer, State};
use crate::widgets::Icon;
use crate::{Options, keys};

/// Among more jobs or nodes than these, it is quicker to search.
const MOST_SKIMMED: u32 = 12;

/// What a panel may read, and the way to send an action.
pub struct Ui<'a> {
    pub state: &'a State,
    pub send: &'a Callback<Action>,
    pub engine: &'a Rc<RefCell<Engine>>,
    pub platform: &'a Rc<Platform>,
    pub options: &'a Options,
}

pub fn app(ui: &Ui) -> Html {
    let (send, page) = (ui.send.clone(), ui.options.page);
    let (is_projected, is_editable) = (projector::is_on(ui), ui.options.editable);
    // The whole page listens on its window, so that its keys work before anything has the focus.
    let key = (!page).then(|| {
        Callback::from(move |event| {
            keys::action(&event)
                .into_iter()
                .filter(|action| is_editable || !matches!(action, Action::Reshape(_)))
                .for_each(|action| send.emit(action))
        })
    });
    // A comparison shows the ends of both runs, and needs the room.
    let comparing = matches!(ui.state.view.board, Board::Comparison | Board::Sweep)
        && ui.state.failure.is_none();
    let class = classes!(
        "app",
        match (page, is_projected) {
            (_, true) => "projector",
            (true, _) => "page",
            _ => "demo",
        },
        comparing.then_some("comparing")
    );
    html! {
        <div {class} data-theme={ui.state.theme.name()} onkeydown={key}
            ondragover={page.then(|| on_drag(ui))} ondrop={page.then(|| on_drop(ui))}>
            {part(page, if is_projected { projector::bar } else { masthead::view }, ui)}
            {workspace(ui, comparing)}
            {part(!page, masthead::credit, ui)}
            {dialogs::view(ui)}
            // An open dialog covers the page, so it shows the notices itself.
            if ui.state.dialog.is_none() { {notice(ui)} }
            if ui.state.dropping {
                <div class="drop-target" ondragleave={ui.send.reform(|_| Action::Dropping(false))}>
                    <p>{"Drop slurm.conf and its companions"}<small>{"They stay in this browser."}</small></p>
                </div>
            }
        </div>
    }
}

fn workspace(ui: &Ui, comparing: bool) -> Html {
    let state = ui.state;
    let (has_failed, is_paused) = (state.failure.is_some(), state.pause().is_some());
    let steps = ui.shows("stepper") && !comparing || state.progress.is_some();
    let boards = ["timeline", "map", "queue"]
        .iter()
        .any(|name| ui.shows(name));
    let why = (ui.shows("why") || ui.shows("verdict")) && !is_paused || has_failed;
    let lesson = state.lesson().is_some() || state.document.is_lesson;
    let has_answer = state
        .scene
        .as_ref()
        .is_some_and(|scene| scene.reply.is_ok());
    let is_large = (state.schedule()).is_some_and(|schedule| {
        schedule.queue.all_rows.max(schedule.summary.all_nodes) > MOST_SKIMMED
    });
    // Asking with `:has()` in the styles would restyle every figure at each change to the page.
    let class = classes!(
        "workspace",
        state.awaits_link().then_some("unopened"),
        (state.loading.is_some_and(|loading| loading.is_awaited)).then_some("outdated"),
        boards.then_some("with-boards"),
        state.is_folded.then_some("folded-away"),
        is_large.then_some("with-large-cluster"),
        (state.tool == crate::state::Tool::Terminal && ui.may_edit()).then_some("with-terminal"),
        (why || lesson).then_some("with-aside"),
        (why && !lesson && (has_answer || has_failed)).then_some("with-verdict-alone"),
        (state.lesson().is_some() && !is_paused).then_some("with-challenge"),
    );
    html! {
        <div {class} role={ui.options.page.then_some("main")}>
            {part(steps, stepper::view, ui)}
            <div class="aside">
                {part(lesson, lesson::view, ui)}
                {part(why, why::view, ui)}
            </div>
            {part(boards && ui.options.page && !projector::is_on(ui), search::view, ui)}
            {part(boards, boards::view, ui)}
            {part(ui.shows("editor"), describe::view, ui)}
        </div>
    }
}

fn part(shown: bool, view: fn(&Ui) -> Html, ui: &Ui) -> Html {
    if shown { view(ui) } else { Html::default() }
}

fn carries_files(event: &DragEvent) -> bool {
    let data = event.data_transfer();
    data.is_some_and(|data| data.types().includes(&"Files".into(), 0))
}

fn on_drag(ui: &Ui) -> Callback<DragEvent> {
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

fn on_drop(ui: &Ui) -> Callback<DragEvent> {
    let import = ui.import_files();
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

fn notice(ui: &Ui) -> Html {
    let dismiss = ui.icon_button(Icon::Close, "Dismiss", Some(Action::Notify(None)));
    let offer = |offer: &Offer| {
        let label = if *offer == Offer::GoBack {
            "Go back"
        } else {
            "Undo"
        };
        ui.button("link", None, label, Action::Accept(offer.clone()))
    };
    let toast = ui.state.notice.as_ref().map(|notice| match notice {
        Notice::Done(text) => html! { <p class="toast">{Icon::Check.html()}{*text}</p> },
        Notice::Working(text) => element("p", "toast", *text),
        Notice::Offer(text, way) => html! { <p class="toast">{Icon::Check.html()}{text}{offer(way)}{dismiss}</p> },
        Notice::Imported(imported) => html! {
            <p class="toast">
                {Icon::Check.html()}{import::report(ui, imported)}
                {offer(if ui.state.history.can_undo() { &Offer::Undo } else { &Offer::GoBack })}{dismiss}
            </p>
        },
        Notice::Problem(text) => html! { <p class="toast problem"><span>{prose(&sentence(text))}</span>{dismiss}</p> },
    });
    let toast = match (ui.state.loading, &ui.state.notice) {
        (Some(download), None | Some(Notice::Working(_))) => Some(loading(download)),
        _ => toast,
    };
    html! { <div class="toasts" role="status">{toast}</div> }
}

fn loading(download: Loading) -> Html {
    let words = match download.is_awaited {
        true => "Loading the engine, which will answer this",
        false => "Loading the engine",
    };
    html! {
        <p class="toast loading">
            {words}
            <span class="bar" aria-hidden="true">{slice("", download.percent.into(), 100.0, "", None)}</span>
        </p>
    }
}

impl Ui<'_> {
    fn shows(&self, panel: &str) -> bool {
        let panels = match projector::is_on(self) {
            true => &self.state.view.projector,
            false => &self.options.panels,
        };
        panels.iter().any(|shown| shown == panel)
    }

    fn may_edit(&self) -> bool {
        self.options.editable && self.state.pause().is_none()
    }

    fn on(&self, action: Action) -> Callback<MouseEvent> {
        self.send.reform(move |_| action.clone())
    }

    /// Sends what a field now holds. Text areas and lists have a value just as inputs do.
    fn on_value<E: AsRef<Event> + 'static>(
        &self,
        action: impl Fn(String) -> Action + 'static,
    ) -> Callback<E> {
        self.send.reform(move |event: E| {
            let field = event
                .as_ref()
                .target()
                .unwrap_or_else(|| JsValue::NULL.into());
            let value = js_sys::Reflect::get(&field, &"value".into()).ok();
            action(
                value
                    .and_then(|value| value.as_string())
                    .unwrap_or_default(),
            )
        })
    }

    fn import_files(&self) -> Callback<JsValue> {
        import_files(self.platform, self.send)
    }

    fn button(
        &self,
        class: &'static str,
        icon: Option<Icon>,
        label: &'static str,
        action: Action,
    ) -> Html {
        html! {
            <button type="button" {class} onclick={self.on(action)}>
                {icon.map(Icon::html)}<span>{label}</span>
            </button>
        }
    }

    /// Without an action it looks disabled, but keeps the focus.
    fn icon_button(&self, icon: Icon, label: &'static str, action: Option<Action>) -> Html {
        html! {
            <button type="button" class="quiet square" aria-label={label} title={label}
                aria-disabled={action.is_none().then_some("true")}
                onclick={action.map(|action| self.on(action))}>
                {icon.html()}
            </button>
        }
    }

    /// One of several buttons of which one is pressed.
    fn choice(&self, label: &str, pressed: bool, action: Action) -> Html {
        html! { <button aria-pressed={pressed.to_string()} onclick={self.on(action)}>{label}</button> }
    }

    /// A list to pick from. Each choice has its words, whether it holds now, and its action.
    fn menu(
        &self,
        label: &'static str,
        choices: impl IntoIterator<Item = (&'static str, bool, Action)>,
    ) -> Html {
        let choices: Vec<_> = choices.into_iter().collect();
        // A list that was picked from no longer follows `selected`, so the options are made anew.
        let options = choices.iter().map(|(words, selected, _)| {
            html! { <option key={format!("{words}{selected}")} selected={*selected}>{*words}</option> }
        });
        let options: Html = options.collect();
        let pick = self.on_value(move |picked| {
            let choice = choices.iter().find(|(words, ..)| *words == picked);
            choice.map_or(Action::Notify(None), |(.., action)| action.clone())
        });
        html! { <select class="menu" aria-label={label} title={label} onchange={pick}>{options}</select> }
    }

    fn is_chosen(&self, job: &str) -> bool {
        let subject = self
            .state
            .scene
            .as_ref()
            .and_then(|scene| scene.subject.as_ref());
        matches!(subject, Some(Subject::Job(chosen)) if chosen == job)
    }

    /// A job's id in its colour. A click chooses it.
    fn job(&self, job: &str, label: &str) -> Html {
        html! {
            <button class="job" style={colour(job)} aria-label={format!("Job {label}")}
                aria-pressed={self.is_chosen(job).to_string()}
                onclick={self.on(Action::Choose(Subject::Job(job.to_owned())))}>
                {label}
            </button>
        }
    }

    /// It opens beside the app, which keeps its place.
    fn book_link(&self, words: &'static str, place: &str) -> Html {
        html! { <a class="book-link" href={book_address(&self.options.site, place)} target="_blank">{words}</a> }
    }

    fn rule(&self, place: &str) -> Html {
        self.book_link(if place.contains('#') { "Rule" } else { "More" }, place)
    }

    /// A click shows the line in the editor.
    fn line(&self, line: u32) -> Html {
        if !self.shows("editor") {
            return Html::default();
        }
        let place = Place {
            line,
            ..Place::default()
        };
        html! { <button class="link" onclick={self.on(Action::Reveal(place))}>{format!("line {line}")}</button> }
    }
}

fn export(what: Export) -> Action {
    Action::Perform(Effect::Send(Request::Export(what)))
}

fn colour(job: &str) -> String {
    format!("--job: {}", job_colour(job))
}

/// A CSS percentage from 0 to 100.
fn percent(part: f64, whole: f64) -> String {
    let tenths = ((1000.0 * part / whole + 0.5) as u32).min(1000);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

/// A piece of a bar.
fn slice(class: &'static str, part: f64, whole: f64, style: &str, title: Option<String>) -> Html {
    html! { <i {class} {title} style={format!("width: {}; {style}", percent(part, whole))} /> }
}

/// An error's words with a capital and a full stop.
fn sentence(words: &str) -> String {
    let mut sentence = words.trim_end_matches('.').to_owned() + ".";
    sentence
        .get_mut(..1)
        .into_iter()
        .for_each(str::make_ascii_uppercase);
    sentence
}

/// Sets options, and what stands between backticks, as code.
fn prose(text: &str) -> Html {
    let mut parts = Vec::new();
    for (place, mut piece) in text.split('`').enumerate() {
        if place % 2 == 1 {
            parts.push(element("code", "word", piece.to_owned()));
            continue;
        }
        while let Some(start) = piece.find(" --") {
            let (before, rest) = piece.split_at(start + 1);
            let option = rest
                .split(' ')
                .next()
                .unwrap_or(rest)
                .trim_end_matches(['.', ',', ':', ')']);
            parts.extend([before.into(), element("code", "word", option.to_owned())]);
            piece = &rest[option.len()..];
        }
        parts.push(piece.into());
    }
    parts.into_iter().collect()
}

fn element(tag: &'static str, class: &'static str, content: impl Into<Html>) -> Html {
    let class = (!class.is_empty()).then_some(class);
    html! { <@{tag} {class}>{content.into()}</@> }
}

/// Text that may scroll, and so must be reachable by keyboard.
fn output(text: &str) -> Html {
    html! { <pre tabindex="0">{text.trim_end()}</pre> }
}

/// A card with a heading, and beside it a note and some buttons.
fn panel(class: &'static str, title: &'static str, beside: Html, body: Html) -> Html {
    html! {
        <section class={classes!("panel", class)} aria-label={title}>
            <div class="panel-head"><h2>{title}</h2>{beside}</div>
            {body}
        </section>
    }
}

fn table(class: &'static str, headings: &[&'static str], rows: Html) -> Html {
    html! {
        <table {class}>
            <thead><tr>{for headings.iter().map(|&heading| element("th", "", heading))}</tr></thead>
            {rows}
        </table>
    }
}
