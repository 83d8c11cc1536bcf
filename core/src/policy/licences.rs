//! Licences: counted resources that belong to no node.
//!
//! Their use is not stored, but read off the jobs that have started.
//!
//! Acts on `Licenses`, `allow_zero_lic` and `reclaim_licenses`.

use alloc::vec::Vec;

use super::reservations::Reservations;
use crate::model::config::Config;
use crate::model::ids::JobId;
use crate::model::job::{Job, JobTable};
use crate::model::obstacle::pass::PassObstacle;
use crate::model::time::{Duration, Instant};

/// A job's `--licenses`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    /// Indexes into the configured licences, with counts.
    pub counts: Vec<(usize, u32)>,
    /// They are joined by `|`, so that one is enough.
    pub any: bool,
}

/// `None` where Slurm says "Invalid license specification".
pub fn read(text: &str, config: &Config) -> Option<Wanted> {
    let any = text.contains('|');
    let is_bad_choice = any && (!config.rules.either_licence || text.contains([',', ';', '(']));
    if text.contains(char::is_whitespace) || is_bad_choice {
        return None;
    }
    let mut counts: Vec<(usize, u32)> = Vec::new();
    for item in text.split([',', ';', '|']).filter(|item| !item.is_empty()) {
        let (name, count) = match item.split_once([':', '=']) {
            Some((name, "")) => (name, 0),
            Some((name, count)) => (name, count.parse().ok()?),
            None => (item, 1),
        };
        if count == 0 {
            continue;
        }
        let licence = config.licences.iter().position(|known| known.0 == name)?;
        match counts.iter_mut().find(|(other, _)| *other == licence) {
            Some((_, sum)) => *sum = sum.saturating_add(count),
            None => counts.push((licence, count)),
        }
    }
    let exists = |&(licence, count): &(usize, u32)| count <= config.licences[licence].1;
    (config.scheduler.allow_zero_lic || counts.iter().all(exists)).then_some(Wanted { counts, any })
}

/// What a started job holds: all that it asked for, or the one that it got of several.
pub fn held(job: &Job) -> impl Iterator<Item = (usize, u32)> + '_ {
    let asked = job.licences.asked.iter().copied();
    asked.filter(|(licence, _)| job.licences.chosen.is_none_or(|chosen| chosen == *licence))
}

pub fn holds(job: &Job, licence: usize) -> bool {
    held(job).any(|(other, _)| other == licence)
}

/// The licences as a job would find them if it started now.
#[derive(Clone, Copy)]
pub struct Stock<'a> {
    pub config: &'a Config,
    pub jobs: &'a JobTable,
    pub reservations: &'a Reservations,
    pub now: Instant,
    /// How long the job would hold them.
    pub length: Duration,
}

impl Stock<'_> {
    /// Whether the job's licences are free, once the jobs in `gone` have given theirs back.
    pub fn check(self, job: &Job, gone: &[JobId]) -> Result<(), PassObstacle> {
        let mut shortages = job
            .licences
            .asked
            .iter()
            .map(|want| self.lack(job, *want, gone));
        let shortage = if job.licences.any {
            shortages.reduce(|first, other| other.and(first)).flatten()
        } else {
            shortages.find_map(|shortage| shortage)
        };
        shortage.map_or(Ok(()), Err)
    }

    /// Of several alternatives, the first that is free.
    pub fn choose(self, job: &Job) -> Option<usize> {
        let alternatives = job.licences.asked.iter().filter(|_| job.licences.any);
        let mut free = alternatives.filter(|want| self.lack(job, **want, &[]).is_none());
        free.next().map(|(licence, _)| *licence)
    }

    /// The licences that `reclaim_licenses` lets the job preempt others for.
    pub fn reclaimable(self, job: &Job) -> Vec<usize> {
        let reclaims = self.config.preemption.reclaim_licenses && !job.licences.any;
        let wants = job.licences.asked.iter().filter(|_| reclaims);
        let short = wants.filter(|want| self.lack(job, **want, &[]).is_some());
        short.map(|(licence, _)| *licence).collect()
    }

    fn lack(self, job: &Job, want: (usize, u32), gone: &[JobId]) -> Option<PassObstacle> {
        let (licence, asked) = want;
        let completing = self.jobs.epilogs.jobs().map(|id| &self.jobs[id]);
        let holders = (self.jobs.started().chain(completing)).filter(|job| !gone.contains(&job.id));
        let elsewhere = self.config.licences_elsewhere.get(&licence);
        let used = holders
            .flat_map(held)
            .filter(|(other, _)| *other == licence)
            .fold(elsewhere.copied().unwrap_or(0), |sum: u32, (_, count)| {
                sum.saturating_add(count)
            });
        let end = self.now + self.length;
        let reserved = self
            .reservations
            .licences_withheld(job, licence, self.now, end);
        let total = self.config.licences[licence].1;
        (asked.saturating_add(used).saturating_add(reserved) > total).then_some(
            PassObstacle::Licences {
                licence,
                asked,
                used,
                reserved,
                total,
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(text: &str) -> Option<(Vec<(usize, u32)>, bool)> {
        let config = Config {
            licences: vec![("matlab".into(), 3), ("ansys".into(), 1)],
            ..Config::default()
        };
        read(text, &config).map(|wanted| (wanted.counts, wanted.any))
    }

    #[test]
    fn repeats_add_up_and_bars_give_alternatives() {
        let both = vec![(0, 3), (1, 1)];
        assert_eq!(counts("matlab:2,ansys;matlab"), Some((both.clone(), false)));
        assert_eq!(counts("matlab=3|ansys"), Some((both, true)));
        assert_eq!(counts("other:0"), Some((vec![], false)));
    }

    #[test]
    fn what_can_never_be_had_is_invalid() {
        for text in [
            "other",
            "matlab:4",
            "matlab:-1",
            "matlab:x",
            "matlab|ansys,matlab",
            "matlab, ansys",
        ] {
            assert_eq!(counts(text), None, "{text}");
        }
    }
}
