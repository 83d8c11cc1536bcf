//! The run on screen beside a pinned one.

use slurmscope::api::{Comparison, MovedJob, Parting};
use slurmscope::app::{List, Subject, duration};
use slurmscope_engine::protocol::Compared;
use yew::prelude::*;

use super::{Ui, boards, element, lists, panel, percent, prose, table};
use crate::state::Action;
use crate::widgets::Icon;

const SIDES: [&str; 2] = ["Pinned", "Now"];

pub fn view(ui: &Ui, compared: Option<&Compared>) -> Html {
    let Some(compared) = compared else {
        return html! {
            <div class="panel empty invitation">
                <p>{"Pin this run, then change the configuration, a job or the release. The two runs will stand side by side."}</p>
                {ui.button("primary", Some(Icon::Pin), "Pin this run", Action::Pin)}
            </div>
        };
    };
    let actions = html! {
        <>
            {ui.button("quiet", Some(Icon::Pin), "Pin this instead", Action::Pin)}
            {ui.button("quiet", None, "Back to pinned", Action::ReturnToPinned)}
            {ui.button("quiet", None, "Unpin", Action::Unpin)}
        </>
    };
    let body = html! { <>{totals(compared)}{sides(&|side| timeline(ui, compared, side))}</> };
    html! {
        <>
            {panel("comparison", "Comparison", actions, body)}
            {match &compared.comparison.parting {
                Some(first) => parting(ui, first, &compared.clock),
                None => element("p", "panel empty", "The runs make the same decisions. Change the configuration, a job or the release."),
            }}
            {(compared.moved_total > 0).then(|| moved(ui, compared))}
        </>
    }
}

fn sides(side: &dyn Fn(usize) -> Html) -> Html {
    html! { <div class="sides"><div>{side(0)}</div><div>{side(1)}</div></div> }
}

fn totals(compared: &Compared) -> Html {
    let Comparison {
        unmoved,
        mean_wait,
        utilisation,
        ..
    } = &compared.comparison;
    let total = |name: &'static str, value: String| html! { <li>{element("small", "", name)}{element("b", "", value)}</li> };
    let change = |[before, after]: [String; 2]| {
        if before == after {
            before
        } else {
            format!("{before} → {after}")
        }
    };
    html! {
        <ul class="totals">
            {total("Jobs that moved", format!("{} of {}", compared.moved_total, compared.moved_total + unmoved))}
            {total("Mean wait", change(mean_wait.map(duration)))}
            {total("Utilisation", change(utilisation.map(|used| percent(used.into(), 100.0))))}
        </ul>
    }
}

fn timeline(ui: &Ui, compared: &Compared, side: usize) -> Html {
    let svg = &compared.timelines[side];
    let (label, name) = [
        ("Save the pinned timeline as SVG", "pinned.svg"),
        ("Save the timeline as SVG", "timeline.svg"),
    ][side];
    let line = |line: &String| element(["del", "ins"][side], "", line.clone());
    html! {
        <>
            <div class="side-head">{element("h3", "", SIDES[side])}{boards::save(ui, label, name, svg)}</div>
            {boards::figure(ui, svg)}
            {for compared.own_lines[side].iter().map(line)}
            {lists::more(ui, List::ChangedLines, compared.own_lines[side].len(), compared.own_lines_total[side], "lines")}
        </>
    }
}

fn parting(ui: &Ui, parting: &Parting, clock: &str) -> Html {
    let inspect = parting.step[1].parse().ok().map(|at| {
        let action = Action::Inspect(at, Subject::Job(parting.job[1].clone()));
        ui.button("quiet", None, "Go to this step", action)
    });
    let beside = html! { <>{element("p", "note", format!("at {clock}"))}{inspect}</> };
    let decision = |side: usize| html! { <>{element("h3", "", SIDES[side])}{element("p", "", prose(&parting.decision[side]))}</> };
    panel("parting", "Where the runs part", beside, sides(&decision))
}

fn moved(ui: &Ui, compared: &Compared) -> Html {
    let row = |moved: &MovedJob| {
        let trend = match moved.start.map(|start| start.unwrap_or(i64::MAX)) {
            [before, after] if after < before => "earlier",
            [before, after] if after > before => "later",
            _ => "",
        };
        html! {
            <tr class={classes!(ui.is_chosen(&moved.job).then_some("chosen"))}>
                {element("td", "", ui.job(&moved.job, &moved.job))}
                {element("td", trend, moved.change.clone())}
                {for moved.fate.iter().map(|fate| element("td", "", fate.clone()))}
            </tr>
        }
    };
    let (jobs, total) = (&compared.comparison.moved, compared.moved_total);
    let rows = element("tbody", "", jobs.iter().map(row).collect::<Html>());
    let body = html! {
        <>
            {table("", &["Job", "Change", SIDES[0], SIDES[1]], rows)}
            {lists::more(ui, List::MovedJobs, jobs.len(), total, "jobs")}
        </>
    };
    panel("moved", "Jobs that moved", Html::default(), body)
}
