//! What the runs of a sweep have given so far. A part prints this, and parts are joined.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::judge::metrics::Metrics;
use crate::judge::noise::SHIFTED_REPLAYS;
use crate::judge::recorded::Reproduction;

pub(super) const FIRST_COMBINATION: usize = 1 + SHIFTED_REPLAYS as usize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SweptSetting {
    pub name: String,
    pub values: Vec<String>,
}

pub(super) fn runs(settings: &[SweptSetting]) -> usize {
    let counts = settings.iter().map(|setting| setting.values.len());
    counts
        .fold(1, usize::saturating_mul)
        .saturating_add(FIRST_COMBINATION)
}

/// The last setting changes fastest.
pub(super) fn values(settings: &[SweptSetting], mut combination: usize) -> Vec<&str> {
    let mut values = Vec::new();
    for setting in settings.iter().rev() {
        values.insert(
            0,
            setting.values[combination % setting.values.len()].as_str(),
        );
        combination /= setting.values.len();
    }
    values
}

/// Such as `bf_window=1440 PriorityWeightAge=0`.
pub(super) fn assignments(settings: &[SweptSetting], values: &[impl AsRef<str>]) -> String {
    let pairs = settings.iter().zip(values);
    let pairs = pairs.map(|(setting, value)| format!("{}={}", setting.name, value.as_ref()));
    pairs.collect::<Vec<_>>().join(" ")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    pub run: usize,
    pub metrics: Option<Metrics>,
    pub reproduction: Option<Reproduction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepResults {
    /// A checksum, which keeps the parts of two sweeps apart.
    scenario: u32,
    pub(super) settings: Vec<SweptSetting>,
    pub(super) results: Vec<RunResult>,
}

impl SweepResults {
    pub(super) fn new(scenario: &str, settings: Vec<SweptSetting>) -> Self {
        let scenario = miniz_oxide::mz_adler32_oxide(1, scenario.as_bytes());
        Self {
            scenario,
            settings,
            results: Vec::new(),
        }
    }

    pub fn add(&mut self, result: RunResult) {
        let place = self.results.partition_point(|known| known.run < result.run);
        self.results.insert(place, result);
    }

    pub fn runs(&self) -> usize {
        runs(&self.settings)
    }

    pub fn played(&self) -> usize {
        self.results.len()
    }

    /// Refuses parts of different sweeps, and too few.
    pub fn joined(parts: Vec<Self>) -> Result<Self, String> {
        let Self {
            scenario, settings, ..
        } = parts.first().ok_or("There is no part to join.")?.clone();
        let mut results = BTreeMap::new();
        for part in parts {
            if (part.scenario, &part.settings) != (scenario, &settings) {
                return Err("These parts are of different scenarios or settings.".into());
            }
            results.extend(part.results.into_iter().map(|result| (result.run, result)));
        }
        let all = runs(&settings);
        results.retain(|run, _| *run < all);
        if results.len() < all {
            return Err(format!(
                "A part is missing: these have {} of the {all} runs.",
                results.len()
            ));
        }
        Ok(Self {
            scenario,
            settings,
            results: results.into_values().collect(),
        })
    }
}
