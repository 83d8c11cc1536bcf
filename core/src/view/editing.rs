//! What an editor and its forms need to know of the text.

use alloc::{string::String, vec::Vec};
use core::ops::Range;

use serde::{Deserialize, Serialize};

pub use crate::import::Assumption;

/// One of the scenario's files, or one stretch of a file that is continued later.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    /// Empty for the free text at the top.
    pub name: String,
    /// The bytes of its body, without its heading.
    pub body: Range<usize>,
    pub first_line: u32,
}

/// A line that a form can change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub kind: EntryKind,
    /// `None` until it is added.
    pub line: Option<u32>,
    /// As written.
    pub text: String,
    /// Keys such as `CPUs`, `--mem` and `user`, with their values. An empty value removes its key.
    pub fields: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EntryKind {
    Job,
    Nodes,
    Partition,
}

/// Completions, or one item that describes a word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Help {
    /// The word's UTF-16 columns.
    pub from: u32,
    pub to: u32,
    pub items: Vec<HelpItem>,
    /// The word begins nothing that is known, and the one item is what it may be a slip for.
    pub is_correction: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HelpItem {
    pub label: String,
    /// Says so if the setting is not simply used.
    pub detail: String,
    pub doc: String,
}

/// What the terminal says to a line that does not join the scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aside {
    /// The line, with its prompt.
    pub text: String,
    /// In help, a tab parts a name from its meaning.
    pub output: String,
    /// Else it asked for help.
    pub is_mistyped: bool,
}
