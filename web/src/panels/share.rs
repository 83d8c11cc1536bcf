//! The dialog for sharing.

use slurmscope_engine::protocol::{Edit, Export, Shared};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{Ui, element, export, sentence};
use crate::state::{Action, Effect};
use crate::widgets::Icon;

pub fn view(ui: &Ui) -> Html {
    let learning = ui.state.lesson().is_some();
    let contents = if learning || ui.state.document.is_lesson {
        "The link opens this lesson at its beginning."
    } else {
        "The link holds the scenario, this step and the chosen job."
    };
    let link = match &ui.state.link {
        None => element("p", "", "Making the link…"),
        Some(Err(reason)) => element("p", "caution", sentence(reason)),
        Some(Ok(Shared {
            fragment,
            too_long_for_chat,
        })) => {
            let address = format!("{}#{fragment}", ui.options.site);
            let select =
                |event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select();
            html! {
                <>
                    <div class="copyable">
                        <input aria-label="Link" readonly=true value={address.clone()} onfocus={select} />
                        {ui.button("primary", Some(Icon::Copy), "Copy link", Action::Perform(Effect::Copy(address)))}
                    </div>
                    if *too_long_for_chat {
                        {element("p", "caution", "This link is long enough for mail and chat programs to cut it. Send the file instead.")}
                    }
                </>
            }
        }
    };
    html! {
        <>
            <p>{contents}{" No server sees it, and passwords and keys are left out."}</p>
            {link}
            <div class="buttons">
                {ui.button("", Some(Icon::Download), "Save as a file", export(Export::Scenario))}
                if !learning { {ui.button("", None, "Replace private names", Action::Edit(Edit::Rename))} }
            </div>
            <small hidden={learning}>{"Replacing renames users, accounts, hosts and jobs, and drops paths and mail addresses. The schedule stays the same."}</small>
        </>
    }
}
