//! Maps that find an association by its number, since a priority round visits thousands.

use alloc::vec::Vec;

use crate::model::hash::HashMap;
use crate::model::ids::{AssociationId, QosId, UserId};

/// A group of jobs that a limit counts together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LimitScope {
    /// With all below it.
    Association(AssociationId),
    Qos(QosId),
    QosUser(QosId, UserId),
    QosAccount(QosId, AssociationId),
}

impl LimitScope {
    pub fn qos(self) -> Option<QosId> {
        match self {
            Self::Association(_) => None,
            Self::Qos(qos) | Self::QosUser(qos, _) | Self::QosAccount(qos, _) => Some(qos),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ByAssociation<T>(Vec<Option<T>>);

impl<T> ByAssociation<T> {
    /// An empty one that need not grow for the first `count` associations.
    pub fn with_room(count: usize) -> Self {
        Self((0..count).map(|_| None).collect())
    }

    #[inline]
    pub fn get(&self, id: AssociationId) -> Option<&T> {
        self.0.get(id.index())?.as_ref()
    }

    #[inline]
    pub fn slot(&mut self, id: AssociationId) -> &mut Option<T> {
        if self.0.len() <= id.index() {
            self.0.resize_with(id.index() + 1, || None);
        }
        &mut self.0[id.index()]
    }
}

#[derive(Clone, Debug, Default)]
pub struct ByScope<T> {
    associations: ByAssociation<T>,
    others: HashMap<LimitScope, Option<T>>,
}

impl<T> ByScope<T> {
    #[inline]
    pub fn get(&self, scope: LimitScope) -> Option<&T> {
        match scope {
            LimitScope::Association(id) => self.associations.get(id),
            _ => self.others.get(&scope)?.as_ref(),
        }
    }

    #[inline]
    pub fn slot(&mut self, scope: LimitScope) -> &mut Option<T> {
        match scope {
            LimitScope::Association(id) => self.associations.slot(id),
            _ => self.others.entry(scope).or_default(),
        }
    }

    /// Each with the QOS of its scope, in no order.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Option<QosId>, &mut T)> {
        let associations = self.associations.0.iter_mut().map(|slot| (None, slot));
        let others = self
            .others
            .iter_mut()
            .map(|(scope, slot)| (scope.qos(), slot));
        (associations.chain(others)).filter_map(|(qos, slot)| Some((qos, slot.as_mut()?)))
    }
}
