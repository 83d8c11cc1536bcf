//! What a node's GPUs and other generic resources lack.

use alloc::format;
use alloc::string::{String, ToString};

use super::{Cause, FixHint, Scene};
use crate::explain::words::{self, agree};
use crate::model::gres::{GPU, GresKind, is_share};
use crate::model::ids::JobId;
use crate::model::obstacle::gres::{
    Conflict, GresObstacle, GresRefusal, Quantity, Relation, Shortage,
};
use crate::model::option::JobOption;
use crate::model::span::Span;

pub fn describe(obstacle: &GresObstacle, scene: &Scene) -> Cause {
    let cause = match obstacle {
        GresObstacle::Refused(refusal) => refused(refusal, scene),
        GresObstacle::Count(shortage) => too_few(shortage, scene),
        GresObstacle::Rival(shortage) => held_otherwise(shortage, scene),
        GresObstacle::NearCpus(shortage) => too_few_near_cpus(shortage, scene),
        GresObstacle::OneDevice(shortage) => on_one_device(shortage, scene),
        GresObstacle::OneSharing(shortage) => {
            let (wanted, free) = (amount(shortage.asked, &shortage.kind), shortage.free);
            let clause = format!(
                "it needs {wanted}, but only one GPU at a time is shared out, and that has {free} left"
            );
            short(clause, "on the GPU that is shared out", shortage, scene)
        }
        GresObstacle::PerSocket(shortage) => {
            let (wanted, free) = (amount(shortage.asked, &shortage.kind), shortage.free);
            let clause = format!("it needs {wanted} on each socket, and the best has {free} free");
            short(clause, "on a socket", shortage, scene)
        }
        GresObstacle::Binding(shortage) => far_from_cores(shortage, scene),
        GresObstacle::Unsupported(shortage) => {
            let (wanted, free) = (amount(shortage.asked, &shortage.kind), shortage.free);
            let clause =
                format!("it needs {wanted}, and the free CPUs and memory go with only {free}");
            short(clause, "with their CPUs and memory", shortage, scene)
                .jobs(scene.holders(|_| true))
        }
        GresObstacle::Cpus(shortage) => too_few_cpus(shortage, scene),
        GresObstacle::Tasks { kind, tasks } => {
            let (units, tasks) = (plural(kind), words::count(*tasks, "task"));
            Cause::new(format!(
                "its free {units} and the cores near them can't carry {tasks}"
            ))
            .condition(format!("have {units} and cores for its tasks"))
            .jobs(scene.holders(|_| true))
        }
        GresObstacle::Memory {
            kind,
            asked,
            free,
            total,
        } => {
            let (needed, units) = (words::memory(*asked), plural(kind));
            let (left, all) = (words::memory(*free), words::memory(*total));
            Cause::new(format!(
                "its {units} come with {needed} of memory, and only {left} of {all} is free"
            ))
            .condition(format!("have the memory that comes with its {units}"))
            .amounts("MB", *asked, *free, *total)
            .jobs(scene.holders(|share| share.memory > 0))
            .at(scene
                .option(JobOption::MemPerGpu)
                .or(scene.setting("DefMemPerGPU")))
        }
        GresObstacle::StaleCounter { kind } => stale_counter(kind, scene),
        GresObstacle::Unassigned { kind, asked, found } => Cause::new(format!(
            "Slurm chose its nodes and cores, and then found only {found} of the {} that it needs there",
            amount(*asked, kind)
        )),
    };
    cause.at(asked_at(scene))
}

/// `2 GPUs`, `1 a100 GPU`, `4 shards`, `60 scratch`.
pub(super) fn amount(count: u64, kind: &GresKind) -> String {
    format!("{count} {}", agree(count, &singular(kind), &plural(kind)))
}

fn singular(kind: &GresKind) -> String {
    let noun = match &*kind.name {
        GPU => "GPU",
        "mps" => "MPS share",
        "shard" => "shard",
        _ => return kind.to_string(),
    };
    (kind.model.as_ref()).map_or(noun.into(), |model| format!("{model} {noun}"))
}

fn plural(kind: &GresKind) -> String {
    let ending = if kind.is_gpu() || kind.is_share() {
        "s"
    } else {
        ""
    };
    singular(kind) + ending
}

/// Where the job asks for GRES.
pub(super) fn asked_at(scene: &Scene) -> Option<Span> {
    let options = [
        JobOption::Gres,
        JobOption::Gpus,
        JobOption::GpusPerNode,
        JobOption::GpusPerSocket,
        JobOption::GpusPerTask,
        JobOption::TresPerTask,
        JobOption::NtasksPerGpu,
    ];
    options.into_iter().find_map(|name| scene.option(name))
}

/// The jobs that hold this kind on the node, or its rival: GPUs and their shares exclude each other.
fn holders(kind: &GresKind, scene: &Scene) -> impl Iterator<Item = JobId> + use<> {
    let of_gpus = |name: &str| name == GPU || is_share(name);
    let competes = |other: &GresKind| match other.name == kind.name {
        true => other.model.is_none() || kind.accepts(other.model.as_deref()),
        false => of_gpus(&kind.name) && of_gpus(&other.name),
    };
    let jobs = scene.holders(|share| {
        share
            .gres
            .iter()
            .any(|own| own.count > 0 && competes(&own.kind))
    });
    jobs.into_iter()
}

fn short(clause: String, place: &str, shortage: &Shortage, scene: &Scene) -> Cause {
    let Shortage {
        kind,
        asked,
        free,
        total,
    } = shortage;
    let condition = format!("have {} free {place}", amount(*asked, kind));

    Cause::new(clause)
        .condition(condition.trim_end())
        .amounts(&plural(kind), *asked, *free, *total)
        .jobs(holders(kind, scene).filter(|_| shortage.waiting_can_help()))
}

fn too_few(shortage: &Shortage, scene: &Scene) -> Cause {
    let Shortage {
        kind,
        asked,
        free,
        total,
    } = shortage;
    let state = match (*free, *total) {
        (_, 0) => "the node has none".into(),
        _ if asked > total => format!("the node has only {total}"),
        (0, 1) => "the only one is in use".into(),
        (0, _) => format!("all {total} are in use"),
        _ => format!("only {free} of {total} {} free", agree(*free, "is", "are")),
    };
    let clause = format!("it needs {} and {state}", amount(*asked, kind));
    short(clause, "", shortage, scene).at(scene.setting("Gres").filter(|_| asked > total))
}

fn held_otherwise(shortage: &Shortage, scene: &Scene) -> Cause {
    let Shortage {
        kind,
        asked,
        free,
        total,
    } = shortage;
    let rule = match kind.is_gpu() {
        true => "a GPU with shares in use can't be given whole",
        false => "a GPU that is held whole can't be shared out",
    };
    let clause = format!(
        "it needs {}, but {rule}, which leaves {free} of {total}",
        amount(*asked, kind)
    );
    short(clause, "", shortage, scene)
}

fn on_one_device(shortage: &Shortage, scene: &Scene) -> Cause {
    let Shortage {
        kind,
        asked,
        free,
        total,
    } = shortage;
    let state = match asked > total {
        true => format!("no GPU has more than {total}"),
        false => format!("the emptiest has {free} of {total} free"),
    };
    let clause = format!("it needs {} on one GPU, and {state}", amount(*asked, kind));
    short(clause, "on one GPU", shortage, scene).lever(FixHint::Setting {
        at: scene.setting("SelectTypeParameters"),
        name: "SelectTypeParameters",
        value: "MULTIPLE_SHARING_GRES_PJ".into(),
    })
}

fn far_from_cores(shortage: &Shortage, scene: &Scene) -> Cause {
    let (wanted, free) = (amount(shortage.asked, &shortage.kind), shortage.free);
    let clause = format!(
        "binding is enforced, so it needs {wanted} on sockets with enough free cores, and those have {free} free"
    );
    let cause = short(clause, "beside free cores", shortage, scene);
    bound(cause, shortage, scene)
}

fn too_few_near_cpus(shortage: &Shortage, scene: &Scene) -> Cause {
    let Shortage {
        kind,
        asked,
        free,
        total,
    } = shortage;
    let (cpus, units) = (words::count(*asked, "CPU"), plural(kind));
    let state = match asked > total {
        true => format!("those have only {total}"),
        false => format!("it can use only {free} of the {total} there"),
    };
    let cause = Cause::new(format!(
        "binding is enforced, so it needs {cpus} on the sockets of its {units}, and {state}"
    ))
    .condition(format!("have enough CPUs beside its {units}"))
    .amounts("CPUs", *asked, *free, *total);
    bound(cause, shortage, scene)
}

/// Adds what lies behind enforced binding: the option, and the `Cores=` of the devices.
fn bound(cause: Cause, shortage: &Shortage, scene: &Scene) -> Cause {
    let kind = &shortage.kind;
    let stocks = scene
        .node
        .iter()
        .flat_map(|node| scene.config.node(*node).gres.iter());
    let mut groups = stocks
        .filter(|stock| stock.name == kind.name)
        .flat_map(|stock| &stock.groups);
    let wired =
        groups.find(|group| !group.sockets.is_empty() && kind.accepts(group.model.as_deref()));
    let jobs = scene.holders(|_| shortage.waiting_can_help());
    Cause { jobs, ..cause }
        .at(scene
            .option(JobOption::GresFlags)
            .or(scene.setting("SelectTypeParameters")))
        .at(wired.map(|group| group.span))
        .lever(FixHint::option(JobOption::GresFlags, "disable-binding"))
}

fn too_few_cpus(shortage: &Shortage, scene: &Scene) -> Cause {
    let Shortage {
        kind,
        asked,
        free,
        total,
    } = shortage;
    let (cpus, units) = (words::count(*asked, "CPU"), plural(kind));
    let stated = scene
        .option(JobOption::CpusPerGpu)
        .or(scene.option(JobOption::NtasksPerGpu));
    Cause::new(format!(
        "its {units} come with {cpus}, and it can use only {free} of {total}"
    ))
    .condition(format!("have the CPUs that come with its {units}"))
    .amounts("CPUs", *asked, *free, *total)
    .jobs(scene.holders(|_| shortage.waiting_can_help()))
    .at(stated.or(scene.setting("DefCpuPerGPU")))
}

fn stale_counter(kind: &GresKind, scene: &Scene) -> Cause {
    let clause = format!(
        "a stale counter shows {kind} as used up, although it is no_consume: Slurm {} charged a \
         running job for it when it last rebuilt its counters, and never takes that back \
         (rebuild_charges_no_consume, fixed in 21.08.6)",
        scene.config.release
    );
    Cause::new(clause)
        .condition(format!("have a sound counter for {kind}"))
        .at(scene.setting("Gres"))
        .lever(FixHint::Administrator {
            summary: "Rebuild the counters, which cures nodes where no job has this GRES".into(),
            command: "scontrol reconfigure".into(),
        })
}

fn refused(refusal: &GresRefusal, scene: &Scene) -> Cause {
    let because_of = |clause: &str, setting| Cause::new(clause).at(scene.setting(setting));
    match refusal {
        GresRefusal::Malformed(text) => {
            Cause::new(format!("\"{text}\" is not of the form name[:type][:count]"))
        }
        GresRefusal::Unknown(name) => {
            because_of(&format!("GresTypes has no GRES named {name}"), "GresTypes")
        }
        GresRefusal::Unsupported => because_of(
            "select/linear takes GRES only as a count per node",
            "SelectType",
        ),
        GresRefusal::WithAndWithoutType(name) => {
            Cause::new(format!("it asks for {name} both with and without a type"))
        }
        GresRefusal::GpusAndShares => {
            Cause::new("it asks for whole GPUs as well as shares of a GPU")
        }
        GresRefusal::OneDevicePerJob => because_of(
            "one-task-per-sharing needs MULTIPLE_SHARING_GRES_PJ in SelectTypeParameters",
            "SelectTypeParameters",
        ),
        GresRefusal::Needs(name, given, missing) => {
            let (given, missing) = (quantity(*given, name), quantity(*missing, name));
            Cause::new(format!(
                "it gives a number of {given}, but no number of {missing}"
            ))
        }
        GresRefusal::CpusTwice => Cause::new("it gives a number of CPUs both per GPU and per task"),
        GresRefusal::Conflict(conflict) => Cause::new(contradiction(conflict)),
    }
}

fn contradiction(
    Conflict {
        name,
        left,
        relation,
        right,
    }: &Conflict,
) -> String {
    let (first, second) = (quantity(left.0, name), quantity(right.0, name));
    let (left, right) = (left.1, right.1);
    match relation {
        Relation::AtMost => {
            format!("its number of {first} ({left}) exceeds its number of {second} ({right})")
        }
        Relation::Divides => format!(
            "its number of {second} ({right}) is not a multiple of its number of {first} ({left})"
        ),
        Relation::Equals => {
            format!("its GRES options set the number of {first} to {left}, but it asks for {right}")
        }
    }
}

fn quantity(quantity: Quantity, name: &str) -> String {
    let units = plural(&GresKind {
        name: name.into(),
        model: None,
    });
    match quantity {
        Quantity::PerJob => units,
        Quantity::PerNode => units + " per node",
        Quantity::PerSocket => units + " per socket",
        Quantity::PerTask => units + " per task",
        Quantity::Nodes => "nodes".into(),
        Quantity::SocketsPerNode => "sockets per node".into(),
        Quantity::Tasks => "tasks".into(),
        Quantity::TasksPerNode => "tasks per node".into(),
        Quantity::TasksPerSocket => "tasks per socket".into(),
        Quantity::TasksPerGpu => "tasks per GPU".into(),
        Quantity::CpusPerTask => "CPUs per task".into(),
        Quantity::CpusPerGpu => "CPUs per GPU".into(),
        Quantity::MemoryPerGpu => "megabytes per GPU".into(),
    }
}
