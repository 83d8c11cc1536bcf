//! Priorities, limits, the account tree and preemptions.

use slurmscope::app::{
    AccountRow, Factor, Gauge, List, Part, Policy, Preemption, Priority, Seconds, duration,
};
use yew::prelude::*;

use super::markup::{colour, element, panel, percent, prose, slice, table};
use super::{Ui, lists};

pub fn view(ui: &Ui, policy: &Policy, now: Seconds) -> Html {
    if *policy == Policy::default() {
        let text = "No priorities, limits or accounts are at work at this step. They appear for waiting jobs under `priority/multifactor`, and once `sacctmgr` has added accounts.";
        return element("p", "panel empty", prose(text));
    }
    let list = |class, title, count: usize, items: Html, more: Html| {
        (count > 0).then(|| {
            panel(
                class,
                title,
                Html::default(),
                html! { <>{element("ul", "", items)}{more}</> },
            )
        })
    };
    let (gauges, preemptions) = (&policy.gauges, &policy.preemptions);
    html! {
        <>
            {(!policy.priorities.is_empty()).then(|| priorities(ui, &policy.priorities, policy.priorities_total))}
            {list("gauges", "Limits on this job", gauges.len(), gauges.iter().map(|one| gauge(ui, one, now)).collect(), Html::default())}
            {list("preemptions", "Preemptions", preemptions.len(), preemptions.iter().map(|one| preemption(ui, one, now)).collect(),
                lists::more(ui, List::Preemptions, preemptions.len(), policy.preemptions_total, "preemptions"))}
            {(!policy.accounts.is_empty()).then(|| accounts(ui, &policy.accounts, policy.accounts_total))}
        </>
    }
}

fn priorities(ui: &Ui, jobs: &[Priority], total: u32) -> Html {
    let gained = |job: &Priority| {
        job.factors
            .iter()
            .map(|factor| factor.points.max(0.0))
            .sum::<f64>()
    };
    let most = jobs.iter().map(gained).fold(0.0, f64::max);
    let tiers_differ = jobs.iter().any(|job| job.tier != jobs[0].tier);
    let shade = |factor: &Factor| format!("--shade: var(--series-{})", factor.series % 8);
    let counts = |&(place, _): &(usize, &Factor)| {
        jobs.iter().any(|job| {
            job.factors
                .get(place)
                .is_some_and(|factor| factor.points > 0.0)
        })
    };
    let key =
        |(_, factor): (usize, &Factor)| html! { <li style={shade(factor)}>{&factor.name}</li> };
    let row = |job: &Priority| {
        let named = |factor: &Factor| format!("{} {}", factor.name, factor.points as i64);
        let piece =
            |factor: &Factor| slice("", factor.points, most, &shade(factor), Some(named(factor)));
        let parts: Vec<String> = job
            .factors
            .iter()
            .filter(|factor| factor.points != 0.0)
            .map(named)
            .collect();
        html! {
            <tr class={classes!(ui.is_chosen(&job.job).then_some("chosen"))}>
                <td>{ui.job(&job.job, &job.job)}</td>
                <td>{&job.user}<small>{&job.partition}{tiers_differ.then(|| format!(", tier {}", job.tier))}</small></td>
                <td><span class="bar">{for job.factors.iter().map(piece)}</span><small>{parts.join(" · ")}</small></td>
                <td>{job.total}</td>
            </tr>
        }
    };
    let is_unexplained = |job: &Priority| {
        let sum: f64 = job.factors.iter().map(|factor| factor.points).sum();
        // Each part is rounded, and a waiting job has at least 1.
        (sum.max(1.0) - f64::from(job.total)).abs() > job.factors.len() as f64
    };
    let legend = html! { <ul class="legend">{for jobs[0].factors.iter().enumerate().filter(counts).map(key)}</ul> };
    let rows = element("tbody", "", jobs.iter().map(row).collect::<Html>());
    panel(
        "priorities",
        "Priority",
        legend,
        html! {
            <>
                {table("", &["Job", "Owner", "Made up of", "Priority"], rows)}
                if jobs.iter().any(is_unexplained) {
                    <p class="footnote">{"Where the parts don't add up, the priority was pasted or worked out earlier. The parts are what the weights give now."}</p>
                }
                {lists::more(ui, List::Priorities, jobs.len(), total, "waiting jobs")}
            </>
        },
    )
}

fn gauge(ui: &Ui, gauge: &Gauge, now: Seconds) -> Html {
    let Gauge {
        used, asked, limit, ..
    } = gauge;
    let wanted = used.saturating_add(*asked);
    let whole = wanted.max(*limit) as f64;
    let part = |part: &Part| {
        slice(
            "",
            part.amount as f64,
            whole,
            &colour(&part.job),
            Some(format!("Job {}: {}", part.job, part.amount)),
        )
    };
    let listed: u64 = gauge.parts.iter().map(|part| part.amount).sum();
    let frees = gauge.frees_at.map(|moment| {
        format!(
            " Enough is free in {}.",
            duration(moment.saturating_sub(now))
        )
    });
    html! {
        <li class={classes!(gauge.holds_job.then_some("over"))}>
            {element("strong", "", gauge.name.clone())}{gauge.holds_job.then(|| element("span", "tag", "holds it"))}{" "}{gauge.line.map(|line| ui.line(line))}
            <span class="bar" style={format!("--limit: {}", percent(*limit as f64, whole))}>
                {for gauge.parts.iter().map(part)}
                {slice("", used.saturating_sub(listed) as f64, whole, "", None)}
                {slice("asked", *asked as f64, whole, "", Some(format!("This job: {asked}")))}
            </span>
            {&gauge.sentence}{frees}
            {lists::folded(gauge.parts.iter().map(|part| ui.job(&part.job, &part.job)).collect(), 12, |jobs| element("span", "sources", jobs))}
        </li>
    }
}

fn preemption(ui: &Ui, preemption: &Preemption, now: Seconds) -> Html {
    let when = match now.saturating_sub(preemption.time) {
        0 => "just now".to_owned(),
        passed => format!("{} ago", duration(passed)),
    };
    html! {
        <li>
            {ui.job(&preemption.by, &preemption.by)}{" displaced "}{ui.job(&preemption.victim, &preemption.victim)}
            {" "}{when}
            {element("small", "", prose(&preemption.sentence))}
        </li>
    }
}

fn accounts(ui: &Ui, rows: &[AccountRow], total: u32) -> Html {
    let share = |part: f64| {
        html! { <td>{element("span", "bar", slice("", part, 1.0, "", None))}<small>{percent(part, 1.0)}</small></td> }
    };
    let factor = |factor: f64| {
        let thousandths = (factor * 1000.0 + 0.5) as u32;
        format!("{}.{:03}", thousandths / 1000, thousandths % 1000)
    };
    let row = |row: &AccountRow| {
        html! {
            <tr class={classes!(row.in_focus.then_some("chosen"))}>
                <td style={format!("--depth: {}", row.depth)}>
                    {element(if row.is_user { "span" } else { "strong" }, "", row.name.clone())}
                </td>
                <td>{row.shares.map_or("parent".to_owned(), |shares| shares.to_string())}</td>
                {share(row.normalised_shares)}
                {share(row.effective_usage)}
                <td>{row.fair_share.map(factor)}</td>
            </tr>
        }
    };
    let more = lists::more(ui, List::Accounts, rows.len(), total, "accounts and users");
    let headings = [
        "Account or user",
        "Shares",
        "Entitled to",
        "Has used",
        "Fair share",
    ];
    let rows = element("tbody", "", rows.iter().map(row).collect::<Html>());
    panel(
        "accounts",
        "Accounts",
        Html::default(),
        html! { <>{table("", &headings, rows)}{more}</> },
    )
}
