//! Text in, text out, for the tests of sentences.

use crate::app;

/// The answer at the scenario's end, without fixes. `job` is as `slurmscope why` takes it.
pub fn answer_text(scenario: &str, job: &str) -> String {
    let mut session = app::Session::new(scenario);
    while !session.work().finished {}
    let subject = app::Subject::Job(job.into());
    session
        .why(&app::Address::END, &subject)
        .unwrap()
        .to_string()
}
