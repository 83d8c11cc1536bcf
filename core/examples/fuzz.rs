//! Feeds one of the parsers damaged copies of sample files, and plays what it makes of them.
//!
//! `cargo run --profile fuzz --example fuzz -- TARGET CPU_SECONDS SEED [FOLDER…]`
//!
//! The targets are `scenario`, `paste`, `trace` and `link`. Files in the folders join the project's
//! own samples. An input that panics or hangs is kept in `target/fuzz/findings`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, io, panic, process, thread};

use slurmscope::api::{self, Link};

const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const HANG_SECONDS: u64 = 10;
const LONGEST_SAMPLE: usize = 16_000;

/// Values at the edges of what the parsers take, parted by spaces.
const EDGES: &str = "0 1 2 -1 3 127 255 1000 4096 65534 65535 65536 2147483647 4294967294 4294967295 \
    9223372036854775807 18446744073709551615 99999999999999999999 1e308 NaN 0.5 4P UNLIMITED ALL DEFAULT (null) \
    9999-12-31T23:59:59 0000-01-01T00:00:00 24000-0 now-9999weeks n[0-9] 1-0 0-3:0";
const MARKS: &str = "[](){},:=-+*&|?%@_#$\\\"' \t\r\n\0é“–\u{feff}😀";

struct Target {
    name: &'static str,
    /// Where its samples are, in the project.
    samples: &'static [&'static str],
    run: fn(&str, &mut Random),
}

const TARGETS: [Target; 4] = [
    Target {
        name: "scenario",
        samples: &[
            "tests/cases/generated",
            "tests/cases/written",
            "tests/cases/puzzles",
            "web/examples",
        ],
        run: play,
    },
    Target {
        name: "paste",
        samples: &["tests/samples", "tests/cases/pastes", "tests/cases/mail"],
        run: import,
    },
    Target {
        name: "trace",
        samples: &["tests/samples/trace.swf", "tests/samples/sacct.txt"],
        run: import,
    },
    Target {
        name: "link",
        samples: &["web/lessons", "docs/sites/mkdocs/docs/waiting.case"],
        run: open_link,
    },
];

fn play(text: &str, random: &mut Random) {
    match random.below(12) {
        0 => drop(api::why(text, &random.below(12).to_string(), None)),
        1 => drop(api::replay(&api::rename(text))),
        _ => drop(api::replay(text)),
    }
}

fn import(text: &str, random: &mut Random) {
    let name = *random.pick(&["", "", "", "output.txt", "slurm.conf"]);
    if let Ok(imported) = api::import(&[(name, text)]) {
        play(&imported.scenario, random);
    }
}

fn open_link(lesson: &str, random: &mut Random) {
    let fragment = Link::new(lesson, Some("4/7@main/fit"), Some("7")).to_fragment();
    let mut fragment = fragment.expect("samples are small");
    if random.below(2) == 0 {
        fragment = format!(
            "v1&step=4&job=2&text={}&end",
            lesson.replace('\n', "%0A").replace(' ', "+")
        );
    }
    drop(Link::parse(&damaged(&fragment, &fragment, random)));
    drop(api::check(lesson));
}

/// xorshift64*.
struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 ^= self.0 >> 12;
        self.0 ^= self.0 << 25;
        self.0 ^= self.0 >> 27;
        (self.0.wrapping_mul(0x2545_f491_4f6c_dd1d) >> 33) as usize % end.max(1)
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// Where some run of the characters that are `inside` begins and ends.
    fn run(&mut self, text: &str, inside: fn(char) -> bool) -> std::ops::Range<usize> {
        let from = text.floor_char_boundary(self.below(text.len()));
        let at = text[from..].find(inside).map_or(from, |ahead| from + ahead);
        text[..at].trim_end_matches(inside).len()
            ..text.len() - text[at..].trim_start_matches(inside).len()
    }
}

/// A large sample gives some of its lines: its start, and a stretch from anywhere.
fn excerpt(sample: &str, random: &mut Random) -> String {
    if sample.len() <= LONGEST_SAMPLE {
        return sample.into();
    }
    let stretch = |from| {
        &sample[sample.floor_char_boundary(from)
            ..sample.floor_char_boundary(from + LONGEST_SAMPLE / 2)]
    };
    if sample.contains("\n{") && random.below(4) == 0 {
        // JSON means nothing unless it is whole.
        return sample.into();
    }
    [stretch(0), stretch(random.below(sample.len()))].concat()
}

/// `text` with a few numbers, words and lines changed, some for those of `donor`.
fn damaged(text: &str, donor: &str, random: &mut Random) -> String {
    let (edges, marks): (Vec<_>, Vec<_>) =
        (EDGES.split_whitespace().collect(), MARKS.chars().collect());
    let kinds: [fn(char) -> bool; 4] = [
        |c| c.is_ascii_digit(),
        |c| !c.is_whitespace() && !"=,\"|".contains(c),
        |c| !c.is_whitespace(),
        |c| c != '\n',
    ];
    let mut text = String::from(text);
    for _ in 0..=random.below(8) {
        let kind = *random.pick(&kinds);
        let (place, gift) = (random.run(&text, kind), &donor[random.run(donor, kind)]);
        let (old, gap) = (&text[place.clone()], if kind(' ') { "\n" } else { " " });
        let new = match random.below(10) {
            0..4 if !kind('=') => String::from(*random.pick(&edges)),
            0..4 => [old, gap, gift].concat(),
            4 | 5 => gift.into(),
            6 => String::new(),
            7 => [old, gap, old].concat(),
            _ => {
                let (before, after) =
                    old.split_at(old.floor_char_boundary(random.below(old.len() + 1)));
                format!("{before}{}{after}", random.pick(&marks))
            }
        };
        text.replace_range(place, &new);
    }
    text
}

fn read_samples(path: &Path, samples: &mut Vec<String>) -> io::Result<()> {
    if path.is_dir() {
        let inside = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let inside = inside.collect::<io::Result<BTreeSet<PathBuf>>>()?;
        inside
            .iter()
            .try_for_each(|path| read_samples(path, samples))?;
    } else if path.extension().is_none_or(|ending| ending != "jsonl") {
        samples.push(String::from_utf8_lossy(&fs::read(path)?).into_owned());
    }
    Ok(())
}

/// Linux counts a process's time in hundredths of a second, in fields 14 and 15.
fn cpu_seconds() -> u64 {
    let status = fs::read_to_string("/proc/self/stat").expect("the fuzzer needs Linux");
    let fields = status.split(' ').skip(13).take(2);
    fields
        .filter_map(|field| field.parse::<u64>().ok())
        .sum::<u64>()
        / 100
}

/// Ends the process if one input takes too long, as its thread can't be stopped.
fn watch(round: Arc<AtomicU64>, findings: PathBuf, name: String) {
    let (mut seen, mut since) = (0, cpu_seconds());
    while cpu_seconds() < since + HANG_SECONDS {
        thread::sleep(Duration::from_millis(500));
        if round.load(Ordering::Relaxed) != seen {
            (seen, since) = (round.load(Ordering::Relaxed), cpu_seconds());
        }
    }
    let kept = findings.join(format!("{name}-{seen}-hang"));
    fs::rename(findings.join(name), &kept).expect("the input was written before it ran");
    println!("hang after {since} CPU seconds: {}", kept.display());
    process::exit(1);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [name, seconds, seed, folders @ ..] = &arguments[..] else {
        return Err("usage: fuzz TARGET CPU_SECONDS SEED [FOLDER…]".into());
    };
    let target = TARGETS.iter().find(|target| target.name == name);
    let target = target.ok_or("the targets are scenario, paste, trace and link")?;
    let (seconds, mut random) = (seconds.parse()?, Random(seed.parse::<u64>()? << 1 | 1));
    let mut samples = Vec::new();
    let own = target
        .samples
        .iter()
        .map(|path| Path::new(PROJECT).join(path));
    for path in own.chain(folders.iter().map(PathBuf::from)) {
        read_samples(&path, &mut samples)?;
    }
    let (findings, name) = (
        Path::new(PROJECT).join("target/fuzz/findings"),
        format!("{name}-{seed}"),
    );
    fs::create_dir_all(&findings)?;
    // It outlasts a crash for lack of memory or stack.
    let running = findings.join(&name);

    static PLACES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let input = running.clone();
    panic::set_hook(Box::new(move |fault| {
        let mut places = PLACES.lock().expect("nothing panics here");
        if places.insert(
            fault
                .location()
                .map(ToString::to_string)
                .unwrap_or_default(),
        ) {
            let kept = input.with_extension(format!("panic{}", places.len()));
            println!(
                "{fault}\n  {} ({:?} bytes)",
                kept.display(),
                fs::copy(&input, &kept)
            );
        }
    }));
    let round = Arc::new(AtomicU64::new(0));
    let watched = round.clone();
    thread::spawn(move || watch(watched, findings, name));

    let mut panics = 0;
    while cpu_seconds() < seconds {
        let (sample, donor) = (random.pick(&samples), random.pick(&samples));
        let text = damaged(&excerpt(sample, &mut random), donor, &mut random);
        fs::write(&running, &text)?;
        round.fetch_add(1, Ordering::Relaxed);
        let run = panic::AssertUnwindSafe(|| (target.run)(&text, &mut random));
        panics += u32::from(panic::catch_unwind(run).is_err());
    }
    fs::remove_file(running)?;
    println!(
        "{}: {round:?} inputs in {seconds} CPU seconds, {panics} panics",
        target.name
    );
    process::exit(i32::from(panics > 0));
}
