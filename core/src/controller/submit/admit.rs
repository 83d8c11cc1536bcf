//! The controller's checks of a request, in Slurm's order. None of them uses up a job id.
//!
//! Acts on `MaxJobCount` and `JobRequeue`.

use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::Rejection;
use super::draft::JobSubmission;
use super::request::{cap_nodes_by_tasks, read_features, read_nodes, widen_node_list};
use crate::controller::Controller;
use crate::controller::arrays::ArraySpec;
use crate::controller::partitions::Violation;
use crate::model::arrange::Arrange;
use crate::model::config::PreemptMode;
use crate::model::ids::{PartitionId, UserId};
use crate::model::job::{Job, JobPriority, JobSpec, JobTimes, SetBy};
use crate::model::obstacle::gres::{GresObstacle, GresRefusal};
use crate::model::obstacle::life::{PartitionFault, RequestFault};
use crate::model::option::JobOption;
use crate::model::reason::SlurmError;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, TimeLimit};
use crate::model::trace::Trace;
use crate::policy::licences;
use crate::select::gres::GresReader;

/// A job under examination.
pub struct CheckedSubmission {
    pub draft: JobSubmission,
    pub job: Job,
    pub array: Option<ArraySpec>,
    /// The nodes that the other parts of its heterogeneous job require.
    pub avoided: NodeSet,
}

impl CheckedSubmission {
    pub fn weight(&self) -> u32 {
        self.array
            .as_ref()
            .map_or(1, |array| array.tasks.len() as u32)
    }
}

fn gres_violation(refusal: GresRefusal) -> Violation {
    Violation::new(
        SlurmError::Other(refusal.message()),
        GresObstacle::Refused(refusal),
    )
}

impl Controller {
    /// A job with all that its options say outright.
    pub(in crate::controller) fn blank_job(&self, draft: &mut JobSubmission, user: UserId) -> Job {
        let mut request = draft.request(&self.config);
        request.tasks_stated = draft.complete_counts();
        let options = &draft.options;
        let mut job = Job {
            user,
            spec: JobSpec {
                name: options.name.as_deref().unwrap_or("sbatch").into(),
                options: options.clone(),
                script_runs: draft.script_run.iter().cloned().collect(),
                time_limit: options.time_limit,
                time_min: options
                    .time_min
                    .and_then(TimeLimit::finite)
                    .filter(|min| *min > Duration::ZERO),
                deadline: options.deadline.map(|deadline| deadline.resolve(self.now)),
                may_requeue: options.requeue.unwrap_or(self.config.jobs.requeue),
                ..JobSpec::default()
            },
            request: Rc::new(request),
            priority: JobPriority {
                nice: options.nice.unwrap_or(0),
                site_factor: draft.site_factor,
                ..JobPriority::default()
            },
            times: JobTimes {
                submitted: self.now,
                eligible: options
                    .begin
                    .map(|begin| begin.resolve(self.now))
                    .filter(|begin| *begin > self.now),
                ..JobTimes::default()
            },
            ..Job::default()
        };
        draft.size(&mut job, None);
        job
    }

    /// What only an administrator may ask for. The site's script, which comes next, may set all of it.
    pub(super) fn check_rights(
        &self,
        draft: &JobSubmission,
        user: UserId,
    ) -> Result<(), Violation> {
        let nice = draft.options.nice.unwrap_or(0);
        if nice < 0 && !self.accounting.is_operator(user) {
            return Err(Violation::of_request(
                SlurmError::InvalidNice,
                RequestFault::NegativeNice(nice),
            ));
        }
        if draft.options.reboot && user != UserId::ROOT {
            return Err(Violation::of_request(
                SlurmError::AccessDenied,
                RequestFault::Reboot,
            ));
        }
        Ok(())
    }

    /// What can be judged from the request alone. All parts of a job pass this before any goes on.
    pub(super) fn screen(
        &self,
        mut draft: JobSubmission,
        user: UserId,
    ) -> Result<CheckedSubmission, Violation> {
        let mut job = self.blank_job(&mut draft, user);
        if draft.options.reservation_notice.is_some()
            && self.config.preemption.mode == PreemptMode::default()
        {
            return Err(Violation::of_request(
                SlurmError::Other("Preemption is required but is disabled on this system"),
                RequestFault::SignalNeedsPreemption,
            ));
        }
        if draft.options.expedite && !self.config.jobs.enable_expedited_requeue {
            return Err(Violation::of_request(
                SlurmError::NotSupported,
                RequestFault::ExpeditingDisabled,
            ));
        }
        let (options, request) = (&draft.options, Rc::make_mut(&mut job.request));
        request.constraint = read_features(&self.config, options.constraint.as_deref(), false)?;
        request.prefer = read_features(&self.config, options.prefer.as_deref(), true)?;
        let array = options.array.as_deref().filter(|text| !text.is_empty());
        let array = array
            .map(|text| ArraySpec::read(text, &self.config.jobs))
            .transpose();
        let array =
            array.map_err(|fault| Violation::of_request(SlurmError::InvalidArray, fault))?;
        Ok(CheckedSubmission {
            draft,
            job,
            array,
            avoided: NodeSet::default(),
        })
    }

    pub(super) fn admit(
        &self,
        applicant: &mut CheckedSubmission,
        trace: &mut Trace,
    ) -> Result<(), Rejection> {
        self.examine(applicant)
            .map_err(|violation| Rejection::noting(violation, trace))?;
        let count = applicant.weight();
        let job = &mut applicant.job;
        if job.spec.deadline.is_some() && job.spec.time_limit.is_none() {
            job.spec.time_min.get_or_insert(Duration::MINUTE);
        }
        self.accounting.measure(&self.config, job);
        match self.limits().at_submission(job, count, trace) {
            Ok(None) => {}
            Ok(limit) => (job.spec.time_limit, job.spec.time_limit_set_by) = (limit, SetBy::Policy),
            Err(breach) => {
                let preface = Some(breach.reason.to_string());
                return Err(Rejection {
                    preface,
                    error: SlurmError::AccountingPolicy,
                });
            }
        }
        self.check_nodes(applicant)
            .map_err(|violation| Rejection::noting(violation, trace))?;
        cap_nodes_by_tasks(&self.config, Rc::make_mut(&mut applicant.job.request));
        Ok(())
    }

    fn examine(&self, applicant: &mut CheckedSubmission) -> Result<(), Violation> {
        let limit = self.config.jobs.max_count;
        if self
            .jobs
            .unfinished_count()
            .saturating_add(applicant.weight())
            > limit
        {
            return Err(Violation::of_request(
                SlurmError::TooManyJobs,
                RequestFault::TooManyJobs { limit },
            ));
        }
        let CheckedSubmission { draft, job, .. } = applicant;
        let request = Rc::make_mut(&mut job.request);
        request.required_nodes = draft.required_nodes(&self.config)?;
        widen_node_list(&self.config, request);
        self.choose_partitions(job)?;
        self.choose_account(job, draft.options.account.as_deref())?;
        self.choose_qos(job, draft.options.qos.as_deref(), false)?;
        self.check_partitions(job, job.user, draft.options.reservation.is_some())?;
        draft.counts.min_nodes = Some(job.request.min_nodes);
        self.check_memory(job)?;
        self.read_licences(job, &draft.licences())?;
        if job.request.one_task_per_sharing
            && !self.config.select.parameters.shares_from_many_devices
        {
            return Err(gres_violation(GresRefusal::OneDevicePerJob));
        }
        let gres = draft.resolve_gres(&self.config, GresReader::Controller);
        Rc::make_mut(&mut job.request).gres = gres.map_err(gres_violation)?;
        draft.size(job, self.default_memory(job.partition));
        Ok(())
    }

    pub(in crate::controller) fn choose_partitions(&self, job: &mut Job) -> Result<(), Violation> {
        let mut names = job.spec.options.partitions.clone();
        if names.is_empty() {
            let of_reservation =
                self.reservation_partition(job.spec.options.reservation.as_deref());

            let partition = of_reservation.or(self.config.default_partition);
            names.extend(partition.map(|partition| self.config.partition(partition).name.clone()));
        }
        (job.partition, job.spec.partitions) = self.open_partitions(&names)?;
        Ok(())
    }

    fn reservation_partition(&self, name: Option<&str>) -> Option<PartitionId> {
        self.reservations
            .iter()
            .find(|reservation| Some(&*reservation.name) == name)?
            .partition
    }

    pub(in crate::controller) fn choose_account(
        &self,
        job: &mut Job,
        account: Option<&str>,
    ) -> Result<(), Violation> {
        let account = account.map(str::to_lowercase);
        let membership = |account, partition| {
            self.accounting
                .membership(&self.config, job.user, account, partition)
        };
        let chosen = membership(account.as_deref(), job.partition);
        let chosen =
            chosen.map_err(|obstacle| Violation::new(SlurmError::InvalidAccount, obstacle))?;
        for partition in job
            .spec
            .partitions
            .iter()
            .filter(|partition| **partition != job.partition)
        {
            let other = membership(chosen.account.as_deref(), *partition).ok();
            if other.and_then(|other| other.association) != chosen.association {
                let fault = PartitionFault::OtherAssociation;
                return Err(Violation::of_partition(
                    SlurmError::PartitionAssociation,
                    *partition,
                    fault,
                ));
            }
        }
        (job.spec.association, job.spec.account) = (chosen.association, chosen.account);
        Ok(())
    }

    /// Several are tried from the highest priority down.
    pub(in crate::controller) fn choose_qos(
        &self,
        job: &mut Job,
        names: Option<&str>,
        by_operator: bool,
    ) -> Result<(), Violation> {
        let reserved = job
            .spec
            .options
            .reservation
            .as_ref()
            .is_some_and(|name| !name.is_empty());
        let mut choices = Vec::new();
        for name in names
            .unwrap_or("")
            .split(|next| next == ',' && self.config.rules.several_qos)
        {
            let name = Some(name).filter(|name| !name.is_empty());
            let qos = self.accounting.choose_qos(
                &self.config,
                job.spec.association,
                name,
                reserved,
                by_operator,
            );
            let qos = qos.map_err(|obstacle| Violation::new(SlurmError::InvalidQos, obstacle))?;
            choices.extend(qos.filter(|qos| !choices.contains(qos)));
        }
        choices.arrange_by_key(|qos| Reverse(self.accounting.qos(*qos).priority));
        job.qos = choices.first().copied();
        job.spec.qos_choices = if choices.len() > 1 {
            choices
        } else {
            Vec::new()
        };
        Ok(())
    }

    pub(in crate::controller) fn read_licences(
        &self,
        job: &mut Job,
        text: &str,
    ) -> Result<(), Violation> {
        let unknown = || {
            Violation::of_request(
                SlurmError::InvalidLicences,
                RequestFault::Licences(String::from(text)),
            )
        };
        let wanted = licences::read(text, &self.config).ok_or_else(unknown)?;
        let is_wanted = |old: &usize| wanted.counts.iter().any(|(licence, _)| licence == old);
        job.licences.chosen = job
            .licences
            .chosen
            .filter(|old| wanted.any && is_wanted(old));
        (job.licences.asked, job.licences.any) = (wanted.counts, wanted.any);
        Ok(())
    }

    fn check_nodes(&self, applicant: &mut CheckedSubmission) -> Result<(), Violation> {
        let request = Rc::make_mut(&mut applicant.job.request);
        let mut excluded = applicant.avoided.clone();
        if let Some(list) = &applicant.draft.options.exclude {
            excluded |= &read_nodes(&self.config, JobOption::Exclude, list)?;
        }
        if !excluded.is_empty() {
            *request.excluded_nodes.get_or_insert_default() |= &excluded;
        }
        let both = request
            .required_nodes
            .as_ref()
            .map(|required| required & &excluded);
        let (min, tasks) = (request.min_nodes, request.tasks);
        let (error, fault) = if let Some(both) = both.filter(|both| !both.is_empty()) {
            (
                SlurmError::InvalidNodeName,
                RequestFault::RequiredAndExcluded(both),
            )
        } else if min == 0 {
            (SlurmError::InvalidNodeCount, RequestFault::NoNodes)
        } else if let Some(max) = request.max_nodes.filter(|max| *max < min) {
            (
                SlurmError::InvalidNodeCount,
                RequestFault::NodeRange { min, max },
            )
        } else if let Some(tasks) =
            tasks.filter(|tasks| *tasks < min && self.config.rules.checks_tasks_against_nodes)
        {
            (
                SlurmError::InvalidTaskCount,
                RequestFault::FewerTasksThanNodes { tasks, nodes: min },
            )
        } else {
            return Ok(());
        };
        Err(Violation::of_request(error, fault))
    }
}
