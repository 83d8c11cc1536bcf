//! The order in which nodes are preferred: "Which node is lighter" in
//! `docs/rules/choosing-nodes.md`. Acts on `Weight`.

use core::cmp::Reverse;

/// For a start, `Weight` counts modulo this.
const START_WEIGHTS: u32 = 1 << 24;

/// The lesser is the lighter. The fields are the rows of the book's table, in its order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeRank {
    readiness: Readiness,
    weight: u32,
    is_due_to_reboot: bool,
    is_being_left: bool,
    nearby_gpus: Reverse<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    #[default]
    Ready,
    /// Not in the job's `FLEX` reservation.
    OutsideFlex,
    Booting,
    PoweredDown,
}

impl NodeRank {
    pub const HEAVIEST: Self = Self {
        readiness: Readiness::PoweredDown,
        weight: u32::MAX,
        is_due_to_reboot: true,
        is_being_left: true,
        nearby_gpus: Reverse(0),
    };

    pub fn for_start(readiness: Readiness, weight: u32) -> Self {
        Self {
            readiness,
            weight: weight % START_WEIGHTS,
            ..Self::default()
        }
    }

    /// A forecast doesn't tell a node that is booting from one that is powered down.
    pub fn in_forecast(
        is_on: bool,
        weight: u32,
        is_due_to_reboot: bool,
        is_being_left: bool,
    ) -> Self {
        Self {
            readiness: match is_on {
                true => Readiness::Ready,
                false => Readiness::PoweredDown,
            },
            weight,
            is_due_to_reboot,
            is_being_left,
            ..Self::default()
        }
    }

    pub fn with_nearby_gpus(self, count: u8) -> Self {
        Self {
            nearby_gpus: Reverse(count),
            ..self
        }
    }

    /// The part of the rank that an explanation puts down to `Weight`.
    pub fn told_weight(self) -> impl Ord {
        (self.weight, self.is_due_to_reboot, self.is_being_left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_outranks_those_below() {
        let ranks = [
            NodeRank::in_forecast(true, 1, false, false).with_nearby_gpus(2),
            NodeRank::in_forecast(true, 1, false, false),
            NodeRank::in_forecast(true, 1, false, true).with_nearby_gpus(2),
            NodeRank::in_forecast(true, 1, true, false),
            NodeRank::in_forecast(true, START_WEIGHTS, false, false),
            NodeRank::in_forecast(false, 0, false, false),
            NodeRank::HEAVIEST,
        ];
        assert!(ranks.is_sorted_by(|lighter, heavier| lighter < heavier));
    }

    #[test]
    fn a_weight_wraps_round_for_a_start() {
        let rank = |weight| NodeRank::for_start(Readiness::Ready, weight);
        assert_eq!(rank(16_777_216), rank(0));
    }
}
