//! A sweep's combinations as points, of mean wait against CPU use.

use slurmscope::api::{Metric, Metrics};
use slurmscope::app::sweep::{SweepRow, SweepTable};
use slurmscope::app::wait_text;
use yew::prelude::*;

use super::Ui;
use super::markup::{element, panel, percent};
use crate::state::{Action, SweepAction};

/// The values that an axis runs between.
struct Scale {
    least: f64,
    most: f64,
}

impl Scale {
    /// It is at least a few times the noise, so that noise never looks like a difference.
    fn of(table: &SweepTable, metric: Metric, shortest: f64) -> Self {
        let runs = table
            .given
            .iter()
            .chain(table.rows.iter().map(|row| &row.metrics));
        let values = runs.filter_map(|run| metric.of(run));
        let (least, most) = (
            values.clone().fold(f64::MAX, f64::min),
            values.fold(0.0, f64::max),
        );
        let noise = table
            .noise
            .and_then(|noise| metric.of(&noise))
            .unwrap_or(0.0);
        let length = (1.3 * (most - least)).max(4.0 * noise).max(shortest);
        let least = ((least + most - length) / 2.0).max(0.0);
        Self {
            least,
            most: least + length,
        }
    }

    fn share(&self, amount: f64) -> String {
        percent(amount, self.most - self.least)
    }

    fn ticks(&self) -> [f64; 3] {
        [self.least, self.least.midpoint(self.most), self.most]
    }
}

pub fn view(ui: &Ui, table: &SweepTable) -> Html {
    let (across, up) = (
        Scale::of(table, Metric::CpuUse, 1.0),
        Scale::of(table, Metric::MeanWait, 60.0),
    );
    let place = |run: &Metrics| {
        format!(
            "left: {}; bottom: {};",
            across.share(run.cpu_use - across.least),
            up.share(run.mean_wait as f64 - up.least)
        )
    };
    let has_best = table.has_best();
    let point = |row: &SweepRow| {
        let [wait, used] =
            [Metric::MeanWait, Metric::CpuUse].map(|metric| metric.text(&row.metrics));
        // The table below has the same buttons, in an order that keys can follow.
        html! {
            <i class={classes!("point", (has_best && row.best).then_some("best"))} style={place(&row.metrics)}
                title={format!("{}: mean wait {wait}, CPU use {used}", table.name(row))}
                onclick={ui.on(Action::Sweep(SweepAction::Compare(row.clone())))} />
        }
    };
    let noise = table.given.zip(table.noise).map(|(given, noise)| {
        let size = format!(
            "width: {}; height: {};",
            across.share(2.0 * noise.cpu_use),
            up.share(2.0 * noise.mean_wait as f64)
        );
        html! { <i class="noise" style={place(&given) + &size} /> }
    });
    let key = |class: &'static str, label: &'static str| element("li", class, label);
    let legend = html! {
        <ul class="legend">
            {has_best.then(|| key("best", "best trade-off"))}{key("other", "combination")}{key("given", "as given")}
            {noise.is_some().then(|| key("limit", "within its noise"))}
        </ul>
    };
    let body = html! {
        <div class="scatter" role="img" aria-label="Mean wait against CPU use, with a point for each row of the table below">
            <p class="up-name">{"Mean wait"}</p>
            <ul class="up">{for up.ticks().map(|wait| element("li", "", wait_text(wait as i64)))}</ul>
            <div class="plot">
                {noise}
                {table.given.map(|given| html! { <i class="given" style={place(&given)} /> })}
                {for table.rows.iter().map(point)}
            </div>
            <ul class="across">{for across.ticks().map(|used| element("li", "", percent(used, 100.0)))}</ul>
            <p class="across-name">{"CPU use. Lower and further right is better."}</p>
        </div>
    };
    panel("trade-offs", "Wait against use", legend, body)
}
