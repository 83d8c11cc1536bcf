//! `sbatch`, from its options to a job in the queue or a refusal in Slurm's words.
//!
//! How far a request gets decides what it leaves behind. One that fails `admit` leaves nothing. One
//! that names a bad dependency or reservation uses up an id. One that no nodes could ever run
//! stays as a `FAILED` job.
//!
//! Under `defer` or `defer_batch` no pass follows a submission. `EnforcePartLimits` decides which
//! failures a job survives.

mod admit;
mod bounds;
pub(super) mod draft;
mod recorded;
pub(super) mod request;
mod trial;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use admit::CheckedSubmission;
use draft::JobSubmission;

use super::partitions::Violation;
use super::{Controller, EventKind};
use crate::model::command::{Command, Submission};
use crate::model::ids::JobId;
use crate::model::job::{HetPart, Job, JobState};
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::life::{LifeObstacle, RequestFault};
use crate::model::reason::{Reason, Refusal, SlurmError};
use crate::model::trace::{Note, Trace};
use crate::policy::dependency;

const REQUESTS_COMPARED: usize = 200;

/// The controller's answer to a request that it turns down.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// A line that comes before the error.
    pub preface: Option<String>,
    pub error: SlurmError,
}

impl From<SlurmError> for Rejection {
    fn from(error: SlurmError) -> Self {
        Self {
            preface: None,
            error,
        }
    }
}

impl Rejection {
    fn noting(violation: Violation, trace: &mut Trace) -> Self {
        let preface = match &*violation.obstacle {
            Obstacle::Life(LifeObstacle::Request(RequestFault::UnknownPartition(name))) => {
                Some(format!("invalid partition specified: {name}"))
            }
            Obstacle::Life(LifeObstacle::Request(RequestFault::HetLicences(part))) => Some(
                format!("{part}: license request allowed only on leader job"),
            ),
            _ => None,
        };
        Self {
            preface,
            error: violation.noted(trace),
        }
    }
}

fn errors(submission: &Submission, lines: impl IntoIterator<Item = String>) -> Refusal {
    let lines: Vec<String> = lines
        .into_iter()
        .map(|line| format!("{}: error: {line}", submission.program.name()))
        .collect();
    lines.join("\n").into()
}

impl Controller {
    pub(super) fn submit(
        &mut self,
        command: &Command,
        submission: &Submission,
        trace: &mut Trace,
    ) -> Result<Option<JobId>, Refusal> {
        let mut drafts = Vec::new();
        for options in &submission.parts {
            drafts.push(
                JobSubmission::new(&self.config, options.clone(), self.now).map_err(|error| {
                    trace.note(|| Note::Blocked(*error.obstacle));
                    errors(submission, error.lines)
                })?,
            );
        }
        if submission.parts.iter().any(|options| options.test_only) {
            let mut rehearsal = self.clone();
            let outcome = rehearsal.receive(command, submission, drafts, trace);
            self.next_id = rehearsal.next_id;
            self.site_script = rehearsal.site_script.clone();
            self.accounting.lowest_priority = rehearsal.accounting.lowest_priority;
            let error = match outcome {
                Ok(Some(id)) if rehearsal.is_killed_at_once(id, trace) => SlurmError::Disabled,
                Ok(_) => return Ok(None),
                Err(rejection) => rejection.error,
            };
            let said = errors(submission, self.said_at_submission(submission));
            let printed = format!("{}\nallocation failure: {error}", said.message);
            return Err(String::from(printed.trim_start()).into());
        }
        self.under_recorded_id(submission, |controller| {
            controller.receive(command, submission, drafts, trace)
        })
        .map_err(|Rejection { preface, error }| {
            errors(
                submission,
                self.said_at_submission(submission)
                    .chain(preface)
                    .chain([format!("{}{error}", submission.program.failure())]),
            )
        })
    }

    /// For a dependency that can never be met.
    fn is_killed_at_once(&mut self, id: JobId, trace: &mut Trace) -> bool {
        !self.is_independent(id, trace) && !self.jobs[id].is_pending()
    }

    fn receive(
        &mut self,
        command: &Command,
        submission: &Submission,
        drafts: Vec<JobSubmission>,
        trace: &mut Trace,
    ) -> Result<Option<JobId>, Rejection> {
        let applicants = self
            .screen_parts(command, submission, drafts)
            .map_err(|violation| Rejection::noting(violation, trace))?;
        let het = applicants.len() > 1;
        if het {
            self.skip_to_free_ids(applicants.len() as u32);
        }
        let mut ids = Vec::new();
        let outcome = applicants.into_iter().try_for_each(|mut applicant| {
            (applicant.job.spec.span, applicant.job.spec.body) = (command.span, submission.body);
            applicant
                .job
                .imported
                .recorded
                .clone_from(&submission.recorded);
            self.admit(&mut applicant, trace)?;
            let id = self.enqueue(applicant, het, trace)?;
            if het {
                let parts: Vec<&Job> = ids.iter().chain([&id]).map(|id| &self.jobs[*id]).collect();
                if let Err(breach) = self.limits().het_fits(&parts, trace) {
                    self.jobs[id].reason.set(breach.reason);
                    return Err(SlurmError::AccountingPolicy.into());
                }
            }
            ids.push(id);
            Ok(())
        });
        for (id, offset) in ids.iter().zip(0..).filter(|_| het) {
            self.jobs[*id].het = Some(HetPart {
                leader: ids[0],
                offset,
                count: ids.len() as u32,
            });
            if outcome.is_err() {
                self.end(*id, JobState::Cancelled);
            }
        }
        self.pass_wanted |= outcome.is_ok() && !het;
        self.clock.hurried |= outcome.is_ok() && !het;
        outcome.map(|()| ids.first().copied())
    }

    fn screen_parts(
        &mut self,
        command: &Command,
        submission: &Submission,
        drafts: Vec<JobSubmission>,
    ) -> Result<Vec<CheckedSubmission>, Violation> {
        let het = drafts.len() > 1;
        if het && !self.config.scheduler.backfill_enabled {
            return Err(Violation::of_request(
                SlurmError::NotSupported,
                RequestFault::HetWithoutBackfill,
            ));
        }
        let mut applicants: Vec<CheckedSubmission> = Vec::new();
        for (part, mut draft) in drafts.into_iter().enumerate() {
            self.check_rights(&draft, command.user)?;
            self.filter_submission(&mut draft, command.user, submission, part)
                .map_err(|run| Violation::of_request(run.error(), RequestFault::SiteScript(run)))?;
            let applicant = self.screen(draft, command.user)?;
            if het && applicant.array.is_some() {
                return Err(Violation::of_request(
                    SlurmError::InvalidArray,
                    RequestFault::HetArray,
                ));
            }
            if !applicants.is_empty() && applicant.draft.options.licences.is_some() {
                return Err(Violation::of_request(
                    SlurmError::InvalidLicences,
                    RequestFault::HetLicences(applicants.len()),
                ));
            }
            applicants.push(applicant);
        }
        for place in (0..applicants.len()).filter(|_| het) {
            let required = applicants[place]
                .draft
                .required_nodes(&self.config)?
                .unwrap_or_default();
            for (_, other) in applicants
                .iter_mut()
                .enumerate()
                .filter(|(other, _)| *other != place)
            {
                other.avoided |= &required;
            }
        }
        Ok(applicants)
    }

    fn enqueue(
        &mut self,
        applicant: CheckedSubmission,
        het: bool,
        trace: &mut Trace,
    ) -> Result<JobId, Rejection> {
        let CheckedSubmission { mut job, array, .. } = applicant;
        let id = self.take_id();
        job.id = id;
        let options = job.spec.options.clone();
        if let (Some(text), Some(_)) = (&options.dependency, &job.imported.recorded) {
            // Slurm took it, though here the job that it names may have been forgotten or refused.
            job.spec.dependencies = dependency::recall(text, &self.config, &self.jobs);
        } else if let Some(text) = &options.dependency {
            self.read_dependencies(&mut job, text)
                .map_err(|violation| violation.noted(trace))?;
        }
        self.join_reservations(
            &mut job,
            options.reservation.as_deref().unwrap_or(""),
            trace,
        )?;
        let is_scripts = job.spec.script_runs.iter().any(|run| run.sets("priority"));
        let stated = options.priority.filter(|priority| {
            *priority == 0 || is_scripts || self.accounting.is_operator(job.user)
        });
        let stated = options.hold.then_some(0).or(stated);
        (job.priority.value, job.priority.fixed) = (stated.unwrap_or(u32::MAX), stated > Some(0));
        if stated == Some(0) {
            job.reason.set(Reason::JobHeldUser);
        }
        // Shortcuts know equal requests by their address.
        let recent = self.jobs.pending().rev().take(REQUESTS_COMPARED);
        let own = &job.request;
        // These tell most requests apart, far sooner than a whole comparison does.
        let known = (recent.map(|other| &other.request))
            .find(|known| known.memory == own.memory && known.gres == own.gres && *known == own);
        job.request = known.unwrap_or(&job.request).clone();
        self.jobs.insert(job);
        self.log(id, EventKind::Submitted);
        let independent = array.is_none() && self.is_independent(id, &mut Trace::off());
        self.backdate(id);
        if stated.is_none() {
            self.prioritise(id);
        }
        let contends = independent
            && !het
            && !self.config.scheduler.defer
            && self.awaited_completions().next().is_none();
        if contends && self.is_outranked(id) && self.jobs[id].reason == Reason::None {
            self.jobs[id].reason.set(Reason::Priority);
        }
        let outcome = self.try_on_nodes(id, trace);
        if let Some(array) = array {
            self.make_array(id, array);
        }
        self.conclude(id, outcome, stated == Some(0))
    }

    fn conclude(
        &mut self,
        id: JobId,
        outcome: Result<(), Rejection>,
        held: bool,
    ) -> Result<JobId, Rejection> {
        let job = &mut self.jobs[id];
        let Err(rejection) = outcome else {
            job.partition = job.spec.partitions.last().copied().unwrap_or(job.partition);
            return Ok(id);
        };
        match trial::tolerated(
            rejection.error,
            self.config.jobs.enforce_partition_limits,
            &job.reason,
        ) {
            Some(_) if held => job.reason.set_under_detail(Reason::JobHeldUser),
            Some(reason) => job.reason.set_under_detail(reason),
            None => {
                job.reason.set(Reason::BadConstraints);
                job.history.exit_code = 1;
                if !job.state().is_finished() {
                    self.end(id, JobState::Failed);
                }
                return Err(rejection);
            }
        }
        Ok(id)
    }

    pub(super) fn read_dependencies(&self, job: &mut Job, text: &str) -> Result<(), Violation> {
        job.spec.dependencies = dependency::read(text, &self.config, &self.jobs, job, self.now)
            .map_err(|fault| {
                let circular = fault == RequestFault::CircularDependency;
                let error = if circular {
                    SlurmError::CircularDependency
                } else {
                    SlurmError::InvalidDependency
                };
                Violation::of_request(error, fault)
            })?;
        Ok(())
    }
}
