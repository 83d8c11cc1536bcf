//! Fixes that edit `slurm.conf` or the release.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::baseline::Baseline;
use super::candidate::{Change, FixCandidate, FixSubject};
use super::node_line;
use crate::controller::Controller;
use crate::explain::releases;
use crate::explain::sentences::FixHint;
use crate::model::scenario::Scenario;
use crate::model::site_script::MAIN_FILE;
use crate::model::span::Span;
use crate::playback::Rewrite;
use crate::syntax;
use crate::syntax::source::{self, Sections};
use crate::view::RemedyKind;

/// A line's number, and the lines that replace it.
type Replacement = (u32, Vec<String>);

pub fn gather(ground: &Baseline, levers: &[&FixHint]) -> Vec<FixCandidate> {
    let config = &ground.scenario.config;
    let idea = |subject, summary: String, (number, lines): Replacement| {
        let shown = lines
            .iter()
            .filter(|line| source::header(line).is_none())
            .cloned()
            .collect();
        FixCandidate::new(
            RemedyKind::Configuration,
            subject,
            summary,
            Change::File([(number, lines)].into(), shown),
        )
    };
    let edits = levers.iter().filter_map(|lever| {
        let (at, name, value) = match lever {
            FixHint::Setting { at, name, value } => (at, name, value),
            FixHint::NodeLine(node) => return node_line::correct(ground, *node),
            FixHint::WithoutScriptLine(at) => {
                let (file, _) = config.site_script.line(*at)?;
                return Some(idea(
                    FixSubject::Setting(MAIN_FILE, Some(at.line.to_string())),
                    format!("take line {} out of {file}, for all jobs", at.line),
                    without_script_line(&ground.text, *at)?,
                ));
            }
            FixHint::WithoutFlag { at, flag } => {
                let replacement = (at.line, [without(&ground.text, *at)?].into());
                return Some(idea(
                    FixSubject::Setting(flag, None),
                    format!("take out {flag}"),
                    replacement,
                ));
            }
            _ => return None,
        };
        let summary = if is_list(name) {
            format!("put {value} in {name}")
        } else {
            format!("set {name}={value}")
        };
        Some(idea(
            FixSubject::Setting(name, Some(value.clone())),
            summary,
            set(
                &ground.text,
                "slurm.conf",
                at.or(config.origins.of(name)),
                name,
                value,
            )?,
        ))
    });
    let upgrades = releases::quirks(config)
        .map(|quirk| quirk.cured_in)
        .filter(|release| *release > config.release);
    let upgrades = upgrades.filter_map(|release| {
        let replacement = set(
            &ground.text,
            "playground",
            config.origins.of("Release"),
            "Release",
            &release.to_string(),
        )?;
        Some(idea(
            FixSubject::Release,
            format!("upgrade to Slurm {release} or later"),
            replacement,
        ))
    });
    edits.chain(upgrades).collect()
}

/// `None` if the script no longer loads without it.
fn without_script_line(text: &str, span: Span) -> Option<Replacement> {
    let line = source::lines(text).find(|line| line.number == span.line)?;
    let (indent, code) = line.text.split_at_checked(span.start as usize)?;
    let comment = Vec::from([format!("{indent}--{code}")]);
    let rewrite = Rewrite {
        replaced: [(span.line, comment.clone())].into(),
        cut: None,
    };
    let edited = Scenario {
        config: syntax::parse_config(&Sections::of(&rewrite.apply(text, &[]))).into(),
        ..syntax::parse("")
    };
    Controller::new(&edited)
        .losses
        .is_empty()
        .then_some((span.line, comment))
}

fn is_list(name: &str) -> bool {
    name.ends_with("Parameters") || name.ends_with("Flags") || name == "AccountingStorageEnforce"
}

/// Changes the setting on the line of `at`, or else adds a line to the section.
fn set(
    text: &str,
    section: &str,
    at: Option<Span>,
    name: &str,
    value: &str,
) -> Option<Replacement> {
    let line = at.and_then(|span| source::lines(text).find(|line| line.number == span.line));
    if let Some((number, changed)) =
        line.and_then(|line| Some((line.number, change(line.text, name, value)?)))
    {
        return Some((number, [changed].into()));
    }
    let setting = format!("{name}={value}");
    let mut headers = source::lines(text)
        .filter(|line| source::header(line.text).is_some())
        .peekable();
    let first = *headers.peek()?;
    Some(
        match headers.find(|line| source::header(line.text) == Some(section)) {
            Some(header) => (header.number, [header.text.into(), setting].into()),
            None => (
                first.number,
                [format!("-- {section} --"), setting, first.text.into()].into(),
            ),
        },
    )
}

/// The line of a list without its item at `span`, or as a comment if that is the only one.
fn without(text: &str, span: Span) -> Option<String> {
    let line = source::lines(text).find(|line| line.number == span.line)?;
    let before = line.text.get(..span.start as usize)?;
    let after = line.text.get(span.end as usize..)?;
    Some(match (before.strip_suffix(','), after.strip_prefix(',')) {
        (Some(before), _) => [before, after].concat(),
        (None, Some(after)) => [before, after].concat(),
        (None, None) => format!("#{}", line.text),
    })
}

/// `None` where the line neither holds the setting nor can take it.
fn change(line: &str, name: &str, value: &str) -> Option<String> {
    let key = |pair: &str| {
        pair.split('=')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase()
    };
    let mut pairs: Vec<String> = line
        .split('#')
        .next()?
        .split_whitespace()
        .map(String::from)
        .collect();
    match pairs.iter().position(|pair| key(pair) == key(name)) {
        Some(place) => {
            let items = pairs[place]
                .split_once('=')?
                .1
                .split(',')
                .filter(|item| is_list(name) && key(item) != key(value));
            pairs[place] = format!(
                "{name}={}",
                items.chain([value]).collect::<Vec<_>>().join(",")
            );
        }
        None if matches!(&*key(pairs.first()?), "nodename" | "partitionname") => {
            let end = pairs.len() - usize::from(pairs.last()? == "\\");
            pairs.insert(end, format!("{name}={value}"));
        }
        None => return None,
    }
    Some(pairs.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_keeps_its_other_items() {
        let changed = change(
            "schedulerparameters=bf_window=60,defer # tuned",
            "SchedulerParameters",
            "bf_window=90",
        );
        assert_eq!(changed.unwrap(), "SchedulerParameters=defer,bf_window=90");
    }

    #[test]
    fn only_a_record_takes_a_new_setting() {
        assert_eq!(
            change("NodeName=n1 \\", "RealMemory", "64").unwrap(),
            "NodeName=n1 RealMemory=64 \\"
        );
        assert_eq!(change("MaxArraySize=4", "DefMemPerCPU", "64"), None);
    }
}
