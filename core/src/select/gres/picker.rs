//! Which whole devices one node gives a request.
//!
//! The rules are in `docs/rules/devices.md`, from "Per node" to "Links". The settings are `--gres`,
//! the `--gpus` options, `--sockets-per-node` and `Links` in `gres.conf`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::source::{CountPer, DevicePlace, Source};
use super::task_estimate::TaskEstimate;
use crate::model::arrange::Arrange;
use crate::model::gres::DeviceGroup;
use crate::model::release::Rules;

pub(super) struct DevicePicker<'s, 'a> {
    source: &'s mut Source<'a>,
    /// Every device, in the order of the search, with its group while it is available.
    list: Vec<(usize, Option<&'a DeviceGroup>)>,
    follows_links: bool,
    follows_cores: bool,
    /// More devices than the count, for the job's restricted cores, turn the count into all.
    overshoots: bool,
}

impl<'s, 'a> DevicePicker<'s, 'a> {
    pub fn by_index(source: &'s mut Source<'a>, rules: &Rules) -> Self {
        let devices = 0..source.supply.stock.devices;
        let mut list: Vec<_> = devices.map(|device| (device, None)).collect();
        for group in source.groups() {
            for device in group.devices.clone() {
                let is_taken = source.supply.used.holds(device) || source.given_of(device) > 0;
                list[device].1 = (!is_taken && !source.supply.is_closed(device)).then_some(group);
            }
        }
        Self {
            source,
            list,
            follows_links: false,
            follows_cores: rules.devices_follow_cores,
            overshoots: rules.keeps_surplus_restricted,
        }
    }

    /// By index too, on a node without `Links`.
    pub fn by_links(source: &'s mut Source<'a>, rules: &Rules) -> Self {
        let mut picker = Self::by_index(source, rules);
        picker.follows_links = picker.has_links();
        if picker.follows_links {
            picker.sort_by_strength();
        }
        picker
    }

    /// Gives what it can of a count, and returns what that count comes to.
    pub fn give(mut self, count: CountPer, sockets_per_node: Option<u32>) -> u64 {
        let asked = self.source.asked(count);
        self.give_with_cores();
        match count {
            CountPer::Node => self.per_node(self.goal(asked)),
            CountPer::Socket => return self.per_socket(sockets_per_node.unwrap_or(0) as usize),
            CountPer::Task(estimate) => self.per_task(estimate, self.goal(asked)),
        }
        asked
    }

    /// Gives the node's part of a count per job.
    pub fn give_part(mut self, part: u64) {
        let own = self.source.own_sockets();
        self.give_with_cores();
        if self.has_links() && part > 1 {
            self.fill_near(&own, u64::MAX);
            self.keep_best_linked(part as usize);
        } else if !self.follows_cores {
            self.fill_near(&own, part);
        } else {
            let rest = part.saturating_sub(self.source.given());
            let per_core = rest as f32 / self.source.cores.iter().sum::<u64>() as f32;
            self.in_proportion(&own, part, |cores| (cores as f32 * per_core) as u64);
        }
        self.fill_from(self.source.other_sockets(&own), 1);
    }

    /// Gives up to `count` more, wherever they lie.
    pub fn give_more(mut self, count: u64) {
        let goal = self.source.given().saturating_add(count);
        self.fill_from(0..self.source.cores.len(), goal);
        self.fill(DevicePlace::Untied, goal);
    }

    /// "The GPUs go with the cores" in `docs/rules/restricted-cores.md`.
    fn give_with_cores(&mut self) {
        for socket in 0..self.source.with_cores.len() {
            self.add(socket, self.with_cores(socket), u64::MAX);
        }
    }

    fn goal(&self, count: u64) -> u64 {
        match self.overshoots && self.source.given() > count {
            true => u64::MAX,
            false => count,
        }
    }

    fn with_cores(&self, socket: usize) -> u64 {
        self.source.with_cores.get(socket).copied().unwrap_or(0)
    }

    fn per_node(&mut self, count: u64) {
        let own = self.source.own_sockets();
        let rest = count.saturating_sub(self.source.given());
        let per_core = rest as f64 / self.source.cores.iter().sum::<u64>() as f64;
        if self.follows_cores {
            self.in_proportion(&own, count, |cores| (cores as f64 * per_core) as u64);
        } else {
            self.fill(DevicePlace::Untied, count.min(1));
            self.in_proportion(&own, count, |_| 1);
        }
        self.fill_from(self.source.other_sockets(&own), count);
    }

    fn per_socket(&mut self, fewest_sockets: usize) -> u64 {
        let each = self.source.supply.request.per_socket;
        let mut served = self.source.own_sockets();
        let has_count = |socket: &usize| {
            let available = self.available(DevicePlace::Socket(*socket), 0);
            self.source.cores[*socket] == 0 && available.count() as u64 >= each
        };
        let lacking = fewest_sockets.saturating_sub(served.len());
        served.extend((0..self.source.cores.len()).filter(has_count).take(lacking));
        served.sort_unstable();
        let sum = each.saturating_mul(served.len() as u64);
        let most = if self.overshoots { u64::MAX } else { sum };
        for socket in &served {
            self.add(*socket, each.saturating_sub(self.with_cores(*socket)), most);
        }
        let goal = self.goal(sum);
        self.fill_near(&served, goal);
        self.fill_from(self.source.other_sockets(&served), goal);
        sum
    }

    fn per_task(&mut self, estimate: &TaskEstimate, sum: u64) {
        let each = self.source.supply.request.per_task;
        for socket in estimate.sockets() {
            let count = each.saturating_mul(estimate.by_socket[socket]);
            self.add(socket, count, sum);
        }
        self.fill(DevicePlace::Untied, sum);
        self.fill_from(self.source.other_sockets(&[]), sum);
    }

    /// Each own socket gives the `share` of its cores, and the rest comes from near by.
    fn in_proportion(&mut self, own: &[usize], goal: u64, share: impl Fn(u64) -> u64) {
        for socket in own {
            self.add(*socket, share(self.source.cores[*socket]), goal);
        }
        self.fill_near(own, goal);
    }

    fn add(&mut self, socket: usize, count: u64, goal: u64) {
        let with_count = self.source.given().saturating_add(count);
        self.fill(DevicePlace::Socket(socket), with_count.min(goal));
    }

    fn fill_near(&mut self, own: &[usize], goal: u64) {
        self.fill(DevicePlace::Untied, goal);
        self.fill_from(own.iter().copied(), goal);
    }

    fn fill_from(&mut self, sockets: impl IntoIterator<Item = usize>, goal: u64) {
        for socket in sockets {
            self.fill(DevicePlace::Socket(socket), goal);
        }
    }

    /// Picks in one place until the node has given `goal` devices in all.
    fn fill(&mut self, place: DevicePlace, goal: u64) {
        let mut from = 0;
        while self.source.given() < goal {
            let Some(at) = self.available(place, from).next() else {
                return;
            };
            self.list[at].1 = None;
            self.source.give(self.list[at].0, 1);
            from = at + 1;
            if self.follows_links {
                self.sort_by_strength();
                from = 1;
            }
        }
    }

    /// The entries of the list, from one on, whose devices are available in a place.
    fn available(&self, place: DevicePlace, from: usize) -> impl Iterator<Item = usize> {
        let lies_there = move |group| self.source.lies(group, place);
        (from..self.list.len()).filter(move |at| self.list[*at].1.is_some_and(lies_there))
    }

    fn has_links(&self) -> bool {
        !self.source.supply.stock.links.is_empty()
    }

    fn picked(&self) -> Vec<usize> {
        let devices = 0..self.list.len();
        devices
            .filter(|device| self.source.given_of(*device) > 0)
            .collect()
    }

    fn sort_by_strength(&mut self) {
        let (supply, picked) = (self.source.supply, self.picked());
        self.list.arrange_by_key(|&(device, _)| {
            let links = picked.iter().map(|from| supply.stock.link(*from, device));
            match supply.used.holds(device) {
                true => 0,
                false => links.map(i64::from).sum(),
            }
        });
    }

    /// Keeps the lower end of the strongest link, and the devices best linked to that.
    fn keep_best_linked(&mut self, count: usize) {
        let (stock, mut picked) = (self.source.supply.stock, self.picked());
        let strongest_upward = |at: &usize| {
            let higher = picked[at + 1..].iter();
            Reverse(higher.map(|to| stock.link(picked[*at], *to)).max())
        };
        let Some(at) = (0..picked.len()).min_by_key(strongest_upward) else {
            return;
        };
        let surplus = picked.len().saturating_sub(count);
        let kept = picked.remove(at);
        picked.arrange_by_key(|device| stock.link(kept, *device));
        for device in &picked[..surplus] {
            self.source.take_back(*device);
        }
    }
}
