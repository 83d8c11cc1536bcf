//! A shortcut: a test comes out as before if its kind of job meets the same nodes in the same states.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::{KindId, StateId};
use crate::model::allocation::Allocation;
use crate::model::hash::HashMap;
use crate::model::ids::NodeId;
use crate::select::query::NodeRange;
use crate::select::search::Miss;

/// Beyond so many runs and nodes, in tests and outcomes together, all are forgotten.
const MOST_ITEMS: usize = 200_000;

#[derive(Default)]
pub struct Outcomes {
    known: HashMap<KnownTest, KnownOutcome>,
    items: usize,
}

#[derive(PartialEq, Eq, Hash)]
pub struct KnownTest {
    pub kind: KindId,
    pub range: NodeRange,
    pub is_for_now: bool,
    /// Each run's first node, length and state.
    pub runs: Vec<[StateId; 3]>,
}

/// With what the test leaves in the search.
#[derive(Clone)]
pub struct KnownOutcome {
    pub outcome: Result<Allocation, Miss>,
    pub counted_cpus: Option<u32>,
    pub nearby_gpus: BTreeMap<NodeId, u8>,
}

impl Outcomes {
    pub fn get(&self, test: &KnownTest) -> Option<KnownOutcome> {
        self.known.get(test).cloned()
    }

    pub fn insert(&mut self, test: KnownTest, known: KnownOutcome) {
        if self.items > MOST_ITEMS {
            *self = Self::default();
        }
        let shares = known.outcome.as_ref().map_or(0, |given| given.shares.len());
        // A share is several times the size of a run, and so is the entry itself.
        self.items += test.runs.len() + known.nearby_gpus.len() + 8 * (shares + 1);
        self.known.insert(test, known);
    }
}
