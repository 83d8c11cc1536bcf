//! The usage with which a scenario begins.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::{Accounting, DecayedUsage, LimitScope};
use crate::model::arrange::Arrange;
use crate::model::scenario::{Charged, PastUsage};

impl Accounting {
    /// Gives back the lines whose association or QOS doesn't exist.
    pub fn restore_usage<'a>(&mut self, lines: &'a [PastUsage]) -> Vec<&'a PastUsage> {
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for line in lines {
            match self.scope_of(&line.owner) {
                Some(scope) => known.push((scope, line)),
                None => unknown.push(line),
            }
        }
        // From the users upwards, so that an account's own line has the last word on its sum.
        known.arrange_by_key(|(scope, _)| match scope {
            LimitScope::Association(id) => core::cmp::Reverse(self.directory.lineage(*id).count()),
            _ => core::cmp::Reverse(0),
        });
        for (scope, line) in known {
            let old = self.ledger.usage.get(scope).cloned().unwrap_or_default();
            let new = self.overlaid(old.clone(), line);
            if let LimitScope::Association(id) = scope {
                self.add_to_lineage(id, &old, -1.0);
                self.add_to_lineage(id, &new, 1.0);
            } else {
                *Rc::make_mut(&mut self.ledger).usage.slot(scope) = Some(new);
            }
        }
        unknown
    }

    fn scope_of(&self, owner: &Charged) -> Option<LimitScope> {
        let directory = &self.directory;
        let association = match owner {
            Charged::Qos(name) => return self.qos_named(name).map(LimitScope::Qos),
            Charged::Association {
                account,
                user: Some(user),
                partition,
            } => directory.find(user, account, partition.as_deref()),
            Charged::Association { account, .. } => {
                directory.accounts.get(account.as_str()).copied()
            }
        };
        association.map(LimitScope::Association)
    }

    fn overlaid(&self, mut usage: DecayedUsage, line: &PastUsage) -> DecayedUsage {
        usage.billed = line.billed.map_or(usage.billed, Into::into);
        usage.wall = line
            .wall_minutes
            .map_or(usage.wall, |minutes| minutes * 60.0);
        for (name, minutes) in &line.resource_minutes {
            if let Some(index) = self.resources.position(name) {
                let width = usage.resources.len().max(index + 1);
                usage.resources.resize(width, 0.0);
                usage.resources[index] = minutes * 60.0;
            }
        }
        usage
    }
}
