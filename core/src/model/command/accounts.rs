//! What `sacctmgr` asks of the accounting database. Names of accounts and QOS are in lower case.

use alloc::string::String;
use alloc::vec::Vec;

use crate::model::config::PreemptMode;
use crate::model::span::Spanned;
use crate::model::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct AccountCommand {
    pub verb: AccountVerb,
    pub entity: Entity,
    /// Of the accounts, users or QOS. Empty means all that pass the other conditions.
    pub names: Vec<String>,
    /// For users: the accounts to add them to, or the only ones in which to change them.
    pub accounts: Vec<String>,
    /// For users, likewise.
    pub partitions: Vec<String>,
    pub fields: Vec<Spanned<AccountField>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AccountVerb {
    #[default]
    Add,
    Modify,
    Delete,
}

/// Changes to the cluster itself are changes to the account `root`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entity {
    #[default]
    Account,
    User,
    Qos,
}

/// `None` stands for -1, which clears a value.
#[derive(Clone, Debug, PartialEq)]
pub enum AccountField {
    Parent(String),
    Shares(Shares),
    Priority(Option<u32>),
    DefaultAccount(String),
    DefaultQos(Option<String>),
    Qos(ListEdit<String>),
    /// `AdminLevel` is `Operator` or `Administrator`.
    Operator(bool),
    /// In billed seconds.
    RawUsage(f64),
    /// A count of jobs, a priority, or for the limits on wall time, minutes.
    Limit(Limit, Option<u64>),
    /// By lower-case resource name, such as `cpu` or `gres/gpu`; `mem` is in megabytes. Resources
    /// that are not named keep their limits.
    TresLimit(Limit, Vec<(String, LimitChange)>),
    Flags(ListEdit<QosFlag>),
    Preempt(ListEdit<String>),
    /// `None` is `cluster`.
    PreemptMode(Option<PreemptMode>),
    PreemptExemptTime(Option<Duration>),
    GraceTime(Option<Duration>),
    UsageFactor(Option<f64>),
    UsageThreshold(Option<f64>),
    LimitFactor(Option<f64>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitChange {
    /// `None` clears it.
    To(Option<u64>),
    Up(u64),
    Down(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shares {
    Count(u32),
    Parent,
}

/// `=`, `+=` and `-=` on a list: replace it if `set` is given, then add, then remove.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListEdit<T> {
    pub set: Option<Vec<T>>,
    pub add: Vec<T>,
    pub remove: Vec<T>,
}

impl<T> Default for ListEdit<T> {
    fn default() -> Self {
        Self {
            set: None,
            add: Vec::new(),
            remove: Vec::new(),
        }
    }
}

impl<T: Clone + PartialEq> ListEdit<T> {
    /// `sign` is the `+` or `-` before the `=`.
    pub fn signed(sign: Option<char>, items: Vec<T>) -> Self {
        let mut edit = Self::default();
        match sign {
            Some('-') => edit.remove = items,
            Some(_) => edit.add = items,
            None => edit.set = Some(items),
        }
        edit
    }

    /// Every item, whatever is done with it.
    pub fn named(&self) -> impl Iterator<Item = &T> {
        self.set
            .iter()
            .flatten()
            .chain(&self.add)
            .chain(&self.remove)
    }

    pub fn apply(&self, list: &mut Vec<T>) {
        if let Some(items) = &self.set {
            list.clone_from(items);
        }
        for item in &self.add {
            if !list.contains(item) {
                list.push(item.clone());
            }
        }
        list.retain(|item| !self.remove.contains(item));
    }
}

/// An association's `MaxJobs`, `MaxJobsAccrue` and `MaxSubmitJobs` are the `PerUser` ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    GrpJobs,
    GrpJobsAccrue,
    GrpSubmitJobs,
    GrpTres,
    GrpTresMins,
    GrpTresRunMins,
    GrpWall,
    MaxJobsPerUser,
    MaxJobsPerAccount,
    MaxJobsAccruePerUser,
    MaxJobsAccruePerAccount,
    MaxSubmitJobsPerUser,
    MaxSubmitJobsPerAccount,
    MaxTresPerJob,
    MaxTresPerNode,
    MaxTresPerUser,
    MaxTresPerAccount,
    MaxTresMinsPerJob,
    MaxTresRunMinsPerUser,
    MaxTresRunMinsPerAccount,
    MaxWall,
    MinTresPerJob,
    MinPrioThreshold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum QosFlag {
    DenyOnLimit,
    EnforceUsageThreshold,
    NoDecay,
    NoReserve,
    OverPartQos,
    PartitionMaxNodes,
    PartitionMinNodes,
    PartitionTimeLimit,
    Relative,
    RequiresReservation,
    UsageFactorSafe,
}
