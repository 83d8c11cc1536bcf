//! What might start a job earlier.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::baseline::Baseline;
use super::candidate::{Change, FixCandidate, FixSubject};
use super::request::Way;
use super::typing::{self, Typed};
use super::{Cost, amounts, rewordings, settings};
use crate::explain::diagnosis::{PartitionDiagnosis, diagnose};
use crate::explain::sentences::{FixHint, service};
use crate::model::arrange::Arrange;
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
    ideas.arrange_by_key(|idea| match idea.change {
        Change::Commands(_) if idea.cost == Cost::TheCause => 0,
        _ if idea.changes_nothing() => 1,
        _ if idea.is_cure() => 2,
        _ => 3,
    });
    ideas
}

/// Of these ideas, the one that is the most likely to start the job soon: the head of the queue,
/// with the first cure if more than the queue holds the job back.
pub fn favourite(ground: &Baseline, ideas: &[FixCandidate]) -> Option<FixCandidate> {
    let job = ground
        .inquiry
        .as_ref()?
        .controller
        .jobs
        .find(ground.job()?)?;
    let mut ideas = ideas.iter();
    match *job.reason {
        Reason::None | Reason::Priority | Reason::Resources => {
            ideas.find(|idea| idea.goes_first).cloned()
        }
        _ if ground.is_closed => None,
        _ => (ideas.find(|idea| idea.is_cure() && idea.dial.is_none())).map(|idea| FixCandidate {
            is_last_resort: false,
            ..idea.going_first()
        }),
    }
}

fn order(text: String, commands: Vec<String>, ground: &Baseline) -> FixCandidate {
    let commands = Typed::plain(commands, ground);
    FixCandidate::commands(RemedyKind::Administrator, text, commands)
}

/// Each change to the job's options, in each way of making it.
fn own_options(ground: &Baseline, levers: &[&FixHint]) -> Vec<FixCandidate> {
    let unchanged = ground.job().map(|_| {
        let text = "submit it again as it is".into();
        FixCandidate::rewording(text, Cost::PlaceInQueue, Vec::new())
    });
    let (dials, reworded) = (amounts::gather(ground), rewordings::gather(ground, levers));
    let lowered: Vec<FixCandidate> = dials.iter().map(FixCandidate::lowering).collect();
    let blamed = reworded.iter().filter(|idea| idea.cost == Cost::TheCause);
    let pairs: Vec<FixCandidate> = blamed
        .take(MOST_PAIRED)
        .flat_map(|first| lowered.iter().filter_map(|second| first.and(second)))
        .collect();
    let is_guess = |idea: &FixCandidate| {
        let is_found = |option| dials.iter().any(|dial| dial.finds(option));
        idea.cost == Cost::TheCause
            && matches!(idea.subject, FixSubject::Option(option) if is_found(option))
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
    let (jobs, script) = (
        &ground.controller.jobs,
        &ground.controller.config.site_script,
    );
    let job = ground.job().and_then(|label| jobs.find(label));
    let array = match ground.job() {
        Some(JobLabel::ArrayTask(array, _)) => jobs.array(array),
        _ => None,
    };
    match job.map(|job| &*job.reason) {
        // A hold is meant, and is lifted by whoever may.
        Some(Reason::JobHeldUser | Reason::JobHeldAdmin) => &[],
        // Without the site's script, no replay says what it makes of a new submission.
        Some(_) if !script.runs() && !script.written.is_empty() => &[Way::Update],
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
        .spec
        .partitions
        .iter()
        .flat_map(|id| config.partition(*id).nodes.iter())
        .collect();
    nodes -= &controller.available;
    nodes.retain(|node| service::only_needs_resuming(&controller.node_states[node.index()]));
    let names = config.hostlist(&nodes);
    let command = format!("scontrol update NodeName={names} State=RESUME");
    (nodes.len() > 1).then(|| FixCandidate {
        subject: FixSubject::NodesInService,
        cost: Cost::Convenience,
        ..order(
            format!("put {names} back in service"),
            [command].into(),
            ground,
        )
    })
}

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
        lines = lines.then(typing::commands(&[], Way::Resubmit, ground)?);
        text += ", then submit the job again";
    }
    let mut idea = FixCandidate::commands(kind, text, lines);
    if line.ends_with("State=RESUME") {
        idea.subject = FixSubject::NodesInService;
    }
    Some(idea)
}
