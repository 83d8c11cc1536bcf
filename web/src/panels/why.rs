//! The answer: Slurm's word and the real cause, when, the funnel, the causes, and the fixes.

use slurmscope::app::{
    Amounts, Answer, Blocker, Certainty, Filter, Finding, Remedy, RemedyKind, Sieve, UntriedFix,
};
use slurmscope_engine::protocol::Export;
use yew::prelude::*;

use super::markup::{element, prose, sentence, slice};
use super::ui::export;
use super::{Ui, forms};
use crate::state::{Action, Effect};
use crate::widgets::Icon;

/// In bytes. A longer command is only copied.
const LONGEST_READ: usize = 300;

pub fn view(ui: &Ui) -> Html {
    let state = ui.state;
    let body = match (&state.failure, &state.scene) {
        (Some(reason), _) => failure(reason),
        (None, None) if state.loading.is_some() => element("p", "empty", "Waiting for the engine…"),
        (None, None) if state.notice.is_some() && state.scenario.text().is_empty() => {
            element("p", "empty", "There is no scenario to show.")
        }
        (None, None) => element("p", "empty", "Playing the scenario…"),
        (None, Some(scene)) => match &scene.reply {
            Ok(reply) => answer(ui, &reply.answer, &reply.ticket),
            Err(reason) => html! {
                <div class="empty invitation">
                    {element("p", "", sentence(reason))}
                    if scene.subject.is_none() && scene.is_last && ui.may_edit() && ui.shows("editor") {
                        {forms::next_entry(ui)}
                    }
                </div>
            },
        },
    };
    html! { <section class="panel why" aria-label="Why">{body}</section> }
}

fn failure(reason: &str) -> Html {
    html! {
        <div class="verdict" role="alert">
            <h2>{"The engine stopped"}</h2>
            <p>{sentence(reason)}</p>
            <p>{"Your text is kept. Change it to try again."}</p>
        </div>
    }
}

fn answer(ui: &Ui, answer: &Answer, ticket: &str) -> Html {
    html! {
        <>
            <div class="verdict">
                <h2>{&answer.question}</h2>
                <div class="exports">
                    {ui.icon_button(Icon::Copy, "Copy as text", Some(Action::Perform(Effect::Copy(ticket.to_owned()))))}
                    {ui.icon_button(Icon::Download, "Save the answer as Markdown", Some(export(Export::Answer { site: ui.options.site.clone() })))}
                </div>
                if !answer.reason.is_empty() {
                    <p class="reason">{"Slurm says "}<code>{&answer.reason}</code>{answer.page.as_deref().map(|page| ui.book_link("What that means", page))}</p>
                }
                if !answer.meaning.is_empty() { <p class="meaning">{prose(&answer.meaning)}</p> }
                {summary(answer)}
                if !answer.outlook.is_empty() {
                    <p class={classes!("outlook", answer.never.then_some("never"))}>{prose(&answer.outlook)}</p>
                }
                {answer.remedies.first().map(|first| first_fix(ui, first))}
                {next(ui, &answer.next)}
                {super::smallest::button(ui)}
            </div>
            if ui.shows("why") { {layers(ui, answer)} }
        </>
    }
}

fn layers(ui: &Ui, answer: &Answer) -> Html {
    let most_nodes = answer.funnel.first().map_or(0, |sieve| sieve.nodes);
    let findings = |findings: &[Finding]| findings.iter().map(|found| finding(ui, found)).collect();
    html! {
        <>
            {layer("causes", "Likely causes, in order", answer.causes.len(), findings(&answer.causes))}
            <div class="layers">
            {caveats(answer.caveats.len(), findings(&answer.caveats))}
            {layer("funnel", "Nodes that pass each test", answer.funnel.len(),
                answer.funnel.iter().map(|step| sieve(step, most_nodes)).collect())}
            {layer("blockers", "The details", answer.blockers.len(),
                answer.blockers.iter().map(|group| blocker(ui, group)).collect())}
            {layer("chain", if answer.reason == "RUNNING" { "How it was placed" } else { "Down to the root" }, answer.chain.len(), findings(&answer.chain))}
            {layer("fixes", "Fixes that were tried", answer.remedies.len(),
                answer.remedies.iter().map(|fix| remedy(ui, fix)).collect())}
            {layer("fixes untried", "Fixes that could not be tried", answer.untried.len(),
                answer.untried.iter().map(|fix| untried(ui, fix)).collect())}
            if !answer.search_note.is_empty() { <p class="layer search-note">{prose(&answer.search_note)}</p> }
            </div>
        </>
    }
}

/// The cause, under a word for how sure it is, so that a guess never looks like a proof.
fn summary(answer: &Answer) -> Html {
    let (class, word, gloss) = match answer.certainty {
        Certainty::Known => ("known", "Known", "from what is shown"),
        Certainty::Likely => ("likely", "Likely", "but not everything is shown"),
        Certainty::Unknown => ("unknown", "Unknown", "from what is shown so far"),
    };
    html! {
        <div class={classes!("cause", class)}>
            <p class="certainty"><b>{word}</b>{" "}{gloss}</p>
            <p class="summary">{prose(&answer.summary)}</p>
        </div>
    }
}

/// The first command is the one to run. The others are for those who want more.
fn next(ui: &Ui, commands: &[String]) -> Html {
    let [first, others @ ..] = commands else {
        return Html::default();
    };
    let row = |command: &String| copyable(ui, std::slice::from_ref(command));
    html! {
        <div class="next">
            <h3>{if ui.options.page { "Run this next, and paste its output here" } else { "Run this next" }}</h3>
            {row(first)}
            if !others.is_empty() {
                <details><summary>{"Further commands"}{element("span", "count", others.len())}</summary>
                    {for others.iter().map(row)}
                </details>
            }
        </div>
    }
}

fn copyable(ui: &Ui, lines: &[String]) -> Html {
    // Lines break between words, and never after an option's dashes.
    let word = |word: &str| html! { <>{element("span", "word", word.to_owned())}{" "}</> };
    let line = |line: &String| element("div", "", line.split(' ').map(word).collect::<Html>());
    let is_long = lines.iter().any(|line| line.len() > LONGEST_READ);
    let typed: Vec<&str> = lines.iter().map(|line| without_prompt(line)).collect();
    html! {
        if !lines.is_empty() {
            <div class="copyable">
                <pre tabindex={is_long.then_some("0")}>{for lines.iter().map(line)}</pre>
                {ui.icon_button(Icon::Copy, "Copy these lines", Some(Action::Perform(Effect::Copy(typed.join("\n")))))}
            </div>
        }
    }
}

/// `alice$ ` says who types a command, and is no part of it.
fn without_prompt(line: &str) -> &str {
    line.split_once("$ ")
        .filter(|(user, _)| !user.contains([' ', '=']))
        .map_or(line, |(_, command)| command)
}

/// The gist of the last layer, for those who read no further.
fn first_fix(ui: &Ui, remedy: &Remedy) -> Html {
    html! {
        <p class="first-fix">
            <span><b>{"Tried fix. "}</b>{prose(&remedy.summary)}</span>
            {apply(ui, remedy)}
        </p>
    }
}

fn apply(ui: &Ui, remedy: &Remedy) -> Option<Html> {
    let reply = ui.state.scene.as_ref()?.reply.as_ref().ok()?;
    let mut remedies = reply.answer.remedies.iter();
    let fix = Action::ApplyFix(remedies.position(|other| std::ptr::eq(other, remedy))?);
    ui.may_edit().then(|| ui.button("", None, "Apply", fix))
}

fn layer(class: &'static str, title: &'static str, count: usize, items: Html) -> Html {
    html! {
        if count > 0 {
            <div class={classes!("layer", class)}><h3>{title}</h3><ul>{items}</ul></div>
        }
    }
}

/// Many would push the answer's own layers out of sight.
fn caveats(count: usize, items: Html) -> Html {
    html! {
        if count > 0 {
            <details class="layer caveats" open={count <= 2}>
                <summary>{"Could change this answer"}{element("span", "count", count)}</summary>
                <ul>{items}</ul>
            </details>
        }
    }
}

fn sieve(sieve: &Sieve, most: u32) -> Html {
    html! {
        <li class={classes!((sieve.nodes == 0).then_some("none"))}>
            {element("b", "", sieve.nodes)}
            {element("span", "", prose(&sieve.condition))}
            {element("span", "bar", slice("", sieve.nodes.into(), most.into(), "", None))}
        </li>
    }
}

fn blocker(ui: &Ui, blocker: &Blocker) -> Html {
    html! {
        <li>
            if !blocker.nodes.is_empty() {
                <p class="nodes">
                    <code>{&blocker.nodes}</code>
                    if blocker.count > 1 { {format!(" {} nodes", blocker.count)} }
                </p>
            }
            <ul>{for blocker.findings.iter().map(|found| finding(ui, found))}</ul>
        </li>
    }
}

fn finding(ui: &Ui, finding: &Finding) -> Html {
    const MOST_LINKS: usize = 8;
    html! {
        <li class="finding">
            {prose(&finding.sentence)}
            <span class="sources">
                {for finding.jobs.iter().take(MOST_LINKS).map(|job| ui.job(job, job))}
                if finding.jobs.len() > MOST_LINKS && ui.shows("queue") {
                    <button class="link" onclick={ui.on(Action::ShowFilter(Filter::jobs("", &finding.jobs)))}>{format!("all {}", finding.jobs.len())}</button>
                }
                {for finding.lines.iter().take(MOST_LINKS).map(|&line| ui.line(line))}
                {finding.rule.as_deref().map(|rule| ui.rule(rule))}
            </span>
            {finding.amounts.as_ref().map(amounts)}
        </li>
    }
}

fn amounts(
    Amounts {
        unit,
        asked,
        free,
        total,
    }: &Amounts,
) -> Html {
    let amount = |name: &'static str, value: &u64| html! { <span>{name}{" "}<b>{value}</b></span> };
    html! {
        <span class="amounts">
            {amount("asked", asked)}{amount("free", free)}{amount("total", total)}<span>{unit}</span>
        </span>
    }
}

fn remedy(ui: &Ui, remedy: &Remedy) -> Html {
    let who = match remedy.kind {
        RemedyKind::Configuration => "Configuration, replayed from the start",
        kind => who(kind),
    };
    html! {
        <li>
            {element("small", "", who)}
            {element("strong", "", prose(&remedy.summary))}
            {apply(ui, remedy)}
            {element("p", "", prose(&remedy.effect))}
            {copyable(ui, &remedy.lines)}
        </li>
    }
}

fn untried(ui: &Ui, fix: &UntriedFix) -> Html {
    html! {
        <li>
            {element("small", "", who(fix.kind))}
            {element("strong", "", prose(&fix.summary))}
            {copyable(ui, &fix.lines)}
        </li>
    }
}

fn who(kind: RemedyKind) -> &'static str {
    match kind {
        RemedyKind::User => "The job's owner",
        RemedyKind::Administrator => "An administrator",
        RemedyKind::Configuration => "Configuration",
    }
}
