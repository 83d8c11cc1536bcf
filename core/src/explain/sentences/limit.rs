//! What accounts, their limits and reservations forbid.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Cause, FixHint, Scene, reservation};
use crate::explain::words;
use crate::model::command::Limit;
use crate::model::config::Access;
use crate::model::ids::{JobId, PartitionId};
use crate::model::obstacle::limit::{Holder, LimitObstacle, LimitUsage};
use crate::model::option::JobOption;
use crate::model::time::Duration;

pub fn describe(obstacle: &LimitObstacle, scene: &Scene) -> Cause {
    match obstacle {
        LimitObstacle::Exceeded(gauge) => exceeded(gauge, scene),
        LimitObstacle::Reservation(window, bar) => reservation::describe(window, bar, scene),
        LimitObstacle::QosOfPartition { qos, partition } => {
            let partition = scene.config.partition(*partition);
            Cause::new(format!(
                "QOS {qos} is relative and belongs to partition {}, so no job may have it as its own",
                partition.name
            ))
            .at(scene.option(JobOption::Qos))
            .at(partition.origins.of("QOS"))
        }
        LimitObstacle::UsageThreshold {
            qos,
            threshold,
            fair_share,
            span,
        } => {
            let clause = format!(
                "user {}'s fair-share factor is {fair_share:.2}, below the UsageThreshold of {threshold} that QOS {qos} enforces",
                scene.user
            );
            let command = format!("sacctmgr modify qos {qos} set UsageThreshold=-1");
            Cause::new(clause).at(*span).lever(order(
                format!("Lift the UsageThreshold of QOS {qos}"),
                command,
            ))
        }
        LimitObstacle::NoAssociation { user, account } => {
            no_association(user, account.as_deref(), scene)
        }
        LimitObstacle::UnknownQos { qos } => {
            Cause::new(format!("there is no QOS named {qos}")).at(scene.option(JobOption::Qos))
        }
        LimitObstacle::QosNotGranted {
            qos,
            user,
            account,
            granted,
        } => {
            let others = if granted.is_empty() {
                "no QOS".into()
            } else {
                format!("only {}", words::list(granted))
            };
            let command =
                format!("sacctmgr modify user {user} where account={account} set QOS+={qos}");
            let cause = Cause::new(format!(
                "it asks for QOS {qos}, and in account {account} {user} may use {others}"
            ));
            let options = granted
                .iter()
                .map(|name| FixHint::option(JobOption::Qos, name));
            options
                .fold(cause, Cause::lever)
                .at(scene.option(JobOption::Qos))
                .lever(order(format!("Let {user} use QOS {qos}"), command))
        }
        LimitObstacle::QosNeedsReservation { qos, span } => Cause::new(format!(
            "QOS {qos} can be used only in a reservation, and it names none"
        ))
        .at(*span),
        LimitObstacle::PartitionBarsAccount { partition, account } => barred(
            scene,
            *partition,
            &scene.config.partition(*partition).accounts,
            (JobOption::Account, account),
        ),
        LimitObstacle::PartitionBarsQos { partition, qos } => barred(
            scene,
            *partition,
            &scene.config.partition(*partition).qos_access,
            (JobOption::Qos, qos),
        ),
        LimitObstacle::UnknownReservation { name } => Cause::new(format!(
            "there is no reservation named {name}, or it is over"
        ))
        .at(scene.option(JobOption::Reservation)),
    }
}

fn order(summary: String, command: String) -> FixHint {
    FixHint::Administrator { summary, command }
}

fn no_association(user: &str, account: Option<&str>, scene: &Scene) -> Cause {
    let enforcement = scene.setting("AccountingStorageEnforce");
    let Some(account) = account else {
        return Cause::new(format!(
            "user {user} belongs to no account, and this cluster requires one"
        ))
        .at(enforcement);
    };
    let command = format!("sacctmgr add user {user} Account={account}");
    Cause::new(format!("user {user} may not use account {account} in this partition, and this cluster requires an association"))
        .at(scene.option(JobOption::Account))
        .at(enforcement)
        .lever(order(format!("Add {user} to account {account}"), command))
}

fn barred(
    scene: &Scene,
    id: PartitionId,
    access: &Access,
    (option, name): (JobOption, &str),
) -> Cause {
    let partition = scene.config.partition(id);
    let place = &partition.name;
    let (kind, of) = match option {
        JobOption::Qos => ("QOS", "Qos"),
        _ => ("account", "Accounts"),
    };
    let (clause, setting, list) = match access {
        Access::Deny(names) => {
            let others: Vec<&str> = names
                .iter()
                .map(String::as_str)
                .filter(|other| *other != name)
                .collect();
            (
                format!("partition {place} denies its {kind}, {name}"),
                format!("Deny{of}"),
                others.join(","),
            )
        }
        Access::Allow(names) => (
            format!(
                "its {kind} is {name}, and partition {place} allows only {}",
                words::list(names)
            ),
            format!("Allow{of}"),
            format!("{},{name}", names.join(",")),
        ),
        Access::All => unreachable!("a partition that is open to all bars nobody"),
    };
    let command = format!("scontrol update PartitionName={place} {setting}={list}");
    let cause = Cause::new(clause)
        .names_partition(true)
        .at(partition.origins.of(&setting));
    let choices = match access {
        Access::Allow(names) => names.as_slice(),
        _ => &[],
    };
    let options = choices.iter().map(|other| FixHint::option(option, other));
    options.fold(cause, Cause::lever).lever(order(
        format!("Open partition {place} to {kind} {name}"),
        command,
    ))
}

/// The limit as people set it, with its holder: "GrpTRES of account physics".
pub fn title(gauge: &LimitUsage) -> String {
    let holder = match &gauge.holder {
        Holder::Account(account) => format!("account {account}"),
        Holder::User { user, account } => format!("user {user} in account {account}"),
        Holder::Qos(qos) => format!("QOS {qos}"),
    };
    format!("{} of {holder}", setting(gauge))
}

fn setting(gauge: &LimitUsage) -> &'static str {
    let name = gauge.limit.name();
    match gauge.holder {
        Holder::Qos(_) => name,
        _ => name.trim_end_matches("PerUser"),
    }
}

/// What the limit counts, in the singular.
pub fn unit(gauge: &LimitUsage) -> String {
    let thing = match gauge.resource.as_deref() {
        None if gauge.limit.is_of_submissions() => "submitted job",
        None if gauge.limit.is_of_minutes() => return "minute".into(),
        None => "running job",
        Some("cpu") => "CPU",
        Some("mem") => "megabyte",
        Some("node") => "node",
        Some("gres/gpu") => "GPU",
        Some(other) => &format!("{other} unit"),
    };
    if gauge.limit.is_of_minutes() {
        format!("{thing}-minute")
    } else {
        thing.into()
    }
}

fn exceeded(gauge: &LimitUsage, scene: &Scene) -> Cause {
    let &LimitUsage {
        limit,
        value,
        used,
        asked,
        ..
    } = gauge;
    let (title, unit) = (title(gauge), unit(gauge));
    let amount = |count: u64| match unit.as_str() {
        "megabyte" => words::memory(count),
        "minute" => words::duration(Duration::minutes(count.try_into().unwrap_or(i64::MAX))),
        unit => words::count(count, unit),
    };
    let jobs: Vec<JobId> = gauge.claims.iter().map(|claim| claim.job).collect();
    let (needed, allowed) = (amount(asked), amount(value));
    let is_history = matches!(limit, Limit::GrpWall | Limit::GrpTresMins);
    let mut names_jobs = false;
    let clause = match limit {
        Limit::MinTresPerJob => {
            format!("it asks for {needed}, and {title} requires at least {allowed}")
        }
        Limit::MaxTresPerNode => {
            format!("it needs {needed} on each node, and {title} allows only {allowed}")
        }
        _ if limit.is_of_minutes() && asked >= u32::MAX.into() => {
            format!("it has no time limit, and {title} allows only {allowed}")
        }
        _ if is_history && used >= value => {
            format!("the {allowed} that {title} allows are used up")
        }
        _ if gauge.resource.is_none()
            && !limit.is_of_minutes()
            && asked == 1
            && !jobs.is_empty() =>
        {
            names_jobs = true;
            let verb = words::agree(jobs.len(), "counts", "count");
            format!(
                "{title} allows {allowed}, and {} already {verb}",
                scene.name_jobs(&jobs)
            )
        }
        _ if asked > value => format!("it needs {needed}, and {title} allows only {allowed}"),
        _ if is_history => format!(
            "it needs {needed}, and {} of the {allowed} that {title} allows are spent or promised",
            amount(used)
        ),
        _ => {
            names_jobs = true;
            let holders = if jobs.is_empty() {
                "its other parts or earlier jobs".into()
            } else {
                scene.name_jobs(&jobs)
            };
            let verb = words::agree(jobs.len(), "holds", "hold");
            let held = match used == value {
                true => format!("already {verb}"),
                false => format!("{verb} {} of", amount(used)),
            };
            format!("it needs {needed}, and {holders} {held} the {allowed} that {title} allows")
        }
    };
    Cause::new(clause)
        .amounts(
            &format!("{unit}s"),
            asked,
            value.saturating_sub(used),
            value,
        )
        .jobs(jobs)
        .names_jobs(names_jobs)
        .at(gauge.span)
        .because(gauge.relative.map(|(percent, base)| {
            Cause::new(format!(
                "the QOS is relative, and the limit is {percent}% of {}",
                amount(base)
            ))
        }))
        .lever(relax(gauge))
}

/// Moves the limit just far enough.
fn relax(gauge: &LimitUsage) -> FixHint {
    let whose = match &gauge.holder {
        Holder::Account(account) => format!("account {account}"),
        Holder::User { user, account } => format!("user {user} where account={account}"),
        Holder::Qos(qos) => format!("qos {qos}"),
    };
    let is_budget = matches!(gauge.limit, Limit::GrpWall | Limit::GrpTresMins) && gauge.asked == 1;
    let amount = match gauge.used.saturating_add(gauge.asked) {
        // A budget that is barely enough to start the job would end it at once.
        _ if is_budget => gauge.used.saturating_mul(2).max(1),
        enough => enough,
    };
    let amount = match gauge.relative {
        Some((_, base)) if gauge.limit == Limit::MinTresPerJob => {
            amount.saturating_mul(100) / base.max(1)
        }
        Some((_, base)) => amount.saturating_mul(100).div_ceil(base.max(1)),
        None => amount,
    };
    let percent = gauge.relative.map_or("", |_| "%");
    let value = gauge
        .resource
        .as_ref()
        .map_or(amount.to_string(), |resource| {
            format!("{resource}={amount}")
        });
    let verb = if gauge.limit == Limit::MinTresPerJob {
        "Lower"
    } else {
        "Raise"
    };
    order(
        format!("{verb} {} to {value}{percent}", title(gauge)),
        format!(
            "sacctmgr modify {whose} set {}={value}",
            Limit::spelling(setting(gauge))
        ),
    )
}

#[cfg(test)]
mod tests {
    use crate::explain::testing::answer_text;

    const CLUSTER: &str = "-- slurm.conf --
AccountingStorageEnforce=associations,limits,qos
SelectTypeParameters=CR_Core
NodeName=n[1-2] CPUs=8
PartitionName=main Nodes=ALL Default=YES
-- commands --
sacctmgr add qos high
sacctmgr add account physics
sacctmgr add user alice,bob Account=physics
";

    /// `lines` are parted by semicolons. The job is the last that they submit.
    fn assert_says(lines: &str, sentence: &str) {
        let scenario = CLUSTER.to_owned() + &lines.replace("; ", "\n") + "\nschedule\n";
        let submissions = scenario
            .lines()
            .zip(1..)
            .filter(|(text, _)| text.contains("sbatch"));
        let answer = answer_text(
            &scenario,
            &format!("line:{}", submissions.last().unwrap().1),
        );
        assert!(
            answer.to_lowercase().contains(&sentence.to_lowercase()),
            "{sentence}\n{answer}"
        );
    }

    #[test]
    fn accounts_and_qos_say_what_is_missing() {
        assert_says("carol$ sbatch", "carol belongs to no account");
        assert_says("alice$ sbatch -A arts", "alice may not use account arts");
        assert_says("alice$ sbatch -q top", "there is no QOS named top");
        assert_says(
            "alice$ sbatch -q high",
            "in account physics alice may use only normal",
        );
        assert_says(
            "sacctmgr modify qos normal set Flags=RequiresReservation; alice$ sbatch",
            "QOS normal can be used only in a reservation",
        );
        assert_says(
            "alice$ sbatch; scontrol update PartitionName=main DenyAccounts=physics",
            "partition main denies its account, physics",
        );
        assert_says(
            "alice$ sbatch; scontrol update PartitionName=main AllowQos=high",
            "its QOS is normal, and partition main allows only high",
        );
        assert_says(
            "alice$ sbatch; sacctmgr modify qos normal set Flags=EnforceUsageThreshold UsageThreshold=0.5",
            "factor is 0.00, below the UsageThreshold of 0.5",
        );
    }

    #[test]
    fn a_limit_names_its_holder_and_both_sides() {
        let under = |limit: &str, sentence| {
            let jobs = "bob$ sbatch -n6 -t 60; schedule; advance 20; alice$ sbatch -n4 -t 30";
            assert_says(&format!("sacctmgr modify {limit}; {jobs}"), sentence);
        };
        under(
            "account physics set GrpTRES=cpu=8",
            "needs 4 CPUs, and job 1 holds 6 CPUs of the 8 CPUs that GrpTRES of account physics allows",
        );
        under(
            "account physics set GrpJobs=1",
            "GrpJobs of account physics allows 1 running job, and job 1 already counts",
        );
        under(
            "user alice set MaxWall=20",
            "needs 30 min, and MaxWall of user alice in account physics allows only 20 min",
        );
        under(
            "qos normal set MinTRESPerJob=cpu=5",
            "asks for 4 CPUs, and MinTRESPerJob of QOS normal requires at least 5 CPUs",
        );
        under(
            "user alice set MaxTRESPerNode=cpu=2",
            "needs 4 CPUs on each node",
        );
        under(
            "qos normal set GrpTRESMins=cpu=100",
            "the 100 CPU-minutes that GrpTRESMins of QOS normal allows are used up",
        );
        assert_says(
            "sacctmgr modify qos normal set GrpTRESRunMins=cpu=400; bob$ sbatch -n6 -t 60; alice$ sbatch -n4 -t 30",
            "needs 120 CPU-minutes, and job 1 holds 360 CPU-minutes of the 400 CPU-minutes",
        );
        under(
            "account physics set GrpSubmitJobs=1",
            "allows 1 submitted job, and job 1 already counts",
        );
        assert_says(
            "sacctmgr modify qos normal set MaxTRESMinsPerJob=cpu=100; alice$ sbatch",
            "t has no time limit, and MaxTRESMinsPerJob of QOS normal",
        );
    }

    #[test]
    fn a_reservation_gives_its_times() {
        let with = |rest: &str, sentence| {
            let create =
                "scontrol create reservation ReservationName=course Duration=60 Users=alice";
            assert_says(&format!("{create} {rest}"), sentence);
        };
        with(
            "StartTime=now Nodes=n1; alice$ sbatch --reservation=exam",
            "there is no reservation named exam",
        );
        with(
            "StartTime=now Nodes=n1; bob$ sbatch --reservation=course",
            "reservation course is not open to bob",
        );
        with(
            "StartTime=now+1hours Nodes=n1; alice$ sbatch --reservation=course",
            "does not begin until 01:00",
        );
        with(
            "StartTime=now Nodes=n1; alice$ sbatch --reservation=course -n9",
            "may use only the nodes of its reservation",
        );
        with(
            "StartTime=now Nodes=ALL; bob$ sbatch",
            "reservation course is in force for others until 01:00",
        );
        with(
            "StartTime=now+1hours Nodes=ALL Flags=MAINT; bob$ sbatch -t 90",
            "could still run at 01:00, when reservation course begins for maintenance",
        );
    }
}
