//! The sentence of every obstacle of placement, of GRES and of the choice of nodes.

use crate::explain::sentences::pass::tests::in_scene;
use crate::explain::sentences::{choice, gres, placement};
use crate::explain::testing::answer_text;
use crate::model::gres::GresKind;
use crate::model::ids::{JobId, NodeId};
use crate::model::obstacle::choice::{ChoiceObstacle, Lack, Scope};
use crate::model::obstacle::gres::{
    Conflict, GresObstacle, GresRefusal, Quantity, Relation, Shortage,
};
use crate::model::obstacle::placement::{Clash, ConstraintFlaw, Hardware, PlacementObstacle};
use crate::model::sets::NodeSet;

const FIRST: NodeId = NodeId(0);

#[track_caller]
fn placement_says(obstacle: PlacementObstacle, clause: &str) {
    assert_eq!(
        in_scene(|scene| placement::describe(&obstacle, scene).clause),
        clause
    );
}

#[track_caller]
fn gres_says(obstacle: GresObstacle, clause: &str) {
    assert_eq!(
        in_scene(|scene| gres::describe(&obstacle, scene).clause),
        clause
    );
}

#[track_caller]
fn choice_says(obstacle: ChoiceObstacle, clause: &str) {
    assert_eq!(
        in_scene(|scene| choice::describe(&obstacle, scene).clause),
        clause
    );
}

fn jobs() -> Vec<JobId> {
    vec![JobId(4)]
}

fn kind(name: &str) -> GresKind {
    GresKind {
        name: name.into(),
        model: None,
    }
}

fn short(name: &str, [asked, free, total]: [u64; 3]) -> Shortage {
    Shortage {
        kind: kind(name),
        asked,
        free,
        total,
    }
}

#[test]
fn a_bad_constraint_names_its_flaw() {
    for (flaw, clause) in [
        (
            ConstraintFlaw::UnknownFeature("ib".into()),
            "it asks for the feature ib, and no node has any features",
        ),
        (
            ConstraintFlaw::Syntax,
            "x can't be read: each & or | needs a feature before it, parentheses don't nest, and there may be one pair of brackets",
        ),
        (
            ConstraintFlaw::MisplacedCount,
            "x has a misplaced count: it must be a positive number, outside parentheses, and within brackets if there are other features",
        ),
        (
            ConstraintFlaw::BracketCounts,
            "in x, features within brackets need a count each if & joins them, and may have none if | does",
        ),
    ] {
        placement_says(
            PlacementObstacle::BadConstraint {
                text: "x".into(),
                flaw,
            },
            clause,
        );
    }
}

#[test]
fn a_node_s_line_rules_it_out() {
    use PlacementObstacle::*;
    placement_says(OutsidePartition, "the node is not in partition main");
    placement_says(Excluded, "it excludes the node");
    placement_says(
        Features {
            constraint: "ib".into(),
        },
        "the node's features don't match ib",
    );
    for (what, clause) in [
        (Hardware::Cpus, "it needs 8 CPUs, and the node has 4"),
        (
            Hardware::Memory,
            "it needs 8 MB of memory, and the node has 4 MB",
        ),
        (
            Hardware::TmpDisk,
            "it needs 8 MB of temporary disk, and the node has 4 MB",
        ),
        (Hardware::Sockets, "it needs 8 sockets, and the node has 4"),
        (
            Hardware::CoresPerSocket,
            "it needs 8 cores on a socket, and the node has 4",
        ),
        (
            Hardware::ThreadsPerCore,
            "it needs 8 threads on a core, and the node has 4",
        ),
        (
            Hardware::CpusPerSocket,
            "it needs 8 CPUs on a socket, and the node has 4",
        ),
        (
            Hardware::Cores,
            "it needs 8 cores, counting those that it leaves to the system, and the node has 4",
        ),
    ] {
        placement_says(
            TooSmall {
                what,
                asked: 8,
                total: 4,
            },
            clause,
        );
    }
}

#[test]
fn a_clash_names_the_job_on_the_node() {
    for (clash, clause) in [
        (Clash::TheirsIsWhole, "job 4 has the whole node"),
        (
            Clash::MineIsWhole,
            "--core-spec gives it whole nodes, and job 4 runs there",
        ),
        (
            Clash::TheirsIsPrivate,
            "job 4 keeps other users off the node",
        ),
        (
            Clash::MineIsPrivate,
            "it may share a node only with alice's jobs, and job 4 runs there",
        ),
        (
            Clash::TheyDontShare,
            "it asks for --oversubscribe, so it can't join job 4, which doesn't share, whatever is free",
        ),
        (
            Clash::TheyShareElsewhere,
            "it doesn't share cores, so it can't join job 4, in another partition where cores are shared",
        ),
        (
            Clash::TheirBlock,
            "job 4 keeps other jobs out of the node's block",
        ),
        (
            Clash::MyBlock,
            "it wants its blocks to itself, and job 4 runs in this one",
        ),
        (
            Clash::Crowded,
            "job 4 runs there, as many as OverSubscribe allows",
        ),
    ] {
        placement_says(
            PlacementObstacle::Occupied {
                clash,
                jobs: jobs(),
            },
            clause,
        );
    }
    placement_says(
        PlacementObstacle::Completing { is_endless: false },
        "a job that has just been ended is still leaving the node",
    );
}

#[test]
fn what_is_left_of_a_node_has_both_numbers() {
    use PlacementObstacle::*;
    placement_says(
        Memory {
            asked: 4096,
            free: 1024,
            total: 8192,
            jobs: jobs(),
        },
        "it needs 4 GB of memory, and only 1 GB of 8 GB is free",
    );
    placement_says(
        Cpus {
            asked: 3,
            free: 2,
            total: 4,
            jobs: jobs(),
        },
        "it needs 3 CPUs, and only 2 of the node's 4 are free",
    );
    placement_says(
        Sockets {
            asked: 2,
            cores: 3,
            free: 1,
            total: 2,
            jobs: jobs(),
        },
        "it needs 2 sockets with 3 free cores, and only 1 of the node's 2 has that many",
    );
    placement_says(
        DeviceSocket {
            socket: 1,
            jobs: jobs(),
        },
        "it needs a core on socket 1, near its devices, and none is free there",
    );
    placement_says(
        FarCores { near: 2, total: 4 },
        "select/linear wants every core near the devices that it asks for, and only 2 of 4 are",
    );
    placement_says(
        PartitionCpus {
            asked: 2,
            used: 2,
            limit: 3,
            jobs: jobs(),
        },
        "it needs 2 CPUs, but its partition's jobs may have only 3 on a node, and they use 2",
    );
}

#[test]
fn the_nodes_together_fall_short() {
    use PlacementObstacle::*;
    placement_says(
        TooFewNodes {
            asked: 2,
            fitting: 1,
        },
        "it needs 2 nodes, and only 1 fits",
    );
    placement_says(
        RequiredNodes {
            nodes: NodeSet::all(2),
        },
        "its --nodelist ties it to n[1-2]",
    );
    placement_says(
        TooManyRequired {
            required: 3,
            most: 2,
        },
        "its node list and feature counts come to 3 nodes, and it may have 2",
    );
    placement_says(
        FeatureCount {
            feature: "ib".into(),
            asked: 2,
        },
        "it needs 2 nodes with ib, and too few fit",
    );
    placement_says(
        Tasks {
            asked: 8,
            placed: 6,
        },
        "the nodes that Slurm chose take only 6 of its 8 tasks",
    );
    placement_says(
        WholeNodeCpus {
            asked: 12,
            offered: 8,
            contiguous: false,
        },
        "it needs 12 CPUs, and the nodes that it may take offer 8",
    );
    placement_says(
        WholeNodeCpus {
            asked: 12,
            offered: 8,
            contiguous: true,
        },
        "no run of consecutive nodes that fit has its nodes and 12 CPUs",
    );
    placement_says(
        RoundedMemory {
            node: FIRST,
            asked: 2000,
            free: 1500,
        },
        "Slurm chose n1, where its CPUs, once rounded up, come with 2000 MB of memory and only 1500 MB is free",
    );
    placement_says(
        CoresRunOut {
            node: FIRST,
            cpus: 4,
        },
        "Slurm chose n1 and then found too few cores there for 4 CPUs, so it holds the job",
    );
}

#[test]
fn a_lack_of_devices_has_both_numbers() {
    use GresObstacle::*;
    gres_says(
        Count(short("gpu", [2, 1, 4])),
        "it needs 2 GPUs and only 1 of 4 is free",
    );
    gres_says(
        Count(short("gpu", [2, 0, 4])),
        "it needs 2 GPUs and all 4 are in use",
    );
    gres_says(
        Count(short("scratch", [60, 50, 50])),
        "it needs 60 scratch and the node has only 50",
    );
    gres_says(
        Count(short("gpu", [1, 0, 0])),
        "it needs 1 GPU and the node has none",
    );
    gres_says(
        Rival(short("gpu", [2, 1, 4])),
        "it needs 2 GPUs, but a GPU with shares in use can't be given whole, which leaves 1 of 4",
    );
    gres_says(
        OneDevice(short("shard", [3, 2, 4])),
        "it needs 3 shards on one GPU, and the emptiest has 2 of 4 free",
    );
    gres_says(
        OneSharing(short("mps", [50, 30, 200])),
        "it needs 50 MPS shares, but only one GPU at a time is shared out, and that has 30 left",
    );
    gres_says(
        PerSocket(short("gpu", [2, 1, 2])),
        "it needs 2 GPUs on each socket, and the best has 1 free",
    );
    gres_says(
        Unassigned {
            kind: kind("gpu"),
            asked: 4,
            found: 3,
        },
        "Slurm chose its nodes and cores, and then found only 3 of the 4 GPUs that it needs there",
    );
    gres_says(
        StaleCounter { kind: kind("fast") },
        "a stale counter shows fast as used up, although it is no_consume: Slurm 26.05.3 charged a running job for it when it last rebuilt its counters, and never takes that back (rebuild_charges_no_consume, fixed in 21.08.6)",
    );
}

#[test]
fn devices_lack_what_goes_with_them() {
    use GresObstacle::*;
    gres_says(
        Binding(short("gpu", [2, 1, 4])),
        "binding is enforced, so it needs 2 GPUs on sockets with enough free cores, and those have 1 free",
    );
    gres_says(
        Unsupported(short("gpu", [3, 2, 4])),
        "it needs 3 GPUs, and the free CPUs and memory go with only 2",
    );
    gres_says(
        Cpus(short("gpu", [4, 3, 8])),
        "its GPUs come with 4 CPUs, and it can use only 3 of 8",
    );
    gres_says(
        NearCpus(short("gpu", [3, 2, 4])),
        "binding is enforced, so it needs 3 CPUs on the sockets of its GPUs, and it can use only 2 of the 4 there",
    );
    gres_says(
        Tasks {
            kind: kind("gpu"),
            tasks: 2,
        },
        "its free GPUs and the cores near them can't carry 2 tasks",
    );
    gres_says(
        Memory {
            kind: kind("gpu"),
            asked: 4096,
            free: 1024,
            total: 8192,
        },
        "its GPUs come with 4 GB of memory, and only 1 GB of 8 GB is free",
    );
}

#[test]
fn a_refused_request_for_devices_says_what_is_wrong() {
    use GresRefusal::{
        CpusTwice, GpusAndShares, Malformed, Needs, OneDevicePerJob, Unknown, Unsupported,
        WithAndWithoutType,
    };
    let conflict = |left, relation, right| {
        GresRefusal::Conflict(Conflict {
            name: "gpu".into(),
            left,
            relation,
            right,
        })
    };
    for (refusal, clause) in [
        (
            Malformed("gpu:".into()),
            "\"gpu:\" is not of the form name[:type][:count]",
        ),
        (Unknown("fpga".into()), "GresTypes has no GRES named fpga"),
        (
            Unsupported,
            "select/linear takes GRES only as a count per node",
        ),
        (
            WithAndWithoutType("gpu".into()),
            "it asks for gpu both with and without a type",
        ),
        (
            GpusAndShares,
            "it asks for whole GPUs as well as shares of a GPU",
        ),
        (
            OneDevicePerJob,
            "one-task-per-sharing needs MULTIPLE_SHARING_GRES_PJ in SelectTypeParameters",
        ),
        (
            Needs("gpu".into(), Quantity::PerTask, Quantity::Tasks),
            "it gives a number of GPUs per task, but no number of tasks",
        ),
        (
            CpusTwice,
            "it gives a number of CPUs both per GPU and per task",
        ),
        (
            conflict(
                (Quantity::Nodes, 3),
                Relation::AtMost,
                (Quantity::PerJob, 2),
            ),
            "its number of nodes (3) exceeds its number of GPUs (2)",
        ),
        (
            conflict(
                (Quantity::PerNode, 2),
                Relation::Divides,
                (Quantity::PerJob, 3),
            ),
            "its number of GPUs (3) is not a multiple of its number of GPUs per node (2)",
        ),
        (
            conflict((Quantity::Tasks, 4), Relation::Equals, (Quantity::Tasks, 2)),
            "its GRES options set the number of tasks to 4, but it asks for 2",
        ),
    ] {
        gres_says(GresObstacle::Refused(refusal), clause);
    }
}

#[test]
fn a_choice_says_where_the_nodes_must_lie() {
    let cpus = Lack::Cpus {
        asked: 12,
        found: 8,
        nodes: 2,
    };
    let gpus = Lack::Gres {
        kind: kind("gpu"),
        asked: 4,
        found: 2,
        nodes: 1,
    };
    for (scope, lack, clause) in [
        (
            Scope::Anywhere,
            gpus,
            "it needs 4 GPUs, and the best node that fits offers 2",
        ),
        (
            Scope::Required,
            cpus,
            "it needs 12 CPUs from the nodes that it names, and the best 2 nodes that fit offer 8",
        ),
        (
            Scope::Consecutive,
            Lack::nodes(3, 2),
            "it needs 3 nodes in one run of consecutive nodes, and at most 2 fit",
        ),
        (
            Scope::Tree,
            Lack::nodes(3, 1),
            "it needs 3 nodes under one switch, and at most 1 fits",
        ),
        (
            Scope::Block,
            Lack::nodes(3, 0),
            "it needs 3 nodes within one block, and none fits",
        ),
        (
            Scope::Segment,
            Lack::nodes(2, 1),
            "each of its segments needs 2 nodes within one block, and at most 1 fits",
        ),
    ] {
        choice_says(ChoiceObstacle::Short { scope, lack }, clause);
    }
}

#[test]
fn named_nodes_and_the_topology_can_stop_a_choice() {
    use ChoiceObstacle::*;
    choice_says(
        RequiredUnusable(FIRST),
        "it names n1, which can't run its share of the job",
    );
    choice_says(
        RequiredTooLarge { cpus: 8, most: 6 },
        "the nodes that it names would give it 8 CPUs, and it may have 6",
    );
    choice_says(
        RequiredApart(Scope::Tree),
        "no switch connects all the nodes that it names",
    );
    choice_says(
        RequiredApart(Scope::Block),
        "the nodes that it names lie in more blocks than a job of its size may span",
    );
    choice_says(
        UnevenSegments {
            segment: 2,
            nodes: 3,
        },
        "its 3 nodes can't be split into segments of 2",
    );
    choice_says(
        PartlyRequired { named: 1, nodes: 4 },
        "it names 1 of its 4 nodes, and a job of several segments must name all or none",
    );
    choice_says(
        WeightsScattered { blocks: 3 },
        "Slurm takes the nodes of lowest weight first, and those lie in 3 blocks, more than a job of its size may span",
    );
    choice_says(
        Switches { most: 1, needed: 2 },
        "it waits for nodes on at most 1 leaf switch, and those that fit lie on 2",
    );
}

#[test]
fn an_answer_has_the_numbers_of_each_node_that_was_dropped() {
    let answer = |first: &str, second: &str| {
        let scenario = format!(
            "-- slurm.conf --\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\nGresTypes=gpu\n\
             NodeName=n1 CPUs=8 RealMemory=8192 Gres=gpu:2\nPartitionName=main Nodes=ALL Default=YES\n\
             -- commands --\nsbatch {first} -t 60\nsbatch {second} -t 60\nschedule\nbackfill\n"
        );
        answer_text(&scenario, "2")
    };
    for (first, second, clause) in [
        (
            "--mem=7G",
            "--mem=4G",
            "it needs 4 GB of memory, and only 1 GB of 8 GB is free",
        ),
        (
            "--gres=gpu:1",
            "--gres=gpu:2",
            "it needs 2 GPUs and only 1 of 2 is free",
        ),
        (
            "-c6",
            "-c3",
            "it needs 3 CPUs, and only 2 of the node's 8 are free",
        ),
        (
            "-c1",
            "--exclusive",
            "it asks for whole nodes, and job 1 runs there",
        ),
    ] {
        let answer = answer(first, second);
        assert!(answer.contains(clause), "{answer}");
    }
}
