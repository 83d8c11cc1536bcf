//! The run on screen beside a pinned one.

use slurmscope::api::{GroupChange, Grouping, Metric, MovedJob, Parting, Trend};
use slurmscope::app::{List, Subject};
use slurmscope_engine::protocol::Compared;
use yew::prelude::*;

use super::markup::{element, panel, prose, table};
use super::{Ui, boards, lists, reproduction};
use crate::state::{Action, Effect};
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
            {take_away(ui, "comparison.txt", (!compared.is_measuring).then_some(&compared.printed))}
        </>
    };
    html! {
        <>
            {compared.comparison.reproduction.as_ref().map(|recorded| reproduction::line(ui, recorded))}
            {panel("comparison", "Comparison", actions, metrics(ui, compared))}
            {(!compared.is_measuring && !compared.comparison.groups.is_empty()).then(|| groups(compared))}
            {panel("runs", "The two runs", Html::default(), sides(&|side| timeline(ui, compared, side)))}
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

/// Buttons that copy the text and save it, once there is one.
pub fn take_away(ui: &Ui, name: &str, text: Option<&String>) -> Html {
    let save = |text: &String| Effect::Download {
        name: name.to_owned(),
        text: text.clone(),
    };
    html! {
        <>
            {ui.icon_button(Icon::Copy, "Copy these figures", text.map(|text| Action::Perform(Effect::Copy(text.clone()))))}
            {ui.icon_button(Icon::Download, "Save these figures", text.map(|text| Action::Perform(save(text))))}
        </>
    }
}

pub const fn trend_class(trend: Trend) -> &'static str {
    match trend {
        Trend::Gain => "gain",
        Trend::Loss => "loss",
        Trend::Same | Trend::Noise => "even",
    }
}

fn metrics(ui: &Ui, compared: &Compared) -> Html {
    let comparison = &compared.comparison;
    let row = |(metric, trend): (Metric, Trend)| {
        let noise = comparison
            .noise
            .map(|noise| format!(" ({})", metric.text(&noise)));
        let verdict = match trend {
            Trend::Same => element("td", "even", trend.word()),
            _ if compared.is_measuring => element("td", "even", "…"),
            Trend::Noise => element(
                "td",
                "even",
                format!("{}{}", trend.word(), noise.unwrap_or_default()),
            ),
            _ => element("td", trend_class(trend), trend.word()),
        };
        html! {
            <tr>
                <th scope="row">{metric.names().0}</th>
                {for comparison.metrics.iter().map(|run| element("td", "", metric.text(run)))}
                {verdict}
            </tr>
        }
    };
    let rows = element("tbody", "", comparison.trends().map(row).collect::<Html>());
    let moved = format!(
        "{} of {} jobs moved.",
        compared.moved_total,
        compared.moved_total + comparison.unmoved
    );
    let notes = [
        Some(moved.as_str()),
        comparison
            .played_on
            .then_some("Both queues are played on to their ends, and no new jobs come."),
        match (compared.is_measuring, comparison.noise) {
            (true, _) => Some("Measuring the noise…"),
            (false, Some(_)) => Some(
                "Noise is how far a figure ranges when the pinned run's jobs come some seconds earlier or later.",
            ),
            (false, None) => None,
        },
    ];
    html! {
        <>
            <div class="outcome-and-cause">
                {table("metrics", &["Figure", SIDES[0], SIDES[1], "Change"], rows)}
                {changed_lines(ui, compared)}
            </div>
            {element("p", "footnote", notes.into_iter().flatten().collect::<Vec<_>>().join(" "))}
        </>
    }
}

/// Whoever is sent a comparison needs these before its figures mean anything.
fn changed_lines(ui: &Ui, compared: &Compared) -> Option<Html> {
    let side = |side: usize| {
        let lines = &compared.own_lines[side];
        html! {
            if !lines.is_empty() {
                <h3>{["Only in the pinned run", "Only now"][side]}</h3>
                {for lines.iter().map(|line| element(["del", "ins"][side], "", line.clone()))}
                {lists::more(ui, List::ChangedLines, lines.len(), compared.own_lines_total[side], "lines")}
            }
        }
    };
    (compared.own_lines_total != [0, 0]).then(|| html! {
        <div class="changed-lines" tabindex="0" role="group" aria-label="The lines that differ">{side(0)}{side(1)}</div>
    })
}

fn groups(compared: &Compared) -> Html {
    let row = |group: &GroupChange| {
        let [name, jobs, before, after, _] = group.cells();
        html! {
            <tr>
                <th scope="row">{name}</th>
                {element("td", "", jobs.replace("->", "→"))}
                {element("td", "", before)}
                {element("td", trend_class(group.trend), html! { <>{after}<span class="unseen">{", "}{group.trend.word()}</span></> })}
            </tr>
        }
    };
    let kind = |(by, heading): (Grouping, &'static str)| {
        let rows: Vec<Html> = compared.comparison.affected(by).map(row).collect();
        (!rows.is_empty()).then(|| html! {
            <div tabindex="0" role="group" aria-label={format!("By {}", by.name())}>
                {table("metrics", &[heading, "Jobs", SIDES[0], SIDES[1]], element("tbody", "", Html::from_iter(rows)))}
            </div>
        })
    };
    let kinds = Grouping::ALL
        .into_iter()
        .zip(["User", "Account", "Partition", "Size"])
        .filter_map(kind);
    let note = element(
        "p",
        "note",
        "mean waits that differ by more than their noise",
    );
    panel(
        "groups",
        "Who gains and loses",
        note,
        element("div", "kinds", kinds.collect::<Html>()),
    )
}

fn timeline(ui: &Ui, compared: &Compared, side: usize) -> Html {
    let svg = &compared.timelines[side];
    let (label, name) = [
        ("Save the pinned timeline as SVG", "pinned.svg"),
        ("Save the timeline as SVG", "timeline.svg"),
    ][side];
    html! {
        <>
            <div class="side-head">{element("h3", "", SIDES[side])}{boards::save(ui, label, name, svg)}</div>
            {boards::figure(ui, svg)}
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
