//! The accounting database as the controller holds it: associations, QOS and their usage.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::command::{AccountCommand, QosFlag};
use crate::model::config::{Config, PreemptMode};
use crate::model::ids::{AssociationId, PartitionId, QosId, UserId};
use crate::model::job::{Job, JobTable};
use crate::model::obstacle::limit::LimitObstacle;
use crate::model::scenario::User;
use crate::model::span::Span;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Accounting {}

#[derive(Clone, Debug)]
pub struct Qos {
    pub name: String,
    pub priority: u32,
    pub preempts: Vec<QosId>,
    /// `None` leaves it to the cluster.
    pub preempt_mode: Option<PreemptMode>,
    pub preempt_exempt_time: Option<Duration>,
    pub grace_time: Duration,
    pub span: Span,
}

impl Qos {
    pub fn has(&self, flag: QosFlag) -> bool {
        todo!()
    }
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
        todo!()
    }

    /// Carries out a `sacctmgr` command. The error is what it prints.
    pub fn apply(
        &mut self,
        config: &Config,
        jobs: &JobTable,
        by: UserId,
        command: &AccountCommand,
        span: Span,
    ) -> Result<(), String> {
        todo!()
    }

    /// Root, or a user whose `AdminLevel` is `Operator` or higher.
    pub fn is_operator(&self, user: UserId) -> bool {
        todo!()
    }

    /// Slurm refuses with "Invalid account or account/partition combination specified".
    pub fn membership(
        &self,
        config: &Config,
        user: UserId,
        account: Option<&str>,
        partition: PartitionId,
    ) -> Result<Membership, LimitObstacle> {
        todo!()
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
        todo!()
    }

    /// Whether the association may still use the QOS.
    pub fn grants_qos(
        &self,
        config: &Config,
        association: Option<AssociationId>,
        qos: Option<QosId>,
    ) -> Result<(), LimitObstacle> {
        todo!()
    }

    /// `AllowAccounts` and `DenyAccounts`.
    pub fn partition_admits_account(
        &self,
        config: &Config,
        partition: PartitionId,
        association: Option<AssociationId>,
    ) -> Result<(), LimitObstacle> {
        todo!()
    }

    /// `AllowQos` and `DenyQos`.
    pub fn partition_admits_qos(
        &self,
        config: &Config,
        partition: PartitionId,
        qos: Option<QosId>,
    ) -> Result<(), LimitObstacle> {
        todo!()
    }

    pub fn qos(&self, id: QosId) -> &Qos {
        todo!()
    }

    pub fn has_flag(&self, qos: Option<QosId>, flag: QosFlag) -> bool {
        todo!()
    }

    /// The job's QOS and its partition's, the one whose settings win first.
    pub fn governing_qos(&self, config: &Config, job: &Job) -> impl Iterator<Item = QosId> + use<> {
        [].into_iter()
    }

    /// Sets `job.requested_tres`. Call it at submission, and after a change to the request.
    pub fn measure(&self, config: &Config, job: &mut Job) {
        todo!()
    }

    /// Call it once the job has its start, time limit, partition and allocation.
    pub fn job_started(&mut self, config: &Config, job: &Job) {
        todo!()
    }

    /// The job has given its nodes back: it ended or was requeued, not merely suspended.
    pub fn job_ended(&mut self, config: &Config, job: &Job, now: Instant) {
        todo!()
    }

    /// Call it after a running job's time limit has changed.
    pub fn time_limit_changed(&mut self, job: &Job) {
        todo!()
    }
}
