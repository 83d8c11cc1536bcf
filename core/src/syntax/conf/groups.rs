//! The `group` section: lines of `/etc/group` or `getent group`, and the output of `id`.

use alloc::string::String;
use alloc::vec::Vec;

use crate::model::config::Groups;
use crate::syntax::reader::Reader;
use crate::syntax::source::{Sections, is_blank, trim};
use crate::syntax::values::items;

pub const SECTION: &str = "group";

pub enum GroupLine<'a> {
    /// `physics:x:3001:alice,bob`.
    Group(&'a str, Vec<&'a str>),
    /// `uid=2001(alice) gid=100(users) groups=100(users),3001(physics)`.
    User(&'a str, Vec<&'a str>),
}

impl<'a> GroupLine<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let text = trim(text);
        let is_id = |id: &str| id.parse::<u32>().is_ok();
        if let Some(rest) = text
            .strip_prefix("uid=")
            .filter(|rest| rest.contains(" gid="))
        {
            let mut names = rest
                .split('(')
                .filter_map(|part| Some(part.split_once(')')?.0));
            return Some(Self::User(names.next()?, names.collect()));
        }
        match text.split(':').collect::<Vec<_>>()[..] {
            [name, "x" | "*" | "!" | "", id, members]
                if is_id(id) && !is_id(name) && !name.contains(is_blank) =>
            {
                Some(Self::Group(name, items(members).collect()))
            }
            _ => None,
        }
    }
}

pub fn read(reader: &mut Reader, sections: &Sections) -> Groups {
    let mut groups = Groups::default();
    let lines = sections.lines(SECTION);
    // A batch script may have this name too.
    if lines
        .first()
        .is_some_and(|line| trim(line.text).starts_with("#!"))
    {
        return groups;
    }
    for line in lines {
        let (table, name, names) = match GroupLine::read(line.text) {
            Some(GroupLine::Group(name, members)) => (&mut groups.members, name, members),
            Some(GroupLine::User(name, own)) => (&mut groups.of_user, name, own),
            None if trim(line.text).is_empty() || trim(line.text).starts_with('#') => continue,
            None => {
                let message =
                    "Expected a group such as `physics:x:3001:alice,bob`, or the output of `id`.";
                reader.error(line.whole(), message);
                continue;
            }
        };
        (table.entry(name.into()).or_default()).extend(names.into_iter().map(String::from));
    }
    groups
}
