//! The reducer's part for links: making one, and opening one.

use slurmscope::app::Filter;
use slurmscope_engine::protocol::{Board, Bookmark, Export, Request};

use super::{Effect, State};

impl State {
    /// A cluster's names are real people's and hosts', so they leave only on request.
    pub(super) fn begin_sharing(&mut self) -> Vec<Effect> {
        let is_imported = self.imports > 0
            || self.scenario.section("paste").is_some()
            || self.scenario.text().contains("\n# Assumed: ");
        self.link = None;
        self.share(is_imported)
    }

    pub(super) fn share(&mut self, rename: bool) -> Vec<Effect> {
        self.renames = rename;
        vec![self.want_link()]
    }

    pub(super) fn want_link(&self) -> Effect {
        let rename = self.renames;
        Effect::Send(Request::Export(Export::Link { rename }))
    }

    pub(super) fn open_link(
        &mut self,
        bookmark: Bookmark,
        board: Board,
        filter: Filter,
        pinned: Option<String>,
    ) -> Vec<Effect> {
        let mut effects = self.begin(bookmark);
        if let Some(text) = pinned {
            self.pinned = Some(Bookmark::new(text.clone(), self.origin.clone()));
            effects.push(Effect::Send(Request::Pin(Some(text))));
        }
        effects.extend(self.look(|view| (view.board, view.filter) = (board, filter)));
        effects.extend(self.settle_in());
        effects
    }
}
