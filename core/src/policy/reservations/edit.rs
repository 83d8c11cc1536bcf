//! `scontrol create`, `update` and `delete` for reservations, with Slurm's refusals.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::record::REPEATING;
use super::{Guests, NodeOrigin, Reservation, Reservations, Site};
use crate::model::command::{
    ListEdit, ReservationCommand, ReservationFlag as Flag, ReservationOptions,
};
use crate::model::config::Config;
use crate::model::ids::{ReservationId, UserId};
use crate::model::job::JobState;
use crate::model::reason::SlurmError;
use crate::model::sets::NodeSet;
use crate::model::span::Span;
use crate::model::time::{Duration, TimeLimit};

/// How far in the past a new reservation may begin.
const LATENESS: Duration = Duration(600);
const EMPTY: SlurmError = SlurmError::Other("Reservation request lacks users, groups or accounts");

type Outcome<T = ()> = Result<T, SlurmError>;

impl Reservations {
    /// Carries out a `scontrol` command, and gives back the reservation that it deleted, if any.
    /// The error is what it prints.
    pub fn apply(
        &mut self,
        site: Site,
        by: UserId,
        command: &ReservationCommand,
        span: Span,
    ) -> Result<Option<Reservation>, String> {
        let allowed = require(site.accounting.is_operator(by), SlurmError::InvalidUser);
        self.catch_up(site.now, site.now - Duration(1));
        match command {
            ReservationCommand::Create(options) => {
                let created = allowed.and_then(|()| self.create(site, options, span, false));
                created
                    .map(|()| None)
                    .map_err(|error| format!("Error creating the reservation: {error}"))
            }
            ReservationCommand::Update(options) => {
                let updated = allowed.and_then(|()| self.update(site, options, span));
                let message = |error| {
                    format!("Error updating the reservation: {error}\nslurm_update error: {error}")
                };
                updated.map(|()| None).map_err(message)
            }
            ReservationCommand::Delete(name) => {
                let deleted = allowed.and_then(|()| self.delete(site, name));
                deleted
                    .map(Some)
                    .map_err(|error| format!("delete_reservation ReservationName={name}: {error}"))
            }
        }
    }

    /// Adds one that exists already, whenever it began and whatever else is on its nodes. With both
    /// nodes and a count, they are those that Slurm chose for it, and so may replace.
    pub fn restore(&mut self, site: Site, options: &ReservationOptions, span: Span) -> Outcome {
        self.create(site, options, span, true)
    }

    fn create(
        &mut self,
        site: Site,
        options: &ReservationOptions,
        span: Span,
        exists: bool,
    ) -> Outcome {
        let start = options
            .start
            .map_or(site.now, |start| start.resolve(site.now));
        let floats = options.flags.add.contains(&Flag::TimeFloat);
        let start = if floats { start.max(site.now) } else { start };
        let duration = options.duration.map(TimeLimit::or_year);
        let end = options
            .end
            .map_or(start + duration.unwrap_or_default(), |end| {
                end.resolve(site.now)
            });
        require(
            exists || start.min(end) >= site.now - LATENESS,
            SlurmError::InvalidTime,
        )?;
        let mut fresh = Reservation {
            id: ReservationId(self.last_id + 1),
            start,
            end,
            duration,
            lead: floats.then(|| start - site.now),
            first_start: start,
            features: options.features.clone(),
            span,
            ..Reservation::default()
        };
        let were_chosen = exists && options.node_count.is_some();
        amend(&mut fresh, site, options, exists)?;
        if has_nodes(options) {
            set_nodes(&mut fresh, site.config, &options.nodes)?;
            if were_chosen {
                fresh.origin = NodeOrigin::Chosen;
                fresh.partition = fresh.partition.or(site.config.default_partition);
            } else if !exists {
                self.check_conflicts(site, &fresh)?;
            }
        } else if !fresh.has(Flag::AnyNodes) {
            let count = options.node_count.ok_or(SlurmError::InvalidNodeName)?;
            self.resize(site, &mut fresh, count as usize)?;
        }
        require(
            !fresh.nodes.is_empty() || !fresh.licences.is_empty(),
            SlurmError::InvalidReservation,
        )?;
        let first_guest = fresh.accounts.names.iter().chain(&fresh.users.names).next();
        let made_up = || format!("{}_{}", first_guest.map_or("resv", |name| name), fresh.id.0);
        fresh.name = options.name.clone().unwrap_or_else(made_up);
        require(
            self.place_of(&fresh.name).is_none(),
            SlurmError::Other("Duplicate reservation name"),
        )?;
        self.last_id += 1;
        if !exists {
            check_users(site, &fresh)?;
        }
        self.list.push(fresh);
        Ok(())
    }

    fn update(&mut self, site: Site, options: &ReservationOptions, span: Span) -> Outcome {
        let place = options.name.as_ref().and_then(|name| self.place_of(name));
        let place = place.ok_or(SlurmError::InvalidReservation)?;
        require(
            !options.flags.add.contains(&Flag::TimeFloat),
            SlurmError::InvalidTime,
        )?;
        require(options.features.is_none(), SlurmError::NotSupported)?;
        let mut changed = Reservation {
            span,
            ..self.list[place].clone()
        };
        amend(&mut changed, site, options, false)?;
        retime(&mut changed, site, options)?;
        if has_nodes(options) {
            set_nodes(&mut changed, site.config, &options.nodes)?;
        }
        if let Some(count) = options.node_count {
            self.resize(site, &mut changed, count as usize)?;
        }
        self.check_conflicts(site, &changed)?;
        check_users(site, &changed)?;
        let mut own = site
            .jobs
            .started()
            .filter(|job| job.reservation == Some(changed.id));
        require(
            own.all(|job| changed.admits(site, job)),
            SlurmError::ReservationBusy,
        )?;
        let holds_licences = changed.has(Flag::AnyNodes) && !changed.licences.is_empty();
        require(
            !changed.nodes.is_empty() || holds_licences,
            SlurmError::InvalidReservation,
        )?;
        self.list[place] = changed;
        Ok(())
    }

    fn delete(&mut self, site: Site, name: &str) -> Outcome<Reservation> {
        let place = self.place_of(name).ok_or(SlurmError::InvalidReservation)?;
        let doomed = &self.list[place];
        require(
            !doomed.is_in_use(site) && !doomed.is_awaited(site),
            SlurmError::ReservationBusy,
        )?;
        Ok(self.list.remove(place))
    }

    /// It gives up idle nodes first.
    fn resize(&self, site: Site, reservation: &mut Reservation, count: usize) -> Outcome {
        if reservation.origin == NodeOrigin::All {
            reservation.origin = NodeOrigin::Named;
        }
        reservation.flags.retain(|flag| *flag != Flag::PartNodes);
        let had = reservation.nodes.len();
        if count > had {
            reservation.partition = reservation.partition.or(site.config.default_partition);
            reservation.nodes |= &self.choose(site, reservation, count - had)?;
        } else {
            let idle = &reservation.nodes - &site.busy_nodes();
            reservation.nodes -= &idle.iter().take(had - count).collect();
            reservation.nodes = reservation.nodes.iter().take(count).collect();
        }
        Ok(())
    }

    fn check_conflicts(&self, site: Site, wanted: &Reservation) -> Outcome {
        let clashes = |other: &Reservation| {
            other.id != wanted.id
                && !other.may_overlap()
                && other.nodes.overlaps(&wanted.nodes)
                && wanted.coincides(other, site.now)
        };
        let overlap = SlurmError::Other("Requested reservation overlaps with another reservation");
        require(wanted.may_overlap() || !self.iter().any(clashes), overlap)?;
        let mut others = site
            .jobs
            .started()
            .filter(|job| job.state() == JobState::Running && job.reservation != Some(wanted.id));
        let busy = others.any(|job| {
            job.times.end > Some(wanted.start)
                && job
                    .allocation()
                    .into_iter()
                    .any(|held| held.nodes.overlaps(&wanted.nodes))
        });
        require(wanted.has(Flag::IgnoreJobs) || !busy, SlurmError::NodesBusy)
    }
}

fn require(holds: bool, error: SlurmError) -> Outcome {
    if holds { Ok(()) } else { Err(error) }
}

fn has_nodes(options: &ReservationOptions) -> bool {
    options.nodes != ListEdit::default()
}

/// Applies the options that need no look at nodes or times.
fn amend(
    reservation: &mut Reservation,
    site: Site,
    options: &ReservationOptions,
    exists: bool,
) -> Outcome {
    options.flags.apply(&mut reservation.flags);
    let repetitions = REPEATING
        .into_iter()
        .filter(|flag| reservation.has(*flag))
        .count();
    require(
        repetitions + usize::from(reservation.lead.is_some()) < 2,
        SlurmError::NotSupported,
    )?;
    if reservation.has(Flag::Replace) || reservation.has(Flag::ReplaceDown) {
        let is_new = reservation.name.is_empty();
        let error = if is_new {
            SlurmError::InvalidNodeName
        } else {
            SlurmError::NotSupported
        };
        require(
            (exists || !has_nodes(options)) && reservation.origin == NodeOrigin::Chosen,
            error,
        )?;
        require(
            !reservation.has(Flag::Static) && !reservation.has(Flag::Maint),
            SlurmError::NotSupported,
        )?;
    }
    if let Some(name) = &options.partition {
        reservation.partition = Some(
            site.config
                .partition_named(name)
                .ok_or(SlurmError::InvalidPartition)?,
        );
    }
    if options.flags.add.contains(&Flag::PartNodes) {
        require(
            reservation.partition.is_some(),
            SlurmError::InvalidPartition,
        )?;
        require(names_all(&options.nodes), SlurmError::InvalidNodeName)?;
    }
    require(
        invite(&mut reservation.accounts, &options.accounts),
        SlurmError::InvalidAccount,
    )?;
    require(
        invite(&mut reservation.users, &options.users),
        SlurmError::InvalidUser,
    )?;
    require(
        !reservation.users.names.is_empty() || !reservation.accounts.names.is_empty(),
        EMPTY,
    )?;
    let known = |name: &String| {
        site.accounting
            .directory
            .accounts
            .contains_key(name.as_str())
    };
    let enforced = site.config.accounting.enforce_associations;
    require(
        exists || !enforced || reservation.accounts.names.iter().all(known),
        SlurmError::InvalidAccount,
    )?;
    if let Some(text) = &options.licences {
        reservation.licences =
            read_licences(site.config, text).ok_or(SlurmError::InvalidLicences)?;
    }
    Ok(())
}

/// Taking names from an empty list bars them. False if the list lacks a name that is to leave it.
fn invite(guests: &mut Guests, edit: &ListEdit<String>) -> bool {
    if edit.set.is_some() || guests.names.is_empty() {
        let invited = edit.set.iter().flatten().chain(&edit.add).next();
        *guests = Guests {
            names: Vec::new(),
            barred: invited.is_none(),
        };
    }
    let edit = match guests.barred {
        true => &ListEdit {
            set: None,
            add: edit.remove.clone(),
            remove: edit.add.clone(),
        },
        false => edit,
    };
    let has_all = edit.remove.iter().all(|name| guests.names.contains(name));
    edit.apply(&mut guests.names);
    has_all
}

/// Where associations are enforced, each user must have one, in each of the accounts named with them.
fn check_users(site: Site, reservation: &Reservation) -> Outcome {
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

fn read_licences(config: &Config, text: &str) -> Option<Vec<(usize, u32)>> {
    let read = |item: &str| {
        let (name, count) = item.split_once([':', '=']).unwrap_or((item, "1"));
        let index = config
            .licences
            .iter()
            .position(|(known, _)| known == name)?;
        let count = count
            .parse()
            .ok()
            .filter(|count| *count <= config.licences[index].1)?;
        Some((index, count))
    };
    text.split(',')
        .filter(|item| !item.is_empty())
        .map(read)
        .collect()
}

fn retime(reservation: &mut Reservation, site: Site, options: &ReservationOptions) -> Outcome {
    let earliest = site.now - Duration::MINUTE;
    if let Some(start) = options.start.map(|start| start.resolve(site.now)) {
        let is_ahead = reservation.start > site.now && reservation.lead.is_none();
        require(is_ahead, SlurmError::Other("Reservation already started"))?;
        require(start >= earliest, SlurmError::InvalidTime)?;
        reservation.start = start;
        reservation.end = reservation
            .duration
            .map_or(reservation.end, |duration| start + duration);
    }
    if let Some(end) = options.end.map(|end| end.resolve(site.now)) {
        require(end >= earliest, SlurmError::InvalidTime)?;
        (reservation.end, reservation.duration) = (end, None);
    }
    let changed = options
        .duration_change
        .map(|change| (reservation.end - reservation.start + change).max(Duration::ZERO));
    if let Some(duration) = options.duration.map(TimeLimit::or_year).or(changed) {
        reservation.duration = Some(duration);
        reservation.end = (reservation.start + duration).max(site.now);
    }
    require(reservation.start < reservation.end, SlurmError::InvalidTime)
}

fn names_all(edit: &ListEdit<String>) -> bool {
    matches!(edit.set.as_deref(), Some([name]) if name.eq_ignore_ascii_case("ALL"))
}

fn set_nodes(reservation: &mut Reservation, config: &Config, edit: &ListEdit<String>) -> Outcome {
    let named = |names: &Vec<String>| -> Outcome<NodeSet> {
        let ids = names.iter().map(|name| config.node_ids.get(name).copied());
        ids.collect::<Option<_>>()
            .ok_or(SlurmError::InvalidNodeName)
    };
    reservation.origin = NodeOrigin::Named;
    match reservation
        .partition
        .filter(|_| reservation.has(Flag::PartNodes))
    {
        Some(partition) if names_all(edit) => {
            reservation.nodes = config.partition(partition).nodes.clone()
        }
        None if names_all(edit) => {
            (reservation.nodes, reservation.origin) = (config.all_nodes(), NodeOrigin::All)
        }
        _ => {
            reservation.flags.retain(|flag| *flag != Flag::PartNodes);
            let base = edit
                .set
                .as_ref()
                .map_or(Ok(reservation.nodes.clone()), named)?;
            reservation.nodes = &(&base | &named(&edit.add)?) - &named(&edit.remove)?;
        }
    }
    Ok(())
}
