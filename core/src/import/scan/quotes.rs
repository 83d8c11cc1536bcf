//! Errors, drain reasons and states that someone repeats without the program's name.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::import::evidence::Evidence;
use crate::import::message::{Message, MessageKind, Quote};
use crate::model::arrange::Arrange;
use crate::syntax::catalog::glossary::{self, ERROR_OF_STEP};
use crate::syntax::source::Line;
use crate::syntax::values::is_any;

/// Each is looked up in the glossary, so a long text is read only at its end.
const MOST_LINES: usize = 400;
/// Shorter words, such as "invalid option", could be any program's.
const TELLING_LENGTH: usize = 33;
/// Begins a quote in a condensed paste.
const LEAD: &str = "Slurm says: ";

const NODE_STATES: [&str; 12] = [
    "drain",
    "drained",
    "draining",
    "drng",
    "inval",
    "invalid_reg",
    "down*",
    "idle*",
    "unk*",
    "alloc#",
    "idle#",
    "mix#",
];

/// One form of an entry of the glossary.
struct Phrase {
    words: &'static str,
    lowercase: String,
    place: usize,
}

struct Phrases {
    section: &'static str,
    all: Vec<Phrase>,
}

impl Phrases {
    fn of(section: &'static str) -> Self {
        let phrase = |(place, words): (usize, &'static str)| Phrase {
            words,
            lowercase: words.to_ascii_lowercase(),
            place,
        };
        let all = glossary::keys(section).map(phrase).collect();
        Self { section, all }
    }

    /// The longest in the text and where it begins, unless it could be any program's.
    fn find(&self, text: &str, is_of_slurm: bool) -> Option<(usize, &'static str)> {
        let (lowercase, is_of_step) = (text.to_ascii_lowercase(), text.contains(ERROR_OF_STEP));
        let (start, phrase) = (self.all.iter())
            .filter(|phrase| !is_of_step || phrase.words == ERROR_OF_STEP)
            .filter_map(|phrase| Some((lowercase.find(&phrase.lowercase)?, phrase)))
            .max_by_key(|(_, phrase)| phrase.words.len())?;
        let is_of_request =
            || glossary::fields(self.section, phrase.place).any(|(field, _)| field == "check");
        let is_telling = phrase.words.len() >= TELLING_LENGTH
            || (text[start..].starts_with(phrase.words) && (is_of_slurm || is_of_request()));
        is_telling.then_some((start, phrase.words))
    }
}

struct Finder {
    errors: Phrases,
    drain_reasons: Phrases,
}

impl Finder {
    fn new() -> Self {
        Self {
            errors: Phrases::of("errors"),
            drain_reasons: Phrases::of("drain reasons"),
        }
    }

    /// Slurm's own words in the text, without the writer's.
    fn find(&self, text: &str, is_of_slurm: bool) -> Option<(Quote, String)> {
        if let Some((_, words)) = self.errors.find(text, is_of_slurm) {
            return Some((Quote::Error, words.into()));
        }
        match self.drain_reasons.find(text, is_of_slurm) {
            Some((start, words)) => Some((Quote::DrainReason, drain_reason(text, start, words))),
            None => state(text, is_of_slurm),
        }
    }
}

/// With the node, the GRES and the figures that belong to it.
fn drain_reason(text: &str, start: usize, words: &str) -> String {
    let (before, after) = (&text[..start], &text[start + words.len()..]);
    let node = (text.split([' ', '=']))
        .skip_while(|word| !is_any(word, &["node", "nodes", "NodeName"]))
        .nth(1)
        .map(|name| name.trim_end_matches([':', ',', '.']))
        .filter(|name| name.starts_with(char::is_alphabetic) && name.contains(char::is_numeric));
    let gres = before
        .rfind("gres/")
        .map(|at| &before[at..])
        .filter(|name| !name.trim_end().contains(' '));
    let figures = (after.split_inclusive(')').next())
        .and_then(|part| Some(&part[part.find('(')?..]))
        .filter(|figures| figures.contains(" < ") && figures.ends_with(')'));
    format!(
        "{}{}{words}{}",
        node.map_or(String::new(), |name| format!("node {name}: ")),
        gres.unwrap_or_default(),
        figures.map_or(String::new(), |figures| format!(" {figures}"))
    )
}

/// A state that a sentence names, such as `drain` or `CONFIGURING`.
fn state(text: &str, is_of_slurm: bool) -> Option<(Quote, String)> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_*#".contains(c));
    let mut words = words.map(|word| word.trim_start_matches(['*', '#']).trim_end_matches("**"));
    words.find_map(|word| {
        let is_of_job = is_any(word, &["pending", "configuring", "completing"])
            || ["PD", "CF", "CG"].contains(&word);
        let quote = match is_any(word, &NODE_STATES) {
            true => Quote::NodeState,
            false => (is_of_job && is_of_slurm).then_some(Quote::JobState)?,
        };
        Some((quote, word.into()))
    })
}

fn add(evidence: &mut Evidence, line: u32, (quote, text): (Quote, String)) {
    let text = text.replace(char::is_control, " ");
    evidence.messages.push(Message {
        line,
        printed: format!("{LEAD}{text}"),
        text,
        kind: MessageKind::Quote(quote),
        job: None,
    });
}

/// A quote as a condensed paste has it.
pub fn read(evidence: &mut Evidence, line: Line) -> Option<usize> {
    let text = line.text.strip_prefix(LEAD)?;
    let found = Finder::new().find(text, true);
    add(evidence, line.number, found.filter(|own| own.1 == text)?);
    Some(1)
}

/// Looks through the sentences from the given message on, and the lines from the given one on that
/// were passed over. Says whether it found any.
pub fn gather(evidence: &mut Evidence, first_message: usize, first_passed_over: usize) -> bool {
    let known = evidence.messages.len();
    let sentences = (evidence.messages.iter().skip(first_message))
        .filter(|message| matches!(message.kind, MessageKind::Prose { .. }))
        .map(|message| (message.line, &message.text));
    let strays = evidence.passed_over[first_passed_over..].iter();
    let strays = strays.map(|(line, text)| (*line, text));
    let mut lines: Vec<_> = sentences.chain(strays).collect();
    if lines.is_empty() {
        return false;
    }
    lines.arrange();
    let (finder, is_of_slurm) = (Finder::new(), evidence.names_slurm());
    let quotes: Vec<_> = (lines[lines.len().saturating_sub(MOST_LINES)..].iter())
        // Such a line is of JSON that was not understood.
        .filter(|(_, text)| !text.starts_with('"') || !text.ends_with([',', '{', '[']))
        .filter_map(|(line, text)| Some((*line, finder.find(text, is_of_slurm)?)))
        .collect();
    for (line, (quote, text)) in quotes {
        let is_repeated = |message: &Message| match message.kind {
            MessageKind::Quote(other) if quote.is_state() => other.is_state(),
            MessageKind::Quote(_) => message.text == text,
            _ => false,
        };
        let is_of_output = quote.is_state() && evidence.garbled;
        if !is_of_output && !evidence.messages.iter().any(is_repeated) {
            add(evidence, line, (quote, text));
        }
    }
    let used = &evidence.messages[known..];
    let mut strays = evidence.passed_over.split_off(first_passed_over);
    strays.retain(|(line, _)| used.iter().all(|message| message.line != *line));
    evidence.passed_over.append(&mut strays);
    !used.is_empty()
}
