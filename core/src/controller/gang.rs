//! `PreemptMode=GANG`: jobs that share cores take turns, and give way to those of a higher tier.
//!
//! The rules are in `docs/rules/gang.md`. Acts on `SchedulerTimeSlice`.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::Controller;
use super::timers::round_up;
use crate::model::allocation::Allocation;
use crate::model::arrange::Arrange;
use crate::model::config::PreemptAction;
use crate::model::ids::{JobId, NodeId, PartitionId};
use crate::model::job::JobState;
use crate::model::sets::CoreSet;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Debug, Default)]
pub struct Gang {
    partitions: BTreeMap<PartitionId, GangPartition>,
    /// Displaced jobs that are to be ended or requeued at the next start or slice.
    doomed: Vec<JobId>,
    /// The last slice changed nothing, so neither would the next.
    is_settled: bool,
}

#[derive(Clone, Debug, Default)]
struct GangPartition {
    members: Vec<Member>,
    /// What the jobs in its row held when that was last made.
    row: Vec<Rc<Allocation>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Member {
    job: JobId,
    place: Place,
}

/// In the order in which a row is made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    HoldsSlice,
    /// It got into the row since the last slice.
    FillsGap,
    Suspended,
}

/// The jobs that run, as one partition sees them.
struct Row {
    held: Vec<Rc<Allocation>>,
    cores: BTreeMap<NodeId, CoreSet>,
    whole_nodes: bool,
}

impl Row {
    fn add(&mut self, held: &Rc<Allocation>) {
        for (node, share) in held.shares.by_node() {
            self.cores.entry(node).or_default().union_with(&share.cores);
        }
        self.held.push(held.clone());
    }

    fn add_if_clear(&mut self, held: &Rc<Allocation>) -> bool {
        let is_clear = held.shares.by_node().all(|(node, share)| {
            let taken = self.cores.get(&node);
            taken.is_none_or(|taken| !self.whole_nodes && taken.is_disjoint(&share.cores))
        });
        if is_clear {
            self.add(held);
        }
        is_clear
    }
}

impl Controller {
    /// Puts a job that has started, been resumed or been resized at the end of its partition's list.
    pub(super) fn join_gang(&mut self, id: JobId) {
        let job = &self.jobs[id];
        if !self.config.preemption.mode.gang || job.het.is_some() {
            return;
        }
        let (partition, is_running) = (job.partition, job.state() == JobState::Running);
        self.leave_gang(id);
        let above = self.held_above(partition);
        let last_row = self
            .gang
            .partitions
            .get(&partition)
            .map_or(&above, |own| &own.row);
        let runs = is_running && self.row_of(last_row).add_if_clear(&self.held_by(id));
        let place = if runs {
            Place::FillsGap
        } else {
            Place::Suspended
        };
        let is_new = !self.gang.partitions.contains_key(&partition);
        self.gang
            .partitions
            .entry(partition)
            .or_default()
            .members
            .push(Member { job: id, place });
        self.gang.is_settled = false;
        if !runs {
            self.displace(id, !above.is_empty());
        }
        if runs || is_new {
            self.refresh_gangs();
        }
        self.evict_doomed();
    }

    pub(super) fn leave_gang(&mut self, id: JobId) {
        let own = self.gang.partitions.get_mut(&self.jobs[id].partition);
        if own.is_some_and(|own| {
            own.members
                .extract_if(.., |member| member.job == id)
                .count()
                > 0
        }) {
            self.gang.doomed.retain(|job| *job != id);
            self.refresh_gangs();
        }
    }

    /// After a change to the partitions, no job holds a slice.
    pub(super) fn rebuild_gangs(&mut self) {
        let members = self
            .gang
            .partitions
            .values_mut()
            .flat_map(|own| &mut own.members);
        members.for_each(|member| member.place = member.place.max(Place::FillsGap));
        self.refresh_gangs();
    }

    /// From the highest tier down, stops the jobs that now clash and resumes those that don't.
    fn refresh_gangs(&mut self) {
        self.gang.is_settled = false;
        for partition in self.gang_partitions() {
            let members = &self.gang.partitions[&partition].members;
            let mut order: Vec<usize> = (0..members.len()).collect();
            order.arrange_by_key(|index| members[*index].place);
            self.make_row(partition, order, |place| place.min(Place::FillsGap));
        }
    }

    /// The next slice that can change anything.
    pub fn next_time_slice(&self) -> Option<Instant> {
        let is_due = !self.gang.is_settled
            && self
                .gang
                .partitions
                .keys()
                .any(|id| self.seems_crowded(*id));
        is_due.then(|| round_up(self.now + Duration(1), self.config.scheduler.time_slice))
    }

    pub(super) fn time_slice(&mut self) {
        let mut is_settled = true;
        for partition in self.gang_partitions() {
            if !self.seems_crowded(partition) {
                continue;
            }
            let members = &mut self.gang.partitions.entry(partition).or_default().members;
            let before = members.clone();
            members.arrange_by_key(|member| member.place == Place::HoldsSlice);
            self.make_row(partition, 0..before.len(), |_| Place::HoldsSlice);
            is_settled &= self.gang.partitions[&partition].members == before;
        }
        self.gang.is_settled = is_settled;
        self.evict_doomed();
        self.finish_all_completing();
    }

    /// Slurm tells whether a partition has a suspended job by counting.
    fn seems_crowded(&self, partition: PartitionId) -> bool {
        let own = &self.gang.partitions[&partition];
        own.row.len() < own.members.len() + self.running_above(partition).count()
    }

    /// Offers the row to the partition's members in this order. `entering` gives the place of one that gets in.
    fn make_row(
        &mut self,
        partition: PartitionId,
        order: impl IntoIterator<Item = usize>,
        entering: fn(Place) -> Place,
    ) {
        let above = self.held_above(partition);
        let (mut row, mut own) = (
            self.row_of(&above),
            self.gang.partitions.remove(&partition).unwrap_or_default(),
        );
        let mut resumed = Vec::new();
        for index in order {
            let Member { job, place } = own.members[index];
            let was_running = place != Place::Suspended;
            let runs = (was_running || self.jobs[job].priority.value != 0)
                && row.add_if_clear(&self.held_by(job));
            own.members[index].place = if runs {
                entering(place)
            } else {
                Place::Suspended
            };
            match (was_running, runs) {
                (false, true) => resumed.push(job),
                (true, false) => self.displace(job, !above.is_empty()),
                _ => {}
            }
        }
        resumed.into_iter().for_each(|job| self.resume(job));
        own.row = row.held;
        self.gang.partitions.insert(partition, own);
    }

    /// The highest tier first.
    fn gang_partitions(&self) -> Vec<PartitionId> {
        let mut partitions: Vec<PartitionId> = self.gang.partitions.keys().copied().collect();
        partitions.arrange_by_key(|id| Reverse(self.config.partition(*id).priority_tier));
        partitions
    }

    fn running_above(&self, partition: PartitionId) -> impl Iterator<Item = JobId> {
        let tier = |partition| self.config.partition(partition).priority_tier;
        let higher = self
            .gang
            .partitions
            .iter()
            .filter(move |(id, _)| tier(**id) > tier(partition));
        let members = higher.flat_map(|(_, other)| &other.members);
        members
            .filter(|member| member.place != Place::Suspended)
            .map(|member| member.job)
    }

    fn held_above(&self, partition: PartitionId) -> Vec<Rc<Allocation>> {
        self.running_above(partition)
            .map(|job| self.held_by(job))
            .collect()
    }

    fn held_by(&self, job: JobId) -> Rc<Allocation> {
        self.jobs[job].allocation().cloned().unwrap_or_default()
    }

    fn row_of(&self, held: &[Rc<Allocation>]) -> Row {
        let mut row = Row {
            held: Vec::new(),
            cores: BTreeMap::new(),
            whole_nodes: self.config.select.linear,
        };
        held.iter().for_each(|held| row.add(held));
        row
    }

    /// `is_overshadowed` if some job of a higher tier runs, wherever that is.
    fn displace(&mut self, id: JobId, is_overshadowed: bool) {
        match self.preempt_action(id) {
            PreemptAction::Cancel | PreemptAction::Requeue if is_overshadowed => {
                self.gang.doomed.push(id)
            }
            _ => self.suspend(id, false),
        }
    }

    fn evict_doomed(&mut self) {
        for id in core::mem::take(&mut self.gang.doomed) {
            self.evict(id, self.preempt_action(id));
        }
    }
}
