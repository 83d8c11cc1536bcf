//! The `group` section, of which only the groups and users that the scenario names leave.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::Kind;
use super::sections::Kept;
use super::{Filter, Omission};
use crate::syntax::conf::groups::GroupLine;
use crate::syntax::source::Line;

impl Filter {
    /// After all the other sections. The numbers are made up, as nothing reads them.
    pub(super) fn groups(&mut self, lines: &[Line], kept: &mut Kept) {
        let mut id = 3001;
        for &line in lines {
            let text = match GroupLine::read(line.text) {
                Some(GroupLine::Group(name, members)) if self.names.has_met(Kind::Group, name) => {
                    let members = self.those_met(Kind::User, &members).join(",");
                    Some(format!(
                        "{}:x:{id}:{members}",
                        self.names.of(Kind::Group, name)
                    ))
                }
                Some(GroupLine::User(name, groups)) if self.names.has_met(Kind::User, name) => {
                    let user = self.names.of(Kind::User, name);
                    let groups = self.those_met(Kind::Group, &groups).into_iter();
                    let groups: String = groups.map(|group| format!(",{id}({group})")).collect();
                    Some(format!("uid={id}({user}) gid={id} groups={id}{groups}"))
                }
                _ => None,
            };
            if text.as_deref().unwrap_or_default() != line.text {
                self.omit(Omission::OtherGroups);
            }
            id += u32::from(text.is_some());
            kept.put(line, text);
        }
    }

    fn those_met(&mut self, kind: Kind, names: &[&str]) -> Vec<String> {
        let mut met = names.to_vec();
        met.retain(|name| self.names.has_met(kind, name));
        met.dedup();
        met.iter().map(|name| self.names.of(kind, name)).collect()
    }
}
