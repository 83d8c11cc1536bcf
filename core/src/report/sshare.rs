//! `sshare`: the account tree, with shares and usage.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::table::Table;
use super::{Printed, Request, text};
use crate::controller::Controller;
use crate::model::command::{CommandOption, Limit, Shares};
use crate::model::ids::AssociationId;
use crate::policy::accounts::{LimitScope, ROOT, values_of};
use crate::policy::priority::fair_share;

const FIELDS: &str =
    "Account:-20 EffectvUsage:13 FairShare:10 GrpTRESMins:30 GrpTRESRaw:30 LevelFS:10
    NormShares:11 NormUsage:11 Partition:12 RawShares:10 RawUsage:11 TRESRunMins:30 User:10";

pub fn print(request: Request) -> Printed {
    let Controller {
        accounting, config, ..
    } = request.controller;
    let long = request.has(CommandOption::Long);
    let default = [
        (true, "Account,User"),
        (request.has(CommandOption::Partition), "Partition"),
        (true, "RawShares,NormShares,RawUsage"),
        (long, "NormUsage"),
        (true, "EffectvUsage,FairShare"),
        (long && fair_share::uses_fair_tree(config), "LevelFS"),
        (long, "GrpTRESMins,TRESRunMins"),
    ];
    let default = text::join(text::chosen(default), ",");
    let format = request.value(CommandOption::Format).unwrap_or(&default);
    let table = Table::new(request, FIELDS, format).map_err(|name| request.no_field(name))?;
    let directory = &accounting.directory;
    let is_shown =
        |id: AssociationId| {
            let association = directory.association(id);
            let is_wanted = association.user.as_deref().map_or(
                !request.has(CommandOption::OnlyUsers),
                |user| match request.has(CommandOption::Users) {
                    true => request.keeps(CommandOption::Users, user),
                    false => {
                        request.has(CommandOption::All)
                            || user == accounting.user_name(request.user)
                    }
                },
            );
            is_wanted && request.keeps(CommandOption::Accounts, &association.account)
        };
    let mut rows: Vec<_> = if config.accounting.database {
        directory.subtree(ROOT)
    } else {
        Vec::new()
    };
    let mut asked = request.controller.clone();
    fair_share::refresh_all_factors(&mut asked.accounting, config);
    rows.retain(|(id, _)| is_shown(*id));
    Ok(table.print(&rows, |(id, _), field| match field {
        "Account" => {
            let depth = directory
                .lineage(*id)
                .skip(1)
                .take_while(|above| is_shown(*above))
                .count();
            " ".repeat(depth) + &directory.association(*id).account
        }
        _ => value(&asked, *id, field),
    }))
}

fn value(controller: &Controller, id: AssociationId, field: &str) -> String {
    let Controller {
        accounting, config, ..
    } = controller;
    let association = accounting.directory.association(id);
    let (standing, usage) = (
        fair_share::standing(accounting, config, id),
        accounting.usage_of(id),
    );
    let names = &accounting.resources.names;
    let each = |amount: &dyn Fn(usize) -> u64| {
        text::join(
            names
                .iter()
                .enumerate()
                .map(|(index, name)| format!("{name}={}", amount(index))),
            ",",
        )
    };
    let fraction = match field {
        "User" => return text::or(association.user.as_ref(), ""),
        "Partition" => return text::or(association.partition.as_ref(), ""),
        "RawShares" if id == ROOT => None,
        "RawShares" => return text::shares(association.shares),
        "RawUsage" => return (usage.billed.to_f64() as u64).to_string(),
        "GrpTRESRaw" => return each(&|index| usage.minutes(index)),
        "TRESRunMins" => {
            let tally = accounting.ledger.tallies.get(LimitScope::Association(id));
            return each(&|index| tally.map_or(0, |tally| tally.ahead[index] / 60));
        }
        "GrpTRESMins" => {
            let limits = values_of(&association.limits, Limit::GrpTresMins);
            return text::join(
                limits.map(|(index, set)| format!("{}={}", names[index], set.value)),
                ",",
            );
        }
        "NormShares" => Some(fair_share::normalised_shares(
            &accounting.directory,
            config,
            id,
        )),
        "NormUsage" => standing.usage,
        "EffectvUsage" => Some(standing.effective_usage),
        "FairShare" => association.user.as_ref().map(|_| standing.factor),
        _ => (id != ROOT && association.shares != Shares::Parent).then_some(standing.level),
    };
    text::or(fraction.map(|fraction| format!("{fraction:.6}")), "")
}
