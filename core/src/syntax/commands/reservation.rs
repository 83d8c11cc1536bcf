//! `scontrol create reservation`, and updates of one.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::job_update::time_change;
use super::{ClientRefusal, CommandReader, by_release};
use crate::model::assumption::Fact;
use crate::model::command::{ListEdit, ReservationCommand, ReservationFlag, ReservationOptions};
use crate::model::diagnostic::Severity;
use crate::model::span::Span;
use crate::syntax::catalog::abbreviates;
use crate::syntax::reader::{Field, Pair};
use crate::syntax::values::*;
use crate::syntax::when::when;

impl CommandReader<'_, '_> {
    pub(super) fn new_reservation(
        &mut self,
        span: Span,
        pairs: Vec<Pair>,
    ) -> Result<ReservationCommand, ClientRefusal> {
        let mut options = self.reservation(pairs, "No reservation created.")?;
        let given = |name| options.origins.of(name).is_some();
        let sized = ["Nodes", "NodeCnt", "Licenses", "CoreCnt", "TRES"]
            .into_iter()
            .any(given);
        let fault = if !given("StartTime") {
            "A start time must be given."
        } else if !given("EndTime") && !given("Duration") {
            "An end time or duration must be given."
        } else if !sized && !given("PartitionName") {
            "CoreCnt, Nodes, NodeCnt, TRES or Watts must be specified."
        } else if !["Users", "Accounts", "Groups", "QOS", "AllowedPartitions"]
            .into_iter()
            .any(given)
        {
            "Either Users/Groups, AllowedPartitions, QOS and/or Accounts must be specified."
        } else {
            if !sized {
                options.nodes.set = Some(vec!["ALL".into()]);
            }
            if options.partition.is_some()
                && options
                    .nodes
                    .set
                    .as_ref()
                    .is_some_and(|nodes| *nodes == ["ALL"])
            {
                options.flags.add.push(ReservationFlag::PartNodes);
            }
            return Ok(ReservationCommand::Create(options));
        };
        Err(ClientRefusal::new(
            span,
            format!("scontrol: error: {fault}  No reservation created."),
        ))
    }

    /// `outcome` ends each of `scontrol`'s refusals.
    pub(super) fn reservation(
        &mut self,
        pairs: Vec<Pair>,
        outcome: &str,
    ) -> Result<ReservationOptions, ClientRefusal> {
        let mut options = ReservationOptions::default();
        for pair in pairs {
            if pair.value.is_empty() && abbreviates(&pair.key, "reservation", 3) {
                continue;
            }
            let (written, release) = (pair.written(), self.config.release);
            let field = self
                .abbreviated("scontrol reservation", pair, by_release::unknown_parameter)
                .and_then(|field| {
                    by_release::check_reservation(&field, &written, release).map(|()| field)
                });
            let field = field.map_err(|refusal| ClientRefusal {
                text: format!("{}  {outcome}", refusal.text),
                ..refusal
            })?;
            options.origins.set(field.name, field.span);
            self.reservation_field(&field, &mut options)
                .map_err(|fault| {
                    let Field { name, value, .. } = &field;
                    let what = match *name {
                        "Flags" => format!("Error parsing flags {value}"),
                        "StartTime" => format!("Invalid start time {name}={value}"),
                        "EndTime" => format!("Invalid end time {name}={value}"),
                        _ => format!("Invalid {} {name}={value}", name.to_ascii_lowercase()),
                    };
                    ClientRefusal::of_value(
                        &field,
                        format!("scontrol: error: {what}.  {outcome}"),
                        &fault,
                    )
                })?;
        }
        Ok(options)
    }

    fn reservation_field(&mut self, field: &Field, options: &mut ReservationOptions) -> Parsed<()> {
        let value = field.value.as_str();
        let text = Some(String::from(value));
        match field.name {
            "ReservationName" => options.name = text,
            "PartitionName" => options.partition = text,
            "Features" => options.features = text,
            "Licenses" => options.licences = text,
            "StartTime" => options.start = Some(when(value)?),
            "EndTime" => options.end = Some(when(value)?),
            "Duration" => match time_change(field) {
                Some(change) => options.duration_change = Some(change?),
                None => options.duration = Some(time_limit(value)?),
            },
            "NodeCnt" => options.node_count = Some(count(value)?),
            "CoreCnt" => options.core_count = Some(number(value)?),
            "TRES" | "TRESPerNode" => {
                options.resources = Some(items(value).map(resource).collect::<Parsed<_>>()?);
                options.resources_per_node = field.name == "TRESPerNode";
            }
            "MaxStartDelay" => options.max_start_delay = Some(duration(value)?),
            "Skip" => options.skip = true,
            "Groups" => {
                options.groups = list_edit(field.sign, value, |name| Ok(Some(name.into())))?;
                if !options
                    .groups
                    .named()
                    .all(|group| self.config.groups.defines(group))
                {
                    let message = "Every user is assumed to be in the groups of a reservation.";
                    self.reader.assume(
                        Fact::Reservations,
                        Severity::Note,
                        field.span,
                        message,
                        Some("getent group"),
                    );
                }
            }
            "AllowedPartitions" => {
                options.allowed_partitions =
                    list_edit(field.sign, value, |name| Ok(Some(name.into())))?
            }
            "QOS" => {
                options.qos = list_edit(field.sign, value, |name| {
                    Ok(Some(name.to_ascii_lowercase()))
                })?
            }
            "Nodes" => {
                let names = if is_any(value, &["ALL"]) {
                    vec!["ALL".into()]
                } else {
                    self.reader.hostlist(value, field.span)?
                };
                options.nodes = ListEdit::signed(field.sign, names);
            }
            "Users" => {
                options.users = list_edit(field.sign, value, |name| {
                    self.reader.user(name);
                    Ok(Some(name.into()))
                })?;
            }
            "Accounts" => {
                options.accounts = list_edit(field.sign, value, |name| {
                    Ok(Some(name.to_ascii_lowercase()))
                })?
            }
            "Flags" => {
                let edit = list_edit(field.sign.or(Some('+')), value, |word| {
                    let flag = self.reservation_flag(word, field.span)?;
                    if let (Some(ReservationFlag::PurgeComp), Some((_, time))) =
                        (flag, word.split_once('='))
                    {
                        options.purge_after = Some(duration(time)?);
                    }
                    Ok(flag)
                })?;
                options.flags.add.extend(edit.add);
                options.flags.remove.extend(edit.remove);
            }
            _ => {}
        }
        Ok(())
    }

    fn reservation_flag(&mut self, word: &str, span: Span) -> Parsed<Option<ReservationFlag>> {
        use ReservationFlag::*;
        let name = word.split('=').next().unwrap_or(word);
        let Some(entry) = self
            .reader
            .catalog
            .scope("scontrol reservation Flags")
            .abbreviated(name)
        else {
            return expected("a flag such as MAINT or IGNORE_JOBS", word);
        };
        Ok(Some(
            match self.reader.list(entry, Pair::new(name, "", span)).name {
                "MAINT" => Maint,
                "OVERLAP" => Overlap,
                "FLEX" => Flex,
                "IGNORE_JOBS" => IgnoreJobs,
                "HOURLY" => Hourly,
                "DAILY" => Daily,
                "WEEKDAY" => Weekday,
                "WEEKEND" => Weekend,
                "WEEKLY" => Weekly,
                "ANY_NODES" => AnyNodes,
                "STATIC_ALLOC" => Static,
                "PART_NODES" => PartNodes,
                "MAGNETIC" => Magnetic,
                "TIME_FLOAT" => TimeFloat,
                "REPLACE" => Replace,
                "REPLACE_DOWN" => ReplaceDown,
                "NO_HOLD_JOBS_AFTER_END" => NoHoldJobsAfterEnd,
                "PURGE_COMP" => PurgeComp,
                "FORCE_START" => ForceStart,
                "USER_DELETE" => UserDelete,
                _ => return Ok(None),
            },
        ))
    }
}

/// `cpu=4`, `gres/gpu:a100=2` or `gres/gpu:2`. Without a count it is one.
fn resource(item: &str) -> Parsed<(String, u64)> {
    let counted = item.rsplit_once(['=', ':']);
    let (name, amount) = counted
        .filter(|(_, amount)| item.contains('=') || count::<u64>(amount).is_ok())
        .unwrap_or((item, "1"));
    Ok((name.to_ascii_lowercase(), count(amount)?))
}
