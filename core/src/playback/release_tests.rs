//! Every release rule makes a difference to some case.

use std::fs;
use std::rc::Rc;

use super::{Player, Recorder, Tick};
use crate::model::release::{LimitStop, LlnMetric, Rules};
use crate::model::scenario::Scenario;
use crate::model::trace::Trace;
use crate::syntax::parse;
use crate::syntax::tests::CASES;

/// What each command and pass came to.
fn play(scenario: &Scenario) -> Vec<String> {
    let mut player = Player::new(Rc::new(scenario.clone()));
    let (mut recorder, mut rows) = (Recorder::default(), Vec::new());
    while let Some(tick) = player.tick(&mut Trace::off()) {
        match tick {
            Tick::Applied(outcome) => rows.push(format!("{outcome:?}")),
            Tick::PassEnded => rows.push(recorder.row(0, player.controller())),
            _ => {}
        }
    }
    rows
}

/// A case, on the release that its recording names.
fn as_recorded(path: &str) -> Scenario {
    let read = |ending| fs::read_to_string(format!("{path}.{ending}")).unwrap();
    let (case, recording) = (read("case"), read("jsonl"));
    let release = recording.split('"').nth(3).unwrap();
    parse(&format!("{case}-- playground --\nRelease={release}\n"))
}

trait Flip {
    fn flip(&mut self);
}

impl Flip for bool {
    fn flip(&mut self) {
        *self = !*self;
    }
}

impl Flip for LlnMetric {
    fn flip(&mut self) {
        *self = Self::UsableCpus;
    }
}

impl Flip for LimitStop {
    fn flip(&mut self) {
        *self = Self::Always;
    }
}

/// Naming all the fields makes a new rule ask for its case.
macro_rules! cases_by_rule {
    ($($rule:ident: $case:literal,)*) => {{
        let Rules { $($rule: _,)* } = Rules::default();
        [$((stringify!($rule), $case, (|rules| rules.$rule.flip()) as fn(&mut Rules)),)*]
    }};
}

#[test]
fn flipping_a_rule_changes_its_case() {
    let cases = cases_by_rule! {
        one_node_path: "incidents/least-loaded",
        lln_metric: "generated/select/012",
        rebuild_charges_no_consume: "incidents/no-consume",
        update_recomputes_min_cpus: "incidents/min-cpus",
        update_lifts_constraints_hold: "written/releases/update-lifts-hold",
        task_count_caps_nodes: "written/life/limits-no",
        preempt_after_all_features: "written/releases/alternative-before-preemption",
        exclusive_partition_needs_idle_cores: "written/placement/rows-3",
        exempt_time_guards_cores: "written/releases/exempt-from-suspension",
        checks_tasks_against_nodes: "written/life/limits-no",
        names_topology_failures: "generated/topology/013",
        refuses_surplus_nodes: "generated/select/028",
        ignores_oversized_segment: "written/releases/oversized-segment",
        counted_gres_skips_cores: "written/placement/shards-1",
        linear_by_default: "?",
        basic_priority_by_default: "?",
        no_database_invalidates_account: "?",
        failed_preference_closes_partition: "?",
        time_min_becomes_limit: "?",
        forecast_uses_soft_limit: "?",
        forecast_has_window: "?",
        forecast_drops_ends_at_start: "?",
        forecast_minds_own_nodes: "?",
        plans_round_up: "?",
        backfill_tries_further_on: "?",
        plans_on_private_nodes: "?",
        plans_avoid_planned_blocks: "?",
        shows_only_kept_nodes: "?",
        sets_aside_one_node: "?",
        names_impossible_topology: "?",
        lln_counts_last_weighed: "?",
        spread_deals_tasks: "?",
        node_tasks_within_total: "?",
        share_follows_tasks: "?",
        tests_nodes_over_node_limit: "?",
        spares_sole_partition_the_test: "?",
        new_user_has_full_share: "?",
        several_qos: "?",
        either_licence: "?",
        flex_job_closes_partition: "?",
        holds_job_unfit_for_reservation: "?",
        exclusive_topo_takes_leaves: "?",
        bound_job_keeps_one_socket: "?",
        starts_short_of_devices: "?",
        task_count_outranks_tasks_per_node: "?",
        forecast_counts_licences: "?",
        magnet_needs_time: "?",
        reservation_chosen_at_its_start: "?",
        reservation_takes_overlap_nodes: "?",
        reservation_takes_maintenance_nodes: "?",
        replaces_some_lost_nodes: "?",
        unavailable_means_down: "?",
        booting_nodes_come_later: "?",
        update_reapplies_limits: "?",
        names_state_transition: "?",
        brackets_array_tasks: "?",
        error_follows_colon: "?",
        limit_change_stops_short: "?",
        binding_brings_cores: "?",
        tasks_follow_cpus: "?",
        removed_guest_must_be_named: "?",
        plans_respect_limits: "generated/limits/001",
        limit_closes_partition: "incidents/limit-continue",
        limit_keeps_nodes: "puzzles/exclusive-counts-gpus",
    };
    if let Ok(list) = std::env::var("FIND") {
        let mut open: Vec<_> = cases.iter().filter(|(_, case, _)| *case == "?").collect();
        for path in fs::read_to_string(list).unwrap().lines() {
            let scenario = as_recorded(path);
            let before = play(&scenario);
            let differs = |set: &[&(&str, &str, fn(&mut Rules))]| {
                let mut other = scenario.clone();
                set.iter()
                    .for_each(|(_, _, flip)| flip(&mut Rc::make_mut(&mut other.config).rules));
                play(&other) != before
            };
            let mut found = Vec::new();
            for group in open.chunks(5).filter(|group| differs(group)) {
                found.extend(
                    group
                        .iter()
                        .filter(|one| differs(&[**one]))
                        .map(|one| one.0),
                );
            }
            found
                .iter()
                .for_each(|rule| std::println!("FOUND {rule} {path}"));
            open.retain(|one| !found.contains(&one.0));
        }
        open.iter().for_each(|one| std::println!("OPEN {}", one.0));
        return;
    }
    let mut idle = Vec::new();
    for (rule, case, flip) in cases {
        let mut scenario = as_recorded(&format!("{CASES}/{case}"));
        let before = play(&scenario);
        flip(&mut Rc::make_mut(&mut scenario.config).rules);
        idle.extend((play(&scenario) == before).then_some(rule));
    }
    assert_eq!(idle, Vec::<&str>::new());
}
