//! `sacctmgr add`, `modify` and `delete`, with the messages that it prints when they fail.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Accounting, Association, Directory, LimitTable, ROOT, ROOT_USER, values_of};
use crate::model::command::{AccountCommand, AccountField, AccountVerb, Entity, Limit};

use crate::model::ids::{AssociationId, JobId, QosId, UserId};
use crate::model::job::{Job, JobTable};
use crate::model::span::{Span, Spanned};

const NOTHING_ADDED: &str = "Nothing added.\nMake sure the accounts requested here have been added \
                             to the system/cluster. (sacctmgr add account...)";
const DEFAULT_QOS_LOST: &str =
    "This request would make it so some associations would not have access to their default qos.";

type Outcome = Result<(), String>;

impl Accounting {
    /// Carries out a `sacctmgr` command. The error is what it prints.
    pub fn apply(
        &mut self,

        jobs: &JobTable,
        by: UserId,
        command: &AccountCommand,
        span: Span,
    ) -> Outcome {
        if !self.is_operator(by) {
            return Err(refusal_to_others(command).into());
        }
        match (command.verb, command.entity) {
            (AccountVerb::Add, Entity::Qos) => self.atomically(|next| next.add_qos(command, span)),
            (AccountVerb::Add, _) => self.add_associations(command),
            (AccountVerb::Modify, Entity::Qos) => self.atomically(|next| next.modify_qos(command)),
            (AccountVerb::Modify, _) => self.atomically(|next| next.modify_associations(command)),
            (AccountVerb::Delete, Entity::Qos) => self.delete_qos(jobs, command),
            (AccountVerb::Delete, _) => self.delete_associations(jobs, command),
        }
    }

    /// The pending jobs that Slurm holds against the limits again after a `modify` of `before`.
    pub fn reviewed_after(
        &self,
        before: &Directory,
        jobs: &JobTable,
        command: &AccountCommand,
    ) -> BTreeSet<JobId> {
        const INHERITED: [Limit; 3] = [Limit::MaxTresPerJob, Limit::MaxTresPerNode, Limit::MaxWall];
        const OWN: [Limit; 4] = [
            Limit::GrpTres,
            Limit::GrpWall,
            Limit::MaxTresPerUser,
            Limit::MaxTresPerAccount,
        ];
        let sets = |limits: &[Limit], tables: [&LimitTable; 2]| {
            command.fields.iter().any(|field| match &field.value {
                AccountField::Limit(limit, _) => limits.contains(limit),
                AccountField::TresLimit(limit, _) => {
                    let [old, new] = tables.map(|table| {
                        values_of(table, *limit).map(|(resource, most)| (resource, most.value))
                    });
                    limits.contains(limit) && old.ne(new)
                }
                _ => false,
            })
        };
        let (mut qos, mut own) = match command.entity {
            Entity::Qos => (self.chosen_qos(command), Vec::new()),
            _ => (Vec::new(), self.chosen_associations(command)),
        };
        let directories = [before, &self.directory];
        let of_qos = |id: QosId| directories.map(|directory| &directory.qos[id.index()].limits);
        let of_association = |id| directories.map(|directory| &directory.association(id).limits);
        qos.retain(|id| sets(&INHERITED, of_qos(*id)) || sets(&OWN, of_qos(*id)));
        let mut inherited = own.clone();
        inherited.retain(|id| sets(&INHERITED, of_association(*id)));
        own.retain(|id| sets(&OWN, of_association(*id)));
        if qos.is_empty() && inherited.is_empty() && own.is_empty() {
            return BTreeSet::new();
        }
        let is_reached = |job: &&Job| {
            let by_association = |id| {
                let mut lineage = self.directory.lineage(id);
                own.contains(&id) || lineage.any(|above| inherited.contains(&above))
            };
            job.qos.is_some_and(|id| qos.contains(&id))
                || job.spec.association.is_some_and(by_association)
        };
        jobs.pending()
            .filter(is_reached)
            .map(|job| job.id)
            .collect()
    }

    fn atomically(&mut self, change: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let mut next = self.clone();
        change(&mut next)?;
        *self = next;
        Ok(())
    }

    fn add_qos(&mut self, command: &AccountCommand, span: Span) -> Outcome {
        let before = self.directory.qos.len();
        for name in &command.names {
            if self.qos_named(name).is_none() {
                let directory = Rc::make_mut(&mut self.directory);
                let id = directory.add_qos(name);
                directory.qos[id.index()].span = span;
                self.set_fields_on_qos(id, command)?;
            }
        }
        require(self.directory.qos.len() > before, || {
            "Nothing new added.".into()
        })
    }

    /// Of several words that give flags, only the last counts.
    fn set_fields_on_qos(&mut self, id: QosId, command: &AccountCommand) -> Outcome {
        let is_flags =
            |field: &&Spanned<AccountField>| matches!(field.value, AccountField::Flags(_));
        let others = command.fields.iter().filter(|field| !is_flags(field));
        others
            .chain(command.fields.iter().rfind(is_flags))
            .try_for_each(|field| self.set_on_qos(id, field))
    }

    fn chosen_qos(&self, command: &AccountCommand) -> Vec<QosId> {
        let known = self.directory.qos_ids.iter();
        known
            .filter(|(name, _)| takes(&command.names, name))
            .map(|(_, id)| *id)
            .collect()
    }

    fn modify_qos(&mut self, command: &AccountCommand) -> Outcome {
        let chosen = self.chosen_qos(command);
        for id in &chosen {
            self.set_fields_on_qos(*id, command)?;
        }
        require(!chosen.is_empty(), || "Nothing modified".into())
    }

    fn delete_qos(&mut self, jobs: &JobTable, command: &AccountCommand) -> Outcome {
        let chosen = self.chosen_qos(command);
        require(!chosen.is_empty(), || "Nothing deleted".into())?;
        self.require_idle(jobs, |job| job.qos.is_some_and(|qos| chosen.contains(&qos)))?;
        let mut defaults = self
            .directory
            .associations
            .iter()
            .filter_map(|a| a.default_qos);
        require(!defaults.any(|qos| chosen.contains(&qos)), || {
            "Please either remove the qos' listed above from list and resubmit,\n or change the \
             default qos to remove the qos.\n Changes Discarded"
                .into()
        })?;
        let directory = Rc::make_mut(&mut self.directory);
        directory.qos_ids.retain(|_, id| !chosen.contains(id));
        for association in &mut directory.associations {
            association.qos.remove.extend(&chosen);
        }
        for qos in &mut directory.qos {
            qos.preempts.retain(|id| !chosen.contains(id));
        }
        Ok(())
    }

    pub(super) fn parent_account(&self, name: &str) -> Result<AssociationId, String> {
        let parent = self.directory.accounts.get(name).copied();
        parent.ok_or_else(|| format!("error: No parent account '{name}' on cluster 'cluster'"))
    }

    /// A dump adds thousands, so a failure is undone by hand rather than from a copy.
    fn add_associations(&mut self, command: &AccountCommand) -> Outcome {
        let fresh = match command.entity {
            Entity::User => self.new_users(command)?,
            _ => self.new_accounts(command)?,
        };
        let before = self.directory.associations.len();
        let known = |name: &String| self.directory.members.get_key_value(name.as_str());
        let members = command.names.iter().filter_map(known);
        let members = Vec::from_iter(members.map(|(name, member)| (name.clone(), member.clone())));
        let mut fields = command.fields.iter();
        let sets_usage = fields.any(|field| matches!(field.value, AccountField::RawUsage(_)));
        let ledger = sets_usage.then(|| self.ledger.clone());
        let directory = Rc::make_mut(&mut self.directory);
        let added: Vec<_> = fresh
            .into_iter()
            .map(|fresh| directory.add(fresh))
            .collect();
        let outcome = self.set_fields(&added, command).and_then(|()| {
            require(self.keeps_default_qos(&added), || {
                format!("error: Problem adding user associations: {DEFAULT_QOS_LOST} ({DEFAULT_QOS_LOST})")
            })
        });
        if outcome.is_err() {
            added.iter().for_each(|id| self.remove(*id));
            let directory = Rc::make_mut(&mut self.directory);
            directory.associations.truncate(before);
            directory.members.extend(members);
            if let Some(ledger) = ledger {
                self.ledger = ledger;
            }
        }
        outcome
    }

    fn new_accounts(&self, command: &AccountCommand) -> Result<Vec<Association>, String> {
        let parent = command.fields.iter().find_map(|field| match &field.value {
            AccountField::Parent(name) => Some(self.parent_account(name)),
            _ => None,
        });
        let parent = parent.unwrap_or(Ok(ROOT))?;
        let mut fresh: Vec<Association> = Vec::new();
        let mut notes = Vec::new();
        for name in &command.names {
            if self.directory.accounts.contains_key(name.as_str()) {
                notes.push(format!(
                    "Already existing account {name} on cluster cluster"
                ));
            } else if fresh.iter().all(|other| *other.account != **name) {
                fresh.push(Association::new(name.as_str().into(), None, Some(parent)));
            }
        }
        require(!fresh.is_empty(), || notes.join("\n "))?;
        Ok(fresh)
    }

    fn new_users(&self, command: &AccountCommand) -> Result<Vec<Association>, String> {
        let mut accounts: Vec<&String> = command.accounts.iter().collect();
        accounts.extend(default_account(command).filter(|name| !command.accounts.contains(name)));
        require(!accounts.is_empty(), || {
            "Need name of account or wckey to add.".into()
        })?;
        let mut partitions: Vec<Option<&str>> =
            command.partitions.iter().map(|p| Some(&**p)).collect();
        partitions.resize(partitions.len().max(1), None);
        let (mut fresh, mut note) = (Vec::new(), "Request didn't affect anything".into());
        let mut seen = BTreeSet::new();
        for account in accounts {
            let Some((account, parent)) = self.directory.accounts.get_key_value(&**account) else {
                note = format!("No account {account} on cluster cluster, skipping.");
                continue;
            };
            for user in &command.names {
                let is_new = |place: &&Option<&str>| {
                    self.directory.find(user, account, **place).is_none()
                        && seen.insert((user, account, place.map(String::from)))
                };
                fresh.extend(
                    partitions
                        .iter()
                        .filter(is_new)
                        .map(|partition| Association {
                            partition: partition.map(String::from),
                            ..Association::new(
                                account.clone(),
                                Some(user.as_str().into()),
                                Some(*parent),
                            )
                        }),
                );
            }
        }
        require(!fresh.is_empty(), || format!("{note}\n{NOTHING_ADDED}"))?;
        Ok(fresh)
    }

    fn chosen_associations(&self, command: &AccountCommand) -> Vec<AssociationId> {
        let directory = &self.directory;
        if command.entity == Entity::Account {
            let accounts = directory.accounts.iter();
            return accounts
                .filter(|(name, _)| takes(&command.names, name))
                .map(|(_, id)| *id)
                .collect();
        }
        let members = directory
            .members
            .iter()
            .filter(|(name, _)| takes(&command.names, name));
        let own = members.flat_map(|(_, member)| member.associations.iter().copied());
        own.filter(|id| {
            let association = directory.association(*id);
            let partition = association.partition.as_deref().unwrap_or_default();
            takes(&command.accounts, &association.account) && takes(&command.partitions, partition)
        })
        .collect()
    }

    fn modify_associations(&mut self, command: &AccountCommand) -> Outcome {
        let sets_usage = command
            .fields
            .iter()
            .any(|field| matches!(field.value, AccountField::RawUsage(_)));
        require(
            !sets_usage || command.entity == Entity::Account || !command.accounts.is_empty(),
            || "sacctmgr: error: An account must be specified".into(),
        )?;
        let chosen = self.chosen_associations(command);
        require(!chosen.is_empty(), || {
            nothing_modified(command.entity).into()
        })?;
        for field in command
            .fields
            .iter()
            .filter(|_| self.limit_change_stops_short)
        {
            if let AccountField::Limit(limit, _) | AccountField::TresLimit(limit, _) = field.value
                && !limit.is_of_group()
            {
                let directory = Rc::make_mut(&mut self.directory);
                chosen
                    .iter()
                    .for_each(|id| directory.outdate_below(*id, limit));
            }
        }
        self.set_fields(&chosen, command)?;
        require(self.keeps_default_qos(&chosen), || {
            format!(
                "sacctmgr: error: \n These associations don't have access to their default qos.\n Error with request: {DEFAULT_QOS_LOST}"
            )
        })
    }

    fn set_fields(&mut self, ids: &[AssociationId], command: &AccountCommand) -> Outcome {
        for id in ids {
            for field in &command.fields {
                self.set_on_association(*id, field)?;
                self.set_on_member(*id, &field.value)?;
            }
        }
        Ok(())
    }

    fn set_on_member(&mut self, id: AssociationId, field: &AccountField) -> Outcome {
        let directory = Rc::make_mut(&mut self.directory);
        let user = directory.associations[id.index()]
            .user
            .clone()
            .unwrap_or_default();
        match (directory.members.get_mut(&user), field) {
            (Some(member), AccountField::Operator(operator)) => member.operator = *operator,
            (Some(member), AccountField::DefaultAccount(name)) => {
                let mut own = member.associations.iter();
                require(
                    own.any(|id| *directory.associations[id.index()].account == **name),
                    || {
                        format!(
                            "Modified users...\n Can't modify because these users aren't associated with new default account '{name}'...\n  U = {user} C = cluster"
                        )
                    },
                )?;
                member.default_account = name.as_str().into();
            }
            _ => {}
        }
        Ok(())
    }

    fn keeps_default_qos(&self, changed: &[AssociationId]) -> bool {
        let directory = &self.directory;
        let mut affected = changed.iter().flat_map(|id| directory.subtree(*id));
        affected.all(|(id, _)| {
            let default = directory.default_qos(id);
            default.is_none_or(|qos| directory.granted_qos(id).contains(&qos))
        })
    }

    fn delete_associations(&mut self, jobs: &JobTable, command: &AccountCommand) -> Outcome {
        let directory = &self.directory;
        let mut chosen = self.chosen_associations(command);
        chosen.retain(|id| ![ROOT, ROOT_USER].contains(id));
        require(!chosen.is_empty(), || "Nothing deleted".into())?;
        let below = chosen.iter().flat_map(|id| directory.subtree(*id));
        let doomed: Vec<AssociationId> = below.map(|(id, _)| id).collect();
        self.require_idle(jobs, |job| {
            job.spec.association.is_some_and(|id| doomed.contains(&id))
        })?;
        for (name, member) in &directory.members {
            let mut kept = member
                .associations
                .iter()
                .filter(|id| !doomed.contains(id))
                .peekable();
            let account = &member.default_account;
            let fine = kept.peek().is_none()
                || kept.any(|id| directory.association(*id).account == *account);
            require(fine, || {
                format!(
                    "Error with request: You can not remove the default account of a user\n  C = cluster         A = {account:10} U = {name:9}\n Changes Discarded"
                )
            })?;
        }
        doomed.into_iter().for_each(|id| self.remove(id));
        Ok(())
    }

    fn require_idle(&self, jobs: &JobTable, is_in_the_way: impl Fn(&Job) -> bool) -> Outcome {
        let Some(job) = jobs.started().filter(|job| is_in_the_way(job)).last() else {
            return Ok(());
        };
        let (account, user) = (
            job.spec.account.as_deref().unwrap_or_default(),
            self.user_name(job.user),
        );
        let qos = job.qos.map_or("", |id| &self.qos(id).name);
        Err(format!(
            "Error with request: Job(s) active, cancel job(s) before remove\n  JobID = {:<10} C = cluster    A = {account:10} U = {user:9} Q = {qos}",
            job.id.0
        ))
    }

    /// Its usage stays with the accounts above it.
    fn remove(&mut self, id: AssociationId) {
        let directory = Rc::make_mut(&mut self.directory);
        directory.detach(id);
        let association = &directory.associations[id.index()];
        let Some(user) = &association.user else {
            directory.accounts.remove(&association.account);
            return;
        };
        if let Some(member) = directory.members.get_mut(user) {
            member.associations.retain(|own| *own != id);
            if member.associations.is_empty() {
                directory.members.remove(user);
            }
        }
    }
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(message()) }
}

/// A condition that names nothing takes everything.
fn takes(names: &[String], name: &str) -> bool {
    names.is_empty() || names.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}

fn default_account(command: &AccountCommand) -> Option<&String> {
    command.fields.iter().find_map(|field| match &field.value {
        AccountField::DefaultAccount(name) => Some(name),
        _ => None,
    })
}

fn nothing_modified(entity: Entity) -> &'static str {
    match entity {
        Entity::User => "Modified user associations...\n  Nothing modified",
        _ => "Modified account associations...\n  Nothing modified",
    }
}

fn refusal_to_others(command: &AccountCommand) -> &'static str {
    match (command.verb, command.entity) {
        (AccountVerb::Add, Entity::Qos) => "Problem adding QOS: Access/permission denied",
        (AccountVerb::Add, _) => "error: Only admins/operators/coordinators can add accounts",
        (AccountVerb::Modify, Entity::Account | Entity::User) => nothing_modified(command.entity),
        _ => "Error with request: Access/permission denied",
    }
}
