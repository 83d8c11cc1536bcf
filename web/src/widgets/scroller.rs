//! A box for a list of any length, of which the page holds only the rows near those in sight.

use slurmscope::app::{Filter, Order, Queue, Subject};
use web_sys::Element;
use yew::prelude::*;

use crate::state::Action;

/// The stretch that is asked for moves by so many rows at a time.
const STRIDE: u32 = 10;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub rows: u32,
    /// When it changes, the box scrolls to its top.
    pub listing: (Filter, Order),
    /// When it changes, the box scrolls to `chosen_row`.
    pub subject: Option<Subject>,
    pub chosen_row: Option<u32>,
    pub send: Callback<Action>,
    /// As tall as all the rows.
    pub children: Html,
}

#[component]
pub fn Scroller(props: &Props) -> Html {
    let (node, rows) = (use_node_ref(), f64::from(props.rows));
    let (scroller, send) = (node.clone(), props.send.clone());
    use_effect_with(props.listing.clone(), move |_| {
        if let Some(scroller) = scroller.cast::<Element>() {
            scroller.set_scroll_top(0);
            send.emit(Action::ShowRows(0));
        }
    });
    let (scroller, chosen) = (node.clone(), props.chosen_row);
    use_effect_with(props.subject.clone(), move |_| {
        if let Some((scroller, chosen)) = scroller.cast::<Element>().zip(chosen) {
            let middle = (f64::from(chosen) + 0.5) / rows * f64::from(scroller.scroll_height());
            let (middle, height) = (middle as i32, scroller.client_height());
            if !(0..height).contains(&(middle - scroller.scroll_top())) {
                scroller.set_scroll_top(middle - height / 2);
            }
        }
    });
    let scrolled = props.send.reform(move |event: Event| {
        let scroller: Element = event.target_unchecked_into();
        let middle = scroller.scroll_top() + scroller.client_height() / 2;
        let row = (f64::from(middle) / f64::from(scroller.scroll_height()) * rows) as u32;
        Action::ShowRows(row.saturating_sub(Queue::ROWS / 2) / STRIDE * STRIDE)
    });
    html! {
        <div class="scroller" ref={node} onscroll={scrolled} tabindex="0" role="group" aria-label="Jobs">
            {props.children.clone()}
        </div>
    }
}
