//! The value of each `sbatch` option, and `sbatch`'s words for a bad one.

use alloc::format;
use alloc::string::String;

use crate::model::arrange::Arrange;
use crate::model::command::{Distribution, GresOptions, Hint, JobOptions, Sharing, Spread};
use crate::model::config::MemoryRequest;
use crate::model::option::JobOption;
use crate::model::time::{Duration, TimeLimit};
use crate::syntax::reader::Field;
use crate::syntax::values::*;
use crate::syntax::when::when;

pub fn apply(field: &Field, options: &mut JobOptions) -> Parsed<()> {
    let Some(option) = JobOption::named(field.name) else {
        return Ok(());
    };
    options.origins.set(option, field.span);
    standing(option, field, options)?;
    shape(option, field, options)?;
    placement(option, field, options)?;
    gres(option, field, &mut options.gres)
}

fn valid<T>(field: &Field, read: impl FnOnce(&str) -> Parsed<T>) -> Parsed<T> {
    read(&field.value).map_err(|_| format!("Invalid {} specification", field.name))
}

fn positive(name: &str, value: &str) -> Parsed<Option<u32>> {
    match value.trim_start().parse::<u64>() {
        Ok(count @ 0x7fff_ffff..) => {
            Err(format!("Numeric argument ({count}) too large for {name}."))
        }
        Ok(count @ 1..) => Ok(Some(count as u32)),
        _ => Err(format!("Invalid numeric value \"{value}\" for {name}.")),
    }
}

/// The number that begins the text, as C reads it: zero if there is none.
fn leading_number(text: &str) -> i64 {
    let (sign, rest) = text
        .strip_prefix('-')
        .map_or((1, text.trim_start_matches('+')), |rest| (-1, rest));
    let digits = split_digits(rest).0;
    sign * digits
        .parse()
        .unwrap_or(if digits.is_empty() { 0 } else { i64::MAX })
}

pub fn nice(text: &str) -> Parsed<i32> {
    const MOST: i32 = i32::MAX - 2;
    let nice = i32::try_from(if text.is_empty() {
        100
    } else {
        leading_number(text)
    })
    .ok();
    nice.filter(|nice| (-MOST..=MOST).contains(nice))
        .ok_or(format!("Invalid --nice value, out of range (+/- {MOST})"))
}

/// Who the job belongs to, when it may run and for how long.
fn standing(option: JobOption, field: &Field, options: &mut JobOptions) -> Parsed<()> {
    let value = field.value.as_str();
    let text = || Some(String::from(value));
    let limit = || {
        valid(field, time_limit).map(|limit| {
            if limit == TimeLimit::Of(Duration::ZERO) {
                TimeLimit::Unlimited
            } else {
                limit
            }
        })
    };
    match option {
        JobOption::JobName => options.name = text(),
        JobOption::Partition => options.partitions = names(value),
        JobOption::Account => options.account = text(),
        JobOption::Qos => options.qos = text(),
        JobOption::Reservation => options.reservation = text(),
        JobOption::Array => options.array = text(),
        JobOption::Dependency => options.dependency = text(),
        JobOption::Licenses => options.licences = text(),
        JobOption::Time => options.time_limit = Some(limit()?),
        JobOption::TimeMin => options.time_min = Some(limit()?),
        JobOption::Begin => options.begin = Some(valid(field, when)?),
        JobOption::Deadline => options.deadline = Some(valid(field, when)?),
        JobOption::Hold => options.hold = true,
        JobOption::Nice => options.nice = Some(nice(value)?),
        JobOption::Priority if is_any(value, &["TOP"]) => options.priority = Some(u32::MAX - 2),
        JobOption::Priority => match leading_number(value) {
            ..0 => return Err("Priority must be >= 0".into()),
            0xffff_fffe.. => return Err("Priority must be < 4294967294".into()),
            priority => options.priority = Some(priority as u32),
        },
        JobOption::Requeue => {
            options.expedite = valid(field, |text| {
                choice(text, &[("", false), ("expedite", true)])
            })?;
            options.requeue = Some(true);
        }
        JobOption::NoRequeue => (options.requeue, options.expedite) = (Some(false), false),
        JobOption::Clusters => options.clusters = text(),
        JobOption::Reboot => options.reboot = true,
        JobOption::NoKill => options.no_kill = !is_any(value, &["off", "no"]),
        JobOption::KillOnInvalidDep => {
            options.kill_on_invalid_dependency = Some(valid(field, |text| {
                choice(text, &[("yes", true), ("no", false)])
            })?);
        }
        JobOption::TestOnly => options.test_only = true,
        JobOption::Signal => options.reservation_notice = valid(field, reservation_notice)?,
        JobOption::MailType if !items(value).any(is_mail_event) => {
            return Err("Invalid --mail-type specification".into());
        }
        _ => {}
    }
    Ok(())
}

/// `[{R|B}:]signal[@seconds]`.
fn reservation_notice(text: &str) -> Parsed<Option<Duration>> {
    const NAMES: &str =
        "HUP INT QUIT ABRT KILL ALRM TERM CHLD USR1 USR2 PIPE URG CONT STOP TSTP TTIN TTOU XCPU";
    let text = text.to_ascii_uppercase();
    let rest = text.trim_start_matches(['R', 'B']);
    let borrows = text[..text.len() - rest.len()].contains('R');
    let rest = rest.strip_prefix(':').unwrap_or(rest);
    let (signal, seconds) = rest.split_once('@').unwrap_or((rest, "60"));
    let name = signal.strip_prefix("SIG").unwrap_or(signal);
    if !NAMES.split(' ').any(|known| known == name) && number::<u16>(signal)? == 0 {
        return expected("a signal", signal);
    }
    let seconds: u16 = if seconds.is_empty() {
        0
    } else {
        number(seconds)?
    };
    Ok(borrows.then_some(Duration(seconds.into())))
}

fn is_mail_event(word: &str) -> bool {
    let events = "NONE BEGIN END FAIL REQUEUE ALL INVALID_DEPEND STAGE_OUT ARRAY_TASKS \
                  TIME_LIMIT TIME_LIMIT_90 TIME_LIMIT_80 TIME_LIMIT_50";
    events
        .split(' ')
        .any(|event| event.eq_ignore_ascii_case(word))
}

fn shape(option: JobOption, field: &Field, options: &mut JobOptions) -> Parsed<()> {
    let value = field.value.as_str();
    let count = || positive(field.name, value);
    match option {
        JobOption::Nodes if value.contains([',', ':']) => {
            let mut sizes = indexes(value, 16_384)
                .map_err(|_| format!("\"{value}\" is not a valid node count"))?;
            sizes.arrange();
            sizes.dedup();
            (options.min_nodes, options.max_nodes) =
                (sizes.first().copied(), sizes.last().copied());
            options.node_counts = sizes;
        }
        JobOption::Nodes => {
            (options.min_nodes, options.max_nodes) = node_range(value)?;
            options.node_counts.clear();
        }
        JobOption::UseMinNodes => options.use_min_nodes = true,
        JobOption::Ntasks => options.tasks = count()?,
        JobOption::CpusPerTask => options.cpus_per_task = count()?,
        JobOption::NtasksPerNode => options.tasks_per_node = count()?,
        JobOption::NtasksPerSocket => options.tasks_per_socket = count()?,
        JobOption::NtasksPerCore => options.tasks_per_core = count()?,
        JobOption::SocketsPerNode => options.sockets_per_node = count()?,
        JobOption::CoresPerSocket => options.cores_per_socket = count()?,
        JobOption::ThreadsPerCore => options.threads_per_core = count()?,
        JobOption::Mincpus => options.min_cpus = count()?,
        JobOption::CoreSpec if value == "0" => options.core_spec = Some(0),
        JobOption::CoreSpec => options.core_spec = count()?,
        JobOption::ExtraNodeInfo => {
            let mut parts = value.split(':');
            let mut next =
                |which: &str| match parts.next().and_then(|range| range.split('-').next()) {
                    None | Some("" | "*") => Ok(None),
                    Some(least) => positive(&format!("{which} arg of -B"), least),
                };
            options.sockets_per_node = next("first")?;
            options.cores_per_socket = next("second")?;
            options.threads_per_core = next("third")?;
            options.extra_node_info = true;
        }
        JobOption::Hint => options.hint = hint(value)?,
        JobOption::Overcommit => options.overcommit = true,
        JobOption::Distribution => options.distribution = valid(field, distribution)?,
        JobOption::Mem => options.memory = Some(MemoryRequest::PerNode(valid(field, memory)?)),
        JobOption::MemPerCpu => options.memory = Some(MemoryRequest::PerCpu(valid(field, memory)?)),
        JobOption::Tmp => options.tmp_disk = Some(valid(field, memory)?),
        _ => {}
    }
    Ok(())
}

/// `4` or `2-8`.
pub fn node_range(text: &str) -> Parsed<(Option<u32>, Option<u32>)> {
    let read = |part: &str| {
        count::<i32>(part.trim())
            .map(i32::unsigned_abs)
            .map_err(|_| format!("\"{part}\" is not a valid node count"))
    };
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    let (least, most) = (read(least)?, read(most)?);
    if most != 0 && most < least {
        return Err(format!(
            "Maximum node count {most} is less than minimum node count {least}"
        ));
    }
    Ok((Some(least), (most > 0).then_some(most)))
}

fn hint(text: &str) -> Parsed<Option<Hint>> {
    use Hint::*;
    let hints = [
        ("compute_bound", ComputeBound),
        ("memory_bound", MemoryBound),
        ("multithread", Multithread),
        ("nomultithread", NoMultithread),
    ];
    let read = |item| {
        choice(item, &hints)
            .map_err(|_| format!("unrecognized --hint argument \"{item}\", see --hint=help"))
    };
    items(text).try_fold(None, |_, item| read(item).map(Some))
}

fn distribution(text: &str) -> Parsed<Distribution> {
    use Spread::*;
    if let Some(size) = text.strip_prefix("plane=") {
        return Ok(Distribution {
            nodes: positive("", size)?.map(Plane),
            ..Distribution::default()
        });
    }
    let packing = |word| choice(word, &[("pack", true), ("nopack", false)]);
    let (levels, pack) = match text.split_once(',') {
        Some((levels, word)) => (levels, Some(packing(word)?)),
        None if packing(text).is_ok() => {
            return Ok(Distribution {
                pack: packing(text).ok(),
                ..Distribution::default()
            });
        }
        None => (text, None),
    };
    let across = [
        ("*", Block),
        ("block", Block),
        ("cyclic", Cyclic),
        ("arbitrary", Arbitrary),
    ];
    let within = |word| {
        choice(
            word,
            &[
                ("*", Cyclic),
                ("block", Block),
                ("cyclic", Cyclic),
                ("fcyclic", FullCyclic),
            ],
        )
    };
    let mut levels = levels.splitn(3, ':');
    let nodes = levels
        .next()
        .map(|word| choice(word, &across))
        .transpose()?;
    let sockets = levels.next().map(within).transpose()?;
    levels.next().map(within).transpose()?;
    Ok(Distribution {
        nodes,
        sockets,
        pack,
    })
}

/// `count[@time]`.
pub fn switches(text: &str, options: &mut JobOptions) -> Parsed<()> {
    let (count, wait) = text.split_once('@').unwrap_or((text, ""));
    options.switches = positive(JobOption::Switches.name(), count)?;
    options.switch_wait = duration(wait).ok();
    Ok(())
}

fn placement(option: JobOption, field: &Field, options: &mut JobOptions) -> Parsed<()> {
    use Sharing::*;
    let text = || Some(field.value.clone());
    match option {
        JobOption::Constraint => options.constraint = text(),
        JobOption::Prefer => options.prefer = text(),
        JobOption::Nodelist => options.nodelist = text(),
        JobOption::Exclude => options.exclude = text(),
        JobOption::Contiguous => options.contiguous = Some(true),
        JobOption::SpreadJob => options.spread = true,
        JobOption::Oversubscribe => options.sharing = Oversubscribe,
        JobOption::Exclusive => {
            let forms = [
                ("", Exclusive),
                ("exclusive", Exclusive),
                ("allocation", Exclusive),
                ("oversubscribe", Oversubscribe),
                ("user", ExclusiveUser),
                ("topo", ExclusiveTopo),
                ("mcs", Unstated),
            ];
            options.sharing = valid(field, |text| choice(text, &forms))?;
        }
        JobOption::Switches => switches(&field.value, options)?,
        JobOption::Segment => {
            options.segment = Some(valid(field, number::<u16>)?.into()).filter(|size| *size > 0)
        }
        _ => {}
    }
    Ok(())
}

fn gres(option: JobOption, field: &Field, gres: &mut GresOptions) -> Parsed<()> {
    let text = || Some(field.value.clone());
    match option {
        JobOption::Gres => gres.gres = text(),
        JobOption::Gpus => gres.gpus = text(),
        JobOption::GpusPerNode => gres.gpus_per_node = text(),
        JobOption::GpusPerSocket => gres.gpus_per_socket = text(),
        JobOption::GpusPerTask => gres.gpus_per_task = text(),
        JobOption::TresPerTask => gres.tres_per_task = text(),
        JobOption::NtasksPerGpu => gres.tasks_per_gpu = positive(field.name, &field.value)?,
        JobOption::CpusPerGpu => gres.cpus_per_gpu = positive(field.name, &field.value)?,
        JobOption::MemPerGpu => gres.memory_per_gpu = Some(valid(field, memory)?),
        JobOption::GresFlags => gres_flags(&field.value, gres)?,
        _ => {}
    }
    Ok(())
}

fn gres_flags(text: &str, gres: &mut GresOptions) -> Parsed<()> {
    let flags = [
        "enforce-binding",
        "disable-binding",
        "one-task-per-sharing",
        "multiple-tasks-per-sharing",
    ];
    if let Some(unknown) = items(text).find(|item| !is_any(item, &flags)) {
        return Err(format!("Invalid --gres-flags specification: {unknown}"));
    }
    [
        gres.enforce_binding,
        gres.disable_binding,
        gres.one_task_per_sharing,
        gres.multiple_tasks_per_sharing,
    ] = flags.map(|flag| items(text).any(|item| is_any(item, &[flag])));
    let clash = if gres.enforce_binding && gres.disable_binding {
        "disable-binding and enforce-binding"
    } else if gres.one_task_per_sharing && gres.multiple_tasks_per_sharing {
        "one-task-per-sharing and multiple-tasks-per-sharing"
    } else {
        return Ok(());
    };
    Err(format!(
        "Invalid --gres-flags combo: {clash} are mutually exclusive."
    ))
}
