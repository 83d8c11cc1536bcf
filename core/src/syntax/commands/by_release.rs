//! The options that an older release's commands don't know yet.

use alloc::format;
use alloc::string::String;

use super::ClientRefusal;
use crate::model::option::JobOption;
use crate::model::release::Release;
use crate::syntax::catalog::abbreviates;
use crate::syntax::reader::Field;

const ADDED_IN: [(JobOption, Release); 4] = [
    (JobOption::NtasksPerGpu, Release(20, 11, 0)),
    (JobOption::Prefer, Release(22, 5, 0)),
    (JobOption::TresPerTask, Release(23, 2, 0)),
    (JobOption::Segment, Release(24, 5, 0)),
];
const EXCLUSIVE_TOPO: Release = Release(24, 5, 0);
const RESERVATION_BY_QOS_OR_PARTITION: Release = Release(25, 11, 0);
const RESERVATION_FLAGS: [(&str, Release); 2] = [
    ("USER_DELETE", Release(24, 5, 0)),
    ("FORCE_START", Release(25, 5, 0)),
];
const LONG_NAMES_OF_RUN_MINUTES: Release = Release(24, 5, 0);
const AMENDED_TRES: Release = Release(25, 11, 0);

/// `unknown` words the error for a name that `sacctmgr` doesn't know.
pub(super) fn check_limit(
    field: &Field,
    written: &str,
    unknown: fn(&str) -> String,
    release: Release,
) -> Result<(), ClientRefusal> {
    let is_long = written
        .to_ascii_lowercase()
        .starts_with("maxtresrunminsper");
    if is_long && release < LONG_NAMES_OF_RUN_MINUTES {
        return Err(too_new(
            field,
            unknown(written),
            LONG_NAMES_OF_RUN_MINUTES,
            release,
        ));
    }
    let mut names = (field.value.split(',')).filter_map(|item| Some(item.split_once('=')?.0));
    match names.find(|name| name.ends_with(['+', '-'])) {
        Some(name) if release < AMENDED_TRES => {
            let text =
                format!("sacctmgr: error: slurmdb_format_tres_str: no TRES known by type {name}");
            Err(too_new(field, text, AMENDED_TRES, release))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_reservation(
    field: &Field,
    written: &str,
    release: Release,
) -> Result<(), ClientRefusal> {
    let is_given = |flag: &str| {
        let mut words = field.value.split(',');
        words.any(|word| abbreviates(word.trim_start_matches(['+', '-']), flag, 2))
    };
    let mut flags = RESERVATION_FLAGS
        .into_iter()
        .filter(|_| field.name == "Flags");
    if let Some((_, since)) = flags.find(|(flag, since)| release < *since && is_given(flag)) {
        let text = format!("scontrol: error: Error parsing flags {}.", field.value);
        return Err(too_new(field, text, since, release));
    }
    let since = RESERVATION_BY_QOS_OR_PARTITION;
    if release >= since || !["QOS", "AllowedPartitions"].contains(&field.name) {
        return Ok(());
    }
    Err(too_new(field, unknown_parameter(written), since, release))
}

/// What follows the error for a parameter that `scontrol update` doesn't know.
pub(super) fn no_reservation_update(release: Release) -> &'static str {
    match release < Release(24, 11, 0) {
        true => "No reservation update.\nslurm_update error: No error",
        false => "No reservation update.",
    }
}

pub(super) fn unknown_parameter(written: &str) -> String {
    format!("scontrol: error: Unknown parameter {written}.")
}

pub(super) fn check(program: &str, field: &Field, release: Release) -> Result<(), ClientRefusal> {
    let Field { name, value, .. } = field;
    let option = JobOption::named(name);
    let added = ADDED_IN.iter().find(|(known, _)| Some(*known) == option);
    let (since, text) = match added {
        Some(&(_, since)) if release < since => {
            let help = format!("Try \"{program} --help\" for more information");
            (
                since,
                format!("{program}: unrecognized option '{name}={value}'\n{help}"),
            )
        }
        None if release < EXCLUSIVE_TOPO
            && option == Some(JobOption::Exclusive)
            && value.eq_ignore_ascii_case("topo") =>
        {
            (
                EXCLUSIVE_TOPO,
                format!("{program}: error: Invalid {name} specification"),
            )
        }
        _ => return Ok(()),
    };
    Err(too_new(field, text, since, release))
}

fn too_new(field: &Field, text: String, since: Release, release: Release) -> ClientRefusal {
    ClientRefusal {
        hint: Some(format!("It came in Slurm {since}, and this is {release}.")),
        ..ClientRefusal::new(field.span, text)
    }
}
