//! Accounts, QOS and their limits, as `sacctmgr` names them.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::config::PreemptMode;
use super::span::Spanned;
use super::time::Duration;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AccountCommand {
    pub verb: Verb,
    pub entity: Entity,
    /// In lower case. Empty where a `where` clause names none.
    pub names: Vec<String>,
    /// The accounts that a user joins, or to which a `where` clause narrows the command.
    pub accounts: Vec<String>,
    pub partitions: Vec<String>,
    pub settings: Vec<Spanned<AccountSetting>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verb {
    #[default]
    Add,
    Modify,
    Delete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entity {
    #[default]
    Account,
    User,
    Qos,
    /// Its settings are those of the account `root`.
    Cluster,
}

/// `None` is `-1`, which clears the setting.
#[derive(Clone, Debug, PartialEq)]
pub enum AccountSetting {
    /// One for each resource of a list such as `cpu=8,mem=4G`, named in lower case.
    /// Memory is in megabytes, and wall time in minutes.
    Limit {
        limit: Limit,
        resource: Option<String>,
        value: Option<u64>,
    },
    Parent(String),
    Shares(Shares),
    Priority(Option<u32>),
    DefaultAccount(String),
    DefaultQos(Option<String>),
    Qos(ListEdit<String>),
    /// `AdminLevel` is `Operator` or higher.
    Operator(bool),
    RawUsage(u64),
    Flags(ListEdit<QosFlag>),
    Preempt(ListEdit<String>),
    /// `None` is `cluster`.
    PreemptMode(Option<PreemptMode>),
    PreemptExemptTime(Option<Duration>),
    GraceTime(Duration),
    UsageFactor(Option<f64>),
    LimitFactor(Option<f64>),
    UsageThreshold(Option<f64>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shares {
    Count(u32),
    /// `Fairshare=parent`.
    Parent,
}

/// `=`, `+=` and `-=`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListEdit<T> {
    Set(Vec<T>),
    Add(Vec<T>),
    Remove(Vec<T>),
}

impl<T: Clone + PartialEq> ListEdit<T> {
    pub fn items(&self) -> &[T] {
        let (Self::Set(items) | Self::Add(items) | Self::Remove(items)) = self;
        items
    }

    pub fn apply(&self, list: &mut Vec<T>) {
        match self {
            Self::Set(_) => list.clear(),
            Self::Add(_) => {}
            Self::Remove(items) => return list.retain(|item| !items.contains(item)),
        }
        for item in self.items() {
            if !list.contains(item) {
                list.push(item.clone());
            }
        }
    }
}

/// An enum whose variants are known to users by the names given.
macro_rules! named {
    ($(#[$doc:meta])* $kind:ident { $($variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $kind {
            $($variant,)*
        }

        impl $kind {
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// By its full name, in any letter case.
            pub fn named(name: &str) -> Option<Self> {
                let mut all = [$(Self::$variant,)*].into_iter();
                all.find(|known| known.name().eq_ignore_ascii_case(name))
            }
        }
    };
}
pub(super) use named;

named! {
    /// An association's `MaxJobs`, `MaxJobsAccrue` and `MaxSubmitJobs` are the limits per user.
    Limit {
        GrpTres = "GrpTRES",
        GrpTresMins = "GrpTRESMins",
        GrpTresRunMins = "GrpTRESRunMins",
        GrpJobs = "GrpJobs",
        GrpJobsAccrue = "GrpJobsAccrue",
        GrpSubmitJobs = "GrpSubmitJobs",
        GrpWall = "GrpWall",
        MaxTresPerJob = "MaxTRESPerJob",
        MaxTresPerNode = "MaxTRESPerNode",
        MaxTresPerUser = "MaxTRESPerUser",
        MaxTresPerAccount = "MaxTRESPerAccount",
        MaxTresMinsPerJob = "MaxTRESMinsPerJob",
        MaxTresRunMinsPerUser = "MaxTRESRunMinsPerUser",
        MaxTresRunMinsPerAccount = "MaxTRESRunMinsPerAccount",
        MaxJobsPerUser = "MaxJobsPerUser",
        MaxJobsPerAccount = "MaxJobsPerAccount",
        MaxJobsAccruePerUser = "MaxJobsAccruePerUser",
        MaxJobsAccruePerAccount = "MaxJobsAccruePerAccount",
        MaxSubmitJobsPerUser = "MaxSubmitJobsPerUser",
        MaxSubmitJobsPerAccount = "MaxSubmitJobsPerAccount",
        MaxWall = "MaxWall",
        MinTresPerJob = "MinTRESPerJob",
        MinPrioThreshold = "MinPrioThreshold",
    }
}

impl Limit {
    /// It takes a list of resources, not one number.
    pub fn is_by_resource(self) -> bool {
        self.name().contains("TRES")
    }
}

named! {
    QosFlag {
        DenyOnLimit = "DenyOnLimit",
        EnforceUsageThreshold = "EnforceUsageThreshold",
        NoReserve = "NoReserve",
        PartitionMaxNodes = "PartitionMaxNodes",
        PartitionMinNodes = "PartitionMinNodes",
        OverPartQos = "OverPartQOS",
        PartitionTimeLimit = "PartitionTimeLimit",
        RequiresReservation = "RequiresReservation",
        NoDecay = "NoDecay",
        Relative = "Relative",
        UsageFactorSafe = "UsageFactorSafe",
    }
}

named! {
    /// `PriorityUsageResetPeriod`.
    ResetPeriod {
        Daily = "DAILY",
        Weekly = "WEEKLY",
        Monthly = "MONTHLY",
        Quarterly = "QUARTERLY",
        Yearly = "YEARLY",
    }
}

/// What accounting and priority remember about one job.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// Its account, which without a database is only a label.
    pub account: Option<Rc<str>>,
    /// Of each tracked resource, as measured at submission.
    pub requested: Rc<[u64]>,
    /// As of the last time that its priority was worked out.
    pub factors: Factors,
}

/// The parts of a multifactor priority that don't depend on the partition, each already weighted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Factors {
    pub age: f64,
    pub association: f64,
    pub fair_share: f64,
    pub job_size: f64,
    pub qos: f64,
    pub nice: i32,
}
