//! The lessons and the gallery, which are fetched when they are first wanted. `web/library.js` packs them.

use serde::Deserialize;
use slurmscope::app::{Address, Subject, lesson_key};
use slurmscope_engine::protocol::{Bookmark, Origin};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Collection {
    pub name: String,
    pub has_lessons: bool,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Item {
    pub title: String,
    /// The symptom, or what a lesson is about.
    pub summary: String,
    /// What Slurm says of the job.
    pub reason: String,
    /// What else people call it.
    keywords: String,
    text: String,
    /// The line after which the symptom shows, if not the last.
    line: Option<u32>,
    job: Option<String>,
}

impl Item {
    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            at: self.line.map_or(Address::END, Address::after_line),
            subject: self.job.clone().map(Subject::Job),
            ..Bookmark::new(self.text.clone(), Origin::Example)
        }
    }

    /// What a lesson's progress is stored under.
    pub fn key(&self) -> String {
        lesson_key(&self.text)
    }

    fn card(&self) -> String {
        [&self.title, &self.summary, &self.reason, &self.keywords]
            .map(|text| text.to_lowercase())
            .join(" ")
    }
}

/// A question is made of these, and they tell no case from another.
const FILLERS: [&str; 26] = [
    "a", "although", "an", "and", "are", "but", "do", "does", "for", "in", "is", "it", "job",
    "jobs", "my", "not", "of", "on", "reason", "s", "slurm", "state", "t", "the", "to", "why",
];

/// The telling words in small letters, without their endings. `AssocGrpMemLimit` is four of them.
fn stems(query: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in query.chars() {
        spaced.extend((previous.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let stem = |word: &str| {
        let cut = ["ing", "ed", "s", "e"]
            .iter()
            .find_map(|ending| word.strip_suffix(ending));
        cut.filter(|stem| stem.len() > 2).unwrap_or(word).to_owned()
    };
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words
        .filter(|word| !word.is_empty() && !FILLERS.contains(word))
        .map(stem)
        .collect()
}

/// The items that fit best: by Slurm's reason, by all of the words, or else by most of them.
pub fn search<'a>(items: impl Iterator<Item = &'a Item>, query: &str) -> Vec<&'a Item> {
    let (words, typed) = (stems(query), query.to_lowercase());
    let count = |text: &str| words.iter().filter(|word| text.contains(*word)).count();
    let fit = |item: &Item| {
        let on_card = count(&item.card());
        if !words.is_empty() && stems(&item.reason) == words {
            Some((4, 0))
        } else if on_card == words.len() {
            Some((3, 0))
        } else if typed.contains(&item.reason.to_lowercase()) {
            Some((2, item.reason.len()))
        } else if count(&item.text.to_lowercase()) == words.len() {
            Some((1, 0))
        } else {
            (2 * on_card >= words.len()).then_some((0, on_card))
        }
    };
    let fits: Vec<_> = items.filter_map(|item| Some((fit(item)?, item))).collect();
    let best = fits.iter().map(|(fit, _)| *fit).max();
    let found = fits.into_iter().filter(|(fit, _)| Some(*fit) == best);
    found.map(|(_, item)| item).collect()
}

/// What the app opens on, which must not wait for the library.
pub fn first_example() -> Bookmark {
    Bookmark::new(
        include_str!("../examples/idle-node.case").to_owned(),
        Origin::Example,
    )
}

pub fn empty_scenario() -> Bookmark {
    Bookmark::new("-- slurm.conf --\n-- commands --\n".to_owned(), Origin::Own)
}
