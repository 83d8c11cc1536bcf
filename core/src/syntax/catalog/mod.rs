//! The one table of settings and options: what each means, and whether it is modelled.

pub mod glossary;
#[cfg(test)]
mod manual;
#[cfg(test)]
mod option_tests;
pub mod output;
#[cfg(test)]
mod recorded;
pub mod releases;

use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use spin::Once;

use crate::model::hash::HashMap;
use crate::model::scenario::Standing;

static TABLE: &str = include_str!("table.txt");

/// All that is written about Slurm's settings and words.
pub fn texts() -> [&'static str; 2] {
    [TABLE, glossary::TABLE]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    None,
    Optional,
    Required,
}

#[derive(Debug)]
pub struct CatalogEntry {
    pub name: &'static str,
    /// Each with the fewest letters to which it may be cut.
    spellings: Vec<(&'static str, usize)>,
    pub argument: Argument,
    pub standing: Standing,
    /// Values worth offering, parted by spaces.
    pub values: &'static str,
    pub help: &'static str,
}

/// The settings that can stand in one place, such as a node's line.
#[derive(Debug)]
pub struct CatalogScope {
    pub name: &'static str,
    pub entries: Vec<CatalogEntry>,
    /// The place of the first entry with each spelling.
    places: Once<HashMap<AnyCase<'static>, usize>>,
}

pub struct Catalog {
    pub scopes: Vec<CatalogScope>,
}

impl Catalog {
    pub fn load() -> &'static Self {
        static CATALOG: Once<Catalog> = Once::new();
        CATALOG.call_once(Self::read)
    }

    fn read() -> Self {
        let mut scopes: Vec<CatalogScope> = Vec::new();
        for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
            if let Some(heading) = line.strip_prefix('[') {
                scopes.push(CatalogScope {
                    name: heading.trim_end_matches(']'),
                    entries: Vec::new(),
                    places: Once::new(),
                });
            } else if let Some(scope) = scopes.last_mut() {
                scope.entries.extend(row(line));
            }
        }
        Self { scopes }
    }

    pub fn find(&self, name: &str) -> Option<&CatalogScope> {
        self.scopes.iter().find(|scope| scope.name == name)
    }

    pub fn scope(&self, name: &'static str) -> &CatalogScope {
        self.find(name).expect("the table has this heading")
    }
}

fn row(line: &'static str) -> impl Iterator<Item = CatalogEntry> {
    let mut columns = line.splitn(4, '|').map(str::trim);
    let mut column = || columns.next().unwrap_or_default();
    let (names, standing, values, help) = (column(), column(), column(), column());
    let standing = match standing {
        "used" => Standing::Used,
        "unverified" => Standing::Unverified,
        "irrelevant" => Standing::Irrelevant,
        _ => Standing::NotModelled,
    };
    names.split_whitespace().map(move |names| {
        let spellings: Vec<_> = names.split('/').map(spelling).collect();
        let argument = if names.contains('=') {
            Argument::Required
        } else if names.contains('?') {
            Argument::Optional
        } else {
            Argument::None
        };
        CatalogEntry {
            name: spellings[0].0,
            spellings,
            argument,
            standing,
            values,
            help,
        }
    })
}

fn spelling(text: &'static str) -> (&'static str, usize) {
    let (name, shortest) = text.split_once(':').unwrap_or((text, ""));
    let name = name.trim_end_matches(['=', '?']);
    (name, shortest.parse().unwrap_or(name.len()))
}

impl CatalogEntry {
    pub fn spellings(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.spellings.iter().map(|(name, _)| *name)
    }
}

impl CatalogScope {
    /// In any letter case.
    pub fn named(&self, word: &str) -> Option<&CatalogEntry> {
        self.entries_from(word).first()
    }

    /// The entries from the first that has this spelling, in any letter case.
    pub fn entries_from(&self, word: &str) -> &[CatalogEntry] {
        let places = self.places.call_once(|| {
            let entries = self.entries.iter().enumerate().rev();
            let spellings = entries.flat_map(|(place, entry)| {
                entry.spellings().map(move |name| (AnyCase(name), place))
            });
            spellings.collect()
        });
        let place = places.get(&AnyCase(word)).copied();
        place.map_or(&[], |place| &self.entries[place..])
    }

    /// In any letter case, and perhaps cut short, as `scontrol` and `sacctmgr` allow.
    pub fn abbreviated(&self, word: &str) -> Option<&CatalogEntry> {
        let fits = |&(name, shortest): &(&str, usize)| abbreviates(word, name, shortest);
        let cut = || {
            self.entries
                .iter()
                .find(|entry| entry.spellings.iter().any(fits))
        };
        self.named(word).or_else(cut)
    }

    /// The name that `word` may be a slip for.
    pub fn nearest(&self, word: &str) -> Option<&'static str> {
        let names = self.entries.iter().flat_map(CatalogEntry::spellings);
        let close = names.filter(|name| name.len() > 3 && name.len().abs_diff(word.len()) <= 2);
        let (slips, name) = close.map(|name| (edit_distance(word, name), name)).min()?;
        (slips <= 2).then_some(name)
    }
}

#[derive(Debug, Eq)]
struct AnyCase<'a>(&'a str);

impl PartialEq for AnyCase<'_> {
    fn eq(&self, other: &Self) -> bool {
        // Most match exactly, which is far quicker to test.
        self.0 == other.0 || self.0.eq_ignore_ascii_case(other.0)
    }
}

impl Hash for AnyCase<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        const CASE_BIT: u8 = b'a' ^ b'A';
        let folded = |sum: u64, byte: u8| sum.rotate_left(5) ^ u64::from(byte | CASE_BIT);
        hasher.write_u64(self.0.bytes().fold(0, folded));
    }
}

pub fn abbreviates(word: &str, name: &str, shortest: usize) -> bool {
    let start = name.get(..word.len());
    word.len() >= shortest && start.is_some_and(|start| start.eq_ignore_ascii_case(word))
}

pub fn edit_distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, left) in a.bytes().enumerate() {
        let mut diagonal = core::mem::replace(&mut row[0], i + 1);
        for (j, right) in b.bytes().enumerate() {
            let swap = diagonal + usize::from(!left.eq_ignore_ascii_case(&right));
            diagonal = row[j + 1];
            row[j + 1] = swap.min(row[j] + 1).min(diagonal + 1);
        }
    }
    row[b.len()]
}
