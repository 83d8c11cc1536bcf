//! The nodes that fit, as the rules of `choosing-nodes.md` weigh and take them.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::allowance::Allowance;
use super::need::{JobNeed, JointWorth};
use super::worth;
use crate::model::arrange::Arrange;
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};
use crate::select::fit::{NodeFit, Offer, one_by_one};
use crate::select::node_rank::NodeRank;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

pub(super) struct NodePicker<'p, 'a> {
    pub request: &'p SelectRequest<'a>,
    pub trace: &'p mut Trace,
    /// Those that are not set aside.
    pub nodes: NodeSet,
    pub taken: NodeSet,
    /// The nodes and CPUs that `need` began with: the job's, or those of one segment.
    pub range: NodeRange,
    pub cpus: u32,
    pub need: JobNeed<'a>,
    pub allowance: Allowance,
    is_first_attempt: bool,
    entries: Vec<Entry>,
    /// Each node's place among the entries.
    places: Vec<u32>,
    /// The latest weighing, while it holds for a like node.
    latest: Option<(NodeId, Rc<Offer>)>,
    /// Nodes whose failed weighing has been noted.
    refused: NodeSet,
}

struct Entry {
    fit: NodeFit,
    /// As last weighed in this attempt, and until then its offer.
    worth: u32,
    /// What decides which node is set aside.
    size: u64,
    /// Before any attempt.
    offered: Rc<Offer>,
}

/// What some nodes offer, without a weighing.
pub(super) struct JointOffer {
    pub nodes: i64,
    pub cpus: i64,
    /// That of the lightest.
    pub weight: NodeRank,
}

impl<'p, 'a> NodePicker<'p, 'a> {
    /// `nodes` are those of the `fits`.
    pub fn new(
        request: &'p SelectRequest<'a>,
        range: NodeRange,
        fits: Vec<NodeFit>,
        nodes: NodeSet,
        trace: &'p mut Trace,
    ) -> Self {
        let fits = one_by_one(fits);
        let mut places = alloc::vec![0; fits.last().map_or(0, |fit| fit.nodes().end)];
        for (fit, place) in fits.iter().zip(0..) {
            places[fit.node.index()] = place;
        }
        let wants_gpus = request.gres.wants_gpus();
        let entry = |fit: NodeFit| Entry {
            worth: fit.cpus,
            size: u64::from(fit.cpus).saturating_mul(if wants_gpus { fit.gpus } else { 1 }),
            offered: fit.offer.clone(),
            fit,
        };
        let need = JobNeed::new(request, range);
        Self {
            request,
            trace,
            nodes,
            taken: NodeSet::with_room(places.len()),
            range,
            cpus: request.min_cpus,
            allowance: Allowance::new(request, &need),
            need,
            is_first_attempt: true,
            entries: fits.into_iter().map(entry).collect(),
            places,
            latest: None,
            refused: NodeSet::default(),
        }
    }

    /// Nothing is taken, and every node has its cores back. Cuts and lost devices stay.
    pub fn begin_attempt(&mut self, range: NodeRange, is_first: bool) {
        let need = JobNeed::new(self.request, range);
        self.start_from(need.clone(), Allowance::new(self.request, &need));
        (self.range, self.cpus) = (range, self.request.min_cpus);
        self.is_first_attempt = is_first;
        self.taken.clear();
        // Like nodes that shared an offer go on sharing one.
        let mut restored: Option<[Rc<Offer>; 2]> = None;
        for entry in &mut self.entries {
            let Entry { fit, offered, .. } = entry;
            if !Rc::ptr_eq(&fit.offer, offered) && fit.offer.cores != offered.cores {
                match &restored {
                    Some([old, new]) if Rc::ptr_eq(old, &fit.offer) => fit.offer = new.clone(),
                    _ => {
                        let old = fit.offer.clone();
                        fit.offer_mut().cores.clone_from(&offered.cores);
                        restored = Some([old, fit.offer.clone()]);
                    }
                }
            }
            entry.worth = entry.fit.cpus;
        }
    }

    pub fn start_from(&mut self, need: JobNeed<'a>, allowance: Allowance) {
        (self.need, self.allowance, self.latest) = (need, allowance, None);
    }

    fn place(&self, node: NodeId) -> usize {
        self.places[node.index()] as usize
    }

    pub fn fit(&self, node: NodeId) -> &NodeFit {
        &self.entries[self.place(node)].fit
    }

    pub fn worth(&self, node: NodeId) -> u32 {
        self.entries[self.place(node)].worth
    }

    pub fn size(&self, node: NodeId) -> u64 {
        self.entries[self.place(node)].size
    }

    /// Of the nodes that are not set aside.
    pub fn fits(&self) -> impl Iterator<Item = &NodeFit> + Clone {
        let fits = self.entries.iter().map(|entry| &entry.fit);
        fits.filter(|fit| self.nodes.contains(fit.node))
    }

    pub fn offer_of(&self, nodes: impl Iterator<Item = NodeId>) -> JointOffer {
        let none = JointOffer {
            nodes: 0,
            cpus: 0,
            weight: NodeRank::HEAVIEST,
        };
        nodes
            .map(|node| self.fit(node))
            .fold(none, |sum, fit| JointOffer {
                nodes: sum.nodes + 1,
                cpus: sum.cpus + i64::from(fit.cpus),
                weight: sum.weight.min(fit.weight),
            })
    }

    pub fn add_worth(&self, node: NodeId, sum: &mut JointWorth) {
        sum.add(1, self.worth(node));
        sum.add_gres(&self.fit(node).offer.gres);
    }

    /// The nodes of each weight in node order, the lightest weight first.
    pub fn by_weight(&self, nodes: &NodeSet) -> Vec<Vec<NodeId>> {
        let mut nodes: Vec<NodeId> = nodes.iter().collect();
        let weight = |node: &NodeId| self.fit(*node).weight;
        nodes.arrange_by_key(weight);
        let classes = nodes.chunk_by(|one, next| weight(one) == weight(next));
        classes.map(<[NodeId]>::to_vec).collect()
    }

    /// What the node is worth in the light of what the job lacks now.
    pub fn weigh(&mut self, node: NodeId) -> u32 {
        let place = self.place(node);
        if let Some(like) = self.weighed_like(node) {
            let Entry { fit, worth, .. } = &self.entries[self.place(like)];
            let (fit, worth) = (
                NodeFit {
                    node,
                    ..fit.clone()
                },
                *worth,
            );
            let entry = &mut self.entries[place];
            entry.fit = NodeFit {
                weight: entry.fit.weight,
                ..fit
            };
            entry.worth = worth;
            return worth;
        }
        let entry = &mut self.entries[place];
        if !self.request.gres.is_empty() && !self.trace.is_on() {
            self.latest = Some((node, entry.fit.offer.clone()));
        }
        let weighed = worth::weigh(
            self.request,
            &self.need,
            &mut entry.fit,
            self.is_first_attempt,
        );
        entry.worth = weighed.unwrap_or_else(|obstacle| {
            if self.trace.is_on() && !self.is_first_attempt && !self.refused.contains(node) {
                self.refused.insert(node);
                self.trace.note(|| Note::NodeRefused(node, obstacle.into()));
            }
            0
        });
        entry.worth
    }

    /// Cuts a node that has been weighed as if it were taken now.
    pub fn cut(&mut self, node: NodeId) {
        self.latest = None;
        let place = self.place(node);
        let Entry { fit, worth, .. } = &mut self.entries[place];
        if let Some(cut) = (self.allowance)
            .cut(self.request, &self.need, fit, *worth)
            .filter(|_| *worth > 0)
        {
            (*worth, fit.cpus) = (cut, cut);
        }
    }

    /// A shortcut: the node that was just weighed, if this one is as that was before.
    fn weighed_like(&self, node: NodeId) -> Option<NodeId> {
        let (like, before) = self.latest.as_ref()?;
        let fit = self.fit(node);
        (Rc::ptr_eq(before, &fit.offer) && self.fit(*like).cpus == fit.cpus).then_some(*like)
    }

    /// Takes the node as worth so many CPUs, unless it proves of no use.
    pub fn take_as(&mut self, node: NodeId, worth: u32) -> bool {
        self.latest = None;
        let place = self.place(node);
        let entry = &mut self.entries[place];
        let is_of_use = (self.allowance).take(self.request, &mut self.need, &mut entry.fit, worth);
        if is_of_use {
            self.taken.insert(node);
        } else {
            entry.worth = 0;
        }
        is_of_use
    }

    /// Even a node that is worth nothing can be taken this way, by an overdrawn job.
    pub fn weigh_and_take(&mut self, node: NodeId) -> bool {
        let worth = self.weigh(node);
        self.take_as(node, worth)
    }

    /// Whether the node is not taken, and was last found to be worth something.
    pub fn is_open(&self, node: NodeId) -> bool {
        !self.taken.contains(node) && self.worth(node) > 0
    }

    /// Takes the open ones of `nodes` until the job is `done`, and counts them.
    pub fn take_until(
        &mut self,
        nodes: impl IntoIterator<Item = NodeId>,
        done: impl Fn(&JobNeed<'a>) -> bool,
    ) -> usize {
        let mut count = 0;
        for node in nodes {
            if done(&self.need) {
                break;
            }
            count += usize::from(self.is_open(node) && self.take_as(node, self.worth(node)));
        }
        count
    }

    /// The nodes that are taken give up the cores that their weighing counted out.
    pub fn give_up_spare_cores(&mut self) {
        for node in self.taken.iter() {
            let place = self.place(node);
            (self.entries[place].fit).clip_cores(&self.request.config.node(node).shape);
        }
    }

    /// What the job gets, with like neighbours together again.
    pub fn taken_fits(&mut self) -> Vec<NodeFit> {
        self.give_up_spare_cores();
        let has_gres = !self.request.gres.is_empty();
        let mut fits: Vec<NodeFit> = Vec::new();
        for node in self.taken.iter() {
            let mut fit = self.fit(node).clone();
            if has_gres {
                let threads = self.request.config.node(node).shape.cpus_per_core();
                fit.cpus = (fit.cpus).min(fit.offer.cores.count_ones(..) as u32 * threads);
            }
            match fits.last_mut() {
                _ if has_gres && fit.cpus == 0 => {}
                Some(last) if !has_gres && last.goes_on_in(&fit) => last.count += 1,
                _ => fits.push(fit),
            }
        }
        fits
    }
}
