//! Replaces the nodes that a reservation loses: "Replacing lost nodes" in `docs/rules/reservations.md`.
//! Acts on `REPLACE`, `REPLACE_DOWN` and `STATIC_ALLOC`.

use alloc::rc::Rc;

use super::choose::Search;
use super::size::{Part, Size};
use super::{NodeOrigin, Reservations, Site};
use crate::model::command::ReservationFlag as Flag;
use crate::model::ids::ReservationId;
use crate::model::sets::NodeSet;

impl Site<'_> {
    pub(super) fn busy_nodes(self) -> NodeSet {
        let mut busy = self.completing.clone();
        for allocation in self.jobs.started().filter_map(|job| job.allocation()) {
            busy |= &allocation.nodes;
        }
        busy
    }
}

impl Reservations {
    /// What follows a change to a node or a partition.
    pub fn repair(&mut self, site: Site) {
        for place in 0..self.list.len() {
            self.list[place].licences_lapsed = false;
            self.repair_one(site, place);
        }
    }

    /// What follows the start or end of one of its jobs.
    pub fn replace_used_nodes(&mut self, site: Site, id: ReservationId) {
        let place = self
            .iter()
            .position(|own| own.id == id && own.has(Flag::Replace));
        place
            .into_iter()
            .for_each(|place| self.repair_one(site, place));
    }

    pub(super) fn repair_one(&mut self, site: Site, place: usize) {
        let own = &self.list[place];
        let Some(partition) = own.partition.map(|id| &site.config.partition(id).nodes) else {
            return;
        };
        if own.has(Flag::PartNodes) {
            self.list[place].nodes = partition.clone();
            return;
        }
        let stays = own.origin != NodeOrigin::Chosen
            || own.has(Flag::Static)
            || own.has(Flag::Maint)
            || (own.part.is_some() && own.nodes.len() > 1);
        let mut kept = &(&own.nodes & partition) & site.available;
        if own.has(Flag::Replace) {
            kept -= &site.busy_nodes();
        }
        let lost = &own.nodes - &kept;
        if stays || lost.is_empty() {
            return;
        }
        self.catch_up(site.now, site.now);
        let wanted = &self.list[place];
        let among = &(partition - &wanted.nodes);
        let choose = |count: usize| {
            let size = &match &wanted.part {
                Some(part) => part.on_one_node(),
                None => Size::more_nodes(count),
            };
            let kept = &kept;
            self.choose(Search {
                site,
                wanted,
                size,
                among,
                kept,
            })
            .ok()
        };
        let counts = core::iter::successors(Some(lost.len()), |count| Some(count / 2));
        let takes_some = site.config.rules.replaces_some_lost_nodes
            || wanted.has(Flag::Replace)
            || wanted.has(Flag::ReplaceDown);
        let fewest = if takes_some { 1 } else { lost.len() };
        let Some(fresh) = counts.take_while(|count| *count >= fewest).find_map(choose) else {
            return;
        };
        let own = &mut self.list[place];
        kept.extend(
            lost.iter()
                .take(lost.len().saturating_sub(fresh.nodes.len())),
        );
        own.nodes = &kept | &fresh.nodes;
        if let Some(part) = &mut own.part {
            part.held = Rc::new(fresh);
        }
    }
}

impl Part {
    /// As many cores again as it holds. Slurm forgets to ask for its GRES.
    fn on_one_node(&self) -> Size {
        let cores = self
            .held
            .shares
            .each()
            .map(|share| share.cores.count_ones(..) as u32);
        Size {
            nodes: Some(1),
            cores: Some(cores.sum()),
            gres: Default::default(),
            ..self.size.clone()
        }
    }
}
