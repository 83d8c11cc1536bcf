//! "Spread" in `choosing-nodes.md`. Acts on `--spread-job`.

use alloc::collections::BTreeMap;
use alloc::vec::{IntoIter, Vec};

use super::need::JobNeed;
use super::picker::NodePicker;
use super::required;
use super::setback::{Placed, Setback};
use crate::model::arrange::Arrange;
use crate::model::ids::NodeId;

pub(super) fn place(picker: &mut NodePicker) -> Result<Placed, Setback> {
    for node in picker.nodes.clone().iter() {
        picker.weigh(node);
    }
    let least = picker.request.job_request.min_cpus_per_node;
    for (node, cpus) in Seating::of(picker).seats {
        picker.take_as(node, cpus.max(least));
    }
    picker.placed_if(picker.need.is_viable())
}

/// A plan of the job's nodes, counted against a copy of its need.
struct Seating<'a> {
    need: JobNeed<'a>,
    task: u32,
    /// The CPUs that went to each seated node.
    seats: BTreeMap<NodeId, u32>,
    /// The seated nodes that may have room for another task.
    unfilled: Vec<NodeId>,
    /// The other nodes that are worth something, for each weight.
    waiting: Vec<IntoIter<NodeId>>,
}

impl<'a> Seating<'a> {
    fn of(picker: &NodePicker<'_, 'a>) -> Self {
        let required = required::nodes(picker.request).cloned().unwrap_or_default();
        let mut others = &picker.nodes - &required;
        others.retain(|node| picker.worth(node) > 0);
        let mut seating = Self {
            need: picker.need.clone(),
            task: picker.request.cpus_per_task.max(1),
            seats: BTreeMap::new(),
            unfilled: Vec::new(),
            waiting: picker
                .by_weight(&others)
                .into_iter()
                .map(Vec::into_iter)
                .collect(),
        };
        required.iter().for_each(|node| seating.seat(node));
        if !seating.need.has_no_room() {
            seating.seat_each_weight();
        }
        seating.deal(picker);
        while !seating.need.is_supplied() && seating.need.room != 0 && seating.seat_each_weight() {
            seating.deal(picker);
        }
        seating
    }

    fn seat(&mut self, node: NodeId) {
        self.seats.insert(node, self.task);
        self.unfilled.push(node);
        self.need.count(self.task);
    }

    /// Each weight seats one node at least. Returns whether any was seated.
    fn seat_each_weight(&mut self) -> bool {
        let before = self.seats.len();
        for weight in 0..self.waiting.len() {
            while let Some(node) = self.waiting[weight].next() {
                self.seat(node);
                if self.need.aim <= 0 || self.need.room == 0 {
                    break;
                }
            }
        }
        self.seats.len() > before
    }

    /// The CPUs that the job lacks go round the seated nodes, a task at a time.
    fn deal(&mut self, picker: &NodePicker) {
        self.unfilled.arrange_by_key(|node| *node);
        while self.need.cpus > 0 && !self.unfilled.is_empty() {
            self.unfilled.retain(|node| {
                let cpus = self.seats.entry(*node).or_default();
                let has_room = *cpus < picker.worth(*node);
                if has_room && self.need.cpus > 0 {
                    *cpus = cpus.saturating_add(self.task);
                    self.need.cpus -= i64::from(self.task);
                }
                has_room
            });
        }
    }
}
