//! The jobs: those that wait in the order of the pass, then those that run, then those that ended.

use slurmscope::api::app::{JobRow, PassResult, Queue, Seconds, Subject, duration};
use yew::prelude::*;

use super::{Ui, element, panel, table};
use crate::state::Action;

pub fn view(ui: &Ui, queue: &Queue, now: Seconds) -> Html {
    let lists = [
        (
            "Waiting, in the order of the pass",
            &queue.waiting,
            queue.waiting_total,
        ),
        ("Running", &queue.running, queue.running_total),
        ("Ended or refused", &queue.ended, queue.ended_total),
    ];
    let list = |&(title, rows, total): &(&str, &Vec<JobRow>, u32)| {
        let count = match rows.len() {
            0 => return Html::default(),
            shown if shown < total as usize => format!("{shown} rows of {total} jobs"),
            _ => total.to_string(),
        };
        html! {
            <tbody>
                <tr><th colspan="4" scope="rowgroup">{title}{element("span", "count", count)}</th></tr>
                {for rows.iter().map(|job| row(ui, job, now))}
            </tbody>
        }
    };
    let body = if lists.iter().all(|(_, rows, _)| rows.is_empty()) {
        element(
            "p",
            "empty",
            "No jobs yet. Submit one under Forms, or in the Terminal.",
        )
    } else {
        table(
            "jobs",
            &["Job", "Owner", "Request", "State"],
            lists.iter().map(list).collect(),
        )
    };
    panel("queue", "Queue", Html::default(), body)
}

fn row(ui: &Ui, job: &JobRow, now: Seconds) -> Html {
    let verdict = job.verdict.map(|verdict| match verdict {
        PassResult::Current => ("current", "its turn"),
        PassResult::Started => ("started", "started"),
        PassResult::Planned => ("planned", "planned"),
        PassResult::Waits => ("waits", "tested"),
        PassResult::NotReached => ("waits", "not reached"),
    });
    let when = job
        .start
        .filter(|&start| start > now)
        .map(|start| format!("in {}", duration(start - now)));
    let place = (!job.nodes.is_empty()).then(|| format!("on {}", job.nodes));
    let outlook: Vec<String> = when.into_iter().chain(place).collect();
    html! {
        <tr class={classes!(ui.is_chosen(&job.job).then_some("chosen"))}
            onclick={ui.on(Action::Choose(Subject::Job(job.job.clone())))}>
            <td>{ui.job(&job.job, &job.label)}</td>
            <td>{&job.user}<small>{&job.name}</small></td>
            <td>{&job.request}<small>{format!("{} in {}", job.time_limit, job.partition)}</small></td>
            <td>
                <code>{job.reason.as_ref().unwrap_or(&job.state)}</code>
                {verdict.map(|(class, word)| html! { <span class={classes!("tag", class)}>{word}</span> })}
                <small>{outlook.join(" ")}</small>
            </td>
        </tr>
    }
}
