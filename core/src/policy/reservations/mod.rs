//! Reservations: nodes and licences set aside for some users, for a time.

use alloc::string::String;
use alloc::vec::Vec;

use super::accounts::Accounting;
use crate::model::command::{ReservationCommand, ReservationFlag};
use crate::model::config::Config;
use crate::model::ids::{ReservationId, UserId};
use crate::model::job::{Job, JobTable};
use crate::model::node_state::NodeState;
use crate::model::sets::NodeSet;
use crate::model::span::Span;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::Trace;

#[derive(Clone, Debug, Default)]
pub struct Reservations {}

#[derive(Clone, Debug)]
pub struct Reservation {
    pub id: ReservationId,
    pub name: String,
    pub start: Instant,
    pub end: Instant,
    pub nodes: NodeSet,
    /// Indexes into the configured licences, with counts.
    pub licences: Vec<(usize, u32)>,
    pub span: Span,
}

impl Reservation {
    pub fn has(&self, flag: ReservationFlag) -> bool {
        todo!()
    }
}

/// The rest of the controller, as reservations see it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub config: &'a Config,
    pub accounting: &'a Accounting,
    pub jobs: &'a JobTable,
    pub node_states: &'a [NodeState],
    pub now: Instant,
}

/// Why a job cannot name a reservation. Displays as Slurm's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    #[error("Requested reservation is invalid")]
    Invalid,
    #[error("Access denied to requested reservation")]
    Access,
}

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

#[derive(Clone, Debug)]
pub struct Usable {
    pub nodes: NodeSet,
    pub start: Instant,
    /// A reservation took away some of the job's nodes.
    pub reduced: bool,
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
    /// Carries out a `scontrol` command, and gives back the reservation that it deleted, if any.
    /// The error is what it prints.
    pub fn apply(
        &mut self,
        site: Site,
        by: UserId,
        command: &ReservationCommand,
        span: Span,
    ) -> Result<Option<Reservation>, String> {
        todo!()
    }

    pub fn get(&self, id: ReservationId) -> Option<&Reservation> {
        todo!()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Reservation> {
        [].iter()
    }

    /// The reservations of a job's `--reservation`, oldest first.
    pub fn admit(
        &mut self,
        site: Site,
        job: &Job,
        names: &str,
        trace: &mut Trace,
    ) -> Result<Vec<ReservationId>, Denial> {
        todo!()
    }

    /// Whether the job's reservation, if it has one, lets it start now. Slurm's reason is `Reservation`.
    pub fn is_open(&self, site: Site, job: &Job, trace: &mut Trace) -> bool {
        todo!()
    }

    /// The `MAGNETIC` reservations that would draw the job in.
    pub fn magnets(&self, site: Site, job: &Job) -> Vec<ReservationId> {
        todo!()
    }

    /// The nodes that reservations leave to a job. Looking moves an ended repeating one on.
    pub fn usable(
        &mut self,
        site: Site,
        stay: Stay,
        trace: &mut Trace,
    ) -> Result<Usable, Unusable> {
        todo!()
    }

    /// The first end of any reservation at or after `moment`.
    pub fn next_end(&self, moment: Instant) -> Option<Instant> {
        todo!()
    }

    /// Whole minutes from now until another's reservation needs a started job's nodes or licences,
    /// if that is before `end`.
    pub fn room_for(&self, job: &Job, now: Instant, end: Instant) -> Option<Duration> {
        todo!()
    }

    /// How many of a licence others' reservations hold at some time in `start..end`.
    pub fn licences_withheld(
        &self,
        job: &Job,
        licence: usize,
        start: Instant,
        end: Instant,
    ) -> u32 {
        todo!()
    }

    /// Whether a running job must end, as `TIMEOUT`, because its reservation has.
    pub fn has_outlived(&self, config: &Config, job: &Job, now: Instant) -> bool {
        todo!()
    }

    /// Replaces the nodes that reservations have lost. Slurm does so before backfill and at a tick
    /// if a node or partition has changed, and when a job of a `REPLACE` one starts or ends.
    pub fn repair(&mut self, site: Site) {
        todo!()
    }

    /// The periodic check, which follows that of time limits. Gives back those that it removed.
    pub fn check(&mut self, site: Site) -> Vec<Reservation> {
        todo!()
    }

    /// The next moment from which `check`, `has_outlived` or `usable` can differ by time alone.
    pub fn next_change(&self, config: &Config, now: Instant) -> Option<Instant> {
        todo!()
    }
}
