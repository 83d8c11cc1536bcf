//! The accounting database as the controller holds it: associations, QOS and their usage.
//!
//! [`Accounting`] joins the [`Directory`], which `sacctmgr` edits, to the [`Ledger`], which jobs
//! fill as they start, run and end. Without a database (`AccountingStorageType`) both stay empty,
//! and every check passes.

mod by_scope;
mod charging;
mod digest;
mod directory;
mod edit;
mod extended;
mod fields;
mod ledger;
mod past;
mod relative;
pub mod resources;

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

pub use by_scope::{ByAssociation, ByScope, LimitScope};
pub use charging::{decay, limit_minutes};
pub use digest::{Bound, Competitor, FairTree};
pub use directory::*;
pub use extended::Extended;
pub use ledger::*;
use resources::{BILLING, MEMORY};
pub use resources::{Resources, SelectedResources};

use crate::model::command::{Limit, QosFlag};
use crate::model::config::{Access, Config};
use crate::model::ids::{AssociationId, PartitionId, QosId, UserId};
use crate::model::job::Job;
use crate::model::obstacle::limit::LimitObstacle;
use crate::model::scenario::User;
use crate::model::time::{Duration, Instant, TimeLimit};

/// `priority/basic` counts down from here.
const FIRST_PRIORITY: u32 = 0xffff_0000;

#[derive(Clone, Debug)]
pub struct Accounting {
    users: Rc<[User]>,
    pub resources: Rc<Resources>,
    /// The whole cluster's amount of each resource.
    pub totals: Rc<[u64]>,
    pub directory: Rc<Directory>,
    digest: digest::LastDigest,
    pub ledger: Rc<Ledger>,
    /// An association added since the last round has none.
    pub standings: Rc<ByAssociation<FairShareStanding>>,
    /// A scenario that begins mid-way sets this to its start.
    pub last_round: Instant,
    /// The lowest priority given out so far, before its nice value.
    pub lowest_priority: u32,
    /// The release's rule of that name.
    limit_change_stops_short: bool,
}

/// Where an association stood in fair share when that was last worked out.
#[derive(Clone, Copy, Debug, Default)]
pub struct FairShareStanding {
    /// Its part of the whole cluster's usage.
    pub usage: Option<f64>,
    pub effective_usage: f64,
    /// Fair Tree's shares over usage, among its siblings.
    pub level: f64,
    pub factor: f64,
    /// The classic formula works out a user's standing only when a job first needs it.
    pub stale: bool,
}

/// The account that a job is charged to.
#[derive(Clone, Debug, Default)]
pub struct Membership {
    pub association: Option<AssociationId>,
    /// Without a database, only a label.
    pub account: Option<Rc<str>>,
}

impl Accounting {
    pub fn new(config: &Config, users: Rc<[User]>) -> Self {
        let resources = Resources::new(config);
        let directory = config.accounting.database.then(Directory::initial);
        // The round before the first command finds root alone.
        let mut standings = ByAssociation::default();
        *standings.slot(ROOT_USER) = Some(FairShareStanding {
            usage: Some(0.0),
            level: f64::INFINITY,
            factor: 1.0,
            ..FairShareStanding::default()
        });
        Self {
            users,
            totals: resources.of_nodes(config, &config.all_nodes()).into(),
            resources: Rc::new(resources),
            directory: Rc::new(directory.unwrap_or_default()),
            digest: digest::LastDigest::default(),
            ledger: Rc::default(),
            standings: Rc::new(standings),
            last_round: Instant::default(),
            limit_change_stops_short: config.rules.limit_change_stops_short,
            lowest_priority: FIRST_PRIORITY,
        }
    }

    pub fn user_name(&self, user: UserId) -> &str {
        &self.users[user.index()].name
    }

    /// Root, or a user whose `AdminLevel` is `Operator` or higher.
    pub fn is_operator(&self, user: UserId) -> bool {
        let member = self.directory.members.get(self.user_name(user));
        user == UserId(0) || member.is_some_and(|member| member.operator)
    }

    /// Slurm refuses with "Invalid account or account/partition combination specified".
    pub fn membership(
        &self,
        config: &Config,
        user: UserId,
        account: Option<&str>,
        partition: PartitionId,
    ) -> Result<Membership, LimitObstacle> {
        let (directory, name) = (&self.directory, self.user_name(user));
        let find = |account: &str| {
            let of_partition =
                directory.find(name, account, Some(&config.partition(partition).name));
            of_partition.or_else(|| directory.find(name, account, None))
        };
        let default = directory
            .members
            .get(name)
            .map(|member| &*member.default_account);
        let wanted = account.or(default);
        let found = wanted.and_then(find);
        if found.is_none() && config.accounting.enforce_associations {
            return Err(LimitObstacle::NoAssociation {
                user: name.into(),
                account: wanted.map(String::from),
            });
        }
        let association = found.or_else(|| default.and_then(find));
        let charged = association.map(|id| directory.association(id).account.clone());
        Ok(Membership {
            association,
            account: charged.or(wanted.map(Rc::from)),
        })
    }

    /// The QOS named, or the default one. Slurm refuses with "Invalid qos specification".
    pub fn choose_qos(
        &self,
        config: &Config,
        association: Option<AssociationId>,
        name: Option<&str>,
        has_reservation: bool,
        by_operator: bool,
    ) -> Result<Option<QosId>, LimitObstacle> {
        let chosen = match name {
            Some(name) => self.qos_named(name),
            None => self.default_qos(association),
        };
        let Some(id) = chosen else {
            let qos = name.unwrap_or("normal").into();
            let enforced = config.accounting.enforce_qos;
            return if enforced {
                Err(LimitObstacle::UnknownQos { qos })
            } else {
                Ok(None)
            };
        };
        if !by_operator {
            self.grants_qos(config, association, chosen)?;
        }
        let qos = self.qos(id);
        if let Some(partition) = self.owner_of_relative(config, id) {
            let qos = qos.name.clone();
            return Err(LimitObstacle::QosOfPartition { qos, partition });
        }
        if qos.has(QosFlag::RequiresReservation) && !has_reservation {
            return Err(LimitObstacle::QosNeedsReservation {
                qos: qos.name.clone(),
                span: qos.span,
            });
        }
        Ok(chosen)
    }

    fn default_qos(&self, association: Option<AssociationId>) -> Option<QosId> {
        let directory = &self.directory;
        let own = association.and_then(|id| {
            let granted = directory.granted_qos(id);
            let default = directory
                .default_qos(id)
                .filter(|qos| granted.contains(qos));
            default.or(granted.first().copied().filter(|_| granted.len() == 1))
        });
        own.or_else(|| directory.associations.first()?.default_qos)
            .or_else(|| self.qos_named("normal"))
    }

    /// Whether the association may use the QOS.
    pub fn grants_qos(
        &self,
        config: &Config,
        association: Option<AssociationId>,
        qos: Option<QosId>,
    ) -> Result<(), LimitObstacle> {
        let (Some(id), Some(qos), true) = (association, qos, config.accounting.enforce_qos) else {
            return Ok(());
        };
        if self.is_granted(id, qos) {
            return Ok(());
        }
        let granted = self.directory.granted_qos(id);
        let association = self.directory.association(id);
        Err(LimitObstacle::QosNotGranted {
            qos: self.qos(qos).name.clone(),
            user: association.user.as_deref().unwrap_or_default().into(),
            account: (*association.account).into(),
            granted: self.directory.qos_names(&granted),
        })
    }

    /// `AllowAccounts` and `DenyAccounts`, which take in the accounts below those that they name.
    pub fn partition_admits_account(
        &self,
        config: &Config,
        partition: PartitionId,
        association: Option<AssociationId>,
    ) -> Result<(), LimitObstacle> {
        let Some(id) = association.filter(|_| config.accounting.enforce_associations) else {
            return Ok(());
        };
        let named = |name: &String| self.is_within(id, name);
        if admits(&config.partition(partition).accounts, named) {
            return Ok(());
        }
        let account = (*self.directory.association(id).account).into();
        Err(LimitObstacle::PartitionBarsAccount { partition, account })
    }

    /// Whether the association lies in this account, or in one below it.
    pub fn is_within(&self, association: AssociationId, account: &str) -> bool {
        let mut lineage = self.directory.lineage(association);
        lineage.any(|id| {
            self.directory
                .association(id)
                .account
                .eq_ignore_ascii_case(account)
        })
    }

    /// `AllowQos` and `DenyQos`.
    pub fn partition_admits_qos(
        &self,
        config: &Config,
        partition: PartitionId,
        qos: Option<QosId>,
    ) -> Result<(), LimitObstacle> {
        let name = qos.map_or("", |id| &self.qos(id).name);
        // Most match exactly, which is far quicker to test.
        let named = |listed: &String| listed == name || listed.eq_ignore_ascii_case(name);
        if !config.accounting.database || admits(&config.partition(partition).qos_access, named) {
            return Ok(());
        }
        let qos = name.into();
        Err(LimitObstacle::PartitionBarsQos { partition, qos })
    }

    /// False once `sacctmgr` has deleted it.
    pub fn association_exists(&self, id: AssociationId) -> bool {
        let parent = self.directory.association(id).parent;
        parent.is_none_or(|parent| self.directory.association(parent).children.contains(&id))
    }

    pub fn qos_exists(&self, id: QosId) -> bool {
        self.qos_named(&self.qos(id).name) == Some(id)
    }

    pub fn qos(&self, id: QosId) -> &Qos {
        &self.directory.qos[id.index()]
    }

    pub fn qos_named(&self, name: &str) -> Option<QosId> {
        let ids = &self.directory.qos_ids;
        ids.get(name)
            .or_else(|| ids.get(&name.to_ascii_lowercase()))
            .copied()
    }

    pub fn max_wall(&self, qos: QosId) -> TimeLimit {
        let minutes = directory::values_of(&self.qos(qos).limits, Limit::MaxWall).next();
        minutes.map_or(TimeLimit::Unlimited, |(_, most)| {
            TimeLimit::Of(Duration::minutes(most.value.min(u32::MAX.into()) as i64))
        })
    }

    pub fn has_flag(&self, qos: Option<QosId>, flag: QosFlag) -> bool {
        qos.is_some_and(|id| self.qos(id).has(flag))
    }

    /// The job's QOS and its partition's, the one whose settings win first.
    pub fn governing_qos(
        &self,
        config: &Config,
        job: &Job,
    ) -> impl Iterator<Item = QosId> + Clone + use<> {
        self.qos_order(config, job.qos, job.partition)
            .into_iter()
            .flatten()
    }

    pub fn qos_order(
        &self,
        config: &Config,
        own: Option<QosId>,
        partition: PartitionId,
    ) -> [Option<QosId>; 2] {
        let name = config.partition(partition).qos.as_deref();
        match name.and_then(|name| self.qos_named(name)) {
            Some(other) if own == Some(other) => [own, None],
            Some(other) if !self.has_flag(own, QosFlag::OverPartQos) => [Some(other), own],
            other => [own, other],
        }
    }

    /// Sets `job.spec.requested_tres`. Call it at submission, and after a change to the memory.
    pub fn measure(&self, config: &Config, job: &mut Job) {
        let amounts: Vec<u64> = self
            .resources
            .of_job(config, job, SelectedResources::least(job));
        job.spec.requested_tres = amounts.into();
    }

    /// After other changes Slurm keeps its old total of memory, though the job now needs another.
    pub fn measure_all_but_memory(&self, config: &Config, job: &mut Job) {
        let mut amounts = self
            .resources
            .of_job(config, job, SelectedResources::least(job));
        amounts[MEMORY] = job.spec.requested_tres.get(MEMORY).copied().unwrap_or(0);
        let partition = config.partition(job.partition);
        amounts[BILLING] = self.resources.bill(config, partition, &amounts) as u64;
        job.spec.requested_tres = amounts.into();
    }
}

fn admits(access: &Access, named: impl Fn(&String) -> bool) -> bool {
    match access {
        Access::All => true,
        Access::Allow(names) => names.iter().any(named),
        Access::Deny(names) => !names.iter().any(named),
    }
}
