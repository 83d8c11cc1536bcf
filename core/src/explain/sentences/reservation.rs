//! What reservations forbid.

use alloc::format;
use alloc::string::String;

use super::{Cause, FixHint, Scene, gres};
use crate::explain::words;
use crate::model::config::PreemptMode;
use crate::model::gres::GresKind;
use crate::model::obstacle::limit::{ReservationBar, Window};
use crate::model::option::JobOption;
use crate::model::time::{Duration, Instant, TimeLimit};

pub fn describe(window: &Window, bar: &ReservationBar, scene: &Scene) -> Cause {
    let (name, user) = (&window.name, scene.user);
    let (start, end) = (scene.clock(window.start), scene.clock(window.end));
    let update = |summary: String, change: &str| FixHint::Administrator {
        summary,
        command: format!("scontrol update ReservationName={name} {change}"),
    };
    let own = |clause: String| Cause::new(clause).at(scene.option(JobOption::Reservation));
    let flexible = || {
        let summary = format!("Let the jobs of reservation {name} go beyond it");
        update(summary, "Flags=FLEX")
    };
    let cause = match bar {
        ReservationBar::AccessDenied => own(format!(
            "reservation {name} is not open to {user} in this account"
        ))
        .lever(update(
            format!("Add {user} to reservation {name}"),
            &format!("Users+={user}"),
        )),
        ReservationBar::GroupDenied(groups) => own(format!(
            "reservation {name} is for the {} {}, and {user} is not a member",
            words::agree(groups.len(), "group", "groups"),
            words::list(groups)
        ))
        .lever(update(
            format!("Add the group {user} to reservation {name}"),
            &format!("Groups+={user}"),
        )),
        ReservationBar::QosDenied { qos, .. } if qos.is_empty() => own(format!(
            "reservation {name} goes by QOS, and without accounting no job has one"
        )),
        ReservationBar::QosDenied { qos, invited } => {
            let cause = own(format!(
                "its QOS is {qos}, and reservation {name} {}",
                admits(invited)
            ));
            let others = invited
                .iter()
                .map(|other| FixHint::option(JobOption::Qos, other));
            let add = update(
                format!("Open reservation {name} to QOS {qos}"),
                &format!("QOS+={qos}"),
            );
            others.chain([add]).fold(cause, Cause::lever)
        }
        ReservationBar::PartitionDenied { partition, invited } => {
            let partition = &scene.config.partition(*partition).name;
            own(format!(
                "it is in partition {partition}, and reservation {name} {}",
                admits(invited)
            ))
            .names_partition(true)
            .lever(update(
                format!("Open reservation {name} to partition {partition}"),
                &format!("AllowedPartitions+={partition}"),
            ))
        }
        ReservationBar::Floats => own(format!(
            "reservation {name} has the flag TIME_FLOAT, so no job may use it"
        )),
        ReservationBar::NotBegun => own(format!(
            "its reservation, {name}, does not begin until {start}"
        ))
        .lever(update(
            format!("Begin reservation {name} now"),
            "StartTime=now",
        )),
        ReservationBar::Over => own(format!("its reservation, {name}, is over at {end}")),
        ReservationBar::Outside => own(format!(
            "it may use only the nodes of its reservation, {name}"
        ))
        .condition(format!("are in reservation {name}"))
        .lever(update(
            format!("Let the jobs of reservation {name} use other nodes too"),
            "Flags=FLEX",
        )),
        ReservationBar::OwnPart {
            cores,
            gres,
            suffices,
        } => {
            let held = part(*cores, gres.as_deref());
            let clause = match suffices {
                true => format!(
                    "it may use only the {held} of its reservation, {name}, and too few are free"
                ),
                false => format!(
                    "it may use only the {held} of its reservation, {name}, and that is too little"
                ),
            };
            own(clause)
                .condition(format!("have room in reservation {name}"))
                .lever(flexible())
        }
        ReservationBar::EndsTooSoon { job_end } => Cause::new(format!(
            "it could run until {}, and reservation {name} ends at {end}",
            scene.clock(*job_end)
        )),
        ReservationBar::Holds {
            job_end,
            maintenance,
            start_delay,
        } => {
            let purpose = if *maintenance {
                "for maintenance"
            } else {
                "for others"
            };
            let cause = kept(
                window,
                ["is in force", "begins"].map(|verb| format!("{verb} {purpose}")),
                *job_end,
                scene,
            );
            let may_borrow = *start_delay > Duration::ZERO
                && scene.config.preemption.mode != PreemptMode::default();
            let notice = start_delay.0.min(u16::MAX.into());
            let borrow =
                may_borrow.then(|| FixHint::option(JobOption::Signal, format!("R:TERM@{notice}")));
            ways_round(cause, window, !maintenance, borrow)
        }
        ReservationBar::HoldsPart {
            cores,
            gres,
            job_end,
        } => {
            let verbs = ["keeps", "takes"]
                .map(|verb| format!("{verb} {} for others", part(*cores, gres.as_deref())));
            ways_round(kept(window, verbs, *job_end, scene), window, true, None)
        }
    };
    cause.at(window.span)
}

/// `invited` is empty where the reservation names those that it bars.
fn admits(invited: &[String]) -> String {
    match invited {
        [] => "bars that".into(),
        _ => format!("admits only {}", words::list(invited)),
    }
}

fn part(cores: u64, gres: Option<&(GresKind, u64)>) -> String {
    let cores = words::count(cores, "core");
    match gres {
        Some((kind, count @ 1..)) => format!("{cores} and {}", gres::amount(*count, kind)),
        _ => cores,
    }
}

/// With what the reservation does now that it has begun, and what it will do if not.
fn kept(window: &Window, [does, will_do]: [String; 2], job_end: Instant, scene: &Scene) -> Cause {
    let name = &window.name;
    let clause = if window.start <= scene.now {
        format!(
            "reservation {name} {does} until {}",
            scene.clock(window.end)
        )
    } else {
        format!(
            "it could still run at {}, when reservation {name} {will_do}: its time limit would end at {}",
            scene.clock(window.start),
            scene.clock(job_end)
        )
    };
    let cause = Cause::new(clause).condition(format!("are clear of reservation {name}"));
    let room = Duration::minutes((window.start - scene.now).whole_minutes());
    let shorter = (room > Duration::ZERO)
        .then(|| FixHint::option(JobOption::Time, words::limit(TimeLimit::Of(room))));
    shorter.into_iter().fold(cause, Cause::lever)
}

fn ways_round(cause: Cause, window: &Window, may_join: bool, borrow: Option<FixHint>) -> Cause {
    let name = &window.name;
    let join = may_join.then(|| FixHint::option(JobOption::Reservation, name));
    let delete = FixHint::Administrator {
        summary: format!("Delete reservation {name}"),
        command: format!("scontrol delete ReservationName={name}"),
    };
    join.into_iter()
        .chain(borrow)
        .chain([delete])
        .fold(cause, Cause::lever)
}
