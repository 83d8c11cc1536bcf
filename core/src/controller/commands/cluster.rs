//! `scontrol` for nodes and partitions.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::targets::TargetResult;
use super::update::require;
use crate::controller::Controller;
use crate::controller::partitions::measure_partitions;
use crate::model::command::{Command, NodeChange, NodeUpdate, PartitionCommand};
use crate::model::config::{NodeShape, Partition, PartitionChange, PartitionSetting};
use crate::model::ids::{JobId, NodeId, PartitionId, UserId};
use crate::model::job::{Job, JobState};
use crate::model::node_state::{BaseState, NodeFlags, NodeState, Power};
use crate::model::reason::{Reason, SlurmError};

impl Controller {
    /// A node that cannot make the change is passed over, and the others still make it.
    pub(super) fn update_nodes(&mut self, command: &Command, update: &NodeUpdate) -> TargetResult {
        require(command.user == UserId::ROOT, SlurmError::InvalidUser)?;
        self.clock.repair_due = true;
        if matches!(update.state, Some(NodeChange::Resume | NodeChange::Undrain)) {
            // Reservations are repaired before a returning node has answered.
            self.repair_reservations();
        }
        let mut answer = Ok(());
        for node in update.nodes.iter() {
            let mut state = self.node_states[node.index()].clone();
            if let Some(reason) = update
                .reason
                .as_ref()
                .filter(|reason| state.reason.as_ref() != Some(reason))
            {
                (state.reason, state.reason_time, state.reason_user) =
                    (Some(reason.clone()), self.now, command.user);
            }
            if let Some(change) = update.state {
                let busy = change.needs_idle_node()
                    && self
                        .jobs_on(node)
                        .any(|job| job.state() == JobState::Running);
                answer = answer.and(change_state(&mut state, change, busy));
                state.span = Some(command.span);
            }
            self.set_node_state(node, state);
            if !self.up.contains(node) {
                self.clear_node(node);
            }
        }
        self.reshape_nodes(update);
        answer
    }

    pub(in crate::controller) fn set_node_state(&mut self, node: NodeId, state: NodeState) {
        for (set, member) in [
            (&mut self.available, state.takes_jobs()),
            (&mut self.up, state.is_up()),
        ] {
            if member {
                set.insert(node)
            } else {
                set.remove(node)
            }
        }
        Rc::make_mut(&mut self.node_states)[node.index()] = state;
    }

    fn jobs_on(&self, node: NodeId) -> impl Iterator<Item = &Job> {
        self.occupancy
            .running_jobs_on(node)
            .map(|(running_job, _)| &self.jobs[running_job.job])
    }

    /// Requeues or ends the jobs on a node that has gone down, with their other parts.
    fn clear_node(&mut self, node: NodeId) {
        let mut ids: Vec<JobId> = self.jobs_on(node).flat_map(Job::parts).collect();
        ids.sort_by_key(|id| self.jobs[*id].rank);
        ids.dedup();
        for id in ids {
            let nodes_of = |id: JobId| self.jobs[id].allocation().map(|held| &held.nodes);
            let job = &self.jobs[id];
            // An earlier part that was only on this node has let go of it, which spares later ones.
            let hit = job
                .parts()
                .filter_map(nodes_of)
                .any(|nodes| nodes.contains(node));
            let Some(mut held) = nodes_of(id)
                .filter(|_| hit && job.state().holds_nodes())
                .cloned()
            else {
                continue;
            };
            if job.spec.options.no_kill && held.len() > 1 {
                held.remove(node);
                self.shrink(id, &held);
            } else if job.spec.may_requeue {
                self.send_back(id);
                let expediting = self.jobs[id].spec.options.expedite;
                self.jobs[id].while_pending(|pending| pending.expediting = expediting);
            } else {
                self.jobs[id].reason.set(Reason::NodeDown);
                self.end(id, JobState::NodeFail);
            }
            // With no node left to answer, it has nothing to wait for.
            if !held.overlaps(&self.up) {
                self.finish_completing(id);
            }
        }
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
        if let Some(features) = &update.features {
            config
                .features
                .values_mut()
                .for_each(|nodes| *nodes -= &update.nodes);
            for feature in features {
                *config.features.entry(feature.clone()).or_default() |= &update.nodes;
            }
            config.features.retain(|_, nodes| !nodes.is_empty());
            self.clock.has_new_features = true;
        }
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
                let id = self.accounting.qos_named(name).ok_or(SlurmError::InvalidQos)?;
                let owner = self.accounting.owner_of_relative(&self.config, id);
                require(owner.is_none(), SlurmError::Other(TAKEN))
            }
            PartitionSetting::Topology(Some(name)) => {
                require(self.config.topologies.contains_key(name), SlurmError::TopologyConfiguration)
            }
            _ => Ok(()),
        })
    }

    fn update_partition(&mut self, id: PartitionId, changes: &[PartitionChange]) {
        let qos_of = |own: &Self| own.accounting.qos_named(own.config.partition(id).qos.as_ref()?);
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
                self.jobs[id].while_pending(|pending| _ = pending.listed_partitions.get_or_insert(old));
            }
        }
        let resizes = |change: &PartitionChange| matches!(change.setting, PartitionSetting::Nodes(_));
        let (is_resized, swapped) = (changes.iter().any(resizes), [old_qos, qos_of(self)]);
        let is_swapped = |qos| swapped[0] != swapped[1] && swapped.contains(&Some(qos));
        self.accounting.rebase(&self.config, |qos| is_resized || is_swapped(qos));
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
        self.refresh_gangs();
    }
}

impl NodeChange {
    const fn needs_idle_node(self) -> bool {
        matches!(self, Self::Future | Self::Idle)
    }
}

fn change_state(state: &mut NodeState, change: NodeChange, busy: bool) -> TargetResult {
    let possible = match change {
        NodeChange::Resume if state.power == Power::PoweringDown => true,
        NodeChange::Resume | NodeChange::Undrain | NodeChange::Idle if state.flags.invalid_reg => {
            false
        }
        NodeChange::Resume => state.can_resume(),
        _ => !(busy || state.base == BaseState::Future && change == NodeChange::Idle),
    };
    require(possible, SlurmError::InvalidNodeTransition)?;
    match change {
        NodeChange::Down => state.base = BaseState::Down,
        NodeChange::Drain => (state.flags.drain, state.flags.fail) = (true, false),
        NodeChange::Fail => (state.flags.drain, state.flags.fail) = (false, true),
        NodeChange::Future => {
            *state = NodeState {
                base: BaseState::Future,
                ..NodeState::default()
            }
        }
        NodeChange::Idle | NodeChange::Resume => {
            // No command makes a node answer, or switches it on.
            *state = NodeState {
                flags: NodeFlags {
                    not_responding: state.flags.not_responding,
                    ..NodeFlags::default()
                },
                power: match state.power {
                    Power::PoweringDown => Power::PoweredDown,
                    power => power,
                },
                ..NodeState::default()
            }
        }
        NodeChange::Undrain => state.flags.drain = false,
    }
    if state.takes_jobs() {
        state.reason = None;
    }
    Ok(())
}
