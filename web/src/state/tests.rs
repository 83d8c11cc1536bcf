//! The reducer, talking to the real engine without a worker between them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use slurmscope::app::{Depth, Direction};
use slurmscope_engine::Host;
use slurmscope_engine::protocol::{Board, Edit, Request};
use wasm_bindgen_test::wasm_bindgen_test;

use super::*;
use crate::library::first_example;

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
        bench.settle(Action::Open(bookmark));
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
fn typing_above_the_step_keeps_the_step() {
    let mut bench = Bench::showing(first_example());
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
    let mut bench = Bench::showing(first_example());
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
    let mut bench = Bench::showing(Bookmark::new(text, Origin::Own));
    bench.settle(Action::Type("sinfo".to_owned()));
    assert_eq!(bench.state.scenario.text(), "-- commands --\nsinfo\n");
}

#[wasm_bindgen_test]
fn a_newer_text_cancels_an_older_run() {
    let mut bench = Bench::showing(first_example());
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
    let mut bench = Bench::showing(first_example());
    bench.settle(Action::ApplyFix(0));
    assert_eq!(
        bench.scene().reply.as_ref().unwrap().answer.reason,
        "RUNNING"
    );
    bench.settle(Action::Undo);
    assert_eq!(bench.state.scenario.text(), first_example().text);
}

#[wasm_bindgen_test]
fn live_time_lengthens_one_run() {
    let mut bench = Bench::showing(first_example());
    bench.settle(Action::ToggleLive);
    (0..3).for_each(|_| bench.settle(Action::Beat));
    assert!(bench.state.scenario.text().ends_with("backfill\nrun 3\n"));
    assert_eq!(bench.scene().now, 33 * 60);
}

#[wasm_bindgen_test]
fn an_edit_after_a_failure_restarts_the_engine() {
    let mut bench = Bench::showing(first_example());
    bench.settle(Action::EngineFailed("out of memory".to_owned()));
    let effects = bench.state.reduce(Action::Type("sinfo".to_owned()));
    assert!(matches!(
        effects[..],
        [
            ..,
            Effect::Restart,
            Effect::Send(Request::Load { play: true, .. })
        ]
    ));
}

#[wasm_bindgen_test]
fn a_failure_is_told_until_a_text_is_played() {
    let mut bench = Bench::showing(first_example());
    bench.settle(Action::EngineFailed("out of memory".to_owned()));
    for action in [Action::Edit(Edit::Release("soon".to_owned())), Action::Pin] {
        bench.settle(action);
        assert!(bench.state.failure.is_some());
    }
    bench.settle(Action::Edit(Edit::Append("sinfo".to_owned())));
    assert!(bench.state.failure.is_none() && bench.state.scene.is_some());
}

#[wasm_bindgen_test]
fn whatever_asks_a_question_leaves_the_boards_that_hide_the_answer() {
    let error = "sbatch: error: Invalid generic resource (gres) specification";
    for board in [Board::Comparison, Board::Sweep] {
        for actions in [
            vec![Action::TypeSearch("3".to_owned()), Action::TakeMatch(None)],
            vec![Action::Import(vec![(String::new(), error.to_owned())])],
            vec![Action::Open(first_example())],
            vec![Action::Accept(Offer::SeeAnswer)],
        ] {
            let mut bench = Bench::showing(first_example());
            bench.settle(Action::ShowBoard(board));
            actions.into_iter().for_each(|action| bench.settle(action));
            assert_eq!(bench.state.view.board, Board::Schedule);
        }
    }
}

#[wasm_bindgen_test]
fn the_terminal_turns_to_each_new_job_and_to_no_other() {
    let mut bench = Bench::showing(first_example());
    for (typed, job) in [
        ("sbatch -n1", "6"),
        ("srun -n1 hostname", "7"),
        ("salloc -n1", "8"),
        ("squeue | grep sbatch", "8"),
    ] {
        bench.settle(Action::TypeCommand(typed.to_owned()));
        bench.settle(Action::EnterCommand);
        assert_eq!(bench.scene().subject, Some(Subject::Job(job.into())));
    }
}

fn backfill_lesson() -> Action {
    let text = include_str!("../../lessons/08-backfill.case").to_owned();
    Action::Open(Bookmark::new(text, Origin::Example))
}

#[wasm_bindgen_test]
fn no_step_shows_a_pass_before_its_prediction() {
    let mut bench = Bench::showing(first_example());
    bench.settle(backfill_lesson());
    let pause = bench.state.pause().unwrap();
    for action in [
        Action::Step(Direction::Forward),
        Action::Go(Address::END),
        Action::TogglePlay,
    ] {
        bench.settle(action);
        assert_eq!(bench.scene().address.line, pause);
    }
    bench.settle(Action::Predict("No, the node stays idle.".to_owned()));
    assert_eq!(bench.scene().address.line, pause + 2);
    assert_eq!(bench.scene().reply.as_ref().unwrap().answer.remedies, []);
}

#[wasm_bindgen_test]
fn a_lesson_chosen_as_a_file_closes_the_dialog() {
    let mut bench = Bench::showing(first_example());
    let text = include_str!("../../lessons/08-backfill.case").to_owned();
    let files = vec![("handout.case".to_owned(), text)];
    bench.settle(Action::ShowDialog(Some(Dialog::Import)));
    bench.settle(Action::Import(files));
    assert!(bench.state.lesson().is_some());
    assert!(bench.state.dialog.is_none());
}

#[wasm_bindgen_test]
fn a_scenario_joins_the_shelf_at_its_first_edit_and_no_other_replaces_it() {
    let mut bench = Bench::showing(first_example());
    bench.settle(Action::Step(Direction::Back));
    assert_eq!(bench.state.shelf.id, None);
    bench.settle(Action::Type("sinfo".to_owned()));
    let id = bench.state.shelf.id.clone().unwrap();
    bench.settle(backfill_lesson());
    assert!(bench.state.shelf.id.is_none() && !bench.state.history.can_undo());
    let effects = bench.state.reduce(Action::Accept(Offer::GoBack));
    assert_eq!(effects, [Effect::Shelf(Order::Open(id))]);
}

#[wasm_bindgen_test]
fn typing_does_not_overtake_an_edit_that_is_under_way() {
    let mut bench = Bench::showing(first_example());
    let append = Edit::Append("sprio".to_owned());
    bench.act(Action::Edit(append));
    bench.settle(Action::Type("sinfo".to_owned()));
    assert_eq!(bench.body(), "sinfo\nsprio");
}
