//! Starting now: on what is free, or else once the fewest, least important jobs have made way.
//!
//! Acts on `reorder_count` and `strict_order`, once called `preempt_reorder_count` and
//! `preempt_strict_order`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{CachedFits, ResourceTest, StartTest, Terms, openings};
use crate::model::allocation::Allocation;
use crate::model::arrange::Arrange;
use crate::model::config::{PreemptAction, PreemptBy};
use crate::model::obstacle::placement::PlacementNote;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};
use crate::select::Placement;
use crate::select::cache::Moment;
use crate::select::occupancy::{JobRemoval, OccupancyView};
use crate::select::query::Preemptible;
use crate::select::search::{AllowedPreemption, Miss, Selection, aside};

pub fn now(
    search: &mut Selection,
    nodes: &NodeSet,
    preemption: AllowedPreemption,
    trace: &mut Trace,
) -> Result<Placement, Miss> {
    let present = OccupancyView::new(search.occupancy);
    let unaided = |allocation| Placement {
        allocation,
        victims: Vec::new(),
    };
    let recall = CachedFits::new(search, Some(Moment::PRESENT), trace);
    let open = (recall.is_some() && openings::may_narrow(search))
        .then(|| openings::with_room_now(search, nodes));
    let miss = match ResourceTest::new(search, &present, StartTest::Now)
        .with(recall)
        .run(open.as_ref().unwrap_or(nodes), trace)
    {
        Ok(allocation) => return Ok(unaided(allocation)),
        Err(miss) => miss,
    };
    let settings = &search.query.config.preemption;
    let Some(first) = search
        .preemptible
        .first()
        .filter(|_| miss != Miss::Licences || settings.reclaim_licenses)
    else {
        return Err(miss);
    };
    if settings.by == PreemptBy::Qos && first.action == PreemptAction::Suspend && !search.holds_job
    {
        by_suspending(search, nodes, miss, trace).map(unaided)
    } else if preemption == AllowedPreemption::Any {
        by_ending(search, nodes, miss, trace)
    } else {
        Err(miss)
    }
}

/// Finds enough jobs to suspend, and lays this one over them. The gang scheduler does the rest.
fn by_suspending(
    search: &mut Selection,
    nodes: &NodeSet,
    mut miss: Miss,
    trace: &mut Trace,
) -> Result<Allocation, Miss> {
    let mut view = OccupancyView::new(search.occupancy);
    let mut lenders = Vec::new();
    for victim in search.preemptible.clone() {
        if victim.action != PreemptAction::Suspend || search.overlap(victim.job, nodes) == 0 {
            continue;
        }
        search.assume_preempted(&mut view, victim);
        lenders.push(victim.job);
        let trial = ResourceTest::new(search, &view, StartTest::Forecast).on(Terms {
            may_hold: true,
            ..Terms::default()
        });
        if let Err(latest) = trial.run(nodes, &mut Trace::off()) {
            miss = latest;
            continue;
        }
        let present = OccupancyView::new(search.occupancy);
        let trial = ResourceTest::new(search, &present, StartTest::Now).on(Terms {
            may_hold: present.is_the_present(),
            spare_row: true,
            lenders: &lenders,
            ..Terms::default()
        });
        return trial.run(nodes, trace);
    }
    Err(miss)
}

/// After each success the victims that mattered move to the front, and the search starts again.
fn by_ending(
    search: &mut Selection,
    nodes: &NodeSet,
    miss: Miss,
    trace: &mut Trace,
) -> Result<Placement, Miss> {
    let settings = &search.query.config.preemption;
    let rounds = (settings.reorder_count.unwrap_or(1) as usize)
        .saturating_add(2)
        .min(search.preemptible.len());
    for _ in 1..rounds {
        let (last, allocation) = take_until_it_fits(search, nodes, miss, &mut Trace::off())?;
        let mut order = core::mem::take(&mut search.preemptible);
        order[..=last].rotate_right(1);
        if !settings.strict_order {
            order[1..=last]
                .arrange_by_key(|victim| Reverse(search.overlap(victim.job, &allocation.nodes)));
        }
        search.preemptible = order;
    }
    let (last, allocation) = take_until_it_fits(search, nodes, miss, trace)?;
    let needed = search.preemptible[..=last]
        .iter()
        .filter(|victim| makes_room(search, victim, &allocation.nodes));
    let victims: Vec<_> = needed.map(|victim| victim.job).collect();
    if victims.is_empty() {
        return Err(miss);
    }
    trace.note(|| Note::Placement(PlacementNote::Displaces(victims.clone())));
    Ok(Placement {
        allocation,
        victims,
    })
}

/// Returns the place of the last victim that it took.
fn take_until_it_fits(
    search: &mut Selection,
    nodes: &NodeSet,
    mut miss: Miss,
    trace: &mut Trace,
) -> Result<(usize, Allocation), Miss> {
    let mut view = OccupancyView::new(search.occupancy);
    for place in 0..search.preemptible.len() {
        let victim = search.preemptible[place];
        if makes_room(search, &victim, nodes) {
            search.assume_preempted(&mut view, victim);
            match aside(trace, Result::is_ok, |trace| {
                ResourceTest::new(search, &view, StartTest::Forecast).run(nodes, trace)
            }) {
                Ok(allocation) => return Ok((place, allocation)),
                Err(latest) => miss = latest,
            }
        }
    }
    Err(miss)
}

fn makes_room(search: &Selection, victim: &Preemptible, nodes: &NodeSet) -> bool {
    victim.fate() == JobRemoval::Gone
        && (victim.holds_wanted_licence || search.overlap(victim.job, nodes) > 0)
}
