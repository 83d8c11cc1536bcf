//! A worker's share of a sweep. The page hands it one run after another.

use slurmscope::app::sweep::{RunResult, Sweep, SweepResults, SweepRun, SweptSetting};

#[derive(Default)]
pub struct Sweeping {
    sweep: Option<Sweep>,
    run: Option<SweepRun>,
}

impl Sweeping {
    pub fn plan(&mut self, text: &str, settings: &[String]) -> Result<SweepResults, String> {
        let settings = settings.iter().map(|setting| SweptSetting::parse(setting));
        let sweep = Sweep::new(text, settings.collect::<Result<_, _>>()?)?;
        Ok(self.sweep.insert(sweep).no_results())
    }

    pub fn begin(&mut self, run: usize) -> Result<(), String> {
        self.run = self
            .sweep
            .as_ref()
            .map(|sweep| sweep.begin(run))
            .transpose()?;
        Ok(())
    }

    pub fn is_playing(&self) -> bool {
        self.run.is_some()
    }

    /// Gives the result once the run is over.
    pub fn work(&mut self) -> Option<RunResult> {
        let run = self.run.take_if(|run| run.work().finished)?;
        Some(run.result())
    }
}
