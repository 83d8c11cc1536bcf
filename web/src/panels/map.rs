//! The map of the cluster, and the choice of what colours it.

use slurmscope::app::{Colouring, Usage};
use slurmscope_engine::protocol::Schedule;
use yew::prelude::*;

use super::markup::{element, panel};
use super::{Ui, boards};
use crate::state::Action;

pub fn view(ui: &Ui, Schedule { map, summary, .. }: &Schedule) -> Html {
    let usage =
        |Usage { used, total }, unit| (total > 0).then(|| format!("{used} of {total} {unit}"));
    let parts = [usage(summary.cpus, "CPUs"), usage(summary.gpus, "GPUs")];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    let share = (summary.nodes < summary.all_nodes)
        .then(|| format!("{} of {} nodes: ", summary.nodes, summary.all_nodes));
    let colourings = summary.colourings.iter().map(|&colouring| {
        let label = match colouring {
            Colouring::Job => "By job",
            Colouring::Cpus => "By CPU use",
            Colouring::Memory => "By memory use",
            Colouring::Gpus => "By GPU use",
            Colouring::State => "By state",
            Colouring::User => "By user",
        };
        (
            label,
            colouring == summary.colouring,
            Action::ColourMap(colouring),
        )
    });
    let groupings = summary.by_switch.map(|by_switch| {
        let choices = [("Partitions", false), ("Switches", true)];
        ui.menu(
            "Group the map by",
            choices.map(|(label, by)| (label, by == by_switch, Action::GroupBySwitch(by))),
        )
    });
    let beside = html! {
        <>
            if !parts.is_empty() { {element("p", "note", share.unwrap_or_default() + &parts.join(", ") + " in use")} }
            if summary.nodes > 0 { {groupings}{ui.menu("Colour the map", colourings)} }
            {boards::save(ui, "Save the map as SVG", "cluster.svg", map)}
        </>
    };
    let body = match (summary.all_nodes, summary.nodes) {
        (0, _) => element(
            "p",
            "empty",
            "No nodes yet. Add some under Forms, or drop a slurm.conf on the page.",
        ),
        (_, 0) => element("p", "empty", "No node passes the filter."),
        _ => boards::figure(ui, map),
    };
    panel("map", "Cluster", beside, body)
}
