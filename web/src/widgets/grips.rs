//! The grips by which the chosen job's bar is dragged. `web/js/grips.js` places and follows them.

use slurmscope::app::{JobShape, Seconds};
use slurmscope_engine::protocol::Edit;
use std::rc::Rc;
use yew::prelude::*;

use crate::js::{Platform, function, to_js};
use crate::state::Action;

#[derive(Properties, PartialEq)]
pub struct GripsProps {
    pub shape: JobShape,
    /// The seconds across the timeline, and the nodes down it.
    pub scale: (Seconds, u32),
    pub platform: Rc<Platform>,
    pub send: Callback<Action>,
}

/// It follows the timeline's figure.
#[component]
pub fn Grips(props: &GripsProps) -> Html {
    let node = use_node_ref();
    let (platform, send) = (props.platform.clone(), props.send.clone());
    use_effect_with(
        (node.clone(), props.shape.clone(), props.scale),
        move |(node, shape, scale)| {
            let job = shape.job.clone();
            let dropped = function(move |change| {
                if let Ok(change) = serde_wasm_bindgen::from_value(change) {
                    send.emit(Action::Edit(Edit::Reshape(job.clone(), change)));
                }
            });
            let observer = (node.cast())
                .map(|grips| platform.watch_grips(&grips, to_js(shape), to_js(scale), &dropped));
            move || {
                observer
                    .into_iter()
                    .for_each(|observer| observer.disconnect())
            }
        },
    );
    html! { <div class="grips" ref={node} aria-hidden="true" /> }
}
