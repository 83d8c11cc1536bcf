//! Limits in percent: `docs/rules/limits.md`. Acts on the QOS flag `Relative`.

use alloc::rc::Rc;

use super::{Accounting, Qos};
use crate::model::command::{Limit, QosFlag};
use crate::model::config::{Config, Partition};
use crate::model::ids::{PartitionId, QosId};

impl Qos {
    /// What this limit is a percentage of, if it is one.
    pub fn base_of(&self, limit: Limit, resource: usize) -> Option<u64> {
        let applies = self.has(QosFlag::Relative) && limit.is_by_resource();
        self.base
            .as_ref()
            .filter(|_| applies)?
            .get(resource)
            .copied()
    }

    /// What a limit that is set to `value` comes to.
    pub fn in_force(&self, limit: Limit, resource: usize, value: u64) -> u64 {
        let base = self.base_of(limit, resource);
        base.map_or(value, |base| base.saturating_mul(value.min(100)) / 100)
    }
}

impl Accounting {
    /// The partition that has a relative QOS to itself.
    pub fn owner_of_relative(&self, config: &Config, id: QosId) -> Option<PartitionId> {
        let qos = Some(self.qos(id)).filter(|qos| qos.has(QosFlag::Relative))?;
        let has_it = |partition: &Partition| partition.qos.as_ref() == Some(&qos.name);
        config
            .partitions
            .iter()
            .position(has_it)
            .map(PartitionId::new)
    }

    /// Takes the base of each relative QOS that is `chosen`.
    pub fn rebase(&mut self, config: &Config, chosen: impl Fn(QosId) -> bool) {
        for id in (0..self.directory.qos.len()).map(QosId::new) {
            if !self.qos(id).has(QosFlag::Relative) || !chosen(id) {
                continue;
            }
            let whole_cluster = Partition {
                nodes: config.all_nodes(),
                ..Partition::default()
            };
            let owner = self
                .owner_of_relative(config, id)
                .map(|id| config.partition(id));
            let base = self
                .resources
                .of_partition(config, owner.unwrap_or(&whole_cluster));
            Rc::make_mut(&mut self.directory).qos[id.index()].base = Some(base.into());
        }
    }
}
