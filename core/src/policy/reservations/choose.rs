//! Chooses nodes for a reservation that gives only their number, and replaces those that it loses.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::{NodeOrigin, Reservation, Reservations, Site};
use crate::model::command::{ReservationFlag as Flag, Sharing};
use crate::model::config::MemoryRequest;
use crate::model::ids::PartitionId;
use crate::model::job::{Job, JobTable};
use crate::model::node_state::NodeState;
use crate::model::node_state::PowerSets;
use crate::model::reason::SlurmError;
use crate::model::request::JobRequest;
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;
use crate::select::Features;
use crate::select::{self, JobInPartition, NodeRange, Occupancy, StartWindow};

impl Site<'_> {
    fn nodes_where(self, among: &NodeSet, test: impl Fn(&NodeState) -> bool) -> NodeSet {
        among
            .iter()
            .filter(|node| test(&self.node_states[node.index()]))
            .collect()
    }

    pub(super) fn busy_nodes(self) -> NodeSet {
        let mut busy = NodeSet::default();
        for allocation in self.jobs.started().filter_map(|job| job.allocation()) {
            busy |= &allocation.nodes;
        }
        busy
    }
}

impl Reservations {
    /// `count` more nodes of the reservation's partition, from the best group that has that many.
    pub(super) fn choose(
        &self,
        site: Site,
        wanted: &Reservation,
        count: usize,
    ) -> Result<NodeSet, SlurmError> {
        let partition = wanted.partition.ok_or(SlurmError::NoDefaultPartition)?;
        let job = stand_in(site, wanted, partition, count as u32)?;
        let query = JobInPartition {
            config: site.config,
            jobs: &JobTable::default(),
            job: &job,
            partition,
            nodes: NodeRange::exactly(count as u32),
            features: Features::Required,
            preemptible: &[],
            exempt: &[],
            licences: &|_| true,
            completing: &NodeSet::default(),
            power: &PowerSets::default(),
            now: site.now,
            switch_wait_over: true,
        };
        let mut all = &site.config.partition(partition).nodes - &wanted.nodes;
        select::keep_suitable(&query, &mut all, &mut Trace::off());
        let available = site.nodes_where(&all, NodeState::takes_jobs);
        let without = |is_rival: fn(&Reservation) -> bool| {
            let rivals = self
                .iter()
                .filter(|other| is_rival(other) && wanted.coincides(other, site.now));
            rivals.fold(available.clone(), |free, other| &free - &other.nodes)
        };
        let mut groups = Vec::from([
            without(|_| true),
            without(|other| !other.has(Flag::Overlap)),
        ]);
        groups.extend(wanted.may_overlap().then(|| available.clone()));
        if wanted.has(Flag::Maint) {
            groups.extend([site.nodes_where(&all, NodeState::is_up), all]);
        }
        let mut found = groups
            .iter()
            .filter_map(|group| pick(site, wanted, &query, group));
        found.next().ok_or(SlurmError::NodesBusy)
    }

    /// Replaces the nodes that reservations have lost. Slurm does so before backfill and at a tick
    /// if a node or partition has changed, and when a job of a `REPLACE` one starts or ends.
    pub fn repair(&mut self, site: Site) {
        (0..self.list.len()).for_each(|place| self.repair_one(site, place));
    }

    pub(super) fn repair_one(&mut self, site: Site, place: usize) {
        let reservation = &self.list[place];
        let Some(partition) = reservation
            .partition
            .map(|id| &site.config.partition(id).nodes)
        else {
            return;
        };
        if reservation.has(Flag::PartNodes) {
            self.list[place].nodes = partition.clone();
            return;
        }
        if reservation.origin != NodeOrigin::Chosen
            || reservation.has(Flag::Static)
            || reservation.has(Flag::Maint)
        {
            return;
        }
        let mut kept = site.nodes_where(&(&reservation.nodes & partition), NodeState::takes_jobs);
        if reservation.has(Flag::Replace) {
            kept -= &site.busy_nodes();
        }
        let lost = &reservation.nodes - &kept;
        // Where too few are free it settles for half as many, again and again.
        let mut counts = core::iter::successors(Some(lost.len()), |count| Some(count / 2))
            .take_while(|count| *count > 0);
        if let Some(fresh) = counts.find_map(|count| self.choose(site, reservation, count).ok()) {
            kept.extend(lost.iter().take(lost.len() - fresh.len()));
            self.list[place].nodes = &kept | &fresh;
        }
    }
}

fn pick(
    site: Site,
    wanted: &Reservation,
    query: &JobInPartition,
    group: &NodeSet,
) -> Option<NodeSet> {
    let count = query.nodes.min as usize;
    let in_the_way = || {
        site.jobs
            .started()
            .filter(|job| job.times.end.is_none_or(|end| end >= wanted.start))
    };
    let held = || in_the_way().filter_map(|job| Some(&job.allocation()?.nodes));
    let mut free = held().fold(group.clone(), |free, nodes| &free - nodes);
    if !wanted.has(Flag::IgnoreJobs) {
        let window = StartWindow {
            start: site.now,
            give_up: None,
            now_only: false,
        };
        let mut idle = Occupancy::new(site.config);
        return Some(
            select::earliest_start(query, &free, window, &mut idle, &mut Trace::off())?.nodes,
        );
    }
    for nodes in held() {
        if free.len() < count {
            free |= &(nodes & group);
        }
    }
    (free.len() >= count).then(|| free.iter().take(count).collect())
}

/// Slurm chooses as it would for an exclusive job of this size.
fn stand_in(
    site: Site,
    wanted: &Reservation,
    partition: PartitionId,
    count: u32,
) -> Result<Job, SlurmError> {
    let read = |text| select::read_constraint(text, site.config, true);
    let constraint = wanted.features.as_deref().map(read).transpose();
    let request = JobRequest {
        min_nodes: count,
        max_nodes: Some(count),
        tasks: Some(count),
        cpus_per_task: 1,
        min_cpus: count,
        min_cpus_per_node: 1,
        memory: Some(MemoryRequest::PerNode(0)),
        sharing: Sharing::Exclusive,
        constraint: constraint.map_err(|_| SlurmError::InvalidFeature)?,
        ..JobRequest::default()
    };
    Ok(Job {
        request: Rc::new(request),
        partition,
        ..Job::default()
    })
}
