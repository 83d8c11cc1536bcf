//! Forms that add and change jobs, nodes and partitions, by editing the text.

use slurmscope::app::{CommandKind, Entry, EntryKind};
use slurmscope_engine::protocol::Edit;
use yew::prelude::*;

use super::Ui;
use super::markup::{element, prose};
use crate::state::{Action, FormOutcome, Tool};
use crate::widgets::Icon;

/// A field's key in the text, its label, an example, and the value that a new entry starts with.
struct Field(&'static str, &'static str, &'static str, &'static str);

const JOB: &[Field] = &[
    Field("user", "User", "root", "alice"),
    Field("--partition", "Partition", "the default", ""),
    Field("--nodes", "Nodes", "any", ""),
    Field("--ntasks", "Tasks", "1", "4"),
    Field("--cpus-per-task", "CPUs per task", "1", ""),
    Field("--mem", "Memory per node", "such as 8G", ""),
    Field("--gres", "GPUs per node (GRES)", "such as 2 or a100:2", ""),
    Field("--time", "Time limit", "such as 1:30:00", "1:00:00"),
    Field("--job-name", "Name", "", ""),
    Field("--constraint", "Features", "", ""),
];

const NODES: &[Field] = &[
    Field("NodeName", "Names", "such as gpu[1-4]", ""),
    Field("CPUs", "CPUs", "all threads", ""),
    Field("Sockets", "Sockets", "1", "2"),
    Field("CoresPerSocket", "Cores per socket", "1", "4"),
    Field("ThreadsPerCore", "Threads per core", "1", ""),
    Field(
        "RealMemory",
        "Memory in MB",
        "such as 64000 or 64G",
        "32768",
    ),
    Field("Gres", "GPUs (GRES)", "such as 4 or a100:4", ""),
    Field("Features", "Features", "", ""),
    Field("Weight", "Weight", "1", ""),
];

const PARTITION: &[Field] = &[
    Field("PartitionName", "Name", "such as short", ""),
    Field("Nodes", "Nodes", "such as n[1-4]", "ALL"),
    Field("MaxTime", "Longest time limit", "UNLIMITED", ""),
    Field("DefaultTime", "Default time limit", "the longest", ""),
    Field("Default", "Default partition", "YES or NO", ""),
    Field("PriorityTier", "Priority tier", "1", ""),
    Field("MaxNodes", "Most nodes per job", "UNLIMITED", ""),
    Field("OverSubscribe", "Oversubscribe", "NO", ""),
];

struct Kind {
    kind: EntryKind,
    heading: &'static str,
    add: &'static str,
    fields: &'static [Field],
}

/// In the order of [`EntryKind`].
const KINDS: [Kind; 3] = [
    Kind {
        kind: EntryKind::Job,
        heading: "Jobs",
        add: "Submit a job",
        fields: JOB,
    },
    Kind {
        kind: EntryKind::Nodes,
        heading: "Nodes",
        add: "Add nodes",
        fields: NODES,
    },
    Kind {
        kind: EntryKind::Partition,
        heading: "Partitions",
        add: "Add a partition",
        fields: PARTITION,
    },
];

pub fn new_entry(kind: EntryKind) -> Action {
    let fields = KINDS[kind as usize].fields.iter();
    let fields = fields.map(|&Field(key, _, _, first)| (key.to_owned(), first.to_owned()));
    Action::ShowForm(Some(Entry {
        kind,
        line: None,
        text: String::new(),
        fields: fields.collect(),
    }))
}

/// A button for the first of what a scenario needs to run a job.
pub fn next_entry(ui: &Ui) -> Html {
    let kind = if !ui.state.has_nodes() {
        EntryKind::Nodes
    } else if ui.state.document.partitions.is_empty() {
        EntryKind::Partition
    } else {
        EntryKind::Job
    };
    ui.button(
        "primary",
        Some(Icon::Plus),
        KINDS[kind as usize].add,
        new_entry(kind),
    )
}

/// Passes over the second click of a double click, which would act on what the first has changed.
pub fn once(ui: &Ui, action: Action) -> Callback<MouseEvent> {
    let send = ui.send.clone();
    Callback::from(move |event: MouseEvent| {
        if event.detail() < 2 {
            send.emit(action.clone());
        }
    })
}

pub fn view(ui: &Ui) -> Html {
    let body = match &ui.state.form {
        Some(entry) => form(ui, entry),
        None => KINDS.iter().map(|kind| entries(ui, kind)).collect(),
    };
    html! { <div class="tool forms">{body}</div> }
}

fn entries(ui: &Ui, kind: &Kind) -> Html {
    let item = |entry: &Entry| {
        html! { <li><button title={entry.text.clone()} onclick={once(ui, Action::ShowForm(Some(entry.clone())))}>{&entry.text}</button></li> }
    };
    let entries = ui
        .state
        .document
        .entries
        .iter()
        .filter(|entry| entry.kind == kind.kind);
    let (listed, total) = (
        entries.clone().count(),
        ui.state.document.entries_total[kind.kind as usize],
    );
    html! {
        <div class="entries">
            <div class="panel-head">
                <h3>{kind.heading}</h3>
                <button class="link" onclick={once(ui, new_entry(kind.kind))}>{Icon::Plus.html()}<span>{kind.add}</span></button>
            </div>
            <ul>{for entries.map(item)}</ul>
            if listed < total as usize {
                <p class="more">
                    {format!("{listed} of {total} are listed. ")}
                    {ui.button("link", None, "All are in the text", Action::UseTool(Tool::Text))}
                </p>
            }
        </div>
    }
}

fn form(ui: &Ui, entry: &Entry) -> Html {
    let kind = &KINDS[entry.kind as usize];
    let input = |(place, &Field(key, label, example, _)): (usize, &Field)| {
        let value = entry.fields.iter().find(|(name, _)| name == key);
        html! {
            <label>
                {label}
                <input value={value.map(|(_, value)| value.clone()).unwrap_or_default()} placeholder={example} list={(key == "--partition").then_some("partitions")}
                    required={place == 0 && entry.kind != EntryKind::Job} spellcheck="false" autocapitalize="off"
                    oninput={ui.on_value(move |value| Action::SetField(key, value))} />
            </label>
        }
    };
    let save = ui.send.reform(|event: SubmitEvent| {
        event.prevent_default();
        Action::SaveForm
    });
    let single = |event: MouseEvent| {
        if event.detail() > 1 {
            event.prevent_default();
        }
    };
    let remove = |line| html! { <button type="button" class="quiet" onclick={once(ui, Action::Edit(Edit::Remove(line)))}>{"Remove"}</button> };
    let (title, verb) = match (entry.line, entry.kind) {
        (Some(line), _) => (format!("Change line {line}"), "Save"),
        (None, EntryKind::Job) => (kind.add.to_owned(), "Submit and schedule"),
        (None, _) => (kind.add.to_owned(), "Add"),
    };
    html! {
        <form class="form" onsubmit={save}>
            <h3>{title}</h3>
            {for kind.fields.iter().enumerate().map(input)}
            <datalist id="partitions">{for ui.state.document.partitions.iter().map(|name| element("option", "", name.clone()))}</datalist>
            <div class="buttons">
                <button class="primary" onclick={single}>{verb}</button>
                {ui.button("", None, "Close", Action::ShowForm(None))}
                {entry.line.map(remove)}
            </div>
            <div class="outcome" role="status">{outcome(ui)}</div>
        </form>
    }
}

/// Why the form was not saved, or what `sbatch` said to it.
fn outcome(ui: &Ui) -> Option<Html> {
    let commands = &ui.state.commands;
    Some(match ui.state.form_outcome.as_ref()? {
        FormOutcome::Refused(reason) => element("p", "refused", prose(reason)),
        FormOutcome::Submitted(before) => {
            let since = commands.total.saturating_sub(*before) as usize;
            let mut recent = commands.log.iter().rev().take(since);
            let job = recent.find(|command| command.kind == CommandKind::Submit)?;
            element(
                "p",
                if job.refused { "refused" } else { "" },
                job.output.clone()?,
            )
        }
    })
}
