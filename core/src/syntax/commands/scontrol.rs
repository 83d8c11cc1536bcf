//! `scontrol`: its verbs, and updates of nodes and partitions.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::scancel::targets;
use super::words::{Word, through};
use super::{ClientRefusal, CommandReader, after_flags};
use crate::model::command::{
    Action, JobTarget, JobVerb, NodeChange, NodeUpdate, PartitionCommand, ReservationCommand,
};
use crate::model::config::PartitionChange;
use crate::model::span::Span;
use crate::syntax::catalog::abbreviates;
use crate::syntax::conf::partitions;
use crate::syntax::reader::{Field, Pair};
use crate::syntax::values::{Parsed, expected, is_any, names, number};

const JOB_VERBS: [(&str, usize, JobVerb); 8] = [
    ("hold", 4, JobVerb::Hold),
    ("uhold", 5, JobVerb::UserHold),
    ("release", 3, JobVerb::Release),
    ("requeue", 3, JobVerb::Requeue),
    ("requeuehold", 11, JobVerb::RequeueHold),
    ("suspend", 2, JobVerb::Suspend),
    ("resume", 3, JobVerb::Resume),
    ("top", 3, JobVerb::Top),
];

pub fn unsupported(written: &str) -> String {
    format!("Update of this parameter is not supported: {written}\nRequest aborted")
}

/// Takes out the pair that names the thing meant, whose key may be cut to three letters.
fn take_name(pairs: &mut Vec<Pair>, key: &str) -> Option<Pair> {
    let index = pairs
        .iter()
        .position(|pair| abbreviates(&pair.key, key, 3))?;
    Some(pairs.remove(index))
}

/// `Key=value`, or `key value`. A word on its own, such as `reservation`, has an empty value.
fn pairs(words: &[&Word]) -> Vec<Pair> {
    let mut words = words.iter().peekable();
    let mut found = Vec::new();
    while let Some(word) = words.next() {
        found.push(word.pair().unwrap_or_else(|| {
            match words.next_if(|next| !next.text.contains('=')) {
                Some(next) => Pair::new(&word.text, &next.text, through(word.span, next.span)),
                None => Pair::new(&word.text, "", word.span),
            }
        }));
    }
    found
}

impl CommandReader<'_, '_> {
    pub(super) fn scontrol(&mut self, span: Span, words: &[Word]) -> Result<Action, ClientRefusal> {
        let arguments = after_flags(words);
        let Some((verb, rest)) = arguments.split_first() else {
            return self.report(words);
        };
        let is = |name, shortest| abbreviates(&verb.text, name, shortest);
        if let Some((name, _, job_verb)) = JOB_VERBS
            .into_iter()
            .find(|(name, shortest, _)| is(name, *shortest))
        {
            if rest.is_empty() {
                return Err(ClientRefusal::new(
                    span,
                    format!("too few arguments for keyword:{name}"),
                ));
            }
            let jobs: Vec<Vec<JobTarget>> = rest
                .iter()
                .map(|word| named_jobs(word))
                .collect::<Result<_, _>>()?;
            Ok(Action::Jobs(job_verb, jobs.concat()))
        } else if is("show", 3) || is("version", 4) || is("ping", 3) {
            self.report(words)
        } else if is("reconfigure", 3) {
            Ok(Action::Reconfigure)
        } else if is("reboot_nodes", 3) {
            self.reboot(span, rest)
        } else if is("cancel_reboot", 3) {
            self.cancel_reboot(span, rest)
        } else if is("update", 1) {
            self.update(span, pairs(rest))
        } else if is("create", 2) {
            self.create(span, pairs(rest))
        } else if is("delete", 3) {
            delete(span, pairs(rest))
        } else {
            let hint = "The verbs here are show, update, create, delete, hold, uhold, release, requeue, requeuehold, suspend, resume, top, reboot, cancel_reboot and reconfigure.";
            Err(ClientRefusal {
                hint: Some(hint.into()),
                ..ClientRefusal::new(verb.span, format!("invalid keyword: {}", verb.text))
            })
        }
    }

    fn update(&mut self, span: Span, mut pairs: Vec<Pair>) -> Result<Action, ClientRefusal> {
        let names = |key| pairs.iter().any(|pair| abbreviates(&pair.key, key, 3));
        if names("JobId") || names("JobName") {
            Ok(Action::UpdateJobs(Rc::new(self.job_update(span, pairs)?)))
        } else if names("ReservationName") {
            let options = self.reservation(
                pairs,
                super::by_release::no_reservation_update(self.config.release),
            )?;
            Ok(Action::Reservation(Rc::new(ReservationCommand::Update(
                options,
            ))))
        } else if pairs
            .iter()
            .any(|pair| abbreviates(&pair.key, "NodeName", 3))
        {
            Ok(Action::UpdateNodes(Rc::new(self.node_update(span, pairs)?)))
        } else if let Some(name) = take_name(&mut pairs, "PartitionName") {
            if pairs.is_empty() {
                return Err(ClientRefusal::new(
                    span,
                    "scontrol: error: No changes specified",
                ));
            }
            Ok(Action::Partition(Rc::new(PartitionCommand::Update(
                name.value,
                self.partition_changes(pairs)?,
            ))))
        } else {
            let text = "No valid entity in update command\nInput line must include \"NodeName\", \"PartitionName\", \"Reservation\", \"JobId\", or \"SlurmctldDebug\"";
            Err(ClientRefusal::new(span, text))
        }
    }

    fn create(&mut self, span: Span, mut pairs: Vec<Pair>) -> Result<Action, ClientRefusal> {
        if pairs
            .iter()
            .any(|pair| abbreviates(&pair.key, "ReservationName", 3))
        {
            return Ok(Action::Reservation(Rc::new(
                self.new_reservation(span, pairs)?,
            )));
        }
        pairs.retain(|pair| !(pair.value.is_empty() && abbreviates(&pair.key, "partition", 3)));
        let name = take_name(&mut pairs, "PartitionName");
        let name = name.ok_or_else(|| {
            ClientRefusal::new(
                span,
                "scontrol: error: Only partitions and reservations can be created here.",
            )
        })?;
        Ok(Action::Partition(Rc::new(PartitionCommand::Create(
            name.value,
            self.partition_changes(pairs)?,
        ))))
    }

    fn partition_changes(
        &mut self,
        pairs: Vec<Pair>,
    ) -> Result<Vec<PartitionChange>, ClientRefusal> {
        let mut changes = Vec::new();
        for pair in pairs {
            let field = self.abbreviated("PartitionName", pair, |written| {
                format!(
                    "scontrol: error: {}",
                    unsupported(written).replace('\n', "\nscontrol: error: ")
                )
            })?;
            let invalid = |fault: String| {
                ClientRefusal::of_value(
                    &field,
                    format!(
                        "scontrol: error: Invalid input: {}={}",
                        field.name, field.value
                    ),
                    &fault,
                )
            };
            changes.extend(partitions::changes(self.reader, self.config, &field).map_err(invalid)?);
        }
        Ok(changes)
    }

    fn node_update(&mut self, span: Span, pairs: Vec<Pair>) -> Result<NodeUpdate, ClientRefusal> {
        if pairs.len() == 1 {
            return Err(ClientRefusal::new(span, "No changes specified"));
        }
        let mut update = NodeUpdate::default();
        for pair in pairs {
            let field = self.abbreviated("scontrol update node", pair, unsupported)?;
            self.node_field(&field, &mut update).map_err(|fault| {
                let text = match field.name {
                    "NodeName" => "slurm_update error: Invalid node name specified".into(),
                    "State" => format!("Invalid input: State={}\nRequest aborted\nNot all states are valid given a node's prior state", field.value),
                    name => format!("scontrol: error: Invalid value {name}={} for {name}", field.value),
                };
                ClientRefusal::of_value(&field, text, &fault)
            })?;
        }
        let needs_reason = matches!(
            update.state,
            Some(NodeChange::Down | NodeChange::Drain | NodeChange::Fail)
        );
        if needs_reason && update.reason.as_ref().is_none_or(String::is_empty) {
            return Err(ClientRefusal::new(
                span,
                "You must specify a reason when DOWNING or DRAINING a node. Request denied",
            ));
        }
        Ok(update)
    }

    fn node_field(&mut self, field: &Field, update: &mut NodeUpdate) -> Parsed<()> {
        use NodeChange::*;
        let value = field.value.as_str();
        match field.name {
            "NodeName" => match self.reader.nodes(self.config, value, field.span)? {
                (nodes, unknown) if unknown.is_empty() => update.nodes = nodes,
                (_, unknown) => return expected("the name of a node", &unknown[0]),
            },
            "State" => {
                let states = [
                    ("DRAIN", Drain),
                    ("FAIL", Fail),
                    ("FUTURE", Future),
                    ("RESUME", Resume),
                    ("UNDRAIN", Undrain),
                    ("DOWN", Down),
                    ("IDLE", Idle),
                    ("CANCEL_REBOOT", CancelReboot),
                    ("POWER_DOWN", PowerDown),
                    ("POWER_DOWN_ASAP", PowerDownAsap),
                    ("POWER_DOWN_FORCE", PowerDownForce),
                    ("POWER_UP", PowerUp),
                ];
                let Some((_, state)) = states
                    .into_iter()
                    .find(|(name, _)| abbreviates(value, name, 3))
                else {
                    return expected(
                        "DRAIN, DOWN, FAIL, RESUME, UNDRAIN, IDLE, FUTURE, POWER_DOWN or POWER_UP",
                        value,
                    );
                };
                update.state = Some(state);
            }
            "Reason" => update.reason = Some(value.trim_matches('"').into()),
            "Weight" => update.weight = Some(number(value)?),
            "AvailableFeatures" => update.features = Some(names(value)),
            "ActiveFeatures" => update.active_features = Some(names(value)),
            _ => {}
        }
        Ok(())
    }
}

fn named_jobs(word: &Word) -> Result<Vec<JobTarget>, ClientRefusal> {
    match word.text.split_once('=').unwrap_or(("JobId", &word.text)) {
        (key, name) if is_any(key, &["Name", "JobName"]) => {
            Ok([JobTarget::Named(name.into())].into())
        }
        (_, list) => targets(list).ok_or_else(|| {
            ClientRefusal::new(
                word.span,
                format!("Invalid job id specified for job {list}"),
            )
        }),
    }
}

fn delete(span: Span, mut pairs: Vec<Pair>) -> Result<Action, ClientRefusal> {
    pairs.retain(|pair| !pair.value.is_empty());
    if let Some(name) = take_name(&mut pairs, "ReservationName") {
        Ok(Action::Reservation(Rc::new(ReservationCommand::Delete(
            name.value,
        ))))
    } else if let Some(name) = take_name(&mut pairs, "PartitionName") {
        Ok(Action::Partition(Rc::new(PartitionCommand::Delete(
            name.value,
        ))))
    } else {
        Err(ClientRefusal::new(
            span,
            "scontrol: error: Only partitions and reservations can be deleted here.",
        ))
    }
}
