//! The shortcuts of playing, each beside its plain path, and the ends of a run.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{History, Player, Recorder};
use crate::controller::tests::properties::scenario;
use crate::model::time::Instant;
use crate::model::trace::Trace;
use crate::syntax;

/// A scenario with its passes left to `run`.
fn with_runs(case: &str) -> String {
    let kept = case
        .lines()
        .filter(|line| !matches!(*line, "schedule" | "backfill"));
    kept.map(|line| {
        line.strip_prefix("advance ")
            .map_or(format!("{line}\n"), |length| format!("run {length}\n"))
    })
    .collect()
}

/// Every start and end, with every periodic pass played and every job vetted anew if `plain`.
fn events(scenario: &str, plain: bool) -> Vec<String> {
    let mut player = Player::new(syntax::parse(scenario).into());
    while player.tick(&mut Trace::off()).is_some() {
        if plain {
            player.simulation.cadence.disturb();
            player.simulation.controller.jobs.forget_vetting();
        }
    }
    player
        .controller()
        .events
        .since(0)
        .map(|event| format!("{event:?}"))
        .collect()
}

fn state(player: &Player) -> String {
    let controller = player.controller();
    let row = Recorder::default().row(0, controller);
    format!("{} {} {row}", player.ticks, controller.events.count())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_passes_left_out_would_have_changed_nothing(text in scenario()) {
        let text = with_runs(&text);
        prop_assert_eq!(events(&text, false), events(&text, true));
    }

    #[test]
    fn a_seek_gives_what_playing_from_the_start_does(text in scenario(), places in any::<[prop::sample::Index; 12]>()) {
        let mut history = History::new(syntax::parse(&(text + "run 120\n")).into());
        let mut player = history.head().clone();
        let mut states = vec![state(&player)];
        while history.extend() {}
        while player.tick(&mut Trace::off()).is_some() {
            states.push(state(&player));
        }
        for ticks in places.map(|place| place.index(states.len())) {
            // A step back is the seek that most often follows another.
            for ticks in [ticks, ticks.saturating_sub(1)] {
                prop_assert_eq!(&state(&history.seek(ticks as u64)), &states[ticks]);
            }
        }
    }
}

#[test]
fn no_recorded_case_needs_a_pass_that_is_left_out() {
    let families = fs::read_dir("../tests/cases/generated")
        .unwrap()
        .map(|family| family.unwrap().path());
    let mut cases: Vec<_> = families
        .map(|family| family.join("001.case"))
        .filter(|case| case.exists())
        .collect();
    cases.extend(
        ["switches-wait", "hetjob-preemption", "fairshare-overtaken"]
            .map(|name| format!("../tests/cases/puzzles/{name}.case").into()),
    );
    assert!(cases.len() > 10);
    cases.retain(|case| {
        let scenario = with_runs(&fs::read_to_string(case).unwrap());
        events(&scenario, false) != events(&scenario, true)
    });
    assert!(cases.is_empty(), "{cases:#?}");
}

const ONE_NODE: &str =
    "-- slurm.conf --\nNodeName=n1\nPartitionName=main Nodes=n1 Default=YES\n-- commands --\n";

#[test]
fn idle_time_costs_nothing() {
    let scenario = format!("{ONE_NODE}sbatch -t 300-0\nsbatch -t 10\nrun\n");
    let mut player = Player::new(syntax::parse(&scenario).into());
    while player.tick(&mut Trace::off()).is_some() {}
    assert_eq!(player.controller().now, Instant(300 * 86_400 + 600));
    assert!(player.ticks < 100, "{} ticks", player.ticks);
}

#[test]
fn a_run_that_never_settles_says_so() {
    let reservation = "scontrol create reservation ReservationName=r StartTime=now Duration=30 Nodes=ALL Users=root Flags=HOURLY";
    let printed = crate::api::replay(&format!(
        "{ONE_NODE}{reservation}\nalice$ sbatch -t 120\nrun\n"
    ));
    assert!(
        printed
            .diagnostics
            .iter()
            .any(|found| found.message.contains("never settles"))
    );
}
