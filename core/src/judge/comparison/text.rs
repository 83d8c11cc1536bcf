//! A comparison as `slurmscope diff` prints it, and as the app copies it.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use super::{Comparison, MovedJob};
use crate::explain::words;
use crate::judge::groups::{GroupChange, Grouping};
use crate::judge::metrics::{Metric, Trend, wait_text};
use crate::judge::table::Table;

/// Of each grouping. JSON has them all.
const MOST_GROUPS: usize = 8;
const MOST_JOBS: usize = 50;

impl Comparison {
    /// The figures that the cluster has, each with its trend.
    pub fn trends(&self) -> impl Iterator<Item = (Metric, Trend)> + '_ {
        let has = |metric: &Metric| self.metrics.iter().any(|run| metric.of(run).is_some());
        let trend = |metric: Metric| {
            (
                metric,
                metric.trend(self.metrics.each_ref(), self.noise.as_ref()),
            )
        };
        Metric::ALL.into_iter().filter(has).map(trend)
    }

    /// Those that gain or lose by more than their noise.
    pub fn affected(&self, by: Grouping) -> impl Iterator<Item = &GroupChange> {
        let matters = move |group: &&GroupChange| {
            group.by == by && matches!(group.trend, Trend::Gain | Trend::Loss)
        };
        self.groups.iter().filter(matters)
    }

    fn write_metrics(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noise = self.noise.map(|_| "Noise");
        let mut table = Table::new(["", "A", "B"].into_iter().chain(noise).chain([""]));
        for (metric, trend) in self.trends() {
            let figures = self
                .metrics
                .iter()
                .chain(&self.noise)
                .map(|run| metric.text(run));
            let name = String::from(metric.names().0);
            table.row(
                [name]
                    .into_iter()
                    .chain(figures)
                    .chain([trend.word().into()]),
            );
        }
        write!(out, "\n{table}")?;
        if self.noise.is_some() {
            writeln!(
                out,
                "Noise is how far A's figure ranges when its jobs come some seconds earlier or later."
            )?;
        }
        Ok(())
    }

    fn write_groups(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for by in Grouping::ALL {
            let groups: Vec<&GroupChange> = self.affected(by).collect();
            if groups.is_empty() {
                continue;
            }
            let heading = format!("Mean wait by {}", by.name());
            let mut table = Table::new([&*heading, "Jobs", "A", "B", ""]);
            groups
                .iter()
                .take(MOST_GROUPS)
                .for_each(|group| table.row(group.cells()));
            write!(out, "\n{table}")?;
            if groups.len() > MOST_GROUPS {
                writeln!(out, "and {} more", groups.len() - MOST_GROUPS)?;
            }
        }
        Ok(())
    }
}

impl GroupChange {
    /// Its name, its jobs that start, its two waits and its trend.
    pub fn cells(&self) -> [String; 5] {
        let jobs = match self.started {
            [before, after] if before == after => before.to_string(),
            [before, after] => format!("{before} -> {after}"),
        };
        let wait = |side: usize| match self.started[side] {
            0 => "-".into(),
            _ => wait_text(self.mean_wait[side]),
        };
        [
            self.name.clone(),
            jobs,
            wait(0),
            wait(1),
            self.trend.word().into(),
        ]
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(reproduction) = &self.reproduction {
            writeln!(out, "A against its history. {}\n", reproduction.summary)?;
        }
        if self.played_on {
            writeln!(
                out,
                "Both queues are played on to their ends, and no new jobs come."
            )?;
        }
        match &self.parting {
            None => writeln!(out, "The runs make the same decisions.")?,
            Some(parting) => {
                writeln!(out, "The runs part at {}.", parting.clock())?;
                for (side, name) in ["A", "B"].into_iter().enumerate() {
                    writeln!(
                        out,
                        "  {name}, step {}: {}",
                        parting.step[side], parting.decision[side]
                    )?;
                }
            }
        }
        self.write_metrics(out)?;
        self.write_groups(out)?;
        let moved = words::count(self.moved.len(), "job");
        writeln!(out, "\n{moved} moved, {} did not.", self.unmoved)?;
        for MovedJob {
            job,
            change,
            fate: [before, after],
            ..
        } in self.moved.iter().take(MOST_JOBS)
        {
            writeln!(out, "  Job {job} {change}: {before} -> {after}")?;
        }
        if self.moved.len() > MOST_JOBS {
            writeln!(
                out,
                "  and {} more, which `diff --json` lists",
                self.moved.len() - MOST_JOBS
            )?;
        }
        Ok(())
    }
}
