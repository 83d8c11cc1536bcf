//! What holds for every pass, on seeded random clusters.

use alloc::format;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Pass, QueueDepth, TurnOutcome};
use crate::controller::Controller;
use crate::model::command::Action;
use crate::model::trace::{Note, Trace};
use crate::syntax;

const PARAMETERS: [&str; 7] = [
    "bf_licenses",
    "bf_window=90",
    "bf_resolution=600",
    "bf_max_job_user=3",
    "bf_running_job_reserve",
    "bf_one_resv_per_job",
    "partition_job_depth=4",
];
const OPTIONS: [&str; 12] = [
    "",
    "",
    "",
    "--exclusive",
    "--exclusive=user",
    "--time-min=10",
    "--array=1-3%2",
    "-L matlab",
    "-p urgent",
    "-p main,urgent",
    "-w n2",
    "-t 30 : -n2",
];

fn scenario() -> impl Strategy<Value = String> {
    let job = (
        0..2_usize,
        1..14_u32,
        1..9_u32,
        prop::sample::select(&OPTIONS[..]),
    )
        .prop_map(|(user, tasks, tens, option)| {
            let user = ["alice", "bob"][user];
            format!("{user}$ sbatch -n{tasks} {option} -t {tens}0 --wrap 'sleep 35m'\n")
        });
    let wave = prop::collection::vec(job, 1..12)
        .prop_map(|jobs| jobs.concat() + "schedule\nbackfill\nadvance 20\n");
    let parameters = prop::sample::subsequence(&PARAMETERS[..], 1..3);
    (parameters, prop::collection::vec(wave, 4)).prop_map(|(parameters, waves)| {
        format!(
            "-- slurm.conf --\nSelectTypeParameters=CR_Core\nLicenses=matlab:2\n\
             PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\nSchedulerParameters={}\n\
             NodeName=n[1-5] CPUs=4\nPartitionName=main Nodes=ALL Default=YES\n\
             PartitionName=urgent Nodes=n[2-5] PriorityTier=2\n-- commands --\n{}",
            parameters.join(","),
            waves.concat()
        )
    })
}

/// Shows `check` each pass before its first turn.
fn each_pass(scenario: &str, mut check: impl FnMut(Controller, Pass)) {
    let scenario = syntax::parse(scenario);
    let mut controller = Controller::new(&scenario);
    for command in &scenario.commands {
        controller.check_invariants();
        let mut pass = match command.action {
            Action::Schedule => Pass::main(&mut controller, QueueDepth::Whole),
            Action::Backfill => Pass::backfill(&mut controller),
            _ => {
                controller.apply(command, &mut Trace::off()).ok();
                continue;
            }
        };
        check(controller.clone(), pass.clone());
        pass.finish(&mut controller);
    }
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Tracing turns every shortcut off, so this also compares those with the plain path.
    #[test]
    fn tracing_changes_no_decision(scenario in scenario()) {
        each_pass(&scenario, |mut plain, mut pass| {
            let (mut traced, mut twin) = (plain.clone(), pass.clone());
            pass.finish(&mut plain);
            while twin.step(&mut traced, &mut Trace::on()).is_some() {}
            assert_eq!(format!("{:?}", pass.turns()), format!("{:?}", twin.turns()));
            let jobs = |controller: &Controller| format!("{:?}", Vec::from_iter(controller.jobs.all()));
            assert_eq!(jobs(&plain), jobs(&traced));
        });
    }

    #[test]
    fn a_job_that_does_not_start_is_told_why(scenario in scenario()) {
        each_pass(&scenario, |mut controller, mut pass| loop {
            let mut trace = Trace::on();
            let Some(turn) = pass.step(&mut controller, &mut trace) else { break };
            let is_told = trace.into_notes().iter().any(|note| matches!(note, Note::Blocked(_) | Note::NodeRefused(..) | Note::NodesRefused(..)));
            let has_room_now = matches!(turn.outcome, TurnOutcome::Planned { start } if start == controller.now);
            assert!(is_told || has_room_now || matches!(turn.outcome, TurnOutcome::Started(_)), "{turn:?}");
        });
    }

    #[test]
    fn no_node_is_promised_twice(scenario in scenario()) {
        each_pass(&scenario, |mut controller, mut pass| {
            pass.finish(&mut controller);
            let backfill = &controller.config.scheduler.backfill;
            let horizon = controller.now + backfill.window - backfill.resolution;
            let plans = controller.passes.plans();
            for (place, first) in plans.iter().enumerate() {
                for second in plans[..place].iter().filter(|other| other.nodes.overlaps(&first.nodes)) {
                    let together = first.start.max(second.start)..first.end.min(second.end).min(horizon);
                    assert!(together.is_empty(), "{first:?} {second:?}");
                }
            }
        });
    }
}
