//! Steps against what real `srun` did in the cases of `tests/steps`, or of the folder in `STEP_CASES`.

use std::fs;
use std::rc::Rc;

use super::History;
use crate::controller::job_steps::{StepOutcome, play};
use crate::model::ids::JobId;
use crate::syntax::{self, tests::step_cases};

#[test]
fn steps_run_wait_and_fail_as_in_slurm() {
    let (mut jobs, mut differing) = (0, Vec::new());
    for (path, text) in step_cases() {
        // Only the recorder knows that line.
        let mut history = History::new(Rc::new(syntax::parse(
            &text.replace("\nsteps ", "\n#steps "),
        )));
        for row in fs::read_to_string(path.with_extension("jsonl"))
            .unwrap()
            .lines()
        {
            let row: serde_json::Value = serde_json::from_str(row).unwrap();
            let Some((line, real)) = row["line"].as_u64().zip(row["output"].as_str()) else {
                continue;
            };
            let words: Vec<&str> = text
                .lines()
                .nth(line as usize - 1)
                .unwrap()
                .split(' ')
                .collect();
            history.extend_through(line as u32);
            let controller = history.head().controller();
            let job = &controller.jobs[JobId(words[1].parse().unwrap())];
            let outcomes = play(&controller.config, job, history.scenario().steps_of(job));
            let told = outcomes.iter().map(|outcome| match outcome {
                StepOutcome::Runs => "runs\n".into(),
                StepOutcome::Blocked { obstacle, .. } if obstacle.waits() => "waits\n".into(),
                StepOutcome::Blocked { obstacle, .. } => obstacle.message(job.id.0) + "\n",
                StepOutcome::Unknown => "unknown\n".into(),
            });
            let told: String = told.collect();
            jobs += 1;
            differing.extend(
                (told != real)
                    .then(|| format!("{} {}\n{real}--\n{told}", path.display(), words[2])),
            );
        }
    }
    println!("{} of {jobs} jobs agree", jobs - differing.len());
    assert!(
        jobs >= 36 && differing.is_empty(),
        "{}",
        differing.join("\n")
    );
}
