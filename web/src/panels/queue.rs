//! The jobs: those that wait in the order of the pass, then those that run, then those that ended.

use slurmscope::app::{
    Field, JobRow, Order, PassResult, Queue, Seconds, SortKey, Subject, Term, duration,
};
use yew::prelude::*;

use super::Ui;
use super::lists::MOST_SKIMMED;
use super::markup::{element, panel, table};
use crate::state::Action;
use crate::widgets::{Icon, Scroller};

const SORT_KEYS: [(&str, SortKey); 9] = [
    ("In queue order", SortKey::Queue),
    ("By id", SortKey::Id),
    ("By user", SortKey::User),
    ("By partition", SortKey::Partition),
    ("By reason", SortKey::Reason),
    ("By CPUs", SortKey::Cpus),
    ("By time limit", SortKey::TimeLimit),
    ("By submission", SortKey::Submitted),
    ("By start", SortKey::Start),
];

pub fn view(ui: &Ui, queue: &Queue, now: Seconds) -> Html {
    let (view, is_long) = (&ui.state.view, queue.all_rows > MOST_SKIMMED);
    let waiting = match view.order == Order::default() {
        true => "Waiting, in the order of the pass",
        false => "Waiting",
    };
    let lists = [
        (waiting, &queue.waiting, queue.waiting_total),
        ("Running", &queue.running, queue.running_total),
        ("Ended or refused", &queue.ended, queue.ended_total),
    ];
    let mut earlier = 0;
    let bodies = lists.into_iter().filter(|(.., total)| *total > 0).map(|(title, rows, total)| {
        let above = queue.first_row.saturating_sub(earlier).min(total);
        let below = total - above - rows.len() as u32;
        earlier += total;
        html! {
            <tbody key={title} style={format!("--above: {above}; --below: {below}")}>
                <tr><th colspan="4" scope="rowgroup">{title}{element("span", "count", total)}</th></tr>
                <>{for rows.iter().zip(above..).map(|(job, place)| row(ui, job, place, now))}</>
            </tbody>
        }
    });
    let jobs = table(
        "jobs",
        &["Job", "Owner", "Request", "State"],
        bodies.collect(),
    );
    let body = match (queue.all_rows, queue.total()) {
        (0, _) => element(
            "p",
            "empty",
            "No jobs yet. Submit one under Forms, or in the Terminal.",
        ),
        (_, 0) => element("p", "empty", "No job passes the filter."),
        (_, ..=MOST_SKIMMED) => jobs,
        (_, rows) => html! {
            <Scroller {rows} listing={(view.filter.clone(), view.order)} chosen_row={queue.chosen_row} send={ui.send.clone()}
                subject={ui.state.scene.as_ref().and_then(|scene| scene.subject.clone())}>
                {jobs}
            </Scroller>
        },
    };
    let beside = html! {
        <>
            if queue.total() < queue.all_rows { {element("p", "note", format!("{} of {} jobs", queue.total(), queue.all_rows))} }
            if is_long { {sorting(ui, view.order)} }
        </>
    };
    panel(
        "queue",
        "Queue",
        beside,
        html! { <>{is_long.then(|| states(ui))}{body}</> },
    )
}

fn sorting(ui: &Ui, order: Order) -> Html {
    let keys = SORT_KEYS.map(|(label, by)| {
        (
            label,
            by == order.by,
            Action::SortQueue(Order {
                by,
                is_reversed: false,
            }),
        )
    });
    let (icon, is_reversed) = match order.is_reversed {
        true => (Icon::Falling, false),
        false => (Icon::Rising, true),
    };
    html! {
        <>
            {ui.menu("Sort the queue", keys)}
            {ui.icon_button(icon, "Reverse the order", Some(Action::SortQueue(Order { is_reversed, ..order })))}
        </>
    }
}

fn states(ui: &Ui) -> Html {
    let filter = &ui.state.view.filter;
    let any = || filter.clone().without(|term| term.field == Field::State);
    let state = |(label, state)| {
        let only = any().with(Term::new(Field::State, state));
        ui.choice(
            label,
            filter.values(Field::State).eq([state]),
            Action::ShowFilter(only),
        )
    };
    html! {
        <div class="segments" role="group" aria-label="Jobs to list">
            {ui.choice("All", *filter == any(), Action::ShowFilter(any()))}
            {for [("Waiting", "waiting"), ("Running", "running"), ("Ended", "ended")].map(state)}
        </div>
    }
}

fn row(ui: &Ui, job: &JobRow, key: u32, now: Seconds) -> Html {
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
        <tr {key} class={classes!(ui.is_chosen(&job.job).then_some("chosen"))}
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
