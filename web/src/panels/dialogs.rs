//! The dialog on screen, and the one for bringing a cluster in.

use yew::prelude::*;

use super::{Ui, import, library, notices, share, shelf};
use crate::state::{Action, Dialog};
use crate::widgets::Modal;

pub fn view(ui: &Ui) -> Html {
    let Some(dialog) = ui.state.dialog.clone() else {
        return Html::default();
    };
    let (title, body) = match &dialog {
        Dialog::Lessons => ("Lessons", library::lessons(ui)),
        Dialog::Gallery(query) => ("Gallery", library::gallery(ui, query)),
        Dialog::Import => ("Bring your cluster", import::view(ui)),
        Dialog::Shelf => ("Shelf", shelf::view(ui)),
        Dialog::Share => ("Share", share::view(ui)),
        Dialog::Smallest => ("The smallest case", share::view(ui)),
    };
    let on_close = ui
        .send
        .reform(move |()| Action::DialogClosed(dialog.clone()));
    html! { <Modal key={title} {title} {on_close}>{body}{notices::view(ui)}</Modal> }
}
