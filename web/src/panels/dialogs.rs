//! The dialog on screen, and the one for bringing a cluster in.

use yew::prelude::*;

use super::{Ui, import, library, notice, share, shelf};
use crate::state::{Action, Dialog};
use crate::widgets::Modal;

pub fn view(ui: &Ui) -> Html {
    let (title, body) = match &ui.state.dialog {
        None => return Html::default(),
        Some(Dialog::Lessons) => ("Lessons", library::lessons(ui)),
        Some(Dialog::Gallery(query)) => ("Gallery", library::gallery(ui, query)),
        Some(Dialog::Import) => ("Bring your cluster", import::view(ui)),
        Some(Dialog::Shelf) => ("Shelf", shelf::view(ui)),
        Some(Dialog::Share) => ("Share", share::view(ui)),
    };
    html! { <Modal {title} on_close={ui.send.reform(|()| Action::ShowDialog(None))}>{body}{notice(ui)}</Modal> }
}
