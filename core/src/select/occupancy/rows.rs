//! A partition that shares cores lays its jobs out in rows. Within a row no core is used twice.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::{Occupancy, OccupancyView, Slot};
use crate::model::arrange::Arrange;
use crate::model::config::Config;
use crate::model::ids::PartitionId;
use crate::select::sharing::row_count;

/// The state of one partition's rows. Which row a job is in is kept with the job.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stack {
    /// A job has run in the partition since the last rebuild.
    pub used: bool,
    /// Some job may be above the first row.
    tall: bool,
    /// A job has left since the rows were packed.
    stale: bool,
}

/// A partition's rows, up to the last that is in use.
#[derive(Clone, Debug, Default)]
pub struct Rows(pub Vec<Row>);

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub members: Vec<Slot>,
    cores: usize,
}

impl Rows {
    /// Fullest first. A library sort won't do: where equal rows end up decides which a job gets.
    pub fn sort(&mut self) {
        let mut unsorted = &mut self.0[..];
        while let [fullest, others @ ..] = unsorted {
            for row in others.iter_mut() {
                if row.cores > fullest.cores {
                    core::mem::swap(fullest, row);
                }
            }
            unsorted = others;
        }
    }

    fn push(&mut self, occupancy: &Occupancy, row: usize, slot: Slot) {
        if self.0.len() <= row {
            self.0.resize_with(row + 1, Row::default);
        }
        let shares = &occupancy.running_jobs[slot].allocation.shares;
        self.0[row].cores += shares
            .runs()
            .map(|(nodes, share)| nodes.len() * share.cores.count_ones(..))
            .sum::<usize>();
        self.0[row].members.push(slot);
    }

    /// Lays the jobs out again from their lowest cores upward, unless that takes too many rows.
    fn repacked(self, occupancy: &Occupancy, most: usize) -> Self {
        let mut slots: Vec<Slot> = self
            .0
            .iter()
            .flat_map(|row| &row.members)
            .copied()
            .collect();
        slots.arrange_by_key(|slot| {
            let running_job = &occupancy.running_jobs[*slot];
            let first = running_job.allocation.shares.runs().next();
            (
                first.map(|(_, share)| (share.node, share.cores.ones().next())),
                running_job.size,
            )
        });
        let mut packed = Self::default();
        // Rows move as they are sorted, so each is known by its first member.
        let mut row_names: BTreeMap<Slot, Slot> = BTreeMap::new();
        for slot in slots {
            let taken: Vec<Slot> = occupancy
                .overlapping(slot)
                .filter_map(|other| row_names.get(&other).copied())
                .collect();
            let free = packed
                .0
                .iter()
                .position(|row| !taken.contains(&row.members[0]));
            let row = free.unwrap_or(packed.0.len());
            if row >= most {
                return self;
            }
            packed.push(occupancy, row, slot);
            row_names.insert(slot, packed.0[row].members[0]);
            packed.sort();
        }
        packed
    }
}

impl Occupancy {
    /// After a suspension, rows are repacked only when they are next needed.
    pub(in crate::select) fn repack_rows(&mut self, config: &Config) {
        while let Some(index) = self.stacks.iter().position(|stack| stack.stale) {
            self.repack(config, PartitionId::new(index));
        }
    }

    /// The order that a search through the rows leaves behind.
    pub(in crate::select) fn sort_rows(&mut self, config: &Config, partition: PartitionId) {
        if self.stack(partition).tall {
            let mut rows = OccupancyView::new(self).rows(config, partition);
            rows.sort();
            self.adopt(partition, &rows);
        }
    }

    pub(super) fn stack(&self, partition: PartitionId) -> Stack {
        self.stacks
            .get(partition.index())
            .copied()
            .unwrap_or_default()
    }

    pub(super) fn join_row(&mut self, config: &Config, slot: Slot) {
        let partition = self.running_jobs[slot].partition;
        self.repack(config, partition);
        let rivals = self
            .overlapping(slot)
            .map(|other| &self.running_jobs[other]);
        let taken: Vec<u32> = rivals
            .filter(|rival| rival.partition == partition)
            .filter_map(|rival| rival.row)
            .collect();
        let count = row_count(config, config.partition(partition));
        let free = (0..count).find(|row| !taken.contains(row));
        // A job that suspends others by QOS goes in the spare row even on top of its victims.
        let has_spare_row =
            count > crate::select::sharing::share_count(config.partition(partition)).max(1);
        let row = free.or(has_spare_row.then_some(count - 1));
        self.running_jobs[slot].row = row;
        if self.stacks.len() <= partition.index() {
            self.stacks
                .resize_with(partition.index() + 1, Stack::default);
        }
        let stack = &mut self.stacks[partition.index()];
        stack.used = true;
        stack.tall |= row > Some(0);
    }

    pub(super) fn leave_row(&mut self, slot: Slot) {
        let running_job = &mut self.running_jobs[slot];
        if running_job.row.take().is_some() {
            let stack = &mut self.stacks[running_job.partition.index()];
            stack.stale = stack.tall;
        }
    }

    pub(super) fn repack(&mut self, config: &Config, partition: PartitionId) {
        if self.stack(partition).stale {
            let rows = OccupancyView::new(self).rows(config, partition);
            self.adopt(partition, &rows);
        }
    }

    fn adopt(&mut self, partition: PartitionId, rows: &Rows) {
        for (row, index) in rows.0.iter().zip(0..) {
            for slot in &row.members {
                let running_job = &mut self.running_jobs[*slot];
                if running_job.row.replace(index) != Some(index) {
                    self.changed |= &running_job.allocation.nodes;
                }
            }
        }
        let stack = &mut self.stacks[partition.index()];
        (stack.tall, stack.stale) = (rows.0.len() > 1, false);
    }

    /// The other jobs that have one of this one's cores, once for each node where they do.
    fn overlapping(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.running_jobs[slot]
            .allocation
            .shares
            .by_node()
            .flat_map(move |(node, share)| {
                let holdings = &self.nodes[node.index()].holdings;
                let rivals = holdings.iter().filter(move |other| {
                    other.slot != slot && !other.cores.is_disjoint(&share.cores)
                });
                rivals.map(|other| other.slot)
            })
    }
}

impl OccupancyView<'_> {
    pub fn rows(&self, config: &Config, partition: PartitionId) -> Rows {
        let occupancy = self.occupancy;
        let stack = occupancy.stack(partition);
        let (mut rows, mut stale) = (Rows::default(), stack.stale);
        for (slot, running_job) in occupancy.running_jobs.iter().enumerate() {
            match running_job
                .row
                .filter(|_| running_job.partition == partition)
            {
                Some(row) if self.stays(slot) => rows.push(occupancy, row as usize, slot),
                Some(_) => stale = stack.tall,
                None => {}
            }
        }
        if stale {
            rows = rows.repacked(
                occupancy,
                row_count(config, config.partition(partition)) as usize,
            );
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_rows_do_not_keep_their_order() {
        let row = |(slot, cores)| Row {
            members: alloc::vec![slot],
            cores,
        };
        let mut rows = Rows([(1, 2), (2, 2), (3, 3)].map(row).into());
        rows.sort();
        let order: Vec<_> = rows.0.iter().map(|row| row.members[0]).collect();
        assert_eq!(order, [3, 2, 1]);
    }
}
