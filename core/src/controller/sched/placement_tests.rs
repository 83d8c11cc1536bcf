//! What holds for every placement, on seeded random clusters.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::TurnOutcome;
use crate::controller::Controller;
use crate::model::allocation::Allocation;
use crate::model::config::{MemoryRequest, OverSubscribe};
use crate::model::job::{Job, JobState};
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};
use crate::playback::{Player, Recorder, Tick};
use crate::syntax;

const SELECTORS: [&str; 10] = [
    "SelectTypeParameters=CR_Core_Memory",
    "SelectTypeParameters=CR_Core_Memory\nSchedulerParameters=bf_window=15",
    "SelectTypeParameters=CR_CPU\nSchedulerParameters=bf_window=1,bf_max_job_test=9",
    "SelectTypeParameters=CR_Core_Memory",
    "SelectTypeParameters=CR_CPU_Memory",
    "SelectTypeParameters=CR_Socket_Memory",
    "SelectTypeParameters=CR_Core_Memory,CR_LLN",
    "SelectTypeParameters=CR_Core_Memory\nTopologyPlugin=topology/tree",
    "SelectTypeParameters=CR_Core_Memory\nSchedulerParameters=bf_busy_nodes,bf_window=100",
    "SelectType=select/linear\nSelectTypeParameters=CR_Memory",
];
const PARTITIONS: [&str; 8] = [
    "",
    "",
    "",
    "OverSubscribe=FORCE:2",
    "OverSubscribe=YES:2",
    "OverSubscribe=EXCLUSIVE",
    "MaxCPUsPerNode=6",
    "DefCpuPerGPU=2",
];
const SHAPES: [&str; 14] = [
    "-n1",
    "-c3",
    "-n7",
    "-n20",
    "-n3 -c2",
    "-N2 --ntasks-per-node=4",
    "-N2-4 -n9",
    "-N3 --exclusive",
    "--gres=gpu:1 -c2",
    "--gres=gpu:2",
    "--gres=shard:3",
    "--gpus=3",
    "-n4 --gpus-per-task=1",
    "-N2 --gpus-per-node=1",
];
const OPTIONS: [&str; 14] = [
    "",
    "",
    "",
    "",
    "--mem=5000",
    "--mem-per-cpu=1500",
    "--oversubscribe",
    "--exclusive=user",
    "--contiguous",
    "--spread-job",
    "-C ib",
    "-w a2",
    "-x g1",
    "--gres-flags=enforce-binding",
];
const CHANGES: [&str; 6] = [
    "",
    "",
    "",
    "scontrol update JobId=2 TimeLimit=15",
    "scontrol suspend 1",
    "scontrol update PartitionName=main MaxTime=1-0",
];

/// Up to the first command.
fn cluster() -> impl Strategy<Value = String> {
    let parts = (
        select(&SELECTORS[..]),
        select(&PARTITIONS[..]),
        2..5,
        1..3,
        1..3,
        // Only the first has a short way for a job of one node.
        select(&["26.05.3", "25.11.7"][..]),
    );
    parts.prop_map(|(selector, partition, cores, threads, weight, release)| {
        format!(
            "-- playground --\nRelease={release}\n-- slurm.conf --\n{selector}\nDefMemPerCPU=500\nGresTypes=gpu,shard\nPriorityType=priority/basic\n\
             NodeName=a[1-4] Sockets=2 CoresPerSocket={cores} ThreadsPerCore={threads} RealMemory=12000 Weight={weight}\n\
             NodeName=g[1-3] Sockets=2 CoresPerSocket=4 RealMemory=8000 Features=ib Gres=gpu:2,shard:8\n\
             PartitionName=main Nodes=ALL Default=YES {partition}\n\
             -- gres.conf --\nNodeName=g[1-3] Name=gpu File=/dev/nvidia0 Cores=0-3\n\
             NodeName=g[1-3] Name=gpu File=/dev/nvidia1 Cores=4-7\nNodeName=g[1-3] Name=shard Count=8\n\
             -- topology.conf --\nSwitchName=s1 Nodes=a[1-3]\nSwitchName=s2 Nodes=a4,g[1-3]\n\
             SwitchName=top Switches=s[1-2]\n-- commands --\n"
        )
    })
}

fn submissions() -> impl Strategy<Value = String> {
    let job = (
        select(&["alice", "bob"][..]),
        select(&SHAPES[..]),
        select(&OPTIONS[..]),
        1..4_usize,
        2..9,
    );
    let job = job.prop_map(|(user, shape, option, copies, tens)| {
        format!("{user}$ sbatch {shape} {option} -t {tens}0 --wrap 'sleep 45m'\n").repeat(copies)
    });
    prop::collection::vec(job, 2..7).prop_map(|jobs| jobs.concat())
}

fn scenario() -> impl Strategy<Value = String> {
    let wave = (submissions(), select(&CHANGES[..])).prop_map(|(jobs, change)| {
        format!("{jobs}schedule\nbackfill\nadvance 1\n{change}\nbackfill\nadvance 18\nrun 2\n")
    });
    (cluster(), prop::collection::vec(wave, 3))
        .prop_map(|(cluster, waves)| cluster + &waves.concat())
}

/// Long queues in two partitions, whose jobs end early and within seconds of one another.
fn busy_partitions() -> impl Strategy<Value = String> {
    let job = (
        select(&["p", "q"][..]),
        select(&SHAPES[..8]),
        2..12,
        30..400,
        1..25,
    );
    let job = job.prop_map(|(partition, shape, minutes, runs, pause)| {
        format!("sbatch -p {partition} {shape} -t {minutes} --wrap 'sleep {runs}'\nrun 0:{pause}\n")
    });
    prop::collection::vec(job, 30).prop_map(|jobs| {
        format!(
            "-- slurm.conf --\nSelectTypeParameters=CR_Core\nSchedulerParameters=bf_resolution=30\n\
             NodeName=n[1-8] CPUs=6\nPartitionName=p Nodes=n[1-4]\nPartitionName=q Nodes=n[5-8]\n\
             -- commands --\n{}run 3\n",
            jobs.concat()
        )
    })
}

/// Shows `check` every tick. If `traced`, that comes with its notes, and takes no shortcut.
fn play(scenario: &str, traced: bool, mut check: impl FnMut(&Tick, &Controller, Vec<Note>)) {
    let mut scenario = syntax::parse(scenario);
    if traced {
        Rc::make_mut(&mut scenario.config).new_shapes = scenario.config.all_nodes();
    }
    let mut player = Player::new(scenario.into());
    loop {
        if traced {
            player.simulation.controller.jobs.forget_vetting();
        }
        let mut trace = if traced { Trace::on() } else { Trace::off() };
        let Some(tick) = player.tick(&mut trace) else {
            return;
        };
        player.controller().check_invariants();
        check(&tick, player.controller(), trace.into_notes());
    }
}

fn at_each_start(scenario: &str, mut check: impl FnMut(&Controller, &Job, &Allocation)) {
    play(scenario, false, |tick, controller, _| {
        if let Tick::Turn(turn) = tick
            && let TurnOutcome::Started(_) = turn.outcome
        {
            let job = &controller.jobs[turn.job];
            check(controller, job, job.allocation().unwrap());
        }
    });
}

fn rows(scenario: &str, traced: bool) -> Vec<String> {
    let (mut recorder, mut rows) = (Recorder::default(), Vec::new());
    play(scenario, traced, |tick, controller, _| {
        if let Tick::PassEnded = tick {
            let estimates = controller.jobs.pending().map(|job| job.estimate.cpus);
            rows.push(format!(
                "{} {:?}",
                recorder.row(0, controller),
                Vec::from_iter(estimates)
            ));
        }
    });
    rows
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_shortcuts_change_no_placement_or_plan(scenario in scenario()) {
        prop_assert_eq!(rows(&scenario, false), rows(&scenario, true));
    }
}

#[test]
fn a_job_that_waits_for_a_drained_node_fares_as_if_it_were_checked_in_every_pass() {
    let scenario = "-- slurm.conf --\nNodeName=n[1-2]\nNodeName=big RealMemory=9000\n\
        PartitionName=main Nodes=ALL Default=YES\n-- commands --\n\
        scontrol update NodeName=big State=DRAIN Reason=disk\n\
        sbatch --mem=9000 -t 5\nsbatch -w big -t 5\nrun 2\n\
        sbatch -N2 -t 5\nsbatch -N2 -t 5\nsbatch --mem=9000 -t 5\nrun 2\n\
        scontrol update NodeName=n1 State=DRAIN Reason=fan\nrun 2\n\
        scontrol update NodeName=big,n1 State=RESUME\nrun\n";
    let quick = rows(scenario, false);
    assert!(quick.concat().contains("ReqNodeNotAvail"));
    assert_eq!(quick, rows(scenario, true));
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn what_is_kept_between_passes_changes_no_plan(scenario in busy_partitions()) {
        prop_assert_eq!(rows(&scenario, false), rows(&scenario, true));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn nothing_is_allocated_twice_beyond_what_sharing_allows(scenario in scenario()) {
        at_each_start(&scenario, |controller, job, allocation| {
            let rows = match controller.config.partition(job.partition).oversubscribe {
                OverSubscribe::Yes(rows) | OverSubscribe::Force(rows) => rows as usize,
                _ => 1,
            };
            for id in allocation.nodes.iter() {
                let node = controller.config.node(id);
                let shares: Vec<_> = controller.occupancy.running_jobs_on(id).collect();
                let running = || shares.iter().filter(|(running_job, _)| controller.jobs[running_job.job].suspension().changed.is_none());
                for core in 0..node.shape.cores() as usize {
                    assert!(running().filter(|(_, share)| share.cores.contains(core)).count() <= rows);
                }
                assert!(running().map(|(_, share)| share.memory).sum::<u64>() <= node.shape.memory);
                for device in 0..2 {
                    let held = |name: &str| -> u64 {
                        let all = running().flat_map(|(_, share)| &share.gres);
                        all.filter(|held| &*held.kind.name == name).map(|held| held.by_device[device]).sum()
                    };
                    assert!(4 * held("gpu") + held("shard") <= 4, "device {device} of {}", node.name);
                }
            }
        });
    }

    #[test]
    fn an_allocation_meets_its_request(scenario in scenario()) {
        let counts_memory = scenario.contains("_Memory");
        at_each_start(&scenario, |_, job, allocation| {
            let (request, nodes) = (&job.request, &allocation.nodes);
            // `--spread-job` takes a node of every weight, even beyond the most that the job may have.
            let most = request.max_nodes.filter(|_| !request.spread).unwrap_or(u32::MAX);
            assert!((request.min_nodes..=most).contains(&(nodes.len() as u32)));
            assert!(allocation.cpus() >= request.min_cpus);
            assert!(request.required_nodes.iter().all(|required| required.is_subset(nodes)));
            assert!(request.excluded_nodes.iter().all(|excluded| !excluded.overlaps(nodes)));
            assert!(request.constraint.is_none() || nodes.iter().all(|node| node.index() >= 4));
            for share in allocation.shares.each() {
                if let Some(MemoryRequest::PerNode(memory)) = request.memory {
                    assert_eq!(share.memory, if counts_memory { memory } else { 0 });
                }
            }
            for wanted in &request.gres {
                let on_nodes = allocation.shares.each().map(|share| {
                    let held = share.gres.iter().filter(|held| held.kind.name == wanted.kind.name);
                    held.map(|held| held.count).sum::<u64>()
                });
                let on_nodes: Vec<u64> = on_nodes.collect();
                assert!(on_nodes.iter().all(|count| *count >= wanted.least_on_node()));
                assert!(on_nodes.iter().sum::<u64>() >= wanted.per_job);
            }
        });
    }

    #[test]
    fn the_end_of_a_job_gives_back_all_that_it_took(cluster in cluster(), first in submissions(), second in submissions()) {
        let placed = |before: &str| {
            let mut allocations = Vec::new();
            let scenario = format!("{cluster}{before}advance 100\n{second}schedule\n");
            at_each_start(&scenario, |controller, _, allocation| {
                allocations.extend((controller.now.0 > 0).then(|| allocation.clone()));
            });
            allocations
        };
        prop_assert_eq!(placed(&format!("{first}schedule\nscancel --state=PENDING\n")), placed(""));
    }

    #[test]
    fn nodes_that_share_one_record_of_their_use_show_each_its_own(scenario in scenario()) {
        at_each_start(&scenario, |controller, _, _| {
            let Controller { config, jobs, occupancy, .. } = controller;
            for node in config.all_nodes().iter() {
                let held = jobs.started().filter_map(|job| Some((job.id, job.allocation()?.shares.of(node)?.on(node))));
                let held: BTreeMap<_, _> = held.collect();
                let shown = occupancy.running_jobs_on(node).map(|(running_job, share)| (running_job.job, share.on(node)));
                assert_eq!(shown.collect::<BTreeMap<_, _>>(), held);
                let cpus: u32 = held.values().map(|share| share.cpus).sum();
                assert_eq!(occupancy.full().contains(node), cpus >= config.node(node).shape.cpus);
                assert_eq!(occupancy.idle().contains(node), held.keys().all(|job| jobs[*job].state() != JobState::Running));
            }
        });
    }

    #[test]
    fn every_node_that_is_dropped_leaves_an_obstacle(scenario in scenario()) {
        play(&scenario, true, |tick, controller, notes| {
            let Tick::Turn(turn) = tick else { return };
            let required = controller.jobs[turn.job].request.required_nodes.as_ref();
            let mut unexplained = required.cloned().unwrap_or_else(|| controller.config.all_nodes());
            for note in notes {
                match note {
                    Note::NodeRefused(node, _) => unexplained.remove(node),
                    Note::NodesRefused(nodes, _) => unexplained -= &nodes,
                    Note::Blocked(Obstacle::Placement(PlacementObstacle::TooFewNodes { fitting, .. })) => {
                        let names = |nodes: &NodeSet| controller.config.hostlist(nodes);
                        assert!(unexplained.len() <= fitting as usize, "job {} on {}", turn.job, names(&unexplained));
                    }
                    _ => {}
                }
            }
        });
    }
}
