//! The commands that bring back the reservations.

use alloc::format;
use alloc::vec::Vec;

use super::Writer;
use crate::import::evidence::Evidence;
use crate::model::assumption::Fact;
use crate::model::scenario::Standing;
use crate::model::time::Instant;
use crate::syntax::commands::words::quote;
use crate::syntax::values::{brief, items};

impl Writer<'_> {
    pub(super) fn reservations(&mut self, evidence: &Evidence, now: Instant) {
        let flags = self.catalog.scope("scontrol reservation Flags");
        let matters = |flag: &&str| {
            flags
                .named(flag.split('=').next().unwrap_or(flag))
                .is_some_and(|entry| entry.standing != Standing::Irrelevant)
        };
        for (name, reservation) in evidence.reservations.iter() {
            let Some((start, end)) = reservation
                .time("StartTime")
                .zip(reservation.time("EndTime"))
            else {
                let text = format!(
                    "The reservation {} plays no part, as its times have no dates.",
                    brief(name)
                );
                self.assume(
                    Fact::Reservations,
                    &text,
                    Some("SLURM_TIME_FORMAT=standard scontrol show reservation"),
                );
                continue;
            };
            if end <= now {
                continue;
            }
            let flags: Vec<&str> = items(reservation.text("Flags"))
                .filter(matters)
                .filter(|flag| *flag != "PART_NODES")
                .collect();
            let mut text = format!(
                "scontrol create reservation ReservationName={} StartTime={} EndTime={end}",
                quote(name),
                start.max(now)
            );
            for key in ["Nodes", "Users", "Accounts", "Licenses"] {
                text.extend(
                    reservation
                        .get(key)
                        .map(|value| format!(" {key}={}", quote(value))),
                );
            }
            if reservation.any(&["Users", "Accounts"]).is_none() {
                text += " Users=root";
                self.assume(
                    Fact::Reservations,
                    &format!(
                        "Only root may use the reservation {}, as its groups are not known.",
                        brief(name)
                    ),
                    None,
                );
            }
            text.extend((!flags.is_empty()).then(|| format!(" Flags={}", quote(&flags.join(",")))));
            self.add("state", reservation.line, text);
        }
        let is_reserved = |state: &str| {
            ["RESERVED", "MAINT", "RESV"]
                .iter()
                .any(|mark| state.to_ascii_uppercase().contains(mark))
        };
        let signs = evidence
            .nodes
            .records()
            .any(|node| is_reserved(node.text("State")));
        if evidence.reservations.is_empty()
            && (signs || (!evidence.jobs.is_empty() && !evidence.none_reserved))
        {
            self.assume(
                Fact::Reservations,
                "There are no reservations.",
                Some("scontrol -o show reservation"),
            );
        }
    }
}
