//! Loading a `-- state --` section. Its jobs were accepted once, so nothing refuses them now, but what
//! can't be loaded as it stands is reported.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::arrays::ArraySpec;
use super::submit::draft::JobSubmission;
use super::submit::request::{cap_nodes_by_tasks, read_features, read_nodes, widen_node_list};
use super::{Controller, EventKind};
use crate::model::allocation::{Allocation, NodeShare};
use crate::model::command::{Action, ReservationCommand};
use crate::model::diagnostic::Diagnostic;
use crate::model::gres::{GresAllocation, GresKind};
use crate::model::ids::{JobId, JobLabel, NodeId};
use crate::model::job::{ArrayPart, ArrayTasks, HetPart, Job, JobReason, JobState, Suspension};
use crate::model::option::JobOption;
use crate::model::reason::Reason;
use crate::model::scenario::{HeldGres, StartJob, StartState};
use crate::model::span::Span;
use crate::model::time::Duration;
use crate::model::trace::Trace;
use crate::policy::{dependency, priority};
use crate::select::gres::GresReader;
use crate::syntax::limits;

impl Controller {
    pub(super) fn load(&mut self, start: &StartState) {
        let config = self.config.clone();
        for (index, node) in config.nodes.iter().enumerate() {
            self.set_node_state(NodeId::new(index), node.initial_state.clone());
        }
        for command in &start.setup {
            let outcome = if let Action::Reservation(change) = &command.action
                && let ReservationCommand::Create(options) = &**change
            {
                let (reservations, site) = self.reservations_mut();
                let restored = reservations.restore(site, options, command.span);
                restored.map_err(|error| error.to_string())
            } else {
                self.apply(command, &mut Trace::off())
                    .map(drop)
                    .map_err(|refusal| refusal.message)
            };
            if let Err(error) = outcome {
                let error = error.split_whitespace().collect::<Vec<_>>().join(" ");
                self.report_loss(
                    command.span,
                    format!("This plays no part, as Slurm would refuse it: {error}"),
                );
            }
        }
        for line in self.accounting.restore_usage(&start.usage) {
            self.report_loss(
                line.span,
                "This usage plays no part, as no `sacctmgr` line above adds its owner.".into(),
            );
        }
        self.accounting.rebase(&self.config, |_| true);
        self.accounting.last_round = start.now;
        self.start_nodes(start);
        if self.config.partitions.is_empty() {
            if let Some(first) = start.jobs.first() {
                self.report_loss(
                    first.span,
                    "These jobs play no part, as there is no partition.".into(),
                );
            }
            return;
        }
        for saved in &start.jobs {
            self.load_job(saved, start);
        }
        let (reservations, site) = self.reservations_mut();
        reservations.restore_gres(site);
        for saved in start
            .jobs
            .iter()
            .filter(|saved| saved.options.dependency.is_some() || saved.dependency.is_some())
        {
            if let Some(mut job) = self
                .jobs
                .get(saved.id)
                .filter(|job| job.is_pending())
                .cloned()
            {
                let text = saved.options.dependency.as_deref().unwrap_or_default();
                job.spec.dependencies = dependency::recall(text, &self.config, &self.jobs);
                if let Some(shown) = &saved.dependency {
                    job.spec.dependencies =
                        dependency::as_shown(&self.jobs, &job, shown, &self.config.rules);
                }
                self.jobs[saved.id] = job;
            }
        }
        if !start.jobs.is_empty() {
            priority::round(&mut self.accounting, &self.config, &mut self.jobs, self.now);
        }
        for saved in &start.jobs {
            if let Some(priority) = saved.priority.filter(|_| self.jobs.get(saved.id).is_some()) {
                self.jobs[saved.id].priority.value = priority;
            }
        }
        self.recall_estimates();
        (self.pass_wanted, self.nodes_freed) = (false, false);
        self.touch();
    }

    fn report_loss(&mut self, span: Span, message: String) {
        if self.losses.len() < limits::DIAGNOSTICS {
            Rc::make_mut(&mut self.losses).push(Diagnostic::warning(span, message));
        }
    }

    /// A limit is tested against what the job would be given, which no report shows.
    fn recall_estimates(&mut self) {
        let limited = self
            .jobs
            .pending_from(0)
            .filter(|job| matches!(*job.reason, Reason::Limit(_)));
        let limited: Vec<JobId> = limited.map(|job| job.id).collect();
        let mut trial = self.clone();
        for id in limited {
            trial.try_on_nodes(id, &mut Trace::off()).ok();
            self.jobs[id].estimate.cpus = trial.jobs[id].estimate.cpus;
        }
    }

    fn load_job(&mut self, saved: &StartJob, start: &StartState) {
        let (mut job, refused) = self.rebuild_request(saved);
        let state = JobState::named(&saved.state);
        if !refused.is_empty() && !state.is_finished() {
            let (id, options) = (saved.id, refused.join("` and `"));
            self.report_loss(saved.span, format!("Job {id} is kept without its `{options}`, which the cluster as described here would refuse."));
        }
        (job.id, job.imported.stand_in) = (saved.id, saved.stand_in);
        (job.spec.span, job.spec.body, job.history.restarts) =
            (saved.span, saved.body, saved.restarts);
        (job.times.submitted, job.times.accruing_since) = (saved.submitted, saved.accruing_since);
        (job.times.eligible, job.times.start, job.times.end) = (
            saved.eligible.or(job.times.eligible),
            saved.start,
            saved.end,
        );
        job.while_pending(|pending| pending.planned_nodes.clone_from(&saved.planned_nodes));
        job.reason = saved
            .reason
            .as_deref()
            .map(JobReason::read)
            .unwrap_or_default();
        match saved.label {
            Some(JobLabel::ArrayTask(id, task)) => {
                job.array = Some(ArrayPart {
                    id,
                    tasks: ArrayTasks::One(task),
                })
            }
            Some(JobLabel::HetPart(leader, offset)) => job.het = het_part(start, leader, offset),
            _ => {}
        }
        if state.is_finished() {
            job.phase = job.phase.ended(state);
        }
        self.jobs.insert(job);
        let spec = saved
            .options
            .array
            .as_ref()
            .and_then(|text| ArraySpec::recall(text));
        match (spec, saved.label) {
            (Some(spec), Some(JobLabel::ArrayTask(array, _))) => {
                self.jobs.array_mut(array).throttle = spec.throttle
            }
            (Some(spec), _) => self.make_array(saved.id, spec),
            _ => {}
        }
        match saved.priority.or(saved.options.hold.then_some(0)) {
            Some(priority) => self.recall_priority(saved.id, priority),
            None => self.prioritise(saved.id),
        }
        self.jobs[saved.id].priority.fixed |= saved.priority_fixed;
        self.log_at(saved.submitted, saved.id, EventKind::Submitted);
        if state.holds_nodes() {
            self.load_allocation(saved, state);
        } else if saved.state == "COMPLETING" {
            self.load_epilogs(
                saved.id,
                saved.holdings.iter().map(|held| held.node).collect(),
            );
        }
    }

    fn recall_priority(&mut self, id: JobId, priority: u32) {
        let job = &mut self.jobs[id];
        (job.priority.value, job.priority.fixed) = (priority, priority == 0);
        if job.spec.options.hold && job.reason == Reason::None {
            job.reason.set_under_detail(Reason::JobHeldUser);
        }
        if priority > 1 {
            let without_nice = priority.saturating_add_signed(job.priority.nice);
            self.accounting.lowest_priority = self.accounting.lowest_priority.min(without_nice);
        }
    }

    /// Goes through submission's steps, and passes over each that fails. Names the options of those.
    fn rebuild_request(&mut self, saved: &StartJob) -> (Job, Vec<&'static str>) {
        let (config, options) = (self.config.clone(), &saved.options);
        let mut draft = JobSubmission::unchecked(options.clone());
        draft.resolve_gres(&config, GresReader::Client).ok();
        let mut job = self.blank_job(&mut draft, saved.user);
        job.spec.partitions = options
            .partitions
            .iter()
            .filter_map(|name| config.partition_named(name))
            .collect();
        job.partition = job
            .spec
            .partitions
            .first()
            .copied()
            .or(config.default_partition)
            .unwrap_or_default();
        if job.spec.partitions.is_empty() {
            job.spec.partitions.push(job.partition);
        }
        self.order_by_tier(&mut job.spec.partitions);
        job.spec.account = options.account.as_deref().map(Rc::from);
        let (licences, reservation) = (options.licences.as_deref(), options.reservation.as_deref());
        let mut refused = Vec::from([
            (
                JobOption::Partition,
                options
                    .partitions
                    .iter()
                    .any(|name| config.partition_named(name).is_none()),
            ),
            (
                JobOption::Account,
                self.choose_account(&mut job, options.account.as_deref())
                    .is_err()
                    && options.account.is_some(),
            ),
            (
                JobOption::Qos,
                self.choose_qos(&mut job, options.qos.as_deref(), true)
                    .is_err()
                    && options.qos.is_some(),
            ),
            (
                JobOption::Licenses,
                self.read_licences(&mut job, licences.unwrap_or(""))
                    .is_err(),
            ),
            (
                JobOption::Reservation,
                self.join_reservations(&mut job, reservation.unwrap_or(""), &mut Trace::off())
                    .is_err(),
            ),
        ]);
        self.raise_to_min_nodes(&mut job);
        draft.counts.min_nodes = Some(job.request.min_nodes);
        job.spec.time_limit = job
            .spec
            .time_limit
            .or(config.partition(job.partition).default_time);
        let gres = draft.resolve_gres(&config, GresReader::Controller);
        let default_memory = self.default_memory(job.partition);
        draft.size(&mut job, default_memory);
        let constraint = read_features(&config, options.constraint.as_deref(), false);
        let prefer = read_features(&config, options.prefer.as_deref(), true);
        let required = draft.required_nodes(&config);
        let excluded = options
            .exclude
            .as_ref()
            .map(|list| read_nodes(&config, JobOption::Exclude, list))
            .transpose();
        refused.extend([
            (JobOption::Gres, gres.is_err()),
            (JobOption::Constraint, constraint.is_err()),
            (JobOption::Prefer, prefer.is_err()),
            (JobOption::Nodelist, required.is_err()),
            (JobOption::Exclude, excluded.is_err()),
        ]);
        let request = Rc::make_mut(&mut job.request);
        request.gres = gres.unwrap_or_default();
        request.constraint = constraint.unwrap_or_default();
        request.prefer = prefer.unwrap_or_default();
        request.required_nodes = required.unwrap_or_default();
        request.excluded_nodes = excluded.unwrap_or_default();
        widen_node_list(&config, request);
        cap_nodes_by_tasks(&config, request);
        self.accounting.measure(&config, &mut job);
        refused.retain(|(_, failed)| *failed);
        (
            job,
            refused
                .into_iter()
                .map(|(option, _)| option.name())
                .collect(),
        )
    }

    /// Where the state doesn't say which devices a job holds, it gets the first that are free.
    fn adopt_gres(&self, node: NodeId, held: &HeldGres) -> Option<GresAllocation> {
        let stock = self
            .config
            .node(node)
            .gres
            .iter()
            .find(|stock| *stock.name == held.name)?;
        let kind = GresKind {
            name: stock.name.clone(),
            model: held.model.as_deref().map(Rc::from),
        };
        let mut by_device = alloc::vec![0; stock.devices];
        for (device, count) in &held.devices {
            if let Some(slot) = by_device.get_mut(*device as usize) {
                *slot = *count;
            }
        }
        let others = || {
            self.occupancy
                .running_jobs_on(node)
                .flat_map(|(_, share)| &share.gres)
        };
        let mut left = if held.devices.is_empty() {
            held.count
        } else {
            0
        };
        for (device, slot) in by_device.iter_mut().enumerate() {
            let group = stock.group_of(device);
            if group.is_none_or(|group| kind.accepts(group.model.as_deref())) {
                let taken = others().filter(|other| other.kind.name == kind.name);
                let taken: u64 = taken.filter_map(|other| other.by_device.get(device)).sum();
                let size = group
                    .filter(|_| kind.is_share())
                    .map_or(1, |group| group.count);
                let share = left.min(size.saturating_sub(taken));
                *slot += share;
                left -= share;
            }
        }
        let count = if stock.no_consume { 0 } else { held.count };
        Some(GresAllocation {
            kind,
            count,
            by_device,
        })
    }

    fn load_allocation(&mut self, saved: &StartJob, state: JobState) {
        let (id, now) = (saved.id, self.now);
        let shares = saved.holdings.iter().map(|holding| NodeShare {
            node: holding.node,
            cores: holding.cores.clone(),
            cpus: holding.cpus,
            memory: holding.memory,
            gres: holding
                .gres
                .iter()
                .filter_map(|held| self.adopt_gres(holding.node, held))
                .collect(),
        });
        let allocation = Allocation {
            nodes: saved.holdings.iter().map(|holding| holding.node).collect(),
            shares: shares.collect(),
        };
        self.fill_time_limit(id);
        let job = &mut self.jobs[id];
        let start = *job.times.start.get_or_insert(now);
        job.times.end.get_or_insert(
            start + job.spec.time_limit.unwrap_or_default().or_year() + saved.suspended_for,
        );
        let suspension = if saved.suspended_for > Duration::ZERO {
            Suspension {
                changed: Some(now),
                run_before: (now - start - saved.suspended_for).max(Duration::ZERO),
                total: saved.suspended_for,
                count: 1,
            }
        } else {
            Suspension::default()
        };
        self.occupy(id, allocation, suspension, start);
        self.load_nodes(id, saved.state == "CONFIGURING");
        if state == JobState::Suspended {
            self.suspend(id, self.jobs[id].priority.value == 0);
        }
        if self.jobs[id].priority.value != 0 {
            self.join_gang(id);
        }
    }
}

/// A part whose job lacks some earlier part stands alone.
fn het_part(start: &StartState, leader: JobId, offset: u32) -> Option<HetPart> {
    let first = start
        .jobs
        .binary_search_by_key(&leader, |job| job.id)
        .ok()?;
    let parts = start.jobs[first..]
        .iter()
        .zip(0..)
        .take_while(|(job, offset)| {
            job.label == Some(JobLabel::HetPart(leader, *offset)) && job.id.0 - leader.0 == *offset
        });
    let count = parts.count() as u32;
    (offset < count).then_some(HetPart {
        leader,
        offset,
        count,
    })
}
