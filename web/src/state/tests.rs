//! The reducer, talking to the real engine without a worker between them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use slurmscope::api::app::{Depth, Direction};
use slurmscope_engine::Host;
use slurmscope_engine::protocol::{Cause, Edit, Request};
use wasm_bindgen_test::wasm_bindgen_test;

use super::*;
use crate::examples::EXAMPLES;

struct Bench {
    state: State,
    host: Host,
    actions: Rc<RefCell<VecDeque<Action>>>,
}

impl Bench {
    fn showing(bookmark: Bookmark) -> Self {
        let actions = Rc::<RefCell<VecDeque<Action>>>::default();
        let inbox = actions.clone();
        let host = Host::new(move |message| {
            inbox
                .borrow_mut()
                .push_back(Action::Engine(Box::new(message)))
        });
        let mut bench = Self {
            state: State::default(),
            host,
            actions,
        };
        bench.settle(Action::Edit(Edit::Put(bookmark, Cause::Resumed)));
        bench
    }

    fn act(&mut self, action: Action) {
        for effect in self.state.reduce(action) {
            if let Effect::Send(request) = effect {
                self.host.receive(request);
            }
        }
    }

    fn settle(&mut self, action: Action) {
        let mut next = Some(action);
        while let Some(action) = next {
            self.act(action);
            while self.host.work() {}
            next = self.actions.borrow_mut().pop_front();
        }
    }

    fn scene(&self) -> &Scene {
        self.state.scene.as_ref().unwrap()
    }

    fn body(&self) -> String {
        let scenario = &self.state.scenario;
        scenario
            .body(scenario.section(&self.state.file).unwrap())
            .to_owned()
    }
}

#[wasm_bindgen_test]
fn each_example_tells_its_story() {
    let reasons = [
        "Priority",
        "Resources",
        "AssocGrpCpuLimit",
        "Resources",
        "Resources",
        "Resources",
        "Resources",
        "RUNNING",
        "BadConstraints",
        "Priority",
    ];
    assert_eq!(reasons.len(), EXAMPLES.len());
    for (example, reason) in EXAMPLES.iter().zip(reasons) {
        let bench = Bench::showing(example.bookmark());
        let answer = &bench.scene().reply.as_ref().unwrap().answer;
        assert!(
            answer.reason.starts_with(reason),
            "{}: {}",
            example.title(),
            answer.reason
        );
        assert_eq!(bench.state.document.diagnostics, [], "{}", example.title());
    }
}

#[wasm_bindgen_test]
fn typing_above_the_step_keeps_the_step() {
    let mut bench = Bench::showing(EXAMPLES[0].bookmark());
    bench.settle(Action::SetDepth(Depth::Job));
    bench.settle(Action::Step(Direction::Back));
    let before = bench.scene().clone();
    bench.settle(Action::ShowFile("slurm.conf".to_owned()));
    bench.settle(Action::Type(format!("# one\n# two\n{}", bench.body())));
    assert_eq!(bench.scene().address.line, before.address.line + 2);
    assert_eq!(bench.scene().title, before.title);
}

#[wasm_bindgen_test]
fn typing_outruns_the_engine_and_loses_nothing() {
    let mut bench = Bench::showing(EXAMPLES[0].bookmark());
    bench.act(Action::ShowFile("slurm.conf".to_owned()));
    bench.act(Action::Type("NodeName=a".to_owned()));
    bench.act(Action::ShowFile("commands".to_owned()));
    bench.settle(Action::Type("sinfo".to_owned()));
    let text = bench.state.scenario.text();
    assert!(
        text.ends_with("\n-- slurm.conf --\nNodeName=a\n-- commands --\nsinfo\n"),
        "{text}"
    );
}

#[wasm_bindgen_test]
fn a_heading_on_the_last_line_takes_a_body() {
    let text = "-- commands --".to_owned();
    let mut bench = Bench::showing(Bookmark {
        text,
        at: Address::END,
        subject: None,
    });
    bench.settle(Action::Type("sinfo".to_owned()));
    assert_eq!(bench.state.scenario.text(), "-- commands --\nsinfo\n");
}

#[wasm_bindgen_test]
fn a_newer_text_cancels_an_older_run() {
    let mut bench = Bench::showing(EXAMPLES[0].bookmark());
    bench.act(Action::Type("sbatch -n1\nrun".to_owned()));
    assert!(bench.host.work());
    bench.act(Action::Type("sinfo".to_owned()));
    while bench.host.work() {}
    let scenes = bench.actions.borrow().iter().filter(|action| {
        matches!(action, Action::Engine(message) if matches!(message.response, slurmscope_engine::protocol::Response::Scene(_)))
    }).count();
    assert_eq!(scenes, 1);
}

#[wasm_bindgen_test]
fn a_fix_starts_the_job_and_undo_takes_it_back() {
    let mut bench = Bench::showing(EXAMPLES[0].bookmark());
    bench.settle(Action::ApplyFix(0));
    assert_eq!(
        bench.scene().reply.as_ref().unwrap().answer.reason,
        "RUNNING"
    );
    bench.settle(Action::Undo);
    assert_eq!(bench.state.bookmark(), EXAMPLES[0].bookmark());
}

#[wasm_bindgen_test]
fn live_time_lengthens_one_run() {
    let mut bench = Bench::showing(EXAMPLES[0].bookmark());
    bench.settle(Action::ToggleLive);
    (0..3).for_each(|_| bench.settle(Action::Beat));
    assert!(bench.state.scenario.text().ends_with("backfill\nrun 3\n"));
    assert_eq!(bench.scene().now, 33 * 60);
}

#[wasm_bindgen_test]
fn an_edit_after_a_failure_restarts_the_engine() {
    let mut bench = Bench::showing(EXAMPLES[0].bookmark());
    bench.settle(Action::EngineFailed("out of memory".to_owned()));
    let effects = bench.state.reduce(Action::Type("sinfo".to_owned()));
    assert!(matches!(
        effects[..2],
        [
            Effect::Restart,
            Effect::Send(Request::Load { play: true, .. })
        ]
    ));
}
