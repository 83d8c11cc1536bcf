//! Where every trial begins: the scenario up to the question, and what is known of the job.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::Unsent;
use super::budget::WorkBudget;
use super::request::WrittenOptions;
use crate::controller::Controller;
use crate::explain::diagnosis::PartitionDiagnosis;
use crate::explain::inquiry::Inquiry;
use crate::explain::sentences::{Cause, FixHint};
use crate::explain::target::QuestionTarget;
use crate::explain::{refused, site_script};
use crate::model::assumption::Fact;
use crate::model::command::Action;
use crate::model::ids::{JobId, JobLabel};
use crate::model::option::JobOption;
use crate::model::scenario::Scenario;
use crate::model::span::Span;
use crate::model::trace::Trace;
use crate::playback::{Effort, Forecast, History, HistoryStepKind, Rewrite};
use crate::syntax;
use crate::syntax::catalog::Catalog;

/// Without these, no replay says when a job starts.
const GROUNDWORK: [Fact; 6] = [
    Fact::MissingNodes,
    Fact::MissingJobs,
    Fact::NodeCpus,
    Fact::NodeMemory,
    Fact::NodeState,
    Fact::PartitionLimits,
];

pub struct Baseline {
    pub text: String,
    pub catalog: &'static Catalog,
    pub scenario: Rc<Scenario>,
    pub controller: Controller,
    /// `None` for a job that was refused.
    pub inquiry: Option<Inquiry>,
    pub request: WrittenOptions,
    /// Those that the job's answer gives.
    pub causes: Vec<Cause>,
    /// The job was refused, or no passing of time can help it.
    pub is_closed: bool,
    /// The scenario begins with a real cluster's state.
    pub is_pasted: bool,
    /// The paste doesn't show all that the job asks for.
    pub is_guessed: bool,
    /// The paste leaves out nodes, jobs or partitions, on which any start depends.
    pub is_partial: bool,
    /// The id that each submission got, unless it was refused.
    pub ids: Vec<Option<JobId>>,
    /// How many submissions came before the job's. `None` if the scenario began with the job.
    pub submission: Option<usize>,
    /// Turns `text` into the part that has been played, in a form that real Slurm can play.
    pub past: Rewrite,
    /// The line of a `run` that the question cuts short.
    pub interrupted: Option<u32>,
    pub pace: WorkBudget,
    /// Of a clone and its first pass, which has no shortcut to go by.
    pub effort_of_clone: Effort,
    /// Set for a script that has not been submitted.
    pub unsent: Option<Unsent>,
}

impl Baseline {
    /// `None` unless the job was refused, or still waits after the next passes.
    pub fn new(
        text: &str,
        history: &mut History,
        beats: usize,
        target: QuestionTarget,
    ) -> Option<Self> {
        let last = beats
            .checked_sub(1)
            .map(|last| history.beats()[last].clone());
        let player = history.seek(last.as_ref().map_or(0, |beat| beat.ticks.end));
        let (scenario, controller) = (history.scenario().clone(), player.controller().clone());
        let (inquiry, request, routes) = match target {
            QuestionTarget::Job(label) => {
                let job = controller.jobs.find(label).filter(|job| job.is_pending())?;
                let inquiry = Inquiry::new(history, &player.simulation, label);
                let routes = inquiry.starter.is_none().then(|| inquiry.routes.clone())?;
                (
                    Some(inquiry),
                    WrittenOptions::of_job(&controller, job),
                    routes,
                )
            }
            QuestionTarget::Refusal(beat) => {
                let command = history.command_of(&history.beats()[beat]);
                let request = WrittenOptions::of_command(&controller, command)?;
                (None, request, refused::answer(history, beat).1)
            }
            QuestionTarget::Node(_) => return None,
        };
        // A job that is submitted again would get past a script that the scenario doesn't have.
        let script = &scenario.config.site_script;
        if !script.runs() && script.written.contains_key(&request.line) && inquiry.is_none() {
            return None;
        }
        let submission = submissions(history).position(|(index, id)| match target {
            QuestionTarget::Job(label) => id == Some(whole(label)),
            _ => matches!(target, QuestionTarget::Refusal(beat) if beat == index),
        });
        let of_others = inquiry.iter().flat_map(Inquiry::further_causes);
        let causes = routes
            .iter()
            .flat_map(PartitionDiagnosis::all_causes)
            .chain(of_others);
        let job = inquiry
            .as_ref()
            .and_then(|own| controller.jobs.find(own.label));
        let of_script = job.map_or(Vec::new(), site_script::causes);
        let mut pasted = scenario.start.jobs.iter();
        let is_pasted = !scenario.start.jobs.is_empty() || !scenario.start.nodes.is_empty();
        Some(Self {
            is_pasted,
            is_partial: is_pasted && GROUNDWORK.into_iter().any(|fact| scenario.assumes(fact)),
            is_guessed: pasted.any(|job| job.is_guessed && job.span.line == request.line),
            text: text.into(),
            catalog: Catalog::load(),
            causes: causes.cloned().chain(of_script).collect(),
            is_closed: inquiry.as_ref().is_none_or(Inquiry::is_closed),
            ids: submissions(history).map(|(_, id)| id).collect(),
            submission,
            past: Rewrite::expanding(history, beats).without_expectations(&scenario),
            interrupted: last
                .filter(|beat| beat.number.is_some())
                .map(|beat| history.command_of(&beat).span.line),
            pace: WorkBudget::default(),
            effort_of_clone: 2 * Forecast::effort_of_round(&controller),
            unsent: None,
            scenario,
            controller,
            inquiry,
            request,
        })
    }

    /// `None` for a job that was refused.
    pub fn job(&self) -> Option<JobLabel> {
        self.inquiry.as_ref().map(|inquiry| inquiry.label)
    }

    /// A command of the job's owner. Only a scenario's own terminal takes the prompt that names them.
    pub fn prompted(&self, command: &str) -> String {
        match self.is_pasted {
            true => command.into(),
            false => self.request.typed(command),
        }
    }

    /// The answer points at this place in the text.
    pub fn blames(&self, span: Span) -> bool {
        self.causes.iter().any(|cause| cause.spans.contains(&span))
    }

    /// The answer suggests an option that begins so.
    pub fn has_lever(&self, option: JobOption) -> bool {
        let mut levers = self.causes.iter().flat_map(|cause| &cause.levers);
        levers.any(|lever| matches!(lever, FixHint::Option(hinted, _) if *hinted == option))
    }

    /// The controller after these commands, and the job that they submitted. `None` if one fails.
    pub fn type_in(&self, lines: &[String]) -> Option<(Controller, Option<JobId>)> {
        let (mut controller, mut submitted) = (self.controller.clone(), None);
        for line in lines {
            let command = syntax::parse_command(self.catalog, &self.scenario, line)?;
            let job = controller.apply(&command, &mut Trace::off()).ok()?;
            submitted = job
                .filter(|_| matches!(command.action, Action::Submit(_)))
                .or(submitted);
        }
        Some((controller, submitted))
    }

    /// The same task or part of another submission.
    pub fn relabel(&self, controller: &Controller, id: JobId) -> Option<JobLabel> {
        let label = match self.job() {
            Some(JobLabel::ArrayTask(_, task)) => JobLabel::ArrayTask(id, task),
            Some(JobLabel::HetPart(_, part)) => JobLabel::HetPart(id, part),
            _ => controller.jobs.get(id)?.label(),
        };
        controller.jobs.find(label).map(|_| label)
    }
}

/// The id that `sbatch` gave the job, or its array.
pub fn whole(label: JobLabel) -> JobId {
    let (JobLabel::Plain(id) | JobLabel::ArrayTask(id, _) | JobLabel::HetPart(id, _)) = label;
    id
}

/// Each `sbatch`'s beat, and its job unless it was refused.
pub fn submissions(history: &History) -> impl Iterator<Item = (usize, Option<JobId>)> {
    let beats = history.beats().iter().enumerate();
    let submitting =
        beats.filter(|(_, beat)| matches!(history.command_of(beat).action, Action::Submit(_)));
    submitting.map(|(index, beat)| match beat.kind {
        HistoryStepKind::Applied(Ok(id)) => (index, id),
        _ => (index, None),
    })
}
