//! Which rule of choice applies to a job ("Attempts" in `choosing-nodes.md`).
//!
//! Acts on `TopologyPlugin`, `TopoOptional`, `CR_LLN`, `LLN`, `bf_busy_nodes`,
//! `pack_serial_at_end`, `--spread-job` and `--contiguous`.

use super::picker::NodePicker;
use super::setback::{Placed, Setback};
use super::{best_fit, blocks, by_weight, lln, required, spread, switches};
use crate::model::config::{Block, Switch, Topology};
use crate::model::obstacle::choice::ChoiceRule;
use crate::model::sets::NodeSet;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

#[derive(Clone, Copy)]
pub(super) enum Rule<'a> {
    Blocks(&'a [Block], &'a [u32]),
    Spread,
    /// With the idle nodes.
    BusyFirst(&'a NodeSet),
    LeastLoaded,
    SerialAtEnd,
    Switches(&'a [Switch]),
    BestFit,
}

impl<'a> Rule<'a> {
    pub fn of(
        request: &SelectRequest<'a>,
        range: NodeRange,
        nodes: &NodeSet,
        idle: Option<&'a NodeSet>,
    ) -> Self {
        let (config, job_request) = (request.config, request.job_request);
        let topology = config.topology_of(request.partition);
        let serial = request.min_cpus == 1 && range.wanted == 1;
        if let Topology::Blocks { blocks, sizes } = topology
            && blocks.iter().any(|block| block.nodes.overlaps(nodes))
        {
            Self::Blocks(blocks, sizes)
        } else if job_request.spread {
            Self::Spread
        } else if let Some(idle) = idle.filter(|_| !job_request.contiguous) {
            Self::BusyFirst(idle)
        } else if config.select.parameters.least_loaded || request.partition.least_loaded {
            Self::LeastLoaded
        } else if config.scheduler.pack_serial_at_end && serial {
            Self::SerialAtEnd
        } else if let Topology::Tree { switches, optional } = topology
            && !job_request.contiguous
            && (!optional || job_request.switches.is_some())
        {
            Self::Switches(switches)
        } else {
            Self::BestFit
        }
    }

    /// The job's range of nodes in one attempt, in which its tasks may limit it.
    pub fn range(self, request: &SelectRequest, range: NodeRange, is_first: bool) -> NodeRange {
        let limit = match self {
            Self::Spread | Self::BusyFirst(_) | Self::LeastLoaded | Self::SerialAtEnd => {
                request.tasks
            }
            _ if is_first && request.job_request.tasks_per_node.is_none() => {
                request.tasks.map(|tasks| tasks.max(range.min))
            }
            _ => None,
        };
        NodeRange {
            max: range.max.min(limit.unwrap_or(u32::MAX)),
            ..range
        }
    }

    /// The most nodes that a job can end up with. Some rules have oddities that overrun its room.
    pub fn most_nodes(self, range: NodeRange) -> u32 {
        match self {
            Self::Blocks(..) | Self::Spread | Self::BusyFirst(_) => u32::MAX,
            _ => range.max,
        }
    }

    /// Whether its failures differ in what Slurm reports.
    pub fn has_complaints(self) -> bool {
        matches!(self, Self::Blocks(..) | Self::Switches(_))
    }

    pub fn name(self, request: &SelectRequest) -> ChoiceRule {
        match self {
            Self::Blocks(..) => ChoiceRule::FewestBlocks,
            Self::Spread => ChoiceRule::Spread,
            Self::BusyFirst(_) => ChoiceRule::BusyFirst,
            Self::LeastLoaded => ChoiceRule::LeastLoaded,
            Self::SerialAtEnd => ChoiceRule::SerialAtEnd,
            Self::Switches(_) => ChoiceRule::FewestSwitches,
            Self::BestFit if request.job_request.contiguous => ChoiceRule::Contiguous,
            Self::BestFit => ChoiceRule::BestFit,
        }
    }

    pub fn apply(self, picker: &mut NodePicker) -> Result<Placed, Setback> {
        match self {
            Self::Blocks(all, sizes) => blocks::place(picker, all, sizes),
            Self::Switches(all) => switches::place(picker, all),
            Self::Spread if picker.request.config.rules.spread_deals_tasks => spread::place(picker),
            Self::Spread => required::then(picker, by_weight::in_order),
            Self::BusyFirst(idle) => {
                required::then(picker, |picker| by_weight::busy_first(picker, idle))
            }
            Self::LeastLoaded => required::then(picker, lln::least_loaded),
            Self::SerialAtEnd => required::then(picker, by_weight::serial_at_end),
            Self::BestFit => required::then(picker, best_fit::place),
        }
    }
}
