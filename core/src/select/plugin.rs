//! The three questions about a set of nodes, put to the plugin that `SelectType` names.

use super::search::{AllowedPreemption, Miss, Selection};
use super::{Earliest, Placement, StartWindow, cons_tres, linear};
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;

impl Selection<'_> {
    pub fn now(
        &mut self,
        nodes: &NodeSet,
        preemption: AllowedPreemption,
        trace: &mut Trace,
    ) -> Result<Placement, Miss> {
        if self.query.config.select.linear {
            linear::now(self, nodes, preemption, trace)
        } else {
            cons_tres::now(self, nodes, preemption, trace)
        }
    }

    /// The nodes that the job would get if nothing ran.
    pub fn ever(&mut self, nodes: &NodeSet, trace: &mut Trace) -> Result<NodeSet, Miss> {
        if self.query.config.select.linear {
            linear::ever(self, nodes, trace)
        } else {
            cons_tres::ever(self, nodes, trace)
        }
    }

    pub fn earliest(
        &mut self,
        nodes: &NodeSet,
        window: StartWindow,
        trace: &mut Trace,
    ) -> Option<Earliest> {
        if self.query.config.select.linear {
            linear::earliest(self, nodes, window, trace)
        } else {
            cons_tres::earliest(self, nodes, window, trace)
        }
    }
}
