//! What a panel is given, and the controls that send actions through it.

use std::cell::RefCell;
use std::rc::Rc;

use slurmscope::app::{Place, Subject, book_address};
use slurmscope_engine::protocol::{Export, Request};
use wasm_bindgen::JsValue;
use yew::prelude::*;

use super::markup::colour;
use super::projector;
use crate::Options;
use crate::engine::Engine;
use crate::js::Platform;
use crate::state::{Action, Effect, State};
use crate::widgets::Icon;

/// What a panel may read, and the way to send an action.
pub struct Ui<'a> {
    pub state: &'a State,
    pub send: &'a Callback<Action>,
    pub engine: &'a Rc<RefCell<Engine>>,
    pub platform: &'a Rc<Platform>,
    pub options: &'a Options,
}

impl Ui<'_> {
    pub fn shows(&self, panel: &str) -> bool {
        let panels = match projector::is_on(self) {
            true => &self.state.view.projector,
            false => &self.options.panels,
        };
        panels.iter().any(|shown| shown == panel)
    }

    pub fn may_edit(&self) -> bool {
        self.options.editable && self.state.pause().is_none()
    }

    pub fn on(&self, action: Action) -> Callback<MouseEvent> {
        self.send.reform(move |_| action.clone())
    }

    /// Sends what a field now holds. Text areas and lists have a value just as inputs do.
    pub fn on_value<E: AsRef<Event> + 'static>(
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

    pub fn button(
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
    pub fn icon_button(&self, icon: Icon, label: &'static str, action: Option<Action>) -> Html {
        html! {
            <button type="button" class="quiet square" aria-label={label} title={label}
                aria-disabled={action.is_none().then_some("true")}
                onclick={action.map(|action| self.on(action))}>
                {icon.html()}
            </button>
        }
    }

    /// One of several buttons of which one is pressed.
    pub fn choice(&self, label: &str, pressed: bool, action: Action) -> Html {
        html! { <button aria-pressed={pressed.to_string()} onclick={self.on(action)}>{label}</button> }
    }

    /// A list to pick from. Each choice has its words, whether it holds now, and its action.
    pub fn menu(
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

    pub fn is_chosen(&self, job: &str) -> bool {
        let subject = self
            .state
            .scene
            .as_ref()
            .and_then(|scene| scene.subject.as_ref());
        matches!(subject, Some(Subject::Job(chosen)) if chosen == job)
    }

    /// A job's id in its colour. A click chooses it.
    pub fn job(&self, job: &str, label: &str) -> Html {
        html! {
            <button class="job" style={colour(job)} aria-label={format!("Job {label}")}
                aria-pressed={self.is_chosen(job).to_string()}
                onclick={self.on(Action::Choose(Subject::Job(job.to_owned())))}>
                {label}
            </button>
        }
    }

    /// It opens beside the app, which keeps its place.
    pub fn book_link(&self, words: &'static str, place: &str) -> Html {
        html! { <a class="book-link" href={book_address(&self.options.site, place)} target="_blank">{words}</a> }
    }

    pub fn rule(&self, place: &str) -> Html {
        self.book_link(if place.contains('#') { "Rule" } else { "More" }, place)
    }

    /// A click shows the line in the editor.
    pub fn line(&self, line: u32) -> Html {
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

pub fn export(what: Export) -> Action {
    Action::Perform(Effect::Send(Request::Export(what)))
}
