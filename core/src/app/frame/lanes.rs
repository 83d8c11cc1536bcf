//! The rows of the timeline.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::close_up::CloseUp;
use super::selection::Selection;
use crate::model::allocation::Allocation;
use crate::model::config::Config;
use crate::model::ids::{JobId, NodeId};
use crate::model::sets::NodeSet;
use crate::view::{Bar, Lane, Narrowing, Seconds};

const MOST_LANES: usize = 48;
/// The parts of the window for which the jobs without a bar are summed.
const SLICES: usize = 48;

pub struct Lanes {
    pub nodes: NodeSet,
    /// The same, from top to bottom.
    order: Vec<NodeId>,
    pub narrowing: Option<Narrowing>,
}

impl Lanes {
    /// `held` has the nodes of each job and plan.
    pub fn choose<'a>(
        selection: &Selection,
        close_up: Option<&CloseUp>,
        held: impl Iterator<Item = (JobId, &'a NodeSet)>,
    ) -> Self {
        let all = selection.nodes.len();
        let mut used = NodeSet::default();
        (held.filter(|(job, _)| selection.holds(*job))).for_each(|(_, nodes)| used |= nodes);
        used &= &selection.nodes;
        let own = close_up.and_then(|close_up| close_up.nodes.clone());
        let (nodes, narrowing) = match (own, used.len()) {
            (_, 1..=MOST_LANES) if selection.is_about_jobs() => (used, Some(Narrowing::Filter)),
            (Some(own), _) => (own, Some(Narrowing::CloseUp)),
            (_, 1..) if selection.is_about_jobs() => (used, Some(Narrowing::Filter)),
            (_, count @ 1..) if all > MOST_LANES && count < all / 2 => {
                (used, Some(Narrowing::Used))
            }
            _ => (selection.nodes.clone(), None),
        };
        Self {
            order: nodes.iter().collect(),
            narrowing: narrowing.filter(|_| nodes.len() < all),
            nodes,
        }
    }

    fn nodes_in_each(&self) -> usize {
        self.order.len().div_ceil(MOST_LANES).max(1)
    }

    pub fn named(&self, config: &Config) -> Vec<Lane> {
        let lane = |nodes: &[NodeId]| Lane {
            names: config.hostlist(&nodes.iter().copied().collect()),
            count: nodes.len() as u32,
        };
        self.order.chunks(self.nodes_in_each()).map(lane).collect()
    }

    /// Takes the nodes without a lane out of the bars.
    pub fn close_up(&self, bars: &mut Vec<Bar>) {
        let closed_up = |edge: f32| {
            let node = NodeId(edge as u32);
            let above = self.order.partition_point(|other| *other < node) as f32;
            match self.nodes.contains(node) {
                true => above + edge - libm::floorf(edge),
                false => above,
            }
        };
        bars.retain_mut(|bar| {
            bar.bands.retain_mut(|band| {
                *band = (closed_up(band.0), closed_up(band.1));
                band.0 < band.1
            });
            !bar.bands.is_empty()
        });
    }

    /// The percentage of each lane's CPUs that these jobs hold, in each slice of the window.
    pub fn crowd<'a>(
        &self,
        config: &Config,
        window: Range<Seconds>,
        jobs: impl ExactSizeIterator<Item = (&'a Allocation, Range<Seconds>)>,
    ) -> Vec<Vec<u8>> {
        if jobs.len() == 0 {
            return Vec::new();
        }
        let lanes = self.order.chunks(self.nodes_in_each());
        let mut held = vec![[0.0_f32; SLICES]; lanes.len()];
        let span = window.end.saturating_sub(window.start).max(1) as f32;
        let place = |moment: Seconds| {
            (moment.saturating_sub(window.start) as f32 / span).clamp(0.0, 1.0) * SLICES as f32
        };
        for (allocation, time) in jobs {
            let (left, right) = (place(time.start), place(time.end));
            for (node, share) in allocation.shares.by_node() {
                let Ok(row) = self.order.binary_search(&node) else {
                    continue;
                };
                let slices = held[row / self.nodes_in_each()].iter_mut().enumerate();
                for (slice, cpus) in slices.take(right as usize + 1).skip(left as usize) {
                    let part = right.min(slice as f32 + 1.0) - left.max(slice as f32);
                    *cpus += part * share.cpus as f32;
                }
            }
        }
        let percentages = |(nodes, held): (&[NodeId], [f32; SLICES])| {
            let cpus: f32 = nodes
                .iter()
                .map(|id| config.node(*id).shape.cpus as f32)
                .sum();
            held.map(|held| libm::ceilf(100.0 * held / cpus).min(100.0) as u8)
                .into()
        };
        lanes.zip(held).map(percentages).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::app::{Address, Focus, Session};

    #[test]
    fn a_large_cluster_shows_the_nodes_that_jobs_use() {
        let mut session = Session::new(
            "-- slurm.conf --\nNodeName=n[1-99] CPUs=2\nPartitionName=p Nodes=ALL Default=YES\n\
             -- commands --\nsbatch -w n7 -n2\nsbatch -w n99 -n1 --mem=1\nschedule\n",
        );
        while !session.work().finished {}
        let timeline = session.frame(&Address::END, &Focus::default()).timeline;
        let names: Vec<&str> = timeline.lanes.iter().map(|lane| &*lane.names).collect();
        assert_eq!((&names[..], timeline.extent.nodes), (&["n7", "n99"][..], 2));
        assert_eq!(timeline.bars.last().unwrap().bands, [(1.0, 1.5)]);
    }
}
