//! The jobs: those that wait in the order of the pass, then those that run, then those that ended.

use slurmscope::app::{JobRow, List, PassResult, Queue, Seconds, Subject, duration};
use yew::prelude::*;

use super::{Ui, boards, element, lists, panel, table};
use crate::state::Action;

/// Among more jobs than these, it is quicker to type an id.
const MOST_SKIMMED: u32 = 12;

pub fn view(ui: &Ui, queue: &Queue, now: Seconds) -> Html {
    let groups = [
        (
            "Waiting, in the order of the pass",
            &queue.waiting,
            queue.waiting_total,
            List::Waiting,
        ),
        (
            "Running",
            &queue.running,
            queue.running_total,
            List::Running,
        ),
        (
            "Ended or refused",
            &queue.ended,
            queue.ended_total,
            List::Ended,
        ),
    ];
    let list = |&(title, rows, total, list): &(&str, &Vec<JobRow>, u32, List)| {
        if rows.is_empty() {
            return Html::default();
        }
        html! {
            <tbody>
                <tr><th colspan="4" scope="rowgroup">{title}{element("span", "count", total)}</th></tr>
                {for rows.iter().map(|job| row(ui, job, now))}
                if rows.len() < total as usize {
                    <tr><td colspan="4">{lists::more(ui, list, rows.len(), total, "jobs")}</td></tr>
                }
            </tbody>
        }
    };
    let body = if groups.iter().all(|(_, rows, ..)| rows.is_empty()) {
        element(
            "p",
            "empty",
            "No jobs yet. Submit one under Forms, or in the Terminal.",
        )
    } else {
        table(
            "jobs",
            &["Job", "Owner", "Request", "State"],
            groups.iter().map(list).collect(),
        )
    };
    let is_long = groups.iter().map(|(.., total, _)| total).sum::<u32>() > MOST_SKIMMED;
    let finder = is_long.then(|| boards::finder(ui, "Ask about a job", "id", job_by_id));
    panel("queue", "Queue", finder.unwrap_or_default(), body)
}

/// `squeue` prints an array's waiting tasks as `7_[1-4]`, and may cut that short.
fn job_by_id(id: String) -> Subject {
    Subject::Job(id.split("_[").next().unwrap_or_default().to_owned())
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
