//! Which of three waiting jobs starts next?

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{PASSES, Puzzle, between, played};
use crate::explain::words::{self, count};
use crate::model::ids::JobId;
use crate::model::time::Duration;
use crate::syntax::commands::workload::Random;

const USERS: [&str; 3] = ["alice", "bob", "carol"];

/// `answer` is the place in the queue of the one job that starts, or 3 for none.
pub fn draw(random: &mut Random, answer: usize) -> Option<Puzzle> {
    let (running, idle) = (between(random, 2, 3), between(random, 1, 2));
    let (mut nodes, mut commands) = (idle, String::new());
    for user in &["dave", "erin", "frank"][..running as usize] {
        let (width, hours) = (between(random, 1, 2), between(random, 1, 6));
        commands += &format!("{user}$ sbatch -N{width} --exclusive -t {hours}:00:00\n");
        nodes += width;
    }
    commands += "schedule\n";
    let (waiting, mut choices) = ([1, 2, 3].map(|place| running + place), Vec::new());
    let mut widths = Vec::new();
    for (user, job) in USERS.into_iter().zip(waiting) {
        let most = if random.below(2) == 0 {
            nodes
        } else {
            idle + 1
        };
        // No limit ends just as a running job's does.
        let (width, hours) = (between(random, 1, most), between(random, 0, 6));
        commands += &format!("{user}$ sbatch -N{width} --exclusive -t {hours}:30:00\n");
        widths.push(width);
        let limit = words::duration(Duration::minutes(i64::from(hours) * 60 + 30));
        choices.push(format!(
            "Job {job}, which asks for {} for {limit}.",
            count(width, "node")
        ));
    }
    choices.push("None of them.".into());
    let scenario = format!(
        "-- slurm.conf --\nSelectTypeParameters=CR_Core\nNodeName=n[1-{nodes}] Sockets=1 CoresPerSocket=8\n\
         PartitionName=main Nodes=ALL Default=YES\n-- commands --\n{commands}{PASSES}"
    );
    let session = played(&scenario);
    let jobs = &session.stepper.history.head().controller().jobs;
    let starts = waiting.map(|job| jobs.get(JobId(job)).is_some_and(|job| !job.is_pending()));
    (starts == [0, 1, 2].map(|place| place == answer)).then_some(())?;
    let (mut because, mut left) = (Vec::new(), idle);
    for ((job, width), starts) in waiting.into_iter().zip(widths).zip(starts) {
        let fate = match starts {
            true if because.is_empty() => "leads the queue, and fits",
            true => "fits and delays no job ahead of it, so backfill starts it",
            false if width > idle => "needs more nodes than are idle",
            false if width > left => "comes too late for the idle nodes",
            false => "fits, but could delay a job ahead of it",
        };
        left -= width * u32::from(starts);
        because.push(format!("Job {job} {fate}."));
    }
    let state =
        |(job, starts)| format!("{job} State={}", if starts { "RUNNING" } else { "PENDING" });
    Some(Puzzle {
        introduction: format!(
            "{} of the {nodes} nodes {} idle, and the timeline shows until when the others may be busy. \
             Three jobs wait for whole nodes, in the order of their ids.",
            ["One", "Two"][idle as usize - 1],
            words::agree(idle, "is", "are")
        ),
        question: "A main pass runs, and then backfill. Which job starts?".into(),
        because: because.join(" "),
        proofs: waiting.into_iter().zip(starts).map(state).collect(),
        scenario,
        choices,
        answer,
    })
}
