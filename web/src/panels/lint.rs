//! What is wrong with the configuration, and what an upgrade would change.

use slurmscope::api::{Grade, LintFinding, LintReport};
use yew::prelude::*;

use super::markup::{element, prose, sentence};
use super::{Ui, lists};
use crate::state::Action;

/// The releases that a site may move to, the newest first.
const UPGRADES: [&str; 6] = ["26.05", "25.11", "25.05", "24.11", "24.05", "23.11"];
const MOST_LISTED: usize = 20;

pub fn view(ui: &Ui) -> Html {
    let body = match &ui.state.lint.report {
        None => element("p", "note", "Checking…"),
        Some(Err(reason)) => element("p", "note", prose(&sentence(reason))),
        Some(Ok(report)) => findings(ui, report),
    };
    html! { <div class="tool lint" role="group" aria-label="Lint">{releases(ui)}{body}</div> }
}

fn releases(ui: &Ui) -> Html {
    let (own, chosen) = (ui.state.document.release.as_str(), ui.state.upgrade());
    let newer = UPGRADES.into_iter().filter(|release| *release > own);
    let option = |release: &'static str| {
        html! { <option value={release} selected={chosen == Some(release)}>{"an upgrade to "}{release}</option> }
    };
    html! {
        if newer.clone().next().is_some() {
            <label>
                {"Check for"}
                <select key={own} onchange={ui.on_value::<Event>(Action::LintFor)}>
                    <option value="" selected={chosen.is_none()}>{"Slurm "}{own}</option>
                    {for newer.map(option)}
                </select>
            </label>
        } else {
            <p class="note">{"Checked for Slurm "}{own}{"."}</p>
        }
    }
}

fn findings(ui: &Ui, report: &LintReport) -> Html {
    let group = |alike: &[LintFinding]| {
        let class = match alike[0].grade {
            Grade::WontStart => "fatal",
            Grade::DrainsOrRefuses => "grave",
            Grade::NotAsMeant => "doubtful",
        };
        let items = alike.iter().map(|one| finding(ui, one)).collect();
        html! {
            <div {class}>
                <h3>{alike[0].grade.heading()}{element("span", "count", alike.len())}</h3>
                {lists::folded(items, MOST_LISTED, |items| element("ul", "", items))}
            </div>
        }
    };
    html! {
        <>
            if report.findings.is_empty() { <p class="clean">{"Nothing found."}</p> }
            {for report.findings.chunk_by(|a, b| a.grade == b.grade).map(group)}
            {for report.notes.iter().map(|note| element("p", "note", prose(note)))}
        </>
    }
}

fn finding(ui: &Ui, finding: &LintFinding) -> Html {
    html! {
        <li>
            if finding.upgrade { <b>{"Upgrade: "}</b> }
            {prose(&finding.message)}{" "}{ui.line(finding.line)}
            {for finding.fix.iter().map(|fix| element("small", "", prose(fix)))}
        </li>
    }
}
