//! `scontrol create`, `update` and `delete` for reservations, with Slurm's refusals.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::choose::{Search, TOO_FEW_CORES};
use super::guests::check_users;
use super::record::REPEATING;
use super::size::{Part, Size};
use super::{NodeOrigin, Outcome, Reservation, Reservations, Site, count_of, require};
use crate::model::allocation::Allocation;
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
/// For `PURGE_COMP` without a time.
const IDLENESS: Duration = Duration(300);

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
        let is_operator = site.accounting.is_operator(by);
        let given_up = match command {
            ReservationCommand::Update(options) if options.skip => options.name.as_ref(),
            ReservationCommand::Delete(name) => Some(name),
            _ => None,
        };
        let place = given_up.and_then(|name| self.place_of(name));
        let may_give_up = place.is_some_and(|place| self.list[place].yields_to(site, by));
        let allowed = require(is_operator || may_give_up, SlurmError::InvalidUser);
        self.catch_up(site.now, site.now - Duration(1));
        match command {
            ReservationCommand::Create(options) => {
                let created = allowed.and_then(|()| self.create(site, options, span, false));
                created
                    .map(|()| None)
                    .map_err(|error| format!("Error creating the reservation: {error}"))
            }
            ReservationCommand::Update(options) => {
                let only_skip = ReservationOptions {
                    name: options.name.clone(),
                    skip: true,
                    ..ReservationOptions::default()
                };
                let options = if is_operator { options } else { &only_skip };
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
        let is_forced = options.flags.add.contains(&Flag::ForceStart);
        let earliest = if is_forced { end } else { start.min(end) };
        require(
            exists || earliest >= site.now - LATENESS,
            SlurmError::InvalidTime,
        )?;
        let mut fresh = Reservation {
            id: ReservationId(self.last_id + 1),
            start,
            end,
            // No output tells whether one was given its end or its duration, and most get the latter.
            duration: duration.or((exists && !floats).then(|| end - start)),
            purge_after: IDLENESS,
            lead: floats.then(|| start - site.now),
            first_start: start,
            features: options.features.clone(),
            span,
            ..Reservation::default()
        };
        let size = Size::of(site, options, exists)?;
        amend(&mut fresh, site, options, &size, exists)?;
        require(
            exists || self.have_licences_for(site, &fresh),
            SlurmError::InvalidLicences,
        )?;
        self.furnish(site, &mut fresh, options, size, exists)?;
        require(
            !fresh.nodes.is_empty() || !fresh.licences.is_empty(),
            SlurmError::InvalidReservation,
        )?;
        let lists = [&fresh.accounts, &fresh.users, &fresh.groups];
        let first_guest = lists.into_iter().find_map(|list| list.names.first());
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

    fn have_licences_for(&self, site: Site, fresh: &Reservation) -> bool {
        let coincides = |other: &&Reservation| {
            let (_, kept) = other.kept_licences();
            kept.start < fresh.end && fresh.start < kept.end
        };
        let all = self.iter().filter(coincides).chain([fresh]);
        let held: Vec<_> = all.flat_map(|own| own.licences.iter().copied()).collect();
        let exists = |&(licence, _): &(usize, u32)| {
            count_of(held.iter().copied(), licence) <= site.config.licences[licence].1
        };
        fresh.licences.is_empty() || held.iter().all(exists)
    }

    /// Gives a new one its nodes, and what it has of them.
    fn furnish(
        &mut self,
        site: Site,
        fresh: &mut Reservation,
        options: &ReservationOptions,
        mut size: Size,
        exists: bool,
    ) -> Outcome {
        if has_nodes(options) {
            set_nodes(fresh, site.config, &options.nodes)?;
            if exists && size.nodes.is_some() {
                fresh.origin = NodeOrigin::Chosen;
                fresh.partition = fresh.partition.or(site.config.default_partition);
            } else if !exists {
                self.check_conflicts(site, fresh, size.cores.is_none())?;
            }
            size.nodes = Some(fresh.nodes.len() as u32);
            if !options.held_cores.is_empty() {
                fresh.part = Some(Part::restored(site, size, &options.held_cores));
                return Ok(());
            } else if !size.is_partial() {
                return Ok(());
            }
        } else if fresh.has(Flag::AnyNodes) {
            return require(size.cores.is_none(), SlurmError::InvalidCpuCount);
        }
        require(
            size.nodes.is_some() || size.is_partial(),
            SlurmError::InvalidNodeName,
        )?;
        let named = has_nodes(options).then(|| fresh.nodes.clone());
        let held = self.choose_for(site, fresh, &size, named)?;
        fresh.nodes = held.nodes.clone();
        fresh.part = size.is_partial().then(|| Part {
            size,
            held: Rc::new(held),
        });
        Ok(())
    }

    /// Among the `named` nodes, or else those of its partition that it lacks.
    fn choose_for(
        &mut self,
        site: Site,
        wanted: &mut Reservation,
        size: &Size,
        named: Option<NodeSet>,
    ) -> Outcome<Allocation> {
        let allowed = wanted.allowed_partitions.names.first();
        let partition = (wanted.partition)
            .or(allowed.and_then(|name| site.config.partition_named(name)))
            .or(site.config.default_partition);
        let partition = *wanted
            .partition
            .insert(partition.ok_or(SlurmError::NoDefaultPartition)?);
        let among =
            &named.unwrap_or_else(|| &site.config.partition(partition).nodes - &wanted.nodes);
        self.catch_up(site.now, site.now);
        let kept = &NodeSet::default();
        self.choose(Search {
            site,
            wanted,
            size,
            among,
            kept,
        })
    }

    fn update(&mut self, site: Site, options: &ReservationOptions, span: Span) -> Outcome {
        let size = Size::of(site, options, false)?;
        let place = options.name.as_ref().and_then(|name| self.place_of(name));
        let place = place.ok_or(SlurmError::InvalidReservation)?;
        let resizes = size.nodes.is_some() || has_nodes(options);
        require(
            size.cores.is_none() && !(resizes && self.list[place].part.is_some()),
            SlurmError::Other("Core-based reservation can not be updated"),
        )?;
        let mut changed = Reservation {
            span,
            ..self.list[place].clone()
        };
        let outcome = self.change(site, &mut changed, options, &size);
        match outcome {
            Ok(()) => self.list[place] = changed,
            Err(_) => self.list[place].licences_lapsed = true,
        }
        outcome
    }

    fn change(
        &mut self,
        site: Site,
        changed: &mut Reservation,
        options: &ReservationOptions,
        size: &Size,
    ) -> Outcome {
        require(
            !options.flags.add.contains(&Flag::TimeFloat),
            SlurmError::InvalidTime,
        )?;
        require(
            !options.skip || changed.repeats(),
            SlurmError::Other("Reservation given is not skipable, try deleting instead"),
        )?;
        require(options.features.is_none(), SlurmError::NotSupported)?;
        amend(changed, site, options, size, false)?;
        retime(changed, site, options)?;
        if has_nodes(options) {
            set_nodes(changed, site.config, &options.nodes)?;
        }
        if let Some(count) = size.nodes {
            self.resize(site, changed, count as usize)?;
        }
        self.check_conflicts(site, changed, true)?;
        check_users(site, changed)?;
        let mut own = site.jobs.unfinished().filter(|job| match job.is_pending() {
            true => changed.is_named_by(job),
            false => job.state() == JobState::Running && changed.is_sole_choice_of(job),
        });
        require(
            own.all(|job| changed.denial(site, job).is_none()),
            SlurmError::ReservationBusy,
        )?;
        let holds_licences = changed.has(Flag::AnyNodes) && !changed.licences.is_empty();
        require(
            !changed.nodes.is_empty() || holds_licences,
            SlurmError::InvalidReservation,
        )?;
        if let Some(interval) = changed.interval(site.now).filter(|_| options.skip) {
            check_unused(site, changed)?;
            changed.shift(interval);
        }
        Ok(())
    }

    fn delete(&mut self, site: Site, name: &str) -> Outcome<Reservation> {
        let place = self.place_of(name).ok_or(SlurmError::InvalidReservation)?;
        check_unused(site, &self.list[place])?;
        Ok(self.list.remove(place))
    }

    /// It gives up idle nodes first.
    fn resize(&mut self, site: Site, reservation: &mut Reservation, count: usize) -> Outcome {
        if reservation.origin == NodeOrigin::All {
            reservation.origin = NodeOrigin::Named;
        }
        reservation.flags.retain(|flag| *flag != Flag::PartNodes);
        let had = reservation.nodes.len();
        if count > had {
            let is_allowed =
                had == 0 || count == had + 1 || site.config.rules.reservation_grows_by_several;
            require(is_allowed, TOO_FEW_CORES)?;
            let more = self.choose_for(site, reservation, &Size::more_nodes(count - had), None)?;
            reservation.nodes |= &more.nodes;
        } else {
            let idle = &reservation.nodes - &site.busy_nodes();
            reservation.nodes -= &idle.iter().take(had - count).collect();
            reservation.nodes = reservation.nodes.iter().take(count).collect();
        }
        Ok(())
    }

    fn check_conflicts(&self, site: Site, wanted: &Reservation, minds_jobs: bool) -> Outcome {
        let clashes = |other: &Reservation| {
            other.id != wanted.id
                && !other.may_overlap()
                && other.part.is_none()
                && other.nodes.overlaps(&wanted.nodes)
                && wanted.coincides(other, site.now)
        };
        let overlap = SlurmError::Other("Requested reservation overlaps with another reservation");
        require(wanted.may_overlap() || !self.iter().any(clashes), overlap)?;
        let mut others = site
            .jobs
            .started()
            .filter(|job| job.state() == JobState::Running && !wanted.is_sole_choice_of(job));
        let busy = others.any(|job| {
            job.times.end > Some(wanted.start)
                && job
                    .allocation()
                    .into_iter()
                    .any(|held| held.nodes.overlaps(&wanted.nodes))
        });
        require(
            !minds_jobs || wanted.has(Flag::IgnoreJobs) || !busy,
            SlurmError::NodesBusy,
        )
    }
}

fn check_unused(site: Site, reservation: &Reservation) -> Outcome {
    let is_used = site
        .jobs
        .unfinished()
        .any(|job| reservation.is_named_by(job));
    require(!is_used, SlurmError::ReservationBusy)
}

fn has_nodes(options: &ReservationOptions) -> bool {
    options.nodes != ListEdit::default()
}

/// Applies the options that need no look at nodes or times.
fn amend(
    reservation: &mut Reservation,
    site: Site,
    options: &ReservationOptions,
    size: &Size,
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
        require(size.cores.is_none(), SlurmError::InvalidCpuCount)?;
        require(reservation.part.is_none(), SlurmError::NotSupported)?;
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
    reservation.change_guests(site, options, exists)?;
    reservation.max_start_delay = options
        .max_start_delay
        .unwrap_or(reservation.max_start_delay);
    reservation.purge_after = options.purge_after.unwrap_or(reservation.purge_after);
    if let Some(text) = &size.licences {
        reservation.licences =
            read_licences(site.config, text).ok_or(SlurmError::InvalidLicences)?;
        reservation.licences_lapsed = false;
    }
    Ok(())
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
        .map(|change| match reservation.duration {
            Some(duration) => (duration + change).max(Duration::ZERO),
            // Slurm's mark for "none" is −2 minutes in 32 bits, and it adds to that.
            None => Duration((change.0 - 2 * Duration::MINUTE.0).rem_euclid(1 << 32)),
        });
    if let Some(duration) = options.duration.map(TimeLimit::or_year).or(changed) {
        reservation.duration = Some(duration);
        reservation.end = (reservation.start + duration).max(site.now);
    }
    // A floating start is held as a distance, which is before any end.
    let is_ordered = reservation.lead.is_some() || reservation.start < reservation.end;
    require(is_ordered, SlurmError::InvalidTime)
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
