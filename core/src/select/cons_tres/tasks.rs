//! How many of a job's tasks, and so of its CPUs, go on each of its nodes.

use alloc::vec::Vec;

use crate::model::command::Spread;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::select::fit::{NodeFit, node_count};
use crate::select::request::SelectRequest;

/// One node, or each of a fit's nodes, while tasks are dealt out.
#[derive(Clone, Copy)]
pub struct Hand {
    nodes: u32,
    pub tasks: u32,
    pub cpus: u32,
    offered_cpus: u32,
    cpus_per_core: u32,
    /// By the node's GRES.
    device_limit: Option<u32>,
    /// By `--ntasks-per-node` or an arbitrary distribution.
    task_limit: u32,
}

pub struct Dealer<'s, 'a> {
    ask: &'s SelectRequest<'a>,
    pub hands: Vec<Hand>,
    total: u32,
    deck: Deck,
}

/// The tasks that are not dealt yet.
struct Deck {
    left: u32,
    cpus_each: u32,
    /// They ran out among the nodes of one hand, which must then be dealt to one by one.
    is_uneven: bool,
}

impl Deck {
    /// Gives each of the hand's nodes so many tasks, or as many as are left.
    #[inline]
    fn deal(&mut self, hand: &mut Hand, tasks: u32) -> u32 {
        let tasks = tasks.min(self.left);
        hand.give(tasks, self.cpus_each);
        let dealt = tasks.saturating_mul(hand.nodes);
        self.is_uneven |= dealt > self.left;
        self.left = self.left.saturating_sub(dealt);
        tasks
    }
}

impl<'s, 'a> Dealer<'s, 'a> {
    /// `offered` gives the CPUs that each node can take.
    pub fn new(
        ask: &'s SelectRequest<'a>,
        fits: &[NodeFit],
        offered: impl Fn(&NodeFit) -> u32,
    ) -> Self {
        let request = ask.request;
        let chooser_set_limits = fits.iter().any(|fit| fit.max_tasks > 0);
        let hand = |(place, fit): (usize, &NodeFit)| {
            let limits = [
                request.tasks_per_node,
                request.arbitrary_tasks.get(place).copied(),
            ];
            Hand {
                nodes: fit.count,
                tasks: 0,
                cpus: 0,
                offered_cpus: offered(fit),
                cpus_per_core: ask.config.node(fit.node).shape.cpus_per_core(),
                device_limit: if ask.gres.counts_per_task() {
                    fit.offer.gres.task_limit(&ask.gres)
                } else {
                    chooser_set_limits.then_some(fit.max_tasks)
                },
                task_limit: limits.into_iter().flatten().min().unwrap_or(u32::MAX),
            }
        };
        let total = task_count(ask, fits).max(1);
        Self {
            ask,
            hands: fits.iter().enumerate().map(hand).collect(),
            total,
            deck: Deck {
                left: total,
                cpus_each: ask.cpus_per_task,
                is_uneven: false,
            },
        }
    }

    pub fn is_uneven(&self) -> bool {
        self.deck.is_uneven
    }

    /// For a job that has all of its nodes' CPUs whatever its tasks.
    pub fn deal_on_whole_nodes(&mut self) -> Result<(), PlacementObstacle> {
        let (per_task, plane) = (self.ask.cpus_per_task, plane_size(self.ask).unwrap_or(1));
        for hand in &mut self.hands {
            hand.give(1, per_task);
            self.deck.left = self.deck.left.saturating_sub(hand.nodes);
        }
        while self.deck.left > 0 {
            let before = self.deck.left;
            for hand in &mut self.hands {
                let tasks = (hand.tasks % plane).max(1).min(hand.room(per_task));
                self.deck.deal(hand, tasks);
            }
            if self.deck.left == before {
                return Err(self.shortfall());
            }
        }
        self.hands
            .iter_mut()
            .for_each(|hand| hand.cpus = hand.offered_cpus);
        Ok(())
    }

    pub fn deal(&mut self, fits: &[NodeFit]) -> Result<(), PlacementObstacle> {
        let request = self.ask.request;
        let one_task_each =
            request.overcommit && !request.cpus_per_task_stated && !self.ask.gres.counts_per_task();
        match plane_size(self.ask).filter(|_| !one_task_each) {
            Some(size) => self.deal_planes(size)?,
            None => {
                self.deal_first_cores();
                if !one_task_each {
                    self.deal_by_core()?;
                }
            }
        }
        for (hand, fit) in self.hands.iter_mut().zip(fits) {
            hand.cpus = hand.cpus.max(fit.gres_cpus.min(hand.offered_cpus));
        }
        Ok(())
    }

    /// One task for each node, and then as many again as its last core has CPUs in use.
    fn deal_first_cores(&mut self) {
        let per_task = self.ask.cpus_per_task;
        for hand in self.hands.iter_mut().filter(|hand| hand.offered_cpus > 0) {
            self.deck.deal(hand, 1);
        }
        for hand in &mut self.hands {
            if hand.cpus_per_core == 1 {
                continue;
            }
            let tasks = hand.cpus % hand.cpus_per_core / per_task;
            self.deck.deal(hand, tasks.min(hand.allowed(per_task)));
        }
    }

    /// A core's worth of tasks for each node in turn, so that few cores are left half used.
    fn deal_by_core(&mut self) -> Result<(), PlacementObstacle> {
        let per_task = self.ask.cpus_per_task;
        while self.deck.left > 0 {
            let mut has_room = false;
            for hand in &mut self.hands {
                let tasks = (hand.cpus_per_core / per_task)
                    .max(1)
                    .min(hand.allowed(per_task));
                let holds_more = hand.room(per_task) > 1;
                has_room |= self.deck.deal(hand, tasks) > 0 && holds_more;
            }
            self.go_on(has_room)?;
        }
        Ok(())
    }

    fn deal_planes(&mut self, size: u32) -> Result<(), PlacementObstacle> {
        let per_task = self.ask.cpus_per_task;
        // The first node that its devices stop lifts their limit on all.
        let mut heeds_devices = true;
        while self.deck.left > 0 {
            let mut has_room = false;
            for hand in &mut self.hands {
                let by_devices = if heeds_devices {
                    hand.device_room()
                } else {
                    u32::MAX
                };
                let by_cpus = (hand.offered_cpus - hand.cpus).div_ceil(per_task);
                self.deck.deal(hand, size.min(by_devices).min(by_cpus));
                heeds_devices &= by_devices > 0;
                has_room |= hand.cpus < hand.offered_cpus;
            }
            self.go_on(has_room)?;
        }
        Ok(())
    }

    /// After a round that left no room, a limit that only follows from nearby cores is lifted.
    fn go_on(&mut self, has_room: bool) -> Result<(), PlacementObstacle> {
        if has_room || self.deck.left == 0 {
            return Ok(());
        }
        if self.ask.gres.counts_per_task()
            || self.hands.iter().all(|hand| hand.device_limit.is_none())
        {
            return Err(self.shortfall());
        }
        self.hands
            .iter_mut()
            .for_each(|hand| hand.device_limit = None);
        Ok(())
    }

    fn shortfall(&self) -> PlacementObstacle {
        PlacementObstacle::Tasks {
            asked: self.total,
            placed: self.total - self.deck.left,
        }
    }
}

impl Hand {
    fn give(&mut self, tasks: u32, cpus_each: u32) {
        self.tasks += tasks;
        self.cpus = self
            .cpus
            .saturating_add(tasks.saturating_mul(cpus_each))
            .min(self.offered_cpus);
    }

    /// The further tasks that its CPUs hold.
    fn room(&self, cpus_each: u32) -> u32 {
        (self.offered_cpus - self.cpus) / cpus_each
    }

    fn device_room(&self) -> u32 {
        self.device_limit
            .unwrap_or(u32::MAX)
            .saturating_sub(self.tasks)
    }

    fn allowed(&self, cpus_each: u32) -> u32 {
        self.room(cpus_each)
            .min(self.device_room())
            .min(self.task_limit.saturating_sub(self.tasks))
    }
}

pub fn plane_size(ask: &SelectRequest) -> Option<u32> {
    match ask.request.distribution.nodes {
        Some(Spread::Plane(size)) => Some(size.max(1)),
        _ => None,
    }
}

/// Unless the user gave a count, as many tasks as fill the CPUs that the job must have.
fn task_count(ask: &SelectRequest, fits: &[NodeFit]) -> u32 {
    let (request, nodes) = (ask.request, node_count(fits));
    let cpus = match (request.tasks_per_node, ask.tasks) {
        (Some(each), _) => return each.saturating_mul(nodes),
        (None, Some(tasks)) if request.tasks_stated => return tasks,
        (None, Some(tasks)) if request.overcommit => {
            tasks.min(fits.iter().map(|fit| fit.cpus * fit.count).sum())
        }
        (None, tasks) => {
            let on_nodes = nodes.saturating_mul(request.min_cpus_per_node.max(1));
            let for_gres = ask
                .gres
                .min_tasks_on(nodes)
                .max(ask.gres.min_cpus_on(nodes, tasks.unwrap_or(0)));
            on_nodes.max(for_gres).max(ask.min_cpus)
        }
    };
    cpus / ask.cpus_per_task
}
