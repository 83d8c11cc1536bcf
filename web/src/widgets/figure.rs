//! The engine's drawings on the page.

use std::rc::Rc;

use slurmscope::app::Subject;
use web_sys::Element;
use yew::prelude::*;

use crate::js::{Platform, function};
use crate::state::Action;

#[derive(Properties, PartialEq)]
pub struct FigureProps {
    /// From the engine, which escapes the text in it.
    pub svg: AttrValue,
    pub send: Callback<Action>,
}

/// A click on a job or a node chooses it.
#[component]
pub fn Figure(props: &FigureProps) -> Html {
    let send = props.send.clone();
    let choose = move |event: MouseEvent| {
        subject(&event)
            .into_iter()
            .for_each(|subject| send.emit(Action::Choose(subject)));
    };
    html! { <div class="figure" onclick={choose}>{Html::from_html_unchecked(props.svg.clone())}</div> }
}

fn subject(event: &MouseEvent) -> Option<Subject> {
    let clicked: Element = event.target_dyn_into()?;
    let part = clicked.closest("[data-job], [data-node]").ok()??;
    let job = part.get_attribute("data-job").map(Subject::Job);
    job.or_else(|| part.get_attribute("data-node").map(Subject::Node))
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
