//! What each step of a placement decided.

use alloc::format;
use alloc::string::String;

use crate::explain::sentences::boots;
use crate::explain::sentences::{Cause, Scene};
use crate::explain::words::{agree, count, list};
use crate::model::allocation::Allocation;
use crate::model::config::ConsumableUnit;
use crate::model::obstacle::placement::{Attempt, CoreRule, PlacementNote, WholeNodeRule};
use crate::model::option::JobOption;
use crate::model::sets::NodeSet;

pub fn narrate(note: &PlacementNote, scene: &Scene) -> Option<Cause> {
    Some(match note {
        PlacementNote::Suitable(nodes) => Cause::new(nodes_that(
            nodes,
            ["is", "are"],
            "configured as it needs",
            scene,
        )),
        PlacementNote::Attempt(attempt) => Cause::new(assumption(*attempt)?),
        PlacementNote::UnfedCpus(_) => return None,
        PlacementNote::NotOn { off, booting } => boots::not_on(off, booting, scene),
        PlacementNote::Fitting(nodes) => Cause::new(nodes_that(
            nodes,
            ["has", "have"],
            "room for a part of it",
            scene,
        )),
        PlacementNote::WholeNodes(nodes, rule) => whole_nodes(nodes, *rule, scene),
        PlacementNote::Cores {
            allocation,
            tasks,
            rule,
        } => cores(allocation, tasks, *rule, scene),
        PlacementNote::Displaces(jobs) => {
            let are = agree(jobs.len(), "is", "are");
            Cause::new(format!(
                "it fits once {} {are} preempted",
                scene.name_jobs(jobs)
            ))
            .named_jobs(jobs.clone())
        }
        PlacementNote::Foreseen { start, after } => {
            let mut clause = format!("it would fit at {}", scene.clock(*start));
            if !after.is_empty() {
                let reached = agree(
                    after.len(),
                    "has reached its limit",
                    "have reached their limits",
                );
                clause += &format!(", when {} {reached}", scene.name_jobs(after));
            }
            Cause::new(clause).named_jobs(after.clone())
        }
    })
}

fn nodes_that(nodes: &NodeSet, [one, many]: [&str; 2], what: &str, scene: &Scene) -> String {
    if nodes.is_empty() {
        return format!("no node {one} {what}");
    }
    format!(
        "{} {} {what}",
        scene.config.hostlist(nodes),
        agree(nodes.len(), one, many)
    )
}

/// `None` for the ordinary attempt, on idle cores.
fn assumption(attempt: Attempt) -> Option<String> {
    Some(match attempt {
        Attempt::IdleCores => return None,
        Attempt::Ever => "Slurm tests whether it would fit if nothing ran".into(),
        Attempt::AnyCores => {
            "Slurm tests it against other jobs' memory and devices, as if all cores were free"
                .into()
        }
        Attempt::Unsuspendable => {
            "Slurm tests it on the cores of jobs that it may suspend or share with".into()
        }
        Attempt::OverLowerTiers => {
            "Slurm tries it on cores that partitions of other tiers use".into()
        }
        Attempt::Row(row) => format!(
            "Slurm tries it in row {} of its partition, on cores that other rows use too",
            row + 1
        ),
    })
}

fn whole_nodes(nodes: &NodeSet, rule: WholeNodeRule, scene: &Scene) -> Cause {
    let reason = match rule {
        WholeNodeRule::Neighbours => "select/linear takes the smallest run of consecutive nodes that holds the job, or else the largest runs".into(),
        WholeNodeRule::LargestFirst => "the smallest nodes would not reach its CPUs, so select/linear takes the largest first".into(),
        WholeNodeRule::Alongside(job) => format!("it shares the nodes of job {}, which has just as many", scene.label(job)),
    };
    Cause::new(format!(
        "it gets {}: {reason}",
        scene.config.hostlist(nodes)
    ))
    .at(scene.setting("SelectType"))
}

fn cores(allocation: &Allocation, tasks: &[u32], rule: CoreRule, scene: &Scene) -> Cause {
    let on_nodes = allocation
        .shares
        .by_node()
        .zip(tasks)
        .map(|((node, share), tasks)| {
            let (cores, name) = (share.cores.count_ones(..), &scene.config.node(node).name);
            format!(
                "{} for {} on {name}",
                count(cores, "core"),
                count(*tasks, "task")
            )
        });
    let by_socket = scene.config.select.parameters.unit == ConsumableUnit::Socket;
    let (how, at) = match rule {
        CoreRule::WholeNodes => (
            "all that each node has for jobs",
            scene.option(JobOption::Exclusive),
        ),
        _ if by_socket => (
            "rounded up to whole sockets",
            scene.setting("SelectTypeParameters"),
        ),
        CoreRule::Packed => (
            "on as few sockets as possible",
            scene
                .option(JobOption::Distribution)
                .or(scene.setting("SelectTypeParameters")),
        ),
        CoreRule::Dealt => (
            "taken from the sockets in turn, with a task's cores kept together",
            scene.option(JobOption::Distribution),
        ),
    };
    Cause::new(format!("it gets {}: {how}", list(on_nodes))).at(at)
}
