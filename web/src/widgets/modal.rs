//! A dialog that holds the focus until it is closed.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::Icon;

#[derive(Properties, PartialEq)]
pub struct ModalProps {
    pub title: &'static str,
    pub on_close: Callback<()>,
    pub children: Html,
}

#[component]
pub fn Modal(props: &ModalProps) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        let _ = node
            .cast::<HtmlDialogElement>()
            .map(|dialog| dialog.show_modal());
    });
    // Closing it through the browser gives the focus back to the button that opened it.
    let close = {
        let node = node.clone();
        move |_| {
            node.cast::<HtmlDialogElement>()
                .into_iter()
                .for_each(|dialog| dialog.close())
        }
    };
    html! {
        <dialog ref={node} aria-label={props.title} closedby="any" onclose={props.on_close.reform(|_| ())}>
            <div class="panel-head">
                <h2>{props.title}</h2>
                <button class="quiet square" aria-label="Close" onclick={close}>{Icon::Close.html()}</button>
            </div>
            <div class="dialog-body">{props.children.clone()}</div>
        </dialog>
    }
}
