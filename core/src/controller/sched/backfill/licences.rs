//! The licences that are still unpromised in one slice of the map, with `bf_licenses`.

use alloc::vec::Vec;

use crate::model::config::Config;
use crate::model::ids::ReservationId;
use crate::model::job::Job;

/// Empty where backfill doesn't plan licences, and then it covers every need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LicencePool {
    /// Indexed like the configured licences.
    common: Vec<u32>,
    reserved: Vec<(ReservationId, usize, u32)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Need<'a> {
    pub counts: &'a [(usize, u32)],
    /// One of them is enough.
    pub any: bool,
    /// Its licences are used first.
    pub reservation: Option<ReservationId>,
}

impl<'a> From<&'a Job> for Need<'a> {
    fn from(job: &'a Job) -> Self {
        let mut chosen = job
            .licences
            .asked
            .chunks(1)
            .filter(|_| job.state().holds_nodes());
        let chosen = chosen.find(|want| Some(want[0].0) == job.licences.chosen);
        Self {
            counts: chosen.unwrap_or(&job.licences.asked),
            any: job.licences.any,
            reservation: job.reservation,
        }
    }
}

impl LicencePool {
    pub fn full(config: &Config) -> Self {
        Self {
            common: config.licences.iter().map(|licence| licence.1).collect(),
            reserved: Vec::new(),
        }
    }

    /// Quicker than `==` where no licences are planned.
    #[inline]
    pub fn is_same(&self, other: &Self) -> bool {
        self.common.is_empty() || self == other
    }

    #[inline]
    pub fn covers(&self, need: Need) -> bool {
        if self.common.is_empty() || need.counts.is_empty() {
            return true;
        }
        let mut covered = need.counts.iter().map(|want| self.has(need, *want));
        if need.any {
            covered.any(|has| has)
        } else {
            covered.all(|has| has)
        }
    }

    #[inline]
    pub fn take(&mut self, need: Need) {
        if self.common.is_empty() {
            return;
        }
        for &(licence, count) in need.counts {
            if need.any && !self.has(need, (licence, count)) {
                continue;
            }
            let own = self
                .own(need, licence)
                .map(|place| &mut self.reserved[place].2);
            let from_own = own.map_or(0, |own| draw(own, count));
            draw(&mut self.common[licence], count - from_own);
            if need.any {
                return;
            }
        }
    }

    pub fn set_aside(&mut self, need: Need) {
        for &(licence, count) in need.counts {
            if let (Some(reservation), Some(common)) =
                (need.reservation, self.common.get_mut(licence))
            {
                self.reserved
                    .push((reservation, licence, draw(common, count)));
            }
        }
    }

    fn has(&self, need: Need, (licence, count): (usize, u32)) -> bool {
        let own = self
            .own(need, licence)
            .map_or(0, |place| self.reserved[place].2);
        count <= own.saturating_add(self.common[licence])
    }

    fn own(&self, need: Need, licence: usize) -> Option<usize> {
        let mut pools = self.reserved.iter();
        pools.position(|pool| Some(pool.0) == need.reservation && pool.1 == licence)
    }
}

/// Takes as much of `wanted` as there is, and gives that amount.
fn draw(stock: &mut u32, wanted: u32) -> u32 {
    let drawn = wanted.min(*stock);
    *stock -= drawn;
    drawn
}
