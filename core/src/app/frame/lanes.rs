//! The rows of the timeline.

use alloc::vec;
use alloc::vec::Vec;

use crate::model::config::Config;
use crate::model::ids::NodeId;
use crate::view::{Bar, Lane};

const MOST_LANES: usize = 48;

/// Where jobs use little of a large cluster, the other nodes are left out and the bars close up.
pub fn lanes(config: &Config, bars: &mut [Bar]) -> Vec<Lane> {
    let mut nodes: Vec<NodeId> = config.all_nodes().iter().collect();
    let mut used = vec![false; config.nodes.len()];
    for &(top, bottom) in bars
        .iter()
        .filter(|bar| bar.job.is_some())
        .flat_map(|bar| &bar.bands)
    {
        used[top as usize..libm::ceilf(bottom) as usize].fill(true);
    }
    let count = used.iter().filter(|used| **used).count();
    if nodes.len() > MOST_LANES && (1..nodes.len() / 2).contains(&count) {
        nodes.retain(|node| used[node.index()]);
        let closed_up = |edge: f32| {
            let above = nodes.partition_point(|node| node.index() < edge as usize) as f32;
            let within = used.get(edge as usize) == Some(&true);
            above
                + if within {
                    edge - libm::floorf(edge)
                } else {
                    0.0
                }
        };
        for bar in bars {
            bar.bands.retain_mut(|band| {
                *band = (closed_up(band.0), closed_up(band.1));
                band.0 < band.1
            });
        }
    }
    let lane = |nodes: &[NodeId]| Lane {
        names: config.hostlist(&nodes.iter().copied().collect()),
        count: nodes.len() as u32,
    };
    nodes
        .chunks(nodes.len().div_ceil(MOST_LANES).max(1))
        .map(lane)
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::app::{Address, Focus, Session};

    #[test]
    fn a_large_cluster_shows_the_nodes_that_jobs_use() {
        let mut session = Session::new(
            "-- slurm.conf --\nNodeName=n[1-99] CPUs=2\nPartitionName=p Nodes=ALL Default=YES\n\
             -- commands --\nsbatch -w n7 -n2\nsbatch -w n99 -n1 --mem=1\nschedule\n",
        );
        while !session.work().finished {}
        let timeline = session.frame(&Address::END, &Focus::default()).timeline;
        let names: Vec<&str> = timeline.lanes.iter().map(|lane| &*lane.names).collect();
        assert_eq!(
            (&names[..], timeline.unused_nodes),
            (&["n7", "n99"][..], 97)
        );
        assert_eq!(timeline.bars.last().unwrap().bands, [(1.0, 1.5)]);
    }
}
