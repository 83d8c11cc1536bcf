//! Scenarios that begin mid-way.

use super::play;
use crate::controller::Controller;
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::JobState;
use crate::model::time::Instant;

fn resume(state: &str, commands: &str) -> Controller {
    play(&format!(
        "-- slurm.conf --\nSelectTypeParameters=CR_Core\nPriorityType=priority/basic\n\
         NodeName=n[1-2] Sockets=1 CoresPerSocket=4\nPartitionName=main Nodes=ALL Default=YES\n\
         -- state --\nNow=2035-01-01T01:00:00\n{state}\n-- commands --\n{commands}\n"
    ))
}

const RUNNING: &str = "JobId=40 StartTime=2035-01-01T00:30:00\n  \
    alice$ sbatch -N2 -n8 -t 60 --wrap 'sleep 40m'\n  Nodes=n[1-2] CPU_IDs=0-3";

#[test]
fn a_running_job_keeps_its_cores_and_has_used_part_of_its_time() {
    let controller = resume(RUNNING, "bob$ sbatch -t 5\nschedule\nadvance 10\nschedule");
    let (old, new) = (&controller.jobs[JobId(40)], &controller.jobs[JobId(41)]);
    assert_eq!(
        (old.state(), old.times.end),
        (JobState::Completed, Some(Instant(4200)))
    );
    assert_eq!(
        (new.state(), new.times.start),
        (JobState::Running, Some(Instant(4200)))
    );
}

#[test]
fn a_waiting_array_keeps_its_dependency_and_its_throttle() {
    let state = format!("{RUNNING}\nJobId=41\n  bob$ sbatch -a 3-9%2 -d afterok:40 -t 5");
    let task = |controller: &Controller, task| {
        let job = controller
            .jobs
            .find(JobLabel::ArrayTask(JobId(41), task))
            .unwrap();
        (job.state(), job.reason_text())
    };
    assert_eq!(
        task(&resume(&state, "schedule"), 3),
        (JobState::Pending, "Dependency".into())
    );
    let later = resume(&state, "advance 10\nschedule\nschedule");
    assert_eq!(task(&later, 4).0, JobState::Running);
    assert_eq!(
        task(&later, 5),
        (JobState::Pending, "JobArrayTaskLimit".into())
    );
}
