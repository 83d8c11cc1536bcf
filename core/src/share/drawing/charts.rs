//! Charts of a whole run: how busy the cluster was, how long the queue, and who waited.

use alloc::{collections::BTreeMap, format, string::String, vec, vec::Vec};

use super::axis::Axis;
use super::canvas::{Canvas, Rect, Target, Type};
use super::paint::{ACCENT, INK, Paint};
use crate::explain::words::count;
use crate::judge::metrics::wait_text;
use crate::model::arrange::Arrange;
use crate::view::{Chart, JobRecord, Lengths, List, Seconds};

/// The width of a column of a chart over time.
const COLUMN: f32 = 2.0;
const ROW: f32 = 22.0;

/// Charts the jobs up to `now`, on a cluster of `cpus`. There are none until a job has run.
pub fn charts(
    jobs: &[JobRecord],
    cpus: u64,
    now: Seconds,
    width: u32,
    lengths: &Lengths,
) -> Vec<Chart> {
    if !jobs
        .iter()
        .any(|job| job.start.is_some_and(|start| start < now))
    {
        return Vec::new();
    }
    let width = width.max(200) as f32;
    let axis = Axis {
        from: jobs
            .iter()
            .map(|job| job.submit)
            .min()
            .unwrap_or(0)
            .min(now - 1),
        to: now,
        plot: Rect::new(44.0, 8.0, width - 46.0, 100.0),
    };
    let busy = jobs
        .iter()
        .filter_map(|job| Some((job.start?, job.end.unwrap_or(now), job.cpus)));
    let busy: Vec<f64> = averages(&axis, busy)
        .iter()
        .map(|used| 100.0 * used / cpus.max(1) as f64)
        .collect();
    let queued = jobs
        .iter()
        .map(|job| (job.submit, job.start.or(job.end).unwrap_or(now), 1));
    let queued = averages(&axis, queued);
    let mean =
        |columns: &[f64]| libm::round(columns.iter().sum::<f64>() / columns.len() as f64) as u64;
    let longest = libm::ceil(queued.iter().copied().fold(1.0, f64::max) / 2.0) as u64 * 2;

    let mut users = waits(jobs, |job| job.user.clone());
    users.arrange_by_key(|(_, wait)| -wait.mean());
    let all_users = users.len() as u32;
    users.truncate(lengths.of(List::WaitsByUser));
    let sizes = waits(jobs, |job| job.cpus.max(1).ilog2() / 2)
        .into_iter()
        .map(|(class, wait)| {
            let least = 1u128 << (2 * class);
            (format!("{least}–{} CPUs", 4 * least - 1), wait)
        });
    let overall = waits(jobs, |_| ()).pop().unwrap_or_default().1;
    let overall = format!(
        "{} on average, for {}",
        wait_text(overall.mean()),
        count(overall.jobs, "started job")
    );
    vec![
        over_time(
            "Utilisation",
            format!("{}% of the CPUs on average", mean(&busy)),
            &axis,
            &busy,
            (100, "%"),
        ),
        over_time(
            "Queue length",
            format!("{} waiting on average", count(mean(&queued), "job")),
            &axis,
            &queued,
            (longest, ""),
        ),
        Chart {
            users: Some((users.len() as u32, all_users)),
            ..bars("Wait by user", overall, &users, width)
        },
        bars(
            "Wait by size",
            String::new(),
            &sizes.collect::<Vec<_>>(),
            width,
        ),
    ]
}

/// The mean, in each column, of the amounts that last from one moment to another.
fn averages(axis: &Axis, stretches: impl Iterator<Item = (Seconds, Seconds, u64)>) -> Vec<f64> {
    let columns = (axis.plot.width / COLUMN) as usize;
    let place = |moment: Seconds| {
        let passed = moment.clamp(axis.from, axis.to).saturating_sub(axis.from);
        passed as f64 * columns as f64 / axis.to.saturating_sub(axis.from) as f64
    };
    // A change counts in part for its own column, and in full for all after it.
    let mut changes = vec![0.0; columns + 2];
    for (from, to, amount) in stretches {
        for (at, change) in [(place(from), amount as f64), (place(to), -(amount as f64))] {
            let late = at - libm::floor(at);
            changes[at as usize] += change * (1.0 - late);
            changes[at as usize + 1] += change * late;
        }
    }
    let levels = changes.iter().take(columns).scan(0.0, |level, change| {
        *level += change;
        Some(*level)
    });
    levels.collect()
}

fn over_time(
    title: &str,
    note: String,
    axis: &Axis,
    columns: &[f64],
    (top, unit): (u64, &str),
) -> Chart {
    let (mut canvas, plot) = (Canvas::default(), axis.plot);
    for (value, down) in [(top, 0.0), (top / 2, 0.5), (0, 1.0)] {
        let y = plot.y + down * plot.height;
        canvas.rect(
            Rect::new(plot.x, y, plot.width, 1.0),
            0.0,
            Paint::fill(INK, 0.09),
        );
        canvas.text(
            (plot.x - 6.0, y),
            plot.x,
            &format!("{value}{unit}"),
            Type::QUIET.anchored("end"),
        );
    }
    axis.draw(&mut canvas);
    let column = |(place, value): (usize, &f64)| {
        let rect = Rect::new(plot.x + place as f32 * COLUMN, plot.y, COLUMN, plot.height);
        rect.down(1.0 - (value / top as f64).clamp(0.0, 1.0) as f32, 1.0)
    };
    canvas.rects(
        columns.iter().enumerate().map(column),
        0.0,
        Paint::fill(ACCENT, 0.7),
    );
    let svg = canvas.finish(
        plot.x + plot.width + 2.0,
        plot.y + plot.height + 22.0,
        &note,
    );
    Chart {
        title: title.into(),
        note,
        svg,
        users: None,
    }
}

#[derive(Clone, Copy, Default)]
struct Wait {
    jobs: i64,
    total: Seconds,
}

impl Wait {
    fn mean(self) -> Seconds {
        self.total / self.jobs.max(1)
    }
}

/// The waits of the jobs that have started, by class.
fn waits<K: Ord>(jobs: &[JobRecord], class: impl Fn(&JobRecord) -> K) -> Vec<(K, Wait)> {
    let mut classes: BTreeMap<K, Wait> = BTreeMap::new();
    for job in jobs {
        let Some(start) = job.start else { continue };
        let wait = classes.entry(class(job)).or_default();
        wait.jobs += 1;
        wait.total = wait
            .total
            .saturating_add(start.saturating_sub(job.submit).max(0));
    }
    classes.into_iter().collect()
}

fn bars(title: &str, note: String, rows: &[(String, Wait)], width: f32) -> Chart {
    const LABEL: f32 = 104.0;
    const FIGURE: f32 = 104.0;
    let longest = rows
        .iter()
        .map(|(_, wait)| wait.mean())
        .max()
        .unwrap_or(0)
        .max(1);
    let (mut canvas, mut description) = (Canvas::default(), String::new());
    for (place, (name, wait)) in rows.iter().enumerate() {
        let middle = (place as f32 + 0.5) * ROW;
        let length = ((width - LABEL - FIGURE) * wait.mean() as f32 / longest as f32).max(1.0);
        let tip = format!(
            "{name}: {} on average, for {}. ",
            wait_text(wait.mean()),
            count(wait.jobs, "job")
        );
        canvas.group(Target::Nothing, &tip, |canvas| {
            canvas.text(
                (LABEL - 8.0, middle),
                LABEL - 4.0,
                name,
                Type::STRONG.anchored("end"),
            );
            canvas.rect(
                Rect::new(LABEL, middle - 7.0, length, 14.0),
                3.0,
                Paint::fill(ACCENT, 0.7),
            );
            canvas.text(
                (LABEL + length + 6.0, middle),
                FIGURE,
                &wait_text(wait.mean()),
                Type::QUIET,
            );
        });
        description += &tip;
    }
    let svg = canvas.finish(width, rows.len() as f32 * ROW + 4.0, &description);
    Chart {
        title: title.into(),
        note,
        svg,
        users: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_figures_are_means_over_the_run() {
        let job = |start, end, cpus| JobRecord {
            start,
            end,
            cpus,
            ..JobRecord::default()
        };
        let jobs = [
            job(Some(0), Some(600), 8),
            job(Some(600), None, 4),
            job(None, None, 1),
            job(None, Some(600), 1),
        ];
        let notes: Vec<String> = charts(&jobs, 8, 1200, 500, &Lengths::default())
            .into_iter()
            .map(|chart| chart.note)
            .collect();
        let waits = "5 min on average, for 2 started jobs";
        assert_eq!(
            notes,
            [
                "75% of the CPUs on average",
                "2 jobs waiting on average",
                waits,
                ""
            ]
        );
    }
}
