//! The dialog on screen, and those for bringing a cluster in and for sharing.

use slurmscope::api::app::GATHER_COMMAND;
use slurmscope_engine::protocol::{Edit, Export, Shared};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{Ui, element, export, library, notice, output, prose, sentence};
use crate::state::{Action, Dialog, Effect};
use crate::widgets::{Icon, Modal};

pub fn view(ui: &Ui) -> Html {
    let (title, body) = match &ui.state.dialog {
        None => return Html::default(),
        Some(Dialog::Lessons) => ("Lessons", library::lessons(ui)),
        Some(Dialog::Gallery(query)) => ("Gallery", library::gallery(ui, query)),
        Some(Dialog::Import(pasted)) => ("Bring your cluster", import(ui, pasted)),
        Some(Dialog::Share) => ("Share", share(ui)),
    };
    html! { <Modal {title} on_close={ui.send.reform(|()| Action::ShowDialog(None))}>{body}{notice(ui)}</Modal> }
}

fn import(ui: &Ui, pasted: &str) -> Html {
    let picked = ui
        .import_files()
        .reform(|event: Event| event.target_unchecked_into::<HtmlInputElement>().into());
    let paste = Action::Edit(Edit::Import(vec![(String::new(), pasted.to_owned())]));
    html! {
        <>
            <p>{"Nothing leaves this browser."}</p>
            <h3>{"From files"}</h3>
            <label class="pick">
                {Icon::Upload.html()}
                <span>{prose("Choose or drop `slurm.conf` with its includes, `gres.conf`, `topology.conf`, batch scripts, a trace or a saved scenario")}</span>
                <input type="file" multiple=true onchange={picked} />
            </label>
            <h3>{"From a paste"}</h3>
            <p>{"To get the running and waiting jobs too, run this on the cluster and paste all that it prints:"}</p>
            <div class="copyable">
                {output(GATHER_COMMAND)}
                {ui.icon_button(Icon::Copy, "Copy the command", Some(Action::Perform(Effect::Copy(GATHER_COMMAND.to_owned()))))}
            </div>
            <textarea aria-label="Pasted output" rows="7" spellcheck="false"
                placeholder="Output of scontrol, squeue, sinfo or sacctmgr, a batch script, or a whole mail thread"
                oninput={ui.on_value(|text| Action::ShowDialog(Some(Dialog::Import(text))))} />
            <div class="buttons">
                {ui.button("primary", None, "Import the paste", paste)}
                if ui.state.just_imported {
                    {ui.button("", None, "Add it to the last import", Action::Edit(Edit::Supplement(pasted.to_owned())))}
                }
            </div>
        </>
    }
}

fn share(ui: &Ui) -> Html {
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
