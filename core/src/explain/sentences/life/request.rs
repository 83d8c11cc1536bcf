//! What makes a submission unacceptable wherever it would run.

use alloc::format;
use alloc::string::ToString;

use crate::explain::sentences::{Cause, FixHint, Scene, site_script};
use crate::explain::words;
use crate::model::ids::JobId;
use crate::model::obstacle::life::RequestFault as Fault;
use crate::model::option::JobOption;

pub fn describe(fault: &Fault, scene: &Scene) -> Cause {
    let (clause, option) = match fault {
        Fault::Client(text) => return Cause::new(format!("sbatch itself turns it down: {text}")),
        Fault::ArrayIndex { index, tasks, size } => {
            let clause = format!(
                "its array goes up to index {index}, but MaxArraySize={size} allows only indexes below {size}"
            );
            let renumbered = FixHint::option(
                JobOption::Array,
                format!("0-{}", tasks.min(size).saturating_sub(1)),
            );
            return over_setting(
                Cause::new(clause)
                    .at(scene.option(JobOption::Array))
                    .lever(renumbered),
                "MaxArraySize",
                index.saturating_add(1),
                scene,
            );
        }
        Fault::TooManyJobs { limit } => {
            let clause = format!(
                "it would take the cluster past its MaxJobCount of {}",
                words::count(*limit, "job")
            );
            return over_setting(
                Cause::new(clause),
                "MaxJobCount",
                limit.saturating_mul(2),
                scene,
            );
        }
        Fault::ArrayTasks { tasks, limit } => {
            let clause = format!("its array has {tasks} tasks, but max_array_tasks allows {limit}");
            return Cause::new(clause)
                .at(scene.option(JobOption::Array))
                .at(scene.setting("max_array_tasks"));
        }
        Fault::SiteScript(run) => return site_script::refusal(run, scene),
        Fault::ForgottenDependency(id) => return forgotten(*id, scene),
        Fault::HetWithoutBackfill => {
            let at = scene.setting("SchedulerType");
            return Cause::new("it is heterogeneous, and only sched/backfill can start such a job")
                .at(at)
                .lever(FixHint::Setting {
                    at,
                    name: "SchedulerType",
                    value: "sched/backfill".into(),
                });
        }
        Fault::Reboot => (
            "only an administrator may have nodes rebooted for a job".into(),
            JobOption::Reboot,
        ),
        Fault::NegativeNice(nice) => (
            format!("only an operator may give a negative nice value, such as {nice}"),
            JobOption::Nice,
        ),
        Fault::UnknownNodes { option, names } => (
            format!("its {option} names {names}, which the cluster doesn't have"),
            *option,
        ),
        Fault::RequiredAndExcluded(nodes) => (
            format!(
                "it both requires and excludes {}",
                scene.config.hostlist(nodes)
            ),
            JobOption::Exclude,
        ),
        Fault::NodeRange { min, max } => (
            format!(
                "it needs at least {} but allows at most {max}",
                words::count(*min, "node")
            ),
            JobOption::Nodes,
        ),
        Fault::SignalNeedsPreemption => (
            "the R in its --signal offers it for preemption, and PreemptMode is OFF".into(),
            JobOption::Signal,
        ),
        Fault::ExpeditingDisabled => {
            let (name, value) = ("SlurmctldParameters", "enable_expedited_requeue".into());
            let at = scene.setting(name);
            return Cause::new(format!(
                "it asks for an expedited requeue, and {name} lacks {value}"
            ))
            .at(scene.option(JobOption::Requeue))
            .lever(FixHint::Option(JobOption::Requeue, None))
            .lever(FixHint::Setting { at, name, value });
        }
        Fault::PortsNeedStepManager => {
            return Cause::new("it reserves ports, which takes --stepmgr, or enable_stepmgr in SlurmctldParameters")
                .at(scene.option(JobOption::ResvPorts));
        }
        Fault::ClustersNeedDatabase => (
            "it names a cluster, and there is no accounting database to look that up in".into(),
            JobOption::Clusters,
        ),
        Fault::NoNodes => ("it asks for no nodes".into(), JobOption::Nodes),
        Fault::FewerTasksThanNodes { tasks, nodes } => (
            format!(
                "it has {} for the {nodes} nodes that its partition demands",
                words::count(*tasks, "task")
            ),
            JobOption::Ntasks,
        ),
        Fault::UnknownPartition(name) => (
            format!("the cluster has no partition named {name}"),
            JobOption::Partition,
        ),
        Fault::NoDefaultPartition => (
            "it names no partition, and none has Default=YES".into(),
            JobOption::Partition,
        ),
        Fault::TimeMinOverLimit { min, limit } => (
            format!(
                "its minimum time of {} is above its limit of {}",
                words::limit(*min),
                words::limit(*limit)
            ),
            JobOption::TimeMin,
        ),
        Fault::Unreadable { option } => (
            format!("its {option} is not in a form that Slurm reads"),
            *option,
        ),
        Fault::Licences(text) => (
            format!("it asks for {text}, which is more than the cluster's Licenses hold"),
            JobOption::Licenses,
        ),
        Fault::UnknownDependency(id) => (
            format!("it depends on job {id}, which is not another job that Slurm knows"),
            JobOption::Dependency,
        ),
        Fault::CircularDependency => (
            "it depends on a job that depends on it".into(),
            JobOption::Dependency,
        ),
        Fault::HetArray => (
            "a heterogeneous job cannot be an array".into(),
            JobOption::Array,
        ),
        Fault::HetLicences(_) => (
            "only the first part of a heterogeneous job may ask for licences".into(),
            JobOption::Licenses,
        ),
    };
    Cause::new(clause).at(scene.option(option))
}

fn forgotten(id: JobId, scene: &Scene) -> Cause {
    let job = &scene.jobs[id];
    let (age, min_age) = (
        scene.now - job.times.end.unwrap_or(scene.now),
        scene.config.jobs.min_age,
    );
    let clause = format!(
        "it depends on job {}, which ended as {} {} ago, and Slurm forgets a finished job after {} (MinJobAge)",
        job.label(),
        job.state(),
        words::duration(age),
        words::duration(min_age)
    );
    let cause = Cause::new(clause)
        .named_jobs([id])
        .at(scene.option(JobOption::Dependency));
    let enough = u32::try_from(age.0 / 3600 + 1).map_or(0, |hours| hours.saturating_mul(3600));
    over_setting(cause, "MinJobAge", enough, scene)
}

fn over_setting(cause: Cause, name: &'static str, enough: u32, scene: &Scene) -> Cause {
    let at = scene.setting(name);
    cause.at(at).lever(FixHint::Setting {
        at,
        name,
        value: enough.to_string(),
    })
}
