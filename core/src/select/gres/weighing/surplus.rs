//! "No more than its GPUs bring" in `docs/rules/restricted-cores.md`.

use alloc::vec::Vec;

use super::Found;
use super::demand::Demand;
use super::sockets::{Socket, Sockets};
use crate::model::arrange::Arrange;
use crate::model::config::NodeShape;
use crate::model::sets::CoreSet;
use crate::select::fit::socket_cores;
use crate::select::gres::offer::Part;
use crate::select::gres::restricted::brought;

/// The restricted ones of a request's working cores, in the order in which they go.
#[derive(Default)]
pub struct RestrictedCores(Vec<usize>);

impl RestrictedCores {
    pub fn new(
        demand: &Demand,
        found: &Found,
        sockets: &Sockets,
        part: &Part,
        cores: &CoreSet,
    ) -> Self {
        let keeps_all =
            demand.job.config.rules.keeps_surplus_restricted && sockets.forfeits_a_socket();
        if keeps_all || part.restricted.is_clear() {
            return Self::default();
        }
        let mut in_turn: Vec<&Socket> = sockets.iter().collect();
        in_turn.arrange_by_key(|socket| socket.is_needed || found.needed.contains(socket.number));
        let working = in_turn.into_iter().flat_map(|socket| {
            let own = socket_cores(demand.shape, socket.number as u32);
            own.filter(|core| cores.contains(*core))
                .take(socket.working as usize)
        });
        Self(
            working
                .filter(|core| part.restricted.contains(*core))
                .collect(),
        )
    }

    /// Those beyond what so many units bring.
    pub fn surplus(&self, shape: &NodeShape, units: u64) -> &[usize] {
        &self.0[..self.0.len().saturating_sub(brought(shape, units))]
    }
}
