//! Which sockets lose the spare cores: "What a request leaves" in `docs/rules/node-gres.md`.

use crate::model::sets::CoreSet;

/// Takes `spare` from the `cores` of each socket. The `needed` sockets lose last, if they lose at all.
pub fn give_up(cores: &mut [u64], spare: u64, needed: &CoreSet, needed_lose: bool) {
    let mut rest = spare;
    for socket in (0..cores.len()).filter(|socket| !needed.contains(*socket)) {
        let lost = cores[socket].min(rest);
        cores[socket] -= lost;
        rest -= lost;
    }
    // With a rest, only needed sockets still have cores.
    if needed_lose && rest > 0 {
        level(cores, cores.iter().sum::<u64>() - rest);
    }
}

/// Leaves `kept` cores, with the fullest socket as small as can be. The lowest lose among equals.
fn level(cores: &mut [u64], kept: u64) {
    let held_to = |most: u64| cores.iter().map(|own| most.min(*own)).sum::<u64>();
    let even = kept.div_ceil(cores.len() as u64);
    let fullest = (even..kept).find(|most| held_to(*most) >= kept);
    let fullest = fullest.unwrap_or(kept);
    let excess = held_to(fullest) - kept;
    let full = cores.iter_mut().filter(|own| **own >= fullest);
    for (own, place) in full.zip(0..) {
        *own = fullest - u64::from(place < excess);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left<const N: usize>(mut cores: [u64; N], spare: u64, needed: &[usize]) -> [u64; N] {
        give_up(&mut cores, spare, &needed.iter().copied().collect(), true);
        cores
    }

    #[test]
    fn needed_sockets_are_levelled_and_the_lowest_loses_among_equals() {
        assert_eq!(left([6, 4], 5, &[0, 1]), [2, 3]);
        assert_eq!(left([1, 8, 8], 10, &[0, 1, 2]), [1, 3, 3]);
    }

    #[test]
    fn other_sockets_lose_first() {
        assert_eq!(left([4, 4, 4], 5, &[0]), [4, 0, 3]);
        assert_eq!(left([4, 4, 4], 9, &[1]), [0, 3, 0]);
    }
}
