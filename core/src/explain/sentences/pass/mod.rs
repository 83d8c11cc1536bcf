//! What other jobs, their plans and a pass's own limits do to a job.

mod notes;
#[cfg(test)]
pub(super) mod tests;

use alloc::format;

pub use notes::narrate;

use super::boots;
use super::service;
use super::{Cause, FixHint, Scene};
use crate::explain::words;
use crate::model::ids::{JobId, JobLabel};

use crate::model::obstacle::pass::{Cap, PassObstacle, PlanBar};
use crate::model::option::JobOption;
use crate::model::time::Instant;
use crate::policy::licences;
use crate::view::{RemedyKind, UntriedFix};

const LONGEST_WINDOW_MINUTES: u32 = 43_200;

pub fn describe(obstacle: &PassObstacle, scene: &Scene) -> Cause {
    use PassObstacle as O;
    let behind = |by: &JobId, what: &str| {
        Cause::new(format!("{} {what}", scene.name_jobs(&[*by]))).named_jobs([*by])
    };
    match obstacle {
        O::PartitionClosed { by } => behind(
            by,
            "is ahead of it and must wait, so the main pass starts nothing more in this partition",
        ),
        O::ReservationClosed { by } => behind(
            by,
            "is ahead of it and must wait, so the main pass starts nothing more in this reservation",
        ),
        O::LenderAhead { by } => behind(
            by,
            "is ahead of it in a reservation with a MaxStartDelay, so the main pass leaves jobs with --signal=R to backfill",
        ),
        O::ClosedTwice { by, partition } => {
            let name = &scene.config.partition(*partition).name;
            behind(
                by,
                &format!(
                    "had to wait in partition {name}, which was closed already, and that ends the main pass"
),
).names_partition(scene.partition == Some(*partition))
        }
        O::LicencesAhead { by } => behind(
            by,
            "is ahead of it and lacks a licence, which with bf_licenses ends the main pass",
        )
        .at(scene.setting("bf_licenses")),
        O::TaskAhead { by } => behind(
            by,
            "of the same array could not start, so the tasks behind it are not tried",
        ),
        O::Capped { cap, value } => capped(*cap, *value, scene),
        O::NeedsBackfill => needs_backfill("it is heterogeneous, and only backfill starts such jobs", scene),
        O::NoDatabase => needs_backfill(
            "there is no accounting database, so the main pass calls every account invalid and only backfill starts jobs",
            scene,
        )
        .lever(FixHint::Setting {
            at: scene.setting("AccountingStorageType"),
            name: "AccountingStorageType",
            value: "accounting_storage/slurmdbd".into(),
        }),
        O::GroupBarred { partition } => {
            let partition = scene.config.partition(*partition);
            let (user, name) = (scene.user, &partition.name);
            let groups = partition.groups.as_deref().unwrap_or_default();
            let clause = format!("{user} is in none of the groups that partition {name} allows");
            let listed = Cause::new(format!("its AllowGroups has {}", words::list(groups)));
            let widened = FixHint::Administrator {
                summary: format!("Open partition {name} to all groups"),
                command: format!("scontrol update PartitionName={name} AllowGroups=ALL"),
            };
            let joining = groups.first().map(|group| {
                FixHint::Untried(UntriedFix {
                    summary: format!("Add {user} to the group {group}"),
                    kind: RemedyKind::Administrator,
                    lines: [
                        format!("usermod -aG {group} {user}"),
                        "scontrol reconfigure".into(),
                    ]
                    .into(),
                })
            });
            let listed = Cause {
                levers: joining.into_iter().chain([widened]).collect(),
                ..listed
            };
            Cause::new(clause)
                .names_partition(true)
                .at(partition.origins.of("AllowGroups"))
                .because((!groups.is_empty()).then_some(listed))
        }
        O::ReservationTooSmall { needed, shared, .. } => {
            let clause = format!(
                "it needs {} and its reservation has {shared} in this partition",
                words::count(*needed, "node")
            );
            Cause::new(clause).at(scene.option(JobOption::Reservation))
        }
        O::NoNodeCount { min, max } => {
            let clause = format!(
                "it must have at least {} and may have at most {max}",
                words::count(*min, "node")
            );
            Cause::new(clause)
                .at(scene.option(JobOption::Nodes))
                .at(scene.setting("MinNodes"))
                .at(scene.setting("MaxNodes"))
        }
        O::TooFewNodes { needed, left } => too_few_nodes(*needed, *left, scene),
        O::RequiredNodesTaken { nodes } => Cause::new(format!(
            "its --nodelist ties it to {}",
            scene.name_nodes(nodes)
        ))
        .at(scene.option(JobOption::Nodelist)),
        O::OutOfService(state) => service::out_of_service(state, scene),
        O::CountsAsDown => Cause::new("backfill leaves the node out until it has booted again")
            .condition("count for backfill"),
        O::CompleteWait { job, until } => boots::complete_wait(*job, *until, scene),
        O::MaxPoweredNodes {
            needed,
            powered,
            most,
        } => boots::max_powered_nodes(*needed, *powered, *most, scene),
        O::KeptFor { job } => behind(
            job,
            "is ahead of it, and the main pass keeps the node for that job",
        )
        .condition("are left over by the jobs ahead"),
        O::PlannedFor {
            job,
            label,
            from,
            job_end,
        } => planned_for(*job, *label, *from, *job_end, scene),
        O::HeldWhole { job, until } => behind(
            job,
            &format!("has the whole node until {}", scene.clock(*until)),
        )
        .condition("are clear of jobs that hold a whole node"),
        O::OtherUser { until } => {
            let clause = format!(
                "another user's jobs run until {}, and the node cannot be shared between users",
                scene.clock(*until)
            );
            Cause::new(clause)
                .condition("are clear of other users")
                .jobs(scene.holders(|_| true))
                .at(scene.option(JobOption::Exclusive))
                .at(scene.setting("ExclusiveUser"))
        }
        O::Licences {
            licence,
            asked,
            used,
            reserved,
            total,
        } => short_of_licences(*licence, *asked, *used, *reserved, *total, scene),
        O::LicencesPlanned { from } => {
            let clause = format!(
                "the licences that it needs are in use or planned for others from {}",
                scene.clock(scene.now.max(*from))
            );
            Cause::new(clause)
                .at(scene.option(JobOption::Licenses))
                .at(scene.setting("bf_licenses"))
        }
        O::Preempting { victims } => {
            let clause = format!(
                "it preempts {}, and can start in a later pass, once the nodes are given up",
                scene.name_jobs(victims)
            );
            Cause::new(clause)
                .named_jobs(victims.iter().copied())
                .at(scene.setting("GraceTime"))
        }
        O::NoRoomUntil { start } => Cause::new(format!(
            "backfill finds no room for it before {}",
            scene.clock(*start)
        )),
        O::NoRoomInWindow { end } => {
            let clause = format!(
                "backfill finds no room for it before {}, which is as far as it plans",
                scene.clock(*end)
            );
            Cause::new(clause)
                .at(scene.setting("bf_window"))
                .lever(parameter("bf_window", LONGEST_WINDOW_MINUTES, scene))
        }
        O::NoPlan(bar) => no_plan(*bar, scene),
        O::OtherPart {
            job,
            start: Some(start),
        } => behind(
            job,
            &format!(
                "must start with it, and has no room before {}",
                scene.clock(*start)
            ),
        ),
        O::OtherPart { job, start: None } => behind(
            job,
            "must start with it, and has no start within backfill's window",
        ),
        O::PartFailed { job } => behind(
            job,
            "had room by itself, but the parts could not all start together",
        ),
        O::Deadlock { with } => behind(
            with,
            "is planned before it in one partition and after it in another, so it gets no plan",
        ),
    }
}

fn parameter(name: &str, value: u32, scene: &Scene) -> FixHint {
    FixHint::Setting {
        at: scene.setting("SchedulerParameters"),
        name: "SchedulerParameters",
        value: format!("{name}={value}"),
    }
}

fn capped(cap: Cap, value: u32, scene: &Scene) -> Cause {
    let jobs = words::count(value, "job");
    let done = match cap {
        Cap::QueueDepth => format!("this short main pass stops after about {jobs}"),
        Cap::PartitionDepth => format!("the main pass looks at only {jobs} in each partition"),
        Cap::MainStarts => format!("the main pass stops once it has started {jobs}"),
        Cap::BackfillStarts => format!("backfill stops once it has started {jobs}"),
        Cap::Tests => format!("backfill stops once it has tested {jobs}"),
        Cap::PerUser => format!("backfill looks at only {jobs} of each user"),
        Cap::PerPartition => format!("backfill looks at only {jobs} in each partition"),
        Cap::PerUserInPartition => {
            format!("backfill looks at only {jobs} of each user in each partition")
        }
        Cap::PerAssociation => format!("backfill looks at only {jobs} of each association"),
        Cap::ArrayPlans => format!(
            "backfill plans only {} of an array",
            words::count(value, "task")
        ),
        Cap::MapSize => format!(
            "backfill stops once its map of plans has {}",
            words::count(value, "slice")
        ),
    };
    // Unless it is set, the size of the map follows the number of tests.
    let follows = cap == Cap::MapSize && scene.config.scheduler.backfill.node_space_size.is_none();
    let setting = if follows { Cap::Tests } else { cap }.setting();

    let enough = (scene.jobs.pending().len() as u32)
        .max(value)
        .max(50)
        .saturating_mul(4);
    Cause::new(format!("{done} ({setting}={value})"))
        .at(scene.setting(setting))
        .lever(parameter(setting, enough, scene))
}

fn needs_backfill(clause: &str, scene: &Scene) -> Cause {
    let cause = Cause::new(clause);
    if scene.config.scheduler.backfill_enabled {
        return cause;
    }
    let at = scene.setting("SchedulerType");
    let value = "sched/backfill".into();
    cause.at(at).lever(FixHint::Setting {
        at,
        name: "SchedulerType",
        value,
    })
}

fn too_few_nodes(needed: u32, left: u32, scene: &Scene) -> Cause {
    let total = scene
        .partition
        .map_or(0, |id| scene.config.partition(id).nodes.len() as u32);
    let left_text = match left {
        0 => "none is".into(),
        _ => format!("only {left} {}", words::agree(left, "is", "are")),
    };
    Cause::new(format!(
        "it needs {} and {left_text} left to it",
        words::count(needed, "node")
    ))
    .amounts("nodes", needed, left, total)
    .at(scene.option(JobOption::Nodes))
}

fn planned_for(
    job: JobId,
    label: JobLabel,
    from: Instant,
    job_end: Instant,
    scene: &Scene,
) -> Cause {
    let clause = if from <= scene.now {
        format!("backfill keeps the node for job {label} from now on")
    } else {
        let (begin, end) = (scene.clock(from), scene.clock(job_end));
        format!(
            "it could run until {end}, and backfill keeps the node for job {label} from {begin}"
        )
    };
    Cause::new(clause)
        .condition("are clear of plans for the jobs ahead")
        .named_jobs([job])
        .at(scene.option(JobOption::Time))
}

fn short_of_licences(
    licence: usize,
    asked: u32,
    used: u32,
    reserved: u32,
    total: u32,
    scene: &Scene,
) -> Cause {
    let name = &scene.config.licences[licence].0;
    let free = total.saturating_sub(used).saturating_sub(reserved);
    let wanted = words::count(asked, &format!("{name} licence"));
    let mut clause = format!(
        "it needs {wanted} and {free} of {total} {} free",
        words::agree(free, "is", "are")
    );
    if reserved > 0 {
        clause += &format!(", as reservations hold {reserved}");
    }
    let holders = scene
        .jobs
        .started()
        .filter(|job| licences::holds(job, licence));
    Cause::new(clause)
        .amounts("licences", asked, free, total)
        .jobs(holders.map(|job| job.id))
        .at(scene.option(JobOption::Licenses))
        .at(scene.setting("Licenses"))
}

fn no_plan(bar: PlanBar, scene: &Scene) -> Cause {
    let (why, span) = match bar {
        PlanBar::Priority { needed, has } => (
            format!("its priority of {has} is below the {needed} that a plan takes"),
            scene.setting("bf_min_prio_reserve"),
        ),
        PlanBar::Age { needed, has } => {
            let (needed, has) = (words::duration(needed), words::duration(has));
            (
                format!("it has waited {has} of the {needed} that bf_min_age_reserve asks for"),
                scene.setting("bf_min_age_reserve"),
            )
        }
        PlanBar::PlannedAlready => (
            "it has a plan elsewhere and bf_one_resv_per_job is set".into(),
            scene.setting("bf_one_resv_per_job"),
        ),
        PlanBar::PartitionPlans(most) => {
            let why = format!(
                "the partition has the {} that bf_job_part_count_reserve allows",
                words::count(most, "plan")
            );
            (why, scene.setting("bf_job_part_count_reserve"))
        }
        PlanBar::Preference => (
            "it only prefers these features".into(),
            scene.option(JobOption::Prefer),
        ),
        PlanBar::Qos => (
            "its QOS has the flag NoReserve".into(),
            scene.option(JobOption::Qos),
        ),
    };
    Cause::new(format!(
        "it has no room now, and backfill keeps no nodes for it because {why}"
    ))
    .at(span)
}
