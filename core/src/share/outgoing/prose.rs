//! Names inside text that people wrote.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::WITHHELD;
use super::names::{Kind, Pseudonyms, is_address};
use super::vocabulary::Vocabulary;
use crate::explain::glossary;
use crate::model::hostlist;
use crate::syntax::limits;

/// In bytes. It bounds the search for a name.
const LONGEST_NAME: usize = 64;

/// As names these tell nothing, and a sentence needs them.
const EVERYDAY_WORDS: [&str; 30] = [
    "a",
    "account",
    "all",
    "batch",
    "big",
    "cpu",
    "debug",
    "default",
    "gpu",
    "high",
    "i",
    "interactive",
    "job",
    "large",
    "long",
    "low",
    "main",
    "memory",
    "node",
    "other",
    "others",
    "priority",
    "run",
    "shared",
    "short",
    "small",
    "test",
    "urgent",
    "user",
    "users",
];

impl Pseudonyms {
    /// What stands between backticks is sure to be a name, if it is spelt as one.
    pub fn prose(&self, text: &str) -> String {
        if !self.renames {
            return text.into();
        }
        let is_telling = |name: &str, kind| {
            !(EVERYDAY_WORDS.contains(&name) || self.is_lesson && kind == Kind::Job)
        };
        let piece = |(place, piece): (usize, &str)| match place % 2 {
            0 if self.is_lesson => self.replace(piece, &is_telling),
            0 => self.replace(&self.without_strangers(piece), &is_telling),
            _ => self.every_name_in(piece),
        };
        let pieces: Vec<String> = without_addresses(text)
            .split('`')
            .enumerate()
            .map(piece)
            .collect();
        pieces.join("`")
    }

    /// Slurm's messages are known by their words, so only one that is no everyday word can be a name.
    pub fn setting_in_message(&self, word: &str) -> String {
        let is_telling = |name: &str, kind| kind != Kind::Job && !EVERYDAY_WORDS.contains(&name);
        self.replace(&without_addresses(word), &is_telling)
    }

    /// No list could have all the names that a log may mention, so only Slurm's own words stay.
    pub fn word_of_slurm(&self, word: &str) -> String {
        let (known, bare) = (self.setting_in_message(word), bare(word));
        if !self.renames || !self.vocabulary().is_foreign(bare) {
            return known;
        }
        // Part of a word may be a known name, as in `n1.example`.
        match self.spoken.contains_key(&bare.to_ascii_lowercase()) || self.hosts(bare).is_some() {
            true if known != word => known,
            _ => word.replacen(bare, WITHHELD, 1),
        }
    }

    fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary.get_or_init(Vocabulary::load)
    }

    /// Withholds what looks like a name, but is none of the scenario's.
    fn without_strangers(&self, text: &str) -> String {
        let mut previous = "";
        let word = |word| {
            let (before, name) = (core::mem::replace(&mut previous, word), bare(word));
            let name = name.trim_end_matches("'s").trim_end_matches("’s");
            match self.vocabulary().is_name(name, before) && self.every_name_in(name) == name {
                true => word.replacen(name, WITHHELD, 1),
                false => word.into(),
            }
        };
        text.split(' ').map(word).collect::<Vec<String>>().join(" ")
    }

    pub fn every_name_in(&self, text: &str) -> String {
        self.replace(text, &|_, _| true)
    }

    /// Features keep their names, but for those of people, hosts and partitions in them.
    pub fn features(&self, text: &str) -> String {
        let kinds = [
            Kind::User,
            Kind::Host,
            Kind::Account,
            Kind::Partition,
            Kind::Qos,
            Kind::Group,
        ];
        self.replace(text, &|name, kind| {
            kinds.contains(&kind) && !EVERYDAY_WORDS.contains(&name)
        })
    }

    /// Why a node is out of service. Answers go by Slurm's own words in it, so those always stay.
    pub fn node_reason(&self, reason: &str) -> String {
        if !self.renames || reason.is_empty() {
            return without_addresses(reason);
        }
        let Some(entry) = glossary::drain_reason(reason) else {
            return WITHHELD.into();
        };
        let rest = reason.replacen(entry.name, "", 1);
        let mut words = rest.split(|c: char| !c.is_alphabetic());
        let has_only_figures =
            words.all(|word| ["", "reported", "of", "configured", "gres", "gpu"].contains(&word));
        if has_only_figures { reason } else { entry.name }.into()
    }

    /// Slurm's own words, which may end in a list of nodes, or in names between brackets.
    pub fn job_reason(&mut self, reason: &str) -> String {
        match reason.split_at(reason.find([':', '(']).map_or(reason.len(), |at| at + 1)) {
            (words, "") => words.into(),
            (words, nodes) if words.ends_with(':') => {
                format!("{words}{}", self.hostlist(Kind::Host, nodes))
            }
            (words, details) => format!("{words}{}", self.every_name_in(details)),
        }
    }

    fn replace(&self, text: &str, is_wanted: &dyn Fn(&str, Kind) -> bool) -> String {
        if self.spoken.is_empty() {
            return text.into();
        }
        let small = text.to_ascii_lowercase();
        let is_edge = |at: usize| {
            text.is_char_boundary(at)
                && !(text[..at].ends_with(char::is_alphanumeric)
                    && text[at..].starts_with(char::is_alphanumeric))
        };
        let replacement = |name: &str| match self.spoken.get(name) {
            Some((kind, replacement)) => is_wanted(name, *kind).then(|| replacement.clone()),
            None => self.hosts(name),
        };
        let (mut kept, mut start) = (String::new(), 0);
        while let Some(first) = text[start..].chars().next() {
            let begins_word = first.is_alphabetic() && is_edge(start);
            let furthest = if begins_word {
                text.len().min(start + LONGEST_NAME)
            } else {
                start
            };
            let mut ends = (start + 1..=furthest).rev().filter(|end| is_edge(*end));
            match ends.find_map(|end| Some((replacement(&small[start..end])?, end))) {
                Some((name, end)) => (kept, start) = (kept + &name, end),
                None => {
                    kept.push(first);
                    start += first.len_utf8();
                }
            }
        }
        kept
    }

    /// A range such as `n[1-3]`, if all in it are known.
    fn hosts(&self, word: &str) -> Option<String> {
        let is_range = word.ends_with(']')
            && !word.contains(' ')
            && hostlist::count(word) <= self.spoken.len();
        let names = hostlist::expand(is_range.then_some(word)?, limits::NODES).ok()?;
        let replaced = names
            .iter()
            .map(|name| Some(self.spoken.get(name)?.1.as_str()));
        Some(hostlist::compress(replaced.collect::<Option<Vec<_>>>()?))
    }
}

/// Without the punctuation around it.
fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ']'))
}

fn without_addresses(text: &str) -> String {
    let words = text
        .split(' ')
        .map(|word| if is_address(word) { WITHHELD } else { word });
    words.collect::<Vec<_>>().join(" ")
}
