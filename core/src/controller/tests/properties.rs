//! What holds of any workload under limits, a reservation, dependencies and interference.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{obey, play, read};
use crate::controller::{Controller, EventKind};
use crate::model::command::Action;
use crate::model::ids::{JobId, NodeId};
use crate::model::job::{Job, JobState};
use crate::model::time::Instant;

const ACCOUNT_CPUS: u32 = 10;
const JOBS_PER_USER: usize = 3;
/// Carol's reservation of the first node.
const RESERVED: [Instant; 2] = [Instant(1500), Instant(3930)];

fn cluster() -> String {
    format!(
        "-- slurm.conf --\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=500\n\
         AccountingStorageEnforce=associations,limits,qos\nPriorityWeightAge=1000\nPriorityWeightFairshare=1000\n\
         NodeName=n[1-4] Sockets=1 CoresPerSocket=4 RealMemory=4000\nPartitionName=main Nodes=ALL Default=YES\n\
         -- commands --\nsacctmgr add account lab GrpTRES=cpu={ACCOUNT_CPUS}\nsacctmgr add account other\n\
         sacctmgr add user alice,bob Account=lab\nsacctmgr add user carol Account=other\n\
         sacctmgr modify qos normal set MaxJobsPerUser={JOBS_PER_USER}\n\
         scontrol create reservation ReservationName=course Users=carol Nodes=n1 StartTime={} EndTime={}\n",
        RESERVED[0], RESERVED[1]
    )
}

fn submission() -> impl Strategy<Value = String> {
    let shape = select(&["-n1", "-n3", "-N2", "-c2", "-N1 --exclusive", "-n6"][..]);
    let extra = (0..16, 1..5).prop_map(|(kind, job)| match kind {
        0 | 1 => format!("-d afterok:{job}"),
        2 => format!("-d afterany:{job}"),
        3 => format!("-d afternotok:{job} --kill-on-invalid-dep=yes"),
        4 => format!("-d after:{job}+3"),
        5 => "-a 1-4%2".into(),
        6 => "--begin=now+500".into(),
        7 => "--deadline=now+45minutes".into(),
        8 => "--reservation=course".into(),
        _ => String::new(),
    });
    let user = select(&["alice", "bob", "carol"][..]);
    (user, shape, extra, 5..30, 1..2000, 0..4).prop_map(|(user, shape, extra, limit, run, luck)| {
        let status = u8::from(luck == 0);
        format!("{user}$ sbatch {shape} {extra} -t {limit} --wrap 'sleep {run}; exit {status}'")
    })
}

pub fn scenario() -> impl Strategy<Value = String> {
    let verb = select(
        &[
            "scancel",
            "scontrol hold",
            "scontrol release",
            "scontrol requeue",
        ][..],
    );
    let node = (2..5, select(&["DOWN Reason=repair", "RESUME"][..]));
    let line = prop_oneof![
        6 => submission(),
        3 => (1..20, 0..60).prop_map(|(minutes, seconds)| format!("schedule\nbackfill\nadvance {minutes}:{seconds:02}")),
        1 => (verb, 5..15).prop_map(|(verb, job)| format!("{verb} {job}")),
        1 => node.prop_map(|(node, state)| format!("scontrol update NodeName=n{node} State={state}")),
    ];
    prop::collection::vec(line, 15..45).prop_map(|lines| cluster() + &lines.join("\n") + "\n")
}

/// Shows `check` each job that a command started, with the controller as the command left it.
fn at_each_start(text: &str, check: impl Fn(&Controller, &Job)) {
    let scenario = read(text);
    let mut controller = Controller::new(&scenario);
    for command in &scenario.commands {
        let seen = controller.events.count();
        obey(&mut controller, command);
        controller.check_invariants();
        let events = controller.events.since(seen);
        for event in events.filter(|event| matches!(event.kind, EventKind::Started { .. })) {
            check(&controller, &controller.jobs[event.job]);
        }
    }
}

fn is_past_its_dependency(controller: &Controller, job: &Job) -> bool {
    let Some((kind, other)) = job
        .spec
        .options
        .dependency
        .as_ref()
        .and_then(|text| text.split_once(':'))
    else {
        return true;
    };
    let other = JobId(other.trim_end_matches("+3").parse().unwrap());
    // A job that is unknown when it is named holds nothing back, and a requeue undoes nothing.
    let records: Vec<&Job> = controller.jobs.array_records(other).collect();
    if other
        >= job
            .id
            .min(job.array.as_ref().map_or(job.id, |array| array.id))
        || records.iter().any(|other| other.history.restarts > 0)
    {
        return true;
    }
    let all = |test: fn(&Job) -> bool| records.iter().all(|other| test(other));
    let succeeded = all(|other| other.state() == JobState::Completed);
    match kind {
        "after" => all(|other| !other.is_pending()),
        "afterok" => succeeded,
        "afternotok" => all(|other| other.state().is_finished()) && !succeeded,
        _ => all(|other| other.state().is_finished()),
    }
}

fn summary(controller: &Controller) -> Vec<String> {
    let line = |job: &Job| {
        let times = [
            job.times.eligible,
            job.times.accruing_since,
            job.times.start,
            job.times.end,
        ];
        format!(
            "{} {} {} {} {times:?}",
            job.id,
            job.state(),
            job.reason_text(),
            job.priority.value
        )
    };
    controller.jobs.all().map(line).collect()
}

#[test]
#[should_panic(expected = "the occupancy is wrong about what job 1 holds")]
fn a_job_that_ends_without_leaving_its_nodes_breaks_an_invariant() {
    let mut controller = play(&(cluster() + "alice$ sbatch -t 5\nschedule\n"));
    controller
        .jobs
        .change_phase(JobId(1), |phase| phase.ended(JobState::Completed));
    controller.jobs[JobId(1)].times.end = Some(controller.now);
    controller.check_invariants();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_job_starts_over_an_enforced_limit(text in scenario()) {
        at_each_start(&text, |controller, job| {
            let started = || controller.jobs.started();
            let in_lab = started().filter(|other| other.spec.account.as_deref() == Some("lab"));
            let cpus: u32 = in_lab.flat_map(|other| other.allocation()).map(|held| held.cpus()).sum();
            assert!(cpus <= ACCOUNT_CPUS, "{cpus} CPUs once job {} ran", job.id);
            assert!(started().filter(|other| other.user == job.user).count() <= JOBS_PER_USER);
        });
    }

    #[test]
    fn no_job_starts_before_its_dependency_or_its_begin_time(text in scenario()) {
        at_each_start(&text, |controller, job| {
            assert!(is_past_its_dependency(controller, job), "job {}", job.id);
            let begin = job.spec.options.begin.filter(|_| job.history.restarts == 0);
            assert!(begin.map(|begin| begin.resolve(job.times.submitted)) <= job.times.start, "job {}", job.id);
        });
    }

    #[test]
    fn no_job_starts_inside_a_reservation_that_it_did_not_name(text in scenario()) {
        at_each_start(&text, |_, job| {
            let on_node = job.allocation().is_some_and(|held| held.nodes.contains(NodeId(0)));
            let overlaps = job.times.start < Some(RESERVED[1]) && job.times.end > Some(RESERVED[0]);
            assert!(!(on_node && overlaps) || job.spec.options.reservation.is_some(), "job {}", job.id);
        });
    }

    #[test]
    fn nothing_is_held_once_the_cluster_is_empty(text in scenario()) {
        let controller = play(&(text + "advance 60\n"));
        prop_assert_eq!(controller.jobs.started().len(), 0);
        prop_assert_eq!(controller.occupancy.idle(), &controller.config.all_nodes());
        let ledger = &controller.accounting.ledger;
        prop_assert!(ledger.charges.is_empty());
        for (_, tally) in ledger.tallies.clone().iter_mut() {
            prop_assert!(tally.jobs.is_empty(), "{tally:?}");
            prop_assert!(tally.held.iter().chain(&tally.ahead).all(|amount| *amount == 0), "{tally:?}");
        }
    }

    #[test]
    fn leaving_out_idle_ticks_changes_nothing(text in scenario()) {
        let scenario = read(&text);
        let (mut quick, mut plain) = (Controller::new(&scenario), Controller::new(&scenario));
        for command in &scenario.commands {
            obey(&mut quick, command);
            match command.action {
                Action::Advance(length) => plain.advance_tick_by_tick(plain.now + length),
                _ => obey(&mut plain, command),
            }
            prop_assert_eq!(summary(&quick), summary(&plain), "line {}", command.span.line);
        }
    }
}
