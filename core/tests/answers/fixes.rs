//! The rules that every fix keeps to.

use slurmscope::api::{Answer, RemedyKind};
use slurmscope::app::{Address, Subject};

use crate::support::{self, case, edited, fix, is_borne_out, last, played, replay, why};

const GAP: &str = "-- slurm.conf --
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
NodeName=n[1-2] CPUs=4 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES MaxTime=10:00:00
-- commands --
bob$ sbatch -N1 --exclusive -t 110
schedule
carol$ sbatch -N2 --exclusive -t 60
alice$ sbatch -N1 -t 4:00:00
schedule
backfill
";

fn assert_keeps_the_rules(answer: &Answer) {
    let remedies = &answer.remedies;
    let rank = |remedy: &slurmscope::api::Remedy| (remedy.effect.contains(" But "), remedy.kind);
    assert!(remedies.is_sorted_by_key(rank), "{answer}");
    for (place, remedy) in remedies.iter().enumerate() {
        assert!(is_borne_out(remedy), "{}", remedy.scenario);
        assert!(!remedy.lines.concat().contains("sleep"), "{answer}");
        assert!(
            answer.start.is_none_or(|start| remedy.start < start),
            "{answer}"
        );
        let repeats = |other: &slurmscope::api::Remedy| {
            other.summary == remedy.summary || other.lines == remedy.lines
        };
        assert!(!remedies[..place].iter().any(repeats), "{answer}");
    }
}

#[test]
fn fixes_in_every_family_are_ordered_distinct_earlier_and_true() {
    let mut seen = 0;
    for family in std::fs::read_dir(support::path("tests/cases/generated")).unwrap() {
        let mut files: Vec<_> = std::fs::read_dir(family.unwrap().path())
            .unwrap()
            .map(|file| file.unwrap().path())
            .collect();
        files.sort();
        let scenario = std::fs::read_to_string(&files[0]).unwrap();
        let rows = replay(&scenario);
        let mut waiting = rows.iter().flat_map(|row| {
            let jobs = row.jobs.iter().filter(|(_, job)| job["state"] == "PENDING");
            jobs.map(|(id, _)| (id, row.line))
        });
        if let Some((job, line)) = waiting.nth(1) {
            let answer = why(&scenario, job, Some(line));
            assert_keeps_the_rules(&answer);
            seen += answer.remedies.len();
        }
    }
    assert!(seen > 10, "{seen}");
}

#[test]
fn a_threshold_is_exact() {
    let answer = why(GAP, "3", None);
    let remedy = fix(&answer, "--time=1:49:00 or less");
    assert_eq!((remedy, remedy.start), (&answer.remedies[0], 0));
    let longer = edited(
        &remedy.scenario,
        &[("TimeLimit=1:49:00", "TimeLimit=1:50:00")],
    );
    assert_eq!(last(&longer).word("3"), "Priority");
}

#[test]
fn a_fix_says_whom_it_delays() {
    let answer = why(GAP, "3", None);
    let first = fix(&answer, "head of the queue");
    assert_eq!(first.kind, RemedyKind::Administrator);
    assert_eq!(
        (&*first.delays[0].job, first.delays[0].seconds),
        ("2", Some(130 * 60))
    );
    assert!(answer.remedies[0].delays.is_empty());
}

#[test]
fn a_job_over_a_limit_gets_the_limit_as_its_threshold() {
    let scenario = edited(GAP, &[("-t 4:00:00", "-t 2-0")]);
    let answer = why(&scenario, "3", None);
    assert!(answer.never && answer.start.is_none());
    assert_eq!(fix(&answer, "--time=10:00:00 or less").start, 170 * 60);
    assert_keeps_the_rules(&answer);
}

#[test]
fn a_job_with_two_things_in_its_way_gets_one_fix_for_both() {
    let greedy = edited(GAP, &[("-N1 -t 4:00:00", "-c6 --mem=9000 -t 30")]);
    fix(
        &why(&greedy, "line:10", None),
        "Use --mem=8000, and ask for --cpus-per-task=4 or less",
    );
    let barred = edited(
        GAP,
        &[(
            "4:00:00\n",
            "2-0\nscontrol update PartitionName=main State=DOWN\n",
        )],
    );
    let answer = why(&barred, "3", None);
    assert_eq!(fix(&answer, "to UP, and set MaxTime").lines.len(), 2);
}

#[test]
fn a_job_is_not_its_own_obstacle_in_a_second_partition() {
    let second = "PartitionName=other Nodes=ALL\n-- commands --";
    let scenario = edited(
        GAP,
        &[("-- commands --", second), ("-N2", "-N2 -p main,other")],
    );
    let answer = why(&scenario, "2", None);
    assert!(!answer.to_string().contains("ob 2 is ahead"), "{answer}");
}

#[test]
fn a_time_limit_too_short_to_finish_in_says_so() {
    let scenario = edited(GAP, &[("-t 4:00:00", "-t 4:00:00 --wrap 'sleep 3h'")]);
    let answer = why(&scenario, "3", None);
    assert!(
        fix(&answer, "--time=1:49:00")
            .effect
            .contains("would run out of time")
    );
}

#[test]
fn later_lines_are_the_future() {
    let scenario = format!("{GAP}scancel 1 2\nschedule\nexpect 3 State=RUNNING\n");
    let answer = why(&scenario, "3", Some(12));
    assert_eq!(answer.start, Some(170 * 60));
    let added = "alice$ scontrol update JobId=3 TimeLimit=1:49:00\nschedule\nbackfill\n";
    assert_eq!(answer.remedies[0].scenario, format!("{GAP}{added}"));
}

#[test]
fn a_job_that_the_next_pass_starts_gets_no_fix() {
    let answer = why(GAP, "1", Some(7));
    assert_eq!(answer.outlook, "The next main pass starts it on n1.");
    assert!(answer.remedies.is_empty());
}

#[test]
fn a_resubmission_keeps_what_was_updated_since() {
    let update = "alice$ scontrol update JobId=3 TimeLimit=30\nschedule";
    let scenario = edited(
        GAP,
        &[(
            "-t 4:00:00\nschedule",
            &format!("-t 4:00:00 -w n1\n{update}"),
        )],
    );
    let answer = why(&scenario, "3", None);
    let remedy = fix(&answer, "Drop --nodelist");
    assert_eq!(remedy.job, "4");
    assert_eq!(
        remedy.lines,
        ["alice$ sbatch --nodes=1 --time=00:30:00 YOUR_SCRIPT && scancel 3"]
    );
}

#[test]
fn a_resubmission_keeps_every_kind_of_update() {
    for (submitted, field, resubmitted) in [
        ("", "Contiguous=1", " --contiguous"),
        ("--contiguous", "Contiguous=0", ""),
        ("", "Name=solver", " --job-name=solver"),
        ("", "MinTmpDiskNode=0", " --tmp=0"),
        ("", "Switches=1@2", " --switches=1@00:02:00"),
        ("", "TimeMin=20", " --time-min=00:20:00"),
        ("--time-min=20", "TimeMin=0", ""),
        ("--requeue", "Requeue=0", " --no-requeue"),
        ("--no-requeue", "Requeue=1", " --requeue"),
        ("--oversubscribe", "OverSubscribe=NO", ""),
        ("--mem=1G", "MinMemoryCPU=200", " --mem-per-cpu=200M"),
    ] {
        let commands =
            format!("-t 30 -w n1 {submitted}\nscontrol update JobId=3 {field}\nschedule");
        let scenario = edited(GAP, &[("-t 4:00:00\nschedule", &commands)]);
        let answer = why(&scenario, "3", None);
        let options = format!("--nodes=1 --time=30{resubmitted}");
        assert_eq!(
            fix(&answer, "Drop --nodelist").lines,
            [format!("alice$ sbatch {options} YOUR_SCRIPT && scancel 3")],
            "{field}"
        );
    }
}

#[test]
fn a_task_and_a_part_keep_their_labels() {
    for (submission, job) in [
        ("--array=4-6 -N1 -t 4:00:00", "3_4"),
        ("-n1 -t 4:00:00 : -n1 -t 4:00:00", "3+1"),
    ] {
        let scenario = edited(
            GAP,
            &[
                ("-N1 -t 4:00:00", submission),
                ("n[1-2]", "n[1-3]"),
                ("-N2", "-N3"),
            ],
        );
        let answer = why(&scenario, job, None);
        assert_eq!(fix(&answer, "--time=").job, job);
        assert_keeps_the_rules(&answer);
    }
}

#[test]
fn a_run_is_spelt_out_for_real_slurm() {
    let answer = why(&format!("{GAP}run 10\n"), "3", None);
    assert!(!fix(&answer, "--time=1:39:00").scenario.contains("run "));
}

#[test]
fn the_search_goes_in_slices_and_shows_fixes_as_they_come() {
    let mut session = played(&case("puzzles/no-time-limits"));
    let mut search = session.search_fixes(&Address::after_line(19), &Subject::Job("4".into()));
    let mut counts = Vec::new();
    while search.work() {
        counts.push(search.remedies().len());
    }
    assert!(
        counts.contains(&1) && counts.last() == Some(&3),
        "{counts:?}"
    );
}

#[test]
fn the_search_gives_up_on_centuries_of_priority_rounds() {
    let scenario = "-- slurm.conf --
PriorityWeightJobSize=1000
NodeName=n1
PartitionName=main Nodes=ALL Default=YES
-- commands --
sbatch --begin=now+2147483647minutes
sbatch --hold
sbatch --hold
schedule
";
    let (mut session, job) = (played(scenario), Subject::Job("1".into()));
    let mut answer = session.why(&Address::END, &job).unwrap();
    let mut search = session.search_fixes(&Address::END, &job);
    let slices = std::iter::repeat_with(|| search.work()).take_while(|more| *more);
    assert!(slices.take(400).count() < 400);
    search.complete(&mut answer);
    assert!(
        answer.outlook.starts_with("Not yet, and not before"),
        "{answer}"
    );
    assert_eq!(answer.remedies[0].start, 0, "{answer}");
}

#[test]
fn the_scenario_of_a_fix_for_a_bare_paste_keeps_the_paste() {
    let paste = "NodeName=n1 CPUs=4\nPartitionName=main Nodes=ALL Default=YES\n\
                 alice$ sbatch -n4 -t60\ncarol$ sbatch -n4 -t90\n";
    let answer = why(paste, "2", None);
    assert!(is_borne_out(fix(&answer, "head of the queue")));
}
