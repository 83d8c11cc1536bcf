//! `#PBS` and `#BSUB` lines, as the `sbatch` options that they stand for.
//!
//! They outrank `#SBATCH` lines, and count after the script's first command too.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::ClientRefusal;
use super::words::{self, Dialect, Word};
use crate::model::option::JobOption::{self, *};
use crate::model::span::Span;
use crate::syntax::source::{Line, Statement};

/// `sbatch` stops looking after so many lines that are no comments.
const MOST_COMMANDS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    Lsf,
    Pbs,
}

/// One option of another system, such as `-q long`.
pub struct ForeignOption {
    pub letter: char,
    pub value: Option<String>,
    pub span: Span,
}

impl System {
    pub fn mark(self) -> &'static str {
        match self {
            Self::Lsf => "#BSUB",
            Self::Pbs => "#PBS",
        }
    }

    /// The lines that `sbatch` reads. Where there are `#BSUB` lines, `#PBS` lines don't count.
    pub fn lines_of<'a>(script: &[Line<'a>]) -> Option<(Self, Vec<Line<'a>>)> {
        [Self::Lsf, Self::Pbs].into_iter().find_map(|system| {
            let mut commands = 0;
            let read = script.iter().take_while(|line| {
                commands += usize::from(!line.text.is_empty() && !line.text.starts_with('#'));
                commands <= MOST_COMMANDS
            });
            let own: Vec<Line> = read
                .filter(|line| line.text.starts_with(system.mark()))
                .copied()
                .collect();
            (!own.is_empty()).then_some((system, own))
        })
    }

    /// Its letters that take a value, and those that don't.
    fn letters(self) -> (&'static str, &'static str) {
        match self {
            Self::Lsf => ("ceJmMnoqW", "x"),
            Self::Pbs => ("aAcCdejJklmMNopqrStuvWw", "hIVz"),
        }
    }

    pub fn options(self, line: Line) -> Result<Vec<ForeignOption>, ClientRefusal> {
        let words = words::split(
            &Statement::single(line),
            self.mark().len(),
            Dialect::Directive,
        )?;
        let (with_value, bare) = self.letters();
        let (mut options, mut words) = (Vec::new(), words.iter());
        while let Some(Word { text, span, .. }) = words.next() {
            let text = if text == "-cwd" { "-c" } else { text };
            let Some(mut rest) = text.strip_prefix('-').map(str::chars) else {
                return Err(ClientRefusal::sbatch(
                    *span,
                    &format!("Invalid argument: {text}"),
                ));
            };
            while let Some(letter) = rest.next() {
                let (value, end) = match rest.as_str() {
                    _ if bare.contains(letter) => (None, span.end),
                    "" => words.next().map_or((None, span.end), |next| {
                        (Some(next.text.clone()), next.span.end)
                    }),
                    _ => (Some(rest.by_ref().collect()), span.end),
                };
                if !bare.contains(letter) && (value.is_none() || !with_value.contains(letter)) {
                    return Err(ClientRefusal::sbatch(
                        *span,
                        "Unrecognized command line parameter ?",
                    ));
                }
                let span = Span { end, ..*span };
                options.push(ForeignOption {
                    letter,
                    value,
                    span,
                });
            }
        }
        Ok(options)
    }

    /// Empty for one that has no bearing on scheduling.
    pub fn translate(self, option: &ForeignOption) -> Vec<(JobOption, String)> {
        let value = option.value.as_deref().unwrap_or_default();
        let (meant, value) = match (self, option.letter) {
            (Self::Pbs, 'l') => return resources(value),
            (Self::Pbs, 'a') => (Begin, value.into()),
            (Self::Pbs, 'A') => (Account, value.into()),
            (Self::Pbs, 'h') => (Hold, value.into()),
            (Self::Pbs, 'J' | 't') => (Array, value.into()),
            (Self::Pbs, 'p') => (Nice, value.into()),
            (Self::Pbs, 'W') if value.starts_with("depend=") => {
                (Dependency, value["depend=".len()..].into())
            }
            (Self::Pbs, 'N') | (Self::Lsf, 'J') => (JobName, value.into()),
            (_, 'q') => (Partition, value.into()),
            (Self::Lsf, 'm') => (Nodelist, value.replace(' ', ",")),
            (Self::Lsf, 'M') if value.ends_with(|c: char| c.is_ascii_digit()) => {
                (MemPerCpu, format!("{value}K"))
            }
            (Self::Lsf, 'M') => (MemPerCpu, value.into()),
            (Self::Lsf, 'n') => (
                Ntasks,
                value.split_once(',').map_or(value, |(_, most)| most).into(),
            ),
            (Self::Lsf, 'W') => (Time, value.into()),
            (Self::Lsf, 'x') => (Exclusive, value.into()),
            _ => return Vec::new(),
        };
        Vec::from([(meant, value)])
    }
}

/// The items of `-l`. Those of a `select` are parted by colons.
pub fn resource_items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').flat_map(|item| {
        let is_chunk = ["select=", "ncpus=", "mpiprocs="]
            .iter()
            .any(|key| item.starts_with(key));
        item.split(move |c| is_chunk && c == ':')
    })
}

pub fn resources(list: &str) -> Vec<(JobOption, String)> {
    let (mut meant, mut gpus) = (Vec::new(), None);
    for (key, value) in resource_items(list).filter_map(|item| item.split_once('=')) {
        let size = || value.strip_suffix(['b', 'B']).unwrap_or(value).into();
        match key {
            "walltime" | "cput" | "pcput" => meant.push((Time, value.into())),
            "mem" => meant.push((Mem, size())),
            "file" => meant.push((Tmp, size())),
            "nice" => meant.push((Nice, value.into())),
            "proc" => meant.push((Constraint, value.into())),
            "select" => meant.push((Nodes, value.into())),
            "ncpus" => meant.push((Mincpus, value.into())),
            "mpiprocs" => meant.push((NtasksPerNode, value.into())),
            "nodes" => meant.extend(nodes(value)),
            "naccelerators" => gpus = Some(value),
            "accelerator" if value.eq_ignore_ascii_case("true") => gpus = gpus.or(Some("1")),
            _ => {}
        }
    }
    let count = |wanted| {
        meant
            .iter()
            .rfind(|(option, _)| *option == wanted)?
            .1
            .parse::<u32>()
            .ok()
    };
    if let [Some(_), Some(cpus), Some(tasks @ 1..)] = [Nodes, Mincpus, NtasksPerNode].map(count)
        && cpus > tasks
    {
        meant.push((CpusPerTask, (cpus / tasks).to_string()));
    }
    meant.extend(gpus.map(|count| (Gres, format!("gpu:{count}"))));
    meant
}

/// Whether a part of `nodes=` is taken for a node's name, as a property is too.
pub fn is_host(part: &str) -> bool {
    part.starts_with(char::is_alphabetic) && !part.starts_with("ppn=") && !part.starts_with("gpus=")
}

/// `2:ppn=4:gpus=1`, or `n1+n2`.
fn nodes(text: &str) -> Vec<(JobOption, String)> {
    let parts = || text.split([':', '+']);
    let sum = |key| {
        let counts = parts().filter_map(|part| part.strip_prefix(key)?.parse::<u32>().ok());
        counts.fold(0, u32::saturating_add)
    };
    let (count, each) = (sum(""), sum("ppn="));
    let hosts: Vec<&str> = parts().filter(|part| is_host(part)).collect();
    let meant = [
        parts()
            .filter_map(|part| part.strip_prefix("gpus="))
            .next_back()
            .map(|gpus| (GpusPerNode, gpus.into())),
        (count > 0).then(|| (Nodes, count.to_string())),
        (each > 0).then(|| (Ntasks, each.saturating_mul(count.max(1)).to_string())),
        (!hosts.is_empty()).then(|| (Nodelist, hosts.join(","))),
    ];
    meant.into_iter().flatten().collect()
}
