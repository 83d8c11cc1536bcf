//! What a pass did with a job.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::explain::sentences::{Cause, Scene};
use crate::explain::words;
use crate::model::config::PreemptAction;
use crate::model::ids::JobId;
use crate::model::obstacle::pass::PassNote;

pub fn narrate(note: &PassNote, scene: &Scene) -> Option<Cause> {
    Some(Cause::new(match note {
        PassNote::Trying { from, length } if *from <= scene.now => format!(
            "backfill looks for {} of room from now",
            words::duration(*length)
        ),
        PassNote::Trying { from, .. } => {
            format!("backfill looks again from {}", scene.clock(*from))
        }
        PassNote::Started { job } => {
            let nodes = &scene.jobs.get(*job)?.allocation()?.nodes;
            format!("it starts on {}", scene.config.hostlist(nodes))
        }
        PassNote::Planned { start, nodes } => format!(
            "backfill keeps {} for it from {}",
            scene.config.hostlist(nodes),
            scene.clock(*start)
        ),
        PassNote::Shortened { limit } => format!(
            "its time limit is cut to {}, so that it delays nothing",
            words::duration(*limit)
        ),
        PassNote::Displaced(victims) => return Some(displaced(victims, scene)),
        PassNote::Boots(nodes) if nodes.is_empty() => return None,
        PassNote::Boots(nodes) => format!(
            "it is CONFIGURING until {} {} booted",
            scene.name_nodes(nodes),
            words::agree(nodes.len(), "has", "have")
        ),
        PassNote::Closes => {
            "the main pass keeps its partition for it, and starts nothing behind it there".into()
        }
    }))
}

fn displaced(victims: &[(JobId, PreemptAction)], scene: &Scene) -> Cause {
    let verbs = [
        (PreemptAction::Cancel, "cancels"),
        (PreemptAction::Requeue, "requeues"),
        (PreemptAction::Suspend, "suspends"),
    ];
    let deed = |(action, verb): (PreemptAction, &str)| -> Option<String> {
        let struck = victims.iter().filter(|victim| victim.1 == action);
        let jobs: Vec<JobId> = struck.map(|victim| victim.0).collect();
        (!jobs.is_empty()).then(|| format!("{verb} {}", scene.name_jobs(&jobs)))
    };
    let order = if scene.config.preemption.youngest_first {
        "the youngest go first"
    } else {
        "the lowest in rank go first, and among them those on the fewest nodes"
    };
    let deeds = words::list(verbs.into_iter().filter_map(deed));
    Cause::new(format!(
        "it {deeds}: of the jobs that it may preempt, {order}"
    ))
    .named_jobs(victims.iter().map(|victim| victim.0))
    .at(scene.setting("PreemptMode"))
}
