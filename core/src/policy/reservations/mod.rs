//! Reservations: nodes, cores, GRES and licences set aside for some users, for a time.
//!
//! The rules are in `docs/rules/reservations.md`. A job may outlast its reservation by `ResvOverRun`.

mod choose;
mod edit;
mod guests;
mod record;
mod repair;
mod restore;
mod size;
mod usable;

use alloc::vec::Vec;

pub use guests::Guests;
pub use record::{NodeOrigin, Reservation};
pub use usable::{Stay, Unusable, Usable, count_of};

use super::accounts::Accounting;
use crate::model::arrange::Arrange;
use crate::model::command::ReservationFlag as Flag;
use crate::model::config::Config;
use crate::model::ids::ReservationId;
use crate::model::job::{Job, JobTable};
use crate::model::obstacle::limit::{LimitObstacle, ReservationBar};
use crate::model::reason::SlurmError;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::model::trace::{Note, Trace};
use crate::select::Occupancy;

type Outcome<T = ()> = Result<T, SlurmError>;

fn require(holds: bool, error: SlurmError) -> Outcome {
    if holds { Ok(()) } else { Err(error) }
}

#[derive(Clone, Debug, Default)]
pub struct Reservations {
    /// Oldest first.
    list: Vec<Reservation>,
    last_id: u32,
}

/// The rest of the controller, as reservations see it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub config: &'a Config,
    pub accounting: &'a Accounting,
    pub jobs: &'a JobTable,
    pub occupancy: &'a Occupancy,
    /// The nodes that take jobs.
    pub available: &'a NodeSet,
    pub up: &'a NodeSet,
    pub completing: &'a NodeSet,
    pub now: Instant,
}

/// Why a job cannot name a reservation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    Invalid,
    Access,
}

impl Reservation {
    fn is_in_use(&self, site: Site) -> bool {
        site.jobs
            .started()
            .any(|job| job.reservation == Some(self.id))
    }

    fn is_named_by(&self, job: &Job) -> bool {
        job.reservation == Some(self.id) || job.spec.reservation_choices.contains(&self.id)
    }

    /// Some checks don't see that a job is inside if it named several.
    fn is_sole_choice_of(&self, job: &Job) -> bool {
        job.reservation == Some(self.id) && job.spec.reservation_choices.is_empty()
    }

    fn is_awaited(&self, site: Site) -> bool {
        site.jobs.pending().any(|job| self.is_named_by(job))
    }

    /// Tells whether `PURGE_COMP` ends this occurrence now.
    fn watch_idleness(&mut self, site: Site) -> bool {
        if self.has(Flag::PurgeComp) && self.start <= site.now {
            let is_idle = !self.is_in_use(site) && !self.is_awaited(site);
            self.idle_since = is_idle.then(|| self.idle_since.unwrap_or(site.now));
        }
        self.end > site.now && self.purge_time().is_some_and(|time| time <= site.now)
    }
}

impl Reservations {
    pub fn get(&self, id: ReservationId) -> Option<&Reservation> {
        self.iter().find(|reservation| reservation.id == id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Reservation> {
        self.list.iter()
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.iter().position(|reservation| reservation.name == name)
    }

    fn catch_up(&mut self, now: Instant, ended_by: Instant) {
        self.list
            .iter_mut()
            .for_each(|reservation| reservation.catch_up(now, ended_by));
    }

    /// The reservations of a job's `--reservation`, oldest first.
    pub fn admit(
        &mut self,
        site: Site,
        job: &Job,
        names: &str,
        trace: &mut Trace,
    ) -> Result<Vec<ReservationId>, Denial> {
        let mut ids = Vec::new();
        for name in names.split(',').filter(|name| !name.is_empty()) {
            let Some(place) = self.place_of(name) else {
                trace.note(|| {
                    Note::Blocked(LimitObstacle::UnknownReservation { name: name.into() }.into())
                });
                return Err(Denial::Invalid);
            };
            let reservation = &mut self.list[place];
            if let Some(bar) = reservation.denial(site, job) {
                trace.note(|| Note::Blocked(reservation.obstacle(bar).into()));
                return Err(Denial::Access);
            }
            reservation.idle_since = None;
            ids.push(reservation.id);
            self.repair_one(site, place);
        }
        ids.arrange();
        ids.dedup();
        Ok(ids)
    }

    /// Whether the job's reservation, if it has one, lets it start now. Slurm's reason is `Reservation`.
    pub fn is_open(&self, site: Site, job: &Job, trace: &mut Trace) -> bool {
        let Some(own) = job.reservation.and_then(|id| self.get(id)) else {
            return true;
        };
        let bar = match own.denial(site, job) {
            Some(bar) => bar,
            _ if own.has(Flag::Flex) => return true,
            _ if site.now < own.start => ReservationBar::NotBegun,
            _ if site.now > own.end => ReservationBar::Over,
            _ => return true,
        };
        trace.note(|| Note::Blocked(own.obstacle(bar).into()));
        false
    }

    /// The `MAGNETIC` reservations that would draw the job in.
    pub fn magnets(&self, site: Site, job: &Job) -> Vec<ReservationId> {
        let magnets = self
            .iter()
            .filter(|own| own.has(Flag::Magnetic) && own.denial(site, job).is_none());
        magnets.map(|own| own.id).collect()
    }

    /// The first end of any reservation at or after `moment`.
    pub fn next_end(&self, moment: Instant) -> Option<Instant> {
        self.iter()
            .map(Reservation::booked_end)
            .filter(|end| *end >= moment)
            .min()
    }

    /// Whether a running job must end, as `TIMEOUT`, because its reservation has.
    pub fn has_outlived(&self, config: &Config, job: &Job, now: Instant) -> bool {
        let own = job.reservation.and_then(|id| self.get(id));
        own.is_some_and(|own| {
            !own.has(Flag::Flex) && own.end + config.jobs.reservation_overrun.or_year() < now
        })
    }

    /// The periodic check, which follows that of time limits. Gives back those that it removed.
    pub fn check(&mut self, site: Site) -> Vec<Reservation> {
        self.catch_up(site.now, site.now - Duration(1));
        let (mut gone, mut place) = (Vec::new(), 0);
        while let Some(own) = self.list.get_mut(place) {
            let is_purged = own.watch_idleness(site);
            let is_over = own.end < site.now && (own.has(Flag::Flex) || !own.is_in_use(site));
            match own.interval(site.now) {
                Some(interval) if is_purged => own.shift(interval),
                None if is_purged || is_over => {
                    gone.push(self.list.remove(place));
                    continue;
                }
                _ if own.end >= site.now => self.repair_one(site, place),
                _ => {}
            }
            place += 1;
        }
        gone
    }

    /// The next moment from which `check`, `has_outlived` or `usable` can differ by time alone.
    pub fn next_change(&self, config: &Config, now: Instant) -> Option<Instant> {
        let fixed = self
            .iter()
            .filter(|own| own.lead.is_none() || own.duration.is_none());
        let moments = fixed.flat_map(|own| {
            let after = own.end + Duration(1);
            [
                own.start,
                own.end,
                after,
                own.purge_time().unwrap_or(after),
                after + config.jobs.reservation_overrun.or_year(),
            ]
        });
        moments.filter(|moment| *moment > now).min()
    }
}
