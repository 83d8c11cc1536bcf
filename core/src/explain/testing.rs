//! Text in, text out, for the tests of sentences.

use crate::api;

/// The answer at the scenario's end, without fixes. `job` is as `slurmscope why` takes it.
pub fn answer_text(scenario: &str, job: &str) -> String {
    let mut session = api::app::Session::new(scenario);
    while !session.work().finished {}
    let subject = api::app::Subject::Job(job.into());
    session
        .why(&api::app::Address::END, &subject)
        .unwrap()
        .to_string()
}
