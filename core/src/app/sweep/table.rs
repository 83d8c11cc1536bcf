//! A sweep's results as one table, with its best trade-offs marked.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use serde::{Deserialize, Serialize};

use super::results::{self, FIRST_COMBINATION, SweepResults, SweptSetting};
use crate::judge::metrics::{Metric, Metrics, Trend};
use crate::judge::recorded::Reproduction;
use crate::judge::table::Table;
use crate::share::csv::cell;

/// A combination is beaten by one that starts more jobs, or gains in one of these and loses in none.
const TRADED: [Metric; 3] = [Metric::MeanWait, Metric::CpuUse, Metric::Started];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepTable {
    pub settings: Vec<SweptSetting>,
    /// Of the scenario without a change.
    pub given: Option<Metrics>,
    /// `None` while it is being measured, or if the scenario has nothing to shift.
    pub noise: Option<Metrics>,
    pub reproduction: Option<Reproduction>,
    /// The combinations that have been played.
    pub rows: Vec<SweepRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepRow {
    /// Its number in the sweep.
    pub run: usize,
    /// One for each setting.
    pub values: Vec<String>,
    pub metrics: Metrics,
    /// No other combination beats it by more than the noise, in mean wait, CPU use and jobs started.
    pub best: bool,
}

impl SweepResults {
    pub fn table(&self) -> SweepTable {
        let split = self
            .results
            .partition_point(|result| result.run < FIRST_COMBINATION);
        let (unchanged, changed) = self.results.split_at(split);
        let given = unchanged.first().filter(|result| result.run == 0);
        let replays: Vec<Metrics> = unchanged
            .iter()
            .filter_map(|result| result.metrics)
            .collect();
        let noise = (replays.len() == FIRST_COMBINATION).then(|| Metrics::spread(&replays));
        let beats = |rival: &Metrics, own: &Metrics| {
            let trends = TRADED.map(|metric| metric.trend([own, rival], noise.as_ref()));
            // Waits shorten when the jobs that wait longest never start.
            trends[2] == Trend::Gain
                || (trends.contains(&Trend::Gain) && !trends.contains(&Trend::Loss))
        };
        let rivals: Vec<Metrics> = changed.iter().filter_map(|result| result.metrics).collect();
        let rows = changed.iter().filter_map(|result| {
            let (metrics, values) = (
                result.metrics?,
                results::values(&self.settings, result.run - FIRST_COMBINATION),
            );
            Some(SweepRow {
                run: result.run,
                values: values.into_iter().map(String::from).collect(),
                metrics,
                best: !rivals.iter().any(|rival| beats(rival, &metrics)),
            })
        });
        SweepTable {
            settings: self.settings.clone(),
            given: given.and_then(|result| result.metrics),
            noise,
            reproduction: given.and_then(|result| result.reproduction.clone()),
            rows: rows.collect(),
        }
    }
}

impl SweepTable {
    /// Those that the cluster has. The count of jobs is among them only where it varies.
    pub fn metrics(&self) -> Vec<Metric> {
        let all = || {
            self.given
                .iter()
                .chain(self.rows.iter().map(|row| &row.metrics))
        };
        let is_shown = |metric: &Metric| match metric {
            Metric::Started => {
                all().any(|one| Some(one.started) != all().next().map(|first| first.started))
            }
            _ => all().any(|one| metric.of(one).is_some()),
        };
        Metric::ALL.into_iter().filter(is_shown).collect()
    }

    /// Against the scenario as given.
    pub fn trend(&self, row: &SweepRow, metric: Metric) -> Trend {
        let trend = |given| metric.trend([given, &row.metrics], self.noise.as_ref());
        self.given.as_ref().map_or(Trend::Same, trend)
    }

    /// Such as `bf_window=1440 PriorityWeightAge=0`.
    pub fn name(&self, row: &SweepRow) -> String {
        results::assignments(&self.settings, &row.values)
    }

    /// Whether the marks tell any combinations apart.
    pub fn has_best(&self) -> bool {
        !self.rows.iter().all(|row| row.best)
    }

    /// The first column tells the scenario as given, its noise and the combinations apart.
    pub fn csv(&self) -> String {
        let names = self.settings.iter().map(|setting| cell(&setting.name));
        let headings = names.chain(Metric::ALL.map(|metric| metric.names().1.into()));
        let mut text = format!("row,{},best\r\n", headings.collect::<Vec<_>>().join(","));
        let mut line = |kind: &str, values: &[String], metrics: &Metrics, best: &str| {
            let values =
                (0..self.settings.len()).map(|place| values.get(place).map(|value| cell(value)));
            let figures =
                Metric::ALL.map(|metric| metric.of(metrics).map(|figure| figure.to_string()));
            let cells: Vec<String> = values
                .chain(figures)
                .map(Option::unwrap_or_default)
                .collect();
            text += &format!("{kind},{},{best}\r\n", cells.join(","));
        };
        self.given
            .iter()
            .for_each(|given| line("given", &[], given, ""));
        self.noise
            .iter()
            .for_each(|noise| line("noise", &[], noise, ""));
        for row in &self.rows {
            line(
                "combination",
                &row.values,
                &row.metrics,
                if row.best { "1" } else { "0" },
            );
        }
        text
    }
}

impl fmt::Display for SweepTable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(reproduction) = &self.reproduction {
            writeln!(out, "{}\n", reproduction.summary)?;
        }
        let (metrics, has_best) = (self.metrics(), self.has_best());
        let names = self.settings.iter().map(|setting| setting.name.clone());
        let headings = names.chain(
            metrics
                .iter()
                .map(|metric| format!("{}  ", metric.names().0)),
        );
        let mut table = Table::new(headings.chain([String::new()]));
        for (name, figures) in [("as given", self.given), ("noise", self.noise)] {
            let Some(figures) = figures else { continue };
            let gaps = self.settings.iter().skip(1).map(|_| String::new());
            let figures = metrics
                .iter()
                .map(|metric| format!("{}  ", metric.text(&figures)));
            table.row([String::from(name)].into_iter().chain(gaps).chain(figures));
        }
        for row in &self.rows {
            let figures = metrics.iter().map(|metric| {
                let mark = match self.trend(row, *metric) {
                    Trend::Gain => '+',
                    Trend::Loss => '-',
                    Trend::Same | Trend::Noise => ' ',
                };
                format!("{} {mark}", metric.text(&row.metrics))
            });
            let best = (has_best && row.best).then(|| "best".into());
            table.row(row.values.iter().cloned().chain(figures).chain(best));
        }
        let margin = if self.noise.is_some() {
            " by more than the noise"
        } else {
            ""
        };
        writeln!(
            out,
            "{table}\n+ is better than as given{margin}, and - is worse."
        )?;
        match has_best {
            true => writeln!(
                out,
                "best: no other combination starts more jobs, or beats it on mean wait or CPU use without losing on the other."
            ),
            false => writeln!(out, "No combination beats another{margin}."),
        }
    }
}
