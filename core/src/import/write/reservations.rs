//! The commands that bring back the reservations.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::accounts::user_of;
use super::{Writer, setting};
use crate::import::evidence::{Evidence, Record};
use crate::model::assumption::{Fact, SHOW_RESERVATIONS};
use crate::model::config::Config;
use crate::model::hostlist;
use crate::model::scenario::Standing;
use crate::model::time::Instant;
use crate::syntax::commands::words::quote;
use crate::syntax::limits;
use crate::syntax::values::{brief, items};

impl Writer<'_> {
    pub(super) fn reservations(&mut self, evidence: &Evidence, config: &Config, now: Instant) {
        for (name, reservation) in evidence.reservations.iter() {
            match reservation
                .time("StartTime")
                .zip(reservation.time("EndTime"))
            {
                Some((_, end)) if end <= now => {}
                Some(times) => self.reservation(name, reservation, times, evidence, config),
                None => self.assume(
                    Fact::Reservations,
                    &format!(
                        "The reservation {} plays no part, as its times have no dates.",
                        brief(name)
                    ),
                    Some("SLURM_TIME_FORMAT=standard scontrol show reservation"),
                ),
            }
        }
        let is_reserved = |node: &Record| {
            let state =
                format!("{}{}", node.text("State"), node.text("StateFlags")).to_ascii_uppercase();
            ["RESERVED", "MAINT", "RESV"]
                .iter()
                .any(|mark| state.contains(mark))
        };
        let signs = evidence.nodes.records().any(is_reserved);
        if evidence.reservations.is_empty()
            && (signs || (!evidence.jobs.is_empty() && !evidence.none_reserved))
        {
            self.assume(
                Fact::Reservations,
                "There are no reservations.",
                Some(SHOW_RESERVATIONS),
            );
        }
    }

    fn reservation(
        &mut self,
        name: &str,
        record: &Record,
        (start, end): (Instant, Instant),
        evidence: &Evidence,
        config: &Config,
    ) {
        let has = |flag| items(record.text("Flags")).any(|shown| shown == flag);
        let mut text = format!(
            "scontrol create reservation ReservationName={} StartTime={start}",
            quote(name)
        );
        // A floating one keeps its length as it moves.
        text += &match has("TIME_FLOAT") {
            true => format!(" Duration={}", (end - start).whole_minutes()),
            false => format!(" EndTime={end}"),
        };
        let mut nodes = hostlist::expand(record.text("Nodes"), limits::NODES).unwrap_or_default();
        nodes.retain(|node| config.node_ids.contains_key(node));
        let partition = record
            .get("PartitionName")
            .filter(|name| config.partition_named(name).is_some());
        let follows_partition = has("PART_NODES") && partition.is_some();
        if follows_partition {
            text += " Nodes=ALL";
        } else if !nodes.is_empty() {
            text += &format!(
                " Nodes={}",
                quote(&hostlist::compress(nodes.iter().map(String::as_str)))
            );
            if !(has("SPEC_NODES") || has("ALL_NODES")) {
                text += &format!(" NodeCnt={}", nodes.len());
            }
        } else if record.get("Licenses").is_none() {
            let text = format!(
                "The reservation {} plays no part, as none of its nodes is shown.",
                brief(name)
            );
            return self.assume(Fact::MissingNodes, &text, Some("scontrol -o show node"));
        }
        text.extend(
            partition
                .filter(|_| !nodes.is_empty())
                .map(|name| format!(" PartitionName={}", quote(name))),
        );
        let knows_groups = items(record.text("Groups")).all(|group| config.groups.defines(group));
        let guests = ["Users", "Groups", "Accounts", "QOS", "AllowedPartitions"];
        for key in guests
            .into_iter()
            .chain(["Features", "Licenses", "MaxStartDelay"])
        {
            let value = record
                .get(key)
                .filter(|value| *value != "0:0" && (key != "Groups" || knows_groups));
            text.extend(value.map(|value| format!(" {key}={}", quote(value))));
        }
        if !knows_groups {
            let text = format!(
                "Only those who have a job in the reservation {} are in its groups.",
                brief(name)
            );
            self.assume(Fact::Reservations, &text, Some("getent group"));
        }
        if !knows_groups || record.any(&guests).is_none() {
            let inside = evidence
                .jobs
                .records()
                .filter(|job| job.text("Reservation") == name);
            let users: BTreeSet<String> = inside.map(user_of).chain(["root".into()]).collect();
            text += &format!(" Users={}", quote(&Vec::from_iter(users).join(",")));
        }
        let flags = self.reservation_flags(name, record);
        text.extend((!flags.is_empty()).then(|| format!(" Flags={}", quote(&flags.join(",")))));
        let is_shown = |held: &&Record| config.node_ids.contains_key(held.text("NodeName"));
        let parts: Vec<&Record> = record.holdings.iter().filter(is_shown).collect();
        let gres: Vec<&str> = items(record.text("TRES"))
            .filter(|item| item.starts_with("gres/"))
            .collect();
        if !parts.is_empty() && !gres.is_empty() {
            text += &format!(" TRES={}", quote(&gres.join(",")));
            let text = format!(
                "The reservation {} has the devices of its own jobs, and then the first idle ones.",
                brief(name)
            );
            self.assume(Fact::Reservations, &text, None);
        }
        self.add("state", record.line, text);
        for held in parts {
            let [node, cores] = ["NodeName", "CoreIDs"].map(|key| setting(key, held.text(key)));
            self.add("state", record.line, format!(" {node}{cores}"));
        }
    }

    /// Those that the command takes. It warns by itself of the ones that are not modelled.
    fn reservation_flags(&mut self, name: &str, record: &Record) -> Vec<String> {
        let (scope, mut flags) = (self.catalog.scope("scontrol reservation Flags"), Vec::new());
        for flag in items(record.text("Flags")).filter(|flag| *flag != "PART_NODES") {
            match scope.abbreviated(flag.split('=').next().unwrap_or(flag)) {
                Some(entry) if entry.standing == Standing::Irrelevant => {}
                Some(_) => flags.push(
                    match record.get("PurgeTime").filter(|_| flag == "PURGE_COMP") {
                        Some(time) => format!("{flag}={time}"),
                        None => flag.into(),
                    },
                ),
                None => {
                    let text = format!(
                        "The flag {} of the reservation {} is not known, and plays no part.",
                        brief(flag),
                        brief(name)
                    );
                    self.assume(Fact::Reservations, &text, None);
                }
            }
        }
        flags
    }
}
