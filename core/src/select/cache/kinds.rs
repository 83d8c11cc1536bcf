//! What has been found for each kind of job: one request, in one partition, on the same terms.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use super::StateId;
use super::outcomes::Outcomes;
use crate::model::config::MemoryRequest;
use crate::model::hash::HashMap;
use crate::model::ids::{NodeId, PartitionId};
use crate::model::request::JobRequest;
use crate::model::sets::NodeSet;
use crate::select::fit::Fitted;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;
use crate::select::search::Miss;
use crate::select::sharing::SharingPolicy;

/// Beyond so many of either, all are forgotten.
const MOST_KINDS: usize = 4096;
const MOST_VERDICTS: usize = 50_000;

pub type KindId = usize;

#[derive(Default)]
pub struct Kinds {
    ids: HashMap<Key, KindId>,
    /// Spares the comparison of requests. Each is kept alive, so that its address stays its own.
    by_address: HashMap<(*const JobRequest, Terms), (Rc<JobRequest>, KindId)>,
    /// The latest of those, as one job asks several times in a row.
    latest: Option<((*const JobRequest, Terms), KindId)>,
    kinds: Vec<JobKind>,
    verdicts: usize,
    pub outcomes: Outcomes,
}

#[derive(Default)]
pub struct JobKind {
    /// Under `None` is the last verdict that was not to be kept.
    verdicts: HashMap<Option<StateId>, CachedFit>,
    /// The latest answers to whether it could ever run.
    pub possibilities: Vec<((NodeRange, NodeSet), Possibility)>,
}

/// With the near GPUs that its test leaves in the search.
type Possibility = (Result<NodeSet, Miss>, BTreeMap<NodeId, u8>);

#[derive(PartialEq, Eq)]
struct Key {
    terms: Terms,
    job_request: Rc<JobRequest>,
}

/// What of a `SelectRequest` doesn't follow from the request, and whether nodes are taken to be vacant.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Terms {
    partition: PartitionId,
    sharing: SharingPolicy,
    tasks: Option<u32>,
    min_cpus: u32,
    min_nodes: u32,
    ever: bool,
}

/// Only what most often differs.
impl Hash for Terms {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.partition, self.ever, self.min_cpus, self.min_nodes).hash(hasher);
    }
}

/// The same.
impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let request = &self.job_request;
        let (MemoryRequest::PerCpu(memory) | MemoryRequest::PerNode(memory)) =
            request.memory.unwrap_or(MemoryRequest::PerNode(0));
        let gres = request.gres.first().map_or(0, |gres| gres.total);
        let required = request.required_nodes.as_ref().and_then(NodeSet::first);
        let constraint = request.constraint.as_ref().map(|asked| &asked.text);
        (self.terms, memory, gres, required, constraint).hash(hasher);
    }
}

/// What a node in one state does for a kind.
#[derive(Clone)]
pub struct CachedFit {
    /// It passes the gate.
    pub admitted: bool,
    pub fitted: Option<Fitted>,
}

impl Kinds {
    /// The id holds for the present question.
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
            // Where these matter, `sees_only_request` lets no answer be kept.
            required: _,
            reserved: _,
            switch_wait_over: _,
        } = *request;
        let terms = Terms {
            partition,
            sharing,
            tasks,
            min_cpus,
            min_nodes,
            ever,
        };
        let address = (Rc::as_ptr(job_request), terms);
        if let Some((_, id)) = self.latest.filter(|(latest, _)| *latest == address) {
            return id;
        }
        let known = self.by_address.entry(address);
        let (_, id) = known.or_insert_with(|| {
            let key = Key {
                terms,
                job_request: job_request.clone(),
            };
            let id = *self.ids.entry(key).or_insert_with(|| {
                self.kinds.push(JobKind::default());
                self.kinds.len() - 1
            });
            (job_request.clone(), id)
        });
        self.latest = Some((address, *id));
        *id
    }

    pub fn get(&mut self, id: KindId) -> &mut JobKind {
        &mut self.kinds[id]
    }

    /// `judge` is called if the state is new to this kind, or there is none.
    #[inline]
    pub fn verdict(
        &mut self,
        id: KindId,
        state: Option<StateId>,
        judge: impl FnOnce() -> CachedFit,
    ) -> &CachedFit {
        let verdicts = &mut self.kinds[id].verdicts;
        if state.is_none() {
            verdicts.remove(&state);
        }
        verdicts.entry(state).or_insert_with(|| {
            self.verdicts += usize::from(state.is_some());
            judge()
        })
    }

    /// Call it between questions.
    pub fn trim(&mut self) {
        if self.kinds.len() > MOST_KINDS || self.verdicts > MOST_VERDICTS {
            *self = Self::default();
        } else if self.by_address.len() > 4 * MOST_KINDS {
            self.by_address.clear();
            self.latest = None;
        }
    }
}

/// Keeps the last few answers.
pub fn remember<T>(answers: &mut Vec<T>, answer: T) {
    answers.truncate(3);
    answers.insert(0, answer);
}
