//! How much of one node's GRES is in use. The counters are stored, as Slurm's are, and not summed
//! from the running jobs.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::model::gres::{GresAllocation, GresStock};

/// What a faulty rebuild leaves in a counter.
const STALE: u64 = u64::MAX;

/// One set of counters for each of the node's stocks, or nothing while all are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeGres {
    counters: Option<Rc<Vec<Counters>>>,
    /// GPUs and their shares are counted as if they were different devices.
    pub is_unlinked: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Counters {
    pub total: u64,
    by_model: Vec<u64>,
    by_device: Vec<u64>,
}

static UNUSED: Counters = Counters {
    total: 0,
    by_model: Vec::new(),
    by_device: Vec::new(),
};

impl Counters {
    pub fn of_model(&self, model: usize) -> u64 {
        self.by_model.get(model).copied().unwrap_or(0)
    }

    pub fn of_devices(&self, devices: &Range<usize>) -> u64 {
        let counters = self.by_device.get(devices.clone());
        counters.map_or(0, |counters| counters.iter().sum())
    }

    pub fn holds(&self, device: usize) -> bool {
        self.by_device.get(device).is_some_and(|&count| count > 0)
    }

    pub fn is_stale(&self) -> bool {
        self.by_model.contains(&STALE)
    }

    fn is_zero(&self) -> bool {
        self.total == 0 && !self.is_stale()
    }
}

impl NodeGres {
    pub fn add(&mut self, stocks: &[GresStock], held: &[GresAllocation]) {
        self.change(stocks, held, |counters, model, held| {
            counters.apply(model, held, u64::saturating_add);
        });
    }

    pub fn remove(&mut self, stocks: &[GresStock], held: &[GresAllocation]) {
        self.change(stocks, held, |counters, model, held| {
            counters.apply(model, held, u64::saturating_sub);
        });
    }

    /// What a rebuild does after `add`, in the releases that have `rebuild_charges_no_consume`.
    pub fn charge_no_consume(&mut self, stocks: &[GresStock], held: &[GresAllocation]) {
        let never_consumed = |held: &&GresAllocation| {
            (stocks.iter()).any(|stock| stock.name == held.kind.name && stock.no_consume)
        };
        let held: Vec<GresAllocation> = held.iter().filter(never_consumed).cloned().collect();
        self.change(stocks, &held, |counters, model, _| {
            if let Some(model) = model {
                counters.by_model[model] = STALE;
            }
        });
    }

    /// A whole-node job is refused a node on which this holds.
    pub fn any_allocated(&self) -> bool {
        (self.counters.iter().flat_map(|all| all.iter())).any(|counters| counters.total > 0)
    }

    /// No request for GPUs finds more than so many.
    pub fn most_free_gpus(&self, stocks: &[GresStock]) -> u64 {
        let Some(at) = stocks.iter().position(GresStock::is_gpu) else {
            return 0;
        };
        let (stock, used) = (&stocks[at], self.of(at));
        let groups = stock.groups.iter();
        let free = groups.map(|group| group.count.saturating_sub(used.of_devices(&group.devices)));
        // Without groups, each type is counted by itself.
        let left = stock.total.saturating_sub(used.total);
        match stock.groups.is_empty() {
            true => left.saturating_mul(stock.models.len().max(1) as u64),
            false => free.fold(0, u64::saturating_add),
        }
    }

    pub(super) fn of(&self, stock: usize) -> &Counters {
        self.counters.as_ref().map_or(&UNUSED, |all| &all[stock])
    }

    fn change(
        &mut self,
        stocks: &[GresStock],
        held: &[GresAllocation],
        change: impl Fn(&mut Counters, Option<usize>, &GresAllocation),
    ) {
        if held.is_empty() {
            return;
        }
        let zeroed = || Rc::new(stocks.iter().map(Counters::zeroed).collect());
        let all = Rc::make_mut(self.counters.get_or_insert_with(zeroed));
        for held in held {
            if let Some(at) = stocks.iter().position(|stock| stock.name == held.kind.name) {
                let mut models = stocks[at].models.iter();
                let model = models.position(|(model, _)| Some(model) == held.kind.model.as_ref());
                change(&mut all[at], model, held);
            }
        }
        if all.iter().all(Counters::is_zero) {
            self.counters = None;
        }
    }
}

impl Counters {
    fn zeroed(stock: &GresStock) -> Self {
        Self {
            total: 0,
            by_model: vec![0; stock.models.len()],
            by_device: vec![0; stock.devices],
        }
    }

    fn apply(&mut self, model: Option<usize>, held: &GresAllocation, step: fn(u64, u64) -> u64) {
        if held.count == 0 {
            return;
        }
        self.total = step(self.total, held.count);
        if let Some(model) = model {
            self.by_model[model] = step(self.by_model[model], held.count);
        }
        for (counter, &count) in self.by_device.iter_mut().zip(&held.by_device) {
            *counter = step(*counter, count);
        }
    }
}
