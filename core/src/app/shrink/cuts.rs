//! The ways to make a scenario smaller. Each takes along what would be left dangling.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::parts::{Entry, Kind, Word};
use crate::model::hostlist;
use crate::syntax::limits;
use crate::syntax::values::outside_brackets;

pub type Entries = Vec<Rc<Entry>>;

/// The keys whose values list nodes, or things that are made of nodes.
const LISTS: [&str; 7] = [
    "nodename",
    "nodes",
    "downnodes",
    "switches",
    "schednodelist",
    "suspendexcnodes",
    "--partition",
];

/// Changing these would change the figures of the answer, or leave a job without a bar.
const FACTS: [&str; 14] = [
    "now",
    "nodes",
    "cpus",
    "procs",
    "boards",
    "sockets",
    "socketsperboard",
    "corespersocket",
    "threadspercore",
    "realmemory",
    "cpu_ids",
    "mem",
    "--time",
    "--array",
];

/// What the job that is asked about, or one that holds nodes, asks for.
const SIZES: [&str; 7] = [
    "--nodes",
    "--ntasks",
    "--cpus",
    "--mem",
    "--gres",
    "--gpus",
    "--exclusive",
];

#[derive(Clone, Debug)]
pub enum Cut {
    /// By their origins.
    Entries(Vec<u32>),
    Nodes(Vec<String>),
    /// The users and accounts that no job has.
    IdleAccounts,
    /// The words with this key, in one entry or in all.
    Key(Option<u32>, String),
    /// From the list that is the value of this key in this entry.
    Item(u32, String, String),
    /// Halves the number in the item at this place of such a list.
    Halve(u32, String, usize),
    /// Sets an option of `SchedulerParameters`.
    Depth(&'static str, u32),
}

/// Whether the word at this place of one of the entry's lines may go.
pub fn is_optional(entry: &Entry, place: usize, word: &Word) -> bool {
    let is_fixed = entry.kind == Kind::Needed;
    let keeps_size = is_fixed || entry.lines.len() > 2;
    let is_size = SIZES.iter().any(|size| word.key.starts_with(size)) || word.key == "gres";
    let is_fact = FACTS.contains(&&*word.key) || (is_fixed && word.key == "reason");
    let stays = is_fact || (keeps_size && is_size);
    place > 0 && !word.key.is_empty() && !stays
}

impl Cut {
    pub fn apply(&self, entries: &Entries) -> Entries {
        let mut rest = entries.clone();
        match self {
            Self::Entries(origins) => {
                let origins = BTreeSet::from_iter(origins);
                rest.retain(|entry| !origins.contains(&entry.origin));
            }
            Self::Nodes(names) => drop_nodes(&mut rest, names.iter().cloned().collect()),
            Self::IdleAccounts => drop_idle_accounts(&mut rest),
            Self::Key(origin, key) => {
                let is_meant = |entry: &&mut Rc<Entry>| {
                    origin.is_none_or(|own| own == entry.origin) && entry.value(key).is_some()
                };
                for entry in rest.iter_mut().filter(is_meant) {
                    let stays = |(place, word): &(usize, &Word)| {
                        word.key != *key || !is_optional(entry, *place, word)
                    };
                    let kept = |line: &Vec<Word>| {
                        let words = line.iter().enumerate().filter(stays);
                        words.map(|(_, word)| word.clone()).collect()
                    };
                    let lines = entry.lines.iter().map(kept).collect();
                    Rc::make_mut(entry).lines = lines;
                }
            }
            Self::Item(origin, key, item) => change_list(&mut rest, *origin, key, &|items| {
                if items.len() > 1 {
                    items.retain(|own| own != item);
                }
            }),
            Self::Halve(origin, key, place) => change_list(&mut rest, *origin, key, &|items| {
                items.get_mut(*place).into_iter().for_each(halve)
            }),
            Self::Depth(setting, value) => set_depth(&mut rest, setting, *value),
        }
        drop_dangling_dependencies(entries, &mut rest);
        rest
    }
}

fn change_list(entries: &mut Entries, origin: u32, key: &str, change: &dyn Fn(&mut Vec<String>)) {
    for entry in entries.iter_mut().filter(|entry| entry.origin == origin) {
        let words = Rc::make_mut(entry).lines.iter_mut().flatten();
        for word in words.filter(|word| word.key == key) {
            let mut items = Vec::from_iter(outside_brackets(word.value()).map(String::from));
            change(&mut items);
            word.set(&items.join(","));
        }
    }
}

/// Such as `12`, `cpu=2000`, `mem=100G` or `solver:40`.
fn halve(item: &mut String) {
    let (head, tail) = item.split_at(item.rfind(['=', ':']).map_or(0, |at| at + 1));
    let digits = tail.trim_end_matches(char::is_alphabetic);
    if let Ok(number @ 2..) = digits.parse::<u64>() {
        *item = format!("{head}{}{}", number / 2, &tail[digits.len()..]);
    }
}

fn set_depth(entries: &mut Entries, setting: &str, value: u32) {
    const KEY: &str = "schedulerparameters";
    let option = format!("{setting}={value}");
    if let Some(entry) = entries.iter().rfind(|entry| entry.value(KEY).is_some()) {
        let origin = entry.origin;
        return change_list(entries, origin, KEY, &|items| {
            items.retain(|item| item.split('=').next() != Some(setting));
            items.push(option.clone());
        });
    }
    let first = (entries.iter()).position(|entry| &*entry.section == "slurm.conf");
    if let Some(first) = first {
        let word = Word::new(KEY, format!("SchedulerParameters={option}"));
        let entry = Entry {
            origin: 0,
            lines: [[word].into()].into(),
            ..Entry::clone(&entries[first])
        };
        entries.insert(first, Rc::new(entry));
    }
}

pub fn names(list: &str) -> Vec<String> {
    hostlist::expand(list, limits::NODES).unwrap_or_default()
}

/// A partition or switch without nodes goes too, and so does a job without partitions or nodes.
fn drop_nodes(entries: &mut Entries, mut gone: BTreeSet<String>) {
    while !gone.is_empty() {
        let mut emptied = BTreeSet::new();
        entries.retain_mut(|entry| {
            let is_touched = |word: &Word| {
                LISTS.contains(&&*word.key)
                    && names(word.value()).iter().any(|name| gone.contains(name))
            };
            if !entry.words().any(is_touched) {
                return true;
            }
            let stays = trim(Rc::make_mut(entry), &gone);
            let head = entry.words().next();
            let is_made_of_nodes =
                |word: &&Word| matches!(&*word.key, "partitionname" | "switchname" | "nodeset");
            if let Some(head) = head.filter(|head| !stays && is_made_of_nodes(head)) {
                emptied.insert(head.value().into());
            }
            stays || entry.kind == Kind::Needed
        });
        gone = emptied;
    }
}

/// Takes the names out of the entry's lists, and tells whether anything is left of it.
fn trim(entry: &mut Entry, gone: &BTreeSet<String>) -> bool {
    let held = |entry: &Entry| -> usize {
        let lists = entry.words().filter(|word| word.key == "nodes");
        lists.map(|word| names(word.value()).len()).sum()
    };
    let (mut stays, lines, before) = (true, entry.lines.len(), held(entry));
    let (mut place, mut has_lost_nodes) = (0, false);
    entry.lines.retain_mut(|line| {
        let (is_holding, mut is_empty) = (place > 0 && !line[0].key.is_empty(), false);
        line.retain_mut(|word| {
            let all = if LISTS.contains(&&*word.key) {
                names(word.value())
            } else {
                Vec::new()
            };
            let left = Vec::from_iter(
                all.iter()
                    .map(String::as_str)
                    .filter(|name| !gone.contains(*name)),
            );
            if left.len() < all.len() {
                has_lost_nodes |= is_holding;
                word.set(&match &*word.key {
                    "--partition" => left.join(","),
                    _ => hostlist::compress(left.iter().copied()),
                });
            }
            let is_spent = left.is_empty() && !all.is_empty();
            is_empty |= is_spent && !matches!(&*word.key, "schednodelist" | "suspendexcnodes");
            !is_spent
        });
        place += 1;
        stays &= is_holding || !is_empty;
        !(is_holding && is_empty)
    });
    if has_lost_nodes && entry.id.is_some() {
        let nodes = held(entry);
        // The job asks for what it still holds.
        for line in &mut entry.lines {
            line.retain(|word| word.key != "--nodelist");
            for word in line {
                let amount = match (&*word.key, word.value().parse::<usize>()) {
                    ("--nodes", _) => nodes,
                    ("--ntasks" | "--gpus", Ok(all)) => (all * nodes).div_ceil(before.max(1)),
                    _ => continue,
                };
                word.text = format!("{}={amount}", word.key);
            }
        }
        return stays && nodes > 0;
    }
    stays && (lines == 1 || entry.lines.len() > 1)
}

fn drop_idle_accounts(entries: &mut Entries) {
    let mut used = BTreeSet::new();
    for job in entries
        .iter()
        .filter(|entry| entry.id.is_some() || entry.kind == Kind::Needed)
    {
        let prompts = job.words().filter_map(|word| word.text.strip_suffix('$'));
        used.extend(prompts.map(String::from));
    }
    let defined = |entry: &Entry| match &entry.lines[0][..] {
        [_, verb, what, name, ..]
            if verb.text == "add" && matches!(&*what.text, "user" | "account") =>
        {
            Some(if name.key.is_empty() {
                name.text.clone()
            } else {
                name.value().into()
            })
        }
        [first, ..] if first.key == "account" => entry
            .value("user")
            .or(Some(first.value()))
            .map(String::from),
        _ => None,
    };
    let is_used = |entry: &Entry, used: &BTreeSet<String>| {
        let names = defined(entry).filter(|_| entry.kind == Kind::Accounts);
        names.is_none_or(|names| names.split(',').any(|name| used.contains(name)))
    };
    // What a line rests on stands above it.
    for entry in entries
        .iter()
        .rev()
        .filter(|entry| entry.kind == Kind::Accounts)
    {
        if is_used(entry, &used) {
            let above = entry
                .words()
                .filter(|word| matches!(&*word.key, "account" | "parent"));
            used.extend(above.flat_map(|word| word.value().split(',').map(ToString::to_string)));
        }
    }
    entries.retain(|entry| is_used(entry, &used));
}

/// In the `state` section. Among the commands, that is a part of numbering the jobs anew.
fn drop_dangling_dependencies(before: &Entries, after: &mut Entries) {
    let left = BTreeSet::from_iter(after.iter().filter_map(|entry| entry.id));
    let gone = BTreeSet::from_iter(
        before
            .iter()
            .filter_map(|entry| entry.id)
            .filter(|id| !left.contains(id)),
    );
    let dangles = |word: &Word| {
        let mut numbers = word.value().split(|c: char| !c.is_ascii_digit());
        word.key.ends_with("dependency")
            && numbers.any(|id| id.parse().is_ok_and(|id| gone.contains(&id)))
    };
    for entry in after {
        if entry.kind == Kind::Waiting && !entry.is_submission() && entry.words().any(dangles) {
            for line in &mut Rc::make_mut(entry).lines {
                line.retain(|word| !dangles(word) && word.key != "reason");
            }
        }
    }
}
