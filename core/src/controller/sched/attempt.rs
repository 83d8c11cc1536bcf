//! Trying one job on the nodes: its limits, its reservation, the selection, and what follows.
//!
//! `KillWait` and `MessageTimeout` set how long a job that has preempted waits before it does so
//! again.

use alloc::format;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::selection::{self, TriedJob};
use super::start_failure::StartFailure;
use super::turn::blocked;
use crate::controller::Controller;
use crate::model::allocation::Allocation;
use crate::model::command::ReservationFlag;
use crate::model::config::PreemptAction;
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::node_state::BaseState;
use crate::model::obstacle::pass::{PassNote, PassObstacle};
use crate::model::reason::{Reason, SlurmError};
use crate::model::reserved::ReservedPart;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::{Note, Stage, Trace};
use crate::policy::limits::SelectedResources;
use crate::policy::reservations::{Unusable, Usable};
use crate::select::topology::ChoiceError;
use crate::select::{
    self, Candidates, Features, NodeRange, NodeScope, Placement, Shortfall, Test, Unsuitable,
};

use super::admission::{self, may_use_partition, within_limits};
pub use super::admission::{group_admits, is_limit};

const MAINTENANCE: &str = "ReqNodeNotAvail, Reserved for maintenance";

/// The nodes that a pass lets a job try.
#[derive(Clone, Copy)]
pub(super) struct OfferedNodes<'a> {
    /// The nodes that take jobs, less those in `kept`.
    pub open: &'a NodeSet,
    pub kept: &'a [(JobId, NodeSet)],
    /// The job is treated as if it had excluded all others.
    pub within: Option<&'a NodeSet>,
}

/// How soon a job that has had others preempted may do so again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Preempts {
    /// From its [`next_strike`] on.
    AfterKillWait,
    /// The victims so far were those of another task of its array.
    AtOnce,
}

/// The nodes with which the main pass and the test at submission begin. Older releases count those
/// that are due back from a reboot, and then find them busy.
pub fn open_nodes(controller: &Controller) -> NodeSet {
    match controller.config.rules.starts_on_nodes_due_back {
        true => controller.available.clone(),
        false => &controller.available | &controller.power.expected_back,
    }
}

/// The test at submission: could the job run in its present partition, QOS and reservation?
pub fn test(
    controller: &mut Controller,
    job: JobId,
    features: Features,
    trace: &mut Trace,
) -> Result<(), StartFailure> {
    let open = open_nodes(controller);
    let offer = OfferedNodes {
        open: &open,
        kept: &[],
        within: None,
    };
    let job = TriedJob {
        features,
        ..TriedJob::as_it_is(&controller.jobs[job])
    };
    Attempt {
        controller,
        job,
        offer,
        test: Test::Ever,
        trace,
    }
    .place()
    .map(drop)
}

/// Starts the job if it can, or has others preempted for it. Gives the record that runs.
pub(super) fn start(
    controller: &mut Controller,
    job: TriedJob,
    offer: OfferedNodes,
    preempts: Preempts,
    trace: &mut Trace,
) -> Result<JobId, StartFailure> {
    let mut attempt = Attempt::now(controller, job, offer, trace);
    let Placement {
        allocation,
        victims,
    } = attempt.place()?;
    attempt.displace(&victims, preempts)?;
    let licence = controller.stock(job).choose(&controller.jobs[job.id]);
    let started = controller.launch(job.id, job.time_limit, allocation);
    controller.replace_reserved_nodes(started, Some(offer.open));
    controller.jobs[started].licences.chosen = licence;
    let job = &controller.jobs[started];
    if let Some(held) = job.allocation().filter(|_| job.is_configuring()) {
        trace.enter(Stage::Outcome);
        trace.note(|| {
            Note::Pass(PassNote::Boots(
                held.nodes
                    .iter()
                    .filter(|node| !controller.power.is_on(*node))
                    .collect(),
            ))
        });
    }
    Ok(started)
}

/// What [`start`] would give the job, once any victims are gone.
pub(super) fn rehearse(
    controller: &mut Controller,
    job: TriedJob,
    offer: OfferedNodes,
    trace: &mut Trace,
) -> Result<Allocation, StartFailure> {
    let placement = Attempt::now(controller, job, offer, trace).place()?;
    Ok(placement.allocation)
}

/// When a job that has had others preempted may do so again.
pub(super) fn next_strike(controller: &Controller, job: &Job) -> Option<Instant> {
    let settings = &controller.config.jobs;
    Some(job.preemption.preempting_since? + settings.kill_wait + settings.message_timeout)
}

struct Attempt<'a> {
    controller: &'a mut Controller,
    job: TriedJob,
    offer: OfferedNodes<'a>,
    test: Test,
    trace: &'a mut Trace,
}

/// What other people's reservations leave to a job.
struct Unreserved {
    nodes: NodeSet,
    reduced: bool,
    maintenance: bool,
    parts: Vec<ReservedPart>,
}

impl<'a> Attempt<'a> {
    fn now(
        controller: &'a mut Controller,
        job: TriedJob,
        offer: OfferedNodes<'a>,
        trace: &'a mut Trace,
    ) -> Self {
        Self {
            controller,
            job,
            offer,
            test: Test::Now,
            trace,
        }
    }

    fn place(&mut self) -> Result<Placement, StartFailure> {
        self.trace.enter(Stage::Limits);
        within_limits(self.controller, self.job, self.trace).inspect_err(|_| {
            if self.test == Test::Now {
                admission::note_partition_bars(self.controller, self.job.id, self.trace);
            }
        })?;
        may_use_partition(self.controller, self.job.id, self.trace)?;
        self.is_released()?;
        self.trace.enter(Stage::UsableNodes);
        let usable = self.own_nodes()?;
        let candidates = self.candidates(&usable.nodes)?;
        let nodes = match admission::node_range(self.controller, self.job.id, self.trace) {
            Ok(nodes) => nodes,
            Err(failure) if failure.error == SlurmError::PartitionConfiguration => {
                let least = self.controller.jobs[self.job.id].request.min_nodes;
                self.check_selection(least, None, None)?;
                return Err(self.fail(failure.error, Reason::PartitionNodeLimit));
            }
            Err(failure) => return Err(failure),
        };
        self.has_existing_licences()?;
        let unreserved = self.unreserved(usable);
        let placed = self.select(nodes, &candidates, &unreserved);
        let (allocation, tried) = match &placed {
            Ok(Placement {
                allocation,
                victims,
            }) => (
                victims.is_empty().then_some(allocation),
                Some(&allocation.nodes),
            ),
            Err(failure) => (None, failure.possible.as_ref()),
        };
        if let (
            Ok(Placement {
                allocation: forecast,
                ..
            }),
            None,
        ) = (&placed, allocation)
        {
            admission::foresee(self.controller, self.job.id, &forecast.nodes);
        }
        let node_count = tried.map(|nodes| nodes.len() as u32);
        if let Some(count) = node_count {
            (self.controller.jobs).revise_estimate(self.job.id, |estimate| estimate.nodes = count);
        }
        // A limit outranks a lack of nodes, so that backfill keeps none for a job that is over one.
        self.check_selection(node_count.unwrap_or(nodes.wanted), allocation, tried)?;
        let needs_boots =
            |nodes: &&NodeSet| self.test == Test::Now && nodes.overlaps(&self.controller.power.off);
        if let Some(Err(obstacle)) = tried
            .filter(needs_boots)
            .map(|nodes| self.controller.may_power(nodes))
        {
            blocked(self.trace, obstacle);
            return Err(self.fail(SlurmError::MaxPoweredNodes, Reason::MaxPoweredUpNodes));
        }
        placed.map_err(|failure| self.report(&failure, &unreserved))
    }

    fn is_released(&mut self) -> Result<(), StartFailure> {
        if self.controller.jobs[self.job.id].priority.value > 0 {
            return Ok(());
        }
        let job = &mut self.controller.jobs[self.job.id];
        if !matches!(*job.reason, Reason::BadConstraints | Reason::JobHeldUser) {
            job.reason.set_under_detail(Reason::JobHeldAdmin);
        }
        Err(SlurmError::JobHeld.into())
    }

    /// `allow_zero_lic` lets a job ask for more than there are, which even the test at submission minds.
    fn has_existing_licences(&mut self) -> Result<(), StartFailure> {
        let (config, job) = (&self.controller.config, &self.controller.jobs[self.job.id]);
        let mut lacking = job
            .licences
            .asked
            .iter()
            .map(|&(licence, count)| count > config.licences[licence].1);
        let lacks = if job.licences.any {
            lacking.all(|lacks| lacks)
        } else {
            lacking.any(|lacks| lacks)
        };
        if self.test == Test::Now || config.select.linear || !lacks {
            return Ok(());
        }
        selection::note_licences(self.controller, self.job, self.trace);
        Err(self.fail(SlurmError::LicencesBusy, Reason::Licenses))
    }

    /// The nodes of the job's reservation, or all.
    fn own_nodes(&mut self) -> Result<Usable, StartFailure> {
        if self.controller.jobs[self.job.id].reservation.is_none() {
            return Ok(Usable::all(&self.controller.config, self.controller.now));
        }
        let now = self.controller.now;
        let usable = selection::usable_nodes(self.controller, self.job, now, false, self.trace);
        let required = self.controller.jobs[self.job.id]
            .request
            .required_nodes
            .as_ref();
        let failure = match usable {
            Ok(usable) if required.is_some_and(|nodes| !nodes.is_subset(&usable.nodes)) => {
                let nodes = Rc::new(
                    required
                        .map(|nodes| nodes - &usable.nodes)
                        .unwrap_or_default(),
                );
                blocked(self.trace, PassObstacle::RequiredNodesTaken { nodes });
                StartFailure::unsuitable(Some("Required nodes outside of the reservation"))
            }
            Ok(usable) if usable.reduced && usable.nodes.is_empty() => {
                return Err(self.fail_for_maintenance());
            }
            Ok(usable) => return Ok(usable),
            Err(Unusable::NotYet(_)) => SlurmError::ReservationNotUsable.into(),
            Err(Unusable::Busy) => SlurmError::NodesBusy.into(),
            Err(_) => StartFailure::unsuitable(Some("Problem using reservation")),
        };
        self.controller.jobs[self.job.id]
            .reason
            .set(Reason::Reservation);
        Err(failure)
    }

    fn candidates(&mut self, usable: &NodeSet) -> Result<Candidates, StartFailure> {
        let controller = &*self.controller;
        let within = self.offer.within.map(|within| within & usable);
        let reservation = controller.reservation_of(self.job.id);
        let flexible = reservation.filter(|reservation| reservation.has(ReservationFlag::Flex));
        let counted = controller
            .limits()
            .counted_nodes(&controller.jobs[self.job.id]);
        let scope = NodeScope {
            usable: within.as_ref().unwrap_or(usable),
            inside_flex: flexible.map(|reservation| &reservation.nodes),
            already_counted: counted.as_ref(),
        };
        let query = selection::bare_query(controller, self.job);
        Candidates::new(&query, scope, self.trace).map_err(|unsuitable| match unsuitable {
            Unsuitable::NoNode(message) => {
                self.controller.jobs[self.job.id]
                    .reason
                    .set(Reason::BadConstraints);
                StartFailure::unsuitable(message)
            }
            Unsuitable::RequiredNode => StartFailure::unsuitable(None),
        })
    }

    fn unreserved(&mut self, own: Usable) -> Unreserved {
        let controller = &mut *self.controller;
        let job = &controller.jobs[self.job.id];
        let partition = &controller.config.partition(job.partition).nodes;
        selection::note_closed_nodes(controller, partition, self.offer.kept, self.trace);
        let (mut nodes, mut maintenance) = (self.offer.open.clone(), false);
        let (mut reduced, mut parts) = (own.reduced, own.parts);
        if job.reservation.is_none() && controller.reservations.iter().next().is_some() {
            match selection::usable_nodes(controller, self.job, controller.now, false, self.trace) {
                Ok(usable) => {
                    nodes &= &usable.nodes;
                    (reduced, parts) = (usable.reduced, usable.parts);
                }
                Err(unusable) => {
                    nodes.clear();
                    maintenance = unusable == Unusable::Maintenance;
                }
            }
        }
        Unreserved {
            nodes,
            reduced: reduced && self.test == Test::Now,
            maintenance,
            parts,
        }
    }

    fn select(
        &mut self,
        nodes: NodeRange,
        candidates: &Candidates,
        unreserved: &Unreserved,
    ) -> Result<Placement, select::PlacementFailure> {
        let up = &unreserved.nodes;
        let placed = self.job.select(
            self.controller,
            nodes,
            &unreserved.parts,
            self.trace,
            |query, occupancy, cache, trace| {
                select::place(query, candidates, up, self.test, occupancy, cache, trace)
            },
        );
        let cpus = match &placed {
            Ok(placement) => Some(placement.allocation.cpus()),
            Err(failure) => failure.counted_cpus,
        };
        if let Some(cpus) = cpus {
            (self.controller.jobs).revise_estimate(self.job.id, |estimate| estimate.cpus = cpus);
        }
        placed
    }

    fn check_selection(
        &mut self,
        node_count: u32,
        allocation: Option<&Allocation>,
        tried_on: Option<&NodeSet>,
    ) -> Result<(), StartFailure> {
        if self.test == Test::Ever {
            return Ok(());
        }
        let estimate = admission::estimated(&self.controller.jobs[self.job.id], node_count);
        let selection = SelectedResources {
            allocation,
            tried_on,
            ..estimate
        };
        admission::selection_within_limits(self.controller, self.job, selection, self.trace)
    }

    /// Gives a failed selection Slurm's reason and error.
    fn report(
        &mut self,
        failure: &select::PlacementFailure,
        unreserved: &Unreserved,
    ) -> StartFailure {
        let error = match failure.cause {
            Shortfall::Never(Some(ChoiceError::Impossible)) => SlurmError::TopologyConfiguration,
            Shortfall::Never(_) if unreserved.reduced => {
                return self.fail(SlurmError::ReservationBusy, Reason::Reservation);
            }
            Shortfall::Never(_) | Shortfall::Impossible => SlurmError::NodeConfiguration,
            Shortfall::Licences => {
                selection::note_licences(self.controller, self.job, self.trace);
                return self.fail(SlurmError::LicencesBusy, Reason::Licenses);
            }
            Shortfall::Unavailable if unreserved.maintenance => return self.fail_for_maintenance(),
            Shortfall::Unavailable => return self.fail_for_unavailable_nodes(),
            Shortfall::Busy(Some(ChoiceError::Topology(complaint))) => {
                SlurmError::TopologyBusy(complaint)
            }
            Shortfall::Busy(_) => SlurmError::NodesBusy,
        };
        let job = &mut self.controller.jobs[self.job.id];
        job.reason.set(Reason::Resources);
        if failure.holds_job {
            job.reason.set(Reason::JobHeldAdmin);
            job.priority.value = 0;
        } else if let SlurmError::TopologyBusy(complaint) = error {
            job.reason.set_with_detail(Reason::Resources, complaint);
        }
        error.into()
    }

    fn fail(&mut self, error: SlurmError, reason: Reason) -> StartFailure {
        self.controller.jobs[self.job.id].reason.set(reason);
        error.into()
    }

    fn fail_for_maintenance(&mut self) -> StartFailure {
        let job = &mut self.controller.jobs[self.job.id];
        job.reason
            .set_with_detail(Reason::ReqNodeNotAvail, MAINTENANCE);
        SlurmError::ReservationBusy.into()
    }

    /// Slurm names the nodes that are down, and takes any others to be reserved.
    fn fail_for_unavailable_nodes(&mut self) -> StartFailure {
        let Controller {
            config,
            jobs,
            up,
            node_states,
            passes,
            ..
        } = &mut *self.controller;
        let job = &jobs[self.job.id];
        let healthy = match config.rules.unavailable_means_down {
            true => &*up,
            false => self.offer.open,
        };
        let mut down = &config.partition(job.partition).nodes - healthy;
        down.retain(|node| node_states[node.index()].base != BaseState::Future);
        if let Some(required) = &job.request.required_nodes {
            down &= required;
        }
        let last = passes
            .unavailable
            .take()
            .filter(|(nodes, _)| *nodes == down);
        let detail = last.map_or_else(
            || match down.is_empty() {
                true => "ReqNodeNotAvail, May be reserved for other job".into(),
                false => format!(
                    "ReqNodeNotAvail, UnavailableNodes:{}",
                    config.hostlist(&down)
                )
                .into(),
            },
            |(_, detail)| detail,
        );
        passes.unavailable = Some((down, detail.clone()));
        if job.reason != Reason::ReqNodeNotAvail || job.reason.detail() != Some(&detail) {
            (jobs[self.job.id].reason).set_with_detail(Reason::ReqNodeNotAvail, detail);
        }
        SlurmError::NodeNotAvailable.into()
    }

    /// Fails if the job must wait for a victim to go. It preempts nobody more while an earlier
    /// round may still be taking effect.
    fn displace(&mut self, victims: &[JobId], preempts: Preempts) -> Result<(), StartFailure> {
        if victims.is_empty() {
            return Ok(());
        }
        let controller = &mut *self.controller;
        let (config, now) = (Rc::clone(&controller.config), controller.now);
        let may_strike = preempts == Preempts::AtOnce
            || next_strike(controller, &controller.jobs[self.job.id]) <= Some(now);
        let (mut awaited, mut struck) = (Vec::new(), Vec::new());
        for &victim in victims {
            let (rules, record) = (controller.preemption(), &controller.jobs[victim]);
            let action = rules.action(record);
            let grace = rules.grace(record, &controller.jobs[self.job.id]);
            let stays = action == PreemptAction::Suspend && config.preemption.mode.gang;
            if action == PreemptAction::Off {
                continue;
            }
            awaited.extend((!stays).then_some(victim));
            if stays || may_strike {
                controller.preempt(victim, self.job.id, action, grace);
                struck.push((victim, action));
            }
        }
        self.trace.enter(Stage::Outcome);
        if !struck.is_empty() {
            self.trace.note(|| Note::Pass(PassNote::Displaced(struck)));
        }
        if awaited.is_empty() {
            return Ok(());
        }
        if may_strike {
            let job = &mut controller.jobs[self.job.id];
            job.preemption.preempting_since = Some(now);
            job.while_pending(|pending| pending.preempting = true);
            controller.jobs.unvet(self.job.id);
        }
        blocked(
            self.trace,
            PassObstacle::Preempting {
                victims: awaited.into(),
            },
        );
        Err(StartFailure {
            has_preempted: may_strike,
            ..self.fail(SlurmError::NodesBusy, Reason::Resources)
        })
    }
}
