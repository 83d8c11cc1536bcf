//! The value of each `sbatch` option, and `sbatch`'s words for a bad one.

use alloc::format;
use alloc::string::String;

use crate::model::command::{Distribution, GresOptions, Hint, JobOptions, Sharing, Spread};
use crate::model::config::MemoryRequest;
use crate::model::time::{Duration, TimeLimit};
use crate::syntax::reader::Field;
use crate::syntax::values::*;
use crate::syntax::when::when;

pub fn apply(field: &Field, options: &mut JobOptions) -> Parsed<()> {
    options.origins.set(field.name, field.span);
    standing(field, options)?;
    shape(field, options)?;
    placement(field, options)?;
    gres(field, &mut options.gres)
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
fn standing(field: &Field, options: &mut JobOptions) -> Parsed<()> {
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
    match field.name {
        "--job-name" => options.name = text(),
        "--partition" => options.partitions = names(value),
        "--account" => options.account = text(),
        "--qos" => options.qos = text(),
        "--reservation" => options.reservation = text(),
        "--array" => options.array = text(),
        "--dependency" => options.dependency = text(),
        "--licenses" => options.licences = text(),
        "--time" => options.time_limit = Some(limit()?),
        "--time-min" => options.time_min = Some(limit()?),
        "--begin" => options.begin = Some(valid(field, when)?),
        "--deadline" => options.deadline = Some(valid(field, when)?),
        "--hold" => options.hold = true,
        "--nice" => options.nice = Some(nice(value)?),
        "--priority" if is_any(value, &["TOP"]) => options.priority = Some(u32::MAX - 2),
        "--priority" => match leading_number(value) {
            ..0 => return Err("Priority must be >= 0".into()),
            0xffff_fffe.. => return Err("Priority must be < 4294967294".into()),
            priority => options.priority = Some(priority as u32),
        },
        "--requeue" => {
            options.requeue = Some(valid(field, |text| {
                choice(text, &[("", true), ("expedite", true)])
            })?)
        }
        "--no-requeue" => options.requeue = Some(false),
        "--no-kill" => options.no_kill = !is_any(value, &["off", "no"]),
        "--kill-on-invalid-dep" => {
            options.kill_on_invalid_dependency = Some(valid(field, |text| {
                choice(text, &[("yes", true), ("no", false)])
            })?);
        }
        "--test-only" => options.test_only = true,
        "--mail-type" if !items(value).any(is_mail_event) => {
            return Err("Invalid --mail-type specification".into());
        }
        _ => {}
    }
    Ok(())
}

fn is_mail_event(word: &str) -> bool {
    let events = "NONE BEGIN END FAIL REQUEUE ALL INVALID_DEPEND STAGE_OUT ARRAY_TASKS \
                  TIME_LIMIT TIME_LIMIT_90 TIME_LIMIT_80 TIME_LIMIT_50";
    events
        .split(' ')
        .any(|event| event.eq_ignore_ascii_case(word))
}

fn shape(field: &Field, options: &mut JobOptions) -> Parsed<()> {
    let value = field.value.as_str();
    let count = || positive(field.name, value);
    match field.name {
        "--nodes" if value.contains([',', ':']) => {
            let mut sizes = indexes(value, 16_384)
                .map_err(|_| format!("\"{value}\" is not a valid node count"))?;
            sizes.sort();
            sizes.dedup();
            (options.min_nodes, options.max_nodes) =
                (sizes.first().copied(), sizes.last().copied());
            options.node_counts = sizes;
        }
        "--nodes" => {
            (options.min_nodes, options.max_nodes) = node_range(value)?;
            options.node_counts.clear();
        }
        "--use-min-nodes" => options.use_min_nodes = true,
        "--ntasks" => options.tasks = count()?,
        "--cpus-per-task" => options.cpus_per_task = count()?,
        "--ntasks-per-node" => options.tasks_per_node = count()?,
        "--ntasks-per-socket" => options.tasks_per_socket = count()?,
        "--ntasks-per-core" => options.tasks_per_core = count()?,
        "--sockets-per-node" => options.sockets_per_node = count()?,
        "--cores-per-socket" => options.cores_per_socket = count()?,
        "--threads-per-core" => options.threads_per_core = count()?,
        "--mincpus" => options.min_cpus = count()?,
        "--core-spec" if value == "0" => options.core_spec = Some(0),
        "--core-spec" => options.core_spec = count()?,
        "--extra-node-info" => {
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
        "--hint" => options.hint = hint(value)?,
        "--overcommit" => options.overcommit = true,
        "--distribution" => options.distribution = valid(field, distribution)?,
        "--mem" => options.memory = Some(MemoryRequest::PerNode(valid(field, memory)?)),
        "--mem-per-cpu" => options.memory = Some(MemoryRequest::PerCpu(valid(field, memory)?)),
        "--tmp" => options.tmp_disk = Some(valid(field, memory)?),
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
    options.switches = positive("--switches", count)?;
    options.switch_wait = duration(wait).ok();
    Ok(())
}

fn placement(field: &Field, options: &mut JobOptions) -> Parsed<()> {
    use Sharing::*;
    let text = || Some(field.value.clone());
    match field.name {
        "--constraint" => options.constraint = text(),
        "--prefer" => options.prefer = text(),
        "--nodelist" => options.nodelist = text(),
        "--exclude" => options.exclude = text(),
        "--contiguous" => options.contiguous = true,
        "--spread-job" => options.spread = true,
        "--oversubscribe" => options.sharing = Oversubscribe,
        "--exclusive" => {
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
        "--switches" => switches(&field.value, options)?,
        "--segment" => {
            options.segment = Some(valid(field, number::<u16>)?.into()).filter(|size| *size > 0)
        }
        _ => {}
    }
    Ok(())
}

fn gres(field: &Field, gres: &mut GresOptions) -> Parsed<()> {
    let text = || Some(field.value.clone());
    match field.name {
        "--gres" => gres.gres = text(),
        "--gpus" => gres.gpus = text(),
        "--gpus-per-node" => gres.gpus_per_node = text(),
        "--gpus-per-socket" => gres.gpus_per_socket = text(),
        "--gpus-per-task" => gres.gpus_per_task = text(),
        "--tres-per-task" => gres.tres_per_task = text(),
        "--ntasks-per-gpu" => gres.tasks_per_gpu = positive(field.name, &field.value)?,
        "--cpus-per-gpu" => gres.cpus_per_gpu = positive(field.name, &field.value)?,
        "--mem-per-gpu" => gres.memory_per_gpu = Some(valid(field, memory)?),
        "--gres-flags" => gres_flags(&field.value, gres)?,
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
