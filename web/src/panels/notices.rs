//! The notice at the foot of the page or of a dialog.

use yew::prelude::*;

use super::markup::{element, prose, sentence, slice};
use super::{Ui, import};
use crate::state::{Action, Loading, Notice, Offer};
use crate::widgets::Icon;

pub fn view(ui: &Ui) -> Html {
    let dismiss = ui.icon_button(Icon::Close, "Dismiss", Some(Action::Notify(None)));
    let offer = |offer: &Offer| {
        let label = match offer {
            Offer::GoBack => "Go back",
            Offer::SeeAnswer => "See the answer",
            _ => "Undo",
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
        Notice::Problem(text) => {
            let text = import::without_commands(text).unwrap_or_else(|| text.clone());
            html! { <p class="toast problem"><span>{prose(&sentence(&text))}</span>{dismiss}</p> }
        }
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
