//! The submission of a job out of a history, which keeps its id and its age.

use crate::controller::Controller;
use crate::model::command::Submission;
use crate::model::ids::JobId;

impl Controller {
    /// Runs `receive` with the recorded id as the next. Other jobs get ids above all recorded ones.
    pub(super) fn under_recorded_id<T>(
        &mut self,
        submission: &Submission,
        receive: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(recorded) = submission.recorded.as_deref().and_then(<[_]>::first) else {
            return receive(self);
        };
        let next = core::mem::replace(&mut self.next_id, recorded.id);
        let outcome = receive(self);
        self.next_id = next;
        outcome
    }

    /// A job that was waiting when the history begins has been gaining priority since its submission.
    pub(super) fn backdate(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        let lines = job.imported.recorded.as_deref().unwrap_or_default();
        if let Some(submitted) = lines.first().and_then(|line| line.submitted) {
            job.times.submitted = submitted.min(self.now);
            let since = &mut job.times.accruing_since;
            *since = since.map(|since| since.min(submitted));
        }
    }
}
