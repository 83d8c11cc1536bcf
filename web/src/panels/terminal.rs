//! A prompt that takes Slurm's commands, and adds them to the scenario.

use slurmscope::app::{Aside, CommandEntry, Direction};
use yew::prelude::*;

use super::Ui;
use super::markup::{element, prose};
use crate::state::{Action, Motion, Tool};

pub fn view(ui: &Ui) -> Html {
    let state = ui.state;
    let suggestion = |line: &String| {
        let word = line.split_whitespace().last().unwrap_or_default();
        html! { <button tabindex="-1" onclick={ui.on(Action::TypeCommand(line.clone()))}>{word}</button> }
    };
    html! {
        <div class="tool terminal">
            <div class="log" role="log" aria-label="Commands and their output" tabindex="0">
                <div>{log(ui)}</div>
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

/// The last commands, with the asides where they came.
fn log(ui: &Ui) -> Html {
    let (commands, prompt) = (&ui.state.commands, &ui.state.prompt);
    let first = commands.total - commands.log.len() as u32;
    let mut asides = prompt.asides.iter().peekable();
    let mut parts = Vec::new();
    if first > prompt.cleared {
        parts.push(html! {
            <p class="more">
                {format!("{} earlier commands are ", first - prompt.cleared)}
                {ui.button("link", None, "in the text", Action::UseTool(Tool::Text))}
            </p>
        });
    }
    for (place, command) in (first..).zip(&commands.log) {
        while let Some((_, own)) = asides.next_if(|(before, _)| *before <= place) {
            parts.push(aside(own));
        }
        parts.extend((place >= prompt.cleared).then(|| entry(command)));
    }
    parts.extend(asides.map(|(_, own)| aside(own)));
    parts.into_iter().collect()
}

fn entry(command: &CommandEntry) -> Html {
    let output = command.output.as_deref().map(|text| match command.refused {
        true => element("pre", "refused", text.trim_end().to_owned()),
        false => report(text),
    });
    html! { <>{element("div", "typed", command.text.clone())}{output}</> }
}

/// Its type gets smaller where that lets it fit.
fn report(text: &str) -> Html {
    let text = tightened(text);
    let columns = text.lines().map(|line| line.chars().count()).max();
    html! { <pre tabindex="0" style={format!("--columns: {}", columns.unwrap_or(0).max(1))}>{text}</pre> }
}

/// Without the columns of a wide table that are blank in every line, but one between two fields.
fn tightened(text: &str) -> String {
    const NARROW: usize = 44;
    let lines: Vec<Vec<char>> = text
        .trim_end()
        .lines()
        .map(|line| line.trim_end().chars().collect())
        .collect();
    let width = lines.iter().map(Vec::len).max().unwrap_or(0);
    let is_used = |column| {
        lines
            .iter()
            .any(|line| line.get(column).is_some_and(|c: &char| *c != ' '))
    };
    let kept: Vec<usize> = (0..width)
        .filter(|&column| width <= NARROW || is_used(column) || column > 0 && is_used(column - 1))
        .collect();
    let line = |line: &Vec<char>| kept.iter().filter_map(|column| line.get(*column)).collect();
    lines.iter().map(line).collect::<Vec<String>>().join("\n")
}

fn aside(aside: &Aside) -> Html {
    let line = |line: &str| match line.split_once('\t') {
        Some((name, meaning)) => html! { <p><b>{name}</b>{" "}{meaning}</p> },
        None => element("p", "", prose(line)),
    };
    html! {
        <>
            {element("div", "typed", aside.text.clone())}
            <section class={if aside.is_mistyped { "refused" } else { "help" }}>{for aside.output.lines().map(line)}</section>
        </>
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
    let current = ui.state.user();
    users.extend(["root", "alice", "bob", current]);
    users.sort_unstable();
    users.dedup();
    let user = |name: &str| html! { <option key={format!("{name} {current}")} selected={name == current}>{name}</option> };
    html! {
        <div class="prompt">
            <select aria-label="User" onchange={ui.on_value(Action::SetUser)}>{for users.into_iter().map(user)}</select>
            {"$"}
            <input aria-label="Command" placeholder="squeue, sbatch -n4 -t30, help …" value={prompt.typed.clone()}
                spellcheck="false" autocapitalize="off" autocomplete="off" autocorrect="off" enterkeyhint="send"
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
