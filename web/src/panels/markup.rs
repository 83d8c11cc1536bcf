//! Pieces of HTML that need no state.

use slurmscope::app::job_colour;
use yew::prelude::*;

pub fn colour(job: &str) -> String {
    format!("--job: {}", job_colour(job))
}

/// A CSS percentage from 0 to 100.
pub fn percent(part: f64, whole: f64) -> String {
    let tenths = ((1000.0 * part / whole + 0.5) as u32).min(1000);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

/// A piece of a bar.
pub fn slice(
    class: &'static str,
    part: f64,
    whole: f64,
    style: &str,
    title: Option<String>,
) -> Html {
    html! { <i {class} {title} style={format!("width: {}; {style}", percent(part, whole))} /> }
}

/// An error's words with a capital and a full stop.
pub fn sentence(words: &str) -> String {
    let mut sentence = words.trim_end_matches('.').to_owned() + ".";
    sentence
        .get_mut(..1)
        .into_iter()
        .for_each(str::make_ascii_uppercase);
    sentence
}

/// Sets options, and what stands between backticks, as code.
pub fn prose(text: &str) -> Html {
    let mut parts = Vec::new();
    for (place, mut piece) in text.split('`').enumerate() {
        if place % 2 == 1 {
            parts.push(element("code", "word", piece.to_owned()));
            continue;
        }
        while let Some(start) = piece.find(" --") {
            let (before, rest) = piece.split_at(start + 1);
            let option = rest
                .split(' ')
                .next()
                .unwrap_or(rest)
                .trim_end_matches(['.', ',', ':', ')']);
            parts.extend([before.into(), element("code", "word", option.to_owned())]);
            piece = &rest[option.len()..];
        }
        parts.push(piece.into());
    }
    parts.into_iter().collect()
}

pub fn element(tag: &'static str, class: &'static str, content: impl Into<Html>) -> Html {
    let class = (!class.is_empty()).then_some(class);
    html! { <@{tag} {class}>{content.into()}</@> }
}

/// Text that may scroll, and so must be reachable by keyboard.
pub fn output(text: &str) -> Html {
    html! { <pre tabindex="0">{text.trim_end()}</pre> }
}

/// A card with a heading, and beside it a note and some buttons.
pub fn panel(class: &'static str, title: &'static str, beside: Html, body: Html) -> Html {
    html! {
        <section class={classes!("panel", class)} aria-label={title}>
            <div class="panel-head"><h2>{title}</h2>{beside}</div>
            {body}
        </section>
    }
}

pub fn table(class: &'static str, headings: &[&'static str], rows: Html) -> Html {
    html! {
        <table {class}>
            <thead><tr>{for headings.iter().map(|&heading| element("th", "", heading))}</tr></thead>
            {rows}
        </table>
    }
}
