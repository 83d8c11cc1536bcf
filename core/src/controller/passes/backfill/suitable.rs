//! A shortcut: the nodes whose configuration suits each of the latest requests.

use alloc::rc::Rc;
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::controller::passes::{Entry, selection};
use crate::model::request::JobRequest;
use crate::model::sets::NodeSet;
use crate::model::trace::Trace;
use crate::select;

const MOST_REQUESTS: usize = 32;

/// The latest is last.
#[derive(Clone, Debug, Default)]
pub struct Suitable(Vec<(Rc<JobRequest>, bool, NodeSet)>);

impl Suitable {
    pub fn keep(
        &mut self,
        controller: &Controller,
        entry: &Entry,
        nodes: &mut NodeSet,
        trace: &mut Trace,
    ) {
        let query = || selection::bare_query(controller, entry.job, entry.preferred);
        if trace.is_on() {
            return select::keep_suitable(&query(), nodes, trace);
        }
        let request = &controller.jobs[entry.job].request;
        let is_alike = |known: &JobRequest| select::suit_alike(known, request);
        let known = self.0.iter().rfind(|(known, preferred, _)| {
            *preferred == entry.preferred && (Rc::ptr_eq(known, request) || is_alike(known))
        });
        if let Some((.., suitable)) = known {
            return *nodes &= suitable;
        }
        let mut suitable = controller.config.all_nodes();
        select::keep_suitable(&query(), &mut suitable, trace);
        *nodes &= &suitable;
        if self.0.len() == MOST_REQUESTS {
            self.0.remove(0);
        }
        self.0.push((request.clone(), entry.preferred, suitable));
    }
}
