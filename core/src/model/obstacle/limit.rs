//! What accounts, their limits and reservations forbid.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem::discriminant;

use crate::model::command::Limit;
use crate::model::gres::GresKind;
use crate::model::ids::{JobId, PartitionId};
use crate::model::span::Span;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Debug, PartialEq)]
pub enum LimitObstacle {
    /// `account` is `None` where the job names none and the user has no default.
    NoAssociation {
        user: String,
        account: Option<String>,
    },
    UnknownQos {
        qos: String,
    },
    QosNotGranted {
        qos: String,
        user: String,
        account: String,
        granted: Vec<String>,
    },
    QosNeedsReservation {
        qos: String,
        span: Span,
    },
    /// No job may have a relative QOS that is a partition's.
    QosOfPartition {
        qos: String,
        partition: PartitionId,
    },
    PartitionBarsAccount {
        partition: PartitionId,
        account: String,
    },
    PartitionBarsQos {
        partition: PartitionId,
        qos: String,
    },
    /// The user's fair-share factor is below the QOS's `UsageThreshold`.
    UsageThreshold {
        qos: String,
        threshold: f64,
        fair_share: f64,
        span: Span,
    },
    Exceeded(Box<LimitUsage>),
    UnknownReservation {
        name: String,
    },
    Reservation(Window, ReservationBar),
}

impl LimitObstacle {
    pub(super) fn is_of_same_check(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Reservation(one, bar), Self::Reservation(other, other_bar)) => {
                one.name == other.name && discriminant(bar) == discriminant(other_bar)
            }
            _ => self == other,
        }
    }

    pub fn waiting_can_help(&self, now: Instant) -> bool {
        match self {
            Self::NoAssociation { .. }
            | Self::UnknownQos { .. }
            | Self::QosNotGranted { .. }
            | Self::QosNeedsReservation { .. }
            | Self::QosOfPartition { .. }
            | Self::PartitionBarsAccount { .. }
            | Self::PartitionBarsQos { .. }
            | Self::UnknownReservation { .. } => false,
            Self::UsageThreshold { .. } => true,
            Self::Exceeded(gauge) => {
                gauge.asked <= gauge.value && gauge.limit != Limit::MinTresPerJob
            }
            Self::Reservation(window, bar) => match bar {
                ReservationBar::AccessDenied
                | ReservationBar::GroupDenied(_)
                | ReservationBar::QosDenied { .. }
                | ReservationBar::PartitionDenied { .. }
                | ReservationBar::Floats
                | ReservationBar::Outside => false,
                ReservationBar::OwnPart { suffices, .. } => *suffices,
                ReservationBar::Over => now <= window.end,
                ReservationBar::NotBegun
                | ReservationBar::EndsTooSoon { .. }
                | ReservationBar::Holds { .. }
                | ReservationBar::HoldsPart { .. } => true,
            },
        }
    }
}

/// One limit, and where a job stands against it.
#[derive(Clone, Debug, PartialEq)]
pub struct LimitUsage {
    pub holder: Holder,
    pub limit: Limit,
    /// Such as `cpu` or `gres/gpu`; `None` for a count of jobs or for wall minutes.
    pub resource: Option<String>,
    pub value: u64,
    /// For a relative QOS, the percentage that is set and what it is of.
    pub relative: Option<(u64, u64)>,
    pub span: Span,
    pub used: u64,
    /// The jobs behind `used`. The rest of it is usage from the past.
    pub claims: Vec<Claim>,
    /// What the job would add.
    pub asked: u64,
}

/// Whose limit it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    Account(String),
    User { user: String, account: String },
    Qos(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub job: JobId,
    pub amount: u64,
}

/// A reservation's present or next occurrence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub name: String,
    pub start: Instant,
    pub end: Instant,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReservationBar {
    /// The job asks for it, but its users and accounts leave the job out.
    AccessDenied,
    /// The job's user is in none of its `Groups`.
    GroupDenied(Vec<String>),
    /// The job's QOS is empty without accounting. `invited` is empty where the list bars some.
    QosDenied {
        qos: String,
        invited: Vec<String>,
    },
    PartitionDenied {
        partition: PartitionId,
        invited: Vec<String>,
    },
    /// No job may use one with `TIME_FLOAT`.
    Floats,
    NotBegun,
    Over,
    /// The job's own reservation doesn't hold these nodes.
    Outside,
    /// A job that a `MAGNETIC` reservation draws in must end before it does.
    EndsTooSoon {
        job_end: Instant,
    },
    /// It holds the nodes for others before the job would end.
    Holds {
        job_end: Instant,
        maintenance: bool,
        /// Its `MaxStartDelay`, or zero.
        start_delay: Duration,
    },
    /// The same for some cores and GRES.
    HoldsPart {
        cores: u64,
        gres: Option<Box<(GresKind, u64)>>,
        job_end: Instant,
    },
    /// The job's own reservation holds no more than this. If that `suffices`, other jobs have it.
    OwnPart {
        cores: u64,
        gres: Option<Box<(GresKind, u64)>>,
        suffices: bool,
    },
}

impl Limit {
    /// The spelling of a limit's name that the `sacctmgr` of every release takes.
    pub(crate) fn spelling(name: &'static str) -> &'static str {
        match name {
            "MaxTRESRunMinsPerUser" => "MaxTRESRunMinsPU",
            "MaxTRESRunMinsPerAccount" => "MaxTRESRunMinsPA",
            _ => name,
        }
    }

    /// By the name that `name` gives.
    pub fn named(name: &str) -> Option<Self> {
        NAMES
            .into_iter()
            .find(|(_, known)| *known == name)
            .map(|(limit, _)| limit)
    }

    /// It takes a list of resources, not one number.
    pub fn is_by_resource(self) -> bool {
        (Self::GrpTres..=Self::GrpTresRunMins).contains(&self)
            || (Self::MaxTresPerJob..=Self::MaxTresRunMinsPerAccount).contains(&self)
            || self == Self::MinTresPerJob
    }

    /// It counts a whole QOS, or an account with all below it.
    pub fn is_of_group(self) -> bool {
        self.name().starts_with("Grp")
    }

    pub fn is_per_user(self) -> bool {
        self.name().ends_with("PerUser")
    }

    pub fn is_per_account(self) -> bool {
        self.name().ends_with("PerAccount")
    }

    pub fn is_of_running_minutes(self) -> bool {
        matches!(
            self,
            Self::GrpTresRunMins | Self::MaxTresRunMinsPerUser | Self::MaxTresRunMinsPerAccount
        )
    }

    /// It counts time, or resources times time.
    pub fn is_of_minutes(self) -> bool {
        self.is_of_running_minutes()
            || matches!(
                self,
                Self::MaxWall | Self::GrpWall | Self::GrpTresMins | Self::MaxTresMinsPerJob
            )
    }

    pub fn is_of_submissions(self) -> bool {
        matches!(
            self,
            Self::GrpSubmitJobs | Self::MaxSubmitJobsPerUser | Self::MaxSubmitJobsPerAccount
        )
    }

    /// As `sacctmgr` takes it for a QOS.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }
}

/// In the order of the variants.
const NAMES: [(Limit, &str); 23] = [
    (Limit::GrpJobs, "GrpJobs"),
    (Limit::GrpJobsAccrue, "GrpJobsAccrue"),
    (Limit::GrpSubmitJobs, "GrpSubmitJobs"),
    (Limit::GrpTres, "GrpTRES"),
    (Limit::GrpTresMins, "GrpTRESMins"),
    (Limit::GrpTresRunMins, "GrpTRESRunMins"),
    (Limit::GrpWall, "GrpWall"),
    (Limit::MaxJobsPerUser, "MaxJobsPerUser"),
    (Limit::MaxJobsPerAccount, "MaxJobsPerAccount"),
    (Limit::MaxJobsAccruePerUser, "MaxJobsAccruePerUser"),
    (Limit::MaxJobsAccruePerAccount, "MaxJobsAccruePerAccount"),
    (Limit::MaxSubmitJobsPerUser, "MaxSubmitJobsPerUser"),
    (Limit::MaxSubmitJobsPerAccount, "MaxSubmitJobsPerAccount"),
    (Limit::MaxTresPerJob, "MaxTRESPerJob"),
    (Limit::MaxTresPerNode, "MaxTRESPerNode"),
    (Limit::MaxTresPerUser, "MaxTRESPerUser"),
    (Limit::MaxTresPerAccount, "MaxTRESPerAccount"),
    (Limit::MaxTresMinsPerJob, "MaxTRESMinsPerJob"),
    (Limit::MaxTresRunMinsPerUser, "MaxTRESRunMinsPerUser"),
    (Limit::MaxTresRunMinsPerAccount, "MaxTRESRunMinsPerAccount"),
    (Limit::MaxWall, "MaxWall"),
    (Limit::MinTresPerJob, "MinTRESPerJob"),
    (Limit::MinPrioThreshold, "MinPrioThreshold"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_variants() {
        for (limit, name) in NAMES {
            assert_eq!(limit.name(), name);
            assert_eq!(limit.is_by_resource(), name.contains("TRES"));
        }
    }
}
