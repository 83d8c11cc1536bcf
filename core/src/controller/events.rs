//! What has happened to jobs so far.

use alloc::rc::Rc;
use alloc::vec::Vec;

use crate::model::allocation::Allocation;
use crate::model::ids::{JobId, NodeId};
use crate::model::job::JobState;
use crate::model::node_state::NodeState;
use crate::model::time::Instant;

#[derive(Clone, Debug)]
pub struct Event {
    pub time: Instant,
    pub job: JobId,
    pub kind: EventKind,
}

#[derive(Clone, Debug)]
pub enum EventKind {
    Submitted,
    /// Also where a running job goes on with fewer nodes.
    Started {
        allocation: Rc<Allocation>,
    },
    /// It was chosen as a victim. What becomes of it follows, perhaps after a grace time.
    Preempted {
        by: JobId,
    },
    /// Having started, it waits for some of its nodes to boot.
    Configuring,
    /// Its nodes have booted, and it begins to run.
    Configured,
    /// The node was taken from it, in this state. Its requeue or its end follows.
    LostNode {
        node: NodeId,
        state: Rc<NodeState>,
    },
    Suspended,
    Resumed,
    /// It has been resumed so often that its further turns are not logged.
    TakesTurns,
    /// It lost its nodes, if it had any, and waits again.
    Requeued,
    Ended(JobState),
}

const PAGE_SIZE: usize = 256;

/// Clones share all but the last page.
#[derive(Clone, Debug, Default)]
pub struct EventLog {
    pages: Vec<Rc<Vec<Event>>>,
}

impl EventLog {
    pub fn push(&mut self, event: Event) {
        match self.pages.last_mut().filter(|page| page.len() < PAGE_SIZE) {
            Some(page) => Rc::make_mut(page).push(event),
            None => self.pages.push(Rc::new(alloc::vec![event])),
        }
    }

    pub fn count(&self) -> usize {
        let last = self.pages.last();
        last.map_or(0, |page| (self.pages.len() - 1) * PAGE_SIZE + page.len())
    }

    /// Oldest first, leaving out the first `count`.
    pub fn since(&self, count: usize) -> impl Iterator<Item = &Event> {
        let pages = self.pages.iter().skip(count / PAGE_SIZE);
        pages.flat_map(|page| page.iter()).skip(count % PAGE_SIZE)
    }
}
