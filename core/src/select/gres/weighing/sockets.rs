//! "The sockets that are needed" in `docs/rules/node-gres.md`.

use super::Weighing;
use super::demand::UnitDemand;
use crate::model::sets::CoreSet;
use crate::select::gres::offer::Part;

/// The devices within a request's reach, and the sockets that it needs for them.
pub struct WithinReach {
    pub devices: u64,
    pub sockets: CoreSet,
}

impl Weighing<'_> {
    /// Poor sockets lose their devices and cores on the way.
    pub(super) fn reach(&mut self, part: &mut Part, demand: &UnitDemand) -> WithinReach {
        let per_socket = demand.supply.request.per_socket;
        let enough = demand.most_units();
        let mut reach = WithinReach {
            devices: part.untied,
            sockets: CoreSet::default(),
        };
        for socket in self.cores.largest_first() {
            let mut given = self.given_by(socket, part, demand);
            let with_untied = given.saturating_add(part.untied);
            if with_untied < per_socket.max(1) {
                given = 0;
                if with_untied < per_socket || self.is_bound() {
                    part.lower_socket(socket, 0);
                }
                if self.query.first_attempt {
                    let floor = self.cores_for(self.tasks.least);
                    self.cores.shed_for_good(socket, floor);
                }
            }
            if self.keeps_to_devices() && self.cores.on(socket) == 0 {
                continue;
            }
            if part.untied > 0 || (given > 0 && reach.devices < enough) {
                reach.sockets.insert(socket);
            }
            reach.devices = reach.devices.saturating_add(given);
        }
        reach
    }

    fn given_by(&self, socket: usize, part: &Part, demand: &UnitDemand) -> u64 {
        let cpus = self.cores.on(socket) * self.cores.threads;
        let supported = (cpus.checked_div(demand.cpus_each)).filter(|_| self.keeps_to_devices());
        part.on(socket).min(supported.unwrap_or(u64::MAX))
    }
}
