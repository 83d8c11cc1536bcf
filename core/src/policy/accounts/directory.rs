//! What `sacctmgr` has defined: the tree of accounts and users, and the QOS.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::iter;

use crate::model::arrange::Arrange;
use crate::model::command::{Limit, ListEdit, QosFlag, Shares};
use crate::model::config::PreemptMode;
use crate::model::ids::{AssociationId, QosId};
use crate::model::span::{Span, Spanned};
use crate::model::time::Duration;

pub const ROOT: AssociationId = AssociationId(0);
pub const ROOT_USER: AssociationId = AssociationId(1);

/// By limit and resource. A limit that is one number has resource 0.
pub type LimitTable = BTreeMap<(Limit, usize), Spanned<u64>>;

/// Which limits are set, on whatever resources.
#[derive(Clone, Copy, Debug, Default)]
pub struct LimitSet(u32);

impl LimitSet {
    pub fn of(table: &LimitTable) -> Self {
        let each = table.keys().map(|(limit, _)| Self(1 << *limit as u32));
        each.collect()
    }

    pub fn has(self, limit: Limit) -> bool {
        self.0 >> limit as u32 & 1 == 1
    }

    pub fn has_any(self, limits: &[Limit]) -> bool {
        self.0 != 0 && limits.iter().any(|limit| self.has(*limit))
    }
}

impl FromIterator<Self> for LimitSet {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        Self(sets.into_iter().fold(0, |all, set| all | set.0))
    }
}

/// An account, or one user's place in an account. `None` inherits from the parent.
#[derive(Clone, Debug)]
pub struct Association {
    pub account: Rc<str>,
    pub user: Option<Rc<str>>,
    pub partition: Option<String>,
    pub parent: Option<AssociationId>,
    /// In Slurm's order.
    pub children: Vec<AssociationId>,
    pub shares: Shares,
    pub priority: Option<u32>,
    pub default_qos: Option<QosId>,
    /// How its list differs from its parent's.
    pub qos: ListEdit<QosId>,
    pub limits: LimitTable,
    /// Limits as they were before a change higher up that the controller was not told of.
    pub outdated: BTreeMap<Limit, LimitValues>,
}

/// By resource, each with the association that sets it.
pub type LimitValues = BTreeMap<usize, (AssociationId, Spanned<u64>)>;

impl Association {
    pub fn new(account: Rc<str>, user: Option<Rc<str>>, parent: Option<AssociationId>) -> Self {
        Self {
            account,
            user,
            partition: None,
            parent,
            children: Vec::new(),
            shares: Shares::Count(1),
            priority: None,
            default_qos: None,
            qos: ListEdit::default(),
            limits: LimitTable::new(),
            outdated: BTreeMap::new(),
        }
    }

    /// Slurm sorts siblings by this step of their path, which puts users before most accounts.
    fn path_step(&self) -> String {
        match (&self.user, &self.partition) {
            (Some(user), Some(partition)) => format!("0-{user}/{partition}/"),
            (Some(user), None) => format!("0-{user}/"),
            (None, _) => format!("{}/", self.account),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Member {
    pub default_account: Rc<str>,
    pub operator: bool,
    pub associations: Vec<AssociationId>,
}

#[derive(Clone, Debug, Default)]
pub struct Qos {
    pub name: String,
    pub priority: u32,
    pub flags: Vec<QosFlag>,
    pub preempts: Vec<QosId>,
    /// `None` leaves it to the cluster.
    pub preempt_mode: Option<PreemptMode>,
    pub preempt_exempt_time: Option<Duration>,
    pub grace_time: Duration,
    pub usage_factor: Option<f64>,
    pub usage_threshold: Option<f64>,
    pub limit_factor: Option<f64>,
    pub limits: LimitTable,
    /// By resource, what its limits are percentages of under the flag `Relative`.
    pub base: Option<Rc<[u64]>>,
    /// The command that last changed it.
    pub span: Span,
}

impl Qos {
    pub fn has(&self, flag: QosFlag) -> bool {
        self.flags.contains(&flag)
    }
}

/// Deleted records stay in the tables, as finished jobs name them, but leave the indexes.
#[derive(Clone, Debug, Default)]
pub struct Directory {
    pub associations: Vec<Association>,
    pub accounts: BTreeMap<Rc<str>, AssociationId>,
    pub members: BTreeMap<Rc<str>, Member>,
    pub qos: Vec<Qos>,
    pub qos_ids: BTreeMap<String, QosId>,
}

impl Directory {
    /// A new database: the account root, its user root, and the QOS normal.
    pub fn initial() -> Self {
        let mut directory = Self::default();
        let mut root = Association::new("root".into(), None, None);
        root.qos.set = Some([directory.add_qos("normal")].into());
        directory.add(root);
        directory.add(Association::new(
            "root".into(),
            Some("root".into()),
            Some(ROOT),
        ));
        directory
    }

    pub fn association(&self, id: AssociationId) -> &Association {
        &self.associations[id.index()]
    }

    pub fn add_qos(&mut self, name: &str) -> QosId {
        let id = QosId::new(self.qos.len());
        self.qos_ids.insert(name.into(), id);
        self.qos.push(Qos {
            name: name.into(),
            ..Qos::default()
        });
        id
    }

    /// A user's first account becomes their default.
    pub fn add(&mut self, association: Association) -> AssociationId {
        let id = AssociationId::new(self.associations.len());
        let account = association.account.clone();
        if let Some(user) = association.user.clone() {
            let member = self.members.entry(user).or_insert_with(|| Member {
                default_account: account,
                operator: id == ROOT_USER,
                associations: Vec::new(),
            });
            member.associations.push(id);
        } else {
            self.accounts.insert(account, id);
        }
        let parent = association.parent;
        self.associations.push(association);
        if let Some(parent) = parent {
            self.attach(id, parent);
        }
        id
    }

    pub fn attach(&mut self, id: AssociationId, parent: AssociationId) {
        let step = self.association(id).path_step();
        let siblings = &self.association(parent).children;
        let place = siblings.partition_point(|other| self.association(*other).path_step() < step);
        self.associations[parent.index()].children.insert(place, id);
        self.associations[id.index()].parent = Some(parent);
    }

    pub fn detach(&mut self, id: AssociationId) {
        if let Some(parent) = self.association(id).parent {
            let siblings = &mut self.associations[parent.index()].children;
            siblings.retain(|other| *other != id);
        }
    }

    /// The user's association for exactly this account and partition.
    pub fn find(
        &self,
        user: &str,
        account: &str,
        partition: Option<&str>,
    ) -> Option<AssociationId> {
        let mut own = self.members.get(user)?.associations.iter().copied();
        own.find(|id| {
            let association = self.association(*id);
            let of_partition = match (&association.partition, partition) {
                (Some(own), Some(wanted)) => own.eq_ignore_ascii_case(wanted),
                (own, wanted) => own.is_none() && wanted.is_none(),
            };
            association.account.eq_ignore_ascii_case(account) && of_partition
        })
    }

    /// The association itself, then each account above it.
    pub fn lineage(&self, id: AssociationId) -> impl Iterator<Item = AssociationId> + Clone {
        iter::successors(Some(id), |id| self.association(*id).parent)
    }

    /// The association and all below it, depth first, each with its depth.
    pub fn subtree(&self, top: AssociationId) -> Vec<(AssociationId, u32)> {
        let (mut listed, mut waiting) = (Vec::new(), Vec::from([(top, 0)]));
        while let Some((id, depth)) = waiting.pop() {
            listed.push((id, depth));
            let children = self.association(id).children.iter().rev();
            waiting.extend(children.map(|child| (*child, depth + 1)));
        }
        listed
    }

    pub fn priority(&self, id: AssociationId) -> Option<u32> {
        self.lineage(id)
            .find_map(|id| self.association(id).priority)
    }

    pub fn default_qos(&self, id: AssociationId) -> Option<QosId> {
        let mut lineage = self.lineage(id);
        lineage.find_map(|id| self.association(id).default_qos)
    }

    pub fn granted_qos(&self, id: AssociationId) -> Vec<QosId> {
        let lineage: Vec<AssociationId> = self.lineage(id).collect();
        let mut granted = Vec::new();
        for id in lineage.into_iter().rev() {
            self.association(id).qos.apply(&mut granted);
        }
        granted
    }

    /// By name, as `sacctmgr` lists them.
    pub fn qos_names(&self, ids: &[QosId]) -> Vec<String> {
        let mut names: Vec<_> = ids
            .iter()
            .map(|id| self.qos[id.index()].name.clone())
            .collect();
        names.arrange();
        names
    }

    /// The values of one limit by resource, each with the association that sets it. Those on a
    /// group are its own; the others come down from the nearest account that has them.
    pub fn limit(&self, id: AssociationId, limit: Limit) -> LimitValues {
        if let Some(values) = self.association(id).outdated.get(&limit) {
            return values.clone();
        }
        let depth = if limit.is_of_group() { 1 } else { usize::MAX };
        let mut values = BTreeMap::new();
        for source in self.lineage(id).take(depth) {
            for (resource, value) in values_of(&self.association(source).limits, limit) {
                values.entry(resource).or_insert((source, value));
            }
        }
        values
    }

    /// Call it before a limit of `changed` changes, which only it and its children are to hear of.
    pub(super) fn outdate_below(&mut self, changed: AssociationId, limit: Limit) {
        for id in (0..self.associations.len()).map(AssociationId::new) {
            let depth = self.lineage(id).position(|above| above == changed);
            let values = depth
                .filter(|depth| *depth > 1)
                .map(|_| self.limit(id, limit));
            let outdated = &mut self.associations[id.index()].outdated;
            match values {
                Some(values) => outdated.extend([(limit, values)]),
                None => outdated.retain(|own, _| depth.is_none() || *own != limit),
            }
        }
    }
}

pub fn values_of(table: &LimitTable, limit: Limit) -> impl Iterator<Item = (usize, Spanned<u64>)> {
    let values = table.range((limit, 0)..=(limit, usize::MAX));
    values.map(|((_, resource), value)| (*resource, *value))
}
