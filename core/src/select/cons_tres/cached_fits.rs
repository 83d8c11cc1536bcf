//! A shortcut: a node's gate and fit, looked up by its state.

use alloc::vec::Vec;

use super::blocked_cores::BlockedCores;
use super::node_filter::NodeFilter;
use super::node_fit::{self, NodeUse};
use super::report::NodeReport;
use crate::model::ids::NodeId;
use crate::model::obstacle::placement::Attempt;
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;
use crate::select::cache::{CachedFit, KindId, KnownTest, Moment};
use crate::select::search::Selection;
use crate::select::topology::Reach;

/// The verdicts for one kind of job at one moment.
#[derive(Clone, Copy)]
pub struct CachedFits {
    kind: KindId,
    /// `None` if nothing ran.
    moment: Option<Moment>,
    is_ahead: bool,
}

impl CachedFits {
    /// `None` where the job sees more of a node than its state.
    pub fn new(search: &mut Selection, moment: Option<Moment>, trace: &Trace) -> Option<Self> {
        search.request.cover_layout();
        let request = &search.request;
        let by_state =
            moment.is_none() || (request.needs_idle_cores() && !request.counts_partition_cores());
        (by_state && !trace.is_on()).then(|| Self {
            kind: search.kind(moment.is_none()),
            moment,
            is_ahead: false,
        })
    }

    pub fn kind(self) -> KindId {
        self.kind
    }

    pub fn at(self, moment: Moment) -> Self {
        Self {
            moment: Some(moment),
            is_ahead: true,
            ..self
        }
    }

    #[inline]
    pub fn verdict<'s>(self, search: &'s mut Selection, node: NodeId) -> &'s CachedFit {
        let (request, occupancy, states) = (
            &search.request,
            search.occupancy,
            &mut search.findings.states,
        );
        let state = match self.moment {
            _ if request.reserved.iter().any(|part| part.bears_on(node)) => None,
            Some(moment) => states.at(request.config, occupancy, node, moment),
            None => Some(states.vacant(node)),
        };
        search.findings.kinds.verdict(self.kind, state, || {
            let attempt = self.moment.map_or(Attempt::Ever, |_| Attempt::IdleCores);
            let view = states.view(occupancy, node, self.moment.unwrap_or(Moment::PRESENT));
            let report = &mut NodeReport {
                node,
                view: &if self.is_ahead { view.ahead() } else { view },
                blocked_cores: &BlockedCores::new(attempt),
                trace: &mut Trace::off(),
            };
            let admitted =
                attempt == Attempt::Ever || NodeFilter::new(request, false).admits(request, report);
            let fitted =
                admitted.then(|| node_fit::fit(request, &NodeUse::new(request, report), report));
            CachedFit {
                admitted,
                fitted: fitted.flatten(),
            }
        })
    }

    /// `None` if a node's state is not all that a test sees of it.
    pub fn test_on(
        self,
        search: &mut Selection,
        nodes: &NodeSet,
        is_for_now: bool,
    ) -> Option<KnownTest> {
        let (config, moment) = (search.query.config, self.moment?);
        let mut runs = Vec::with_capacity(nodes.len().min(64));
        for run in nodes.runs(&search.breaks.by_use) {
            let first = NodeId::new(run.start);
            let state = (search.findings.states).at(config, search.occupancy, first, moment)?;
            runs.push([first.0, run.len() as u32, state]);
        }
        Some(KnownTest {
            kind: self.kind,
            range: search.range,
            is_for_now,
            runs,
        })
    }

    /// Whether a trial on these nodes is sure to fail, and to leave no mark on the search.
    pub fn rules_out(self, search: &mut Selection, nodes: &NodeSet) -> bool {
        let (range, breaks) = (search.range, search.breaks);
        let mut reach = Reach::new(&search.request);
        let one_node = range.max == 1 || !search.request.job_request.node_counts.is_empty();
        !nodes.runs(&breaks.by_use).any(|run| {
            let verdict = self.verdict(search, NodeId::new(run.start));
            verdict.fitted.as_ref().is_some_and(|fitted| {
                reach.add(&fitted.fit, if fitted.fit.cpus > 0 { run.len() } else { 0 });
                reach.may_suffice(range) || (one_node && fitted.nearby_gpus.is_some())
            })
        })
    }
}
