//! Numbers with a mantissa of 64 bits, as the x86 `long double` in which Slurm keeps usage.
//!
//! Fair Tree ranks two associations alike only if their levels are equal to the last bit, and a rank
//! is worth thousands of points, so the rounding has to be Slurm's.

use core::ops::{Add, Div, Mul};

/// `mantissa * 2^(exponent - 64)`, never negative. The mantissa's top bit is set, but in zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extended {
    exponent: i32,
    mantissa: u64,
}

impl Extended {
    pub const ZERO: Self = Self {
        exponent: -RANGE,
        mantissa: 0,
    };
    pub const INFINITY: Self = Self {
        exponent: RANGE,
        mantissa: u64::MAX,
    };

    pub fn to_f64(self) -> f64 {
        libm::scalbn(self.mantissa as f64, self.exponent - 64)
    }

    /// The nearest to `bits * 2^scale`, or the even one of two. `inexact` says that more bits followed.
    #[inline]
    fn rounded(bits: u128, scale: i32, inexact: bool) -> Self {
        if bits == 0 {
            return Self::ZERO;
        }
        let shift = bits.leading_zeros();
        let (high, low) = (((bits << shift) >> 64) as u64, (bits << shift) as u64);
        let half = 1 << 63;
        let rises = low > half || low == half && (inexact || high % 2 == 1);
        let (mantissa, carry) = high.overflowing_add(rises.into());
        let exponent = scale + 128 - shift as i32 + i32::from(carry);
        let mantissa = mantissa | half;
        match exponent {
            _ if exponent < -RANGE => Self::ZERO,
            _ if exponent > RANGE => Self::INFINITY,
            _ => Self { exponent, mantissa },
        }
    }
}

/// No exponent is further from zero.
const RANGE: i32 = 16_384;
const TWO_TO_THE_64: f64 = (1_u128 << 64) as f64;

impl Default for Extended {
    fn default() -> Self {
        Self::ZERO
    }
}

/// What is negative counts as zero.
impl From<f64> for Extended {
    fn from(value: f64) -> Self {
        let (fraction, exponent) = libm::frexp(value.clamp(0.0, f64::MAX));
        match (fraction * TWO_TO_THE_64) as u64 {
            0 => Self::ZERO,
            mantissa => Self { exponent, mantissa },
        }
    }
}

impl Add for Extended {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (small, large) = (self.min(other), self.max(other));
        let gap = large.exponent.abs_diff(small.exponent).min(127);
        let [first, second] = [large, small].map(|term| u128::from(term.mantissa) << 63);
        Self::rounded(
            first + (second >> gap),
            large.exponent - 127,
            second.trailing_zeros() < gap,
        )
    }
}

impl Mul for Extended {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = u128::from(self.mantissa) * u128::from(other.mantissa);
        Self::rounded(product, self.exponent + other.exponent - 128, false)
    }
}

impl Div for Extended {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        if self == Self::ZERO && other != Self::ZERO {
            return self;
        }
        let (dividend, divisor) = (u128::from(self.mantissa) << 64, u128::from(other.mantissa));
        let Some(high) = dividend.checked_div(divisor) else {
            return Self::INFINITY;
        };
        // Two more bits, for the rounding. The rest is less than the divisor, so it fits a word.
        let (mut bits, mut rest) = (high, (dividend - high * divisor) as u64);
        for _ in 0..2 {
            let goes = rest >= other.mantissa - rest;
            bits = bits << 1 | u128::from(goes);
            rest = (rest << 1).wrapping_sub(if goes { other.mantissa } else { 0 });
        }
        Self::rounded(bits, self.exponent - other.exponent - 66, rest != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::Extended;

    #[test]
    fn results_have_the_bits_of_a_long_double() {
        let [tenth, three] = [0.1, 3.0].map(Extended::from);
        let third = Extended::from(1.0) / three;
        assert_eq!(third.mantissa, 0xaaaa_aaaa_aaaa_aaab);
        assert_eq!((tenth * tenth).mantissa, 0xa3d7_0a3d_70a3_dc29);
        assert_eq!((third + tenth).mantissa, 0xdddd_dddd_dddd_deab);
        assert_eq!((third * three).to_f64(), 1.0);
        assert_eq!(three + Extended::ZERO, three);
        assert_eq!(three / Extended::ZERO, Extended::INFINITY);
    }

    #[test]
    fn levels_that_tie_in_a_double_do_not() {
        let level = |shares: f64, usage: f64| Extended::from(shares) / Extended::from(usage);
        assert_eq!((1.0_f64 / 6.0) / 0.25, 0.5 / 0.75);
        assert!(level(1.0 / 6.0, 0.25) < level(0.5, 0.75));
    }
}
