//! Backfill's map of the future: which nodes and licences are still unpromised, slice by slice.

use alloc::vec;
use alloc::vec::Vec;

use super::licences::{LicencePool, Need};
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct TimeMap {
    /// In order, without gaps. The first may have no length.
    slices: Vec<Slice>,
    resolution: Duration,
    /// How many slices were ever made. Slurm's limit on them gives nothing back for a merge.
    made: u32,
}

#[derive(Clone, Debug)]
struct Slice {
    begin: Instant,
    end: Instant,
    nodes: NodeSet,
    licences: LicencePool,
}

/// What a look along the map found for one start.
#[derive(Clone, Copy, Debug, Default)]
pub struct FreeWindow {
    /// The next start that could offer something new.
    pub retry: Option<Instant>,
    /// From when the job's licences are promised to others.
    pub licences_gone: Option<Instant>,
}

impl TimeMap {
    pub fn new(
        now: Instant,
        window: Duration,
        resolution: Duration,
        nodes: NodeSet,
        licences: LicencePool,
    ) -> Self {
        let mut map = Self {
            slices: Vec::new(),
            resolution: resolution.max(Duration(1)),
            made: 1,
        };
        let (begin, end) = (map.round_down(now), map.round_down(now + window));
        map.slices = vec![Slice {
            begin,
            end,
            nodes,
            licences,
        }];
        map
    }

    pub fn made(&self) -> u32 {
        self.made
    }

    pub fn resolution(&self) -> Duration {
        self.resolution
    }

    pub fn begin(&self) -> Instant {
        self.slices[0].begin
    }

    pub fn end(&self) -> Instant {
        self.slices[self.slices.len() - 1].end
    }

    pub fn round_down(&self, moment: Instant) -> Instant {
        moment - Duration(moment.unix().rem_euclid(self.resolution.0))
    }

    pub fn round_up(&self, moment: Instant) -> Instant {
        self.round_down(moment + self.resolution - Duration(1))
    }

    /// Keeps the nodes that are free from `start` to `end`. A promise that begins just at `end`
    /// counts against them too.
    pub fn keep_free(
        &self,
        nodes: &mut NodeSet,
        start: Instant,
        end: Instant,
        need: Need,
    ) -> FreeWindow {
        let wanted = nodes.clone();
        let mut outlook = FreeWindow::default();

        let first = self.slices.partition_point(|slice| slice.end <= start);
        for (place, slice) in self.slices.iter().enumerate().skip(first) {
            let later = &self.slices[place + 1..];
            if let (None, Some(next)) = (outlook.retry, later.first()) {
                let offers_more =
                    !NodeSet::common_within([&wanted, &next.nodes], [nodes, &slice.nodes]);
                outlook.retry = offers_more.then_some(slice.end);
            }
            if slice.begin > end {
                if let [next, _, ..] = later {
                    outlook.retry.get_or_insert(next.end);
                }
                break;
            }
            *nodes &= &slice.nodes;
            if outlook.retry.is_some() && need.counts.is_empty() && nodes.is_empty() {
                break;
            }
            if !slice.licences.covers(need) {
                return FreeWindow {
                    retry: Some(slice.end),
                    licences_gone: Some(slice.begin),
                };
            }
        }
        outlook
    }

    /// The nodes that the map began with, and that are promised at some time from `start` to `end`.
    pub fn promised(&self, start: Instant, end: Instant) -> NodeSet {
        let mut promised = NodeSet::default();
        for slice in self
            .slices
            .iter()
            .filter(|slice| slice.end > start && slice.begin <= end)
        {
            promised |= &(&self.slices[0].nodes - &slice.nodes);
        }
        promised
    }

    pub fn clashes(&self, nodes: &NodeSet, start: Instant, end: Instant, need: Need) -> bool {
        let first = self.slices.partition_point(|slice| slice.end <= start);
        let mut during = self.slices[first..]
            .iter()
            .take_while(|slice| slice.begin < end);
        during.any(|slice| !nodes.is_subset(&slice.nodes) || !slice.licences.covers(need))
    }

    /// When one of `nodes` is next promised, after `now`.
    pub fn next_promise(&self, nodes: &NodeSet, now: Instant) -> Option<Instant> {
        let mut later = self.slices.iter().filter(|slice| slice.begin > now);
        later
            .find(|slice| !nodes.is_subset(&slice.nodes))
            .map(|slice| slice.begin)
    }

    pub fn promise(&mut self, nodes: &NodeSet, start: Instant, end: Instant, need: Need) {
        self.change(start, end, |slice| {
            slice.nodes -= nodes;
            slice.licences.take(need);
        });
    }

    /// Moves a reservation's licences into a pool of its own.
    pub fn set_aside(&mut self, start: Instant, end: Instant, need: Need) {
        self.change(start, end, |slice| slice.licences.set_aside(need));
    }

    /// Changes at least one step of the resolution, then joins one pair of equal neighbours at most.
    fn change(&mut self, start: Instant, end: Instant, mut edit: impl FnMut(&mut Slice)) {
        let start = start.max(self.begin());
        let end = end.max(start + self.resolution);
        let before = self.slices.partition_point(|slice| slice.end < start);
        if before == self.slices.len() {
            return;
        }
        self.split(before, start);
        let mut last = before;
        while last + 1 < self.slices.len() && self.slices[last].end < end {
            last += 1;
            self.split(last, end);
            edit(&mut self.slices[last]);
        }
        let mut pairs = before.saturating_sub(1)..(last + 1).min(self.slices.len() - 1);
        let equal = pairs.find(|&place| {
            let (first, second) = (&self.slices[place], &self.slices[place + 1]);
            first.nodes == second.nodes && first.licences.is_same(&second.licences)
        });
        if let Some(place) = equal {
            self.slices[place].end = self.slices.remove(place + 1).end;
        }
    }

    fn split(&mut self, place: usize, at: Instant) {
        if self.slices[place].end > at {
            let second = Slice {
                begin: at,
                ..self.slices[place].clone()
            };
            self.slices[place].end = at;
            self.slices.insert(place + 1, second);
            self.made += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ids::NodeId;

    /// Two nodes, of which the first is promised for the second hour.
    fn map() -> TimeMap {
        let mut map = TimeMap::new(
            Instant(0),
            Duration::DAY,
            Duration::MINUTE,
            NodeSet::all(2),
            LicencePool::default(),
        );
        map.promise(
            &NodeSet::all(1),
            Instant(3600),
            Instant(7200),
            Need::default(),
        );
        map
    }

    #[test]
    fn a_job_must_end_before_a_promise_begins() {
        for (end, expected) in [(3540, vec![0, 1]), (3600, vec![1])] {
            let mut nodes = NodeSet::all(2);
            map().keep_free(&mut nodes, Instant(0), Instant(end), Need::default());
            assert_eq!(nodes, expected.into_iter().map(NodeId).collect());
        }
    }

    #[test]
    fn the_next_start_to_try_is_where_a_node_comes_back() {
        let outlook = map().keep_free(
            &mut NodeSet::all(2),
            Instant(0),
            Instant(5000),
            Need::default(),
        );
        assert_eq!(outlook.retry, Some(Instant(7200)));
    }

    #[test]
    fn joined_slices_still_count_against_the_size() {
        let mut map = map();
        map.promise(
            &NodeSet::all(1),
            Instant(7200),
            Instant(9000),
            Need::default(),
        );
        assert_eq!((map.slices.len(), map.made()), (3, 4));
    }
}
