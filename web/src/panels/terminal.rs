//! A prompt that takes Slurm's commands, and adds them to the scenario.

use slurmscope::api::app::{CommandEntry, Direction};
use yew::prelude::*;

use super::{Ui, element};
use crate::state::{Action, Motion};

pub fn view(ui: &Ui) -> Html {
    let state = ui.state;
    let entry = |command: &CommandEntry| {
        let class = if command.refused { "refused" } else { "" };
        html! {
            <>
                {element("div", "typed", command.text.clone())}
                {command.output.as_deref().map(|text| element("pre", class, text.trim_end().to_owned()))}
            </>
        }
    };
    let suggestion = |line: &String| {
        let word = line.split_whitespace().last().unwrap_or_default();
        html! { <button tabindex="-1" onclick={ui.on(Action::TypeCommand(line.clone()))}>{word}</button> }
    };
    html! {
        <div class="tool terminal">
            <div class="log" role="log" aria-label="Commands and their output" tabindex="0">
                <div>{for state.commands.log.iter().map(entry)}</div>
            </div>
            {prompt(ui)}
            <div class="suggestions">
                {for state.prompt.suggestions.iter().map(suggestion)}
            </div>
            <label class="live">
                <input type="checkbox" checked={state.motion == Motion::Live} onclick={ui.on(Action::ToggleLive)} />
                {"Let time run, a minute each second"}
            </label>
        </div>
    }
}

fn prompt(ui: &Ui) -> Html {
    let prompt = &ui.state.prompt;
    let completion = common_start(&prompt.suggestions).filter(|line| *line != prompt.typed);
    let (send, completion) = (ui.send.clone(), completion.map(str::to_owned));
    let key = move |event: KeyboardEvent| {
        let action = match (event.key().as_str(), &completion) {
            ("Enter", _) => Action::EnterCommand,
            ("ArrowUp", _) => Action::Recall(Direction::Back),
            ("ArrowDown", _) => Action::Recall(Direction::Forward),
            ("Tab", Some(line)) if !event.shift_key() => Action::TypeCommand(line.clone()),
            _ => return,
        };
        event.prevent_default();
        send.emit(action);
    };
    let mut users: Vec<&str> = ui.state.document.users.iter().map(String::as_str).collect();
    let current = if prompt.user.is_empty() {
        "root"
    } else {
        &prompt.user
    };
    users.extend(["root", "alice", "bob", current]);
    users.sort_unstable();
    users.dedup();
    let user = |name: &str| html! { <option key={name} selected={name == current}>{name}</option> };
    html! {
        <div class="prompt">
            <select aria-label="User" onchange={ui.on_value(Action::SetUser)}>{for users.into_iter().map(user)}</select>
            {"$"}
            <input aria-label="Command" placeholder="squeue, sinfo, sbatch -n4 -t30 …" value={prompt.typed.clone()}
                spellcheck="false" autocapitalize="off" autocomplete="off"
                oninput={ui.on_value(Action::TypeCommand)} onkeydown={key} />
        </div>
    }
}

/// What a shell's Tab key fills in.
fn common_start(lines: &[String]) -> Option<&str> {
    let first = lines.first()?;
    let shared = |&end: &usize| {
        first
            .get(..end)
            .is_some_and(|start| lines.iter().all(|line| line.starts_with(start)))
    };
    first.get(..(0..=first.len()).rfind(shared)?)
}
