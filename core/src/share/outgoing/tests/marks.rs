//! Marks are planted in all that the engine doesn't read, and none may leave.

use super::{Link, Outgoing, schedule};
use crate::api::{Figure, draw};
use crate::app::{Address, Focus, Session, jobs_csv, map_svg, timeline_svg};
use crate::model::scenario::Standing;
use crate::syntax::catalog::{Argument, Catalog};
use crate::syntax::commands::workload::Random;

const MARK: &str = "qzx";

struct Planter {
    random: Random,
    catalog: &'static Catalog,
}

impl Planter {
    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.random.below(items.len() as u32) as usize]
    }

    /// One in the shape of a word, a path, an address or a further setting.
    fn mark(&mut self) -> String {
        let shape = self.pick(&["#", "/home/#/run", "#@example.org", "key=#", "a,#:7"]);
        shape.replace('#', &format!("{MARK}{}", self.random.below(1000)))
    }

    /// A setting of this scope whose value the engine doesn't read, with a mark for a value.
    fn unread(&mut self, scope: &'static str) -> String {
        let entries = self.catalog.scope(scope).entries.iter();
        let is_option = |name: &str| name.starts_with('-');
        let names: Vec<&str> = entries
            .filter(|entry| matches!(entry.standing, Standing::Irrelevant | Standing::NotModelled))
            .filter(|entry| !is_option(entry.name) || entry.argument != Argument::None)
            .flat_map(|entry| entry.spellings())
            .collect();
        let name = self.pick(&names);
        let gap = if is_option(name) && name.len() == 2 {
            " "
        } else {
            "="
        };
        format!("{name}{gap}{}", self.mark())
    }

    /// `{scope}` becomes an unread setting of that scope, and `{}` a mark.
    fn plant(&mut self, template: &'static str) -> String {
        let piece = |(place, piece): (usize, &'static str)| match (place % 2, piece) {
            (0, text) => text.into(),
            (_, "") => self.mark(),
            (_, scope) => self.unread(scope),
        };
        template.split(['{', '}']).enumerate().map(piece).collect()
    }

    fn some(&mut self, count: usize, templates: &[&'static str]) -> String {
        let line = |_| {
            let template = *self.pick(templates);
            self.plant(template) + "\n"
        };
        (0..count).map(line).collect()
    }

    fn scenario(&mut self) -> String {
        let settings = [
            "{slurm.conf}",
            "# {}",
            "#{slurm.conf}",
            "KillWait=20 {slurm.conf} # {}",
            "{slurm.conf}\\\n{}",
            "Site{}={}",
            "{} {}",
            "SchedulerParameters=bf_window=2000,{SchedulerParameters},own{}",
            "SiteSecret={} NodeName={}",
            "PowerAction={} Program={}",
            "Include /etc/qzx/missing.conf",
        ];
        let commands = [
            "alice$ sbatch {sbatch} -n2 -t 9 /home/qzx/job.sh {} --key {}",
            "bob$ sbatch -t 30 --wrap 'export A={}; sleep 5m; {}; exit 2' {sbatch}",
            "bob$ sbatch -vo {} -c2 \\\n  {sbatch} --wrap='echo {}'",
            "bob$ sbatch --own-{}={} {} job.sh",
            "bob$ sbatch /home/qzx/missing.sh {}",
            "bob$ sbatch -J /home/qzx/run --wrap 'sleep 60'",
            "# carol$ sbatch --wrap 'export A={}'",
            "sbatch --wrap 'never closed {}",
            "bob$ srun -t 9 {sbatch} /home/qzx/run {}",
            "export A={}",
            "{} {}",
            "scontrol update JobId=1 {scontrol update job}",
            "scontrol update NodeName=n1 {scontrol update node}",
            "scontrol update NodeName=n3 State=DRAIN Reason='ask qzx@example.org'",
            "scontrol update PartitionName=main {PartitionName} Own{}",
            "scontrol update JobId=1 Comment {}",
            "scontrol create reservation StartTime=now+1hour Duration=5 Users=root Nodes=n1 {scontrol reservation}",
            "scontrol token {}",
            "sacctmgr add account physics {sacctmgr association}",
            "sacctmgr add qos fast {sacctmgr qos}",
            "sacctmgr add cluster qzx",
            "sacctmgr load {}",
            "squeue {squeue} {}",
            "squeue | mail {}",
            "scancel {}",
            "advance {}",
            "schedule",
            "backfill",
            "run 3",
        ];
        let script = [
            "#SBATCH {sbatch}",
            "#SBATCH --mem=100 # {}",
            "# {}",
            "##SBATCH {sbatch}",
            "#PBS -M {}",
            "  #SBATCH {sbatch}",
        ];
        let body = [
            "export A={}",
            "./run {} && sleep 3m",
            "#SBATCH {sbatch}",
            "exit 3 # {}",
            "cat <<END\n{}\nEND",
        ];
        [
            "A title\n-- slurm.conf --\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\nGresTypes=gpu\n".into(),
            self.some(8, &settings),
            self.plant("Include /etc/qzx/nodes.conf\nPartitionName=main Nodes=ALL Default=YES {PartitionName} # {}\n"),
            self.plant("-- /etc/qzx/nodes.conf --\nNodeName=n[1-3] CPUs=4 {NodeName} RealMemory=900 Gres=gpu:1 {}\n"),
            self.plant("-- gres.conf --\nName=gpu File=/opt/qzx/gpu0 Flags=own{} # {}\n"),
            self.plant("-- qzx.txt --\n{}\nMaxJobCount={}\n-- playground --\n# {}\n-- state --\n# {}\n"),
            self.plant("-- job.sh --\n#!/usr/bin/env {}\n"),
            self.some(3, &script),
            self.some(4, &body),
            "-- commands --\nsbatch -t 5 job.sh\n".into(),
            self.some(14, &commands),
            "schedule\nrun 10\n".into(),
        ]
        .concat()
    }
}

#[test]
fn no_mark_leaves_and_the_schedule_stays() {
    let seeds = std::env::var("SEEDS").map_or(40, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (random, catalog) = (Random(seed), Catalog::load());
        let scenario = Planter { random, catalog }.scenario();
        let mut link = Link::new(&scenario, None, None);
        link.pinned = Some(scenario.clone());
        let opened = Link::parse(&link.to_fragment().unwrap()).unwrap();
        let [file, renamed] = [false, true].map(|rename| Outgoing::of(&link, rename).link.scenario);
        assert_eq!(
            (&opened.scenario, opened.pinned.as_ref()),
            (&file, Some(&file))
        );

        let mut session = Session::new(&file);
        while !session.work().finished {}
        let table = jobs_csv(&session.records());
        let pictures = [Figure::Map, Figure::Timeline]
            .map(|figure| draw(&scenario, figure, None, Some("1"), 800));
        for text in [&file, &renamed, &table].into_iter().chain(&pictures) {
            assert!(!text.contains(MARK), "seed {seed}:\n{text}\nof\n{scenario}");
        }
        let played = schedule(&scenario);
        for copy in [file, renamed] {
            assert_eq!(
                schedule(&copy),
                played,
                "seed {seed}:\n{copy}\nof\n{scenario}"
            );
        }
    }
}

/// The app draws the scenario itself, so its pictures have the names and reasons that it shows.
#[test]
fn the_apps_pictures_hold_nothing_unread() {
    for seed in 0..10 {
        let (random, catalog) = (Random(seed), Catalog::load());
        let scenario = Planter { random, catalog }.scenario();
        let mut session = Session::new(
            &scenario
                .replace("-J /home/qzx", "-J ")
                .replace("ask qzx", "ask "),
        );
        while !session.work().finished {}
        let focus = Focus::default();
        let frame = session.frame(&Address::END, &focus);
        let pictures =
            map_svg(&frame.map, &focus, 800) + &timeline_svg(&frame.timeline, &focus, 800);
        assert!(!pictures.contains(MARK), "seed {seed}:\n{pictures}");
    }
}
