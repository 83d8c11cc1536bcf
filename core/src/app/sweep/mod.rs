//! A sweep: one scenario under each combination of some settings.
//!
//! Its runs are numbered, and each is played by itself, so threads, workers and machines can share
//! them out. The first is the scenario as given, the next show its noise, and the rest are the
//! combinations.

mod results;
mod table;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub use self::results::{RunResult, SweepResults};
pub use self::table::{SweepRow, SweepTable};
use super::comparing::{is_pasted_queue, play_slice, played_on, without_paste};
use super::editing::SettingName;
use super::progress;
use crate::import;
use crate::judge::metrics::Metrics;
use crate::judge::noise;
use crate::judge::recorded::Reproduction;
use crate::judge::waits::started_jobs;
use crate::model::command::Action;
use crate::model::diagnostic::Severity;
use crate::model::scenario::Scenario;
use crate::model::trace::Trace;
use crate::playback::{Player, Rewrite, Tick};
use crate::syntax::assumption;
use crate::syntax::values::outside_brackets;
use crate::view::Progress;

use self::results::FIRST_COMBINATION;
pub use self::results::SweptSetting;

const MOST_COMBINATIONS: usize = 10_000;

impl SweptSetting {
    /// From `bf_window=1440,4320`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, list) = text.split_once('=').ok_or_else(|| {
            format!("`{text}` needs its values after a `=`, as in bf_window=1440,4320")
        })?;
        let mut values: Vec<String> = Vec::new();
        for value in outside_brackets(list).map(str::trim) {
            values.extend((!values.iter().any(|known| known == value)).then(|| value.into()));
        }
        if values.iter().all(String::is_empty) || text.contains(char::is_control) {
            return Err(format!(
                "`{}` needs a list of values on one line",
                name.trim()
            ));
        }
        Ok(Self {
            name: name.trim().into(),
            values,
        })
    }

    /// A comma parts the values, so a `+` stands for one within a value.
    fn apply(&self, text: &str, value: &str) -> Result<String, String> {
        SettingName::parse(&self.name)?.set(text, &value.replace('+', ","))
    }
}

/// A `workload` suits its jobs to the cluster, and each combination must get the same ones.
fn with_same_jobs(text: &str, read: &Scenario) -> String {
    let rewrite = Rewrite {
        replaced: (*read.workloads).clone(),
        cut: None,
    };
    rewrite.apply(text, &[])
}

/// The scenario with each setting at its first value.
pub fn with_settings(scenario: &str, settings: &[SweptSetting]) -> Result<String, String> {
    let mut firsts = settings
        .iter()
        .filter_map(|setting| Some((setting, setting.values.first()?)));
    let text = without_paste(scenario);
    firsts.try_fold(
        with_same_jobs(&text, &import::read(&text)),
        |text, (setting, value)| setting.apply(&text, value),
    )
}

pub struct Sweep {
    /// Without a paste, and with its queue played on.
    scenario: String,
    settings: Vec<SweptSetting>,
}

/// One run of a sweep, under way.
pub struct SweepRun {
    number: usize,
    /// `None` for a run that would show noise, where there is nothing to shift.
    player: Option<Player>,
}

impl Sweep {
    /// Refuses a value that Slurm would refuse, or that would play no part.
    pub fn new(scenario: &str, settings: Vec<SweptSetting>) -> Result<Self, String> {
        let mut counts = settings.iter().map(|setting| setting.values.len());
        let combinations = counts.clone().fold(1, usize::saturating_mul);
        if combinations > MOST_COMBINATIONS {
            return Err(format!(
                "The limit is {MOST_COMBINATIONS} combinations, and these make {combinations}."
            ));
        }
        let is_repeated = |(place, one): &(usize, &SweptSetting)| {
            settings[..*place]
                .iter()
                .any(|other| other.name.eq_ignore_ascii_case(&one.name))
        };
        if let Some((_, repeated)) = settings.iter().enumerate().find(is_repeated) {
            return Err(format!(
                "`{}` is set twice. Give all its values in one list.",
                repeated.name
            ));
        }
        let longest = counts
            .by_ref()
            .max()
            .ok_or("A sweep needs a setting to vary.")?;
        let mut scenario = without_paste(scenario).into_owned();
        let read = import::read(&scenario);
        if read.past_limit || read.jobs().next().is_none() {
            let excess = read.diagnostics.first().filter(|_| read.past_limit);
            return Err(
                excess.map_or("This scenario has no jobs to play.".into(), |excess| {
                    excess.message.clone()
                }),
            );
        }
        scenario = with_same_jobs(&scenario, &read);
        if is_pasted_queue(&read) {
            scenario = played_on(&scenario);
        }
        let (known, sweep) = (faults(&scenario), Self { scenario, settings });
        // Each value is in one of these.
        for place in 0..longest {
            let values =
                (sweep.settings.iter()).map(|one| one.values[place % one.values.len()].as_str());
            let values: Vec<&str> = values.collect();
            let found = faults(&sweep.with_values(&values)?);
            if let Some(fault) = found.into_iter().find(|fault| !known.contains(fault)) {
                return Err(format!(
                    "With {}: {fault}",
                    results::assignments(&sweep.settings, &values)
                ));
            }
        }
        Ok(sweep)
    }

    pub fn runs(&self) -> usize {
        results::runs(&self.settings)
    }

    pub fn no_results(&self) -> SweepResults {
        SweepResults::new(&self.scenario, self.settings.clone())
    }

    /// The scenario that this run plays, but for a shift of its submissions.
    fn scenario(&self, run: usize) -> Result<String, String> {
        match run.checked_sub(FIRST_COMBINATION) {
            Some(combination) => self.with_values(&results::values(&self.settings, combination)),
            None => Ok(self.scenario.clone()),
        }
    }

    fn with_values(&self, values: &[&str]) -> Result<String, String> {
        let mut pairs = self.settings.iter().zip(values);
        pairs.try_fold(self.scenario.clone(), |text, (setting, value)| {
            setting.apply(&text, value)
        })
    }

    pub fn begin(&self, run: usize) -> Result<SweepRun, String> {
        let scenario = import::read(&self.scenario(run)?);
        let scenario = match run {
            1..FIRST_COMBINATION => noise::shifted(&scenario, run as u64),
            _ => Some(scenario),
        };
        let player = scenario.map(|scenario| Player::new(scenario.into()));
        Ok(SweepRun {
            number: run,
            player,
        })
    }
}

/// What is wrong with the scenario up to its first job.
fn faults(text: &str) -> Vec<String> {
    // A value that plays no part here is a fault, even where the settings are only assumed.
    let lines = text.lines().filter(|line| assumption::read(line).is_none());
    let mut player = Player::new(import::read(&Vec::from_iter(lines).join("\n")).into());
    let read = &player.scenario;
    let is_assumption = |message: &String| read.assumptions.iter().any(|one| one.text == *message);
    let found = (read.diagnostics.iter())
        .filter(|found| found.severity != Severity::Note && !is_assumption(&found.message));
    let mut faults: Vec<String> = found.map(|found| found.message.clone()).collect();
    while let Some(Action::Accounts(_)) = player
        .scenario
        .commands
        .get(player.begun)
        .map(|next| &next.action)
    {
        if let Some(Tick::Applied(Err(refusal))) = player.tick(&mut Trace::off()) {
            faults.push(refusal.message.trim().into());
        }
    }
    faults
}

impl SweepRun {
    /// Plays on for a moment.
    pub fn work(&mut self) -> Progress {
        let Some(player) = &mut self.player else {
            return Progress {
                finished: true,
                ..Progress::default()
            };
        };
        Progress {
            finished: !play_slice(player),
            ..progress::of(player)
        }
    }

    pub fn result(&self) -> RunResult {
        let player = self.player.as_ref();
        RunResult {
            run: self.number,
            metrics: player.map(|player| Metrics::of(player, &started_jobs(player))),
            reproduction: player
                .filter(|_| self.number == 0)
                .and_then(Reproduction::of),
        }
    }
}
