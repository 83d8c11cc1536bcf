//! A shortcut: what follows from the directory alone, worked out once for each version of it.

use alloc::rc::{Rc, Weak};
use alloc::vec::Vec;
use core::cell::{OnceCell, RefCell};

use super::{Accounting, ByAssociation, Directory, Extended, LimitScope, LimitSet};
use crate::model::command::Limit;
use crate::model::hash::HashMap;
use crate::model::ids::{AssociationId, QosId, UserId};
use crate::model::span::Span;

/// One limit on one resource.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub limit: Limit,
    pub resource: usize,
    pub value: u64,
    pub span: Span,
    /// The association that sets it; `None` for the QOS of `scope`.
    pub source: Option<AssociationId>,
    /// The jobs that it counts.
    pub scope: LimitScope,
}

/// All that Fair Tree needs of the directory.
#[derive(Debug, Default)]
pub struct FairTree {
    pub users: usize,
    /// Of root, and of each account with shares of its own.
    pub competitors: ByAssociation<Vec<Competitor>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Competitor {
    pub id: AssociationId,
    pub is_user: bool,
    /// Its part of its level's shares. `None` under `Fairshare=parent`.
    pub shares: Option<Extended>,
}

/// The address of a list of limits, and a job's association, user and QOS.
type Check = (usize, Option<AssociationId>, UserId, [Option<QosId>; 2]);

#[derive(Debug, Default)]
pub struct Digest {
    /// While this points at a directory, any change moves that to a new address.
    source: Weak<Directory>,
    /// Those that any association or QOS sets.
    pub limits: LimitSet,
    pub bounds: RefCell<HashMap<Check, Rc<[Bound]>>>,
    pub fair_tree: OnceCell<FairTree>,
    /// By association.
    granted: Vec<OnceCell<Vec<QosId>>>,
}

pub(super) type LastDigest = RefCell<Rc<Digest>>;

impl Digest {
    fn new(directory: &Rc<Directory>) -> Self {
        let of_associations = directory.associations.iter().map(|one| &one.limits);
        let tables = of_associations.chain(directory.qos.iter().map(|qos| &qos.limits));
        Self {
            source: Rc::downgrade(directory),
            limits: tables.map(LimitSet::of).collect(),
            bounds: RefCell::default(),
            fair_tree: OnceCell::new(),
            granted: alloc::vec![OnceCell::new(); directory.associations.len()],
        }
    }
}

impl Accounting {
    pub fn digest(&self) -> Rc<Digest> {
        let mut digest = self.digest.borrow_mut();
        if digest.source.as_ptr() != Rc::as_ptr(&self.directory) {
            *digest = Rc::new(Digest::new(&self.directory));
        }
        digest.clone()
    }

    pub(super) fn is_granted(&self, association: AssociationId, qos: QosId) -> bool {
        let digest = self.digest();
        let granted = &digest.granted[association.index()];
        granted
            .get_or_init(|| self.directory.granted_qos(association))
            .contains(&qos)
    }
}
