//! "Switches" in `topology.md`: the job's tree, and how many leaves it will put up with.
//!
//! Acts on `topology/tree` and `--switches`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::leaves::Leaves;
use super::picker::{JointOffer, NodePicker};
use super::setback::{Placed, SetAside, Setback};
use super::shortlist::Shortlist;
use super::{ChoiceError, required};
use crate::model::config::Switch;
use crate::model::obstacle::choice::{ChoiceObstacle, Scope};
use crate::model::sets::NodeSet;
use crate::model::trace::Note;

pub(super) fn place(picker: &mut NodePicker, switches: &[Switch]) -> Result<Placed, Setback> {
    let required = required::nodes(picker.request);
    if let Some(required) = required {
        required::take(picker, required, ChoiceError::REQUIRED_BUSY)?;
    }
    let offer = |switch: &Switch| picker.offer_of(switch.nodes.iter_within(&picker.nodes));
    let offers: Vec<JointOffer> = switches.iter().map(offer).collect();
    let top = match required {
        Some(required) => above_required(picker, switches, required)?,
        None => highest_that_suffices(picker, switches, &offers)?,
    };
    let no_room = picker.once_impossible(ChoiceError::NODE_LIMIT);
    let as_required = required.is_some() && required::complete_the_job(picker, no_room)?;
    if !as_required {
        let nodes = &top.nodes & &picker.nodes;
        let tree = JobTree {
            switches,
            offers,
            nodes,
        };
        tree.fill_within_switches(picker)?;
    }
    let obstacle = too_many_leaves(picker, switches);
    let within_switches = obstacle.is_none();
    if let Some(obstacle) = obstacle {
        picker.trace.note(|| Note::Blocked(obstacle.into()));
    }
    Ok(Placed {
        as_required,
        within_switches,
    })
}

fn above_required<'s>(
    picker: &NodePicker,
    switches: &'s [Switch],
    required: &NodeSet,
) -> Result<&'s Switch, Setback> {
    let above_any = switches
        .iter()
        .filter(|switch| switch.nodes.overlaps(required));
    let highest = above_any.min_by_key(|switch| Reverse(switch.level));
    highest
        .filter(|top| required.is_subset(&top.nodes))
        .ok_or_else(|| {
            let obstacle = || ChoiceObstacle::RequiredApart(Scope::Tree);
            picker.setback(ChoiceError::Impossible, SetAside::Final, obstacle)
        })
}

fn highest_that_suffices<'s>(
    picker: &NodePicker,
    switches: &'s [Switch],
    offers: &[JointOffer],
) -> Result<&'s Switch, Setback> {
    let need = &picker.need;
    let all = || switches.iter().zip(offers);
    let sufficing =
        all().filter(|(_, offer)| need.are_enough(offer.nodes) && offer.cpus >= need.cpus);
    let best = sufficing.reduce(|best, next| {
        let replaces = next.0.level >= best.0.level && next.1.weight <= best.1.weight;
        if replaces { next } else { best }
    });
    best.map(|(top, _)| top).ok_or_else(|| {
        let error = picker.once_impossible(ChoiceError::UNIT_SHORT);
        picker.setback(error, SetAside::Final, || {
            let largest = all().max_by_key(|(_, offer)| (need.are_enough(offer.nodes), offer.cpus));
            let nodes = largest.map(|(top, _)| &top.nodes & &picker.nodes);
            short_in_tree(picker, &nodes.unwrap_or_default())
        })
    })
}

fn short_in_tree(picker: &NodePicker, tree: &NodeSet) -> ChoiceObstacle {
    let scope = if picker.nodes.is_subset(tree) {
        Scope::Anywhere
    } else {
        Scope::Tree
    };
    picker.short(scope, tree)
}

/// Only while the job is still willing to wait.
fn too_many_leaves(picker: &NodePicker, switches: &[Switch]) -> Option<ChoiceObstacle> {
    let request = picker.request;
    let most = request
        .job_request
        .switches
        .filter(|most| *most > 0 && !request.switch_wait_over)?;
    let is_used = |switch: &&Switch| switch.level == 0 && switch.nodes.overlaps(&picker.taken);
    let needed = switches.iter().filter(is_used).count() as u32;
    (needed > most).then_some(ChoiceObstacle::Switches { most, needed })
}

struct JobTree<'s> {
    switches: &'s [Switch],
    /// For each switch, once the required nodes are taken.
    offers: Vec<JointOffer>,
    nodes: NodeSet,
}

impl JobTree<'_> {
    /// A job on too many leaves tries again with fewer nodes, down to its fewest.
    fn fill_within_switches(&self, picker: &mut NodePicker) -> Result<(), Setback> {
        let (required, start, allowance) =
            (picker.taken.clone(), picker.need.clone(), picker.allowance);
        let (fewest, mut wanted) = (picker.range.min, picker.range.wanted);
        self.fill(picker)?;
        while wanted > fewest && too_many_leaves(picker, self.switches).is_some() {
            wanted = (wanted - 1).min(picker.nodes.len() as u32);
            let (mut need, mut allowance) = (start.clone(), allowance);
            need.settle_for(wanted, fewest, required.len());
            // The GRES, the stock of tasks and the cores are not given back.
            need.found = picker.need.found.clone();
            allowance.tasks = picker.allowance.tasks;
            picker.give_up_spare_cores();
            picker.taken.clone_from(&required);
            picker.start_from(need, allowance);
            self.fill(picker)?;
        }
        Ok(())
    }

    fn fill(&self, picker: &mut NodePicker) -> Result<(), Setback> {
        let fail = |picker: &NodePicker, complaint, set_aside| {
            Err(picker.setback(complaint, set_aside, || short_in_tree(picker, &self.nodes)))
        };
        let nodes = picker.nodes.clone();
        let Some(shortlist) = Shortlist::draw(picker, &nodes, &self.nodes) else {
            return fail(
                picker,
                ChoiceError::UNIT_SHORT,
                SetAside::All(self.nodes.clone()),
            );
        };
        shortlist.take_lighter(picker);
        Leaves::new(
            self.switches,
            &self.offers,
            &shortlist,
            &picker.taken,
            &picker.request.config.rules,
        )
        .fill(picker);
        let complaint = match &picker.need {
            need if need.has_no_room() && !need.is_complete() => ChoiceError::NODE_LIMIT,
            need if !need.is_viable() => ChoiceError::UNIT_SHORT,
            _ => return Ok(()),
        };
        fail(
            picker,
            complaint,
            SetAside::SmallestOf(picker.taken.clone()),
        )
    }
}
