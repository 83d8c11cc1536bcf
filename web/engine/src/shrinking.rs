//! The search for the smallest case of the answer on screen.

use slurmscope::api::Link;
use slurmscope::app::{Address, Shrink, Subject, lesson_about};

use crate::protocol::{Bookmark, Cause, Origin, Shrinking};

pub struct Smallest {
    shrink: Shrink,
    is_over: bool,
}

impl Smallest {
    pub fn new(text: &str, shown: Option<&(Address, Option<Subject>)>) -> Result<Self, String> {
        let Some((at, Some(Subject::Job(job)))) = shown else {
            return Err("choose a job that waits or was refused".to_owned());
        };
        Ok(Self {
            shrink: Shrink::new(text, job, Some(at.line))?,
            is_over: false,
        })
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    pub fn work(&mut self) {
        self.is_over = !self.shrink.work();
    }

    pub fn stop(&mut self) {
        self.is_over = true;
    }

    pub fn news(&self) -> Shrinking {
        match self.is_over {
            true => Shrinking::Over(self.shrink.progress()),
            false => Shrinking::UnderWay(Some(self.shrink.progress())),
        }
    }

    pub fn link(&self) -> Link {
        let best = self.shrink.best();
        Link::new(&best.scenario, None, Some(&best.job))
    }

    pub fn opened(&self, rename: bool, as_lesson: bool) -> Result<(Bookmark, Cause), String> {
        let best = self.shrink.best();
        let best = if rename { best.renamed() } else { best };
        let text = match as_lesson {
            true => lesson_about(&best.scenario, &best.job)?,
            false => best.scenario,
        };
        let bookmark = Bookmark {
            subject: Some(Subject::Job(best.job)),
            ..Bookmark::new(text, Origin::Own)
        };
        Ok((bookmark, Cause::Shrunk))
    }
}
