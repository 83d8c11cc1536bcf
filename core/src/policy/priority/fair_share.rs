//! How well an association has been served, by Fair Tree or by the classic formula.
//!
//! `PriorityFlags=NO_FAIR_TREE` picks the latter, which `FairShareDampeningFactor` flattens.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::model::command::Shares;
use crate::model::config::Config;
use crate::model::ids::AssociationId;
use crate::policy::accounts::{
    Accounting, ByAssociation, Competitor, Directory, Extended, FairShareStanding, FairTree, ROOT,
};

/// What Slurm keeps in place of a figure that it lacks, and then reckons with.
const UNSET: f64 = (u32::MAX - 1) as f64;

pub fn uses_fair_tree(config: &Config) -> bool {
    let flags = config.priority.flags;
    !flags.no_fair_tree && !flags.depth_oblivious
}

/// As of the last round, or as it would be worked out now if a job needed it.
pub fn standing(accounting: &Accounting, config: &Config, id: AssociationId) -> FairShareStanding {
    match accounting.standings.get(id) {
        _ if id == ROOT => FairShareStanding {
            effective_usage: 1.0,
            ..FairShareStanding::default()
        },
        Some(standing) if standing.stale => classic(accounting, config, id),
        None if config.rules.new_user_has_full_share && !uses_fair_tree(config) => {
            let shares = normalised_shares(&accounting.directory, config, id);
            FairShareStanding {
                factor: f64::from(shares > 0.0),
                ..FairShareStanding::default()
            }
        }
        known => known.copied().unwrap_or_default(),
    }
}

/// The factor that is held against a `UsageThreshold`, for a job without a weighted one.
pub fn threshold_factor(accounting: &Accounting, config: &Config, id: AssociationId) -> f64 {
    let standing = standing(accounting, config, id);
    if config.rules.threshold_uses_classic_factor && uses_fair_tree(config) {
        let shares = normalised_shares(&accounting.directory, config, id);
        return classic_factor(config, standing.effective_usage, shares);
    }
    standing.factor
}

/// The factor for a job, which then stands until the next round.
pub fn refresh_factor(accounting: &mut Accounting, config: &Config, id: AssociationId) -> f64 {
    let standing = standing(accounting, config, id);
    if accounting
        .standings
        .get(id)
        .is_some_and(|known| known.stale)
    {
        *Rc::make_mut(&mut accounting.standings).slot(id) = Some(standing);
    }
    standing.factor
}

/// Under the classic formula, `sshare` has every standing worked out, and that lasts.
pub fn refresh_all_factors(accounting: &mut Accounting, config: &Config) {
    if !config.accounting.database {
        return;
    }
    for (id, _) in accounting.directory.subtree(ROOT) {
        refresh_factor(accounting, config, id);
    }
}

/// Among its siblings with Fair Tree, and of the whole cluster otherwise.
pub fn normalised_shares(directory: &Directory, config: &Config, id: AssociationId) -> f64 {
    let mut levels = directory.lineage(id).filter_map(|id| {
        let siblings = competitors(directory, ranking_parent(directory, id)?);
        Some(fraction(
            own_shares(directory, id)?,
            total_shares(directory, &siblings),
        ))
    });
    if uses_fair_tree(config) {
        levels.next().unwrap_or(0.0)
    } else {
        levels.product()
    }
}

fn own_shares(directory: &Directory, id: AssociationId) -> Option<f64> {
    match directory.association(id).shares {
        Shares::Count(count) => Some(count.into()),
        Shares::Parent => None,
    }
}

fn total_shares(directory: &Directory, ids: &[AssociationId]) -> f64 {
    ids.iter().filter_map(|id| own_shares(directory, *id)).sum()
}

fn fraction(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// The nearest account above that has shares of its own.
fn ranking_parent(directory: &Directory, id: AssociationId) -> Option<AssociationId> {
    let mut above = directory.lineage(id).skip(1);
    above.find(|id| *id == ROOT || own_shares(directory, *id).is_some())
}

/// Those whose ranking parent this is: an account with `Fairshare=parent` hands its children up.
fn competitors(directory: &Directory, parent: AssociationId) -> Vec<AssociationId> {
    let children = |id| directory.association(id).children.iter().rev().copied();
    let (mut found, mut waiting) = (Vec::new(), Vec::from_iter(children(parent)));
    while let Some(id) = waiting.pop() {
        found.push(id);
        if own_shares(directory, id).is_none() {
            waiting.extend(children(id));
        }
    }
    found
}

/// The association's part of the usage of one above it.
fn usage_within(accounting: &Accounting, id: AssociationId, above: AssociationId) -> Extended {
    let ledger = &accounting.ledger;
    part_of(ledger.billed(id), ledger.billed(above))
}

fn part_of(usage: Extended, whole: Extended) -> Extended {
    match whole {
        Extended::ZERO => Extended::ZERO,
        whole => usage / whole,
    }
}

fn cluster_usage(accounting: &Accounting, id: AssociationId) -> f64 {
    usage_within(accounting, id, ROOT).to_f64().min(1.0)
}

/// Begins a classic round. It takes the accounts' usage before that round's decay and charges.
pub(super) fn reset_classic(accounting: &mut Accounting, config: &Config) {
    for (id, _) in accounting.directory.subtree(ROOT).into_iter().skip(1) {
        let standing = match accounting.directory.association(id).user {
            Some(_) => FairShareStanding {
                stale: true,
                ..accounting.standings.get(id).copied().unwrap_or_default()
            },
            None => classic(accounting, config, id),
        };
        *Rc::make_mut(&mut accounting.standings).slot(id) = Some(standing);
    }
}

fn classic(accounting: &Accounting, config: &Config, id: AssociationId) -> FairShareStanding {
    let directory = &accounting.directory;
    let parent = ranking_parent(directory, id).unwrap_or(ROOT);
    let above = standing(accounting, config, parent).effective_usage;
    let (usage, shares) = (
        cluster_usage(accounting, id),
        normalised_shares(directory, config, id),
    );
    let effective_usage = match own_shares(directory, id) {
        _ if parent == ROOT => usage,
        None => above,
        Some(_) if config.priority.flags.depth_oblivious => {
            depth_oblivious(accounting, config, id, parent)
        }
        Some(own) => match total_shares(directory, &competitors(directory, parent)) {
            0.0 => above,
            level => usage + (above - usage) * (own / level),
        },
    };
    let judged = own_shares(directory, id).map_or(above, |_| effective_usage);
    FairShareStanding {
        usage: Some(usage),
        effective_usage,
        factor: classic_factor(config, judged, shares),
        ..FairShareStanding::default()
    }
}

fn classic_factor(config: &Config, usage: f64, shares: f64) -> f64 {
    let dampening = f64::from(config.priority.dampening.max(1));
    if shares > 0.0 {
        libm::pow(2.0, -(usage / shares / dampening))
    } else {
        0.0
    }
}

/// The parent's ratio of usage to shares, times the association's own ratio among its siblings,
/// which is damped where the two point in opposite directions.
fn depth_oblivious(
    accounting: &Accounting,
    config: &Config,
    id: AssociationId,
    parent: AssociationId,
) -> f64 {
    let directory = &accounting.directory;
    let [shares, parent_shares] = [id, parent].map(|id| normalised_shares(directory, config, id));
    let usage = cluster_usage(accounting, id);
    let inherited = fraction(
        standing(accounting, config, parent).effective_usage,
        parent_shares,
    );
    if [shares, inherited, usage].contains(&0.0) {
        return usage;
    }
    let siblings = competitors(directory, parent).into_iter();
    let siblings = siblings.filter(|id| own_shares(directory, *id).is_some());
    // A sibling counts with the usage that it had when it was last worked out, or else with `UNSET`.
    let known = |other| {
        accounting
            .standings
            .get(other)
            .and_then(|standing| standing.usage)
    };
    let together: f64 = siblings
        .map(|other| {
            if other == id {
                usage
            } else {
                known(other).unwrap_or(UNSET)
            }
        })
        .sum();
    let local = usage / shares / (together / parent_shares);
    let pull = libm::log(inherited);
    let power = if pull * libm::log(local) >= 0.0 {
        1.0
    } else {
        1.0 / (1.0 + 25.0 * pull * pull)
    };
    inherited * libm::pow(local, power) * shares
}

/// Fair Tree: visits the best-served subtree last, and ranks the users in the order that it meets them.
pub(super) fn rank_tree(accounting: &mut Accounting) {
    let digest = accounting.digest();
    let tree = (digest.fair_tree).get_or_init(|| fair_tree(&accounting.directory));
    let users = tree.users as f64;
    let (mut rank, mut unranked) = (users, users);
    let mut standings = ByAssociation::with_room(accounting.directory.associations.len());
    let mut waiting = Vec::new();
    add_level(&mut waiting, &mut standings, tree, accounting, ROOT, false);
    while let Some(Visit {
        id,
        order: (_, is_user),
        tied,
    }) = waiting.pop()
    {
        if !is_user {
            add_level(&mut waiting, &mut standings, tree, accounting, id, tied);
        } else if let Some(standing) = standings.slot(id) {
            rank = if tied { rank } else { unranked };
            unranked -= 1.0;
            standing.factor = rank / users;
        }
    }
    accounting.standings = Rc::new(standings);
}

fn fair_tree(directory: &Directory) -> FairTree {
    let members = directory.members.values();
    let mut tree = FairTree {
        users: members.map(|member| member.associations.len()).sum(),
        ..FairTree::default()
    };
    let mut accounts = alloc::vec![ROOT];
    while let Some(account) = accounts.pop() {
        let ids = competitors(directory, account);
        let total = total_shares(directory, &ids);
        let level = Vec::from_iter(ids.iter().map(|&id| Competitor {
            id,
            is_user: directory.association(id).user.is_some(),
            shares: own_shares(directory, id).map(|shares| fraction(shares, total).into()),
        }));
        let below = level
            .iter()
            .filter(|one| !one.is_user && one.shares.is_some());
        accounts.extend(below.map(|one| one.id));
        *tree.competitors.slot(account) = Some(level);
    }
    tree
}

struct Visit {
    id: AssociationId,
    /// Its level, and whether it is a user.
    order: (Extended, bool),
    /// With the one before. The first shares its parent's tie.
    tied: bool,
}

/// Gives one account's competitors their standings, and adds them with the first to visit last.
fn add_level(
    waiting: &mut Vec<Visit>,
    standings: &mut ByAssociation<FairShareStanding>,
    tree: &FairTree,
    accounting: &Accounting,
    parent: AssociationId,
    parent_tied: bool,
) {
    let ledger = &accounting.ledger;
    let (of_parent, of_cluster) = (ledger.billed(parent), ledger.billed(ROOT).to_f64());
    let first = waiting.len();
    for &Competitor {
        id,
        is_user,
        shares,
    } in tree.competitors.get(parent).into_iter().flatten()
    {
        let billed = ledger.billed(id);
        let within = part_of(billed, of_parent);
        let level = match shares {
            None if is_user => Extended::INFINITY,
            None => UNSET.into(),
            Some(Extended::ZERO) => Extended::ZERO,
            Some(shares) => shares / within,
        };
        *standings.slot(id) = Some(FairShareStanding {
            // It is only shown, so its last bits don't matter.
            usage: Some(fraction(billed.to_f64(), of_cluster).min(1.0)),
            effective_usage: within.to_f64(),
            level: level.to_f64(),
            ..FairShareStanding::default()
        });
        waiting.push(Visit {
            id,
            order: (level, is_user),
            tied: parent_tied,
        });
    }
    let level = &mut waiting[first..];
    level.sort_by_key(|visit| Reverse(visit.order));
    for place in 1..level.len() {
        level[place].tied = level[place - 1].order.0 == level[place].order.0;
    }
    level.reverse();
}
