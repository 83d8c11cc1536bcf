//! The engine's drawings on the page.

use std::rc::Rc;

use slurmscope::app::{Subject, Term};
use web_sys::Element;
use yew::prelude::*;

use crate::js::{Platform, function};
use crate::state::Action;

#[derive(Properties, PartialEq)]
pub struct FigureProps {
    /// From the engine, which escapes the text in it.
    pub svg: AttrValue,
    pub send: Callback<Action>,
    #[prop_or_default]
    pub is_timeline: bool,
}

/// A click on a job or a node chooses it, and one on a caption filters by it.
#[component]
pub fn Figure(props: &FigureProps) -> Html {
    let choose = if props.is_timeline {
        Action::ChooseOnTimeline
    } else {
        Action::Choose
    };
    let action = move |event: MouseEvent| {
        let clicked: Element = event.target_dyn_into()?;
        let part = clicked
            .closest("[data-job], [data-node], [data-filter]")
            .ok()??;
        let job = part.get_attribute("data-job").map(Subject::Job);
        match job.or_else(|| part.get_attribute("data-node").map(Subject::Node)) {
            Some(subject) => Some(choose(subject)),
            None => Term::parse(&part.get_attribute("data-filter")?).map(Action::AddTerm),
        }
    };
    let send = props.send.clone();
    let click = move |event| {
        action(event)
            .into_iter()
            .for_each(|action| send.emit(action))
    };
    html! { <div class="figure" onclick={click}>{Html::from_html_unchecked(props.svg.clone())}</div> }
}

#[derive(Properties, PartialEq)]
pub struct PanningProps {
    pub is_whole: bool,
    /// On another site's page the wheel scrolls, unless Ctrl is held.
    pub is_guest: bool,
    pub platform: Rc<Platform>,
    pub send: Callback<Action>,
    pub children: Html,
}

/// Lets the wheel, the pointer, fingers and keys move the timeline within it.
#[component]
pub fn Panning(props: &PanningProps) -> Html {
    let node = use_node_ref();
    let (platform, send) = (props.platform.clone(), props.send.clone());
    use_effect_with(node.clone(), move |node| {
        let moved = function(move |edges| {
            if let Ok(edges) = serde_wasm_bindgen::from_value(edges) {
                send.emit(Action::MoveWindow(edges));
            }
        });
        let observer = node
            .cast()
            .map(|element| platform.watch_panning(&element, &moved));
        move || {
            observer
                .into_iter()
                .for_each(|observer| observer.disconnect())
        }
    });
    html! {
        <div class="panning" ref={node} tabindex="0" role="group" aria-label="Move along the timeline with the arrows, plus and minus"
            data-whole={props.is_whole.then_some("")} data-guest={props.is_guest.then_some("")}>
            {props.children.clone()}
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct MeasuredProps {
    pub platform: Rc<Platform>,
    pub send: Callback<Action>,
}

/// An empty line as wide as a figure, which tells the engine how wide to draw.
#[component]
pub fn Measured(props: &MeasuredProps) -> Html {
    let node = use_node_ref();
    let (platform, send) = (props.platform.clone(), props.send.clone());
    use_effect_with(node.clone(), move |node| {
        let resized = function(move |width| {
            send.emit(Action::Resize(width.as_f64().unwrap_or_default() as u32));
        });
        let observer = node
            .cast()
            .map(|line| platform.watch_width(&line, &resized));
        move || {
            observer
                .into_iter()
                .for_each(|observer| observer.disconnect())
        }
    });
    html! { <div class="measure" ref={node} /> }
}
