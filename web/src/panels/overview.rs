//! The whole queue at a glance. Each figure narrows the boards to its jobs or nodes.

use std::rc::Rc;

use slurmscope::app::{Certainty, Field, Filter};
use slurmscope_engine::overview::OverviewLine;
use yew::prelude::*;

use super::Ui;
use super::markup::{element, panel, prose, slice};
use crate::state::Action;

pub fn view(ui: &Ui) -> Html {
    let Some(overview) = &ui.state.overview else {
        let body = element("p", "empty", "Grouping the waiting jobs by cause");
        return panel("overview", "The whole queue", Html::default(), body);
    };
    let column = |class, title, lines: &[Rc<OverviewLine>], first, none| {
        html! {
            <div {class}>
                <h3>{title}</h3>
                if lines.is_empty() { {element("p", "none", none)} }
                <ul class="lines">{for lines.iter().map(|own| line(ui, own, first))}</ul>
            </div>
        }
    };
    let body = html! {
        <div class="columns">
            {column("waiting", "Why they wait", &overview.groups, Field::Job, "No job waits.")}
            {column("holdups", "What holds up the most", &overview.holdups, Field::Job, "Nothing that is shown.")}
            {column("idle", "What stands idle", &overview.idle, Field::Node, "Nothing that is shown.")}
        </div>
    };
    let note = element("p", "note", overview.summary.clone());
    panel("overview", "The whole queue", note, body)
}

/// A click shows the figure's `first`: its jobs or its nodes.
fn line(ui: &Ui, line: &Rc<OverviewLine>, first: Field) -> Html {
    let mut terms = ui.state.view.filter.terms.iter();
    let shown = terms
        .find(|term| term.caption == line.text)
        .map(|term| term.field);
    let show = |field: Option<Field>| {
        let line = line.clone();
        ui.send.reform(move |_| {
            Action::ShowFilter(match field {
                Some(Field::Node) => Filter::nodes(&line.text, &line.nodes),
                Some(_) => Filter::jobs(&line.text, [&line.jobs]),
                None => Filter::default(),
            })
        })
    };
    let tone = match (first, line.is_grave) {
        (Field::Node, true) => "stranded",
        (Field::Node, false) => "spare",
        (_, true) => "never",
        (_, false) => "",
    };
    let doubt = match line.certainty {
        Certainty::Known => None,
        Certainty::Likely => Some(element("span", "doubt", "likely")),
        Certainty::Unknown => Some(element("span", "doubt unknown", "cause unknown")),
    };
    let other = match shown {
        Some(Field::Node) => (line.job_count > 0).then_some((Field::Job, "Show the waiting jobs")),
        _ => (!line.nodes.is_empty()).then_some((Field::Node, "Show the nodes")),
    };
    let (count, rest) = match line.text.split_once(' ') {
        Some((count, _)) if count.parse::<u64>().is_ok() => line.text.split_at(count.len()),
        _ => ("", &*line.text),
    };
    html! {
        <li>
            <button type="button" class={classes!("line", tone)} aria-pressed={shown.is_some().to_string()}
                onclick={show(shown.is_none().then_some(first))}>
                <b>{count}</b>{rest}{doubt}
                <span class="bar" aria-hidden="true">{slice("", line.share, 1.0, "", None)}</span>
            </button>
            if shown.is_some() {
                <div class="more">
                    if let Some((job, summary)) = &line.example {
                        <p>{ui.job(job, job)}{" "}{prose(summary)}</p>
                    }
                    if let Some((field, label)) = other {
                        <p><button type="button" class="link" onclick={show(Some(field))}>{label}</button></p>
                    }
                </div>
            }
        </li>
    }
}
