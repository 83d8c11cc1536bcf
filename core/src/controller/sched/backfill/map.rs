//! Which nodes and licences no plan has taken, from now to the end of the window.
//!
//! The rules are in `docs/rules/backfill-map.md`. The settings are `bf_window`, `bf_resolution`,
//! `bf_node_space_size` and `bf_licenses`.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::licences::{LicencePool, Need};
use crate::model::release::Rules;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct TimeMap {
    /// In order of time, without gaps, and never none.
    slices: Vec<Slice>,
    resolution: Duration,
    made: u32,
    rules: Rules,
}

#[derive(Clone, Debug)]
struct Slice {
    begin: Instant,
    end: Instant,
    nodes: NodeSet,
    licences: LicencePool,
    /// Unless this is set, the next slice has no node that this one lacks.
    may_return: bool,
}

/// What one try of a job learns from the map, besides its nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FreeWindow {
    /// The next start to try.
    pub retry: Option<Instant>,
    /// The beginning of the first slice that lacks the job's licences.
    pub licences_gone: Option<Instant>,
}

impl TimeMap {
    pub fn new(
        now: Instant,
        window: Duration,
        resolution: Duration,
        nodes: NodeSet,
        licences: LicencePool,
        rules: Rules,
    ) -> Self {
        let resolution = resolution.max(Duration(1));
        let whole = Slice {
            begin: round_down(now, resolution),
            end: round_down(now + window, resolution),
            nodes,
            licences,
            may_return: false,
        };
        Self {
            slices: vec![whole],
            resolution,
            made: 1,
            rules,
        }
    }

    pub fn begin(&self) -> Instant {
        self.slices[0].begin
    }

    pub fn end(&self) -> Instant {
        self.slices[self.slices.len() - 1].end
    }

    pub fn resolution(&self) -> Duration {
        self.resolution
    }

    /// The map's size: every slice that was ever made.
    pub fn made(&self) -> u32 {
        self.made
    }

    pub fn round_down(&self, time: Instant) -> Instant {
        round_down(time, self.resolution)
    }

    pub fn round_up(&self, time: Instant) -> Instant {
        self.round_down(time + (self.resolution - Duration(1)))
    }

    /// Where the map has the end of a plan, of a running job or of a reservation's licences.
    pub fn round_end(&self, time: Instant) -> Instant {
        match self.rules.plans_round_up {
            true => self.round_up(time),
            false => self.round_down(time),
        }
    }

    /// Enters a plan.
    pub fn promise(&mut self, nodes: &NodeSet, start: Instant, end: Instant, need: Need) {
        let only = nodes.only();
        self.enter(start, end, |slice| {
            match only {
                Some(node) => slice.nodes.remove(node),
                None => slice.nodes -= nodes,
            }
            slice.licences.take(need);
        });
    }

    /// Enters a reservation's licences, which only its own jobs can then have.
    pub fn set_aside(&mut self, start: Instant, end: Instant, need: Need) {
        self.enter(start, end, |slice| slice.licences.set_aside(need));
    }

    /// Keeps those of `nodes` that are clear of plans, unless the try fails for licences.
    pub fn keep_free(
        &self,
        nodes: &mut NodeSet,
        start: Instant,
        end: Instant,
        need: Need,
    ) -> FreeWindow {
        let tried = self.covered(start, end);
        let slices = (self.slices[tried.clone()].iter()).take_while(|_| !need.counts.is_empty());
        let mut short = slices.filter(|slice| !slice.licences.covers(need));
        if let Some(first) = short.next() {
            let later = short.take_while(|_| self.rules.forecast_counts_licences);
            return FreeWindow {
                retry: Some(later.last().unwrap_or(first).end),
                licences_gone: Some(first.begin),
            };
        }
        let comeback = self.before_comeback(nodes, tried.start..tried.end + 1);
        // Until a node comes back, each slice lacks all that the earlier ones lack.
        let last = tried.end.saturating_sub(1).max(tried.start);
        for some in self.slices[comeback.map_or(last, |at| at.min(last))..tried.end].chunks(8) {
            some.iter().for_each(|slice| *nodes &= &slice.nodes);
            if nodes.is_empty() {
                break;
            }
        }
        FreeWindow {
            retry: (comeback.or(self.further_on(&tried))).map(|at| self.slices[at].end),
            licences_gone: None,
        }
    }

    /// A shortcut: follows the retries of a job without licences on `nodes`, up to the first at which
    /// `may_suffice` accepts what is free of `suitable`, given the next retry. That must accept any
    /// more nodes too.
    pub fn first_worth_trying(
        &self,
        [nodes, suitable]: [&NodeSet; 2],
        mut start: Instant,
        length: Duration,
        mut may_suffice: impl FnMut(&NodeSet, Instant) -> bool,
    ) -> Instant {
        let mut tried = self.covered(start, start + length);
        // No more is free in any try that covers the slices from `since` to the end of an earlier one.
        let (mut free, mut since) = (suitable.clone(), None);
        while let Some(at) = (self.before_comeback(nodes, tried.start..tried.end + 1))
            .or_else(|| self.further_on(&tried))
        {
            let retry = self.slices[at].end;
            if since < Some(tried.start) || may_suffice(&free, retry) {
                free.clone_from(suitable);
                let mut left = tried.end;
                let leaves_too_few = self.slices[tried.clone()].rchunks(8).any(|some| {
                    some.iter().for_each(|slice| free &= &slice.nodes);
                    left -= some.len();
                    !may_suffice(&free, retry)
                });
                if !leaves_too_few {
                    break;
                }
                since = Some(left);
            }
            (start, tried.start) = (retry, at + 1);
            let further = self.slices[tried.end..].iter();
            tried.end += further
                .take_while(|slice| slice.begin <= start + length)
                .count();
        }
        start
    }

    /// The slice at whose end a job is next tried if no node comes back.
    fn further_on(&self, tried: &Range<usize>) -> Option<usize> {
        Some(tried.end + 1)
            .filter(|at| at + 1 < self.slices.len() && self.rules.backfill_tries_further_on)
    }

    pub fn clashes(&self, nodes: &NodeSet, start: Instant, end: Instant, need: Need) -> bool {
        let only = nodes.only();
        self.slices[self.within(start, end)].iter().any(|slice| {
            let free = &slice.nodes;
            !only.map_or_else(|| nodes.is_subset(free), |node| free.contains(node))
                || !slice.licences.covers(need)
        })
    }

    /// The nodes that are planned during a try.
    pub fn promised(&self, start: Instant, end: Instant) -> NodeSet {
        let all = &self.slices[0].nodes;
        let mut free = all.clone();
        for slice in &self.slices[self.covered(start, end)] {
            free &= &slice.nodes;
        }
        all - &free
    }

    /// When the nodes of a job that has started are next wanted.
    pub fn next_promise(&self, nodes: &NodeSet, now: Instant) -> Option<Instant> {
        let mut later = self.slices.iter().skip_while(|slice| slice.begin <= now);
        let wanting = later.find(|slice| !nodes.is_subset(&slice.nodes));
        wanting.map(|slice| slice.begin)
    }

    /// The slices that a try must be clear in, which include one that begins at its very end.
    fn covered(&self, start: Instant, end: Instant) -> Range<usize> {
        self.within(start, end + Duration(1))
    }

    /// The slices that end after `start` and begin before `end`.
    fn within(&self, start: Instant, end: Instant) -> Range<usize> {
        let first = self.slices.partition_point(|slice| slice.end <= start);
        first..first + self.slices[first..].partition_point(|slice| slice.begin < end)
    }

    /// The first of these slices that lacks one of `nodes` which the next slice has.
    fn before_comeback(&self, nodes: &NodeSet, slices: Range<usize>) -> Option<usize> {
        let pairs = self.slices[slices.start..].windows(2);
        let stays = |pair: &[Slice]| {
            debug_assert!(pair[0].may_return || pair[1].nodes.is_subset(&pair[0].nodes));
            !pair[0].may_return || NodeSet::common_within([nodes, &pair[1].nodes], &pair[0].nodes)
        };
        let found = pairs.take(slices.len()).position(|pair| !stays(pair));
        found.map(|further| slices.start + further)
    }

    fn enter(&mut self, start: Instant, end: Instant, change: impl Fn(&mut Slice)) {
        let start = start.max(self.begin());
        if start > self.end() {
            return;
        }
        let end = end.max(start + self.resolution);
        self.cut(start);
        self.cut(end);
        let plan = self.within(start, end);
        self.slices[plan.clone()].iter_mut().for_each(change);
        for edge in [plan.start, plan.end] {
            if let Some([before, after, ..]) = self.slices.get_mut(edge.wrapping_sub(1)..) {
                before.may_return = !after.nodes.is_subset(&before.nodes);
            }
        }
        self.join_one(plan.start.saturating_sub(2)..plan.end);
    }

    /// Makes sure that a slice ends at `time`. At the map's beginning that is one of no length.
    fn cut(&mut self, time: Instant) {
        let at = self.slices.partition_point(|slice| slice.end < time);
        if let Some(slice) = self.slices.get_mut(at).filter(|slice| slice.end > time) {
            let later = Slice {
                begin: time,
                ..slice.clone()
            };
            (slice.end, slice.may_return) = (time, false);
            self.slices.insert(at + 1, later);
            self.made = self.made.saturating_add(1);
        }
    }

    /// Joins the first of these slices that is equal to the next one with it.
    fn join_one(&mut self, slices: Range<usize>) {
        let pairs = self.slices[slices.start..].windows(2);
        let equal = slices.zip(pairs).find(|(_, pair)| {
            pair[0].nodes == pair[1].nodes && pair[0].licences.is_same(&pair[1].licences)
        });
        if let Some((at, _)) = equal {
            self.slices[at].begin = self.slices.remove(at).begin;
        }
    }
}

fn round_down(time: Instant, resolution: Duration) -> Instant {
    time - Duration(time.unix().rem_euclid(resolution.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ids::NodeId;

    fn minute(count: i64) -> Instant {
        Instant(count * 60)
    }

    fn nodes(indices: &[usize]) -> NodeSet {
        indices.iter().copied().map(NodeId::new).collect()
    }

    fn two_nodes() -> TimeMap {
        let (all, licences) = (nodes(&[0, 1]), LicencePool::default());
        TimeMap::new(
            minute(0),
            Duration::DAY,
            Duration::MINUTE,
            all,
            licences,
            Rules::default(),
        )
    }

    #[test]
    fn a_job_keeps_the_unplanned_node_and_is_next_tried_when_the_other_comes_back() {
        let mut map = two_nodes();
        map.promise(&nodes(&[0]), minute(60), minute(120), Need::default());
        for (length, kept) in [(83, nodes(&[1])), (60, nodes(&[1])), (59, nodes(&[0, 1]))] {
            let mut free = nodes(&[0, 1]);
            let window = map.keep_free(&mut free, minute(0), minute(length), Need::default());
            assert_eq!((free, window.retry), (kept, Some(minute(120))));
        }
    }

    #[test]
    fn the_slice_of_no_length_is_made_once_and_joining_gives_nothing_back() {
        let mut map = two_nodes();
        map.promise(&nodes(&[0]), minute(0), minute(10), Need::default());
        map.promise(&nodes(&[1]), minute(0), minute(10), Need::default());
        assert_eq!((map.made(), map.slices.len()), (3, 3));
        assert_eq!(map.promised(minute(0), minute(5)), nodes(&[0, 1]));
        map.promise(&nodes(&[0, 1]), minute(10), minute(20), Need::default());
        assert_eq!((map.made(), map.slices.len()), (4, 3));
    }
}
