//! The dialog for bringing a cluster in, and what is said of an import afterwards.

use slurmscope::api::{GATHER_COMMAND, HISTORY_COMMAND};
use slurmscope_engine::protocol::{Destination, File, Imported};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::markup::{element, output, prose};
use super::{Ui, import_files};
use crate::state::{Action, Dialog, Effect, Offer};
use crate::widgets::Icon;

/// Of a longer list, the rest is counted.
const MOST_NAMED: usize = 6;

pub fn view(ui: &Ui) -> Html {
    if let Some(files) = ui.state.undecided.first() {
        return question(ui, files);
    }
    let picked = import_files(ui.platform, ui.send)
        .reform(|event: Event| event.target_unchecked_into::<HtmlInputElement>().into());
    let command = |line: &str, label| {
        let copy = Action::Perform(Effect::Copy(line.to_owned()));
        html! { <div class="copyable">{output(line)}{ui.icon_button(Icon::Copy, label, Some(copy))}</div> }
    };
    html! {
        <>
            <p>{"Nothing leaves this browser. What you bring later joins the same scenario, and your edits stay."}</p>
            <h3>{"From files"}</h3>
            <label class="pick">
                {Icon::Upload.html()}
                <span>{prose("Choose or drop `slurm.conf` with its includes, `gres.conf`, `topology.conf`, batch scripts, a trace or a saved scenario")}</span>
                <input type="file" multiple=true onchange={picked} />
            </label>
            <h3>{"From a paste"}</h3>
            <p>{"To get the running and waiting jobs too, run this on the cluster and paste all that it prints:"}</p>
            {command(GATHER_COMMAND, "Copy the command")}
            <details>
                <summary>{"To replay the past week, add this command's output"}</summary>
                {command(HISTORY_COMMAND, "Copy the command for a history")}
            </details>
            <textarea aria-label="Pasted output" rows="5" spellcheck="false" value={ui.state.pasted.clone()}
                placeholder="Output of scontrol, squeue, sinfo, sacct or sacctmgr, a batch script, or a whole mail thread"
                oninput={ui.on_value(Action::Paste)} />
            <div class="buttons">{ui.button("primary", None, "Import the paste", Action::ImportPasted)}</div>
        </>
    }
}

/// Stands in for the figures, which would show a cluster without nodes or jobs.
pub fn missing_cluster(ui: &Ui) -> Html {
    let bring = Action::ShowDialog(Some(Dialog::Import));
    html! {
        <div class="panel empty invitation">
            <p>{"The answer comes from the paste alone. Add the cluster's nodes to see its queue, its map and fixes that were tried."}</p>
            if ui.options.page { {ui.button("primary", Some(Icon::Upload), "Add the cluster", bring)} }
        </div>
    }
}

/// The core's refusals end in commands that fill a screen, and this dialog has them to copy.
pub fn without_commands(refusal: &str) -> Option<String> {
    let start = [GATHER_COMMAND, HISTORY_COMMAND]
        .iter()
        .find_map(|command| refusal.find(command))?;
    let (reason, _) = refusal[..start].rsplit_once(". ")?;
    let command = match refusal.contains(GATHER_COMMAND) {
        true => "all that is needed",
        false => "a history that can be replayed",
    };
    Some(format!(
        "{reason}. “Your cluster” has the command that prints {command}"
    ))
}

fn question(ui: &Ui, files: &[File]) -> Html {
    let names = files.iter().map(|(name, _)| match name.as_str() {
        "" => "The paste".to_owned(),
        name => name.to_owned(),
    });
    let names = listed(&names.collect::<Vec<_>>());
    let decide = |destination| Action::Decide(Some(destination));
    html! {
        <>
            <h3>{"Is this the same cluster?"}</h3>
            <p>
                {format!("{names} could belong to “{}”, or to another cluster.", ui.state.name())}
                if files.iter().any(|(name, _)| !name.is_empty()) {
                    {" Adding a file replaces an earlier one of its name, which Undo brings back."}
                }
            </p>
            <div class="buttons">
                {ui.button("primary", None, "Open as a new scenario", decide(Destination::New))}
                {ui.button("", None, "Add to this scenario", decide(Destination::Current))}
                {ui.button("quiet", None, "Don't import", Action::Decide(None))}
            </div>
        </>
    }
}

pub fn report(ui: &Ui, imported: &Imported) -> Html {
    let lead = match imported.is_new {
        true => "Imported as a new scenario",
        false => "Added to this scenario",
    };
    let disputed = match imported.disputed {
        0 => None,
        1 => Some("one line".to_owned()),
        lines => Some(format!("{lines} lines")),
    };
    let disputed = disputed.map(|lines| {
        format!("It differs from your edits on {lines}. Yours hold, with what was imported in a comment above.")
    });
    html! {
        <span class="report">
            {element("span", "", format!("{lead}: {}.", listed(&imported.added)))}
            if !imported.passed_over.is_empty() {
                <small>{"Passed over: "}{listed(&imported.passed_over)}{"."}</small>
            }
            {disputed.map(|words| element("small", "", words))}
            if !imported.is_new {
                <small>{ui.button("link", None, "Open it as a new scenario instead", Action::Accept(Offer::Separate))}</small>
            }
        </span>
    }
}

fn listed(items: &[String]) -> String {
    let (named, rest) = items.split_at(items.len().min(MOST_NAMED));
    match rest.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
