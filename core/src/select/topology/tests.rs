//! The worked examples of `choosing-nodes.md` and `topology.md`.

use crate::model::trace::Trace;
use crate::playback::Player;
use crate::syntax;

/// The CPUs that the job gets on each of its nodes, out of `n[1-16]` with eight CPUs each.
fn placed(plugin: &str, topology: &str, options: &str) -> Vec<(usize, u32)> {
    let scenario = format!(
        "-- slurm.conf --\nSelectTypeParameters=CR_CPU\nTopologyPlugin=topology/{plugin}\n\
         NodeName=n[1-16] CPUs=8\nPartitionName=main Nodes=ALL Default=YES\n\
         -- topology.conf --\n{topology}\n\
         -- commands --\nalice$ sbatch {options} --wrap 'sleep 1h'\nschedule\n"
    );
    let mut player = Player::new(syntax::parse(&scenario).into());
    while player.tick(&mut Trace::off()).is_some() {}
    let job = player.controller().jobs.started().next().unwrap();
    let shares = job.allocation().unwrap().shares.by_node();
    shares
        .map(|(node, share)| (node.index() + 1, share.cpus))
        .collect()
}

fn nodes(plugin: &str, topology: &str, options: &str) -> Vec<usize> {
    placed(plugin, topology, options)
        .into_iter()
        .map(|(node, _)| node)
        .collect()
}

#[test]
fn a_core_is_held_back_for_each_further_node() {
    assert_eq!(placed("flat", "", "-N3 -n10"), [(1, 8), (2, 1), (3, 1)]);
}

#[test]
fn best_fit_takes_the_smallest_run_that_holds_the_job() {
    assert_eq!(nodes("flat", "", "-N2 --exclusive -x n[5,8-16]"), [6, 7]);
}

#[test]
fn a_spread_job_gets_a_task_on_each_node() {
    let cpus = placed("flat", "", "-n4 --spread-job -N1-4");
    assert_eq!(cpus, [(1, 1), (2, 1), (3, 1), (4, 1)]);
}

#[test]
fn the_snuggest_leaf_is_picked_or_else_the_largest() {
    let tree = "SwitchName=s1 Nodes=n[1-4]\nSwitchName=s2 Nodes=n[5-6]\n\
                SwitchName=s3 Nodes=n[7-9]\nSwitchName=root Switches=s[1-3]";
    assert_eq!(nodes("tree", tree, "-N3"), [7, 8, 9]);
    assert_eq!(nodes("tree", tree, "-N6"), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn six_nodes_lie_in_two_blocks_of_four() {
    let blocks = "BlockName=b1 Nodes=n[1-4]\nBlockName=b2 Nodes=n[5-8]\n\
                  BlockName=b3 Nodes=n[9-12]\nBlockName=b4 Nodes=n[13-16]\nBlockSizes=4,16";
    let chosen = nodes("block", blocks, "-N6 -x n[1-2,5-7,13-15]");
    assert_eq!(chosen, [3, 4, 9, 10, 11, 12]);
}
