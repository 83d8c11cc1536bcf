//! What might start a job earlier.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::dials::{self, ReducibleAmount};
use super::ground::Baseline;
use super::request::{OptionEdit, Way};
use super::typing::Typed;
use super::{rewordings, settings};
use crate::explain::diagnosis::{PartitionDiagnosis, diagnose};
use crate::explain::sentences::{FixHint, service};
use crate::model::assumption::Fact;
use crate::model::ids::JobLabel;
use crate::model::option::JobOption;
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::view::RemedyKind;

/// How many commands one fix may string together.
const MOST_ORDERS: usize = 3;
/// How many changes are each tried together with every dial.
const MOST_PAIRED: usize = 2;

#[derive(Clone, Debug)]
pub struct FixCandidate {
    /// Once one idea on a topic works, the others are not tried.
    pub topic: String,
    /// What it changes. Two fixes to one subject are both shown only if the second starts earlier.
    pub subject: String,
    /// An order, which a dial's threshold completes.
    text: String,
    pub kind: RemedyKind,
    pub cost: Cost,
    pub change: Change,
    /// The amount that the change lowers.
    pub dial: Option<ReducibleAmount>,
    /// The edits that go with the dial's.
    besides: Vec<OptionEdit>,
    /// An administrator also puts the job at the head of the queue.
    pub goes_first: bool,
    /// It is tried only if nothing simpler works.
    pub is_last_resort: bool,
}

/// What the user gives up, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// The answer points at the very thing that changes.
    TheCause,
    Convenience,
    Resources,
    /// The job is submitted again unchanged, which leaves the cause in place.
    PlaceInQueue,
}

#[derive(Clone, Debug)]
pub enum Change {
    Commands(Typed),
    Options(Vec<OptionEdit>, Way),
    /// The lines that replace lines of the scenario, and those of them to show.
    File(BTreeMap<u32, Vec<String>>, Vec<String>),
}

impl FixCandidate {
    pub fn new(kind: RemedyKind, text: String, change: Change) -> Self {
        Self {
            topic: text.clone(),
            subject: text.clone(),
            text,
            kind,
            cost: Cost::TheCause,
            change,
            dial: None,
            besides: Vec::new(),
            goes_first: false,
            is_last_resort: false,
        }
    }

    /// A change to the job's own options.
    pub fn rewording(text: String, cost: Cost, edits: Vec<OptionEdit>) -> Self {
        let subject = edits
            .first()
            .map_or(text.clone(), |edit| edit.subject().name().into());
        Self {
            cost,
            subject,
            ..Self::new(RemedyKind::User, text, Change::Options(edits, Way::Update))
        }
    }

    pub fn summary(&self) -> String {
        match &self.dial {
            Some(dial) => format!("{} {}", self.text, dial.threshold()),
            None => self.text.clone(),
        }
    }

    pub fn way(&self) -> Option<Way> {
        match self.change {
            Change::Options(_, way) => Some(way),
            _ => None,
        }
    }

    pub fn changes_nothing(&self) -> bool {
        matches!(&self.change, Change::Options(edits, _) if edits.is_empty())
    }

    /// It removes the very cause, by a command.
    pub fn is_cure(&self) -> bool {
        self.cost == Cost::TheCause && !self.goes_first && !matches!(self.change, Change::File(..))
    }

    pub fn touches(&self, subject: JobOption) -> bool {
        matches!(&self.change, Change::Options(edits, _) if edits.iter().any(|edit| edit.subject() == subject))
    }

    /// With its dial at `value`, in a search that began at `floor`.
    pub fn turned_to(&self, value: u64, floor: u64) -> Option<Self> {
        let dial = self.dial.as_ref()?.turned_to(value, floor);
        Some(Self {
            change: Change::Options([self.besides.clone(), dial.edits()].concat(), self.way()?),
            dial: Some(dial),
            ..self.clone()
        })
    }

    /// `None` where the change cannot be made in this way.
    fn made(&self, way: Way, ground: &Baseline) -> Option<Self> {
        let Change::Options(edits, _) = &self.change else {
            return None;
        };
        let can_update = ground
            .job()
            .is_some_and(|job| OptionEdit::can_update(edits, job));
        (way != Way::Update || can_update).then(|| Self {
            change: Change::Options(edits.clone(), way),
            // An update does the same, and keeps the job's place in the queue.
            is_last_resort: self.is_last_resort
                || way == Way::Resubmit && can_update && !edits.is_empty() && !ground.is_closed,
            ..self.clone()
        })
    }

    /// This change together with a dial on something else, for a job with two things in its way.
    fn and(&self, lowered: &Self) -> Option<Self> {
        let (Change::Options(first, _), Change::Options(second, _)) =
            (&self.change, &lowered.change)
        else {
            return None;
        };
        (self.subject != lowered.subject).then(|| Self {
            topic: format!("{}, {}", self.topic, lowered.topic),
            text: format!("{}, and {}", self.text, lowered.text),
            change: Change::Options([first.clone(), second.clone()].concat(), Way::Update),
            besides: first.clone(),
            is_last_resort: true,
            ..lowered.clone()
        })
    }

    fn going_first(&self) -> Self {
        Self {
            topic: format!("first, {}", self.topic),
            text: format!("put it at the head of the queue, and {}", self.text),
            kind: RemedyKind::Administrator,
            goes_first: true,
            is_last_resort: true,
            ..self.clone()
        }
    }
}

/// In the order in which to try them.
pub fn gather(ground: &Baseline) -> Vec<FixCandidate> {
    let mut levers: Vec<&FixHint> = Vec::new();
    for lever in ground.causes.iter().flat_map(|cause| &cause.levers) {
        if !levers.contains(&lever) {
            levers.push(lever);
        }
    }
    let mut ideas = own_options(ground, &levers);
    let is_waiting = ground.job().is_some();
    let with_priority: Vec<FixCandidate> = ideas
        .iter()
        .filter(|idea| is_waiting && !idea.is_last_resort && !idea.changes_nothing())
        .filter(|idea| idea.way() != Some(Way::WholeArray))
        .map(FixCandidate::going_first)
        .collect();
    ideas.extend(levers.iter().filter_map(|lever| command(lever, ground)));
    ideas.extend(is_waiting.then(|| FixCandidate {
        goes_first: true,
        cost: Cost::Convenience,
        ..order("put it at the head of the queue".into(), Vec::new(), ground)
    }));
    ideas.extend(all_back_in_service(ground));
    ideas.extend(one_after_another(ground));
    ideas.extend(with_priority);
    ideas.extend(settings::gather(ground, &levers));
    // The cheap and certain ones go first, so that a long queue's replays can't crowd them out.
    ideas.sort_by_key(|idea| match idea.change {
        Change::Commands(_) if idea.cost == Cost::TheCause => 0,
        _ if idea.changes_nothing() => 1,
        _ if idea.is_cure() => 2,
        _ => 3,
    });
    ideas
}

fn order(text: String, commands: Vec<String>, ground: &Baseline) -> FixCandidate {
    let commands = Typed::plain(commands, ground);
    FixCandidate::new(RemedyKind::Administrator, text, Change::Commands(commands))
}

/// Each change to the job's options, in each way of making it.
fn own_options(ground: &Baseline, levers: &[&FixHint]) -> Vec<FixCandidate> {
    let unchanged = ground.job().map(|_| {
        let text = "submit it again as it is".into();
        FixCandidate::rewording(text, Cost::PlaceInQueue, Vec::new())
    });
    let (dials, reworded) = (dials::gather(ground), rewordings::gather(ground, levers));
    let lower = |dial: &ReducibleAmount| FixCandidate {
        topic: dial.topic(),
        dial: Some(dial.clone()),
        ..FixCandidate::rewording("ask for".into(), dial.cost, dial.edits())
    };
    let lowered: Vec<FixCandidate> = dials.iter().map(lower).collect();
    let blamed = reworded.iter().filter(|idea| idea.cost == Cost::TheCause);
    let pairs: Vec<FixCandidate> = blamed
        .take(MOST_PAIRED)
        .flat_map(|first| lowered.iter().filter_map(|second| first.and(second)))
        .collect();
    let is_guess = |idea: &FixCandidate| {
        idea.cost == Cost::TheCause && dials.iter().any(|dial| dial.finds(&idea.subject))
    };
    let reworded = reworded.into_iter().filter(|idea| !is_guess(idea));
    let mut ideas = Vec::new();
    for idea in unchanged
        .into_iter()
        .chain(reworded)
        .chain(lowered)
        .chain(pairs)
        .filter(|idea| !rests_on_a_guess(idea, ground))
    {
        ideas.extend(
            ways(ground)
                .iter()
                .filter_map(|way| idea.made(*way, ground)),
        );
    }
    ideas
}

/// It changes something that the job is only assumed to ask for.
fn rests_on_a_guess(idea: &FixCandidate, ground: &Baseline) -> bool {
    let Some(job) = ground
        .job()
        .and_then(|label| ground.controller.jobs.find(label))
    else {
        return false;
    };
    let facts = [
        (JobOption::Mem, Fact::JobMemory),
        (JobOption::Time, Fact::TimeLimit),
        (JobOption::Exclusive, Fact::Exclusive),
        (JobOption::Dependency, Fact::Dependency),
    ];
    let is_assumed = |fact| ground.scenario.assumes_of_job(fact, job);
    facts
        .into_iter()
        .any(|(subject, fact)| idea.touches(subject) && is_assumed(fact))
}

fn ways(ground: &Baseline) -> &'static [Way] {
    let jobs = &ground.controller.jobs;
    let job = ground.job().and_then(|label| jobs.find(label));
    let array = match ground.job() {
        Some(JobLabel::ArrayTask(array, _)) => jobs.array(array),
        _ => None,
    };
    match job.map(|job| &job.reason) {
        // A hold is meant, and is lifted by whoever may.
        Some(Reason::JobHeldUser | Reason::JobHeldAdmin) => &[],
        _ if array.is_some_and(|array| array.started > 0) => {
            &[Way::Update, Way::Resubmit, Way::WholeArray]
        }
        _ => &[Way::Update, Way::Resubmit],
    }
}

/// For a job that several rules bar, of which Slurm's checks show only the first.
fn one_after_another(ground: &Baseline) -> Option<FixCandidate> {
    let (mut orders, mut lines) = (Vec::<String>::new(), Vec::new());
    let label = ground.job().filter(|_| ground.is_closed)?;
    while orders.len() < MOST_ORDERS {
        let (controller, _) = ground.type_in(&lines)?;
        let routes = diagnose(&controller, controller.jobs.find(label)?, false);
        let causes = routes
            .first()
            .filter(|route| route.is_closed())
            .into_iter()
            .flat_map(PartitionDiagnosis::all_causes);
        let mut levers = causes
            .filter(|cause| cause.lasting)
            .flat_map(|cause| &cause.levers);
        let Some((summary, command)) = levers.find_map(|lever| match lever {
            FixHint::Administrator { summary, command } | FixHint::User { summary, command } => {
                Some((summary, command))
            }
            _ => None,
        }) else {
            break;
        };
        let mut words = summary.clone();
        words[..1].make_ascii_lowercase();
        orders.push(words);
        lines.extend(command.lines().map(String::from));
    }
    (orders.len() > 1).then(|| FixCandidate {
        is_last_resort: true,
        ..order(orders.join(", and "), lines, ground)
    })
}

/// For a job that needs more than any one of them.
fn all_back_in_service(ground: &Baseline) -> Option<FixCandidate> {
    let (controller, config) = (&ground.controller, &ground.controller.config);
    let job = controller.jobs.find(ground.job()?)?;
    let mut nodes: NodeSet = job
        .partitions
        .iter()
        .flat_map(|id| config.partition(*id).nodes.iter())
        .collect();
    nodes -= &controller.available;
    nodes.retain(|node| service::only_needs_resuming(&controller.node_states[node.index()]));
    let names = config.hostlist(&nodes);
    let command = format!("scontrol update NodeName={names} State=RESUME");
    (nodes.len() > 1).then(|| FixCandidate {
        subject: RESUMING.into(),
        cost: Cost::Convenience,
        ..order(
            format!("put {names} back in service"),
            [command].into(),
            ground,
        )
    })
}

const RESUMING: &str = "State=RESUME";

fn command(lever: &FixHint, ground: &Baseline) -> Option<FixCandidate> {
    let (kind, summary, line) = match lever {
        FixHint::User { summary, command } => {
            (RemedyKind::User, summary, ground.request.typed(command))
        }
        FixHint::Administrator { summary, command } => {
            (RemedyKind::Administrator, summary, command.clone())
        }
        _ => return None,
    };
    let mut lines = Typed::plain(line.lines().map(String::from).collect(), ground);
    let mut text = String::from(summary.trim_end_matches('.'));
    if ground.job().is_none() {
        lines = lines.then(ground.request.commands(&[], Way::Resubmit, ground)?);
        text += ", then submit the job again";
    }
    let mut idea = FixCandidate::new(kind, text, Change::Commands(lines));
    if line.ends_with(RESUMING) {
        idea.subject = RESUMING.into();
    }
    Some(idea)
}
