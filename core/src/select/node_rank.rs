//! "Which node is lighter" in `docs/rules/choosing-nodes.md`. Acts on a node's `Weight`.

/// Lower is preferred. The chapter's rows are packed into one number, the first row highest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeRank(u64);

/// What outweighs `Weight` at a start, the best first.
#[derive(Clone, Copy)]
pub enum Readiness {
    Ready,
    OutsideFlex,
    Booting,
    PoweredDown,
}

/// Where each row begins. Near GPUs have the lowest bits.
const BEING_LEFT: u32 = u8::BITS;
const REBOOTING: u32 = BEING_LEFT + 1;
const WEIGHT: u32 = REBOOTING + 1;
const READINESS: u32 = WEIGHT + u32::BITS;

/// A start sees only so many bits of a `Weight`.
const SHORT_WEIGHT: u32 = 24;

impl NodeRank {
    /// That of no node at all.
    pub const HEAVIEST: Self = Self(u64::MAX);

    #[inline]
    pub fn for_start(readiness: Readiness, weight: u32) -> Self {
        let weight = u64::from(weight % (1 << SHORT_WEIGHT));
        Self((readiness as u64) << READINESS | weight << WEIGHT)
    }

    #[inline]
    pub fn in_forecast(is_on: bool, weight: u32, is_rebooting: bool, is_being_left: bool) -> Self {
        Self(
            u64::from(!is_on) << READINESS
                | u64::from(weight) << WEIGHT
                | u64::from(is_rebooting) << REBOOTING
                | u64::from(is_being_left) << BEING_LEFT,
        )
    }

    /// Completes one of the above.
    #[inline]
    pub fn with_near_gpus(self, near: u8) -> Self {
        Self(self.0 | u64::from(u8::MAX - near))
    }

    /// The rows by which a node is told to have been passed over for its weight.
    pub fn told_weight(self) -> u64 {
        (self.0 % (1 << (WEIGHT + SHORT_WEIGHT))) >> BEING_LEFT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_outweighs_those_below_it() {
        let forecast = [
            NodeRank::in_forecast(true, 1, false, false).with_near_gpus(255),
            NodeRank::in_forecast(true, 1, false, false).with_near_gpus(0),
            NodeRank::in_forecast(true, 1, false, true).with_near_gpus(255),
            NodeRank::in_forecast(true, 1, true, false),
            NodeRank::in_forecast(true, 2, false, false),
            NodeRank::in_forecast(true, u32::MAX, true, true),
            NodeRank::in_forecast(false, 0, false, false),
            NodeRank::HEAVIEST,
        ];
        assert!(forecast.is_sorted_by(|one, next| one < next));
    }

    #[test]
    fn a_start_sees_the_weight_wrap_round() {
        let ready = |weight| NodeRank::for_start(Readiness::Ready, weight);
        assert_eq!(ready(1 << 24), ready(0));
        assert!(ready(u32::MAX) < NodeRank::for_start(Readiness::OutsideFlex, 0));
    }
}
