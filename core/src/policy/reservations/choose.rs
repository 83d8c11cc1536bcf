//! Chooses a reservation's nodes, cores and GRES: "Choosing its nodes" in `docs/rules/reservations.md`.

use alloc::collections::BTreeSet;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::size::Size;
use super::{Outcome, Reservation, Reservations, Site, require};
use crate::model::allocation::Allocation;
use crate::model::command::{Distribution, ReservationFlag as Flag, Sharing, Spread};
use crate::model::config::MemoryRequest;
use crate::model::constraint::{Constraint, Operator};
use crate::model::gres::GresRequest;
use crate::model::ids::PartitionId;
use crate::model::job::Job;
use crate::model::node_state::PowerSets;
use crate::model::reason::SlurmError;
use crate::model::request::JobRequest;
use crate::model::reserved::ReservedPart;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::model::trace::Trace;
use crate::select::{self, Features, JobInPartition, NodeRange, Occupancy, StartWindow};

/// The most nodes of a reservation that gives no number of them.
const ANY_NUMBER: u32 = 500_000;

pub(super) const TOO_FEW_CORES: SlurmError =
    SlurmError::Other("Core count for reservation node list is not consistent!");

/// What is looked for.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub site: Site<'a>,
    pub wanted: &'a Reservation,
    pub size: &'a Size,
    pub among: &'a NodeSet,
    /// Nodes that it has already, which count toward its counts of features.
    pub kept: &'a NodeSet,
}

/// One step of the search: nodes, and what partial reservations have of them.
struct Step {
    nodes: NodeSet,
    reserved: Vec<ReservedPart>,
}

impl Reservations {
    /// Only a partial reservation's answer has shares.
    pub(super) fn choose(&self, search: Search) -> Outcome<Allocation> {
        let Search {
            site, wanted, size, ..
        } = search;
        require(
            size.all_cores()
                .is_none_or(|cores| cores >= size.nodes.unwrap_or(1)),
            TOO_FEW_CORES,
        )?;
        let read = |text| select::read_constraint(text, site.config, true);
        let constraint = wanted.features.as_deref().map(read).transpose();
        let constraint = constraint.map_err(|_| SlurmError::InvalidFeature)?;
        let mut steps = self.steps(search);
        if let Some((constraint, last)) = constraint.as_ref().zip(steps.last()) {
            let has_alternatives = constraint.has_in_brackets(Operator::Or);
            require(!has_alternatives, SlurmError::InvalidFeature)?;
            if constraint.has_counts() {
                return search
                    .by_counts(constraint, last)
                    .ok_or(SlurmError::NodesBusy);
            }
            let mut matching = last.nodes.clone();
            select::keep_matching(site.config, constraint, &mut matching);
            let suffice = matching.len() >= size.nodes.unwrap_or(0) as usize;
            require(suffice, SlurmError::NodeConfiguration)?;
            steps.iter_mut().for_each(|step| step.nodes &= &matching);
        }
        let mut found = steps.iter().filter_map(|step| search.pick(step));
        found.next().ok_or(SlurmError::NodesBusy)
    }

    fn steps(&self, search: Search) -> Vec<Step> {
        let Search {
            site,
            wanted,
            among,
            ..
        } = search;
        let all_of = |nodes| Step {
            nodes,
            reserved: Vec::new(),
        };
        let without = |is_rival: &dyn Fn(&Reservation) -> bool| {
            let mut step = all_of(among & site.available);
            let rivals = self.iter().filter(|other| is_rival(other));
            for other in rivals.filter(|other| wanted.coincides(other, site.now)) {
                match other.reserved_part(false, wanted.end) {
                    Some(part) if search.size.cores.is_some() => step.reserved.push(part),
                    Some(part) => step.reserved.push(without_cores(part)),
                    None => step.nodes -= &other.nodes,
                }
            }
            step
        };
        let rules = &site.config.rules;
        let gives_way = |other: &Reservation| {
            (other.has(Flag::Overlap) && rules.reservation_takes_overlap_nodes)
                || (other.has(Flag::Maint) && rules.reservation_takes_maintenance_nodes)
        };
        let mut steps = Vec::from([without(&|_| true), without(&|other| !gives_way(other))]);
        steps.extend(wanted.may_overlap().then(|| all_of(among & site.available)));
        if wanted.has(Flag::Maint) {
            steps.extend([among & site.up, among.clone()].map(all_of));
        }
        steps
    }
}

fn without_cores(mut part: ReservedPart) -> ReservedPart {
    let shares = part.held.shares.by_node().map(|(node, share)| {
        let mut share = share.on(node);
        share.cores = Default::default();
        share
    });
    Rc::make_mut(&mut part.held).shares = shares.collect();
    part
}

impl<'a> Search<'a> {
    /// What jobs hold until `start` or longer.
    fn in_the_way(self, start: Instant) -> impl Iterator<Item = &'a Rc<Allocation>> {
        let started = self.site.jobs.started();
        let lasting = started.filter(move |job| job.times.end.is_none_or(|end| end >= start));
        lasting.filter_map(Job::allocation)
    }

    fn by_counts(self, constraint: &Constraint, step: &Step) -> Option<Allocation> {
        let more = |found: &NodeSet, among: &NodeSet, count: usize| {
            let step = Step {
                nodes: &(&step.nodes & among) - found,
                reserved: Vec::new(),
            };
            let size = &Size {
                by_cores: self.size.by_cores,
                ..Size::more_nodes(count)
            };
            match count {
                0 => Some(found.clone()),
                _ => Some(found | &Search { size, ..self }.pick(&step)?.nodes),
            }
        };
        let mut nodes = NodeSet::default();
        for operand in constraint.operands() {
            let count = operand.count.unwrap_or(1);
            let having = select::nodes_with(self.site.config, operand);
            let lacking = (count as usize).saturating_sub(having.overlap_len(self.kept));
            nodes = more(&nodes, &having, lacking)?;
        }
        let rest = (self.size.nodes.unwrap_or(0) as usize).saturating_sub(nodes.len());
        Some(Allocation {
            nodes: more(&nodes, &step.nodes, rest)?,
            ..Allocation::default()
        })
    }

    fn pick(self, step: &Step) -> Option<Allocation> {
        let Self { wanted, size, .. } = self;
        let is_new = wanted.name.is_empty();
        let start = match wanted.lead {
            Some(_) if !is_new => Instant(i64::MIN),
            _ => wanted.start,
        };
        let held = || self.in_the_way(start).map(|held| &held.nodes);
        let mut free = step.nodes.clone();
        if size.cores.is_none() {
            held().for_each(|nodes| free -= nodes);
        }
        let ignores_jobs = wanted.has(Flag::IgnoreJobs);
        let mut found = self.place(&free, &step.reserved, start);
        for nodes in held().filter(|_| ignores_jobs && size.cores.is_none()) {
            if found.is_none() {
                free |= &(nodes & &step.nodes);
                found = self.place(&free, &step.reserved, start);
            }
        }
        found
    }

    fn place(
        self,
        nodes: &NodeSet,
        reserved: &[ReservedPart],
        start: Instant,
    ) -> Option<Allocation> {
        let Self {
            site, wanted, size, ..
        } = self;
        let whole = |nodes| Allocation {
            nodes,
            ..Allocation::default()
        };
        let least = size.nodes.unwrap_or(1);
        let looks_ahead = site.config.rules.reservation_chosen_at_its_start;
        if nodes.len() < least as usize {
            return None;
        } else if wanted.has(Flag::IgnoreJobs) && !size.is_partial() && looks_ahead {
            return Some(whole(nodes.iter().take(least as usize).collect()));
        }
        let partition = wanted.partition?;
        let job = Job {
            request: Rc::new(self.stand_in(partition)),
            partition,
            ..Job::default()
        };
        let most = size.nodes.unwrap_or(ANY_NUMBER);
        let query = JobInPartition {
            config: site.config,
            jobs: site.jobs,
            job: &job,
            partition,
            nodes: NodeRange {
                min: least,
                wanted: match site.config.rules.reservation_takes_most_nodes {
                    true => most,
                    false => least,
                },
                max: most,
            },
            features: Features::Required,
            preemptible: &[],
            exempt: &[],
            reserved: if size.is_partial() { reserved } else { &[] },
            licences: &|_| true,
            completing: &NodeSet::default(),
            power: &PowerSets::default(),
            now: site.now,
            switch_wait_over: true,
        };
        if size.is_partial() {
            return self.place_part(&query, nodes, start);
        }
        let window = StartWindow {
            start: site.now,
            give_up: None,
            now_only: false,
        };
        let mut occupancy = match looks_ahead {
            true => Occupancy::new(site.config),
            false => site.occupancy.clone(),
        };
        let found =
            select::earliest_start(&query, nodes, window, &mut occupancy, &mut Trace::off())?;
        Some(whole(found.nodes))
    }

    fn place_part(
        self,
        query: &JobInPartition,
        nodes: &NodeSet,
        start: Instant,
    ) -> Option<Allocation> {
        let site = self.site;
        let at = |query: &JobInPartition, moment| {
            select::allocation_at(query, nodes, moment, &mut site.occupancy.clone())
        };
        if site.config.rules.reservation_chosen_at_its_start {
            return at(query, start);
        }
        let mut reserved = query.reserved.to_vec();
        if self.size.cores.is_some() && !self.wanted.has(Flag::IgnoreJobs) {
            reserved.extend(self.in_the_way(start).map(|held| ReservedPart {
                window: self.wanted.window(),
                job_end: self.wanted.end,
                is_own: false,
                lingers: false,
                held: held.clone(),
                gres: Rc::default(),
            }));
        }
        let query = JobInPartition {
            reserved: &reserved,
            ..*query
        };
        let ends = site.jobs.started().filter_map(|job| job.times.end);
        let after_ends = ends.map(|end| end + Duration(1));
        let moments: BTreeSet<Instant> = after_ends.chain([site.now.min(start)]).collect();
        moments.into_iter().find_map(|moment| at(&query, moment))
    }

    /// The job that Slurm places in the reservation's stead.
    fn stand_in(self, partition: PartitionId) -> JobRequest {
        let (size, config) = (self.size, self.site.config);
        let nodes = size.nodes.unwrap_or(1);
        let plain = JobRequest {
            min_nodes: nodes,
            max_nodes: Some(size.nodes.unwrap_or(ANY_NUMBER)),
            cpus_per_task: 1,
            min_cpus: size.all_cores().unwrap_or(nodes),
            min_cpus_per_node: 1,
            memory: Some(MemoryRequest::PerNode(0)),
            ..JobRequest::default()
        };
        if !size.by_cores {
            return JobRequest {
                tasks: Some(nodes),
                sharing: Sharing::Exclusive,
                ..plain
            };
        }
        let on_each = size
            .cores
            .filter(|_| size.cores_per_node && size.nodes.is_some());
        let gres = size.gres.iter().map(|(kind, count)| GresRequest {
            kind: kind.clone(),
            per_job: if size.per_node { 0 } else { *count },
            per_node: if size.per_node { *count } else { 0 },
            total: count.saturating_mul(if size.per_node { nodes.into() } else { 1 }),
            ..GresRequest::default()
        });
        let memory = config
            .partition(partition)
            .defaults
            .memory
            .or(config.select.defaults.memory);
        JobRequest {
            tasks: size.all_cores(),
            is_reservation: true,
            tasks_per_core: Some(1),
            threads_per_core: Some(1),
            tasks_per_node: size.cores_per_node.then(|| on_each.unwrap_or(1)),
            min_cpus_per_node: on_each.unwrap_or(1),
            memory: memory
                .filter(|_| size.is_partial() && config.rules.reservation_has_default_memory)
                .or(plain.memory),
            gres: gres.collect(),
            enforce_binding: !size.gres.is_empty(),
            distribution: Distribution {
                nodes: Some(Spread::Block),
                ..Distribution::default()
            },
            ..plain
        }
    }
}
