//! "Required nodes come first" in `choosing-nodes.md`. Acts on `--nodelist`.

use super::ChoiceError;
use super::picker::NodePicker;
use super::setback::{Placed, SetAside, Setback};
use crate::model::obstacle::choice::{ChoiceObstacle, Scope};
use crate::model::sets::NodeSet;
use crate::select::request::SelectRequest;

pub(super) fn nodes<'p>(request: &'p SelectRequest) -> Option<&'p NodeSet> {
    request.required.as_ref().filter(|nodes| !nodes.is_empty())
}

/// Takes the required nodes, and leaves what the job still lacks to a rule without topology.
pub(super) fn then<'p, 'a>(
    picker: &mut NodePicker<'p, 'a>,
    rule: impl FnOnce(&mut NodePicker<'p, 'a>) -> Result<Placed, Setback>,
) -> Result<Placed, Setback> {
    if let Some(required) = nodes(picker.request) {
        take(picker, required, ChoiceError::Short)?;
        if complete_the_job(picker, ChoiceError::Short)? {
            return Ok(Placed::AS_REQUIRED);
        }
        let cpus = (i64::from(picker.cpus) - picker.need.cpus).unsigned_abs();
        let most = picker
            .request
            .job_request
            .max_cpus
            .map_or(u64::MAX, u64::from);
        if cpus > most {
            let obstacle = || ChoiceObstacle::RequiredTooLarge { cpus, most };
            return Err(picker.setback(ChoiceError::Short, SetAside::Final, obstacle));
        }
    }
    rule(picker)
}

/// Fails with `error` at a node that is of no use.
pub(super) fn take(
    picker: &mut NodePicker,
    required: &NodeSet,
    error: ChoiceError,
) -> Result<(), Setback> {
    let useless = required.iter().find(|node| !picker.weigh_and_take(*node));
    useless.map_or(Ok(()), |node| {
        Err(picker.setback(error, SetAside::Final, || {
            ChoiceObstacle::RequiredUnusable(node)
        }))
    })
}

/// Once they are taken. Fails with `error` if they don't, and leave no room for others.
pub(super) fn complete_the_job(picker: &NodePicker, error: ChoiceError) -> Result<bool, Setback> {
    let need = &picker.need;
    let is_complete = need.is_complete() && need.room >= 0;
    if !is_complete && need.has_no_room() {
        let obstacle = || picker.short(Scope::Required, &picker.taken);
        return Err(picker.setback(error, SetAside::Final, obstacle));
    }
    Ok(is_complete)
}
