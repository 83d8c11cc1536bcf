//! Sets one of `sacctmgr`'s fields on an association or a QOS.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Accounting, DecayedUsage, LimitScope, LimitTable, Resources};
use crate::model::arrange::Arrange;
use crate::model::command::{AccountField, LimitChange, ListEdit};
use crate::model::ids::{AssociationId, QosId};
use crate::model::span::Spanned;

impl Accounting {
    pub(super) fn set_on_association(
        &mut self,
        id: AssociationId,
        field: &Spanned<AccountField>,
    ) -> Result<(), String> {
        let mut association = self.directory.association(id).clone();
        match &field.value {
            AccountField::Parent(name) => return self.move_account(id, name),
            AccountField::RawUsage(billed) => self.set_usage(id, *billed),
            AccountField::Shares(shares) => association.shares = *shares,
            AccountField::Priority(priority) => association.priority = *priority,
            AccountField::DefaultQos(name) => {
                association.default_qos =
                    name.as_ref().map(|name| self.known_qos(name)).transpose()?;
            }
            AccountField::Qos(edit) => merge(&mut association.qos, self.qos_edit(edit)?),
            _ => set_limit(&mut association.limits, &self.resources, field)?,
        }
        Rc::make_mut(&mut self.directory).associations[id.index()] = association;
        Ok(())
    }

    pub(super) fn set_on_qos(
        &mut self,
        id: QosId,
        field: &Spanned<AccountField>,
    ) -> Result<(), String> {
        let mut qos = self.qos(id).clone();
        match &field.value {
            AccountField::Priority(priority) => qos.priority = priority.unwrap_or(0),
            AccountField::Flags(edit) => edit.apply(&mut qos.flags),
            AccountField::Preempt(edit) => {
                self.qos_edit(edit)?.apply(&mut qos.preempts);
                if self.leads_to(&qos.preempts, id) {
                    let loop_found = "QOS Preemption loop detected";
                    return Err(format!(
                        "sacctmgr: error: {loop_found}\n Error with request: {loop_found}"
                    ));
                }
            }
            AccountField::PreemptMode(mode) => qos.preempt_mode = *mode,
            AccountField::PreemptExemptTime(time) => qos.preempt_exempt_time = *time,
            AccountField::GraceTime(time) => qos.grace_time = time.unwrap_or_default(),
            AccountField::UsageFactor(factor) => qos.usage_factor = *factor,
            AccountField::UsageThreshold(threshold) => qos.usage_threshold = *threshold,
            AccountField::LimitFactor(factor) => qos.limit_factor = *factor,
            AccountField::RawUsage(billed) => {
                let usage = DecayedUsage {
                    billed: (*billed).into(),
                    ..DecayedUsage::default()
                };
                *Rc::make_mut(&mut self.ledger)
                    .usage
                    .slot(LimitScope::Qos(id)) = Some(usage);
            }
            _ => set_limit(&mut qos.limits, &self.resources, field)?,
        }
        qos.span = field.span;
        Rc::make_mut(&mut self.directory).qos[id.index()] = qos;
        Ok(())
    }

    /// Whether preempting these leads, through others, to preempting `target`.
    fn leads_to(&self, victims: &[QosId], target: QosId) -> bool {
        let mut seen: Vec<QosId> = victims.iter().copied().filter(|id| *id != target).collect();
        let mut next = 0;
        while let Some(id) = seen.get(next) {
            for victim in &self.qos(*id).preempts {
                if *victim == target {
                    return true;
                } else if !seen.contains(victim) {
                    seen.push(*victim);
                }
            }
            next += 1;
        }
        false
    }

    fn known_qos(&self, name: &str) -> Result<QosId, String> {
        self.qos_named(name).ok_or_else(|| {
            let mut known: Vec<_> = self.directory.qos_ids.iter().collect();
            known.arrange_by_key(|(_, id)| **id);
            let known: Vec<&str> = known.into_iter().map(|(name, _)| name.as_str()).collect();
            format!(
                "sacctmgr: error: You gave a bad qos '{name}'. Valid QOS's are {}",
                known.join(",")
            )
        })
    }

    fn qos_edit(&self, edit: &ListEdit<String>) -> Result<ListEdit<QosId>, String> {
        let ids = |names: &Vec<String>| -> Result<Vec<_>, _> {
            names.iter().map(|name| self.known_qos(name)).collect()
        };
        Ok(ListEdit {
            set: edit.set.as_ref().map(ids).transpose()?,
            add: ids(&edit.add)?,
            remove: ids(&edit.remove)?,
        })
    }

    /// Its usage goes with it. Slurm passes over a move to below itself.
    fn move_account(&mut self, id: AssociationId, parent: &str) -> Result<(), String> {
        let parent = self.parent_account(parent)?;
        let is_user = self.directory.association(id).user.is_some();
        if is_user || self.directory.lineage(parent).any(|above| above == id) {
            return Ok(());
        }
        let usage = self.usage_of(id);
        self.add_to_lineage(id, &usage, -1.0);
        let directory = Rc::make_mut(&mut self.directory);
        directory.detach(id);
        directory.attach(id, parent);
        self.add_to_lineage(id, &usage, 1.0);
        Ok(())
    }

    fn set_usage(&mut self, id: AssociationId, billed: f64) {
        self.add_to_lineage(id, &self.usage_of(id), -1.0);
        for (below, _) in self.directory.subtree(id) {
            *Rc::make_mut(&mut self.ledger)
                .usage
                .slot(LimitScope::Association(below)) = None;
        }
        self.add_to_lineage(
            id,
            &DecayedUsage {
                billed: billed.into(),
                ..DecayedUsage::default()
            },
            1.0,
        );
    }

    pub fn usage_of(&self, id: AssociationId) -> DecayedUsage {
        self.ledger
            .usage
            .get(LimitScope::Association(id))
            .cloned()
            .unwrap_or_default()
    }

    pub(super) fn add_to_lineage(&mut self, id: AssociationId, usage: &DecayedUsage, sign: f64) {
        let ledger = Rc::make_mut(&mut self.ledger);
        for above in self.directory.lineage(id) {
            ledger
                .usage
                .slot(LimitScope::Association(above))
                .get_or_insert_default()
                .add(usage, sign);
        }
    }
}

/// A list that is set to nothing goes back to its parent's.
fn merge(own: &mut ListEdit<QosId>, edit: ListEdit<QosId>) {
    if let Some(list) = edit.set {
        *own = ListEdit {
            set: Some(list).filter(|list| !list.is_empty()),
            ..ListEdit::default()
        };
    }
    own.remove.retain(|qos| !edit.add.contains(qos));
    own.add.retain(|qos| !edit.remove.contains(qos));
    own.add.extend(edit.add);
    own.remove.extend(edit.remove);
}

fn set_limit(
    table: &mut LimitTable,
    resources: &Resources,
    field: &Spanned<AccountField>,
) -> Result<(), String> {
    let span = field.span;
    let mut set = |key, change: LimitChange| {
        let old = table.remove(&key).map_or(0, |old| old.value);
        let value = match change {
            LimitChange::To(value) => value,
            LimitChange::Up(by) => Some(old.saturating_add(by)),
            LimitChange::Down(by) => Some(old.saturating_sub(by)),
        };
        table.extend(value.map(|value| (key, Spanned { value, span })));
    };
    match &field.value {
        AccountField::Limit(limit, value) => {
            set((*limit, 0), LimitChange::To(*value));
        }
        AccountField::TresLimit(limit, values) => {
            for (name, value) in values {
                let resource = resources.position(name).ok_or_else(|| {
                    format!(
                        "sacctmgr: error: slurmdb_format_tres_str: no TRES known by type {name}"
                    )
                })?;
                set((*limit, resource), *value);
            }
        }
        _ => {}
    }
    Ok(())
}
