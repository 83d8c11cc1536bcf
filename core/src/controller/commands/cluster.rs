//! `scontrol` for nodes and partitions.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::targets::TargetResult;
use super::update::require;
use crate::controller::Controller;
use crate::controller::partitions::measure_partitions;
use crate::model::command::{Command, NodeChange, NodeUpdate, PartitionCommand};
use crate::model::config::{NodeShape, Partition, PartitionChange, PartitionSetting};
use crate::model::ids::{NodeId, PartitionId, UserId};
use crate::model::reason::SlurmError;

impl Controller {
    /// A node that cannot make the change is passed over, and the others still make it.
    pub(super) fn update_nodes(&mut self, command: &Command, update: &NodeUpdate) -> TargetResult {
        require(command.user == UserId::ROOT, SlurmError::InvalidUser)?;
        self.allows_node_change(update)?;
        self.clock.repair_due = true;
        if matches!(update.state, Some(NodeChange::Resume | NodeChange::Undrain)) {
            // Reservations are repaired before a returning node has answered.
            self.repair_reservations();
        }
        let mut answer = self.update_features(update);
        for node in update.nodes.iter() {
            answer = answer.and(self.update_node(node, command, update));
        }
        answer
    }

    /// It stops at the first node whose active features would not be among its available ones.
    fn update_features(&mut self, update: &NodeUpdate) -> TargetResult {
        let is_consistent = |node: &NodeId| {
            let available = update
                .features
                .as_ref()
                .unwrap_or(&self.config.node(*node).shape.features);
            match &update.active_features {
                Some(active) => active.iter().all(|feature| available.contains(feature)),
                None if update.nodes.first() != Some(*node) => true,
                None => self
                    .config
                    .active_features(*node)
                    .all(|feature| available.contains(feature)),
            }
        };
        let nodes = update.nodes.iter().take_while(is_consistent).collect();
        let done = NodeUpdate {
            nodes,
            ..update.clone()
        };
        if let Some(active) = update.active_features.as_ref().or(update.features.as_ref()) {
            self.activate_features(&done.nodes, active);
        }
        self.reshape_nodes(&done);
        require(
            done.nodes == update.nodes,
            SlurmError::Other("Active features not subset of available features"),
        )
    }

    /// `Weight` and `Features`. The nodes that change form new groups.
    fn reshape_nodes(&mut self, update: &NodeUpdate) {
        if update.weight.is_none() && update.features.is_none() {
            return;
        }
        let config = Rc::make_mut(&mut self.config);
        let first_group = config
            .nodes
            .iter()
            .map(|node| node.shape.group + 1)
            .max()
            .unwrap_or(0);
        let (mut groups, mut shapes) = (BTreeMap::new(), BTreeMap::new());
        // The old shapes stay alive, so that their addresses stay their own.
        let old: Vec<_> = update
            .nodes
            .iter()
            .map(|id| (id, config.node(id).shape.clone()))
            .collect();
        for (id, shape) in &old {
            let next = first_group + groups.len() as u32;
            let changed = shapes.entry(Rc::as_ptr(shape)).or_insert_with(|| {
                Rc::new(NodeShape {
                    group: *groups.entry(shape.group).or_insert(next),
                    weight: update.weight.unwrap_or(shape.weight),
                    features: update.features.clone().unwrap_or(shape.features.clone()),
                    ..NodeShape::clone(shape)
                })
            });
            config.nodes[id.index()].shape = changed.clone();
        }
        config.mark_shapes();
        let available: BTreeSet<&String> = config
            .nodes
            .iter()
            .flat_map(|node| &node.shape.features)
            .collect();
        config
            .features
            .retain(|feature, _| available.contains(feature));
        self.rebuild();
    }

    pub(super) fn change_partition(
        &mut self,
        command: &Command,
        change: &PartitionCommand,
    ) -> TargetResult {
        require(command.user == UserId::ROOT, SlurmError::InvalidUser)?;
        let named = |name: &str| {
            self.config
                .partition_named(name)
                .ok_or(SlurmError::InvalidPartition)
        };
        match change {
            PartitionCommand::Create(name, changes) => {
                require(named(name).is_err(), SlurmError::InvalidPartition)?;
                self.check_references(changes)?;
                let partitions = &mut Rc::make_mut(&mut self.config).partitions;
                partitions.push(Partition::named(name, command.span));
                let id = PartitionId::new(partitions.len() - 1);
                self.update_partition(id, changes);
            }
            PartitionCommand::Update(name, changes) => {
                let id = named(name)?;
                self.check_references(changes)?;
                self.update_partition(id, changes)
            }
            PartitionCommand::Delete(name) => self.delete_partition(named(name)?)?,
        }
        self.clock.repair_due = true;
        self.rebuild();
        Ok(())
    }

    /// The QOS and the topology that a partition is to have.
    fn check_references(&self, changes: &[PartitionChange]) -> TargetResult {
        const TAKEN: &str = "Invalid QOS specification, relative QOS can only be used in a single partition per cluster.";
        changes.iter().try_for_each(|change| match &change.setting {
            PartitionSetting::Qos(Some(name)) => {
                let id = self
                    .accounting
                    .qos_named(name)
                    .ok_or(SlurmError::InvalidQos)?;
                let owner = self.accounting.owner_of_relative(&self.config, id);
                require(owner.is_none(), SlurmError::Other(TAKEN))
            }
            PartitionSetting::Topology(Some(name)) => require(
                self.config.topologies.contains_key(name),
                SlurmError::TopologyConfiguration,
            ),
            _ => Ok(()),
        })
    }

    fn update_partition(&mut self, id: PartitionId, changes: &[PartitionChange]) {
        let qos_of = |own: &Self| {
            own.accounting
                .qos_named(own.config.partition(id).qos.as_ref()?)
        };
        let old_qos = qos_of(self);
        let config = Rc::make_mut(&mut self.config);
        let partition = &mut config.partitions[id.index()];
        let (old_default, old_tier) = (partition.default_time, partition.priority_tier);
        for change in changes {
            partition.apply(change);
            match change.setting {
                PartitionSetting::Default(true) => config.default_partition = Some(id),
                PartitionSetting::Default(false) if config.default_partition == Some(id) => {
                    config.default_partition = None
                }
                _ => {}
            }
        }
        if partition.default_time > Some(partition.max_time) {
            partition.default_time = old_default;
        }
        if partition.priority_tier != old_tier {
            for id in self.jobs.pending().map(|job| job.id).collect::<Vec<_>>() {
                let mut partitions = self.jobs[id].spec.partitions.clone();
                self.order_by_tier(&mut partitions);
                let old = core::mem::replace(&mut self.jobs[id].spec.partitions, partitions);
                self.jobs[id]
                    .while_pending(|pending| _ = pending.listed_partitions.get_or_insert(old));
            }
        }
        let resizes =
            |change: &PartitionChange| matches!(change.setting, PartitionSetting::Nodes(_));
        let (is_resized, swapped) = (changes.iter().any(resizes), [old_qos, qos_of(self)]);
        let is_swapped = |qos| swapped[0] != swapped[1] && swapped.contains(&Some(qos));
        self.accounting.rebase(&self.config, |qos| {
            (is_resized && swapped[1] == Some(qos)) || is_swapped(qos)
        });
    }

    /// It keeps its place, without a name or nodes, so that other partitions keep their ids.
    fn delete_partition(&mut self, id: PartitionId) -> TargetResult {
        require(
            !self
                .jobs
                .unfinished()
                .any(|job| job.spec.partitions.contains(&id)),
            SlurmError::PartitionInUse,
        )?;
        let config = Rc::make_mut(&mut self.config);
        config.default_partition.take_if(|default| *default == id);
        let partition = &mut config.partitions[id.index()];
        *partition = Partition {
            hidden: true,
            priority_job_factor: 0,
            ..Partition::named("", partition.span)
        };
        Ok(())
    }

    /// Works out what is in use from the started jobs, as a restart or any change to a partition does.
    pub(super) fn rebuild(&mut self) {
        self.partition_sizes = measure_partitions(&self.config);
        self.occupancy.rebuild(&self.config, &self.jobs);
        for id in self.jobs.started().map(|job| job.id).collect::<Vec<_>>() {
            self.set_timers(id);
        }
        self.rebuild_gangs();
    }
}
