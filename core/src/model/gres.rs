//! Generic resources, as a job asks for them and as it holds them.

/// One kind of GRES that a job wants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GresRequest {}

/// One kind of GRES that a job holds on one node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GresAllocation {}
