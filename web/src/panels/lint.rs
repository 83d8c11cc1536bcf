//! What is wrong with the configuration, and what an upgrade would change.

use slurmscope::api::{Grade, LintFinding, LintReport};
use slurmscope::app::Release;
use yew::prelude::*;

use super::markup::{element, prose, sentence};
use super::{Ui, lists};
use crate::state::Action;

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
    let series = Release::MEASURED.map(|Release(year, month, _)| format!("{year}.{month:02}"));
    let newer = (series.iter().map(String::as_str)).filter(|release| *release > own);
    let option = |release: &str| {
        html! { <option value={release.to_owned()} selected={chosen == Some(release)}>{"an upgrade to "}{release}</option> }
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
