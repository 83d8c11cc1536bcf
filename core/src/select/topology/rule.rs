//! Which rule of choice applies to a job.

use super::chooser::{Chooser, Outcome};
use crate::model::config::{Block, Switch, Topology};
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;
use crate::select::fit::NodeFit;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

#[derive(Clone, Copy)]
pub(super) enum Rule<'a> {
    FewestBlocks(&'a [Block], &'a [u32]),
    Spread,
    /// With the idle nodes.
    BusyFirst(&'a NodeSet),
    LeastLoaded,
    LastFirst,
    FewestSwitches(&'a [Switch]),
    BestFit,
}

impl<'a> Rule<'a> {
    pub fn of(
        ask: &SelectRequest<'a>,
        range: NodeRange,
        fits: &[NodeFit],
        idle: Option<&'a NodeSet>,
    ) -> Self {
        let (config, request) = (ask.config, ask.request);
        if let Topology::Blocks { blocks, sizes } = &config.topology {
            let mut nodes = fits.iter().flat_map(NodeFit::nodes).map(NodeId::new);
            if nodes.any(|node| blocks.iter().any(|block| block.nodes.contains(node))) {
                return Self::FewestBlocks(blocks, sizes);
            }
        }
        let serial = ask.min_cpus == 1 && range.wanted == 1;
        if request.spread {
            Self::Spread
        } else if let Some(idle) = idle.filter(|_| !request.contiguous) {
            Self::BusyFirst(idle)
        } else if config.select.parameters.least_loaded || ask.partition.least_loaded {
            Self::LeastLoaded
        } else if config.scheduler.pack_serial_at_end && serial {
            Self::LastFirst
        } else if let Topology::Tree { switches, optional } = &config.topology
            && !request.contiguous
            && (!optional || request.switches.is_some())
        {
            Self::FewestSwitches(switches)
        } else {
            Self::BestFit
        }
    }

    pub fn apply(self, chooser: &mut Chooser) -> Outcome {
        match self {
            Self::FewestBlocks(blocks, sizes) => chooser.fewest_blocks(blocks, sizes),
            Self::Spread => chooser.spread(),
            Self::BusyFirst(idle) => chooser.busy_first(idle),
            Self::LeastLoaded => chooser.least_loaded(),
            Self::LastFirst => chooser.last_first(),
            Self::FewestSwitches(switches) => chooser.fewest_switches(switches),
            Self::BestFit => chooser.best_fit(),
        }
    }
}
