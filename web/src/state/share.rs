//! The reducer's part for links: making one, and opening one.

use slurmscope::app::Filter;
use slurmscope_engine::protocol::{Board, Bookmark, Export, Request, ShareChoices};

use super::{Effect, State};

impl State {
    /// A cluster's names are real people's and hosts', so they leave only on request.
    pub(super) fn begin_sharing(&mut self) -> Vec<Effect> {
        let is_imported = self.imports > 0
            || self.scenario.section("paste").is_some()
            || self.scenario.text().contains("\n# Assumed: ");
        self.link = None;
        self.share(ShareChoices {
            rename: is_imported,
            // A lesson is written to be handed out, and would teach nothing without its script.
            site_script: self.lesson().is_some(),
        })
    }

    pub(super) fn share(&mut self, choices: ShareChoices) -> Vec<Effect> {
        self.share_choices = choices;
        vec![self.want_link()]
    }

    pub(super) fn want_link(&self) -> Effect {
        Effect::Send(Request::Export(Export::Link(self.share_choices)))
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
