//! The reducer's part for links: making one, and opening one.

use slurmscope_engine::protocol::{Bookmark, Export, Request, ShareChoices, Shrinking, View};

use super::{Effect, State};

impl State {
    pub(super) fn is_imported(&self) -> bool {
        self.has_real_names
            || self.scenario.section("paste").is_some()
            || self.scenario.text().contains("\n# Assumed: ")
    }

    /// A cluster's names are real people's and hosts', so they leave only on request.
    pub(super) fn begin_sharing(&mut self, smallest: bool) -> Vec<Effect> {
        self.share_choices = ShareChoices {
            rename: self.is_imported(),
            // A lesson is written to be handed out, and would teach nothing without its script.
            site_script: self.lesson().is_some() && !self.is_imported(),
        };
        self.shrink(smallest)
    }

    pub(super) fn shrink(&mut self, wanted: bool) -> Vec<Effect> {
        (self.link, self.shrinking) = (None, wanted.then_some(Shrinking::UnderWay(None)));
        let link = (!wanted).then(|| self.want_link());
        [Effect::Send(Request::Shrink(wanted))]
            .into_iter()
            .chain(link)
            .collect()
    }

    pub(super) fn take_shrinking(&mut self, news: Shrinking) -> Vec<Effect> {
        // The dialog may have been closed since.
        let Some(shrinking) = &mut self.shrinking else {
            return Vec::new();
        };
        let is_over = !matches!(news, Shrinking::UnderWay(_));
        *shrinking = news;
        Vec::from_iter(is_over.then(|| self.want_link()))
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
        linked: View,
        pinned: Option<String>,
    ) -> Vec<Effect> {
        let mut effects = self.begin_linked(bookmark);
        if let Some(text) = pinned {
            self.pinned = Some(Bookmark::new(text.clone(), self.origin.clone()));
            effects.push(Effect::Send(Request::Pin(Some(text))));
        }
        effects.extend(self.look(|view| {
            *view = View {
                width: view.width,
                ..linked
            }
        }));
        effects.extend(self.settle_in());
        effects
    }
}
