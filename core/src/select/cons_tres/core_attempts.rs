//! "Which cores are tried" in `docs/rules/sharing.md`: whose cores are in the way in each attempt
//! of a test, and which attempt's choice is taken.
//!
//! Acts on `OverSubscribe`, `PreemptType`, `PreemptMode`, `PriorityTier`, `PreemptExemptTime` and
//! `--switches`.

use alloc::collections::BTreeSet;
use core::cmp::Reverse;

use super::blocked_cores::{BlockedCores, Role};
use super::resource_test::{ResourceTest, StartTest};
use crate::model::config::{PreemptAction, PreemptBy};
use crate::model::ids::PartitionId;
use crate::model::obstacle::placement::Attempt;
use crate::model::trace::Trace;
use crate::select::occupancy::{RunningJob, Slot};
use crate::select::search::{Miss, aside};
use crate::select::sharing::{CoreSharing, row_count};
use crate::select::topology::Choice;

type Chosen = Result<Choice, Miss>;

impl ResourceTest<'_, '_> {
    pub(super) fn choose_in_range(&mut self, trace: &mut Trace) -> Chosen {
        if self.mode == StartTest::Ever {
            return self.choose_around(&BlockedCores::new(Attempt::Ever), trace);
        }
        if self.search.request.may_overlap() {
            aside(trace, Result::is_err, |trace| {
                self.choose_within_switches(Attempt::AnyCores, trace)
            })?;
        }
        match self.choose_within_switches(Attempt::IdleCores, trace) {
            Err(_) if !self.search.request.needs_idle_cores() => self.over_other_jobs(trace),
            on_idle_cores => on_idle_cores,
        }
    }

    fn choose_within_switches(&mut self, attempt: Attempt, trace: &mut Trace) -> Chosen {
        let chosen = self.choose_around(&BlockedCores::new(attempt), trace);
        chosen.and_then(within_switches)
    }

    fn over_other_jobs(&mut self, trace: &mut Trace) -> Chosen {
        let attempt = Attempt::Unsuspendable;
        let firm =
            BlockedCores::new(attempt).and_blocking(attempt, self.view, |job| self.is_firm(job));
        aside(trace, Result::is_err, |trace| {
            self.choose_around(&firm, trace)
        })?;
        let choice = match self.over_lower_tiers(&firm, trace) {
            Some(choice) => choice,
            None => self.in_first_row_with_room(&firm, trace)?,
        };
        within_switches(choice)
    }

    /// Whether the job can have this one's cores on no terms.
    fn is_firm(&self, other: &RunningJob) -> bool {
        let query = &self.search.query;
        let config = query.config;
        if config.rules.exempt_time_guards_cores && query.exempt.contains(&other.job) {
            return true;
        }
        let (mine, theirs) = (query.settings(), config.partition(other.partition));
        let is_safe = (theirs.preempt_mode).is_some_and(|mode| mode.action == PreemptAction::Off);
        let shares_rows = other.partition == query.partition && row_count(config, mine) > 1;
        config.preemption.by == PreemptBy::PartitionTier
            && (theirs.priority_tier > mine.priority_tier || is_safe)
            && !shares_rows
    }

    /// `None` if the job doesn't fit beside those of its own tier.
    fn over_lower_tiers(&mut self, firm: &BlockedCores, trace: &mut Trace) -> Option<Choice> {
        let (config, view) = (self.search.query.config, self.view);
        let tier = |partition: PartitionId| config.partition(partition).priority_tier;
        let (own_tier, attempt) = (tier(self.search.query.partition), Attempt::OverLowerTiers);
        let mut avoided = firm.and_blocking(attempt, view, |job| tier(job.partition) == own_tier);
        let mut choice = self.probe(&avoided, trace)?;
        let lower: BTreeSet<_> = (view.in_rows())
            .filter(|(_, job)| tier(job.partition) < own_tier)
            .map(|(_, job)| (Reverse(tier(job.partition)), job.partition))
            .collect();
        for (_, partition) in lower {
            avoided = avoided.and_blocking(attempt, view, |job| job.partition == partition);
            match self.probe(&avoided, trace) {
                Some(gentler) => choice = gentler,
                None => break,
            }
        }
        Some(choice)
    }

    /// An attempt whose failure decides nothing, and so is not told.
    fn probe(&mut self, blocked_cores: &BlockedCores, trace: &mut Trace) -> Option<Choice> {
        aside(trace, Option::is_some, |trace| {
            self.choose_around(blocked_cores, trace).ok()
        })
    }

    fn in_first_row_with_room(&mut self, firm: &BlockedCores, trace: &mut Trace) -> Chosen {
        let (config, partition) = (self.search.query.config, self.search.query.partition);
        let mut rows = self.view.rows(config, partition);
        if config.preemption.by != PreemptBy::Qos || !self.terms.lenders.is_empty() {
            rows.sort();
            // The order outlasts the test only where the rows are the real ones.
            self.search.sorted_rows |= self.view.is_the_present();
        }
        let mut chosen = Err(Miss::Resources);
        for row in 0..self.open_rows() {
            let members = (rows.0.get(row as usize)).map_or(&[][..], |row| &row.members);
            chosen = self.choose_around(&self.blocked_in_row(firm, row, members), trace);
            // Another empty row would fare no better.
            if chosen.is_ok() || members.is_empty() {
                break;
            }
        }
        chosen
    }

    /// How many of its partition's rows the job may use, from the first.
    fn open_rows(&self) -> u32 {
        let request = &self.search.request;
        let all = row_count(request.config, request.partition);
        match request.config.preemption.by {
            PreemptBy::Qos if request.sharing.claim() != CoreSharing::SharedCores => 1,
            PreemptBy::Qos if !self.terms.spare_row => all - 1,
            _ => all,
        }
    }

    fn blocked_in_row(&self, firm: &BlockedCores, row: u32, members: &[Slot]) -> BlockedCores {
        let (request, terms) = (&self.search.request, self.terms);
        let is_last = row + 1 == row_count(request.config, request.partition);
        let borrows = is_last && !terms.lenders.is_empty();
        firm.and(Attempt::Row(row), self.view, |slot, job| match borrows {
            true if terms.lenders.contains(&job.job) => Role::Lends,
            true if job.partition == request.partition_id => Role::Yields,
            false if members.contains(&slot) => Role::Blocks,
            _ => Role::None,
        })
    }
}

fn within_switches(choice: Choice) -> Chosen {
    (choice.within_switches.then_some(choice)).ok_or(Miss::Resources)
}
