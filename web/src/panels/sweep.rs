//! A sweep: the settings to vary, and the table that fills in.

use slurmscope::api::{Metric, Metrics, Trend};
use slurmscope::app::sweep::{SweepRow, SweepTable};
use yew::prelude::*;

use super::comparison::trend_class;
use super::markup::{element, panel, prose, slice};
use super::{Ui, reproduction, trade_offs};
use crate::state::{Action, Effect, SweepAction};
use crate::widgets::Icon;

/// Each with values that show their form.
const SUGGESTIONS: [(&str, &str); 12] = [
    ("bf_window", "720, 1440, 4320"),
    ("bf_max_job_test", "100, 500, 2000"),
    ("bf_max_job_user", "5, 20, 100"),
    ("bf_resolution", "60, 600"),
    ("PriorityWeightAge", "0, 1000"),
    ("PriorityWeightFairshare", "0, 10000"),
    ("PriorityWeightJobSize", "0, 1000"),
    ("qos:normal:MaxTRESPerUser", "gres/gpu=4, gres/gpu=8"),
    ("qos:normal:MaxJobsPerUser", "10, 50"),
    ("AccountingStorageEnforce", "limits"),
    ("NodeCnt", "64, 80"),
    ("Release", "25.11.7, 26.05.3"),
];

pub fn view(ui: &Ui) -> Html {
    let table = ui.state.sweep.table.as_ref();
    html! {
        <>
            {table.and_then(|table| table.reproduction.as_ref()).map(|recorded| reproduction::line(ui, recorded))}
            {panel("sweep", "Sweep", element("p", "note", "plays the scenario under each combination of values"), form(ui))}
            {table.filter(|table| !table.rows.is_empty()).map(|table| trade_offs::view(ui, table))}
            {table.filter(|table| table.given.is_some()).map(|table| results(ui, table))}
        </>
    }
}

fn form(ui: &Ui) -> Html {
    let sweep = &ui.state.sweep;
    let field = |(row, [name, values]): (usize, &[String; 2])| {
        let typed =
            |column| ui.on_value(move |text| Action::Sweep(SweepAction::Type(row, column, text)));
        let example = SUGGESTIONS.iter().find(|(known, _)| known == name);
        let remove =
            (sweep.fields.len() > 1).then_some(Action::Sweep(SweepAction::RemoveSetting(row)));
        html! {
            <div class="swept">
                <input aria-label={format!("Setting {}", row + 1)} placeholder="A setting or limit" list="swept-settings"
                    spellcheck="false" autocapitalize="off" value={name.clone()} oninput={typed(0)} />
                <input aria-label={format!("Values of setting {}", row + 1)} spellcheck="false" autocapitalize="off"
                    placeholder={example.map_or("Values, with commas between", |(_, values)| values)}
                    value={values.clone()} oninput={typed(1)} />
                {ui.icon_button(Icon::Close, "Remove this setting", remove)}
            </div>
        }
    };
    let start = ui.send.reform(|event: SubmitEvent| {
        event.prevent_default();
        Action::Sweep(SweepAction::Start)
    });
    let counts = sweep
        .results
        .as_ref()
        .map(|results| (results.played(), results.runs()));
    let status = match counts {
        Some((played, runs)) if sweep.is_running => format!("{played} of {runs} runs played"),
        Some((played, runs)) if played < runs => format!("Stopped after {played} of {runs} runs"),
        None if sweep.is_running => "Checking the values".to_owned(),
        _ => String::new(),
    };
    html! {
        <form onsubmit={start}>
            {for sweep.fields.iter().enumerate().map(field)}
            <datalist id="swept-settings">{for SUGGESTIONS.iter().map(|(name, _)| html! { <option value={*name} /> })}</datalist>
            <div class="buttons">
                <button class="primary">{Icon::Play.html()}<span>{"Run the sweep"}</span></button>
                {ui.button("", Some(Icon::Plus), "Another setting", Action::Sweep(SweepAction::AddSetting))}
                {sweep.is_running.then(|| ui.button("", None, "Stop", Action::Sweep(SweepAction::Stop)))}
                <p class="note" role="status">{status}</p>
            </div>
            {counts.filter(|_| sweep.is_running).map(|(played, runs)| html! {
                <span class="bar" aria-hidden="true">{slice("", played as f64, runs as f64, "", None)}</span>
            })}
            {sweep.fault.as_ref().map(|fault| html! { <p class="caution" role="alert">{prose(fault)}</p> })}
        </form>
    }
}

fn results(ui: &Ui, table: &SweepTable) -> Html {
    let (metrics, has_best) = (table.metrics(), table.has_best());
    let plain = |name: &'static str, figures: &Metrics| {
        html! {
            <tr>
                <th scope="row">{name}</th>
                {for metrics.iter().map(|metric| element("td", "even", metric.text(figures)))}
            </tr>
        }
    };
    let cell = |row: &SweepRow, metric: Metric| {
        let trend = table.trend(row, metric);
        let word = matches!(trend, Trend::Gain | Trend::Loss)
            .then(|| element("span", "unseen", format!(", {}", trend.word())));
        let class = if word.is_some() {
            trend_class(trend)
        } else {
            ""
        };
        element(
            "td",
            class,
            html! { <>{metric.text(&row.metrics)}{word}</> },
        )
    };
    let combination = |row: &SweepRow| {
        html! {
            <tr>
                <th scope="row">
                    <button class="link" title={format!("Compare {}", table.name(row))}
                        onclick={ui.on(Action::Sweep(SweepAction::Compare(row.clone())))}>{row.values.join(", ")}</button>
                    {(has_best && row.best).then(|| element("span", "tag started", "best"))}
                </th>
                {for metrics.iter().map(|metric| cell(row, *metric))}
            </tr>
        }
    };
    let names: Vec<&str> = table
        .settings
        .iter()
        .map(|setting| setting.name.as_str())
        .collect();
    let save = Effect::Download {
        name: "sweep.csv".to_owned(),
        text: table.csv(),
    };
    let beside = html! {
        <>
            {element("p", "note", "choose one to compare it with the scenario as given")}
            {ui.icon_button(Icon::Copy, "Copy the table", Some(Action::Perform(Effect::Copy(table.to_string()))))}
            {ui.icon_button(Icon::Download, "Save the table as CSV", Some(Action::Perform(save)))}
        </>
    };
    let is_outdated = *ui.state.sweep.text != ui.state.scenario.text();
    let body = html! {
        <>
            <div class="scrolls" tabindex="0" role="group" aria-label="The table of combinations">
                <table class="metrics">
                    <thead><tr><th>{names.join(", ")}</th>{for metrics.iter().map(|metric| element("th", "", metric.names().0))}</tr></thead>
                    <tbody>
                        {table.given.as_ref().map(|given| plain("As given", given))}
                        {table.noise.as_ref().map(|noise| plain("Noise", noise))}
                        {for table.rows.iter().map(combination)}
                    </tbody>
                </table>
            </div>
            <p class="footnote">
                {"Green is better than as given, and red is worse"}
                {if table.noise.is_some() { ", by more than the noise: how far a figure ranges when the jobs come some seconds later." } else { "." }}
                {is_outdated.then_some(" “As given” is the scenario as it was when the sweep began.")}
            </p>
        </>
    };
    panel("combinations", "Combinations", beside, body)
}
