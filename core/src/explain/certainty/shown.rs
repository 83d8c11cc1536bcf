//! What the output itself says, for where the replay rests on a guess.

use alloc::format;
use alloc::string::String;

use crate::controller::Controller;
use crate::explain::words;
use crate::model::assumption::Fact;
use crate::model::config::Megabytes;
use crate::model::ids::NodeId;
use crate::model::job::Job;
use crate::playback::Player;

/// Less than this is of no use to an ordinary job.
const SCRAP: Megabytes = 1024;

#[derive(Clone, Copy)]
struct Free {
    cpus: u32,
    /// `None` where it is not shown or not counted.
    memory: Option<Megabytes>,
}

fn free(player: &Player, node: NodeId) -> Option<Free> {
    let (scenario, controller) = (&player.scenario, player.controller());
    let (name, shape) = (
        &controller.config.node(node).name,
        &controller.config.node(node).shape,
    );
    let is_shown = |fact| !scenario.assumes_of(fact, name);
    let shares = || {
        controller
            .occupancy
            .running_jobs_on(node)
            .map(|(_, share)| share)
    };
    let counts_memory = controller.config.select.parameters.memory && is_shown(Fact::NodeMemory);
    let memory = shape
        .memory
        .saturating_sub(shape.system_memory + shares().map(|share| share.memory).sum::<u64>());
    (is_shown(Fact::NodeCpus) && is_shown(Fact::NodeState)).then(|| Free {
        cpus: shape
            .cpus
            .saturating_sub(shares().map(|share| share.cpus).sum()),
        memory: counts_memory.then_some(memory),
    })
}

impl Free {
    fn is_used_up(self) -> bool {
        self.cpus == 0 || self.memory.is_some_and(|memory| memory < SCRAP)
    }

    fn told(self) -> String {
        let rounded = |size: Megabytes| {
            if size < 4 * 1024 {
                size
            } else {
                size / 1024 * 1024
            }
        };
        let memory = self
            .memory
            .map(|size| format!(" and {}", words::memory(rounded(size))));
        words::count(self.cpus, "CPU") + &memory.unwrap_or_default()
    }
}

pub fn node(player: &Player, node: NodeId) -> Option<String> {
    let (free, name) = (
        free(player, node)?,
        &player.controller().config.node(node).name,
    );
    let only = if free.is_used_up() { "only " } else { "" };
    Some(format!("Node {name} has {only}{} free.", free.told()))
}

/// How much room the job's partition has.
pub fn partition(player: &Player, job: &Job) -> Option<String> {
    let controller = player.controller();
    let partition = controller.config.partition(job.partition);
    let (mut open, mut most) = (0, None::<Free>);
    for node in partition.nodes.iter() {
        let free = free(player, node)?;
        if controller.node_states[node.index()].takes_jobs() && !free.is_used_up() {
            open += 1;
            most = most.filter(|most| most.cpus >= free.cpus).or(Some(free));
        }
    }
    let (name, all) = (&partition.name, words::count(partition.nodes.len(), "node"));
    let best = words::agree(open, "with", "and the emptiest has");
    let has = words::agree(open, "has", "have");
    (!partition.nodes.is_empty()).then(|| match most {
        Some(most) => format!(
            "In partition {name}, {open} of {all} {has} room, {best} {} free.",
            most.told()
        ),
        None => format!("Partition {name} has {all}, all full or out of service."),
    })
}

/// What counts against a limit on its owner's jobs.
pub fn jobs_of_owner(controller: &Controller, job: &Job) -> String {
    let running = controller.jobs.started();
    let count = running.filter(|other| other.user == job.user).count();
    let user = &controller.users[job.user.index()].name;
    format!(
        "The paste shows {} of {user}.",
        words::count(count, "running job")
    )
}

pub fn time_in_state(controller: &Controller, job: &Job) -> Option<String> {
    let nodes = controller.config.hostlist(&job.allocation()?.nodes);
    let start = job
        .times
        .start
        .filter(|start| *start < controller.now && job.state().holds_nodes())?;
    Some(format!(
        "It has had {nodes} for {}.",
        words::duration(controller.now - start)
    ))
}
