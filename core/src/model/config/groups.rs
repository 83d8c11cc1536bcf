//! Who is in which Unix group, as far as the scenario says.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;

/// They have the ids from 2001 up in every scenario. Other users follow as they appear.
pub const STOCK_USERS: [&str; 6] = ["alice", "bob", "carol", "dave", "erin", "frank"];

#[derive(Clone, Debug, Default)]
pub struct Groups {
    /// By group, from lines in the form of `/etc/group`.
    pub members: BTreeMap<String, BTreeSet<String>>,
    /// By user, from the output of `id`, which lists all of that user's groups.
    pub of_user: BTreeMap<String, BTreeSet<String>>,
}

impl Groups {
    /// `None` if the scenario doesn't say. Each user is in the group of their own name.
    pub fn has(&self, group: &str, user: &str) -> Option<bool> {
        match (self.of_user.get(user), self.members.get(group)) {
            _ if group == user => Some(true),
            (Some(groups), _) => Some(groups.contains(group)),
            (None, Some(members)) => Some(members.contains(user)),
            (None, None) => is_personal_group(group).then_some(false),
        }
    }

    /// Whether its members are known.
    pub fn defines(&self, group: &str) -> bool {
        self.members.contains_key(group) || is_personal_group(group)
    }
}

/// The users that Slurmscope names itself each have a group of that name, and are alone in it.
pub fn is_personal_group(name: &str) -> bool {
    let renamed = name
        .strip_prefix("user")
        .is_some_and(|number| number.parse::<u32>().is_ok());
    renamed || name == "root" || STOCK_USERS.contains(&name)
}
