//! What each socket is to one request: "The sockets that are needed" in `docs/rules/node-gres.md`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::Found;
use super::demand::Demand;
use crate::model::arrange::Arrange;
use crate::select::gres::offer::{Part, saturating_sum};

pub struct Sockets {
    each: Vec<Socket>,
    /// The untied devices, and the yield of all giving sockets.
    pub devices: u64,
    pub remaining: u64,
    pub working: u64,
}

#[derive(Default)]
pub struct Socket {
    pub number: usize,
    is_short: bool,
    is_poor: bool,
    /// It is poor, and has no core left although the node had some to forfeit.
    is_forfeited: bool,
    pub is_needed: bool,
    /// Its yield if it is giving, or else zero.
    gives: u64,
    pub forfeited: u64,
    pub remaining: u64,
    pub working: u64,
}

impl Sockets {
    pub fn new(demand: &Demand, found: &Found, part: &Part) -> Self {
        let mut each: Vec<Socket> = (0..found.cores.len())
            .map(|number| Socket {
                number,
                ..Socket::default()
            })
            .collect();
        each.arrange_by_key(|socket| Reverse(found.cores[socket.number]));
        let mut above = Outranking::default();
        for socket in &mut each {
            *socket = Socket::new(socket.number, demand, found, part, above);
            above.forfeited += socket.forfeited;
            above.gives = above.gives.saturating_add(socket.gives);
        }
        each.arrange_by_key(|socket| socket.number);
        Self {
            devices: saturating_sum([part.untied, above.gives]),
            remaining: each.iter().map(|socket| socket.remaining).sum(),
            working: each.iter().map(|socket| socket.working).sum(),
            each,
        }
    }

    /// The lowest first.
    pub fn iter(&self) -> impl Iterator<Item = &Socket> {
        self.each.iter()
    }

    /// Those that this request needs.
    pub fn needed(&self) -> impl Iterator<Item = usize> {
        let needed = self.iter().filter(|socket| socket.is_needed);
        needed.map(|socket| socket.number)
    }

    pub fn forfeits_a_socket(&self) -> bool {
        self.iter().any(|socket| socket.is_forfeited)
    }

    pub fn losing_devices(&self, demand: &Demand) -> impl Iterator<Item = usize> {
        let loses = |socket: &&Socket| socket.is_short || (socket.is_poor && demand.is_bound);
        self.iter().filter(loses).map(|socket| socket.number)
    }
}

/// The sums over the sockets that outrank one.
#[derive(Clone, Copy, Default)]
struct Outranking {
    forfeited: u64,
    gives: u64,
}

impl Socket {
    fn new(number: usize, demand: &Demand, found: &Found, part: &Part, above: Outranking) -> Self {
        let (cores, keeps_to_devices) = (found.cores[number], demand.keeps_to_devices());
        let yields = match keeps_to_devices {
            true => part.on(number).min(demand.units_on(cores * demand.threads)),
            false => part.on(number),
        };
        let within_reach = yields.saturating_add(part.untied);
        let is_short = within_reach < demand.request.per_socket;
        let is_poor = is_short || within_reach == 0;
        let most_forfeited = match is_poor {
            true => forfeitable(demand, found) - above.forfeited,
            false => 0,
        };
        let forfeited = cores.min(most_forfeited);
        let remaining = cores - forfeited;
        let is_bare = keeps_to_devices && remaining == 0;
        let gives = if is_poor || is_bare { 0 } else { yields };
        let is_needed = match part.untied {
            0 => gives > 0 && above.gives < demand.ceiling(),
            _ => !is_bare,
        };
        let works = !keeps_to_devices || is_needed || found.needed.contains(number);
        Self {
            number,
            is_short,
            is_poor,
            is_forfeited: most_forfeited > 0 && remaining == 0,
            is_needed,
            gives,
            forfeited,
            remaining,
            working: if works { remaining } else { 0 },
        }
    }
}

/// The most cores that the poor sockets forfeit together.
fn forfeitable(demand: &Demand, found: &Found) -> u64 {
    let all: u64 = found.cores.iter().sum();
    match demand.first_attempt {
        true => all.saturating_sub(demand.cores_for_tasks(found.tasks.least)),
        false => 0,
    }
}
