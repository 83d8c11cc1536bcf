//! The rule of the book behind each kind of obstacle and decision.
//!
//! No match here has a catch-all arm, so a new kind doesn't compile until it names its rule. A rule
//! is a heading in `docs/rules`, and `tests/book.rs` checks that each one named is there.

use crate::model::obstacle::Obstacle;
use crate::model::obstacle::choice::{ChoiceNote, ChoiceObstacle, ChoiceRule, Scope};
use crate::model::obstacle::gres::GresObstacle;
use crate::model::obstacle::life::{LifeObstacle, PartitionFault, RequestFault};
use crate::model::obstacle::limit::{LimitObstacle, LimitUsage, ReservationBar};
use crate::model::obstacle::pass::{Cap, PassNote, PassObstacle};
use crate::model::obstacle::placement::{Clash, CoreRule, PlacementNote, PlacementObstacle};

pub fn of_obstacle(obstacle: &Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Life(obstacle) => life(obstacle),
        Obstacle::Limit(obstacle) => limit(obstacle),
        Obstacle::Pass(obstacle) => pass(obstacle),
        Obstacle::Placement(obstacle) => placement(obstacle),
        Obstacle::Gres(obstacle) => gres(obstacle),
        Obstacle::Choice(obstacle) => choice(obstacle),
    }
}

fn life(obstacle: &LifeObstacle) -> &'static str {
    use LifeObstacle::*;
    match obstacle {
        Request(fault) => request(fault),
        Partition(_, fault) => partition(fault),
        Held(_) => "eligibility#holds",
        Completing => "nodes#completing",
        Dependency { .. } | DependencyFailed(_) => "eligibility#dependencies",
        ArrayThrottle { .. } => "eligibility#an-arrays-throttle",
        BeginTime(_) | RequeueDelay(_) => "eligibility#begin-times",
        Deadline { .. } => "eligibility#deadlines",
    }
}

fn request(fault: &RequestFault) -> &'static str {
    use RequestFault::*;
    match fault {
        Client(_)
        | NegativeNice(_)
        | UnknownNodes { .. }
        | RequiredAndExcluded(_)
        | NodeRange { .. }
        | NoNodes
        | ExpeditingDisabled
        | PortsNeedStepManager
        | ClustersNeedDatabase
        | FewerTasksThanNodes { .. }
        | TimeMinOverLimit { .. }
        | Unreadable { .. }
        | TooManyJobs { .. } => "submission#a-request-must-make-sense",
        UnknownPartition(_) | NoDefaultPartition => "submission#the-jobs-partition",
        ArrayIndex { .. } | ArrayTasks { .. } => "submission#job-arrays",
        SiteScript(_) => "site-rules#the-sites-script",
        Reboot => "nodes#reboots",
        SignalNeedsPreemption => "reservations#maxstartdelay",
        Licences(_) => "main-pass#licences",
        UnknownDependency(_) | CircularDependency => "eligibility#dependencies",
        ForgottenDependency(_) => "site-rules#forgetting",
        HetWithoutBackfill | HetArray | HetLicences(_) => "backfill#heterogeneous-jobs",
    }
}

fn partition(fault: &PartitionFault) -> &'static str {
    use PartitionFault::*;
    match fault {
        TakesNoJobs | StartsNoJobs => "submission#closed-partitions",
        NeedsReservation | RootOnly | NoRoot | SubmitHost => "site-rules#who-may-use-a-partition",
        Cpus { .. }
        | Nodes { .. }
        | NodesOutside(_)
        | MinNodes { .. }
        | MaxNodes { .. }
        | MaxTime { .. }
        | TimeRequired => "submission#partition-limits",
        CappedCpus { .. } => "node-cpus#maxcpuspernode",
        OtherAssociation => "limits#associations-and-qos",
        MaxMemory { .. } => "submission#memory-limits",
    }
}

fn limit(obstacle: &LimitObstacle) -> &'static str {
    use LimitObstacle::*;
    match obstacle {
        NoAssociation { .. }
        | UnknownQos { .. }
        | QosNotGranted { .. }
        | QosNeedsReservation { .. } => "limits#associations-and-qos",
        QosOfPartition { .. } => "limits#relative-limits",
        PartitionBarsAccount { .. } | PartitionBarsQos { .. } => {
            "limits#a-partitions-accounts-and-qos"
        }
        UsageThreshold { .. } => "limits#usage-threshold",
        Exceeded(usage) => exceeded(usage),
        UnknownReservation { .. } => "reservations#guests",
        Reservation(_, bar) => reservation(bar),
    }
}

fn exceeded(LimitUsage { limit, .. }: &LimitUsage) -> &'static str {
    if limit.is_of_submissions() {
        "limits#limits-on-submissions"
    } else if limit.is_of_running_minutes() {
        "limits#limits-on-running-minutes"
    } else if limit.is_of_group() && limit.is_of_minutes() {
        "limits#budgets"
    } else if limit.is_of_group() || limit.is_per_user() || limit.is_per_account() {
        "limits#limits-on-running-jobs"
    } else {
        "limits#limits-on-one-job"
    }
}

fn reservation(bar: &ReservationBar) -> &'static str {
    use ReservationBar::*;
    match bar {
        AccessDenied | GroupDenied(_) | QosDenied { .. } | PartitionDenied { .. } | Floats => {
            "reservations#guests"
        }
        NotBegun | Outside | EndsTooSoon { .. } | OwnPart { .. } => "reservations#jobs-inside",
        Over => "reservations#its-end",
        Holds { .. } | HoldsPart { .. } => "reservations#jobs-outside",
    }
}

fn pass(obstacle: &PassObstacle) -> &'static str {
    use PassObstacle::*;
    match obstacle {
        PartitionClosed { .. }
        | ReservationClosed { .. }
        | ClosedTwice { .. }
        | TaskAhead { .. } => "main-pass#closing-a-partition",
        KeptFor { .. } | TooFewNodes { .. } => "main-pass#partitions-that-share-nodes",
        RequiredNodesTaken { .. } => "main-pass#jobs-that-name-their-nodes",
        Licences { .. } | LicencesAhead { .. } | LicencesPlanned { .. } => "main-pass#licences",
        Capped { cap, .. } => capped(*cap),
        LenderAhead { .. } => "reservations#maxstartdelay",
        ReservationTooSmall { .. } => "reservations#jobs-inside",
        NeedsBackfill | OtherPart { .. } | PartFailed { .. } | Deadlock { .. } => {
            "backfill#heterogeneous-jobs"
        }
        CompleteWait { .. } => "nodes#completewait",
        MaxPoweredNodes { .. } => "nodes#max_powered_nodes",
        CountsAsDown => "nodes#the-choice-of-nodes",
        OutOfService(_) => "nodes#out-of-service",
        NoDatabase => "older-releases#a-release-is-a-set-of-rules",
        GroupBarred { .. } => "site-rules#who-may-use-a-partition",
        NoNodeCount { .. } => "submission#partition-limits",
        PlannedFor { .. } => "backfill#filling-a-gap",
        NoRoomUntil { .. } | HeldWhole { .. } => "backfill#plans",
        NoRoomInWindow { .. } => "backfill#the-window",
        NoPlan(_) => "backfill#jobs-without-a-plan",
        OtherUser { .. } => "sharing#one-user-to-a-node",
        Preempting { .. } => "preemption#grace-and-exemption",
    }
}

fn capped(cap: Cap) -> &'static str {
    use Cap::*;
    match cap {
        QueueDepth | PartitionDepth | MainStarts => "main-pass#the-depth-of-a-pass",
        BackfillStarts | Tests | PerUser | PerPartition | PerUserInPartition | PerAssociation
        | ArrayPlans | MapSize => "backfill#how-many-jobs-are-tried",
    }
}

fn placement(obstacle: &PlacementObstacle) -> &'static str {
    use PlacementObstacle::*;
    match obstacle {
        BadConstraint { .. } | OutsidePartition | Excluded | Features { .. } | TooSmall { .. } => {
            "tested-nodes#suitable-nodes"
        }
        RequiredNodes { .. } | TooManyRequired { .. } => "tested-nodes#required-nodes",
        FeatureCount { .. } => "tested-nodes#feature-counts",
        InactiveFeature { .. } => "nodes#active-and-available-features",
        Completing { .. } => "nodes#completing",
        DueToReboot => "nodes#reboots",
        Occupied { clash, .. } => occupied(clash),
        Memory { .. } | RoundedMemory { .. } => "node-cpus#memory",
        Cpus { .. } => "node-cpus#open-cores",
        Sockets { .. } => "node-cpus#layout-options",
        PartitionCpus { .. } => "node-cpus#maxcpuspernode",
        RestrictedCores { .. } => "restricted-cores#who-may-have-them",
        DeviceSocket { .. } | FarCores { .. } => "node-gres#devices-within-reach",
        TooFewNodes { .. } => "choosing-nodes#what-a-job-lacks",
        SurplusNodes { .. } => "choosing-nodes#spread",
        WholeNodeCpus { .. } => "choosing-nodes#whole-nodes",
        Tasks { .. } => "tasks-and-cores#tasks-go-round-the-nodes",
        CoresRunOut { .. } => "tasks-and-cores#cyclic-cores",
    }
}

fn occupied(clash: &Clash) -> &'static str {
    use Clash::*;
    match clash {
        TheirsIsWhole | MineIsWhole | TheirBlock | MyBlock => "sharing#exclusive-jobs",
        TheirsIsPrivate | MineIsPrivate => "sharing#one-user-to-a-node",
        TheyDontShare | TheyShareElsewhere | TheyShare | Crowded => "sharing#oversubscription",
    }
}

fn gres(obstacle: &GresObstacle) -> &'static str {
    use GresObstacle::*;
    match obstacle {
        Refused(_) => "submission#gres-options",
        Count(_) => "node-gres#free-devices",
        Binding(_) | NearCpus(_) => "node-gres#devices-within-reach",
        PerSocket(_) => "node-gres#gres-per-socket",
        Unsupported(_) | Cpus(_) | Memory { .. } => {
            "node-gres#what-the-nodes-cores-and-memory-support"
        }
        Tasks { .. } => "node-gres#what-goes-with-the-devices",
        Rival(_) | OneDevice(_) | OneSharing(_) => "devices#shards-and-mps",
        Unassigned { .. } => "devices#per-task",
        StaleCounter { .. } => "older-releases#a-release-is-a-set-of-rules",
    }
}

fn choice(obstacle: &ChoiceObstacle) -> &'static str {
    use ChoiceObstacle::*;
    match obstacle {
        Short { scope, .. } | RequiredApart(scope) => match scope {
            Scope::Anywhere => "choosing-nodes#what-a-job-lacks",
            Scope::Required => "tested-nodes#required-nodes",
            Scope::Consecutive => "choosing-nodes#best-fit",
            Scope::Tree => "topology#switches",
            Scope::Block => "topology#blocks",
            Scope::Segment => "topology#segments",
        },
        RequiredUnusable(_) | RequiredTooLarge { .. } => "tested-nodes#required-nodes",
        UnevenSegments { .. } | PartlyRequired { .. } => "topology#segments",
        WeightsScattered { .. } => "topology#weight-outranks-topology",
        Switches { .. } => "topology#waiting-for-fewer-switches",
    }
}

pub fn of_choice(note: &ChoiceNote) -> &'static str {
    use ChoiceRule::*;
    match note.rule {
        Required => "tested-nodes#required-nodes",
        FirstFit => "choosing-nodes#a-job-of-one-node",
        BestFit | Contiguous => "choosing-nodes#best-fit",
        Spread => "choosing-nodes#spread",
        LeastLoaded => "choosing-nodes#least-loaded",
        BusyFirst => "choosing-nodes#busy-nodes-first",
        SerialAtEnd => "choosing-nodes#serial-jobs-at-the-end",
        FewestSwitches => "topology#switches",
        FewestBlocks => "topology#blocks",
    }
}

pub fn of_placement(note: &PlacementNote) -> &'static str {
    use PlacementNote::*;
    match note {
        Suitable(_) => "tested-nodes#suitable-nodes",
        NotOn { .. } => "nodes#the-choice-of-nodes",
        Attempt(_) => "sharing#oversubscription",
        UnfedCpus(_) => "node-cpus#memory",
        Fitting(_) => "node-cpus#open-cores",
        WholeNodes(..) => "choosing-nodes#whole-nodes",
        Cores { rule, .. } => match rule {
            CoreRule::WholeNodes => "sharing#exclusive-jobs",
            CoreRule::Packed => "tasks-and-cores#packing",
            CoreRule::Dealt => "tasks-and-cores#cyclic-cores",
        },
        Displaces(_) => "preemption#the-choice-of-victims",
        Foreseen { .. } => "backfill#plans",
    }
}

pub fn of_pass(note: &PassNote) -> &'static str {
    use PassNote::*;
    match note {
        Trying { .. } => "backfill-map#the-next-start-to-try",
        Started { .. } | Closes => "main-pass#closing-a-partition",
        Planned { .. } => "backfill#plans",
        Shortened { .. } => "backfill#a-flexible-time-limit",
        Displaced(_) => "preemption#what-becomes-of-a-victim",
        Boots(_) => "nodes#configuring",
    }
}
