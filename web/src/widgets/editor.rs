//! Keeps CodeMirror in step with the state.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Promise;
use slurmscope::app::Place;
use slurmscope_engine::protocol::{Assistance, Document};
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::engine::Engine;
use crate::js::{self, Platform, function, to_js};
use crate::state::{Action, Excerpt};

#[derive(Properties)]
pub struct Props {
    pub file: String,
    pub text: Excerpt,
    pub read_only: bool,
    pub first_line: u32,
    pub step_line: u32,
    pub document: Rc<Document>,
    pub reveal: Option<Rc<Place>>,
    pub engine: Rc<RefCell<Engine>>,
    pub platform: Rc<Platform>,
    pub send: Callback<Action>,
}

impl Props {
    fn same_tab(&self, other: &Self) -> bool {
        (&self.file, self.first_line, self.read_only)
            == (&other.file, other.first_line, other.read_only)
    }

    fn same_reveal(&self, other: &Self) -> bool {
        self.reveal.as_ref().map(Rc::as_ptr) == other.reveal.as_ref().map(Rc::as_ptr)
    }
}

impl PartialEq for Props {
    fn eq(&self, other: &Self) -> bool {
        self.same_tab(other)
            && self.text == other.text
            && self.same_reveal(other)
            && self.step_line == other.step_line
            && Rc::ptr_eq(&self.document, &other.document)
    }
}

#[derive(Default)]
pub struct Editor {
    place: NodeRef,
    editor: Option<js::Editor>,
}

impl Component for Editor {
    type Message = ();
    type Properties = Props;

    fn create(_: &Context<Self>) -> Self {
        Self::default()
    }

    fn rendered(&mut self, context: &Context<Self>, first: bool) {
        let Some(place) = self.place.cast().filter(|_| first) else {
            return;
        };
        let (send, engine) = (context.props().send.clone(), context.props().engine.clone());
        let changed =
            function(move |text| send.emit(Action::Type(text.as_string().unwrap_or_default())));
        let assist =
            Closure::<dyn Fn(bool, u32, u32) -> Promise>::new(move |hover, line, column| {
                let kind = if hover {
                    Assistance::Hover
                } else {
                    Assistance::Complete
                };
                engine.borrow_mut().assist(kind, line, column)
            });
        let platform = &context.props().platform;
        self.editor = Some(platform.open_editor(&place, &changed, &assist.into_js_value()));
        self.catch_up(context.props(), None);
    }

    fn changed(&mut self, context: &Context<Self>, old: &Props) -> bool {
        self.catch_up(context.props(), Some(old));
        false
    }

    fn view(&self, _: &Context<Self>) -> Html {
        html! { <div class="editor" ref={self.place.clone()} /> }
    }

    fn destroy(&mut self, _: &Context<Self>) {
        self.editor.iter().for_each(js::Editor::destroy);
    }
}

impl Editor {
    fn catch_up(&self, new: &Props, old: Option<&Props>) {
        let Some(editor) = &self.editor else { return };
        // Handing the editor its own text back would undo the keys pressed since.
        let is_known =
            |old: &Props| old.same_tab(new) && (new.text.is_typed || old.text == new.text);
        if !old.is_some_and(is_known) {
            editor.set_file(&new.file, new.text.as_str(), new.first_line, new.read_only);
        }
        if !old.is_some_and(|old| old.file == new.file && Rc::ptr_eq(&old.document, &new.document))
        {
            editor.set_diagnostics(to_js(&new.document.diagnostics));
        }
        editor.mark_line(new.step_line);
        if let Some(place) = new
            .reveal
            .as_ref()
            .filter(|_| !old.is_some_and(|old| old.same_reveal(new)))
        {
            editor.reveal(place.line, place.from, place.to);
        }
    }
}
