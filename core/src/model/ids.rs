//! Small integer names, which index the tables that hold the things themselves.

use core::fmt;

macro_rules! table_index {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

table_index! {
    /// A node's place in Slurm's node table, which is also the order that selection prefers.
    NodeId,
    PartitionId,
    UserId,
    /// A user in an account, or an account itself.
    AssociationId,
    QosId,
}

/// A serial number, which is not used again once its reservation is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReservationId(pub u32);

impl UserId {
    pub const ROOT: Self = Self(0);
}

/// The number that Slurm gives a job record. Array tasks and heterogeneous parts each have one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u32);

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A job as people write it: `7`, `7_2` or `7+1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum JobLabel {
    Plain(JobId),
    ArrayTask(JobId, u32),
    HetPart(JobId, u32),
}

impl JobLabel {
    pub fn parse(text: &str) -> Option<Self> {
        let id = |digits: &str| digits.parse().ok().map(JobId);
        if let Some((array, task)) = text.split_once('_') {
            Some(Self::ArrayTask(id(array)?, task.parse().ok()?))
        } else if let Some((leader, part)) = text.split_once('+') {
            Some(Self::HetPart(id(leader)?, part.parse().ok()?))
        } else {
            id(text).map(Self::Plain)
        }
    }
}

impl fmt::Display for JobLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(id) => write!(f, "{id}"),
            Self::ArrayTask(array, task) => write!(f, "{array}_{task}"),
            Self::HetPart(leader, part) => write!(f, "{leader}+{part}"),
        }
    }
}
