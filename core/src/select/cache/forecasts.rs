//! A shortcut: a forecast holds, from pass to pass, until one of its nodes changes or a job's end
//! enters or leaves the time whose batches it went through.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use super::{Endings, States};
use crate::model::hash::HashMap;
use crate::model::ids::{NodeId, PartitionId};
use crate::model::request::JobRequest;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::select::query::{Earliest, Features, JobInPartition, NodeRange, StartWindow};

/// Beyond so many of any, all are forgotten.
const MOST_KNOWN: usize = 8192;
const MOST_KNOWN_TIMES_NODES: usize = 1 << 25;
const MOST_MOVED_ENDS: usize = 1 << 16;

#[derive(Default)]
pub struct Forecasts {
    known: HashMap<Question, KnownForecast>,
    /// The times at which a job has come to end, or no longer ends, in the order of the changes.
    moved_ends: Vec<Instant>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Question {
    request: *const JobRequest,
    partition: PartitionId,
    /// One that has begun counts as having begun at the earliest of times.
    window: StartWindow,
    range: NodeRange,
    features: Features,
    /// Enough to tell most offers apart.
    offer: (Option<NodeId>, usize),
}

struct KnownForecast {
    /// Kept alive, so that its address stays its own.
    _request: Rc<JobRequest>,
    nodes: NodeSet,
    earliest: Option<Earliest>,
    depends_on: DependsOn,
    /// How many changes of nodes, and of ends, there had been when it last held.
    seen: (u64, usize),
}

/// What a forecast looked at, besides its own nodes.
pub enum DependsOn {
    Everything,
    /// The ends of other jobs at these times, if any.
    Ends(Option<RangeInclusive<Instant>>),
}

impl Question {
    /// `None` where the answer depends on more, such as the present time.
    pub fn new(query: &JobInPartition, nodes: &NodeSet, mut window: StartWindow) -> Option<Self> {
        // Every field is named, so that a new one has to be weighed.
        let JobInPartition {
            config,
            job,
            partition,
            nodes: range,
            features,
            preemptible,
            completing,
            reserved,
            power,
            now,
            // They show in the nodes' states and the ends.
            jobs: _,
            // The job has no licences, no wait that runs out, and nobody to preempt.
            licences: _,
            switch_wait_over: _,
            exempt: _,
        } = *query;
        let is_plain = preemptible.is_empty()
            && completing.is_empty()
            && reserved.is_empty()
            && power.is_empty()
            && job.licences.asked.is_empty()
            && !job.request.depends_on_time()
            && !config.scheduler.time_min_as_soft_limit;
        if window.start <= now {
            window.start = Instant(i64::MIN);
        }
        is_plain.then(|| Self {
            request: Rc::as_ptr(&job.request),
            partition,
            window,
            range,
            features,
            offer: (nodes.first(), nodes.len()),
        })
    }
}

impl Forecasts {
    /// `None` stands for any.
    pub(super) fn note_moved_ends(&mut self, times: Option<Vec<Instant>>) {
        match times.filter(|_| self.moved_ends.len() < MOST_MOVED_ENDS) {
            Some(times) => self.moved_ends.extend(times),
            None => *self = Self::default(),
        }
    }

    pub fn get(
        &mut self,
        question: &Question,
        nodes: &NodeSet,
        states: &States,
        endings: &Endings,
    ) -> Option<&Option<Earliest>> {
        let known = (self.known.get_mut(question)).filter(|known| known.nodes == *nodes)?;
        let present = (states.changes(), self.moved_ends.len());
        let holds = match &known.depends_on {
            _ if known.seen == present => true,
            DependsOn::Ends(times) if !endings.reach_other_nodes() => {
                let mut moved = self.moved_ends[known.seen.1..].iter();
                (times.as_ref()).is_none_or(|times| !moved.any(|time| times.contains(time)))
                    && !states.any_changed_since(nodes, known.seen.0)
            }
            _ => false,
        };
        holds.then(|| {
            known.seen = present;
            &known.earliest
        })
    }

    pub fn insert(
        &mut self,
        (question, request): (Question, &Rc<JobRequest>),
        nodes: &NodeSet,
        states: &States,
        earliest: Option<Earliest>,
        depends_on: DependsOn,
    ) {
        if self.known.len() > MOST_KNOWN.min(MOST_KNOWN_TIMES_NODES / states.node_count().max(1)) {
            self.known.clear();
        }
        let known = KnownForecast {
            _request: request.clone(),
            nodes: nodes.clone(),
            earliest,
            depends_on,
            seen: (states.changes(), self.moved_ends.len()),
        };
        self.known.insert(question, known);
    }
}
