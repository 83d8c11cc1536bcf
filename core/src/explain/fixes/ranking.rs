//! Which of the fixes that work are shown, and in what order.

use alloc::vec::Vec;

use super::Cost;
use super::candidate::FixSubject;
use super::effect::Fix;
use crate::model::arrange::Arrange;
use crate::model::site_script::MAIN_FILE;

/// Of each kind.
const MOST_SHOWN: usize = 4;

/// Places in `found`: the owner's fixes, then an administrator's, then the configuration's. The
/// cures of a release's fault come before them all, and fixes that cost the owner much after.
pub fn shown(found: &[Fix]) -> Vec<usize> {
    let is_of_release = found
        .iter()
        .any(|fix| fix.idea.subject == FixSubject::Release);
    let mut order: Vec<usize> = (0..found.len()).collect();
    order.arrange_by_key(|place| {
        let Fix {
            idea,
            sacrifice,
            is_cut_short,
            start,
            ..
        } = &found[*place];
        let is_detour = is_of_release
            && (idea.cost != Cost::TheCause || idea.dial.is_some() || idea.goes_first);
        (
            // A site has its reasons for its rules.
            matches!(idea.subject, FixSubject::Setting(MAIN_FILE, _)),
            sacrifice.is_some(),
            is_detour,
            idea.kind,
            *is_cut_short,
            idea.cost,
            *start,
        )
    });
    let mut shown: Vec<usize> = Vec::new();
    for place in order {
        let (fix, better) = (&found[place], || shown.iter().map(|place| &found[*place]));
        let of_its_kind = better().filter(|other| other.idea.kind == fix.idea.kind);
        let is_poor = fix.idea.cost == Cost::PlaceInQueue;
        let has_room = of_its_kind.count() < if is_poor { 1 } else { MOST_SHOWN };
        if has_room && !better().any(|other| repeats(fix, other)) {
            shown.push(place);
        }
    }
    shown
}

/// It changes the same thing as a better fix, and gains nothing over it.
fn repeats(fix: &Fix, better: &Fix) -> bool {
    fix.idea.subject == better.idea.subject && better.start <= fix.start && !better.is_cut_short
        || fix.trial.lines.shown == better.trial.lines.shown
}
