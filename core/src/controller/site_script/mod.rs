//! Calls the site's `job_submit.lua` at each submission and update.
//!
//! Acts on `JobSubmitPlugins=lua`. `request` and `records` make what the script sees, and `amend`
//! carries over what it sets.

mod amend;
pub mod interpreter;
mod records;
mod reply;
mod request;

use alloc::format;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::{Value, json};

pub use self::reply::without_place;
use super::Controller;
use super::submit::draft::JobSubmission;
use crate::model::command::{Command, JobOptions, JobUpdate, Submission};
use crate::model::ids::{JobId, UserId};
use crate::model::site_script::{ScriptFault, ScriptRun};
use crate::model::time::Instant;

#[derive(Clone, Debug, Default)]
pub struct ScriptState {
    /// What the script has changed of its own variables, as Lua.
    variables: Rc<str>,
    calls: u32,
    /// The line of the last command, and how many calls that line has made.
    place: (u32, usize),
    /// The last change to any job that `slurm.jobs` was drawn up for, and the first id that it lacks.
    jobs_listed: Option<(Instant, JobId)>,
    /// The run after which it is called no more.
    stopped: Option<Rc<ScriptRun>>,
    /// Those of the last command.
    pub runs: Vec<Rc<ScriptRun>>,
    /// The options of the last command's first job, as the script left them.
    pub amended: Option<Rc<JobOptions>>,
}

impl ScriptState {
    pub(super) fn begin(&mut self, command: &Command) {
        if self.place.0 != command.span.line {
            self.place = (command.span.line, 0);
        }
        self.runs.clear();
        self.amended = None;
    }

    /// What the last command's calls told the user.
    pub fn messages(&self) -> impl Iterator<Item = &str> {
        self.runs.iter().flat_map(|run| run.lines())
    }
}

impl Controller {
    /// Slurm loads the script as it starts.
    pub(super) fn load_site_script(&mut self) {
        if self.config.site_script.runs() {
            let run = self.ask_interpreter(json!({}));
            Rc::make_mut(&mut self.losses).extend(run.diagnostics(&self.config));
        }
    }

    /// Gives the run if it refuses the request.
    pub(super) fn filter_submission(
        &mut self,
        draft: &mut JobSubmission,
        user: UserId,
        submission: &Submission,
        part: usize,
    ) -> Result<(), Rc<ScriptRun>> {
        // A job out of a history shows the script's work already.
        if submission.recorded.is_some() {
            return Ok(());
        }
        let call = |controller: &Self| {
            let request = controller.submitted_request(draft, user, submission, part);
            controller.call(request, user, user)
        };
        let Some(run) = self.run_site_script(call) else {
            return Ok(());
        };
        if run.refuses() {
            return Err(run);
        }
        amend::submission(draft, &run);
        self.site_script
            .amended
            .get_or_insert_with(|| draft.options.clone());
        draft.script_run = Some(run);
        Ok(())
    }

    /// The script's messages, after the number of their part if the job has several.
    pub(super) fn said_at_submission(
        &self,
        submission: &Submission,
    ) -> impl Iterator<Item = String> {
        let is_het = submission.parts.len() > 1;
        let runs = self.site_script.runs.iter().enumerate();
        runs.flat_map(move |(part, run)| {
            run.lines().map(move |line| {
                if is_het {
                    format!("{part}: {line}")
                } else {
                    line.into()
                }
            })
        })
    }

    /// Gives the update as the script leaves it, if it changes any of it.
    pub(super) fn filter_update(
        &mut self,
        id: JobId,
        update: &JobUpdate,
        by: UserId,
    ) -> Result<Option<JobUpdate>, Rc<ScriptRun>> {
        let call = |controller: &Self| {
            let job = &controller.jobs[id];
            let mut call = controller.call(controller.update_request(job, update), job.user, by);
            call["job"] = controller.job_record(job);
            call
        };
        let run = self.run_site_script(call);
        let Some(run) = run.filter(|run| !run.does_nothing()) else {
            return Ok(None);
        };
        if run.refuses() {
            return Err(run);
        }
        let (mut update, job) = (update.clone(), &mut self.jobs[id]);
        amend::update(&mut update, &mut job.priority.site_factor, &run);
        job.spec.script_runs.push(Rc::new(ScriptRun {
            is_update: true,
            ..ScriptRun::clone(&run)
        }));
        Ok(Some(update))
    }

    /// A written result outranks the script's own.
    fn run_site_script(&mut self, call: impl FnOnce(&Self) -> Value) -> Option<Rc<ScriptRun>> {
        let (line, count) = self.site_script.place;
        self.site_script.place.1 += 1;
        let own = match &self.site_script.stopped {
            None if self.config.site_script.runs() => Some(self.ask_interpreter(call(self))),
            stopped => stopped.clone(),
        };
        let written = self.config.site_script.written.get(&line);
        let run = match written.and_then(|runs| runs.get(count)) {
            Some(written) => Rc::new(written.clone()),
            None => own?,
        };
        self.site_script.runs.push(run.clone());
        Some(run)
    }

    fn call(&self, request: Value, owner: UserId, by: UserId) -> Value {
        json!({
            "request": request,
            "uid": self.users[by.index()].uid,
            "partitions": self.partition_records(owner, by),
            "associations": self.association_records(owner),
        })
    }

    /// Slurm draws the list up again only for a change in a later second. Gives the first id that it lacks.
    fn list_jobs(&mut self) -> JobId {
        let last_event = self
            .events
            .since(self.events.count().saturating_sub(1))
            .next();
        let last_round = self
            .config
            .priority
            .multifactor
            .then_some(self.accounting.last_round);
        let changed = last_event.map(|event| event.time).max(last_round);
        let listed = &mut self.site_script.jobs_listed;
        listed.take_if(|(seen, _)| changed > Some(*seen));
        listed
            .get_or_insert((changed.unwrap_or(self.now), self.next_id))
            .1
    }

    fn ask_interpreter(&mut self, mut call: Value) -> Rc<ScriptRun> {
        let first_unlisted = self.list_jobs();
        let (script, state) = (&self.config.site_script, &self.site_script);
        let files = script.files.iter();
        call["files"] = files
            .map(|(name, file)| (name.as_str(), file.text.as_str()))
            .collect();
        call["now"] = self.now.unix().into();
        call["serial"] = state.calls.into();
        call["cluster"] = script.cluster.as_deref().into();
        call["variables"] = (*state.variables).into();
        call["qos_priorities"] = self.qos_priorities();
        call["reservations"] = self.reservation_records();
        let mut reply = reply::Reply::to(&call.to_string());
        if reply.wants_jobs {
            call["jobs"] = self.job_records(first_unlisted);
            reply = reply::Reply::to(&call.to_string());
        }
        let variables = reply.variables.take();
        let run = Rc::new(reply.into_run(&call["request"], &self.config));
        let state = &mut self.site_script;
        state.calls += 1;
        state.variables = variables.map_or(state.variables.clone(), |text: String| text.into());
        if !matches!(
            run.fault,
            None | Some(ScriptFault::Error(_) | ScriptFault::Lack)
        ) {
            state.stopped = Some(run.clone());
        }
        run
    }
}
