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
            Tick::PassEnded => {
                rows.push(recorder.row(0, player.controller()));
                rows.push(format!("{:?}", player.controller().passes.planned_nodes()));
            }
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
        let Rules { $($rule: _,)* linear_by_default: _, basic_priority_by_default: _ } = Rules::default();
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
        no_database_invalidates_account: "generated/select/029",
        failed_preference_closes_partition: "generated/active/002",
        time_min_becomes_limit: "generated/busy/010",
        forecast_uses_soft_limit: "written/passes/soft-1",
        forecast_has_window: "written/passes/qos-1",
        forecast_drops_ends_at_start: "generated/busy/010",
        forecast_minds_own_nodes: "generated/topology/003",
        plans_round_up: "generated/calendar/5005",
        backfill_tries_further_on: "generated/busy/010",
        plans_on_private_nodes: "generated/select/034",
        plans_avoid_planned_blocks: "generated/topology/032",
        shows_only_kept_nodes: "generated/backfill/002",
        sets_aside_one_node: "generated/select/034",
        names_impossible_topology: "release-25.11/topology/004",
        lln_counts_last_weighed: "generated/select/025",
        spread_deals_tasks: "generated/select/034",
        node_tasks_within_total: "generated/busy/010",
        share_follows_tasks: "written/placement/shards-by-socket",
        tests_nodes_over_node_limit: "generated/backfill/026",
        spares_sole_partition_the_test: "generated/busy/007",
        new_user_has_full_share: "generated/priority/026",
        several_qos: "written/reports/accounts-tree",
        either_licence: "written/passes/licences-5",
        flex_job_closes_partition: "generated/reservations/019",
        holds_job_unfit_for_reservation: "generated/mixed/027",
        exclusive_topo_takes_leaves: "written/releases/whole-leaves",
        bound_job_keeps_one_socket: "generated/mixed/022",
        starts_short_of_devices: "generated/mixed/027",
        task_count_outranks_tasks_per_node: "release-25.11/select/006",
        forecast_counts_licences: "written/passes/licences-5",
        magnet_needs_time: "written/passes/licences-5",
        reservation_chosen_at_its_start: "generated/calendar/52000",
        reservation_takes_overlap_nodes: "written/releases/overlap-gives-way",
        reservation_takes_maintenance_nodes: "written/releases/maintenance-gives-way",
        replaces_some_lost_nodes: "written/releases/one-spare-node",
        unavailable_means_down: "generated/power/000",
        booting_nodes_come_later: "generated/power/002",
        update_reapplies_limits: "written/releases/limit-follows-qos",
        names_state_transition: "generated/power/000",
        brackets_array_tasks: "generated/reports/006",
        error_follows_colon: "written/life/updates-multifactor",
        limit_change_stops_short: "generated/limits/005",
        binding_brings_cores: "generated/mixed/027",
        tasks_follow_cpus: "generated/mixed/027",
        removed_guest_must_be_named: "written/life/looked-up-first",
        second_closing_ends_pass: "release-24.05/hetjob",
        node_limits_follow_forecast: "release-24.05/mixed",
        backfill_names_licences: "release-23.11/lifecycle",
        threshold_uses_classic_factor: "release-25.05/weights",
        requeue_renews_priority: "release-23.11/preempt",
        memory_limit_widens_tasks: "release-23.11/select",
        memory_limit_keeps_task_width: "written/placement/limits-by-cpu-2",
        flex_job_leaves_reservation: "release-23.11/calendar-94000",
        limits_count_default_gpu_memory: "written/releases/default-gpu-memory",
        node_gets_gres_cpus: "release-23.11/gpu",
        surplus_tasks_are_placed: "release-23.11/select",
        gres_minds_min_cpus: "written/releases/gpu-below-mincpus",
        gres_follows_tasks: "release-23.11/gpu",
        devices_follow_cores: "release-23.11/victims-93003",
        knows_every_limit_reason: "written/releases/memory-limit-stays",
        outranked_across_partitions: "written/releases/outranked-elsewhere",
        gres_raises_min_cpus: "release-23.11/weights-93002",
        hold_ends_other_turns: "release-23.11/calendar-95000",
        barred_after_open_is_closed: "release-24.11/groups-95002",
        reservation_takes_most_nodes: "written/releases/cores-on-one-node",
        reservation_cpus_are_per_node: "release-23.11/partial-95501",
        group_counts_on_every_socket: "release-25.05/restricted-97001",
        keeps_surplus_restricted: "release-25.05/restricted-97000",
        reserved_gres_goes_by_group: "release-24.05/partial-95500",
        flex_job_minds_reserved_cores: "release-24.05/partial-95502",
        after_waits_for_boot: "release-24.11/power-97002",
        powered_down_nodes_keep_weight: "release-23.11/registration-97001",
        script_error_refuses: "release-23.11/scripts-98002",
        reservation_has_default_memory: "release-23.11/partial-98001",
        power_rates_give_permits: "release-23.11/power-97000",
        running_job_may_shed_memory: "release-25.05/life-99003",
        minds_where_sharers_are: "release-25.05/gang-99003",
        backfill_repairs_reservations: "release-23.11/mixed-98000",
        reserved_gres_lingers: "release-23.11/partial-99003",
        leaves_shrink_the_tree: "release-23.11/topology-98001",
        forecast_links_gpus_and_shards: "release-23.11/gres-100001",
        new_qos_resets_time_limit: "written/releases/qos-resets-limit",
        marks_busy_nodes_planned: "release-23.11/power-97000",
        retry_restores_time_limit: "release-23.11/calendar-99001",
        tasks_raise_min_cpus: "release-24.11/scripts-100201",
        last_task_stands_alone: "release-24.11/life-100301",
        starts_on_nodes_due_back: "release-24.05/reboot-101002",
        min_nodes_flag_spares_submission: "release-25.05/quotas-101101",
        reboots_go_with_power_saving: "release-23.11/reboot-101202",
        builtin_goes_by_list: "written/releases/builtin-goes-by-list",
        reservation_grows_by_several: "written/releases/reservation-grows",
        sets_aside_singly: "release-24.11/select-103100",
        used_leaves_ignore_most_nodes: "release-24.05/mixed-104002",
        prompt_reboot_resumes: "release-23.11/reboot-110003",
        plans_respect_limits: "generated/limits/001",
        limit_closes_partition: "incidents/limit-continue",
        limit_keeps_nodes: "puzzles/exclusive-counts-gpus",
    };
    let mut idle = Vec::new();
    for (rule, case, flip) in cases {
        let mut scenario = as_recorded(&format!("{CASES}/{case}"));
        let before = play(&scenario);
        flip(&mut Rc::make_mut(&mut scenario.config).rules);
        idle.extend((play(&scenario) == before).then_some(rule));
    }
    assert_eq!(idle, Vec::<&str>::new());
}

/// These two act while the configuration is read, too early to be flipped in a scenario.
#[test]
fn the_default_plugins_changed_in_23_11() {
    let plugins = |release| {
        let config = parse(&format!("-- playground --\nRelease={release}\n")).config;
        (config.select.linear, config.priority.multifactor)
    };
    assert_eq!(plugins("23.02.8"), (true, false));
    assert_eq!(plugins("23.11.0"), (false, true));
}
