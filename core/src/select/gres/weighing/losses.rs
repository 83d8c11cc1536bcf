//! All that a weighing does to a node: the second column of "Conditions, and what outlasts a
//! weighing" in `docs/rules/node-gres.md`.

use super::Weighing;
use super::conditions::Row;
use crate::model::config::NodeShape;
use crate::model::sets::CoreSet;
use crate::select::fit::socket_cores;
use crate::select::gres::offer::{NodeOffer, Part};

impl Weighing<'_> {
    /// Causes the losses of the rows above the `unmet` one, or of all.
    pub fn apply_losses(&self, unmet: Option<Row>, part: &mut Part, cores: &mut CoreSet) {
        let meets = |row| unmet.is_none_or(|unmet| row < unmet);
        if !meets(Row::Counts) {
            return;
        }
        (self.sockets.losing_devices(self.demand)).for_each(|socket| part.lower_socket(socket, 0));
        for (socket, left) in self.sockets.iter().zip(&self.left.cores) {
            let own = socket_cores(self.demand.shape, socket.number as u32);
            let is_idle = meets(Row::Units) && socket.working < socket.remaining;
            if is_idle || (meets(Row::Cores) && *left == 0) {
                cores.remove_range(own);
            } else if socket.forfeited > 0 {
                let kept = cores.count_ones(own.clone()) - socket.forfeited as usize;
                cores.keep_lowest(own, kept);
            }
        }
        if meets(Row::Units) {
            cores.difference_with(&self.surplus);
        }
        if meets(Row::Total) {
            part.total = self.total_left();
        }
    }
}

impl Part {
    /// Goes back to the total of the node's first weighing in the first attempt, if it had one.
    pub(super) fn restore_total(&mut self, first_attempt: bool) {
        self.first_total = self.first_total.or(first_attempt.then_some(self.total));
        self.total = self.first_total.unwrap_or(self.total);
    }
}

impl NodeOffer {
    pub fn is_weighed(&self) -> bool {
        !self.kept.is_empty()
    }

    /// Drops the spare cores of a node that the job gets.
    pub fn clip(&self, shape: &NodeShape, cores: &mut CoreSet) {
        for (kept, socket) in self.kept.iter().zip(0..) {
            cores.keep_lowest(socket_cores(shape, socket), *kept as usize);
        }
    }
}
