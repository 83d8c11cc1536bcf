//! What reservations leave of a node's GRES to one request: "Reserved GRES" in
//! `docs/rules/reservations.md`.

use crate::model::gres::{GresAllocation, GresKind};
use crate::model::ids::NodeId;
use crate::model::reserved::ReservedPart;

#[derive(Clone, Copy)]
pub(super) struct ReservedGres<'a> {
    parts: &'a [ReservedPart],
    node: NodeId,
    kind: &'a GresKind,
    /// The job has what is reserved and nothing else. Otherwise it has all the rest.
    is_inside: bool,
}

impl<'a> ReservedGres<'a> {
    /// `None` where no reserved GRES bears on the node.
    pub fn new(parts: &'a [ReservedPart], node: NodeId, kind: &'a GresKind) -> Option<Self> {
        let mut with_gres = parts.iter().filter(|part| !part.gres.is_empty());
        let part = with_gres.find(|part| part.bears_on(node))?;
        Some(Self {
            parts,
            node,
            kind,
            is_inside: part.is_own,
        })
    }

    fn held(self) -> impl Iterator<Item = &'a GresAllocation> {
        (self.parts.iter()).flat_map(move |part| part.gres_on(self.node, self.kind))
    }

    pub fn closes(self, device: usize) -> bool {
        let holds =
            |held: &GresAllocation| held.by_device.get(device).is_some_and(|count| *count > 0);
        self.held().any(holds) != self.is_inside
    }

    /// Whether some is reserved under the request's name and type.
    pub fn is_seen(self) -> bool {
        self.parts.iter().any(|part| part.gres.contains(self.kind))
    }

    /// For a GRES without groups.
    pub fn leaves(self, free: u64) -> u64 {
        let reserved = self
            .held()
            .map(|held| held.count)
            .fold(0, u64::saturating_add);
        match self.is_inside {
            true => reserved,
            false => free.saturating_sub(reserved),
        }
    }
}
