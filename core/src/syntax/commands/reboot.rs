//! `scontrol reboot` and `scontrol cancel_reboot`.

use alloc::format;
use alloc::rc::Rc;

use super::words::Word;
use super::{ClientRefusal, CommandReader};
use crate::model::command::{Action, NodeChange, NodeUpdate, RebootRequest};
use crate::model::node_state::NextState;
use crate::model::sets::NodeSet;
use crate::model::span::Span;
use crate::syntax::catalog::abbreviates;
use crate::syntax::reader::Pair;

const FAILURE: &str = "scontrol_reboot_nodes error";

impl CommandReader<'_, '_> {
    pub(super) fn reboot(&mut self, span: Span, words: &[&Word]) -> Result<Action, ClientRefusal> {
        let (mut request, mut reason, mut list) = (RebootRequest::default(), None, None);
        let scope = self.reader.catalog.scope("scontrol reboot");
        for word in words {
            let pair = word
                .pair()
                .unwrap_or_else(|| Pair::new(&word.text, "", word.span));
            let Some(entry) = scope.named(&pair.key) else {
                match list.replace(word) {
                    Some(_) => {
                        return Err(ClientRefusal::new(
                            word.span,
                            "Multiple node lists specified",
                        ));
                    }
                    None => continue,
                }
            };
            let field = self.reader.list(entry, pair);
            match field.name {
                "ASAP" => request.asap = true,
                "FORCE" => request.force = true,
                "Reason" => reason = Some(field.value),
                "nextstate" if abbreviates(&field.value, "DOWN", 1) => {
                    request.next_state = Some(NextState::Down)
                }
                "nextstate" if abbreviates(&field.value, "RESUME", 1) => {
                    request.next_state = Some(NextState::Resume)
                }
                "nextstate" => {
                    return Err(ClientRefusal::new(
                        field.span,
                        format!(
                            "Invalid state: {}\n Valid states: DOWN, RESUME",
                            field.value
                        ),
                    ));
                }
                _ => {}
            }
        }
        let list = list
            .ok_or_else(|| ClientRefusal::new(span, "Missing node list. Specify ALL|<NodeList>"))?;
        if !self.config.power.has_reboot_program {
            return Err(ClientRefusal::new(
                span,
                format!(
                    "scontrol: error: RebootProgram isn't defined\n{FAILURE}:Unspecified error"
                ),
            ));
        }
        Ok(Action::UpdateNodes(Rc::new(NodeUpdate {
            nodes: self.rebooted_nodes(list, FAILURE)?,
            state: Some(NodeChange::Reboot(request)),
            reason,
            ..NodeUpdate::default()
        })))
    }

    pub(super) fn cancel_reboot(
        &mut self,
        span: Span,
        words: &[&Word],
    ) -> Result<Action, ClientRefusal> {
        let [list] = words else {
            let amount = if words.is_empty() { "few" } else { "many" };
            return Err(ClientRefusal::new(
                span,
                format!("too {amount} arguments for keyword:cancel_reboot"),
            ));
        };
        Ok(Action::UpdateNodes(Rc::new(NodeUpdate {
            nodes: self.rebooted_nodes(list, "slurm_update error: Invalid node name specified")?,
            state: Some(NodeChange::CancelReboot),
            ..NodeUpdate::default()
        })))
    }

    fn rebooted_nodes(&mut self, list: &Word, error: &str) -> Result<NodeSet, ClientRefusal> {
        match self.reader.nodes(self.config, &list.text, list.span) {
            Ok((nodes, unknown)) if unknown.is_empty() => Ok(nodes),
            _ => Err(ClientRefusal {
                hint: Some("Not all of these are nodes.".into()),
                ..ClientRefusal::new(list.span, error)
            }),
        }
    }
}
