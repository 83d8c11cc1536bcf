//! Which nodes reservations leave to a job, and from when.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::{NodeOrigin, Reservation, Reservations, Site};
use crate::model::command::{ReservationFlag as Flag, Sharing};
use crate::model::config::{Config, OverSubscribe};
use crate::model::job::Job;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::limit::ReservationBar;
use crate::model::reserved::ReservedPart;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::{Note, Trace};
use crate::policy::licences::Stock;
use crate::select::SharingPolicy;
use crate::select::topology::whole_blocks;

/// How often a start moves past a reservation before Slurm gives up.
const POSTPONEMENTS: usize = 10;
/// When to look again at a reservation that has no nodes.
const RETRY: Duration = Duration(600);

/// A job that would start at `start`, in its `partition` and its `reservation` if it has one.
#[derive(Clone, Copy)]
pub struct Stay<'a> {
    pub job: &'a Job,
    pub start: Instant,
    /// Backfill tries other limits than the job's own. `None` is the partition's `MaxTime`.
    pub time_limit: Option<TimeLimit>,
    /// The job didn't ask for its reservation, but was drawn in.
    pub magnetic: bool,
    /// The start may move past reservations that leave the job nothing.
    pub may_postpone: bool,
}

impl Stay<'_> {
    /// A job that takes turns with others may need as many times its limit.
    fn end(&self, config: &Config) -> Instant {
        let partition = config.partition(self.job.partition);
        let turns = match partition.oversubscribe {
            OverSubscribe::Yes(turns) | OverSubscribe::Force(turns)
                if config.preemption.mode.gang =>
            {
                turns.max(1)
            }
            _ => 1,
        };
        let limit = self.time_limit.unwrap_or(partition.max_time).finite();
        self.start
            + limit.map_or(Duration::YEAR, |limit| {
                Duration(limit.0.saturating_mul(turns.into()))
            })
    }
}

#[derive(Clone, Debug)]
pub struct Usable {
    pub nodes: NodeSet,
    pub start: Instant,
    /// A reservation took away some of the job's nodes.
    pub reduced: bool,
    /// The partial reservations that the job must keep to or keep out of.
    pub parts: Vec<ReservedPart>,
}

impl Usable {
    pub fn all(config: &Config, start: Instant) -> Self {
        Self {
            nodes: config.all_nodes(),
            start,
            reduced: false,
            parts: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unusable {
    /// Its reservation has not begun, or has no nodes; this is when to try again.
    NotYet(Instant),
    /// Its reservation is over for good, and Slurm holds the job.
    Expired,
    /// Its reservation ends too soon, or lacks its required nodes.
    Invalid,
    Denied,
    /// A reservation takes the whole cluster or partition.
    Maintenance,
    /// A reservation takes a node or licence that the job requires.
    Busy,
}

impl Reservations {
    /// The nodes that reservations leave to a job. Looking moves an ended repeating one on.
    pub fn usable(
        &mut self,
        site: Site,
        stay: Stay,
        trace: &mut Trace,
    ) -> Result<Usable, Unusable> {
        if self.list.is_empty() && stay.job.reservation.is_none() {
            return Ok(Usable::all(site.config, stay.start.max(site.now)));
        }
        // A magnet that is too short is found so before it moves on to its next time.
        let own = stay.job.reservation.and_then(|id| self.get(id));
        if let Some(own) = own.filter(|own| own.ends_too_soon(site.config, stay)) {
            let job_end = stay.end(site.config);
            let bar = ReservationBar::EndsTooSoon { job_end };
            trace.note(|| Note::Blocked(own.obstacle(bar).into()));
            return Err(Unusable::Invalid);
        }
        self.catch_up(site.now, site.now);
        if let Some(own) = stay.job.reservation {
            return self.usable_within(site, self.get(own).ok_or(Unusable::Invalid)?, stay, trace);
        }
        let mut outcome = self.usable_outside(site, stay, trace);
        for _ in 0..POSTPONEMENTS {
            match outcome {
                Err((_, start)) if stay.may_postpone => {
                    outcome = self.usable_outside(site, Stay { start, ..stay }, &mut Trace::off());
                }
                _ => break,
            }
        }
        outcome.map_err(|(cause, _)| cause)
    }

    fn usable_within(
        &self,
        site: Site,
        own: &Reservation,
        stay: Stay,
        trace: &mut Trace,
    ) -> Result<Usable, Unusable> {
        let end = stay.end(site.config);
        if let Some((cause, bar)) = own.bars(site, stay) {
            trace.note(|| Note::Blocked(own.obstacle(bar).into()));
            return Err(cause);
        }
        let mut nodes = site.config.partition(stay.job.partition).nodes.clone();
        if !own.has(Flag::Flex) && !own.has(Flag::AnyNodes) {
            trace.note(|| {
                Note::NodesRefused(
                    &nodes - &own.nodes,
                    own.obstacle(ReservationBar::Outside).into(),
                )
            });
            nodes &= &own.nodes;
        }
        let is_flexible = own.has(Flag::Flex);
        let mut parts = Vec::from_iter(own.reserved_part(true, end).filter(|_| !is_flexible));
        let mut reduced = false;
        for other in self
            .iter()
            .filter(|other| other.id != own.id && other.overlaps(stay.start, end))
        {
            let outranked =
                own.has(Flag::Maint) || own.has(Flag::Overlap) && !other.has(Flag::Maint);
            if let Some(part) = other.reserved_part(false, end) {
                let gres = Rc::default();
                let is_lost =
                    is_flexible && !outranked && site.config.rules.flex_job_minds_reserved_cores;
                parts.extend(is_lost.then_some(ReservedPart { gres, ..part }));
            } else if !outranked && nodes.overlaps(&other.nodes) {
                reduced = true;
                trace.note(|| Note::NodesRefused(&nodes & &other.nodes, other.holds(end)));
                nodes -= &other.nodes;
            }
        }
        Ok(Usable {
            nodes,
            start: stay.start,
            reduced,
            parts,
        })
    }

    /// The error says when to try again.
    fn usable_outside(
        &self,
        site: Site,
        stay: Stay,
        trace: &mut Trace,
    ) -> Result<Usable, (Unusable, Instant)> {
        let (job, end) = (stay.job, stay.end(site.config));
        let partition = &site.config.partition(job.partition).nodes;
        let mut usable = Usable::all(site.config, stay.start);
        let sharing = SharingPolicy::asked(site.config.partition(job.partition), &job.request);
        let others = self
            .list
            .iter()
            .filter(|other| other.overlaps(stay.start, end));
        for other in others
            .clone()
            .filter(|other| !other.nodes.is_empty() && !other.lends_to(job))
        {
            let takes_all = other.origin == NodeOrigin::All
                || other.has(Flag::PartNodes) && other.partition == Some(job.partition)
                || other.has(Flag::Maint) && partition.is_subset(&other.nodes);
            let is_exclusive = job.request.sharing == Sharing::Exclusive;
            let part = other.reserved_part(false, end);
            let mut lost = other.nodes.clone();
            if sharing.whole_blocks {
                whole_blocks(site.config, job.partition, &mut lost);
            } else if !is_exclusive && !takes_all && part.is_some() {
                lost.clear();
            }
            usable.reduced |= partition.overlaps(&other.nodes);
            if partition.overlaps(&lost) {
                trace.note(|| Note::NodesRefused(partition & &lost, other.holds(end)));
            }
            let required = job.request.required_nodes.as_ref();
            let takes_required =
                is_exclusive && required.is_some_and(|required| required.overlaps(&other.nodes));
            if takes_all || takes_required {
                trace.note(|| Note::Blocked(other.holds(end)));
                return Err((
                    if takes_all {
                        Unusable::Maintenance
                    } else {
                        Unusable::Busy
                    },
                    other.booked_end(),
                ));
            }
            usable.nodes -= &lost;
            usable.parts.extend(part);
        }
        if stay.may_postpone
            && !self.list.is_empty()
            && self.lacks_licences(site, job, stay.start, end)
        {
            let holder = others
                .filter(|other| other.shares_licences(job))
                .min_by_key(|other| other.booked_end());
            holder
                .iter()
                .for_each(|holder| trace.note(|| Note::Blocked(holder.holds(end))));
            return Err((
                Unusable::Busy,
                holder.map_or(stay.start, |holder| holder.booked_end().max(stay.start)),
            ));
        }
        usable.start = usable.start.max(site.now);
        Ok(usable)
    }

    fn lacks_licences(&self, site: Site, job: &Job, start: Instant, end: Instant) -> bool {
        let stock = Stock {
            config: site.config,
            jobs: site.jobs,
            reservations: self,
            now: start,
            length: end - start,
        };
        stock.check(job, &[]).is_err()
    }

    /// How many of a licence others' reservations hold at some time in `start..end`.
    pub fn licences_withheld(
        &self,
        job: &Job,
        licence: usize,
        start: Instant,
        end: Instant,
    ) -> u32 {
        let others = self.iter().filter(|other| !other.is_sole_choice_of(job));
        count_of(
            others.flat_map(|other| other.licences_in(start, end).iter().copied()),
            licence,
        )
    }

    /// Whole minutes from now until another's reservation needs a started job's nodes or licences,
    /// if that is before `end`.
    pub fn room_for(&self, job: &Job, now: Instant, end: Instant) -> Option<Duration> {
        let needs = |other: &&Reservation| {
            let shares_nodes = job
                .allocation()
                .into_iter()
                .any(|held| held.nodes.overlaps(&other.nodes));
            let is_ahead = now < other.start && other.start < end && other.lead.is_none();
            job.reservation != Some(other.id)
                && is_ahead
                && (shares_nodes || other.shares_licences(job))
        };
        let start = self.iter().filter(needs).map(|other| other.start).min()?;
        Some(Duration::minutes((start - now).whole_minutes()))
    }
}

impl Reservation {
    /// What keeps one of its own jobs out.
    fn bars(&self, site: Site, stay: Stay) -> Option<(Unusable, ReservationBar)> {
        let (job, anywhere) = (stay.job, self.has(Flag::AnyNodes));
        let required = job.request.required_nodes.as_ref();
        if let Some(bar) = self.denial_as_tried(site, job) {
            Some((Unusable::Denied, bar))
        } else if self.has(Flag::Flex) {
            None
        } else if stay.start < self.start {
            Some((Unusable::NotYet(self.start), ReservationBar::NotBegun))
        } else if self.nodes.is_empty() && !anywhere {
            Some((Unusable::NotYet(site.now + RETRY), ReservationBar::Outside))
        } else if stay.start > self.end {
            let for_good = site.now > self.end || job.times.eligible > Some(self.end);
            Some((
                if for_good {
                    Unusable::Expired
                } else {
                    Unusable::Invalid
                },
                ReservationBar::Over,
            ))
        } else if !anywhere && required.is_some_and(|required| !required.is_subset(&self.nodes)) {
            Some((Unusable::Invalid, ReservationBar::Outside))
        } else {
            None
        }
    }

    fn ends_too_soon(&self, config: &Config, stay: Stay) -> bool {
        let needs_time = stay.magnetic && config.rules.magnet_needs_time;
        needs_time && !self.has(Flag::Flex) && stay.end(config) > self.end
    }

    /// `None` for one of whole nodes.
    pub(super) fn reserved_part(&self, is_own: bool, job_end: Instant) -> Option<ReservedPart> {
        self.part.as_ref().map(|part| ReservedPart {
            window: self.window(),
            job_end,
            is_own,
            lingers: false,
            held: part.held.clone(),
            gres: part.kinds(),
        })
    }

    fn holds(&self, job_end: Instant) -> Obstacle {
        let maintenance = self.has(Flag::Maint);
        self.obstacle(ReservationBar::Holds {
            job_end,
            maintenance,
            start_delay: self.max_start_delay,
        })
        .into()
    }
}

/// How many of one licence a list holds.
pub fn count_of(held: impl Iterator<Item = (usize, u32)>, licence: usize) -> u32 {
    let counts = held
        .filter(|(index, _)| *index == licence)
        .map(|(_, count)| count);
    counts.fold(0, u32::saturating_add)
}
