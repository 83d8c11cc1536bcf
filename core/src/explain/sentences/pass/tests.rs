use alloc::rc::Rc;

use super::*;
use crate::controller::Controller;
use crate::model::command::JobOptions;
use crate::model::ids::{NodeId, PartitionId};
use crate::model::node_state::{NodeFlags, NodeState};
use crate::model::obstacle::pass::PassObstacle as O;
use crate::model::sets::NodeSet;
use crate::model::time::Duration;
use crate::syntax;

const CLUSTER: &str = "-- slurm.conf --
Licenses=matlab:3
NodeName=n[1-2] CPUs=4
PartitionName=main Nodes=ALL Default=YES
";
const FOUR: JobId = JobId(4);
const TWO_PM: Instant = Instant(50_400);
const MAIN: PartitionId = PartitionId(0);

pub fn in_scene<T>(say: impl FnOnce(&Scene) -> T) -> T {
    let controller = Controller::new(&syntax::parse(CLUSTER));
    say(&Scene {
        config: &controller.config,
        jobs: &controller.jobs,
        now: Instant(0),
        job: None,
        options: &JobOptions::default(),
        user: "alice",
        partition: Some(MAIN),
        node: Some(NodeId(0)),
    })
}

#[track_caller]
fn says(obstacle: O, clause: &str) {
    assert_eq!(in_scene(|scene| describe(&obstacle, scene).clause), clause);
}

#[test]
fn the_main_pass_names_the_job_ahead() {
    says(
        O::PartitionClosed { by: FOUR },
        "job 4 is ahead of it and must wait, so the main pass starts nothing more in this partition",
    );
    says(
        O::ReservationClosed { by: FOUR },
        "job 4 is ahead of it and must wait, so the main pass starts nothing more in this reservation",
    );
    says(
        O::ClosedTwice {
            by: FOUR,
            partition: MAIN,
        },
        "job 4 had to wait in partition main, which was closed already, and that ends the main pass",
    );
    says(
        O::LicencesAhead { by: FOUR },
        "job 4 is ahead of it and lacks a licence, which with bf_licenses ends the main pass",
    );
    says(
        O::TaskAhead { by: FOUR },
        "job 4 of the same array could not start, so the tasks behind it are not tried",
    );
    says(
        O::KeptFor { job: FOUR },
        "job 4 is ahead of it, and the main pass keeps the node for that job",
    );
    says(
        O::Preempting {
            victims: [FOUR].into(),
        },
        "it preempts job 4, and can start in a later pass, once the nodes are given up",
    );
}

#[test]
fn a_cap_names_its_setting() {
    for (cap, clause) in [
        (
            Cap::QueueDepth,
            "this short main pass stops after about 2 jobs",
        ),
        (
            Cap::PartitionDepth,
            "the main pass looks at only 2 jobs in each partition",
        ),
        (
            Cap::MainStarts,
            "the main pass stops once it has started 2 jobs",
        ),
        (
            Cap::BackfillStarts,
            "backfill stops once it has started 2 jobs",
        ),
        (Cap::Tests, "backfill stops once it has tested 2 jobs"),
        (Cap::PerUser, "backfill looks at only 2 jobs of each user"),
        (
            Cap::PerPartition,
            "backfill looks at only 2 jobs in each partition",
        ),
        (
            Cap::PerUserInPartition,
            "backfill looks at only 2 jobs of each user in each partition",
        ),
        (
            Cap::PerAssociation,
            "backfill looks at only 2 jobs of each association",
        ),
        (Cap::ArrayPlans, "backfill plans only 2 tasks of an array"),
    ] {
        says(cap.at(2), &format!("{clause} ({}=2)", cap.setting()));
    }
    says(
        Cap::MapSize.at(3),
        "backfill stops once its map of plans has 3 slices (bf_max_job_test=3)",
    );
}

#[test]
fn shortages_give_both_numbers() {
    says(
        O::ReservationTooSmall {
            needed: 2,
            shared: 1,
            is_flexible: false,
        },
        "it needs 2 nodes and its reservation has 1 in this partition",
    );
    says(
        O::NoNodeCount { min: 3, max: 2 },
        "it must have at least 3 nodes and may have at most 2",
    );
    says(
        O::TooFewNodes { needed: 2, left: 1 },
        "it needs 2 nodes and only 1 is left to it",
    );
    says(
        O::Licences {
            licence: 0,
            asked: 2,
            used: 1,
            reserved: 1,
            total: 3,
        },
        "it needs 2 matlab licences and 1 of 3 is free, as reservations hold 1",
    );
}

#[test]
fn closed_doors_are_named() {
    says(
        O::GroupBarred { partition: MAIN },
        "alice is in none of the groups that partition main allows",
    );
    says(
        O::RequiredNodesTaken {
            nodes: Rc::new(NodeSet::all(2)),
        },
        "its --nodelist ties it to n[1-2]",
    );
    let drained = NodeState {
        flags: NodeFlags {
            drain: true,
            ..NodeFlags::default()
        },
        reason: Some("fan".into()),
        ..NodeState::default()
    };
    says(
        O::OutOfService(Rc::new(drained)),
        "the node is drained (fan)",
    );
}

#[test]
fn backfill_gives_times() {
    let (label, job_end) = (JobLabel::Plain(FOUR), TWO_PM + Duration::HOUR);
    says(
        O::PlannedFor {
            job: FOUR,
            label,
            from: TWO_PM,
            job_end,
        },
        "it could run until 15:00, and backfill keeps the node for job 4 from 14:00",
    );
    says(
        O::HeldWhole {
            job: FOUR,
            until: TWO_PM,
        },
        "job 4 has the whole node until 14:00",
    );
    says(
        O::OtherUser { until: TWO_PM },
        "another user's jobs run until 14:00, and the node cannot be shared between users",
    );
    says(
        O::LicencesPlanned { from: TWO_PM },
        "the licences that it needs are in use or planned for others from 14:00",
    );
    says(
        O::NoRoomUntil { start: TWO_PM },
        "backfill finds no room for it before 14:00",
    );
    says(
        O::NoRoomInWindow { end: TWO_PM },
        "backfill finds no room for it before 14:00, which is as far as it plans",
    );
}

#[test]
fn a_job_without_a_plan_is_told_what_bars_one() {
    let (needed, has) = (Duration::HOUR, Duration::MINUTE);
    for (bar, why) in [
        (
            PlanBar::Priority { needed: 9, has: 5 },
            "its priority of 5 is below the 9 that a plan takes",
        ),
        (
            PlanBar::Age { needed, has },
            "it has waited 1 min of the 1 h that bf_min_age_reserve asks for",
        ),
        (
            PlanBar::PlannedAlready,
            "it has a plan elsewhere and bf_one_resv_per_job is set",
        ),
        (
            PlanBar::PartitionPlans(2),
            "the partition has the 2 plans that bf_job_part_count_reserve allows",
        ),
        (PlanBar::Preference, "it only prefers these features"),
        (PlanBar::Qos, "its QOS has the flag NoReserve"),
    ] {
        says(
            O::NoPlan(bar),
            &format!("it has no room now, and backfill keeps no nodes for it because {why}"),
        );
    }
}

#[test]
fn a_part_names_the_one_that_it_waits_for() {
    says(
        O::NeedsBackfill,
        "it is heterogeneous, and only backfill starts such jobs",
    );
    says(
        O::OtherPart {
            job: FOUR,
            start: Some(TWO_PM),
        },
        "job 4 must start with it, and has no room before 14:00",
    );
    says(
        O::PartFailed { job: FOUR },
        "job 4 had room by itself, but the parts could not all start together",
    );
    says(
        O::Deadlock { with: FOUR },
        "job 4 is planned before it in one partition and after it in another, so it gets no plan",
    );
}
