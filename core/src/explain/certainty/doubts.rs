//! The assumptions that matter to one answer, and the commands that would settle them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::stage::WaitStage;
use super::variants::{self, VariantVerdict};
use crate::controller::Controller;
use crate::explain::glossary::{self, Names};
use crate::explain::inquiry::Inquiry;
use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::assumption::{Assumption, ExtentKind, Fact, SHOW_RESERVATIONS};
use crate::model::command::{JobOptions, Limit};
use crate::model::ids::{NodeId, PartitionId};
use crate::model::job::Job;
use crate::model::reason::Reason;
use crate::model::scenario::Scenario;
use crate::playback::Player;
use crate::policy::accounts::LimitTable;
use crate::view::Answer;

const MOST_COMMANDS: usize = 4;

const REQUEST: [Fact; 4] = [
    Fact::JobOptions,
    Fact::JobSize,
    Fact::JobMemory,
    Fact::Exclusive,
];
const HARDWARE: [Fact; 4] = [
    Fact::NodeState,
    Fact::NodeCpus,
    Fact::NodeMemory,
    Fact::MissingNodes,
];

struct Doubt<'a> {
    assumption: &'a Assumption,
    /// It is about the job or node in question, and not only about others.
    is_own: bool,
}

#[derive(Default)]
pub struct Doubts<'a> {
    /// The most telling first.
    all: Vec<Doubt<'a>>,
    /// The cause that the replay gives is itself an assumed value.
    pub is_of_cause: bool,
}

/// The facts that the checks of a stage read, the most telling first. An obstacle that is shown
/// stands whatever else may be in the way, so a stage has none of another's.
fn read_at(stage: WaitStage, job: &Job) -> Vec<Fact> {
    use Fact::*;
    let only_if = |applies: bool, fact| applies.then_some(fact);
    let on_nodes = || {
        let has_gres = !job.request.gres.is_empty();
        let specific = [
            only_if(has_gres, Holdings),
            only_if(has_gres && job.request.enforce_binding, Affinity),
            only_if(job.request.min_nodes > 1, Topology),
            only_if(job.spec.options.partitions.is_empty(), DefaultPartition),
        ];
        let general = [MissingJobs, PartitionLimits, Settings, Release];
        (REQUEST.into_iter().chain(HARDWARE).chain(general)).chain(specific.into_iter().flatten())
    };
    let unseen = [Qos, Associations, Licences, Usage, Groups];
    let facts: Vec<Fact> = match stage {
        WaitStage::Own => [Dependency, Hold, ArrayTasks].into(),
        WaitStage::Partition => {
            let is_of_size = job.reason == Reason::PartitionConfig;
            let own = [PartitionLimits, JobOptions, JobSize, TimeLimit, JobMemory];
            own.into_iter()
                .chain(HARDWARE.into_iter().skip(1).filter(|_| is_of_size))
                .collect()
        }
        WaitStage::Limit => {
            let own = [
                Qos,
                Associations,
                TimeLimit,
                MissingJobs,
                Usage,
                AccountTree,
                Settings,
            ];
            own.into_iter().chain(REQUEST).collect()
        }
        WaitStage::Licences => [Licences, JobOptions, MissingJobs].into(),
        WaitStage::Reservation => [Reservations, JobOptions, TimeLimit].into(),
        WaitStage::Nodes => on_nodes().collect(),
        WaitStage::Queue => on_nodes().chain([TimeLimit]).collect(),
        WaitStage::Start | WaitStage::Other => {
            on_nodes().chain([TimeLimit]).chain(unseen).collect()
        }
    };
    facts.into_iter().chain([Anything]).collect()
}

/// Whether it is about one of these partitions, or a node of theirs.
fn touches(scenario: &Scenario, assumption: &Assumption, partitions: &[PartitionId]) -> bool {
    let (config, extent) = (&scenario.config, &assumption.extent);
    let mut partitions = partitions.iter().map(|id| config.partition(*id));
    match assumption.fact.about() {
        ExtentKind::Partitions => partitions.any(|partition| extent.covers(&partition.name)),
        ExtentKind::Nodes => (partitions.flat_map(|partition| partition.nodes.iter()))
            .any(|node| extent.covers(&config.node(node).name)),
        ExtentKind::Jobs | ExtentKind::Cluster => true,
    }
}

fn is_counted(inquiry: &Inquiry) -> bool {
    let groups = inquiry.routes.iter().flat_map(|route| &route.survey.groups);
    groups
        .flat_map(|group| &group.causes)
        .any(|cause| cause.amounts.is_some() && !cause.lasting)
}

/// The jobs whose requests bear on this one at that stage.
fn rivals<'a>(
    controller: &'a Controller,
    inquiry: &Inquiry,
    job: &Job,
    stage: WaitStage,
    is_disputed: bool,
) -> Vec<&'a Job> {
    let nodes = |id: &PartitionId| &controller.config.partition(*id).nodes;
    let overlaps = |other: &&Job| {
        let mut own = job.spec.partitions.iter().map(nodes);
        own.any(|own| {
            other
                .spec
                .partitions
                .iter()
                .any(|id| nodes(id).overlaps(own))
        })
    };
    let (started, pending) = (controller.jobs.started(), controller.jobs.pending());
    match stage {
        // What the coming passes start first hangs on what those jobs ask for.
        WaitStage::Limit => started
            .filter(|other| other.user == job.user || other.spec.account == job.spec.account)
            .chain(pending.filter(|other| inquiry.premise.is_some() && overlaps(other)))
            .collect(),
        WaitStage::Licences => started.collect(),
        WaitStage::Nodes if !is_disputed && inquiry.is_closed() => Vec::new(),
        // What runs is on the nodes' records, but what waits may yet get there first.
        WaitStage::Nodes if !is_disputed => pending.filter(overlaps).collect(),
        WaitStage::Nodes | WaitStage::Queue | WaitStage::Start => {
            let ahead = pending.filter(|other| other.priority.value >= job.priority.value);
            started.chain(ahead).filter(overlaps).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether some job names a reservation that the paste lacks.
fn has_unseen_reservation(scenario: &Scenario) -> bool {
    (scenario.assumptions.iter()).any(|one| {
        one.fact == Fact::JobOptions && one.command.as_deref() == Some(SHOW_RESERVATIONS)
    })
}

fn is_of_usage(reason: &Reason) -> bool {
    match reason {
        Reason::Limit(name) => {
            name.contains("Grp")
                && !name.contains("Run")
                && (name.contains("Minutes") || name.contains("Wall"))
        }
        other => *other == Reason::QOSUsageThreshold,
    }
}

/// Whether past usage counts against a limit that the job is under.
fn has_budget(controller: &Controller, job: &Job) -> bool {
    let accounting = &controller.accounting;
    let directory = &accounting.directory;
    let is_spent = |table: &LimitTable| {
        (table.keys()).any(|(limit, _)| matches!(limit, Limit::GrpTresMins | Limit::GrpWall))
    };
    let mut lineage = job
        .spec
        .association
        .into_iter()
        .flat_map(|id| directory.lineage(id));
    let mut qos = accounting
        .governing_qos(&controller.config, job)
        .map(|id| accounting.qos(id));
    lineage.any(|id| is_spent(&directory.association(id).limits))
        || qos.any(|qos| is_spent(&qos.limits) || qos.usage_threshold.is_some())
}

fn is_about(scenario: &Scenario, assumption: &Assumption, job: &Job) -> bool {
    (scenario.start_job(job)).is_some_and(|entry| assumption.extent.covers(&entry.id.to_string()))
}

/// The scenario's assumptions about these facts, in their order.
fn about<'a>(scenario: &'a Scenario, facts: &[Fact]) -> Vec<&'a Assumption> {
    let of = |fact: &Fact| {
        let fact = *fact;
        scenario
            .assumptions
            .iter()
            .filter(move |one| one.fact == fact)
    };
    facts.iter().flat_map(of).collect()
}

impl<'a> Doubts<'a> {
    /// `disputed` is Slurm's reason, where the replay doesn't account for it.
    pub fn of_waiting(
        player: &'a Player,
        inquiry: &Inquiry,
        job: &Job,
        stage: WaitStage,
        disputed: Option<&str>,
    ) -> Self {
        let (scenario, controller) = (&*player.scenario, player.controller());
        let mut facts = read_at(stage, job);
        // What the coming passes do to other jobs hangs on all that could hold those back.
        let rests_on_passes =
            matches!(stage, WaitStage::Queue | WaitStage::Start) || inquiry.premise.is_some();
        if rests_on_passes {
            facts.extend(
                [Fact::Qos, Fact::Associations, Fact::Licences]
                    .into_iter()
                    .filter(|fact| !read_at(stage, job).contains(fact)),
            );
        }
        // A reservation takes nodes from this job, and from those that the passes would start.
        let is_of_nodes = matches!(
            stage,
            WaitStage::Nodes | WaitStage::Queue | WaitStage::Other
        );
        let is_open = (is_of_nodes || stage == WaitStage::Start) && !inquiry.is_closed();
        let is_taken_for_stale = stage == WaitStage::Start && *job.reason != Reason::None;
        if (is_of_nodes && disputed.is_some())
            || is_taken_for_stale
            || (is_open && has_unseen_reservation(scenario))
        {
            facts.push(Fact::Reservations);
        }
        // Blocks bind a job of one node too, and the network decides where the others go.
        if (is_open || (is_of_nodes && disputed.is_some())) && !facts.contains(&Fact::Topology) {
            facts.push(Fact::Topology);
        }
        let rivals = rivals(controller, inquiry, job, stage, disputed.is_some());
        let (mut doubts, mut verdict) = (Self::default(), None);
        for assumption in about(scenario, &facts) {
            let (fact, of_jobs) = (assumption.fact, assumption.fact.about() == ExtentKind::Jobs);
            let is_own = !of_jobs || is_about(scenario, assumption, job);
            let of_rivals = of_jobs
                && rivals
                    .iter()
                    .any(|other| other.id != job.id && is_about(scenario, assumption, other));
            let is_settled = match fact {
                // Slurm has accepted a pasted job, so its owner is in the partition's groups.
                Fact::Groups => scenario.start_job(job).is_some(),
                // Who holds what changes only counts.
                Fact::Holdings => {
                    stage == WaitStage::Nodes && disputed.is_none() && !is_counted(inquiry)
                }
                Fact::AccountTree => {
                    !matches!(&*job.reason, Reason::Limit(name) if name.starts_with("Assoc"))
                }
                Fact::Usage if stage == WaitStage::Limit => !is_of_usage(&job.reason),
                Fact::Usage => !has_budget(controller, job),
                _ => false,
            };
            if is_settled
                || !(is_own || of_rivals)
                || !touches(scenario, assumption, &job.spec.partitions)
            {
                continue;
            }
            let others = if is_own {
                variants::replay(player, assumption, job.id)
            } else {
                Vec::new()
            };
            let changes = (!others.is_empty()).then(|| {
                let own = verdict.get_or_insert_with(|| VariantVerdict::of(controller, job.id));
                others.iter().any(|other| other != own)
            });
            // A verdict leaves out the queue, and a variant covers few of the settings.
            let is_beyond_replay = fact != Fact::Release
                && (disputed.is_some()
                    || of_rivals
                    || stage == WaitStage::Start
                    || (rests_on_passes && matches!(fact, Fact::TimeLimit | Fact::Settings)));
            if !changes.unwrap_or(fact != Fact::Release) && !is_beyond_replay {
                continue;
            }
            // One that no command settles is about a field that is shown, but not modelled.
            let is_value = is_own
                && assumption.command.is_some()
                && (of_jobs || fact.about() == ExtentKind::Nodes);
            doubts.is_of_cause |= changes.unwrap_or(is_value) && fact != Fact::Release;
            doubts.is_of_cause |= of_rivals
                && fact != Fact::Exclusive
                && stage != WaitStage::Start
                && (stage != WaitStage::Nodes || rests_on_passes);
            let doubt = Doubt { assumption, is_own };
            // A value with which the replay would come to Slurm's reason is the likeliest to be wrong.
            let said = disputed.map(|said| Reason::read(said).0);
            match others
                .iter()
                .any(|other| Some(&other.reason) == said.as_ref())
            {
                true => doubts.all.insert(0, doubt),
                false => doubts.all.push(doubt),
            }
        }
        doubts.all.arrange_by_key(|doubt| !doubt.is_own);
        // The other jobs may name a reservation, and asking now saves a round.
        let lacks_queue = doubts.all.iter().any(|doubt| doubt.gap().0 == "jobs");
        if is_open && lacks_queue && !doubts.has(Fact::Reservations) {
            let unseen = about(scenario, &[Fact::Reservations]).into_iter();
            doubts.all.extend(Self::of(unseen).all);
        }
        doubts
    }

    pub fn of_started(scenario: &'a Scenario, job: &Job) -> Self {
        let is_pasted = scenario
            .start_job(job)
            .is_some_and(|entry| entry.state != "PENDING");
        let facts = match is_pasted {
            true => [Fact::TimeLimit, Fact::JobOptions, Fact::Anything].into(),
            false => read_at(WaitStage::Nodes, job),
        };
        let matters = |one: &Assumption| match one.fact.about() {
            ExtentKind::Jobs => is_about(scenario, one, job),
            _ => one.fact != Fact::Release && touches(scenario, one, &[job.partition]),
        };
        Self::of(
            about(scenario, &facts)
                .into_iter()
                .filter(|one| matters(one)),
        )
    }

    pub fn of_refusal(scenario: &'a Scenario, options: &JobOptions) -> Self {
        let config = &scenario.config;
        let named = options
            .partitions
            .iter()
            .filter_map(|name| config.partition_named(name));
        let is_default = options.partitions.is_empty();
        let partitions: Vec<PartitionId> = named
            .chain(config.default_partition.filter(|_| is_default))
            .collect();
        let specific = [
            is_default.then_some(Fact::DefaultPartition),
            options.reservation.as_ref().map(|_| Fact::Reservations),
            options.licences.as_ref().map(|_| Fact::Licences),
            options.dependency.as_ref().map(|_| Fact::MissingJobs),
            options.memory.map(|_| Fact::NodeMemory),
        ];
        let general = [
            Fact::NodeCpus,
            Fact::MissingNodes,
            Fact::PartitionLimits,
            Fact::Anything,
        ];
        let facts: Vec<Fact> = specific.into_iter().flatten().chain(general).collect();
        let matters =
            |one: &&Assumption| partitions.is_empty() || touches(scenario, one, &partitions);
        Self::of(about(scenario, &facts).into_iter().filter(matters))
    }

    /// `is_closed`: no job at all can have the node.
    pub fn of_node(player: &'a Player, node: NodeId, is_closed: bool) -> Self {
        let (scenario, controller) = (&*player.scenario, player.controller());
        let config = &controller.config;
        let wants = |job: &&Job| {
            job.spec
                .partitions
                .iter()
                .any(|id| config.partition(*id).nodes.contains(node))
        };
        let waiting: Vec<&Job> = controller.jobs.pending().filter(wants).collect();
        let open = HARDWARE
            .into_iter()
            .take(3)
            .chain(REQUEST)
            .chain([Fact::MissingJobs]);
        let facts: Vec<Fact> = open
            .filter(|_| !is_closed)
            .chain([Fact::Anything])
            .collect();
        let mut doubts = Self::default();
        for assumption in about(scenario, &facts) {
            let (matters, is_own) = match assumption.fact.about() {
                ExtentKind::Nodes => (assumption.extent.covers(&config.node(node).name), true),
                ExtentKind::Jobs => (
                    waiting
                        .iter()
                        .any(|job| is_about(scenario, assumption, job)),
                    false,
                ),
                _ => (true, false),
            };
            doubts.is_of_cause |= matters && assumption.fact.about() != ExtentKind::Cluster;
            doubts
                .all
                .extend(matters.then_some(Doubt { assumption, is_own }));
        }
        doubts
    }

    fn of(assumptions: impl Iterator<Item = &'a Assumption>) -> Self {
        Self {
            all: assumptions
                .map(|assumption| Doubt {
                    assumption,
                    is_own: true,
                })
                .collect(),
            is_of_cause: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn has(&self, fact: Fact) -> bool {
        self.all.iter().any(|doubt| doubt.assumption.fact == fact)
    }

    /// Sets the answer's `next`, and adds to its caveats.
    pub fn fill(&self, names: &Names, answer: &mut Answer) {
        for doubt in &self.all {
            let command = doubt.command(names);
            let text = words::sentence(doubt.assumption.text.trim_end_matches('.'));
            answer.caveats.push(super::finding(format!(
                "Assumed: {text} The output of `{command}` would settle it."
            )));
            if answer.next.len() < MOST_COMMANDS && !answer.next.contains(&command) {
                answer.next.push(command);
            }
        }
    }

    /// The first two things that are missing, as a sentence.
    pub fn lacking(&self) -> Option<String> {
        let mut things: Vec<&str> = Vec::new();
        for (_, thing) in self.all.iter().map(Doubt::gap) {
            things.extend((things.len() < 2 && !things.contains(&thing)).then_some(thing));
        }
        (!things.is_empty()).then(|| format!("The paste doesn't show {}.", things.join(", nor ")))
    }
}

impl Doubt<'_> {
    fn command(&self, names: &Names) -> String {
        let stated = self.assumption.command.clone().filter(|_| {
            matches!(
                self.assumption.fact,
                Fact::Anything | Fact::Associations | Fact::Usage
            )
        });
        let topic = match self.gap().0 {
            "nodes" if names.job.is_empty() && !names.node.is_empty() => "node",
            topic => topic,
        };
        stated.unwrap_or_else(|| glossary::command(topic, names))
    }

    /// The glossary's name for the command that shows the fact, and the fact in words.
    fn gap(&self) -> (&'static str, &'static str) {
        use Fact::*;
        match self.assumption.fact {
            _ if self.assumption.command.as_deref() == Some(SHOW_RESERVATIONS) => {
                ("reservations", "the reservations")
            }
            fact if fact.about() == ExtentKind::Jobs && !self.is_own => {
                ("jobs", "what the jobs in the queue ask for")
            }
            JobOptions | JobSize | JobMemory | Exclusive => ("job", "all that this job asks for"),
            TimeLimit => ("job", "its time limit"),
            Dependency | Hold => ("job", "what exactly it waits for"),
            ArrayTasks => ("job", "the array's whole range and throttle"),
            MissingJobs | Holdings => ("jobs", "which jobs hold what"),
            NodeState => ("nodes", "the state of the nodes"),
            NodeCpus | NodeMemory | Affinity => ("nodes", "the size of the nodes"),
            MissingNodes => ("nodes", "all the nodes"),
            PartitionLimits => ("partition", "the partition's limits"),
            DefaultPartition => ("partitions", "which partition is the default"),
            Groups => ("groups", "the owner's groups"),
            SubmitHost => ("host", "the host on which it is submitted"),
            Qos => ("qos", "the limits of the QOS"),
            Associations => ("associations", "the limits of the accounts"),
            AccountTree | Usage => ("usage", "what the accounts have used"),
            Licences => ("licences", "the licences"),
            Reservations => ("reservations", "the reservations"),
            Topology => ("topology", "the topology"),
            Release => ("version", "the release"),
            Settings => ("config", "the cluster's settings"),
            _ => ("job", "all that bears on it"),
        }
    }
}
