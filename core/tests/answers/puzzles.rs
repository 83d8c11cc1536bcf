//! Each puzzle's answer names the cause that its title describes, and the cure that it goes on to show.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{self, assert_details, assert_says, case, fix, why};

/// The puzzle, a job, the line after which to ask, what the summary must say, and what a fix must.
type Reading = (
    &'static str,
    &'static str,
    u32,
    &'static [&'static str],
    &'static [&'static str],
);

#[rustfmt::skip]
const READINGS: &[Reading] = &[
    ("array-index-limit", "line:10", 10, &["index 12", "MaxArraySize=11"], &["--array=0-10", "MaxArraySize=13"]),
    ("array-index-limit", "line:11", 11, &["index 12", "MaxArraySize=11"], &["--array=0-1"]),
    ("array-throttle", "1_3", 11, &["only 2 tasks at a time"], &["tasks at a time"]),
    ("bf-max-job-test", "6", 18, &["fits on n2 now", "bf_max_job_test=3"], &["head of the queue", "bf_max_job_test="]),
    ("bf-window", "2", 14, &["Job 3 overtakes it", "bf_window"], &["bf_window="]),
    ("bf-window", "2", 18, &["Job 3 overtook it", "bf_window"], &["bf_window="]),
    ("cloud-node-never-boots", "1", 18, &["large1 is still booting", "ResumeTimeout=300"], &[]),
    ("cloud-node-never-boots", "1", 23, &["large1", "ResumeTimeout"], &[]),
    ("default-memory", "1_3", 10, &["asks for no memory", "all 32000 MB"], &["--mem=16000M or less", "DefMemPerCPU=4000"]),
    ("dependency-never", "2", 16, &["job 1", "TIMEOUT"], &["Drop --dependency"]),
    ("dependency-never", "3", 16, &["Job 2 cannot start", "TIMEOUT"], &["Drop the dependency of job 2"]),
    ("dependency-never", "5", 16, &["afterok:1", "can never be met"], &[]),
    ("draining-nodes", "2", 14, &["n[1-3]", "drained (upgrade)"], &["back in service"]),
    ("exclusive-counts-gpus", "2", 21, &["GrpTRES of account physics", "It asks for none", "--exclusive"], &["Drop --exclusive"]),
    ("exclusive-partition", "2", 15, &["job 1 has the whole node", "OverSubscribe=EXCLUSIVE"], &["OverSubscribe=NO"]),
    ("fairshare-overtaken", "2", 29, &["submitted later", "fair share"], &["head of the queue"]),
    ("features", "1", 11, &["no --constraint", "avx2"], &[]),
    ("features", "3", 15, &["avx2", "job 2"], &["--prefer=avx2"]),
    ("features", "line:19", 19, &["avx512"], &["Drop --constraint"]),
    ("gpu-core-affinity", "1", 14, &["Cores=", "socket 0"], &[]),
    ("gpu-core-affinity", "3", 19, &["binding is enforced", "Cores=", "socket 0"], &["disable-binding"]),
    ("gpu-core-affinity", "line:23", 23, &["6 CPUs", "only 4", "Cores="], &["disable-binding", "--ntasks=4 or less"]),
    ("gpu-shards", "3", 18, &["all 2 are in use", "--gres=shard"], &[]),
    ("gpu-shards", "4", 18, &["held whole can't be shared out"], &[]),
    ("gpu-shards", "7", 25, &["shares in use can't be given whole"], &["--gres=gpu:1"]),
    ("hetjob-preemption", "3+0", 27, &["Only backfill", "several passes"], &[]),
    ("hyperthreads", "5", 14, &["whole cores", "2 threads", "asked for 1 CPU and holds 2"], &[]),
    ("hyperthreads", "1", 14, &["whole cores", "asked for 1 CPU and holds 2"], &[]),
    ("idle-nodes-planned", "3", 14, &["until 04:00", "job 2 from 02:00"], &["--time=1:59:00 or less"]),
    ("licence-starvation", "2", 15, &["4 solver licences", "Job 3 overtakes it", "bf_licenses"], &["bf_licenses"]),
    ("low-realmemory", "1", 10, &["n2", "63800 MB", "RealMemory=64000"], &["RealMemory=63800"]),
    ("maintenance-window", "1", 12, &["reservation service", "Thu 08:00"], &["--time=3-08:00:00 or less"]),
    ("memory-not-tracked", "2", 10, &["Memory is not counted"], &[]),
    ("no-time-limits", "4", 19, &["no --time", "12:00:00", "job 3 from 12:00"], &["--time=11:49:00 or less"]),
    ("no-time-limits", "5", 19, &["Job 6 overtakes it"], &["--partition=capped"]),
    ("oversubscribe-yes", "2", 11, &["up to 4 jobs", "--oversubscribe"], &["OverSubscribe=FORCE:4"]),
    ("oversubscribe-yes", "7", 19, &["up to 4 jobs", "no more"], &["YES:5"]),
    ("priority-tier-suspend", "2", 16, &["PriorityTier", "high"], &["--partition=high"]),
    ("priority-tier-suspend", "3", 22, &["44 GB", "Job 1 is suspended"], &["--mem=39424M or less"]),
    ("qos-submit-limit", "line:21", 21, &["MaxSubmitJobsPerUser of QOS basic", "other partitions"], &["--qos"]),
    ("realmemory-missing", "line:8", 8, &["no RealMemory", "1 MB"], &["--mem", "RealMemory=100"]),
    ("reserved-cores", "line:9", 9, &["CoreSpecCount keeps 2"], &["--ntasks=6 or less"]),
    ("site-script-reroutes", "2", 26, &["job_submit.lua moved it from partition main to bigmem"], &["--mem=32768M or less", "line 14 out of job_submit.lua"]),
    ("switches-wait", "3", 20, &["1 leaf switch", "max_switch_wait cuts the wait to 5 min"], &["Drop --switches"]),
    ("switches-wait", "3", 22, &["--switches only for 5 min"], &[]),
    ("typed-gres", "2", 19, &["p100", "On g2"], &["--gres=gpu:1"]),
    ("typed-gres", "line:23", 23, &["partition batch, the default"], &["--partition=gpu"]),
];

#[test]
fn each_answer_names_the_cause_and_the_cure() {
    for (name, job, line, cause, cures) in READINGS {
        let answer = why(&case(&format!("puzzles/{name}")), job, Some(*line));
        assert_says(&answer, cause);
        for cure in *cures {
            fix(&answer, cure);
        }
    }
}

#[test]
fn what_a_summary_has_no_room_for_is_given_below() {
    for (name, job, line, detail) in [
        ("bf-window", "2", 14, "will start job 3 first"),
        ("no-time-limits", "5", 19, "Job 2 has no time limit"),
        ("typed-gres", "2", 19, "g2 has only v100"),
    ] {
        let answer = why(&case(&format!("puzzles/{name}")), job, Some(line));
        assert_details(&answer, &[detail]);
    }
}

#[test]
fn every_puzzle_is_read() {
    let files = fs::read_dir(support::path("tests/cases/puzzles")).unwrap();
    let names = files.map(|file| {
        file.unwrap()
            .path()
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned()
    });
    let read = READINGS.iter().map(|reading| reading.0.to_owned());
    assert_eq!(BTreeSet::from_iter(names), read.collect());
}
