//! Under whose name a script is tried. A reader who gives none gets an ordinary member of their account.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::choices;
use crate::model::command::JobOptions;
use crate::playback::Player;
use crate::policy::accounts::Directory;
use crate::share::outgoing::{Kind, are_pseudonyms};
use crate::view::Applicant;

/// For a cluster that keeps no accounts, where one user is as good as another.
const ANYONE: &str = "you";

pub struct Submitter {
    pub user: String,
    /// For the command line.
    pub account: Option<String>,
    pub stands_in: bool,
    /// Members of the account differ in what they may ask for.
    pub is_unlike_others: bool,
    pub caveat: Option<String>,
}

impl Submitter {
    pub fn choose(
        player: &Player,
        asked: &JobOptions,
        applicant: &Applicant,
    ) -> Result<Self, String> {
        let controller = player.controller();
        let directory = &controller.accounting.directory;
        let users = || controller.users.iter().map(|user| &*user.name);
        let is_renamed = are_pseudonyms(Kind::User, users());
        let named = (applicant.user.as_ref())
            .filter(|name| !is_renamed || users().any(|user| user == *name));
        let plain = Self {
            user: named.map_or(ANYONE.into(), String::clone),
            account: applicant.account.clone(),
            stands_in: named.is_none(),
            is_unlike_others: false,
            caveat: None,
        };
        let accounts = Vec::from_iter(choices::accounts(directory));
        if named.is_some() || accounts.is_empty() {
            return Ok(plain);
        }
        let given = applicant.account.as_ref().or(asked.account.as_ref());
        let account = match (given, &accounts[..]) {
            (Some(given), _) => given.to_ascii_lowercase(),
            (None, [only]) => String::from(*only),
            (None, _) => {
                return Err(choices::ask_for_account(
                    controller,
                    "The answer depends on the account.",
                ));
            }
        };
        let mut jobs = BTreeMap::<&str, usize>::new();
        for job in controller.jobs.unfinished() {
            *jobs
                .entry(&controller.users[job.user.index()].name)
                .or_default() += 1;
        }
        let kinds = members_by_limits(directory, &account);
        let usual = kinds.iter().min_by_key(|members| Reverse(members.len()));
        let Some(user) = usual
            .into_iter()
            .flatten()
            .min_by_key(|user| jobs.get(**user))
        else {
            // Whoever asks, Slurm knows no such account.
            return Ok(plain);
        };
        let own_jobs = match jobs.get(user) {
            None => "no other jobs",
            Some(_) => "the fewest jobs",
        };
        let mut partitions = controller.config.partitions.iter();
        Ok(Self {
            user: String::from(*user),
            caveat: Some(format!(
                "It was tried for a member of account {account} with {own_jobs}. Your own jobs, limits and past usage count too."
            )),
            account: Some(account),
            is_unlike_others: kinds.len() > 1
                || partitions.any(|partition| partition.groups.is_some()),
            ..plain
        })
    }
}

/// The account's users, in sets that have the same limits, QOS and partitions.
fn members_by_limits<'a>(directory: &'a Directory, account: &str) -> Vec<Vec<&'a str>> {
    let mut rights = BTreeMap::<&str, Vec<_>>::new();
    let children = directory
        .accounts
        .get(account)
        .map(|id| &directory.association(*id).children);
    for id in children.into_iter().flatten() {
        let association = directory.association(*id);
        if let Some(user) = association.user.as_deref().filter(|user| *user != "root") {
            let limits = association
                .limits
                .iter()
                .map(|(key, value)| (*key, value.value));
            let qos = (directory.granted_qos(*id), directory.default_qos(*id));
            rights.entry(user).or_default().push((
                &association.partition,
                Vec::from_iter(limits),
                qos,
            ));
        }
    }
    let mut alike = BTreeMap::<_, Vec<&str>>::new();
    for (user, own) in rights {
        alike.entry(own).or_default().push(user);
    }
    alike.into_values().collect()
}
