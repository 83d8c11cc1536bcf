//! Who may use a reservation: "Guests" in `docs/rules/reservations.md`.
//!
//! Acts on `Users`, `Groups`, `Accounts`, `QOS`, `AllowedPartitions` and `USER_DELETE`.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Outcome, Reservation, Site, require};
use crate::model::arrange::Arrange;
use crate::model::command::{ListEdit, ReservationFlag as Flag, ReservationOptions};
use crate::model::ids::{AssociationId, UserId};
use crate::model::job::Job;
use crate::model::obstacle::limit::ReservationBar;
use crate::model::reason::SlurmError;

const NOBODY: SlurmError = SlurmError::Other("Reservation request lacks users, groups or accounts");
const BOTH: SlurmError =
    SlurmError::Other("Reservations can't have users and groups specified, only one or the other");

/// An empty list keeps nobody out.
#[derive(Clone, Debug, Default)]
pub struct Guests {
    pub names: Vec<String>,
    /// The names are those who may not use it.
    pub barred: bool,
}

impl Guests {
    fn admits(&self, is_named: impl Fn(&String) -> bool) -> bool {
        self.names.is_empty() || self.names.iter().any(is_named) != self.barred
    }

    fn invites(&self) -> bool {
        !self.barred && !self.names.is_empty()
    }

    fn invited(&self) -> Vec<String> {
        self.names
            .iter()
            .filter(|_| !self.barred)
            .cloned()
            .collect()
    }

    /// Taking names from an empty list bars them. False if the list lacks a name that is to leave it.
    fn change(&mut self, edit: &ListEdit<String>) -> bool {
        if edit.set.is_some() || self.names.is_empty() {
            let invited = edit.set.iter().flatten().chain(&edit.add).next();
            *self = Self {
                names: Vec::new(),
                barred: invited.is_none(),
            };
        }
        let edit = match self.barred {
            true => &ListEdit {
                set: None,
                add: edit.remove.clone(),
                remove: edit.add.clone(),
            },
            false => edit,
        };
        let has_all = edit.remove.iter().all(|name| self.names.contains(name));
        edit.apply(&mut self.names);
        has_all
    }

    /// For QOS and partitions, whose lists are sorted and can't be emptied.
    fn change_sorted(&mut self, edit: &ListEdit<String>, exists: impl Fn(&String) -> bool) -> bool {
        if *edit == ListEdit::default() {
            return true;
        }
        self.change(edit);
        self.names.arrange();
        !self.names.is_empty() && edit.named().all(exists)
    }
}

impl Reservation {
    /// Why the job may not name it, if so.
    pub(super) fn denial(&self, site: Site, job: &Job) -> Option<ReservationBar> {
        let account = job.spec.account.as_deref();
        if self.lead.is_some() {
            return Some(ReservationBar::Floats);
        }
        let is_guest =
            job.user == UserId::ROOT || self.invites(site, job.user, job.spec.association, account);
        (!is_guest).then(|| match self.has_member(site, job.user) {
            true => ReservationBar::AccessDenied,
            false => ReservationBar::GroupDenied(self.groups.names.clone()),
        })
    }

    /// Why the job may not use it in its present QOS and partition, if so.
    pub(super) fn denial_as_tried(&self, site: Site, job: &Job) -> Option<ReservationBar> {
        let qos = job.qos.map(|id| &site.accounting.qos(id).name);
        let partition = &site.config.partition(job.partition).name;
        let has_qos = qos.map_or(self.qos.names.is_empty(), |own| {
            self.qos.admits(|name| name == own)
        });
        self.denial(site, job).or_else(|| match () {
            () if job.user == UserId::ROOT => None,
            () if !has_qos => Some(ReservationBar::QosDenied {
                qos: qos.cloned().unwrap_or_default(),
                invited: self.qos.invited(),
            }),
            () if self.allowed_partitions.admits(|name| name == partition) => None,
            () => Some(ReservationBar::PartitionDenied {
                partition: job.partition,
                invited: self.allowed_partitions.invited(),
            }),
        })
    }

    fn invites(
        &self,
        site: Site,
        user: UserId,
        association: Option<AssociationId>,
        account: Option<&str>,
    ) -> bool {
        // An account takes in those below it, unless users are named with it.
        let in_pairs = (self.users.invites() || self.groups.invites()) && self.accounts.invites();
        let association =
            association.filter(|_| site.config.accounting.enforce_associations && !in_pairs);
        let in_account = |name: &String| match association {
            Some(id) => site.accounting.is_within(id, name),
            None => account == Some(name),
        };
        self.users
            .admits(|name| name == site.accounting.user_name(user))
            && self.has_member(site, user)
            && self.accounts.admits(in_account)
    }

    /// Everybody counts as a member of a group that the scenario says nothing of.
    fn has_member(&self, site: Site, user: UserId) -> bool {
        let user = site.accounting.user_name(user);
        self.groups
            .admits(|group| site.config.groups.has(group, user) != Some(false))
    }

    /// Whether a user who is no operator may delete or skip it.
    pub(super) fn yields_to(&self, site: Site, user: UserId) -> bool {
        let member = (site.accounting.directory.members).get(site.accounting.user_name(user));
        let mut associations = member.iter().flat_map(|member| &member.associations);
        let enforced = site.config.accounting.enforce_associations;
        (self.has(Flag::UserDelete) || site.config.jobs.user_resv_delete)
            && match enforced {
                true => associations.any(|id| {
                    let account = &site.accounting.directory.association(*id).account;
                    self.invites(site, user, Some(*id), Some(account))
                }),
                false => self.invites(
                    site,
                    user,
                    None,
                    self.accounts.names.first().map(|name| &**name),
                ),
            }
    }

    /// What a scenario begins with (`exists`) may name accounts and QOS that the scenario lacks.
    pub(super) fn change_guests(
        &mut self,
        site: Site,
        options: &ReservationOptions,
        exists: bool,
    ) -> Outcome {
        let (accounting, settings) = (site.accounting, &site.config.accounting);
        require(
            self.accounts.change(&options.accounts),
            SlurmError::InvalidAccount,
        )?;
        require(
            self.groups.change(&options.groups),
            SlurmError::Other("Invalid group id"),
        )?;
        let has_all = self.users.change(&options.users);
        require(
            has_all || !site.config.rules.removed_guest_must_be_named,
            SlurmError::InvalidUser,
        )?;
        require(
            self.users.names.is_empty() || self.groups.names.is_empty(),
            BOTH,
        )?;
        let is_lenient = exists || (!settings.enforce_qos && self.name.is_empty());
        let is_qos = |name: &String| is_lenient || accounting.qos_named(name).is_some();
        require(
            self.qos.change_sorted(&options.qos, is_qos),
            SlurmError::InvalidQos,
        )?;
        let is_partition = |name: &String| exists || site.config.partition_named(name).is_some();
        require(
            (self.allowed_partitions).change_sorted(&options.allowed_partitions, is_partition),
            SlurmError::InvalidPartition,
        )?;
        let lists = [
            &self.users,
            &self.groups,
            &self.accounts,
            &self.qos,
            &self.allowed_partitions,
        ];
        require(lists.iter().any(|list| !list.names.is_empty()), NOBODY)?;
        let is_account = |name: &String| accounting.directory.accounts.contains_key(name.as_str());
        require(
            exists || !settings.enforce_associations || self.accounts.names.iter().all(is_account),
            SlurmError::InvalidAccount,
        )
    }
}

/// Where associations are enforced, each user must have one, in each of the accounts named with them.
pub(super) fn check_users(site: Site, reservation: &Reservation) -> Outcome {
    let directory = &site.accounting.directory;
    let (users, accounts) = (&reservation.users, &reservation.accounts);
    let is_known = |user: &String| {
        directory.members.get(user.as_str()).is_some_and(|member| {
            let own = member
                .associations
                .iter()
                .map(|id| &*directory.association(*id).account);
            let mut paired = accounts
                .names
                .iter()
                .filter(|_| !users.barred && !accounts.barred);
            paired.all(|name| own.clone().any(|account| account == name))
        })
    };
    let enforced = site.config.accounting.enforce_associations;
    require(
        !enforced || users.names.iter().all(is_known),
        SlurmError::InvalidAccount,
    )
}
