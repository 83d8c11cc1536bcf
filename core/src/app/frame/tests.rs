//! A large cluster's frames: searching, filtering, scrolling and the close-up.

use crate::app::*;

/// Jobs 1 to 40 fill `c01` to `c40` for 100 days, but for job 7, which ends in 70 minutes. Job 41
/// runs on `g1`, array 42 waits for the rest of its GPUs, job 44 waits for `cpu`, and 45 to 144 are held.
fn site() -> Session {
    let mut text = String::from(
        "-- slurm.conf --\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\nGresTypes=gpu\n\
         NodeName=c[01-20] CPUs=96 RealMemory=190000\nNodeName=c[21-39] CPUs=96 RealMemory=191500\n\
         NodeName=c40 CPUs=96 RealMemory=96000\nNodeName=g[1-2] CPUs=8 RealMemory=8000 Gres=gpu:2\n\
         PartitionName=cpu Nodes=c[01-40] Default=YES\nPartitionName=gpu Nodes=g[1-2]\n\
         DownNodes=g2 State=DRAIN Reason=\"loose fan\"\n\
         -- gres.conf --\nNodeName=g[1-2] Name=gpu File=/dev/nvidia[0-1]\n-- commands --\n",
    );
    for node in 1..=40 {
        let limit = if node == 7 { "70" } else { "100-0" };
        text += &format!("ann$ sbatch -w c{node:02} -n96 -t {limit}\n");
    }
    text += "bob$ sbatch -p gpu --gres=gpu:1 --mem=6000 -t60\nbob$ sbatch -p gpu --gres=gpu:1 -a 1-5 -t60\nschedule\n";
    text += "cat$ sbatch -n96 -t30 -J first\n";
    for place in 0..100 {
        text += &format!("cat$ sbatch -H -n{} -t30\n", 1 + place % 96);
    }
    let mut session = Session::new(&(text + "backfill\n"));
    while !session.work().finished {}
    session
}

fn filtered(filter: Filter) -> Focus {
    Focus {
        filter,
        ..Focus::default()
    }
}

fn about(job: &str) -> Focus {
    Focus {
        job: Some(job.into()),
        close_up: true,
        ..Focus::default()
    }
}

fn jobs(queue: &Queue) -> Vec<&str> {
    let rows = queue.waiting.iter().chain(&queue.running);
    rows.chain(&queue.ended).map(|row| &*row.job).collect()
}

#[test]
fn scrolling_reaches_every_row_once_in_any_order() {
    let mut session = site();
    for (by, is_reversed) in [(SortKey::Queue, false), (SortKey::Cpus, true)] {
        let mut focus = Focus {
            order: Order { by, is_reversed },
            ..about("41")
        };
        let mut seen: Vec<String> = Vec::new();
        while seen.len() < 144 {
            focus.first_row = seen.len() as u32;
            let queue = session.rows(&Address::END, &focus);
            assert_eq!((queue.total(), jobs(&queue).len()), (144, 60));
            seen.truncate(queue.first_row as usize);
            seen.extend(jobs(&queue).into_iter().map(String::from));
        }
        let queue = session.rows(
            &Address::END,
            &Focus {
                first_row: 0,
                ..focus
            },
        );
        assert_eq!(seen[queue.chosen_row.unwrap() as usize], "41");
        assert_eq!(is_reversed, queue.waiting[2].request == "95 CPUs");
        seen.sort();
        seen.dedup();
        assert_eq!(seen.len(), 144);
    }
}

#[test]
fn a_filter_narrows_the_queue_the_map_and_the_timeline_together() {
    let mut session = site();
    let frame = session.frame(&Address::END, &filtered(Filter::of(Field::User, "bob")));
    assert_eq!(jobs(&frame.queue), ["42_2", "41", "42_1"]);
    assert_eq!(
        (frame.map.summary.nodes, &*frame.map.groups[0].names),
        (2, "g[1-2]")
    );
    let lanes: Vec<&str> = frame
        .timeline
        .lanes
        .iter()
        .map(|lane| &*lane.names)
        .collect();
    assert_eq!(lanes, ["g1"]);

    let frame = session.frame(&Address::END, &filtered(Filter::jobs("", ["42"])));
    assert_eq!(jobs(&frame.queue), ["42_2", "42_1"]);
    assert_eq!(frame.map.groups[0].nodes[0].faded_jobs, ["41"]);
    assert!((frame.timeline.bars.iter()).all(|bar| bar.is_faded == (bar.label == "41")));

    let mut listed = |terms: &[&str]| {
        let terms = terms.iter().filter_map(|term| Term::parse(term));
        let focus = filtered(terms.fold(Filter::default(), Filter::with));
        jobs(&session.rows(&Address::END, &focus)).join(" ")
    };
    assert_eq!(listed(&["node:c[07-08]"]), "44 7 8");
    assert_eq!(listed(&["node:c[07-08]", "state:running"]), "7 8");
    assert_eq!(listed(&["job:42_[2-5],9", "job:3"]), "42_2 3 9");
    assert_eq!(listed(&["user:ann", "partition:gpu"]), "");
}

#[test]
fn the_search_finds_each_kind_of_thing() {
    let mut session = site();
    for (typed, first) in [
        ("14", "job:14"),
        (" job 144 ", "job:144"),
        ("42_4", "job:42_4"),
        ("42_[2-", "job:42"),
        ("BO", "user:bob"),
        ("gpu", "partition:gpu"),
        ("c07", "node:c07"),
        ("c[38-45]", "node:c[38-40]"),
        ("(JobHeldUser)", "reason:JobHeldUser"),
        ("fan", "node:g2"),
        ("name:f", "name:first"),
    ] {
        let found = session.search(&Address::END, typed).best;
        assert_eq!(found[0].term.written(), first, "{typed}");
    }
    assert_eq!(session.search(&Address::END, "zzz"), Matches::default());
    let early = session.search(&Address::default(), "41").best;
    assert_eq!(
        early[0].leads_to,
        Lead::LaterQuestion(Subject::Job("41".into()))
    );
}

#[test]
fn nodes_within_a_hundredth_of_each_others_memory_are_alike() {
    let map = site().frame(&Address::END, &Focus::default()).map;
    let groups: Vec<_> = map
        .groups
        .iter()
        .map(|group| (&*group.names, &*group.hardware))
        .collect();
    assert_eq!(
        groups[..2],
        [
            ("c[01-39]", "96 cores, about 186 GB"),
            ("c40", "96 cores, 96000 MB")
        ]
    );
    let tile = &map.groups[2].tiles[0];
    assert_eq!(
        (tile.cpus.used, tile.memory.used, tile.gpus.used),
        (2, 6100, 2)
    );
}

#[test]
fn the_timeline_opens_on_the_hours_and_nodes_of_the_chosen_job() {
    let timeline = site().timeline(&Address::END, &about("44"));
    assert!(timeline.extent.whole.1 > 100 * 86_400);
    assert!((-3600..=0).contains(&timeline.from) && (5400..3 * 3600).contains(&timeline.to));
    assert!(timeline.lanes.len() == 10 && timeline.lanes.iter().any(|lane| lane.names == "c07"));
    assert!((timeline.bars.iter()).any(|bar| bar.kind == BarKind::Plan && bar.label == "44"));
}

#[test]
fn jobs_without_a_bar_still_fill_their_lanes() {
    let mut session = Session::new(
        "-- slurm.conf --\nNodeName=n[1-2] CPUs=250\nPartitionName=p Nodes=ALL Default=YES\nSelectTypeParameters=CR_CPU\n\
         SchedulerParameters=default_queue_depth=500\n-- commands --\nsbatch -a 1-500 -t60\nschedule\n",
    );
    while !session.work().finished {}
    let timeline = session.timeline(&Address::END, &Focus::default());
    let percent: u8 = timeline.crowd.iter().map(|lane| lane[10]).sum();
    assert_eq!(timeline.extent.omitted, 100);
    assert!((40..=42).contains(&percent), "{percent}");
}

#[test]
fn a_saved_picture_holds_only_what_is_seen() {
    let focus = Focus::default();
    let svg = map_svg(&site().frame(&Address::END, &focus).map, &focus, 600);
    let saved = without_tips(&svg);
    assert!(svg.contains("loose fan") && !saved.contains("loose fan") && saved.contains(">g2<"));
}
