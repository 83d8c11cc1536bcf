//! Boots, epilogs and power saving in words.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Cause, FixHint, Scene};
use crate::explain::words;
use crate::model::config::Node;
use crate::model::ids::JobId;
use crate::model::sets::NodeSet;
use crate::model::span::Span;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::view::{RemedyKind, UntriedFix};

fn node<'a>(scene: &Scene<'a>) -> Option<&'a Node> {
    Some(scene.config.node(scene.node?))
}

/// Where the scenario says that the node's boot outlasts its `ResumeTimeout`.
pub fn too_slow(scene: &Scene) -> Option<Cause> {
    let node = node(scene)?;
    let (boot, times) = (node.hardware.boot_time?, node.times);
    let timeout = times
        .resume_timeout
        .finite()
        .filter(|timeout| boot > TimeLimit::Of(*timeout))?
        .0;
    let cause = match boot.finite() {
        Some(boot) => Cause::new(format!(
            "the boot takes {} s, and Slurm gives up after ResumeTimeout={timeout}",
            boot.0
        ))
        .lever(FixHint::Setting {
            at: times.resume_timeout_at,
            name: "ResumeTimeout",
            value: Duration::minutes(boot.whole_minutes() + 1).0.to_string(),
        }),
        None => Cause::new(format!(
            "the node never finishes booting, and Slurm gives up after ResumeTimeout={timeout}"
        ))
        .lever(mend_boot(&node.name)),
    };
    Some(
        cause
            .at(node.hardware.origins.of("BootTime"))
            .at(times.resume_timeout_at),
    )
}

pub fn mend_boot(name: &str) -> FixHint {
    FixHint::Untried(UntriedFix {
        summary: format!("Find out why {name} doesn't register in time. Resuming it only starts another boot."),
        kind: RemedyKind::Administrator,
        lines: [
            format!("# Run ResumeProgram {name} by hand, then read slurmd's log on {name}. Once it boots:"),
            format!("scontrol update NodeName={name} State=RESUME"),
        ]
        .into(),
    })
}

pub fn epilog_at(scene: &Scene) -> Option<Span> {
    node(scene)?.hardware.origins.of("EpilogTime")
}

/// Slurm doesn't wait for a node that is down.
pub fn stop_waiting(scene: &Scene) -> FixHint {
    let name = node(scene).map_or("", |node| &node.name);
    FixHint::Administrator {
        summary: format!("Set {name} down and resume it, which also takes it from any other job"),
        command: format!(
            "scontrol update NodeName={name} State=DOWN Reason=epilog\nscontrol update NodeName={name} State=RESUME"
        ),
    }
}

/// Of a node that jobs are leaving.
pub fn completing(is_endless: bool, scene: &Scene) -> Cause {
    let epilogs = scene
        .node
        .into_iter()
        .flat_map(|node| scene.jobs.epilogs.on(node));
    let (jobs, ends): (Vec<JobId>, Vec<_>) = epilogs.unzip();
    let (names, is) = (
        scene.name_jobs(&jobs),
        words::agree(jobs.len(), "is", "are"),
    );
    let is_timed = epilog_at(scene).is_some();
    let cause = match ends.into_iter().flatten().max() {
        _ if jobs.is_empty() => {
            Cause::new("a job that has just been ended is still leaving the node")
        }
        Some(end) if is_timed && !is_endless => Cause::new(format!(
            "{names} {is} still COMPLETING until {}",
            scene.clock(end)
        )),
        _ if is_endless => Cause::new(format!(
            "{names} {is} still COMPLETING, as the epilog never ends"
        ))
        .lever(stop_waiting(scene)),
        _ => Cause::new(format!("{names} {is} still COMPLETING")),
    };
    let rule =
        is_timed.then(|| Cause::new("a node starts no job during an epilog, even on other cores"));
    let cause = cause.named_jobs(jobs).at(epilog_at(scene)).because(rule);
    cause.condition("are clear of jobs that are leaving")
}

pub fn complete_wait(job: JobId, until: Instant, scene: &Scene) -> Cause {
    let wait = scene.config.scheduler.complete_wait.0;
    let clause = format!(
        "{} is still COMPLETING, and CompleteWait={wait} holds back all starts until {} at the latest",
        scene.name_jobs(&[job]),
        scene.clock(until)
    );
    let at = scene.setting("CompleteWait");
    Cause::new(clause)
        .named_jobs([job])
        .at(at)
        .lever(FixHint::Setting {
            at,
            name: "CompleteWait",
            value: "0".into(),
        })
}

pub fn max_powered_nodes(needed: u32, powered: u32, most: u32, scene: &Scene) -> Cause {
    let (nodes, are) = (
        words::count(needed, "node"),
        words::agree(powered, "is", "are"),
    );
    Cause::new(format!(
        "it needs {nodes} powered up, {powered} {are} on already, and max_powered_nodes={most}"
    ))
    .amounts("nodes", needed, most.saturating_sub(powered), most)
    .at(scene.setting("max_powered_nodes"))
    .lever(FixHint::Setting {
        at: None,
        name: "SlurmctldParameters",
        value: format!("max_powered_nodes={}", powered + needed),
    })
}

pub fn inactive_feature(feature: &str, scene: &Scene) -> Cause {
    let mut cause = Cause::new(format!("the feature {feature} is available but not active"))
        .condition("have its features active");
    if let Some(id) = scene.node {
        let name = &scene.config.node(id).name;
        let active: Vec<&str> = scene
            .config
            .active_features(id)
            .map(String::as_str)
            .chain([feature])
            .collect();
        cause = cause.lever(FixHint::Administrator {
            summary: format!("Make {feature} active on {name}, if the node really has it"),
            command: format!(
                "scontrol update NodeName={name} ActiveFeatures={}",
                active.join(",")
            ),
        });
    }
    cause
}

/// Why nodes that are not on come last.
pub fn not_on(off: &NodeSet, booting: &NodeSet, scene: &Scene) -> Cause {
    let told = |nodes: &NodeSet, state: &str| {
        let are = words::agree(nodes.len(), "is", "are");
        (!nodes.is_empty()).then(|| format!("{} {are} {state}", scene.name_nodes(nodes)))
    };
    let states = words::list(
        [told(booting, "booting"), told(off, "powered down")]
            .into_iter()
            .flatten(),
    );
    Cause::new(format!(
        "{states}, and nodes that are on come first, whatever their weight"
    ))
}
