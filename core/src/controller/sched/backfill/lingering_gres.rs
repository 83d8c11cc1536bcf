//! Reserved GRES that older releases carry from one try to the next: "Reserved GRES" in
//! `docs/rules/reservations.md`.

use alloc::rc::Rc;
use alloc::vec::Vec;

use crate::model::reserved::ReservedPart;

#[derive(Clone, Debug, Default)]
pub struct LingeringGres {
    /// Of the last reservation that a job was tried in.
    inside: Option<ReservedPart>,
    /// Of those that jobs have had to keep out of since.
    outside: Vec<ReservedPart>,
}

impl LingeringGres {
    /// Takes note of a try's reservations, and adds those that linger from earlier tries.
    pub fn carry(&mut self, parts: &mut Vec<ReservedPart>) {
        let lingering = |part: &ReservedPart| ReservedPart {
            lingers: true,
            ..part.clone()
        };
        let is_among = |parts: &[ReservedPart], part: &ReservedPart| {
            let mut others = parts.iter();
            others.any(|other| !other.gres.is_empty() && Rc::ptr_eq(&other.held, &part.held))
        };
        if let Some(own) = parts.iter().find(|part| part.is_own) {
            self.inside = (!own.gres.is_empty()).then(|| lingering(own));
            self.outside.clear();
            return;
        }
        for part in parts.iter().filter(|part| !part.gres.is_empty()) {
            if !is_among(&self.outside, part) {
                self.outside.push(lingering(part));
            }
        }
        let earlier = match self.outside.is_empty() {
            true => self.inside.as_slice(),
            false => &self.outside,
        };
        for part in earlier {
            if !is_among(parts, part) {
                parts.push(part.clone());
            }
        }
    }
}
