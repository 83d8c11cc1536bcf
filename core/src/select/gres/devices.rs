//! Picks whole devices on one node: first those near the job's cores, then the others.

use alloc::vec;
use alloc::vec::Vec;

use super::offer::Part;
use super::supply::Supply;

/// Where to look for devices: on one socket, or among those that are tied to none.
pub(super) type Place = Option<usize>;

/// The devices picked for one request on one node.
pub(super) struct Picker<'a> {
    pub supply: Supply<'a>,
    pub part: &'a Part,
    /// How much of each device.
    pub picked: Vec<u64>,
    /// Present while `Links=` decides the order.
    by_links: Option<LinkOrder>,
}

/// Devices, sorted by their links to those already picked. Slurm puts the weakest first.
struct LinkOrder {
    devices: Vec<usize>,
    strength: Vec<i64>,
}

impl<'a> Picker<'a> {
    pub fn new(supply: Supply<'a>, part: &'a Part) -> Self {
        Self {
            supply,
            part,
            picked: vec![0; supply.stock.devices],
            by_links: None,
        }
    }

    pub fn count(&self) -> u64 {
        self.picked.iter().sum()
    }

    /// Whether the node's offer listed the device in that place.
    pub fn lies_in(&self, device: usize, place: Place) -> bool {
        self.supply.stock.group_of(device).is_some_and(|group| {
            let there = place.map_or(group.sockets.is_empty(), |socket| {
                group.sockets.contains(&socket) && !self.part.closed.contains(socket)
            });
            let wanted = self.supply.request.kind.accepts(group.model.as_deref());
            there && wanted && self.supply.free(group) > 0
        })
    }

    /// `--gres` and `--gpus-per-node`: each socket's share is in proportion to the job's cores there.
    pub fn per_node(&mut self, cores: &[u64], bound: bool) -> u64 {
        let wanted = self.supply.request.per_node;
        let per_core = wanted as f64 / cores.iter().sum::<u64>() as f64;
        self.follow_links();
        for socket in in_use(cores) {
            let share = (cores[socket] as f64 * per_core) as u64;
            self.fill(wanted.min(self.count() + share), [Some(socket)]);
        }
        self.fill_near(cores, wanted);
        if !bound {
            self.fill(wanted, unused(cores).map(Some));
        }
        wanted
    }

    pub fn per_socket(&mut self, cores: &[u64], asked_sockets: Option<u32>, bound: bool) -> u64 {
        let each = self.supply.request.per_socket;
        let sockets = self.sockets_to_serve(cores, asked_sockets.unwrap_or(0) as usize);
        let wanted = each.saturating_mul(in_use(&sockets).count() as u64);
        self.follow_links();
        for socket in in_use(&sockets) {
            self.take(each, Some(socket));
        }
        self.fill_near(&sockets, wanted);
        if !bound {
            self.fill(wanted, unused(&sockets).map(Some));
        }
        wanted
    }

    /// The sockets with cores, and further ones if they are fewer than `--sockets-per-node`.
    fn sockets_to_serve(&self, cores: &[u64], asked: usize) -> Vec<u64> {
        let mut sockets = cores.to_vec();
        let listed =
            |socket| (0..self.picked.len()).filter(move |&d| self.lies_in(d, Some(socket)));
        let free = |socket| {
            listed(socket)
                .filter(|&d| !self.supply.used.holds(d))
                .count() as u64
        };
        let have = in_use(cores).count();
        if have < asked {
            let rich = unused(cores).filter(|&s| free(s) >= self.supply.request.per_socket);
            rich.take(asked - have)
                .for_each(|socket| sockets[socket] = 1);
        }
        sockets
    }

    pub fn per_task(&mut self, tasks: &[u64], all_tasks: u64, bound: bool) -> u64 {
        let each = self.supply.request.per_task;
        let wanted = each.saturating_mul(all_tasks);
        self.follow_links();
        for socket in in_use(tasks) {
            let share = each.saturating_mul(tasks[socket]);
            self.fill(
                wanted.min(self.count().saturating_add(share)),
                [Some(socket)],
            );
        }
        self.fill(wanted, [None]);
        if !bound {
            self.fill(wanted, (0..tasks.len()).map(Some));
        }
        wanted
    }

    /// `--gpus`: up to `most` devices near the job's cores, and at least one wherever it lies.
    pub fn toward_job(&mut self, cores: &[u64], most: u64, bound: bool) {
        let linked = !self.supply.stock.links.is_empty();
        let wanted = if most > 1 && linked {
            u16::MAX.into()
        } else {
            most.max(1)
        };
        let per_core = wanted as f32 / cores.iter().sum::<u64>() as f32;
        for socket in in_use(cores) {
            let share = (cores[socket] as f32 * per_core) as u64;
            self.fill(wanted.min(self.count() + share), [Some(socket)]);
        }
        self.fill_near(cores, wanted);
        if !bound {
            self.fill(1, unused(cores).map(Some));
        }
        self.keep_best_linked(most.max(1));
    }

    /// Takes up to `missing` more from any socket, and returns how many that was.
    pub fn top_up(&mut self, missing: u64) -> u64 {
        let before = self.count();
        self.follow_links();
        let places = (0..self.part.near.len()).map(Some).chain([None]);
        let wanted = before.saturating_add(missing);
        self.fill(wanted, places);
        self.count() - before
    }

    /// Keeps one end of the strongest link, and the devices that are best linked to it.
    fn keep_best_linked(&mut self, most: u64) {
        let stock = self.supply.stock;
        let mut held: Vec<usize> = in_use(&self.picked).collect();
        let pairs = (held.iter().enumerate())
            .flat_map(|(at, &from)| held[at + 1..].iter().map(move |&to| (from, to)));
        let strongest = pairs.min_by_key(|&(from, to)| -stock.link(from, to));
        let Some((hub, _)) = strongest else { return };
        let extra = held.len().saturating_sub(most as usize);
        held.retain(|&device| device != hub);
        held.sort_by_key(|&device| stock.link(hub, device));
        for &device in held.iter().take(extra) {
            self.picked[device] = 0;
        }
    }

    fn fill_near(&mut self, cores: &[u64], wanted: u64) {
        let places = [None].into_iter().chain(in_use(cores).map(Some));
        self.fill(wanted, places);
    }

    /// Takes from each place in turn until the count is `target`.
    fn fill(&mut self, target: u64, places: impl IntoIterator<Item = Place>) {
        for place in places {
            self.take(target.saturating_sub(self.count()), place);
        }
    }

    fn take(&mut self, mut count: u64, place: Place) {
        let mut at = 0;
        while count > 0 && at < self.picked.len() {
            let device = self.by_links.as_ref().map_or(at, |order| order.devices[at]);
            at += 1;
            if self.picked[device] == 0
                && !self.supply.used.holds(device)
                && self.lies_in(device, place)
            {
                self.picked[device] = 1;
                count -= 1;
                if self.by_links.is_some() {
                    self.add_links([device]);
                    // Slurm starts over at the second device of the new order.
                    at = 1;
                }
            }
        }
    }

    fn follow_links(&mut self) {
        let devices = self.picked.len();
        self.by_links = (!self.supply.stock.links.is_empty()).then(|| LinkOrder {
            devices: (0..devices).collect(),
            strength: vec![0; devices],
        });
        self.add_links(in_use(&self.picked).collect::<Vec<_>>());
    }

    fn add_links(&mut self, picked: impl IntoIterator<Item = usize>) {
        let Some(LinkOrder { devices, strength }) = &mut self.by_links else {
            return;
        };
        for from in picked {
            for (to, sum) in strength.iter_mut().enumerate() {
                if to != from && !self.supply.used.holds(to) {
                    *sum += i64::from(self.supply.stock.link(from, to));
                }
            }
        }
        devices.sort_by_key(|&device| strength[device]);
    }
}

/// The places in a list of counts whose count is above zero.
pub(super) fn in_use(counts: &[u64]) -> impl Iterator<Item = usize> + '_ {
    (0..counts.len()).filter(|&at| counts[at] > 0)
}

pub(super) fn unused(counts: &[u64]) -> impl Iterator<Item = usize> + '_ {
    (0..counts.len()).filter(|&at| counts[at] == 0)
}
