//! A history's replay against the waits that were really recorded.

use slurmscope::api::{Reproduction, WaitPair};
use slurmscope_engine::protocol::Board;
use yew::prelude::*;

use super::markup::{element, prose, table};
use super::{Ui, comparison};
use crate::state::Action;

pub fn view(ui: &Ui, recorded: &Reproduction) -> Html {
    let partitions = recorded
        .partitions
        .iter()
        .filter(|_| recorded.partitions.len() > 1);
    html! {
        <section class={classes!("panel", "reproduction", (!recorded.is_close).then_some("differs"))}
            aria-label="The replay against what happened">
            <div class="panel-head">
                <h2>{"The replay against what happened"}</h2>
                {element("p", "note", "simulated waits, with the recorded ones below")}
                {comparison::take_away(ui, "history.txt", Some(&recorded.to_string()))}
            </div>
            {element("p", "verdict-line", recorded.summary.clone())}
            {element("p", "note", recorded.starts())}
            <div class="kinds">
                {waits("Partition", [&recorded.all].into_iter().chain(partitions))}
                {(recorded.periods.len() > 1).then(|| waits("Submitted from", recorded.periods.iter()))}
            </div>
            if !recorded.causes.is_empty() {
                <h3>{"What could explain a gap"}</h3>
                <ul>{for recorded.causes.iter().map(|cause| element("li", "", prose(cause)))}</ul>
            }
        </section>
    }
}

fn waits<'a>(heading: &'static str, pairs: impl Iterator<Item = &'a WaitPair>) -> Html {
    let row = |pair: &WaitPair| {
        let [name, jobs, real_median, median, real_p95, p95] = pair.cells();
        let cell =
            |ours: String, real: String| html! { <td>{ours}<small>{"was "}{real}</small></td> };
        html! {
            <tr>
                <th scope="row">{name}{(!pair.is_close()).then(|| element("span", "tag", "differs"))}</th>
                {element("td", "", jobs)}{cell(median, real_median)}{cell(p95, real_p95)}
            </tr>
        }
    };
    html! {
        <div tabindex="0" role="group" aria-label={heading}>
            {table("metrics", &[heading, "Jobs", "Median", "95th percentile"], element("tbody", "", pairs.map(row).collect::<Html>()))}
        </div>
    }
}

/// For the top of figures that rest on the replay.
pub fn line(ui: &Ui, recorded: &Reproduction) -> Html {
    let more = ui.button(
        "link",
        None,
        "See where",
        Action::ShowBoard(Board::Workload),
    );
    html! { <p class={if recorded.is_close { "note" } else { "caution" }}>{&recorded.summary}{" "}{more}</p> }
}
