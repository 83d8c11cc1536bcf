//! The dialog on screen, and the one for bringing a cluster in.

use slurmscope::api::app::GATHER_COMMAND;
use slurmscope_engine::protocol::Edit;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{Ui, library, notice, output, prose, share};
use crate::state::{Action, Dialog, Effect};
use crate::widgets::{Icon, Modal};

pub fn view(ui: &Ui) -> Html {
    let (title, body) = match &ui.state.dialog {
        None => return Html::default(),
        Some(Dialog::Lessons) => ("Lessons", library::lessons(ui)),
        Some(Dialog::Gallery(query)) => ("Gallery", library::gallery(ui, query)),
        Some(Dialog::Import(pasted)) => ("Bring your cluster", import(ui, pasted)),
        Some(Dialog::Share) => ("Share", share::view(ui)),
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
