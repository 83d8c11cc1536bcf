//! Which cuts to try, and in which order: large ones first, and the least telling parts first.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use super::cuts::{Cut, Entries, is_optional, names};
use super::parts::Kind;
use crate::explain::overview::symptom::Ceiling;
use crate::syntax::values::outside_brackets;

/// From this level on, words are dropped too.
const WORD_LEVEL: u32 = 3;
/// With more entries than this, words are dropped only from all at once.
const FEW_ENTRIES: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Entries(Kind),
    Nodes,
    Keys,
    Words,
}

const STAGES: [Stage; 8] = [
    Stage::Entries(Kind::Waiting),
    Stage::Nodes,
    Stage::Entries(Kind::OtherJob),
    Stage::Entries(Kind::Accounts),
    Stage::Entries(Kind::Command),
    Stage::Entries(Kind::Setting),
    Stage::Keys,
    Stage::Words,
];

/// At level 0 a round tries to keep only the first eighth of the jobs and nodes. At level `n` it
/// parts each kind into 2ⁿ⁻¹ pieces, and tries to do without each.
#[derive(Default)]
pub struct Round {
    pub level: u32,
    stage: usize,
    /// Some piece had more than one part.
    pub is_coarse: bool,
}

impl Round {
    pub fn at(level: u32) -> Self {
        Self {
            level,
            stage: 0,
            is_coarse: level < WORD_LEVEL,
        }
    }

    pub fn drops_words(&self) -> bool {
        self.level >= WORD_LEVEL
    }

    /// The cuts of its next stage, with the first to try last. `None` once it is over.
    pub fn next(
        &mut self,
        entries: &Entries,
        node_ranks: &BTreeMap<String, usize>,
    ) -> Option<Vec<Cut>> {
        let stage = *STAGES.get(self.stage)?;
        self.stage += 1;
        Some(match stage {
            Stage::Entries(Kind::Accounts) if self.level == 0 => [Cut::IdleAccounts].into(),
            Stage::Entries(Kind::Command | Kind::Setting) if self.level == 0 => Vec::new(),
            Stage::Entries(kind) => {
                let own = entries.iter().filter(|entry| entry.kind == kind);
                let ranked = BTreeSet::from_iter(own.map(|entry| (entry.rank, entry.origin)));
                let origins = Vec::from_iter(ranked.into_iter().map(|(_, origin)| origin));
                let pieces = self.pieces(origins.len());
                pieces
                    .map(|piece| Cut::Entries(origins[piece].into()))
                    .collect()
            }
            Stage::Nodes => {
                let lines = entries.iter().filter(|entry| entry.kind == Kind::Setting);
                let named = lines
                    .filter_map(|entry| entry.value("nodename"))
                    .flat_map(names);
                let ranked = BTreeMap::from_iter(
                    named.filter_map(|name| Some((*node_ranks.get(&name)?, name))),
                );
                let nodes = Vec::from_iter(ranked.into_values());
                let pieces = self
                    .pieces(nodes.len())
                    .filter(|piece| piece.len() < nodes.len());
                pieces
                    .map(|piece| Cut::Nodes(nodes[piece].into()))
                    .collect()
            }
            _ if !self.drops_words() => Vec::new(),
            Stage::Keys => {
                let keys = BTreeSet::from_iter(optional_words(entries).map(|(_, key)| key));
                keys.into_iter()
                    .map(|key| Cut::Key(None, key.into()))
                    .collect()
            }
            Stage::Words if entries.len() > FEW_ENTRIES => Vec::new(),
            Stage::Words => {
                let words =
                    optional_words(entries).map(|(origin, key)| Cut::Key(Some(origin), key.into()));
                items(entries).chain(words).collect()
            }
        })
    }

    fn pieces(&mut self, count: usize) -> impl Iterator<Item = core::ops::Range<usize>> + use<> {
        let (first, size) = match self.level {
            0 if count <= 16 => (count, 1),
            0 => (count / 8, count),
            level => (0, count.div_ceil(1 << (level - 1)).max(1)),
        };
        self.is_coarse |= size > 1;
        (first..count)
            .step_by(size)
            .map(move |start| start..(start + size).min(count))
    }
}

fn optional_words(entries: &Entries) -> impl Iterator<Item = (u32, &str)> {
    entries.iter().flat_map(|entry| {
        let words = entry.lines.iter().flat_map(|line| line.iter().enumerate());
        let optional = words.filter(|(place, word)| is_optional(entry, *place, word));
        optional.map(|(_, word)| (entry.origin, &*word.key))
    })
}

/// Of the lists in settings, such as `SchedulerParameters` and `GrpTRES`.
fn items(entries: &Entries) -> impl Iterator<Item = Cut> {
    let settings =
        (entries.iter()).filter(|entry| matches!(entry.kind, Kind::Setting | Kind::Accounts));
    settings.flat_map(|entry| {
        let lists =
            (entry.words()).filter(|word| !word.key.is_empty() && !word.key.starts_with("node"));
        lists.flat_map(|word| {
            let items = outside_brackets(word.value());
            items.map(|item| Cut::Item(entry.origin, word.key.clone(), item.into()))
        })
    })
}

/// The cuts that may halve the ceiling.
pub fn halvings(ceiling: Ceiling, entries: &Entries) -> Vec<Cut> {
    let name = match ceiling {
        Ceiling::Depth(setting, value) => {
            let lower = [value / 2, 1].into_iter().filter(|_| value > 1);
            return lower.map(|value| Cut::Depth(setting, value)).collect();
        }
        Ceiling::Limit(name) => name.to_ascii_lowercase(),
        Ceiling::Licences => "licenses".into(),
    };
    let mut cuts = Vec::new();
    for entry in entries {
        // An association's limits lack the ending.
        let keys = [&name, name.trim_end_matches("peruser")];
        for word in entry.words().filter(|word| keys.contains(&&*word.key)) {
            let places = 0..outside_brackets(word.value()).count();
            cuts.extend(places.map(|place| Cut::Halve(entry.origin, word.key.clone(), place)));
        }
    }
    cuts
}
