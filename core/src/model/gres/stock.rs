//! All that one node has of one GRES.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use crate::model::sets::CoreSet;
use crate::model::span::Span;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GresStock {
    pub name: Rc<str>,
    pub total: u64,
    /// The types on the node's line, with their counts.
    pub models: Vec<(Rc<str>, u64)>,
    /// The number of device files; zero for a GRES that is only counted.
    pub devices: usize,
    /// Empty unless the devices differ by type or affinity, or are shared out.
    pub groups: Vec<DeviceGroup>,
    /// `Links=` for each device, or empty.
    pub links: Vec<Vec<i32>>,
    pub no_consume: bool,
    /// A whole-node job gets it only on request.
    pub explicit: bool,
    /// Only one device at a time is shared out.
    pub one_sharing: bool,
    /// Has no say in the choice of cores.
    pub count_only: bool,
}

/// Devices of one type and affinity. Shares have a group for each GPU.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceGroup {
    pub model: Option<Rc<str>>,
    pub devices: Range<usize>,
    pub count: u64,
    /// The sockets that the devices are wired to. Empty if they are equally near to all.
    pub sockets: Vec<usize>,
    /// The cores that `RestrictedCoresPerGPU` keeps for them.
    pub restricted: CoreSet,
    /// The line of `gres.conf`.
    pub span: Span,
}

impl DeviceGroup {
    pub fn is_near(&self, socket: usize) -> bool {
        self.sockets.is_empty() || self.sockets.contains(&socket)
    }
}

impl GresStock {
    pub fn is_gpu(&self) -> bool {
        &*self.name == super::GPU
    }

    pub fn is_share(&self) -> bool {
        super::is_share(&self.name)
    }

    /// The group that a device belongs to.
    pub fn group_of(&self, device: usize) -> Option<&DeviceGroup> {
        self.groups
            .iter()
            .find(|group| group.devices.contains(&device))
    }

    /// How strongly `from` is linked to `to`.
    pub fn link(&self, from: usize, to: usize) -> i32 {
        let strength = self.links.get(from).and_then(|links| links.get(to));
        strength.copied().unwrap_or(0)
    }
}
