//! The lessons and the gallery, which are fetched when they are first wanted. `web/library.js` packs them.

use serde::Deserialize;
use slurmscope::api::app::{Address, Subject};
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

    /// Whether each of the words is somewhere on its card.
    pub fn matches(&self, query: &str) -> bool {
        let card = [self.title.as_str(), &self.summary, &self.reason]
            .join(" ")
            .to_ascii_lowercase();
        let query = query.to_ascii_lowercase();
        let mut words = query.split(|letter: char| !letter.is_ascii_alphanumeric());
        words.all(|word| card.contains(word))
    }
}

/// What the app opens on, which must not wait for the library.
pub fn first_example() -> Bookmark {
    Bookmark::new(
        include_str!("../examples/idle-node.case").to_owned(),
        Origin::Example,
    )
}
