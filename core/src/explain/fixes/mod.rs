//! The search for fixes. Each idea is replayed, and kept only if it starts the job earlier.
//!
//! `ideas` lists what might help, a `trial` plays one idea on a clone, and the `race` plays all of
//! them beside doing nothing. `ranking` picks the ones to show, and `effect` says what they do.

mod dials;
mod effect;
mod ground;
mod ideas;
mod pace;
mod race;
mod ranking;
mod request;
mod rewordings;
mod settings;
mod threshold;
mod trial;

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::Cell;
use core::pin::Pin;
use core::task::{Context, Waker};

use self::ground::Ground;
use self::race::Race;
use super::outlook::Outlook;
use super::question::Target;
use crate::playback::History;
use crate::view::{Answer, Remedy};

pub struct Search {
    /// `None` once it is over.
    race: Option<Pin<Box<dyn Future<Output = ()>>>>,
    news: Rc<Cell<Option<Results>>>,
    results: Results,
}

#[derive(Default)]
struct Results {
    remedies: Vec<Remedy>,
    /// Set once doing nothing has been played to the job's fate.
    outlook: Option<Outlook>,
}

impl Search {
    /// After the first `beats` of the history. `None` where there is nothing to fix.
    pub fn new(text: &str, history: &mut History, beats: usize, target: Target) -> Option<Self> {
        let ground = Ground::new(text, history, beats, target)?;
        let news = Rc::default();
        Some(Self {
            race: Some(Box::pin(Race::new(ground, Rc::clone(&news)).run())),
            news,
            results: Results::default(),
        })
    }

    pub fn remedies(&self) -> &[Remedy] {
        &self.results.remedies
    }

    /// Adds the fixes, and what the search has learnt of the job's outlook.
    pub fn complete(&self, answer: &mut Answer) {
        answer.remedies.clone_from(&self.results.remedies);
        if let Some(outlook) = &self.results.outlook {
            outlook.fill(answer);
        }
    }

    /// Searches on for a few milliseconds. `false` when the search is over.
    pub fn work(&mut self) -> bool {
        let context = &mut Context::from_waker(Waker::noop());
        self.race
            .take_if(|race| race.as_mut().poll(context).is_ready());
        if let Some(results) = self.news.take() {
            self.results = results;
        }
        self.race.is_some()
    }
}
