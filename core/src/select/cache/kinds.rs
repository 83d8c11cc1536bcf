//! What has been found for each kind of job: one request, in one partition, on the same terms.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::StateId;
use crate::model::ids::PartitionId;
use crate::model::request::JobRequest;
use crate::model::sets::NodeSet;
use crate::select::fit::Fitted;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;
use crate::select::search::Miss;
use crate::select::sharing::SharingPolicy;
use crate::select::will_run::{Earliest, Question};

/// Beyond so many, each new kind replaces an old one.
const MOST_KINDS: usize = 256;
const HINTS: usize = 1021;

pub type KindId = usize;

#[derive(Default)]
pub struct Kinds {
    /// Compared first, as they lie close together.
    digests: Vec<u64>,
    kinds: Vec<JobKind>,
    next_to_go: usize,
    /// Where a request at some address was last found. Only a guess.
    hints: Vec<u8>,
}

pub struct JobKind {
    job_request: Rc<JobRequest>,
    key: Key,
    /// By state, the place in `verdicts` counted from 1.
    places: Vec<u32>,
    verdicts: Vec<CachedFit>,
    /// The latest answers to whether it could ever run.
    pub possibilities: Vec<((NodeRange, NodeSet), Result<NodeSet, Miss>)>,
    pub forecasts: Vec<(Question, NodeSet, Earliest)>,
}

/// What of an `Ask` doesn't follow from the request, and whether nodes are taken to be vacant.
#[derive(PartialEq)]
struct Key {
    partition: PartitionId,
    sharing: SharingPolicy,
    tasks: Option<u32>,
    min_cpus: u32,
    min_nodes: u32,
    ever: bool,
}

/// What a node in one state does for a kind.
#[derive(Clone)]
pub struct CachedFit {
    /// It passes the gate.
    pub admitted: bool,
    pub fitted: Option<Fitted>,
}

impl Kinds {
    /// The id holds until the next call.
    pub fn find(
        &mut self,
        job_request: &Rc<JobRequest>,
        request: &SelectRequest,
        ever: bool,
    ) -> KindId {
        // Every field is named, so that a new one has to be weighed.
        let SelectRequest {
            partition_id: partition,
            sharing,
            tasks,
            min_cpus,
            min_nodes,
            // These follow from the request, the partition and the terms.
            config: _,
            partition: _,
            job_request: _,
            gres: _,
            unit: _,
            tracks_memory: _,
            cpus_per_task: _,
            // Where these matter, `goes_by_request` lets no answer be kept.
            required: _,
            reserved: _,
            switch_wait_over: _,
        } = *request;
        let key = Key {
            partition,
            sharing,
            tasks,
            min_cpus,
            min_nodes,
            ever,
        };
        let variant = usize::from(ever) + 2 * request.sharing.company as usize;
        let hint = (Rc::as_ptr(job_request).addr() + variant) % HINTS;
        self.hints.resize(HINTS, 0);
        let guess = self.kinds.get(usize::from(self.hints[hint]));
        if !guess.is_some_and(|kind| Rc::ptr_eq(&kind.job_request, job_request) && kind.key == key)
        {
            self.hints[hint] = self.search(job_request, key) as u8;
        }
        self.hints[hint].into()
    }

    fn search(&mut self, job_request: &Rc<JobRequest>, key: Key) -> KindId {
        let digest =
            u64::from(key.min_cpus) << 32 | u64::from(key.min_nodes) << 1 | u64::from(key.ever);
        let is_it =
            |at: usize| self.kinds[at].key == key && self.kinds[at].job_request == *job_request;
        let mut digests = self.digests.iter().enumerate();
        if let Some((at, _)) = digests.find(|(at, known)| **known == digest && is_it(*at)) {
            // An equal request is then known at a glance.
            self.kinds[at].job_request.clone_from(job_request);
            return at;
        }
        let kind = JobKind {
            job_request: job_request.clone(),
            key,
            places: Vec::new(),
            verdicts: Vec::new(),
            possibilities: Vec::new(),
            forecasts: Vec::new(),
        };
        if self.kinds.len() < MOST_KINDS {
            self.digests.push(digest);
            self.kinds.push(kind);
            return self.kinds.len() - 1;
        }
        self.next_to_go = (self.next_to_go + 1) % MOST_KINDS;
        (self.digests[self.next_to_go], self.kinds[self.next_to_go]) = (digest, kind);
        self.next_to_go
    }

    pub fn get(&mut self, id: KindId) -> &mut JobKind {
        &mut self.kinds[id]
    }
}

impl JobKind {
    /// `judge` is called if the state is new to this kind, or there is none.
    #[inline]
    pub fn verdict(
        &mut self,
        state: Option<StateId>,
        judge: impl FnOnce() -> CachedFit,
    ) -> &CachedFit {
        // The first place is for a verdict that is not kept.
        let at = state.map_or(0, |state| state + 1);
        if self.places.len() <= at {
            self.places.resize(at + 1, 0);
        }
        if self.places[at] == 0 {
            self.verdicts.push(judge());
            self.places[at] = self.verdicts.len() as u32;
        } else if state.is_none() {
            self.verdicts[self.places[at] as usize - 1] = judge();
        }
        &self.verdicts[self.places[at] as usize - 1]
    }
}

/// Keeps the last few answers.
pub fn remember<T>(answers: &mut Vec<T>, answer: T) {
    answers.truncate(3);
    answers.insert(0, answer);
}
